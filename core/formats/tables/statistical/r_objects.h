#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/tables/csv/csv_reader.h"

// What R's saveRDS and save write, after "R Internals", section 1.8. Code is read past and never run.
// docs/architecture.md says why librdata is not used.
namespace credence::formats::r {

struct Object {
  /// R's own numbers. Any other type has no content here.
  enum Type : int {
    Null = 0,
    Symbol = 1,
    Pairs = 2,
    Logical = 10,
    Integer = 13,
    Real = 14,
    Text = 16,
    List = 19
  };

  int type = Null;
  std::string tag{};              ///< Its name among pairs or attributes.
  std::vector<double> numbers{};  ///< NaN for NA.
  std::vector<std::optional<std::string>> texts{};
  std::vector<Object> items{};
  std::vector<Object> attributes{};

  /// Null if it has none of that name.
  [[nodiscard]] const Object& attribute(std::string_view name) const;
  [[nodiscard]] bool inherits(std::string_view className) const;
};

/// The first bytes of a compressed file's content.
std::string unpackedStart(const std::filesystem::path& path);

/// The tagged objects of a workspace, or the one of an .rds file. Throws Error.
std::vector<Object> readObjects(const std::filesystem::path& path, const std::string& origin,
                                const std::stop_token& stop);

/// The columns of the chosen data frame, or of the only one.
array::Table readFrame(const std::filesystem::path& path, const std::string& origin,
                       const CsvOptions& options, const std::stop_token& stop);

}  // namespace credence::formats::r
