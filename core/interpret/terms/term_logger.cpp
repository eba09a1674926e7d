#include "core/interpret/terms/term_logger.h"

#include <numeric>

#include "core/ir/arrange.h"
#include "core/ir/reduce.h"
#include "core/lang/walk.h"
#include "core/stanlib/distributions/observations.h"

namespace credence::interpret {
namespace {

using ir::Kind;
using ir::Value;
using Form = DensityCall::Form;

bool callsDensity(const lang::Expression& expression) {
  return lang::findWithin(expression, [](const lang::Expression& part) {
           const auto* call = std::get_if<lang::Call>(&part.node);
           return call != nullptr && parseDensityName(call->name);
         }) != nullptr;
}

DensityCall recordOf(const lang::Call& call, ir::Values arguments) {
  auto [form, family] = *parseDensityName(call.user != nullptr ? call.user->name : call.builtin->name);
  return {form, std::move(family), call.user == nullptr, &call, 0, 1, {arguments.begin(), arguments.end()}};
}

}  // namespace

std::optional<std::pair<Form, std::string>> parseDensityName(std::string_view name) {
  static const std::map<std::string_view, Form> suffixes{
      {"_lpdf", Form::Density},  {"_lupdf", Form::Density},  {"_lpmf", Form::Density},
      {"_lupmf", Form::Density}, {"_lcdf", Form::LowerTail}, {"_lccdf", Form::UpperTail}};
  const std::size_t end = std::min(name.rfind('_'), name.size());
  const auto suffix = suffixes.find(name.substr(end));
  if (suffix == suffixes.end()) return std::nullopt;
  return std::pair(suffix->second, std::string(name.substr(0, end)));
}

TermLogger::TermLogger(Interpreter& interpreter, bool evaluatesData)
    : interpreter_(interpreter), evaluatesData_(evaluatesData) {
  std::size_t next = 1;
  for (const lang::Block block : {lang::Block::Data, lang::Block::TransformedData}) {
    for (const lang::Declaration* declaration : lang::declarationsOf(interpreter.program_, block)) {
      const Value& value = interpreter.variables().values[declaration->slot];
      log_.data.push_back({declaration, value, next});
      next += value.size();
    }
  }
  findVariates();
  interpreter.settings_.terms = this;
}

TermLog TermLogger::finish() {
  dropAbandoned();
  return std::move(log_);
}

std::size_t TermLogger::lanes() const {
  return interpreter_.vectorLoop_ != nullptr ? interpreter_.vectorLoop_->rows().size() : 1;
}

std::size_t TermLogger::enter(const lang::Expression* condition) {
  TermScope scope{scope_, lanes(), condition == nullptr};
  if (condition != nullptr) addReads(*condition, false, scope.condition);
  log_.scopes.push_back(std::move(scope));
  return std::exchange(scope_, log_.scopes.size() - 1);
}

/// The interpreter gives up an attempt by shortening its terms, among which each contribution has a place.
void TermLogger::dropAbandoned() {
  while (!termCounts_.empty() && termCounts_.back() >= interpreter_.terms_.size()) {
    termCounts_.pop_back();
    log_.contributions.pop_back();
  }
}

void TermLogger::contribute(const Value& value, const lang::Expression* expression,
                            std::vector<DataRead> reads) {
  dropAbandoned();
  termCounts_.push_back(interpreter_.terms_.size());
  interpreter_.terms_.emplace_back(0.0);
  Contribution& added = log_.contributions.emplace_back(
      Contribution{value.withLanes(lanes()), std::nullopt, scope_, expression, std::move(reads)});
  if (interpreter_.maskDepth_ > 0) added.mask = *interpreter_.settings_.recorder->mask;
}

void TermLogger::add(const lang::Increment& increment) {
  const Value value = interpreter_.evaluate(increment.value);
  if (increment.isJacobian) return addJacobian(value);
  std::vector<DataRead> reads;
  if (!callsDensity(increment.value)) addReads(increment.value, !value.isScalar(), reads);
  contribute(value, &increment.value, std::move(reads));
}

void TermLogger::add(const lang::Tilde& tilde, ir::Values arguments) {
  DensityCall record = recordOf(std::get<lang::Call>(tilde.density.node), arguments);
  if (tilde.lower) record.lower = interpreter_.evaluate(*tilde.lower);
  if (tilde.upper) record.upper = interpreter_.evaluate(*tilde.upper);
  contribute(density(std::move(record), &tilde), &tilde.density);
}

std::optional<Value> TermLogger::invoke(const lang::Call& call, ir::Values arguments) {
  if (!arguments.empty() && parseDensityName(call.user != nullptr ? call.user->name : call.builtin->name))
    return density(recordOf(call, arguments), nullptr);
  if (call.user != nullptr) pass(call, {});
  return std::nullopt;
}

Value TermLogger::density(DensityCall record, const lang::Tilde* tilde) {
  const lang::Expression& variate = record.call->arguments[0];
  if (record.isLibrary && record.arguments[0].size() == 0) return 0.0;
  if (!isInPrior_ && variate.type.kind != Kind::Tuple) record.sources = sourcesOf(variate);
  // A fixed variate may stand for each observation, as the bound of a truncation does.
  const bool isFixed = record.arguments[0].isScalar() && record.form != Form::Density &&
                       !(record.sources && isOfContainer(*record.sources));
  const std::uint32_t axes =
      record.isLibrary && !isInPrior_ && (record.sources || isFixed)
          ? stanlib::observationAxes(*record.call->builtin, record.arguments, /*needsVariate=*/!isFixed)
          : 0;
  return axes != 0 ? byObservation(record, axes, tilde) : evaluateAndMark(std::move(record), tilde);
}

Value TermLogger::byObservation(const DensityCall& whole, std::uint32_t axes, const lang::Tilde* tilde) {
  const std::size_t count = whole.arguments[static_cast<std::size_t>(std::countr_zero(axes))].shape()[0];
  const std::size_t outer = lanes();
  const auto evaluateSome = [&](std::size_t first, std::size_t some) {
    const auto take = [&](const Value& value, bool hasAxis) {
      return stanlib::observationsInLanes(value, hasAxis, first, some, outer);
    };
    DensityCall part = whole;
    for (std::size_t k = 0; k < part.arguments.size(); ++k)
      part.arguments[k] = take(part.arguments[k], ((axes >> k) & 1U) != 0);
    if (part.sources) part.sources = take(*part.sources, (axes & 1U) != 0);
    if (part.lower) part.lower = take(*part.lower, false);
    if (part.upper) part.upper = take(*part.upper, false);
    part.rows = some;
    return evaluateAndMark(std::move(part), tilde).withLanes(some * outer).as(Kind::Vector, {some}, outer);
  };
  ir::Recorder& recorder = *interpreter_.settings_.recorder;
  if (recorder.mask == nullptr || recorder.mask->lanes() == 1) {
    const std::size_t checks = recorder.checks().size();
    try {
      return ir::sum(evaluateSome(0, count));
      // NOLINTBEGIN(bugprone-empty-catch): the observations then go one by one
    } catch (const ir::NeedsUnrolling&) {
    } catch (const ir::RowsDiverge&) {
    }
    // NOLINTEND(bugprone-empty-catch)
    recorder.checks().resize(checks);
  }
  std::vector<Value> each;
  for (std::size_t i = 0; i < count; ++i) each.push_back(evaluateSome(i, 1));
  return ir::sum(ir::join(each, Kind::Vector, {count}));
}

Value TermLogger::evaluateAndMark(DensityCall record, const lang::Tilde* tilde) {
  ir::Recorder& recorder = *interpreter_.settings_.recorder;
  const lang::Call& call = *record.call;
  const bool isOfData = record.sources && isOfContainer(*record.sources);
  const std::size_t callsBefore = log_.calls.size();
  record.firstCheck = recorder.checks().size();
  record.rows *= lanes();

  Value result = 0.0;
  {
    const Scoped prior(isInPrior_, isInPrior_ || (!record.sources && !record.arguments[0].isConstant()));
    const bool isSkipped = !evaluatesData_ && record.isLibrary && record.sources &&
                           record.form == Form::Density && record.arguments[0].isConstant();
    if (!record.isLibrary) {
      pass(call, {});
      result = interpreter_.invokeUser(*call.user, record.arguments, interpreter_.variesOf(call), false);
    } else if (!isSkipped) {
      result = call.builtin->bodies[record.arguments.size()]({}, record.arguments);
    }
    if (!isSkipped && (record.lower || record.upper)) {
      const Scoped unlogged(interpreter_.settings_.terms, static_cast<TermLogger*>(nullptr));
      result = result + interpreter_.truncation(*tilde, record.arguments, record.lower, record.upper);
    }
  }
  if (isInPrior_ || (result.isConstant() && record.form != Form::Density && !isOfData)) return result;
  // The program's own density of many observations may well tell them apart itself.
  const bool hasParts =
      std::ranges::any_of(std::span(log_.calls).subspan(callsBefore),
                          [](const DensityCall& inner) { return inner.sources.has_value(); });
  if (hasParts && !record.arguments[0].isScalar()) return result;

  // A choice that always takes its first arm, by a condition that no other has, is a node that none shares.
  ir::Graph& graph = recorder.graph();
  const std::array operands{ir::Operand{ir::Cell(static_cast<double>(log_.calls.size() + 1))},
                            graph.operandFor(result.withLanes(record.rows).cells()), ir::Operand{}};
  record.node = graph.apply(ops::op<"select">(), operands, record.rows);
  record.endCheck = recorder.checks().size();
  Value marked(Kind::Real, {}, record.rows, &recorder);
  std::size_t row = 0;
  for (ir::Cell& cell : marked.write()) cell = ir::Cell(record.node, row++);
  log_.calls.push_back(std::move(record));
  return marked;
}

}  // namespace credence::interpret
