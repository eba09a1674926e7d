#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/base/timing.h"
#include "core/sweep/executors/executor.h"
#include "core/sweep/executors/slurm.h"

namespace credence::sweep {
namespace {

using namespace std::chrono_literals;
using Cause = slurm::Failure::Cause;

/// The rest of a large sweep is submitted as these end.
constexpr std::uint64_t mostQueuedTasks = 5000;
constexpr std::size_t mostOpenArrays = 50;
/// Without a cap, for a sweep whose results decide what runs next.
constexpr std::uint64_t usualAdaptiveTasks = 8;
constexpr milliseconds inboxPeriod{200};
/// Each look at the queue costs everyone's controller, so they thin out as a sweep gets older.
constexpr Clock::duration shortestQueuePeriod = 1s;
constexpr Clock::duration longestQueuePeriod = 30s;
/// How long a result may take to appear in a shared folder. One that takes longer still counts when it comes.
constexpr Clock::duration deliveryGrace = 5s;
constexpr Clock::duration cancelPatience = 50s;

std::string describeEnd(const slurm::Task* task) {
  if (task == nullptr) return "was cancelled or lost: Slurm no longer lists it, and it left no result";
  if (task->state == "CANCELLED") return "was cancelled";
  if (task->state == "TIMEOUT") return "ran past its time limit";
  if (task->state == "OUT_OF_MEMORY") return "ran out of memory";
  if (task->state == "NODE_FAIL") return "was lost with its node";
  if (task->state == "COMPLETED") return "left no result; is the sweep's folder shared with the nodes?";
  return "ended as " + task->state;
}

bool isAmong(const std::string& cluster, const std::string& clusters) {
  return ("," + clusters + ",").find("," + cluster + ",") != std::string::npos ||
         (clusters == "all" && !cluster.empty());
}

class SlurmExecutor final : public Executor {
public:
  explicit SlurmExecutor(Assignment assignment)
      : work_(std::move(assignment)), arrays_(readArrays(folder())) {
    for (const JobArray& array : arrays_) own(array);
  }

  bool advance(const std::stop_token& stop) override {
    work_.ledger.collectAll();
    closeSettledArrays();
    const bool hasNews = work_.spec.search().isAdaptive() && owners_.size() < ownersAtLook_;
    if ((hasNews || Clock::now() >= nextLook_) && work_.ledger.nextOpen(0) < work_.spec.count()) {
      look(stop);
      ownersAtLook_ = owners_.size();
      nextLook_ =
          Clock::now() + std::clamp((Clock::now() - began_) / 20, shortestQueuePeriod, longestQueuePeriod);
    }
    if (arrays_.empty() && nextFree() == work_.spec.count()) return false;
    pause(inboxPeriod, stop);
    return true;
  }

  void cancel() override {
    for (const Clock::time_point deadline = Clock::now() + cancelPatience;; pause(500ms, {})) {
      std::string problem = "Slurm has not ended them all yet";
      try {
        if (tryToCancel({})) return;
      } catch (const slurm::Failure& failure) {
        if (!failure.isPassing()) throw;
        problem = failure.what();
      }
      if (Clock::now() > deadline)
        throw Error("the jobs may still be running, so stop the sweep again later: " + problem);
    }
  }

  [[nodiscard]] std::vector<std::uint64_t> running() const override {
    std::vector<std::uint64_t> trials = running_;
    std::erase_if(trials, [this](std::uint64_t trial) { return work_.ledger.isSettled(trial); });
    return trials;
  }

  [[nodiscard]] std::string note() const override { return note_; }
  [[nodiscard]] bool canDetach() const override { return isQueueFull_; }

private:
  [[nodiscard]] const std::filesystem::path& folder() const { return work_.sweep.folder; }

