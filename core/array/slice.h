#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "core/array/dataset.h"

namespace credence::array {

/// The positions that are kept along one axis.
struct AxisSlice {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t step = 1;
  bool isIndex = false;  ///< One position, and the axis is dropped.
};
using Slice = std::vector<AxisSlice>;

/// NumPy's notation, counting from 0: "0:10, ::2, -1", "..., 3". Missing axes are kept whole, and steps are
/// positive. Throws an Error that names the part and what was expected.
Slice parseSlice(std::string_view text, const Shape& shape);

/// Sizes from 1 with commas between, as in "64, 64". Empty if the text is anything else.
std::optional<Shape> parseSizes(std::string_view text);

/// A view that reads only what it is asked for.
DatasetPtr sliced(DatasetPtr source, Slice slice);

}  // namespace credence::array
