#include "core/sweep/scheduler.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/base/timing.h"
#include "core/base/version.h"
#include "core/run/folder/folder_claim.h"
#include "core/sweep/executors/executor.h"
#include "core/sweep/executors/slurm.h"
#include "core/sweep/folder/input_copies.h"
#include "core/sweep/search/name_check.h"
#include "core/sweep/spec/named_files.h"
#include "core/sweep/takeover.h"
#include "core/sweep/trials/command_trial.h"
#include "core/sweep/trials/model_inputs.h"
#include "core/sweep/trials/worker.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;

/// By the kind of placement. A cluster's folder is on a file server.
constexpr std::array publishPeriods{milliseconds(200), milliseconds(1000)};

/// Whether the folder is empty, or holds only what a scheduler left that died before it recorded its sweep.
bool holdsNothingOfValue(const fs::path& folder) {
  const bool hadWriter = isFile(folder / FolderLock::fileName);
  return std::ranges::all_of(listFolder(folder), [hadWriter](const fs::path& entry) {
    const std::string name = entry.filename().string();
    std::error_code ignored;
    return hadWriter && (name.starts_with('.') || name == files::spec || name == files::inputs ||
                         (name == files::results && fs::file_size(entry, ignored) == 0));
  });
}

void requireRoom(const fs::path& folder, bool overwrite) {
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(folder, ignored)) || (isFolder(folder) && holdsNothingOfValue(folder)))
    return;
  if (!isSweepFolder(folder)) {
    throw Error(fmt::format("{} exists and is not a sweep folder; choose another name for the output",
                            folder.string()));
  }
  if (overwrite) return;
  throw Error(fmt::format(
      "{} already holds a sweep; choose another name, resume it, or give --overwrite to replace it",
      folder.string()));
}

/// Paths are stored as JSON text.
fs::path storablePath(const fs::path& path) {
  fs::path whole = fs::weakly_canonical(fs::absolute(path).parent_path()) / path.filename();
  if (isValidUtf8(whole.string())) return whole;
  throw Error(fmt::format("the path {} is not UTF-8; rename it", printable(whole.string(), 300)));
}

/// One process's work on a sweep whose lock it holds.
class Scheduler {
public:
  Scheduler(SweepInfo sweep, const Control& control)
      : sweep_(std::move(sweep)),
        spec_(readSpecOf(sweep_)),
        control_(control),
        secondsBefore_(sweep_.seconds) {
    dismissWorkers(sweep_);
    ledger_.emplace(sweep_.folder, spec_, [this](const Trial& trial) {
      pilot_.note(trial);
      names_.note(trial);
    });
  }

  void checkVersion(const std::stop_token& stop) {
    const std::string began = sweep_.credenceVersion;
    if (began == version()) return;
    const std::vector<std::uint64_t> again = takeOver(sweep_, spec_, stop);
    for (const std::uint64_t index : again) ledger_->reopen(index);
    if (!control_.warn) return;
    control_.warn(fmt::format("The sweep began with Credence {} and goes on with {}, whose draws may differ.",
                              began, version()));
    if (again.empty()) return;
    control_.warn(
        fmt::format("It may read tables differently, so the finished trials that kept no data run again: {}.",
                    again.size()));
  }

  SweepInfo run(bool retriesFailures, const std::stop_token& stop) {
    try {
      const bool isOnSlurm = sweep_.placement.kind == Placement::Kind::Slurm;
      if (!isOnSlurm) cancelJobs();
      // Before any failure is reopened, so that it is not taken to be waiting in its old job.
      executor_ = isOnSlurm ? makeSlurmExecutor(assignment()) : makeLocalExecutor(assignment());
      if (retriesFailures && !isOutOfTime()) ledger_->reopenFailures();
      settledBefore_ = ledger_->done() + ledger_->failed();
      sweep_.status = Status::Running;
      sweep_.error.clear();
      publish();
      return end(drive(stop));
    } catch (const std::exception& error) {
      fail(error.what());
      throw;
    }
  }

  void stop() {
    cancelJobs();
    end(Status::Stopped);
  }

private:
  Assignment assignment() { return {sweep_, spec_, *ledger_, pilot_, control_.workerProgram, control_.warn}; }

