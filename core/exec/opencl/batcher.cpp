#include "core/exec/opencl/batcher.h"

#include <algorithm>
#include <thread>

#include "core/base/cores.h"

namespace credence::exec::opencl {
namespace {

using namespace std::chrono_literals;

/// A driver may compile in the first launch.
constexpr Clock::duration mostPatience = 20ms;
/// Waking a thread takes tens of microseconds, which matters beside a launch that is shorter than this.
constexpr Clock::duration shortLaunch = 1ms;

}  // namespace

void Batcher::submit(Request request) {
  const Cores::Lent lent;
  std::unique_lock lock(mutex_);
  if (!failure_) waiting_.push_back(&request);
  Clock::time_point deadline = Clock::now() + patience_;
  while (!request.isDone) {
    if (failure_) std::rethrow_exception(failure_);
    if (!launched_.empty()) {
      awaitLaunch(lock, Clock::now() + 1h);
      deadline = Clock::now() + patience_;
    } else if (waiting_.size() < expected_ && Clock::now() < deadline) {
      awaitLaunch(lock, deadline);
    } else {
      lead(lock);
    }
  }
}

void Batcher::lead(std::unique_lock<std::mutex>& lock) {
  const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(std::min(waiting_.size(), mostRequests_));
  launched_.assign(waiting_.begin(), end);
  waiting_.erase(waiting_.begin(), end);
  lock.unlock();
  const Clock::time_point start = Clock::now();
  std::exception_ptr failure;
  try {
    launch_(launched_);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  failure_ = failure;
  patience_ = std::min(Clock::now() - start, mostPatience);
  expected_ = std::min(launched_.size() + waiting_.size(), mostRequests_);
  for (Request* request : launched_) request->isDone = !failure;
  launched_.clear();
  ++launches_;
  ended_.notify_all();
}

void Batcher::awaitLaunch(std::unique_lock<std::mutex>& lock, Clock::time_point until) {
  const auto hasEnded = [this, before = launches_.load()] { return launches_ != before; };
  if (patience_ < shortLaunch) {
    const Clock::time_point sleepAt = std::min(until, Clock::now() + 3 * patience_);
    lock.unlock();
    while (!hasEnded() && Clock::now() < sleepAt) std::this_thread::yield();
    lock.lock();
  }
  ended_.wait_until(lock, until, hasEnded);
}

}  // namespace credence::exec::opencl
