#include "ui/editor/code_editor.h"

#include <QPainter>
#include <QTextBlock>
#include <QToolTip>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/assistant.h"
#include "ui/editor/editing.h"
#include "ui/editor/highlighter.h"
#include "ui/editor/prior_tip.h"

namespace credence::ui {

class CodeEditor::Gutter : public QWidget {
public:
  explicit Gutter(CodeEditor* editor) : QWidget(editor), editor_(editor) {}

protected:
  void paintEvent(QPaintEvent* /*event*/) override { editor_->paintGutter(); }

private:
  CodeEditor* editor_;
};

CodeEditor::CodeEditor(Language language)
    : gutter_(new Gutter(this)), highlighter_(new Highlighter(document())) {
  if (language == Language::Stan) assistant_ = new Assistant(this);
  setAccessibleName(tr("Stan program"));
  setFont(codeFont());
  scaleFont(this, 1.05);
  setLineWrapMode(NoWrap);
  setTabStopDistance(2 * indentWidth * fontMetrics().horizontalAdvance(' '));
  document()->setDocumentMargin(gap);
  connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeEditor::placeGutter);
  connect(this, &QPlainTextEdit::updateRequest, gutter_, qOverload<>(&QWidget::update));
  connect(this, &QPlainTextEdit::cursorPositionChanged, this, &CodeEditor::refreshSelections);
  // Before the first resize, or wrapped text would keep the width that it had without the gutter.
  placeGutter();
}

QString CodeEditor::code() const {
  return document()->toRawText().replace(QChar::ParagraphSeparator, '\n');
}

void CodeEditor::replaceCode(const QString& code) {
  const int position = textCursor().position();
  QTextCursor everything(document());
  everything.select(QTextCursor::Document);
  everything.insertText(code);
  everything.setPosition(std::min(position, everything.position()));
  setTextCursor(everything);
}

void CodeEditor::setProblems(const std::vector<Problem>& problems) {
  marks_.clear();
  const int last = document()->characterCount() - 1;
  for (const Problem& problem : problems) {
    // A problem between two characters, such as a missing semicolon, underlines the one before.
    const int end = std::clamp(problem.end, std::min(1, last), last);
    QTextCursor range(document());
    range.setPosition(std::clamp(problem.begin, 0, std::max(0, end - 1)));
    range.setPosition(end, QTextCursor::KeepAnchor);
    marks_.push_back({range, problem.tone, problem.message});
  }
  refreshSelections();
  viewport()->update();
  gutter_->update();
}

void CodeEditor::setHighlights(QList<QTextCursor> ranges) {
  highlights_ = std::move(ranges);
  refreshSelections();
}

void CodeEditor::goTo(int position) {
  QTextCursor cursor(document());
  cursor.setPosition(std::clamp(position, 0, document()->characterCount() - 1));
  setTextCursor(cursor);
  centerCursor();
  setFocus();
}

void CodeEditor::toggleComment() {
  if (isReadOnly() || assistant_ == nullptr) return;
  QTextCursor cursor = textCursor();
  ui::toggleComment(cursor);
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
  if (assistant_ != nullptr && assistant_->takes(*event)) return;
  void (*edit)(QTextCursor&) = nullptr;
  if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) edit = breakLine;
  if (event->key() == Qt::Key_Tab) edit = indent;
  if (event->key() == Qt::Key_Backtab) edit = unindent;
  if (event->modifiers().testFlag(Qt::ControlModifier)) edit = nullptr;
  if (event->text() == "}") edit = closeBrace;

  if (edit != nullptr && !isReadOnly()) {
    QTextCursor cursor = textCursor();
    edit(cursor);
    setTextCursor(cursor);
  } else if (event->key() == Qt::Key_Escape) {
    // Tab indents here, so the keyboard needs another way out.
    QWidget::focusNextPrevChild(true);  // NOLINT(bugprone-parent-virtual-call): the editor's own refuses
  } else {
    QPlainTextEdit::keyPressEvent(event);
  }
  if (assistant_ != nullptr) assistant_->follow(*event);
}

void CodeEditor::paintEvent(QPaintEvent* event) {
  QPlainTextEdit::paintEvent(event);
  QPainter painter(viewport());
  for (QTextBlock line = firstVisibleBlock(); line.isValid() && areaOf(line).top() < height();
       line = line.next()) {
    if (const Mark* mark = firstMarkOn(line)) paintMessage(painter, *mark);
  }
}

