#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "core/exec/opencl/stage.h"

namespace credence::exec::opencl {

/// Writes some rows of some nodes as a stage. It goes on through a gather of another node's rows, which are
/// then computed where they are read, so that they never leave the kernel.
class Expansion {
public:
  using Index = Stage::Index;
  using Rows = std::vector<Index>;

  /// A node as the stage computes it: in the stage's row i, its row `rows[i]`.
  struct Instance {
    ir::NodeId node;
    const Rows* rows;
    Index step;
  };

  /// Thrown if the rows read different nodes in one place. Each part reads one.
  struct Mixed {
    std::vector<Rows> parts;
  };
  /// Thrown if the kernel would take too long to compile.
  struct TooLong {};

  /// Whether the op is not elementwise, and yet has rows that can be written.
  static bool takesBlock(const ops::Op& op);

  /// Nodes that are not `expandable` are inputs. The roots are, and have one size; or the one root is a
  /// sum, and the rows are those of its operand.
  Expansion(const ir::Graph& graph, const std::vector<bool>& expandable, std::span<const ir::NodeId> roots,
            Rows rows);

  Stage stage;
  std::vector<Instance> instances;

private:
  /// The elements `offset + rows[i]` of an operand.
  struct Elements {
    ir::Operand operand;
    std::size_t offset;
    const Rows* rows;
  };

  [[nodiscard]] ir::Cell cellAt(const Elements& elements, std::size_t i) const {
    return graph_.cellAt(elements.operand, elements.offset + (*elements.rows)[i]);
  }
  /// The node that is to be expanded for the cell, or 0.
  [[nodiscard]] ir::NodeId sourceOf(ir::Cell cell) const;
  [[nodiscard]] std::vector<double> numbersOf(const Elements& elements) const;
  const Rows* intern(Rows rows);
  Index inputFor(ir::Cell cell);

  Index ofNode(ir::NodeId id, const Rows* rows);
  Index ofProduct(ir::NodeId id, const Rows* rows);
  Index ofRowProducts(ir::NodeId id, const Rows* rows);
  /// `sum` may be none.
  Index addProduct(Index sum, Index a, Index b);
  Index ofCell(ir::Cell cell);
  Index ofElements(const Elements& elements);
  Index ofScattered(const Elements& elements);
  Index ofInputs(const Elements& elements);

  const ir::Graph& graph_;
  const std::vector<bool>& expandable_;
  std::deque<Rows> rowLists_;
  std::map<std::tuple<std::uint64_t, std::size_t, const Rows*>, Index> elementSteps_;
  std::map<std::pair<ir::NodeId, const Rows*>, Index> nodeSteps_;
  /// Their first columns, by first cell, height and width: one constant may be read in several shapes.
  std::map<std::tuple<std::uint64_t, std::size_t, std::size_t, const Rows*>, Index> matrices_;
  std::map<ir::NodeId, std::vector<Index>> inputsOf_;  ///< By element.
  std::size_t unrolledColumns_ = 0;
};

}  // namespace credence::exec::opencl
