#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "app/cli/table_options.h"
#include "app/cli/trace_options.h"
#include "core/analysis/derived.h"
#include "core/analysis/derived_file.h"
#include "core/base/text/display.h"
#include "core/formats/json/document.h"
#include "core/formats/tables/summary/summary_table.h"
#include "core/run/assessment.h"
#include "core/run/kept_figures.h"

namespace credence::cli {
namespace {

using stats::Estimates;

Json jsonCount(std::optional<std::size_t> count) {
  return count ? Json(*count) : Json();
}

Json asJson(const std::optional<trace::Approximation>& approximation) {
  if (!approximation) return {};
  return {{"method", approximation->method},
          {"pareto_k", jsonFigure(approximation->paretoK)},
          {"efficiency", jsonFigure(approximation->efficiency)}};
}

/// All but the rows.
Json headAsJson(const stats::Assessment& assessment) {
  const auto& [summary, sampler, loo, verdict] = assessment;
  Json findings = Json::array();
  for (const stats::Finding& finding : verdict.findings) {
    findings.push_back({{"check", finding.check},
                        {"severity", toString(finding.severity)},
                        {"problem", finding.problem},
                        {"step", finding.step},
                        {"worst", finding.worst}});
  }
  Json energies = Json::array();
  for (const auto& [id, bfmi] : sampler.energies)
    energies.push_back({{"chain", id}, {"value", jsonFigure(bfmi)}});
  const bool isHdi = summary.interval.kind == stats::IntervalChoice::Kind::HighestDensity;
  return {{"chains", summary.chains},
          {"draws", summary.draws},
          {"prior_only", summary.isPrior},
          {"approximation", asJson(sampler.approximation)},
          {"divergences", jsonCount(summary.divergences)},
          {"at_max_depth", jsonCount(sampler.atMaxDepth)},
          {"e_bfmi", energies},
          {"interval", {{"kind", isHdi ? "hdi" : "eti"}, {"level", summary.interval.level}}},
          {"severity", toString(verdict.severity)},
          {"verdict", verdict.headline},
          {"findings", findings},
          {"warnings", summary.warnings}};
}

void printAsJson(const stats::Assessment& assessment) {
  // The fixed keys, whatever interval was chosen, and then that interval.
  std::vector<formats::SummaryColumn> columns = formats::summaryColumns({});
  for (formats::SummaryColumn& column : columns) {
    if (column.figure == &Estimates::lower) column.figure = &Estimates::q5;
    if (column.figure == &Estimates::upper) column.figure = &Estimates::q95;
  }
  formats::JsonListWriter rows(headAsJson(assessment), "rows", printResult);
  Json entry;
  for (const stats::SummaryRow& row : assessment.summary.rows) {
    entry["variable"] = row.variable;
    entry["index"] = row.index;
    entry["label"] = row.label;
    for (const formats::SummaryColumn& column : columns) entry[column.name] = jsonFigure(row.*column.figure);
    entry["lower"] = jsonFigure(row.lower);
    entry["upper"] = jsonFigure(row.upper);
    entry["ess_bulk_capped"] = row.isCapped(&Estimates::essBulk);
    entry["ess_tail_capped"] = row.isCapped(&Estimates::essTail);
    rows.add(formats::dumpJson(entry));
  }
  rows.finish();
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string headOf(const stats::Summary& summary) {
  std::string text =
      fmt::format("{} of {}", counted(summary.chains, "chain"), counted(summary.draws, "draw"));
  if (summary.isPrior) text += " from the prior";
  if (summary.divergences) text += ", " + counted(*summary.divergences, "divergence");
  return text + "\n\n";
}

std::string describe(const stats::Verdict& verdict) {
  std::string text = verdict.headline;
  for (const stats::Finding& finding : verdict.findings)
    text += fmt::format("\n- {}\n  {}", finding.problem, finding.step);
  return text;
}

class SummaryCommand final : public Command {
public:
  SummaryCommand()
      : Command("summary", "Show a trace's estimates and diagnostics, and what is wrong with it") {}

  void declare(Options& options) override {
    options.argument("TRACE", paths_, "A run folder, a trace in any format, or a file for each chain");
    options.add("--var", "PATTERN", patterns_, "Show only these, as in theta, 'theta[1,*]' or 'beta*'");
    options.add("--derive", "NAME=EXPRESSION", derived_,
                "Add a quantity, as in 'd=b[2]-b[1]' or 'p=slope[\"308\"]>10'; indices count from 1");
    options.flag("--keep", keeps_, "Keep the quantities of --derive with the run");
    options.add("--forget", "NAME", forgotten_, "Remove a derived quantity that the run keeps");
    draws_.declare(options);
    declareInterval(options, interval_);
    table_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    table_.check(context, paths_);
    const std::filesystem::path& path = paths_.front();
    auto [trace, selection] = draws_.open(paths_);
    if (keeps_ && derived_.empty()) throw UsageError("--keep needs --derive");
    if ((keeps_ || !forgotten_.empty()) && !run::isRunFolder(path))
      throw Error(path.string() + " is not a run folder, and only a run keeps derived quantities");
    if (!forgotten_.empty()) forget(path);
    analysis::addKeptAndAsked(trace, path, derived_, analysis::Placement::Last);
    if (keeps_)
      analysis::keepDefinitions(path, analysis::withDefinitions(analysis::readDefinitions(path), derived_));
    trace::requireMatch(trace.posterior(), patterns_, path.string());
    selection.patterns = patterns_;
    const auto stored = run::isRunFolder(path) ? std::optional(run::readRun(path)) : std::nullopt;
    stats::Assessment assessment = run::assess(trace, stored ? &*stored : nullptr, selection,
                                               draws_.work(context, "Summarising"), {interval_});
    showStatus("");

    stats::Summary& summary = assessment.summary;
    summary.warnings.insert(summary.warnings.begin(), trace.warnings.begin(), trace.warnings.end());
    if (stored && !stored->progress.isGoalMet.value_or(true))
      summary.warnings.emplace_back("the run reached its limit of draws before its target ESS or MCSE");
    for (const std::string& warning : summary.warnings) printWarning(warning);
    if (context.json) {
      printAsJson(assessment);
      return ExitStatus::Success;
    }
    // The verdict comes last, where a long table leaves it in sight, and stays out of a table for a file.
    if (!table_.isExport()) {
      printResult(headOf(summary) +
                  table_.text(formats::summaryTable(summary, {}, formats::Rounding::Screen)) + '\n' +
                  describe(assessment.verdict) + '\n');
      return ExitStatus::Success;
    }
    table_.deliver(formats::summaryTable(summary, formats::readNames(run::namesFileOf(path))));
    if (assessment.verdict.severity >= stats::Severity::Warning || summary.isPrior ||
        assessment.sampler.approximation)
      printMessage(describe(assessment.verdict));
    return ExitStatus::Success;
  }

private:
  void forget(const std::filesystem::path& run) const {
    std::vector<std::string> kept = analysis::readDefinitions(run);
    for (const std::string& name : forgotten_) {
      if (std::erase_if(kept, [&](const std::string& one) { return analysis::nameDefinedBy(one) == name; }) ==
          0)
        throw Error(fmt::format("{} keeps no derived quantity '{}'", run.string(), printable(name)));
    }
    analysis::keepDefinitions(run, kept);
  }

  std::vector<std::filesystem::path> paths_;
  std::vector<std::string> derived_;
  std::vector<std::string> forgotten_;
  bool keeps_ = false;
  std::vector<std::string> patterns_;
  DrawOptions draws_;
  stats::IntervalChoice interval_;
  TableOptions table_;
};

}  // namespace

std::unique_ptr<Command> makeSummary() {
  return std::make_unique<SummaryCommand>();
}

}  // namespace credence::cli
