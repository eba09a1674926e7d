#pragma once

// What a traced operation throws to have the interpreter trace it in another way.

#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

namespace credence::ir {

/// The rows of a vectorised loop need different control flow or shapes. Rows with equal keys agree.
struct RowsDiverge : std::exception {
  explicit RowsDiverge(std::vector<std::int64_t> rowKeys) : keys(std::move(rowKeys)) {}
  std::vector<std::int64_t> keys;
};

/// The rows of a vectorised loop cannot, or should not, run together.
struct NeedsUnrolling : std::exception {
  explicit NeedsUnrolling(const char* why) : reason(why) {}
  const char* reason;
};

/// The program decides something by a parameter's value, so it can only be traced at a point.
struct NeedsPoint : std::exception {
  std::optional<std::uint32_t> origin{};  ///< Where in the program's text.
  bool hasSite = false;                   ///< A loop or a function around it will be compiled next time.
};

}  // namespace credence::ir
