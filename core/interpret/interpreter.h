#pragma once

#include <functional>
#include <stop_token>
#include <unordered_map>

#include "core/interpret/loop_analysis.h"
#include "core/interpret/loop_policy.h"
#include "core/interpret/loop_report.h"
#include "core/interpret/vector_loop.h"
#include "core/ir/recorder.h"
#include "core/ir/retracing.h"
#include "core/lang/ast.h"
#include "core/ops/failure.h"
#include "core/stanlib/constraints/transform.h"
#include "core/stanlib/function.h"

namespace credence::interpret {

/// The program rejected the point.
struct Rejected : std::exception {
  explicit Rejected(lang::Diagnostic why) : diagnostic(std::move(why)) {}
  lang::Diagnostic diagnostic;
};

class Draws;
class Staging;
class TermLogger;

/// An integer parameter that is a single number.
struct IntegerRange {
  lang::Slot slot = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

/// The one evaluator of the language. On numbers it computes; on a recorder's parameters it traces.
/// Its methods throw Rejected, lang::ProgramError, Cancelled and, while tracing, ir::NeedsPoint.
class Interpreter {
public:
  struct Settings {
    bool vectorise = true;
    ir::Recorder* recorder = nullptr;
    simd::Random* random = nullptr;
    std::function<void(std::string_view)> print{};
    std::stop_token stop{};
    bool rejectNonFiniteTerms = false;  ///< To find the statement that spoils a log density.
    Draws* draws = nullptr;             ///< Lets random numbers be traced.
    bool hasIntegers = false;           ///< As parameters. No term is then a constant that may be dropped.
    std::span<const IntegerRange> scalarIntegers{};
    TermLogger* terms = nullptr;  ///< Takes the terms in place of the target.
    bool jacobian = true;
    bool compile = false;  ///< The loops that turn out to be long, on numbers.
    bool lanes = false;    ///< For the independent passes of a compiled loop.
    bool native = true;
    LoopPolicy* loops = nullptr;  ///< Lets a trace keep loops as loops.
  };

  /// `variables` are those of the blocks that have run already.
  Interpreter(const lang::Program& program, Frame variables, Settings settings);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  [[nodiscard]] Frame& variables() { return blockFrame_; }
  [[nodiscard]] Settings& settings() { return settings_; }
  /// Forgets the target and what was learnt about loops, so that earlier runs cannot change a result.
  void restart();

  /// Runs a block's statements, then checks the constraints of its variables.
  void run(lang::Block block);
  /// Constrains the parameters from a vector of free coordinates, and adds the Jacobian to the target. The
  /// values of integer parameters follow the first `dimension` of them.
  void bindParameters(const ir::Value& coordinates, std::size_t dimension);

  [[nodiscard]] ir::Shape shapeOf(const lang::DeclaredType& type);
  [[nodiscard]] std::size_t freeSizeOf(const lang::Declaration& declaration);
  [[nodiscard]] stanlib::Constraint constraintOf(const lang::Declaration& declaration);
  /// Where each of Stan's free coordinates lies among those of the declarations, taken in turn. The orders
  /// differ for arrays of tuples; without tuples this is empty.
  [[nodiscard]] std::vector<std::uint32_t> freeOrder();
  /// Checks the variable's present value.
  void checkConstraint(const lang::Declaration& declaration);

  [[nodiscard]] ir::Value target() const;
  /// Whether a print statement was reached while tracing, when it cannot print.
  [[nodiscard]] bool skippedPrint() const { return skippedPrint_; }
  /// With a policy on loops, the prints that parameters decide are counted here instead.
  [[nodiscard]] const ir::Value& printCount() const { return printCount_; }
  /// Of the loops that were traced, in the order of the text.
  [[nodiscard]] std::vector<LoopReport> loopReports() const;

private:
  friend class TermLogger;
  enum class Flow : std::uint8_t { Next, Break, Continue, Return };
  /// Gives a loop's variable for an int that holds iteration numbers, counting from 0.
  using LoopVariable = std::function<ir::Value(const ir::Value& iterations)>;

  // expressions.cpp
  ir::Value evaluate(const lang::Expression& expression);
  ir::Value evaluate(const lang::NumberLiteral& literal, const lang::Expression& whole);
  ir::Value evaluate(const lang::Variable& variable, const lang::Expression& whole);
  ir::Value evaluate(const lang::Call& call, const lang::Expression& whole);
  ir::Value evaluate(const lang::Indexed& indexed, const lang::Expression& whole);
  ir::Value evaluate(const lang::ContainerLiteral& literal, const lang::Expression& whole);
  ir::Value evaluate(const lang::TargetValue& value, const lang::Expression& whole);
  bool isTrue(const lang::Expression& condition) { return holds(evaluate(condition)); }
  /// What the indices of `place` pick from `root`, the value of the innermost indexed expression.
  ir::Selection selectionOf(const lang::Expression& place, const ir::Value& root);
  void fillSubscripts(const lang::Indexed& indexed, const ir::Shape& shape,
                      std::span<ir::Subscript> subscripts);
  /// Whether Stan would give the expression an autodiff type, which settles the terms that `~` drops.
  [[nodiscard]] bool mayVary(const lang::Expression& expression) const;
  /// The same for each leaf of each argument.
  [[nodiscard]] std::vector<std::uint8_t> variesOf(const lang::Call& call) const;
  ir::Value invoke(const lang::Callee& callee, const lang::Call& call, ir::Values arguments,
                   bool unnormalised);
  ir::Value invokeUser(const lang::FunctionDefinition& function, ir::Values arguments,
                       std::span<const std::uint8_t> varies, bool unnormalised);

