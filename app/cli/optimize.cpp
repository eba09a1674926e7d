#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "app/cli/model_options.h"
#include "app/cli/run_report.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formats/json/document.h"
#include "core/formats/traces/registry.h"
#include "core/run/chains/in_memory.h"
#include "core/stats/approximation.h"
#include "core/stats/series.h"

namespace credence::cli {
namespace {

constexpr std::array onlyDraw{trace::DrawSlice{0, 0, 1}};

std::vector<double> valuesOf(const trace::Variable& variable) {
  return trace::readSeries(variable, {0, variable.size()}, onlyDraw);
}

/// Lists within lists, as in Stan's JSON.
Json nested(std::span<const double> values, std::span<const std::size_t> shape, bool isWhole) {
  if (shape.empty())
    return isWhole && isExactInteger(values[0]) ? Json(static_cast<std::int64_t>(values[0]))
                                                : Json(values[0]);
  Json list = Json::array();
  for (std::size_t i = 0; i < shape[0]; ++i) {
    const std::size_t size = values.size() / shape[0];
    list.push_back(nested(values.subspan(i * size, size), shape.subspan(1), isWhole));
  }
  return list;
}

class Optimize final : public Command {
public:
  Optimize() : Command("optimize", "Find a program's posterior mode, or its maximum likelihood") {}

  void declare(Options& options) override {
    declareInputs(options, request_.inputs);
    options.add("-o,--output", "RUN", request_.folder, "Keep the mode as a run of one draw");
    declareStart(options, request_, seed_);
    options.add("--threads", "N", threads_, "Starts that run at once (default: one per core)");
  }

  ExitStatus run(const Context& context) override {
    run::Settings& settings = request_.settings;
    settings.method = run::MethodKind::Optimize;
    settings.seed = seed_ ? *seed_ : run::freshSeed();
    requireUsable(settings);
    auto [trace, progress] = find({.threads = threads_, .stop = context.stop, .print = printProgramOutput});
    const trace::Approximation mode = trace::approximationOf(trace).value();
    for (const stats::Finding& finding : stats::judge(mode, 1).findings) {
      if (finding.severity >= stats::Severity::Warning)
        progress.warnings.push_back(finding.problem + ' ' + finding.step);
    }
    for (const std::string& warning : progress.warnings) printWarning(warning);
    const double lp = stats::readStatistic(trace, "lp", onlyDraw).at(0);
    if (context.json) {
      Json values = Json::object();
      for (const trace::Variable& variable : trace.posterior().variables)
        values[variable.name] = nested(valuesOf(variable), variable.shape(), variable.isDiscrete());
      Json result{{"lp", lp},
                  {"values", std::move(values)},
                  {"converged", mode.isConverged},
                  {"modes", mode.modes},
                  {"jacobian", settings.jacobian},
                  {"seed", settings.seed},
                  {"gradients", progress.gradients()},
                  {"warnings", progress.warnings}};
      if (!mode.isConverged) result["error"] = "no start converged";
      printJson(result);
    } else {
      printResult(fmt::format("{}\nLog density {}, {} the Jacobian; the best of {} start{} (seed {}).\n",
                              tableOf(trace), formatSignificant(lp, 10),
                              settings.jacobian ? "with" : "without", settings.starts,
                              settings.starts == 1 ? "" : "s", settings.seed));
    }
    return mode.isConverged ? ExitStatus::Success : ExitStatus::Failure;
  }

private:
  [[nodiscard]] run::Sampled find(const run::Control& control) const {
    if (request_.folder.empty()) return run::sampleInMemory(request_, control);
    const run::RunInfo run = run::startRun(request_, control);
    if (run.status != run::Status::Finished) throw Cancelled();
    return {formats::openTrace(run.folder), run.progress};
  }

  static std::string tableOf(const trace::Trace& trace) {
    std::vector<std::vector<std::string>> lines{{"", "mode"}};
    for (const trace::Variable& variable : trace.posterior().variables) {
      for (std::size_t element = 0; const double value : valuesOf(variable))
        lines.push_back({printable(variable.label(element++)), formatSignificant(value, 7)});
    }
    return alignedTable(lines);
  }

  run::NewRun request_;
  std::optional<std::uint64_t> seed_;
  std::size_t threads_ = 0;
};

}  // namespace

std::unique_ptr<Command> makeOptimize() {
  return std::make_unique<Optimize>();
}

}  // namespace credence::cli
