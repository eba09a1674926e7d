#include "ui/formula/formula_editor.h"

#include <QAbstractTextDocumentLayout>
#include <QCompleter>
#include <QHeaderView>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QStandardItemModel>
#include <QTextBlock>
#include <QTreeView>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/formula/table_facts.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

constexpr int insertedRole = Qt::UserRole;
constexpr int mostLines = 5;

}  // namespace

FormulaEditor::FormulaEditor()
    : names_(new QStandardItemModel(0, 2, this)), completer_(new QCompleter(names_, this)) {
  setObjectName("formula");
  setAccessibleName(tr("Formula"));
  setProperty("role", "field");
  setPlaceholderText(tr("outcome ~ predictor + (1 | group)"));
  setToolTip(
      tr("Ctrl+Space lists the columns and functions. A further line, such as sigma ~ arm, models another "
         "parameter."));
  setTabChangesFocus(true);
  setFont(codeFont());
  scaleFont(this, 1.15);
  auto* list = new QTreeView;
  completer_->setPopup(list);
  completer_->setWidget(this);
  completer_->setCaseSensitivity(Qt::CaseInsensitive);
  list->setObjectName("completions");
  list->setHeaderHidden(true);
  list->setRootIsDecorated(false);
  list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  connect(completer_, qOverload<const QModelIndex&>(&QCompleter::activated), this, &FormulaEditor::complete);
  connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
          &FormulaEditor::fitHeight);
  fitHeight();
}

void FormulaEditor::fitHeight() {
  const int lines = std::clamp(static_cast<int>(document()->size().height()), 1, mostLines);
  setFixedHeight(lines * fontMetrics().lineSpacing() + 2 * gap + 6);
}

void FormulaEditor::setTable(const TableFacts& table) {
  names_->setRowCount(0);
  const auto add = [this](std::string_view name, const std::string& inserted, const QString& detail) {
    const QList items{new QStandardItem(fromUtf8(name)), new QStandardItem(detail)};
    items[0]->setData(fromUtf8(inserted), insertedRole);
    items[1]->setForeground(theme().muted);
    names_->appendRow(items);
  };
  for (const TableFacts::Column& column : table.columns)
    add(column.name, formula::quoteName(column.name), column.kind);
  for (const formula::Function& function : formula::functions()) {
    add(function.name, std::string(function.name) + "()",
        fromUtf8(function.example) + "  " + fromUtf8(function.description));
  }
}

std::vector<std::pair<int, QString>> FormulaEditor::parts() const {
  std::vector<std::pair<int, QString>> parts;
  for (QTextBlock line = document()->begin(); line.isValid(); line = line.next()) {
    if (!parts.empty() && !(line.text().contains('~') && parts.back().second.contains('~'))) {
      parts.back().second += ' ' + line.text();
    } else if (!line.text().trimmed().isEmpty()) {
      parts.emplace_back(line.position(), line.text());
    }
  }
  return parts;
}

std::vector<std::string> FormulaEditor::formulas() const {
  std::vector<std::string> texts;
  for (const auto& [start, text] : parts()) texts.push_back(text.toStdString());
  return texts;
}

void FormulaEditor::setFormulas(const std::vector<std::string>& formulas) {
  QStringList lines;
  for (const std::string& text : formulas) lines << fromUtf8(text).trimmed();
  QTextCursor everything(document());
  everything.select(QTextCursor::Document);
  everything.insertText(lines.join('\n'));
}

void FormulaEditor::setMessages(std::span<const formula::Message> messages) {
  const std::vector<std::pair<int, QString>> all = parts();
  QList<QTextEdit::ExtraSelection> marks;
  for (const formula::Message& message : messages) {
    const auto [begin, end] = message.place.span;
    if (begin == end || message.place.formula >= all.size()) continue;
    const auto& [start, text] = all[message.place.formula];
    const std::string bytes = text.toStdString();
    QTextEdit::ExtraSelection mark{QTextCursor(document()), {}};
    mark.cursor.setPosition(start + utf16Length(bytes.substr(0, begin)));
    mark.cursor.setPosition(start + utf16Length(bytes.substr(0, end)), QTextCursor::KeepAnchor);
    const QColor colour = colourOf(message.severity == lang::Severity::Error ? Tone::Error : Tone::Warning);
    mark.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    mark.format.setUnderlineColor(colour);
    mark.format.setBackground(washOf(colour));
    marks << mark;
  }
  setExtraSelections(marks);
}

void FormulaEditor::keyPressEvent(QKeyEvent* event) {
  const bool isOffering = completer_->popup()->isVisible();
  // The completer takes what its widget ignores.
  if (isOffering &&
      QList<int>{Qt::Key_Return, Qt::Key_Enter, Qt::Key_Tab, Qt::Key_Escape}.contains(event->key()))
    return event->ignore();
  if (event->key() == Qt::Key_Space && event->modifiers().testFlag(Qt::ControlModifier))
    return offerNames(true);
  const int revision = document()->revision();
  QPlainTextEdit::keyPressEvent(event);
  if (document()->revision() != revision && (isOffering || event->text() > " ")) return offerNames(false);
  if (event->key() != Qt::Key_Shift) completer_->popup()->hide();
}

QString FormulaEditor::typedName() const {
  static const QRegularExpression word("[\\w.]*$", QRegularExpression::UseUnicodePropertiesOption);
  const QString before = textCursor().block().text().left(textCursor().positionInBlock());
  return before.count('`') % 2 == 1 ? before.mid(before.lastIndexOf('`')) : word.match(before).captured();
}

void FormulaEditor::offerNames(bool isAsked) {
  const QString typed = typedName();
  completer_->setCompletionPrefix(QString(typed).remove('`'));
  const bool isFinished =
      completer_->completionCount() == 1 && completer_->currentIndex().data(insertedRole) == typed;
  if (!isAsked && (typed.isEmpty() || typed[0].isDigit() || isFinished)) return completer_->popup()->hide();
  QAbstractItemView* list = completer_->popup();
  QRect place = cursorRect().translated(-fontMetrics().horizontalAdvance(typed), gap);
  place.setWidth(std::min(560, list->sizeHintForColumn(0) + list->sizeHintForColumn(1) + 2 * margin));
  completer_->complete(place);
  list->setCurrentIndex(completer_->completionModel()->index(0, 0));
}

void FormulaEditor::complete(const QModelIndex& choice) {
  const QString text = choice.siblingAtColumn(0).data(insertedRole).toString();
  QTextCursor cursor = textCursor();
  cursor.setPosition(cursor.position() - static_cast<int>(typedName().size()), QTextCursor::KeepAnchor);
  cursor.insertText(text);
  if (text.endsWith("()")) cursor.movePosition(QTextCursor::Left);
  setTextCursor(cursor);
}

}  // namespace credence::ui
