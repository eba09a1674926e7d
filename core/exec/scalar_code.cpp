#include "core/exec/scalar_code.h"

#include <algorithm>
#include <bit>

#include "core/exec/scalar/writer.h"
#include "core/simd/lanes.h"

namespace credence::exec {

using ir::Cell;
using ir::NodeId;
using scalar::Writer;
using Variable = Writer::Variable;

class ScalarCode::Author {
public:
  Author(const ir::Computation& computation, const Plan& plan, const Work& work)
      : graph_(computation.graph),
        plan_(plan),
        work_(work),
        hasAdjoint_(plan.outputs.empty()),
        slots_{writer_.allocator().memory(plan.slotCount + totalCell + 1), hasAdjoint_},
        firstResults_(graph_.end()) {}

  Writer::Programs run() && {
    std::size_t next = 0;
    auto term = work_.terms.begin();
    for (NodeId id = ir::Graph::parameterNode; id < graph_.end(); ++id) {
      if (next < plan_.instructions.size() && plan_.instructions[next].node == id) ++next;
      if (isScalar(id)) {
        callUpTo(next);
        writeNode(id);
      }
      for (; term != work_.terms.end() && term->first.node() == id; ++term) {
        callUpTo(next);
        total_ = addProduct(total_, writer_.number(term->second), read(term->first));
      }
    }
    callUpTo(next);
    if (total_) writer_.store(slots_, static_cast<std::int32_t>(plan_.slotCount + totalCell), {}, *total_);
    // A check ends the program, and a plan that is trusted goes on, so they come last.
    for (const ir::Check& check : work_.checks) {
      for (std::size_t i = 0; i < check.cells.size; ++i)
        writer_.check(read(check.cells.first + i), check.lower, check.upper, scalar::Outcome::Rejected);
    }
    std::size_t& size = writer_.allocator().resources()->memorySize;
    size = simd::padded(size);
    return std::move(writer_).finish(hasAdjoint_, true);
  }

private:
  /// A block's tables and spare memory grow with its length.
  static constexpr std::size_t opsPerBlock = 1000;

  [[nodiscard]] bool isScalar(NodeId id) const {
    return work_.placements[id].mode == Placement::Mode::Scalars;
  }

  [[nodiscard]] std::int32_t slotOf(Cell cell) const {
    return static_cast<std::int32_t>(work_.places[cell.node()].offset + cell.element());
  }

  Variable read(Cell cell) {
    if (!cell.isReference()) return writer_.number(cell.number());
    if (isScalar(cell.node())) return results_[firstResults_[cell.node()] + cell.element()];
    return writer_.load({slots_.area, hasAdjoint_, true}, slotOf(cell));
  }

  Variable apply(const ops::Op& op, std::span<const Variable> arguments) {
    if (++ops_ % opsPerBlock == 0) {
      const Writer::Label label = writer_.newLabel();
      writer_.jump(label);
      writer_.start(label, 1, false);
    }
    return writer_.apply(op, arguments);
  }

  Variable addProduct(std::optional<Variable> sum, Variable a, Variable b) {
    return sum ? apply(ops::op<"fma">(), std::array{a, b, *sum})
               : apply(ops::op<"multiply">(), std::array{a, b});
  }

  void callUpTo(std::size_t last) {
    const std::size_t first = std::exchange(called_, last);
    if (first == last) return;
    const auto calling = [&](void (Host::*step)(std::size_t, std::size_t)) {
      return [step, first, last, cell = plan_.slotCount + hostCell](double* slots) {
        (std::bit_cast<Host*>(slots[cell])->*step)(first, last);
        return 0.0;
      };
    };
    writer_.callOn(slots_, calling(&Host::runInstructions), calling(&Host::undoInstructions));
  }

  Variable writeRow(NodeId id, std::size_t row) {
    const ops::Op& op = *graph_[id].op;
    const std::span<const ir::Operand> operands = graph_.operands(id);
    arguments_.clear();
    if (op.isElementwise()) {
      for (const ir::Operand operand : operands) arguments_.push_back(read(graph_.cellAt(operand, row)));
      return apply(op, arguments_);
    }
    for (std::size_t k = 0; k < operands.back().size; ++k)
      arguments_.push_back(read(graph_.cellAt(operands.back(), k)));
    if (op.block().scalarForm.kind == ops::ScalarForm::Kind::Sum)
      return apply(ops::op<"sum_of">(), arguments_);
    std::optional<Variable> sum;
    for (std::size_t k = 0; k < arguments_.size(); ++k)
      sum = addProduct(sum, read(graph_.cellAt(operands[0], k * graph_[id].size + row)), arguments_[k]);
    return *sum;
  }

  void writeNode(NodeId id) {
    const Placement& placement = work_.placements[id];
    firstResults_[id] = results_.size();
    for (std::size_t row = 0; row < graph_[id].size; ++row) {
      results_.push_back(writeRow(id, row));
      if (placement.needsSlots)
        writer_.store({slots_.area, hasAdjoint_ && placement.hasAdjoint}, slotOf(Cell(id, row)), {},
                      results_.back());
    }
  }

  const ir::Graph& graph_;
  const Plan& plan_;
  const Work& work_;
  bool hasAdjoint_;
  Writer writer_;
  Writer::Array slots_;
  std::vector<std::size_t> firstResults_;  ///< By node.
  std::vector<Variable> results_;
  std::vector<Variable> arguments_;
  std::optional<Variable> total_;
  std::size_t called_ = 0;
  std::size_t ops_ = 0;
};

ScalarCode::ScalarCode(const ir::Computation& computation, const Plan& plan, const Work& work, bool isNative)
    : slotCount_(plan.slotCount) {
  Writer::Programs programs = Author(computation, plan, work).run();
  adjointShift_ = programs.adjointShift;
  for (const scalar::Block& block : programs.forward.blocks)
    tapeSize_ += static_cast<std::size_t>(block.pushes);
  forward_.emplace(std::move(adjointShift_ > 0 ? programs.forward : programs.plain), isNative);
  if (adjointShift_ > 0) adjoint_.emplace(std::move(programs.carefulAdjoint), isNative);
}

ScalarCode::State::State(const ScalarCode& code, Host& host)
    : code_(code), machine_(*code.forward_->program().resources, {}), tape_(code.tapeSize_) {
  values()[code.slotCount_ + hostCell] = adjoints()[code.slotCount_ + hostCell] =
      std::bit_cast<double>(&host);
}

void ScalarCode::State::backward() {
  double* const own = adjoints() + code_.slotCount_ + totalCell;
  *own = 1;
  try {
    machine_.runOn(*code_.adjoint_, tape_.data() + tape_.size());
  } catch (...) {
    // Only an adjoint that ends leaves its own memory clear.
    std::fill(own, adjoints() + code_.adjointShift_, 0.0);
    throw;
  }
}

}  // namespace credence::exec
