#include "core/stanlib/solvers/machine.h"

#include "core/ir/retracing.h"
#include "core/ops/failure.h"

namespace credence::stanlib {
namespace {

/// Past this many, the oldest path is forgotten.
constexpr std::size_t maxPaths = 1024;

}  // namespace

Machine::Machine(Callback callback, std::size_t directions)
    : callback_(std::move(callback)),
      layout_(RowLayout::single(directions)),
      firstRows_(callback_.variableCount * width_) {
  try {
    paths_.push_back(trace(nullptr));
  } catch (const NeedsPoint&) {  // NOLINT(bugprone-empty-catch): paths are then traced as they are met
  }
}

void Machine::bind(const double* parameters) {
  parameters_ = parameters;
  ready_ = nullptr;
  ++solve_;
}

Machine::Path Machine::trace(const double* point) const {
  Recorder recorder(callback_.inputCount(), {});
  if (point != nullptr) recorder.traceAt({point, callback_.inputCount()});
  std::unique_ptr<Subprogram> program = compileSubprogram(callback_, recorder, layout_);
  auto machine =
      std::make_unique<exec::scalar::Machine>(*program->body.quick.program().resources, callback_.stop);
  return {std::move(program), std::move(machine)};
}

Value Machine::inputs() const {
  const std::size_t variableCount = callback_.variableCount;
  Value all(Kind::Vector, {callback_.inputCount()});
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
    std::copy_n(parameters_, callback_.parameterCount, rows + variableValues);
    path.suitsParameters = path.run(path.program->prelude, nullptr, isTrusted);
  }
  ready_ = path.suitsParameters && !callback_.echoes ? &path : nullptr;
  return path.suitsParameters && path.run(path.program->body, results, isTrusted);
}

void Machine::evaluateSlowly(double* results) {
  if (callback_.stop.stop_requested()) throw Cancelled();
  if (callback_.echoes) callback_(inputs());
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
