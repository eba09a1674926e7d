#pragma once

#include <chrono>
#include <stop_token>

namespace credence {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

inline double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Returns early, with false, after a stop.
bool pause(milliseconds time, const std::stop_token& stop);

}  // namespace credence
