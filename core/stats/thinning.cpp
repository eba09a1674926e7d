#include "core/stats/thinning.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace credence::stats {
namespace {

void addExtremes(std::span<const double> values, std::size_t first, std::size_t end,
                 std::vector<std::size_t>& positions) {
  std::size_t lowest = end;
  std::size_t highest = end;
  std::size_t nonFinite = end;
  for (std::size_t i = first; i < end; ++i) {
    if (!std::isfinite(values[i])) {
      nonFinite = i;
      continue;
    }
    if (lowest == end || values[i] < values[lowest]) lowest = i;
    if (highest == end || values[i] > values[highest]) highest = i;
  }
  for (const std::size_t position : {lowest, highest, nonFinite}) {
    if (position != end) positions.push_back(position);
  }
}

}  // namespace

std::vector<std::size_t> thinForDisplay(std::span<const double> values, std::size_t columns,
                                        std::span<const std::size_t> keep) {
  const std::size_t count = values.size();
  columns = std::max<std::size_t>(columns, 1);
  if (count / 2 <= columns) {
    std::vector<std::size_t> all(count);
    std::iota(all.begin(), all.end(), std::size_t{0});
    return all;
  }
  std::vector<std::size_t> positions{0, count - 1};
  for (std::size_t column = 0; column < columns; ++column) {
    addExtremes(values, column * count / columns, (column + 1) * count / columns, positions);
  }
  for (const std::size_t position : keep) {
    if (position < count) positions.push_back(position);
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

}  // namespace credence::stats
