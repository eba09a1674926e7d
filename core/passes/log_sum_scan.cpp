// Finds the log-sum-exps that wait for each other through sums alone, as those of a forward algorithm do. One
// op then runs them all, with no exponential or logarithm on the carried path.

#include <algorithm>
#include <cmath>

#include "core/ops/algebra.h"
#include "core/passes/exactness.h"
#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::NodeId;
using ir::Operand;

bool isHuge(double factor) {
  return std::abs(factor) > 1e6;
}

/// Larger nodes fill lanes as they are.
constexpr std::size_t largestMember = 4;
constexpr std::uint32_t fewestSteps = 12;
constexpr std::size_t mostAddends = 12;

class LogSumScanner {
public:
  explicit LogSumScanner(const ir::Computation& computation)
      : computation_(computation),
        graph_(computation.graph),
        live_(computation.liveNodes()),
        steps_(graph_.end()),
        waits_(graph_.end()),
        isMember_(graph_.end()) {}

  /// Whether there is a chain worth a scan.
  bool findMembers() {
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!live_[id] || !(isSmallLogSum(id) || isSum(id) || graph_[id].op == nullptr)) continue;
      graph_.forEachInput(id, [&](NodeId input) { steps_[id] = std::max(steps_[id], steps_[input]); });
      if (isSmallLogSum(id)) ++steps_[id];
    }
    if (std::ranges::max(steps_) < fewestSteps) return false;
    const Exactness exactness(computation_);
    const std::vector<bool> isMagnified = findMagnified();
    std::size_t members = 0;
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!live_[id]) continue;
      // One that follows no other, such as a softmax's, is better run in lanes beforehand.
      isMember_[id] =
          isSmallLogSum(id) && steps_[id] > 1 && !exactness.isSeen(id) && !isMagnified[id] && expand(id);
      waits_[id] = isMember_[id];
      graph_.forEachInput(id, [&](NodeId input) { waits_[id] = waits_[id] || waits_[input]; });
      members += isMember_[id] ? 1 : 0;
    }
    return members >= fewestSteps;
  }

  ir::Computation rewrite(const Passes& passes) {
    Rewriter rewriter(computation_, passes);
    for (const bool isAfter : {false, true}) {
      if (isAfter) scan(rewriter);
      for (NodeId id = 1; id < graph_.end(); ++id) {
        if (live_[id] && graph_[id].op != nullptr && !isMember_[id] && waits_[id] == isAfter)
          rewriter.copy(id);
      }
    }
    return std::move(rewriter).finish();
  }

