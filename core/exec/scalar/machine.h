#pragma once

// Runs scalar programs: as machine code where there can be any, and else by an interpreter, to the same bits.

#include <atomic>
#include <exception>
#include <mutex>
#include <stop_token>

#include "core/exec/scalar/program.h"
#include "core/simd/aligned.h"

namespace credence::exec::scalar {

class Machine;

/// What running code reads and writes directly.
struct Registers {
  double* memory;
  double* tape;
  std::int64_t fuel;  ///< How many more loops may start before `refuel` has to be called.
  bool hasThrown;
  Machine* machine;

  /// False if the run must end.
  static bool refuel(Registers* registers) noexcept;
  static double invoke(Registers* registers, const Resources::Call* call, double* area) noexcept;
};

/// After a program's own memory come the results of a block's instructions, or those that leave their
/// registers. Machine code starts them with some packs that it takes apart.
constexpr std::size_t firstSpare(const Resources& resources) {
  return (resources.memorySize + resources.lanes - 1) / resources.lanes * resources.lanes;
}
inline constexpr std::size_t scratchPacks = 2;

using Entry = Outcome (*)(Registers*);

/// Executable pages, which are never writable again. Null on a processor that has no back end, and on a
/// system that forbids them.
std::shared_ptr<const void> assemble(const Program& program);

/// A program that threads share. It is assembled when it first runs.
class Routine {
public:
  Routine(Program program, bool isNative);

  [[nodiscard]] const Program& program() const { return program_; }
  /// Null if it is interpreted.
  [[nodiscard]] Entry entry() const {
    const Entry known = entry_.load(std::memory_order_acquire);
    return known != nullptr || !isNative_ ? known : prepare();
  }

private:
  friend class Machine;

  [[nodiscard]] Entry prepare() const;

  Program program_;
  bool isNative_;
  std::size_t pushesOfAll_ = 0;
  mutable std::once_flag assembled_;
  mutable std::shared_ptr<const void> code_;
  mutable std::atomic<Entry> entry_ = nullptr;
};

/// One thread's memory and tape for the routines of some resources.
class Machine {
public:
  Machine(const Resources& resources, std::stop_token stop);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// It starts as zeros, on a cache line.
  [[nodiscard]] double* memory() const { return registers_.memory; }
  /// Starts a new tape. Throws Cancelled, and what a call throws. A tape past its limit is a fault.
  Outcome run(const Routine& routine);
  /// Starts from the top of the last run's tape, which it leaves as it is.
  Outcome unwind(const Routine& routine) { return runOn(routine, tape_.data() + top_); }
  /// For a routine that pushes nothing: runs it with `top` for the top of the tape.
  Outcome runOn(const Routine& routine, double* top) {
    registers_.tape = top;
    const Entry entry = routine.entry();
    const Outcome outcome = entry != nullptr ? entry(&registers_) : interpret(routine.program_);
    if (registers_.hasThrown) [[unlikely]]
      rethrow();
    return outcome;
  }

private:
  friend struct Registers;

  Outcome interpret(const Program& program);
  template <std::size_t Lanes>
  Outcome interpret(const Program& program);
  template <std::size_t Lanes>
  bool interpret(const Instruction& instruction, double* results, double* result);
  bool refuel();
  [[noreturn]] void rethrow();

  const Resources& resources_;
  std::stop_token stop_;
  simd::AlignedVector memory_;
  Registers registers_;
  simd::AlignedVector tape_;
  std::size_t top_ = 0;
  std::size_t pushesPerLoop_ = 0;
  std::exception_ptr thrown_;
};

}  // namespace credence::exec::scalar
