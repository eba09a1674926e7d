#include "ui/editor/find_bar.h"

#include <QCheckBox>
#include <QKeyEvent>
#include <QLineEdit>
#include <QRegularExpression>
#include <QToolButton>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"

namespace credence::ui {
namespace {

/// Each highlight slows every later edit.
constexpr qsizetype mostHighlights = 2000;
constexpr int fieldWidth = 220;

QLineEdit* makeField(const char* name, const QString& purpose) {
  QLineEdit* field = makeLineEdit(name, purpose);
  field->setAccessibleName(purpose);
  field->setFixedWidth(fieldWidth);
  return field;
}

}  // namespace

FindBar::FindBar(CodeEditor& editor)
    : editor_(editor),
      wanted_(makeField("find", tr("Find"))),
      replacement_(makeField("replacement", tr("Replace with"))),
      matchCase_(new QCheckBox(tr("Case"))),
      wholeNames_(new QCheckBox(tr("Whole names"))),
      count_(new ElidedLabel({}, "muted")),
      replacing_(new QWidget) {
  setProperty("role", "footer");
  wholeNames_->setObjectName("wholeNames");
  count_->setObjectName("matches");
  matchCase_->setToolTip(tr("Tell capitals from small letters, as Stan does"));
  matchCase_->setChecked(true);
  wholeNames_->setToolTip(tr("Leave out matches inside a longer name"));
  QToolButton* previous = makeIconButton("up", tr("Previous match"));
  QToolButton* next = makeIconButton("down", tr("Next match"));
  QToolButton* close = makeIconButton("close", tr("Close"));
  QPushButton* one = makeButton(tr("Replace"), {}, "replaceOne");
  QPushButton* all = makeButton(tr("Replace all"), {}, "replaceAll");

  QVBoxLayout* column = makeColumn(this, gap, gap / 2);
  QHBoxLayout* finding = makeRow(nullptr);
  column->addLayout(finding);
  column->addWidget(replacing_);
  for (QWidget* part : std::initializer_list<QWidget*>{wanted_, previous, next, matchCase_, wholeNames_})
    finding->addWidget(part);
  finding->addWidget(count_, 1);
  finding->addWidget(close);
  QHBoxLayout* replacing = makeRow(replacing_);
  for (QWidget* part : std::initializer_list<QWidget*>{replacement_, one, all}) replacing->addWidget(part);
  replacing->addStretch();
  setTabOrder(wanted_, replacement_);
  hide();

  const auto searchAgain = [this] {
    search();
    selectFrom(editor_.textCursor().selectionStart());
  };
  connect(wanted_, &QLineEdit::textEdited, this, searchAgain);
  connect(matchCase_, &QCheckBox::toggled, this, searchAgain);
  connect(wholeNames_, &QCheckBox::toggled, this, searchAgain);
  connect(&editor_, &CodeEditor::textChanged, this, [this] {
    if (isVisible()) search();
  });
  connect(&editor_, &CodeEditor::selectionChanged, this, [this] {
    if (isVisible()) showCount();
  });
  connect(previous, &QToolButton::clicked, this, &FindBar::findPrevious);
  connect(next, &QToolButton::clicked, this, &FindBar::findNext);
  connect(one, &QPushButton::clicked, this, &FindBar::replaceOne);
  connect(all, &QPushButton::clicked, this, &FindBar::replaceAll);
  connect(close, &QToolButton::clicked, this, &FindBar::dismiss);
}

void FindBar::present(bool withReplacement) {
  const QString selected = editor_.textCursor().selectedText();
  if (!selected.isEmpty() && !selected.contains(QChar::ParagraphSeparator)) wanted_->setText(selected);
  replacing_->setVisible(withReplacement);
  show();
  search();
  wanted_->selectAll();
  wanted_->setFocus();
}

void FindBar::dismiss() {
  hide();
  editor_.setHighlights({});
  editor_.setFocus();
}

void FindBar::findNext() {
  if (!isVisible()) present(false);
  search();
  selectFrom(editor_.textCursor().selectionEnd());
}

void FindBar::findPrevious() {
  if (!isVisible()) present(false);
  search();
  if (matches_.isEmpty()) return;
  const auto later =
      std::ranges::lower_bound(matches_, editor_.textCursor().selectionStart(), {}, &Match::begin);
  select(later == matches_.begin() ? matches_.back() : *(later - 1));
}

void FindBar::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Escape) return dismiss();
  if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) return QFrame::keyPressEvent(event);
  if (replacement_->hasFocus()) return replaceOne();
  if (event->modifiers().testFlag(Qt::ShiftModifier)) return findPrevious();
  findNext();
}

