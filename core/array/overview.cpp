#include "core/array/overview.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/array/blocks.h"

namespace credence::array {
namespace {

/// Calls `use` from several threads, with a block and its values.
void forEachBlock(const Dataset& source, const WorkOptions& work,
                  const std::function<void(const Region&, std::span<const double>)>& use) {
  const Grid blocks = planBlocks(source.info(), {sizeof(double)});
  if (blocks.size() == 0) return;
  parallelFor(blocks.size(), withinMemory(work, 3 * sizeof(double) * elementCount(shapeOf(blocks.region(0)))),
              [&](std::size_t number, std::size_t) {
                const Region block = blocks.region(number);
                use(block, source.read(block).toDoubles());
              });
}

Extent extentOf(std::span<const double> values) {
  Extent extent;
  for (const double value : values) {
    if (std::isfinite(value)) extent.merge({1, value, value, value});
  }
  return extent;
}

}  // namespace

void Extent::merge(const Extent& other) {
  count += other.count;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  sum += other.sum;
}

double Extent::mean() const {
  // The sum may have overflowed.
  return count > 0 ? std::clamp(sum / static_cast<double>(count), least, most)
                   : std::numeric_limits<double>::quiet_NaN();
}

Cells poolCells(const Dataset& source, std::size_t rowLength, std::size_t mostRows, std::size_t mostColumns,
                const WorkOptions& work) {
  const std::size_t total = elementCount(source.shape());
  if (total == 0) return {};
  Cells pooled{.rowsPerCell = divideRoundingUp(total / rowLength, mostRows),
               .columnsPerCell = divideRoundingUp(rowLength, mostColumns)};
  pooled.rows = divideRoundingUp(total / rowLength, pooled.rowsPerCell);
  pooled.columns = divideRoundingUp(rowLength, pooled.columnsPerCell);
  pooled.cells.resize(pooled.rows * pooled.columns);

  const Strides strides = stridesOf(source.shape(), 1);
  std::mutex mutex;
  forEachBlock(source, work, [&](const Region& block, std::span<const double> values) {
    Shape box = shapeOf(block);
    const Strides inBlock = stridesOf(box, 1);
    const std::size_t run = takeRun(box, strides, 1);
    const std::size_t corner = offsetOf(cornerOf(block), strides);
    std::vector<std::pair<std::size_t, Extent>> found;
    forEachElement(box, inBlock, strides, [&](std::size_t start, std::size_t offset) {
      for (std::size_t done = 0, length = 0; done < run; done += length) {
        const std::size_t row = (corner + offset + done) / rowLength;
        const std::size_t column = (corner + offset + done) % rowLength;
        length = std::min(
            {run - done, rowLength - column, pooled.columnsPerCell - column % pooled.columnsPerCell});
        found.emplace_back(row / pooled.rowsPerCell * pooled.columns + column / pooled.columnsPerCell,
                           extentOf(values.subspan(start + done, length)));
      }
    });
    const std::scoped_lock lock(mutex);
    for (const auto& [cell, extent] : found) pooled.cells[cell].merge(extent);
  });
  return pooled;
}

Histogram histogram(const Dataset& source, const WorkOptions& work) {
  const std::size_t total = elementCount(source.shape());
  if (total == 0) return {};
  const Extent all = poolCells(source, total, 1, 1, partOf(work, 0, 0.5)).cells.front();
  Histogram result{.leftOut = total - all.count};
  if (all.count == 0) return result;

  double bins = std::clamp(std::ceil(2 * std::cbrt(static_cast<double>(all.count))), 10.0, 100.0);
  result.start = all.least;
  result.width = all.most / bins - all.least / bins;
  if (!isFloating(source.dtype()) || result.width == 0) {
    const double span = all.most - all.least + 1;
    result.start -= 0.5;
    result.width = span <= 50 ? 1 : std::ceil(span / bins);
    bins = std::ceil(span / result.width);
  }
  result.counts.resize(static_cast<std::size_t>(bins));
  std::mutex mutex;
  forEachBlock(source, partOf(work, 0.5, 1), [&](const Region&, std::span<const double> values) {
    std::vector<std::size_t> counts(result.counts.size());
    for (const double value : values) {
      // Halved, so that the distance between two large values does not overflow.
      const double bin = (value / 2 - result.start / 2) / result.width * 2;
      if (std::isfinite(value)) ++counts[static_cast<std::size_t>(std::clamp(bin, 0.0, bins - 1))];
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t bin = 0; bin < counts.size(); ++bin) result.counts[bin] += counts[bin];
  });
  return result;
}

}  // namespace credence::array
