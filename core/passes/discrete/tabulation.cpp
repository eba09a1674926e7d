#include "core/passes/discrete/tabulation.h"

#include <optional>

#include "core/ir/apply.h"
#include "core/ops/algebra.h"
#include "core/passes/discrete/thresholds.h"
#include "core/simd/lanes.h"
#include "core/simd/special.h"

namespace credence::passes::discrete {
namespace {

using ir::Cell;
using ir::Graph;
using ir::NodeId;
using ir::Operand;

/// With so many rows, each entry of their tables is a node of its own, whose operands are often broadcast.
constexpr std::size_t manyRows = 8;

/// The operand that decides a product alone, like the zero of z * x, which switches a term off.
std::optional<Cell> absorbingEntry(const ops::Op& op) {
  const auto pairs = ops::distributivePairs();
  const auto pair = std::ranges::find(pairs, &op, &ops::DistributivePair::multiply);
  return pair == pairs.end() ? std::nullopt : std::optional(Cell(ops::monoidOf(*pair->add).unit));
}

const ops::Selector* findSelector(const ops::Op& op) {
  const auto selectors = ops::selectors();
  const auto found = std::ranges::find(selectors, &op, &ops::Selector::op);
  return found == selectors.end() ? nullptr : &*found;
}

/// Gives a number for each entry that needs no continuous parameter, whichever others are computed with it.
/// That shows which states the data rule out.
void applyToEntries(const ops::Op& op, ir::Recorder& recorder, std::span<const ir::Cells> rows,
                    std::span<Cell> results) {
  ir::applyToRows(op, &recorder, rows, results);
  const std::optional<Cell> zero = absorbingEntry(op);
  const ops::Selector* selector = findSelector(op);
  std::vector<ir::Cells> entry(rows.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].isReference()) continue;
    if (std::ranges::none_of(rows, [&](ir::Cells row) { return row[i].isReference(); })) {
      std::ranges::transform(rows, entry.begin(), [&](ir::Cells row) { return row.subspan(i, 1); });
      ir::fold(op, entry, results.subspan(i, 1));
    } else if (zero && (rows[0][i].is(zero->number()) || rows[1][i].is(zero->number()))) {
      results[i] = *zero;
    } else if (selector != nullptr && !rows[0][i].isReference()) {
      const std::size_t k = selector->position(rows[0][i].number());
      if (k > 0 && k < rows.size() && !rows[k][i].isReference()) results[i] = rows[k][i];
    }
  }
}

/// Applies the op once to each distinct row, if these are few. Equal entries are then the same cell.
bool applyToDistinct(const ops::Op& op, ir::Recorder& recorder, std::span<const std::vector<Cell>> inputs,
                     std::span<Cell> results) {
  ir::RowClasses classes(results.size());
  for (const std::vector<Cell>& input : inputs) {
    if (!classes.refine(2 * results.size() / fewestThresholds, [&](auto row) { return input[row].bits(); }))
      return false;
  }
  const std::size_t count = classes.count();
  std::vector<std::vector<Cell>> distinct(inputs.size(), std::vector<Cell>(count + simd::maxLanes));
  std::vector<ir::Cells> rows;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    for (std::size_t i = 0; i < count; ++i) distinct[k][i] = inputs[k][classes.representatives()[i]];
    rows.emplace_back(distinct[k].data(), count);
  }
  std::vector<Cell> applied(count + simd::maxLanes);
  applyToEntries(op, recorder, rows, std::span(applied).first(count));
  std::ranges::transform(classes.classOf(), results.begin(), [&](std::uint32_t i) { return applied[i]; });
  return true;
}

Cell impossibleIf(Cell condition, ir::Recorder& recorder) {
  ir::Value taken;
  taken.write(&recorder)[0] = condition;
  return ir::select(taken, -simd::infinity, 0.0).at(0);
}

}  // namespace

