#pragma once

#include <memory>

#include "core/graph/computation.h"
#include "core/ops/row_classes.h"

namespace credence::graph {

/// Builds a computation from another, node by node, each after its inputs. It keeps track of where each old
/// cell went, and carries over the terms, checks and outputs.
class Rewriter {
public:
  Rewriter(const Computation& source, const Passes& passes)
      : Rewriter(source, passes, source.graph.dimension()) {}
  /// For a result that has only the first inputs of the source.
  Rewriter(const Computation& source, const Passes& passes, std::size_t dimension);

  [[nodiscard]] ops::Recorder& recorder() { return recorder_; }
  [[nodiscard]] ops::Graph& graph() { return recorder_.graph(); }

  [[nodiscard]] ops::Cell translate(ops::Cell cell) const;
  /// With `mayRepeat`, rows that have become one cell are that cell alone.
  ops::Operand translate(ops::Operand operand, bool mayRepeat = false);
  /// New nodes take the place in the program of this old one.
  void workOn(ops::NodeId id) { graph().setOrigin(source_.graph[id].origin); }

  /// Makes the same op on the translated operands.
  void copy(ops::NodeId id);
  /// The node's elements are now the adjacent cells from `first`: one for each, or one for each class.
  void move(ops::NodeId id, ops::Cell first, std::shared_ptr<const ops::RowClasses> classes = nullptr);

  Computation finish() &&;

private:
  [[nodiscard]] const ops::RowClasses* classesOf(ops::NodeId id) const {
    return id < classes_.size() ? classes_[id].get() : nullptr;
  }
  void translateCheck(const ops::Check& check);

  const Computation& source_;
  ops::Recorder recorder_;
  std::vector<ops::Cell> moved_;  ///< By old node.
  std::vector<std::shared_ptr<const ops::RowClasses>> classes_;
  std::vector<ops::Cell> cells_;
  std::vector<ops::Operand> operands_;
};

}  // namespace credence::graph
