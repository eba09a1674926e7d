#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/ir/graph.h"

namespace credence::exec::opencl {

/// What one kernel does in each of its rows. It reads data, and a few inputs that the CPU computes.
struct Stage {
  using Index = std::uint32_t;
  static constexpr Index none = std::numeric_limits<Index>::max();

  struct Check {
    double lower;
    double upper;
    Index mask;  ///< The step that is zero in the rows which are not checked.
  };

  struct Step {
    enum class Form : std::uint8_t {
      Number,
      Column,   ///< `columns[index]`.
      Input,    ///< `inputs[index]`, in every row.
      Gather,   ///< The input that `gathers[index]` names, or where that is `none`, the operand.
      Product,  ///< Of `count` columns from `index` on and as many inputs from `firstInput` on.
      Apply,
    };

    Form form;
    double number = 0;
    Index index = 0;
    Index firstInput = 0;
    Index count = 0;
    const ops::Op* op = nullptr;
    std::vector<Index> operands{};  ///< Earlier steps.
    Index weight = none;            ///< The step that gives its weight if it is a term.
    std::vector<Check> checks{};
  };

  /// A step with these numbers, one for each row.
  Index addNumbers(std::vector<double> numbers);
  Index add(Step step);

  std::size_t rows = 0;
  ir::Origin origin = 0;
  ir::NodeId sum = 0;  ///< The node that its terms add up to, or 0 for the target.
  std::vector<Step> steps{};
  std::vector<ir::Cell> inputs{};
  std::vector<std::vector<double>> columns{};
  std::vector<std::vector<Index>> gathers{};
};

}  // namespace credence::exec::opencl
