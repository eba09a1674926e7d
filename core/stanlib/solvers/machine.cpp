#include "core/stanlib/solvers/machine.h"

#include <fmt/core.h>

#include <cmath>

#include "core/ir/recorder.h"
#include "core/ir/retracing.h"
#include "core/ops/failure.h"
#include "core/simd/special.h"

namespace credence::stanlib {
namespace {

/// Past this many, the oldest path is forgotten.
constexpr std::size_t maxPaths = 1024;

}  // namespace

Machine::Machine(const Callback& callback, std::size_t directions)
    : callback_(callback),
      width_(widthFor(directions)),
      hasDirections_(directions > 0),
      firstRows_(callback.variableCount * width_) {
  try {
    paths_.push_back(trace(nullptr));
  } catch (const NeedsPoint&) {  // NOLINT(bugprone-empty-catch): paths are then traced as they are met
  }
}

void Machine::bind(const double* parameters, std::optional<std::size_t> firstDirection) {
  parameters_ = parameters;
  firstDirection_ = firstDirection;
  ready_ = nullptr;
  ++solve_;
}

Machine::Path Machine::trace(const double* point) const {
  const std::size_t inputCount = callback_.variableCount + callback_.parameterCount;
  Recorder recorder(inputCount, {});
  if (point != nullptr) recorder.traceAt({point, inputCount});
  const Value results = callback_.body(recorder.parameters());
  if (results.size() != callback_.resultCount) {
    throw Misuse(fmt::format("the function returns {} values, but must return {}", results.size(),
                             callback_.resultCount));
  }
  std::unique_ptr<Subprogram> program = compileSubprogram(
      recorder, results.cells(), {callback_.variableCount, width_, hasDirections_, callback_.isNative});
  auto machine =
      std::make_unique<exec::scalar::Machine>(*program->body.quick.program().resources, callback_.stop);
  return {std::move(program), std::move(machine)};
}

Value Machine::inputs() const {
  const std::size_t variableCount = callback_.variableCount;
  Value all(Kind::Vector, {variableCount + callback_.parameterCount});
  std::size_t i = 0;
  for (Cell& cell : all.write()) {
    const double number = i < variableCount ? rows_[i * width()] : parameters_[i - variableCount];
    cell = Cell::ofAny(number);
    ++i;
  }
  return all;
}

bool Machine::tryPath(std::size_t index, bool isTrusted, double* results) {
  Path& path = paths_[index];
  double* rows = path.machine->memory();
  const std::size_t variableValues = callback_.variableCount * width();
  if (rows != rows_) std::copy_n(rows_, variableValues, rows);
  current_ = index;
  rows_ = rows;
  if (path.solve != solve_) {
    path.solve = solve_;
    for (std::size_t k = 0; k < callback_.parameterCount; ++k) {
      double* row = rows + variableValues + k * width();
      row[0] = parameters_[k];
      if (firstDirection_) row[1 + *firstDirection_ + k] = 1;
    }
    path.suitsParameters = path.run(path.program->prelude, nullptr, isTrusted);
  }
  ready_ = path.suitsParameters && !callback_.echoes ? &path : nullptr;
  return path.suitsParameters && path.run(path.program->body, results, isTrusted);
}

void Machine::evaluateSlowly(double* results) {
  if (callback_.stop.stop_requested()) throw Cancelled();
  if (callback_.echoes) callback_.body(inputs());
  // Paths are met in the order of time, so the next is usually beside the last: try 0, 1, -1, 2, -2 from it.
  const std::size_t count = paths_.size();
  const std::size_t start = current_;
  for (std::size_t tried = 0; tried < count; ++tried) {
    const std::size_t offset = tried % 2 == 1 ? (tried + 1) / 2 : count - tried / 2;
    if (tryPath((start + offset) % count, false, results)) return;
  }
  // Either this is a new path, or tracing throws the reason why a check failed.
  const Value point = inputs();
  ready_ = nullptr;
  paths_.push_back(trace(numbersOf(point.cells().data())));
  tryPath(count, true, results);
  if (count == maxPaths) {
    paths_.erase(paths_.begin());
    --current_;
    ready_ = nullptr;
  }
}

}  // namespace credence::stanlib
