#include "core/stanlib/solvers/subprogram.h"

#include <fmt/core.h>

#include <bit>
#include <set>
#include <utility>

#include "core/exec/scalar/kernel_calls.h"
#include "core/ops/failure.h"
#include "core/passes/exactness.h"

namespace credence::stanlib {
namespace {

using namespace exec::scalar;  // NOLINT(google-build-using-namespace)

/// Rows of more packs than this are gone through in a loop.
constexpr std::size_t fewPacks = 4;
constexpr std::int32_t packSize = 4;

/// In this order, a cell comes after its inputs.
struct Earlier {
  bool operator()(Cell a, Cell b) const { return a.bits() < b.bits(); }
};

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
  Subprogram::Options options;
  Allocator allocator{packSize};
  std::map<Cell, Area, Earlier> rows{};  ///< Of the inputs, and for the body, of what the prelude leaves it.
};

struct Goals {
  std::vector<std::pair<Cell, Area>> rows;
  std::multimap<Cell, const Check*, Earlier> checks;
};

/// Finds the values and the partials, and then each pack of derivatives by the chain rule.
class PartWriter {
public:
  PartWriter(Source& source, const Goals& goals, bool isCareful)
      : source_(source), graph_(source.graph), goals_(goals), isCareful_(isCareful) {}

  Program run() && {
    std::vector<Cell> wanted;
    for (const auto& [cell, area] : goals_.rows) wanted.push_back(cell);
    differentiated_ = source_.neededFor(wanted);
    for (const auto& [cell, check] : goals_.checks) wanted.push_back(cell);
    for (const Cell cell : source_.neededFor(wanted)) {
      if (!found_.contains(cell)) find(cell);
      // At once, so that a program made for another branch gives up early.
      for (auto [entry, end] = goals_.checks.equal_range(cell); entry != end && !isCareful_; ++entry) {
        code_.check(code_.number(entry->second->lower), valueOf(cell), Outcome::Rejected);
        code_.check(valueOf(cell), code_.number(entry->second->upper), Outcome::Rejected);
      }
    }
    Program program{source_.allocator.resources(), {}};
    const auto width = static_cast<std::int32_t>(source_.options.width);
    if (source_.options.width <= fewPacks * packSize) {
      for (std::int32_t lane = 0; lane < width; lane += packSize) writePacks(code_, lane, none);
      program.blocks.push_back(code_.finish({}));
      return program;
    }
    BlockBuilder loop(source_.allocator);
    const Place counter{source_.allocator.memory(1)};
    code_.store(counter, code_.number(0));
    writePacks(loop, 0, loop.load(counter));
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
  };

  Id valueOf(Cell cell) { return cell.isReference() ? found_.at(cell).value : code_.number(cell.number()); }

  void find(Cell cell) {
    if (const auto row = source_.rows.find(cell); row != source_.rows.end()) {
      found_[cell] = {code_.load({row->second})};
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
    } else if (!applied.isElementwise()) {
      return findBlock(cell.node(), inputs, values);
    } else if (&applied == &op<"divide">() && !source_.exactness.isSeen(cell.node()) &&
               std::isnormal(1 / inputs[1].number())) {
      all = writeElementwise(code_, op<"multiply">(),
                             std::array{values[0], code_.number(1 / inputs[1].number())}, true);
    } else {
      all = writeElementwise(code_, applied, values, source_.options.hasDirections);
    }
    Found& found = found_[cell] = {all[0]};
    for (std::size_t k = 1; k < all.size(); ++k) found.partials.emplace_back(inputs[k - 1], all[k]);
  }

