// Runs loops: all rows at once where that gives the same result, and otherwise compiled or one by one.

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "core/exec/series.h"
#include "core/interpret/bookmark.h"
#include "core/interpret/interpreter.h"
#include "core/interpret/loop_watch.h"
#include "core/interpret/staging.h"
#include "core/interpret/terms/term_logger.h"
#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ir/recorder.h"
#include "core/ir/retracing.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Value;
using Rows = std::vector<std::uint32_t>;
using Sharing = VectorLoop::Sharing;

constexpr std::uint64_t maxWhileIterations = 100'000'000;
/// A vector op on fewer rows is no quicker than scalar ones.
constexpr std::size_t fewestLanes = 4;
constexpr std::size_t fewestTripsWhenTracing = 8;
/// On numbers the attempt is repeated for each draw, so it must be able to repay a failure.
constexpr std::size_t fewestTripsOnNumbers = 32;
constexpr std::size_t fewestTripsToCompile = 16;
/// On numbers, compiling a loop takes about as long as so many passes and calls.
constexpr std::uint64_t stepsToCompile = 256;
/// Past this many, a compiled `while` leaves it to the interpreter to find out whether it goes in circles.
constexpr std::uint64_t unwatchedIterations = 1U << 20U;

Value asLanes(std::span<const std::uint32_t> rows) {
  Value value(Kind::Int, {}, rows.size());
  std::ranges::transform(rows, value.write().begin(), [](std::uint32_t row) { return ir::Cell(row); });
  return value;
}

/// The rows that have equal keys, in increasing order within each group.
std::vector<Rows> groupsOf(std::span<const std::uint32_t> rows, std::span<const std::int64_t> keys) {
  CREDENCE_ASSERT(rows.size() == keys.size());
  std::map<std::int64_t, Rows> byKey;
  for (std::size_t lane = 0; lane < rows.size(); ++lane) byKey[keys[lane]].push_back(rows[lane]);
  std::vector<Rows> groups;
  for (auto& [key, group] : byKey) {
    if (group.size() >= fewestLanes) {
      groups.push_back(std::move(group));
    } else {
      for (const std::uint32_t row : group) groups.push_back({row});
    }
  }
  return groups;
}

/// Picks the next way for rows to share a variable that they clashed over, or says why there is none.
std::string shareOtherwise(std::span<std::pair<lang::Slot, Sharing>> all, lang::Slot slot,
                           const LoopFacts& facts) {
  Sharing& sharing = std::ranges::find(all, slot, &std::pair<lang::Slot, Sharing>::first)->second;
  if (sharing != Sharing::Disjoint)
    return fmt::format("an iteration uses a value of {} that another one assigns", facts.names.at(slot));
  sharing = std::ranges::count(facts.accumulated, slot) > 0 ? Sharing::Accumulated : Sharing::Private;
  return {};
}

}  // namespace

void Interpreter::pollStop() {
  if (++steps_ % 256 == 0 && settings_.stop.stop_requested()) throw Cancelled();
}

Interpreter::Flow Interpreter::execute(const lang::While& loop, lang::Span span) {
  if (staging_ == nullptr) return atSite(&loop, [&] { return runLoop(loop, span); });
  // The draws of a plan cannot be replayed.
  const bool isForPlan = settings_.draws != nullptr && !staging_->isOnNumbers;
  return stageWhile(loop, span, isForPlan ? maxWhileIterations : unwatchedIterations);
}

Interpreter::Flow Interpreter::runLoop(const lang::While& loop, lang::Span span) {
  LoopWatch watch(loop);
  const std::uint64_t start = steps_;
  for (std::uint64_t iterations = 0;; ++iterations) {
    const bool hasBeenWatched = settings_.recorder == nullptr && iterations == LoopWatch::firstVerdict;
    if (hasBeenWatched) compilations_.erase(&loop);
    const auto work = [&](Interpreter& inner) {
      if (isNeeded(&loop)) {
        inner.execute(loop, span);
      } else {
        inner.stageWhile(loop, span, hasBeenWatched ? maxWhileIterations - iterations : unwatchedIterations);
      }
      return Value();
    };
    const bool isLong = steps_ - start >= stepsToCompile && vectorLoop_ == nullptr;
    if ((isLong || isNeeded(&loop)) && mayCompile(&loop) &&
        compile(&loop, usesOf({loop.body.get()}, {&loop.condition}), work))
      break;
    if (!isTrue(loop.condition)) break;
    if (iterations == maxWhileIterations)
      throw ops::Misuse(fmt::format("this loop has run {} times, which is the limit", maxWhileIterations));
    if (watch.repeats(*frame_, iterations))
      throw ops::Misuse("this loop never reaches its exit: the values that decide it keep coming back");
    pollStop();
    report(&loop, span, 1, "it is a while loop; only for loops are vectorised");
    const TermLogger::Scope scope(settings_.terms);
    const Flow flow = execute(*loop.body);
    if (flow == Flow::Break) break;
    if (flow == Flow::Return) return flow;
  }
  return Flow::Next;
}

