#include "core/sweep/results/trial_table.h"

#include <algorithm>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formats/tables/summary/summary_table.h"
#include "core/sweep/results/export.h"

namespace credence::sweep {
namespace {

/// The column `NAME/mcse` for `NAME/mean` and the other figures on its scale.
std::optional<std::size_t> errorOf(const Results& results, const Column& column) {
  const std::size_t slash = column.name.rfind('/');
  if (column.role != Column::Role::Metric || slash == std::string::npos) return std::nullopt;
  const std::string figure = column.name.substr(slash + 1);
  if (figure != "mean" && figure != "sd" && !figure.starts_with('q')) return std::nullopt;
  return results.find(column.name.substr(0, slash) + "/mcse", Column::Role::Metric);
}

formats::ResultCell cellOf(const Cell& cell, double error) {
  if (cell.text != nullptr) return formats::textCell(*cell.text);
  const std::optional<int> decimals = formats::decimalsOfError({.mcseMean = error});
  if (decimals || cell.isEmpty()) return formats::fixedCell(cell.number, decimals.value_or(0));
  const std::string exact = formatExact(cell.number + 0.0);
  const bool isShort = exact.size() <= 6 || exact.find_first_of(".e") == std::string::npos;
  return isShort ? formats::ResultCell{exact, cell.number} : formats::significantCell(cell.number, 4);
}

}  // namespace

formats::ResultTable trialTable(const Results& results, std::span<const std::shared_ptr<const Row>> rows) {
  using Kind = formats::ResultColumn::Kind;
  formats::ResultTable table{{{"id", "id", Kind::Text}}};
  for (const auto& row : rows) table.rows.push_back({formats::textCell(results.spec->id(row->index))});
  for (const std::size_t position : results.readingOrder(true)) {
    const Column& column = results.columns[position];
    const std::optional<std::size_t> error = errorOf(results, column);
    const std::string name = headingOf(results, position);
    const bool isMeasured =
        column.role == Column::Role::Metric && std::ranges::any_of(rows, [position](const auto& row) {
          return (*row)[position].isNumber() && !isExactInteger((*row)[position].number);
        });
    table.columns.push_back({name, printable(name, 200),
                             !column.isNumeric ? Kind::Text
                             : isMeasured      ? Kind::Estimate
                                               : Kind::Figure});
    for (std::size_t i = 0; i < rows.size(); ++i)
      table.rows[i].push_back(
          cellOf((*rows[i])[position], error ? (*rows[i])[*error].number : stats::undefined));
  }
  return table;
}

}  // namespace credence::sweep
