#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace credence {

/// Turns a saved text file into UTF-8 with `\n` line ends and no byte-order mark. Takes UTF-8, UTF-16 and
/// UTF-32 with a mark, UTF-16 without one, and Windows-1252. Throws an Error that names `origin` for binary
/// content.
std::string decodeText(std::string bytes, std::string_view origin);

inline constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
inline constexpr char32_t replacementCharacter = 0xFFFD;

bool isValidUtf8(std::string_view text);
/// Replaces each byte that is not part of a UTF-8 sequence.
std::string repairUtf8(std::string_view text);
void appendUtf8(std::string& text, char32_t codePoint);
std::u32string toUtf32(std::string_view text);
/// The number of code points.
std::size_t countCharacters(std::string_view text);

/// Both count from 1; the column counts characters.
struct TextPosition {
  std::size_t line = 1;
  std::size_t column = 1;
};
TextPosition locate(std::string_view text, std::size_t offset);

/// Makes a user's text safe to show on one line of a terminal: control characters become escapes, and
/// whatever lies past `maxCharacters` becomes "...".
std::string printable(std::string_view text, std::size_t maxCharacters = 60);

/// The last line that is not blank, safe to show.
std::string lastLineOf(std::string_view text);

/// As one word for a POSIX shell, in quotes if it needs them.
std::string shellWord(const std::string& text);

/// Rows of cells as aligned text: the first column to the left, and the others to the right.
std::string alignedTable(std::span<const std::vector<std::string>> lines);

std::string toLowerAscii(std::string_view text);

/// Without outer spaces, tabs, line ends, and no-break or zero-width spaces.
std::string_view trim(std::string_view text);

}  // namespace credence
