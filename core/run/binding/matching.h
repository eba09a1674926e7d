#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/run/binding/data_block.h"
#include "core/run/binding/data_file.h"

namespace credence::run {

/// Where a variable's value lies. With no file and no problem, nothing has its name.
struct Match {
  const DataFile* file = nullptr;
  std::vector<std::size_t> entries{};  ///< Positions in the file's names; several only for a table.
  std::string problem{};
};

/// A match for each variable, by what `bindings` choose and otherwise by name. A typed value needs none.
std::vector<Match> matchVariables(std::span<const DataVariable> variables, const Bindings& bindings,
                                  std::span<const DataFilePtr> files);

/// Says that nothing has the variable's name, and what there is.
std::string describeUnmatched(std::string_view name, std::span<const DataFilePtr> files);

/// In lower case, with `_` for each run of spaces, dots and dashes.
std::string looseName(std::string_view name);

}  // namespace credence::run
