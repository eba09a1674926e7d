#pragma once

// A traced function and its derivatives as scalar programs, for solvers that call it hundreds of times per
// gradient.

#include "core/exec/scalar/machine.h"
#include "core/stanlib/solvers/callback.h"

namespace credence::stanlib {

/// A row is a value, and then its derivative in each direction.
struct RowLayout {
  /// For one problem, with the numbers of a row side by side in packs.
  static RowLayout single(std::size_t directions) {
    return {directions, directions < narrowLanes ? narrowLanes : exec::scalar::widestLanes(), false};
  }
  /// For a problem in each lane, so that each number of a row is a pack.
  static RowLayout abreast(std::size_t directions) { return {directions, exec::scalar::widestLanes(), true}; }

  /// The doubles of one number, and of a row.
  [[nodiscard]] std::size_t span() const { return isAbreast ? lanes : 1; }
  [[nodiscard]] std::size_t width() const {
    return lanes * (isAbreast ? 1 + directions : 1 + directions / lanes);
  }

  static constexpr std::size_t narrowLanes = 4;

  std::size_t directions;
  std::size_t lanes;
  bool isAbreast;
};

/// Memory starts with a row for each variable, and then a number for each parameter. The results are rows
/// too, and go where the tape would.
struct Subprogram {
  struct Part {
    /// Rejects if a check fails. A fault is an unusual power, or a NaN, which may be no more than a zero
    /// derivative times an infinite slope, as that of a root of time at zero.
    exec::scalar::Routine quick;
    /// Never rejects, and lets a zero mask the other factor.
    exec::scalar::Routine careful;
  };

  /// How many instructions a call takes.
  [[nodiscard]] std::size_t length() const { return body.quick.program().blocks[0].code.size(); }

  Part prelude;  ///< What the variables do not reach, which runs once per solve.
  Part body;
  std::size_t verdict;  ///< Abreast, a careful routine leaves a mask here of the lanes that pass its checks.
};

/// Traces the callback on the recorder. Throws what that throws, and Misuse if the code would be too long.
std::unique_ptr<Subprogram> compileSubprogram(const Callback& callback, Recorder& recorder, RowLayout layout);

}  // namespace credence::stanlib
