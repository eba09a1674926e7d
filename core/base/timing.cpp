#include "core/base/timing.h"

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <mutex>

namespace credence {

double timeOf(const std::function<void()>& work, double seconds) {
  const Clock::time_point start = Clock::now();
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t calls = 1;;) {
    const Clock::time_point before = Clock::now();
    for (std::size_t i = 0; i < calls; ++i) work();
    const double taken = secondsSince(before);
    least = std::min(least, taken / static_cast<double>(calls));
    if (secondsSince(start) >= seconds) return least;
    if (taken < seconds / 50) calls *= 2;
  }
}

bool pause(milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace credence
