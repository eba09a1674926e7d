#include "core/stats/loo.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text/display.h"
#include "core/stats/approximation.h"
#include "core/stats/loo_error.h"
#include "core/stats/psis.h"
#include "core/stats/series.h"
#include "core/trace/prior.h"

namespace credence::stats {
namespace {

const trace::Group* likelihoodGroup(const trace::Trace& trace) {
  const trace::Group* group = trace.find(trace::logLikelihoodGroup);
  if (group != nullptr && !group->variables.empty()) return group;
  group = trace.find(trace::posteriorGroup);
  return group != nullptr && group->find(trace::stanLikelihood) != nullptr ? group : nullptr;
}

std::vector<trace::ElementRange> observationsIn(const trace::Group& group,
                                                std::vector<std::string> patterns) {
  if (patterns.empty() && group.name == trace::posteriorGroup) patterns.emplace_back(trace::stanLikelihood);
  return trace::selectElements(group, patterns);
}

/// For an approximation's own draws, the logs of their weights, which add up to 1. Otherwise empty.
std::vector<double> ratiosToPosterior(const trace::Trace& trace, std::span<const trace::DrawSlice> slices) {
  const std::optional<trace::Approximation> approximation = trace::approximationOf(trace);
  if (!approximation || approximation->isResampled()) return {};
  std::vector<double> ratios = readStatistic(trace, "lp", slices);
  const std::vector<double> own = readStatistic(trace, trace::approximateDensityStatistic, slices);
  if (own.size() != ratios.size()) return {};
  std::ranges::transform(ratios, own, ratios.begin(), std::minus());
  const double total = logSumExp(ratios);
  for (double& ratio : ratios) ratio -= total;
  return ratios;
}

/// Goes from an approximation to the posterior without the observation in one step (Magnusson, Andersen,
/// Jonasson and Vehtari, 2019).
LooPoint leaveOutWeighted(Psis& psis, std::span<const double> logLikelihood, std::span<const double> ratios) {
  std::vector<double> terms(ratios.size());
  const auto predicted = [&](std::span<const double> logWeights) {
    std::ranges::transform(logWeights, logLikelihood, terms.begin(), std::plus());
    return logSumExp(terms);
  };
  const double lpd = predicted(ratios);
  std::ranges::transform(ratios, logLikelihood, terms.begin(), std::minus());
  const double k = psis.smooth(terms, 1);
  return {predicted(terms), lpd, k};
}

/// The mean over the posterior of the effective sample size for a mean, over the number of draws.
double efficiencyOf(const trace::Trace& trace, std::span<const trace::DrawSlice> slices,
                    const WorkOptions& work, const Summary* whole) {
  if (slices.size() == 1) return 1;
  std::vector<double> sizes;
  if (whole != nullptr) {
    for (const SummaryRow& row : whole->rows) {
      if (row.variable != trace::stanLikelihood) sizes.push_back(row.essMean);
    }
  } else {
    std::vector<trace::ElementRange> ranges = trace::selectElements(trace.posterior(), {});
    std::erase_if(ranges, [](const trace::ElementRange& range) {
      return range.variable->name == trace::stanLikelihood;
    });
    sizes.resize(countElements(ranges));
    std::vector<std::optional<Estimator>> estimators(workerCount(sizes.size(), work));
    forEachSeries(ranges, slices, {.threads = work.threads, .stop = work.stop},
                  [&](const ElementSeries& series) {
                    std::optional<Estimator>& estimator = estimators[series.worker];
                    if (!estimator) estimator.emplace(slices.size(), slices.front().count);
                    sizes[series.row] = (*estimator)(series.values).essMean;
                  });
  }
  std::erase_if(sizes, [](double size) { return !std::isfinite(size); });
  const auto draws = static_cast<double>(sizes.size() * slices.size() * slices.front().count);
  return sizes.empty() ? 1 : std::reduce(sizes.begin(), sizes.end()) / draws;
}

/// The standard error of the sum of the values.
double errorOfSum(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(count * squares / (count - 1));
}

void addWarnings(std::span<const trace::ElementRange> ranges, Loo& loo) {
  std::vector<std::string> names;
  for (const trace::ElementRange& range : ranges) {
    if (names.empty() || names.back() != range.variable->name) names.push_back(range.variable->name);
  }
  if (names.size() > 1) {
    loo.warnings.push_back(fmt::format("LOO takes every element of {} as one observation",
                                       printable(fmt::to_string(fmt::join(names, " and ")), 200)));
  }
  if (loo.pointwise.size() == 1)
    loo.warnings.emplace_back(
        "the log likelihood has one value per draw; LOO needs one for each observation");
  const auto bad = std::ranges::find_if_not(loo.pointwise, [](double value) { return std::isfinite(value); });
  if (bad != loo.pointwise.end()) {
    loo.warnings.push_back(
        fmt::format("the log likelihood of {} is not finite in some draws, so elpd is not",
                    printable(loo.labels[static_cast<std::size_t>(bad - loo.pointwise.begin())])));
  }
}

/// ArviZ gives a log likelihood the name of its observed data.
Outcomes outcomesOf(const trace::Trace& trace, std::span<const trace::ElementRange> ranges) {
  const trace::Group* data = trace.find(trace::observedDataGroup);
  Outcomes outcomes{.mayBeTransformed = true};
  for (const auto& [likelihood, elements] : ranges) {
    const trace::Variable* observed = data != nullptr ? data->find(likelihood->name) : nullptr;
    if (observed == nullptr || observed->size() != likelihood->size()) return {};
    outcomes.names += observed->name + ' ';
    outcomes.values.resize(outcomes.values.size() + elements.count);
    observed->source->read(0, {0, 1}, elements, std::span(outcomes.values).last(elements.count));
  }
  return outcomes;
}

void requireSameOutcomes(const Outcomes& one, const Outcomes& other) {
  if (one.values.empty() || other.values.empty()) return;
  if ((one.mayBeTransformed || other.mayBeTransformed) && one.names != other.names) return;
  // One of them may have been stored in single precision.
  const auto [first, second] = std::ranges::mismatch(one.values, other.values, [](double a, double b) {
    return a == b || static_cast<float>(a) == b || a == static_cast<float>(b) ||
           std::abs(a - b) < 1e-12 * std::abs(a) || (std::isnan(a) && std::isnan(b));
  });
  if (first == one.values.end() && second == other.values.end()) return;
  if (first == one.values.end() || second == other.values.end())
    throw Error("the models cannot be compared: their observations differ in size");
  throw Error(
      fmt::format("the models cannot be compared: they predict different data. Observed value {} is {} in "
                  "one and {} in another",
                  first - one.values.begin() + 1, *first, *second));
}

/// Maximises the sum over observations of the log of the weighted densities (Yao and others, 2018), by EM.
std::vector<double> stackingWeights(std::span<const Loo> models) {
  constexpr double gapPerObservation = 1e-9;
  constexpr std::size_t mostWork = 500'000'000;
  const std::size_t count = models.size();
  const std::size_t observations = models.front().pointwise.size();
  std::vector<double> densities;
  for (std::size_t i = 0; i < observations; ++i) {
    double best = models.front().pointwise[i];
    for (const Loo& model : models) best = std::max(best, model.pointwise[i]);
    for (const Loo& model : models) densities.push_back(std::exp(model.pointwise[i] - best));
  }
  std::vector<double> weights(count, 1 / static_cast<double>(count));
  for (std::size_t step = 0; step < std::max<std::size_t>(1000, mostWork / densities.size() / 4); ++step) {
    std::vector<double> slopes(count);
    for (std::size_t row = 0; row < densities.size(); row += count) {
      const double mixed = std::inner_product(weights.begin(), weights.end(), &densities[row], 0.0);
      const double share = 1 / (mixed * static_cast<double>(observations));
      for (std::size_t m = 0; m < count; ++m) slopes[m] += densities[row + m] * share;
    }
    for (std::size_t m = 0; m < count; ++m) weights[m] = std::max(weights[m] * slopes[m], 1e-30);
    // The steepest slope bounds what is still to be gained.
    if (std::ranges::max(slopes) < 1 + gapPerObservation) break;
  }
  return weights;
}

}  // namespace

std::size_t Loo::countHighK() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(paretoK, [this](double k) { return k > highestGoodK; }));
}

