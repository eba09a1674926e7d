#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/stanlib/solvers/dormand_prince.h"
#include "core/stanlib/solvers/integrators.h"

namespace credence::stanlib {
namespace {

using namespace dormand_prince;  // NOLINT(google-build-using-namespace)

Value takeStep(const Callback& slope, const Value& inputs) {
  const std::size_t size = slope.resultCount;
  const Value step = elementAt(inputs, 1);
  const Value start = part(inputs, 2, Kind::Vector, {size});
  const Value parameters = part(inputs, 2 + 2 * size, Kind::Vector, {slope.parameterCount});
  std::vector<Value> slopes{part(inputs, 2 + size, Kind::Vector, {size})};
  // The newest slope comes last, since everything waits for it.
  const auto weighted = [&](const double* weights, const Value& factor, std::optional<Value> total) {
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      const Value weight = factor * weights[k];
      if (weights[k] != 0) total = total ? apply<"fma">(weight, slopes[k], *total) : weight * slopes[k];
    }
    return *total;
  };
  Value state;
  for (std::size_t stage = 1; stage < stages; ++stage) {
    state = weighted(tableau[stage], step, start);
    const std::array point{elementAt(inputs, 0) + step * nodes[stage], state, parameters};
    slopes.push_back(flattened(slope(join(point, Kind::Vector, {slope.inputCount()}))));
  }
  const std::array results{state, slopes.back(), weighted(errorWeights, 1.0, {}),
                           weighted(denseWeights, 1.0, {})};
  return join(results, Kind::Vector, {4 * size});
}

}  // namespace

Callback wholeStep(const Callback& slope) {
  Callback step = slope;
  step.function = [slope](Values inputs, Recorder*) { return takeStep(slope, inputs[0]); };
  step.plainCount = 2;
  step.variableCount = 2 + 2 * slope.resultCount;
  step.resultCount = 4 * slope.resultCount;
  std::vector<Cell> inputs;
  step.patterns = {
      abstracted(Value::filled(Kind::Vector, {step.inputCount()}, 0), inputs, [](Cell) { return true; })};
  return step;
}

}  // namespace credence::stanlib