Tabulation::Tabulation(ir::Computation source, std::span<const Variable> variables, const Passes& passes)
    : source_(std::move(source)),
      variables_(variables),
      continuous_(source_.graph.dimension() - variables.size()),
      rewriter_(source_, passes, continuous_),
      usesThresholds_(passes.scan) {
  // Terms must be as small as they can be, so this is no option here.
  do {
    markDependent();
    flatten(source_, isDependent_);
  } while (distributeProducts());

  std::map<std::pair<std::int64_t, std::uint32_t>, const Cell*> ranges;
  for (std::uint32_t i = 0; i < variables.size(); ++i) {
    const Scope* scope = intern({i}, Graph::parameterNode);
    const Cell*& values = ranges[{variables[i].lowest, variables[i].states}];
    if (values == nullptr) {
      const std::span<Cell> cells = allocate(variables[i].states, *scope, Graph::parameterNode);
      for (std::size_t k = 0; k < cells.size(); ++k)
        cells[k] = Cell(static_cast<double>(variables[i].lowest) + static_cast<double>(k));
      values = cells.data();
    }
    ofVariables_.push_back({scope, values, variables[i].states});
  }

  const std::vector<bool> live = source_.liveNodes();
  ofNodes_.resize(source_.graph.end());
  for (NodeId id = 1; id < source_.graph.end(); ++id) {
    if (!live[id] || source_.graph[id].op == nullptr) continue;
    rewriter_.workOn(id);
    if (!isDependent_[id]) {
      rewriter_.copy(id);
    } else if (source_.graph[id].op->isElementwise()) {
      tabulateElementwise(id);
    } else {
      tabulateBlock(id);
    }
  }
  collectTerms();
  collectChecks();
  if (passes.scan) joinThresholds();
}

void Tabulation::markDependent() {
  const Graph& graph = source_.graph;
  const auto depends = [&](Cell cell) {
    if (!cell.isReference()) return false;
    return cell.node() == Graph::parameterNode ? cell.element() >= continuous_
                                               : bool{isDependent_[cell.node()]};
  };
  for (auto id = static_cast<NodeId>(isDependent_.size()); id < graph.end(); ++id) {
    isDependent_.push_back(
        std::ranges::any_of(graph.cells(id), depends) ||
        std::ranges::any_of(graph.operands(id), [&](Operand x) { return depends(x.first + (x.size - 1)); }));
  }
}

/// Whether a short formula in a single variable gives the cell.
bool Tabulation::hasOneVariable(Cell cell) const {
  constexpr std::size_t mostCells = 64;
  const Graph& graph = source_.graph;
  std::set<std::size_t> found;
  std::vector<Cell> cells{cell};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell next = cells[i];
    if (!next.isReference()) continue;
    if (next.node() == Graph::parameterNode && next.element() >= continuous_) found.insert(next.element());
    if (!isDependent_[next.node()]) continue;
    if (!graph[next.node()].op->isElementwise() || cells.size() > mostCells) return false;
    for (const Operand operand : graph.operands(next.node()))
      cells.push_back(graph.cellAt(operand, next.element()));
  }
  return found.size() == 1;
}

/// A parameter times a sum over variables is a sum of terms, each with few of them. With one variable nothing
/// is gained, and a * (year - 1990) would lose digits.
bool Tabulation::distributeProducts() {
  Graph& graph = source_.graph;
  const ops::Op& multiply = ops::op<"multiply">();
  bool changed = false;
  for (NodeId id = 1; id < isDependent_.size(); ++id) {
    if (graph[id].op != &multiply || graph[id].size != 1 || source_.weights[id].empty()) continue;
    for (const std::size_t side : {0, 1}) {
      const Cell total = graph.operands(id)[side].first;
      const Operand factor = graph.operands(id)[1 - side];
      if (!total.isReference() || !isDependent_[total.node()] || graph[total.node()].size != 1) continue;
      const ops::LinearForm* sum = ops::findLinearForm(*graph[total.node()].op);
      if (sum == nullptr || hasOneVariable(total)) continue;
      const double weight = std::exchange(source_.weights[id], {})[0];
      graph.setOrigin(graph[id].origin);
      for (std::size_t k = 0; k < graph[total.node()].count; ++k) {
        const Operand part = graph.operands(total.node())[k];
        const NodeId product = graph.apply(multiply, std::array{factor, part}, part.size);
        for (std::size_t row = 0; row < part.size; ++row)
          source_.addTerm(Cell(product, row), weight * sum->coefficient(k));
      }
      source_.weights.resize(graph.end());
      changed = true;
      break;
    }
  }
  return changed;
}

