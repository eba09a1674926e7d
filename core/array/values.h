#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/array/array.h"
#include "core/array/dataset.h"

// Elements and shapes as text.
namespace credence::array {

/// The shortest text that gives the same element back in its own type: `true`, `18446744073709551615`, `0.1`
/// for a float32, `NaN`, `-Inf`, `1.5-2j`. A whole float ends in `.0`, so that it is read back as a float.
void appendElement(std::string& text, const Array& values, std::size_t position);

/// Consecutive elements in C order: one of the two is empty.
struct FlatValues {
  Array numbers;
  std::vector<std::string> texts{};
};
FlatValues readFlat(const Dataset& source, Range positions);

/// Part of a dataset as a table of text, row by row. The columns are the last axis and the rows all the
/// others, except that a vector is one column.
std::vector<std::string> readCells(const Dataset& source, Range rows, Range columns);
/// The axes that make up the rows of that table.
Shape rowShape(const Shape& shape);
std::size_t columnCount(const Shape& shape);

/// "3 x 4", or "scalar".
std::string describeShape(const Shape& shape);
/// NumPy's name for the type, which for text is "str".
std::string_view typeName(const DatasetInfo& info);

}  // namespace credence::array
