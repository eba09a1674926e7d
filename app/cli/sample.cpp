#include <fmt/core.h>

#include <algorithm>

#include "app/cli/console.h"
#include "app/cli/model_options.h"
#include "app/cli/run_report.h"

namespace credence::cli {
namespace {

void warnOfUnused(const run::Settings& settings) {
  const std::vector<std::string> used = run::toArguments(run::asUsed(settings));
  for (const std::string& option : run::toArguments(settings)) {
    if (option.starts_with("--") && std::ranges::count(used, option) == 0)
      printWarning(fmt::format("{} means nothing to {}, and is ignored", option, nameOf(settings.method)));
  }
}

class Sample final : public Command {
public:
  Sample() : Command("sample", "Draw from a program's posterior, or its prior, into a run folder") {}

  void declare(Options& options) override {
    run::Settings& settings = request_.settings;
    infer::SamplerOptions& sampler = settings.sampler;
    declareInputs(options, request_.inputs);
    options.add("-o,--output", "RUN", request_.folder, "The run folder to create").required = true;
    options.add({"--method", "NAME", "nuts (default), the approximations laplace and pathfinder, or optimize",
                 [&settings](const std::string& name) {
                   settings.method = static_cast<run::MethodKind>(parseChoice(name, run::methodNames));
                 }});
    declareStart(options, request_, seed_);
    options.add("--chains", "N", settings.chains, "Chains (default 4)");
    options.add("--warmup", "N", sampler.warmup, "Warm-up iterations per chain (default 1000)");
    options.add("--draws", "N", settings.draws, "Draws to keep per chain (default 1000)");
    options.add("--thin", "N", settings.thin, "Make N iterations for each draw that is kept (default 1)");
    declareGoal(options, settings.goal);
    declareThreads(options, threads_);
    declareDevice(options, settings.device, "Where large likelihoods run");
    options.add({"--adaptation", "KIND",
                 "What warm-up tunes by: auto (default), fisher, low-rank, dense, stan or none",
                 [&sampler](const std::string& name) {
                   sampler.adaptation =
                       static_cast<infer::AdaptationKind>(parseChoice(name, infer::adaptationNames));
                 }});
    options.flag("--no-reparameterise", keepsCoordinates_,
                 "Sample hierarchical parameters as they are written, centred or not");
    options.add("--target-accept", "P", sampler.targetAcceptance,
                "Higher gives shorter steps and fewer divergences (default 0.8)");
    options.add("--max-depth", "N", sampler.maxDepth, "At most 2^N - 1 steps per iteration (default 10)");
    options.add("--step-size", "X", sampler.stepSize, "The first step size; it stays with --adaptation none");
    options.flag("--keep-warmup", settings.keepWarmup, "Save the warm-up draws too");
  }

  ExitStatus run(const Context& context) override {
    request_.settings.seed = seed_ ? *seed_ : run::freshSeed();
    request_.settings.sampler.reparameterise = !keepsCoordinates_;
    requireUsable(request_.settings);
    warnOfUnused(request_.settings);
    return watchRun(context, threads_,
                    [this](const run::Control& control) { return run::startRun(request_, control); });
  }

private:
  run::NewRun request_;
  std::optional<std::uint64_t> seed_;
  std::size_t threads_ = 0;
  bool keepsCoordinates_ = false;
};

}  // namespace

std::unique_ptr<Command> makeSample() {
  return std::make_unique<Sample>();
}

}  // namespace credence::cli
