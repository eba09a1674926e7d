#include "core/passes/discrete/thresholds.h"

#include <cmath>

#include "core/ir/arrange.h"
#include "core/ir/reduce.h"

namespace credence::passes::discrete {
namespace {

using ir::Cell;
using ir::Value;

Threshold thresholdOf(ir::Cells row) {
  const auto change = std::ranges::find_if(row, [&](Cell cell) { return cell != row.front(); });
  return {row.front(), row.back(), static_cast<std::size_t>(change - row.begin())};
}

/// The sum of each group. Groups that are alike become one node, so data with few values cost little.
Value sumsOf(std::span<const std::vector<Cell>> groups, ir::Recorder& recorder) {
  Value sums(ir::Kind::Vector, {groups.size()}, 1, &recorder);
  std::ranges::transform(groups, sums.write().begin(), [&](const std::vector<Cell>& group) {
    return ir::sumOfCells(ir::vectorOfCells(group, &recorder)).at(0);
  });
  return sums;
}

}  // namespace

bool hasThresholds(ir::Cells table, std::size_t states) {
  const auto isFinite = [](Cell cell) { return cell.isReference() || std::isfinite(cell.number()); };
  for (std::size_t first = 0; first < table.size(); first += states) {
    const ir::Cells row = table.subspan(first, states);
    const Threshold threshold = thresholdOf(row);
    const auto isAbove = [&](Cell cell) { return cell == threshold.above; };
    if (!isFinite(threshold.below) || !isFinite(threshold.above) ||
        !std::ranges::all_of(row.subspan(threshold.state), isAbove))
      return false;
  }
  return true;
}

void sumThresholds(std::span<const Threshold> terms, ir::Recorder& recorder, std::span<Cell> sum) {
  std::vector<std::vector<Cell>> starting(sum.size());
  std::vector<std::vector<Cell>> ending(sum.size());
  for (const Threshold& term : terms) {
    ending[term.state - 1].push_back(term.below);
    if (term.state < sum.size()) starting[term.state].push_back(term.above);
  }
  // One total from each end, since taking terms back out of a single one would cancel.
  const Value total =
      ir::cumulativeSum(sumsOf(starting, recorder)) + ir::cumulativeSum(sumsOf(ending, recorder), true);
  std::ranges::copy(total.cells(), sum.begin());
}

void sumThresholds(std::span<const ir::Cells> tables, std::size_t states, ir::Recorder& recorder,
                   std::span<Cell> sum) {
  std::vector<Threshold> terms(tables.size());
  for (std::size_t first = 0; first < sum.size(); first += states) {
    std::ranges::transform(tables, terms.begin(),
                           [&](ir::Cells table) { return thresholdOf(table.subspan(first, states)); });
    sumThresholds(terms, recorder, sum.subspan(first, states));
  }
}

}  // namespace credence::passes::discrete
