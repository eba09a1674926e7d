#pragma once

// From a procedure to scalar programs.

#include "core/exec/dependence.h"
#include "core/exec/scalar/writer.h"
#include "core/exec/series.h"

namespace credence::exec {

struct Lowered {
  scalar::Writer::Programs programs;
  std::vector<scalar::Writer::Array> arrays;  ///< Where those of the procedure lie.
  std::vector<scalar::Area> counters;  ///< By scope, in the part that data decide: the passes of a loop.
  scalar::Area range;                  ///< With series: the first and the last value of the counter to run.
  /// In the part that data decide: the most passes within one of the outermost loop, then those in the last.
  scalar::Area innerPasses;
  /// How many ops on parameters it would take to unroll it.
  double cheapOps = 0;
  double costlyOps = 0;
  bool indexesByParameters = false;
};

/// Just what `varying` does not reach. Running it finds the faults of the data, and what they alone decide.
/// A watcher is told of every access that the whole could make.
Lowered lowerDataPart(const ir::Procedure& procedure, const Dependence& varying,
                      AccessWatcher* watcher = nullptr);

/// All of it, less the checks that the data part has passed. `passes` are that part's counts. Each of the
/// `series`, if there are any, gets a lane.
Lowered lowerWhole(const ir::Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                   bool withAdjoint, const Series* series);

}  // namespace credence::exec
