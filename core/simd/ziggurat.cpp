// Marsaglia and Tsang's ziggurat (2000), with separate bits for the layer and the value.

#include "core/simd/ziggurat.h"

#include <cmath>

namespace credence::simd {
namespace {

constexpr std::size_t layers = 256;
constexpr double tailStart = 3.6541528853610088;
constexpr double layerArea = 4.928673233974658e-3;

double heightAt(double x) {
  return std::exp(-x * x / 2);
}

/// From the bottom, where the first stands for the tail too.
std::array<double, layers + 1> findWidths() {
  std::array<double, layers + 1> widths{layerArea / heightAt(tailStart), tailStart};
  for (std::size_t i = 1; i + 1 < layers; ++i)
    widths[i + 1] = std::sqrt(-2 * std::log(layerArea / widths[i] + heightAt(widths[i])));
  return widths;
}

double drawTail(Random& random) {
  while (true) {
    const double excess = -std::log(random.uniform()) / tailStart;
    if (-2 * std::log(random.uniform()) > excess * excess) return tailStart + excess;
  }
}

}  // namespace

void fillNormals(Random& random, std::span<double> draws) {
  static const std::array widths = findWidths();
  for (double& draw : draws) {
    while (true) {
      const std::uint64_t bits = random.bits();
      const std::size_t layer = bits % layers;
      draw = (static_cast<double>(static_cast<std::int64_t>(bits) >> 12) + 0.5) * 0x1p-51 * widths[layer];
      if (std::abs(draw) < widths[layer + 1]) [[likely]]
        break;
      if (layer == 0) {
        draw = std::copysign(drawTail(random), draw);
        break;
      }
      if (std::lerp(heightAt(widths[layer]), heightAt(widths[layer + 1]), random.uniform()) < heightAt(draw))
        break;
    }
  }
}

}  // namespace credence::simd
