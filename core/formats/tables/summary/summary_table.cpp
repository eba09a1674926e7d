#include "core/formats/tables/summary/summary_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"

namespace credence::formats {
namespace {

using stats::Doubts;
using stats::Estimates;

std::string showLocation(double value, const Estimates& row) {
  const std::optional<int> decimals = decimalsOfLocations(row);
  if (!decimals || value == 0) return fmt::format("{:.6g}", value + 0.0);
  if (*decimals >= 0 && *decimals <= mostPlainDecimals) return formatRounded(value, *decimals);
  const int digits = static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1 + *decimals;
  return formatSignificant(value, std::clamp(digits, 3, 17));
}

template <int Digits>
std::string showSignificant(double value, const Estimates& /*row*/) {
  return formatSignificant(value, Digits);
}

template <int Decimals>
std::string showFixed(double value, const Estimates& /*row*/) {
  return fmt::format("{:.{}f}", value, Decimals);
}

bool isEstimate(const SummaryColumn& column) {
  return column.round == showLocation || column.figure == &Estimates::sd;
}

}  // namespace

std::optional<int> decimalsOfLocations(const Estimates& row) {
  // Heavy tails make the sd a poor measure of what must be told apart.
  const double spread = row.q95 > row.q5 ? std::min(row.sd, row.q95 - row.q5) : row.sd;
  if (!(spread > 0) || std::isinf(spread) || row.isConstant) return std::nullopt;
  return 2 - static_cast<int>(std::floor(std::log10(spread)));
}

std::optional<int> decimalsOfError(const Estimates& row) {
  // With heavy tails the mean's error may dwarf the interval, whose ends are known far better.
  const double error = row.q95 > row.q5 ? std::min(row.mcseMean, (row.q95 - row.q5) / 20) : row.mcseMean;
  if (!(error > 0) || std::isinf(error) || row.isConstant) return std::nullopt;
  return -static_cast<int>(std::floor(std::log10(error)));
}

std::string SummaryColumn::show(const Estimates& row) const {
  const double value = row.*figure;
  if (std::isnan(value)) return "-";
  return std::isinf(value) ? formatExact(value) : round(value, row) + (row.isCapped(figure) ? "+" : "");
}

std::vector<SummaryColumn> summaryColumns(stats::IntervalChoice interval) {
  const auto end = [&](std::string_view side, double probability,
                       double Estimates::*figure) -> SummaryColumn {
    if (interval.kind == stats::IntervalChoice::Kind::EqualTailed)
      return {fmt::format("q{:.6g}", 100 * probability), stats::percent(probability), figure, showLocation};
    return {fmt::format("hdi{:.6g}_{}", 100 * interval.level, side),
            fmt::format("{} {}", stats::describe(interval), side), figure, showLocation};
  };
  return {{"mean", "Mean", &Estimates::mean, showLocation, &Doubts::notFinite},
          {"sd", "SD", &Estimates::sd, showSignificant<3>},
          end("low", (1 - interval.level) / 2, &Estimates::lower),
          {"q50", "Median", &Estimates::q50, showLocation},
          end("high", (1 + interval.level) / 2, &Estimates::upper),
          {"mcse_mean", "MCSE", &Estimates::mcseMean, showSignificant<2>},
          {"mcse_sd", "MCSE of SD", &Estimates::mcseSd, showSignificant<2>},
          {"ess_bulk", "Bulk ESS", &Estimates::essBulk, showFixed<0>, &Doubts::essBulk},
          {"ess_tail", "Tail ESS", &Estimates::essTail, showFixed<0>, &Doubts::essTail},
          {"r_hat", "R-hat", &Estimates::rHat, showFixed<3>, &Doubts::rHat}};
}

ResultTable summaryTable(const stats::Summary& summary, const Names& names, Rounding rounding) {
  using Kind = ResultColumn::Kind;
  const std::vector<SummaryColumn> columns = summaryColumns(summary.interval);
  ResultTable table{
      .columns = {{"variable", "Quantity", Kind::Text}},
      .capNote = "An ESS with a + is capped at n log10 n for n draws, as a higher estimate is unstable."};
  for (const SummaryColumn& column : columns)
    table.columns.push_back(
        {column.name, column.heading, isEstimate(column) ? Kind::Estimate : Kind::Figure});
  for (const stats::SummaryRow& row : summary.rows) {
    std::vector<ResultCell>& cells = table.rows.emplace_back(1, textCell(names.of(row.label)));
    cells[0].exact = row.label;
    const std::optional<int> decimals = rounding == Rounding::Print ? decimalsOfError(row) : std::nullopt;
    const Doubts doubts = stats::doubtsAbout(row, summary.chains);
    for (const SummaryColumn& column : columns) {
      const double value = row.*column.figure;
      cells.push_back(decimals && isEstimate(column) ? fixedCell(value, *decimals)
                                                     : ResultCell{column.show(row), value});
      cells.back().isDoubtful = column.doubt != nullptr && doubts.*column.doubt;
    }
  }
  return styled(std::move(table), {});
}

}  // namespace credence::formats
