#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace credence::infer {

/// Numbers in aligned blocks, with zeros after the last, so that kernels need no loop for a tail.
class Vector {
public:
  static constexpr std::size_t blockSize = 4;

  explicit Vector(std::size_t size = 0) : blocks_((size + blockSize - 1) / blockSize), size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t paddedSize() const { return blocks_.size() * blockSize; }
  [[nodiscard]] double* data() { return reinterpret_cast<double*>(blocks_.data()); }
  [[nodiscard]] const double* data() const { return reinterpret_cast<const double*>(blocks_.data()); }
  [[nodiscard]] std::span<double> values() { return {data(), size_}; }
  [[nodiscard]] std::span<const double> values() const { return {data(), size_}; }
  double& operator[](std::size_t i) { return data()[i]; }
  double operator[](std::size_t i) const { return data()[i]; }

private:
  struct alignas(blockSize * sizeof(double)) Block {
    std::array<double, blockSize> lanes;
  };

  std::vector<Block> blocks_;
  std::size_t size_;
};

/// A position with the target's value and slope there.
struct Point {
  explicit Point(std::size_t dimension) : position(dimension), gradient(dimension) {}

  Vector position;
  Vector gradient;
  double logDensity = 0;
};

}  // namespace credence::infer