const Scope* Tabulation::intern(Scope scope, NodeId user) {
  std::ranges::sort(scope);
  scope.erase(std::unique(scope.begin(), scope.end()), scope.end());
  const double entries = entriesOf(variables_, scope);
  if (entries > largestTable) {
    TooLarge table(scope, entries, {source_.graph[user].origin});
    table.isOfBlock = !source_.graph[user].op->isElementwise();
    throw TooLarge(table);
  }
  return &*scopes_.insert(scopes_.end(), std::move(scope));
}

std::span<Cell> Tabulation::allocate(std::size_t count, const Scope& scope, NodeId user) {
  stored_ += static_cast<double>(count);
  if (stored_ > allTables) throw TooLarge(scope, stored_, {source_.graph[user].origin});
  return std::span(storage_.emplace_back(count + simd::maxLanes)).first(count);
}

/// The table of a cell that depends on no variable lasts until the next call.
Tabulation::Table Tabulation::tableOf(Cell cell) {
  if (cell.isReference() && isDependent_[cell.node()]) return ofNodes_[cell.node()][cell.element()];
  if (cell.isReference() && cell.node() == Graph::parameterNode && cell.element() >= continuous_)
    return ofVariables_[cell.element() - continuous_];
  lone_ = rewriter_.translate(cell);
  return {&*scopes_.begin(), &lone_, 1};
}

std::size_t Tabulation::crossing(NodeId id, std::uint32_t row) {
  const Graph& graph = source_.graph;
  const ops::Op& op = *graph[id].op;
  if (&op != &ops::op<"less">() && &op != &ops::op<"less_or_equal">()) return 0;
  std::array<Cell, 2> x{graph.cellAt(graph.operands(id)[0], row), graph.cellAt(graph.operands(id)[1], row)};
  const std::size_t open = x[0].isReference() ? 0 : 1;
  const Table table = tableOf(x[open]);
  if (x[1 - open].isReference() || table.threshold != 0) return 0;
  const ir::Cells entries(table.entries, table.size);
  const auto [known, isNew] = isMonotone_.try_emplace(table.entries);
  // A reference is a NaN.
  if (isNew && std::ranges::none_of(entries, [](Cell cell) { return std::isnan(cell.number()); })) {
    known->second = std::ranges::is_sorted(entries, std::less(), &Cell::number) ||
                    std::ranges::is_sorted(entries, std::greater(), &Cell::number);
  }
  if (!known->second) return 0;
  const auto holds = [&](Cell entry) {
    x[open] = entry;
    return op.elementwise().real(ir::numbersOf(x.data()), x.size());
  };
  const auto change =
      std::ranges::partition_point(entries, [&](Cell entry) { return holds(entry) == holds(entries[0]); });
  return std::min(static_cast<std::size_t>(change - entries.begin()), entries.size() - 1);
}

// A change point gives each of T terms a table over T states, of which two entries say it all.
std::size_t Tabulation::thresholdOf(NodeId id, std::uint32_t row, const Scope& scope) {
  if (!usesThresholds_ || scope.size() != 1 || variables_[scope[0]].states < fewestThresholds) return 0;
  std::size_t threshold = 0;
  for (const Operand operand : source_.graph.operands(id)) {
    const Table table = tableOf(source_.graph.cellAt(operand, row));
    if (table.scope->empty()) continue;
    if (table.threshold == 0) return crossing(id, row);
    if (threshold != 0 && threshold != table.threshold) return 0;
    threshold = table.threshold;
  }
  return threshold;
}

void Tabulation::match(const Table& whole, const Table& part, std::vector<std::uint32_t>& entries) const {
  if (whole.threshold == 0) {
    project(variables_, *whole.scope, *part.scope, entries);
  } else if (part.scope->empty()) {
    entries = {0, 0};
  } else {
    entries = {0, static_cast<std::uint32_t>(whole.threshold)};
  }
  for (std::uint32_t& entry : entries) {
    if (part.threshold != 0) entry = entry < part.threshold ? 0 : 1;
  }
}

Tabulation::Table Tabulation::expanded(const Table& table, NodeId user) {
  if (table.threshold == 0) return table;
  const std::span<Cell> entries = allocate(variables_[table.scope->front()].states, *table.scope, user);
  std::ranges::fill(entries.first(table.threshold), table.entries[0]);
  std::ranges::fill(entries.subspan(table.threshold), table.entries[1]);
  return {table.scope, entries.data(), entries.size()};
}

