#pragma once

#include <string>

#include "core/exec/opencl/stage.h"

namespace credence::exec::opencl {

/// A stage as OpenCL C. A work item serves one lane of one chain, and a lane takes every `lanes`th row. The
/// chains of a lane are adjacent items, so they read each number of the data in one access. The kernel adds
/// nothing across items: it leaves shares, which Sums adds up.
///
/// Inputs and shares have a place for each chain of the launch, side by side. Nothing else depends on their
/// number, or on the size of a work group.
struct Kernel {
  /// Its sums are these two, and then the adjoint of each input. The status is infinite if a check failed,
  /// and else positive if a row needs the CPU.
  static constexpr Stage::Index totalSum = 0;
  static constexpr Stage::Index statusSum = 1;
  static constexpr Stage::Index firstAdjointSum = 2;

  /// Adjacent shares: one for each lane, all of `sum`, or one for each row of `gather`.
  struct Shares {
    std::size_t first;
    Stage::Index sum = Stage::none;
    Stage::Index gather = Stage::none;
  };

  std::string source;
  std::size_t lanes = 0;
  std::size_t stride = 0;  ///< From each column to the next, and from each gather to the next.
  std::vector<Shares> shares;
  std::size_t shareCount = 0;
};

/// What must come once before the kernels.
extern const char* const kernelPrelude;

/// Its arguments are the columns, the gathers, the inputs, the shares, and as `uint` the stage's first input,
/// its first share and the number of chains.
Kernel printKernel(const Stage& stage, std::string_view name);

}  // namespace credence::exec::opencl
