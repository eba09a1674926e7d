#include "ui/editor/editing.h"

#include <QTextBlock>
#include <QTextCursor>
#include <QTextDocument>
#include <algorithm>
#include <vector>

#include "core/lang/lexer.h"

namespace credence::ui {
namespace {

QString indentationOf(const QString& line) {
  const auto code = std::ranges::find_if_not(line, [](QChar c) { return c == ' ' || c == '\t'; });
  return line.left(code - line.begin());
}

/// The braces of a line that are not in a comment or a string.
std::string bracesOf(const QString& line) {
  const std::string text = line.toStdString();
  std::string braces;
  for (const lang::Token& token : lang::tokenise(text)) {
    const char first = text[token.span.begin];
    if (token.kind == lang::TokenKind::Symbol && (first == '{' || first == '}')) braces += first;
  }
  return braces;
}

/// The nearest line above `line` that leaves a brace open; invalid if there is none.
QTextBlock openingLine(QTextBlock line) {
  int depth = 1;
  while ((line = line.previous()).isValid()) {
    std::string braces = bracesOf(line.text());
    std::ranges::reverse(braces);
    for (const char brace : braces) {
      depth += brace == '}' ? 1 : -1;
      if (depth == 0) return line;
    }
  }
  return line;
}

std::vector<QTextBlock> selectedLines(const QTextCursor& cursor) {
  const int last = std::max(cursor.selectionStart(), cursor.selectionEnd() - 1);
  std::vector<QTextBlock> lines;
  for (QTextBlock line = cursor.document()->findBlock(cursor.selectionStart());
       line.isValid() && line.position() <= last; line = line.next()) {
    lines.push_back(line);
  }
  return lines;
}

void replaceInLine(const QTextBlock& line, qsizetype column, qsizetype length, const QString& text) {
  QTextCursor cursor(line);
  cursor.setPosition(line.position() + static_cast<int>(column));
  cursor.setPosition(cursor.position() + static_cast<int>(length), QTextCursor::KeepAnchor);
  cursor.insertText(text);
}

}  // namespace

void breakLine(QTextCursor& cursor) {
  cursor.beginEditBlock();
  cursor.removeSelectedText();
  const QString before = cursor.block().text().left(cursor.positionInBlock());
  const QString outer = indentationOf(before);
  const bool opens = bracesOf(before).ends_with('{');
  cursor.insertText('\n' + outer + QString(opens ? indentWidth : 0, ' '));
  const int inside = cursor.position();
  if (opens && cursor.document()->characterAt(inside) == '}') cursor.insertText('\n' + outer);
  cursor.endEditBlock();
  cursor.setPosition(inside);
}

void closeBrace(QTextCursor& cursor) {
  cursor.beginEditBlock();
  cursor.removeSelectedText();
  const QTextBlock line = cursor.block();
  if (indentationOf(line.text()).size() >= cursor.positionInBlock()) {
    if (const QTextBlock opening = openingLine(line); opening.isValid()) {
      replaceInLine(line, 0, cursor.positionInBlock(), indentationOf(opening.text()));
    }
  }
  cursor.insertText("}");
  cursor.endEditBlock();
}

void indent(QTextCursor& cursor) {
  cursor.beginEditBlock();
  if (cursor.hasSelection()) {
    for (const QTextBlock& line : selectedLines(cursor)) {
      if (!line.text().isEmpty()) replaceInLine(line, 0, 0, QString(indentWidth, ' '));
    }
  } else {
    cursor.insertText(QString(indentWidth - cursor.positionInBlock() % indentWidth, ' '));
  }
  cursor.endEditBlock();
}

void unindent(QTextCursor& cursor) {
  cursor.beginEditBlock();
  for (const QTextBlock& line : selectedLines(cursor)) {
    const QString space = indentationOf(line.text());
    replaceInLine(line, 0, std::min<qsizetype>(space.size(), space.startsWith('\t') ? 1 : indentWidth), {});
  }
  cursor.endEditBlock();
}

void toggleComment(QTextCursor& cursor) {
  std::vector<QTextBlock> lines = selectedLines(cursor);
  std::erase_if(lines, [](const QTextBlock& line) { return line.text().trimmed().isEmpty(); });
  const bool commented = std::ranges::all_of(
      lines, [](const QTextBlock& line) { return line.text().trimmed().startsWith("//"); });
  cursor.beginEditBlock();
  for (const QTextBlock& line : lines) {
    if (commented) {
      const qsizetype column = line.text().indexOf("//");
      replaceInLine(line, column, line.text().mid(column).startsWith("// ") ? 3 : 2, {});
    } else {
      replaceInLine(line, indentationOf(line.text()).size(), 0, "// ");
    }
  }
  cursor.endEditBlock();
}

}  // namespace credence::ui
