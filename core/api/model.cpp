#include "core/model/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/api/errors.h"
#include "core/base/version.h"
#include "core/run/sample.h"

namespace credence::api {
namespace {

run::Settings settingsOf(const SampleOptions& options) {
  run::Settings settings{.chains = options.chains,
                         .draws = options.draws,
                         .thin = options.thin,
                         .seed = options.seed ? *options.seed : run::freshSeed()};
  settings.sampler.warmup = options.warmup;
  settings.sampler.targetAcceptance = options.targetAcceptance;
  settings.sampler.maxDepth = options.maxDepth;
  settings.device = device::resolve(options.device);
  return settings;
}

}  // namespace

std::string_view version() {
  return credence::version();
}

struct Model::State {
  explicit State(run::InputFiles given)
      : files(std::move(given)), inputs(run::loadInputs(files)), model(inputs.program, inputs.data) {
    // The run records where they were, and the working folder may change before it starts.
    files.program = std::filesystem::absolute(files.program);
    for (std::filesystem::path& file : files.data) file = std::filesystem::absolute(file);
  }

  /// An evaluator's memory takes longer to set up than most gradients take, so they are kept.
  model::Evaluator borrow() const {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) return model::Evaluator(model);
    model::Evaluator evaluator = std::move(idle.back());
    idle.pop_back();
    return evaluator;
  }

  void giveBack(model::Evaluator evaluator) const {
    const std::scoped_lock lock(mutex);
    idle.push_back(std::move(evaluator));
  }

  run::InputFiles files;
  run::Inputs inputs;
  model::Model model;
  mutable std::mutex mutex;
  mutable std::vector<model::Evaluator> idle;
};

Model::Model(const std::filesystem::path& program, const Data& data) : Model(program, data, {}) {}

Model::Model(const std::filesystem::path& program, const Data& data,
             const std::vector<std::filesystem::path>& includePaths)
    : state_(withPublicErrors([&] {
        return std::make_shared<const State>(run::InputFiles{.program = program,
                                                             .data = data.files,
                                                             .assignments = data.assignments,
                                                             .includePaths = includePaths});
      })) {}

const std::vector<std::string>& Model::warnings() const {
  return state_->inputs.warnings;
}

std::size_t Model::dimension() const {
  return state_->model.dimension();
}

Evaluation Model::evaluate(std::span<const double> point) const {
  if (point.size() != dimension()) {
    throw Error(fmt::format("the point has {} numbers, but the model has {} unconstrained parameters",
                            point.size(), dimension()));
  }
  return withPublicErrors([&] {
    Evaluation result{.gradient = std::vector<double>(point.size())};
    model::Evaluator evaluator = state_->borrow();
    result.logDensity = evaluator.logDensity(point, result.gradient);
    state_->giveBack(std::move(evaluator));
    if (!std::isfinite(result.logDensity))
      std::ranges::fill(result.gradient, std::numeric_limits<double>::quiet_NaN());
    return result;
  });
}

Trace Model::sample(const std::filesystem::path& folder, const SampleOptions& options) const {
  run::Control control{.threads = options.threads, .stop = options.stop};
  if (options.progress)
    control.progress = [&options](const run::RunInfo& run) { options.progress(run.progress.fraction()); };
  const run::RunInfo ended = withPublicErrors([&] {
    return run::startRun({.inputs = state_->files,
                          .settings = settingsOf(options),
                          .folder = folder,
                          .overwrite = options.overwrite,
                          .loaded = &state_->inputs},
                         control);
  });
  if (options.progress) options.progress(ended.progress.fraction());
  return Trace(folder);
}

}  // namespace credence::api
