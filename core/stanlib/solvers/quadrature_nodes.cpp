#include "core/stanlib/solvers/quadrature_nodes.h"

#include <mutex>

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stanlib/solvers/quadrature_nodes.cpp"
#include <hwy/foreach_target.h>

#include "core/stanlib/solvers/lane_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {

std::size_t addPacks(LaneMachine& integrand, const Side& side, double* memory, Sums& sums) {
  const std::size_t width = integrand.layout().width();
  double* const totals = memory + width;
  double* const magnitudes = totals + width;
  for (std::size_t k = 0; k < 2 * width; k += laneCount) store(0.0, totals + k);
  const Pack scale = side.scale;
  std::size_t done = 0;
  for (; done < side.units.size(); done += laneCount) {
    const Pack unit = load(&side.units[done]);
    store(side.origin + scale * unit, integrand.variables());
    store(side.toLimit * unit, integrand.variables() + width);
    if (integrand.evaluate(memory) != 0) break;
    const Pack weight = abs(scale) * load(&side.weights[done]);
    Pack size;
    for (std::size_t k = 0; k < width; k += laneCount) size = size + abs(load(memory + k));
    if (!all(weight * size < infinity)) break;
    for (std::size_t k = 0; k < width; k += laneCount) {
      const Pack term = weight * load(memory + k);
      store(load(totals + k) + term, totals + k);
      store(load(magnitudes + k) + abs(term), magnitudes + k);
    }
    sums.lastTerm = std::abs(side.scale * side.weights[done + laneCount - 1] * memory[laneCount - 1]);
  }
  for (std::size_t k = 0; k < width; k += laneCount) {
    sums.total[k / laneCount] += sumOfLanes(load(totals + k));
    sums.magnitude[k / laneCount] += sumOfLanes(load(magnitudes + k));
  }
  return done;
}

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::stanlib {
namespace {

/// The last nodes lie within 1e-275 of a finite limit, or at 1e137.
constexpr int reach = 6;

/// A side ends at the limit of a finite interval, or at either limit of a half-line.
enum class End : std::uint8_t { Finite, Near, Far };

Side::Node nodeAt(double t, End end) {
  const double exponential = std::exp(std::numbers::pi / 2 * std::sinh(t));
  const double slope = std::numbers::pi / 2 * std::cosh(t);
  const double gap = 2 / (exponential * exponential + 1);
  if (end == End::Finite) return {gap, slope * gap * (2 - gap)};
  const double distance = end == End::Far ? exponential : 1 / exponential;
  return {distance, slope * distance};
}

struct Table {
  std::once_flag filled;
  std::vector<double> units;
  std::vector<double> weights;
};

const Table& tableFor(int level, End end) {
  static std::array<std::array<Table, 3>, lastLevel + 1> tables;
  Table& table = tables.at(level).at(static_cast<std::size_t>(end));
  std::call_once(table.filled, [&] {
    for (int i = 1; i <= reach << level; i += level == firstLevel ? 1 : 2) {
      const Side::Node node = nodeAt(std::ldexp(i, -level), end);
      table.units.push_back(node.unit);
      table.weights.push_back(node.weight);
    }
  });
  return table;
}

}  // namespace

Side::Side(double lower, double upper, bool rising, int level) : middle{1, std::numbers::pi / 2} {
  const bool isFinite = !std::isinf(lower) && !std::isinf(upper);
  const bool isFromUpper = isFinite ? rising : std::isinf(lower);
  origin = isFromUpper ? upper : lower;
  scale = (isFromUpper ? -1 : 1) * (isFinite ? (upper - lower) / 2 : 1);
  toLimit = isFinite ? -scale : simd::notANumber;
  const Table& table = tableFor(level, isFinite                      ? End::Finite
                                       : rising == std::isinf(upper) ? End::Far
                                                                     : End::Near);
  units = table.units;
  weights = table.weights;
}

std::size_t addInLanes(LaneMachine& integrand, const Side& side, double* memory, Sums& sums) {
  return CREDENCE_DISPATCH_FOR(integrand, addPacks)(integrand, side, memory, sums);
}

}  // namespace credence::stanlib
#endif
