// Dot products that keep no products. In a factorisation each observation multiplies a row of one matrix by a
// row of another, and gathering both takes several times as long as reading them where they lie.

#include "core/passes/exactness.h"
#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::Graph;
using ir::NodeId;
using ir::Operand;

constexpr std::size_t fewestRows = 64;
constexpr std::size_t fewestProducts = 3;

/// One side of the products in a sum.
class Factors {
public:
  Factors(const Graph& graph, std::span<const Operand> products, std::size_t rows, std::size_t side)
      : graph_(graph), products_(products), side_(side), classes_(rows) {}

  /// Whether they vary, and many rows have the same ones.
  bool repeat() {
    for (std::size_t k = 0; k < products_.size(); ++k) {
      if (!at(0, k).isReference() ||
          !classes_.refine(classes_.classOf().size() / 2, [&](std::size_t row) { return at(row, k).bits(); }))
        return false;
    }
    return true;
  }

  /// The distinct rows, side by side. Sets every second offset.
  Operand pack(Rewriter& rewriter, std::span<Cell> offsets) const {
    // Sorted, they are usually a whole node again.
    std::vector<std::uint32_t> order = classes_.representatives();
    std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return at(row, 0).bits(); });
    std::vector<Cell> cells;
    std::vector<double> starts(order.size());
    for (const std::uint32_t row : order) {
      starts[classes_.classOf()[row]] = static_cast<double>(cells.size());
      for (std::size_t k = 0; k < products_.size(); ++k) cells.push_back(rewriter.translate(at(row, k)));
    }
    for (std::size_t row = 0; 2 * row < offsets.size(); ++row)
      offsets[2 * row + side_] = Cell(starts[classes_.classOf()[row]]);
    return rewriter.graph().operandFor(cells);
  }

private:
  [[nodiscard]] Cell at(std::size_t row, std::size_t k) const {
    const Cell product = graph_.cellAt(products_[k], row);
    return graph_.cellAt(graph_.operands(product.node())[side_], product.element());
  }

  const Graph& graph_;
  std::span<const Operand> products_;
  std::size_t side_;
  ir::RowClasses classes_;
};

bool addsProducts(const Graph& graph, NodeId id) {
  const ir::Node& node = graph[id];
  if (node.op != &ops::op<"sum_of">() || node.size < fewestRows || node.count < fewestProducts) return false;
  for (const Operand operand : graph.operands(id)) {
    for (std::size_t row = 0; row < node.size; ++row) {
      const Cell cell = graph.cellAt(operand, row);
      if (!cell.isReference() || graph[cell.node()].op != &ops::op<"multiply">()) return false;
    }
  }
  return true;
}

/// The product of two vectors that the node adds up, if nothing else reads it; else 0.
NodeId summedProduct(const Graph& graph, NodeId id, const std::vector<std::uint32_t>& uses) {
  if (graph[id].op != &ops::op<"sum">()) return 0;
  const Operand terms = graph.operands(id)[0];
  const NodeId product = terms.first.node();
  const auto isWhole = [&](Operand factor) { return factor.size == terms.size; };
  return graph[product].op == &ops::op<"multiply">() && uses[product] == 1 &&
                 graph[product].size == terms.size && std::ranges::all_of(graph.operands(product), isWhole)
             ? product
             : 0;
}

/// Short dot products of values that have just been computed one by one, as in a recurrence. A kernel would
/// wait for each to be stored. Scalar code adds in another order, so their rounding must not be seen. None if
/// their scalar code would outgrow the caches.
std::vector<bool> dotsOfScalars(const ir::Computation& computation, const std::vector<std::uint32_t>& uses) {
  constexpr std::size_t longest = 32;
  constexpr std::size_t mostProducts = 4000;
  const Graph& graph = computation.graph;
  const auto holdsScalars = [&](Operand factor) {
    const Cell last = graph.cellAt(factor, factor.size - 1);
    const Cell first = graph.cellAt(factor, 0);
    return (last.isReference() && graph[last.node()].size == 1) ||
           (first.isReference() && graph[first.node()].size == 1);
  };
  std::vector<bool> found(graph.end());
  std::size_t products = 0;
  for (NodeId id = 1; id < graph.end(); ++id) {
    const NodeId product = uses[id] > 0 ? summedProduct(graph, id, uses) : 0;
    found[id] = product != 0 && graph[product].size <= longest &&
                std::ranges::any_of(graph.operands(product), holdsScalars);
    if (found[id]) products += graph[product].size;
  }
  if (products == 0 || products > mostProducts) return std::vector<bool>(graph.end());
  const Exactness exactness(computation);
  for (NodeId id = 1; id < graph.end(); ++id) found[id] = found[id] && !exactness.isSeen(id);
  return found;
}

}  // namespace

void multiplyRowsInPlace(ir::Computation& computation, const Passes& passes) {
  const Graph& graph = computation.graph;
  const std::vector<std::uint32_t> uses = computation.useCounts();
  bool hasDot = false;
  std::unordered_map<NodeId, std::array<Factors, 2>> found;
  for (NodeId id = 1; id < graph.end(); ++id) {
    hasDot = hasDot || (uses[id] > 0 && summedProduct(graph, id, uses) != 0);
    if (uses[id] == 0 || !addsProducts(graph, id)) continue;
    std::array sides{Factors(graph, graph.operands(id), graph[id].size, 0),
                     Factors(graph, graph.operands(id), graph[id].size, 1)};
    if (sides[0].repeat() && sides[1].repeat()) found.emplace(id, std::move(sides));
  }
  if (found.empty() && !hasDot) return;

  const std::vector<bool> isOfScalars = dotsOfScalars(computation, uses);
  Rewriter rewriter(computation, passes);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (uses[id] == 0 || graph[id].op == nullptr) continue;
    rewriter.workOn(id);
    if (const NodeId product = summedProduct(graph, id, uses); product != 0) {
      const auto factors = graph.operands(product);
      const std::array operands{rewriter.translate(factors[0]), rewriter.translate(factors[1])};
      const ops::Op& dot =
          isOfScalars[id] ? ops::op<"short_dot">() : ops::op("dot", {{{"length", factors[0].size}}});
      rewriter.move(id, Cell(rewriter.graph().apply(dot, operands, 1), 0));
      continue;
    }
    const auto sides = found.find(id);
    if (sides == found.end()) {
      rewriter.copy(id);
      continue;
    }
    std::vector<Cell> offsets(2 * std::size_t{graph[id].size});
    const std::array operands{sides->second[0].pack(rewriter, offsets),
                              sides->second[1].pack(rewriter, offsets), rewriter.graph().operandFor(offsets)};
    const ops::Op& op = ops::op("row_products", {{{"length", graph[id].count}}});
    rewriter.move(id, Cell(rewriter.graph().apply(op, operands, graph[id].size), 0));
  }
  computation = std::move(rewriter).finish();
}

}  // namespace credence::passes
