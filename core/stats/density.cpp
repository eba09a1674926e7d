#include "core/stats/density.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numbers>
#include <numeric>

namespace credence::stats {
namespace {

constexpr double sqrtPi = 1 / std::numbers::inv_sqrtpi;
/// The kernel is cut off this many bandwidths from its centre, where 6e-7 of its mass is left.
constexpr double kernelReach = 5;
constexpr std::size_t gridPoints = 256;

double gaussian(double z) {
  return std::exp(-z * z / 2) / (std::numbers::sqrt2 * sqrtPi);
}

std::vector<double> finiteOf(std::span<const double> values) {
  std::vector<double> finite;
  finite.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(finite), [](double value) { return std::isfinite(value); });
  return finite;
}

double nthOf(std::span<double> values, std::size_t n) {
  std::nth_element(values.data(), &values[n], values.data() + values.size());
  return values[n];
}

/// The smaller of the standard deviation and what the quartiles make it, so that tails do not inflate it.
double robustScale(std::span<double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double sd = std::sqrt(squares / (count - 1));
  const double lowerQuartile = nthOf(values, values.size() / 4);
  const double spread = (nthOf(values, 3 * values.size() / 4) - lowerQuartile) / 1.349;
  return spread > 0 ? std::min(sd, spread) : sd;
}

/// Shares each value between the two nearest of `points` grid points that run from `first` by `step`.
std::vector<double> binLinearly(std::span<const double> values, double first, double step,
                                std::size_t points) {
  std::vector<double> weights(points);
  const double share = 1 / static_cast<double>(values.size());
  for (const double value : values) {
    const double place = (value - first) / step;
    const std::size_t left = std::min(points - 2, static_cast<std::size_t>(place));
    const double right = std::min(1.0, place - static_cast<double>(left));
    weights[left] += (1 - right) * share;
    weights[left + 1] += right * share;
  }
  return weights;
}

/// The sum over all pairs of draws of the kernel's derivative of an even order. `hermite` is that derivative
/// over the kernel, as a function of z squared.
template <class Hermite>
double roughness(std::span<const double> weights, double bandwidth, int order, Hermite hermite) {
  double sum = 0;
  for (std::size_t lag = 0; lag < weights.size(); ++lag) {
    const double z = static_cast<double>(lag) / bandwidth;
    if (z > 2 * kernelReach) break;
    const auto later = weights.subspan(lag);
    const double pairs = std::inner_product(later.begin(), later.end(), weights.begin(), 0.0);
    sum += (lag == 0 ? 1 : 2) * pairs * hermite(z * z) * gaussian(z);
  }
  return sum / std::pow(bandwidth, order + 1);
}

/// Sheather and Jones's direct plug-in rule with two stages, in grid steps. Unlike a rule of thumb, it keeps
/// separate modes apart.
double plugInBandwidth(std::span<const double> weights, double scale, double count) {
  // Nothing narrower than the grid can be seen on it.
  const auto resolvable = [](double bandwidth) { return std::fmax(bandwidth, 1.0); };
  const double eighth = 105 / (32 * sqrtPi * std::pow(scale, 9));
  const double sixth = roughness(weights, resolvable(std::pow(30 * gaussian(0) / (eighth * count), 1.0 / 9)),
                                 6, [](double s) { return ((s - 15) * s + 45) * s - 15; });
  const double fourth = roughness(weights, resolvable(std::pow(-6 * gaussian(0) / (sixth * count), 1.0 / 7)),
                                  4, [](double s) { return (s - 6) * s + 3; });
  const double bandwidth = resolvable(std::pow(2 * sqrtPi * fourth * count, -0.2));
  return std::min(bandwidth, static_cast<double>(weights.size()));
}

/// Convolves with the kernel, mirroring at both ends so that no mass leaks out and the curve does not sag
/// there.
std::vector<double> smooth(std::span<const double> weights, double bandwidth) {
  const auto last = static_cast<std::ptrdiff_t>(weights.size()) - 1;
  const auto mirrored = [&](std::ptrdiff_t i) {
    const std::ptrdiff_t turn = std::abs(i) % (2 * last);
    const std::ptrdiff_t inside = turn <= last ? turn : 2 * last - turn;
    // An end point has collected from one side only.
    return weights[static_cast<std::size_t>(inside)] * (inside == 0 || inside == last ? 2 : 1);
  };
  const auto reach = static_cast<std::ptrdiff_t>(std::ceil(kernelReach * bandwidth));
  std::vector<double> kernel;
  std::vector<double> extended;
  for (std::ptrdiff_t i = -reach; i <= reach; ++i)
    kernel.push_back(gaussian(static_cast<double>(i) / bandwidth));
  for (std::ptrdiff_t i = -reach; i <= last + reach; ++i) extended.push_back(mirrored(i));

  const double mass = std::reduce(kernel.begin(), kernel.end());
  std::vector<double> smoothed(weights.size());
  for (std::size_t i = 0; i < smoothed.size(); ++i) {
    smoothed[i] = std::inner_product(kernel.begin(), kernel.end(), &extended[i], 0.0) / mass;
  }
  return smoothed;
}

Density curve(std::span<double> values, Interval ends, Interval limits) {
  // Work where the limits are 0 and 1. Halving first keeps the widest range finite.
  const double halfRange = limits.upper / 2 - limits.lower / 2;
  const auto toUnit = [&](double value) { return (value / 2 - limits.lower / 2) / halfRange; };
  for (double& value : values) value = toUnit(value);
  const auto count = static_cast<double>(values.size());
  const double scale = robustScale(values);

  // About three bandwidths, after which little of a kernel is left.
  const double fade = 3 * scale * std::pow(count, -0.2);
  const double first = std::max(0.0, toUnit(ends.lower) - fade);
  const double last = std::min(1.0, toUnit(ends.upper) + fade);
  const auto intervals = static_cast<double>(gridPoints - 1);
  const double step = (last - first) / intervals;
  if (!(step > 0)) return {{ends.lower}, {1.0}};
  const std::vector<double> weights = binLinearly(values, first, step, gridPoints);
  Density density{.y = smooth(weights, plugInBandwidth(weights, scale / step, count))};
  for (std::size_t i = 0; i < gridPoints; ++i) {
    const double place = std::lerp(first, last, static_cast<double>(i) / intervals);
    density.x.push_back(std::lerp(limits.lower, limits.upper, place));
    density.y[i] /= 2 * step * halfRange;
  }
  return density;
}

}  // namespace

