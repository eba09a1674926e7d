#pragma once

#include <mutex>

#include "core/graph/computation.h"
#include "core/graph/discrete/conditional.h"
#include "core/graph/draws.h"
#include "core/graph/interpreter.h"
#include "core/graph/model.h"
#include "core/graph/plan.h"

namespace credence::graph {

struct IntegerParameter {
  std::size_t output = 0;
  std::size_t firstVariable = 0;
  ops::Shape shape;
  std::size_t mostProbableOffset = 0;  ///< In a draw.
};

/// What Model and Evaluator share. The inputs of a traced program are the unconstrained parameters, and then
/// each element of the integer ones.
struct PreparedModel {
  struct Traced {
    Computation density;
    Computation outputs;  ///< The parameters and transformed parameters, in the order of a draw.
    bool prints = false;
    bool hasGuards = false;  ///< A check may fail where the program itself would go on.
    std::vector<LoopReport> loops{};
    std::deque<std::string> errors{};  ///< That the checks refer to.
  };

  struct Marginalised {
    Traced traced;
    std::vector<discrete::Step> steps;
  };

  /// What only writing draws needs, and so is made for the first one.
  /// A check whose cells are among a plan's outputs.
  struct Watched {
    std::size_t first;
    std::size_t size;
    double lower;
    double upper;
    std::optional<lang::Diagnostic> fault{};  ///< If failing is no mere rejection.
  };

  struct DrawPlans {
    Draws draws;
    /// In the program's order. Random draws cannot be replayed, so where one can cause a fault of the
    /// program, these take the place of the checks of `quantities`, to tell which failed first.
    std::vector<Watched> watched;
    std::shared_ptr<const Plan> quantities;  ///< All of the program's outputs. Null if it cannot be traced.
    std::shared_ptr<const Plan> tables;      ///< Of summing the integers out, then of maximising over them.
    discrete::Conditional conditional;
  };

  struct Integers {
    std::vector<IntegerParameter> parameters;
    std::vector<discrete::Variable> variables;
    std::vector<std::size_t> probabilityOffsets;  ///< By variable, in a draw.
    std::vector<IntegerRange> scalars;
  };

  [[nodiscard]] bool hasIntegers() const { return !integers.variables.empty(); }
  [[nodiscard]] std::size_t inputCount() const { return dimension + integers.variables.size(); }
  /// For an interpreter that starts from the data.
  [[nodiscard]] Interpreter::Settings settings() const {
    return {.vectorise = options.passes.vectorise,
            .stop = options.stop,
            .hasIntegers = hasIntegers(),
            .scalarIntegers = integers.scalars};
  }

  // tracing.cpp
  /// Traces the program and runs the passes. Without a point, it may throw ops::NeedsPoint.
  [[nodiscard]] Traced trace(std::optional<std::span<const double>> point) const;
  [[nodiscard]] Traced record(std::optional<std::span<const double>> point, bool vectorise) const;
  [[nodiscard]] const DrawPlans& drawPlans() const;
  void planQuantities(DrawPlans& plans) const;
  /// The variable behind an output. Throws lang::ProgramError if it has not kept its declared size.
  [[nodiscard]] const ops::Value& outputValue(const Frame& variables, std::size_t output) const;

  // integer_parameters.cpp
  /// The declaration is that of the last output so far.
  void addIntegerParameter(Interpreter& interpreter, const lang::Declaration& declaration);
  void addIntegerSummaries();
  /// The density of the other parameters; or, `withTables`, a computation of those of DrawPlans.
  [[nodiscard]] Marginalised marginalise(bool withTables) const;

  std::shared_ptr<const lang::Program> program;
  ModelOptions options;
  Frame data{0};  ///< With the transformed data.
  std::size_t dimension = 0;
  Integers integers{};
  std::vector<Output> outputs{};
  std::vector<const lang::Declaration*> outputDeclarations{};  ///< Summaries of integers have none.
  std::size_t drawSize = 0;

  /// Both are null if the program's shape depends on parameters. Each evaluator then traces at its own
  /// points.
  std::shared_ptr<const Plan> densityPlan{};
  std::shared_ptr<const Plan> outputPlan{};
  bool prints = false;
  bool hasGuards = false;

  std::unique_ptr<std::mutex> drawPlansMutex = std::make_unique<std::mutex>();
  mutable std::unique_ptr<const DrawPlans> madeDrawPlans{};
};

/// A vector of these numbers.
ops::Value vectorOf(std::span<const double> numbers);

}  // namespace credence::graph
