#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/lang/diagnostic.h"

namespace credence::lang {

enum class TokenKind : std::uint8_t {
  Identifier,
  BlockName,  ///< `data`, `transformed`, `parameters` and the other words that name a block.
  TypeName,   ///< `real`, `simplex`, `array`, `void`.
  Keyword,    ///< Any other reserved word.
  Integer,
  Real,
  Imaginary,
  String,
  Symbol,  ///< An operator or punctuation.
  Comment,
  OpenComment,  ///< A `/*` comment that the text ends in.
  OpenString,   ///< A string that its line ends in.
  Directive,    ///< From `#` to the end of the line.
  Invalid,      ///< Characters that Stan does not use.
  End,          ///< Never returned by tokenise; a parser's mark for the end of the text.
};

struct Token {
  TokenKind kind = TokenKind::End;
  Span span;
};

/// Splits any text into tokens, leaving out only white space and a leading byte-order mark. Never fails.
/// To highlight line by line, pass `insideComment` when the line before ended in an OpenComment.
std::vector<Token> tokenise(std::string_view text, bool insideComment = false);

}  // namespace credence::lang
