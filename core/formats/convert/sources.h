#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/container.h"
#include "core/base/parallel.h"

namespace credence::array {
class Accelerator;
}

namespace credence::formats {

/// Any file that holds arrays, seen as a container.
struct ArraySource {
  std::shared_ptr<const array::Container> container;
  std::string format;                ///< For people.
  bool isTable = false;              ///< Then the datasets are its columns.
  std::vector<std::string> notes{};  ///< What was left out or assumed.
  /// As text, the columns of numbers that may be codes such as 1.10, for a destination that has no types.
  std::map<std::string, array::DatasetPtr> spellings{};

  /// The path of what a user typed. A trace's variable may be named without its group.
  [[nodiscard]] std::string resolve(std::string_view typed) const;
};

/// Opens an array file as it is stored. A run or any other trace gives a dataset of (chain, draw, ...) for
/// each variable, with its chains cut to the shortest. A table gives one for each column, or one matrix if it
/// is all numbers and has no header.
ArraySource openArrays(const std::filesystem::path& path, const WorkOptions& work = {},
                       const std::string& sheet = {});

/// Columns of numbers side by side, in memory. Throws Error for text.
array::DatasetPtr stackColumns(const std::vector<array::DatasetPtr>& columns, std::string origin,
                               array::Accelerator* accelerator = nullptr);

}  // namespace credence::formats
