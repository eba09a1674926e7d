#pragma once

#include <memory>

#include "core/base/parallel.h"
#include "core/base/stage_timer.h"
#include "core/profile/subject.h"

namespace credence::device {
class Context;
}

namespace credence::profile {

/// Rows of numbers, stored column by column.
class Columns {
public:
  /// Writes to all of its memory, so that no later use pays for page faults.
  Columns(std::size_t rows, std::size_t width);
  static double bytesFor(std::size_t rows, std::size_t width);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] std::span<double> column(std::size_t index) {
    return {&values_[first_ + index * stride_], rows_};
  }
  [[nodiscard]] std::span<const double> column(std::size_t index) const {
    return {&values_[first_ + index * stride_], rows_};
  }

private:
  std::size_t rows_;
  std::size_t stride_;
  std::vector<double> values_;
  std::size_t first_;
};

/// The two pieces of work that are timed, made ready for one subject.
class Workload {
public:
  /// Throws an Error that names the subject if its parameters are not allowed.
  explicit Workload(const Subject& subject);
  ~Workload();

  /// How many values a row of draws has, and how many log densities.
  [[nodiscard]] std::size_t drawWidth() const;
  [[nodiscard]] std::size_t densityWidth() const;
  [[nodiscard]] bool isDiscrete() const;

  /// The draws depend on the seed and not on the threads. `timer` gets the stages of all threads.
  void sample(std::uint64_t seed, Columns& draws, const WorkOptions& work = {.threads = 1},
              StageTimer* timer = nullptr) const;
  /// The values must lie in the support: nothing is checked.
  void logDensity(const Columns& draws, Columns& results, const WorkOptions& work = {.threads = 1},
                  StageTimer* timer = nullptr);

  /// Has logDensity run on the device, if that can score these draws; it compiles, and tries them once.
  bool moveTo(const device::Context& context, const Columns& draws, Columns& results);
  void leaveDevice();

  struct Part;

private:
  std::string name_;
  std::vector<Part> parts_;  ///< Side by side in a row: one for each log density.
};

}  // namespace credence::profile
