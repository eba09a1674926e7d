#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/base/staged_path.h"
#include "core/formats/tables/csv/csv_text.h"
#include "core/formats/traces/columns/row_writer.h"
#include "core/formats/traces/draws_csv/draws_csv.h"
#include "core/formats/traces/statistic_names.h"
#include "core/trace/approximation.h"
#include "core/trace/prior.h"

namespace credence::formats::draws_csv {
namespace {

using columns::OutputVariable;

constexpr std::string_view formatName = "plain CSV";

/// Two columns cannot have one name.
trace::Variable withDistinctLabels(trace::Variable variable, std::vector<std::string>& leftOut) {
  for (trace::Dimension& axis : variable.dimensions) {
    if (std::set<std::string_view>(axis.labels.begin(), axis.labels.end()).size() == axis.labels.size())
      continue;
    axis.labels.clear();
    leftOut.push_back("the repeated labels of " + variable.name);
  }
  return variable;
}

std::string headerOf(const std::vector<OutputVariable>& outputs) {
  // The names that R's posterior package goes by.
  std::string header = ".chain,.iteration,.draw";
  for (const auto& [group, variable, order] : outputs) {
    for (std::size_t element = 0, size = variable.size(); element < size; ++element) {
      header += ',';
      appendCsvText(header,
                    group == trace::posteriorGroup
                        ? variable.label(element)
                        : fmt::format("{}__", translateStatistic(variable.name, &StatisticNames::arviz,
                                                                 &StatisticNames::stan)));
    }
  }
  return header + '\n';
}

}  // namespace

WriteNotes writeTrace(const trace::Trace& trace, const std::filesystem::path& path, const WorkOptions& work) {
  WriteNotes notes;
  std::vector<std::string> leftOut;
  std::vector<OutputVariable> outputs;
  const trace::Group& posterior = trace.posterior();
  for (const trace::Variable& variable : posterior.variables) {
    outputs.push_back({posterior.name, withDistinctLabels(variable, leftOut)});
  }
  std::ranges::move(columns::statisticColumns(trace, formatName, notes), std::back_inserter(outputs));
  if (trace.attributes.contains(trace::samplingWarningsAttribute)) leftOut.emplace_back("the run's warnings");
  if (trace::isPrior(trace)) leftOut.emplace_back("the mark that these draws are from the prior");
  if (trace::approximationOf(trace)) leftOut.emplace_back("the mark that this is an approximation");
  noteLeftOut(notes, formatName, leftOut);
  noteGroupsLeftOut(notes, formatName, trace, {trace::posteriorGroup, trace::sampleStatsGroup});

  StagedPath staged(path);
  staged.guard([&] {
    OutputFile file(staged.path());
    file.text() += headerOf(outputs);
    columns::RowWriter rows(std::reduce(posterior.lengths.begin(), posterior.lengths.end()), work);
    std::size_t before = 0;
    for (std::size_t chain = 0; chain < posterior.lengths.size(); ++chain) {
      rows.write(file, outputs, chain, posterior.lengths[chain], [&](std::string& text, std::size_t draw) {
        text += fmt::format("{},{},{},", trace.chainIds[chain], draw + 1, before + draw + 1);
      });
      before += posterior.lengths[chain];
    }
    file.close();
  });
  staged.commit();
  return notes;
}

}  // namespace credence::formats::draws_csv
