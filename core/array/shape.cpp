#include "core/array/shape.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/error.h"

namespace credence::array {

std::size_t elementCount(std::span<const std::size_t> shape) {
  if (std::ranges::find(shape, std::size_t{0}) != shape.end()) return 0;
  // Leaves room to multiply by the size of an element.
  constexpr std::size_t limit = std::numeric_limits<std::size_t>::max() / 32;
  std::size_t count = 1;
  for (const std::size_t size : shape) {
    if (size > limit / count) throw Error("an array has more elements than can be addressed");
    count *= size;
  }
  return count;
}

std::vector<std::size_t> unflatten(std::size_t position, std::span<const std::size_t> shape) {
  std::vector<std::size_t> index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    CREDENCE_ASSERT(shape[axis] > 0);
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

Region wholeRegion(std::span<const std::size_t> shape) {
  Region region;
  for (const std::size_t size : shape) region.push_back({0, size});
  return region;
}

Shape shapeOf(std::span<const Range> region) {
  Shape shape;
  for (const Range& range : region) shape.push_back(range.count);
  return shape;
}

std::vector<std::size_t> cornerOf(std::span<const Range> region) {
  std::vector<std::size_t> index;
  for (const Range& range : region) index.push_back(range.first);
  return index;
}

bool advance(std::span<std::size_t> index, std::span<const Range> region) {
  for (std::size_t axis = region.size(); axis-- > 0;) {
    if (++index[axis] < region[axis].end()) return true;
    index[axis] = region[axis].first;
  }
  return false;
}

std::vector<Region> regionsCovering(Range positions, std::span<const std::size_t> shape) {
  CREDENCE_ASSERT(positions.end() <= elementCount(shape));
  if (shape.empty()) return std::vector<Region>(positions.count);
  std::vector<Region> regions;
  for (std::size_t at = positions.first; at < positions.end();) {
    const std::size_t left = positions.end() - at;
    const auto index = unflatten(at, shape);
    // Find the outermost axis along which whole slabs start here and fit.
    std::size_t axis = shape.size() - 1;
    std::size_t slab = 1;
    while (axis > 0 && index[axis] == 0 && slab * shape[axis] <= left) slab *= shape[axis--];
    Region region = wholeRegion(shape);
    for (std::size_t outer = 0; outer < axis; ++outer) region[outer] = {index[outer], 1};
    region[axis] = {index[axis], std::min(shape[axis] - index[axis], left / slab)};
    at += region[axis].count * slab;
    regions.push_back(std::move(region));
  }
  return regions;
}

}  // namespace credence::array
