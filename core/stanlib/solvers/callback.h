#pragma once

#include <functional>
#include <stop_token>

#include "core/ir/recorder.h"
#include "core/ops/solver_op.h"
#include "core/stanlib/vocabulary.h"

namespace credence::stanlib {

/// A function of the program that a solver calls. Its inputs are variables, which the solver changes, and
/// then parameters.
struct Callback {
  /// Runs it on a vector of its inputs, numbers or references.
  Value operator()(const Value& inputs) const;
  /// Runs it on the recorder's parameters. Throws whatever is wrong with it.
  Value traceOn(Recorder& recorder) const;
  [[nodiscard]] std::size_t inputCount() const { return variableCount + parameterCount; }

  /// Any thread may call it. The recorder is null on numbers.
  std::function<Value(Values arguments, Recorder* recorder)> function{};
  std::vector<Value> patterns{};  ///< The arguments, in which references stand for the inputs.
  std::size_t variableCount = 0;
  std::size_t plainCount = 0;  ///< The first so many variables have no derivatives, as the time has none.
  std::size_t parameterCount = 0;
  std::size_t varyingCount = 0;  ///< The first so many parameters are the last directions.
  std::size_t resultCount = 0;
  bool echoes = false;  ///< Each call also runs on numbers, so that the function prints.
  std::stop_token stop{};
  bool isNative = true;
  SolverOp::Family* family = nullptr;
};

/// The value as a pattern. The chosen cells are added to `inputs`, and become references to them.
Value abstracted(const Value& value, std::vector<Cell>& inputs, bool (*isInput)(Cell));

/// Whether two callbacks of one function differ in no more than the numbers that are built into them.
bool areAlike(const Callback& a, const Callback& b, bool withEqualIntegers);

bool haveEqualCells(const Value& a, const Value& b);

/// One callback for several that are alike. The numbers in which they differ are its last parameters.
struct CommonCallback {
  explicit CommonCallback(std::span<const Callback* const> all);

  Callback callback;
  std::vector<std::vector<double>> data;  ///< Those numbers, for each.
};

}  // namespace credence::stanlib