void Loo::addUp() {
  elpd = p = 0;
  maxK = undefined;
  for (std::size_t i = 0; i < pointwise.size(); ++i) {
    elpd += pointwise[i];
    p += fitted[i] - pointwise[i];
    maxK = std::fmax(maxK, paretoK[i]);
  }
  se = errorOfSum(pointwise);
}

bool hasLogLikelihood(const trace::Trace& trace) {
  return likelihoodGroup(trace) != nullptr;
}

Loo estimateLoo(const trace::Trace& trace, const trace::Selection& selection, const WorkOptions& work,
                const Summary* whole) {
  const trace::Group* group = likelihoodGroup(trace);
  if (trace::isPrior(trace))
    throw Error("these draws are from the prior; cross-validation needs a posterior");
  if (group == nullptr) {
    throw Error(
        "there is no log likelihood. In Stan, add a generated quantity log_lik with one element for each "
        "observation; in PyMC, call compute_log_likelihood");
  }
  Loo loo;
  requirePosterior(trace, "LOO", loo.warnings);
  const std::vector<trace::DrawSlice> slices = equalSlices(trace, selection, &loo.warnings);
  if (slices.empty()) throw Error("there are no draws to estimate LOO from");
  if (!covers(*group, slices)) throw Error("the log likelihood has fewer draws than the posterior");
  const std::vector<trace::ElementRange> ranges = observationsIn(*group, selection.patterns);
  const std::size_t count = countElements(ranges);
  if (count == 0)
    throw Error(selection.patterns.empty() ? "the log likelihood is empty" : "no log likelihood matches");

  loo.efficiency = efficiencyOf(trace, slices, work, whole);
  const std::vector<double> ratios = ratiosToPosterior(trace, slices);
  std::vector<LooPoint> points(count);
  std::vector<Psis> smoothers(workerCount(count, work));
  loo.labels.resize(count);
  forEachSeries(ranges, slices, work, [&](const ElementSeries& series) {
    Psis& psis = smoothers[series.worker];
    points[series.row] =
        ratios.empty() ? psis(series.values, loo.efficiency) : leaveOutWeighted(psis, series.values, ratios);
    loo.labels[series.row] = series.variable.label(series.element);
  });
  for (const LooPoint& point : points) {
    loo.fitted.push_back(point.lpd);
    loo.pointwise.push_back(point.elpd);
    loo.paretoK.push_back(point.paretoK);
  }
  loo.highestGoodK = highestGoodK(trace::countDraws(slices));
  loo.addUp();
  loo.outcomes = outcomesOf(trace, ranges);
  addWarnings(ranges, loo);
  return loo;
}

