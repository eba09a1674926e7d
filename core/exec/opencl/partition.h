#pragma once

#include <string>

#include "core/exec/opencl/stage.h"
#include "core/ir/computation.h"

namespace credence::exec::opencl {

struct Partition {
  /// Many rows that stay on the CPU.
  struct Refusal {
    std::size_t rows;
    ir::Origin origin;
    std::string why;
  };

  std::vector<Stage> stages;
  std::vector<Refusal> refusals;
};

/// No device gains anything on fewer rows.
inline constexpr std::size_t fewestRows = 256;

/// Moves the terms and checks of large nodes out of the computation and into stages. No stage reads a sum
/// that a stage finds.
Partition partition(ir::Computation& computation);

}  // namespace credence::exec::opencl