  [[nodiscard]] bool isOutOfTime() const {
    return secondsBefore_ + secondsSince(began_) >= spec_.search().timeBudget.value_or(HUGE_VAL);
  }

  /// Why the trials that are left will not run; empty if they will, or if there are none.
  [[nodiscard]] std::string limitReached() const {
    const SearchPlan& plan = spec_.search();
    if (ledger_->nextOpen(0) == spec_.count()) return {};
    if (isOutOfTime()) return fmt::format("Its time budget of {} s is used up.", *plan.timeBudget);
    if (pilot_.admits(ledger_->nextOpen(0))) return {};
    return fmt::format("The last {} trials brought no improvement.", *plan.patience);
  }

  void cancelJobs() {
    if (hasOpenArrays(sweep_.folder)) makeSlurmExecutor(assignment())->cancel();
  }

  Status drive(const std::stop_token& stop) {
    try {
      for (Clock::time_point next{}; !stop.stop_requested() && !isOutOfTime() && executor_->advance(stop);) {
        names_.check(control_.warn);
        if (control_.detaches && executor_->canDetach() && !stop.stop_requested()) return Status::Detached;
        if (Clock::now() < next) continue;
        publish();
        next = Clock::now() + publishPeriods.at(static_cast<std::size_t>(sweep_.placement.kind));
      }
    } catch (const Cancelled&) {
      // The stop came during one of Slurm's commands.
    }
    executor_->cancel();
    return Status::Stopped;
  }

  SweepInfo end(Status status) {
    if (status != Status::Detached) ending_ = limitReached();
    sweep_.status = ledger_->nextOpen(0) == spec_.count() || !ending_.empty() ? Status::Finished : status;
    executor_.reset();
    publish();
    return sweep_;
  }

  /// The disk may be what failed. The first failure is the one to report.
  void fail(std::string_view reason) {
    const auto attempt = [](const auto& step) {
      try {
        step();
      } catch (const std::exception&) {
      }
    };
    // Jobs on a cluster do no harm by going on, and resuming takes them over.
    if (executor_ && sweep_.placement.kind == Placement::Kind::Local)
      attempt([this] { executor_->cancel(); });
    executor_.reset();
    sweep_.status = Status::Failed;
    sweep_.error = reason;
    attempt([this] { publish(); });
  }

  void publish() {
    const double elapsed = std::chrono::duration<double>(Clock::now() - began_).count();
    sweep_.done = ledger_->done();
    sweep_.failed = ledger_->failed();
    sweep_.running = executor_ ? executor_->running() : std::vector<std::uint64_t>();
    sweep_.note = executor_ ? executor_->note() : ending_;
    sweep_.seconds = secondsBefore_ + elapsed;
    const std::uint64_t settled = sweep_.done + sweep_.failed;
    sweep_.secondsLeft = executor_ && settled > settledBefore_
                             ? elapsed * static_cast<double>(sweep_.count - settled) /
                                   static_cast<double>(settled - settledBefore_)
                             : -1;
    if (const std::optional<double> budget = spec_.search().timeBudget; budget && executor_)
      sweep_.secondsLeft = std::min(sweep_.secondsLeft, std::max(0.0, *budget - sweep_.seconds));
    writeState(sweep_);
    if (control_.progress) control_.progress(sweep_);
  }

  SweepInfo sweep_;
  Spec spec_;
  const Control& control_;
  Clock::time_point began_ = Clock::now();
  double secondsBefore_;
  std::uint64_t settledBefore_ = 0;
  std::string ending_;
  Pilot pilot_{sweep_, spec_};
  NameCheck names_{spec_};
  std::optional<Ledger> ledger_;
  std::unique_ptr<Executor> executor_;
};

/// The folder's lock, and one token for a stop from either the caller or the folder.
struct Claim {
  Claim(const fs::path& folder, const std::stop_token& callersStop)
      : forward(callersStop, [this] { stop.request_stop(); }), lock(folder, stop) {}

  std::stop_source stop;
  std::stop_callback<std::function<void()>> forward;
  run::FolderClaim lock;
};

void removeSweep(const fs::path& folder) {
  if (isSweepFolder(folder)) {
    const Control control;
    std::optional<Scheduler> earlier;
    try {
      earlier.emplace(readState(folder), control);
    } catch (const Error&) {
      // A damaged sweep can be replaced too.
    }
    if (earlier) earlier->stop();
  }
  for (const std::string_view name : files::all) removePath(folder / name);
}

}  // namespace