  // tuples.cpp
  /// The values of the expressions, with a tuple's leaves in its place.
  std::vector<ir::Value> evaluateAll(std::span<const lang::Expression> expressions);
  std::vector<ir::Value> evaluateTuple(const lang::Expression& expression);
  std::vector<ir::Value> evaluateMember(const lang::TupleMember& member);
  ir::Value evaluate(const lang::TupleMember& member, const lang::Expression& whole);
  /// As `print` shows it.
  std::string describe(const lang::Expression& expression);

  // higher_order.cpp
  ir::Value invokeHigherOrder(const lang::Call& call, ir::Values values);
  ir::Value solve(const lang::Call& call, ir::Values values);
  /// The function as a solver's callback.
  [[nodiscard]] std::function<ir::Value(ir::Values, ir::Recorder*)> closure(
      const lang::FunctionDefinition& function, bool echoes) const;

  // statements.cpp
  Flow execute(const lang::Statement& statement);
  Flow execute(const lang::Assignment& assignment, lang::Span span);
  Flow execute(const lang::Increment& increment, lang::Span span);
  Flow execute(const lang::Tilde& tilde, lang::Span span);
  Flow execute(const lang::CallStatement& statement, lang::Span span);
  Flow execute(const lang::Jump& jump, lang::Span span);
  Flow execute(const lang::Message& message, lang::Span span);
  /// Runs `x = x + a - b` as `x += a; x -= b`, which a vectorised loop can keep in order.
  void accumulate(lang::Slot slot, const lang::Expression& sum);
  /// What the bounds add to the log density of all the observations.
  ir::Value truncation(const lang::Tilde& tilde, ir::Values arguments, const std::optional<ir::Value>& from,
                       const std::optional<ir::Value>& to);
  void addToTarget(const ir::Value& value);
  void print(std::string_view line);
  /// While tracing: the program prints wherever `count` is not zero.
  void notePrint(const ir::Value& count);

  // branches.cpp
  /// A `reject` in an arm under a mask.
  struct ArmRejects : std::exception {};
  struct SizeMismatch : std::exception {
    explicit SizeMismatch(ir::Value given) : value(std::move(given)) {}
    ir::Value value;
  };
  /// Whether the decision stays in the graph.
  [[nodiscard]] bool isOpen(const ir::Value& condition) const;
  static bool holds(const ir::Value& condition);
  /// False if the arm always fails, which a guard then stands for.
  bool underMask(const ir::Value& condition, const std::function<void()>& arm);
  /// With `endsIteration`, nothing follows in the loop's body.
  Flow branch(const ir::Value& condition, const std::function<Flow()>& yes, const std::function<Flow()>& no,
              bool endsIteration);
  Flow execute(const lang::If& statement, lang::Span span);
  Flow execute(const lang::Sequence& sequence, lang::Span span);
  Flow executeAll(std::span<const lang::Statement> statements, bool endsIteration);
  ir::Value evaluate(const lang::Logical& logical, const lang::Expression& whole);
  ir::Value evaluate(const lang::Conditional& conditional, const lang::Expression& whole);
  /// `combine` is the operator of a compound assignment, or null.
  void store(lang::Slot slot, const ir::Selection& selection, ir::Value value,
             const stanlib::Function* combine);
  /// Where a statement must know an integer parameter, runs it for each value under that value's mask. If it
  /// cannot be run so alone, as a declaration cannot, all of them are.
  void executeByCases(std::span<const lang::Statement> statements);

  // declarations.cpp
  Flow execute(const lang::Declaration& declaration, lang::Span span);

  // loops.cpp
  Flow execute(const lang::While& loop, lang::Span span);
  Flow execute(const lang::For& loop, lang::Span span);
  Flow runLoop(const lang::While& loop, lang::Span span);
  Flow runLoop(const lang::For& loop, lang::Span span);
  /// Where a range starts, or the container that the loop goes through.
  ir::Value firstOf(const lang::For& loop);
  /// Compiles the passes from `trip` on, if that is worth it by now. `steps` are those of the passes before.
  bool compileRest(const lang::For& loop, lang::Span span, const ir::Value& first, std::size_t trip,
                   std::size_t trips, std::uint64_t steps);
  /// Whether its first pass has a loop that stays one, so that it is best compiled with a pass in each lane.
  bool holdsSeries(const lang::For& loop, std::size_t trips, const LoopVariable& variable);
  const LoopFacts& factsAbout(const lang::For& loop);
  /// Returns why not, if it has not run.
  std::string_view runVectorised(const lang::For& loop, std::size_t trips, const LoopVariable& variable);
  void report(const void* site, lang::Span span, std::size_t trips, std::string_view obstacle);
  void runGroups(const lang::For& loop, std::size_t trips, const LoopVariable& variable);
  void pollStop();

