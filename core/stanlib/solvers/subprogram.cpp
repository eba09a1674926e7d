#include "core/stanlib/solvers/subprogram.h"

#include <set>
#include <utility>

#include "core/exec/scalar/kernel_calls.h"
#include "core/ops/algebra.h"
#include "core/ops/failure.h"
#include "core/passes/exactness.h"
#include "core/stanlib/solvers/quick_power.h"

namespace credence::stanlib {
namespace {

using namespace exec::scalar;  // NOLINT(google-build-using-namespace)

/// A single problem's rows of more packs than this are gone through in a loop.
constexpr std::size_t fewPacks = 4;
/// Abreast there is no such loop, and a function may have so many derivatives in all.
constexpr std::size_t mostDerivatives = 20'000;

/// In this order, a cell comes after its inputs.
struct Earlier {
  bool operator()(Cell a, Cell b) const { return a.bits() < b.bits(); }
};

/// By node, whether it leads to a check or a jump.
std::vector<bool> decidingNodes(Recorder& recorder) {
  const Graph& graph = recorder.graph();
  std::vector<bool> decides(graph.end());
  for (const Check& check : recorder.checks()) decides[check.cells.first.node()] = true;
  for (NodeId id = graph.end() - 1; id > 0; --id) {
    if (decides[id] || (graph[id].op != nullptr && courseOf(*graph[id].op) == Course::Jumps))
      graph.forEachInput(id, [&](NodeId input) { decides[input] = true; });
  }
  return decides;
}

/// What the parts of a subprogram share.
struct Source {
  [[nodiscard]] bool isProduct(NodeId id) const {
    return graph[id].op == &op<"combine_columns">() || graph[id].op->definition().name == "matrix_product";
  }

  /// A product has its factors in pairs, less those with a zero, of which a linear system's matrix is full.
  [[nodiscard]] std::vector<Cell> inputsOf(Cell cell) const {
    const Node& node = graph[cell.node()];
    const auto operands = graph.operands(cell.node());
    const std::size_t i = cell.element();
    std::vector<Cell> inputs;
    if (node.op == nullptr || !isProduct(cell.node())) {
      for (const Operand operand : operands) {
        for (std::size_t row = 0; row < (node.op->isElementwise() ? 1 : operand.size); ++row)
          inputs.push_back(graph.cellAt(operand, node.op->isElementwise() ? i : row));
      }
      return inputs;
    }
    const bool byColumns = node.op == &op<"combine_columns">();
    const std::size_t inner = byColumns ? operands[1].size : node.op->staticArgument(0);
    const std::size_t columns = operands[1].size / inner;
    for (std::size_t k = 0; k < inner; ++k) {
      const Cell a = graph.cellAt(operands[0], byColumns ? k * node.size + i : i / columns * inner + k);
      const Cell b = graph.cellAt(operands[1], k * columns + i % columns);
      if (!a.is(0) && !b.is(0)) inputs.insert(inputs.end(), {a, b});
    }
    return inputs;
  }

  /// Those that these are computed from, as far back as the ones that have rows.
  [[nodiscard]] std::set<Cell, Earlier> neededFor(std::vector<Cell> pending) const {
    std::set<Cell, Earlier> needed;
    while (!pending.empty()) {
      const Cell cell = pending.back();
      pending.pop_back();
      if (cell.isReference() && needed.insert(cell).second && !rows.contains(cell))
        std::ranges::copy(inputsOf(cell), std::back_inserter(pending));
    }
    return needed;
  }

  const Graph& graph;
  const passes::Exactness& exactness;
  std::vector<bool> decides;
  const Callback& callback;
  RowLayout layout;
  Allocator allocator{layout.lanes};
  std::map<Cell, Area, Earlier> rows{};  ///< Of the inputs, and for the body, of what the prelude leaves it.
  std::set<std::pair<std::int32_t, std::int32_t>> zeros{};  ///< Packs of those with no derivative, by row.
  Area verdict{};
};

struct Goals {
  std::vector<std::pair<Cell, Area>> rows;
  std::multimap<Cell, const Check*, Earlier> checks;
};

/// Goes through one lane of some numbers.
struct Cursor {
  double& next() { return *std::exchange(at, at + span); }

