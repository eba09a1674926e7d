#include "ui/editor/assistant.h"

#include <QKeyEvent>
#include <QLabel>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QTreeWidget>
#include <algorithm>

#include "core/lang/assist.h"
#include "ui/common/text.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

/// Shorter words are mostly whole names already.
constexpr std::size_t shortestOffered = 3;
constexpr int shownNames = 8;
constexpr std::size_t shownSignatures = 5;

QString escaped(std::string_view text) {
  return fromUtf8(text).toHtmlEscaped();
}

QString markedUp(const lang::CallHelp& help, std::string_view signature) {
  const std::vector<std::string_view> arguments = lang::argumentsOf(signature);
  if (arguments.empty()) return escaped(help.name) + escaped(signature);
  const std::string_view current = arguments[std::min(help.argument, arguments.size() - 1)];
  if (help.argument >= arguments.size() && current != "...") return escaped(help.name) + escaped(signature);
  const auto start = static_cast<std::size_t>(current.data() - signature.data());
  return QString("%1%2<b style='color: %3'>%4</b>%5")
      .arg(escaped(help.name), escaped(signature.substr(0, start)), theme().accent.name(), escaped(current),
           escaped(signature.substr(start + current.size())));
}

}  // namespace

Assistant::Assistant(QPlainTextEdit* editor)
    : QObject(editor), editor_(editor), names_(new QTreeWidget(editor)), signatures_(new QLabel(editor)) {
  names_->setObjectName("completions");
  names_->setAccessibleName(tr("Completions"));
  names_->setColumnCount(2);
  names_->setHeaderHidden(true);
  names_->setRootIsDecorated(false);
  names_->setUniformRowHeights(true);
  names_->setFocusPolicy(Qt::NoFocus);
  names_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  signatures_->setObjectName("signatures");
  signatures_->setTextFormat(Qt::RichText);
  signatures_->setAttribute(Qt::WA_TransparentForMouseEvents);
  dismiss();
  connect(names_, &QTreeWidget::itemClicked, this, &Assistant::accept);
  for (const QScrollBar* bar : {editor->verticalScrollBar(), editor->horizontalScrollBar()})
    connect(bar, &QScrollBar::actionTriggered, this, &Assistant::dismiss);
  editor->installEventFilter(this);
  editor->viewport()->installEventFilter(this);
}

bool Assistant::eventFilter(QObject* /*watched*/, QEvent* event) {
  const QEvent::Type type = event->type();
  if (type == QEvent::FocusOut || type == QEvent::MouseButtonPress || type == QEvent::Wheel) dismiss();
  return false;
}

bool Assistant::takes(const QKeyEvent& key) {
  const int code = key.key();
  if (code == Qt::Key_Space && key.modifiers().testFlag(Qt::ControlModifier) && !editor_->isReadOnly()) {
    offerNames(0);
    showSignatures();
  } else if (code == Qt::Key_Escape && !(names_->isHidden() && signatures_->isHidden())) {
    dismiss();
  } else if (!names_->isHidden() && (code == Qt::Key_Up || code == Qt::Key_Down)) {
    const int count = names_->topLevelItemCount();
    const int row = names_->currentIndex().row() + (code == Qt::Key_Up ? count - 1 : 1);
    names_->setCurrentItem(names_->topLevelItem(row % count));
  } else if (!names_->isHidden() &&
             (code == Qt::Key_Tab || code == Qt::Key_Return || code == Qt::Key_Enter)) {
    accept();
  } else {
    return false;
  }
  return true;
}

void Assistant::follow(const QKeyEvent& key) {
  if (key.key() >= Qt::Key_Shift && key.key() <= Qt::Key_CapsLock) return;
  const QChar typed = key.text().isEmpty() || editor_->isReadOnly() ? QChar() : key.text().back();
  const bool isOffering = !names_->isHidden();
  if (typed.isLetterOrNumber() || typed == '_' || (isOffering && key.key() == Qt::Key_Backspace)) {
    offerNames(isOffering ? 1 : shortestOffered);
  } else {
    names_->hide();
  }
  if (typed == '(' || typed == ',' || typed == '|' || !signatures_->isHidden()) showSignatures();
}

