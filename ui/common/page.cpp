#include "ui/common/page.h"

#include <QPainter>

#include "ui/common/text.h"
#include "ui/theme/theme.h"

namespace credence::ui {

Page::Page(QString path) : path_(std::move(path)) {}

QString Page::title() const {
  return fileNameOf(path_);
}

void Page::paintEvent(QPaintEvent* /*event*/) {
  QPainter(this).fillRect(rect(), theme().surface);
}

}  // namespace credence::ui
