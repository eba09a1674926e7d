#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/table.h"

// What a column stands for in a model: by its settings, or else by its cells.
namespace credence::array {

/// Without a setting, a column with no text holds numbers, one of ISO dates holds dates, and any other holds
/// categories.
ColumnType typeOf(const Column& column);

/// Since 1970, with any time of day as a fraction, for `2024-03-01` or `2024-03-01 14:30:00`.
std::optional<double> daysOfIsoDate(std::string_view text);

/// A column as categories.
struct Factor {
  std::vector<std::string> levels{};     ///< Those that occur.
  std::vector<std::uint32_t> indices{};  ///< For each row, from 1, or 0 where it is absent.
};

/// Of a column of any type. The levels that its settings list come first, and then the others as R sorts
/// them: numbers by value and text as in a dictionary. Unless it is Ordered, its reference is moved to the
/// front.
Factor factorOf(const Column& column);

}  // namespace credence::array
