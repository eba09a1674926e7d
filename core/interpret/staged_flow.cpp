// Loops, branches, jumps and calls as the statements of a procedure. A Flow other than Next then says only
// that what follows is not reached.

#include <fmt/core.h>

#include "core/interpret/interpreter.h"
#include "core/interpret/staging.h"
#include "core/ir/apply.h"
#include "core/ir/arrange.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Procedure;
using ir::Value;
using Form = Procedure::Statement::Form;

/// Up to this many passes, a loop within a compiled one is unrolled, and its small containers are scalars.
constexpr double fewPasses = 8;
/// Deeper calls are most likely a recursion that nothing known ends.
constexpr int deepestCall = 24;

/// Adds the statements as they are, unless one of them leaves them early.
void addScope(Procedure& procedure, Procedure::ScopeId scope, Procedure::Body body, bool isLeft) {
  if (isLeft) return procedure.add({.form = Form::Scope, .scope = scope, .body = std::move(body)});
  for (Procedure::Statement& statement : body) procedure.add(std::move(statement));
}

}  // namespace

bool Interpreter::reachesEnd(const std::function<Flow()>& work) {
  try {
    return work() == Flow::Next;
  } catch (const ArmRejects&) {  // NOLINT(bugprone-empty-catch): the failure has its statement already
  } catch (const Rejected&) {
    staging_->procedure.fail(false);
  } catch (const lang::ProgramError&) {
    staging_->procedure.fail(true);
  }
  return false;
}

Interpreter::Flow Interpreter::stageIf(const Value& condition, std::span<const lang::Slot> assigned,
                                       const std::function<Flow()>& yes, const std::function<Flow()>& no) {
  staging_->settle(*frame_, assigned);
  const Scoped deeper(staging_->depth, staging_->depth + 1);
  bool goesOn = false;
  const auto record = [&](const std::function<Flow()>& arm) {
    return staging_->procedure.collect([&] {
      staging_->reload(*frame_, assigned);
      goesOn = reachesEnd(arm) || goesOn;
    });
  };
  staging_->procedure.add(
      {.form = Form::If, .value = condition.at(0), .body = record(yes), .otherwise = record(no)});
  staging_->reload(*frame_, assigned);
  return goesOn ? Flow::Next : Flow::Return;
}

Value Interpreter::stageChoice(const Value& condition, const std::function<Value()>& yes,
                               const std::function<Value()>& no, Kind kind) {
  Procedure& procedure = staging_->procedure;
  std::array<std::optional<Value>, 2> values;
  std::array<Procedure::Body, 2> arms;
  for (const std::size_t i : {0, 1}) {
    arms[i] = procedure.collect([&] {
      reachesEnd([&] {
        values[i] = (i == 0 ? yes() : no()).as(kind);
        return Flow::Next;
      });
    });
  }
  if (arms[0].empty() && arms[1].empty() && values[0]->shape() == values[1]->shape())
    return ir::select(condition, *values[0], *values[1]).as(kind);
  std::optional<Staging::ArrayId> result;
  for (const std::size_t i : {0, 1}) {
    if (!values[i]) continue;
    std::ranges::move(procedure.collect([&] { staging_->offer(result, *values[i]); }),
                      std::back_inserter(arms[i]));
  }
  procedure.add({.form = Form::If,
                 .value = condition.at(0),
                 .body = std::move(arms[0]),
                 .otherwise = std::move(arms[1])});
  if (!result) throw ArmRejects();
  return procedure.reload(*result);
}

void Interpreter::stagePass(const lang::Statement& body, const VariableUses& uses, std::uint32_t loop) {
  Procedure& procedure = staging_->procedure;
  const Scoped exits(staging_->exits, std::optional<Staging::Exits>({loop, procedure.newScope()}));
  const Scoped deeper(staging_->depth, staging_->depth + 1);
  addScope(procedure, staging_->exits->ofContinue,
           procedure.collect([&] { reachesEnd([&] { return execute(body); }); }), uses.jumps);
}

Interpreter::Flow Interpreter::stageWhile(const lang::While& loop, lang::Span span,
                                          std::uint64_t mostPasses) {
  staging_->sites.push_back(&loop);
  Procedure& procedure = staging_->procedure;
  const VariableUses uses = usesOf({loop.body.get()}, {&loop.condition});
  staging_->settle(*frame_, uses.assigned);
  const Procedure::ScopeId scope = staging_->loops.emplace_back(span, procedure.newScope()).second;
  procedure.count(scope, 0.0, [&](const Value& pass) {
    staging_->reload(*frame_, uses.assigned);
    reachesEnd([&] {
      procedure.leaveIf(ir::equal(evaluate(loop.condition), 0.0), scope);
      procedure.insist(pass, {-simd::infinity, static_cast<double>(mostPasses - 1), ""});
      staging_->reload(*frame_, uses.assigned);
      stagePass(*loop.body, uses, scope);
      return Flow::Next;
    });
    return Value(0.0);
  });
  staging_->reload(*frame_, uses.assigned);
  return Flow::Next;
}

