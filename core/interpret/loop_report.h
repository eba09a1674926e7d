#pragma once

#include <string>

#include "core/lang/diagnostic.h"

namespace credence::interpret {

/// How the iterations of one loop of the log density were traced, over all the times that it was entered.
struct LoopReport {
  lang::Span span;
  std::size_t vectorisedIterations = 0;
  std::size_t nestedIterations = 0;  ///< As part of the rows of a vectorised loop around it.
  std::size_t unrolledIterations = 0;
  std::string obstacle;  ///< Completes "it was unrolled because".
  bool isCompiled = false;
  std::size_t compiledIterations = 0;  ///< As far as the data decide them.
  std::string refusal;                 ///< Completes "it was not compiled because", if that was tried.
  bool isInLanes = false;
  std::string whyNoLanes;  ///< Completes "they do not run side by side, because", if it holds other loops.
};

}  // namespace credence::interpret
