#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "app/cli/model_options.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text/lists.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/model/device_use.h"
#include "core/model/terms/terms.h"
#include "core/run/chains/initial_point.h"
#include "core/run/target.h"

namespace credence::cli {
namespace {

struct Evaluation {
  double logDensity = 0;
  std::vector<double> gradient;
  std::string rejection;
  std::optional<model::TermTotals> terms{};
};

/// The number of points, each of which must have `dimension` coordinates.
std::size_t countPoints(const array::DataArray& points, std::size_t dimension) {
  if (points.shape == std::vector<std::size_t>{0}) return 0;
  if (points.shape.size() != 2) {
    throw Error(
        fmt::format("{}: expected a list of points, each a list of {} numbers", points.origin, dimension));
  }
  if (points.shape[1] != dimension) {
    throw Error(fmt::format("{}: each point has {} numbers, but the model has {} unconstrained parameters",
                            points.origin, points.shape[1], dimension));
  }
  return points.shape[0];
}

Json asJson(const Evaluation& evaluation) {
  Json point{{"lp", evaluation.logDensity}, {"gradient", evaluation.gradient}};
  if (!evaluation.rejection.empty()) point["rejection"] = evaluation.rejection;
  if (const auto& terms = evaluation.terms)
    point.update({{"likelihood", terms->likelihood}, {"prior", terms->prior}, {"jacobian", terms->jacobian}});
  return point;
}

std::string asText(const Evaluation& evaluation, std::size_t number) {
  const std::string gradient = join(evaluation.gradient, ", ", formatExact);
  const auto& terms = evaluation.terms;
  return fmt::format("point {}\n  lp: {}\n  gradient: {}\n", number, formatExact(evaluation.logDensity),
                     gradient) +
         (terms ? fmt::format("  likelihood: {}\n  prior: {}\n  jacobian: {}\n", terms->likelihood,
                              terms->prior, terms->jacobian)
                : "");
}

class LogDensity final : public Command {
public:
  LogDensity()
      : Command("log-density", "Evaluate the log density and its gradient at unconstrained points") {}

  void declare(Options& options) override {
    declareInputs(options, files_);
    options.add("--at", "FILE", pointsFile_, "A JSON list of unconstrained vectors").required = true;
    engine_.declare(options);
    declareDevice(options, engine_.device, "Where large likelihoods run");
  }

  ExitStatus run(const Context& context) override {
    const run::Inputs inputs = run::loadInputs(files_, {.stop = context.stop});
    for (const std::string& warning : inputs.warnings) printWarning(warning);
    const array::DataArray points =
        formats::parseStanValue(readText(pointsFile_), "points", pointsFile_.string());
    const model::Model model = engine_.prepare(inputs, context);
    if (const auto warning = run::warnOfIdleDevice(model, engine_.device)) printWarning(*warning);
    const std::size_t dimension = model.dimension();
    const std::size_t count = countPoints(points, dimension);

    model::Evaluator evaluator(model);
    const std::optional<model::Terms> terms = engine_.termsOf(model);
    std::string text;
    Json results = Json::array();
    for (std::size_t i = 0; i < count; ++i) {
      if (context.stop.stop_requested()) throw Cancelled();
      const auto point = std::span(points.values).subspan(i * dimension, dimension);
      Evaluation evaluation{0, std::vector<double>(dimension), ""};
      evaluation.logDensity = evaluator.logDensity(point, evaluation.gradient);
      if (!std::isfinite(evaluation.logDensity)) {
        std::ranges::fill(evaluation.gradient, std::numeric_limits<double>::quiet_NaN());
        evaluation.rejection = run::describeRejection(*inputs.program, evaluator, point);
        printWarning(fmt::format("point {} is rejected.\n{}", i + 1, evaluation.rejection));
      } else if (terms) {
        evaluation.terms = terms->totalsAt(point);
      }
      if (context.json) {
        results.push_back(asJson(evaluation));
      } else {
        text += asText(evaluation, i + 1);
      }
    }

    const std::string graph = engine_.showGraph ? model.describeGraph() : "";
    Json result{{"dim", dimension}, {"device", model.deviceUse().name}, {"points", std::move(results)}};
    if (engine_.showGraph) result["graph"] = graph;
    printResult(context.json ? jsonLine(result) : graph + text);
    return ExitStatus::Success;
  }

private:
  run::InputFiles files_;
  std::filesystem::path pointsFile_;
  EngineOptions engine_;
};

}  // namespace

std::unique_ptr<Command> makeLogDensity() {
  return std::make_unique<LogDensity>();
}

}  // namespace credence::cli
