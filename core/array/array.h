#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/array/dtype.h"
#include "core/array/shape.h"

namespace credence::array {

/// An n-dimensional array in memory, in C order and this machine's byte order.
class Array {
public:
  /// Filled with zeros.
  Array(DType type, Shape shape);

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size() / byteSize(dtype_); }
  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::vector<double> toDoubles() const;

private:
  DType dtype_;
  Shape shape_;
  std::vector<std::byte> bytes_;
};

}  // namespace credence::array
