#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "core/base/files.h"
#include "core/base/platform/machine.h"
#include "core/base/platform/process.h"
#include "core/base/platform/process_tree.h"
#include "core/base/text/display.h"
#include "core/base/timing.h"
#include "core/sweep/executors/executor.h"
#include "core/sweep/trials/worker.h"

namespace credence::sweep {
namespace {

using platform::Exit;
using platform::Launch;
using platform::Process;

constexpr milliseconds longestWait{20};
/// A worker keeps to a time limit itself, unless it is stuck in one long call.
constexpr std::chrono::seconds overdueGrace{8};
/// Whoever kills a worker may be about to kill the scheduler too, and then the trial has not failed.
constexpr milliseconds signalGrace{500};
constexpr milliseconds leavingGrace{4000};
constexpr int interruptedStatus = 130;

/// One worker process, and what it is doing.
struct Slot {
  Slot(const Launch& launch, std::string itsMark) : process(launch), mark(std::move(itsMark)) {}

  Process process;
  std::string mark;
  std::optional<std::uint64_t> trial{};
  Clock::time_point overdueAt{};
  std::string errors{};
};

class LocalExecutor final : public Executor {
public:
  explicit LocalExecutor(Assignment assignment) : work_(std::move(assignment)), mark_(markOf(work_.sweep)) {
    const std::uint64_t cores = platform::availableCores();
    const std::uint64_t cpus = work_.sweep.placement.cpus;
    const std::uint64_t open = work_.spec.count() - work_.ledger.done() - work_.ledger.failed();
    capacity_ = work_.cap() != 0 ? work_.cap() : cores / std::max<std::uint64_t>(1, cpus);
    capacity_ = std::max<std::uint64_t>(1, std::min(capacity_, open));
    threads_ = cpus != 0 ? cpus : std::max<std::uint64_t>(1, cores / capacity_);
    createFolder(work_.sweep.folder / files::workers);
  }

  bool advance(const std::stop_token& /*stop*/) override {
    assignTrials();
    if (std::ranges::any_of(slots_, [](const Slot& slot) { return slot.trial.has_value(); })) {
      watch();
      return true;
    }
    cancel();
    return false;
  }

  void cancel() override {
    for (Slot& slot : slots_) {
      slot.process.closeInput();
      if (slot.trial) slot.process.askToEnd();
    }
    const Clock::time_point deadline = Clock::now() + leavingGrace;
    bool allLeftInOrder = true;
    for (Slot& slot : slots_) {
      while (!slot.process.exit() && Clock::now() < deadline) {
        slot.process.await(longestWait);
        slot.process.read([](Process::Stream /*stream*/, std::string_view /*bytes*/) {});
      }
      allLeftInOrder = allLeftInOrder && slot.process.exit() && slot.process.exit()->signal == 0;
    }
    if (!allLeftInOrder) platform::killMarked(mark_);
    slots_.clear();
    removePath(work_.sweep.folder / files::workers);
    work_.ledger.collectAll();
  }

  [[nodiscard]] std::vector<std::uint64_t> running() const override {
    std::vector<std::uint64_t> trials;
    for (const Slot& slot : slots_) {
      if (slot.trial) trials.push_back(*slot.trial);
    }
    return trials;
  }

private:
  void assignTrials() {
    while ((next_ = work_.ledger.nextOpen(next_)) < work_.spec.count() && work_.pilot.admits(next_)) {
      Slot* slot = idleSlot();
      if (slot == nullptr) return;
      work_.pilot.prepare(next_);
      slot->trial = next_;
      slot->overdueAt = Clock::time_point::max();
      if (const std::optional<double> limit = timeLimitOf(next_)) {
        slot->overdueAt =
            Clock::now() + std::chrono::seconds(static_cast<std::int64_t>(*limit)) + overdueGrace;
      }
      slot->process.send(fmt::format("{}\n", next_++));
    }
  }

  [[nodiscard]] std::optional<double> timeLimitOf(std::uint64_t trial) const {
    return work_.spec.partOf(trial).run.value().timeLimit;
  }

  Slot* idleSlot() {
    const auto idle = std::ranges::find_if(slots_, [](const Slot& slot) { return !slot.trial; });
    if (idle != slots_.end()) return &*idle;
    if (slots_.size() >= capacity_) return nullptr;
    const std::string mark = fmt::format("{}{}/", mark_, workersStarted_++);
    const Launch launch{.words = {work_.workerProgram, "sweep", "worker", work_.sweep.folder, "--threads",
                                  std::to_string(threads_)},
                        .environment = {mark},
                        .takesInput = true,
                        .outlivesUs = true};
    try {
      return &slots_.emplace_back(launch, mark);
    } catch (const Error&) {
      // The system has no room for more processes or files.
      if (slots_.empty()) throw;
      capacity_ = slots_.size();
      return nullptr;
    }
  }

  void watch() {
    std::vector<Process*> processes;
    for (Slot& slot : slots_) processes.push_back(&slot.process);
    Process::awaitAny(processes, longestWait);
    for (auto slot = slots_.begin(); slot != slots_.end();) {
      slot = attend(*slot) ? std::next(slot) : slots_.erase(slot);
    }
  }

  /// False if the worker has ended.
  bool attend(Slot& slot) {
    const std::optional<Exit> exit = slot.process.exit();
    slot.process.read([&](Process::Stream stream, std::string_view bytes) {
      if (stream == Process::Stream::Errors) {
        slot.errors = bytes;
      } else if (slot.trial) {
        work_.ledger.collect(*std::exchange(slot.trial, std::nullopt));
      }
    });
    const bool isOverdue = slot.trial && Clock::now() > slot.overdueAt;
    if (!exit && !isOverdue) return true;
    if (exit && exit->signal == 0 && exit->code != interruptedStatus) {
      throw Error(fmt::format("a worker {}: {}", exit->describe(), lastLineOf(slot.errors)));
    }
    platform::killMarked(slot.mark);
    if (!slot.trial) return false;
    work_.ledger.collect(*slot.trial);
    if (!exit) {
      work_.ledger.recordFailure(
          *slot.trial, fmt::format("it ran past its time limit of {} s", *timeLimitOf(*slot.trial)));
    } else if (exit->signal != 0) {
      if (exit->wasEndedFromOutside()) pause(signalGrace, {});
      work_.ledger.recordFailure(
          *slot.trial,
          fmt::format("its worker {}{}", exit->describe(),
                      exit->wasEndedFromOutside() ? "; the system may have run out of memory" : ""));
    }
    return false;
  }

  Assignment work_;
  std::string mark_;
  std::uint64_t capacity_ = 1;
  std::uint64_t threads_ = 1;
  std::uint64_t next_ = 0;
  std::uint64_t workersStarted_ = 0;
  std::list<Slot> slots_;
};

}  // namespace

std::unique_ptr<Executor> makeLocalExecutor(Assignment assignment) {
  return std::make_unique<LocalExecutor>(std::move(assignment));
}

}  // namespace credence::sweep
