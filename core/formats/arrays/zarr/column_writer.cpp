#include "core/formats/arrays/zarr/column_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform/file.h"
#include "core/formats/arrays/zarr/trace_layout.h"

namespace credence::formats::zarr {
namespace {

namespace fs = std::filesystem;
using array::DType;
using platform::File;

/// Chunks are sized for at least this many draws, so that extending a very short run makes no swarm of files.
constexpr std::size_t leastPlannedDraws = 1000;

std::size_t divideRoundingUp(std::size_t a, std::size_t b) {
  return (a + b - 1) / b;
}

/// The size of the fewest equal parts of at most `most` that cover `length`. Chunks are stored at full size,
/// so equal parts waste the least.
std::size_t equalPart(std::size_t length, std::size_t most) {
  return divideRoundingUp(length, divideRoundingUp(length, most));
}

void createChunk(const fs::path& path, std::span<const std::byte> bytes) {
  replaceFile(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

void updateChunk(const fs::path& path, std::size_t offset, std::span<const std::byte> bytes) {
  File file(path, File::Mode::Update);
  file.writeAt(offset, bytes);
  file.close();
}

}  // namespace

ColumnWriter::ColumnWriter(fs::path folder, const TraceColumn& column, std::size_t chains,
                           std::size_t plannedDraws)
    : folder_(std::move(folder)), rowSize_(array::elementCount(column.shape)) {
  CREDENCE_ASSERT(column.dtype == DType::Float64 || column.dtype == DType::Int64 ||
                  column.dtype == DType::Bool);
  metadata_.layout.element.dtype = column.dtype;
  metadata_.shape = {chains, 0};
  metadata_.shape.insert(metadata_.shape.end(), column.shape.begin(), column.shape.end());
  metadata_.layout.chunks.assign(metadata_.shape.size(), 1);
  if (rowSize_ > 0) splitRows(column.shape);
  const std::size_t most = pieces_.size() > 1 ? 1 : maxChunkBytes / metadata_.chunkBytes();
  metadata_.layout.chunks[1] = equalPart(std::max(plannedDraws, leastPlannedDraws), most);
}

void ColumnWriter::splitRows(const array::Shape& shape) {
  // A chunk takes whole axes from the right while they fit, and part of the next, so its elements are
  // consecutive.
  const std::span chunk = std::span(metadata_.layout.chunks).subspan(2);
  std::size_t room = maxChunkBytes / metadata_.itemSize();
  array::Region grid(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    chunk[axis] = equalPart(shape[axis], room);
    room = chunk[axis] == shape[axis] ? room / shape[axis] : 1;
    grid[axis].count = divideRoundingUp(shape[axis], chunk[axis]);
  }
  std::vector<std::size_t> index(shape.size());
  std::size_t first = 0;
  do {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      count *= std::min(chunk[axis], shape[axis] - index[axis] * chunk[axis]);
    }
    pieces_.push_back({index, {first, count}});
    first += count;
  } while (array::advance(index, grid));
}

fs::path ColumnWriter::chunkPath(std::size_t chain, std::size_t draw, const Piece& piece) const {
  std::vector<std::size_t> index{chain, draw / drawsPerChunk()};
  index.insert(index.end(), piece.index.begin(), piece.index.end());
  return folder_ / metadata_.chunkKey(index);
}

std::vector<std::byte> ColumnWriter::padding(std::size_t bytes) const {
  std::vector<std::byte> padded(bytes);
  if (metadata_.dtype() == DType::Bool) return padded;
  const std::int64_t bits = metadata_.dtype() == DType::Int64
                                ? missingInteger
                                : std::bit_cast<std::int64_t>(std::numeric_limits<double>::quiet_NaN());
  for (std::size_t at = 0; at < bytes; at += sizeof bits) std::memcpy(&padded[at], &bits, sizeof bits);
  return padded;
}

void ColumnWriter::encode(const double* rows, std::size_t count, std::size_t stride, array::Range elements,
                          std::byte* out) {
  const std::size_t rowBytes = chunkRowBytes();
  const auto each = [&](auto convert) {
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t i = 0; i < elements.count; ++i) {
        const auto value = convert(rows[row * stride + elements.first + i]);
        std::memcpy(out + row * rowBytes + i * sizeof value, &value, sizeof value);
      }
    }
  };
  if (metadata_.dtype() == DType::Float64) return each(std::identity());
  if (metadata_.dtype() == DType::Bool) return each([](double value) { return std::abs(value) > 0; });
  each([this](double value) {
    const std::int64_t integer = std::abs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : missingInteger;
    hasMissingInteger_ = hasMissingInteger_ || integer == missingInteger;
    return integer;
  });
}

