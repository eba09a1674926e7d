#include "core/profile/workload.h"

#include <fmt/core.h>

#include <cmath>

#include "core/base/error.h"
#include "core/exec/workspace.h"
#include "core/ir/arrange.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/passes/optimise.h"
#include "core/profile/device_density.h"
#include "core/simd/lanes.h"
#include "core/simd/samplers.h"
#include "core/stanlib/distributions/distribution.h"
#include "core/stanlib/function.h"

namespace credence::profile {

using ir::Kind;
using ir::Value;

/// One distribution with one set of parameters.
struct Workload::Part {
  std::vector<Value> parameters{};         ///< As its `_rng` takes them.
  std::vector<Value> densityParameters{};  ///< As its density takes them, after the variate.
  Value example{};                         ///< A draw, for its type and shape.

  // Each piece of work takes the first of these ways that it has.
  simd::BatchSampler batchSampler = nullptr;
  const stanlib::Distribution* univariate = nullptr;
  const stanlib::Function* generator = nullptr;

  std::vector<double> logChances{};  ///< Of the categories from 1.
  std::shared_ptr<const exec::Plan> plan{};
  const stanlib::Function* density = nullptr;

  std::vector<double> numbers{};                               ///< The elements of all the parameters.
  std::vector<std::unique_ptr<exec::Workspace>> workspaces{};  ///< Of `plan`, by thread.
  std::optional<DeviceDensity> onDevice{};
};

namespace {

using Part = Workload::Part;
using Form = Parameter::Form;

/// Threads take rows by the block, and each block has its own random stream.
constexpr std::size_t blockRows = 8192;
constexpr std::size_t lineValues = 8;

Value valueOf(std::span<const double> numbers, Kind kind, const ir::Shape& shape) {
  Value value(kind, shape);
  std::ranges::transform(numbers, value.write().begin(), [](double x) { return ir::Cell(x); });
  return value;
}

Value valueOf(const Parameter& parameter) {
  const std::size_t size = parameter.values.size();
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(size)));
  if (parameter.form == Form::Matrix) return valueOf(parameter.values, Kind::Matrix, {side, side});
  if (parameter.form == Form::Vector) return valueOf(parameter.values, Kind::Vector, {size});
  return valueOf(parameter.values, parameter.form == Form::Integer ? Kind::Int : Kind::Real, {});
}

Value call(const stanlib::Function& function, ir::Values arguments, simd::Random* random = nullptr) {
  return function.bodies.at(arguments.size())({.random = random}, arguments);
}

Value logDensityOf(const Part& part, const Value& variate) {
  std::vector<Value> arguments{variate};
  arguments.insert(arguments.end(), part.densityParameters.begin(), part.densityParameters.end());
  return part.univariate != nullptr ? stanlib::pointwiseLogDensity(*part.univariate, arguments)
                                    : call(*part.density, arguments);
}

/// Traces a formula of `width` values as the body of a model's vectorised loop. Null unless it gives a plan
/// that serves any number of rows.
std::shared_ptr<const exec::Plan> planRows(std::size_t width,
                                           const std::function<Value(const Value&)>& formula) {
  // Any number of lanes gives the same ops, provided that the row is not much wider and they fill a tile.
  const std::size_t lanes = std::max(width, 2 * exec::Plan::tileGrain);
  ir::Recorder recorder(width * lanes, {});
  try {
    const Value result = formula(recorder.parameters().as(Kind::Vector, {width}, lanes));
    ir::Computation density(std::move(recorder.graph()));
    for (const ir::Cell term : result.cells()) density.addTerm(term, 1);
    passes::takeShortcuts(density, {});
    auto plan = std::make_shared<exec::Plan>(exec::makePlan(density, {.tile = true}));
    if (isRowByRow(*plan, lanes)) return plan;
    // NOLINTBEGIN(bugprone-empty-catch): the rows are then scored one at a time
  } catch (const ir::NeedsPoint&) {
  } catch (const ir::NeedsUnrolling&) {
  } catch (const ir::RowsDiverge&) {
  }
  // NOLINTEND(bugprone-empty-catch)
  return nullptr;
}

