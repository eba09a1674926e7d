#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "ui/plots/marks.h"

namespace credence::ui {
namespace {

/// Up to this many cells are drawn as boxes, since readers of PDF blur a small picture.
constexpr std::size_t mostBoxes = 4000;

/// Even steps along viridis (Smith and van der Walt) and ColorBrewer's RdBu (Brewer).
constexpr std::array<QRgb, 9> sequential{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                         0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr std::array<QRgb, 9> diverging{0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7,
                                        0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b};

QRgb shade(const HeatMap& map, double share) {
  const auto& stops = map.isDiverging ? diverging : sequential;
  const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  const auto mix = [&](int (*channel)(QRgb)) {
    const int from = channel(stops[below]);
    return qRound(from + (channel(stops[below + 1]) - from) * (place - static_cast<double>(below)));
  };
  return qRgb(mix(qRed), mix(qGreen), mix(qBlue));
}

/// The cells in sight along one axis, in blocks of at least a dot.
struct Blocks {
  Blocks(Extent extent, double firstCentre, double cell, std::size_t cells, double dots)
      : origin(firstCentre - cell / 2), step(cell) {
    const auto limited = [&](double i) {
      return static_cast<std::size_t>(std::clamp(i, 0.0, static_cast<double>(cells)));
    };
    const double perDot = extent.size() / step / std::max(1.0, dots);
    stride = std::max<std::size_t>(1, limited(std::ceil(perDot)));
    first = limited(std::floor((extent.lower - origin) / step)) / stride * stride;
    end = limited(std::ceil((extent.upper - origin) / step));
    count = static_cast<int>((std::max(first, end) - first + stride - 1) / stride);
  }

  [[nodiscard]] std::size_t cellOf(int block) const {
    return std::min(end, first + static_cast<std::size_t>(block) * stride);
  }
  [[nodiscard]] double edgeOf(int block) const { return origin + static_cast<double>(cellOf(block)) * step; }

  double origin;
  double step;
  std::size_t first = 0;
  std::size_t end = 0;
  std::size_t stride = 1;
  int count = 0;
};

/// The colour of the mean of a block's finite values, or none.
QRgb colourOf(const HeatMap& map, Extent colours, const Blocks& xs, int column, const Blocks& ys, int row) {
  double sum = 0;
  double count = 0;
  for (std::size_t y = ys.cellOf(row); y < ys.cellOf(row + 1); ++y) {
    for (std::size_t x = xs.cellOf(column); x < xs.cellOf(column + 1); ++x) {
      const double value = map.values[y * map.columns + x];
      if (!std::isfinite(value)) continue;
      sum += std::clamp(value, colours.lower, colours.upper) - colours.lower;
      ++count;
    }
  }
  return count > 0 ? shade(map, sum / count / colours.size()) : 0;
}

}  // namespace

void drawHeatMap(Canvas& canvas, const Frame& frame, const HeatMap& map) {
  const Blocks xs(frame.view.x, map.firstX, map.stepX, map.columns, frame.area.width() * canvas.resolution());
  const Blocks ys(frame.view.y, map.firstY, map.stepY, map.rows(), frame.area.height() * canvas.resolution());
  if (xs.count == 0 || ys.count == 0) return;
  QImage picture(xs.count, ys.count, QImage::Format_ARGB32_Premultiplied);
  for (int row = 0; row < ys.count; ++row) {
    auto* line = reinterpret_cast<QRgb*>(picture.scanLine(row));
    for (int column = 0; column < xs.count; ++column)
      line[column] = colourOf(map, frame.view.colours, xs, column, ys, row);
  }
  const auto corner = [&](int column, int row) {
    return QPointF(frame.x.pixel(xs.edgeOf(column)), frame.y.pixel(ys.edgeOf(row)));
  };
  if (static_cast<std::size_t>(xs.count) * static_cast<std::size_t>(ys.count) > mostBoxes) {
    const QRectF area(corner(0, 0), corner(xs.count, ys.count));
    canvas.image(area.normalized(), picture.mirrored(area.width() < 0, area.height() < 0));
    return;
  }
  std::map<QRgb, std::vector<QRectF>> byColour;
  for (int row = 0; row < ys.count; ++row) {
    for (int column = 0; column < xs.count; ++column) {
      const QRectF area = QRectF(corner(column, row), corner(column + 1, row + 1)).normalized() & frame.area;
      if (qAlpha(picture.pixel(column, row)) > 0) byColour[picture.pixel(column, row)].push_back(area);
    }
  }
  for (const auto& [colour, areas] : byColour) canvas.boxes(areas, colour);
}

void drawColourScale(Canvas& canvas, const QRectF& area, const HeatMap& map) {
  constexpr int steps = 256;
  QImage picture(1, steps, QImage::Format_RGB32);
  for (int i = 0; i < steps; ++i) picture.setPixel(0, i, shade(map, 1 - i / (steps - 1.0)));
  canvas.image(area, picture);
}

}  // namespace credence::ui
