#pragma once

// Code whose loops stay loops. Its expressions are the nodes of a graph, as anywhere else. What a graph
// cannot say is in statements beside it: when memory is read and written, what is checked, and what runs
// next.

#include <functional>
#include <map>

#include "core/ir/domain.h"
#include "core/ir/indexing.h"
#include "core/ir/recorder.h"

namespace credence::ir {

class Procedure {
public:
  using ArrayId = std::uint32_t;
  using ScopeId = std::uint32_t;
  /// Takes the numbers that were passed to it, side by side.
  using Effect = std::function<double(const double*)>;

  struct Array {
    enum class Role : std::uint8_t {
      Table,  ///< Numbers that never change.
      Input,  ///< From outside, and only read.
      State,  ///< From outside, and handed back.
      Local,
    };

    Role role;
    Value given;             ///< Its kind and shape, and unless it is local, what it holds at the start.
    Value contents;          ///< What it holds at the statement being recorded.
    bool isCounter = false;  ///< Of a loop, which alone touches it, in its first two statements.

    [[nodiscard]] bool isGiven() const { return role == Role::Input || role == Role::State; }
  };

  /// An element of an array, counted from where an open index points.
  struct Address {
    Cell array{0.0};  ///< Its number, or a node that makes a `copy`.
    std::int64_t element = 0;
    Cell offset{0.0};
  };

  struct Statement {
    enum class Form : std::uint8_t {
      Evaluate,  ///< The node of `value`, which depends on when it runs.
      Store,
      Fill,  ///< Stores a number in every element of the array.
      Check,
      If,
      Loop,   ///< Repeats its body until that leaves it.
      Scope,  ///< Runs its body once.
      Leave,
    };

    Form form;
    Cell value{0.0};
    Address address{};
    Domain domain{};
    bool isFault = false;  ///< A check that fails is a mistake in the program, and no rejection.
    ScopeId scope = 0;
    NodeId firstNode = 0;  ///< Of those made within a loop.
    std::vector<Statement> body{};
    std::vector<Statement> otherwise{};
  };
  using Body = std::vector<Statement>;

  /// The ops of nodes that only a procedure has.
  static const ops::Op& loadOp();
  static const ops::Op& copyOp();
  static const ops::Op& effectOp();

  explicit Procedure(Recorder::Options options);
  Procedure(const Procedure&) = delete;
  Procedure& operator=(const Procedure&) = delete;

  [[nodiscard]] Recorder& recorder() { return recorder_; }
  [[nodiscard]] const Graph& graph() const { return recorder_.graph(); }
  [[nodiscard]] const Body& body() const { return body_; }
  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
  [[nodiscard]] std::size_t scopeCount() const { return scopeCount_; }
  /// What a cell of a load reads.
  [[nodiscard]] Address addressOf(Cell load) const;
  [[nodiscard]] const Effect& effectOf(NodeId node) const { return effects_.at(node); }

  /// A value from outside, as one of this graph.
  Value import(const Value& outer);
  ArrayId addArray(Array::Role role, const Value& given);
  /// Reads the array again, since it is no longer known what it holds.
  const Value& reload(ArrayId array);
  [[nodiscard]] const Value& contents(ArrayId array) const { return arrays_[array].contents; }
  void store(ArrayId array, const Value& whole);
  void store(ArrayId array, const Selection& selection, const Value& values);
  /// For a selection with a shift.
  Value load(const Value& container, const Selection& selection);
  /// The difference of two ints, if it is the same whatever they are.
  [[nodiscard]] std::optional<double> distance(Cell from, Cell to) const;

  /// Unlike ir::require, it finds a mistake in the program.
  void insist(const Value& value, const Domain& domain);
  void fail(bool isFault);
  Value perform(Effect effect, Cells arguments);
  /// Makes the newest node run here, before the checks that were made on it.
  void pin(NodeId node);
  /// The statements that `work` adds, which are left out of those around.
  Body collect(const std::function<void()>& work);
  void add(Statement statement);
  [[nodiscard]] ScopeId newScope() { return scopeCount_++; }
  void leaveIf(const Value& condition, ScopeId scope);
  /// Adds a loop whose body `work` records.
  void repeat(ScopeId scope, const std::function<void()>& work);
  /// Adds a loop for the ints from `first` on, for as long as `isLast` gives 0. There is at least one.
  void count(ScopeId scope, const Value& first, const std::function<Value(const Value&)>& isLast);

  /// Moves the recorder's checks among the statements.
  void takeChecks();
  /// How many scalar steps the code has so far, and how many of them are rows of long vectors.
  struct Size {
    std::size_t steps = 0;
    std::size_t inVectors = 0;
  };
  Size size();

  /// An int in a table is so large that a density must take care over it.
  bool hasHugeCounts = false;
  /// A density that drops constants is being given data that are not known while tracing.
  bool hidesData = false;

private:
  /// A constant plus multiples of cells.
  struct Affine {
    double constant = 0;
    std::map<std::uint64_t, double> terms;
  };

  void addAffine(Cell cell, double factor, int depth, Affine& sum) const;
  Address shifted(Cell array, Cell shift);
  /// The array that holds a value, which is made if there is none.
  Cell arrayOf(const Value& container);
  NodeId loadNode(const Address& start, std::size_t size);
  /// Whether the store was made as a loop.
  bool copyInLoop(ArrayId array, const Value& whole);

  Recorder recorder_;
  Body body_;
  std::vector<Array> arrays_;
  std::map<NodeId, Effect> effects_;
  ScopeId scopeCount_ = 0;
  Size size_;
  NodeId measured_ = 0;
};

/// Whether the value belongs to a procedure, where even data may not be known.
inline bool isStaged(const Value& value) {
  return value.recorder() != nullptr && value.recorder()->procedure != nullptr;
}

}  // namespace credence::ir
