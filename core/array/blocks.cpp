#include "core/array/blocks.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

namespace credence::array {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
/// Large enough to hide the cost of a call, and small enough to stay in the processor's cache.
constexpr std::size_t usualBlock = mebibyte;
constexpr std::size_t largestBlock = 16 * mebibyte;
/// Shorter reads and writes are dominated by the call to the system.
constexpr std::size_t usualRun = 32 * 1024;
constexpr std::size_t memoryForWorkers = 128 * mebibyte;

class BlockPlan {
public:
  BlockPlan(const Shape& shape, const BlockNeeds& needs)
      : shape_(shape),
        itemSize_(needs.itemSize),
        unit_(needs.unit.empty() ? Shape(shape.size(), 1) : needs.unit),
        block_(unit_) {}

  [[nodiscard]] const Shape& block() const { return block_; }
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = itemSize_;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) total *= std::min(block_[axis], shape_[axis]);
    return total;
  }

  /// So that a stored chunk is decoded once, and not once for each block inside it.
  void cover(const Shape& chunks) {
    for (std::size_t axis = chunks.size(); axis-- > 0;) {
      const std::size_t wanted = divideRoundingUp(std::min(chunks[axis], shape_[axis]), unit_[axis]);
      block_[axis] *= std::clamp<std::size_t>(largestBlock / bytes(), 1, wanted);
    }
  }

  /// The bytes that lie together in a file of this order.
  [[nodiscard]] std::size_t run(bool firstAxisFastest) const {
    std::size_t length = itemSize_;
    for (std::size_t place = 0; place < shape_.size(); ++place) {
      const std::size_t axis = axisAt(place, firstAxisFastest);
      length *= std::min(block_[axis], shape_[axis]);
      if (block_[axis] < shape_[axis]) break;
    }
    return length;
  }

  /// Doubles the fastest axis that is not yet whole. False if there is none.
  bool grow(bool firstAxisFastest) {
    for (std::size_t place = 0; place < shape_.size(); ++place) {
      const std::size_t axis = axisAt(place, firstAxisFastest);
      if (block_[axis] >= shape_[axis]) continue;
      block_[axis] *= 2;
      return true;
    }
    return false;
  }

private:
  [[nodiscard]] std::size_t axisAt(std::size_t place, bool firstAxisFastest) const {
    return firstAxisFastest ? place : shape_.size() - 1 - place;
  }

  const Shape& shape_;
  std::size_t itemSize_;
  Shape unit_;
  Shape block_;
};

}  // namespace

Grid planBlocks(const DatasetInfo& source, const BlockNeeds& needs) {
  BlockPlan plan(source.shape, needs);
  if (elementCount(source.shape) == 0) return {source.shape, plan.block()};
  plan.cover(source.chunks);
  const bool reading = source.firstAxisFastest;
  const bool writing = needs.firstAxisFastest.value_or(reading);
  while (2 * plan.bytes() <= largestBlock) {
    const std::size_t read = source.chunks.empty() ? plan.run(reading) : usualRun;
    const std::size_t written = needs.firstAxisFastest ? plan.run(writing) : usualRun;
    if (plan.bytes() > usualBlock / 2 && std::min(read, written) >= usualRun) break;
    if (!plan.grow(read < written ? reading : writing)) break;
  }
  return {source.shape, plan.block()};
}

Shape leadingBox(const Shape& shape, std::size_t mostElements) {
  Shape box(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    box[axis] = std::max<std::size_t>(1, std::min(shape[axis], mostElements));
    if (box[axis] < shape[axis]) break;
    mostElements /= box[axis];
  }
  return box;
}

Shape suggestChunks(const Shape& shape, std::size_t itemSize) {
  Shape chunks = leadingBox(shape, mebibyte / itemSize);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 0)
      chunks[axis] = divideRoundingUp(shape[axis], divideRoundingUp(shape[axis], chunks[axis]));
  }
  return chunks;
}

WorkOptions withinMemory(WorkOptions work, std::size_t bytesPerWorker) {
  work.threads = workerCount(memoryForWorkers / std::max<std::size_t>(bytesPerWorker, 1), work);
  return work;
}

WorkOptions partOf(const WorkOptions& work, double start, double end) {
  constexpr std::size_t steps = 1'000'000;
  WorkOptions part = work;
  if (!work.progress) return part;
  part.progress = [whole = work.progress, start, end](std::size_t done, std::size_t total) {
    const double share = total == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total);
    whole(static_cast<std::size_t>((share < 1 ? start + share * (end - start) : end) * steps), steps);
  };
  return part;
}

void parallelInOrder(std::size_t count, const WorkOptions& work,
                     const std::function<void(std::size_t, std::size_t)>& make,
                     const std::function<void(std::size_t, std::size_t)>& use) {
  // parallelFor may take an index and then stop without running it, which would leave the next one waiting.
  std::atomic<std::size_t> tickets{0};
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t turn = 0;
  bool failed = false;
  parallelFor(count, work, [&](std::size_t, std::size_t worker) {
    const std::size_t index = tickets++;
    try {
      make(index, worker);
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return failed || turn == index; });
      if (failed) return;
      use(index, worker);
      ++turn;
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failed = true;
      changed.notify_all();
      throw;
    }
    changed.notify_all();
  });
}

}  // namespace credence::array
