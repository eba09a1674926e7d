#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/array/array.h"
#include "core/array/attributes.h"

namespace credence::array {

/// All that is known of a dataset without reading its values.
struct DatasetInfo {
  DType dtype = DType::Float64;
  bool isText = false;  ///< Then `dtype` means nothing.
  Shape shape{};
  /// A name for each axis, or none: NetCDF's dimensions, or xarray's in Zarr. An unnamed axis has "".
  std::vector<std::string> axes{};
  /// The user's own. Those that a format uses to store `axes` are left out.
  Attributes attributes{};
  Shape chunks{};                 ///< The boxes in which it is stored; empty if any box is as cheap to read.
  bool firstAxisFastest = false;  ///< Stored in Fortran order. Values are still read in C order.
  std::string storage{};          ///< For people: "big-endian, shuffle, zlib 4".
  std::string origin{};           ///< For messages: "data.h5: results/x".
};

/// An array of numbers or of text, of any size, whose values load only when they are read. Threads may share
/// one, and it may outlive the container that it came from. Damaged storage is an Error that names the place.
class Dataset {
public:
  virtual ~Dataset() = default;

  [[nodiscard]] const DatasetInfo& info() const { return info_; }
  [[nodiscard]] DType dtype() const { return info_.dtype; }
  [[nodiscard]] const Shape& shape() const { return info_.shape; }
  [[nodiscard]] bool isText() const { return info_.isText; }

  /// These throw Error for text.
  [[nodiscard]] Array read(const Region& region) const;
  void readInto(const Region& region, std::span<std::byte> out) const;
  /// Refuses more than 2 GiB, since a shape needs no data behind it.
  [[nodiscard]] Array readAll() const;

  /// UTF-8, in C order. These throw Error for numbers.
  [[nodiscard]] std::vector<std::string> readStrings(const Region& region) const;
  [[nodiscard]] std::vector<std::string> readStrings() const;

protected:
  explicit Dataset(DatasetInfo info);

  /// Override the one that suits. The region is inside the shape and is not empty.
  virtual void fetch(const Region& region, std::span<std::byte> out) const;
  virtual void fetchStrings(const Region& region, std::span<std::string> out) const;

private:
  void checkRead(const Region& region, bool asText) const;

  DatasetInfo info_;
};

using DatasetPtr = std::shared_ptr<const Dataset>;

/// Datasets over values in memory. They set the type and shape in `info` themselves.
DatasetPtr inMemory(Array values, DatasetInfo info = {});
DatasetPtr inMemory(std::vector<std::string> texts, Shape shape, DatasetInfo info = {});

}  // namespace credence::array
