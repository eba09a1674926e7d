#include "ui/plots/marks.h"

#include <qcustomplot.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "ui/plots/thinning.h"

// The plot owns each plottable and item from its construction.
// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)

namespace credence::ui {
namespace {

using Medium = Look::Medium;
using Values = QVector<double>;

/// On whole dots and at least one each way, so that no bar vanishes and neighbours leave no seam.
void fillBox(QCPPainter& painter, const Look& look, QRectF box, QColor colour) {
  box = box.normalized() & painter.clipBoundingRect();
  if (box.isEmpty()) return;
  if (look.medium == Medium::Vectors) {
    const double overlap = colour.alpha() == 255 ? 0.15 : 0;
    box.setWidth(std::max(box.width(), 0.2));
    box.adjust(-overlap, -overlap, overlap, overlap);
  } else {
    const QPoint corner = (box.topLeft() * look.dots).toPoint();
    const QPoint size = (box.bottomRight() * look.dots).toPoint() - corner;
    box = {QPointF(corner) / look.dots, QSizeF(size.x(), size.y()).expandedTo({1, 1}) / look.dots};
  }
  painter.setAntialiasing(false);
  painter.fillRect(box, colour);
}

/// A plottable that knows what it is drawn on.
template <class Base>
class Drawn : public Base {
public:
  Drawn(QCPAxis* key, QCPAxis* value, const Look& drawnIn) : Base(key, value), look(drawnIn) {}

  const Look& look;
};

class Bars : public Drawn<QCPBars> {
public:
  using Drawn::Drawn;

protected:
  void draw(QCPPainter* painter) override {
    for (const QCPBarsData& bar : *data())
      fillBox(*painter, look, getBarRect(bar.key, bar.value), brush().color());
  }
};

class Cells : public Drawn<QCPColorMap> {
public:
  using Drawn::Drawn;

  QSizeF step;

protected:
  void draw(QCPPainter* painter) override {
    // More than these become a picture in PDF and SVG too.
    constexpr int mostBoxes = 4000;
    const int columns = data()->keySize();
    const int count = columns * data()->valueSize();
    if (count > mostBoxes) {
      painter->setMode(QCPPainter::pmVectorized, look.medium == Medium::Vectors);
      QCPColorMap::draw(painter);
      painter->setMode(QCPPainter::pmVectorized);
      return;
    }
    const double left = data()->keyRange().center() - step.width() * columns / 2;
    const double bottom = data()->valueRange().center() - step.height() * data()->valueSize() / 2;
    const auto corner = [&](int column, int row) {
      return coordsToPixels(left + column * step.width(), bottom + row * step.height());
    };
    for (int cell = 0; cell < count; ++cell) {
      const auto [row, column] = std::div(cell, columns);
      const double value = data()->cell(column, row);
      if (std::isnan(value)) continue;
      fillBox(*painter, look, {corner(column, row), corner(column + 1, row + 1)},
              mGradient.color(value, dataRange()));
    }
  }
};

/// Lines and dots, by the ways that Qt draws many of them quickly.
class Curve : public Drawn<QCPCurve> {
public:
  using Drawn::Drawn;

  bool isInPieces = false;

protected:
  void drawCurveLine(QCPPainter* painter, const QVector<QPointF>& lines) const override {
    if (!isInPieces) QCPCurve::drawCurveLine(painter, lines);
    for (qsizetype i = 1; isInPieces && i < lines.size(); ++i)
      QCPCurve::drawCurveLine(painter, lines.mid(i - 1, 2));
  }

  void drawScatterPlot(QCPPainter* painter, const QVector<QPointF>& points,
                       const QCPScatterStyle& style) const override {
    // In a crowd, dots that would hide each other are drawn once.
    constexpr qsizetype crowd = 20000;
    constexpr qsizetype mostOutlined = 200;
    QVector<QPointF> centres = points;
    std::unordered_set<qint64> taken;
    centres.removeIf([&, cell = std::max(0.5, style.size() / 4)](QPointF centre) {
      const QPoint spot = (centre / cell).toPoint();
      return points.size() > crowd && !taken.insert(qint64{spot.y()} * 1'000'000 + spot.x()).second;
    });
    if (look.medium != Medium::Screen || centres.size() <= mostOutlined) {
      QCPCurve::drawScatterPlot(painter, centres, style);
      return;
    }
    const int side = qCeil(style.size() * look.dots) + 1;
    const QPointF middle(side / 2.0, side / 2.0);
    QImage stamp(side, side, QImage::Format_ARGB32_Premultiplied);
    stamp.fill(Qt::transparent);
    {
      QCPPainter onStamp(&stamp);
      onStamp.setMode(QCPPainter::pmVectorized);
      onStamp.scale(look.dots, look.dots);
      QCPCurve::drawScatterPlot(&onStamp, {middle / look.dots}, style);
    }
    painter->scale(1 / look.dots, 1 / look.dots);
    for (const QPointF& centre : centres) painter->drawImage((centre * look.dots - middle).toPoint(), stamp);
  }
};

/// Columns one dot wide, side by side. Qt fills so ragged an outline many times slower than it draws a
/// picture of it.
class Columns : public Drawn<QCPGraph> {
public:
  using Drawn::Drawn;

