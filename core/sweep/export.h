#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

#include "core/sweep/results.h"

namespace credence::sweep {

/// Takes a long text piece by piece.
using TextSink = std::function<void(std::string_view)>;

struct JsonListing {
  /// Trials that have not begun are listed up to this many, since a grid may have a billion.
  std::uint64_t mostPending = 100'000;
  /// Empty for every trial.
  std::function<bool(std::uint64_t index)> includes{};
};

struct Tally {
  std::uint64_t done = 0;
  std::uint64_t failed = 0;
};

/// `{"status", "count", "done", "failed", "warnings", "trials": [...]}`, with each trial's last record in
/// order.
Tally writeJson(const std::filesystem::path& folder, const JsonListing& listing, const TextSink& write);

/// A column's name. One that another column has too starts with `config/` or `metrics/`.
std::string headingOf(const Results& results, std::size_t position);

/// A header and these rows, with every column and every digit.
void writeCsv(const Results& results, std::span<const std::shared_ptr<const Row>> rows,
              const TextSink& write);

}  // namespace credence::sweep