  /// A trial that is being tried again belongs to its newest array.
  void own(const JobArray& array) {
    for (const std::uint64_t trial : array.trials) {
      if (trial >= work_.spec.count() || work_.ledger.isSettled(trial)) continue;
      work_.pilot.prepare(trial);
      owners_[trial] = array.name;
    }
  }

  [[nodiscard]] bool awaits(const JobArray& array, std::uint64_t trial) const {
    const auto owner = owners_.find(trial);
    return owner != owners_.end() && owner->second == array.name;
  }

  std::uint64_t nextFree() {
    while (owners_.contains(next_ = work_.ledger.nextOpen(next_))) ++next_;
    return next_ < work_.spec.count() && work_.pilot.admits(next_) ? next_ : work_.spec.count();
  }

  void closeSettledArrays() {
    std::erase_if(owners_, [this](const auto& owner) { return work_.ledger.isSettled(owner.first); });
    std::erase_if(arrays_, [this](const JobArray& array) {
      if (std::ranges::any_of(array.trials, [&](std::uint64_t trial) { return awaits(array, trial); }))
        return false;
      closeArray(folder(), array);
      missedSince_.erase(array.name);
      return true;
    });
  }

  /// Frees the trials of an array that Slurm does not have.
  void withdraw(const std::string& name) {
    const auto array = std::ranges::find(arrays_, name, &JobArray::name);
    closeArray(folder(), *array);
    std::erase_if(owners_, [&name](const auto& owner) { return owner.second == name; });
    arrays_.erase(array);
    next_ = 0;
  }

  /// Empty for this machine's.
  const slurm::Cluster& cluster(const std::string& name, const std::stop_token& stop) {
    if (!clusters_.contains(name)) clusters_[name] = slurm::readCluster(name, stop);
    return clusters_[name];
  }

  /// Naming a cluster needs Slurm's database, so this machine's own stays unnamed.
  void locateArrays(const std::stop_token& stop) {
    for (JobArray& array : arrays_) {
      if (!array.cluster.empty()) continue;
      if (array.origin.empty()) {
        array.cluster = requested_;
      } else if (array.origin != cluster("", stop).name) {
        array.cluster = array.origin;
      }
    }
  }

  /// False while any task lives.
  bool tryToCancel(const std::stop_token& stop) {
    for (JobArray& array : arrays_) {
      if (!std::exchange(array.isCancelled, true)) writeArray(folder(), array);
    }
    locateArrays(stop);
    // The last first, or cancelling one would release the next.
    std::for_each(arrays_.rbegin(), arrays_.rend(), [&](const JobArray& array) {
      if (!signalled_.contains(array.name)) slurm::cancel(array, stop);
      signalled_.insert(array.name);
    });
    for (const auto& [name, queued] : slurm::readQueue(arrays_, stop)) {
      if (!std::ranges::all_of(queued.tasks, [](const auto& task) { return task.second.hasEnded(); }))
        return false;
    }
    work_.ledger.collectAll();
    while (!arrays_.empty()) withdraw(std::string(arrays_.back().name));
    running_.clear();
    return true;
  }

  /// The jobs go on while the controller is away.
  void waitOut(const slurm::Failure& failure) {
    note_ = failure.what();
    if (work_.warn && warned_.insert(note_).second) work_.warn("Waiting for Slurm: " + note_);
  }

  void look(const std::stop_token& stop) {
    isQueueFull_ = false;
    try {
      // A scheduler was killed while it was stopping.
      if (std::ranges::any_of(arrays_, &JobArray::isCancelled) && !tryToCancel(stop)) return;
      followArrays(stop);
      if (std::ranges::none_of(arrays_, [](const JobArray& array) { return array.jobId.empty(); }))
        fillQueue(stop);
    } catch (const slurm::Failure& failure) {
      // Once the commands have worked, no error is a reason to leave jobs unwatched.
      if (!failure.isPassing() && (arrays_.empty() || !hasSeenJobs_)) throw;
      waitOut(failure);
    }
  }

