#include "core/exec/lowering.h"

#include <numeric>
#include <unordered_set>

#include "core/base/error.h"
#include "core/exec/cell_walk.h"
#include "core/exec/scalar/replay.h"
#include "core/exec/scalar/schedule.h"
#include "core/simd/special.h"

namespace credence::exec {
namespace {

using ir::Cell;
using ir::NodeId;
using ir::Procedure;
using scalar::Writer;
using Form = Procedure::Statement::Form;
using Access = AccessWatcher::Access;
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
           std::optional<std::span<const double>> passes, bool withAdjoint, const Series* series,
           AccessWatcher* watcher)
      : procedure_(procedure),
        graph_(procedure.graph()),
        varying_(varying),
        knownPasses_(passes),
        series_(series),
        watcher_(watcher),
        writer_(series != nullptr ? scalar::widestLanes() : 1),
        exits_(procedure.scopeCount()),
        newestPinned_(graph_.end()) {
    if (withAdjoint) active_.emplace(procedure, Dependence::Sources());
    if (series != nullptr) isExact_ = exactNodes(procedure, varying);
  }

  Lowered run() && {
    for (const Procedure::Array& array : procedure_.arrays()) allocate(array);
    for (std::size_t i = 0; isDataPart() && i < exits_.size(); ++i)
      result_.counters.push_back(writer_.allocator().memory(1));
    if (isDataPart()) result_.innerPasses = writer_.allocator().memory(2);
    if (series_ != nullptr) result_.range = writer_.allocator().memory(2);
    survey();
    lower(procedure_.body());
    result_.arrays = arrays_;
    const std::shared_ptr<scalar::Resources> resources = writer_.allocator().resources();
    result_.programs = std::move(writer_).finish(active_.has_value());
    std::set<std::int32_t> varying;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (varying_.arrays[i]) varying.insert(arrays_[i].area.first);
    }
    if (active_) scalar::addReplay(result_.programs, *resources, std::move(varying));
    Writer::Programs& all = result_.programs;
    if (active_) scalar::interleave(all.adjoint);
    if (!isDataPart())
      scalar::interleave(!active_ ? all.plain : all.replay.blocks.empty() ? all.forward : all.replay);
    return std::move(result_);
  }

