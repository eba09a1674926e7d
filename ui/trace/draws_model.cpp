#include "ui/trace/draws_model.h"

#include <QLocale>
#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/stats/series.h"
#include "ui/common/text.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

constexpr int tileRows = 256;
constexpr int tileColumns = 16;
constexpr int mostTiles = 256;
/// Tiles that were asked for longer ago than this many have been scrolled past.
constexpr int mostWanted = 8;
/// Qt's table counts pixels in an int.
constexpr std::size_t mostRows = 50'000'000;
constexpr std::size_t mostColumns = 200'000;

}  // namespace

DrawsModel::DrawsModel(QObject* parent) : QAbstractTableModel(parent), tiles_(mostTiles) {
  fetchTimer_.setSingleShot(true);
  connect(&fetchTimer_, &QTimer::timeout, this, &DrawsModel::fetch);
}

void DrawsModel::show(PlotSource source, const QuantityFilter& filter) {
  beginResetModel();
  reader_.cancel();
  tiles_.clear();
  wanted_.clear();
  source_ = std::move(source);
  const trace::Group& group = source_.trace->posterior();
  slices_ = trace::selectDraws(group, source_.selection);
  const std::size_t rows = trace::countDraws(slices_);
  rows_ = static_cast<int>(std::min(rows, mostRows));
  quantities_.clear();
  for (std::size_t i = 0; i < group.variables.size(); ++i) {
    for (const std::size_t element : filter.elementsOf(group.variables[i], mostColumns - quantities_.size()))
      quantities_.push_back({i, element});
  }
  endResetModel();
}

int DrawsModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : rows_;
}

int DrawsModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : leadingColumns + static_cast<int>(quantities_.size());
}

std::vector<trace::DrawSlice> DrawsModel::slicesOf(std::size_t firstRow, std::size_t rows) const {
  std::vector<trace::DrawSlice> parts;
  for (const trace::DrawSlice& slice : slices_) {
    const std::size_t skipped = std::min(firstRow, slice.count);
    const std::size_t count = std::min(rows, slice.count - skipped);
    if (count > 0) parts.push_back({slice.chain, slice.draw(skipped), count, slice.step});
    firstRow -= skipped;
    rows -= count;
  }
  return parts;
}

QVariant DrawsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole && role != Qt::ToolTipRole && role != Qt::ForegroundRole) return {};
  const int column = index.column() - leadingColumns;
  if (column < 0 && role == Qt::DisplayRole) {
    const trace::DrawSlice draw = slicesOf(static_cast<std::size_t>(index.row()), 1).front();
    return index.column() == 0 ? QString::number(stats::chainId(*source_.trace, draw.chain))
                               : formatCount(draw.first + 1);
  }
  const Place place{index.row() / tileRows, std::max(0, column) / tileColumns};
  const Tile* tile = tiles_.object(place);
  if (tile == nullptr) {
    if (!wanted_.contains(place)) wanted_ << place;
    if (wanted_.size() > mostWanted) wanted_.removeFirst();
    fetchTimer_.start(0);
    return {};
  }
  const auto row = static_cast<std::size_t>(index.row() % tileRows);
  const bool diverged = row < tile->diverging.size() && tile->diverging[row] > 0;
  if (role == Qt::ForegroundRole) return diverged ? theme().error : column < 0 ? theme().muted : theme().text;
  if (column < 0) return diverged ? tr("This transition diverged.") : QVariant();
  const double value = tile->values[static_cast<std::size_t>(column % tileColumns * tileRows) + row];
  if (role == Qt::ToolTipRole || !std::isfinite(value)) return fromUtf8(formatExact(value));
  return value == std::floor(value) && std::abs(value) < 1e15 ? QLocale().toString(value, 'f', 0)
                                                              : formatNumber(value, 6);
}

QVariant DrawsModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
  QString title = section == 0 ? tr("Chain") : tr("Draw");
  if (section >= leadingColumns) {
    const auto [variable, element] = quantities_[static_cast<std::size_t>(section - leadingColumns)];
    title = fromUtf8(source_.trace->posterior().variables[variable].label(element));
  }
  return role == Qt::DisplayRole ? title : plainToolTip(title);
}

void DrawsModel::fetch() {
  wanted_.removeIf([this](const Place& place) { return tiles_.contains(place); });
  if (wanted_.isEmpty()) return;
  if (reader_.isBusy()) {
    fetchTimer_.start(10);
    return;
  }
  const Place place = wanted_.takeLast();
  const auto first = quantities_.begin() + std::ptrdiff_t{place.second} * tileColumns;
  reader_.start(
      [trace = source_.trace, slices = slicesOf(static_cast<std::size_t>(place.first) * tileRows, tileRows),
       quantities =
           std::vector(first, first + std::min<std::ptrdiff_t>(tileColumns, quantities_.end() - first))](
          const std::stop_token& /*stop*/) {
        Tile tile{.diverging = stats::readStatistic(*trace, trace::divergingStatistic, slices)};
        for (const auto& [variable, element] : quantities) {
          std::vector<double> values =
              trace::readSeries(trace->posterior().variables[variable], {element, 1}, slices);
          values.resize(tileRows);
          tile.values.insert(tile.values.end(), values.begin(), values.end());
        }
        return tile;
      },
      [this, place](Tile tile) {
        tiles_.insert(place, new Tile(std::move(tile)));
        emit dataChanged(index(place.first * tileRows, 0),
                         index(std::min(rows_, (place.first + 1) * tileRows) - 1, columnCount() - 1));
        fetch();
      },
      [this](const QString& message) { emit failed(message); });
}

}  // namespace credence::ui
