#pragma once

// Where the figures and the names that go with a trace are kept.

#include <filesystem>
#include <vector>

namespace credence::run {

/// Inside a run, and beside any other trace. It need not exist.
std::filesystem::path figuresFolderOf(const std::filesystem::path& trace);
/// The files there, by name.
std::vector<std::filesystem::path> listFigures(const std::filesystem::path& trace);

/// Beside a run's program, so that all runs of a model share it, or else among the trace's figures.
std::filesystem::path namesFileOf(const std::filesystem::path& trace);

}  // namespace credence::run
