// Finds chains of scalar ops that are each affine in the one before, while their other operands are ready
// before the chain starts. Everything but one multiplication and addition a step then leaves the carried
// path.

#include <numeric>

#include "core/ir/apply.h"
#include "core/ops/algebra.h"
#include "core/passes/exactness.h"
#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::NodeId;
using ir::Operand;
using ir::Value;

constexpr std::size_t fewestSteps = 12;

/// How a scalar node follows from the value that is carried.
struct Link {
  Cell carried{0.0};
  std::size_t position = 0;  ///< Of `carried` among its operands.
  bool isCopy = false;       ///< It undoes its operand, whose own operand `carried` is.
  std::uint32_t sideDepth = 0;
  std::uint32_t startDepth = 0;  ///< Of what the first link of its chain carries.
  NodeId next = 0;
  bool continues = false;
};

class Scanner {
public:
  explicit Scanner(const ir::Computation& computation)
      : computation_(computation),
        graph_(computation.graph),
        live_(computation.liveNodes()),
        depths_(computation.depths(live_)) {}

  /// Whether there is a chain worth a scan.
  bool findChains() {
    if (std::ranges::max(depths_) < fewestSteps) return false;
    uses_ = computation_.useCounts();
    exactness_.emplace(computation_);
    isPositive_.resize(graph_.end());
    for (const ir::Check& check : computation_.checks) {
      if (check.lower > 0) isPositive_[check.cells.first.node()] = true;
    }
    linkNodes();
    isScanned_.resize(graph_.end());
    bool found = false;
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!links_[id].carried.isReference() || links_[id].continues) continue;
      std::size_t steps = 0;
      for (NodeId node = id; node != 0; node = links_[node].next) steps += isKept(node) ? 1 : 0;
      if (steps < fewestSteps) continue;
      for (NodeId node = id; node != 0; node = links_[node].next) isScanned_[node] = true;
      found = true;
    }
    return found;
  }

  /// In order of depth, a chain's first node comes after all that the chain reads.
  ir::Computation rewrite(const Passes& passes) {
    std::vector<NodeId> order(graph_.end());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](NodeId id) { return depths_[id]; });
    Rewriter rewriter(computation_, passes);
    for (const NodeId id : order) {
      if (!live_[id] || graph_[id].op == nullptr) continue;
      if (!isScanned_[id]) {
        rewriter.copy(id);
      } else if (!links_[id].continues) {
        scan(rewriter, id);
      }
    }
    return std::move(rewriter).finish();
  }

