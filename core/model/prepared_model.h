#pragma once

#include <mutex>

#include "core/device/context.h"
#include "core/exec/plan.h"
#include "core/interpret/draws.h"
#include "core/interpret/interpreter.h"
#include "core/model/device_use.h"
#include "core/model/model.h"
#include "core/passes/discrete/conditional.h"
#include "core/passes/optimise.h"

namespace credence::model {

struct IntegerParameter {
  std::size_t output = 0;
  std::size_t firstVariable = 0;
  ir::Shape shape;
  std::size_t mostProbableOffset = 0;  ///< In a draw.
};

/// What Model and Evaluator share. The inputs of a traced program are the unconstrained parameters, and then
/// each element of the integer ones.
struct PreparedModel {
  struct Traced {
    ir::Computation density;
    ir::Computation outputs;  ///< The parameters and transformed parameters, in the order of a draw.
    bool prints = false;
    bool hasGuards = false;  ///< A check may fail where the program itself would go on.
    std::vector<interpret::LoopReport> loops{};
    std::deque<std::string> errors{};  ///< That the checks refer to.
  };

  struct Marginalised {
    Traced traced;
    std::vector<passes::discrete::Step> steps;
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
    interpret::Draws draws;
    /// In the program's order. Random draws cannot be replayed, so where one can cause a fault of the
    /// program, these take the place of the checks of `quantities`, to tell which failed first.
    std::vector<Watched> watched;
    std::shared_ptr<const exec::Plan>
        quantities;  ///< All of the program's outputs. Null if it cannot be traced.
    std::vector<interpret::LoopReport> loops;
    std::optional<lang::Diagnostic> whyInterpreted;  ///< If there is no such plan.
    std::shared_ptr<const exec::Plan> tables;  ///< Of summing the integers out, then of maximising over them.
    passes::discrete::Conditional conditional;
  };

  struct Integers {
    std::vector<IntegerParameter> parameters;
    std::vector<passes::discrete::Variable> variables;
    std::vector<std::size_t> probabilityOffsets;  ///< By variable, in a draw.
    std::vector<interpret::IntegerRange> scalars;
  };

  [[nodiscard]] bool hasIntegers() const { return !integers.variables.empty(); }
  [[nodiscard]] std::size_t inputCount() const { return dimension + integers.variables.size(); }
  /// For an interpreter that starts from the data.
  [[nodiscard]] interpret::Interpreter::Settings settings() const {
    return {.vectorise = options.passes.vectorise,
            .stop = options.stop,
            .hasIntegers = hasIntegers(),
            .scalarIntegers = integers.scalars,
            .jacobian = options.jacobian,
            .compile = options.passes.compile,
            .lanes = options.passes.lanes,
            .native = options.passes.native};
  }

  // tracing.cpp
  /// Traces the program and runs the passes. Without a point, it may throw ir::NeedsPoint.
  [[nodiscard]] Traced trace(std::optional<std::span<const double>> point) const;
  [[nodiscard]] Traced record(std::optional<std::span<const double>> point, bool vectorise,
                              interpret::LoopPolicy* policy = nullptr) const;
  /// Sets `loopPolicy` and the plans. Throws ir::NeedsPoint.
  void plan(const std::optional<device::Context>& context);
  [[nodiscard]] const DrawPlans& drawPlans() const;
  void planQuantities(DrawPlans& plans) const;
  /// The variable behind an output. Throws lang::ProgramError if it has not kept its declared size.
  [[nodiscard]] const ir::Value& outputValue(const interpret::Frame& variables, std::size_t output) const;

  // device_use.cpp
  void planDevice(ir::Computation density, const device::Context& context);

  // integer_parameters.cpp
  /// The declaration is that of the last output so far.
  void addIntegerParameter(interpret::Interpreter& interpreter, const lang::Declaration& declaration);
  void addIntegerSummaries();
  /// The density of the other parameters; or, `withTables`, a computation of those of DrawPlans.
  [[nodiscard]] Marginalised marginalise(bool withTables) const;

  std::shared_ptr<const lang::Program> program;
  ModelOptions options;
  interpret::Frame data{0};  ///< With the transformed data.
  std::size_t dimension = 0;
  Integers integers{};
  std::vector<Output> outputs{};
  std::vector<const lang::Declaration*> outputDeclarations{};  ///< Summaries of integers have none.
  std::size_t drawSize = 0;

  /// Both are null if the program's shape depends on parameters. Each evaluator then traces at its own
  /// points.
  std::shared_ptr<const exec::Plan> densityPlan{};
  std::shared_ptr<const exec::Plan> outputPlan{};
  /// The same density with its large stages on a device, or null. At a fault, `densityPlan` has the answer.
  std::shared_ptr<const exec::Plan> devicePlan{};
  std::shared_ptr<const ops::Op> deviceOp{};  ///< That it calls.
  DeviceUse deviceUse{};
  ir::Origin openDecision = 0;         ///< Where they decide it, if they do.
  interpret::LoopPolicy loopPolicy{};  ///< That gave the plans.
  bool prints = false;
  bool hasGuards = false;

  std::unique_ptr<std::mutex> drawPlansMutex = std::make_unique<std::mutex>();
  mutable std::unique_ptr<const DrawPlans> madeDrawPlans{};
};

/// A vector of these numbers.
ir::Value vectorOf(std::span<const double> numbers);

}  // namespace credence::model
