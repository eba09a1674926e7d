#include "core/stats/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace credence::stats {
namespace {

using trace::DrawSlice;

/// How many values a worker loads at once: 16 MB, whatever the size of the trace.
constexpr std::size_t valuesPerBlock = std::size_t{1} << 21U;
/// One quantity is held in memory whole, at about 80 bytes a draw.
constexpr std::size_t maxDraws = 100'000'000;
constexpr std::size_t maxRows = 20'000'000;

struct Block {
  trace::ElementRange range;
  std::size_t firstRow;
};

/// The selected chains that have draws, cut to the shortest.
std::vector<DrawSlice> equalSlices(const trace::Trace& trace, const trace::Selection& selection,
                                   std::vector<std::string>& warnings) {
  std::vector<DrawSlice> slices;
  std::vector<std::string> emptyChains;
  for (const DrawSlice& slice : trace::selectDraws(trace.posterior(), selection)) {
    if (slice.count > 0) {
      slices.push_back(slice);
      continue;
    }
    const bool hasId = slice.chain < trace.chainIds.size();
    emptyChains.push_back(
        fmt::format("chain {} has no draws{} and is left out",
                    hasId ? trace.chainIds[slice.chain] : static_cast<std::int64_t>(slice.chain),
                    slice.first > 0 ? " after the burn-in" : ""));
  }
  if (slices.empty()) return slices;
  warnings.insert(warnings.end(), emptyChains.begin(), emptyChains.end());

  const auto [shortest, longest] = std::ranges::minmax(slices, {}, &DrawSlice::count);
  if (shortest.count < longest.count) {
    warnings.push_back(fmt::format("the chains have from {} to {} draws; each is cut to its first {}",
                                   shortest.count, longest.count, shortest.count));
  }
  for (DrawSlice& slice : slices) slice.count = shortest.count;
  return slices;
}

std::optional<std::size_t> countDivergences(const trace::Trace& trace, std::span<const DrawSlice> slices) {
  const trace::Group* statistics = trace.find(trace::sampleStatsGroup);
  const trace::Variable* diverging =
      statistics != nullptr ? statistics->find(trace::divergingStatistic) : nullptr;
  if (diverging == nullptr || diverging->size() != 1) return std::nullopt;
  for (const DrawSlice& slice : slices) {
    const auto& lengths = statistics->lengths;
    if (slice.chain >= lengths.size() || slice.draw(slice.count - 1) >= lengths[slice.chain])
      return std::nullopt;
  }
  const auto flags = trace::readSeries(*diverging, {0, 1}, slices);
  return static_cast<std::size_t>(std::ranges::count_if(flags, [](double flag) { return flag > 0; }));
}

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

void addRows(std::span<const trace::ElementRange> ranges, std::span<const DrawSlice> slices,
             const WorkOptions& work, Summary& summary) {
  std::size_t rows = 0;
  for (const trace::ElementRange& range : ranges) rows += range.elements.count;
  if (rows > maxRows) {
    throw Error(fmt::format("a summary holds at most {} quantities, and {} are selected", maxRows, rows));
  }
  summary.rows.resize(rows);

  // Several blocks for each worker, so that they finish together and progress moves.
  const std::size_t values = summary.chains * summary.draws;
  const std::size_t workers = workerCount(rows, work);
  const auto blocks = splitIntoBlocks(
      ranges, std::max<std::size_t>(1, std::min(valuesPerBlock / values, rows / (8 * workers))));
  std::vector<std::optional<Estimator>> estimators(workers);

  parallelFor(blocks.size(), work, [&](std::size_t index, std::size_t worker) {
    const auto& [variable, elements] = blocks[index].range;
    std::optional<Estimator>& estimator = estimators[worker];
    if (!estimator) estimator.emplace(summary.chains, summary.draws);
    const std::vector<double> series = trace::readSeries(*variable, elements, slices);
    const array::Shape shape = variable->shape();
    for (std::size_t i = 0; i < elements.count; ++i) {
      if (work.stop.stop_requested()) throw Cancelled();
      const std::size_t element = elements.first + i;
      summary.rows[blocks[index].firstRow + i] = {(*estimator)(std::span(series).subspan(i * values, values)),
                                                  variable->name, array::unflatten(element, shape),
                                                  variable->label(element), element};
    }
  });
}

}  // namespace

Summary summarize(const trace::Trace& trace, const trace::Selection& selection, const WorkOptions& work) {
  Summary summary;
  const trace::Group& posterior = trace.posterior();
  const std::vector<DrawSlice> slices = equalSlices(trace, selection, summary.warnings);
  if (slices.empty()) return summary;
  summary.chains = slices.size();
  summary.draws = slices.front().count;
  if (summary.draws > maxDraws / summary.chains) {
    throw Error(fmt::format("a summary takes at most {} draws over all chains; thin the trace", maxDraws));
  }
  summary.divergences = countDivergences(trace, slices);

  for (const std::string& pattern : selection.patterns) {
    if (trace::selectElements(posterior, std::span(&pattern, 1)).empty()) {
      summary.warnings.push_back(fmt::format("no variable matches '{}'", printable(pattern)));
    }
  }
  addRows(trace::selectElements(posterior, selection.patterns), slices, work, summary);
  return summary;
}

}  // namespace credence::stats
