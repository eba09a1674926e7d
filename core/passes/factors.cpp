// A Cholesky factor that serves only a normal density, or only multiplies one vector, as in the marginal and
// the latent form of a Gaussian process, becomes one op with what reads it.

#include <ranges>

#include "core/ir/domain.h"
#include "core/passes/rewriter.h"

namespace credence::passes {
namespace {

using ir::Cell;
using ir::NodeId;
using ops::op;

/// Below this, the separate ops are as quick.
constexpr std::size_t smallestSize = 4;

bool applies(const ir::Graph& graph, NodeId id, std::string_view name) {
  return graph[id].op != nullptr && graph[id].op->definition().name == name;
}

class Matcher {
public:
  explicit Matcher(const ir::Computation& computation)
      : computation_(computation),
        graph_(computation.graph),
        live_(computation.liveNodes()),
        readers_(graph_.end()),
        isSeen_(graph_.end()) {
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!live_[id]) continue;
      graph_.forEachInput(id, [&](NodeId input) {
        if (readers_[input].empty() || readers_[input].back() != id) readers_[input].push_back(id);
      });
    }
    for (const ir::Check& check : computation.checks) {
      if (!isOfDefiniteness(check)) isSeen_[check.cells.first.node()] = true;
    }
    for (const Cell cell : computation.outputs) {
      if (cell.isReference()) isSeen_[cell.node()] = true;
    }
  }

  /// A factor's part in the target: the weight of its log determinant, and then of each column's squares.
  struct Match {
    std::vector<NodeId> replaced;
    std::vector<NodeId> solves;
    std::vector<double> weights{0.0};
  };

  [[nodiscard]] bool isFactor(NodeId id) const { return live_[id] && applies(graph_, id, "cholesky"); }

  [[nodiscard]] bool isOfDefiniteness(const ir::Check& check) const {
    return isFactor(check.cells.first.node()) && check.cells.size == 1 && check.cells.first.element() == 0 &&
           check.lower == ir::positive.lower && check.upper == ir::positive.upper;
  }

  [[nodiscard]] std::optional<Match> match(NodeId factor) const {
    const std::size_t n = graph_[factor].op->staticArgument(0);
    if (n < smallestSize || !isInner(factor)) return std::nullopt;
    Match found{.replaced = {factor}, .solves = {}};
    for (const NodeId reader : readers_[factor]) {
      if (!isInner(reader) || !(isDiagonal(reader, factor) || isWhitening(reader, factor)))
        return std::nullopt;
      const bool isSolve = graph_[reader].op != nullptr;
      const std::size_t columns = graph_[reader].size / n;
      if (isSolve) found.weights.resize(found.weights.size() + columns);
      const std::span<double> weights =
          isSolve ? std::span(found.weights).last(columns) : std::span(found.weights).first(1);
      for (const NodeId term : readers_[reader]) {
        if (!addWeights(term, reader, weights)) return std::nullopt;
        found.replaced.push_back(term);
      }
      found.replaced.push_back(reader);
      if (isSolve) found.solves.push_back(reader);
    }
    // The op factorises a matrix that is larger by the columns.
    if (found.solves.empty() || found.weights.size() > 2 + n / 4) return std::nullopt;
    return found;
  }

  /// Whether the node is a factor times a vector, and all that reads the factor.
  [[nodiscard]] bool isSoleProduct(NodeId id) const {
    if (!live_[id] || !applies(graph_, id, "matrix_product")) return false;
    const auto operands = graph_.operands(id);
    if (operands[1].size < smallestSize || !operands[0].first.isReference()) return false;
    const NodeId factor = operands[0].first.node();
    return isFactor(factor) && isInner(factor) && operands[0] == whole(factor) &&
           readers_[factor].size() == 1 && operands[1].first.node() != factor &&
           operands[1].size == graph_[factor].op->staticArgument(0) && graph_[id].size == operands[1].size;
  }

private:
  [[nodiscard]] bool isInner(NodeId id) const { return !isSeen_[id] && computation_.weights[id].empty(); }
  [[nodiscard]] ir::Operand whole(NodeId id) const { return {Cell(id, 0), graph_[id].size}; }

