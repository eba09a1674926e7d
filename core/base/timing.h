#pragma once

#include <chrono>
#include <functional>
#include <stop_token>

namespace credence {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

inline double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The least time per call over batches that last about `seconds` in all. The least ignores interruptions.
double timeOf(const std::function<void()>& work, double seconds);

/// Returns early, with false, after a stop.
bool pause(milliseconds time, const std::stop_token& stop);

}  // namespace credence