  double* at;
  std::size_t span;
};

/// Reads the inputs, and writes the results and then the slopes of those that are wanted.
void runBlock(const Op& applied, const BlockLayout& block, std::size_t size,
              std::span<const std::size_t> wanted, Cursor numbers, double* memory) {
  for (const std::int32_t position : block.positions) memory[position] = numbers.next();
  block.forward(applied, memory);
  for (std::size_t i = 0; i < size; ++i) numbers.next() = memory[block.results + i];
  double* adjoints = memory + block.half;
  for (const std::size_t i : wanted) {
    std::fill_n(adjoints, block.half, 0.0);
    adjoints[block.results + i] = 1;
    block.backward(applied, memory);
    for (const std::int32_t position : block.positions) numbers.next() = adjoints[position];
  }
}

/// Finds the values and the partials, and then each pack of derivatives by the chain rule.
class PartWriter {
public:
  PartWriter(Source& source, const Goals& goals, bool isCareful)
      : source_(source), graph_(source.graph), layout_(source.layout), goals_(goals), isCareful_(isCareful) {}

  Program run() && {
    std::vector<Cell> wanted;
    for (const auto& [cell, area] : goals_.rows) wanted.push_back(cell);
    differentiated_ = source_.neededFor(wanted);
    for (const auto& [cell, check] : goals_.checks) wanted.push_back(cell);
    Id passes = code_.number(allLanes);
    for (const Cell cell : source_.neededFor(wanted)) {
      if (!found_.contains(cell)) find(cell);
      // At once, so that a program made for another branch gives up early.
      for (auto [entry, end] = goals_.checks.equal_range(cell); entry != end; ++entry) {
        check(code_.number(entry->second->lower), valueOf(cell), passes);
        check(valueOf(cell), code_.number(entry->second->upper), passes);
      }
    }
    for (const Id mask : faults_) code_.check(code_.number(1), code_.number(0), Outcome::Fault, mask);
    if (layout_.isAbreast && isCareful_) code_.store({source_.verdict, 0, none, true}, passes);
    if (layout_.isAbreast && differentiated_.size() * layout_.directions > mostDerivatives)
      throw Misuse("the function is too long for lanes");
    Program program{source_.allocator.resources(), {}};
    const auto width = static_cast<std::int32_t>(layout_.width());
    const auto packSize = static_cast<std::int32_t>(layout_.lanes);
    if (layout_.isAbreast || layout_.width() <= fewPacks * layout_.lanes) {
      for (std::int32_t first = 0; first < width; first += packSize) writePacks(code_, first, none);
      checkForFault(code_);
      program.blocks.push_back(code_.finish({}));
      return program;
    }
    BlockBuilder loop(source_.allocator);
    const Place counter{source_.allocator.memory(1)};
    code_.store(counter, code_.number(0));
    writePacks(loop, 0, loop.load(counter));
    checkForFault(loop);
    const Id next = loop.compute(Operation::Add, loop.load(counter), loop.number(packSize));
    loop.store(counter, next);
    program.blocks = {
        code_.finish({.yes = 1}),
        loop.finish({.condition = loop.compute(Operation::Less, next, loop.number(width)), .yes = 1})};
    return program;
  }

private:
  struct Found {
    Id value = none;
    std::vector<std::pair<Cell, Id>> partials{};
    Id takesLast = none;  ///< For a select, whose other arm may have no derivative that is a number.
  };

  void check(Id lower, Id upper, Id& passes) {
    if (!isCareful_) return code_.check(lower, upper, Outcome::Rejected);
    passes = code_.compute(Operation::And, passes, code_.compute(Operation::LessOrEqual, lower, upper));
  }

  [[nodiscard]] Place numberAt(Area area, std::size_t position) const {
    return {area, static_cast<std::int32_t>(position * layout_.span()), none, layout_.isAbreast};
  }

  Id valueOf(Cell cell) { return cell.isReference() ? found_.at(cell).value : code_.number(cell.number()); }

