#pragma once

#include <array>
#include <string_view>

namespace credence::graph {

/// The rewrites between a program and its plan. None changes a result by more than rounding.
struct Passes {
  bool vectorise = true;  ///< Trace a loop of independent rows once.
  bool share = true;      ///< Make equal nodes one.
  bool simplify = true;   ///< Apply the algebra tables.
  bool flatten = true;    ///< Turn the sums that end in the target into weights.
  bool batch = true;      ///< Merge equal small ops that are ready together.
  bool tile = true;       ///< Run rows forward and backward one tile at a time.

  static constexpr Passes none() { return {false, false, false, false, false, false}; }
};

struct PassName {
  std::string_view name;
  bool Passes::*enabled;
};

inline constexpr std::array<PassName, 6> passNames{{{"vectorise", &Passes::vectorise},
                                                    {"share", &Passes::share},
                                                    {"simplify", &Passes::simplify},
                                                    {"flatten", &Passes::flatten},
                                                    {"batch", &Passes::batch},
                                                    {"tile", &Passes::tile}}};

}  // namespace credence::graph