void ColumnWriter::write(std::size_t chain, array::Range draws, const double* rows, std::size_t stride) {
  const std::size_t rowBytes = chunkRowBytes();
  for (std::size_t draw = draws.first; draw < draws.end();) {
    const std::size_t inChunk = draw % drawsPerChunk();
    const std::size_t count = std::min(drawsPerChunk() - inChunk, draws.end() - draw);
    for (const Piece& piece : pieces_) {
      auto bytes = padding(inChunk == 0 ? metadata_.chunkBytes() : count * rowBytes);
      encode(rows + (draw - draws.first) * stride, count, stride, piece.elements, bytes.data());
      const fs::path path = chunkPath(chain, draw, piece);
      // Renaming a file over another makes some file systems send it to the disk at once.
      if (inChunk == 0 && !(metadata_.dtype() == DType::Bool && isFile(path))) {
        createChunk(path, bytes);
      } else {
        updateChunk(path, inChunk * rowBytes, bytes);
      }
    }
    draw += count;
  }
}

ArrayMetadata ColumnWriter::resize(std::size_t length, bool padded) {
  ArrayMetadata metadata = metadata_;
  metadata.shape[1] = length;
  // xarray turns any array with a fill value into floats or objects, so integers have one only when they need
  // it.
  if (metadata.dtype() == DType::Float64 ||
      (metadata.dtype() == DType::Int64 && (padded || hasMissingInteger_))) {
    metadata.layout.fill = padding(metadata.itemSize());
  }
  if (metadata.dtype() != DType::Bool || !padded) return metadata;
  // With no fill value, Python reads an absent chunk as whatever was in memory.
  for (std::size_t chain = 0; chain < metadata.shape[0]; ++chain) {
    for (std::size_t draw = 0; draw < length; draw += drawsPerChunk()) {
      for (const Piece& piece : pieces_) {
        const fs::path path = chunkPath(chain, draw, piece);
        if (!isFile(path)) createChunk(path, padding(metadata.chunkBytes()));
      }
    }
  }
  return metadata;
}

void ColumnWriter::adopt(std::span<const std::size_t> keep) {
  ArrayMetadata stored = readArrayMetadata(folder_);
  const bool sameRank = stored.shape.size() == metadata_.shape.size();
  if (sameRank) {
    stored.shape[1] = 0;
    metadata_.layout.chunks[1] = stored.layout.chunks[1];
  }
  if (stored.shape != metadata_.shape || stored.layout.chunks != metadata_.layout.chunks ||
      numpyType(stored.layout.element) != numpyType(metadata_.layout.element) ||
      !stored.layout.order.empty() || !stored.layout.codecs.empty() || stored.version != metadata_.version ||
      stored.separator != metadata_.separator ||
      (drawsPerChunk() > 1 && metadata_.chunkBytes() > maxChunkBytes)) {
    throw Error(fmt::format("{}: the saved array has another shape, type or chunking than this run writes",
                            folder_.string()));
  }
  for (std::size_t chain = 0; chain < keep.size(); ++chain) {
    for (std::size_t draw = 0; draw < keep[chain]; draw += drawsPerChunk()) {
      for (const Piece& piece : pieces_) {
        checkChunk(chunkPath(chain, draw, piece),
                   std::min(drawsPerChunk(), keep[chain] - draw) * piece.elements.count);
      }
    }
  }
}

void ColumnWriter::checkChunk(const fs::path& path, std::size_t valuesKept) {
  const File file(path, File::Mode::Read);
  if (file.size() != metadata_.chunkBytes())
    throw Error(fmt::format("{}: this chunk is damaged", path.string()));
  if (metadata_.dtype() != DType::Int64 || hasMissingInteger_) return;
  std::vector<std::int64_t> values(valuesKept);
  file.readAt(0, std::as_writable_bytes(std::span(values)));
  hasMissingInteger_ = std::ranges::find(values, missingInteger) != values.end();
}

void ColumnWriter::discardAfter(std::span<const std::size_t> keep) {
  // A killed writer may have got further than its counts say, so go by the files that are there.
  for (const fs::path& path : listFolder(folder_)) {
    const std::string name = path.filename().string();
    const std::size_t dot = name.find('.');
    const auto chain = parseInteger(name.substr(0, dot));
    const auto chunk = parseInteger(name.substr(dot + 1, name.find('.', dot + 1) - dot - 1));
    if (!chain || !chunk || static_cast<std::size_t>(*chain) >= keep.size()) continue;
    const std::size_t first = static_cast<std::size_t>(*chunk) * drawsPerChunk();
    const std::size_t kept = keep[static_cast<std::size_t>(*chain)];
    if (first >= kept) {
      removePath(path);
    } else if (kept - first < drawsPerChunk()) {
      const std::size_t offset = (kept - first) * chunkRowBytes();
      updateChunk(path, offset, padding(metadata_.chunkBytes() - offset));
    }
  }
}

}  // namespace credence::formats::zarr