Interval coreRange(std::span<const double> values) {
  // An exponential tail reaches this far once in 50 million draws.
  constexpr double quartileRanges = 15;
  std::vector<double> finite = finiteOf(values);
  if (finite.empty()) return {std::nan(""), std::nan("")};
  const std::size_t last = finite.size() - 1;
  const double lowerQuartile = nthOf(finite, last / 4);
  const double upperQuartile = nthOf(finite, last - last / 4);
  const double reach = quartileRanges * (upperQuartile - lowerQuartile);
  if (reach > 0) {
    const double lower = std::min(lowerQuartile - reach, nthOf(finite, last / 40));
    const double upper = std::max(upperQuartile + reach, nthOf(finite, last - last / 40));
    std::erase_if(finite, [&](double value) { return value < lower || value > upper; });
  }
  const auto [lowest, highest] = std::ranges::minmax(finite);
  return {lowest, highest};
}

Density estimateDensity(std::span<const double> values, std::optional<Interval> limits) {
  std::vector<double> inside = finiteOf(values);
  const auto count = static_cast<double>(inside.size());
  if (limits)
    std::erase_if(inside, [&](double value) { return !(value >= limits->lower && value <= limits->upper); });
  if (inside.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(inside);
  if (highest / 2 - lowest / 2 < std::numeric_limits<double>::min()) return {{lowest}, {1.0}};
  Density density = curve(inside, {lowest, highest}, limits.value_or(Interval{lowest, highest}));
  for (double& height : density.y) height *= static_cast<double>(inside.size()) / count;
  return density;
}

}  // namespace credence::stats