  // compiling.cpp
  /// Traces a site in the interpreter that it is given, and returns the value if it has one.
  using StagedWork = std::function<ir::Value(Interpreter&)>;
  [[nodiscard]] bool isNeeded(const void* site) const;
  [[nodiscard]] bool mayCompile(const void* site) const;
  /// False, with nothing changed, if the site cannot be compiled or had better not be.
  bool compile(const void* site, const VariableUses& uses, const StagedWork& work,
               ir::Value* result = nullptr);
  void runCompiled(const void* site, const VariableUses& uses, const StagedWork& work, ir::Value* result);
  /// Returns the array of the result, and fills `states` with those of the assigned variables.
  std::optional<std::uint32_t> stage(Staging& staging, const VariableUses& uses, const StagedWork& work,
                                     bool hasResult, Draws& draws,
                                     std::map<lang::Slot, std::uint32_t>& states);

  /// Runs `work`, and if that needs a point, asks for the site to be compiled in the next trace.
  template <class Work>
  auto atSite(const void* site, Work work) {
    try {
      return work();
    } catch (ir::NeedsPoint& need) {
      if (settings_.loops != nullptr && !need.hasSite)
        need.hasSite = settings_.loops->needed.insert(site).second;
      throw;
    }
  }

  // staged_flow.cpp
  /// Turns a failure that is certain into a statement.
  bool reachesEnd(const std::function<Flow()>& work);
  Flow stageIf(const ir::Value& condition, std::span<const lang::Slot> assigned,
               const std::function<Flow()>& yes, const std::function<Flow()>& no);
  ir::Value stageChoice(const ir::Value& condition, const std::function<ir::Value()>& yes,
                        const std::function<ir::Value()>& no, ir::Kind kind);
  Flow stageWhile(const lang::While& loop, lang::Span span, std::uint64_t mostPasses);
  Flow stageFor(const lang::For& loop, lang::Span span);
  /// For the ints `from` to `to`, which may be indices of a container.
  Flow stagePasses(const lang::For& loop, lang::Span span, const ir::Value& container, const ir::Value& from,
                   const ir::Value& to);
  void stagePass(const lang::Statement& body, const VariableUses& uses, std::uint32_t loop);
  /// After the value of a return has been evaluated.
  Flow stageJump(const lang::Jump& jump);
  /// In the function's frame.
  ir::Value stageCall(const lang::FunctionDefinition& function);
  void stageMessage(const lang::Message& message);

  /// Runs `work`, and gives what it throws a place in the program. `subject` starts the message.
  template <class Work>
  auto located(lang::Span span, std::string_view subject, Work work) {
    const ir::AtOrigin origin(settings_.recorder, span.begin);
    try {
      return work();
    } catch (const ops::Rejection& rejection) {
      throw Rejected(diagnose(span, subject, rejection.what()));
    } catch (const ops::Misuse& misuse) {
      throw lang::ProgramError(program_.source, diagnose(span, subject, misuse.what()));
    } catch (ir::NeedsPoint& need) {
      need.origin = need.origin.value_or(span.begin);
      throw;
    }
  }
  static lang::Diagnostic diagnose(lang::Span span, std::string_view subject, std::string_view message);

  /// What earlier entries into a loop have shown.
  struct LoopHistory {
    std::string obstacle;  ///< Once there is one, the loop is unrolled.
    std::vector<std::pair<lang::Slot, VectorLoop::Sharing>> sharing;
  };

  struct Compilation {
    std::size_t entries = 0;
    std::string refusal;  ///< Once there is one, the site is not compiled again.
    std::optional<bool> holdsSeries;
  };

  const lang::Program& program_;
  Settings settings_;
  Frame blockFrame_;
  Frame* frame_ = &blockFrame_;
  ir::Value returned_;
  std::vector<ir::Value> returnedLeaves_;
  std::vector<ir::Cell> terms_;
  bool unnormalised_ = true;
  int maskDepth_ = 0;
  const lang::Sequence* loopBody_ = nullptr;
  bool skippedPrint_ = false;
  ir::Value printCount_;
  std::size_t linesToSkip_ = 0;  ///< That a compiled loop printed before it failed.
  std::uint64_t steps_ = 0;      ///< Passes and calls so far.
  Staging* staging_ = nullptr;
  std::unordered_map<const void*, Compilation> compilations_;

  VectorLoop* vectorLoop_ = nullptr;
  AccessStamps stamps_;
  std::unordered_map<const lang::For*, LoopFacts> loopFacts_;
  std::unordered_map<const lang::For*, LoopHistory> loopHistory_;
  std::map<std::uint32_t, LoopReport> loopReports_;  ///< By where the loop starts.
};

}  // namespace credence::interpret
