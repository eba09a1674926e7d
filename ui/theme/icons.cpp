#include "ui/theme/icons.h"

#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>
#include <functional>

namespace credence::ui {
namespace {

class TintedIcon : public QIconEngine {
public:
  TintedIcon(QString name, std::function<QColor()> colour)
      : name_(std::move(name)), colour_(std::move(colour)) {}

  [[nodiscard]] QIconEngine* clone() const override { return new TintedIcon(name_, colour_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
    painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatioF(), mode, state));
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
    const QColor colour = mode == QIcon::Disabled ? theme().faint : colour_();
    const QString key = QString("%1 %2 %3x%4").arg(name_, colour.name()).arg(size.width()).arg(size.height());
    QPixmap result;
    if (size.isEmpty() || QPixmapCache::find(key, &result)) return result;

    result = QPixmap(size);
    result.fill(Qt::transparent);
    QPainter painter(&result);
    // A wider area leaves a gap before a button's text.
    const int side = std::min(size.width(), size.height());
    QSvgRenderer(":/icons/" + name_ + ".svg").render(&painter, QRectF(0, 0, side, side));
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    painter.fillRect(result.rect(), colour);
    painter.end();
    QPixmapCache::insert(key, result);
    return result;
  }

private:
  QString name_;
  std::function<QColor()> colour_;
};

}  // namespace

QIcon icon(const QString& name, Tone tone) {
  return QIcon(new TintedIcon(name, [tone] { return colourOf(tone); }));
}

QIcon iconOnAccent(const QString& name) {
  return QIcon(new TintedIcon(name, [] { return theme().onAccent; }));
}

QIcon iconOf(Tone tone) {
  switch (tone) {
    case Tone::Good:
      return icon("good", tone);
    case Tone::Warning:
      return icon("warning", tone);
    case Tone::Error:
      return icon("error", tone);
    case Tone::Quiet:
    case Tone::Note:
      break;
  }
  return icon("note", tone);
}

QIcon applicationIcon() {
  return QIcon(":/icons/credence.svg");
}

}  // namespace credence::ui
