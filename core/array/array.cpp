#include "core/array/array.h"

#include <utility>

namespace credence::array {

Array::Array(DType type, Shape shape)
    : dtype_(type), shape_(std::move(shape)), bytes_(elementCount(shape_) * byteSize(type)) {}

std::vector<double> Array::toDoubles() const {
  std::vector<double> values(size());
  array::toDoubles(dtype_, bytes_, values);
  return values;
}

}  // namespace credence::array