private:
  struct Addend {
    Cell cell;
    bool isNegated = false;
  };
  using Entry = std::vector<Addend>;

  [[nodiscard]] bool isSmallLogSum(NodeId id) const {
    const ops::Op* op = graph_[id].op;
    return (op == &ops::op<"log_sum_exp">() || op == &ops::op<"log_sum_exp_of">()) &&
           graph_[id].size <= largestMember;
  }

  [[nodiscard]] bool isSum(NodeId id) const {
    const ops::Op* op = graph_[id].op;
    return op != nullptr && op->isElementwise() && ops::findLinearForm(*op) != nullptr;
  }

  /// Whether the node may make a tiny change in its operands a large one: by a pole, a root or a huge factor.
  [[nodiscard]] bool magnifies(NodeId id, std::size_t position) const {
    const ops::Op* op = graph_[id].op;
    const std::span<const Operand> operands = graph_.operands(id);
    if (op == &ops::op<"divide">() || op == &ops::op<"inv">() || op == &ops::op<"log1m_exp">())
      return position + 1 == operands.size();
    if (op == &ops::op<"sqrt">() || op == &ops::op<"pow">()) return position == 0;
    if ((op != &ops::op<"multiply">() && op != &ops::op<"fma">()) || position > 1) return false;
    const Operand factor = operands[1 - position];
    for (std::size_t i = 0; i < factor.size; ++i) {
      const Cell cell = graph_.cellAt(factor, i);
      if (!cell.isReference() && isHuge(cell.number())) return true;
    }
    return false;
  }

  /// By node: whether it is magnified, by way of no exponential. That needs the digits of a tiny logarithm,
  /// which a mantissa near 1 has lost. A `log` of it is among what Exactness sees.
  [[nodiscard]] std::vector<bool> findMagnified() const {
    std::vector<bool> found(graph_.end());
    for (NodeId id = graph_.end() - 1; id > ir::Graph::parameterNode; --id) {
      if (!live_[id] || graph_[id].op == &ops::op<"exp">()) continue;
      found[id] = found[id] || std::ranges::any_of(computation_.weights[id], isHuge);
      if (found[id]) graph_.forEachInput(id, [&](NodeId input) { found[input] = true; });
      const std::span<const Operand> operands = graph_.operands(id);
      for (std::size_t k = 0; k < operands.size(); ++k) {
        if (operands[k].first.isReference() && magnifies(id, k)) found[operands[k].first.node()] = true;
      }
    }
    return found;
  }

  [[nodiscard]] bool isScanned(Cell cell) const { return cell.isReference() && isMember_[cell.node()]; }

  /// The cell as a sum of members and of what is ready before the scan. Empty if it is no such sum.
  [[nodiscard]] Entry addendsOf(Cell whole) const {
    Entry found;
    Entry pending{{whole}};
    for (std::size_t step = 0; !pending.empty(); ++step) {
      const auto [cell, isNegated] = pending.back();
      pending.pop_back();
      if (!cell.isReference() || !waits_[cell.node()] || isScanned(cell)) {
        found.push_back({cell, isNegated});
        continue;
      }
      if (!isSum(cell.node()) || step > 2 * mostAddends) return {};
      const ops::LinearForm& sum = *ops::findLinearForm(*graph_[cell.node()].op);
      std::size_t k = 0;
      for (const Operand operand : graph_.operands(cell.node()))
        pending.push_back({graph_.cellAt(operand, cell.element()), isNegated != (sum.coefficient(k++) < 0)});
    }
    return found.size() <= mostAddends ? found : Entry();
  }

  /// Keeps the node's entries, row after row, if all of its operands are such sums.
  bool expand(NodeId id) {
    const std::size_t before = entries_.size();
    for (std::size_t row = 0; row < graph_[id].size; ++row) {
      for (const Operand operand : graph_.operands(id)) {
        if (!entries_.emplace_back(addendsOf(graph_.cellAt(operand, row))).empty()) continue;
        entries_.resize(before);
        return false;
      }
    }
    return true;
  }

  /// What the scan is given, in the order of the graph. Gives all entries the same width.
  std::vector<Cell> placeGiven() {
    const std::size_t width = std::ranges::max_element(entries_, {}, &Entry::size)->size();
    std::vector<Cell> given;
    for (Entry& entry : entries_) {
      entry.resize(width, {Cell(0.0)});
      for (const Addend& addend : entry) {
        if (!isScanned(addend.cell) && positions_.emplace(addend.cell.bits(), 0).second)
          given.push_back(addend.cell);
      }
    }
    std::ranges::sort(given, {}, &Cell::bits);
    for (const Cell cell : given) positions_[cell.bits()] = next_++;
    return given;
  }

  /// Adds a row that negates it, if that is wanted and there is none.
  std::size_t positionOf(const Addend& addend) {
    const std::size_t position = positions_.at(addend.cell.bits());
    if (!addend.isNegated) return position;
    const auto [negated, isNew] = negations_.try_emplace(position, next_);
    if (isNew) {
      table_.insert(table_.end(), {Cell(0.0), Cell(static_cast<double>(position))});
      ++next_;
    }
    return negated->second;
  }

  /// Returns the position of its first row.
  std::size_t addRows(NodeId id, std::span<const Entry> entries) {
    std::vector<Cell> rows;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (i % graph_[id].count == 0) rows.emplace_back(static_cast<double>(graph_[id].count));
      for (const Addend& addend : entries[i]) rows.emplace_back(static_cast<double>(positionOf(addend)));
    }
    table_.insert(table_.end(), rows.begin(), rows.end());
    for (std::size_t row = 0; row < graph_[id].size; ++row) positions_[Cell(id, row).bits()] = next_++;
    return next_ - graph_[id].size;
  }

  void scan(Rewriter& rewriter) {
    std::vector<Cell> given = placeGiven();
    for (Cell& cell : given) cell = rewriter.translate(cell);
    std::vector<std::pair<NodeId, std::size_t>> firstRows;
    std::span<const Entry> rest = entries_;
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!isMember_[id]) continue;
      const std::size_t count = std::size_t{graph_[id].size} * graph_[id].count;
      firstRows.emplace_back(id, addRows(id, rest.first(count)) - given.size());
      rest = rest.subspan(count);
    }
    rewriter.workOn(firstRows[firstRows.size() / 2].first);
    const std::size_t rows = next_ - given.size();
    const ops::Op& op = ops::op("log_sum_scan", {{{"width", std::ssize(entries_[0])},
                                                  {"rows", static_cast<std::int64_t>(rows)},
                                                  {"entries", std::ssize(entries_)}}});
    ir::Graph& graph = rewriter.graph();
    const NodeId result =
        graph.apply(op, std::array{graph.operandFor(given), graph.operandFor(table_)}, rows);
    for (const auto& [id, row] : firstRows) rewriter.move(id, Cell(result, row));
  }

  const ir::Computation& computation_;
  const ir::Graph& graph_;
  std::vector<bool> live_;
  std::vector<std::uint32_t> steps_;  ///< By node: the most log-sum-exps on a path of sums that ends there.
  std::vector<bool> waits_;           ///< By node: whether it is a member, or depends on one.
  std::vector<bool> isMember_;
  std::vector<Entry> entries_;
  std::unordered_map<std::uint64_t, std::size_t> positions_;  ///< By cell: first the given, then the rows.
  std::unordered_map<std::size_t, std::size_t> negations_;
  std::size_t next_ = 0;
  std::vector<Cell> table_;
};

}  // namespace

void scanLogSums(ir::Computation& computation, const Passes& passes) {
  LogSumScanner scanner(computation);
  if (scanner.findMembers()) computation = scanner.rewrite(passes);
}

}  // namespace credence::passes
