#pragma once

#include <cstddef>
#include <string>

#include "core/array/array.h"
#include "core/array/dataset.h"

// Elements and shapes as text.
namespace credence::array {

/// The shortest text that gives the same element back in its own type: `true`, `18446744073709551615`, `0.1`
/// for a float32, `NaN`, `-Inf`, `1.5-2j`. A whole float ends in `.0`, so that it is read back as a float.
void appendElement(std::string& text, const Array& values, std::size_t position);

/// "3 x 4", or "scalar".
std::string describeShape(const Shape& shape);
/// NumPy's name for the type, which for text is "str".
std::string_view typeName(const DatasetInfo& info);

}  // namespace credence::array