Interpreter::Flow Interpreter::stageFor(const lang::For& loop, lang::Span span) {
  staging_->sites.push_back(&loop);
  const LoopFacts& facts = factsAbout(loop);
  if (facts.containerChanges) throw ir::NeedsUnrolling("it assigns to the container that it goes through");
  const Value first = firstOf(loop);
  frame_->varies[loop.slot] = mayVary(*loop.first) ? 1 : 0;
  const Value from = loop.last ? first : Value::integer(1);
  const Value to =
      loop.last ? evaluate(*loop.last) : Value::integer(static_cast<std::int64_t>(first.shape()[0]));
  const std::optional<double> distance = staging_->procedure.distance(from.at(0), to.at(0));
  if (!distance || *distance >= fewPasses || facts.boundChanges || usesOf({loop.body.get()}, {}).jumps)
    return stagePasses(loop, span, first, from, to);
  for (int pass = 0; pass <= *distance; ++pass) {
    pollStop();
    const Value index = (ir::toReal(from) + pass).as(Kind::Int);
    frame_->values[loop.slot] = loop.last ? index : ir::index(first, {ir::Subscript::at(index)});
    if (const Flow flow = execute(*loop.body); flow != Flow::Next) return flow;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::stagePasses(const lang::For& loop, lang::Span span, const Value& container,
                                           const Value& from, const Value& to) {
  Procedure& procedure = staging_->procedure;
  const VariableUses uses = usesOf({loop.body.get()}, {});
  const auto run = [&] {
    staging_->settle(*frame_, uses.assigned);
    const Procedure::ScopeId scope = staging_->loops.emplace_back(span, procedure.newScope()).second;
    procedure.count(scope, from, [&](const Value& now) {
      staging_->reload(*frame_, uses.assigned);
      const Value index = now.as(Kind::Int);
      frame_->values[loop.slot] = loop.last ? index : ir::index(container, {ir::Subscript::at(index)});
      stagePass(*loop.body, uses, scope);
      if (!factsAbout(loop).boundChanges) return to <= now;
      staging_->reload(*frame_, uses.assigned);
      Value isLast = 1.0;
      reachesEnd([&] {
        isLast = evaluate(*loop.last) <= now;
        return Flow::Next;
      });
      return isLast;
    });
    staging_->reload(*frame_, uses.assigned);
    return Flow::Next;
  };
  const Value hasPasses = from <= to;
  if (hasPasses.isConstant()) return holds(hasPasses) ? run() : Flow::Next;
  return stageIf(hasPasses, uses.assigned, run, [] { return Flow::Next; });
}

Interpreter::Flow Interpreter::stageJump(const lang::Jump& jump) {
  Procedure& procedure = staging_->procedure;
  if (jump.form != lang::Jump::Form::Return) {
    const Staging::Exits exits = staging_->exits.value();
    procedure.add({.form = Form::Leave,
                   .scope = jump.form == lang::Jump::Form::Break ? exits.ofBreak : exits.ofContinue});
    return Flow::Break;
  }
  Staging::Call& call = *staging_->call;
  if (staging_->depth == call.depth && !call.isLeft) {
    call.hasReturned = true;
    return Flow::Return;
  }
  if (!returnedLeaves_.empty()) throw ir::NeedsPoint();
  if (jump.value) staging_->offer(call.result, std::exchange(returned_, {}).as(call.kind));
  call.isLeft = true;
  procedure.add({.form = Form::Leave, .scope = call.scope});
  return Flow::Return;
}

Value Interpreter::stageCall(const lang::FunctionDefinition& function) {
  staging_->sites.push_back(&function);
  Procedure& procedure = staging_->procedure;
  Staging::Call call{procedure.newScope(), function.result.kind, staging_->depth,
                     staging_->call != nullptr ? staging_->call->callsAround + 1 : 0};
  if (call.callsAround == deepestCall) throw ir::NeedsUnrolling("it calls a function that calls itself");
  const Scoped inCall(staging_->call, &call);
  Procedure::Body body = procedure.collect([&] {
    if (!reachesEnd([&] { return execute(*function.body); })) return;
    call.hasReturned = call.kind == Kind::Void;
    if (!call.hasReturned) procedure.fail(true);
  });
  addScope(procedure, call.scope, std::move(body), call.isLeft);
  if (call.result) return procedure.reload(*call.result);
  if (!call.hasReturned && !call.isLeft) throw ArmRejects();
  return std::exchange(returned_, {});
}

void Interpreter::stageMessage(const lang::Message& message) {
  if (message.form != lang::Message::Form::Print) {
    staging_->procedure.fail(message.form == lang::Message::Form::FatalError);
    throw ArmRejects();
  }
  if (!staging_->isOnNumbers) return staging_->add(staging_->prints, 1.0);
  std::vector<std::variant<std::string, Value>> parts;
  std::vector<ir::Cell> cells;
  for (const lang::Expression& part : message.parts) {
    if (const auto* literal = std::get_if<lang::StringLiteral>(&part.node)) {
      parts.emplace_back(literal->text);
      continue;
    }
    if (part.type.kind == Kind::Tuple) throw ir::NeedsUnrolling("it prints a tuple");
    const Value value = evaluate(part);
    cells.insert(cells.end(), value.cells().begin(), value.cells().end());
    parts.emplace_back(Value(value.kind(), value.shape()));
  }
  staging_->procedure.perform(
      [parts, &print = staging_->print](const double* numbers) mutable {
        std::string text;
        for (auto& part : parts) {
          auto* value = std::get_if<Value>(&part);
          if (value != nullptr) {
            for (ir::Cell& cell : value->write())
              cell = ir::Cell(*numbers++ + (value->kind() == Kind::Int ? 0.0 : -0.0));
          }
          text += value != nullptr ? value->describe() : std::get<std::string>(part);
        }
        print(text);
        return 0.0;
      },
      cells);
}

}  // namespace credence::interpret