  void find(Cell cell) {
    if (const auto row = source_.rows.find(cell); row != source_.rows.end()) {
      found_[cell] = {code_.load(numberAt(row->second, 0))};
      return;
    }
    const Op& applied = *graph_[cell.node()].op;
    const std::vector<Cell> inputs = source_.inputsOf(cell);
    std::vector<Id> values;
    for (const Cell input : inputs) values.push_back(valueOf(input));
    std::vector<Id> all;  // The value, then a partial for each input.
    if (source_.isProduct(cell.node())) {
      all = {code_.number(inputs.empty() ? 0.0 : -0.0)};
      for (std::size_t k = 0; k < inputs.size(); k += 2) {
        all[0] = code_.compute(Operation::Add, all[0],
                               code_.compute(Operation::Multiply, values[k], values[k + 1]));
        all.insert(all.end(), {values[k + 1], values[k]});
      }
    } else if (&applied == monoidOf(op<"add">()).blockForm) {
      all.assign(1 + values.size(), code_.number(1));
      all[0] = code_.number(-0.0);
      for (const Id value : values) all[0] = code_.compute(Operation::Add, all[0], value);
    } else if (!applied.isElementwise()) {
      return findBlock(cell.node(), inputs, values);
    } else if (&applied == &op<"divide">() && !source_.exactness.isSeen(cell.node()) &&
               std::isnormal(1 / inputs[1].number())) {
      all = writeElementwise(code_, op<"multiply">(),
                             std::array{values[0], code_.number(1 / inputs[1].number())}, true);
    } else {
      all = writeElementwise(code_, applied, values, layout_.directions > 0);
      if (&applied == &op<"pow">() && !source_.decides[cell.node()]) quicken(values, all);
    }
    Found& found = found_[cell] = {all[0]};
    for (std::size_t k = 1; k < all.size(); ++k) found.partials.emplace_back(inputs[k - 1], all[k]);
    if (&applied == &op<"fma">()) {
      found.value = code_.fused(values[0], values[1], values[2]);
      std::ranges::reverse(found.partials);
    }
    if (&applied == &op<"select">())
      found.takesLast = code_.compute(Operation::Equal, values[0], code_.number(0));
  }

  void quicken(std::span<const Id> arguments, std::vector<Id>& power) {
    const std::optional<QuickPower> quick = QuickPower::write(code_, arguments[0], arguments[1]);
    if (!quick) return;
    for (std::size_t k = 0; k < power.size(); ++k)
      power[k] = isCareful_ ? code_.compute(Operation::Select, quick->holds, quick->found[k], power[k])
                            : quick->found[k];
    if (!isCareful_) faults_.push_back(code_.compute(Operation::Not, quick->holds));
  }

  /// A block op has only a backward rule, which gives the slopes of one result at a time.
  void findBlock(NodeId id, Cells inputs, std::span<const Id> values) {
    std::vector<std::size_t> sizes;
    for (const Operand operand : graph_.operands(id)) sizes.push_back(operand.size);
    const BlockLayout block(sizes, graph_[id].size);
    std::vector<std::size_t> wanted;
    for (std::size_t i = 0; i < graph_[id].size && layout_.directions > 0; ++i) {
      if (differentiated_.contains(Cell(id, i))) wanted.push_back(i);
    }
    // The inputs, the results and the slopes, and then the block's own memory.
    const std::size_t size = graph_[id].size;
    const std::size_t span = layout_.span();
    const std::size_t numbers = (inputs.size() * (1 + wanted.size()) + size) * span;
    const Area area = source_.allocator.packs((numbers + 2 * block.half) / layout_.lanes + 1);
    std::size_t position = 0;
    for (const Id value : values) code_.store(numberAt(area, position++), value);
    const auto call = [&applied = *graph_[id].op, block, wanted, size, span, numbers](double* first) {
      for (std::size_t lane = 0; lane < span; ++lane)
        runBlock(applied, block, size, wanted, {first + lane, span}, first + numbers);
      return 0.0;
    };
    code_.call(source_.allocator.call(call), area);
    for (std::size_t i = 0; i < size; ++i)
      found_.try_emplace(Cell(id, i), Found{code_.load(numberAt(area, position++))});
    for (const std::size_t i : wanted) {
      for (const Cell input : inputs)
        found_[Cell(id, i)].partials.emplace_back(input, code_.load(numberAt(area, position++)));
    }
  }

