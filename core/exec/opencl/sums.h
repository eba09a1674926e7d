#pragma once

#include <cstdint>
#include <vector>

namespace credence::exec::opencl {

/// Adds shares up in trees whose shape is fixed here, with a launch for each level. No work item reads what
/// another writes in the same launch, so there are no atomics and no barriers.
struct Sums {
  /// One work item's task: `count` places from `first` on, `step` apart. A `uint4` on the device.
  struct Chunk {
    std::uint32_t first;
    std::uint32_t step;
    std::uint32_t count;
    std::uint32_t to;
  };

  /// Its arguments are the chunks, the members, the shares, and as `uint` a level's first chunk, its number
  /// of chunks and the number of chains.
  static const char* const source;
  static constexpr const char* name = "addShares";

  /// Sum i goes to place i. It is of the places in a list of members, from `starts[i]` up to `starts[i + 1]`.
  /// The places from `firstFree` on are for partial sums.
  Sums(const std::vector<std::uint32_t>& starts, std::size_t firstFree);

  std::vector<Chunk> chunks;        ///< Those of the first level go through the list of members.
  std::vector<std::size_t> levels;  ///< The first chunk of each, and then the end.
  std::size_t places;               ///< With the partial sums.
};

}  // namespace credence::exec::opencl
