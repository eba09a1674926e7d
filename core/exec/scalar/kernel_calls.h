#pragma once

// How an op gets into a scalar program: by its formula, or else by a call of its kernel.

#include "core/base/small_vector.h"
#include "core/exec/scalar/block_builder.h"
#include "core/ops/op.h"

namespace credence::exec::scalar {

/// The value, and then a partial for each argument. Those may be left out without `withPartials`.
std::vector<Id> writeElementwise(BlockBuilder& code, const ops::Op& op, std::span<const Id> arguments,
                                 bool withPartials);

/// The same by the op's vector kernels, for arguments that differ between lanes.
std::vector<Id> callInLanes(BlockBuilder& code, const ops::ElementwiseKernels& kernels,
                            std::span<const Id> arguments, bool withPartials);

/// Stores the arguments at the start of a new area.
Area passInMemory(BlockBuilder& code, std::span<const Id> arguments, std::size_t spare);

/// A block op's operands and then its results, in the first half of an area. The second has their adjoints.
class BlockLayout {
public:
  BlockLayout(std::span<const std::size_t> operandSizes, std::size_t resultSize);

  void forward(const ops::Op& op, double* area) const;
  /// Sets the adjoints of the operands.
  void backward(const ops::Op& op, double* area) const;

  std::vector<std::int32_t> positions;  ///< Of every element of every operand.
  std::size_t results = 0;              ///< Where they start.
  std::size_t half = 0;

private:
  [[nodiscard]] SmallVector<ops::KernelArgument> arguments(double* area) const;

  std::vector<std::pair<std::uint32_t, std::uint32_t>> operands_;  ///< Where each starts, and its size.
  std::size_t resultSize_;
};

}  // namespace credence::exec::scalar
