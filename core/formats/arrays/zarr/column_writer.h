#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include "core/formats/arrays/zarr/metadata.h"
#include "core/formats/arrays/zarr/trace_writer.h"

namespace credence::formats::zarr {

/// No chunk of a trace is larger.
inline constexpr std::size_t maxChunkBytes = std::size_t{1} << 20U;

/// Writes one array of the shape (chain, draw, ...).
///
/// A chunk appears whole, padded with missing values, and later draws are written into it in place. Readers
/// go no further than the counts, which are written afterwards, so they never see half of a draw, and no draw
/// is written twice. That is why the chunks are not compressed.
class ColumnWriter {
public:
  /// Touches no file.
  ColumnWriter(std::filesystem::path folder, const TraceColumn& column, std::size_t chains,
               std::size_t plannedDraws);

  [[nodiscard]] std::size_t rowSize() const { return rowSize_; }

  /// Takes over the chunks of an existing array. Throws Error unless it is of this column and holds `keep`
  /// draws.
  void adopt(std::span<const std::size_t> keep);
  void discardAfter(std::span<const std::size_t> keep);

  /// Writes `draws.count` rows, which start `stride` values apart.
  void write(std::size_t chain, array::Range draws, const double* rows, std::size_t stride);

  /// Prepares for a draw axis of this length and returns the metadata that declares it. `padded` says that
  /// some chain may be shorter.
  ArrayMetadata resize(std::size_t length, bool padded);

private:
  /// The stretch of each row that goes to one chunk: all of it, unless a row is larger than a chunk.
  struct Piece {
    std::vector<std::size_t> index;  ///< In the grid of chunks, after chain and draw.
    array::Range elements;
  };

  void splitRows(const array::Shape& shape);
  [[nodiscard]] std::size_t drawsPerChunk() const { return metadata_.layout.chunks[1]; }
  [[nodiscard]] std::size_t chunkRowBytes() const { return metadata_.chunkBytes() / drawsPerChunk(); }
  [[nodiscard]] std::filesystem::path chunkPath(std::size_t chain, std::size_t draw,
                                                const Piece& piece) const;
  [[nodiscard]] std::vector<std::byte> padding(std::size_t bytes) const;
  /// Of `count` rows that are `stride` apart.
  void encode(const double* rows, std::size_t count, std::size_t stride, array::Range elements,
              std::byte* out);
  void checkChunk(const std::filesystem::path& path, std::size_t valuesKept);

  std::filesystem::path folder_;
  ArrayMetadata metadata_;
  std::size_t rowSize_;
  std::vector<Piece> pieces_;
  bool hasMissingInteger_ = false;
};

}  // namespace credence::formats::zarr
