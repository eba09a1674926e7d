#include "core/exec/lowering.h"
#include "core/base/error.h"

#include <unordered_set>

namespace credence::exec {
namespace {

using ir::Cell;
using ir::NodeId;
using ir::Procedure;
using scalar::Writer;
using Form = Procedure::Statement::Form;
using Role = Procedure::Array::Role;
using Statement = Procedure::Statement;
using Variable = Writer::Variable;

/// Of a loop that parameters end.
constexpr double guessedPasses = 16;

/// An expression is computed where a statement first needs it, or before the loops that do not change it.
class Lowering {
public:
  /// With no `passes`, for the data part.
  Lowering(const Procedure& procedure, const Dependence& varying,
           std::optional<std::span<const double>> passes, bool withAdjoint)
      : procedure_(procedure),
        graph_(procedure.graph()),
        varying_(varying),
        knownPasses_(passes),
        exits_(procedure.scopeCount()),
        newestPinned_(graph_.end()) {
    if (withAdjoint) active_.emplace(procedure, Dependence::Sources());
  }

  Lowered run() && {
    for (const Procedure::Array& array : procedure_.arrays()) allocate(array);
    for (std::size_t i = 0; isDataPart() && i < exits_.size(); ++i)
      result_.counters.push_back(writer_.allocator().memory(1));
    survey();
    lower(procedure_.body());
    result_.programs = std::move(writer_).finish(active_.has_value());
    return std::move(result_);
  }

private:
  [[nodiscard]] bool isDataPart() const { return !knownPasses_; }

  void allocate(const Procedure::Array& array) {
    const std::size_t size = array.given.size();
    scalar::Allocator& allocator = writer_.allocator();
    const bool isLeftOut = isDataPart() && varying_.arrays[arrays_.size()];
    result_.arrays.push_back(array.role == Role::Table
                                 ? allocator.table(ir::numbersOf(array.given.cells().data()), size)
                                 : allocator.memory(isLeftOut ? 0 : size));
    arrays_.push_back(
        {result_.arrays.back(), active_ && active_->arrays[arrays_.size()], array.role < Role::State});
  }

  template <class Visit>
  void forEachInput(Cell cell, Visit visit) const {
    const ops::Op& op = *graph_[cell.node()].op;
    for (const ir::Operand operand : graph_.operands(cell.node())) {
      const std::size_t first = op.isElementwise() ? cell.element() : 0;
      const std::size_t end = op.isElementwise() ? first + 1 : operand.size;
      for (std::size_t row = first; row < end; ++row) {
        if (const Cell input = graph_.cellAt(operand, row); input.isReference()) visit(input);
      }
    }
  }

  template <class Visit>
  void forEachStatement(const Procedure::Body& body, const Visit& visit) const {
    for (const Statement& statement : body) {
      if (isDataPart() && varying_.reaches(statement)) continue;
      visit(statement);
      forEachStatement(statement.body, visit);
      forEachStatement(statement.otherwise, visit);
    }
  }

  /// Goes through the cells that the statements need, and on to the inputs of those for which `visit` is
  /// true.
  template <class Visit>
  void search(const Procedure::Body& body, Visit visit) const {
    std::unordered_set<std::uint64_t> seen;
    std::vector<Cell> pending;
    const auto reach = [&](Cell cell) {
      if (cell.isReference() && seen.insert(cell.bits()).second) pending.push_back(cell);
    };
    forEachStatement(body, [&](const Statement& statement) {
      if (statement.form != Form::Evaluate || !isLoad(statement.value)) reach(statement.value);
      reach(statement.address.offset);
      while (!pending.empty()) {
        const Cell cell = pending.back();
        pending.pop_back();
        if (visit(cell)) forEachInput(cell, reach);
      }
    });
  }

  [[nodiscard]] bool isLoad(Cell cell) const { return graph_[cell.node()].op == &Procedure::loadOp(); }

  void survey() {
    forEachStatement(procedure_.body(), [&](const Statement& statement) {
      if (statement.form == Form::Evaluate) newestPinned_[statement.value.node()] = statement.value.node();
    });
    for (NodeId id = 1; id < graph_.end(); ++id) {
      graph_.forEachInput(
          id, [&](NodeId input) { newestPinned_[id] = std::max(newestPinned_[id], newestPinned_[input]); });
    }
    search(procedure_.body(), [&](Cell cell) {
      if (isLoad(cell)) loaded_.emplace(cell.node(), cell);
      return true;
    });
  }

  void learn(Cell cell, Variable variable) {
    known_.emplace(cell.bits(), variable);
    learnt_.push_back(cell);
  }

