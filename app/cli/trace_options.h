#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/parallel.h"
#include "core/stats/intervals.h"
#include "core/trace/request.h"

namespace credence::cli {

/// The options that choose a trace's draws and spread the work on them.
struct DrawOptions {
  void declare(Options& options);
  /// Opens a trace and selects from it. Throws Error if no draw is left, which an empty result would hide
  /// from a script.
  [[nodiscard]] std::pair<trace::Trace, trace::Selection> open(
      std::span<const std::filesystem::path> paths) const;
  [[nodiscard]] auto open(const std::filesystem::path& path) const { return open(std::span(&path, 1)); }
  /// Shows progress on a terminal.
  [[nodiscard]] WorkOptions work(const Context& context, std::string_view activity) const;

  trace::DrawRequest request;
  std::uint64_t threads = 0;
};

/// --level and --hdi.
void declareInterval(Options& options, stats::IntervalChoice& interval);

/// An undefined figure is null.
Json jsonFigure(double value);

}  // namespace credence::cli
