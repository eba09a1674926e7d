#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace credence::formats::csv {

/// Where the table lies in a text, and how its rows are split.
struct Layout {
  char delimiter = ',';
  std::vector<std::string> names{};  ///< One for each column; empty where the header has none.
  bool hasHeader = true;
  std::string_view body{};   ///< From the row after the header up to any footer.
  std::size_t firstRow = 1;  ///< The number of the body's first row.
  std::vector<std::string> notes{};
};

/// Works from the text's first and last rows. `headerRow` counts from 1, or is 0 for it to be found. So is a
/// `delimiter` of 0. Throws Error if there are no rows.
Layout findLayout(std::string_view text, std::string_view origin, std::size_t headerRow, char delimiter = 0);

}  // namespace credence::formats::csv
