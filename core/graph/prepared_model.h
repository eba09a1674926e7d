#pragma once

#include "core/graph/computation.h"
#include "core/graph/interpreter.h"
#include "core/graph/model.h"
#include "core/graph/plan.h"

namespace credence::graph {

/// What Model and Evaluator share.
struct PreparedModel {
  struct Traced {
    Computation density;
    Computation outputs;  ///< The parameters and transformed parameters, in the order of a draw.
    bool prints = false;
    std::vector<LoopReport> loops{};
  };

  /// Traces the program and runs the passes. Without a point, it may throw ops::NeedsPoint.
  [[nodiscard]] Traced trace(std::optional<std::span<const double>> point) const;
  /// The variable behind an output. Throws lang::ProgramError if it has not kept its declared size.
  [[nodiscard]] const ops::Value& outputValue(const Frame& variables, std::size_t output) const;
  /// For an interpreter that starts from the data.
  [[nodiscard]] Interpreter::Settings settings() const {
    return {.vectorise = options.passes.vectorise, .stop = options.stop};
  }

  std::shared_ptr<const lang::Program> program;
  ModelOptions options;
  Frame data{0};  ///< With the transformed data.
  std::size_t dimension = 0;
  std::vector<Output> outputs{};
  std::vector<const lang::Declaration*> outputDeclarations{};
  std::size_t drawSize = 0;

  /// Both are null if the program branches on parameters. Each evaluator then traces at its own points.
  std::shared_ptr<const Plan> densityPlan{};
  std::shared_ptr<const Plan> outputPlan{};
  bool prints = false;
};

/// A vector of these numbers.
ops::Value vectorOf(std::span<const double> numbers);

}  // namespace credence::graph
