#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/trace.h"

namespace credence::trace {

/// What a user asks to see of a group.
struct Selection {
  std::size_t burn = 0;               ///< Draws dropped from the start of each chain.
  std::size_t thin = 1;               ///< Of the rest, the first and every thin-th after it are kept.
  std::vector<std::size_t> chains{};  ///< Positions; empty means all.
  /// Empty means all. Each matches whole names (`theta`) or whole labels (`theta[1,*]`); see matchesPattern.
  std::vector<std::string> patterns{};
};

/// Evenly spaced draws of one chain.
struct DrawSlice {
  std::size_t chain = 0;
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t step = 1;

  /// The position in the chain of the slice's i-th draw.
  [[nodiscard]] std::size_t draw(std::size_t i) const { return first + i * step; }
};

/// One slice for each selected chain, of that chain's own length, which may be 0.
std::vector<DrawSlice> selectDraws(const Group& group, const Selection& selection);

std::size_t countDraws(std::span<const DrawSlice> slices);

/// Some elements of one variable. It points into the group that it came from.
struct ElementRange {
  const Variable* variable = nullptr;
  array::Range elements{};
};

/// The elements that match any of the patterns, in the group's order.
std::vector<ElementRange> selectElements(const Group& group, std::span<const std::string> patterns);

/// `*` stands for any text and `?` for one character; everything else, brackets included, stands for itself.
bool matchesPattern(std::string_view pattern, std::string_view text);

/// One element along one chain.
std::vector<double> readSeries(const Variable& variable, std::size_t element, const DrawSlice& slice);

/// Several elements along several chains, indexed [element][slice][draw] with nothing between the slices.
std::vector<double> readSeries(const Variable& variable, array::Range elements,
                               std::span<const DrawSlice> slices);

/// For each draw of the slices, one slice after another, whether any sampler diverged. Empty if the trace
/// does not record it for those draws.
std::optional<std::vector<bool>> readDivergences(const Trace& trace, std::span<const DrawSlice> slices);

}  // namespace credence::trace
