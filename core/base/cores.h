#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace credence {

/// Lets only so many threads compute at once, of a larger number that mostly wait for a device.
class Cores {
public:
  explicit Cores(std::size_t count) : admitted_(count) {}

  /// Waits for a core, in order of arrival, and keeps it for the calling thread.
  class Held {
  public:
    explicit Held(Cores& cores);
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held();
  };

  /// Leaves the calling thread's core, if it holds one, to the others.
  class Lent {
  public:
    Lent();
    Lent(const Lent&) = delete;
    Lent& operator=(const Lent&) = delete;
    ~Lent();
  };

private:
  void take();
  void leave();

  std::mutex mutex_;
  std::condition_variable freed_;
  std::uint64_t arrived_ = 0;
  std::uint64_t admitted_;  ///< Arrivals up to this number may go on.
};

}  // namespace credence
