#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/array/shape.h"

// Moving boxes of elements between layouts in memory.
namespace credence::array {

/// The distance between neighbours along each axis.
using Strides = std::vector<std::size_t>;
/// The axes from the slowest in memory to the fastest. Empty means C order.
using AxisOrder = std::vector<std::size_t>;

AxisOrder fortranOrder(std::size_t rank);
Strides stridesOf(std::span<const std::size_t> shape, std::size_t itemSize, const AxisOrder& order = {});
std::size_t offsetOf(std::span<const std::size_t> index, std::span<const std::size_t> strides);
/// The offset of the corner of `part` from that of `whole`.
std::size_t offsetWithin(const Region& part, const Region& whole, std::span<const std::size_t> strides);

/// Strides are in bytes. A stride of 0 in `from` repeats an element.
void copyBox(std::span<const std::size_t> shape, std::size_t itemSize, const std::byte* from,
             std::span<const std::size_t> fromStrides, std::byte* to, std::span<const std::size_t> toStrides);

/// Calls `visit` for each element of a box in C order, with its offsets in two layouts.
void forEachElement(std::span<const std::size_t> shape, std::span<const std::size_t> first,
                    std::span<const std::size_t> second,
                    const std::function<void(std::size_t inFirst, std::size_t inSecond)>& visit);

/// How much of `box` lies together in a layout with these strides, whose neighbours are `unit` apart. The
/// axes that this covers are set to 1, which leaves a box of such runs.
std::size_t takeRun(Shape& box, std::span<const std::size_t> strides, std::size_t unit,
                    bool firstAxisFastest = false);

/// Reverses each run of `unit` bytes.
void swapBytes(std::span<std::byte> bytes, std::size_t unit);

constexpr std::size_t divideRoundingUp(std::size_t a, std::size_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

/// An array cut into equal boxes, which are numbered in C order.
class Grid {
public:
  Grid(Shape shape, Shape box);

  [[nodiscard]] const Shape& box() const { return box_; }
  /// The number of boxes along each axis.
  [[nodiscard]] const Shape& counts() const { return counts_; }
  [[nodiscard]] std::size_t size() const { return elementCount(counts_); }
  /// Cut at the edge of the array.
  [[nodiscard]] Region region(std::size_t number) const;
  /// At full size, even past the edge.
  [[nodiscard]] Region fullRegion(std::span<const std::size_t> index) const;
  /// Calls `visit` with the index of each box that meets `region`, and the part of `region` inside it.
  void forEachIn(
      const Region& region,
      const std::function<void(std::span<const std::size_t> index, const Region& part)>& visit) const;

private:
  Shape shape_;
  Shape box_;
  Shape counts_;
};

/// Scratch bytes that are neither cleared nor kept when they grow, so that unused ones cost no memory.
class Buffer {
public:
  std::span<std::byte> resize(std::size_t size);
  [[nodiscard]] std::span<std::byte> bytes() const { return {data_.get(), size_}; }

private:
  std::unique_ptr<std::byte[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace credence::array
