#pragma once

#include "core/run/binding/bind.h"

// What the user said of a table's cells, which holds for other tables of its kind too.
namespace credence::run {

struct Reading {
  char decimalMark = 0;
  std::vector<std::string> missing{};
  std::vector<std::string> numbers{};  ///< The columns that are set to numbers.

  /// Adds the other's lists, and its mark if this has none.
  void merge(const Reading& other);
  bool operator==(const Reading&) const = default;
};

/// Nothing for any other file, or a pipe. Throws Error.
std::optional<Bindings> bindingsIn(const std::filesystem::path& path);

/// Of the variable's table, which `files` may list. Throws Error.
Reading readingOf(const BoundVariable& variable, std::span<const BoundFile> files);

/// The table, read in that way wherever its own settings, or for the decimal mark its cells, say nothing.
/// Throws Error.
DataFilePtr readLike(const DataFilePtr& file, const Reading& reading, const WorkOptions& work);

}  // namespace credence::run
