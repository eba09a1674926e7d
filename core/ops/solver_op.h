#pragma once

#include "core/ops/op.h"

namespace credence::ops {

/// A block op that solves the problem which its one operand states. Threads share it.
class SolverOp : public Op {
public:
  virtual ~SolverOp() = default;

  /// Null for any other op.
  static const SolverOp* of(const Op* op);

  [[nodiscard]] std::size_t resultCount() const { return resultCount_; }
  /// The results are NaN if there is no solution.
  virtual void forward(const double* inputs, double* results) const = 0;
  virtual void backward(const double* results, const double* adjoints, double* inputAdjoints) const = 0;

  /// Solvers that can be joined.
  class Family {
  public:
    /// One op for the members' operands in turn, which gives their results in turn. The family owns it.
    virtual const SolverOp& join(std::span<const SolverOp* const> members) = 0;

  protected:
    ~Family() = default;
  };

  /// Null if it has none.
  [[nodiscard]] Family* family() const { return family_; }

protected:
  SolverOp(std::size_t resultCount, Family* family);

private:
  std::size_t resultCount_;
  Family* family_;
};

}  // namespace credence::ops