void Tabulation::tabulateElementwise(NodeId id) {
  const Graph& graph = source_.graph;
  std::map<std::size_t, std::vector<std::uint32_t>> rowsBySize;
  for (std::uint32_t row = 0; row < graph[id].size; ++row) {
    const Scope* scope = &*scopes_.begin();
    for (const Operand operand : graph.operands(id)) {
      const Scope* other = tableOf(graph.cellAt(operand, row)).scope;
      if (std::ranges::includes(*other, *scope)) {
        scope = other;
      } else if (!std::ranges::includes(*scope, *other)) {
        Scope both = *scope;
        both.insert(both.end(), other->begin(), other->end());
        scope = intern(std::move(both), id);
      }
    }
    const std::size_t threshold = thresholdOf(id, row, *scope);
    ofNodes_[id].push_back({scope, nullptr,
                            threshold != 0 ? 2 : static_cast<std::size_t>(entriesOf(variables_, *scope)),
                            threshold});
    rowsBySize[ofNodes_[id].back().size].push_back(row);
  }
  for (const auto& [size, rows] : rowsBySize) tabulateRows(id, rows);
}

void Tabulation::tabulateRows(NodeId id, std::span<const std::uint32_t> rows) {
  const Graph& graph = source_.graph;
  const ops::Op& op = *graph[id].op;
  const auto operands = graph.operands(id);
  const Scope& someScope = *ofNodes_[id][rows[0]].scope;
  const std::size_t size = ofNodes_[id][rows[0]].size;
  const std::size_t count = size * rows.size();
  const std::span<Cell> tables = allocate(count, someScope, id);

  // Operands and results lie entry after entry, each with all of the rows.
  std::vector<std::uint32_t> entries;
  const auto spread = [&](std::size_t k, const auto& take) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Table table = tableOf(graph.cellAt(operands[k], rows[i]));
      match(ofNodes_[id][rows[i]], table, entries);
      for (std::size_t entry = 0; entry < size; ++entry)
        take(entry * rows.size() + i, table.entries[entries[entry]]);
    }
  };
  std::vector<std::vector<Cell>> inputs;
  const auto addInput = [&] {
    std::vector<Cell>& cells = inputs.emplace_back(count + simd::maxLanes);
    spread(inputs.size() - 1, [&](std::size_t at, Cell cell) { cells[at] = cell; });
  };
  addInput();
  std::vector<Cell> results(count + simd::maxLanes, Cell(simd::notANumber));
  const ops::Selector* selector = findSelector(op);
  if (selector != nullptr && std::ranges::none_of(inputs[0], &Cell::isReference)) {
    for (std::size_t k = 1; k < operands.size(); ++k) {
      spread(k, [&](std::size_t at, Cell cell) {
        if (selector->position(inputs[0][at].number()) == k) results[at] = cell;
      });
    }
  } else {
    while (inputs.size() < operands.size()) addInput();
    const std::size_t length = rows.size() >= manyRows && rows.size() > size ? rows.size() : count;
    std::vector<ir::Cells> slices(inputs.size());
    const bool isDone =
        size >= fewestThresholds && applyToDistinct(op, recorder(), inputs, std::span(results).first(count));
    for (std::size_t first = 0; !isDone && first < count; first += length) {
      for (std::size_t k = 0; k < inputs.size(); ++k) slices[k] = std::span(inputs[k]).subspan(first, length);
      applyToEntries(op, recorder(), slices, std::span(results).subspan(first, length));
    }
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t entry = 0; entry < size; ++entry)
      tables[i * size + entry] = results[entry * rows.size() + i];
    ofNodes_[id][rows[i]].entries = &tables[i * size];
  }
}

