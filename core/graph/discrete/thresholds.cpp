#include "core/graph/discrete/thresholds.h"

#include <cmath>

#include "core/ops/reduce.h"

namespace credence::graph::discrete {
namespace {

using ops::Cell;
using ops::Value;

struct Threshold {
  explicit Threshold(ops::Cells row)
      : below(row.front()),
        above(row.back()),
        state(std::ranges::find_if(row, [&](Cell cell) { return cell != row.front(); }) - row.begin()) {}

  Cell below;
  Cell above;
  std::size_t state;  ///< The first that has `above`; one past the last if the row never changes.
};

template <class CellAt>
Value vectorOf(std::size_t size, ops::Recorder& recorder, CellAt cellAt) {
  Value vector(ops::Kind::Vector, {size}, 1, &recorder);
  const std::span<Cell> cells = vector.write();
  for (std::size_t i = 0; i < size; ++i) cells[i] = cellAt(i);
  return vector;
}

}  // namespace

bool hasThresholds(ops::Cells table, std::size_t states) {
  const auto isFinite = [](Cell cell) { return cell.isReference() || std::isfinite(cell.number()); };
  for (std::size_t first = 0; first < table.size(); first += states) {
    const ops::Cells row = table.subspan(first, states);
    const Threshold threshold(row);
    const auto isAbove = [&](Cell cell) { return cell == threshold.above; };
    if (!isFinite(threshold.below) || !isFinite(threshold.above) ||
        !std::ranges::all_of(row.subspan(threshold.state), isAbove))
      return false;
  }
  return true;
}

void sumThresholds(std::span<const ops::Cells> tables, std::size_t states, ops::Recorder& recorder,
                   std::span<Cell> sum) {
  const std::size_t count = tables.size();
  std::vector<Threshold> terms;
  std::vector<std::size_t> passed(states);
  for (std::size_t first = 0; first < sum.size(); first += states) {
    terms.clear();
    for (const ops::Cells table : tables) terms.emplace_back(table.subspan(first, states));
    std::ranges::stable_sort(terms, {}, &Threshold::state);
    for (std::size_t state = 0; state < states; ++state)
      passed[state] = std::ranges::upper_bound(terms, state, {}, &Threshold::state) - terms.begin();

    // One total from each end, since taking terms back out of a single one would cancel.
    const Value above = ops::cumulativeSum(vectorOf(count, recorder, [&](auto i) { return terms[i].above; }));
    const Value below =
        ops::cumulativeSum(vectorOf(count, recorder, [&](auto i) { return terms[i].below; }), true);
    const auto ofPassed = [&](std::size_t k) { return passed[k] > 0 ? above.at(passed[k] - 1) : Cell(0.0); };
    const auto ofOthers = [&](std::size_t k) { return passed[k] < count ? below.at(passed[k]) : Cell(0.0); };
    const Value total = vectorOf(states, recorder, ofPassed) + vectorOf(states, recorder, ofOthers);
    std::ranges::copy(total.cells(), sum.subspan(first).begin());
  }
}

}  // namespace credence::graph::discrete
