#include "core/profile/model_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/base/timing.h"
#include "core/exec/scalar/machine.h"
#include "core/exec/scalar/writer.h"
#include "core/formats/tables/csv/csv_text.h"
#include "core/lang/ast.h"
#include "core/model/cost_meter.h"
#include "core/model/device_use.h"
#include "core/profile/loop_advice.h"
#include "core/profile/profile_file.h"
#include "core/run/chains/initial_point.h"

namespace credence::profile {
namespace {

using formats::Json;

constexpr int mostTries = 100;

std::vector<double> choosePoint(const lang::Program& program, const Differentiable& density,
                                model::Evaluator& evaluator, std::size_t dimension,
                                const ModelRequest& request) {
  std::vector<double> point = request.point;
  std::vector<double> gradient(dimension);
  const auto isUsable = [&] {
    return std::isfinite(density(point, gradient)) &&
           std::ranges::all_of(gradient, [](double x) { return std::isfinite(x); });
  };
  if (!point.empty()) {
    if (point.size() != dimension)
      throw Error(fmt::format("the point has {} numbers, but the model has {} unconstrained parameters",
                              point.size(), dimension));
    if (isUsable()) return point;
    throw Error("the log density or its gradient is not finite at the given point.\n" +
                run::describeRejection(program, evaluator, point));
  }
  simd::Random random(request.options.seed);
  point.resize(dimension);
  // Near zero, few models are so steep that differences fail. Some are only valid further out, or closer in.
  constexpr std::array radii{0.5, 2.0, 0.05};
  for (int tried = 0; tried < mostTries; ++tried) {
    for (double& x : point) x = radii[tried % radii.size()] * (2 * random.uniform() - 1);
    if (isUsable()) return point;
  }
  throw Error(fmt::format("none of {} random points has a finite log density and gradient. At the last:\n{}",
                          mostTries, run::describeRejection(program, evaluator, point)));
}

/// Among points close to this one, since a sampler never stays where decisions come out as they did before.
double timeGradient(model::Evaluator& evaluator, const std::vector<double>& point, double seconds) {
  constexpr int neighbours = 7;
  std::vector<double> gradient(point.size());
  std::vector<std::vector<double>> points{point};
  simd::Random random(0);
  for (int i = 0; i < neighbours; ++i) {
    for (double& x : points.emplace_back(point)) x += 0.1 * (random.uniform() - 0.5);
    if (!std::isfinite(evaluator.logDensity(points.back(), gradient))) points.pop_back();
  }
  std::size_t next = 0;
  return timeOf(
      [&] {
        next = next + 1 == points.size() ? 0 : next + 1;
        evaluator.logDensity(points[next], gradient);
      },
      seconds);
}

double timeDraw(const model::Model& model, model::Evaluator& evaluator, std::span<const double> point,
                const ModelRequest& request) {
  simd::Random random(request.options.seed);
  std::vector<double> draw(model.drawSize());
  evaluator.writeDraw(point, random, draw);  // The first one makes the plans.
  return timeOf([&] { evaluator.writeDraw(point, random, draw); }, request.seconds / 10);
}

std::vector<OpCost> costliestFirst(const std::map<std::string, double>& shares) {
  std::vector<OpCost> ops;
  for (const auto& [name, share] : shares) ops.push_back({name, share});
  std::ranges::stable_sort(ops, std::greater(), &OpCost::share);
  return ops;
}

std::size_t lineAt(const lang::Source& source, std::uint32_t offset) {
  return static_cast<std::size_t>(lang::positionOf(source, offset).line);
}

std::string textOfLine(const lang::Source& source, std::size_t line) {
  std::string_view rest = source.pieces.empty() ? source.text : source.pieces[0].file->text;
  for (std::size_t i = 1; i < line; ++i) rest.remove_prefix(rest.find('\n') + 1);
  return printable(trim(rest.substr(0, rest.find('\n'))), 200);
}

void addCosts(const lang::Source& source, std::span<const model::OpCost> costs, ModelProfile& profile) {
  double total = 0;
  for (const model::OpCost& cost : costs) total += cost.seconds;
  std::map<std::size_t, std::map<std::string, double>> byLine;
  std::map<std::string, double> byOp;
  for (const model::OpCost& cost : costs) {
    const double share = total > 0 ? cost.seconds / total : 0;
    byOp[cost.op] += share;
    // No statement starts at the very beginning of a program.
    (cost.offset == 0 ? profile.otherShare : byLine[lineAt(source, cost.offset)][cost.op]) += share;
  }
  profile.ops = costliestFirst(byOp);
  for (const auto& [line, ops] : byLine) {
    LineCost& cost =
        profile.lines.emplace_back(LineCost{line, textOfLine(source, line), 0, costliestFirst(ops)});
    for (const OpCost& op : cost.ops) cost.share += op.share;
  }
  std::ranges::stable_sort(profile.lines, std::greater(), &LineCost::share);
}

bool runsMachineCode() {
  return exec::scalar::assemble(exec::scalar::Writer().finish(false).plain) != nullptr;
}

std::string verdictOn(const GradientCheck& check, std::size_t dimension) {
  if (dimension == 0) return "The model has no parameters, so there is no gradient to check.";
  if (!check.passes()) {
    return fmt::format(
        "The gradient disagrees with differences along {}: {:.6g} against {:.6g}. Look for a jump or a kink "
        "there, or a solver with loose tolerances.",
        check.coordinate ? fmt::format("unconstrained coordinate {}", *check.coordinate + 1)
                         : "a random direction",
        check.slope, check.difference);
  }
  if (check.skipped == check.coordinates + check.directions)
    return "The gradient was not checked: every step from the point was rejected.";
  return fmt::format(
      "The gradient agrees with differences along {} of {} coordinates{}{}.", check.coordinates, dimension,
      check.directions > 0 ? fmt::format(" and {} random directions", check.directions) : "",
      check.skipped > 0 ? fmt::format(", but for {} where every step was rejected", check.skipped) : "");
}

Json opsAsJson(const std::vector<OpCost>& ops) {
  Json list = Json::array();
  for (const OpCost& op : ops) list.push_back({{"op", op.name}, {"share", op.share}});
  return list;
}

}  // namespace

ModelProfile profileModel(const std::shared_ptr<const lang::Program>& program, const array::NamedArrays& data,
                          const ModelRequest& request) {
  ModelProfile profile{.machine = thisComputer()};
  const Clock::time_point start = Clock::now();
  // Sampling pays for what the program prints.
  model::ModelOptions options = request.options;
  options.print = [](std::string_view) {};
  const model::Model model(program, data, options);
  model::Evaluator evaluator(model);
  profile.preparationSeconds = secondsSince(start);
  profile.dimension = model.dimension();
  profile.device = model.deviceUse().name;

  const Differentiable density = [&](std::span<const double> at, std::span<double> gradient) {
    if (request.options.stop.stop_requested()) throw Cancelled();
    return evaluator.logDensity(at, gradient);
  };
  const std::vector<double> point = choosePoint(*program, density, evaluator, model.dimension(), request);
  profile.gradientSeconds = timeGradient(evaluator, point, request.seconds / 3);
  profile.drawSeconds = timeDraw(model, evaluator, point, request);
  model::CostMeter meter(model, point);
  addCosts(program->source, meter.measure(request.seconds * 2 / 3), profile);
  for (const interpret::LoopReport& loop : meter.loops())
    profile.loops.push_back({lineAt(program->source, loop.span.begin),
                             loop.unrolledIterations == 0 && !loop.isCompiled, loop.isCompiled,
                             explainLoop(loop)});
  for (const lang::Diagnostic& fallback : meter.fallbacks()) {
    const std::uint32_t place = fallback.span.begin;
    profile.notes.push_back((place == 0 ? "" : fmt::format("At line {}, ", lineAt(program->source, place))) +
                            fallback.message);
  }
  if (options.passes.native && !runsMachineCode()) {
    profile.notes.emplace_back(
        "Loops and scalar code are interpreted, because machine code needs AVX2 and a system that allows "
        "executable memory.");
  }
  profile.check = checkGradient(density, point);
  profile.checkVerdict = verdictOn(profile.check, model.dimension());
  return profile;
}

std::string toJson(const ModelProfile& profile) {
  Json lines = Json::array();
  for (const LineCost& line : profile.lines)
    lines.push_back(
        {{"line", line.line}, {"share", line.share}, {"text", line.text}, {"ops", opsAsJson(line.ops)}});
  Json loops = Json::array();
  for (const LoopNote& loop : profile.loops)
    loops.push_back({{"line", loop.line},
                     {"vectorised", loop.isVectorised},
                     {"compiled", loop.isCompiled},
                     {"explanation", loop.explanation}});
  const GradientCheck& check = profile.check;
  const Json checked{{"passes", check.passes()},         {"error", check.error},
                     {"coordinates", check.coordinates}, {"directions", check.directions},
                     {"skipped", check.skipped},         {"verdict", profile.checkVerdict}};
  Json document{{"format", "credence-model-profile"}, {"version", 1}};
  document.update(jsonMembersOf(profile.machine));
  document.update({{"dim", profile.dimension},
                   {"device", profile.device},
                   {"preparation_seconds", profile.preparationSeconds},
                   {"gradient_seconds", profile.gradientSeconds},
                   {"draw_seconds", profile.drawSeconds},
                   {"lines", lines},
                   {"other_share", profile.otherShare},
                   {"ops", opsAsJson(profile.ops)},
                   {"loops", loops},
                   {"notes", profile.notes},
                   {"gradient_check", checked}});
  return formats::dumpJson(document) + '\n';
}

std::string toCsv(const ModelProfile& profile) {
  std::string text = "line,code,op,share,seconds\n";
  for (const LineCost& line : profile.lines) {
    for (const OpCost& op : line.ops)
      text += fmt::format("{},{},{},{},{}\n", line.line, formats::csvText(line.text),
                          formats::csvText(op.name), op.share, op.share * profile.gradientSeconds);
  }
  if (profile.otherShare > 0)
    text += fmt::format(",,,{},{}\n", profile.otherShare, profile.otherShare * profile.gradientSeconds);
  return text;
}

}  // namespace credence::profile
