#include "core/exec/series.h"

#include <cmath>
#include <unordered_map>

#include "core/exec/cell_walk.h"
#include "core/ops/algebra.h"

namespace credence::exec {
namespace {

using ir::Cell;
using ir::Procedure;
using Form = Procedure::Statement::Form;
using Statement = Procedure::Statement;
using Use = Series::Use;

/// Up to this size, what data decide is written down for each pass.
constexpr std::size_t fewElements = 8;
/// Of a larger array, an index that parameters decide counts as a dependence.
constexpr std::size_t mostPossibleElements = 256;

template <class Visit>
void forEachStatement(const Procedure::Body& body, const Visit& visit) {
  for (const Statement& statement : body) {
    visit(statement);
    forEachStatement(statement.body, visit);
    forEachStatement(statement.otherwise, visit);
  }
}

/// Whether what is loaded from an array only goes, by way of sums, back to where it came from.
class TotalFinder {
public:
  TotalFinder(const Procedure& procedure, Procedure::ArrayId array)
      : procedure_(procedure), graph_(procedure.graph()), array_(array) {}

  bool run() && {
    forEachStatement(procedure_.body(), [&](const Statement& statement) {
      if (statement.form == Form::Evaluate && graph_[statement.value.node()].op == &Procedure::loadOp())
        return;
      const Procedure::Address& to = statement.address;
      const std::optional<Cell> load = loadIn(statement.value);
      const bool stores =
          (statement.form == Form::Store || statement.form == Form::Fill) && to.array.is(array_);
      isUsed_ = loadIn(to.offset) || stores != load.has_value() || isUsed_;
      if (!load) return;
      isAddedTo_ = true;
      const Procedure::Address from = procedure_.addressOf(*load);
      isUsed_ = isUsed_ || from.element != to.element || from.offset.bits() != to.offset.bits();
    });
    return isAddedTo_ && !isUsed_;
  }

private:
  /// Its inputs are known.
  std::optional<Cell> find(Cell cell) {
    const ops::Op* op = graph_[cell.node()].op;
    std::optional<Cell> found;
    forEachInput(graph_, cell, [&](Cell input) {
      const std::optional<Cell> load = loads_.at(input.bits());
      if (!load) return;
      const bool adds =
          op == &ops::op<"add">() || op == &ops::op<"sum_of">() ||
          (op == &ops::op<"subtract">() &&
           graph_.cellAt(graph_.operands(cell.node())[0], cell.element()).bits() == input.bits());
      isUsed_ = isUsed_ || !adds || found;
      found = load;
    });
    return op == &Procedure::loadOp() && procedure_.addressOf(cell).array.is(array_) ? cell : found;
  }

  /// The load of the array that the cell adds something to.
  std::optional<Cell> loadIn(Cell wanted) {
    if (!wanted.isReference()) return std::nullopt;
    computeAfterInputs(
        graph_, wanted, [&](Cell cell) { return loads_.contains(cell.bits()); },
        [&](Cell cell) { loads_.emplace(cell.bits(), find(cell)); });
    return loads_.at(wanted.bits());
  }

