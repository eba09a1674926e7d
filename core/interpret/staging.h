#pragma once

// The state of tracing code once, as a procedure, with its loops and branches left as they are.

#include "core/interpret/frame.h"
#include "core/interpret/loop_analysis.h"
#include "core/ir/procedure.h"

namespace credence::interpret {

class Staging {
public:
  using ArrayId = ir::Procedure::ArrayId;
  using ScopeId = ir::Procedure::ScopeId;

  /// Of the innermost loop that stays one.
  struct Exits {
    ScopeId ofBreak;
    ScopeId ofContinue;
  };

  /// A call of the program's own function, which is traced in place.
  struct Call {
    ScopeId scope;
    ir::Kind kind;
    int depth;  ///< Of branches and loops, at its start.
    int callsAround;
    bool hasReturned = false;  ///< By the one path that there is.
    bool isLeft = false;       ///< By some of several.
    std::optional<ArrayId> result{};
  };

  explicit Staging(ir::Recorder::Options options) : procedure(options) {}

  /// Gives the variables arrays, if they have none, since they will be assigned on some paths only.
  void settle(Frame& frame, std::span<const lang::Slot> slots);
  /// For where several paths meet.
  void reload(Frame& frame, std::span<const lang::Slot> slots);
  /// False if the variable needs no array, and has not been assigned.
  bool store(Frame& frame, lang::Slot slot, const ir::Selection& selection, const ir::Value& value);
  /// Adds to a scalar of the role State, which is made on first use.
  void add(std::optional<ArrayId>& total, const ir::Value& term);
  /// Stores one of the values that an expression or a function may have.
  void offer(std::optional<ArrayId>& result, const ir::Value& value);
  /// Throws ir::NeedsUnrolling past the limit.
  void requireSmall();

  ir::Procedure procedure;
  std::optional<ArrayId> target;
  std::optional<ArrayId> prints;  ///< How many there were, where they cannot be made.
  std::optional<Exits> exits;
  Call* call = nullptr;
  int depth = 0;
  bool isNeeded =
      false;  ///< Some site of the program has no other way to be traced for all parameters at once.
  std::vector<const void*> sites;  ///< That it holds.
  bool wantsLanes = false;         ///< It is not worth compiling without.
  bool isOnNumbers = false;
  std::vector<std::pair<lang::Span, ScopeId>> loops;
  std::function<void(std::string_view)> print;  ///< On numbers.
};

}  // namespace credence::interpret
