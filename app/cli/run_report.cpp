#include "app/cli/run_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "app/cli/model_options.h"
#include "core/base/numbers.h"
#include "core/base/platform/this_process.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/arrays/zarr/metadata.h"
#include "core/run/assessment.h"
#include "core/stats/approximation.h"

namespace credence::cli {
namespace {

std::string progressBar(const run::Progress& progress, std::size_t columns) {
  const std::size_t width = std::clamp<std::size_t>(columns, 60, 80) - 50;
  const auto filled = static_cast<std::size_t>(progress.fraction() * static_cast<double>(width));
  std::string line = fmt::format("{:8} [{:<{}}] {:3.0f}%{}", progress.warmingUp() ? "warm-up" : "sampling",
                                 std::string(filled, '='), width, std::floor(100 * progress.fraction()),
                                 describeTimeLeft(progress.secondsLeft));
  if (progress.divergences() > 0) line += fmt::format(", {} divergent", progress.divergences());
  // A line that wraps cannot be drawn over.
  return line.substr(0, columns - 1);
}

/// Without opening the trace's variables.
trace::Approximation approximationIn(const run::RunInfo& run) {
  const formats::zarr::Attributes attributes = formats::zarr::readAttributes(run.folder / run::files::trace);
  trace::Trace bare;
  for (const auto& [name, value] : attributes.all()) {
    if (const auto* text = std::get_if<std::string>(&value)) bare.attributes.emplace(name, *text);
  }
  return trace::approximationOf(bare).value();
}

/// For a person at a terminal. A script goes on to `summary`, and would pay for reading every draw twice. An
/// approximation's needs no draws, and is always given.
std::string verdictOn(const run::RunInfo& run, std::size_t threads, const std::stop_token& stop) {
  const run::Settings& settings = run.settings;
  if (run.status != run::Status::Finished || (platform::terminalWidth() == 0 && settings.isNuts())) return "";
  std::string text;
  try {
    const stats::Verdict verdict = settings.isNuts()
                                       ? run::judgeRun(run, workWithStatus("Checking", threads, stop))
                                       : stats::judge(approximationIn(run), settings.chains * settings.draws);
    text = verdict.headline + (verdict.findings.empty() ? "" : ' ' + verdict.findings.front().problem) + '\n';
  } catch (const Error& error) {
    text = fmt::format("The draws were not checked: {}\n", error.what());
  }
  showStatus("");
  return text;
}

std::string asText(const run::RunInfo& run, std::string_view verdict) {
  const run::Progress& progress = run.progress;
  const run::Seconds& seconds = progress.seconds;
  const auto [fewest, most] = std::ranges::minmax(progress.chains, {}, &run::ChainProgress::draws);
  const bool isFinished = run.status == run::Status::Finished;
  std::string remarks = run.settings.device == device::cpu ? "" : fmt::format("On {}.\n", run.devices.back());
  for (const std::string& sentence : progress.reparameterised) remarks += sentence + '\n';
  return fmt::format(
      "{} {} chain{} of {}{} draws{} in {} (seed {}).\n"
      "{} {} s, warm-up {} s, sampling {} s; {} gradients.\n"
      "{}Next: credence-cli {} {}\n",
      isFinished ? "Saved" : "Stopped with", progress.chains.size(), progress.chains.size() == 1 ? "" : "s",
      fewest.draws == most.draws ? "" : fmt::format("{} to ", fewest.draws), most.draws,
      run.settings.priorOnly ? " from the prior" : "", run.folder.string(), run.settings.seed,
      run.settings.isNuts() ? "Preparation" : "Preparation and fit", formatSignificant(seconds.prepare, 3),
      formatSignificant(seconds.warmup, 3), formatSignificant(seconds.sampling, 3), progress.gradients(),
      remarks.append(verdict), isFinished ? "summary" : "resume", shellWord(run.folder.string()));
}

std::string asJson(const run::RunInfo& run) {
  const run::Progress& progress = run.progress;
  const auto& seconds = progress.seconds;
  return jsonLine(
      {{"status", run::toString(run.status)},
       {"output", run.folder.string()},
       {"seed", run.settings.seed},
       {"method", nameOf(run.settings.method)},
       {"device", run.settings.device},
       {"target_met", progress.isGoalMet ? Json(*progress.isGoalMet) : Json()},
       {"prior_only", run.settings.priorOnly},
       {"chains", progress.chains.size()},
       {"draws", std::ranges::min(progress.chains, {}, &run::ChainProgress::draws).draws},
       {"divergences", progress.divergences()},
       {"seconds",
        {{"prepare", seconds.prepare}, {"warmup", seconds.warmup}, {"sampling", seconds.sampling}}},
       {"gradients", progress.gradients()},
       {"reparameterised", progress.reparameterised},
       {"warnings", progress.warnings}});
}

}  // namespace

std::string describeTimeLeft(double seconds) {
  if (seconds < 0) return "";
  if (seconds < 90) return fmt::format(", {:.0f} s left", std::ceil(seconds));
  if (seconds < 90 * 60) return fmt::format(", {:.0f} min left", seconds / 60);
  return fmt::format(", {:.1f} h left", seconds / 3600);
}

void declareThreads(Options& options, std::size_t& threads) {
  options.add("--threads", "N", threads,
              "Chains that run at once (default: one per core); the draws do not depend on it");
}

void declareGoal(Options& options, run::Goal& goal) {
  options.add("--target-ess", "N", goal.ess, "Go on past --draws until each bulk and tail ESS is at least N");
  options.add("--target-mcse", "X", goal.mcse, "Likewise until the MCSE of each mean is at most X");
  options.add("--target-var", "PATTERN", goal.variables,
              "What the target is for (default: all); may be repeated");
  options.add("--max-draws", "N", goal.mostDraws, "Give a target up at N draws per chain (default 20000)");
}

void requireUsable(const run::Settings& settings) {
  if (!settings.goal.isSet() && settings.goal != run::Goal())
    throw UsageError("--target-var and --max-draws need --target-ess or --target-mcse");
  try {
    run::validate(settings);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

void declareStart(Options& options, run::NewRun& request, std::optional<std::uint64_t>& seed) {
  run::Settings& settings = request.settings;
  options.flag("--overwrite", request.overwrite, "Replace a run that is already there");
  options.add("--seed", "N", seed, "The same seed gives the same draws (default: a new one)");
  options.add("--starts", "N", settings.starts, "Starts of the optimiser, or Pathfinder's paths (default 4)");
  options.flag("--jacobian", settings.jacobian, "In optimize, find the mode on the unconstrained scale");
  options.add("--init", "FILE", request.initialValues,
              "Initial values in Stan's JSON; once, or once per chain or start");
  options.add("--init-radius", "X", settings.initRadius,
              "Other parameters start within X of zero, unconstrained (default 2)");
  options.add("--exclude", "NAME", settings.exclude,
              "Do not save this variable; takes * and ?; may be repeated");
  options.flag("--prior-only", settings.priorOnly, "Leave the likelihood out, and so draw from the prior");
  options.add("--observed", "NAME", settings.observed,
              "Take this data as observed (default: the variates of densities); may be repeated");
}

ExitStatus watchRun(const Context& context, std::size_t threads,
                    const std::function<run::RunInfo(const run::Control&)>& work) {
  const auto showProgress = [](const run::RunInfo& run) {
    if (const std::size_t columns = platform::terminalWidth()) showStatus(progressBar(run.progress, columns));
  };
  const run::RunInfo run = work({threads, context.stop, showProgress, printProgramOutput});
  showStatus("");
  for (const std::string& warning : run.progress.warnings) printWarning(warning);
  if (context.json && !run.settings.isNuts()) printMessage(trim(verdictOn(run, threads, context.stop)));
  printResult(context.json ? asJson(run) : asText(run, verdictOn(run, threads, context.stop)));
  return run.status == run::Status::Finished ? ExitStatus::Success : ExitStatus::Interrupted;
}

}  // namespace credence::cli