  int left = 0;                 ///< In dots.
  std::vector<Extent> heights;  ///< In pixels; NaN for a gap.

protected:
  void draw(QCPPainter* painter) override {
    // Blocks of one size let the compiler use vectors.
    std::array<QRgb, 8> block{};
    const std::size_t count = (heights.size() / block.size() + 1) * block.size();
    std::vector<int> tops(count);
    std::vector<int> bottoms(count);
    int first = std::numeric_limits<int>::max();
    int end = std::numeric_limits<int>::min();
    for (std::size_t i = 0; i < heights.size(); ++i) {
      if (std::isnan(heights[i].lower)) continue;
      first = std::min(first, tops[i] = qRound(heights[i].lower * look.dots));
      end = std::max(end, bottoms[i] = qRound(heights[i].upper * look.dots));
    }
    if (first >= end) return;
    QImage picture(static_cast<int>(count), end - first, QImage::Format_ARGB32_Premultiplied);
    if (picture.isNull()) throw std::bad_alloc();
    const QRgb ink = qPremultiply(brush().color().rgba());
    for (int y = first; y < end; ++y) {
      auto* row = reinterpret_cast<QRgb*>(picture.scanLine(y - first));
      for (std::size_t i = 0; i < count; i += block.size()) {
        for (std::size_t k = 0; k < block.size(); ++k)
          block[k] = (y >= tops[i + k] ? ink : 0) & (y < bottoms[i + k] ? ink : 0);
        std::ranges::copy(block, row + i);
      }
    }
    painter->scale(1 / look.dots, 1 / look.dots);
    painter->drawImage(QPoint(left, first), picture);
  }
};

/// Adds one series.
class Marks {
public:
  Marks(const Series& series, const Look& look, QCPAxis& x, QCPAxis& y)
      : series_(series),
        look_(look),
        key_(series.isSideways ? &y : &x),
        value_(series.isSideways ? &x : &y),
        area_(x.axisRect()->rect().translated(0, -1)),
        colour_(look.colourOf(series.ink, series.opacity)) {}

  void line() {
    const auto [first, end] = pointsBetween(series_, key_->range().lower, key_->range().upper);
    if (static_cast<double>(end - first) > 2 * area_.width() * look_.dots) {
      envelope();
      return;
    }
    // Qt outlines a jagged line hundreds of times slower than it draws its pieces, or a line one dot wide.
    const bool isJagged = end - first > 150;
    Curve* curve = join(first, end, series_.weight * (isJagged ? 0.6 : 1));
    if (isJagged && look_.medium == Medium::Screen) curve->setPen(penOf(0));
    curve->isInPieces = isJagged && look_.medium == Medium::Image;
  }

  void curve() { join(0, series_.size(), 1.4 * series_.weight); }

  void points() { dots(2.6 * series_.weight); }

  void bars() {
    auto* bars = new Bars(key_, value_, look_);
    bars->setBrush(colour_);
    bars->setWidth(series_.barWidth);
    bars->setBaseValue(series_.base);
    for (std::size_t i = 0; i < series_.size(); ++i) {
      if (isPlaced(i)) bars->addData(keyAt(i), valueAt(i) - series_.base);
    }
  }

  void band() {
    const auto [upper, lower] = fill(QCPGraph::lsLine);
    for (std::size_t i = 0; i < series_.low.size(); ++i) {
      if (std::isnan(keyAt(i))) continue;
      const bool isGap = std::isnan(placeable(*value_, series_.low[i]) + placeable(*value_, series_.high[i]));
      upper->addData(keyAt(i), isGap ? NAN : series_.high[i]);
      lower->addData(keyAt(i), isGap ? NAN : series_.low[i]);
    }
  }

  void intervals() {
    // They hang from their upper ends, as their dots may be missing or lie outside them.
    auto* ends = new QCPCurve(key_, value_);
    ends->setVisible(false);
    auto* bars = new QCPErrorBars(key_, value_);
    bars->setDataPlottable(ends);
    bars->setPen(penOf(1.3 * series_.weight));
    bars->setAntialiased(true);
    bars->setWhiskerWidth(0);
    bars->setSymbolGap(0);
    for (std::size_t i = 0; i < series_.low.size(); ++i) {
      if (!std::isfinite(keyAt(i) + placeable(*value_, series_.high[i]) - series_.low[i])) continue;
      ends->addData(keyAt(i), series_.high[i]);
      bars->addData(series_.high[i] - series_.low[i], NAN);
    }
    dots(2 + 0.65 * series_.weight);
  }

