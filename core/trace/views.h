#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/trace/selection.h"

// Parts of a trace as traces of their own. They share its storage and copy no draws.
namespace credence::trace {

/// The selected chains and draws of the posterior and of the groups that follow it, and the posterior's
/// variables that match. Where only some elements match, the smallest grid that holds them is kept, with
/// their labels. Warm-up stays only if no draw is dropped. Throws Error if no variable matches.
Trace subset(const Trace& trace, const Selection& selection);

/// Draws as Python's `start:stop:step` picks them: a negative position counts from each chain's end.
struct Slice {
  std::int64_t start = 0;
  std::optional<std::int64_t> stop{};
  std::size_t step = 1;
};

Trace slice(const Trace& trace, const Slice& draws);

/// A group whose chain i is `slices[i]` of `group`.
Group withDraws(const Group& group, std::span<const DrawSlice> slices);

/// Moves the first `warmup[chain]` draws of every group that follows the posterior into warm-up groups.
void splitOffWarmup(Trace& trace, std::span<const std::size_t> warmup);

/// Drops the trailing draws of each chain in which every floating variable of the posterior is NaN, and
/// says so in the trace's warnings. It reads a few values of a trace that has none.
void trimPadding(Trace& trace);

/// One variable's value at one draw.
struct PointValue {
  array::Shape shape{};
  std::vector<double> values{};  ///< In C order.

  bool operator==(const PointValue&) const = default;
};

using Point = std::map<std::string, PointValue, std::less<>>;

/// Every variable of the group at one draw; a negative `draw` counts from the end of the chain.
Point pointAt(const Group& group, std::size_t chain, std::int64_t draw);

}  // namespace credence::trace
