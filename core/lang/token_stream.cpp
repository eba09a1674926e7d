#include "core/lang/token_stream.h"

#include <algorithm>

#include "core/lang/limits.h"

namespace credence::lang {
namespace {

std::string describeInvalid(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text.front());
  if (byte >= 0x80)
    return "only ASCII characters may appear outside comments and strings\n"
           "Text copied from a page often holds a no-break space, a long dash or a curly quote.";
  if (byte < ' ' || byte == 0x7F) return "unexpected control character (code " + std::to_string(byte) + ")";
  if (byte == '_') return "a name must start with a letter";
  if (byte == '&') return "unexpected '&'; write '&&' for a logical and";
  if (byte == '.') return "unexpected '.'; a name holds only letters, digits and underscores";
  return "unexpected " + inQuotes(text);
}

/// Words that Stan has reserved since older programs used them as names.
bool wasOnceAName(std::string_view word) {
  return word == "lower" || word == "upper" || word == "offset" || word == "multiplier" || word == "array" ||
         word == "tuple" || word == "profile" || word == "jacobian";
}

}  // namespace

TokenStream::TokenStream(std::string_view text, Reporter& reporter) : text_(text), reporter_(reporter) {
  bool readable = true;
  for (const Token& token : tokenise(text)) {
    const Span opening{token.span.begin, token.span.begin + 1};
    switch (token.kind) {
      case TokenKind::Comment:
        break;
      case TokenKind::Directive:
        reporter.oldSyntax(opening, "a comment that starts with '#'", "'//'");
        break;
      case TokenKind::OpenComment:
        reporter.abandon(opening, "this comment is never closed with '*/'");
      case TokenKind::OpenString:
        reporter.abandon(opening, "this string is not closed before the end of its line");
      case TokenKind::Invalid:
        reporter.error(token.span, describeInvalid(textOf(token.span)));
        readable = false;
        break;
      default:
        tokens_.push_back(token);
    }
  }
  if (!readable) throw AnalysisAbandoned();
  const std::uint32_t end = tokens_.empty() ? 0 : tokens_.back().span.end;
  tokens_.push_back({TokenKind::End, {end, end}});
  releaseOldNames();
}

bool TokenStream::isUsedAsKeyword() const {
  if (at("tuple")) return peekText(1) == "(";
  if (at("profile"))
    return peekText(1) == "(" && peek(2).kind != TokenKind::TypeName && peekText(2) != "data";
  if (at("jacobian")) return peekText(1) == "+=";
  if (!at("array")) return false;
  // As a type, it is followed by brackets and then a word.
  const std::size_t after = pastBrackets(1);
  return after > 1 && (peek(after).kind == TokenKind::TypeName || peek(after).kind == TokenKind::Identifier);
}

std::size_t TokenStream::pastBrackets(std::size_t ahead) const {
  for (int depth = 0; depth > 0 || peekText(ahead) == "["; ++ahead) {
    if (peek(ahead).kind == TokenKind::End || peekText(ahead) == ";" || depth > limits::nesting) break;
    depth += peekText(ahead) == "[" ? 1 : 0;
    depth -= peekText(ahead) == "]" ? 1 : 0;
  }
  return ahead;
}

void TokenStream::releaseOldNames() {
  bool jacobianIsAName = false;
  for (; !atEnd(); ++position_) {
    if (!wasOnceAName(peekText()) || (isUsedAsKeyword() && !(jacobianIsAName && at("jacobian")))) continue;
    jacobianIsAName = jacobianIsAName || at("jacobian");
    tokens_[position_].kind = TokenKind::Identifier;
  }
  position_ = 0;
}

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

Span TokenStream::take() {
  const Span span = peek().span;
  if (!atEnd()) ++position_;
  return span;
}

bool TokenStream::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

Span TokenStream::expect(std::string_view text, std::string_view where) {
  if (!at(text)) failExpecting(inQuotes(text) + " " + std::string(where));
  return take();
}

void TokenStream::expectSemicolon() {
  if (accept(";")) return;
  const Span gap{previous().end, peek().span.begin};
  if (!at("}") && textOf(gap).find_first_of("\r\n") == std::string_view::npos) failExpecting("';'");
  reporter_.error({gap.begin, gap.begin}, "expected ';' at the end of the statement");
}

Span TokenStream::expectName(std::string_view what) {
  const TokenKind kind = peek().kind;
  if (kind == TokenKind::Keyword || kind == TokenKind::TypeName || kind == TokenKind::BlockName)
    fail(peek().span, inQuotes(peekText()) + " is a reserved word and cannot be " + std::string(what));
  if (kind != TokenKind::Identifier) failExpecting(what);
  if (wasOnceAName(peekText()))
    reporter_.oldSyntax(peek().span, inQuotes(peekText()) + " as a name", "another name");
  return take();
}

void TokenStream::fail(Span span, std::string message) const {
  reporter_.error(span, std::move(message));
  throw SyntaxError();
}

void TokenStream::failExpecting(std::string_view what, std::string_view advice) const {
  std::string found = atEnd() ? "the end of the program" : inQuotes(peekText());
  if (peek().kind == TokenKind::String) found = "a string";
  fail(peek().span, "expected " + std::string(what) + ", found " + found + std::string(advice));
}

TokenStream::Nesting::Nesting(TokenStream& tokens) : depth_(tokens.depth_) {
  if (depth_ == limits::nesting)
    tokens.reporter_.abandon(tokens.peek().span,
                             "the program is nested more than " + std::to_string(limits::nesting) + " deep");
  ++depth_;
}

}  // namespace credence::lang