  /// Forgets what was computed on a path that need not be taken.
  void forgetFrom(std::size_t count) {
    for (; learnt_.size() > count; learnt_.pop_back()) known_.erase(learnt_.back().bits());
  }

  /// With a stack of its own, since a chain of ops can be very long.
  Variable variableOf(Cell wanted) {
    if (!wanted.isReference()) return writer_.number(wanted.number());
    for (std::vector<Cell> pending{wanted}; !pending.empty();) {
      const Cell cell = pending.back();
      const auto count = std::ssize(pending);
      if (!known_.contains(cell.bits())) {
        forEachInput(cell, [&](Cell input) {
          if (!known_.contains(input.bits())) pending.push_back(input);
        });
        std::reverse(pending.begin() + count, pending.end());
        if (std::ssize(pending) > count) continue;
        compute(cell);
      }
      pending.pop_back();
    }
    return known_.at(wanted.bits());
  }

  std::optional<Variable> offsetOf(const Procedure::Address& address, const Writer::Array& array) {
    if (address.offset.is(0)) return std::nullopt;
    const Variable offset = variableOf(address.offset);
    result_.indexesByParameters = result_.indexesByParameters || varying_.reaches(address.offset);
    if (!isAheadOfChecks_) return offset;
    const auto lowest = static_cast<double>(-address.element);
    const Variable raised = writer_.apply(ops::op<"fmax">(), std::array{offset, writer_.number(lowest)});
    return writer_.apply(ops::op<"fmin">(), std::array{raised, writer_.number(lowest + array.area.size - 1)});
  }

  std::vector<Variable> variablesOf(ir::Operand operand) {
    std::vector<Variable> variables;
    for (std::size_t row = 0; row < operand.size; ++row)
      variables.push_back(variableOf(graph_.cellAt(operand, row)));
    return variables;
  }

  void copy(Cell cell) {
    const std::vector<Variable> values = variablesOf(graph_.operands(cell.node())[0]);
    const auto [known, isNew] = copies_.try_emplace(cell.node());
    if (isNew) known->second = {writer_.allocator().memory(values.size()), active_ && active_->reaches(cell)};
    std::int32_t element = 0;
    for (const Variable value : values) writer_.store(known->second, element++, std::nullopt, value);
    learn(cell, values[0]);
  }

  /// Its inputs are known.
  void compute(Cell cell) {
    const NodeId id = cell.node();
    const ops::Op& op = *graph_[id].op;
    CREDENCE_ASSERT(newestPinned_[id] != id || id == evaluated_);
    if (&op == &Procedure::copyOp()) return copy(cell);
    if (isLoad(cell)) {
      const Procedure::Address address = procedure_.addressOf(cell);
      const Writer::Array& array = address.array.isReference()
                                       ? copies_.at(address.array.node())
                                       : arrays_[static_cast<std::size_t>(address.array.number())];
      return learn(cell,
                   writer_.load(array, static_cast<std::int32_t>(address.element), offsetOf(address, array)));
    }
    const bool isCostly = !op.isElementwise() || op.definition().isCostly;
    if (varying_.reaches(cell)) (isCostly ? result_.costlyOps : result_.cheapOps) += passes_;
    if (op.isElementwise() || &op == &Procedure::effectOp()) {
      std::vector<Variable> arguments;
      for (const ir::Operand operand : graph_.operands(id))
        arguments.push_back(variableOf(graph_.cellAt(operand, cell.element())));
      return learn(cell, op.isElementwise() ? writer_.apply(op, arguments)
                                            : writer_.call(procedure_.effectOf(id), arguments));
    }
    std::vector<std::vector<Variable>> operands;
    for (const ir::Operand operand : graph_.operands(id)) operands.push_back(variablesOf(operand));
    std::size_t element = 0;
    for (const Variable result : writer_.applyBlock(op, operands, graph_[id].size))
      learn(Cell(id, element++), result);
  }

  void lower(const Procedure::Body& body) {
    for (const Statement& statement : body) {
      if (!isDataPart() || !varying_.reaches(statement)) lower(statement);
    }
  }

