#include "core/stanlib/solvers/callback.h"

#include <fmt/core.h>

#include "core/ops/failure.h"

namespace credence::stanlib {
namespace {

Value instantiated(const Value& pattern, const Value& inputs) {
  const bool hasInputs = std::ranges::any_of(pattern.cells(), &Cell::isReference);
  if (!hasInputs && pattern.recorder() == nullptr) return pattern;
  Value value(pattern.kind(), pattern.shape(), 1, hasInputs ? inputs.recorder() : nullptr);
  std::ranges::transform(pattern.cells(), value.write().begin(),
                         [&](Cell cell) { return cell.isReference() ? inputs.at(cell.element()) : cell; });
  return value;
}

/// Long arguments are usually the same array, which need not be gone through.
template <class Agree>
bool agreeInCells(const Value& a, const Value& b, Agree agree) {
  return a.shape() == b.shape() &&
         (a.cells().data() == b.cells().data() || std::ranges::equal(a.cells(), b.cells(), agree));
}

}  // namespace

Value Callback::operator()(const Value& inputs) const {
  std::vector<Value> arguments;
  for (const Value& pattern : patterns) arguments.push_back(instantiated(pattern, inputs));
  return function(arguments, inputs.recorder());
}

Value Callback::traceOn(Recorder& recorder) const {
  Value results = (*this)(recorder.parameters());
  if (results.size() == resultCount) return results;
  throw Misuse(
      fmt::format("the function returns {} values, but must return {}", results.size(), resultCount));
}

Value abstracted(const Value& value, std::vector<Cell>& inputs, bool (*isInput)(Cell)) {
  if (std::ranges::none_of(value.cells(), isInput)) return value;
  Value pattern(value.kind(), value.shape());
  std::ranges::transform(value.cells(), pattern.write().begin(), [&](Cell cell) {
    if (!isInput(cell)) return cell;
    inputs.push_back(cell);
    return Cell(Graph::parameterNode, inputs.size() - 1);
  });
  return pattern;
}

bool haveEqualCells(const Value& a, const Value& b) {
  return agreeInCells(a, b, std::equal_to());
}

bool areAlike(const Callback& a, const Callback& b, bool withEqualIntegers) {
  return a.varyingCount == b.varyingCount &&
         std::ranges::equal(a.patterns, b.patterns, [&](const Value& x, const Value& y) {
           if (withEqualIntegers && x.kind() == Kind::Int) return haveEqualCells(x, y);
           return agreeInCells(x, y, [](Cell p, Cell q) { return p.isReference() == q.isReference(); });
         });
}

CommonCallback::CommonCallback(std::span<const Callback* const> all) : callback(*all[0]), data(all.size()) {
  for (std::size_t k = 0; k < callback.patterns.size(); ++k) {
    const Value& first = all[0]->patterns[k];
    if (std::ranges::all_of(all,
                            [&](const Callback* one) { return haveEqualCells(one->patterns[k], first); }))
      continue;
    const std::span<Cell> cells = callback.patterns[k].write();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (std::ranges::all_of(all, [&](const Callback* one) { return one->patterns[k].at(i) == cells[i]; }))
        continue;
      cells[i] = Cell(Graph::parameterNode, callback.inputCount());
      ++callback.parameterCount;
      for (std::size_t m = 0; m < all.size(); ++m) data[m].push_back(all[m]->patterns[k].at(i).number());
    }
  }
}

}  // namespace credence::stanlib