const LoopFacts& Interpreter::factsAbout(const lang::For& loop) {
  const auto known = loopFacts_.find(&loop);
  return known != loopFacts_.end() ? known->second : loopFacts_[&loop] = analyseLoop(loop);
}

Value Interpreter::firstOf(const lang::For& loop) {
  const Value value = evaluate(*loop.first);
  // CmdStan goes through a matrix row by row, although its manual says column by column.
  return loop.first->type.is(Kind::Matrix) ? ir::flattened(value) : value;
}

Interpreter::Flow Interpreter::execute(const lang::For& loop, lang::Span span) {
  if (staging_ != nullptr) return stageFor(loop, span);
  const auto work = [&](Interpreter& inner) {
    inner.stageFor(loop, span);
    return Value();
  };
  if (isNeeded(&loop) && mayCompile(&loop) && compile(&loop, usesOf(loop), work)) return Flow::Next;
  return atSite(&loop, [&] { return runLoop(loop, span); });
}

bool Interpreter::compileRest(const lang::For& loop, lang::Span span, const Value& first, std::size_t trip,
                              std::size_t trips, std::uint64_t steps) {
  const bool isWorthIt =
      settings_.recorder != nullptr
          ? trip == 0 && (trips >= fewestTripsToCompile || compilations_[&loop].holdsSeries == true)
          : trips - trip > 1 && (steps + 1) * (trips - trip) >= 2 * stepsToCompile * (trip + 1);
  if (!isWorthIt || vectorLoop_ != nullptr || !mayCompile(&loop)) return false;
  if (const LoopFacts& facts = factsAbout(loop); facts.boundChanges || facts.containerChanges) return false;
  return compile(&loop, usesOf(loop), [&](Interpreter& inner) {
    inner.staging_->wantsLanes = settings_.recorder != nullptr && trips < fewestTripsToCompile;
    const Value known = inner.staging_->procedure.import(first);
    const Value start = loop.last ? ir::toReal(known) : 1.0;
    inner.stagePasses(loop, span, known, start + static_cast<double>(trip),
                      start + static_cast<double>(trips - 1));
    return Value();
  });
}

bool Interpreter::holdsSeries(const lang::For& loop, std::size_t trips, const LoopVariable& variable) {
  if (!settings_.lanes || settings_.recorder == nullptr || vectorLoop_ != nullptr || maskDepth_ > 0 ||
      trips < exec::Series::fewest || !mayCompile(&loop) || !factsAbout(loop).mayHoldLoops ||
      factsAbout(loop).obstacle != nullptr)
    return false;
  std::optional<bool>& isKnown = compilations_[&loop].holdsSeries;
  if (isKnown) return *isKnown;
  // An interpreter of its own tries the pass, and leaves only unused nodes behind.
  LoopPolicy policy = *settings_.loops;
  Frame frame = *frame_;
  frame.solvers = blockFrame_.solvers;
  frame.values[loop.slot] = variable(Value::integer(0));
  Interpreter trial(program_, std::move(frame), settings_);
  trial.settings_.loops = &policy;
  trial.unnormalised_ = unnormalised_;
  Bookmark start(terms_, settings_.recorder);
  try {
    trial.execute(*loop.body);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception&) {  // The real pass meets it again.
    trial.loopReports_.clear();
  }
  start.restore();
  const std::vector<LoopReport> inner = trial.loopReports();
  isKnown = std::ranges::any_of(inner, &LoopReport::isCompiled) &&
            std::ranges::none_of(inner, &LoopReport::isInLanes);
  return *isKnown;
}

Interpreter::Flow Interpreter::runLoop(const lang::For& loop, lang::Span span) {
  const LoopFacts& facts = factsAbout(loop);
  Value first = firstOf(loop);
  const auto countTrips = [&] {
    return loop.last ? ir::Subscript::range(first, evaluate(*loop.last)).length : first.shape()[0];
  };
  const LoopVariable variable = [&](const Value& iterations) {
    if (loop.last) return first + iterations;
    // Stan reads each element when its turn comes, so it sees what earlier iterations assigned.
    if (facts.containerChanges) first = firstOf(loop);
    return ir::index(first, {ir::Subscript::at(iterations + Value::integer(1))});
  };
  frame_->varies[loop.slot] = mayVary(*loop.first) ? 1 : 0;

  std::size_t trips = countTrips();
  const Scoped body(loopBody_, std::get_if<lang::Sequence>(&std::as_const(*loop.body).node));
  if (holdsSeries(loop, trips, variable) && compileRest(loop, span, first, 0, trips, 0)) return Flow::Next;
  const std::string_view obstacle = runVectorised(loop, trips, variable);
  if (!obstacle.empty() && compileRest(loop, span, first, 0, trips, 0)) return Flow::Next;
  report(&loop, span, trips, obstacle);
  if (obstacle.empty()) return Flow::Next;
  const std::uint64_t start = steps_;
  for (std::size_t trip = 0; trip < trips; ++trip) {
    if (std::has_single_bit(trip) && compileRest(loop, span, first, trip, trips, steps_ - start)) break;
    pollStop();
    frame_->values[loop.slot] = variable(Value::integer(static_cast<std::int64_t>(trip)));
    const TermLogger::Scope scope(settings_.terms);
    if (settings_.terms != nullptr)
      settings_.terms->iterate(loop, Value::integer(static_cast<std::int64_t>(trip)));
    const Flow flow = execute(*loop.body);
    if (flow == Flow::Break) break;
    if (flow == Flow::Return) return flow;
    if (facts.boundChanges) trips = countTrips();
  }
  return Flow::Next;
}

