#include "core/ir/computation.h"

#include <fmt/core.h>
#include <cmath>

#include <limits>
#include <tuple>

namespace credence::ir {

void Computation::addTerm(Cell cell, double weight) {
  if (weight == 0) return;
  if (!cell.isReference()) {
    constant += weight * cell.number();
    return;
  }
  if (weights.size() <= cell.node()) weights.resize(graph.end());
  std::vector<double>& ofNode = weights[cell.node()];
  ofNode.resize(graph[cell.node()].size);
  ofNode[cell.element()] += weight;
  // Terms that cancel still reject the point if they are not finite, as their sum is then NaN.
  constexpr double largest = std::numeric_limits<double>::max();
  if (ofNode[cell.element()] == 0 && cell.node() != Graph::parameterNode)
    checks.push_back({{cell, 1}, -largest, largest, graph[cell.node()].origin});
}

std::vector<bool> Computation::liveNodes() const {
  const std::vector<std::uint32_t> uses = useCounts();
  std::vector<bool> live(uses.begin(), uses.end());
  live[Graph::parameterNode] = true;
  return live;
}

std::vector<std::uint32_t> Computation::useCounts() const {
  std::vector<std::uint32_t> uses(graph.end());
  for (const Check& check : checks) ++uses[check.cells.first.node()];
  for (const Cell cell : outputs) {
    if (cell.isReference()) ++uses[cell.node()];
  }
  for (NodeId id = graph.end() - 1; id > 0; --id) {
    if (!weights[id].empty()) ++uses[id];
    if (uses[id] > 0) graph.forEachInput(id, [&](NodeId input) { ++uses[input]; });
  }
  return uses;
}

std::vector<std::uint32_t> Computation::depths(const std::vector<bool>& live) const {
  std::vector<std::uint32_t> depth(graph.end());
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (!live[id]) continue;
    graph.forEachInput(id, [&](NodeId input) { depth[id] = std::max(depth[id], depth[input]); });
    if (graph[id].op != nullptr) ++depth[id];
  }
  return depth;
}

std::string Computation::describe() const {
  std::string text;
  const std::vector<bool> live = liveNodes();
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (live[id]) text += graph.describe(id) + '\n';
  }
  for (const Check& check : checks)
    text += fmt::format("check {} in [{}, {}]\n", graph.describe(check.cells), check.lower, check.upper);
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (weights[id].empty()) continue;
    const auto [least, most] = std::ranges::minmax(weights[id]);
    text += least == most ? fmt::format("target += {} * %{}\n", least, id)
                          : fmt::format("target += (weights from {} to {}) * %{}\n", least, most, id);
  }
  return text + fmt::format("target += {}\n", constant);
}

bool isNormalConstant(const Graph& graph, Operand operand) {
  for (std::size_t row = 0; row < operand.size; ++row) {
    if (!std::isnormal(graph.cellAt(operand, row).number())) return false;
  }
  return true;
}

void mergeChecks(std::vector<Check>& checks) {
  // Bounds go by their bits, since a NaN among them would break the order.
  const auto group = [](const Check& check) {
    return std::tuple(check.cells.first.node(), Cell(check.lower).bits(), Cell(check.upper).bits(),
                      check.signal);
  };
  std::ranges::sort(checks, {},
                    [&](const Check& check) { return std::pair(group(check), check.cells.first.element()); });
  std::vector<Check> merged;
  for (const Check& check : checks) {
    if (!merged.empty() && group(merged.back()) == group(check)) {
      Operand& run = merged.back().cells;
      const std::uint32_t offset = check.cells.first.element() - run.first.element();
      if (offset <= run.size) {
        run.size = std::max(run.size, offset + check.cells.size);
        continue;
      }
    }
    merged.push_back(check);
  }
  checks = std::move(merged);
}

}  // namespace credence::ir
