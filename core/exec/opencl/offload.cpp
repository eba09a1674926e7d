#include "core/exec/opencl/offload.h"

#include <array>
#include <map>

#include "core/base/error.h"
#include "core/exec/opencl/kernel.h"
#include "core/exec/opencl/launcher.h"
#include "core/passes/rewriter.h"
#include "core/simd/special.h"

namespace credence::exec::opencl {
namespace {

using ir::Cell;
using ir::NodeId;

/// From the stages' inputs to a status and each stage's total. The status is 1 for a rejection, and -1 for a
/// point that needs the CPU. The launch that finds the totals finds their gradients too.
class DeviceOp : public ops::Op {
public:
  DeviceOp(const device::Context& context, std::vector<Stage> stages)
      : Op(definitionOfAll(), {}),
        launcher_(context, std::move(stages)),
        batcher_(launcher_.mostRequests(), [this](auto requests) { launcher_.launch(requests); }) {}

  [[nodiscard]] ir::Cells inputs() const { return launcher_.inputs(); }

private:
  class State : public ops::BlockState {
  public:
    explicit State(const DeviceOp& op)
        : batcher_(op.batcher_), firstSums_(op.launcher_.firstSums()), sums_(firstSums_.back()) {}

    void forward(ops::KernelArguments arguments, double* results) override {
      batcher_.submit({arguments[0].values, sums_.data()});
      double status = 0;
      for (std::size_t stage = 0; stage + 1 < firstSums_.size(); ++stage) {
        status += sums_[firstSums_[stage] + Kernel::statusSum];
        results[1 + stage] = sums_[firstSums_[stage] + Kernel::totalSum];
      }
      results[0] = status == 0 ? 0 : status == simd::infinity ? 1 : -1;
    }

    void backward(ops::KernelArguments arguments, const double* adjoints) override {
      double* to = arguments[0].adjoints;
      for (std::size_t stage = 0; stage + 1 < firstSums_.size(); ++stage) {
        const double adjoint = adjoints[1 + stage];
        for (std::size_t i = firstSums_[stage] + Kernel::firstAdjointSum; i < firstSums_[stage + 1]; ++i)
          *to++ += adjoint == 0 ? 0 : adjoint * sums_[i];
      }
    }

  private:
    Batcher& batcher_;
    const std::vector<Stage::Index>& firstSums_;
    std::vector<double> sums_;
  };

  static const ops::OpDefinition& definitionOfAll() {
    static const ops::OpDefinition definition{
        .name = "device",
        .arity = 1,
        .block = {.makeState = [](const Op& op, bool /*hasAdjoint*/) -> std::unique_ptr<ops::BlockState> {
          return std::make_unique<State>(static_cast<const DeviceOp&>(op));
        }}};
    return definition;
  }

  Launcher launcher_;
  mutable Batcher batcher_;
};

/// By node: whether the CPU computes it, given the inputs that the device needs and the sums that it finds.
std::vector<bool> nodesLeft(const ir::Computation& computation, ir::Cells inputs,
                            const std::vector<bool>& isSummed) {
  std::vector<bool> isLeft(computation.graph.end());
  for (const ir::Check& check : computation.checks) isLeft[check.cells.first.node()] = true;
  for (const Cell input : inputs) {
    if (input.isReference()) isLeft[input.node()] = true;
  }
  for (NodeId id = computation.graph.end() - 1; id > 0; --id) {
    isLeft[id] = (isLeft[id] || !computation.weights[id].empty()) && !isSummed[id];
    if (isLeft[id]) computation.graph.forEachInput(id, [&](NodeId input) { isLeft[input] = true; });
  }
  return isLeft;
}

}  // namespace

std::shared_ptr<const ops::Op> offload(ir::Computation& computation, std::vector<Stage> stages,
                                       const device::Context& context) {
  const ir::Graph& graph = computation.graph;
  std::map<NodeId, std::vector<std::size_t>> resultsFor;  // By sum; under 0, for the target.
  std::vector<bool> isLate(graph.end());                  // It needs one of them.
  for (std::size_t i = 0; i < stages.size(); ++i) {
    resultsFor[stages[i].sum].push_back(1 + i);
    isLate[stages[i].sum] = true;
  }
  const std::size_t size = 1 + stages.size();
  const auto op = std::make_shared<DeviceOp>(context, std::move(stages));
  const std::vector<bool> isLeft = nodesLeft(computation, op->inputs(), isLate);

  passes::Rewriter rewriter(computation, {});
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (!isLeft[id]) continue;
    graph.forEachInput(id, [&](NodeId input) { isLate[id] = isLate[id] || isLate[input]; });
    if (!isLate[id] && graph[id].op != nullptr) rewriter.copy(id);
  }
  std::vector<Cell> inputs;
  for (const Cell input : op->inputs()) {
    CREDENCE_ASSERT(!input.isReference() || !isLate[input.node()]);
    inputs.push_back(rewriter.translate(input));
  }
  const Cell status(rewriter.graph().apply(*op, std::array{rewriter.graph().operandFor(inputs)}, size), 0);
  for (const auto& [sum, results] : resultsFor) {
    if (sum == 0) continue;
    std::vector<ir::Operand> parts;
    for (const std::size_t result : results) parts.push_back({status + result});
    rewriter.move(sum, parts.size() == 1 ? parts[0].first
                                         : Cell(rewriter.graph().apply(ops::op<"sum_of">(), parts, 1), 0));
  }
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (isLeft[id] && isLate[id] && graph[id].op != nullptr) rewriter.copy(id);
  }
  computation = std::move(rewriter).finish();
  for (const std::size_t result : resultsFor[0]) computation.addTerm(status + result, 1);
  computation.checks.push_back(
      {.cells = {status}, .upper = simd::infinity, .signal = ir::Check::Signal::Fault});
  computation.checks.push_back({.cells = {status}, .lower = -simd::infinity});
  return op;
}

}  // namespace credence::exec::opencl