private:
  [[nodiscard]] bool isDataPart() const { return !knownPasses_; }

  /// Whether each lane gets a copy of it.
  [[nodiscard]] bool isInLanes(std::size_t id, bool isActive) const {
    const Procedure::Array& array = procedure_.arrays()[id];
    if (series_ == nullptr) return false;
    if (array.role != Role::Input)
      return array.role == Role::Local || series_->states[id].use != Series::Use::Disjoint;
    // Lanes then never add to one adjoint, which is worth the copies if there are few of them for a pass.
    constexpr double passesPerElement = 16;
    constexpr double mostElements = 65536;
    const auto size = static_cast<double>(array.given.size());
    return isActive && size <= mostElements &&
           passesPerElement * (size - 32) <= std::reduce(knownPasses_->begin(), knownPasses_->end());
  }

  void allocate(const Procedure::Array& array) {
    const std::size_t id = arrays_.size();
    const std::size_t size = isDataPart() && varying_.arrays[id] ? 0 : array.given.size();
    const bool isActive = active_ && active_->arrays[id];
    arrays_.push_back(
        array.role == Role::Table
            ? Writer::Array{writer_.allocator().table(ir::numbersOf(array.given.cells().data()), size), false,
                            true}
            : writer_.allocate(size, isActive, array.role == Role::Input, isInLanes(id, isActive)));
  }

  [[nodiscard]] bool isLeftOut(const Statement& statement) const {
    return isDataPart() && varying_.reaches(statement);
  }

  template <class Visit>
  void forEachStatement(const Procedure::Body& body, const Visit& visit) const {
    for (const Statement& statement : body) {
      if (watcher_ == nullptr && isLeftOut(statement)) continue;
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
        if (visit(cell)) forEachInput(graph_, cell, reach);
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

  Variable variableOf(Cell wanted) {
    if (!wanted.isReference()) return writer_.number(wanted.number());
    if (isDataPart() && varying_.reaches(wanted)) return writer_.number(simd::notANumber);
    computeAfterInputs(
        graph_, wanted, [&](Cell cell) { return known_.contains(cell.bits()); },
        [&](Cell cell) { compute(cell); });
    return known_.at(wanted.bits());
  }

  Writer::Array& arrayOf(const Statement& store) {
    return arrays_[static_cast<std::size_t>(store.address.array.number())];
  }

  Variable plus(Variable a, Variable b) { return writer_.apply(ops::op<"add">(), std::array{a, b}); }

  std::optional<Variable> offsetOf(const Procedure::Address& address, const Writer::Array& array) {
    if (address.offset.is(0)) return std::nullopt;
    const Variable offset = variableOf(address.offset);
    result_.indexesByParameters = result_.indexesByParameters || varying_.reaches(address.offset);
    if (!isAheadOfChecks_) return offset;
    const auto lowest = static_cast<double>(-address.element);
    const Variable raised = writer_.apply(ops::op<"fmax">(), std::array{offset, writer_.number(lowest)});
    return writer_.apply(ops::op<"fmin">(),
                         std::array{raised, writer_.number(lowest + writer_.sizeOf(array) - 1)});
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
    if (isNew)
      known->second = writer_.allocate(values.size(), active_ && active_->reaches(cell), false, true);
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
      const bool isQuick = depth_ > 0 && (varying_.reaches(cell) || (series_ != nullptr && !isExact_[id]));
      return learn(cell, op.isElementwise() ? writer_.apply(op, arguments, isQuick)
                                            : writer_.call(procedure_.effectOf(id), arguments));
    }
    std::vector<std::vector<Variable>> operands;
    for (const ir::Operand operand : graph_.operands(id)) operands.push_back(variablesOf(operand));
    std::size_t element = 0;
    for (const Variable result : writer_.applyBlock(op, operands, graph_[id].size))
      learn(Cell(id, element++), result);
  }

  void lower(std::span<const Statement> body) {
    for (const Statement& statement : body) {
      if (watcher_ != nullptr) report(statement);
      if (!isLeftOut(statement)) lower(statement);
    }
  }

  void report(const Procedure::Address& address, Access access, bool isWhole) {
    if (address.array.isReference()) return;
    const auto array = static_cast<Procedure::ArrayId>(address.array.number());
    if (!watcher_->watches(array)) return;
    const double element = isWhole ? simd::notANumber : static_cast<double>(address.element);
    const auto note = [watcher = watcher_, array, access, element](const double* offset) {
      watcher->note(array, access, element + *offset);
      return 0.0;
    };
    writer_.call(note, std::array{variableOf(address.offset)});
  }

  /// Where parameters decide, every path is reported.
  void report(const Statement& statement) {
    if (statement.form == Form::Evaluate) {
      for (auto [load, end] = loaded_.equal_range(statement.value.node()); load != end; ++load)
        report(procedure_.addressOf(load->second), Access::Load, false);
    } else if (statement.form == Form::Store || statement.form == Form::Fill) {
      const bool isCertain = !isDecided_ && !varying_.reaches(statement.address.offset);
      report(statement.address, isCertain ? Access::Store : Access::PossibleStore,
             statement.form == Form::Fill);
    } else if (isLeftOut(statement)) {
      const bool wasDecided = std::exchange(isDecided_, true);
      lower(statement.body);
      lower(statement.otherwise);
      isDecided_ = wasDecided;
    }
  }

  /// Calls `visit` with each state that data decide, and what the series have of it.
  template <class Visit>
  void forEachKnownState(const Series& series, Visit visit) {
    for (std::size_t id = 0; id < arrays_.size(); ++id) {
      if (series.states[id].use == Series::Use::Known) visit(arrays_[id], id);
    }
  }

  void reportPass() {
    forEachKnownState(watcher_->series(), [&](const Writer::Array& array, std::size_t id) {
      std::vector<Variable> values;
      for (std::int32_t i = 0; i < writer_.sizeOf(array); ++i) values.push_back(writer_.load(array, i));
      const auto keep = [&starts = watcher_->series().states[id].starts,
                         size = values.size()](const double* first) {
        starts.insert(starts.end(), first, first + size);
        return 0.0;
      };
      writer_.call(keep, values);
    });
    const auto start = [watcher = watcher_](const double* /*nothing*/) {
      return watcher->startPass() ? 1.0 : 0.0;
    };
    writer_.check(writer_.call(start, {}), 1, 1, scalar::Outcome::Rejected);
  }

  /// A lane takes every so many passes of the range, and leaves when there are no more.
  void lowerSeries(const Statement& loop) {
    const Writer::Array& counter = arrayOf(loop.body[1]);
    const Variable now = writer_.load(counter, 0);
    const Variable last = writer_.load({result_.range, false, true}, 1);
    const Writer::Label pass = writer_.newLabel();
    exits_[loop.scope] = writer_.newLabel();
    writer_.branch(writer_.apply(ops::op<"less">(), std::array{last, now}), *exits_[loop.scope], pass);
    writer_.start(pass, passes_, true);
    lower(loop.body[0]);
    writer_.store(counter, 0, std::nullopt, plus(now, writer_.number(writer_.allocator().lanes())));
    forEachKnownState(*series_, [&](const Writer::Array& array, std::size_t id) {
      const std::vector<double>& starts = series_->states[id].starts;
      const Writer::Array table{writer_.allocator().table(starts.data(), starts.size()), false, true};
      const Variable row = writer_.apply(
          ops::op<"multiply">(),
          std::array{plus(now, writer_.number(-series_->first)), writer_.number(writer_.sizeOf(array))});
      for (std::int32_t i = 0; i < writer_.sizeOf(array); ++i)
        writer_.store(array, i, std::nullopt, writer_.load(table, i, row));
    });
    lower(std::span(loop.body).subspan(2, loop.body.size() - 3));
  }

  void lowerStore(const Statement& statement) {
    const auto id = static_cast<std::size_t>(statement.address.array.number());
    Writer::Array& array = arrays_[id];
    Variable value = variableOf(statement.value);
    if (series_ != nullptr && depth_ == 0) {
      value = plus(writer_.load({result_.range, false, true}, 0), writer_.lane());
    } else if (array.isInLanes && procedure_.arrays()[id].isCounter && writer_.isUniform(value)) {
      // The lanes that are still in a loop have all gone round equally often.
      array = writer_.allocate(1, false, false, false);
    }
    writer_.store(array, static_cast<std::int32_t>(statement.address.element),
                  offsetOf(statement.address, array), value);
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
      case Form::Store:
        return lowerStore(statement);
      case Form::Fill:
        return writer_.fill(arrayOf(statement), statement.value.number());
      case Form::Check:
        if (watcher_ != nullptr || (!isDataPart() && !isDecided_ && !varying_.reaches(statement))) return;
        return check(statement, variableOf(statement.value));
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

  /// Whether running both arms is harmless, and cheaper than a branch that cannot be foreseen.
  [[nodiscard]] bool isBetterChosen(const Statement& branch) {
    constexpr std::size_t fewSteps = 16;
    if (isDataPart() || (series_ == nullptr && !varying_.reaches(branch))) return false;
    std::size_t steps = 0;
    for (const Procedure::Body* arm : {&branch.body, &branch.otherwise}) {
      for (const Statement& one : *arm) {
        if (one.form == Form::Evaluate && isLoad(one.value)) continue;
        // What lanes share, only its owner may put back.
        const bool stores = one.form == Form::Store && one.address.offset.is(0) &&
                            (series_ == nullptr || arrayOf(one).isInLanes);
        if (!stores && one.form != Form::Check) return false;
        ++steps;
      }
      search(*arm, [&](Cell cell) {
        if (known_.contains(cell.bits())) return false;
        const ops::Op& op = *graph_[cell.node()].op;
        const bool isCheap = isLoad(cell) ? procedure_.addressOf(cell).offset.is(0)
                                          : op.elementwise().write != nullptr && !op.definition().isCostly;
        steps += !isCheap ? fewSteps : isLoad(cell) ? 0 : 1;
        return steps < fewSteps;
      });
    }
    return steps < fewSteps;
  }

  /// In an arm that is not taken, a store puts back what was there, and a check gets a value that passes.
  void lowerAsChoices(const Statement& branch) {
    const Variable condition = variableOf(branch.value);
    for (const Procedure::Body* arm : {&branch.body, &branch.otherwise}) {
      for (const Statement& one : *arm) {
        const auto valueOr = [&](Variable other) {
          std::array choice{condition, variableOf(one.value), other};
          if (arm == &branch.otherwise) std::swap(choice[1], choice[2]);
          return writer_.apply(ops::op<"select">(), choice);
        };
        const auto element = static_cast<std::int32_t>(one.address.element);
        if (one.form == Form::Store) {
          writer_.store(arrayOf(one), element, std::nullopt, valueOr(writer_.load(arrayOf(one), element)));
        } else if (one.form == Form::Check) {
          check(one, valueOr(writer_.number(one.domain.lower)));
        } else {
          lower(one);
        }
      }
    }
  }

  void check(const Statement& statement, Variable value) {
    writer_.check(value, statement.domain.lower, statement.domain.upper,
                  statement.isFault ? scalar::Outcome::Fault : scalar::Outcome::Rejected);
  }

  void lowerIf(const Statement& statement) {
    if (isBetterChosen(statement)) return lowerAsChoices(statement);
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

  void countPass(const Statement& loop) {
    const Writer::Array counter{result_.counters[loop.scope]};
    writer_.store(counter, 0, std::nullopt, plus(writer_.load(counter, 0), writer_.number(1)));
    if (!hasVarying_) return;
    const Writer::Array inner{result_.innerPasses};
    const Variable now = depth_ == 0 ? writer_.number(0) : plus(writer_.load(inner, 1), writer_.number(1));
    writer_.store(inner, 1, std::nullopt, now);
    writer_.store(inner, 0, std::nullopt,
                  writer_.apply(ops::op<"fmax">(), std::array{writer_.load(inner, 0), now}));
  }

  void lowerLoop(const Statement& loop) {
    const double outerPasses = passes_;
    passes_ = isDataPart() || isDecided_ ? passes_ * guessedPasses : (*knownPasses_)[loop.scope];
    const Writer::Label head = writer_.newLabel();
    writer_.jump(head);
    writer_.startLoop(head, passes_);
    if (isDataPart()) countPass(loop);
    if (watcher_ != nullptr && depth_ == 0) reportPass();
    depth_++ == 0 && series_ != nullptr ? lowerSeries(loop) : lower(loop.body);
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
  const Series* series_;
  AccessWatcher* watcher_;
  std::vector<bool> isExact_;  ///< By node, with series.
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
  bool hasVarying_ = std::ranges::count(varying_.nodes, true) > 0;
  /// An index may not have been checked, and so must be held within its array.
  bool isAheadOfChecks_ = isDataPart() && hasVarying_;
};

}  // namespace

Lowered lowerDataPart(const Procedure& procedure, const Dependence& varying, AccessWatcher* watcher) {
  return Lowering(procedure, varying, std::nullopt, false, nullptr, watcher).run();
}

Lowered lowerWhole(const Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                   bool withAdjoint, const Series* series) {
  return Lowering(procedure, varying, passes, withAdjoint, series, nullptr).run();
}

}  // namespace credence::exec
