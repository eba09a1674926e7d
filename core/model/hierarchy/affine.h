#pragma once

// Cells of a graph as affine functions of some coordinates, with cells for coefficients.

#include <map>
#include <optional>
#include <unordered_map>

#include "core/ir/recorder.h"

namespace credence::model {

/// Of effects that are tied together. The work of other coordinates grows with its cube.
inline constexpr std::size_t longestVector = 100;

struct Affine {
  ir::Cell offset{0.0};
  std::map<std::uint32_t, ir::Cell> slopes{};  ///< By coordinate.
};

bool isCoordinate(ir::Cell cell);

/// The coordinate of which the cell is `op`, if it is. A null op stands for the identity.
std::optional<std::uint32_t> coordinateUnder(const ir::Graph& graph, ir::Cell cell, const ops::Op* op);

/// The cell as a sum of products, if it is one. A factor that is a number comes second.
std::optional<std::vector<std::pair<ir::Cell, ir::Cell>>> productsIn(const ir::Graph& graph, ir::Cell cell);

/// Records an elementwise op on single cells.
ir::Cell applyToCells(ir::Recorder& recorder, const ops::Op& op, std::initializer_list<ir::Cell> arguments);

class AffineForms {
public:
  /// In the coordinates that `isUnknown` marks, or in `link` of each.
  AffineForms(ir::Recorder& recorder, std::vector<bool> isUnknown, const ops::Op* link);

  /// Nothing if the cell is not affine, or is a long sum.
  std::optional<Affine> of(ir::Cell cell, int depth = 0);
  /// sum += factor * term.
  void add(Affine& sum, ir::Cell factor, const Affine& term);
  ir::Cell quotient(ir::Cell a, ir::Cell b) { return applyToCells(recorder_, ops::op<"divide">(), {a, b}); }

  /// The cells at which the program has finished scaling the unknowns by other parameters, and mixing them
  /// with each other, in the order of the graph. `sinks` are used although no node reads them. Nothing if
  /// it might not have finished with one of `unfollowed`, whose uses were not traced.
  std::optional<std::vector<ir::Cell>> scaledUnknowns(ir::Cells sinks, ir::Cells unfollowed);

private:
  bool mayDepend(ir::Cell cell);
  std::optional<Affine> open(ir::Cell cell, int depth);

  ir::Recorder& recorder_;
  std::vector<bool> isUnknown_;
  const ops::Op* link_;
  std::vector<bool> depends_;  ///< By node, as far as it has been needed.
  std::unordered_map<std::uint64_t, std::optional<Affine>> known_;
};

}  // namespace credence::model