void FindBar::search() {
  matches_.clear();
  QString pattern = QRegularExpression::escape(wanted_->text());
  if (wholeNames_->isChecked()) pattern = R"((?<!\w))" + pattern + R"((?!\w))";
  const QRegularExpression expression(pattern, matchCase_->isChecked()
                                                   ? QRegularExpression::NoPatternOption
                                                   : QRegularExpression::CaseInsensitiveOption);
  const QString code = editor_.code();
  for (auto found = expression.globalMatch(code); !wanted_->text().isEmpty() && found.hasNext();) {
    const QRegularExpressionMatch match = found.next();
    matches_.append({static_cast<int>(match.capturedStart()), static_cast<int>(match.capturedEnd())});
  }
  QList<QTextCursor> ranges;
  for (const Match& match : matches_.first(std::min(mostHighlights, matches_.size())))
    ranges << rangeOf(match);
  editor_.setHighlights(std::move(ranges));
  showCount();
}

void FindBar::selectFrom(int position) {
  if (matches_.isEmpty()) return;
  const auto later = std::ranges::lower_bound(matches_, position, {}, &Match::begin);
  select(later == matches_.end() ? matches_.front() : *later);
}

void FindBar::select(const Match& match) {
  editor_.setTextCursor(rangeOf(match));
}

void FindBar::showCount() {
  const QString total = formatCount(static_cast<std::size_t>(matches_.size()));
  const qsizetype selected = selectedMatch();
  if (matches_.isEmpty()) {
    count_->setText(wanted_->text().isEmpty() ? QString() : tr("No match"));
  } else {
    count_->setText(selected < 0 ? tr("%1 found").arg(total) : tr("%1 of %2").arg(selected + 1).arg(total));
  }
}

void FindBar::replaceOne() {
  // The first press only shows what would be replaced.
  if (selectedMatch() >= 0) {
    QTextCursor cursor = editor_.textCursor();
    cursor.insertText(replacement_->text());
    editor_.setTextCursor(cursor);
  }
  findNext();
}

void FindBar::replaceAll() {
  QList<Match> found = matches_;
  if (found.isEmpty()) return;
  // From the end, so that the positions of the others hold.
  std::ranges::reverse(found);
  editor_.setHighlights({});
  QTextCursor step(editor_.document());
  step.beginEditBlock();
  for (const Match& match : found) rangeOf(match).insertText(replacement_->text());
  step.endEditBlock();
  count_->setText(tr("%1 replaced").arg(formatCount(static_cast<std::size_t>(found.size()))));
}

QTextCursor FindBar::rangeOf(const Match& match) const {
  QTextCursor range(editor_.document());
  range.setPosition(match.begin);
  range.setPosition(match.end, QTextCursor::KeepAnchor);
  return range;
}

qsizetype FindBar::selectedMatch() const {
  const QTextCursor cursor = editor_.textCursor();
  const auto found = std::ranges::lower_bound(matches_, cursor.selectionStart(), {}, &Match::begin);
  const bool isSelected = found != matches_.end() && found->begin == cursor.selectionStart() &&
                          found->end == cursor.selectionEnd();
  return isSelected ? found - matches_.begin() : -1;
}

}  // namespace credence::ui
