#include "core/sweep/trials/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "core/base/files.h"
#include "core/base/platform/file.h"
#include "core/base/platform/process_tree.h"
#include "core/base/platform/this_process.h"
#include "core/base/timing.h"
#include "core/device/devices.h"
#include "core/sweep/executors/slurm_arrays.h"
#include "core/sweep/folder/journal.h"
#include "core/sweep/trials/command_trial.h"
#include "core/sweep/trials/model_trial.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;
using platform::File;

/// Longer than a command is given to end.
constexpr milliseconds dismissalGrace{4000};

/// On NFS, reading a file fails if another machine replaces it meanwhile, as the scheduler keeps doing.
template <class Read>
auto readPatiently(const Read& read) {
  for (int attempt = 1; attempt < 4; ++attempt) {
    try {
      return read();
    } catch (const Error&) {
      pause(milliseconds(130 * attempt), {});
    }
  }
  return read();
}

class Worker {
public:
  explicit Worker(const fs::path& folder)
      : sweep_(readState(fs::absolute(folder))), spec_(readSpecOf(sweep_)) {
    platform::adoptOrphans();
  }

  void run(std::string_view trialName, std::size_t threads, const std::stop_token& stop) {
    const std::uint64_t index = spec_.indexOf(trialName);
    const Variant variant = readPatiently([&] {
      Variant chosen = spec_.variant(index);
      if (!chosen.isChosen)
        throw Error(fmt::format("the values of trial {} are not in the sweep's folder", index));
      return chosen;
    });
    const std::optional<double> limit = variant.part->run.value().timeLimit;
    Trial trial = plannedTrial(spec_, index, TrialStatus::Failed);

    std::stop_source end;
    const std::stop_callback forward(stop, [&end] { end.request_stop(); });
    std::jthread timer;
    if (limit) {
      timer = std::jthread([&](const std::stop_token& isOver) {
        if (pause(std::chrono::ceil<milliseconds>(std::chrono::duration<double>(*limit)), isOver)) {
          end.request_stop();
        }
      });
    }
    const auto metrics = std::make_shared<Json>(Json::object());
    trial.metrics = metrics;
    const Clock::time_point began = Clock::now();
    try {
      trial.status = perform(variant, threads, end.get_token(), *metrics);
    } catch (const Cancelled&) {
      if (stop.stop_requested() || !limit) {
        trial.status = TrialStatus::Stopped;
      } else {
        trial.error = fmt::format("it ran past its time limit of {} s", *limit);
      }
    } catch (const device::DeviceError& error) {
      trial.error = error.what();
      preparations_ = {};  // A model stays broken when its device is back.
    } catch (const std::bad_alloc&) {
      trial.error = "there is not enough memory";
    } catch (const std::exception& error) {
      trial.error = error.what();
    }
    trial.seconds = secondsSince(began);
    if (trial.status == TrialStatus::Failed) Pruner(spec_.search(), sweep_.folder, index).withdraw();
    deliver(sweep_.folder, trial);
  }

  [[nodiscard]] const SweepInfo& sweep() const { return sweep_; }

private:
  TrialStatus perform(const Variant& variant, std::size_t threads, const std::stop_token& stop,
                      Json& metrics) {
    if (variant.part->run->command.empty()) {
      metrics = runModelTrial(sweep_, spec_, variant, preparations_, {.threads = threads, .stop = stop});
      return TrialStatus::Done;
    }
    Pruner pruner(spec_.search(), sweep_.folder, variant.index);
    const TrialStatus status = runCommandTrial(variant, sweep_.specFile.parent_path(),
                                               trialFolder(sweep_.folder, spec_.id(variant.index)), stop,
                                               spec_.search().pruning ? &pruner : nullptr, metrics);
    if (status == TrialStatus::Done) pruner.finish();
    return status;
  }

  SweepInfo sweep_;
  Spec spec_;
  Preparations preparations_;
};

bool anyWorkerLives(const fs::path& folder) {
  return std::ranges::any_of(listFolder(folder / files::workers), [](const fs::path& path) {
    const std::optional<File> file = File::openIfExists(path, File::Mode::Read);
    return file && file->isLockedElsewhere();
  });
}

bool awaitWorkers(const fs::path& folder, milliseconds longest) {
  for (const Clock::time_point deadline = Clock::now() + longest; anyWorkerLives(folder);) {
    if (Clock::now() > deadline) return false;
    pause(milliseconds(10), {});
  }
  return true;
}

}  // namespace

void serveTrials(const fs::path& folder, std::size_t threads, const std::stop_token& stop,
                 const std::function<void()>& reply) {
  Worker worker(folder);
  // A lock and a file, unlike a signal, also work for a scheduler that resumes on another machine.
  const std::string name = fmt::format("{}-{:x}", platform::processId(), std::random_device()());
  File presence(folder / files::workers / name, File::Mode::OpenOrCreate);
  presence.tryLock();
  // It may have been dismissed before anybody could see it.
  if (isFile(folder / files::dismissal)) throw Cancelled();
  std::stop_source end;
  const std::stop_callback forward(stop, [&end] { end.request_stop(); });
  const std::jthread watcher([&](const std::stop_token& isOver) {
    while (pause(milliseconds(50), isOver)) {
      if (isFile(folder / files::dismissal) || !isFolder(folder / files::inbox)) end.request_stop();
    }
  });
  while (const std::optional<std::string> line = platform::readInputLine(end.get_token())) {
    worker.run(*line, threads, end.get_token());
    // No reply after a stop, which would be taken for a request for more.
    if (!end.stop_requested()) reply();
  }
  if (end.stop_requested()) throw Cancelled();
}

void runArrayTask(const fs::path& folder, std::string_view array, std::size_t task,
                  const std::stop_token& stop) {
  Worker worker = readPatiently([&folder] { return Worker(folder); });
  // An array that was given up may still start, and its trials belong to another by then.
  const std::optional<JobArray> listed = readPatiently([&] { return readArray(folder, array); });
  if (!listed) return;
  if (task >= listed->trials.size()) throw Error(fmt::format("the job array {} has no task {}", array, task));
  worker.run(std::to_string(listed->trials[task]), std::max<std::size_t>(1, worker.sweep().placement.cpus),
             stop);
}

std::string markOf(const SweepInfo& sweep) {
  return fmt::format("CREDENCE_SWEEP={}-{}/", sweep.started, platform::identityOf(sweep.folder));
}

void dismissWorkers(const SweepInfo& sweep) {
  if (!isFolder(sweep.folder / files::workers)) return;
  replaceFile(sweep.folder / files::dismissal, "");
  awaitWorkers(sweep.folder, dismissalGrace);
  platform::killMarked(markOf(sweep));
  if (!awaitWorkers(sweep.folder, dismissalGrace)) {
    throw Error(
        fmt::format("a trial of {} is still running on another machine and has been asked to end; try again",
                    sweep.folder.string()));
  }
  removePath(sweep.folder / files::dismissal);
  removePath(sweep.folder / files::workers);
}

}  // namespace credence::sweep
