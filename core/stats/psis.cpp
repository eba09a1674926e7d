#include "core/stats/psis.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace credence::stats {
namespace {

using Limits = std::numeric_limits<double>;

constexpr std::size_t leastTail = 5;

struct Pareto {
  double shape;
  double scale;

  [[nodiscard]] double quantile(double probability) const {
    const double depth = -std::log1p(-probability);
    return scale * (std::abs(shape) < Limits::epsilon() ? depth : std::expm1(shape * depth) / shape);
  }
};

/// The mean of log(1 - b x). Products of a few factors save most of the logarithms.
double meanLog(std::span<const double> values, double b) {
  double sum = 0;
  double product = 1;
  const bool isSmall = std::abs(b * values.back()) < 1e-3;
  for (const double value : values) {
    if (isSmall) {
      sum += std::log1p(-b * value);
      continue;
    }
    product *= 1 - b * value;
    if (product < 1e10 && product > 1e-100) continue;
    sum += std::log(product);
    product = 1;
  }
  return (sum + std::log(product)) / static_cast<double>(values.size());
}

/// Zhang and Stephens's (2009) estimate from rising positive values, with a weak prior at a shape of 1/2.
Pareto fitPareto(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const std::size_t points = 30 + static_cast<std::size_t>(std::sqrt(count));
  const double quartile = values[(values.size() + 2) / 4 - 1];
  std::vector<double> grid(points);
  std::vector<double> likelihood(points);
  for (std::size_t i = 0; i < points; ++i) {
    const double spread = 1 - std::sqrt(static_cast<double>(points) / (static_cast<double>(i) + 0.5));
    grid[i] = 1 / values.back() + spread / (3 * quartile);
    const double shape = meanLog(values, grid[i]);
    likelihood[i] = count * (std::log(-grid[i] / shape) - shape - 1);
  }
  const double best = std::ranges::max(likelihood);
  double weights = 0;
  double sum = 0;
  for (std::size_t i = 0; i < points; ++i) {
    const double weight = std::exp(likelihood[i] - best);
    weights += weight;
    sum += weight * grid[i];
  }
  const double b = sum / weights;
  const double shape = meanLog(values, b);
  return {(count * shape + 5) / (count + 10), -shape / b};
}

}  // namespace

LooPoint Psis::operator()(std::span<const double> logLikelihood, double efficiency) {
  const auto isUnusable = [](double value) { return std::isnan(value) || value == Limits::infinity(); };
  if (logLikelihood.empty() || std::ranges::any_of(logLikelihood, isUnusable))
    return {Limits::quiet_NaN(), Limits::quiet_NaN(), Limits::quiet_NaN()};
  const auto [lowest, highest] = std::ranges::minmax(logLikelihood);
  if (lowest == highest) return {lowest, lowest, Limits::quiet_NaN()};
  const auto count = static_cast<double>(logLikelihood.size());
  double density = 0;
  for (const double value : logLikelihood) density += std::exp(value - highest);
  const double lpd = highest + std::log(density / count);
  if (std::isinf(lowest)) return {lowest, lpd, Limits::infinity()};

  // The logs of the importance ratios, scaled so that the largest ratio is 1, with the tail last and in
  // order.
  ratios_.resize(logLikelihood.size());
  std::ranges::transform(logLikelihood, ratios_.begin(),
                         [low = lowest](double value) { return low - value; });
  const auto wanted =
      static_cast<std::ptrdiff_t>(std::ceil(std::min(count / 5, 3 * std::sqrt(count / efficiency))));
  const auto edge = ratios_.end() - wanted - 1;
  std::nth_element(ratios_.begin(), edge, ratios_.end());
  std::sort(edge + 1, ratios_.end());
  const double logCutoff = std::max(*edge, std::log(Limits::min()));
  const double cutoff = std::exp(logCutoff);
  const std::span<const double> logTail(std::upper_bound(edge + 1, ratios_.end(), logCutoff), ratios_.end());
  tail_.resize(logTail.size());
  std::ranges::transform(logTail, tail_.begin(),
                         [&](double value) { return cutoff * std::expm1(value - logCutoff); });

  Pareto fit{Limits::infinity(), 0};
  if (tail_.size() >= leastTail) fit = fitPareto(tail_);
  const bool isSmoothed = std::isfinite(fit.shape) && fit.scale > 0;
  const std::size_t raw = ratios_.size() - (isSmoothed ? tail_.size() : 0);
  // A raw ratio times its likelihood is always the same, so only smoothed ones need their likelihood.
  double weights = 0;
  auto weighted = static_cast<double>(raw);
  for (std::size_t i = 0; i < raw; ++i) weights += std::exp(ratios_[i]);
  for (std::size_t i = 0; isSmoothed && i < tail_.size(); ++i) {
    const double probability = (static_cast<double>(i) + 0.5) / static_cast<double>(tail_.size());
    const double weight = std::min(1.0, cutoff + fit.quantile(probability));
    weights += weight;
    weighted += std::exp(std::log(weight) - logTail[i]);
  }
  double k = isSmoothed ? fit.shape : Limits::infinity();
  if (tail_.empty() && static_cast<std::size_t>(wanted) >= leastTail) k = Limits::quiet_NaN();
  return {lowest + std::log(weighted / weights), lpd, k};
}

}  // namespace credence::stats
