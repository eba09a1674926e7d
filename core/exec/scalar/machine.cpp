#include "core/exec/scalar/machine.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/base/error.h"

namespace credence::exec::scalar {
namespace {

using Form = Instruction::Form;
using ops::Operation;

constexpr std::size_t longestTape = std::size_t{1} << 29U;
constexpr std::size_t cacheLine = 64;
constexpr std::size_t mostFuel = 1U << 14U;

double maskOf(bool isSet) {
  return std::bit_cast<double>(isSet ? ~std::uint64_t{0} : 0);
}

}  // namespace

double compute(Operation operation, double a, double b, double c) {
  // clang-format off
  switch (operation) {
    case Operation::Add: return a + b;
    case Operation::Subtract: return a - b;
    case Operation::Multiply: return a * b;
    case Operation::Divide: return a / b;
    case Operation::Negate: return -a;
    case Operation::Absolute: return std::abs(a);
    case Operation::SquareRoot: return std::sqrt(a);
    case Operation::Less: return maskOf(a < b);
    case Operation::LessOrEqual: return maskOf(a <= b);
    case Operation::Equal: return maskOf(a == b);
    case Operation::And: return maskOf(std::signbit(a) && std::signbit(b));
    case Operation::Or: return maskOf(std::signbit(a) || std::signbit(b));
    case Operation::Not: return maskOf(!std::signbit(a));
    case Operation::Select: break;
  }
  // clang-format on
  return std::signbit(a) ? b : c;
}

// Nothing can be thrown through machine code, which has no tables for unwinding.
bool Registers::refuel(Registers* registers) noexcept {
  try {
    return registers->machine->refuel();
  } catch (...) {
    registers->hasThrown = true;
    registers->machine->thrown_ = std::current_exception();
    return false;
  }
}

double Registers::invoke(Registers* registers, const Resources::Call* call, double* area) noexcept {
  try {
    return (*call)(area);
  } catch (...) {
    registers->machine->thrown_ = std::current_exception();
    registers->hasThrown = true;
    return 0;
  }
}

Routine::Routine(Program program, bool isNative) : program_(std::move(program)), isNative_(isNative) {
  for (const Block& block : program_.blocks) pushesOfAll_ += static_cast<std::size_t>(block.pushes);
}

Entry Routine::prepare() const {
  std::call_once(assembled_, [this] {
    code_ = assemble(program_);
    entry_ = std::bit_cast<Entry>(code_.get());
  });
  return entry_;
}

Machine::Machine(const Resources& resources, std::stop_token stop)
    : resources_(resources),
      stop_(std::move(stop)),
      memory_(firstSpare(resources) + Program::packSize * resources.longestBlock +
              cacheLine / sizeof(double)) {
  void* first = memory_.data();
  std::size_t bytes = memory_.size() * sizeof(double);
  registers_ = {static_cast<double*>(std::align(cacheLine, sizeof(double), first, bytes)), nullptr, 0, false,
                this};
}

// No block runs twice between the starts of two loops.
bool Machine::refuel() {
  if (stop_.stop_requested()) throw Cancelled();
  registers_.fuel = mostFuel;
  if (pushesPerLoop_ == 0) return true;
  const auto used = static_cast<std::size_t>(registers_.tape - tape_.data());
  if (used + pushesPerLoop_ > tape_.size()) {
    if (used + pushesPerLoop_ > longestTape) return false;
    tape_.resize(std::min(longestTape, 2 * (used + pushesPerLoop_)));
    registers_.tape = tape_.data() + used;
  }
  registers_.fuel = static_cast<std::int64_t>(std::min(mostFuel, (tape_.size() - used) / pushesPerLoop_ - 1));
  return true;
}

void Machine::rethrow() {
  registers_.hasThrown = false;
  std::rethrow_exception(std::exchange(thrown_, nullptr));
}

Outcome Machine::run(const Routine& routine) {
  pushesPerLoop_ = routine.pushesOfAll_;
  registers_.tape = tape_.data();
  const Outcome outcome = refuel() ? runOn(routine, registers_.tape) : Outcome::Fault;
  top_ = static_cast<std::size_t>(registers_.tape - tape_.data());
  return outcome;
}

/// False if it is a check that fails.
template <std::size_t Lanes>
bool Machine::interpret(const Instruction& instruction, double* results, double* result) {
  static constexpr std::array<double, Lanes> zeros{};
  const auto input = [&](std::size_t k) {
    return instruction.inputs[k] == none ? zeros.data() : results + Lanes * instruction.inputs[k];
  };
  const double* a = input(0);
  const double* b = input(1);
  const auto position = [&] { return instruction.address + static_cast<std::ptrdiff_t>(*a); };
  double* const writable = instruction.area.space == Space::Tape ? registers_.tape : registers_.memory;
  switch (instruction.form) {
    case Form::Compute:
      for (std::size_t i = 0; i < Lanes; ++i)
        result[i] = compute(instruction.operation, a[i], b[i], input(2)[i]);
      break;
    case Form::Function:
      std::fill_n(result, Lanes, instruction.function(*a, *b));
      break;
    case Form::Load: {
      const double* from =
          (instruction.area.space == Space::Constants ? resources_.constants.data() : writable) + position();
      for (std::size_t i = 0; i < Lanes; ++i) result[i] = from[instruction.isPack ? i : 0];
      break;
    }
    case Form::Store:
      std::copy_n(b, instruction.isPack ? Lanes : 1, writable + position());
      break;
    case Form::Call:
      std::fill_n(
          result, Lanes,
          resources_.calls[static_cast<std::size_t>(instruction.address)](writable + instruction.area.first));
      break;
    case Form::Check:
      return std::equal(a, a + Lanes, b, std::less_equal());
  }
  return true;
}

Outcome Machine::interpret(const Program& program) {
  double* const results = registers_.memory + firstSpare(resources_);
  const std::size_t lanes = program.isWide ? Program::packSize : 1;
  for (Block::Label label = 0; label != Block::end;) {
    const Block& block = program.blocks[label];
    if (block.startsLoop && --registers_.fuel < 0 && !refuel()) return Outcome::Fault;
    registers_.tape -= block.pops;
    double* result = results;
    for (const Instruction& instruction : block.code) {
      if (!(program.isWide ? interpret<Program::packSize>(instruction, results, result)
                           : interpret<1>(instruction, results, result)))
        return instruction.failure;
      result += lanes;
    }
    registers_.tape += block.pushes;
    label = block.condition == none || std::signbit(results[lanes * block.condition]) ? block.yes : block.no;
  }
  return Outcome::Done;
}

}  // namespace credence::exec::scalar
