#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "core/base/timing.h"

namespace credence::exec::opencl {

/// In one launch. With this many, reading the data is a small part of it.
inline constexpr std::size_t mostChains = 16;

struct Request {
  const double* inputs = nullptr;
  double* results = nullptr;
  bool isDone = false;
};

/// Joins the requests that threads make at about the same time into one launch. Chains meet here at each
/// gradient, wherever they are in their trajectories.
///
/// A launch waits for as many requests as were about during the last one, but no longer than that one took.
/// So a chain that is busy otherwise, or has ended, costs the others at most the time of one more launch.
class Batcher {
public:
  using Launch = std::function<void(std::span<Request* const>)>;

  Batcher(std::size_t mostRequests, Launch launch)
      : mostRequests_(mostRequests), launch_(std::move(launch)) {}

  /// Returns once it is answered. After a launch has thrown, every call throws the same.
  void submit(Request request);

private:
  void lead(std::unique_lock<std::mutex>& lock);
  void awaitLaunch(std::unique_lock<std::mutex>& lock, Clock::time_point until);

  std::size_t mostRequests_;
  Launch launch_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::atomic<std::uint64_t> launches_ = 0;  ///< That have ended.
  std::vector<Request*> waiting_;
  std::vector<Request*> launched_;  ///< Empty between launches.
  std::size_t expected_ = 1;
  Clock::duration patience_{};
  std::exception_ptr failure_;
};

}  // namespace credence::exec::opencl
