#include "core/analysis/sensitivity.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/analysis/group_priors.h"
#include "core/analysis/parameter_draws.h"
#include "core/base/text/words.h"
#include "core/lang/ast.h"
#include "core/stats/approximation.h"
#include "core/stats/diagnostics.h"
#include "core/stats/series.h"
#include "core/trace/prior.h"

namespace credence::analysis {
namespace {

using Slices = std::span<const trace::DrawSlice>;
using Statement = Sensitivity::Statement;
/// A value for each draw.
using Series = std::vector<double>;

/// What brms and priorsense call the log prior, and ArviZ's group for it.
constexpr std::string_view writtenPrior = "lprior";
constexpr std::string_view priorGroup = "log_prior";

/// Calls `body` with the place of the first of a few draws, and their rows.
template <class Body>
void forEachBlock(const trace::Variable& variable, Slices slices, const WorkOptions& work, Body body) {
  const std::size_t length =
      std::clamp<std::size_t>((1U << 18U) / std::max<std::size_t>(variable.size(), 1), 1, 256);
  const std::size_t draws = slices.front().count;
  const std::size_t blocks = (draws + length - 1) / length;
  parallelFor(
      slices.size() * blocks, {work.threads, work.stop}, [&](std::size_t index, std::size_t /*worker*/) {
        const trace::DrawSlice& slice = slices[index / blocks];
        const std::size_t first = index % blocks * length;
        const trace::DrawSlice block{slice.chain, slice.draw(first), std::min(length, draws - first),
                                     slice.step};
        body(array::Range{index / blocks * draws + first, block.count}, readRows(variable, {&block, 1}));
      });
}

/// The sum of a group's elements, or else of a posterior variable's. Empty if the trace has neither.
Series writtenTotal(const trace::Trace& trace, std::string_view groupName, std::string_view variableName,
                    Slices slices, const WorkOptions& work) {
  std::span<const trace::Variable> variables;
  if (const trace::Variable* variable = trace.posterior().find(variableName)) variables = {variable, 1};
  if (const trace::Group* group = trace.find(groupName); group != nullptr && stats::covers(*group, slices))
    variables = group->variables;
  Series total(variables.empty() ? 0 : trace::countDraws(slices));
  for (const trace::Variable& variable : variables) {
    forEachBlock(variable, slices, work, [&](array::Range draws, const std::vector<double>& rows) {
      for (std::size_t i = 0; i < rows.size(); ++i) total[draws.first + i / variable.size()] += rows[i];
    });
  }
  return total;
}

Statement statementAt(const lang::Source& source, lang::Span span) {
  const std::string_view text = source.text;
  const std::size_t start = text.rfind('\n', span.begin) + 1;
  return {lang::positionOf(source, span.begin).line,
          std::string(trim(text.substr(start, text.find('\n', span.begin) - start)))};
}

std::string linesOf(std::span<const Statement> statements) {
  std::vector<int> lines;
  for (const Statement& statement : statements) lines.push_back(statement.line);
  return fmt::format("line{} {}", lines.size() == 1 ? "" : "s", fmt::join(lines, ", "));
}

/// Sorts the priors into `result`. Returns the log likelihood, the scaled priors' sum, and then each of them.
std::vector<Series> factorsOf(const Fit& fit, Slices slices, std::span<const std::size_t> lines,
                              const WorkOptions& work, Sensitivity& result) {
  const model::Terms& terms = fit.terms();
  terms.requireSeparation();
  if (terms.observed().empty()) throw Error("the program has no observations, and so no likelihood to scale");
  const trace::DrawSlice& last = slices.back();
  const auto draw = [&](const trace::DrawSlice& one) { return readRows(fit.parameters(), {&one, 1}); };
  const std::vector<bool> isOfGroups =
      findGroupPriors(fit, draw({slices.front().chain, slices.front().first, 1}),
                      draw({last.chain, last.draw(last.count - 1), 1}));
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < isOfGroups.size(); ++i) {
    Statement statement = statementAt(fit.inputs().program->source, terms.priors()[i]);
    const bool isScaled = lines.empty()
                              ? !isOfGroups[i]
                              : std::ranges::count(lines, static_cast<std::size_t>(statement.line)) > 0;
    (isScaled ? result.scaled : result.held).push_back(std::move(statement));
    if (isScaled) columns.push_back(1 + i);
  }
  for (const std::size_t line : lines) {
    if (std::ranges::none_of(result.scaled,
                             [&](const Statement& one) { return std::cmp_equal(one.line, line); }))
      throw Error(fmt::format("line {} has no prior; `check --terms` lists those that do", line));
  }

