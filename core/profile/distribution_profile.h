#pragma once

// Times drawing a batch, and then its elementwise log density.

#include <array>
#include <optional>

#include "core/base/parallel.h"
#include "core/base/stage_timer.h"
#include "core/device/devices.h"
#include "core/profile/computer.h"
#include "core/profile/subject.h"

namespace credence::profile {

enum class Tool : std::uint8_t { Timeit, Breakdown };
inline constexpr std::array<std::string_view, 2> toolNames{"timeit", "breakdown"};

enum class Task : std::uint8_t { Sample, LogProb };
inline constexpr std::array tasks{Task::Sample, Task::LogProb};

/// `sample` or `log_prob`.
constexpr std::string_view nameOf(Task task) {
  return task == Task::Sample ? "sample" : "log_prob";
}

struct Request {
  static constexpr std::size_t maxRepeat = 1000000;
  static constexpr std::size_t maxThreads = 1024;

  std::vector<Subject> subjects = defaultSubjects();
  std::vector<std::size_t> batchSizes{10000, 100000};
  Tool tool = Tool::Timeit;
  std::size_t repeat = 5;
  std::size_t threads = 1;  ///< 0 means one per core.
  std::uint64_t seed = 0;
  std::string device = device::automatic;  ///< For the log densities; draws are made on the CPU.

  /// Throws Error if a list is empty or a count is out of its range.
  void check() const;
};

/// Seconds, over the repeats.
struct Timing {
  double least = 0;
  double median = 0;
  double most = 0;
  /// For a breakdown: from the fastest of as many further runs, which also read the clock at each stage.
  std::vector<StageTime> stages{};

  /// How much longer the slowest run took, as a share of the fastest.
  [[nodiscard]] double spread() const { return least > 0 ? most / least - 1 : 0; }
};

struct Row {
  std::string distribution;
  std::string parameters;
  std::size_t batchSize = 0;
  std::size_t values = 0;  ///< In the batch of draws.
  std::array<Timing, tasks.size()> timings{};
  std::string device = device::cpu;  ///< The one that computed the log densities.

  [[nodiscard]] const Timing& of(Task task) const { return timings[static_cast<std::size_t>(task)]; }
};

struct DistributionProfile {
  Computer machine{};
  Tool tool = Tool::Timeit;
  std::size_t repeat = 0;
  std::size_t threads = 0;
  std::vector<Row> rows{};
  std::string device = device::cpu;  ///< Also the CPU if no row could use the chosen one.
  std::string deviceDescription{};

  /// `AMD EPYC, AVX2, 1 thread`.
  [[nodiscard]] std::string describeComputer() const;
  /// Sentences on what ran on the device. Empty if none was chosen.
  [[nodiscard]] std::string describeDevice() const;
  /// Each once, in the order of the rows.
  [[nodiscard]] std::vector<std::string> distributions() const;
  [[nodiscard]] std::vector<std::size_t> batchSizes() const;
  /// Null if that was not measured.
  [[nodiscard]] const Row* find(std::string_view distribution, std::size_t batchSize) const;
};

/// Refuses bad parameters, and a batch that cannot fit in memory, before it times anything. Progress counts
/// runs of a batch; `work.threads` is not used. A name or a size that is given twice is measured once.
DistributionProfile profileDistributions(const Request& request, const WorkOptions& work = {});

struct Comparison {
  std::size_t cells = 0;  ///< That both profiles have, with the same parameters.
  double speedUp = 1;     ///< The geometric mean over them of the baseline's time over the profile's.
};

/// The baseline's time over the row's, if it has one for the same size and parameters.
std::optional<double> speedUp(const Row& row, Task task, const DistributionProfile& baseline);
Comparison compare(const DistributionProfile& profile, const DistributionProfile& baseline);
/// The same in a sentence.
std::string describeComparison(const DistributionProfile& profile, const DistributionProfile& baseline);

}  // namespace credence::profile
