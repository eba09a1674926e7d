#include "core/formats/tables/results/comparison_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace credence::formats {

ResultTable comparisonTable(std::span<const ComparedModel> models) {
  using Kind = ResultColumn::Kind;
  ResultTable table{{{"model", "Model", Kind::Text},
                     {"elpd", "elpd", Kind::Estimate},
                     {"se", "SE", Kind::Estimate},
                     {"p", "p", Kind::Estimate},
                     {"max_k", "Largest k"},
                     {"high_k", "High k"},
                     {"elpd_diff", "Difference", Kind::Estimate},
                     {"se_diff", "SE of difference", Kind::Estimate},
                     {"weight", "Weight"}}};
  std::vector<const ComparedModel*> order;
  for (const ComparedModel& model : models) order.push_back(&model);
  std::ranges::stable_sort(order, {}, [](const ComparedModel* model) {
    return model->standing ? model->standing->rank : SIZE_MAX;
  });
  if (order.empty() || !order.front()->standing) table.columns.resize(table.columns.size() - 3);
  for (const ComparedModel* model : order) {
    const auto& [name, loo, standing] = *model;
    std::vector<ResultCell> row{
        textCell(name),         fixedCell(loo.elpd, 1),
        fixedCell(loo.se, 1),   fixedCell(loo.p, 1),
        fixedCell(loo.maxK, 2), textCell(fmt::format("{} of {}", loo.countHighK(), loo.paretoK.size()))};
    if (standing)
      row.insert(row.end(), {fixedCell(standing->difference, 1), fixedCell(standing->differenceSe, 1),
                             fixedCell(standing->weight, 2)});
    row.resize(table.columns.size(), {"-"});
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace credence::formats
