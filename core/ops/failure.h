#pragma once

// What a traced operation throws. The interpreter adds the place in the program.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/error.h"

namespace credence::ops {

/// A value outside its domain. It rejects the point.
class Rejection : public Error {
public:
  using Error::Error;
};

/// A bad size or index, which ends the run.
class Misuse : public Error {
public:
  using Error::Error;
};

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
};

}  // namespace credence::ops