  void followArrays(const std::stop_token& stop) {
    locateArrays(stop);
    std::map<std::string, slurm::QueuedArray> queue = slurm::readQueue(arrays_, stop);
    hasSeenJobs_ = hasSeenJobs_ || !arrays_.empty();
    // After the queue, so that whatever had ended by then has delivered.
    work_.ledger.collectAll();
    closeSettledArrays();
    note_.clear();
    running_.clear();
    live_.clear();
    std::vector<std::string> neverSubmitted;
    for (JobArray& array : arrays_) {
      const slurm::QueuedArray& queued = queue[array.name];
      if (!queued.jobId.empty() && (array.jobId.empty() || array.cluster != queued.cluster)) {
        array.jobId = queued.jobId;
        array.cluster = queued.cluster;
        writeArray(folder(), array);
      }
      if (!array.jobId.empty()) {
        judge(array, queued.tasks, stop);
      } else if (isMissedForLong(array, 0)) {
        neverSubmitted.push_back(array.name);
      }
    }
    if (!running_.empty()) note_.clear();
    for (const std::string& name : neverSubmitted) withdraw(name);
    closeSettledArrays();
  }

  bool isMissedForLong(const JobArray& array, std::uint64_t task) {
    return Clock::now() - missedSince_[array.name].try_emplace(task, Clock::now()).first->second >=
           deliveryGrace;
  }

  void judge(const JobArray& array, slurm::Tasks tasks, const std::stop_token& stop) {
    bool hasHistory = false;
    for (std::uint64_t number = 0; number < array.trials.size(); ++number) {
      const std::uint64_t trial = array.trials[number];
      if (!awaits(array, trial)) continue;
      if (!tasks.contains(number) && !std::exchange(hasHistory, true))
        tasks.merge(slurm::readHistory(array, stop));
      const auto found = tasks.find(number);
      const slurm::Task* task = found == tasks.end() ? nullptr : &found->second;
      if (task != nullptr && !task->hasEnded()) {
        noteLive(array, *task, trial);
      } else if ((task != nullptr && task->state != "COMPLETED") || isMissedForLong(array, number)) {
        const std::filesystem::path log = folder() / taskLog(array, std::to_string(number));
        const std::string said = isFile(log) ? lastLineOf(readBytes(log)) : "";
        work_.ledger.recordFailure(
            trial, fmt::format("its Slurm job {}_{} {}{}", array.jobId, number, describeEnd(task),
                               said.empty() ? "" : " (" + said + ")"));
      }
    }
  }

  void noteLive(const JobArray& array, const slurm::Task& task, std::uint64_t trial) {
    live_.insert(array.name);
    if (task.state != "PENDING") {
      running_.push_back(trial);
    } else if (note_.empty()) {
      note_ = "waiting in Slurm's queue" + (task.reason == "None" ? "" : ": " + printable(task.reason));
    }
  }

  void fillQueue(const std::stop_token& stop) {
    // Such a sweep queues only what may run at once, so that each trial is chosen as late as it can be.
    const bool isAdaptive = work_.spec.search().isAdaptive();
    const std::uint64_t window = !isAdaptive        ? UINT64_MAX
                                 : work_.cap() != 0 ? work_.cap()
                                                    : usualAdaptiveTasks;
    while (arrays_.size() < mostOpenArrays && owners_.size() < window && nextFree() < work_.spec.count()) {
      JobArray array = newArray();
      array.cluster = requested_;
      slurm::Submission submission{work_.workerProgram, work_.cap()};
      if (work_.cap() != 0 && !isAdaptive && !queueBehindLiveArrays(array, submission)) break;
      // Until sbatch has chosen among several clusters, the limits here are a first guess.
      const bool isOpen = array.cluster == "all" || array.cluster.find(',') != std::string::npos;
      const slurm::Cluster& site = cluster(isOpen ? "" : array.cluster, stop);
      if (site.arraySize == 0 && !isOpen)
        throw Error("this cluster has job arrays switched off (MaxArraySize is 0)");
      if (array.cluster.empty()) array.origin = site.name;
      const std::uint64_t room = std::clamp<std::uint64_t>(site.jobCount / 2, 1, mostQueuedTasks);
      size_ = std::clamp<std::uint64_t>(site.arraySize, 1, std::min({size_, room, window - owners_.size()}));
      if (owners_.size() + size_ > room) break;
      for (; array.trials.size() < size_ && nextFree() < work_.spec.count(); ++next_)
        array.trials.push_back(next_);
      if (!submit(array, submission, stop)) break;
    }
    isQueueFull_ = !arrays_.empty();
  }