  const Procedure& procedure_;
  const ir::Graph& graph_;
  Procedure::ArrayId array_;
  bool isAddedTo_ = false;
  bool isUsed_ = false;
  std::unordered_map<std::uint64_t, std::optional<Cell>> loads_;
};

/// The loop, if the procedure is no more than one that counts from a number and has one way out.
Series loopOf(const Procedure& procedure) {
  Series series;
  std::vector<const Statement*> parts;
  for (const Statement& statement : procedure.body()) {
    if (statement.form != Form::Evaluate) parts.push_back(&statement);
  }
  if (parts.size() != 2 || parts[0]->value.isReference() || parts[1]->form != Form::Loop)
    return {"parameters decide whether it runs, or how often"};
  series.first = parts[0]->value.number();
  series.loop = parts[1];
  std::size_t exits = 0;
  bool hasEffects = false;
  forEachStatement(procedure.body(), [&](const Statement& statement) {
    exits += statement.form == Form::Leave && statement.scope == series.loop->scope ? 1 : 0;
    hasEffects = hasEffects || (statement.form == Form::Evaluate &&
                                procedure.graph()[statement.value.node()].op != &Procedure::loadOp());
  });
  if (hasEffects) return {"it draws random numbers"};
  const Statement& last = series.loop->body.back();
  const bool endsLast = last.form == Form::If && last.otherwise.empty() && last.body.size() == 1 &&
                        last.body[0].form == Form::Leave && last.body[0].scope == series.loop->scope;
  return exits == 1 && endsLast ? series : Series{"an iteration may end it"};
}

}  // namespace

void AccessWatcher::watch(ArrayId array, std::size_t size) {
  elements_[array].resize(size);
  series_.states[array].lastWriters.resize(size);
}

bool AccessWatcher::startPass() {
  ++pass_;
  // A single number is watched only if it is no total.
  return std::ranges::none_of(carrying_, [&](ArrayId array) { return elements_[array].size() == 1; });
}

void AccessWatcher::note(ArrayId array, Access access, std::size_t index) {
  Element& element = elements_[array][index];
  Series::State& state = series_.states[array];
  const bool isOthers = element.writer != 0 && element.writer != pass_;
  if (isOthers && access != Access::Store) carrying_.insert(array);
  if (access == Access::Load) {
    if (element.certainWriter != pass_ && element.firstReader == 0) element.firstReader = pass_;
    return;
  }
  if (element.firstReader != 0 && element.firstReader != pass_) carrying_.insert(array);
  if (isOthers) state.use = Use::Private;
  if (access == Access::Store) element.certainWriter = pass_;
  element.writer = pass_;
  state.lastWriters[index] = pass_ - 1;
}

void AccessWatcher::note(ArrayId array, Access access, double element) {
  const std::size_t size = elements_[array].size();
  // An index on a path that is never taken may lie anywhere.
  if (element >= 0 && element < static_cast<double>(size))
    note(array, access, static_cast<std::size_t>(element));
  if (!std::isnan(element)) return;
  if (size > mostPossibleElements && access != Access::Store) carrying_.insert(array);
  for (std::size_t index = 0; index < size && !carries(array); ++index) note(array, access, index);
  // A whole array can be filled for one lane only if that has its own.
  if (access != Access::Load) series_.states[array].use = Use::Private;
}

std::vector<bool> exactNodes(const Procedure& procedure, const Dependence& varying) {
  const ir::Graph& graph = procedure.graph();
  std::vector<bool> isExact(graph.end());
  const auto mark = [&](Cell cell) {
    if (cell.isReference() && !varying.reaches(cell)) isExact[cell.node()] = true;
  };
  forEachStatement(procedure.body(), [&](const Statement& statement) {
    mark(statement.address.offset);
    if (statement.form != Form::Store || !varying.reaches(statement)) mark(statement.value);
  });
  for (ir::NodeId id = graph.end() - 1; id > ir::Graph::parameterNode; --id) {
    const ops::Op* op = graph[id].op;
    const ops::Course course = op != nullptr ? ops::courseOf(*op) : ops::Course::Unknown;
    if (isExact[id] || op == &Procedure::loadOp() || course == ops::Course::Jumps ||
        course == ops::Course::Selects)
      graph.forEachInput(id, [&](ir::NodeId input) { mark({input, 0}); });
  }
  return isExact;
}

Series findSeries(const Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                  const std::function<void(AccessWatcher&)>& run) {
  Series series = loopOf(procedure);
  if (!series.obstacle.empty()) return series;
  if (varying.scopes[series.loop->scope]) return {"parameters decide whether it runs, or how often"};
  series.count = static_cast<std::size_t>(passes[series.loop->scope]);
  if (series.count < Series::fewest) return {"it has too few iterations"};
  const std::vector<Procedure::Array>& arrays = procedure.arrays();
  series.states.resize(arrays.size());
  AccessWatcher watcher(series);
  bool needsRun = false;
  for (Procedure::ArrayId i = 0; i < arrays.size(); ++i) {
    const std::size_t size = arrays[i].given.size();
    if (arrays[i].role != Procedure::Array::Role::State) continue;
    if (size == 1 && TotalFinder(procedure, i).run()) {
      series.states[i].use = Use::Accumulated;
      continue;
    }
    needsRun = true;
    if (size <= fewElements && !varying.arrays[i]) {
      series.states[i].use = Use::Known;
    } else {
      watcher.watch(i, size);
    }
  }
  if (needsRun) run(watcher);
  for (Procedure::ArrayId i = 0; i < arrays.size(); ++i) {
    if (!watcher.carries(i)) continue;
    if (!TotalFinder(procedure, i).run()) return {"an iteration uses a value that another one assigns"};
    series.states[i] = {Use::Accumulated};
  }
  return series;
}

}  // namespace credence::exec
