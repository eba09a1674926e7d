#include "ui/array/array_figures.h"

#include <QObject>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/array/overview.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostLines = 8;
constexpr std::size_t mostPoints = 50'000;
constexpr std::size_t mostCellsASide = 600;

/// The dataset as a matrix, without its axes of length 1.
struct Layout {
  std::size_t rows = 1;
  std::size_t columns = 1;
  std::size_t rank = 0;
  QString rowName;
  QString columnName = QObject::tr("Position");

  explicit Layout(const array::DatasetInfo& info) {
    QStringList names;
    for (std::size_t axis = 0; axis < info.shape.size(); ++axis) {
      if (info.shape[axis] == 1) continue;
      rows *= std::exchange(columns, info.shape[axis]);
      const bool isNamed = !info.axes.empty() && !info.axes[axis].empty();
      names << (isNamed ? fromUtf8(info.axes[axis]) : QObject::tr("Axis %1").arg(axis));
    }
    rank = static_cast<std::size_t>(names.size());
    if (rank > 0) columnName = names.takeLast();
    rowName = names.join(" × ");
  }
};

/// Where values are pooled, the line runs through the least and the greatest of each pool, so spikes show.
Series lineThrough(const array::Cells& pooled, std::size_t line, bool alongRow) {
  const std::size_t count = alongRow ? pooled.columns : pooled.rows;
  const std::size_t pool = alongRow ? pooled.columnsPerCell : pooled.rowsPerCell;
  Series series{.style = count == 1 ? Series::Style::Points : Series::Style::Line,
                .ink = Ink::palette(line),
                .stepX = pool == 1 ? 1 : static_cast<double>(pool) / 2};
  for (std::size_t i = 0; i < count; ++i) {
    const array::Extent& cell =
        pooled.cells[alongRow ? line * pooled.columns + i : i * pooled.columns + line];
    series.y.push_back(cell.count > 0 ? cell.least : NAN);
    if (pool > 1) series.y.push_back(cell.count > 0 ? cell.most : NAN);
  }
  return series;
}

void addLines(const array::Dataset& dataset, const Layout& layout, const WorkOptions& work, Sheet& sheet) {
  Figure& figure = sheet.figures.front();
  const bool byColumn = layout.rank > 1 && layout.columns <= mostLines && layout.columns < layout.rows;
  const bool byRow = layout.rank > 1 && !byColumn && layout.rows <= mostLines;
  const std::size_t rowLength = byRow || byColumn ? layout.columns : layout.rows * layout.columns;
  const array::Cells pooled = array::poolCells(dataset, rowLength, mostPoints, mostPoints, work);
  for (std::size_t line = 0; line < (byColumn ? pooled.columns : pooled.rows); ++line) {
    Series& series = figure.series.emplace_back(lineThrough(pooled, line, !byColumn));
    if (byRow || byColumn)
      series.name = QString("%1 = %2").arg(byRow ? layout.rowName : layout.columnName, QString::number(line));
  }
  const bool isFlattened = layout.rank > 1 && !byRow && !byColumn;
  figure.x = {.label = isFlattened ? QObject::tr("Position in C order")
                       : byColumn  ? layout.rowName
                                   : layout.columnName,
              .isWhole = true};
  figure.y.label = QObject::tr("Value");
  if (const std::size_t pool = std::max(pooled.rowsPerCell, pooled.columnsPerCell); pool > 1) {
    sheet.caption =
        QObject::tr("The least and the greatest of every %1 values. Take a slice to see each one.")
            .arg(formatCount(pool));
  }
}

void addHistogram(const array::Dataset& dataset, const WorkOptions& work, Sheet& sheet) {
  const array::Histogram bins = array::histogram(dataset, work);
  if (bins.leftOut > 0) {
    sheet.caption = QObject::tr("Left out as not finite: %1.")
                        .arg(formatCount(bins.leftOut, QObject::tr("value"), QObject::tr("values")));
  }
  if (bins.counts.empty()) return sheet.figures.clear();
  Figure& figure = sheet.figures.front();
  figure.series.push_back({.style = Series::Style::Bars,
                           .y = {bins.counts.begin(), bins.counts.end()},
                           .firstX = bins.start + bins.width / 2,
                           .stepX = bins.width,
                           .barWidth = 0.92 * bins.width});
  figure.x = {.label = QObject::tr("Value"), .isWhole = !array::isFloating(dataset.dtype())};
  figure.y = {.label = QObject::tr("Count"), .lower = 0, .isWhole = true};
}

void addHeatMap(const array::Dataset& dataset, const Layout& layout, const WorkOptions& work, Sheet& sheet) {
  const array::Cells pooled = array::poolCells(dataset, layout.columns, mostCellsASide, mostCellsASide, work);
  const auto wide = static_cast<double>(pooled.columnsPerCell);
  const auto tall = static_cast<double>(pooled.rowsPerCell);
  HeatMap map{.columns = pooled.columns,
              .label = QObject::tr("Value"),
              .firstX = (wide - 1) / 2,
              .firstY = (tall - 1) / 2,
              .stepX = wide,
              .stepY = tall};
  array::Extent all;
  for (const array::Extent& cell : pooled.cells) {
    map.values.push_back(cell.mean());
    all.merge(cell);
  }
  map.isDiverging =
      all.least < 0 && all.most > 0 && std::min(-all.least, all.most) > 0.2 * std::max(-all.least, all.most);
  QStringList notes;
  if (layout.rank > 2) notes << QObject::tr("All axes but the last are stacked as rows.");
  if (wide * tall > 1) {
    notes << QObject::tr("Each cell is the mean of %1 values.")
                 .arg(formatShape(std::array{pooled.rowsPerCell, pooled.columnsPerCell}));
  }
  sheet.caption = notes.join(' ');
  Figure& figure = sheet.figures.front();
  figure.heatMap = std::move(map);
  figure.x = {.label = layout.columnName, .isWhole = true};
  figure.y = {.label = layout.rowName, .isWhole = true, .isReversed = true, .showsTicks = layout.rank > 1};
}

}  // namespace

Sheet plotArray(const array::Dataset& dataset, ArrayPlot kind, const QString& name, const WorkOptions& work) {
  if (dataset.isText() || array::isComplex(dataset.dtype()))
    return {.caption = QObject::tr("Only real numbers can be plotted.")};
  if (array::elementCount(dataset.shape()) == 0)
    return {.caption = QObject::tr("There are no values to plot.")};
  Sheet sheet{.name = name, .figures = {{.title = name}}, .rowHeight = 260};
  const Layout layout(dataset.info());
  if (kind == ArrayPlot::Line) addLines(dataset, layout, work, sheet);
  if (kind == ArrayPlot::Histogram) addHistogram(dataset, work, sheet);
  if (kind == ArrayPlot::HeatMap) addHeatMap(dataset, layout, work, sheet);
  return sheet;
}

}  // namespace credence::ui