  const model::Formula formula = terms.totals();
  std::vector<Series> factors(2 + columns.size(), Series(trace::countDraws(slices)));
  forEachBlock(fit.parameters(), slices, work, [&](array::Range draws, const std::vector<double>& rows) {
    std::vector<double> totals(draws.count * formula.size());
    formula.evaluate(draws.count, rows, totals);
    for (std::size_t i = 0; i < draws.count; ++i) {
      const double* row = &totals[i * formula.size()];
      factors[0][draws.first + i] = row[0];
      for (std::size_t k = 0; k < columns.size(); ++k)
        factors[1][draws.first + i] += factors[2 + k][draws.first + i] = row[columns[k]];
    }
  });
  return factors;
}

std::string scopeOf(const Sensitivity& result, bool isPriorWritten, bool isLikelihoodWritten, bool isChosen) {
  std::string text = "The prior that is scaled is ";
  if (isPriorWritten) {
    text += "the log prior that was saved with the draws.";
  } else {
    text = result.scaled.empty() ? "No prior is scaled."
                                 : fmt::format("{}that on {}.", text, linesOf(result.scaled));
  }
  if (!result.held.empty()) {
    text += fmt::format(" That on {} {}.", linesOf(result.held),
                        isChosen ? "stays as it is" : "is of effects within a hierarchy, and stays as it is");
  }
  return isLikelihoodWritten ? text + " The likelihood is the one that was saved with the draws." : text;
}

std::vector<stats::PowerScaling> scalingsOf(std::span<const Series> factors, std::size_t chains,
                                            Sensitivity& result) {
  std::vector<stats::PowerScaling> scalings;
  for (const Series& factor : factors) {
    const std::size_t index = scalings.size();
    std::string name = index == 0 ? "likelihood" : "prior";
    if (index > 1) name += fmt::format(" on line {}", result.scaled[index - 2].line);
    if (!std::ranges::all_of(factor, [](double value) { return std::isfinite(value); }))
      throw Error(fmt::format("the log {} is not finite in some draws", name));
    const double k = scalings.emplace_back(factor, chains).paretoK();
    if (k > 0.7 && std::isfinite(k))
      result.warnings.push_back(fmt::format(
          "the sensitivity to the {} is unreliable: its weights have a Pareto k of {:.2f}", name, k));
  }
  return scalings;
}

Sensitivity::Row rowOf(const stats::ElementSeries& series, std::span<const stats::PowerScaling> scalings) {
  std::vector<double> figures(scalings.size(), stats::undefined);
  if (std::ranges::all_of(series.values, [](double value) { return std::isfinite(value); })) {
    std::vector<std::size_t> order(series.values.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::sort(order, {}, [&](std::size_t i) { return series.values[i]; });
    for (std::size_t i = 0; i < figures.size(); ++i)
      figures[i] = scalings[i].sensitivity(series.values, order);
  }
  return {
      series.variable.label(series.element), figures[1], figures[0], {figures.begin() + 2, figures.end()}};
}

}  // namespace

std::string Sensitivity::headline() const {
  const auto count = std::ranges::count_if(rows, [](const Row& row) { return row.reading().isNotable; });
  if (count == 0)
    return fmt::format("No quantity is sensitive to the prior: all are under {}.", stats::notableSensitivity);
  return fmt::format("{} of {} quantities {} sensitive to the prior, at {} or more.", count, rows.size(),
                     count == 1 ? "is" : "are", stats::notableSensitivity);
}

Sensitivity measureSensitivity(const trace::Trace& trace, const Fit* fit, const trace::Selection& selection,
                               std::span<const std::size_t> lines, const WorkOptions& work) {
  if (trace::isPrior(trace))
    throw Error("these draws are from the prior; sensitivity is measured on a posterior");
  Sensitivity result;
  stats::requirePosterior(trace, "sensitivity", result.warnings);
  const std::vector<trace::DrawSlice> slices = stats::equalSlices(trace, selection, &result.warnings);
  constexpr std::size_t leastDraws = 100;
  if (trace::countDraws(slices) < leastDraws)
    throw Error(fmt::format("sensitivity needs at least {} draws", leastDraws));

  std::vector<Series> factors(2);
  const bool isTold = fit != nullptr && !fit->settings().observed.empty();
  const std::array written{
      isTold ? Series() : writtenTotal(trace, trace::logLikelihoodGroup, trace::stanLikelihood, slices, work),
      lines.empty() ? writtenTotal(trace, priorGroup, writtenPrior, slices, work) : Series()};
  const bool isWritten = !written[0].empty() && !written[1].empty();
  if (fit == nullptr && !isWritten) {
    throw Error(lines.empty() ? "sensitivity needs a run of Credence's, or a trace with log_lik and lprior, "
                                "or with ArviZ's groups log_likelihood and log_prior"
                              : "only a run of Credence's has priors by line");
  }
  try {
    if (fit != nullptr) factors = factorsOf(*fit, slices, lines, work, result);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    if (!isWritten) throw;
    result.scaled.clear();
    result.warnings.push_back(fmt::format("the priors are not scaled one by one: {}", error.what()));
  }
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (!written.at(i).empty()) factors[i] = written.at(i);
  }
  result.scope = scopeOf(result, !written[1].empty(), !written[0].empty(), !lines.empty());

  const std::vector<stats::PowerScaling> scalings = scalingsOf(factors, slices.size(), result);
  std::vector<trace::ElementRange> ranges = trace::selectElements(trace.posterior(), selection.patterns);
  std::erase_if(ranges, [&](const trace::ElementRange& range) {
    const std::string& name = range.variable->name;
    return selection.patterns.empty() && (name == trace::stanLikelihood || name == writtenPrior);
  });
  result.rows.resize(stats::countElements(ranges));
  stats::forEachSeries(ranges, slices, work, [&](const stats::ElementSeries& series) {
    result.rows[series.row] = rowOf(series, scalings);
  });
  return result;
}

}  // namespace credence::analysis
