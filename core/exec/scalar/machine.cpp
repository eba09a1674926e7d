#include "core/exec/scalar/machine.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/simd/lanes.h"

namespace credence::exec::scalar {
namespace {

using Form = Instruction::Form;
using ops::Operation;

constexpr std::size_t longestTape = std::size_t{1} << 29U;
constexpr std::size_t mostFuel = 1U << 14U;

double maskOf(bool isSet) {
  return isSet ? allLanes : 0;
}

std::uint64_t bitsOf(double number) {
  return std::bit_cast<std::uint64_t>(number);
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
    case Operation::And: return std::bit_cast<double>(bitsOf(a) & bitsOf(b));
    case Operation::Or: return std::bit_cast<double>(bitsOf(a) | bitsOf(b));
    case Operation::Not: return maskOf(!std::signbit(a));
    case Operation::Select: break;
  }
  // clang-format on
  return std::signbit(a) ? b : c;
}

double compute(Primitive primitive, double a, double b, double c) {
  constexpr unsigned fractionBits = 52;
  // clang-format off
  switch (primitive) {
    case Primitive::MultiplyAdd: return std::fma(a, b, c);
    case Primitive::Minimum: return a < b ? a : b;
    case Primitive::Maximum: return a > b ? a : b;
    case Primitive::AddBits: return std::bit_cast<double>(bitsOf(a) + bitsOf(b));
    case Primitive::ShiftUp: return std::bit_cast<double>(bitsOf(a) << fractionBits);
    case Primitive::Floor: return std::floor(a);
    case Primitive::Ceiling: return std::ceil(a);
    case Primitive::Truncate: return std::trunc(a);
    case Primitive::ShiftDown: break;
  }
  // clang-format on
  return std::bit_cast<double>(bitsOf(a) >> fractionBits);
}

std::size_t widestLanes() {
  return simd::usesAvx512() ? 8 : 4;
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
      memory_(simd::padded(firstSpare(resources) + resources.lanes * (scratchPacks + resources.longestBlock) +
                           1) +
              simd::maxLanes),
      registers_{memory_.data(), nullptr, 0, false, this} {}

// No block runs twice between the starts of two loops.
bool Machine::refuel() {
  if (stop_.stop_requested()) throw Cancelled();
  registers_.fuel = mostFuel;
  if (pushesPerLoop_ == 0) return true;
  const auto used = static_cast<std::size_t>(registers_.tape - tape_.data());
  if (used + pushesPerLoop_ > tape_.size()) {
    if (used + pushesPerLoop_ > longestTape) return false;
    tape_.resize(simd::padded(std::min(longestTape, 2 * (used + pushesPerLoop_)) + 1));
    registers_.tape = tape_.data() + used;
  }
  const std::size_t room = tape_.size() - used;
  registers_.fuel = static_cast<std::int64_t>(std::min(mostFuel, room / pushesPerLoop_ - 1));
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

namespace {

/// Chooses the operation once for all lanes, whose loop the compiler can then vectorise.
template <std::size_t Lanes, std::size_t... Known>
void computeLanes(Operation operation, std::array<const double*, 3> x, double* results,
                  std::index_sequence<Known...> /*operations*/) {
  const auto run = [&](Operation known) {
    std::array<double, Lanes> found;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Lanes; ++i) found[i] = compute(known, x[0][i], x[1][i], x[2][i]);
    std::memcpy(results, found.data(), sizeof(found));
    return true;
  };
  static_cast<void>(
      ((operation == static_cast<Operation>(Known) && run(static_cast<Operation>(Known))) || ...));
}

template <std::size_t Lanes>
void loadLanes(Instruction::Lanes how, const double* from, const double* offsets, double* results) {
  const auto at = [&](std::size_t lane) { return from + static_cast<std::ptrdiff_t>(offsets[lane]); };
  if (how == Instruction::Lanes::First) {
    std::fill_n(results, Lanes, *at(0));
  } else if (how == Instruction::Lanes::Pack) {
    std::memcpy(results, at(0), Lanes * sizeof(double));
  } else {
    for (std::size_t i = 0; i < Lanes; ++i) results[i] = *at(i);
  }
}

}  // namespace

/// False if it is a check that fails.
template <std::size_t Lanes>
bool Machine::interpret(const Instruction& instruction, double* results, double* result) {
  static constexpr std::array<double, Lanes> zeros{};
  const auto input = [&](std::size_t k) {
    return instruction.inputs[k] == none ? zeros.data() : results + Lanes * instruction.inputs[k];
  };
  const double* a = input(0);
  const double* b = input(1);
  const bool isOne = instruction.lanes == Instruction::Lanes::First;
  const auto position = [&](std::size_t lane) {
    if (instruction.lanes == Instruction::Lanes::Scattered)
      return instruction.address + static_cast<std::ptrdiff_t>(a[lane]);
    return instruction.address + static_cast<std::ptrdiff_t>(*a) +
           static_cast<std::ptrdiff_t>(isOne ? 0 : lane);
  };
  double* const writable = instruction.area.space == Space::Tape ? registers_.tape : registers_.memory;
  switch (instruction.form) {
    case Form::Compute:
      computeLanes<Lanes>(instruction.operation, {a, b, input(2)}, result,
                          std::make_index_sequence<static_cast<std::size_t>(Operation::Select) + 1>());
      break;
    case Form::Primitive:
      for (std::size_t i = 0; i < Lanes; ++i)
        result[i] = compute(instruction.primitive, a[i], b[i], input(2)[i]);
      break;
    case Form::Function:
      for (std::size_t i = 0; i < Lanes; ++i)
        result[i] = isOne && i > 0 ? *result : instruction.function(a[i], b[i]);
      break;
    case Form::Load: {
      const double* from =
          instruction.area.space == Space::Constants ? resources_.constants.data() : writable;
      loadLanes<Lanes>(instruction.lanes, from + instruction.address, a, result);
      break;
    }
    case Form::Store:
      if (instruction.lanes == Instruction::Lanes::Pack) {
        std::memcpy(writable + position(0), b, Lanes * sizeof(double));
      } else {
        for (std::size_t i = 0; i < Lanes; ++i) writable[position(i)] = b[i];
      }
      break;
    case Form::Accumulate:
      for (std::size_t i = 0; i < Lanes; ++i) writable[position(i)] += b[i];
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

template <std::size_t Lanes>
[[gnu::flatten]] Outcome Machine::interpret(const Program& program) {
  double* const results = registers_.memory + firstSpare(resources_);
  for (Block::Label label = 0; label != Block::end;) {
    const Block& block = program.blocks[label];
    if (block.startsLoop && --registers_.fuel < 0 && !refuel()) return Outcome::Fault;
    registers_.tape -= block.pops;
    double* result = results;
    for (const Instruction& instruction : block.code) {
      if (!interpret<Lanes>(instruction, results, result)) return instruction.failure;
      result += Lanes;
    }
    registers_.tape += block.pushes;
    const bool holds =
        block.condition == none || std::ranges::any_of(std::span(results + Lanes * block.condition, Lanes),
                                                       [](double mask) { return std::signbit(mask); });
    label = holds ? block.yes : block.no;
  }
  return Outcome::Done;
}

Outcome Machine::interpret(const Program& program) {
  if (resources_.lanes == 1) return interpret<1>(program);
  return resources_.lanes == 4 ? interpret<4>(program) : interpret<8>(program);
}

}  // namespace credence::exec::scalar
