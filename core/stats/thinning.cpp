#include "core/stats/thinning.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace credence::stats {
namespace {

/// Points in one cell of a grid with this many each way hide each other.
constexpr std::size_t cells = 150;

struct Ends {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  [[nodiscard]] std::size_t cellOf(double value) const {
    const double share = (value / 2 - low / 2) / (high / 2 - low / 2);
    return share > 0 ? std::min(cells - 1, static_cast<std::size_t>(share * cells)) : 0;
  }

  /// True for the first value that it is given at each end.
  bool takeEnd(double value) {
    if (value != low && value != high) return false;
    (value == low ? low : high) = std::numeric_limits<double>::quiet_NaN();
    return true;
  }
};

}  // namespace

std::vector<std::size_t> thinForDisplay(std::span<const double> x, std::span<const double> y,
                                        std::size_t most) {
  const auto isPlaced = [&](std::size_t i) { return std::isfinite(x[i]) && std::isfinite(y[i]); };
  Ends across;
  Ends up;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!isPlaced(i)) continue;
    across = {std::min(across.low, x[i]), std::max(across.high, x[i])};
    up = {std::min(up.low, y[i]), std::max(up.high, y[i])};
  }
  const auto cellOf = [&](std::size_t i) { return up.cellOf(y[i]) * cells + across.cellOf(x[i]); };
  const std::size_t stride = std::max<std::size_t>(1, (x.size() + most - 1) / most);
  std::vector<bool> taken(cells * cells);
  for (std::size_t i = 0; i < x.size(); i += stride) {
    if (isPlaced(i)) taken[cellOf(i)] = true;
  }
  std::vector<std::size_t> positions;
  Ends openAcross = across;
  Ends openUp = up;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!isPlaced(i)) continue;
    const bool endsAcross = openAcross.takeEnd(x[i]);
    const bool endsUp = openUp.takeEnd(y[i]);
    if (i % stride != 0 && taken[cellOf(i)] && !endsAcross && !endsUp) continue;
    taken[cellOf(i)] = true;
    positions.push_back(i);
  }
  return positions;
}

}  // namespace credence::stats
