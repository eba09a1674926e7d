#pragma once

#include <QSyntaxHighlighter>

namespace credence::ui {

/// Colours a Stan program with the language's own lexer.
class Highlighter : public QSyntaxHighlighter {
public:
  using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
  void highlightBlock(const QString& text) override;
};

}  // namespace credence::ui