  [[nodiscard]] bool isDiagonal(NodeId id, NodeId factor) const {
    const std::size_t n = graph_[factor].op->staticArgument(0);
    const ir::Cells cells = graph_.cells(id);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] != Cell(factor, i * (n + 1))) return false;
    }
    return cells.size() == n;
  }

  [[nodiscard]] bool isWhitening(NodeId id, NodeId factor) const {
    return applies(graph_, id, "lower_solve") && graph_[id].op->staticArgument(1) == 0 &&
           graph_.operands(id)[0] == whole(factor) && graph_.operands(id)[1].first.isReference() &&
           graph_.operands(id)[1].first.node() != factor;
  }

  /// The multiple that `term` is of the squares of a solve, or of the logs of a diagonal. Zero if it is
  /// neither.
  [[nodiscard]] double multipleOf(NodeId term, NodeId source) const {
    const auto operands = graph_.operands(term);
    if (operands.empty() || operands[0] != whole(source)) return 0;
    const ops::Op* applied = graph_[term].op;
    if (graph_[source].op == nullptr) return applied == &op<"log">() ? 1 : 0;
    if (applied == &op<"normal_kernel">() && operands[1].first.is(0) && operands[2].first.is(1)) return -0.5;
    const bool isSquare =
        applied == &op<"square">() || (applied == &op<"multiply">() && operands[1] == operands[0]);
    return isSquare ? 1 : 0;
  }

  /// False unless the node goes to the target alone, with one weight down each column.
  bool addWeights(NodeId term, NodeId source, std::span<double> totals) const {
    const double multiple = multipleOf(term, source);
    const std::vector<double>& weights = computation_.weights[term];
    if (multiple == 0 || isSeen_[term] || !readers_[term].empty() || weights.size() != graph_[source].size)
      return false;
    for (std::size_t j = 0; j < totals.size(); ++j) totals[j] += multiple * weights[j];
    return std::equal(weights.begin() + std::ssize(totals), weights.end(), weights.begin());
  }

  const ir::Computation& computation_;
  const ir::Graph& graph_;
  std::vector<bool> live_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<bool> isSeen_;  ///< By a check or an output.
};

/// The new node comes last, which suits since nothing reads it.
void replace(ir::Computation& computation, NodeId factor, const Matcher::Match& match) {
  ir::Graph& graph = computation.graph;
  const std::size_t n = graph[factor].op->staticArgument(0);
  std::vector<Cell> residuals;
  for (std::size_t row = 0; row < n; ++row) {
    for (const NodeId solve : match.solves) {
      const std::size_t columns = graph[solve].size / n;
      for (std::size_t j = 0; j < columns; ++j)
        residuals.push_back(graph.cellAt(graph.operands(solve)[1], row * columns + j));
    }
  }
  graph.setOrigin(graph[match.solves[0]].origin);
  const ir::Operand covariance = graph.operands(factor)[0];
  const NodeId forms = graph.apply(op("normal_forms", {{{"size", static_cast<std::int64_t>(n)}}}),
                                   std::array{covariance, graph.operandFor(residuals)}, match.weights.size());
  computation.weights.resize(graph.end());
  for (const NodeId id : match.replaced) computation.weights[id].clear();
  for (std::size_t j = 0; j < match.weights.size(); ++j)
    computation.addTerm(Cell(forms, j), match.weights[j]);
  for (ir::Check& check : computation.checks) {
    if (check.cells.first.node() != factor) continue;
    check.cells.first = Cell(forms, 0);
    check.lower = -check.upper;
  }
}

void fuseProducts(ir::Computation& computation, const Passes& passes, const std::vector<NodeId>& products) {
  const ir::Graph& graph = computation.graph;
  const std::vector<bool> live = computation.liveNodes();
  Rewriter rewriter(computation, passes);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (!live[id] || graph[id].op == nullptr) continue;
    if (!std::ranges::binary_search(products, id)) {
      rewriter.copy(id);
      continue;
    }
    const NodeId factor = graph.operands(id)[0].first.node();
    const std::uint32_t n = graph[id].size;
    rewriter.workOn(factor);
    const std::array operands{rewriter.translate(graph.operands(factor)[0]),
                              rewriter.translate(graph.operands(id)[1])};
    const NodeId fused = rewriter.graph().apply(op("factor_times", {{{"size", n}}}), operands, n + 1);
    rewriter.move(id, Cell(fused, 0));
    // Only the check on its first entry is left.
    rewriter.move(factor, Cell(fused, n));
  }
  computation = std::move(rewriter).finish();
}

}  // namespace

void fuseFactors(ir::Computation& computation, const Passes& passes) {
  const ir::Graph& graph = computation.graph;
  if (std::ranges::none_of(std::views::iota(NodeId{1}, graph.end()),
                           [&](NodeId id) { return applies(graph, id, "cholesky"); }))
    return;
  const Matcher matcher(computation);
  std::vector<std::pair<NodeId, Matcher::Match>> matches;
  std::vector<NodeId> products;
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (matcher.isSoleProduct(id)) products.push_back(id);
    if (auto match = matcher.isFactor(id) ? matcher.match(id) : std::nullopt)
      matches.emplace_back(id, std::move(*match));
  }
  for (const auto& [factor, match] : matches) replace(computation, factor, match);
  if (!products.empty()) fuseProducts(computation, passes, products);
}

}  // namespace credence::passes
