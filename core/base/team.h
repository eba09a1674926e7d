#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace credence {

/// Lends spare cores to the thread that makes it, for as long as it lives. Unlike parallelFor it keeps its
/// threads, so it suits work of a millisecond that comes again and again. They start on first use.
class Team {
public:
  using Body = std::function<void(std::size_t index)>;

  /// `size` counts the calling thread.
  explicit Team(std::size_t size);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// Calls `body` for each index below `count`, on the calling thread and its team if it has one. An
  /// exception is thrown again here once all calls have ended. Within a body, it uses that thread alone.
  static void forEach(std::size_t count, const Body& body);

private:
  void run(std::size_t count, const Body& body);
  void help(const std::stop_token& stop);
  void takeIndices(std::unique_lock<std::mutex>& lock);

  std::size_t size_;
  Team* outer_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable finished_;
  const Body* body_ = nullptr;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  std::size_t done_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;  ///< Last, so that they end first.
};

}  // namespace credence
