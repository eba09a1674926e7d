#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace credence::array {

/// Sizes by axis; empty for a scalar. Elements are always in C order: the last index varies fastest.
using Shape = std::vector<std::size_t>;

/// Consecutive positions along one axis.
struct Range {
  std::size_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] std::size_t end() const { return first + count; }
  bool operator==(const Range&) const = default;
};

/// A box inside an array: one range for each axis.
using Region = std::vector<Range>;

/// Throws Error if the product overflows.
std::size_t elementCount(std::span<const std::size_t> shape);

/// The index by axis of the element at a flat position.
std::vector<std::size_t> unflatten(std::size_t position, std::span<const std::size_t> shape);

Region wholeRegion(std::span<const std::size_t> shape);
Shape shapeOf(std::span<const Range> region);
/// The index of the first element.
std::vector<std::size_t> cornerOf(std::span<const Range> region);

/// Steps `index` to the next element of `region` in C order. False, with `index` back at the start, after the
/// last.
bool advance(std::span<std::size_t> index, std::span<const Range> region);

/// A few boxes that, one after another, cover a range of flat positions.
std::vector<Region> regionsCovering(Range positions, std::span<const std::size_t> shape);

}  // namespace credence::array
