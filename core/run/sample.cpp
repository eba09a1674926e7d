#include "core/run/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/files.h"
#include "core/base/text/lists.h"
#include "core/base/version.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/formats/traces/registry.h"
#include "core/lang/ast.h"
#include "core/model/device_use.h"
#include "core/run/binding/recipe.h"
#include "core/run/binding/saved_data.h"
#include "core/run/folder/folder_claim.h"
#include "core/run/folder/run_record.h"
#include "core/run/folder/run_writer.h"
#include "core/run/goal.h"
#include "core/run/named_files.h"
#include "core/run/target.h"
#include "core/run/warnings.h"

namespace credence::run {
namespace {

namespace fs = std::filesystem;

fs::path absolutePath(const fs::path& path) {
  return fs::absolute(path).lexically_normal();
}

/// The run whose own copy of its data this file is, or nothing.
std::optional<fs::path> runKeeping(const fs::path& file) {
  const fs::path folder = absolutePath(file).parent_path();
  if (!isRunFolder(folder) || SavedData::fileIn(folder).filename() != file.filename()) return std::nullopt;
  return folder;
}

/// Data from another run was made by that run's recipe.
std::optional<Recipe> recipeFor(const InputFiles& files, const Inputs& inputs) {
  Recipe own = recipeOf(inputs.variables, inputs.files);
  for (const fs::path& file : files.data) {
    const std::optional<fs::path> folder = runKeeping(file);
    if (!folder) continue;
    std::optional<Recipe> earlier = readRecipe(*folder);
    if (!earlier) return std::nullopt;
    for (const BoundVariable& variable : inputs.variables) {
      if (variable.file.empty() || absolutePath(variable.file).parent_path() != *folder) continue;
      own.bindings.variables[variable.name] = earlier->bindings.variables[variable.name];
      own.files.erase(variable.name);
      own.files.insert(earlier->files.extract(variable.name));
      own.readings.insert(earlier->readings.extract(variable.name));
      own.typed.insert(earlier->typed.extract(variable.name));
      if (auto scaling = earlier->scalings.extract(variable.name))
        own.scalings[variable.name] = scaling.mapped();
    }
  }
  return own;
}

/// The data that a run kept no longer shows what was said of it, such as that rows were dropped.
void inheritDataWarnings(const InputFiles& files, std::vector<std::string>& warnings) {
  for (const fs::path& file : files.data) {
    const std::optional<fs::path> folder = runKeeping(file);
    if (!folder) continue;
    try {
      for (const std::string& warning : readRecord(*folder).inputWarnings) {
        const bool isOfData = warning.find(": warning: ") == std::string::npos &&
                              warning.find("initial value") == std::string::npos;
        if (isOfData && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
      }
    } catch (const Error& error) {
      warnings.push_back(fmt::format("Any warnings about this data are not known: {}", error.what()));
    }
  }
}

/// One process's work on a run, from reading its inputs to recording how it ended.
class Runner {
public:
  explicit Runner(const Control& control)
      : control_(control),
        forwardStop_(control.stop, [this] { stop_.request_stop(); }),
        printed_(control.print) {}

  RunInfo start(const NewRun& request) {
    validate(request.settings);
    requireRoomForRun(request.folder, request.overwrite);
    prepare(request.loaded != nullptr ? *request.loaded : load(request.inputs), request.initialValues,
            request.settings);
    inheritDataWarnings(request.inputs, inputs_.warnings);
    const std::optional<Recipe> recipe = recipeFor(request.inputs, inputs_);
    chains_ = initialiseChains(*job_, stop_.get_token());
    std::ranges::move(startingWarnings(*job_, chains_), std::back_inserter(inputs_.warnings));
    SavedData saved(std::exchange(inputs_.data, {}), inputs_.labels);
    const std::string data = saved.fingerprint();
    if (stop_.stop_requested()) throw Cancelled();

    createFolder(request.folder);
    const FolderClaim claim(request.folder, stop_);
    // Another process may have come and gone while the model was being prepared.
    requireRoomForRun(request.folder, request.overwrite);
    removeRunFiles(request.folder);
    std::move(saved).write(request.folder);
    if (recipe) writeRecipe(request.folder, *recipe);
    writeInputs(request.folder);

    RunInfo run{.folder = request.folder, .programFile = absolutePath(request.inputs.program)};
    for (const fs::path& file : request.inputs.data) run.dataFiles.push_back(absolutePath(file));
    const auto sinceEpoch = std::chrono::system_clock::now().time_since_epoch();
    run.started = std::chrono::duration_cast<std::chrono::milliseconds>(sinceEpoch).count();
    run.credenceVersion = version();
    run.inputWarnings = inputs_.warnings;
    return sample(std::move(run),
                  formats::ZarrTraceWriter::create(request.folder / files::trace, job_->traceLayout()),
                  Checkpoints(request.folder, inputs_.program->source.text, data, request.settings));
  }

  RunInfo resume(const fs::path& folder, std::optional<std::size_t> draws, const std::optional<Goal>& goal,
                 const std::optional<std::string>& device) {
    // Before the claim, which would leave a lock file in a folder that is no run.
    static_cast<void>(readRecord(folder));
    const FolderClaim claim(folder, stop_);
    RunInfo run = readRecord(folder);
    Settings settings = extended(run, draws, goal);
    if (run.status == Status::Finished && settings == run.settings) return run;
    settings.device = device.value_or(settings.device);

    prepare(load({folder / files::program, {SavedData::fileIn(folder)}}), keptInitialValues(folder),
            settings);
    const std::string data = SavedData(std::exchange(inputs_.data, {}), {}).fingerprint();
    printed_.discard();
    inputs_.warnings = run.inputWarnings;
    if (run.credenceVersion != version()) {
      inputs_.warnings.push_back(fmt::format(
          "The run began with Credence {} and went on with {}, so its draws may differ from those of "
          "an unbroken run.",
          run.credenceVersion, version()));
    }
    Checkpoints checkpoints(folder, inputs_.program->source.text, data, settings);
    const formats::DrawCounts saved = restoreChains(checkpoints);
    if (stop_.stop_requested()) throw Cancelled();
    const bool isFresh =
        std::ranges::all_of(chains_, [](const auto& chain) { return chain->progress().iterations == 0; });
    return sample(std::move(run),
                  isFresh
                      ? formats::ZarrTraceWriter::create(folder / files::trace, job_->traceLayout())
                      : formats::ZarrTraceWriter::reopen(folder / files::trace, job_->traceLayout(), saved),
                  std::move(checkpoints));
  }

private:
  static Settings extended(const RunInfo& run, std::optional<std::size_t> draws,
                           const std::optional<Goal>& goal) {
    Settings settings = run.settings;
    settings.draws = draws.value_or(settings.draws);
    settings.goal = goal.value_or(settings.goal);
    if (!settings.isNuts() && settings != run.settings) {
      throw Error(fmt::format("a run of {} is made in one piece, and cannot be extended; start a new one",
                              nameOf(settings.method)));
    }
    validate(settings);
    for (const ChainProgress& chain : run.progress.chains) requireRoomFor(chain, settings);
    return settings;
  }

  static void requireRoomFor(const ChainProgress& chain, const Settings& settings) {
    if (chain.draws <= settings.draws) return;
    throw Error(fmt::format("the total of {} draws is less than the {} that a chain of this run already has",
                            settings.draws, chain.draws));
  }

  [[nodiscard]] WorkOptions work() const { return {control_.threads, stop_.get_token()}; }

  [[nodiscard]] Inputs load(const InputFiles& files) const { return loadInputs(files, work()); }

  void prepare(Inputs inputs, std::span<const fs::path> initialFiles, const Settings& settings) {
    inputs_ = std::move(inputs);
    std::vector<array::NamedArrays> initial;
    for (const fs::path& file : initialFiles) initial.push_back(formats::readStanJson(file));
    model::Model model =
        modelOf(inputs_, settings,
                {.print = [this](std::string_view line) { printed_.add(line); }, .stop = stop_.get_token()});
    job_.emplace(inputs_.program, std::move(model), settings, std::move(initial), work());
    job_->labels = inputs_.labels;
    job_->settings.device = job_->model.deviceUse().name;
    idleDevice_ = warnOfIdleDevice(job_->model, settings.device);
  }

  void writeInputs(const fs::path& folder) const {
    replaceFile(folder / files::program, inputs_.program->source.text);
    for (std::size_t i = 0; i < job_->initialValues.size(); ++i) {
      createFolder(folder / files::initialValues);
      replaceFile(initialValuesFile(folder, i), formats::formatStanJson(job_->initialValues[i]));
    }
  }

  /// A chain with no checkpoint starts again, and so makes the same draws again.
  formats::DrawCounts restoreChains(const Checkpoints& checkpoints) {
    formats::DrawCounts counts;
    for (std::size_t index = 0; index < job_->settings.chains; ++index) {
      const auto fresh = [&] { return std::make_unique<Chain>(*job_, index, stop_.get_token()); };
      chains_.push_back(fresh());
      const std::optional<Checkpoints::State> state = checkpoints.read(index);
      if (state) chains_.back()->restore(state->bytes, state->version);
      if (!state || chains_.back()->isOverheated()) (chains_.back() = fresh())->initialise();
      const Chain& chain = *chains_.back();
      requireRoomFor(chain.progress(), job_->settings);
      counts.warmup.push_back(job_->warmupDrawsIn(chain.progress().iterations));
      counts.sampling.push_back(chain.progress().draws);
    }
    return counts;
  }

  /// Whether the chains are to go on.
  bool extendForGoal(RunWriter& writer) {
    if (!job_->settings.goal.isSet() || stop_.stop_requested()) return false;
    writer.publish();
    try {
      const GoalOutcome outcome =
          pursueGoal(formats::openTrace(writer.run().folder / files::trace), job_->settings, work());
      if (outcome.draws <= job_->settings.draws) {
        writer.endGoal(outcome.shortfall);
        return false;
      }
      job_->settings.draws = outcome.draws;
    } catch (const Cancelled&) {
      return false;
    }
    writer.extend(*job_);
    return true;
  }

  void recordDevice(RunInfo& run) const {
    if (idleDevice_) run.progress.warnings.push_back(*idleDevice_);
    const std::string device = device::describe(job_->settings.device);
    if (run.devices.empty() || run.devices.back() != device) run.devices.push_back(device);
    if (run.devices.size() == 1) return;
    run.progress.warnings.push_back(
        fmt::format("The run began on {}. Its draws are as valid, but differ from those of an unbroken run.",
                    join(run.devices, " and went on with ")));
  }

  RunInfo sample(RunInfo run, formats::ZarrTraceWriter trace, Checkpoints checkpoints) {
    run.progress.warnings = inputs_.warnings;
    recordDevice(run);
    run.progress.seconds.prepare += std::chrono::duration<double>(Clock::now() - began_).count();
    RunWriter writer(std::move(run), *job_, chains_, std::move(trace), std::move(checkpoints), printed_);
    const auto tick = [&] {
      writer.publish();
      if (control_.progress) control_.progress(writer.run());
    };
    try {
      do {
        driveChains(chains_, writer, {control_.threads, stop_, tick});
      } while (extendForGoal(writer));
      writer.finish();
    } catch (const device::DeviceError& error) {
      writer.fail(error.what());
      throw DeviceFailedInRun(error, writer.run().folder);
    } catch (const std::exception& error) {
      writer.fail(error.what());
      throw;
    }
    return writer.run();
  }

  const Control& control_;
  Clock::time_point began_ = Clock::now();
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forwardStop_;
  PrintLog printed_;
  Inputs inputs_;
  std::optional<std::string> idleDevice_;
  std::optional<Job> job_;
  Chains chains_;
};

}  // namespace

RunInfo startRun(const NewRun& request, const Control& control) {
  const auto inputs = [&request] {
    formats::Paths files = filesBehind(request.inputs);
    files.insert(files.end(), request.initialValues.begin(), request.initialValues.end());
    return files;
  };
  NewRun resolved = request;
  resolved.settings = asUsed(request.settings);
  if (!request.isTrial) resolved.folder = formats::resolveFolderOutput(request.folder, inputs);
  RunInfo run = Runner(control).start(resolved);
  run.folder = request.folder;
  return run;
}

RunInfo resumeRun(const fs::path& folder, std::optional<std::size_t> draws, const Control& control,
                  const std::optional<Goal>& goal, const std::optional<std::string>& device) {
  return Runner(control).resume(folder, draws, goal, device);
}

}  // namespace credence::run