  /// Slurm's cap holds within one array, so capped arrays take turns, also while nobody is watching. A job
  /// can wait only for those on its own cluster: false if it may not go there.
  bool queueBehindLiveArrays(JobArray& array, slurm::Submission& submission) const {
    for (const JobArray& earlier : arrays_) {
      if (!live_.contains(earlier.name)) continue;
      const bool isFree = array.cluster.empty() && submission.after.empty();
      if (!isFree && !isAmong(earlier.cluster, array.cluster)) return false;
      array.cluster = earlier.cluster;
      submission.after.push_back(earlier.jobId);
    }
    return true;
  }

  /// False if there is no use in trying again at once. How many jobs Slurm has room for is found by trying:
  /// the size doubles after each success, and halves after each refusal.
  bool submit(const JobArray& array, const slurm::Submission& submission, const std::stop_token& stop) {
    own(array);
    writeArray(folder(), array);
    arrays_.push_back(array);
    try {
      slurm::submit(work_.sweep, arrays_.back(), submission, stop);
    } catch (const slurm::Failure& failure) {
      // The next looks at the queue tell whether it arrived.
      if (failure.cause() == Cause::Unreachable) throw;
      withdraw(array.name);
      if (failure.cause() == Cause::Busy || (failure.cause() == Cause::Other && arrays_.empty())) throw;
      note_ = failure.what();
      // Arrays much smaller than what is queued would use up mostOpenArrays and leave the queue short.
      if (failure.cause() != Cause::Other && array.trials.size() / 2 > owners_.size() / 8) {
        size_ = array.trials.size() / 2;
        return true;
      }
      if (!arrays_.empty()) return false;
      if (limit_.judge(failure, array.cluster, stop)) return true;
      waitOut(failure);
      return false;
    }
    writeArray(folder(), arrays_.back());
    live_.insert(array.name);
    hasSeenJobs_ = true;
    size_ *= 2;
    limit_ = {};
    return true;
  }

  Assignment work_;
  std::vector<JobArray> arrays_;
  std::map<std::uint64_t, std::string> owners_;  ///< The array that each submitted, unsettled trial is in.
  std::map<std::string, std::map<std::uint64_t, Clock::time_point>> missedSince_;  ///< By array and task.
  std::vector<std::uint64_t> running_;
  std::set<std::string> live_;       ///< Arrays with a task that has not ended.
  std::set<std::string> signalled_;  ///< Arrays that scancel has been given.
  std::set<std::string> warned_;
  std::string requested_ = slurm::clustersOf(work_.sweep.placement);
  std::map<std::string, slurm::Cluster> clusters_;
  slurm::SubmitLimit limit_;
  std::uint64_t size_ = mostQueuedTasks;  ///< Of the next array.
  std::uint64_t next_ = 0;
  std::size_t ownersAtLook_ = 0;
  Clock::time_point began_ = Clock::now();
  Clock::time_point nextLook_{};
  std::string note_;
  bool hasSeenJobs_ = false;
  bool isQueueFull_ = false;
};

}  // namespace

std::unique_ptr<Executor> makeSlurmExecutor(Assignment assignment) {
  return std::make_unique<SlurmExecutor>(std::move(assignment));
}

}  // namespace credence::sweep
