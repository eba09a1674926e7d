#include "core/infer/centring/bounds.h"

#include <algorithm>
#include <cmath>

#include "core/infer/centring/log_product.h"

namespace credence::infer {
namespace {

constexpr double marginPerSpread = 0.5;
/// Keeps 1 - margin below 1.
constexpr double leastMargin = 1e-12;
constexpr double widestUnitMargin = 0.25;

}  // namespace

Bounds::Bounds(const model::Level& level)
    : level_(level),
      isUnit_(level.domain == model::Level::Domain::Unit),
      margins_(level.elements.size(), widestUnitMargin),
      rows_(level.elements.size()) {}

double Bounds::valueAt(double coordinate) const {
  return isUnit_ ? 1 / (1 + std::exp(-coordinate)) : std::exp(std::min(coordinate, 300.0));
}

double Bounds::fit(std::span<const double> states, std::size_t size) {
  std::vector<double> values(states.size() / size);
  const auto count = static_cast<double>(values.size());
  double within = 0;
  for (std::size_t i = 0; i < margins_.size(); ++i) {
    double mean = 0;
    double variance = 0;
    for (std::size_t draw = 0; draw < values.size(); ++draw)
      mean += (values[draw] = valueAt(states[draw * size + level_.elements[i].coordinate])) / count;
    for (const double value : values) variance += (value - mean) * (value - mean) / count;
    margins_[i] =
        std::clamp(marginPerSpread * std::sqrt(variance), leastMargin, isUnit_ ? widestUnitMargin : HUGE_VAL);
    for (const double value : values)
      within += std::min(value, isUnit_ ? 1 - value : value) < margins_[i] ? 1 : 0;
  }
  return within / count / static_cast<double>(margins_.size());
}

double Bounds::coordinateOf(std::size_t i, double effect) {
  const double nearest = std::clamp(effect, margins_[i], isUnit_ ? 1 - margins_[i] : HUGE_VAL);
  const double fromBelow = 1 / nearest;
  const double fromAbove = isUnit_ ? 1 / (1 - nearest) : 0;
  rows_[i] = {fromBelow + fromAbove, nearest == effect ? fromAbove - fromBelow : 0};
  return std::log(isUnit_ ? nearest * fromAbove : nearest) + rows_[i].stretch * (effect - nearest);
}

double Bounds::forward(std::span<double> state, std::span<const std::uint32_t> slots) {
  LogProduct determinant;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    state[level_.elements[i].coordinate] = coordinateOf(i, state[slots[i]]);
    determinant.multiply(rows_[i].stretch);
  }
  return determinant.value();
}

void Bounds::findEffects(std::span<double> state, std::span<const std::uint32_t> slots) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const double coordinate = state[level_.elements[i].coordinate];
    const double value = valueAt(coordinate);
    const double miss = coordinate - coordinateOf(i, value);
    state[slots[i]] = value + miss / rows_[i].stretch;
  }
}

void Bounds::transfer(Archive& archive) {
  archive.transferAll(margins_);
}

}  // namespace credence::infer
