#pragma once

// The scalar program: blocks of arithmetic on doubles, with loads, stores, calls and jumps.

#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <vector>

#include "core/ops/symbol.h"

namespace credence::exec::scalar {

/// The result of an instruction, by its position in its block. Only memory carries one to another block.
using Id = ops::SymbolWriter::Id;
inline constexpr Id none = ops::SymbolWriter::none;

/// The mask that is set.
inline constexpr double allLanes = std::bit_cast<double>(~std::uint64_t{0});

enum class Outcome : std::uint8_t { Done, Rejected, Fault };

enum class Space : std::uint8_t {
  Memory,
  Constants,  ///< Which all threads share.
  Tape,       ///< Counted from its top. It holds what the adjoint needs of each block that ran.
};

/// Part of a space. A computed address stays within its area, and areas do not overlap.
struct Area {
  Space space = Space::Memory;
  std::int32_t first = 0;
  std::int32_t size = 1;
};

/// What processors do in one step, and formulas do not ask for by name.
enum class Primitive : std::uint8_t {
  MultiplyAdd,  ///< Rounded once.
  Minimum,      ///< These two give the second input unless the first is beyond it.
  Maximum,
  AddBits,
  ShiftUp,  ///< From the lowest bits to those of the exponent.
  ShiftDown,
  Floor,
  Ceiling,
  Truncate,
};

/// Its result has a number for each lane of the program.
struct Instruction {
  enum class Form : std::uint8_t {
    Compute,
    Primitive,
    Function,    ///< `function` of the first two inputs.
    Load,        ///< From `address`, plus the first input if there is one.
    Store,       ///< The second input, to the same.
    Accumulate,  ///< Adds it there, lane after lane.
    Call,        ///< Of `calls[address]`, which may read and write `area`.
    Check,       ///< Ends with `failure` unless the first input is at most the second in every lane.
  };

  /// Of a function, a load or a store.
  enum class Lanes : std::uint8_t {
    First,      ///< One number stands for all.
    Pack,       ///< Side by side, from where the first lane points.
    Scattered,  ///< Each where it points.
  };

  Form form = Form::Compute;
  ops::Operation operation{};
  Primitive primitive{};
  Outcome failure = Outcome::Done;
  Lanes lanes = Lanes::First;
  std::array<Id, 3> inputs{none, none, none};
  std::int32_t address = 0;
  Area area{};
  ops::ScalarFunction function = nullptr;
};

struct Block {
  using Label = std::uint32_t;
  static constexpr Label end = ~Label{0};

  std::vector<Instruction> code{};
  Id condition = none;  ///< A mask. If it is set in any lane, or there is none, `yes` is next.
  Label yes = end;
  Label no = end;
  std::int32_t pops = 0;    ///< Off the tape, before the code.
  std::int32_t pushes = 0;  ///< After it.
  bool startsLoop = false;  ///< The tape may grow here, and the run may be cancelled.
};

/// What a function and its adjoint have in common.
struct Resources {
  using Call = std::function<double(double* area)>;

  std::vector<double> constants;
  std::vector<Call> calls;
  std::size_t lanes = 1;
  std::size_t memorySize = 0;
  std::size_t longestBlock = 0;
};

struct Program {
  std::shared_ptr<const Resources> resources;
  std::vector<Block> blocks;  ///< It starts at the first.
};

double compute(ops::Operation operation, double a, double b, double c);
double compute(Primitive primitive, double a, double b, double c);

/// A program has 1 lane, 4, or this many.
std::size_t widestLanes();

}  // namespace credence::exec::scalar
