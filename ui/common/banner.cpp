#include "ui/common/banner.h"

#include <QPainter>
#include <QPlainTextEdit>
#include <QTimer>
#include <QToolButton>
#include <algorithm>

#include "ui/common/widgets.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

constexpr qsizetype mostDetailLines = 7;

}  // namespace

Banner::Banner(const char* name)
    : message_(makeParagraph({}, "")),
      detail_(new QPlainTextEdit),
      buttons_(makeRow(nullptr)),
      expiry_(new QTimer(this)) {
  expiry_->setSingleShot(true);
  connect(expiry_, &QTimer::timeout, this, &QWidget::hide);
  setObjectName(name);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  detail_->setAccessibleName(tr("Details"));
  detail_->setReadOnly(true);
  detail_->setFont(codeFont());
  detail_->setStyleSheet("QPlainTextEdit { background: transparent; }");
  detail_->document()->setDocumentMargin(0);
  QToolButton* dismiss = makeIconButton("close", tr("Dismiss"));
  connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);

  QHBoxLayout* top = makeRow(nullptr);
  top->addWidget(message_, 1);
  top->addLayout(buttons_);
  top->addWidget(dismiss);
  QVBoxLayout* column = makeColumn(this, 0, gap / 2);
  column->setContentsMargins(margin + iconSide + gap, gap, gap, gap);
  column->addLayout(top);
  column->addWidget(detail_);
  hide();
}

void Banner::present(Tone tone, const QString& message, const QString& detail) {
  tone_ = tone;
  expiry_->stop();
  message_->setText(message);
  detail_->setPlainText(detail.trimmed());
  detail_->setVisible(!detail.isEmpty());
  // One line is spare, for a message that wraps.
  const auto lines = std::min(detail.trimmed().count('\n') + 2, mostDetailLines);
  detail_->setFixedHeight(static_cast<int>(lines) * detail_->fontMetrics().lineSpacing() + gap / 2);
  while (const std::unique_ptr<QLayoutItem> item{buttons_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  show();
  update();
}

void Banner::addButton(const QString& text, std::function<void()> action) {
  QPushButton* button = makeButton(text, {}, "");
  buttons_->addWidget(button);
  button->show();
  connect(button, &QPushButton::clicked, this, [this, action = std::move(action)] {
    hide();
    action();
  });
}

void Banner::hideAfter(int milliseconds) {
  expiry_->start(milliseconds);
}

QString Banner::text() const {
  return (message_->text() + '\n' + detail_->toPlainText()).trimmed();
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  painter.fillRect(rect(), washOf(colourOf(tone_)));
  painter.fillRect(0, height() - 1, width(), 1, theme().border);
  iconOf(tone_).paint(&painter, margin, message_->geometry().center().y() - iconSide / 2 + 1, iconSide,
                      iconSide);
}

}  // namespace credence::ui
