#include "core/stats/series.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/base/error.h"
#include "core/base/platform/memory.h"
#include "core/trace/series_reading.h"

namespace credence::stats {
namespace {

using trace::DrawSlice;

/// How many values a worker loads at once: 16 MB, whatever the size of the trace.
constexpr std::size_t valuesPerBlock = std::size_t{1} << 21U;
/// One quantity is held in memory whole.
constexpr std::size_t bytesPerDraw = 80;
constexpr std::size_t maxDraws = 100'000'000;

struct Block {
  trace::ElementRange range;
  std::size_t firstRow;
  bool isDone = false;
};

std::vector<Block> splitIntoBlocks(std::span<const trace::ElementRange> ranges, std::size_t width) {
  std::vector<Block> blocks;
  std::size_t row = 0;
  for (const auto& [variable, elements] : ranges) {
    for (std::size_t first = elements.first; first < elements.end(); first += width) {
      const std::size_t count = std::min(width, elements.end() - first);
      blocks.push_back({{variable, {first, count}}, row});
      row += count;
    }
  }
  return blocks;
}

}  // namespace

std::int64_t chainId(const trace::Trace& trace, std::size_t chain) {
  return chain < trace.chainIds.size() ? trace.chainIds[chain] : static_cast<std::int64_t>(chain);
}

std::vector<DrawSlice> equalSlices(const trace::Trace& trace, const trace::Selection& selection,
                                   std::vector<std::string>* warnings) {
  std::vector<DrawSlice> slices;
  std::vector<std::string> notes;
  for (const DrawSlice& slice : trace::selectDraws(trace.posterior(), selection)) {
    if (slice.count > 0) {
      slices.push_back(slice);
    } else {
      notes.push_back(fmt::format("chain {} has no draws{} and is left out", chainId(trace, slice.chain),
                                  slice.first > 0 ? " after the burn-in" : ""));
    }
  }
  if (slices.empty()) return slices;

  const auto [shortest, longest] = std::ranges::minmax(slices, {}, &DrawSlice::count);
  if (shortest.count < longest.count) {
    notes.push_back(fmt::format("the chains have from {} to {} draws; each is cut to its first {}",
                                shortest.count, longest.count, shortest.count));
  }
  if (shortest.count > maxDraws / slices.size())
    throw Error(fmt::format("statistics take at most {} draws over all chains; thin the trace", maxDraws));
  if (warnings != nullptr) warnings->insert(warnings->end(), notes.begin(), notes.end());
  for (DrawSlice& slice : slices) slice.count = shortest.count;
  return slices;
}

bool covers(const trace::Group& group, std::span<const DrawSlice> slices) {
  return std::ranges::all_of(slices, [&](const DrawSlice& slice) {
    return slice.chain < group.lengths.size() &&
           (slice.count == 0 || slice.draw(slice.count - 1) < group.lengths[slice.chain]);
  });
}

std::vector<double> readStatistic(const trace::Trace& trace, std::string_view name,
                                  std::span<const DrawSlice> slices) {
  const trace::Group* group = trace.find(trace::sampleStatsGroup);
  const trace::Variable* statistic = group != nullptr ? group->find(name) : nullptr;
  if (statistic == nullptr || statistic->size() == 0 || !covers(*group, slices)) return {};
  std::vector<double> values = trace::readSeries(*statistic, {0, 1}, slices);
  for (std::size_t sampler = 1; sampler < statistic->size(); ++sampler) {
    std::ranges::transform(values, trace::readSeries(*statistic, {sampler, 1}, slices), values.begin(),
                           [](double one, double other) { return std::fmax(one, other); });
  }
  return values;
}

std::size_t countElements(std::span<const trace::ElementRange> ranges) {
  std::size_t count = 0;
  for (const trace::ElementRange& range : ranges) count += range.elements.count;
  return count;
}

void forEachSeries(std::span<const trace::ElementRange> ranges, std::span<const DrawSlice> slices,
                   const WorkOptions& work, const std::function<void(const ElementSeries&)>& body) {
  const std::size_t rows = countElements(ranges);
  const std::size_t values = trace::countDraws(slices);
  if (rows == 0 || values == 0) return;

  // Several blocks for each worker, so that they finish together and progress moves.
  const std::size_t width = std::min(valuesPerBlock / values, rows / (8 * workerCount(rows, work)));
  std::vector<Block> blocks = splitIntoBlocks(ranges, std::max<std::size_t>(1, width));
  std::vector<std::vector<double>> buffers(workerCount(blocks.size(), work));
  std::mutex mutex;
  std::size_t firstOpen = 0;
  parallelFor(blocks.size(), {.threads = work.threads, .stop = work.stop},
              [&](std::size_t index, std::size_t worker) {
                const auto& [variable, elements] = blocks[index].range;
                std::vector<double>& series = buffers[worker];
                trace::readSeriesInto(series, *variable, elements, slices);
                // Decoding thousands of chunks leaves holes in the heaps: over 100 MB of them for a 2 GB
                // trace.
                if (series.size() > valuesPerBlock / 2) platform::releaseFreeMemory();
                for (std::size_t i = 0; i < elements.count; ++i) {
                  if (work.stop.stop_requested()) throw Cancelled();
                  body({blocks[index].firstRow + i, *variable, elements.first + i,
                        std::span(series).subspan(i * values, values), worker});
                }
                if (!work.progress) return;
                const std::scoped_lock lock(mutex);
                blocks[index].isDone = true;
                if (index != firstOpen) return;
                while (firstOpen < blocks.size() && blocks[firstOpen].isDone) ++firstOpen;
                work.progress(firstOpen < blocks.size() ? blocks[firstOpen].firstRow : rows, rows);
              });
}

std::size_t threadsWithin(std::size_t bytes, std::size_t draws) {
  // A block is read through a buffer of up to its own size.
  const std::size_t each = 2 * sizeof(double) * valuesPerBlock + bytesPerDraw * draws;
  return workerCount(std::max<std::size_t>(1, bytes / each), {});
}

}  // namespace credence::stats
