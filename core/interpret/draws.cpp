#include "core/interpret/draws.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/small_vector.h"
#include "core/interpret/draw_formulas.h"
#include "core/ir/domain.h"
#include "core/ir/procedure.h"
#include "core/ir/retracing.h"
#include "core/simd/standard_draw.h"
#include "core/stanlib/distributions/distribution.h"

namespace credence::interpret {
namespace {

using ir::Cell;
using ir::Kind;
using ir::Value;
using simd::presentStream;

/// A container that a generator gives has the shape of its first container argument, unless a later one
/// disagrees. Some have rules of their own.
ir::Shape shapeOfResult(std::string_view name, ir::Values arguments, const ir::Type& result) {
  if (name.starts_with("lkj_")) {
    const std::int64_t side = arguments[0].uniform();
    if (side < 1) throw ir::NeedsPoint();
    return {static_cast<std::size_t>(side), static_cast<std::size_t>(side)};
  }
  if (name == "hmm_latent_rng") return {arguments[0].shape()[1]};
  if (name == "hmm_hidden_state_prob") return arguments[0].shape();
  if (name.ends_with("_glm_rng") && arguments[0].kind() == Kind::Matrix && arguments[0].shape()[0] > 1)
    return {arguments[0].shape()[0]};
  // The last argument is the scale that an array of locations shares.
  if (name.starts_with("multi_")) arguments = arguments.first(arguments.size() - 1);
  const auto rank = static_cast<std::size_t>(result.arrayDims + ir::innerRank(result.kind));
  if (rank == 0) return {};
  const auto first = std::ranges::find_if_not(arguments, &Value::isScalar);
  if (first == arguments.end() || first->shape().rank() != rank) throw ir::NeedsPoint();
  const auto disagrees = [&](const Value& other) {
    return other.shape().rank() == rank && other.shape() != first->shape();
  };
  if (std::ranges::any_of(arguments, disagrees)) throw ir::NeedsPoint();
  return first->shape();
}

bool takesArrays(const stanlib::Function& function, ir::Values arguments) {
  if (arguments.empty() || !std::ranges::all_of(arguments, &Value::isScalar)) return false;
  std::vector<ir::Type> types;
  for (const Value& argument : arguments) types.push_back({.kind = argument.kind(), .arrayDims = 1});
  return function.resultType(types).has_value();
}

/// One number, straight from the distribution's generator. Null if the function is not such a generator.
std::optional<Value> drawInProcedure(ir::Procedure& procedure, const stanlib::Function& function,
                                     ir::Values arguments) {
  const stanlib::Distribution* distribution =
      stanlib::findDistribution(std::string_view(function.name).substr(0, function.name.rfind('_')));
  if (distribution == nullptr || distribution->draw == nullptr ||
      arguments.size() + 1 != distribution->arguments.size() ||
      !std::ranges::all_of(arguments, &Value::isScalar))
    return std::nullopt;
  checkForDrawing(*distribution, arguments);
  std::vector<Cell> cells;
  for (const Value& argument : arguments) cells.push_back(argument.at(0));
  const Value drawn = procedure.perform(
      [draw = distribution->draw](const double* parameters) {
        try {
          return draw(*presentStream(), parameters);
        } catch (const Error&) {
          return simd::notANumber;
        }
      },
      cells);
  require(drawn, distribution->isDiscrete() ? ir::rangeOfInt : ir::anyNumber, "the draw");
  return drawn;
}

}  // namespace

DrawingFrom::DrawingFrom(simd::Random& random) {
  presentStream() = &random;
}

DrawingFrom::~DrawingFrom() {
  presentStream() = nullptr;
}

const ops::OpDefinition& DrawOp::definitionOfAll() {
  static const ops::OpDefinition definition{
      .name = "draw",
      .arity = ops::finitary,
      .block = {.forward = [](const Op& op, ops::KernelArguments operands, double* results) {
        static_cast<const DrawOp&>(op).run(operands, results);
      }}};
  return definition;
}

DrawOp::DrawOp(const stanlib::Function& function, ir::Values arguments, const Value& like, bool takesArrays)
    : Op(definitionOfAll(), {}),
      body_(function.bodies[arguments.size()]),
      resultSize_(like.size()),
      lanes_(like.lanes()),
      takesArrays_(takesArrays) {
  for (const Value& argument : arguments)
    arguments_.push_back({argument.kind(), argument.shape(), argument.lanes() > 1});
}

void DrawOp::drawOne(ops::KernelArguments operands, std::size_t lane, double* results) const {
  SmallVector<Value, 3> values(arguments_.size());
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const Form& form = arguments_[k];
    values[k] = Value(form.kind, form.shape);
    std::size_t element = 0;
    for (Cell& cell : values[k].write())
      cell = Cell::ofAny(operands[k].values[form.hasLanes ? element++ * lanes_ + lane : element++]);
  }
  const Value drawn = body_({presentStream()}, values.span());
  CREDENCE_ASSERT(drawn.size() == resultSize_);
  for (std::size_t i = 0; i < resultSize_; ++i) results[i * lanes_ + lane] = drawn.at(i).number();
}

