#include "core/analysis/categories.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/analysis/parameter_draws.h"
#include "core/interpret/terms/term_logger.h"
#include "core/lang/data_flow.h"
#include "core/lang/walk.h"

namespace credence::analysis {
namespace {

using array::Range;

constexpr std::size_t mostCategories = 1000;

/// A weight multiplies all the logs of an observation, and just one factor makes the probabilities add up
/// again. Newton's steps towards it from 0 never pass it, since the log of their sum is convex.
void toProbabilities(std::span<double> logs) {
  double factor = 1;
  for (int step = 0; step < 100; ++step) {
    double total = 0;
    double slope = 0;
    for (const double log : logs) {
      if (std::isinf(log)) continue;
      const double share = std::exp(factor * log);
      total += share;
      slope += share * log;
    }
    if (!(std::abs(total - 1) > 1e-12 && slope < 0)) break;
    factor = step == 0 ? 0 : factor - std::log(total) * total / slope;
  }
  for (double& log : logs) log = std::isinf(log) ? 0 : std::exp(factor * log);
}

class Probabilities final : public trace::DrawSource {
public:
  explicit Probabilities(std::vector<trace::Variable> logs) : logs_(std::move(logs)) {}

  void read(std::size_t chain, Range draws, Range elements, std::span<double> out) const override {
    const std::size_t count = logs_.size();
    const Range rows{elements.first / count, (elements.end() + count - 1) / count - elements.first / count};
    std::vector<double> one(draws.count * rows.count);
    std::vector<double> all(one.size() * count);
    for (std::size_t category = 0; category < count; ++category) {
      logs_[category].source->read(chain, draws, rows, one);
      for (std::size_t i = 0; i < one.size(); ++i) all[i * count + category] = one[i];
    }
    for (std::size_t i = 0; i < one.size(); ++i) toProbabilities(std::span(all).subspan(i * count, count));
    for (std::size_t draw = 0; draw < draws.count; ++draw) {
      std::ranges::copy(
          std::span(all).subspan(draw * rows.count * count + elements.first % count, elements.count),
          out.subspan(draw * elements.count).begin());
    }
  }

private:
  std::vector<trace::Variable> logs_;
};

std::vector<double> firstDraw(const trace::Variable& variable) {
  return readRows(variable, {{{0, 0, 1}}});
}

/// Up to the first category that the program does not allow.
std::vector<trace::Variable> logsByCategory(const Fit& fit, const model::Observed& observed,
                                            const std::stop_token& stop) {
  std::vector<trace::Variable> logs;
  try {
    while (!observed.isTransformedData && logs.size() < mostCategories) {
      trace::Variable next = logLikelihoodOfCategory(fit, observed.name, logs.size() + 1, stop);
      if (next.size() != observed.rows.size() ||
          std::ranges::all_of(firstDraw(next), [](double log) { return std::isnan(log); }))
        break;
      logs.push_back(std::move(next));
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return logs;
  }
  return logs;
}

bool giveMeans(const trace::Variable& probabilities, const model::Observed& observed,
               const trace::Variable& mean) {
  const std::vector<double> shares = firstDraw(probabilities);
  const std::vector<double> means = firstDraw(mean);
  const std::size_t count = probabilities.dimensions.back().size;
  for (std::size_t i = 0; i < observed.rows.size(); ++i) {
    double own = 0;
    for (std::size_t k = 0; k < count; ++k) own += static_cast<double>(k + 1) * shares[i * count + k];
    if (std::abs(own - means[observed.rows[i]]) > 1e-6) return false;
  }
  return true;
}

}  // namespace

trace::Variable logLikelihoodOfCategory(const Fit& fit, const std::string& outcome, std::size_t category,
                                        const std::stop_token& stop) {
  run::Inputs inputs = fit.inputs();
  std::ranges::fill(inputs.data.at(outcome).values, static_cast<double>(category));
  run::Settings settings = fit.settings();
  if (settings.observed.size() != 1) settings.observed = {outcome};
  const Fit changed(std::move(inputs), std::move(settings),
                    parameterTrace(fit.model(), fit.trace(), fit.parameters()), {.stop = stop});
  return changed.logLikelihood().variables.at(0);
}

bool hasCategories(const lang::Program& program, const std::string& outcome) {
  const lang::DataFlow flow(program);
  std::optional<lang::Slot> slot;
  for (const lang::Block block : {lang::Block::Data, lang::Block::TransformedData}) {
    for (const lang::Declaration* declaration : lang::declarationsOf(program, block)) {
      if (declaration->name == outcome) slot = declaration->slot;
    }
  }
  const auto isItsDensity = [&](const lang::Expression& part) {
    const auto* call = std::get_if<lang::Call>(&part.node);
    return call != nullptr && interpret::parseDensityName(call->name) &&
           (call->name.starts_with("categorical_") || call->name.starts_with("ordered_")) &&
           !call->arguments.empty() && flow.of(call->arguments[0]).contains(*slot);
  };
  return slot && lang::findInFunctionsAnd(program, {lang::Block::TransformedParameters, lang::Block::Model},
                                          isItsDensity) != nullptr;
}

trace::Variable categoryProbabilities(const Fit& fit, const model::Observed& observed,
                                      const trace::Variable& mean, const std::stop_token& stop) {
  if (std::vector<trace::Variable> logs = logsByCategory(fit, observed, stop); !logs.empty()) {
    trace::Variable variable{.dimensions = logs[0].dimensions};
    variable.dimensions.push_back({.size = logs.size(), .firstIndex = 1});
    variable.source = std::make_shared<Probabilities>(std::move(logs));
    if (giveMeans(variable, observed, mean)) return variable;
  }
  throw lang::ProgramError(
      fit.inputs().program->source,
      {.span = observed.statements.front(),
       .message = fmt::format("{0}_prob is left out: {0} must be data, in which each row may be in any "
                              "category whatever the others are",
                              observed.name)});
}

}  // namespace credence::analysis
