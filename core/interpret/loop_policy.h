#pragma once

#include <cstdint>
#include <set>
#include <vector>

namespace credence::interpret {

/// Which code a trace compiles, and what that has shown. A site is a loop or a function, in the syntax tree.
struct LoopPolicy {
  bool compilesLongLoops = true;
  /// Where parameters decide what runs, so that nothing else can trace it for all of them. A trace that
  /// throws ir::NeedsPoint adds the innermost site that is not here yet, and can then be tried again.
  std::set<const void*> needed{};

  /// Of the loops that the last trace compiled without need.
  struct Tally {
    std::size_t count = 0;
    double nanoseconds = 0;
    double unrolledOps = 0;
    double leastUnrolledNanoseconds = 0;
  };
  Tally chosen{};

  /// Lanes may add up a variable in another order. Else its rounding has been found to matter.
  bool regroupsTotals = true;
  std::vector<std::uint32_t> regrouped{};  ///< The nodes that hold those of the last trace.
};

}  // namespace credence::interpret