  /// A result of the first block, in this one.
  Id fetch(BlockBuilder& code, Id id) {
    if (&code == &code_) return id;
    if (const std::optional<double> number = code_.numberOf(id)) return code.number(*number);
    const auto [kept, isNew] = kept_.try_emplace(id);
    if (isNew) code_.keep(id, {kept->second = source_.allocator.memory(1)});
    return code.load({kept->second});
  }

  Id chain(BlockBuilder& code, const Found& found, const std::map<Cell, Id, Earlier>& packs) {
    const Id zero = code.number(-0.0);
    const auto packOf = [&](Cell input) { return packs.contains(input) ? packs.at(input) : zero; };
    if (found.takesLast != none && !found.partials.empty()) {
      return code.compute(Operation::Select, fetch(code, found.takesLast), packOf(found.partials[2].first),
                          packOf(found.partials[1].first));
    }
    Id total = zero;
    for (const auto& [input, partial] : found.partials) {
      const Id pack = packOf(input);
      if (pack == zero || code_.numberOf(partial) == 0) continue;
      const Id slope = fetch(code, partial);
      const bool isPlain = total == zero || code.numberOf(slope) == 1 || code.numberOf(slope) == -1;
      Id next = isPlain ? code.compute(Operation::Add, total, code.compute(Operation::Multiply, pack, slope))
                        : code.fused(pack, slope, total);
      if (isCareful_) {
        const Id isMasked = code.compute(Operation::Or, code.compute(Operation::Equal, pack, zero),
                                         code.compute(Operation::Equal, slope, zero));
        next = code.compute(Operation::Select, isMasked, total, next);
      }
      total = next;
    }
    return total;
  }

  /// A pack of the row that is `one` at this position, and else zero.
  Id unitPack(BlockBuilder& code, std::size_t position, double one, std::int32_t first, Id offset) {
    const std::size_t start =
        layout_.isAbreast ? position * layout_.lanes : position - position % layout_.lanes;
    if (offset == none && start != static_cast<std::size_t>(first)) return code.number(-0.0);
    if (layout_.isAbreast) return code.number(one);
    const auto [known, isNew] = units_.try_emplace(position);
    if (isNew) {
      std::vector<double> row(layout_.width());
      row[position] = one;
      known->second = source_.allocator.table(row.data(), row.size());
    }
    return code.load({known->second, first, offset, true});
  }

  Id packOfRow(BlockBuilder& code, Cell cell, Area row, std::int32_t first, Id offset) {
    const Callback& callback = source_.callback;
    const std::size_t input = cell.element();
    const bool isInput = cell.node() == Graph::parameterNode;
    if (isInput && input >= callback.variableCount) {
      const std::size_t position =
          1 + layout_.directions - callback.varyingCount + input - callback.variableCount;
      return position > layout_.directions ? code.number(-0.0) : unitPack(code, position, 1, first, offset);
    }
    const bool isZero = isInput ? input < callback.plainCount : source_.zeros.contains({row.first, first});
    return isZero ? code.number(-0.0) : code.load({row, first, offset, true});
  }

  /// The pack of each goal's row that starts at `first`, plus any offset.
  void writePacks(BlockBuilder& code, std::int32_t first, Id offset) {
    const bool isValue = first == 0 && (layout_.isAbreast || layout_.directions == 0);
    std::map<Cell, Id, Earlier> packs;
    for (const Cell cell : differentiated_) {
      if (isValue) break;
      const auto row = source_.rows.find(cell);
      packs[cell] = row != source_.rows.end() ? packOfRow(code, cell, row->second, first, offset)
                                              : chain(code, found_.at(cell), packs);
    }
    for (const auto& [cell, area] : goals_.rows) {
      Id pack = packs.contains(cell) ? packs[cell] : code.number(-0.0);
      if (area.space == Space::Memory && offset == none && pack == code.number(-0.0))
        source_.zeros.emplace(area.first, first);
      if (first == 0) {
        // The chain rule leaves rubbish in the lane of the value.
        const Id mask = unitPack(code, 0, allLanes, 0, offset);
        pack = code.compute(Operation::Select, mask, fetch(code, valueOf(cell)), pack);
      }
      code.store({area, first, offset, true}, pack);
      if (!isValue) total_ = total_ == none ? pack : code.compute(Operation::Add, total_, pack);
    }
  }

