#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/interpret/frame.h"
#include "core/lang/ast.h"

namespace credence::interpret {

/// Tells when a `while` loop goes round in a circle: all that decides its course is as at an earlier pass.
class LoopWatch {
public:
  /// Shorter loops pay nothing, and one that is only left by a failed check has had its chance to fail.
  static constexpr std::uint64_t firstWatched = 1U << 16U;
  static constexpr std::uint64_t longestCircle = 64;
  /// By this pass, a circle that began before the watch has been found.
  static constexpr std::uint64_t firstVerdict = firstWatched + longestCircle + 1;

  explicit LoopWatch(const lang::While& loop) : loop_(loop) {}

  /// To be asked before each pass, counted from 0. It misses circles of more than `longestCircle` passes.
  bool repeats(const Frame& frame, std::uint64_t pass) { return pass >= firstWatched && look(frame, pass); }

private:
  bool look(const Frame& frame, std::uint64_t pass);

  const lang::While& loop_;
  /// The variables that change and that decide its course; none if something else does too.
  std::optional<std::vector<lang::Slot>> deciding_;
  std::vector<ir::Value> earlier_;  ///< Their values at the last pass that was a power of two.
};

}  // namespace credence::interpret
