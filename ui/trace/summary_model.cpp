#include "ui/trace/summary_model.h"

#include <QLocale>
#include <algorithm>
#include <array>
#include <cmath>

#include "core/formats/tables/summary/summary_table.h"
#include "core/stats/doubts.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using stats::Doubts;
using stats::Estimates;

enum class Format : std::uint8_t { Location, Spread, Error, Count, Ratio };

struct Column {
  const char* title;
  const char* help;
  double Estimates::*figure = nullptr;
  Format format = Format::Location;
  bool Doubts::*doubt = nullptr;
};

constexpr std::array columns{
    Column{"Quantity", "A parameter, transformed parameter or generated quantity, in the program's order."},
    Column{"Mean", "The posterior mean.", &Estimates::mean, Format::Location, &Doubts::notFinite},
    Column{"SD", "The posterior standard deviation.", &Estimates::sd, Format::Spread},
    Column{"", "The lower end of the %1.", &Estimates::lower},
    Column{"Median", "The posterior median.", &Estimates::q50},
    Column{"", "The upper end of the %1.", &Estimates::upper},
    Column{"MCSE", "Monte Carlo standard error: how far the mean may be off because the draws are finite.",
           &Estimates::mcseMean, Format::Error},
    Column{"Bulk ESS", "Effective sample size: how many independent draws would locate the centre as well.",
           &Estimates::essBulk, Format::Count, &Doubts::essBulk},
    Column{"Tail ESS", "Effective sample size for the 5% and 95% quantiles.", &Estimates::essTail,
           Format::Count, &Doubts::essTail},
    Column{"R-hat", "Rank-normalised split R-hat: close to 1 when the chains and their halves agree.",
           &Estimates::rHat, Format::Ratio, &Doubts::rHat}};

const Column& columnAt(int index) {
  return columns.at(static_cast<std::size_t>(index));
}

/// With the digits that `summary` prints.
QString locationText(double value, const Estimates& row) {
  const std::optional<int> decimals = formats::decimalsOfLocations(row);
  if (!decimals)
    return std::abs(value) < 1e6 ? QLocale().toString(value, 'g', 6).toLower() : formatNumber(value, 6);
  if (*decimals >= 0 && *decimals <= formats::mostPlainDecimals)
    return QLocale().toString(formats::withoutSignedZero(value, *decimals), 'f', *decimals);
  const double digits = std::floor(std::log10(std::abs(value))) + 1 + *decimals;
  return formatNumber(value, static_cast<int>(std::clamp(digits, 3.0, 17.0)));
}

QString textOf(const Estimates& row, const Column& column) {
  const double value = row.*column.figure;
  if (!std::isfinite(value)) return formatNumber(value);
  switch (column.format) {
    case Format::Location:
      return locationText(value, row);
    case Format::Spread:
      return formatNumber(value);
    case Format::Error:
      return formatNumber(value, 2);
    case Format::Count:
      return QLocale().toString(value, 'f', 0) + (row.isCapped(column.figure) ? "+" : "");
    case Format::Ratio:
      break;
  }
  return value < 10 ? QLocale().toString(value, 'f', 3) : formatNumber(value, 4);
}

QString explainDoubt(const Column& column, std::size_t chains) {
  if (column.doubt == &Doubts::notFinite) return QObject::tr("Some draws are NaN or infinite.");
  if (column.doubt == &Doubts::rHat) {
    return QObject::
        tr("Above %1: the chains do not agree yet. Draw more, or see whether they sit in different places.")
            .arg(formatNumber(stats::highestGoodRHat));
  }
  return QObject::tr("Below %1, which is %2 per chain: too few to rely on. Draw more, or reparameterise.")
      .arg(formatCount(stats::leastEssPerChain * chains), formatCount(stats::leastEssPerChain));
}

QString titleOf(const Column& column, stats::IntervalChoice interval) {
  const bool isLower = column.figure == &Estimates::lower;
  if (!isLower && column.figure != &Estimates::upper) return column.title;
  if (interval.kind == stats::IntervalChoice::Kind::HighestDensity)
    return isLower ? QObject::tr("HDI from") : QObject::tr("HDI to");
  return QLocale().toString(50 * (isLower ? 1 - interval.level : 1 + interval.level)) + '%';
}

QString toolTipOf(const stats::SummaryRow& row, const Column& column, bool doubtful,
                  const stats::Summary& summary) {
  if (column.figure == nullptr) return fromUtf8(row.label);
  const double value = row.*column.figure;
  const QString exact = std::isnan(value) ? QObject::tr("undefined") : QLocale().toString(value, 'g', 12);
  const QString first =
      QObject::tr("%1 of %2: %3").arg(titleOf(column, summary.interval), fromUtf8(row.label), exact);
  if (!doubtful && row.isCapped(column.figure))
    return first + '\n' + QObject::tr("Capped at n log10 n for n draws, as a higher estimate is unstable.");
  return doubtful ? first + '\n' + explainDoubt(column, summary.chains) : first;
}

