#include "core/formats/zarr/stored_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"

namespace credence::formats::zarr {
namespace {

/// Reading through a gap of up to this many bytes costs less than another call to the system.
constexpr std::size_t cheapGap = 4096;

std::vector<std::size_t> byteStrides(const array::Shape& shape, std::size_t itemSize, bool fortranOrder) {
  std::vector<std::size_t> strides(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = fortranOrder ? i : shape.size() - 1 - i;
    strides[axis] = itemSize;
    itemSize *= shape[axis];
  }
  return strides;
}

/// The part of a region that lies in one chunk, as runs of bytes that are contiguous in the chunk and the
/// output.
class Overlap {
public:
  Overlap(const ArrayMetadata& metadata, std::span<const std::size_t> chunk, const array::Region& region)
      : chunkStrides_(byteStrides(metadata.chunks, metadata.itemSize(), metadata.fortranOrder)),
        outStrides_(byteStrides(array::shapeOf(region), metadata.itemSize(), false)),
        runBytes_(metadata.itemSize()),
        extent_(metadata.itemSize()) {
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
      const std::size_t corner = chunk[axis] * metadata.chunks[axis];
      const std::size_t first = std::max(corner, region[axis].first);
      const std::size_t count = std::min(corner + metadata.chunks[axis], region[axis].end()) - first;
      chunkStart_ += (first - corner) * chunkStrides_[axis];
      outStart_ += (first - region[axis].first) * outStrides_[axis];
      extent_ += (count - 1) * chunkStrides_[axis];
      runs_.push_back({0, count});
    }
    while (!runs_.empty()) {
      const std::size_t axis = runs_.size() - 1;
      const bool contiguous = chunkStrides_[axis] == runBytes_ && outStrides_[axis] == runBytes_;
      if (!contiguous && runs_[axis].count > 1) break;
      runBytes_ *= runs_[axis].count;
      runs_.pop_back();
    }
  }

  [[nodiscard]] std::size_t chunkStart() const { return chunkStart_; }
  /// From the first byte to the last, gaps included.
  [[nodiscard]] std::size_t extent() const { return extent_; }
  [[nodiscard]] bool readsBestByRun() const {
    const std::size_t runs = array::elementCount(array::shapeOf(runs_));
    return runs == 1 || extent_ / runs > runBytes_ + cheapGap;
  }

  /// Calls `visit` with each run's offset from chunkStart and its place in `out`.
  template <class Visit>
  void forEachRun(std::span<std::byte> out, Visit visit) const {
    std::vector<std::size_t> index(runs_.size());
    const auto offset = [&](const std::vector<std::size_t>& strides) {
      return std::inner_product(index.begin(), index.end(), strides.begin(), std::size_t{0});
    };
    do {
      visit(offset(chunkStrides_), out.subspan(outStart_ + offset(outStrides_), runBytes_));
    } while (array::advance(index, runs_));
  }

private:
  std::vector<std::size_t> chunkStrides_;
  std::vector<std::size_t> outStrides_;
  array::Region runs_;
  std::size_t runBytes_;
  std::size_t extent_;
  std::size_t chunkStart_ = 0;
  std::size_t outStart_ = 0;
};

void swapBytes(std::span<std::byte> bytes, std::size_t unit) {
  for (std::size_t at = 0; at < bytes.size(); at += unit) std::ranges::reverse(bytes.subspan(at, unit));
}

}  // namespace

StoredArray::StoredArray(std::filesystem::path folder, MissingChunk missing)
    : folder_(std::move(folder)), metadata_(readArrayMetadata(folder_)), missing_(missing) {}

array::Array StoredArray::read(const array::Region& region) const {
  if (isText()) throw Error(fmt::format("{}: the array holds text, not numbers", folder_.string()));
  array::Array box(dtype(), array::shapeOf(region));
  readInto(region, box.bytes());
  return box;
}

std::vector<std::string> StoredArray::readStrings() const {
  CREDENCE_ASSERT(isText());
  const std::size_t count = array::elementCount(shape());
  if (count * metadata_.itemSize() > maxWholeFileBytes) {
    throw Error(fmt::format("{}: the array holds too much text to load", folder_.string()));
  }
  std::u32string units(count * metadata_.textWidth, U'\0');
  readInto(array::wholeRegion(shape()), std::as_writable_bytes(std::span(units)));
  std::vector<std::string> strings(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto padded = std::u32string_view(units).substr(i * metadata_.textWidth, metadata_.textWidth);
    for (const char32_t unit : padded.substr(0, padded.find_last_not_of(U'\0') + 1))
      appendUtf8(strings[i], unit);
  }
  return strings;
}

void StoredArray::readInto(const array::Region& region, std::span<std::byte> out) const {
  CREDENCE_ASSERT(region.size() == shape().size());
  if (out.empty()) return;
  array::Region grid;
  for (std::size_t axis = 0; axis < region.size(); ++axis) {
    CREDENCE_ASSERT(region[axis].end() <= shape()[axis]);
    const std::size_t first = region[axis].first / metadata_.chunks[axis];
    grid.push_back({first, (region[axis].end() - 1) / metadata_.chunks[axis] + 1 - first});
  }
  auto chunk = array::cornerOf(grid);
  do {
    readChunk(chunk, region, out);
  } while (array::advance(chunk, grid));
}

void StoredArray::readChunk(std::span<const std::size_t> chunk, const array::Region& region,
                            std::span<std::byte> out) const {
  const Overlap overlap(metadata_, chunk, region);
  const std::filesystem::path path = folder_ / metadata_.chunkKey(chunk);
  const auto file = platform::File::openIfExists(path, platform::File::Mode::Read);
  if (!file) {
    if (missing_ == MissingChunk::IsDamage)
      throw Error(fmt::format("{}: this chunk is missing", path.string()));
    if (metadata_.fill.empty()) return;
    overlap.forEachRun(out, [&](std::size_t, std::span<std::byte> run) {
      for (std::size_t at = 0; at < run.size(); at += metadata_.fill.size()) {
        std::ranges::copy(metadata_.fill, run.data() + at);
      }
    });
    return;
  }
  if (file->size() != metadata_.chunkBytes()) {
    throw Error(fmt::format("{}: this chunk is damaged: it has {} bytes instead of {}", path.string(),
                            file->size(), metadata_.chunkBytes()));
  }

  std::vector<std::byte> stretch(overlap.readsBestByRun() ? 0 : overlap.extent());
  file->readAt(overlap.chunkStart(), stretch);
  overlap.forEachRun(out, [&](std::size_t offset, std::span<std::byte> run) {
    if (stretch.empty()) {
      file->readAt(overlap.chunkStart() + offset, run);
    } else {
      std::memcpy(run.data(), stretch.data() + offset, run.size());
    }
    if (metadata_.bigEndian) swapBytes(run, isText() ? sizeof(char32_t) : metadata_.itemSize());
  });
}

}  // namespace credence::formats::zarr