  /// A block op has only a backward rule, which gives the slopes of one result at a time.
  void findBlock(NodeId id, Cells inputs, std::span<const Id> values) {
    std::vector<std::size_t> sizes;
    for (const Operand operand : graph_.operands(id)) sizes.push_back(operand.size);
    const BlockLayout layout(sizes, graph_[id].size);
    std::vector<std::size_t> wanted;
    for (std::size_t i = 0; i < graph_[id].size && source_.options.hasDirections; ++i) {
      if (differentiated_.contains(Cell(id, i))) wanted.push_back(i);
    }
    const Area area = source_.allocator.memory(2 * layout.half + wanted.size() * layout.results);
    for (std::size_t k = 0; k < values.size(); ++k) code_.store({area, layout.positions[k]}, values[k]);
    const auto call = [&applied = *graph_[id].op, layout, wanted](double* first) {
      layout.forward(applied, first);
      double* slopes = first + 2 * layout.half;
      for (const std::size_t i : wanted) {
        std::fill_n(first + layout.half, layout.half, 0.0);
        first[layout.half + layout.results + i] = 1;
        layout.backward(applied, first);
        slopes = std::copy_n(first + layout.half, layout.results, slopes);
      }
      return 0.0;
    };
    code_.call(source_.allocator.call(call), area);
    for (std::size_t i = 0; i < graph_[id].size; ++i)
      found_.try_emplace(Cell(id, i),
                         Found{code_.load({area, static_cast<std::int32_t>(layout.results + i)})});
    auto slopes = static_cast<std::int32_t>(2 * layout.half);
    for (const std::size_t i : wanted) {
      for (std::size_t k = 0; k < inputs.size(); ++k)
        found_[Cell(id, i)].partials.emplace_back(inputs[k],
                                                  code_.load({area, slopes + layout.positions[k]}));
      slopes += static_cast<std::int32_t>(layout.results);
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
    Id total = zero;
    for (const auto& [input, partial] : found.partials) {
      const auto pack = packs.find(input);
      if (pack == packs.end() || pack->second == zero || code_.numberOf(partial) == 0) continue;
      const Id slope = fetch(code, partial);
      Id term = code.compute(Operation::Multiply, pack->second, slope);
      if (isCareful_) {
        const Id isMasked = code.compute(Operation::Or, code.compute(Operation::Equal, pack->second, zero),
                                         code.compute(Operation::Equal, slope, zero));
        term = code.compute(Operation::Select, isMasked, zero, term);
      }
      total = code.compute(Operation::Add, total, term);
    }
    return total;
  }

  void writePacks(BlockBuilder& code, std::int32_t lane, Id offset) {
    std::map<Cell, Id, Earlier> packs;
    for (const Cell cell : differentiated_) {
      if (!source_.options.hasDirections) break;
      const auto row = source_.rows.find(cell);
      packs[cell] = row != source_.rows.end() ? code.load({row->second, lane, offset, true})
                                              : chain(code, found_.at(cell), packs);
    }
    // The chain rule leaves rubbish in the lane of the value.
    std::vector<double> isValue(source_.options.width);
    isValue[0] = compute(Operation::Equal, 0, 0, 0);
    const Place mask{source_.allocator.table(isValue.data(), isValue.size()), 0, offset, true};
    Id total = code.number(-0.0);
    for (const auto& [cell, area] : goals_.rows) {
      Id pack = packs.contains(cell) ? packs[cell] : code.number(0);
      if (lane == 0)
        pack = code.compute(Operation::Select, code.load(mask), fetch(code, valueOf(cell)), pack);
      code.store({area, lane, offset, true}, pack);
      total = code.compute(Operation::Add, total, pack);
    }
    // After every check that could reject, so that the careful form may go without.
    if (!isCareful_ && source_.options.hasDirections) code.check(total, total, Outcome::Fault);
  }

  Source& source_;
  const Graph& graph_;
  const Goals& goals_;
  bool isCareful_;
  BlockBuilder code_{source_.allocator};
  std::set<Cell, Earlier> differentiated_;
  std::map<Cell, Found, Earlier> found_;
  std::map<Id, Area> kept_;
};

}  // namespace

std::unique_ptr<Subprogram> compileSubprogram(Recorder& recorder, Cells outputs,
                                              const Subprogram::Options& options) {
  // A solver's tolerance hides the rounding of the results themselves.
  ir::Computation all(recorder.graph());
  all.checks = recorder.checks();
  for (const Cell cell : outputs) all.addTerm(cell, 1);
  const passes::Exactness exactness(all);
  Source source{recorder.graph(), exactness, options};
  for (std::size_t i = 0; i < source.graph.dimension(); ++i)
    source.rows[Cell(Graph::parameterNode, i)] = source.allocator.memory(options.width);

  Goals body;
  for (const Cell cell : outputs)
    body.rows.emplace_back(cell,
                           Area{Space::Tape, static_cast<std::int32_t>(body.rows.size() * options.width)});
  std::vector<Cell> wanted(outputs.begin(), outputs.end());
  for (const Check& check : recorder.checks()) {
    for (std::size_t i = 0; i < check.cells.size; ++i)
      body.checks.emplace(wanted.emplace_back(check.cells.first + i), &check);
  }
  std::set<Cell, Earlier> changing;
  std::set<Cell, Earlier> read(outputs.begin(), outputs.end());
  for (const Cell cell : source.neededFor(wanted)) {
    const std::vector<Cell> inputs = source.inputsOf(cell);
    const bool isVariable = cell.node() == Graph::parameterNode && cell.element() < options.variableCount;
    if (!isVariable && std::ranges::none_of(inputs, [&](Cell input) { return changing.contains(input); }))
      continue;
    changing.insert(cell);
    read.insert(inputs.begin(), inputs.end());
  }
  Goals prelude;
  for (const Cell cell : read) {
    if (cell.isReference() && !changing.contains(cell) && !source.rows.contains(cell))
      prelude.rows.emplace_back(cell, source.allocator.memory(options.width));
  }
  std::erase_if(body.checks, [&](const auto& entry) {
    return !changing.contains(entry.first) && prelude.checks.insert(entry) != prelude.checks.end();
  });

  const auto write = [&](const Goals& goals) {
    const auto routine = [&](bool isCareful) {
      return Routine(PartWriter(source, goals, isCareful).run(), options.isNative);
    };
    return Subprogram::Part{routine(false), routine(true)};
  };
  const auto writeBody = [&] {
    source.rows.insert(prelude.rows.begin(), prelude.rows.end());
    return write(body);
  };
  // NOLINTNEXTLINE(modernize-make-unique): a routine cannot be moved
  return std::unique_ptr<Subprogram>(new Subprogram{write(prelude), writeBody()});
}

}  // namespace credence::stanlib
