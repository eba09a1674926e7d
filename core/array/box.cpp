#include "core/array/box.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/error.h"

namespace credence::array {
namespace {

struct Axis {
  std::size_t count = 1;
  std::size_t from = 0;
  std::size_t to = 0;
};

/// Copies a plane in squares, so that a transposition uses each line of the cache fully on both sides.
/// `Size` is 0 where the size of an item is only known at run time.
template <std::size_t Size>
void copyPlane(Axis outer, Axis inner, std::size_t size, const std::byte* from, std::byte* to) {
  const std::size_t side = outer.from < inner.from ? 32 : std::max(outer.count, inner.count);
  for (std::size_t top = 0; top < outer.count; top += side) {
    const std::size_t bottom = std::min(top + side, outer.count);
    for (std::size_t left = 0; left < inner.count; left += side) {
      const std::size_t right = std::min(left + side, inner.count);
      for (std::size_t i = top; i < bottom; ++i) {
        for (std::size_t j = left; j < right; ++j) {
          std::memcpy(to + i * outer.to + j * inner.to, from + i * outer.from + j * inner.from,
                      Size != 0 ? Size : size);
        }
      }
    }
  }
}

void copyAxes(std::span<const Axis> axes, std::size_t size, const std::byte* from, std::byte* to) {
  if (axes.size() > 2) {
    for (std::size_t i = 0; i < axes[0].count; ++i) {
      copyAxes(axes.subspan(1), size, from + i * axes[0].from, to + i * axes[0].to);
    }
    return;
  }
  auto* copy = copyPlane<0>;
  if (size == 1) copy = copyPlane<1>;
  if (size == 2) copy = copyPlane<2>;
  if (size == 4) copy = copyPlane<4>;
  if (size == 8) copy = copyPlane<8>;
  copy(axes[0], axes[1], size, from, to);
}

template <class Word, class Swap>
void swapWords(std::span<std::byte> bytes, Swap swap) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    word = swap(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace

AxisOrder fortranOrder(std::size_t rank) {
  AxisOrder order(rank);
  std::iota(order.rbegin(), order.rend(), std::size_t{0});
  return order;
}

Strides stridesOf(std::span<const std::size_t> shape, std::size_t itemSize, const AxisOrder& order) {
  Strides strides(shape.size());
  for (std::size_t place = shape.size(); place-- > 0;) {
    const std::size_t axis = order.empty() ? place : order[place];
    strides[axis] = itemSize;
    itemSize *= shape[axis];
  }
  return strides;
}

std::size_t offsetOf(std::span<const std::size_t> index, std::span<const std::size_t> strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::size_t{0});
}

std::size_t offsetWithin(const Region& part, const Region& whole, std::span<const std::size_t> strides) {
  std::size_t offset = 0;
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    offset += (part[axis].first - whole[axis].first) * strides[axis];
  }
  return offset;
}

void copyBox(std::span<const std::size_t> shape, std::size_t itemSize, const std::byte* from,
             std::span<const std::size_t> fromStrides, std::byte* to,
             std::span<const std::size_t> toStrides) {
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return;
    if (shape[axis] > 1) axes.push_back({shape[axis], fromStrides[axis], toStrides[axis]});
  }
  std::ranges::sort(axes, std::greater{}, &Axis::to);
  // What is contiguous on both sides moves as one larger item.
  while (!axes.empty() && axes.back().from == itemSize && axes.back().to == itemSize) {
    itemSize *= axes.back().count;
    axes.pop_back();
  }
  while (axes.size() < 2) axes.insert(axes.begin(), Axis{});
  // The plane is spanned by the fastest axis of each side.
  std::iter_swap(std::ranges::min_element(axes.begin(), axes.end() - 1, {}, &Axis::from), axes.end() - 2);
  copyAxes(axes, itemSize, from, to);
}

void forEachElement(std::span<const std::size_t> shape, std::span<const std::size_t> first,
                    std::span<const std::size_t> second,
                    const std::function<void(std::size_t, std::size_t)>& visit) {
  if (elementCount(shape) == 0) return;
  const Region box = wholeRegion(shape);
  std::vector<std::size_t> index(shape.size());
  do {
    visit(offsetOf(index, first), offsetOf(index, second));
  } while (array::advance(index, box));
}

std::size_t takeRun(Shape& box, std::span<const std::size_t> strides, std::size_t unit,
                    bool firstAxisFastest) {
  for (std::size_t place = 0; place < box.size(); ++place) {
    const std::size_t axis = firstAxisFastest ? place : box.size() - 1 - place;
    if (strides[axis] != unit) break;
    unit *= std::exchange(box[axis], 1);
  }
  return unit;
}

void swapBytes(std::span<std::byte> bytes, std::size_t unit) {
  CREDENCE_ASSERT(unit == 1 || unit == 2 || unit == 4 || unit == 8);
  if (unit == 2) swapWords<std::uint16_t>(bytes, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (unit == 4) swapWords<std::uint32_t>(bytes, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (unit == 8) swapWords<std::uint64_t>(bytes, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

Grid::Grid(Shape shape, Shape box) : shape_(std::move(shape)), box_(std::move(box)) {
  CREDENCE_ASSERT(shape_.size() == box_.size());
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    box_[axis] = std::max<std::size_t>(box_[axis], 1);
    counts_.push_back(divideRoundingUp(shape_[axis], box_[axis]));
  }
}

Region Grid::region(std::size_t number) const {
  Region cut = fullRegion(unflatten(number, counts_));
  for (std::size_t axis = 0; axis < cut.size(); ++axis) {
    cut[axis].count = std::min(cut[axis].count, shape_[axis] - cut[axis].first);
  }
  return cut;
}

Region Grid::fullRegion(std::span<const std::size_t> index) const {
  Region full;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    full.push_back({index[axis] * box_[axis], box_[axis]});
  return full;
}

void Grid::forEachIn(const Region& region,
                     const std::function<void(std::span<const std::size_t>, const Region&)>& visit) const {
  Region boxes;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    if (region[axis].count == 0) return;
    const std::size_t first = region[axis].first / box_[axis];
    boxes.push_back({first, (region[axis].end() - 1) / box_[axis] + 1 - first});
  }
  auto index = cornerOf(boxes);
  Region part(region.size());
  do {
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const std::size_t corner = index[axis] * box_[axis];
      part[axis].first = std::max(corner, region[axis].first);
      part[axis].count = std::min(corner + box_[axis], region[axis].end()) - part[axis].first;
    }
    visit(index, part);
  } while (array::advance(index, boxes));
}

std::span<std::byte> Buffer::resize(std::size_t size) {
  if (size > capacity_) {
    data_.reset();
    capacity_ = size_ = 0;
    data_ = std::make_unique_for_overwrite<std::byte[]>(size);
    capacity_ = size;
  }
  size_ = size;
  return bytes();
}

}  // namespace credence::array
