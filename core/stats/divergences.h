#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "core/trace/selection.h"

namespace credence::stats {

/// How the divergent draws of a quantity differ from the rest. It rests on ranks, so the scale does not
/// matter.
struct Separation {
  enum class Side : std::uint8_t { Low, High, Middle };

  std::string variable{};
  std::string label{};
  Side side =
      Side::Low;  ///< Where they gather. In a funnel, the scale is low and its effects are in the middle.
  double evidence = 0;  ///< At most the negative logarithm of a p-value.
  bool isClear =
      false;  ///< At one end, beyond what chance would give among so many, and among the strongest.
};

/// Up to four of the selected quantities, those that are clear first. Thinning hides nothing from it. Empty
/// if no draw diverged.
std::vector<Separation> separateDivergences(const trace::Trace& trace, trace::Selection selection,
                                            const WorkOptions& work = {});

}  // namespace credence::stats
