#pragma once

#include "core/formula/frame.h"

// The left side of the outcome's formula, declared and held against its family.
namespace credence::formula {

/// Stan for all rows at once, and for row `n`. They are the same for one number, and empty for nothing.
struct Operand {
  std::string whole{};
  std::string row{};

  static Operand ofRows(const std::string& variable) { return {variable, variable + "[n]"}; }
  static Operand ofOne(const std::string& code) { return {code, code}; }
  [[nodiscard]] bool isOne() const { return whole == row; }
  explicit operator bool() const { return !whole.empty(); }
};

/// brms's codes.
enum Censoring : std::int8_t { Left = -1, Observed = 0, Right = 1, Interval = 2 };

struct Outcome {
  Operand y{};
  Values values{};
  std::vector<std::string> levels{};  ///< If it has categories.
  Operand trials{};
  Values trialCounts{};
  Operand weights{};
  Operand standardErrors{};
  bool hasSigma = true;  ///< Standard errors take its place, unless it is asked for.
  Operand lower{};
  Operand upper{};
  Operand censoring{};
  Operand intervalEnds{};
  int firstCensoring = Observed;  ///< The range of the codes.
  int lastCensoring = Observed;
  bool givesTrials = false;  ///< They are worked out from it.

  /// Whether the program must draw them, since the engine cannot tell how from the likelihood.
  [[nodiscard]] bool needsReplicates() const { return givesTrials && !lower && !upper; }
};

/// Throws Mistake.
Outcome readOutcome(const Specification& specification, const Family& family, Frame& frame);

}  // namespace credence::formula
