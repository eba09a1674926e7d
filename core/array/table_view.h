#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/table.h"

// Ways to look at a table, none of which changes it.
namespace credence::array {

/// A column at a glance.
struct ColumnProfile {
  static constexpr std::size_t mostLevels = 1000;

  ColumnType type = ColumnType::Number;
  bool spellsDates = false;  ///< Some of its cells do, whatever its type.
  std::size_t missing = 0;
  std::vector<std::size_t> counts{};  ///< Of each level, or in even bins from `least` to `greatest`.
  double least = 0;                   ///< Of the finite numbers, or the dates in days.
  double greatest = 0;
  std::size_t levelCount = 0;
  /// In their order, with listed ones that never occur. None if there are more than `mostLevels`.
  std::vector<std::string> levels{};
  std::string reference{};
};

ColumnProfile profileOf(const Column& column);

struct RowChoice {
  /// Conditions with `&` between them: `age >= 30`, `site = Oslo`, `y != missing`, or text that a cell holds.
  std::string filter{};
  std::optional<std::size_t> sortedBy{};
  bool descends = false;
};

/// Categories sort by their levels, and missing values come last. Throws Error for a condition that makes no
/// sense, or Cancelled.
std::vector<std::uint32_t> chooseRows(const Table& table, const RowChoice& choice,
                                      const std::stop_token& stop = {});

}  // namespace credence::array
