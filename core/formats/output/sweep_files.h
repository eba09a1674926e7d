#pragma once

// The names inside a sweep's folder. docs/reference/formats.md describes them.

#include <array>
#include <string_view>

namespace credence::formats::sweep_files {

inline constexpr std::string_view state = "state.json";
inline constexpr std::string_view spec = "spec.json";
inline constexpr std::string_view results = "results.jsonl";
inline constexpr std::string_view inbox = "inbox";
inline constexpr std::string_view inputs = "inputs";
inline constexpr std::string_view trials = "trials";
inline constexpr std::string_view workers = "workers";
inline constexpr std::string_view slurm = "slurm";
inline constexpr std::string_view suggestions = "suggestions";
inline constexpr std::string_view rungs = "rungs";
/// Tells the workers of a scheduler that has died to end.
inline constexpr std::string_view dismissal = "dismiss";

/// In the order of their removal, so that a half-removed sweep is no sweep.
inline constexpr std::array all{state, results,     inbox, trials, workers,  inputs,
                                slurm, suggestions, rungs, spec,   dismissal};

// In a command trial's folder.
inline constexpr std::string_view config = "config.json";
inline constexpr std::string_view output = "stdout.txt";
inline constexpr std::string_view errors = "stderr.txt";
inline constexpr std::string_view reports = "reports.jsonl";
inline constexpr std::array ofTrial{config, output, errors, reports};

}  // namespace credence::formats::sweep_files
