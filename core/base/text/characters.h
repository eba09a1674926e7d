#pragma once

// Classes of ASCII characters. Those of <cctype> depend on the locale.

namespace credence {

constexpr bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool isLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace credence
