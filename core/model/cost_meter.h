#pragma once

#include "core/interpret/loop_report.h"
#include "core/model/model.h"

namespace credence::model {

/// The time that one gradient spends in one op for one place in the program.
struct OpCost {
  std::uint32_t offset = 0;  ///< In the program's text; see lang::positionOf.
  std::string op;            ///< Also "gather", "check", and "target" for adding up terms.
  std::size_t rows = 0;
  double seconds = 0;
};

/// Measures where the time of a gradient goes.
class CostMeter {
public:
  /// `point` must have a finite log density.
  CostMeter(const Model& model, std::span<const double> point);
  CostMeter(const CostMeter&) = delete;
  CostMeter& operator=(const CostMeter&) = delete;
  ~CostMeter();

  /// Those of the log density, and then of generated quantities.
  [[nodiscard]] std::span<const interpret::LoopReport> loops() const;
  /// Where and why sampling leaves its plans for something far slower.
  [[nodiscard]] std::span<const lang::Diagnostic> fallbacks() const;

  /// Evaluates gradients for about so long, reading a clock after each instruction. The clock's own time is
  /// taken off, and the costs are scaled to add up to the time of a gradient without it. The scalar code is
  /// timed whole, and shared out by an estimate for each op.
  std::vector<OpCost> measure(double seconds);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credence::model
