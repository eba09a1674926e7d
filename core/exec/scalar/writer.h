#pragma once

// Writes a scalar program in terms of ops, and its adjoint with it.

#include <deque>

#include "core/exec/scalar/block_builder.h"
#include "core/ops/op.h"

namespace credence::exec::scalar {

/// The forward program leaves on the tape the partials and the addresses that each block used, and which
/// block it was. The adjoint goes through the same blocks backwards. Memory has a second half for adjoints: a
/// load adds to one, and a store takes it out. So nothing that was overwritten has to be restored.
class Writer {
public:
  using Variable = std::uint32_t;
  using Label = Block::Label;

  struct Array {
    Area area;
    bool isActive = false;  ///< It has adjoints.
    bool isFixed = false;   ///< It is never written again once it has been read.
  };

  struct Programs {
    Program plain;  ///< With no tape.
    Program forward;
    /// If this gives a NaN, that may be no more than a zero adjoint times a partial that is not finite.
    Program adjoint;
    Program carefulAdjoint;        ///< In which a zero adjoint masks its partial.
    std::size_t adjointShift = 0;  ///< From a value in memory to its adjoint.
    std::vector<double> passes;    ///< By block, as `start` was told.
  };

  Writer() { start(newLabel(), 1, false); }

  [[nodiscard]] Allocator& allocator() { return allocator_; }
  [[nodiscard]] bool isActive(Variable variable) const { return variables_[variable].isActive; }

  Variable number(double value);
  Variable apply(const ops::Op& op, std::span<const Variable> arguments);
  std::vector<Variable> applyBlock(const ops::Op& op, std::span<const std::vector<Variable>> operands,
                                   std::size_t size);
  /// It has no derivative.
  Variable call(Resources::Call function, std::span<const Variable> arguments);
  Variable load(const Array& array, std::int32_t element, std::optional<Variable> offset = {});
  void store(const Array& array, std::int32_t element, std::optional<Variable> offset, Variable value);
  void fill(const Array& array, double number);
  /// Calls one function on the array, and in the adjoint the other on its adjoints.
  void callOn(const Array& array, Resources::Call forward, Resources::Call backward);
  void check(Variable value, double lower, double upper, Outcome failure);

  Label newLabel();
  /// Goes on at a label. A variable may be read wherever all paths have been through its block. `passes` is
  /// how often the block is expected to run.
  void start(Label label, double passes, bool isInLoop);
  void startLoop(Label label, double passes);
  void jump(Label label);
  void branch(Variable condition, Label unlessZero, Label ifZero);

  /// The last block ends the program. With `isBrief` there is only `plain`, or only `forward` and
  /// `carefulAdjoint`.
  Programs finish(bool withAdjoint, bool isBrief = false) &&;

private:
  struct Definition {
    Label block;
    Id id;
    bool isActive;
    std::optional<Array> array{};  ///< With `element`, where other blocks find it.
    std::int32_t element = 0;
  };

  /// What the adjoint must undo.
  struct Step {
    enum class Form : std::uint8_t { Apply, Load, Store, Call, Block };

    Form form;
    Variable variable = 0;  ///< The result, or what is stored.
    std::vector<std::pair<Variable, Id>> partials{};
    Place place{};
    /// Of a block op: each variable with its position in the area, and the call that undoes it.
    std::vector<std::pair<Variable, std::int32_t>> operands{};
    std::vector<std::pair<Variable, std::int32_t>> results{};
    std::int32_t callee = 0;
  };

  struct Draft {
    explicit Draft(Allocator& allocator) : code(allocator) {}

    BlockBuilder code;
    Block block{};
    std::vector<Step> steps{};
    double passes = 0;
    bool isInLoop = false;
    std::unordered_map<Variable, Variable> imports{};
    std::unordered_map<Id, Place> recalled{};  ///< Where the adjoint finds results of this block.
  };

  class Reversal;

  Draft& draft() { return drafts_[current_]; }
  Variable define(Id id, bool isActive);
  /// The variable as one of the present block.
  Variable here(Variable variable);
  Id idOf(Variable variable) { return variables_[here(variable)].id; }
  std::vector<Id> idsOf(std::span<const Variable> variables);
  void skipEmptyBlocks();
  Program assembled();
  Program reversed(std::int32_t shift, bool isCareful, bool isFirst);

  Allocator allocator_;
  std::deque<Draft> drafts_;  ///< By label.
  std::vector<Label> order_;
  Label current_ = 0;
  std::vector<Definition> variables_;
};

}  // namespace credence::exec::scalar