void DrawOp::drawTogether(ops::KernelArguments operands, std::span<const std::uint32_t> lanes,
                          double* results) const {
  SmallVector<Value, 3> values(arguments_.size());
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const Form& form = arguments_[k];
    // One array gives the number of draws.
    values[k] = Value(form.kind, form.hasLanes || k == 0 ? ir::Shape{lanes.size()} : ir::Shape());
    const std::span<Cell> cells = values[k].write();
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = Cell::ofAny(operands[k].values[form.hasLanes ? lanes[i] : 0]);
  }
  const Value drawn = body_({presentStream()}, values.span());
  for (std::size_t i = 0; i < lanes.size(); ++i) results[lanes[i]] = drawn.at(i).number();
}

void DrawOp::run(ops::KernelArguments operands, double* results) const {
  const ops::KernelArgument& mask = operands.back();
  std::fill_n(results, resultSize_ * lanes_, 0.0);
  std::vector<std::uint32_t> together;
  try {
    for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
      if (mask.values[mask.size == 1 ? 0 : lane] == 0) continue;
      if (takesArrays_) {
        together.push_back(lane);
      } else {
        drawOne(operands, lane, results);
      }
    }
    if (!together.empty()) drawTogether(operands, together, results);
  } catch (const Error&) {
    std::fill_n(results, resultSize_ * lanes_, simd::notANumber);
  }
}

Value Draws::record(ir::Recorder& recorder, const stanlib::Function& function, ir::Values arguments,
                    const ir::Type& result, std::size_t lanes) {
  ir::Procedure* procedure = recorder.procedure;
  isEmpty_ = false;
  const auto standard = [&](bool isNormal) {
    if (procedure == nullptr) {
      return record(recorder, *stanlib::findFunction(isNormal ? "normal_rng" : "uniform_rng"),
                    std::array{Value(0.0), Value(1.0)}, {.kind = Kind::Real}, lanes);
    }
    return procedure->perform(simd::StandardDraw{isNormal}, {});
  };
  if (const auto drawn = drawByFormula(function, arguments, procedure != nullptr, standard))
    return drawn->as(result.kind);
  if (procedure != nullptr) {
    if (const auto drawn = drawInProcedure(*procedure, function, arguments)) return drawn->as(result.kind);
    procedure->takeChecks();
  }
  Value drawn(result.kind, shapeOfResult(function.name, arguments, result), lanes, &recorder);
  ir::Graph& graph = recorder.graph();
  std::vector<ir::Operand> operands;
  for (const Value& argument : arguments) {
    if (argument.size() == 0) throw ir::NeedsPoint();
    ir::requireNarrow(argument.size(), argument.lanes());
    operands.push_back(graph.operandFor(argument.cells()));
  }
  operands.push_back(recorder.mask != nullptr ? graph.operandFor(recorder.mask->cells())
                                              : ir::Operand{Cell(1.0)});
  const DrawOp& op =
      ops_.emplace_back(function, arguments, drawn, lanes > 1 && takesArrays(function, arguments));
  const std::span<Cell> cells = drawn.write();
  const ir::NodeId node = graph.apply(op, operands, cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = Cell(node, i);
  if (procedure != nullptr) procedure->pin(node);
  recorder.addChecks(cells, ir::anyNumber.lower, ir::anyNumber.upper);
  return drawn;
}

}  // namespace credence::interpret