void Interpreter::report(const void* site, lang::Span span, std::size_t trips, std::string_view obstacle) {
  if (settings_.recorder == nullptr || trips == 0) return;
  LoopReport& loop = loopReports_[span.begin];
  loop.span = span;
  // Inside a vectorised loop, each iteration serves all of that loop's rows.
  if (vectorLoop_ != nullptr) {
    loop.nestedIterations += trips * vectorLoop_->rows().size();
  } else if (obstacle.empty()) {
    loop.vectorisedIterations += trips;
  } else {
    loop.unrolledIterations += trips;
    if (loop.obstacle != obstacle) loop.obstacle = obstacle;
    if (const auto tried = compilations_.find(site); tried != compilations_.end())
      loop.refusal = tried->second.refusal;
  }
}

std::vector<LoopReport> Interpreter::loopReports() const {
  std::vector<LoopReport> reports;
  for (const auto& [start, loop] : loopReports_) reports.push_back(loop);
  return reports;
}

std::string_view Interpreter::runVectorised(const lang::For& loop, std::size_t trips,
                                            const LoopVariable& variable) {
  const std::size_t fewestTrips =
      settings_.recorder != nullptr ? fewestTripsWhenTracing : fewestTripsOnNumbers;
  if (!settings_.vectorise) return "vectorising is switched off";
  if (trips < fewestTrips) return "it is too short to gain from it";
  if (trips > ir::Cell::maxElements) return "it is too long";
  const LoopFacts& facts = factsAbout(loop);
  if (facts.obstacle != nullptr && settings_.draws == nullptr) return facts.obstacle;
  if (facts.boundChanges) return "it changes its own upper bound";
  if (facts.containerChanges) return "it assigns to the container that it goes through";
  LoopHistory& history = loopHistory_[&loop];
  if (!history.obstacle.empty()) return history.obstacle;
  if (vectorLoop_ != nullptr) {
    if (trips > std::max<std::size_t>(32, 4 * vectorLoop_->trips()))
      throw ir::NeedsUnrolling("a loop inside it is much longer");
    return "a loop around it is vectorised";
  }

  if (history.sharing.empty()) {
    for (const lang::Slot slot : facts.assigned) history.sharing.emplace_back(slot, Sharing::Disjoint);
  }
  Bookmark start(terms_, settings_.recorder);
  const auto reportsBefore = loopReports_;
  while (history.obstacle.empty()) {
    try {
      VectorLoop guard(*frame_, history.sharing, trips, stamps_);
      const Scoped active(vectorLoop_, &guard);
      runGroups(loop, trips, variable);
      guard.commit();
      return {};
    } catch (const VectorLoop::Conflict& conflict) {
      history.obstacle = shareOtherwise(history.sharing, conflict.slot, facts);
    } catch (const ir::NeedsUnrolling& refusal) {
      history.obstacle = refusal.reason;
    } catch (const ArmRejects&) {
      history.obstacle = "it rejects";
    } catch (const Rejected&) {
      history.obstacle = "one of its rows is rejected";  // One by one, the right row fails first.
    } catch (const Cancelled&) {
      throw;
    } catch (const Error&) {
      history.obstacle = "one of its rows fails";
    }
    start.restore();
    loopReports_ = reportsBefore;
  }
  return history.obstacle;
}

void Interpreter::runGroups(const lang::For& loop, std::size_t trips, const LoopVariable& variable) {
  std::vector<Rows> pending(1, Rows(trips));
  std::iota(pending[0].begin(), pending[0].end(), 0);
  std::size_t loneRows = 0;
  while (!pending.empty()) {
    pollStop();
    vectorLoop_->beginGroup(std::move(pending.back()));
    pending.pop_back();
    Bookmark start(terms_, settings_.recorder);
    try {
      frame_->values[loop.slot] = variable(asLanes(vectorLoop_->rows()));
      const TermLogger::Scope scope(settings_.terms);
      if (settings_.terms != nullptr) settings_.terms->iterate(loop, asLanes(vectorLoop_->rows()));
      const Flow flow = execute(*loop.body);
      if (flow == Flow::Break || flow == Flow::Return) throw ir::NeedsUnrolling("a row leaves it early");
      vectorLoop_->finishGroup();
    } catch (const ir::RowsDiverge& divergence) {
      start.restore();
      vectorLoop_->abandonGroup();
      std::vector<Rows> groups = groupsOf(vectorLoop_->rows(), divergence.keys);
      loneRows += std::ranges::count(groups, 1U, &Rows::size);
      if (2 * loneRows > trips) throw ir::NeedsUnrolling("few of its rows take the same path");
      pending.insert(pending.end(), std::move_iterator(groups.rbegin()), std::move_iterator(groups.rend()));
    }
  }
}

}  // namespace credence::interpret
