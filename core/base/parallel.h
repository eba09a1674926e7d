#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

namespace credence {

/// How long work is spread, watched and stopped.
struct WorkOptions {
  std::size_t threads = 0;  ///< 0 means one per available core.
  std::stop_token stop{};   ///< Ends the work with Cancelled.
  /// Called with rising `done`, from any of the working threads but one at a time.
  std::function<void(std::size_t done, std::size_t total)> progress{};
};

/// The number of workers that parallelFor uses for `count` items.
std::size_t workerCount(std::size_t count, const WorkOptions& options);

/// Calls `body` for each index below `count`, on the calling thread and others. `worker` is below workerCount
/// and names the thread, for scratch memory. The first exception ends the loop and is thrown again here.
void parallelFor(std::size_t count, const WorkOptions& options,
                 const std::function<void(std::size_t index, std::size_t worker)>& body);

}  // namespace credence
