#pragma once

#include <cstddef>

/// Far above what real programs need. They bound the stack and the time that any text can take.
namespace credence::lang::limits {

inline constexpr std::size_t sourceBytes = std::size_t{4} << 20U;
/// Brackets, operators and statements inside one another. Each `else if` is inside the `if` before it.
inline constexpr int nesting = 250;
/// A sum of n terms is n deep.
inline constexpr int chain = 1000;
inline constexpr std::size_t overloads = 100;
inline constexpr std::size_t includes = 250;
inline constexpr int errors = 20;
inline constexpr int warnings = 100;

}  // namespace credence::lang::limits
