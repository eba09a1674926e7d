#pragma once

// What machine code can keep in registers within a block, and what makes it give them up.

#include <cstdint>
#include <vector>

#include "core/exec/scalar/program.h"

namespace credence::exec::scalar {

/// In place of a call's address. A uniform draw is written out, and so keeps every register.
inline constexpr std::int32_t uniformDraw = -1;
inline constexpr std::int32_t normalDraw = -2;

/// Gives those addresses to the calls that make a standard draw.
void markDraws(Program& program);

bool isDraw(const Instruction& one);
bool isCall(const Instruction& one);
/// A load or a store whose address in memory is known.
bool isFixedAccess(const Instruction& one);

/// The stores by which a block that repeats itself hands values from pass to pass. By way of memory, that
/// takes as long as the arithmetic of a short recurrence. None if the block calls anything.
std::vector<const Instruction*> carriedStoresOf(const Block& block);

/// One of the six mask registers from `first` on for each comparison that can stay in one: it only selects or
/// branches, before any call. The other instructions have 0.
std::vector<std::uint8_t> maskRegistersOf(const Block& block, std::size_t first);

}  // namespace credence::exec::scalar