void traceDensity(Part& part) {
  part.plan = planRows(part.example.size(), [&](const Value& row) {
    return logDensityOf(part, row.as(part.example.kind(), part.example.shape()));
  });
}

std::size_t columnCount(const Subject& subject) {
  const Parameter* list = nullptr;
  for (const Parameter& parameter : subject.parameters) {
    if (parameter.values.size() == 1) continue;
    if (list != nullptr && list->values.size() != parameter.values.size()) {
      throw Error(fmt::format("{} has {} values and {} has {}, but lists must have one length", list->name,
                              list->values.size(), parameter.name, parameter.values.size()));
    }
    list = &parameter;
  }
  return list != nullptr ? list->values.size() : Subject::defaultColumns;
}

Part columnOf(const Subject& subject, const stanlib::Distribution& distribution, std::size_t column) {
  Part part{.batchSampler = distribution.batchSampler(), .univariate = &distribution};
  for (std::size_t k = 0; k < subject.parameters.size(); ++k) {
    const Parameter& parameter = subject.parameters[k];
    const stanlib::Argument& argument = distribution.arguments[k + 1];
    const double number = parameter.values[parameter.values.size() == 1 ? 0 : column];
    ir::require(number, argument.domain, parameter.name);
    ir::require(number, ir::finite, parameter.name);
    if (argument.isInteger && !(number == std::round(number) && std::abs(number) < 0x1p31))
      throw Error(fmt::format("{} is {}, but must be an integer below 2^31", parameter.name, number));
    part.numbers.push_back(number);
    part.parameters.push_back(Value(number).as(argument.isInteger ? Kind::Int : Kind::Real));
  }
  part.densityParameters = part.parameters;
  stanlib::checkParameters(distribution, part.parameters);
  // A draw has limits of its own, such as that on a Poisson rate.
  simd::Random random(0);
  part.example = Value(distribution.draw(random, part.numbers.data()))
                     .as(distribution.isDiscrete() ? Kind::Int : Kind::Real);
  traceDensity(part);
  return part;
}

/// Stan has no such distribution, so this is the dot product with the log chances that a model would write.
Value oneHotLogDensity(const Value& row, const Value& chances) {
  std::vector<Value> terms;
  for (std::size_t k = 0; k < row.size(); ++k) {
    const Value element = ir::elementAt(row, k);
    const double chance = chances.at(k).number();
    terms.push_back(chance > 0 && chance < 1 ? element * std::log(chance)
                                             : ir::apply<"lmultiply">(element, chance));
  }
  return ir::sum(ir::stack(terms, Kind::Vector));
}

Part wholeOf(const Subject& subject) {
  const bool isOneHot = subject.stanName == "one_hot_categorical";
  const std::string name = isOneHot ? "categorical" : subject.stanName;
  Part part{.generator = stanlib::findFunction(name + "_rng")};
  const simd::BatchSamplers& samplers = simd::batchSamplers();
  if (name == "categorical") part.batchSampler = isOneHot ? samplers.oneHotCategorical : samplers.categorical;
  if (name == "dirichlet") part.batchSampler = samplers.dirichlet;
  for (const Parameter& parameter : subject.parameters) {
    if (parameter.form == Form::Integer && parameter.name == "dim" && parameter.values[0] > 100)
      throw Error(fmt::format("dim is {}, but must be at most 100", parameter.values[0]));
    part.parameters.push_back(valueOf(parameter));
    if (!parameter.isOnlyForDraws) part.densityParameters.push_back(part.parameters.back());
    part.numbers.insert(part.numbers.end(), parameter.values.begin(), parameter.values.end());
  }
  simd::Random random(0);
  part.example = call(*part.generator, part.parameters, &random);
  if (part.example.size() == 0) throw Error("a draw would have no values");
  part.density = stanlib::findFunction(name + (part.example.kind() == Kind::Int ? "_lpmf" : "_lpdf"));
  CREDENCE_ASSERT(part.density != nullptr);

  if (isOneHot) {
    part.example = Value::filled(Kind::Int, {part.numbers.size()}, 0);
    part.plan = planRows(part.numbers.size(),
                         [&](const Value& row) { return oneHotLogDensity(row, part.parameters[0]); });
    CREDENCE_ASSERT(part.plan != nullptr);
  } else if (name.starts_with("categorical") || name.starts_with("ordered_")) {
    // A model's outcomes are data, so it too works out each category's log chance once and picks among them.
    const std::size_t categories = part.parameters.back().size() + (name.starts_with("ordered_") ? 1 : 0);
    for (std::size_t k = 1; k <= categories; ++k)
      part.logChances.push_back(
          logDensityOf(part, Value::integer(static_cast<std::int64_t>(k))).at(0).number());
  } else if (part.example.kind() != Kind::Int) {
    traceDensity(part);
  }
  return part;
}