private:
  [[nodiscard]] std::uint32_t depthOf(Cell cell) const {
    return cell.isReference() ? depths_[cell.node()] : 0;
  }

  [[nodiscard]] Link linkOf(NodeId id) const {
    const ops::Op* op = graph_[id].op;
    if (op == nullptr || !op->isElementwise() || graph_[id].size != 1) return {};
    const auto operands = graph_.operands(id);
    const auto deepest = std::ranges::max_element(operands, {}, [&](Operand x) { return depthOf(x.first); });
    Link link{.carried = deepest->first, .position = static_cast<std::size_t>(deepest - operands.begin())};
    if (!link.carried.isReference()) return {};
    const NodeId input = link.carried.node();
    const ops::Monoid& product = ops::monoidOf(ops::op<"multiply">());
    const bool isSum = ops::findLinearForm(*op) != nullptr;
    if (exactness_->isSeen(id) && op != product.combine && !(isSum && operands.size() <= 2)) return {};
    for (const auto& [undo, original] : ops::cancellationsWherePositive()) {
      if (op == undo && graph_[input].op == original && graph_[input].size == 1 && isPositive_[input])
        return {.carried = graph_.operands(input)[0].first, .isCopy = true};
    }
    if (!isSum && op != product.combine && (op != product.inverse || link.position != 0)) return {};
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (k != link.position) link.sideDepth = std::max(link.sideDepth, depthOf(operands[k].first));
    }
    return link;
  }

  /// Of the nodes that could continue from one, it picks the one that leads furthest.
  void linkNodes() {
    links_.resize(graph_.end());
    std::vector<std::uint32_t> lengths(graph_.end());
    for (NodeId id = graph_.end() - 1; id > 0; --id) {
      if (!live_[id]) continue;
      const NodeId next = links_[id].next;
      links_[id] = linkOf(id);
      if (!links_[id].carried.isReference()) continue;
      links_[id].next = next;
      const NodeId before = links_[id].carried.node();
      if (lengths[id] + 1 <= lengths[before]) continue;
      lengths[before] = lengths[id] + 1;
      links_[before].next = id;
    }
    for (NodeId id = 1; id < graph_.end(); ++id) {
      Link& link = links_[id];
      if (!link.continues) link.startDepth = std::max(link.sideDepth, depthOf(link.carried));
      if (link.next == 0) continue;
      Link& next = links_[link.next];
      next.startDepth = link.startDepth;
      next.continues = next.sideDepth <= link.startDepth;
      if (!next.continues) link.next = 0;
    }
  }

  /// Whether a step of the scan ends at the node: if anything but the next link reads it, or its rounding is
  /// seen. A step rounds as a product and then a sum do.
  [[nodiscard]] bool isKept(NodeId id) const {
    const NodeId next = links_[id].next;
    if (next == 0 || uses_[id] > 1 || links_[next].isCopy) return true;
    const auto isSum = [&](NodeId node) { return ops::findLinearForm(*graph_[node].op) != nullptr; };
    return exactness_->isSeen(id) && (isSum(id) || !isSum(next));
  }

  /// Follows slope * x + offset through one link.
  void follow(Rewriter& rewriter, NodeId id, Value& slope, Value& offset) const {
    const Link& link = links_[id];
    if (link.isCopy) return;
    const ops::Op& op = *graph_[id].op;
    const auto operands = graph_.operands(id);
    const auto side = [&](std::size_t k) {
      Value value;
      value.write(&rewriter.recorder())[0] = rewriter.translate(operands[k].first);
      return value;
    };
    const ops::LinearForm* sum = ops::findLinearForm(op);
    const auto scale = [&](const ops::Op& by, const Value& factor) {
      slope = ir::applyElementwise(by, std::array{slope, factor});
      if (!offset.at(0).is(0)) offset = ir::applyElementwise(by, std::array{offset, factor});
    };
    if (sum == nullptr) return scale(op, side(1 - link.position));
    if (sum->coefficient(link.position) != 1) scale(ops::op<"multiply">(), sum->coefficient(link.position));
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (k != link.position) offset = offset + sum->coefficient(k) * side(k);
    }
  }

  void scan(Rewriter& rewriter, NodeId first) const {
    std::vector<NodeId> kept;
    std::vector<Cell> slopes;
    std::vector<Cell> offsets;
    Value slope = 1.0;
    Value offset = 0.0;
    for (NodeId id = first; id != 0; id = links_[id].next) {
      rewriter.workOn(id);
      follow(rewriter, id, slope, offset);
      if (!isKept(id)) continue;
      kept.push_back(id);
      slopes.push_back(std::exchange(slope, 1.0).at(0));
      offsets.push_back(std::exchange(offset, 0.0).at(0));
    }
    ir::Graph& graph = rewriter.graph();
    const std::array operands{graph.operandFor(ir::withoutRepeats(slopes)), graph.operandFor(offsets),
                              Operand{rewriter.translate(links_[first].carried), 1}};
    const NodeId result = graph.apply(ops::op<"affine_scan">(), operands, kept.size());
    for (std::size_t i = 0; i < kept.size(); ++i) rewriter.move(kept[i], Cell(result, i));
  }

  const ir::Computation& computation_;
  const ir::Graph& graph_;
  std::vector<bool> live_;
  std::vector<std::uint32_t> depths_;
  std::vector<std::uint32_t> uses_;
  std::optional<Exactness> exactness_;
  std::vector<bool> isPositive_;
  std::vector<Link> links_;
  std::vector<bool> isScanned_;
};

}  // namespace

void scanRecurrences(ir::Computation& computation, const Passes& passes) {
  // A chain that reads another step by step, as a trend does a level, is found once that one is an op.
  constexpr int mostRounds = 4;
  for (int round = 0; round < mostRounds; ++round) {
    Scanner scanner(computation);
    if (!scanner.findChains()) break;
    computation = scanner.rewrite(passes);
  }
}

}  // namespace credence::passes