  void rug() {
    const double width = look_.rulePen(colour_, 1.2).widthF();
    QPainterPath tick;
    tick.addRect(-width / 2, -4, width, 8);
    auto* rug = new QCPGraph(key_, value_);
    rug->setLineStyle(QCPGraph::lsNone);
    rug->setPen(Qt::NoPen);
    rug->setScatterStyle({tick, QPen(Qt::NoPen), colour_});
    rug->setAntialiasedScatters(false);
    Values keys(series_.x.begin(), series_.x.end());
    keys.removeIf([this](double key) { return !key_->range().contains(key); });
    rug->setData(keys, Values(keys.size(), value_->pixelToCoord(area_.bottom() - 4)));
  }

  void rules() {
    const QCPRange xs = key_->range();
    const QCPRange ys = value_->range();
    for (const double x : series_.x) {
      if (xs.contains(x)) rule({x, ys.lower}, {x, ys.upper});
    }
    for (const double y : series_.y) {
      if (ys.contains(y)) rule({xs.lower, y}, {xs.upper, y});
    }
  }

private:
  [[nodiscard]] double keyAt(std::size_t i) const {
    return placeable(*key_, (series_.isSideways ? series_.y[i] : series_.xAt(i)) + series_.shift);
  }

  [[nodiscard]] double valueAt(std::size_t i) const {
    return placeable(*value_, series_.isSideways ? series_.xAt(i) : series_.y[i]);
  }

  [[nodiscard]] bool isPlaced(std::size_t i) const {
    return i < std::min(series_.size(), series_.y.size()) && !std::isnan(keyAt(i)) && !std::isnan(valueAt(i));
  }

  [[nodiscard]] QPen penOf(double width) const {
    // In a PDF, Qt outlines a translucent line, and round joins would triple the size of the file.
    const bool isOutlined = look_.medium == Medium::Vectors && colour_.alpha() < 255;
    return {colour_, width, look_.dashOf(series_), Qt::FlatCap, isOutlined ? Qt::BevelJoin : Qt::RoundJoin};
  }

  void rule(QPointF from, QPointF to) {
    auto* line = new QCPItemLine(key_->parentPlot());
    line->setClipAxisRect(key_->axisRect());
    line->setPen(look_.rulePen(colour_, series_.weight, true));
    line->setAntialiased(false);
    for (const auto& [end, place] : {std::pair(line->start, from), {line->end, to}}) {
      end->setAxes(key_, value_);
      end->setCoords(place);
    }
  }

  Curve* noDots(double radius) {
    auto* dots = new Curve(key_, value_, look_);
    dots->setLineStyle(QCPCurve::lsNone);
    dots->setPen(Qt::NoPen);
    dots->setScatterStyle({QCPScatterStyle::ssCircle, QPen(Qt::NoPen), QBrush(colour_), 2 * radius});
    return dots;
  }

  void dots(double radius) {
    Curve* dots = noDots(radius);
    for (std::size_t i = 0; i < series_.size(); ++i) {
      if (isPlaced(i)) dots->addData(keyAt(i), valueAt(i));
    }
  }

  /// A point between two gaps gets a dot.
  Curve* join(std::size_t first, std::size_t end, double width) {
    auto* curve = new Curve(key_, value_, look_);
    curve->setPen(penOf(width));
    Curve* lone = noDots(0.6 + width);
    QVector<QCPCurveData> points;
    points.reserve(static_cast<qsizetype>(end - first));
    for (std::size_t i = first; i < end; ++i) {
      QCPCurveData& point = points.emplace_back(static_cast<double>(i), keyAt(i), valueAt(i));
      if (std::isnan(point.key) || std::isnan(point.value)) {
        point.key = point.value = NAN;
      } else if ((i == first || std::isnan(points.at(points.size() - 2).key)) && !isPlaced(i + 1)) {
        lone->addData(point.key, point.value);
      }
    }
    curve->data()->set(points, true);
    return curve;
  }

  /// The upper and the lower edge of an area.
  std::pair<QCPGraph*, QCPGraph*> fill(QCPGraph::LineStyle style) {
    auto* upper = new QCPGraph(key_, value_);
    auto* lower = new QCPGraph(key_, value_);
    for (QCPGraph* edge : {upper, lower}) {
      edge->setPen(Qt::NoPen);
      edge->setLineStyle(style);
      edge->setAdaptiveSampling(false);
    }
    upper->setBrush(colour_);
    upper->setChannelFillGraph(lower);
    return {upper, lower};
  }