void drawRows(const Part& part, simd::LaneRandom& lanes, const simd::Batch& batch) {
  if (part.batchSampler != nullptr) {
    std::vector<simd::BatchParameter> parameters(part.numbers.size());
    for (std::size_t k = 0; k < parameters.size(); ++k) parameters[k].values = &part.numbers[k];
    return part.batchSampler(lanes, parameters, batch);
  }
  const StageTimer::Scope stage(batch.timer, "one draw at a time");
  simd::Random random = lanes.lane(0);
  for (std::size_t i = 0; i < batch.count; ++i) {
    if (part.univariate != nullptr) {
      batch.values[i] = part.univariate->draw(random, part.numbers.data());
      continue;
    }
    const Value draw = call(*part.generator, part.parameters, &random);
    for (std::size_t k = 0; k < draw.size(); ++k) batch.values[k * batch.stride + i] = draw.at(k).number();
  }
}

void runPlan(Part& part, std::size_t worker, const double* rows, std::size_t stride,
             std::span<double> results, StageTimer* timer) {
  std::unique_ptr<exec::Workspace>& workspace = part.workspaces[worker];
  if (!workspace) workspace = std::make_unique<exec::Workspace>(part.plan);
  const std::vector<exec::Plan::Instruction>& all = part.plan->stages[0].instructions;
  std::optional<StageTimer::Scope> stage(std::in_place, timer, all[0].op->definition().name);
  std::size_t left = all.size() * ((results.size() - 1) / part.plan->stages[0].tileRows + 1);
  const auto startNext = [&](const exec::Plan::Instruction& ran) {
    if (--left > 0) stage.emplace(timer, (&ran == &all.back() ? all[0] : (&ran)[1]).op->definition().name);
  };
  if (timer != nullptr) workspace->observer = startNext;
  workspace->terms(rows, stride, results);
  workspace->observer = nullptr;
}

void scoreRows(Part& part, std::size_t worker, const double* rows, std::size_t stride,
               std::span<double> results, StageTimer* timer) {
  if (part.plan) return runPlan(part, worker, rows, stride, results, timer);
  if (!part.logChances.empty()) {
    const StageTimer::Scope stage(timer, "gather");
    const double* table = part.logChances.data();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < results.size(); ++i)
      results[i] = table[static_cast<std::int64_t>(rows[i]) - 1];
    return;
  }
  const StageTimer::Scope stage(timer, "one density at a time");
  Value variate = part.example;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::span<ir::Cell> cells = variate.write();
    for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = ir::Cell(rows[k * stride + i]);
    results[i] = logDensityOf(part, variate).at(0).number();
  }
}

/// Calls `body` with the first row and the length of each block, its thread and that thread's timer.
template <class Body>
void forEachBlock(std::size_t rows, const WorkOptions& work, StageTimer* timer, std::string_view name,
                  Body body) {
  const std::size_t blocks = (rows + blockRows - 1) / blockRows;
  std::vector<StageTimer> timers(timer != nullptr ? workerCount(blocks, work) : 0);
  parallelFor(blocks, work, [&](std::size_t block, std::size_t worker) {
    StageTimer* own = timer != nullptr ? &timers[worker] : nullptr;
    const StageTimer::Scope stage(own, name);
    body(block * blockRows, std::min(blockRows, rows - block * blockRows), worker, own);
  });
  for (const StageTimer& own : timers) timer->add(own);
}