int alignmentOf(int column) {
  return (column == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter;
}

}  // namespace

void SummaryModel::setSummary(std::shared_ptr<const stats::Summary> summary) {
  const auto label = &stats::SummaryRow::label;
  const std::size_t known = summary_ ? summary_->rows.size() : 0;
  if (summary && known > 0 && summary->rows.size() >= known &&
      std::ranges::equal(std::span(summary->rows).first(known), summary_->rows, {}, label, label)) {
    summary_ = std::move(summary);
    std::vector<std::size_t> added;
    for (std::size_t i = known; i < summary_->rows.size(); ++i) {
      if (accepts(summary_->rows[i])) added.push_back(i);
    }
    if (!added.empty()) {
      beginInsertRows({}, rowCount(), rowCount() + static_cast<int>(added.size()) - 1);
      shown_.insert(shown_.end(), added.begin(), added.end());
      endInsertRows();
    }
    if (isSorted()) sort(sortColumn_, sortOrder_);
    emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
    if (!shown_.empty()) emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
    return;
  }
  beginResetModel();
  summary_ = std::move(summary);
  selectRows();
  endResetModel();
}

void SummaryModel::setFilter(QuantityFilter filter) {
  beginResetModel();
  filter_ = std::move(filter);
  selectRows();
  endResetModel();
}

void SummaryModel::setNames(formats::Names names) {
  names_ = std::move(names);
  if (!shown_.empty()) emit dataChanged(index(0, 0), index(rowCount() - 1, 0));
}

const stats::SummaryRow& SummaryModel::row(int row) const {
  return summary_->rows[shown_[static_cast<std::size_t>(row)]];
}

int SummaryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(shown_.size());
}

int SummaryModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(columns.size());
}

QVariant SummaryModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const stats::SummaryRow& figures = row(index.row());
  const Column& column = columnAt(index.column());
  const bool doubtful =
      column.doubt != nullptr && stats::doubtsAbout(figures, summary_->chains).*column.doubt;
  switch (role) {
    case Qt::DisplayRole:
      return column.figure != nullptr ? textOf(figures, column) : fromUtf8(names_.of(figures.label));
    case Qt::ToolTipRole:
      return plainToolTip(toolTipOf(figures, column, doubtful, *summary_));
    case Qt::TextAlignmentRole:
      return alignmentOf(index.column());
    case doubtfulRole:
      return doubtful;
    default:
      return {};
  }
}

QVariant SummaryModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const stats::IntervalChoice interval = summary_ ? summary_->interval : stats::IntervalChoice();
  switch (role) {
    case Qt::DisplayRole:
      return titleOf(columnAt(section), interval);
    case Qt::ToolTipRole:
      return plainToolTip(QString(columnAt(section).help).replace("%1", fromUtf8(stats::describe(interval))));
    case Qt::TextAlignmentRole:
      return alignmentOf(section);
    default:
      return {};
  }
}

void SummaryModel::sort(int column, Qt::SortOrder order) {
  sortColumn_ = std::max(0, column);
  sortOrder_ = order;
  if (shown_.empty()) return;
  emit layoutAboutToBeChanged({}, VerticalSortHint);
  const std::vector<std::size_t> before = shown_;
  sortRows();
  std::vector<int> places(summary_->rows.size());
  for (std::size_t place = 0; place < shown_.size(); ++place) places[shown_[place]] = static_cast<int>(place);
  const QModelIndexList from = persistentIndexList();
  QModelIndexList to;
  for (const QModelIndex& old : from)
    to << index(places[before[static_cast<std::size_t>(old.row())]], old.column());
  changePersistentIndexList(from, to);
  emit layoutChanged({}, VerticalSortHint);
}

bool SummaryModel::accepts(const stats::SummaryRow& row) const {
  return filter_.accepts(row.variable, row.element, row.label);
}

stats::Summary SummaryModel::shown() const {
  if (!summary_) return {};
  stats::Summary result{.chains = summary_->chains, .draws = summary_->draws, .interval = summary_->interval};
  for (const std::size_t i : shown_) result.rows.push_back(summary_->rows[i]);
  return result;
}

void SummaryModel::selectRows() {
  shown_.clear();
  for (std::size_t i = 0; summary_ && i < summary_->rows.size(); ++i) {
    if (accepts(summary_->rows[i])) shown_.push_back(i);
  }
  sortRows();
}

void SummaryModel::sortRows() {
  const auto figure = columnAt(sortColumn_).figure;
  const double sign = sortOrder_ == Qt::AscendingOrder ? 1 : -1;
  std::ranges::sort(shown_, {}, [&](std::size_t i) {
    const double value = figure != nullptr ? summary_->rows[i].*figure : static_cast<double>(i);
    return std::tuple(std::isnan(value), std::isnan(value) ? 0 : sign * value, i);
  });
}

}  // namespace credence::ui