std::vector<std::string> checkRunnable(const Spec& spec, const fs::path& directory, Placement::Kind kind,
                                       const std::stop_token& stop) {
  std::vector<std::string> warnings = spec.warnings();
  for (const Part& part : spec.parts()) {
    if (!part.run) {
      throw KeyError(joinPath(part.place, "run"),
                     R"(it is missing; give {"model": FILE, "data": [FILE]} or {"command": [PROGRAM, ...]})");
    }
    if (part.run->command.empty()) {
      checkModels(
          spec, part, [&directory](const std::string& name) { return directory / name; }, stop, warnings);
    } else {
      checkCommand(part, kind == Placement::Kind::Local ? &directory : nullptr, warnings);
    }
  }
  if (spec.count() == 0) throw KeyError("num_samples", "it is 0, so there is nothing to run");
  return warnings;
}

SweepInfo startSweep(const NewSweep& request, const Control& control) {
  const std::string text = request.text.empty() ? readSpecText(request.specFile) : request.text;
  const Spec spec = Spec::parse(text, request.specFile.string());
  SweepInfo sweep{.specFingerprint = spec.fingerprint(),
                  .placement = request.placement,
                  .credenceVersion = std::string(version()),
                  .count = spec.count()};
  sweep.folder = formats::resolveFolderOutput(request.folder, [&] {
    return filesBehind(request.text.empty() ? formats::Paths{request.specFile} : request.namedFiles);
  });
  sweep.specFile = storablePath(request.text.empty() ? request.specFile : sweep.folder / files::spec);
  requireRoom(sweep.folder, request.overwrite);
  try {
    for (const std::string& warning :
         checkRunnable(spec, sweep.specFile.parent_path(), request.placement.kind, control.stop)) {
      if (control.warn) control.warn(warning);
    }
  } catch (const KeyError& error) {
    throw KeyError(error.path(), error.problem(), request.specFile.string());
  }
  if (request.placement.kind == Placement::Kind::Slurm)
    slurm::checkPlacement(request.placement, false, control.stop);
  if (control.stop.stop_requested()) throw Cancelled();

  createFolder(sweep.folder);
  const Claim claim(sweep.folder, control.stop);
  // Another process may have come and gone during the checks.
  requireRoom(sweep.folder, request.overwrite);
  // Copied first, so that a failure leaves the sweep that is being replaced.
  const fs::path copies = sweep.folder / ".inputs";
  removePath(copies);
  copyInputs(spec, sweep, copies);
  removeSweep(sweep.folder);
  if (isFolder(copies)) fs::rename(copies, sweep.folder / files::inputs);
  replaceFile(sweep.folder / files::spec, text);
  replaceFile(sweep.folder / files::results, "");
  sweep.started =
      std::chrono::duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
  writeState(sweep);
  return Scheduler(std::move(sweep), control).run(false, claim.stop.get_token());
}

SweepInfo resumeSweep(const fs::path& folder, const Resumption& resumption, const Control& control) {
  // Before the claim, which would leave a lock file in a folder that is no sweep.
  static_cast<void>(readState(folder));
  const Claim claim(folder, control.stop);
  SweepInfo sweep = readState(fs::canonical(folder));
  if (resumption.adjust) resumption.adjust(sweep.placement);
  const bool hasWork = sweep.status != Status::Finished || (resumption.retriesFailures && sweep.failed > 0);
  if (hasWork && sweep.placement.kind == Placement::Kind::Slurm && !hasOpenArrays(folder)) {
    slurm::checkPlacement(sweep.placement, true, control.stop);
  }
  Scheduler scheduler(std::move(sweep), control);
  if (hasWork) scheduler.checkVersion(claim.stop.get_token());
  return scheduler.run(resumption.retriesFailures, claim.stop.get_token());
}

bool stopAbandonedSweep(const fs::path& folder) {
  const Status status = readSweep(folder).status;
  if (status == Status::Running || (status != Status::Interrupted && !hasOpenArrays(folder))) return false;
  const Claim claim(folder, {});
  const Control control;
  Scheduler(readState(fs::canonical(folder)), control).stop();
  return true;
}

}  // namespace credence::sweep
