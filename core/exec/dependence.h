#pragma once

#include "core/ir/procedure.h"

namespace credence::exec {

/// The parts of a procedure that the values which it is given can change.
struct Dependence {
  struct Sources {
    bool effects = false;    ///< Random draws count too.
    bool decisions = false;  ///< So does all that runs or not by such a value. Without these, ints never do.
  };

  Dependence(const ir::Procedure& procedure, Sources sources);

  [[nodiscard]] bool reaches(ir::Cell cell) const { return cell.isReference() && nodes[cell.node()]; }
  /// For a statement that is not within one that it reaches.
  [[nodiscard]] bool reaches(const ir::Procedure::Statement& statement) const;

  std::vector<bool> nodes;
  std::vector<bool> arrays;
  std::vector<bool> scopes;

private:
  /// Whether anything new was found.
  bool spread(const ir::Procedure& procedure, const ir::Procedure::Body& body, bool isDecided);

  Sources sources_;
};

}  // namespace credence::exec
