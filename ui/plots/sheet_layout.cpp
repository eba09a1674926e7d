#include "ui/plots/sheet_layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace credence::ui {
namespace {

constexpr double legendLine = 18;
constexpr double swatchWidth = 14;
constexpr double entryGap = 14;
constexpr std::size_t mostEntries = 24;

std::vector<const Series*> namedSeries(const Sheet& sheet) {
  std::vector<const Series*> named;
  for (const Figure& figure : sheet.figures) {
    for (const Series& series : figure.series) {
      const bool isNew = std::ranges::find(named, series.name, &Series::name) == named.end();
      if (series.isInLegend && !series.name.isEmpty() && series.size() > 0 && isNew) named.push_back(&series);
      if (named.size() > mostEntries) return named;
    }
  }
  return named;
}

}  // namespace

Legend::Legend(const Look& look, const Sheet& sheet, double width) {
  QPointF next(0, 4);
  std::size_t lineStart = 0;
  const auto endLine = [&] {
    for (; lineStart < entries_.size(); ++lineStart) entries_[lineStart].corner.rx() += width - next.x();
    next = {0, next.y() + legendLine};
  };
  for (const Series* series : namedSeries(sheet)) {
    const bool isExtra = entries_.size() == mostEntries;
    const QString text = isExtra ? "…" : shortened(series->name, look.small, std::min(320.0, width - 50));
    const double needed = swatchWidth + 5 + widthOf(text, look.small) + entryGap;
    if (next.x() > 0 && next.x() + needed > width - entryGap) endLine();
    entries_.push_back({isExtra ? nullptr : series, text, next});
    next.rx() += needed;
  }
  endLine();
  height_ = entries_.empty() ? 0 : next.y();
}

void Legend::draw(Canvas& canvas, const Look& look) const {
  for (const auto& [series, text, corner] : entries_) {
    if (series != nullptr)
      drawSwatch(canvas, look, {corner + QPointF(0, 4.5), QSizeF(swatchWidth, 9)}, *series);
    canvas.text(corner + QPointF(swatchWidth + 5, legendLine / 2), text, {look.small, look.colours.text});
  }
}

SheetLayout::SheetLayout(const Look& look, const Sheet& sheet, std::span<const View> views,
                         const QRectF& area) {
  const std::size_t columns = sheet.widths.size();
  const double shares = std::reduce(sheet.widths.begin(), sheet.widths.end());
  const auto rows = static_cast<double>(sheet.rows());
  // The left and right of each column, and the top and bottom of each row.
  std::vector<QMarginsF> ofColumns(columns);
  std::vector<QMarginsF> ofRows(sheet.rows());
  for (std::size_t i = 0; i < sheet.figures.size(); ++i) {
    const QSizeF cell(area.width() * sheet.widths[i % columns] / shares, area.height() / rows);
    const QMarginsF own = marginsOf(look, sheet.figures[i], views[i], cell);
    QMarginsF& column = ofColumns[i % columns];
    QMarginsF& row = ofRows[i / columns];
    column = {std::max(column.left(), own.left()), 0, std::max(column.right(), own.right()), 0};
    row = {0, std::max(row.top(), own.top()), 0, std::max(row.bottom(), own.bottom())};
  }
  // The plots share what the margins leave, so that equal shares give equal plots.
  QSizeF inside = area.size();
  for (const QMarginsF& column : ofColumns) inside = inside.shrunkBy(column);
  for (const QMarginsF& row : ofRows) inside = inside.shrunkBy(row);
  inside = inside.expandedTo({shares, rows});

  QPointF corner = area.topLeft();
  for (std::size_t i = 0; i < sheet.figures.size(); ++i) {
    margins_.push_back(ofColumns[i % columns] + ofRows[i / columns]);
    const QSizeF plot(inside.width() * sheet.widths[i % columns] / shares, inside.height() / rows);
    const QRectF exact(corner, plot.grownBy(margins_.back()));
    cells_.emplace_back(QPointF(exact.topLeft().toPoint()), QPointF(exact.bottomRight().toPoint()));
    corner = (i + 1) % columns == 0 ? QPointF(area.left(), exact.bottom()) : exact.topRight();
  }
}

Frame SheetLayout::frame(const Look& look, const Figure& figure, std::size_t index, const View& view) const {
  QMarginsF margins = margins_[index];
  margins.setLeft(std::max(margins.left(), marginsOf(look, figure, view, cells_[index].size()).left()));
  QRectF area = cells_[index].marginsRemoved(margins);
  area.setSize(area.size().expandedTo({1, 1}));
  return {figure, view, area};
}

void drawSheet(Canvas& canvas, const Look& look, const Sheet& sheet, std::span<const View> views,
               QSizeF size) {
  canvas.box({{}, size}, look.colours.surface);
  const Legend legend(look, sheet, size.width());
  legend.draw(canvas, look);
  const SheetLayout layout(look, sheet, views, QRectF({}, size).adjusted(0, legend.height(), 0, 0));
  for (std::size_t i = 0; i < sheet.figures.size(); ++i) {
    const Figure& figure = sheet.figures[i];
    drawFigure(canvas, look, figure, layout.frame(look, figure, i, views[i]), layout.cell(i));
  }
}

}  // namespace credence::ui