  /// A line with several points in each column of dots is drawn as the area that it fills.
  void envelope() {
    const double half = std::max(1 / look_.dots, 0.6 * series_.weight) / 2;
    const int left = qFloor(area_.left() * look_.dots);
    const auto keyOf = [&](double column) { return key_->pixelToCoord(column / look_.dots); };
    const auto inside = [&](double y) { return std::clamp(y, area_.top(), area_.bottom()); };
    std::vector<Extent> heights;
    double key = keyOf(left);
    for (int column = left; column < area_.right() * look_.dots; ++column) {
      const double before = std::exchange(key, keyOf(column + 1));
      const Extent ends = endsBetween(series_, before, key);
      const auto [top, bottom] =
          std::minmax({value_->coordToPixel(ends.lower), value_->coordToPixel(ends.upper)});
      const bool isGap = std::isnan(placeable(*value_, ends.upper));
      heights.push_back(isGap ? Extent{NAN, NAN} : Extent{inside(top - half), inside(bottom + half)});
    }
    if (look_.medium != Medium::Vectors) {
      auto* columns = new Columns(key_, value_, look_);
      columns->setBrush(colour_);
      columns->left = left;
      columns->heights = std::move(heights);
      return;
    }
    const auto [upper, lower] = fill(QCPGraph::lsStepCenter);
    for (const auto& [top, bottom] : heights) {
      key = keyOf(left + upper->dataCount() + 0.5);
      upper->addData(key, value_->pixelToCoord(top));
      lower->addData(key, value_->pixelToCoord(bottom));
    }
  }

  const Series& series_;
  const Look& look_;
  QCPAxis* key_;
  QCPAxis* value_;
  QRectF area_;
  QColor colour_;
};

void addHeatMap(const HeatMap& whole, const View& view, const Look& look, QCPAxis& x, QCPAxis& y) {
  const HeatMap map = cellsInSight(whole, view, QSizeF(x.axisRect()->size()) * look.dots);
  const auto columns = static_cast<int>(map.columns);
  const auto rows = static_cast<int>(map.rows());
  // From the first cell's centre to the last one's, but a single cell fills its range.
  const auto rangeOf = [](double first, double step, int count) {
    return count == 1 ? QCPRange(first - step / 2, first + step / 2)
                      : QCPRange(first, first + step * (count - 1));
  };
  auto* cells = new Cells(&x, &y, look);
  cells->step = {map.stepX, map.stepY};
  cells->setGradient(gradientOf(whole, look));
  cells->setDataRange({view.colours.lower, view.colours.upper});
  cells->setInterpolate(false);
  cells->data()->setSize(columns, rows);
  cells->data()->setRange(rangeOf(map.firstX, map.stepX, columns), rangeOf(map.firstY, map.stepY, rows));
  for (int i = 0; i < columns * rows; ++i)
    cells->data()->setCell(i % columns, i / columns, map.values[static_cast<std::size_t>(i)]);
}

}  // namespace

void addMarks(const Figure& figure, const View& view, const Look& look, QCPAxis& x, QCPAxis& y) {
  static constexpr std::array byStyle{&Marks::line, &Marks::curve,     &Marks::points, &Marks::bars,
                                      &Marks::band, &Marks::intervals, &Marks::rug,    &Marks::rules};
  if (x.axisRect()->rect().isEmpty()) return;
  if (figure.heatMap) addHeatMap(*figure.heatMap, view, look, x, y);
  for (const Series& series : figure.series)
    (Marks(series, look, x, y).*byStyle.at(static_cast<std::size_t>(series.style)))();
}

QCPColorGradient gradientOf(const HeatMap& map, const Look& look) {
  // Even steps along viridis (Smith and van der Walt) and ColorBrewer's RdBu (Brewer).
  static constexpr std::array<QRgb, 9> sequential{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                                  0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  static constexpr std::array<QRgb, 9> diverging{0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7,
                                                 0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b};
  QCPColorGradient gradient;
  for (std::size_t i = 0; i < sequential.size(); ++i)
    gradient.setColorStopAt(static_cast<double>(i) / 8, (map.isDiverging ? diverging : sequential)[i]);
  if (look.style.palette == FigureStyle::Palette::Grey)
    gradient.setColorStops({{0, 0xf4f4f4}, {1, 0x101010}});
  gradient.setNanHandling(QCPColorGradient::nhTransparent);
  return gradient;
}

double placeable(const QCPAxis& axis, double value) {
  return std::isfinite(value) && (value > 0 || axis.scaleType() == QCPAxis::stLinear) ? value : NAN;
}

}  // namespace credence::ui

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
