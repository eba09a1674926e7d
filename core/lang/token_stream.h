#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "core/lang/lexer.h"
#include "core/lang/reporter.h"

namespace credence::lang {

/// Leaves the statement whose error was just reported.
struct SyntaxError : std::exception {};

/// The parser's place among a program's tokens. Words and symbols are matched by their text.
class TokenStream {
public:
  /// Drops comments, and reports whatever is not a token of Stan.
  TokenStream(std::string_view text, Reporter& reporter);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] std::string_view peekText(std::size_t ahead = 0) const { return textOf(peek(ahead).span); }
  [[nodiscard]] std::string_view textOf(Span span) const {
    return text_.substr(span.begin, span.end - span.begin);
  }
  [[nodiscard]] bool at(std::string_view text) const { return peekText() == text; }
  [[nodiscard]] bool atEnd() const { return peek().kind == TokenKind::End; }
  /// From the start of `first` to the end of the last token taken.
  [[nodiscard]] Span since(Span first) const { return {first.begin, previous().end}; }
  /// How far ahead the first token lies after any square brackets that open at `ahead`.
  [[nodiscard]] std::size_t pastBrackets(std::size_t ahead) const;
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] Reporter& reporter() const { return reporter_; }

  void rewind(std::size_t position) { position_ = position; }
  Span take();
  bool accept(std::string_view text);
  /// `where` ends the message: "after the condition".
  Span expect(std::string_view text, std::string_view where);
  /// Carries on after the error when the semicolon is missing from the end of a line.
  void expectSemicolon();
  Span expectName(std::string_view what);

  [[noreturn]] void fail(Span span, std::string message) const;
  /// "expected WHAT, found" the next token, and then `advice` as it is.
  [[noreturn]] void failExpecting(std::string_view what, std::string_view advice = {}) const;

  /// Counts one level of the parser's recursion while it lives.
  class Nesting {
  public:
    explicit Nesting(TokenStream& tokens);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

  private:
    int& depth_;
  };

private:
  [[nodiscard]] bool isUsedAsKeyword() const;
  void releaseOldNames();
  [[nodiscard]] Span previous() const { return position_ == 0 ? Span{} : tokens_[position_ - 1].span; }

  std::string_view text_;
  Reporter& reporter_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace credence::lang
