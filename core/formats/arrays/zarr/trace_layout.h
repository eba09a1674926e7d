#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/arrays/zarr/metadata.h"
#include "core/formats/arrays/zarr/trace_writer.h"

// What the writer and the reader of traces agree on. docs/reference/formats.md describes it.
namespace credence::formats::zarr {

inline constexpr int traceFormatVersion = 1;
/// The same layout with draws from a prior or an approximation, which a reader of version 1 would take for a
/// posterior.
inline constexpr int priorFormatVersion = 2;

inline constexpr std::string_view chainAxis = "chain";
inline constexpr std::string_view drawAxis = "draw";

// Attributes of the store.
inline constexpr std::string_view versionAttribute = "credence_format";
inline constexpr std::string_view drawCountsAttribute = "draw_counts";
inline constexpr std::string_view warmupCountsAttribute = "warmup_draw_counts";
inline constexpr std::string_view foldsCaseAttribute = "credence_folds_case";
/// Of a group: its variables' stored names in the program's order, since Zarr keeps none.
inline constexpr std::string_view orderAttribute = "credence_variables";
/// Of an array that could not be stored under its own name.
inline constexpr std::string_view nameAttribute = "credence_name";

/// Stands for NaN in an int64 array.
inline constexpr std::int64_t missingInteger = std::numeric_limits<std::int64_t>::min();

struct StoredNames {
  std::string variable;
  std::vector<std::string> axes;  ///< After chain and draw.
};

/// Distinct folder names for columns and their axes. A column keeps its own name where it can.
/// `foldCase` is for a file system on which `sigma` and `Sigma` are one name.
std::vector<StoredNames> chooseStoredNames(std::span<const TraceColumn> columns, bool foldCase);

/// The counts among the attributes of the store in `folder`. Throws Error if they are absent or damaged, or
/// if the store is in a later format.
DrawCounts parseDrawCounts(const Attributes& attributes, const std::filesystem::path& folder);

}  // namespace credence::formats::zarr
