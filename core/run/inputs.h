#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/array/data_set.h"
#include "core/lang/diagnostic.h"

namespace credence::run {

/// A program's text as UTF-8, named by `file` as given. Throws Error.
lang::Source loadSource(const std::filesystem::path& file);

/// The variables of all `files`, then of `assignments` (each `NAME=JSON`), which override them. Two files
/// may hold the same variable only with the same value. Throws Error.
array::DataSet loadData(std::span<const std::filesystem::path> files,
                        std::span<const std::string> assignments = {});

}  // namespace credence::run
