#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/attributes.h"
#include "core/array/dtype.h"
#include "core/array/shape.h"

// The JSON files of a Zarr v2 store.
namespace credence::formats::zarr {

inline constexpr std::string_view groupFile = ".zgroup";
inline constexpr std::string_view arrayFile = ".zarray";
inline constexpr std::string_view attributesFile = ".zattrs";
inline constexpr std::string_view consolidatedFile = ".zmetadata";

struct ArrayMetadata {
  array::DType dtype = array::DType::Float64;
  std::size_t textWidth = 0;  ///< Above 0 for text of that many UTF-32 units, when `dtype` means nothing.
  bool bigEndian = false;
  array::Shape shape{};
  array::Shape chunks{};
  bool fortranOrder = false;  ///< Inside each chunk.
  char separator = '.';
  std::vector<std::byte> fill{};  ///< One element in this machine's byte order, or empty for none.

  [[nodiscard]] std::size_t itemSize() const;
  [[nodiscard]] std::size_t chunkBytes() const { return array::elementCount(chunks) * itemSize(); }
  /// The name of a chunk's file, from its index in the grid of chunks.
  [[nodiscard]] std::string chunkKey(std::span<const std::size_t> index) const;
};

using array::Attributes;

/// Throws an Error that names the file if it is damaged or asks for a codec or type that cannot be read.
ArrayMetadata readArrayMetadata(const std::filesystem::path& folder);
/// Empty if the folder has none. Attributes of other kinds are left out.
Attributes readAttributes(const std::filesystem::path& folder);

/// Writes the metadata of a store and remembers it, to skip what has not changed and to consolidate it.
class MetadataWriter {
public:
  explicit MetadataWriter(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// `node` is a folder relative to the root, and must exist.
  void writeGroup(const std::filesystem::path& node);
  void writeArray(const std::filesystem::path& node, const ArrayMetadata& metadata);
  void writeAttributes(const std::filesystem::path& node, const Attributes& attributes);
  /// Repeats all of it in one file, which xarray looks for first.
  void consolidate() const;

private:
  void write(const std::filesystem::path& key, std::string text);

  std::filesystem::path root_;
  std::map<std::string, std::string> written_;
};

}  // namespace credence::formats::zarr
