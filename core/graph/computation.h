#pragma once

// A traced function of the parameters, and the passes that rewrite it as a whole.

#include "core/graph/passes.h"
#include "core/ops/recorder.h"

namespace credence::graph {

struct Computation {
  explicit Computation(ops::Graph nodes) : graph(std::move(nodes)), weights(graph.end()) {}

  /// Adds `weight` times the cell to the target.
  void addTerm(ops::Cell cell, double weight);
  /// By node: whether the target, a check or an output depends on it.
  [[nodiscard]] std::vector<bool> liveNodes() const;
  /// By node: how often live nodes read it, and one more for each of its terms, checks and outputs.
  [[nodiscard]] std::vector<std::uint32_t> useCounts() const;
  /// By live node: the most ops on a path from the parameters to it, its own included.
  [[nodiscard]] std::vector<std::uint32_t> depths(const std::vector<bool>& live) const;
  [[nodiscard]] std::string describe() const;

  ops::Graph graph;
  /// The target is `constant` plus each element of each node times its weight. A node with none has no terms.
  std::vector<std::vector<double>> weights;
  double constant = 0;
  std::vector<ops::Check> checks;
  std::vector<ops::Cell> outputs;
  /// For a node that batching made from several places in the program: how many rows each gave.
  std::unordered_map<ops::NodeId, std::vector<std::pair<ops::Origin, std::uint32_t>>> mixedOrigins;
};

/// Joins checks that overlap or touch, and drops repeats.
void mergeChecks(std::vector<ops::Check>& checks);

/// Runs the passes below that are switched on, in their order.
void optimise(Computation& computation, const Passes& passes);

/// Moves weights back through sums and constant multiples, which then need not run.
void flatten(Computation& computation);
/// Replaces the squared residuals of many rows by those of the few rows of their triangular factor.
void reduceToSufficientStatistics(Computation& computation);
/// Makes each tree of sums and constant multiples over rows one product of a matrix and a vector.
void combineLinearPredictors(Computation& computation, const Passes& passes);
/// Computes once the rows of a node that are known to be equal, and adds up their weights.
void mergeRows(Computation& computation, const Passes& passes);
/// Computes a costly node apart for each reader, if they gather no more rows between them than it has.
void splitRows(Computation& computation, const Passes& passes);
/// Runs a chain of scalars x[t] = a[t] x[t - 1] + b[t] as one op, with a and b computed beforehand.
void scanRecurrences(Computation& computation, const Passes& passes);
/// Merges small nodes of one op that can run at the same time.
void batch(Computation& computation, const Passes& passes);

/// Whether each cell is a number that can be multiplied in and divided out: not 0, since 0 times an infinite
/// term is NaN and not nothing.
bool isNormalConstant(const ops::Graph& graph, ops::Operand operand);

}  // namespace credence::graph