std::string Assistant::textBeforeCursor() const {
  return editor_->toPlainText().left(editor_->textCursor().position()).toStdString();
}

void Assistant::offerNames(std::size_t fewestTyped) {
  const lang::Completions found = lang::complete(textBeforeCursor());
  // Return after a finished word such as `else` must still break the line.
  const bool isFinished = std::ranges::any_of(found.choices, [&](const lang::Completion& choice) {
    return choice.name.size() == found.typed &&
           (found.choices.size() == 1 || !choice.detail.starts_with('('));
  });
  if (found.choices.empty() || found.typed < fewestTyped || (isFinished && fewestTyped > 0))
    return names_->hide();

  typed_ = static_cast<int>(found.typed);
  names_->setFont(editor_->font());
  names_->clear();
  const QFontMetrics metrics(editor_->font());
  int nameWidth = 0;
  int detailWidth = 0;
  for (const lang::Completion& choice : found.choices) {
    auto* item = new QTreeWidgetItem(names_, {fromUtf8(choice.name), fromUtf8(choice.detail)});
    item->setForeground(1, theme().muted);
    nameWidth = std::max(nameWidth, metrics.horizontalAdvance(item->text(0) + "   "));
    detailWidth = std::max(detailWidth, metrics.horizontalAdvance(item->text(1).left(40) + "     "));
  }
  names_->setCurrentItem(names_->topLevelItem(0));
  names_->setColumnWidth(0, nameWidth);
  names_->ensurePolished();
  names_->resize(std::min(nameWidth + detailWidth, editor_->viewport()->width()),
                 std::min(shownNames, names_->topLevelItemCount()) * names_->sizeHintForRow(0) +
                     2 * names_->frameWidth());
  place(*names_, false, typed_ + 1);
}

void Assistant::showSignatures() {
  const auto help = lang::describeCall(textBeforeCursor());
  if (!help) return signatures_->hide();
  QStringList lines;
  for (std::size_t i = 0; i < std::min(shownSignatures, help->signatures.size()); ++i)
    lines << markedUp(*help, help->signatures[i]);
  if (help->signatures.size() > shownSignatures)
    lines << tr("and %1 more").arg(help->signatures.size() - shownSignatures);
  signatures_->setFont(editor_->font());
  signatures_->setText(lines.join("<br>"));
  signatures_->setWordWrap(false);
  const int width = std::min(signatures_->sizeHint().width(), editor_->viewport()->width());
  signatures_->setWordWrap(width < signatures_->sizeHint().width());
  signatures_->resize(
      width, signatures_->wordWrap() ? signatures_->heightForWidth(width) : signatures_->sizeHint().height());
  place(*signatures_, true, static_cast<int>(help->name.size()) + 2);
  if (!names_->isHidden()) names_->raise();
}

void Assistant::accept() {
  QTextCursor cursor = editor_->textCursor();
  cursor.insertText(names_->currentItem()->text(0).mid(typed_));
  editor_->setTextCursor(cursor);
  names_->hide();
}

void Assistant::dismiss() {
  names_->hide();
  signatures_->hide();
}

void Assistant::place(QWidget& overlay, bool above, int columns) const {
  const QRect area = editor_->viewport()->geometry();
  const QRect cursor = editor_->cursorRect().translated(area.topLeft());
  const int higher = cursor.top() - overlay.height() - 2;
  const int lower = cursor.bottom() + 3;
  const bool isAbove = higher >= area.top() && (above || lower + overlay.height() > area.bottom());
  const int left = cursor.left() - columns * editor_->fontMetrics().horizontalAdvance(' ');
  overlay.move(std::max(area.left(), std::min(left, area.right() - overlay.width())),
               isAbove ? higher : lower);
  overlay.show();
  overlay.raise();
}

}  // namespace credence::ui
