#include "core/profile/distribution_profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <list>

#include "core/base/error.h"
#include "core/base/platform/machine.h"
#include "core/base/text/lists.h"
#include "core/device/context.h"
#include "core/profile/notation.h"
#include "core/profile/workload.h"

namespace credence::profile {
namespace {

template <class Items, class Key = std::identity>
auto distinct(const Items& items, Key key = {}) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Key, typename Items::value_type>>> keys;
  for (const auto& item : items) {
    if (std::ranges::count(keys, std::invoke(key, item)) == 0) keys.push_back(std::invoke(key, item));
  }
  return keys;
}

void requireMemory(const std::string& name, const Workload& workload, std::size_t batchSize) {
  const double needed = Columns::bytesFor(batchSize, workload.drawWidth() + workload.densityWidth());
  const auto available = static_cast<double>(platform::availableMemory());
  // Taking the last of it would set the system paging, or get the process killed.
  if (needed <= 0.9 * available) return;
  throw Error(
      fmt::format("a batch of {} from {} needs {:.1f} GB of memory, but {:.1f} GB is available; choose a "
                  "smaller batch size",
                  batchSize, name, needed / 1e9, available / 1e9));
}

Timing measure(const Request& request, const std::function<void(StageTimer*)>& run,
               const std::function<void()>& advance) {
  const auto secondsOf = [&](StageTimer* timer) {
    const auto start = std::chrono::steady_clock::now();
    run(timer);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    advance();
    return taken.count();
  };
  std::vector<double> seconds(request.repeat);
  for (double& each : seconds) each = secondsOf(nullptr);
  std::ranges::sort(seconds);
  Timing timing{seconds.front(), (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2,
                seconds.back()};

  double fastest = HUGE_VAL;
  for (std::size_t i = 0; request.tool == Tool::Breakdown && i < request.repeat; ++i) {
    StageTimer timer;
    const double taken = secondsOf(&timer);
    if (taken < fastest) timing.stages = timer.times();
    fastest = std::min(fastest, taken);
  }
  return timing;
}

}  // namespace

void Request::check() const {
  if (subjects.empty()) throw Error("choose at least one distribution");
  if (batchSizes.empty()) throw Error("give at least one batch size");
  if (std::ranges::min(batchSizes) == 0) throw Error("a batch size must be at least 1");
  if (repeat == 0 || repeat > maxRepeat)
    throw Error(fmt::format("the number of repeats is {}, but must be from 1 to {}", repeat, maxRepeat));
  if (threads > maxThreads)
    throw Error(fmt::format("the number of threads is {}, but must be at most {}", threads, maxThreads));
}

std::string DistributionProfile::describeComputer() const {
  return fmt::format("{}, {}, {} {}{}", machine.cpu, machine.instructionSet, threads,
                     threads == 1 ? "thread" : "threads", device == device::cpu ? "" : ", " + device);
}

std::string DistributionProfile::describeDevice() const {
  if (deviceDescription.empty()) return "";
  if (device == device::cpu) return fmt::format("No log density could run on {}.", deviceDescription);
  std::vector<Row> left = rows;
  std::erase_if(left, [this](const Row& row) { return row.device == device; });
  return fmt::format(
      "LOG_PROB ran on {}, {}, with the copies timed{}. SAMPLE ran on the CPU.", device, deviceDescription,
      left.empty() ? "" : ", but on the CPU for " + join(distinct(left, &Row::distribution), ", "));
}

std::vector<std::string> DistributionProfile::distributions() const {
  return distinct(rows, &Row::distribution);
}

std::vector<std::size_t> DistributionProfile::batchSizes() const {
  return distinct(rows, &Row::batchSize);
}

const Row* DistributionProfile::find(std::string_view distribution, std::size_t batchSize) const {
  const auto found = std::ranges::find_if(
      rows, [&](const Row& row) { return row.batchSize == batchSize && row.distribution == distribution; });
  return found == rows.end() ? nullptr : &*found;
}

DistributionProfile profileDistributions(const Request& request, const WorkOptions& work) {
  request.check();
  const std::vector<std::size_t> batchSizes = distinct(request.batchSizes);
  std::list<std::pair<const Subject&, Workload>> workloads;
  for (const std::string& name : distinct(request.subjects, &Subject::name)) {
    const Subject& subject = *std::ranges::find(request.subjects, name, &Subject::name);
    requireMemory(name, workloads.emplace_back(subject, subject).second, std::ranges::max(batchSizes));
  }

  DistributionProfile profile{thisComputer(), request.tool, request.repeat,
                              request.threads == 0 ? platform::availableCores() : request.threads};
  std::optional<device::Context> context;
  if (const std::string name = device::resolve(request.device); name != device::cpu)
    profile.deviceDescription = context.emplace(name).info().description;
  const WorkOptions timed{.threads = profile.threads, .stop = work.stop};
  const std::size_t runs = workloads.size() * batchSizes.size() * tasks.size() * request.repeat *
                           (request.tool == Tool::Breakdown ? 2 : 1);
  std::size_t done = 0;
  const auto advance = [&] {
    if (work.progress) work.progress(++done, runs);
  };
  for (auto& entry : workloads) {
    Workload& workload = entry.second;
    for (const std::size_t size : batchSizes) {
      Columns draws(size, workload.drawWidth());
      Columns densities(size, workload.densityWidth());
      const auto sample = [&](StageTimer* timer) { workload.sample(request.seed, draws, timed, timer); };
      const auto logProb = [&](StageTimer* timer) { workload.logDensity(draws, densities, timed, timer); };
      const Timing drawing = measure(request, sample, advance);
      const bool isOnDevice = context && workload.moveTo(*context, draws, densities);
      if (isOnDevice) profile.device = context->info().name;
      profile.rows.push_back({entry.first.name,
                              entry.first.describeParameters(),
                              size,
                              size * workload.drawWidth(),
                              {drawing, measure(request, logProb, advance)},
                              isOnDevice ? profile.device : device::cpu});
      workload.leaveDevice();
    }
  }
  return profile;
}

std::optional<double> speedUp(const Row& row, Task task, const DistributionProfile& baseline) {
  const Row* other = baseline.find(row.distribution, row.batchSize);
  if (other == nullptr || other->parameters != row.parameters || row.of(task).least <= 0 ||
      other->of(task).least <= 0)
    return std::nullopt;
  return other->of(task).least / row.of(task).least;
}

Comparison compare(const DistributionProfile& profile, const DistributionProfile& baseline) {
  std::size_t cells = 0;
  double logs = 0;
  for (const Row& row : profile.rows) {
    for (const Task task : tasks) {
      const std::optional<double> ratio = speedUp(row, task, baseline);
      logs += std::log(ratio.value_or(1));
      cells += ratio ? 1 : 0;
    }
  }
  return {cells, cells == 0 ? 1 : std::exp(logs / static_cast<double>(cells))};
}

std::string describeComparison(const DistributionProfile& profile, const DistributionProfile& baseline) {
  const auto [cells, ratio] = compare(profile, baseline);
  if (cells == 0) return "The baseline has no row with the same distribution, parameters and batch size.";
  return fmt::format("Against the baseline ({}): {}, by the geometric mean over {} of {} cells.",
                     baseline.describeComputer(), formatSpeedUp(ratio), cells,
                     profile.rows.size() * tasks.size());
}

}  // namespace credence::profile
