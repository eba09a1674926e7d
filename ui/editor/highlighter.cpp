#include "ui/editor/highlighter.h"

#include "core/lang/lexer.h"
#include "ui/common/text.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

using lang::TokenKind;

constexpr int insideComment = 1;

QTextCharFormat formatOf(TokenKind kind, bool isCalled) {
  QTextCharFormat format;
  switch (kind) {
    case TokenKind::BlockName:
      format.setFontWeight(QFont::Bold);
      [[fallthrough]];
    case TokenKind::Keyword:
    case TokenKind::Directive:
      format.setForeground(theme().keyword);
      break;
    case TokenKind::TypeName:
      format.setForeground(theme().type);
      break;
    case TokenKind::Integer:
    case TokenKind::Real:
    case TokenKind::Imaginary:
      format.setForeground(theme().number);
      break;
    case TokenKind::String:
    case TokenKind::OpenString:
      format.setForeground(theme().string);
      break;
    case TokenKind::Comment:
    case TokenKind::OpenComment:
      format.setForeground(theme().muted);
      break;
    case TokenKind::Identifier:
      if (isCalled) format.setForeground(theme().function);
      break;
    default:
      break;
  }
  return format;
}

}  // namespace

void Highlighter::highlightBlock(const QString& text) {
  const std::string bytes = text.toStdString();
  const bool startsInComment = previousBlockState() == insideComment;
  const std::vector<lang::Token> tokens = lang::tokenise(bytes, startsInComment);

  // Tokens count bytes and the document counts UTF-16 units.
  std::size_t byte = 0;
  int position = 0;
  const auto advanceTo = [&](std::size_t offset) {
    position += utf16Length(std::string_view(bytes).substr(byte, offset - byte));
    byte = offset;
    return position;
  };
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool isCalled = i + 1 < tokens.size() && bytes[tokens[i + 1].span.begin] == '(';
    const int begin = advanceTo(tokens[i].span.begin);
    setFormat(begin, advanceTo(tokens[i].span.end) - begin, formatOf(tokens[i].kind, isCalled));
  }
  const bool endsInComment = tokens.empty() ? startsInComment : tokens.back().kind == TokenKind::OpenComment;
  setCurrentBlockState(endsInComment ? insideComment : 0);
}

}  // namespace credence::ui
