#pragma once

// Edits that know how code is laid out. Each is one step to undo.

class QTextCursor;

namespace credence::ui {

inline constexpr int indentWidth = 2;

/// Starts a line at the same depth, or one deeper after an opening brace.
void breakLine(QTextCursor& cursor);
/// Types `}`, at the depth of the line that it closes if it comes first on its own.
void closeBrace(QTextCursor& cursor);
/// Indents the selected lines, or with no selection moves on to the next tab stop.
void indent(QTextCursor& cursor);
void unindent(QTextCursor& cursor);
void toggleComment(QTextCursor& cursor);

}  // namespace credence::ui
