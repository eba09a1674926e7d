#include "core/lang/lexer.h"

#include <algorithm>
#include <array>

#include "core/base/text/characters.h"
#include "core/base/text/utf8.h"
#include "core/lang/type_names.h"

namespace credence::lang {
namespace {

constexpr auto blockNames = std::to_array<std::string_view>(
    {"functions", "data", "transformed", "parameters", "model", "generated", "quantities"});

constexpr auto keywords = std::to_array<std::string_view>(
    {"for",    "in",         "while",   "if",          "else",   "break",    "continue", "return",
     "print",  "reject",     "profile", "fatal_error", "target", "jacobian", "lower",    "upper",
     "offset", "multiplier", "true",    "false",       "repeat", "until",    "then",     "var",
     "auto",   "struct",     "typedef", "export",      "extern", "static"});

// Longer symbols come before their prefixes.
constexpr auto symbols = std::to_array<std::string_view>(
    {"%/%", ".*=", "./=", ".*", "./", ".^", "+=", "-=", "*=", "/=", "==", "!=", "<=", ">=",
     "&&",  "||",  "{",   "}",  "(",  ")",  "[",  "]",  "<",  ">",  ",",  ";",  "|",  "?",
     ":",   "!",   "-",   "+",  "^",  "'",  "*",  "/",  "%",  "\\", "~",  "="});

bool isSpace(char c) {
  return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f';
}

bool isBeyondAscii(char c) {
  return static_cast<unsigned char>(c) >= 0x80;
}

TokenKind kindOfWord(std::string_view word) {
  if (std::ranges::find(blockNames, word) != blockNames.end()) return TokenKind::BlockName;
  if (std::ranges::find(keywords, word) != keywords.end()) return TokenKind::Keyword;
  if (findTypeName(word) != nullptr || word == "array" || word == "tuple" || word == "void")
    return TokenKind::TypeName;
  return TokenKind::Identifier;
}

class Lexer {
public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> run(bool insideComment) {
    std::vector<Token> tokens;
    if (insideComment) {
      const TokenKind kind = restOfComment();
      tokens.push_back({kind, {0, offset()}});
    } else {
      skip(byteOrderMark);
    }
    while (true) {
      while (isSpace(peek())) ++at_;
      if (at_ == text_.size()) return tokens;
      const std::uint32_t begin = offset();
      const TokenKind kind = next();
      tokens.push_back({kind, {begin, offset()}});
    }
  }

private:
  [[nodiscard]] std::uint32_t offset() const { return static_cast<std::uint32_t>(at_); }

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  bool skip(std::string_view expected) {
    if (!text_.substr(at_).starts_with(expected)) return false;
    at_ += expected.size();
    return true;
  }

  void skipUntil(std::string_view stops) { at_ = std::min(text_.find_first_of(stops, at_), text_.size()); }

  TokenKind next() {
    if (isLetter(peek())) return word();
    if (isDigit(peek()) || (peek() == '.' && isDigit(peek(1)))) return number();
    if (skip("/*")) return restOfComment();
    if (const bool isComment = skip("//"); isComment || skip("#")) {
      skipUntil("\r\n");
      return isComment ? TokenKind::Comment : TokenKind::Directive;
    }
    if (skip("\"")) {
      skipUntil("\"\r\n");
      return skip("\"") ? TokenKind::String : TokenKind::OpenString;
    }
    for (const std::string_view symbol : symbols)
      if (symbol.front() == peek() && skip(symbol)) return TokenKind::Symbol;
    if (isBeyondAscii(text_[at_++]))
      while (isBeyondAscii(peek())) ++at_;
    return TokenKind::Invalid;
  }

  TokenKind restOfComment() {
    const std::size_t close = text_.find("*/", at_);
    at_ = close == std::string_view::npos ? text_.size() : close + 2;
    return close == std::string_view::npos ? TokenKind::OpenComment : TokenKind::Comment;
  }

  TokenKind word() {
    const std::size_t begin = at_;
    while (isLetter(peek()) || isDigit(peek()) || peek() == '_') ++at_;
    return kindOfWord(text_.substr(begin, at_ - begin));
  }

  void digits() {
    if (!isDigit(peek())) return;
    while (isDigit(peek()) || (peek() == '_' && isDigit(peek(1)))) ++at_;
  }

  TokenKind number() {
    digits();
    bool isReal = skip(".");
    digits();
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && isDigit(peek(1 + sign))) {
      at_ += 1 + sign;
      digits();
      isReal = true;
    }
    if (skip("i")) return TokenKind::Imaginary;
    return isReal ? TokenKind::Real : TokenKind::Integer;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenise(std::string_view text, bool insideComment) {
  return Lexer(text).run(insideComment);
}

}  // namespace credence::lang