  void lower(const Statement& statement) {
    switch (statement.form) {
      case Form::Evaluate:
        evaluated_ = statement.value.node();
        if (!isLoad(statement.value)) variableOf(statement.value);
        for (auto [load, end] = loaded_.equal_range(statement.value.node()); load != end; ++load)
          variableOf(load->second);
        evaluated_ = 0;
        return;
      case Form::Store: {
        const Writer::Array& array = arrays_[static_cast<std::size_t>(statement.address.array.number())];
        const Variable value = variableOf(statement.value);
        return writer_.store(array, static_cast<std::int32_t>(statement.address.element),
                             offsetOf(statement.address, array), value);
      }
      case Form::Fill:
        return writer_.fill(arrays_[static_cast<std::size_t>(statement.address.array.number())],
                            statement.value.number());
      case Form::Check:
        if (!isDataPart() && !isDecided_ && !varying_.reaches(statement)) return;
        return writer_.check(variableOf(statement.value), statement.domain.lower, statement.domain.upper,
                             statement.isFault ? scalar::Outcome::Fault : scalar::Outcome::Rejected);
      case Form::Leave:
        if (!exits_[statement.scope]) exits_[statement.scope] = writer_.newLabel();
        writer_.jump(*exits_[statement.scope]);
        return writer_.start(writer_.newLabel(), 0, depth_ > 0);
      default: {
        const bool wasDecided = std::exchange(isDecided_, isDecided_ || varying_.reaches(statement));
        statement.form == Form::If ? lowerIf(statement) : lowerScope(statement);
        isDecided_ = wasDecided;
      }
    }
  }

  void lowerIf(const Statement& statement) {
    const std::array arms{writer_.newLabel(), writer_.newLabel()};
    const Writer::Label after = writer_.newLabel();
    writer_.branch(variableOf(statement.value), arms[0], arms[1]);
    const std::size_t count = learnt_.size();
    passes_ /= 2;
    for (const Writer::Label arm : arms) {
      writer_.start(arm, passes_, depth_ > 0);
      lower(arm == arms[0] ? statement.body : statement.otherwise);
      writer_.jump(after);
      forgetFrom(count);
    }
    writer_.start(after, passes_ *= 2, depth_ > 0);
  }

  void hoist(const Statement& loop) {
    const bool wasAhead = std::exchange(isAheadOfChecks_, true);
    search(loop.body, [&](Cell cell) {
      if (newestPinned_[cell.node()] >= loop.firstNode) return true;
      variableOf(cell);
      return false;
    });
    isAheadOfChecks_ = wasAhead;
  }

  void lowerLoop(const Statement& loop) {
    const double outerPasses = passes_;
    passes_ = isDataPart() || isDecided_ ? passes_ * guessedPasses : (*knownPasses_)[loop.scope];
    const Writer::Label head = writer_.newLabel();
    writer_.jump(head);
    writer_.startLoop(head, passes_);
    if (isDataPart()) {
      const Writer::Array counter{result_.counters[loop.scope]};
      writer_.store(counter, 0, std::nullopt,
                    writer_.apply(ops::op<"add">(), std::array{writer_.load(counter, 0), writer_.number(1)}));
    }
    ++depth_;
    lower(loop.body);
    --depth_;
    writer_.jump(head);
    writer_.start(writer_.newLabel(), 0, depth_ > 0);
    passes_ = outerPasses;
  }

  void lowerScope(const Statement& statement) {
    if (statement.form == Form::Loop) hoist(statement);
    const std::size_t count = learnt_.size();
    statement.form == Form::Loop ? lowerLoop(statement) : lower(statement.body);
    const std::optional<Writer::Label> exit = exits_[statement.scope];
    if (exit || statement.form == Form::Loop) forgetFrom(count);
    if (!exit) return;
    writer_.jump(*exit);
    writer_.start(*exit, passes_, depth_ > 0);
  }

  const Procedure& procedure_;
  const ir::Graph& graph_;
  const Dependence& varying_;
  std::optional<Dependence> active_;
  std::optional<std::span<const double>> knownPasses_;
  Writer writer_;
  Lowered result_;
  std::vector<Writer::Array> arrays_;
  std::map<NodeId, Writer::Array> copies_;
  std::vector<std::optional<Writer::Label>> exits_;  ///< By scope.
  std::vector<NodeId> newestPinned_;                 ///< By node: of those that it is computed from.
  std::multimap<NodeId, Cell> loaded_;               ///< The cells of loads that are needed.
  std::unordered_map<std::uint64_t, Variable> known_;
  std::vector<Cell> learnt_;
  NodeId evaluated_ = 0;  ///< The pinned node whose turn it is.
  double passes_ = 1;
  int depth_ = 0;
  bool isDecided_ = false;  ///< What varies decides whether this place is reached.
  /// An index may not have been checked, and so must be held within its array.
  bool isAheadOfChecks_ = isDataPart() && std::ranges::count(varying_.nodes, true) > 0;
};

}  // namespace

Lowered lowerDataPart(const Procedure& procedure, const Dependence& varying) {
  return Lowering(procedure, varying, std::nullopt, false).run();
}

Lowered lowerWhole(const Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                   bool withAdjoint) {
  return Lowering(procedure, varying, passes, withAdjoint).run();
}

}  // namespace credence::exec
