#include "core/exec/windows.h"

#include <algorithm>

#include "core/base/hash.h"

namespace credence::exec {
namespace {

using ir::NodeId;
using Window = Windows::Window;

constexpr std::size_t keyCells = 3;
/// Indexing a cell takes as long as copying it a hundred times.
constexpr std::size_t mostIndexedCells = 1024;

std::vector<bool> reducedGathers(const ir::Graph& graph, std::span<const Placement> placements) {
  std::vector<bool> found(graph.end());
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (placements[id].mode != Placement::Mode::Whole || graph[id].size != 1) continue;
    for (const ir::Operand operand : graph.operands(id)) {
      if (operand.size >= keyCells && graph[operand.first.node()].form == ir::Node::Form::Gather)
        found[operand.first.node()] = true;
    }
  }
  return found;
}

/// The gather that adds a cell to a strip passes on the adjoints of all, so they must agree on having any.
std::uint64_t keyOf(ir::Cells cells, bool hasAdjoint) {
  std::uint64_t key = hasAdjoint ? 1 : 0;
  for (const ir::Cell cell : cells.first(keyCells)) key = mix(key, cell.bits());
  return key << 1U | (hasAdjoint ? 1 : 0);
}

}  // namespace

Windows findWindows(const ir::Graph& graph, std::span<const Placement> placements) {
  const std::vector<bool> isReduced = reducedGathers(graph, placements);
  Windows windows;
  std::unordered_map<std::uint64_t, Window> starts;
  for (NodeId id = 1; id < graph.end(); ++id) {
    if (!isReduced[id]) continue;
    const ir::Cells cells = graph.cells(id);
    const bool hasAdjoint = placements[id].hasAdjoint;
    const auto [known, isNew] = starts.try_emplace(keyOf(cells, hasAdjoint));
    Window window = known->second;
    if (!isNew) {
      const ir::Cells rest = ir::Cells(windows.strips[window.strip]).subspan(window.start);
      window.inherited = std::min(rest.size(), cells.size());
      if (!std::ranges::equal(rest.first(window.inherited), cells.first(window.inherited)))
        window.inherited = 0;
    }
    if (window.inherited == 0) {
      known->second = window = {.strip = windows.strips.size()};
      windows.strips.emplace_back();
    }
    std::vector<ir::Cell>& strip = windows.strips[window.strip];
    strip.insert(strip.end(), cells.begin() + static_cast<std::ptrdiff_t>(window.inherited), cells.end());
    const std::size_t first = std::max(window.inherited, keyCells) - keyCells + 1;
    for (std::size_t i = first; i + keyCells <= cells.size() && i < first + mostIndexedCells; ++i)
      starts.try_emplace(keyOf(cells.subspan(i), hasAdjoint), Window{window.strip, window.start + i});
    windows.byGather.emplace(id, window);
  }
  return windows;
}

}  // namespace credence::exec
