#include "core/trace/series_reading.h"

#include <algorithm>

#include "core/base/error.h"

namespace credence::trace {
namespace {

/// The most values that one read brings in. It bounds memory when thinning discards most of them.
constexpr std::size_t valuesPerRead = std::size_t{1} << 16U;

}  // namespace

void readSeriesInto(std::vector<double>& series, const Variable& variable, array::Range elements,
                    std::span<const DrawSlice> slices) {
  CREDENCE_ASSERT(variable.source && elements.end() <= variable.size());
  const std::size_t total = countDraws(slices);
  series.resize(elements.count * total);
  if (series.empty()) return;

  std::vector<double> rows;
  std::size_t written = 0;
  for (const DrawSlice& slice : slices) {
    const std::size_t batch = std::max<std::size_t>(1, valuesPerRead / elements.count / slice.step);
    for (std::size_t start = 0; start < slice.count; start += batch) {
      const std::size_t count = std::min(batch, slice.count - start);
      const array::Range draws{slice.draw(start), (count - 1) * slice.step + 1};
      rows.resize(draws.count * elements.count);
      variable.source->read(slice.chain, draws, elements, rows);
      for (std::size_t element = 0; element < elements.count; ++element) {
        double* out = series.data() + element * total + written;
        for (std::size_t i = 0; i < count; ++i) out[i] = rows[i * slice.step * elements.count + element];
      }
      written += count;
    }
  }
}

}  // namespace credence::trace
