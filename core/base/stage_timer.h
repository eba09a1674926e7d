#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace credence {

struct StageTime {
  std::string name;
  std::size_t depth = 0;  ///< How many stages it ran inside.
  std::uint64_t calls = 0;
  double ownSeconds = 0;         ///< Without the stages inside it.
  double cumulativeSeconds = 0;  ///< With them.
};

/// Times nested stages of one thread's work by reading the clock at each entry and exit.
class StageTimer {
public:
  /// A stage, for as long as it lives. With no timer it costs a branch. The name must outlive the timer.
  class Scope {
  public:
    Scope(StageTimer* timer, std::string_view name) : timer_(timer) {
      if (timer_ != nullptr) timer_->enter(name);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (timer_ != nullptr) timer_->leave();
    }

  private:
    StageTimer* timer_;
  };

  /// Adds the calls and times of another thread's stages.
  void add(const StageTimer& other) { add(other, 0, 0); }
  /// Each stage, followed by those inside it, in the order in which they first ran.
  [[nodiscard]] std::vector<StageTime> times() const;

private:
  using Clock = std::chrono::steady_clock;

  struct Stage {
    std::string_view name{};
    std::size_t parent = 0;
    std::vector<std::size_t> children{};
    std::uint64_t calls = 0;
    Clock::duration total{};
    Clock::time_point entered{};
  };

  void enter(std::string_view name);
  void leave();
  std::size_t childOf(std::size_t parent, std::string_view name);
  void add(const StageTimer& other, std::size_t from, std::size_t to);
  void list(std::size_t parent, std::size_t depth, std::vector<StageTime>& times) const;

  std::vector<Stage> stages_ = std::vector<Stage>(1);  ///< The first stands for being in none.
  std::size_t current_ = 0;
};

}  // namespace credence
