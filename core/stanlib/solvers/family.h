#pragma once

#include <map>

#include "core/stanlib/solvers/solver.h"

namespace credence::stanlib {

/// The solvers that one call in a program makes. Joined, those that are alike run in lanes,
/// and groups run on spare threads. Neither the lane nor the thread changes a bit of a result.
class SolverFamily final : public SolverOp::Family {
public:
  const SolverOp& join(std::span<const SolverOp* const> members) override;

private:
  class Batch;

  struct Compiled {
    const Solver* example;
    std::vector<Value> patterns;
    std::unique_ptr<LaneSolver> solver;
  };

  /// Null if the callback does not suit lanes.
  const LaneSolver* inLanes(const Solver& example, const Callback& common);

  std::mutex mutex_;
  std::vector<Compiled> compiled_;
  std::map<std::vector<const SolverOp*>, std::unique_ptr<SolverOp>> batches_;
};

}  // namespace credence::stanlib