template <class Action>
void onBehalfOf(const std::string& name, Action action) {
  try {
    action();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

// A spare cache line after each column is its padding, and keeps columns from sharing their cache sets.
Columns::Columns(std::size_t rows, std::size_t width)
    : rows_(rows),
      stride_((rows + 2 * lineValues - 1) / lineValues * lineValues),
      values_(width * stride_ + lineValues),
      first_(-(reinterpret_cast<std::uintptr_t>(values_.data()) / sizeof(double)) % lineValues) {
  static_assert(simd::maxLanes <= lineValues);
}

double Columns::bytesFor(std::size_t rows, std::size_t width) {
  return (static_cast<double>(rows) + 2 * lineValues) * static_cast<double>(width * sizeof(double));
}

Workload::Workload(const Subject& subject) : name_(subject.name) {
  onBehalfOf(name_, [&] {
    const stanlib::Distribution* univariate = stanlib::findDistribution(subject.stanName);
    if (univariate == nullptr) return parts_.push_back(wholeOf(subject));
    for (std::size_t column = 0, count = columnCount(subject); column < count; ++column)
      parts_.push_back(columnOf(subject, *univariate, column));
  });
}

Workload::~Workload() = default;

std::size_t Workload::drawWidth() const {
  return parts_.size() * parts_[0].example.size();
}

std::size_t Workload::densityWidth() const {
  return parts_.size();
}

bool Workload::isDiscrete() const {
  return parts_[0].example.kind() == Kind::Int;
}

void Workload::sample(std::uint64_t seed, Columns& draws, const WorkOptions& work, StageTimer* timer) const {
  onBehalfOf(name_, [&] {
    forEachBlock(draws.rows(), work, timer, "sample",
                 [&](std::size_t first, std::size_t count, std::size_t /*worker*/, StageTimer* own) {
                   for (std::size_t k = 0; k < parts_.size(); ++k) {
                     simd::LaneRandom random(seed, first / blockRows * parts_.size() + k);
                     drawRows(parts_[k], random, {&draws.column(k)[first], count, draws.stride(), own});
                   }
                 });
  });
}

void Workload::logDensity(const Columns& draws, Columns& results, const WorkOptions& work,
                          StageTimer* timer) {
  if (parts_[0].onDevice) {
    const StageTimer::Scope stage(timer, "log_prob");
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      if (work.stop.stop_requested()) throw Cancelled();
      parts_[k].onDevice->score(draws.column(k).data(), draws.stride(), results.column(k), timer);
    }
    return;
  }
  for (Part& part : parts_) part.workspaces.resize(workerCount(draws.rows() / blockRows + 1, work));
  onBehalfOf(name_, [&] {
    forEachBlock(draws.rows(), work, timer, "log_prob",
                 [&](std::size_t first, std::size_t count, std::size_t worker, StageTimer* own) {
                   for (std::size_t k = 0; k < parts_.size(); ++k)
                     scoreRows(parts_[k], worker, &draws.column(k)[first], draws.stride(),
                               results.column(k).subspan(first, count), own);
                 });
  });
}

bool Workload::moveTo(const device::Context& context, const Columns& draws, Columns& results) {
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    Part& part = parts_[k];
    if (part.plan) part.onDevice = DeviceDensity::of(context, *part.plan, part.example.size());
    if (!part.logChances.empty()) part.onDevice = DeviceDensity::of(context, part.logChances);
    if (part.onDevice)
      part.onDevice->score(draws.column(k).data(), draws.stride(), results.column(k), nullptr);
    if (part.onDevice && std::ranges::none_of(results.column(k), [](double x) { return std::isnan(x); }))
      continue;
    leaveDevice();
    return false;
  }
  return true;
}

void Workload::leaveDevice() {
  for (Part& part : parts_) part.onDevice.reset();
}

}  // namespace credence::profile
