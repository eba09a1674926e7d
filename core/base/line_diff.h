#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace credence {

struct DiffLine {
  enum class Kind : std::uint8_t { Kept, Removed, Added };

  Kind kind = Kind::Kept;
  std::string text{};

  bool operator==(const DiffLine&) const = default;
};

/// Beyond this many pairs of lines between the first change and the last, all of them count as changed.
inline constexpr std::size_t mostDiffPairs = 16'000'000;

/// The lines of both texts in order, with as many kept as can be. Removed lines come before added ones.
std::vector<DiffLine> diffLines(std::string_view before, std::string_view after);

}  // namespace credence
