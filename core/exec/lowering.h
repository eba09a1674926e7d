#pragma once

// From a procedure to scalar programs.

#include "core/exec/dependence.h"
#include "core/exec/scalar/writer.h"

namespace credence::exec {

struct Lowered {
  scalar::Writer::Programs programs;
  std::vector<scalar::Area> arrays;    ///< Where those of the procedure lie.
  std::vector<scalar::Area> counters;  ///< By scope, in the part that data decide: the passes of a loop.
  /// How many ops on parameters it would take to unroll it.
  double cheapOps = 0;
  double costlyOps = 0;
  bool indexesByParameters = false;
};

/// Just what `varying` does not reach. Running it finds the faults of the data, and what they alone decide.
Lowered lowerDataPart(const ir::Procedure& procedure, const Dependence& varying);

/// All of it, less the checks that the data part has passed. `passes` are that part's counts.
Lowered lowerWhole(const ir::Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                   bool withAdjoint);

}  // namespace credence::exec
