#include <fmt/core.h>

#include "core/api/errors.h"
#include "core/base/text/display.h"
#include "core/formats/traces/registry.h"
#include "core/run/assessment.h"
#include "core/trace/request.h"

namespace credence::api {
namespace {

Severity publish(stats::Severity severity) {
  switch (severity) {
    case stats::Severity::None:
      return Severity::None;
    case stats::Severity::Note:
      return Severity::Note;
    case stats::Severity::Warning:
      return Severity::Warning;
    case stats::Severity::Failure:
      break;
  }
  return Severity::Failure;
}

Summary publish(const stats::Assessment& assessment) {
  const stats::Summary& found = assessment.summary;
  Summary summary{.chains = found.chains,
                  .draws = found.draws,
                  .divergences = found.divergences,
                  .severity = publish(assessment.verdict.severity),
                  .verdict = assessment.verdict.headline,
                  .warnings = found.warnings};
  for (const stats::SummaryRow& row : found.rows) {
    summary.rows.push_back({row.variable, row.index, row.label, row.mean, row.sd, row.q5, row.q50, row.q95,
                            row.mcseMean, row.mcseSd, row.essBulk, row.essTail, row.rHat});
  }
  for (const stats::Finding& finding : assessment.verdict.findings) {
    summary.findings.push_back(
        {std::string(finding.check), publish(finding.severity), finding.problem, finding.step});
  }
  return summary;
}

}  // namespace

struct Trace::State {
  explicit State(const std::filesystem::path& path)
      : origin(path.string()),
        trace(formats::openTrace(path.empty() ? path : std::filesystem::absolute(path))) {
    if (run::isRunFolder(path)) run = run::readRun(path);
  }

  [[nodiscard]] const trace::Group& group(std::string_view name) const {
    const trace::Group* found = trace.find(name);
    if (found == nullptr) throw Error(fmt::format("{} has no group '{}'", origin, printable(name)));
    return *found;
  }

  std::string origin;
  trace::Trace trace;
  std::optional<run::RunInfo> run;
};

Trace::Trace(const std::filesystem::path& path)
    : state_(withPublicErrors([&path] { return std::make_shared<const State>(path); })) {}

std::vector<std::string> Trace::groups() const {
  std::vector<std::string> names;
  for (const trace::Group& group : state_->trace.groups) names.push_back(group.name);
  return names;
}

std::vector<std::size_t> Trace::lengths(std::string_view group) const {
  return state_->group(group).lengths;
}

std::vector<Variable> Trace::variables(std::string_view group) const {
  std::vector<Variable> list;
  for (const trace::Variable& variable : state_->group(group).variables)
    list.push_back({variable.name, variable.shape()});
  return list;
}

std::vector<double> Trace::read(std::string_view variable, std::size_t chain, std::string_view group) const {
  const trace::Group& within = state_->group(group);
  const trace::Variable* found = within.find(variable);
  if (found == nullptr)
    throw Error(fmt::format("{} has no variable '{}' in {}", state_->origin, printable(variable), group));
  if (chain >= within.lengths.size()) {
    throw Error(fmt::format("{} has no chain {}: it has {}, counted from 0", state_->origin, chain,
                            within.lengths.size()));
  }
  const std::size_t draws = within.lengths[chain];
  std::vector<double> values(draws * found->size());
  if (!values.empty())
    withPublicErrors([&] { found->source->read(chain, {0, draws}, {0, found->size()}, values); });
  return values;
}

Summary Trace::summarize(const SummaryOptions& options) const {
  if (options.thin == 0) throw Error("thinning must be at least 1");
  return withPublicErrors([&] {
    const trace::Trace& trace = state_->trace;
    trace::Selection selection = trace::resolve({options.burn, options.thin}, trace, state_->origin);
    trace::requireMatch(trace.posterior(), options.patterns, state_->origin);
    selection.patterns = options.patterns;
    stats::Assessment assessment = run::assess(trace, state_->run ? &*state_->run : nullptr, selection,
                                               {.threads = options.threads, .stop = options.stop});
    Summary summary = publish(assessment);
    summary.warnings.insert(summary.warnings.begin(), trace.warnings.begin(), trace.warnings.end());
    return summary;
  });
}

}  // namespace credence::api