void CodeEditor::paintMessage(QPainter& painter, const Mark& mark) {
  QTextCursor lineEnd(document()->findBlock(mark.range.selectionStart()));
  lineEnd.movePosition(QTextCursor::EndOfBlock);
  QRect area = cursorRect(lineEnd).translated(margin, 0);
  painter.setFont(parentWidget() != nullptr ? parentWidget()->font() : font());
  const QString text = painter.fontMetrics().elidedText(mark.message.section('\n', 0, 0), Qt::ElideRight,
                                                        viewport()->width() - area.left() - 3 * gap);
  if (text.isEmpty()) return;
  area.setWidth(painter.fontMetrics().horizontalAdvance(text) + 2 * gap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(washOf(colourOf(mark.tone)));
  painter.drawRoundedRect(area, 4, 4);
  painter.setPen(colourOf(mark.tone));
  painter.drawText(area, Qt::AlignCenter, text);
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  placeGutter();
}

void CodeEditor::changeEvent(QEvent* event) {
  QPlainTextEdit::changeEvent(event);
  if (event->type() != QEvent::PaletteChange) return;
  highlighter_->rehighlight();
  refreshSelections();
}

bool CodeEditor::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QPlainTextEdit::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Mark* mark = firstMarkOn(cursorForPosition(help->pos()).block());
  QString tip = plainToolTip(mark != nullptr ? mark->message : QString());
  const QTextCursor at = cursorForPosition(help->pos());
  if (mark == nullptr && assistant_ != nullptr && !at.atBlockEnd()) {
    tip =
        priorTip(code().toStdString(), code().left(at.position()).toStdString().size(), devicePixelRatioF());
  }
  QToolTip::showText(help->globalPos(), tip, this);
  return true;
}

void CodeEditor::placeGutter() {
  const int digits = std::max(2, static_cast<int>(QString::number(blockCount()).size()));
  const int width = margin + digits * fontMetrics().horizontalAdvance('0') + gap;
  setViewportMargins(width, 0, 0, 0);
  gutter_->setGeometry(0, 0, width, viewport()->height());
}

void CodeEditor::paintGutter() {
  QPainter painter(gutter_);
  painter.setFont(font());
  for (QTextBlock line = firstVisibleBlock(); line.isValid() && areaOf(line).top() < height();
       line = line.next()) {
    const QRectF area(0, areaOf(line).top(), gutter_->width() - gap, fontMetrics().height());
    painter.setPen(line == textCursor().block() ? theme().text : theme().faint);
    if (const Mark* mark = firstMarkOn(line)) {
      painter.fillRect(QRectF(0, area.top(), 3, area.height()), colourOf(mark->tone));
      painter.setPen(colourOf(mark->tone));
    }
    painter.drawText(area, Qt::AlignRight, QString::number(line.blockNumber() + 1));
  }
}

void CodeEditor::refreshSelections() {
  QTextEdit::ExtraSelection currentLine{.cursor = textCursor(), .format = {}};
  currentLine.cursor.clearSelection();
  currentLine.format.setBackground(theme().panel);
  currentLine.format.setProperty(QTextFormat::FullWidthSelection, true);
  QList<QTextEdit::ExtraSelection> selections{currentLine};
  QTextCharFormat shade;
  shade.setBackground(washOf(theme().warning));
  for (const QTextCursor& range : highlights_) selections.append({.cursor = range, .format = shade});
  for (const Mark& mark : marks_) {
    QTextCharFormat format;
    format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    format.setUnderlineColor(colourOf(mark.tone));
    selections.append({.cursor = mark.range, .format = format});
  }
  setExtraSelections(selections);
}

const CodeEditor::Mark* CodeEditor::firstMarkOn(const QTextBlock& line) const {
  const Mark* found = nullptr;
  for (const Mark& mark : marks_) {
    if (!line.contains(mark.range.selectionStart())) continue;
    if (found == nullptr || mark.tone > found->tone) found = &mark;
  }
  return found;
}

QRectF CodeEditor::areaOf(const QTextBlock& line) const {
  return blockBoundingGeometry(line).translated(contentOffset());
}

}  // namespace credence::ui