double monteCarloErrorOfElpd(const trace::Trace& trace, const std::stop_token& stop) {
  const std::vector<trace::DrawSlice> slices = equalSlices(trace, {}, nullptr);
  const std::size_t draws = trace::countDraws(slices);
  std::vector<double> ratios = ratiosToPosterior(trace, slices);
  ratios.resize(draws, -std::log(static_cast<double>(draws)));
  std::vector<double> weights(draws);
  std::vector<double> influences(draws);
  forEachSeries(observationsIn(*likelihoodGroup(trace), {}), slices, {.threads = 1, .stop = stop},
                [&](const ElementSeries& series) {
                  std::ranges::transform(ratios, series.values, weights.begin(), std::minus());
                  const double total = logSumExp(weights);
                  for (std::size_t i = 0; i < draws; ++i)
                    influences[i] += std::exp(ratios[i]) - std::exp(weights[i] - total);
                });
  return static_cast<double>(draws) * Estimator(slices.size(), slices.front().count)(influences).mcseMean;
}

void requireComparable(const Loo& one, const Loo& other) {
  if (one.pointwise.size() != other.pointwise.size()) {
    throw Error(fmt::format("the models cannot be compared: one has {} observations and another {}",
                            one.pointwise.size(), other.pointwise.size()));
  }
  requireSameOutcomes(one.outcomes, other.outcomes);
}

std::vector<Standing> compareModels(std::span<const Loo> models) {
  if (models.empty()) return {};
  const std::size_t observations = models.front().pointwise.size();
  for (const Loo& model : models) {
    if (!std::isfinite(model.elpd)) throw Error("the models cannot be compared: an elpd is not finite");
    for (const Loo* earlier = models.data(); earlier != &model; ++earlier) requireComparable(*earlier, model);
  }
  const Loo& best = *std::ranges::max_element(models, {}, &Loo::elpd);
  const std::vector<double> weights = stackingWeights(models);
  std::vector<Standing> standings;
  std::vector<double> differences(observations);
  for (const Loo& model : models) {
    std::ranges::transform(model.pointwise, best.pointwise, differences.begin(), std::minus());
    const auto better =
        std::ranges::count_if(models, [&](const Loo& other) { return other.elpd > model.elpd; });
    standings.push_back({static_cast<std::size_t>(better) + 1, model.elpd - best.elpd,
                         errorOfSum(differences), weights[standings.size()]});
  }
  return standings;
}

}  // namespace credence::stats
