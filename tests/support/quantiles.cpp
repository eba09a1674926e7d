#include "tests/support/quantiles.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "core/base/error.h"

namespace credence::testing {

double normalCdf(double z) {
  return 0.5 * std::erfc(-z / std::numbers::sqrt2);
}

QuantileCheck::QuantileCheck(std::vector<Cdf> cdfs, std::size_t chains)
    : cdfs_(std::move(cdfs)), chains_(chains, {0, std::vector<double>(cdfs_.size() * levels.size())}) {}

void QuantileCheck::add(std::size_t chain, std::span<const double> draw) {
  CREDENCE_ASSERT(draw.size() == cdfs_.size());
  Counts& counts = chains_.at(chain);
  counts.draws += 1;
  for (std::size_t i = 0; i < draw.size(); ++i) {
    const double level = cdfs_[i](draw[i]);
    for (std::size_t k = 0; k < levels.size(); ++k)
      counts.below[i * levels.size() + k] += level < levels[k] ? 1 : 0;
  }
}

std::string QuantileCheck::firstMismatch() const {
  const auto chains = static_cast<double>(chains_.size());
  for (std::size_t row = 0; row < cdfs_.size() * levels.size(); ++row) {
    double draws = 0;
    double mean = 0;
    double meanSquare = 0;
    for (const Counts& counts : chains_) {
      const double share = counts.below[row] / counts.draws;
      draws += counts.draws;
      mean += share / chains;
      meanSquare += share * share / chains;
    }
    const double level = levels[row % levels.size()];
    const double error = std::sqrt((meanSquare - mean * mean) / (chains - 1));
    // The second bound keeps a sampler that mixes badly from hiding behind its own large error.
    if (std::abs(mean - level) <= 4.5 * error && error <= 6 * std::sqrt(level * (1 - level) / draws))
      continue;
    return fmt::format("value {}: {} +- {} of the draws lie below quantile {}", row / levels.size(), mean,
                       error, level);
  }
  return {};
}

}  // namespace credence::testing