void Tabulation::tabulateBlock(NodeId id) {
  const Graph& graph = source_.graph;
  const auto operands = graph.operands(id);
  Scope all;
  std::size_t inputCount = 0;
  for (const Operand operand : operands) {
    inputCount += operand.size;
    for (std::size_t row = 0; row < operand.size; ++row) {
      const Scope& scope = *tableOf(graph.cellAt(operand, row)).scope;
      all.insert(all.end(), scope.begin(), scope.end());
    }
  }
  const Scope* scope = intern(std::move(all), id);
  const auto size = static_cast<std::size_t>(entriesOf(variables_, *scope));
  const std::span<Cell> inputs = allocate(size * inputCount, *scope, id);
  std::vector<std::uint32_t> entries;
  std::size_t position = 0;
  for (const Operand operand : operands) {
    for (std::size_t row = 0; row < operand.size; ++row, ++position) {
      const Table table = tableOf(graph.cellAt(operand, row));
      match({scope, nullptr, size}, table, entries);
      for (std::size_t entry = 0; entry < size; ++entry)
        inputs[entry * inputCount + position] = table.entries[entries[entry]];
    }
  }

  const std::span<Cell> tables = allocate(size * graph[id].size, *scope, id);
  std::vector<Cell> results(graph[id].size + simd::maxLanes);
  std::vector<ir::Cells> slices;
  for (std::size_t entry = 0; entry < size; ++entry) {
    slices.clear();
    position = entry * inputCount;
    for (const Operand operand : operands)
      slices.emplace_back(inputs.subspan(std::exchange(position, position + operand.size), operand.size));
    ir::applyBlockToRows(*graph[id].op, &recorder(), slices, std::span(results).first(graph[id].size));
    for (std::size_t row = 0; row < graph[id].size; ++row) tables[row * size + entry] = results[row];
  }
  for (std::size_t row = 0; row < graph[id].size; ++row)
    ofNodes_[id].push_back({scope, &tables[row * size], size});
}

void Tabulation::collectTerms() {
  Graph& graph = source_.graph;
  const NodeId end = graph.end();
  const auto addFactor = [&](const Table& table, NodeId id) {
    const Table whole = expanded(table, id);
    factors_.push_back({whole.scope, {whole.entries, whole.size}, graph[id].origin});
  };
  std::map<std::uint32_t, std::vector<std::pair<Table, NodeId>>> stepped;  // By variable.
  for (NodeId id = 1; id < end; ++id) {
    std::vector<Cell> cells;
    std::vector<Cell> factors;
    for (std::size_t row = 0; row < source_.weights[id].size(); ++row) {
      double& weight = source_.weights[id][row];
      if (weight == 0 || !(id == Graph::parameterNode ? row >= continuous_ : isDependent_[id])) continue;
      cells.emplace_back(id, row);
      factors.emplace_back(std::exchange(weight, 0));
    }
    if (cells.empty()) continue;
    // The weights become one more op, which simplifies away where they are 1.
    graph.setOrigin(graph[id].origin);
    const std::array operands{graph.operandFor(cells), graph.operandFor(ir::withoutRepeats(factors))};
    const NodeId weighted = graph.apply(ops::op<"multiply">(), operands, cells.size());
    markDependent();
    ofNodes_.resize(graph.end());
    source_.weights.resize(graph.end());
    rewriter_.workOn(id);
    if (ofNodes_[weighted].empty()) tabulateElementwise(weighted);
    for (const Table& table : ofNodes_[weighted]) {
      if (table.threshold != 0 && hasThresholds({table.entries, table.size}, table.size)) {
        stepped[table.scope->front()].emplace_back(table, id);
      } else {
        addFactor(table, id);
      }
    }
  }
  for (const auto& [variable, tables] : stepped) {
    std::vector<Threshold> terms;
    for (const auto& [table, id] : tables) {
      terms.push_back({table.entries[0], table.entries[1], table.threshold});
      if (tables.size() < fewestThresholds) addFactor(table, id);
    }
    if (tables.size() < fewestThresholds) continue;
    const auto& [last, id] = tables.back();
    const std::span<Cell> sum = allocate(variables_[variable].states, *last.scope, id);
    rewriter_.workOn(id);
    sumThresholds(terms, recorder(), sum);
    addFactor({last.scope, sum.data(), sum.size()}, id);
  }
}

