#include "core/model/hierarchy/coefficients.h"

#include <cmath>

#include "core/exec/workspace.h"
#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/passes/slice.h"

namespace credence::model {
namespace {

using ir::Cell;

/// Records a computation again, on just these of its inputs, and returns its outputs.
std::vector<Cell> replay(const ir::Computation& source, std::span<const std::uint32_t> inputs,
                         ir::Graph& graph) {
  std::vector<ir::NodeId> moved(source.graph.end());
  const auto translate = [&](Cell cell) {
    if (!cell.isReference()) return cell;
    if (cell.node() != ir::Graph::parameterNode) return Cell(moved[cell.node()], cell.element());
    const auto position = std::ranges::lower_bound(inputs, cell.element()) - inputs.begin();
    return Cell(cell.node(), static_cast<std::size_t>(position));
  };
  for (ir::NodeId id = 1; id < source.graph.end(); ++id) {
    if (source.graph[id].op == nullptr) continue;
    std::vector<ir::Operand> operands;
    for (const ir::Operand operand : source.graph.operands(id)) {
      std::vector<Cell> cells(operand.size);
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = translate(source.graph.cellAt(operand, i));
      operands.push_back(graph.operandFor(cells));
    }
    moved[id] = graph.apply(*source.graph[id].op, operands, source.graph[id].size);
  }
  std::vector<Cell> outputs = source.outputs;
  std::ranges::transform(outputs, outputs.begin(), translate);
  return outputs;
}

std::shared_ptr<const exec::Plan> planOf(ir::Computation& computation, const passes::Passes& passes) {
  passes::optimise(computation, passes);
  return std::make_shared<exec::Plan>(exec::makePlan(computation, {.isNative = passes.native}));
}

constexpr double largest = 1e100;

bool isUsable(double value) {
  return std::abs(value) < largest;
}

}  // namespace

Coefficients::Coefficients(const ir::Graph& graph, ir::Cells cells, const passes::Passes& passes)
    : inputs_(passes::inputsOf(graph, cells)), size_(cells.size()) {
  const ir::Computation sliced = passes::slice(graph, cells, passes);
  ir::Graph own(inputs_.size(), true);
  std::vector<Cell> outputs = replay(sliced, inputs_, own);
  ir::Computation values(std::move(own));
  values.outputs = std::move(outputs);
  values_ = planOf(values, passes);

  ir::Recorder recorder(inputs_.size() + size_, {});
  const ir::Value products = ir::vectorOfCells(replay(sliced, inputs_, recorder.graph()), &recorder) *
                             ir::part(recorder.parameters(), inputs_.size(), ir::Kind::Vector, {size_});
  ir::Computation sum(std::move(recorder.graph()));
  for (const Cell product : products.cells()) sum.addTerm(product, 1);
  weightedSum_ = planOf(sum, passes);
}

double Coefficients::estimatedNanoseconds() const {
  return 1.5 * weightedSum_->estimatedNanoseconds;
}

Coefficients::Evaluator::Evaluator(const Coefficients& coefficients)
    : source_(coefficients),
      forward_(std::make_unique<exec::Workspace>(source_.values_)),
      backward_(std::make_unique<exec::Workspace>(source_.weightedSum_)),
      arguments_(source_.inputs_.size() + source_.size_),
      results_(source_.size_),
      values_(source_.size_),
      slopes_(arguments_.size()) {}

Coefficients::Evaluator::Evaluator(Evaluator&&) noexcept = default;
Coefficients::Evaluator::~Evaluator() = default;

void Coefficients::Evaluator::evaluate(std::span<const double> point) {
  std::ranges::transform(source_.inputs_, arguments_.begin(), [&](std::uint32_t i) { return point[i]; });
  forward_->outputs(arguments_, results_);
  std::ranges::transform(results_, values_.begin(),
                         [](double x) { return std::isnan(x) ? 1 : std::clamp(x, -largest, largest); });
  std::fill_n(adjoints(), values_.size(), 0.0);
}

void Coefficients::Evaluator::pullBack(std::span<double> gradient) {
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (!isUsable(results_[i])) adjoints()[i] = 0;
  }
  backward_->target(arguments_, slopes_);
  for (std::size_t i = 0; i < source_.inputs_.size(); ++i) gradient[source_.inputs_[i]] += slopes_[i];
}

}  // namespace credence::model
