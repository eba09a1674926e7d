#include "core/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/error.h"
#include "core/base/platform/machine.h"

namespace credence {

std::size_t workerCount(std::size_t count, const WorkOptions& options) {
  const std::size_t threads = options.threads == 0 ? platform::availableCores() : options.threads;
  return std::max<std::size_t>(1, std::min(count, threads));
}

void parallelFor(std::size_t count, const WorkOptions& options,
                 const std::function<void(std::size_t index, std::size_t worker)>& body) {
  std::atomic<std::size_t> next{0};
  std::mutex mutex;
  std::size_t done = 0;
  std::exception_ptr failure;

  const auto work = [&](std::size_t worker) {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        if (options.stop.stop_requested()) throw Cancelled();
        body(index, worker);
        if (options.progress) {
          const std::scoped_lock lock(mutex);
          options.progress(++done, count);
        }
      }
    } catch (...) {
      next = count;
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };

  {
    const std::size_t workers = workerCount(count, options);
    std::vector<std::jthread> threads;
    for (std::size_t worker = 1; worker < workers; ++worker) threads.emplace_back(work, worker);
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace credence
