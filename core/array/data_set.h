#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace credence::array {

/// One variable of a model's data or initial values.
struct DataArray {
  std::vector<std::size_t> shape;  ///< Empty for a scalar.
  std::vector<double> values;      ///< In C order: the last index varies fastest.
  std::string origin;              ///< The file it came from, for messages.
};

using DataSet = std::map<std::string, DataArray, std::less<>>;

}  // namespace credence::array
