#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/array/array.h"
#include "core/formats/zarr/metadata.h"

namespace credence::formats::zarr {

/// An array in a Zarr v2 folder. Reading a box touches only the parts of the chunks that it needs.
class StoredArray final : public array::Source {
public:
  enum class MissingChunk : bool {
    IsFill,    ///< As Zarr defines it.
    IsDamage,  ///< Where the writer is known to write every chunk.
  };

  explicit StoredArray(std::filesystem::path folder, MissingChunk missing = MissingChunk::IsFill);

  [[nodiscard]] const ArrayMetadata& metadata() const { return metadata_; }
  [[nodiscard]] bool isText() const { return metadata_.textWidth > 0; }

  [[nodiscard]] array::DType dtype() const override { return metadata_.dtype; }
  [[nodiscard]] const array::Shape& shape() const override { return metadata_.shape; }
  [[nodiscard]] array::Array read(const array::Region& region) const override;
  /// The whole of a text array, as UTF-8.
  [[nodiscard]] std::vector<std::string> readStrings() const;

private:
  void readInto(const array::Region& region, std::span<std::byte> out) const;
  void readChunk(std::span<const std::size_t> chunk, const array::Region& region,
                 std::span<std::byte> out) const;

  std::filesystem::path folder_;
  ArrayMetadata metadata_;
  MissingChunk missing_;
};

}  // namespace credence::formats::zarr
