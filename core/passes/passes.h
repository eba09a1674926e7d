#pragma once

#include <array>
#include <string_view>

namespace credence::passes {

/// The rewrites between a program and its plan. They change only the rounding of the log density and its
/// gradient: see exactness.h.
struct Passes {
  bool vectorise = true;   ///< Trace a loop of independent rows once.
  bool select = true;      ///< Trace both arms of a branch on parameters, and generated quantities.
  bool compile = true;     ///< Trace any other long loop once too, and keep it as a loop.
  bool lanes = true;       ///< Run the independent passes of such a loop side by side.
  bool native = true;      ///< Turn scalar programs into machine code.
  bool share = true;       ///< Make equal nodes one.
  bool simplify = true;    ///< Apply the algebra tables.
  bool flatten = true;     ///< Turn the sums that end in the target into weights.
  bool sufficient = true;  ///< Reduce normal terms with a linear mean to sufficient statistics.
  bool linear = true;      ///< Make a linear predictor one product of a matrix and a vector.
  bool merge = true;       ///< Compute identical rows once.
  bool scan = true;        ///< Run an affine recurrence, or a change point's sums, as one op.
  bool batch = true;       ///< Merge equal small ops that are ready together.
  bool tile = true;        ///< Split rows into tiles, and run each forward and backward.

  static constexpr Passes none();
};

struct PassName {
  std::string_view name;
  bool Passes::*enabled;
};

inline constexpr auto passNames = std::to_array<PassName>({{"vectorise", &Passes::vectorise},
                                                           {"select", &Passes::select},
                                                           {"compile", &Passes::compile},
                                                           {"lanes", &Passes::lanes},
                                                           {"native", &Passes::native},
                                                           {"share", &Passes::share},
                                                           {"simplify", &Passes::simplify},
                                                           {"flatten", &Passes::flatten},
                                                           {"sufficient", &Passes::sufficient},
                                                           {"linear", &Passes::linear},
                                                           {"merge", &Passes::merge},
                                                           {"scan", &Passes::scan},
                                                           {"batch", &Passes::batch},
                                                           {"tile", &Passes::tile}});

constexpr Passes Passes::none() {
  Passes passes;
  for (const PassName& pass : passNames) passes.*pass.enabled = false;
  return passes;
}

}  // namespace credence::passes
