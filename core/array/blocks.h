#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "core/array/box.h"
#include "core/array/dataset.h"
#include "core/base/parallel.h"

// Cutting a pass over a large dataset into blocks that are cheap to read and fit in memory.
namespace credence::array {

/// What the receiver of the blocks wants of them.
struct BlockNeeds {
  std::size_t itemSize = 1;
  Shape unit{};  ///< Blocks are whole multiples of this. Empty for single elements.
  /// Set if blocks go straight into a file in which the first axis, or else the last, varies fastest.
  std::optional<bool> firstAxisFastest{};
};

/// The blocks depend on the arguments alone, so a result never depends on the number of threads.
Grid planBlocks(const DatasetInfo& source, const BlockNeeds& needs);

/// The largest box of at most `mostElements` that is one stretch in C order.
Shape leadingBox(const Shape& shape, std::size_t mostElements);

/// Chunks of about 1 MiB that hold whole rows where they fit, and waste little at the edges.
Shape suggestChunks(const Shape& shape, std::size_t itemSize);

/// Has fewer threads where all of them together would take too much memory.
WorkOptions withinMemory(WorkOptions work, std::size_t bytesPerWorker);

/// Reports progress as one stretch, from `start` to `end`, of a whole that is 1.
WorkOptions partOf(const WorkOptions& work, double start, double end);

/// Like parallelFor, but each `make` is followed by a `use` on the same thread, and those run one at a time
/// in the order of their indices.
void parallelInOrder(std::size_t count, const WorkOptions& work,
                     const std::function<void(std::size_t index, std::size_t worker)>& make,
                     const std::function<void(std::size_t index, std::size_t worker)>& use);

}  // namespace credence::array
