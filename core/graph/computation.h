#pragma once

// A traced function of the parameters, and the passes that rewrite it as a whole.

#include "core/ops/recorder.h"

namespace credence::graph {

struct Computation {
  explicit Computation(ops::Graph nodes) : graph(std::move(nodes)), weights(graph.end()) {}

  /// Adds `weight` times the cell to the target.
  void addTerm(ops::Cell cell, double weight);
  /// By node: whether the target, a check or an output depends on it.
  [[nodiscard]] std::vector<bool> liveNodes() const;
  [[nodiscard]] std::string describe() const;

  ops::Graph graph;
  /// The target is `constant` plus each element of each node times its weight. A node with none has no terms.
  std::vector<std::vector<double>> weights;
  double constant = 0;
  std::vector<ops::Check> checks;
  std::vector<ops::Cell> outputs;
};

/// Joins checks that overlap or touch, and drops repeats.
void mergeChecks(std::vector<ops::Check>& checks);

/// Moves weights back through sums and constant multiples, which then need not run.
void flatten(Computation& computation);

/// Merges small nodes of one op that can run at the same time.
Computation batch(const Computation& computation, bool share);

}  // namespace credence::graph
