#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/timing.h"
#include "core/run/chains/job.h"
#include "core/run/chains/progress.h"

namespace credence::run {

class Chain;

/// Takes what chains produce, on their threads.
class DrawSink {
public:
  DrawSink() = default;
  DrawSink(const DrawSink&) = delete;
  DrawSink& operator=(const DrawSink&) = delete;
  virtual ~DrawSink() = default;

  /// A draw to keep, in the columns of Job::traceLayout.
  virtual void keep(std::size_t chain, formats::TracePhase phase, std::span<const double> values,
                    std::span<const double> statistics) = 0;
  /// After each warm-up iteration, kept or not.
  virtual void warmedUp(Chain& /*chain*/, const infer::Transition& /*transition*/,
                        Clock::time_point /*now*/) {}
  /// After each turn of a chain, also one that an exception ended.
  virtual void turnEnded(Chain& /*chain*/) {}
};

/// The draws whose generated quantities were rejected, and so are NaN.
struct Rejections {
  std::size_t count = 0;
  std::string firstReason{};
};

/// One chain of a job. Its draws depend on the job and its index alone. It knows nothing of files or threads.
class Chain {
public:
  /// Needs initialise or restore before it can advance. Once `stop` is triggered, the chain pauses after the
  /// current iteration, or throws Cancelled if that takes long.
  Chain(const Job& job, std::size_t index, std::stop_token stop = {});

  /// Throws Error if there is no valid starting point.
  void initialise();
  /// What initialise had to say about the initial values.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// Continues from what save returned. Throws Error if that belongs to another kind of job.
  void restore(std::string_view state, std::uint32_t version);
  /// Whether it was restored to a warm-up of the first release, in which every chain followed the heat.
  [[nodiscard]] bool isOverheated() const { return walker_->isOverheated(); }
  /// Only while isIntact.
  [[nodiscard]] std::string save();

  /// Makes at least one iteration, and goes on until the deadline, a stop or the chain's end.
  void advance(Clock::time_point deadline, DrawSink& sink);

  /// The parameters at the current point, valid until the next call of any member.
  std::span<const double> parameters(const OutputSelection& selection);
  /// Those of the last transition, valid as long.
  std::span<const double> statistics(const infer::Transition& transition) {
    return walker_->statistics(transition);
  }

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] bool isDone() const { return progress_.iterations >= job_.totalIterations(); }
  [[nodiscard]] bool usesDevice() const;
  /// False once an exception has cut an iteration short.
  [[nodiscard]] bool isIntact() const { return isIntact_; }
  [[nodiscard]] const ChainProgress& progress() const { return progress_; }
  [[nodiscard]] const Rejections& rejections() const { return rejections_; }
  [[nodiscard]] Centring centring() const { return walker_->centring(); }
  /// The time that this object has spent advancing.
  [[nodiscard]] const Seconds& busy() const { return busy_; }

  /// The chain that the calling thread is working on, for whoever handles what the program prints.
  static std::optional<std::size_t> current();

private:
  infer::Transition iterate(DrawSink& sink);
  void keepDraw(formats::TracePhase phase, const infer::Transition& transition, DrawSink& sink);
  void transfer(infer::Archive& archive);

  const Job& job_;
  std::size_t index_;
  ModelTarget target_;
  Streams streams_;
  std::unique_ptr<Walker> walker_;
  std::vector<double> draw_;
  std::vector<std::string> notes_;
  ChainProgress progress_;
  Rejections rejections_;
  Seconds busy_;
  bool isIntact_ = true;
};

}  // namespace credence::run
