#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/array/dtype.h"
#include "core/array/shape.h"

namespace credence::trace {

/// One axis of a variable, other than chain and draw.
struct Dimension {
  std::string name{};  ///< Empty where the format gives none.
  std::size_t size = 0;
  std::int64_t firstIndex = 0;        ///< What people call the first position: 1 for Stan, 0 for Python.
  std::vector<std::string> labels{};  ///< One per position, or none.

  [[nodiscard]] std::string label(std::size_t position) const;
  bool operator==(const Dimension&) const = default;
};

/// Where a variable's draws are kept. Threads may share one.
class DrawSource {
public:
  virtual ~DrawSource() = default;

  /// Fills `out` with one row of `elements.count` values for each draw. `chain` is a position, not an id. A
  /// missing value is NaN, whatever the dtype. Throws Error if the storage is damaged.
  virtual void read(std::size_t chain, array::Range draws, array::Range elements,
                    std::span<double> out) const = 0;
};

/// A named quantity of any shape that each draw holds. Its values load only when they are read.
struct Variable {
  std::string name{};
  array::DType dtype = array::DType::Float64;
  std::vector<Dimension> dimensions{};
  std::shared_ptr<const DrawSource> source{};

  [[nodiscard]] array::Shape shape() const;
  /// The number of elements in one draw; they are numbered in C order.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool isDiscrete() const { return !array::isFloating(dtype); }
  /// What a person reads: `mu`, `theta[1,3]` or `theta[Aitkin]`.
  [[nodiscard]] std::string label(std::size_t element) const;
};

/// A source over values in memory: for each chain, one row of `rowSize` values per draw.
std::shared_ptr<const DrawSource> drawsInMemory(std::vector<std::vector<double>> chains, std::size_t rowSize);

}  // namespace credence::trace
