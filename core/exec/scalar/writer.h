#pragma once

// Writes a scalar program in terms of ops, and its adjoint with it.

#include <deque>

#include "core/exec/scalar/block_builder.h"
#include "core/ops/op.h"

namespace credence::exec::scalar {

/// The forward program leaves on the tape the partials and the addresses that each block used, and which
/// block it was. The adjoint goes through the same blocks backwards. Memory has a second half for adjoints: a
/// load adds to one, and a store takes it out. So nothing that was overwritten has to be restored.
///
/// With lanes, each runs the program by itself, and the writer sees to the masks that this takes.
class Writer {
public:
  using Variable = std::uint32_t;
  using Label = Block::Label;

  struct Array {
    Area area;
    bool isActive = false;   ///< It has adjoints.
    bool isFixed = false;    ///< It is never written again once it has been read.
    bool isInLanes = false;  ///< Each has a copy. Else no two may touch an element that one of them writes.
  };

  struct Programs {
    Program plain;  ///< With no tape.
    Program forward;
    Program replay;  ///< If it has blocks, it may stand in for `forward` on a tape that this has completed.
    /// If this gives a NaN, that may be no more than a zero adjoint times a partial that is not finite.
    Program adjoint;
    Program carefulAdjoint;        ///< In which a zero adjoint masks its partial.
    std::size_t adjointShift = 0;  ///< From a value in memory to its adjoint.
    std::vector<double> passes;    ///< By block, as `start` was told.
  };

  explicit Writer(std::size_t lanes = 1) : allocator_(lanes) { start(newLabel(), 1, false); }

  [[nodiscard]] Allocator& allocator() { return allocator_; }
  [[nodiscard]] bool isActive(Variable variable) const { return variables_[variable].isActive; }

  /// Whether it is known to be the same in all lanes.
  [[nodiscard]] bool isUniform(Variable variable) { return draft().code.isUniform(idOf(variable)); }

  /// With lanes, there is a spare element after the last.
  Array allocate(std::size_t size, bool isActive, bool isFixed, bool isInLanes);
  [[nodiscard]] std::int32_t sizeOf(const Array& array) const;

  Variable number(double value);
  /// From 0 on.
  Variable lane();
  /// See BlockBuilder::hasQuickFunctions.
  Variable apply(const ops::Op& op, std::span<const Variable> arguments, bool isQuick = false);
  std::vector<Variable> applyBlock(const ops::Op& op, std::span<const std::vector<Variable>> operands,
                                   std::size_t size);
  /// It has no derivative.
  Variable call(Resources::Call function, std::span<const Variable> arguments);
  Variable load(const Array& array, std::int32_t element, std::optional<Variable> offset = {});
  void store(const Array& array, std::int32_t element, std::optional<Variable> offset, Variable value);
  void fill(const Array& array, double number);
  /// Calls one function on the array, and in the adjoint the other on its adjoints. With lanes, it must be in
  /// them, and its spare element then holds their mask.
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
    Id mask = none;  ///< The lanes that it concerns, unless the place sees to that.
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
    Place waiting{};  ///< The lanes that are to run it next.
    std::unordered_map<Variable, Variable> imports{};
    std::unordered_map<Id, Place> recalled{};  ///< Where the adjoint finds results of this block.
  };

  /// One of the places that an element may be in, and the lanes for which it is.
  struct Access {
    Place place;
    Id mask = none;
  };

  /// Where lanes that wait at a block may go on.
  struct Stop {
    Label label;
    bool isFirstTime;  ///< Else at the end of the loop that it starts.
  };

  class Reversal;

  [[nodiscard]] bool hasLanes() const { return allocator_.lanes() > 1; }
  /// In an area that holds what a call needs, for each lane.
  [[nodiscard]] Place slotOf(Area area, std::int32_t position) const {
    return {area, position * allocator_.lanes(), none, hasLanes()};
  }

  // writer_lanes.cpp
  Id maskAtStart();
  /// `isUniform` is false for a store of what differs between lanes.
  std::vector<Access> accessesOf(const Array& array, std::int32_t element, Id offset, bool isUniform);
  [[nodiscard]] Resources::Call filler(const Array& array, double number) const;
  /// With lanes, after the values come their mask, and room for those of one lane.
  [[nodiscard]] Resources::Call forEachLane(std::size_t size, Resources::Call function) const;
  [[nodiscard]] std::vector<Stop> stops() const;
  void handOnLanes(Draft& from);
  /// Turns the jumps of single lanes into those of all.
  void keepInStep(std::vector<Stop> stops);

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
  std::optional<Area> laneNumbers_;
};

}  // namespace credence::exec::scalar
