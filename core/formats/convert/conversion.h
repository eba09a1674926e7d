#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/normalize.h"
#include "core/device/devices.h"
#include "core/formats/arrays/containers.h"
#include "core/formats/output/destination.h"

// Arrays from any file, through transforms, into any other.
namespace credence::formats {

struct ArrayOutputFormat {
  std::string_view id;                   ///< As `convert --to` takes it.
  std::string_view name;                 ///< For people.
  std::string_view ending;               ///< With its dot.
  std::optional<ArrayFormat> container;  ///< Empty for CSV.
};

std::span<const ArrayOutputFormat> arrayOutputFormats();
/// By id, or if that is empty by the ending of `path`. Null if there is none.
const ArrayOutputFormat* findArrayOutputFormat(std::string_view id, const std::filesystem::path& path);

/// A free name beside `source`, in which only the final ending is replaced.
std::filesystem::path suggestOutput(const std::filesystem::path& source, std::string_view ending);

/// Applied in this order.
struct Transforms {
  std::string slice{};  ///< See array::parseSlice.
  bool normalize = false;
  std::optional<int> axis{};

  bool operator==(const Transforms&) const = default;
};

array::Normalized applyTransforms(array::DatasetPtr dataset, const Transforms& transforms,
                                  const WorkOptions& work = {},
                                  const std::shared_ptr<array::Accelerator>& accelerator = {});

struct Conversion {
  std::filesystem::path source{};
  std::filesystem::path destination{};
  std::string format{};  ///< An id, or empty to go by the ending.
  /// Arrays or groups of the source; none means all. With any, or with `name`, a destination that can hold
  /// several arrays keeps the others that it has.
  std::vector<std::string> datasets{};
  std::vector<std::filesystem::path> moreSources{};  ///< Taken whole. A lone array is named after its file.
  std::optional<std::string> name{};  ///< In the destination, if it is to differ. "/" is the root.
  Transforms transforms{};
  Encoding encoding{};
  bool overwrite = false;
  ListInputs spared{};                     ///< What else must not be replaced, beside the sources.
  std::string sheet{};                     ///< Of a source that is a workbook.
  std::string device = device::automatic;  ///< For normalising, and for laying out a table.
};

struct WrittenArray {
  std::string path;
  std::string_view type;
  array::Shape shape;
  std::optional<array::Moments> moments;
};

struct ConversionResult {
  const ArrayOutputFormat* format = nullptr;
  std::vector<WrittenArray> arrays{};
  std::vector<std::string> notes{};
  std::string device{};  ///< The one that did the work.
};

/// After an Error or Cancelled the destination is as it was. The source is never changed, unless it is also
/// the destination to which an array is added. Throws WouldOverwrite if the destination, or an array in it,
/// is in the way.
ConversionResult convertArrays(const Conversion& conversion, const WorkOptions& work = {});

}  // namespace credence::formats
