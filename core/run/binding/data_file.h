#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/array/named_arrays.h"
#include "core/array/table.h"
#include "core/formats/stan_data/rdump.h"
#include "core/formats/tables/column_settings.h"
#include "core/formats/tables/table_file.h"
#include "core/run/binding/bindings.h"

namespace credence::array {
class Container;
}

namespace credence::run {

/// A file that data may come from, of any format. One of the four kinds of content is set. Threads may share
/// one.
struct DataFile {
  std::filesystem::path path{};
  std::string origin{};  ///< What messages call it.
  /// Its entries: columns, variables or the paths of datasets. The one array of a .npy file has no name.
  std::vector<std::string> names{};

  std::optional<array::Table> table{};
  array::NamedArrays values{};  ///< Of Stan's JSON or an R dump.
  formats::Factors factors{};
  std::shared_ptr<const array::Container> container{};
  std::optional<Bindings> bindings{};
  std::optional<formats::TableFormat> format{};  ///< Of a table that is not text.
  formats::TableSettings settings{};             ///< The user's, which the table already follows.
  formats::CsvOptions csv{};
  std::string encoding{};
  std::optional<std::string> piped{};  ///< The text of a table that cannot be read from its path again.

  /// What the bindings say ties its rows to another table's.
  [[nodiscard]] std::optional<std::vector<std::string>> keyIn(const Bindings& given) const;
  /// The entry of the bindings that makes this choice for it.
  [[nodiscard]] BoundFile joinedBy(std::vector<std::string> key) const {
    return {.path = path, .csv = {.sheet = csv.sheet}, .key = std::move(key)};
  }
  /// The table once more, as formats::parseCsv would read it with these. Throws Error if its columns have
  /// changed.
  [[nodiscard]] array::Table reread(const formats::CsvOptions& options, std::span<const std::string> exact,
                                    const WorkOptions& work) const;
  /// An entry of anything but a table. Throws Error if it cannot be read.
  [[nodiscard]] array::DataArray read(std::size_t entry) const;
  /// A dataset of text along one axis as a table of one column; nothing for any other entry.
  [[nodiscard]] std::optional<array::Table> readText(std::size_t entry) const;
};

using DataFilePtr = std::shared_ptr<const DataFile>;

/// Tells the format by content. An empty `origin` stands for the path. Throws Error.
DataFilePtr openDataFile(const BoundFile& file, const WorkOptions& work = {}, std::string origin = {});

/// Throws Error if the file holds bindings, for one that other bindings list.
void refuseNestedBindings(const DataFile& file);

}  // namespace credence::run
