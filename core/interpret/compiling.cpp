// Compiles a loop or a call of a function: traces it once as a procedure, in an interpreter of its own, and
// then runs that on numbers or records it as one op.

#include "core/exec/compiled_procedure.h"
#include "core/interpret/draws.h"
#include "core/interpret/interpreter.h"
#include "core/interpret/solver_cache.h"
#include "core/interpret/staging.h"
#include "core/ir/apply.h"
#include "core/ops/failure.h"
#include "core/simd/random.h"

namespace credence::interpret {
namespace {

using ir::Value;
using Role = ir::Procedure::Array::Role;

/// A trace that enters one loop so often would take longer to compile them all than to unroll them.
constexpr std::size_t mostEntries = 2000;

/// The variables that a procedure uses, as values of its graph.
Frame imported(const Frame& outer, const VariableUses& uses, ir::Procedure& procedure) {
  Frame frame(static_cast<int>(outer.values.size()));
  frame.varies = outer.varies;
  frame.localsVary = outer.localsVary;
  for (const lang::Slot slot : uses.mentioned) {
    const Value& value = outer.values[slot];
    if (value.lanes() > 1) continue;  // A temporary that a vectorised loop has left behind.
    const bool isState = value.size() > 0 && std::ranges::binary_search(uses.assigned, slot);
    frame.values[slot] = isState
                             ? procedure.contents(frame.arrays[slot] = procedure.addArray(Role::State, value))
                             : procedure.import(value);
  }
  return frame;
}

/// Passes the value through a node of its own, so that its uses can be told from those of other results.
ir::NodeId isolate(Value& value, ir::Graph& graph) {
  const ir::NodeId node =
      graph.apply(ops::op<"identity">(), std::array{graph.operandFor(value.cells())}, value.size());
  std::size_t element = 0;
  for (ir::Cell& cell : value.write()) cell = ir::Cell(node, element++);
  return node;
}

/// Why unrolling is better, if it is.
std::string_view whyNotWorthIt(const exec::ProcedureCost& cost) {
  constexpr double fewestOps = 128;
  if (cost.unrolledOps < fewestOps && std::isfinite(cost.leastUnrolledNanoseconds))
    return "it does too little";
  return cost.copiedValues > 16 * cost.unrolledOps + 4096 && std::isfinite(cost.leastUnrolledNanoseconds)
             ? "it works on a small part of a large container"
             : "";
}

void addReports(const Staging& staging, const exec::CompiledProcedure& compiled,
                std::map<std::uint32_t, LoopReport>& reports) {
  for (const auto& [span, scope] : staging.loops) {
    LoopReport& report = reports[span.begin];
    report.span = span;
    report.isCompiled = true;
    report.compiledIterations += static_cast<std::size_t>(compiled.passesOf(scope));
    if (scope != staging.loops[0].second) continue;
    report.isInLanes = compiled.isInLanes();
    if (staging.loops.size() > 1) report.whyNoLanes = compiled.whyNoLanes();
  }
}

}  // namespace

bool Interpreter::isNeeded(const void* site) const {
  return settings_.loops != nullptr && settings_.loops->needed.contains(site);
}

bool Interpreter::mayCompile(const void* site) const {
  const bool isAllowed =
      settings_.recorder == nullptr
          ? settings_.compile && !settings_.rejectNonFiniteTerms
          : settings_.loops != nullptr && (settings_.loops->compilesLongLoops || isNeeded(site));
  const auto known = compilations_.find(site);
  return isAllowed && settings_.terms == nullptr &&
         (known == compilations_.end() || known->second.refusal.empty());
}

bool Interpreter::compile(const void* site, const VariableUses& uses, const StagedWork& work, Value* result) {
  if (vectorLoop_ != nullptr)
    throw ir::NeedsUnrolling("parameters decide when a loop or a function in it ends");
  Compilation& compilation = compilations_[site];
  try {
    if (settings_.recorder != nullptr && ++compilation.entries > mostEntries)
      throw ir::NeedsUnrolling("it is entered too often");
    if (uses.returns && result == nullptr) throw ir::NeedsUnrolling("it returns from its function");
    runCompiled(site, uses, work, result);
  } catch (const ir::NeedsUnrolling& refusal) {
    compilation.refusal = refusal.reason;
  } catch (const ir::NeedsPoint&) {
    compilation.refusal = "a size, a range or an order in it is not the same in every pass";
  } catch (const ops::Misuse&) {
    compilation.refusal = "it is too large";
  }
  return compilation.refusal.empty();
}

std::optional<std::uint32_t> Interpreter::stage(Staging& staging, const VariableUses& uses,
                                                const StagedWork& work, bool hasResult, Draws& draws,
                                                std::map<lang::Slot, std::uint32_t>& states) {
  ir::Procedure& procedure = staging.procedure;
  Frame frame = imported(*frame_, uses, procedure);
  states = frame.arrays;
  frame.solvers = blockFrame_.solvers;
  Interpreter inner(program_, std::move(frame),
                    {.recorder = &procedure.recorder(),
                     .stop = settings_.stop,
                     .draws = settings_.random != nullptr ? &draws : settings_.draws,
                     .hasIntegers = settings_.hasIntegers,
                     .jacobian = settings_.jacobian,
                     .native = settings_.native});
  inner.staging_ = &staging;
  inner.unnormalised_ = unnormalised_;
  std::optional<std::uint32_t> result;
  const auto run = [&] {
    const Value value = work(inner);
    if (!hasResult) return Flow::Next;
    if (value.size() == 0 || !inner.returnedLeaves_.empty()) throw ir::NeedsPoint();
    result = procedure.addArray(Role::State, Value::filled(value.kind(), value.shape(), 0));
    procedure.store(*result, value);
    return Flow::Next;
  };
  const bool ends = inner.reachesEnd([&] {
    if (maskDepth_ == 0) return run();
    inner.stageIf(procedure.import(*settings_.recorder->mask), uses.assigned, run, [] { return Flow::Next; });
    return Flow::Next;
  });
  procedure.takeChecks();
  if (!ends || (hasResult && !result)) throw ir::NeedsUnrolling("it always fails");
  if (inner.skippedPrint_) throw ir::NeedsUnrolling("a solver's function in it prints");
  return result;
}

void Interpreter::runCompiled(const void* site, const VariableUses& uses, const StagedWork& work,
                              Value* result) {
  ir::Recorder* recorder = settings_.recorder;
  Staging staging({.share = true, .simplify = true, .merge = false, .select = true});
  staging.isNeeded = recorder != nullptr && !settings_.loops->needed.empty();
  staging.sites = {site};
  staging.isOnNumbers = recorder == nullptr;
  staging.procedure.recorder().isForOutput = recorder == nullptr || recorder->isForOutput;
  std::size_t printed = 0;
  staging.print = [&](std::string_view line) {
    ++printed;
    print(line);
  };
  Draws draws;
  std::map<lang::Slot, std::uint32_t> states;
  const std::optional<std::uint32_t> returned = stage(staging, uses, work, result != nullptr, draws, states);
  const ir::Procedure::Size size = staging.procedure.size();
  const bool isChosen = recorder == nullptr ||
                        std::ranges::none_of(staging.sites, [&](const void* one) { return isNeeded(one); });
  if (isChosen && size.inVectors > 256 && 2 * size.inVectors > size.steps)
    throw ir::NeedsUnrolling("each pass already works on long containers");

  std::optional<DrawingFrom> drawing;
  std::optional<simd::Random> before;
  if (settings_.random != nullptr) {
    before = *settings_.random;
    drawing.emplace(*settings_.random);
  }
  std::vector<std::uint32_t> exactStates;
  for (const auto& [slot, array] : states) {
    if (recorder != nullptr && !settings_.loops->regroupsTotals) exactStates.push_back(array);
  }
  exec::CompiledProcedure compiled(staging.procedure, {.isNative = settings_.native,
                                                       .mayUseLanes = settings_.lanes,
                                                       .exactStates = std::move(exactStates),
                                                       .hasAdjoint = settings_.draws == nullptr,
                                                       .drawsLater = recorder != nullptr,
                                                       .stop = settings_.stop});
  if (!compiled.suitsData()) {
    // The interpreter now meets the same failure, and can say what it is.
    if (before) *settings_.random = *before;
    linesToSkip_ += printed;
    throw ir::NeedsUnrolling("it fails on the data");
  }
  if (compiled.op()) {
    if (staging.wantsLanes && !compiled.isInLanes()) throw ir::NeedsUnrolling(compiled.whyNoLanes().data());
    const exec::ProcedureCost& cost = compiled.cost();
    if (const std::string_view why = whyNotWorthIt(cost); isChosen && !why.empty())
      throw ir::NeedsUnrolling(why.data());
    blockFrame_.solvers->keep(compiled.op());
    compiled.record(*recorder);
    LoopPolicy::Tally& tally = settings_.loops->chosen;
    if (isChosen) {
      tally = {tally.count + 1, tally.nanoseconds + cost.nanoseconds, tally.unrolledOps + cost.unrolledOps,
               tally.leastUnrolledNanoseconds + cost.leastUnrolledNanoseconds};
    }
  }

  for (const auto& [slot, array] : states) {
    frame_->values[slot] = compiled.result(array);
    if (compiled.regroups(array))
      settings_.loops->regrouped.push_back(isolate(frame_->values[slot], recorder->graph()));
  }
  if (returned) *result = compiled.result(*returned);
  if (staging.target) addToTarget(compiled.result(*staging.target));
  if (staging.prints) notePrint(compiled.result(*staging.prints));
  if (recorder != nullptr) addReports(staging, compiled, loopReports_);
}

}  // namespace credence::interpret
