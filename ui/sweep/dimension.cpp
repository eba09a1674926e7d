#include "ui/sweep/dimension.h"

#include <algorithm>
#include <cmath>

#include "ui/common/text.h"
#include "ui/sweep/trial_table.h"

namespace credence::ui {
namespace {

using sweep::Cell;

constexpr std::size_t mostNumberLevels = 24;
constexpr std::size_t mostTextLevels = 200;
constexpr int mostBins = 20;
/// Positive values that span more than this factor get a logarithmic axis, if they crowd its lower end.
constexpr double leastLogSpan = 20;

}  // namespace

Dimension::Dimension(const sweep::Results& results, std::size_t column, const sweep::Rows& rows)
    : column_(column),
      name_(fromUtf8(results.columns.at(column).name)),
      isNumeric_(results.columns[column].isNumeric),
      low_(INFINITY),
      high_(-INFINITY) {
  const std::size_t mostLevels = isNumeric_ ? mostNumberLevels + 1 : mostTextLevels;
  double sum = 0;
  double count = 0;
  for (const auto& row : rows) {
    const Cell cell = (*row)[column];
    if (cell.isEmpty() || (isNumeric_ && !std::isfinite(cell.number))) continue;
    low_ = std::fmin(low_, cell.number);
    high_ = std::fmax(high_, cell.number);
    sum += cell.number;
    ++count;
    if (levels_.size() < mostLevels && levelOf(cell) < 0) levels_.push_back(cell);
  }
  // Numbers that never repeat were drawn, and are no levels.
  const bool areDrawn = levels_.size() > 8 && static_cast<double>(levels_.size()) == count;
  if (isNumeric_ && (levels_.size() == mostLevels || areDrawn)) levels_.clear();
  std::ranges::sort(levels_, sweep::comesBefore);
  isLog_ = isNumeric_ && column != sweep::column::trial && low_ > 0 && high_ > leastLogSpan * low_ &&
           sum / count < std::lerp(low_, high_, 0.4);
  bins_ = std::clamp(static_cast<int>(std::sqrt(count / 2)), 3, mostBins);
}

int Dimension::levelOf(const Cell& cell) const {
  const auto found = std::find(levels_.begin(), levels_.end(), cell);
  return found == levels_.end() ? -1 : static_cast<int>(found - levels_.begin());
}

Axis Dimension::axis() const {
  if (isNumeric_) return {.label = name_, .isLog = isLog_, .isWhole = column_ == sweep::column::trial};
  return {.label = name_,
          .ticks = ticksNamed(binNames()),
          .lower = -0.5,
          .upper = static_cast<double>(std::max<std::size_t>(levels_.size(), 1)) - 0.5};
}

double Dimension::place(const sweep::Row& row) const {
  if (isNumeric_) return std::isfinite(row[column_].number) ? row[column_].number : NAN;
  const int level = levelOf(row[column_]);
  return level < 0 ? NAN : static_cast<double>(level);
}

double Dimension::share(const Cell& cell) const {
  if (!isNumeric_) {
    const int level = levelOf(cell);
    if (level < 0) return NAN;
    return levels_.size() == 1 ? 0.5 : level / static_cast<double>(levels_.size() - 1);
  }
  if (!std::isfinite(cell.number)) return NAN;
  if (low_ == high_) return 0.5;
  return isLog_ ? std::log(cell.number / low_) / std::log(high_ / low_)
                : (cell.number - low_) / (high_ - low_);
}

double Dimension::valueAt(double share) const {
  return isLog_ ? low_ * std::pow(high_ / low_, share) : std::lerp(low_, high_, share);
}

sweep::Brush Dimension::brushBetween(double lowShare, double highShare) const {
  // With no level inside it, the range of a text column admits nothing.
  if (isNumeric_) return {column_, valueAt(lowShare), valueAt(highShare)};
  sweep::Brush brush{column_, NAN, NAN};
  for (const Cell& level : levels_) {
    if (share(level) >= lowShare && share(level) <= highShare) brush.cells.push_back(level);
  }
  return brush;
}

std::pair<double, double> Dimension::extentOf(const sweep::Brush& brush) const {
  if (brush.cells.empty()) return {std::max(share({brush.low}), -0.02), std::min(share({brush.high}), 1.02)};
  return {share(brush.cells.front()) - 0.02, share(brush.cells.back()) + 0.02};
}

QString Dimension::range() const {
  if (!isNumeric_)
    return levels_.empty() ? QString() : describe(levels_.front()) + " … " + describe(levels_.back());
  if (low_ > high_) return {};
  return QObject::tr("%1 to %2%3")
      .arg(describe({low_}), describe({high_}), isLog_ ? QObject::tr(", log") : "");
}

std::vector<QString> Dimension::binNames() const {
  std::vector<QString> names;
  for (const Cell& level : levels_) names.push_back(describe(level));
  for (int bin = 0; bin < bins_ && levels_.empty() && low_ < high_; ++bin) {
    names.push_back(formatNumber(valueAt(1.0 * bin / bins_)) + "–" +
                    formatNumber(valueAt((bin + 1.0) / bins_)));
  }
  return names;
}

int Dimension::binOf(const sweep::Row& row) const {
  if (!levels_.empty()) return levelOf(row[column_]);
  const double position = share(row[column_]);
  return std::isnan(position) ? -1 : std::clamp(static_cast<int>(position * bins_), 0, bins_ - 1);
}

}  // namespace credence::ui
