#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/container.h"
#include "core/formats/arrays/storage/chunked_dataset.h"
#include "core/formats/arrays/zarr/store.h"

// The JSON files of a Zarr store.
namespace credence::formats::zarr {

using array::Attributes;

/// Where xarray names an array's axes in version 2.
inline constexpr std::string_view axesAttribute = "_ARRAY_DIMENSIONS";

/// Version 3 can pack many chunks into one file, with an index.
struct Sharding {
  array::Shape chunksPerShard{};
  bool indexAtStart = false;
  bool indexIsBigEndian = false;
  std::vector<Codec> indexCodecs{};
};

struct ArrayMetadata {
  array::Shape shape{};
  ChunkLayout layout{};  ///< With shards, of the chunks inside them.
  int version = 2;
  char separator = '.';
  bool keysStartWithC = false;
  std::optional<Sharding> sharding{};
  std::vector<std::string> axes{};  ///< Version 3 only.
  std::string timeUnits{};  ///< Of dates and durations, which are read as int64: `days since 1970-01-01`.

  [[nodiscard]] array::DType dtype() const { return layout.element.dtype; }
  [[nodiscard]] std::size_t itemSize() const { return layout.element.size(); }
  [[nodiscard]] std::size_t chunkBytes() const { return array::elementCount(layout.chunks) * itemSize(); }
  /// The name of the file of a chunk or shard, from its index in their grid.
  [[nodiscard]] std::string chunkKey(std::span<const std::size_t> index) const;
};

std::optional<array::NodeKind> readNodeKind(const Store& store, std::string_view node);
/// Throws an Error that names the file if it is damaged or asks for a codec or type that cannot be read.
ArrayMetadata readArrayMetadata(const Store& store, std::string_view node);
ArrayMetadata readArrayMetadata(const std::filesystem::path& folder);
/// Empty if the node has none.
Attributes readAttributes(const Store& store, std::string_view node);
Attributes readAttributes(const std::filesystem::path& folder);

/// Writes the metadata of a store and remembers it, to skip what has not changed and to consolidate it. A
/// `node` is a folder relative to the root, and must exist.
class MetadataWriter {
public:
  explicit MetadataWriter(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// From now on waits for the disk, so that a power cut cannot empty the metadata of what is stored already.
  void protectEarlierContent() { waitsForDisk_ = true; }

  /// For an empty folder. No reader takes it for a store before its own group is written, so until then files
  /// need not appear at once.
  void startUnseen() { isUnseen_ = true; }

  /// These write version 2.
  void writeGroup(const std::filesystem::path& node);
  void writeArray(const std::filesystem::path& node, const ArrayMetadata& metadata);
  void writeAttributes(const std::filesystem::path& node, const Attributes& attributes);
  /// Repeats all of it in one file, which xarray looks for first.
  void consolidate() const;

  /// Writes version 3: an array, or a group if `metadata` is null.
  void writeNode(const std::filesystem::path& node, const ArrayMetadata* metadata,
                 const Attributes& attributes);

private:
  void write(const std::filesystem::path& key, std::string text);

  std::filesystem::path root_;
  std::map<std::string, std::string> written_;
  bool waitsForDisk_ = false;
  bool isUnseen_ = false;
};

/// Brings the copy of its children's metadata that a group may keep up to date after they have changed.
void refreshConsolidated(const std::filesystem::path& group);

}  // namespace credence::formats::zarr