  /// After every check that could reject, so that the careful form may go without.
  void checkForFault(BlockBuilder& code) const {
    if (!isCareful_ && total_ != none) code.check(total_, total_, Outcome::Fault);
  }

  Source& source_;
  const Graph& graph_;
  RowLayout layout_;
  const Goals& goals_;
  bool isCareful_;
  BlockBuilder code_{source_.allocator};
  std::set<Cell, Earlier> differentiated_;
  std::map<Cell, Found, Earlier> found_;
  std::map<Id, Area> kept_;
  std::map<std::size_t, Area> units_;
  std::vector<Id> faults_;  ///< Masks.
  Id total_ = none;         ///< Of the derivatives.
};

}  // namespace

std::unique_ptr<Subprogram> compileSubprogram(const Callback& callback, Recorder& recorder,
                                              RowLayout layout) {
  const Value results = callback.traceOn(recorder);
  const Cells outputs = results.cells();
  // A solver's tolerance hides the rounding of the results themselves.
  ir::Computation all(recorder.graph());
  all.checks = recorder.checks();
  for (const Cell cell : outputs) all.addTerm(cell, 1);
  const passes::Exactness exactness(all);
  Source source{recorder.graph(), exactness, decidingNodes(recorder), callback, layout};
  const auto newRow = [&] { return source.allocator.packs(layout.width() / layout.lanes); };
  for (std::size_t i = 0; i < callback.inputCount(); ++i) {
    source.rows[Cell(Graph::parameterNode, i)] =
        i < callback.variableCount ? newRow() : source.allocator.memory(layout.span());
  }
  source.verdict = source.allocator.packs(1);

  Goals body;
  for (const Cell cell : outputs)
    body.rows.emplace_back(cell,
                           Area{Space::Tape, static_cast<std::int32_t>(body.rows.size() * layout.width())});
  std::vector<Cell> wanted(outputs.begin(), outputs.end());
  for (const Check& check : recorder.checks()) {
    for (std::size_t i = 0; i < check.cells.size; ++i)
      body.checks.emplace(wanted.emplace_back(check.cells.first + i), &check);
  }
  std::set<Cell, Earlier> changing;
  std::set<Cell, Earlier> read(outputs.begin(), outputs.end());
  for (const Cell cell : source.neededFor(wanted)) {
    const std::vector<Cell> inputs = source.inputsOf(cell);
    const bool isVariable = cell.node() == Graph::parameterNode && cell.element() < callback.variableCount;
    if (!isVariable && std::ranges::none_of(inputs, [&](Cell input) { return changing.contains(input); }))
      continue;
    changing.insert(cell);
    read.insert(inputs.begin(), inputs.end());
  }
  Goals prelude;
  for (const Cell cell : read) {
    if (cell.isReference() && !changing.contains(cell) && !source.rows.contains(cell))
      prelude.rows.emplace_back(cell, newRow());
  }
  std::erase_if(body.checks, [&](const auto& entry) {
    return !changing.contains(entry.first) && prelude.checks.insert(entry) != prelude.checks.end();
  });

  const auto write = [&](const Goals& goals) {
    const auto routine = [&](bool isCareful) {
      return Routine(PartWriter(source, goals, isCareful).run(), callback.isNative);
    };
    return Subprogram::Part{routine(false), routine(true)};
  };
  const auto writeBody = [&] {
    source.rows.insert(prelude.rows.begin(), prelude.rows.end());
    return write(body);
  };
  // NOLINTNEXTLINE(modernize-make-unique): a routine cannot be moved
  return std::unique_ptr<Subprogram>(
      new Subprogram{write(prelude), writeBody(), static_cast<std::size_t>(source.verdict.first)});
}

}  // namespace credence::stanlib