void Tabulation::joinThresholds() {
  const auto statesOf = [&](const Scope& scope) {
    return scope.empty() ? 1 : variables_[scope.back()].states;
  };
  // Keyed by content, not address, so that the order of nodes, and with it the rounding, never varies.
  std::map<Scope, std::vector<Factor>> byScope;
  std::erase_if(factors_, [&](const Factor& factor) {
    const std::size_t states = statesOf(*factor.scope);
    if (states < fewestThresholds || !hasThresholds(factor.table, states)) return false;
    byScope[*factor.scope].push_back(factor);
    return true;
  });
  for (const auto& [scope, factors] : byScope) {
    if (factors.size() < fewestThresholds) {
      factors_.insert(factors_.end(), factors.begin(), factors.end());
      continue;
    }
    std::vector<ir::Cells> tables(factors.size());
    std::ranges::transform(factors, tables.begin(), &Factor::table);
    const Factor& last = factors.back();
    const std::span<Cell> sum = storage_.emplace_back(last.table.size());
    recorder().graph().setOrigin(last.origin);
    sumThresholds(tables, statesOf(scope), recorder(), sum);
    factors_.push_back({last.scope, sum, last.origin});
  }
}

/// A state that fails on the data alone, or at a `reject`, is impossible. Any other failure rejects the
/// point, unless its state is impossible anyway.
void Tabulation::collectChecks() {
  std::vector<ir::Check> checks;
  std::erase_if(source_.checks, [&](const ir::Check& check) {
    const Cell last = check.cells.first + (check.cells.size - 1);
    if (last.node() == Graph::parameterNode ? last.element() < continuous_ : !isDependent_[last.node()])
      return false;
    checks.push_back(check);
    return true;
  });
  // Only an earlier check excuses an error, since a bad index can make later checks and terms fail.
  const std::size_t terms = factors_.size();
  Exclusions exclusions(variables_);
  for (const ir::Check& check : checks) ruleOutStates(check, exclusions);
  for (std::size_t i = 0; i < terms; ++i) exclusions.add(factors_[i]);
  for (const ir::Check& check : checks) {
    if (!check.isGuard || check.error != nullptr) checkPossibleStates(check, exclusions);
  }
}

void Tabulation::ruleOutStates(const ir::Check& check, Exclusions& exclusions) {
  const bool isReject = check.isGuard && check.error == nullptr;
  for (std::size_t row = 0; row < check.cells.size; ++row) {
    const auto passes = [&](Cell cell) {
      return cell.isReference() ? !isReject : cell.number() >= check.lower && cell.number() <= check.upper;
    };
    Table table = tableOf(check.cells.first + row);
    if (std::all_of(table.entries, table.entries + table.size, passes)) continue;
    table = expanded(table, check.cells.first.node());
    std::span<Cell> factor;
    const auto excused = check.error != nullptr ? exclusions.within(*table.scope) : std::vector<bool>();
    for (std::size_t entry = 0; entry < table.size; ++entry) {
      const Cell cell = table.entries[entry];
      if (passes(cell)) continue;
      if (check.error != nullptr) {
        if (!excused[entry]) throw BadState(check);
        continue;
      }
      if (factor.empty()) factor = allocate(table.size, *table.scope, check.cells.first.node());
      factor[entry] = cell.isReference() ? impossibleIf(cell, recorder()) : Cell(-simd::infinity);
    }
    if (!factor.empty()) exclusions.add(factors_.emplace_back(Factor{table.scope, factor, check.origin}));
  }
}

void Tabulation::checkPossibleStates(const ir::Check& check, const Exclusions& exclusions) {
  std::vector<Cell> cells;
  const Scope* scope = nullptr;
  std::vector<std::size_t> possible;
  for (std::size_t row = 0; row < check.cells.size; ++row) {
    const Table table = tableOf(check.cells.first + row);
    if (std::exchange(scope, table.scope) != table.scope) {
      const std::vector<bool> excluded = exclusions.within(*scope);
      possible.clear();
      for (std::size_t entry = 0; entry < excluded.size(); ++entry) {
        if (!excluded[entry]) possible.push_back(entry);
      }
    }
    const auto take = [&](std::size_t entry) {
      if (table.entries[entry].isReference()) cells.push_back(table.entries[entry]);
    };
    if (table.threshold == 0) {
      std::ranges::for_each(possible, take);
    } else if (!possible.empty()) {
      for (const std::size_t state : {possible.front(), possible.back()})
        take(state < table.threshold ? 0 : 1);
    }
  }
  std::ranges::sort(cells, {}, &Cell::bits);
  recorder().addChecks(cells, check.lower, check.upper);
}

}  // namespace credence::passes::discrete
