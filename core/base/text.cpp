#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/base/platform/libraries.h"

namespace credence {
namespace {

using namespace std::string_view_literals;

bool isContinuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// The name of the encoding with two or four bytes to a unit that `bytes` is in, or null.
const char* wideEncoding(std::string_view bytes) {
  // UTF-32LE comes first because its mark begins with UTF-16LE's.
  static constexpr std::array marks{std::pair{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                    std::pair{"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                    std::pair{"\xFF\xFE"sv, "UTF-16LE"}, std::pair{"\xFE\xFF"sv, "UTF-16BE"}};
  for (const auto& [mark, encoding] : marks) {
    if (bytes.starts_with(mark)) return encoding;
  }
  // Programs and data are mostly ASCII, which in UTF-16 makes every other byte zero.
  const std::string_view head = bytes.substr(0, 512);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  if (4 * zeros[1] > head.size() && 8 * zeros[0] < zeros[1]) return "UTF-16LE";
  if (4 * zeros[0] > head.size() && 8 * zeros[1] < zeros[0]) return "UTF-16BE";
  return nullptr;
}

std::string convert(std::string_view bytes, const char* encoding, std::string_view origin,
                    std::string_view problem) {
  auto text = platform::convertToUtf8(bytes, encoding);
  if (!text) throw Error(fmt::format("{}: {}; save it as UTF-8 text", origin, problem));
  return std::move(*text);
}

void normaliseLineEnds(std::string& text) {
  std::size_t out = text.find('\r');
  if (out == std::string::npos) return;
  for (std::size_t in = out; in < text.size();) {
    if (text[++in] != '\n') text[out++] = '\n';
    const std::size_t length = std::min(text.find('\r', in), text.size()) - in;
    std::memmove(&text[out], &text[in], length);
    out += length;
    in += length;
  }
  text.resize(out);
}

/// The length of the well-formed sequence that starts `text` with a byte beyond ASCII, or 0.
std::size_t sequenceLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (text.size() < length || !std::all_of(&text[1], text.data() + length, isContinuation)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool notACharacter = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || notACharacter ? 0 : length;
}

std::size_t validUtf8Prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    if (std::uint64_t word = 0; at + sizeof word <= text.size()) {
      std::memcpy(&word, &text[at], sizeof word);
      if ((word & 0x8080808080808080U) == 0) {
        at += sizeof word;
        continue;
      }
    }
    const std::size_t length =
        static_cast<unsigned char>(text[at]) < 0x80 ? 1 : sequenceLength(text.substr(at));
    if (length == 0) break;
    at += length;
  }
  return at;
}

}  // namespace

std::string decodeText(std::string bytes, std::string_view origin) {
  if (const char* encoding = wideEncoding(bytes)) {
    bytes = convert(bytes, encoding, origin, fmt::format("the file starts as {} but is damaged", encoding));
  }
  if (bytes.find('\0') != std::string::npos) {
    throw Error(fmt::format("{}: this is not a text file (it holds zero bytes)", origin));
  }
  const bool marked = bytes.starts_with(byteOrderMark);
  while (bytes.starts_with(byteOrderMark)) bytes.erase(0, byteOrderMark.size());
  normaliseLineEnds(bytes);

  const std::size_t valid = validUtf8Prefix(bytes);
  if (valid == bytes.size()) return bytes;
  const std::string place = fmt::format("{}:{}", origin, locate(bytes, valid).line);
  if (marked) throw Error(fmt::format("{}: the file is marked as UTF-8, but this line is not UTF-8", place));
  return convert(bytes, "WINDOWS-1252", place, "the text is neither UTF-8 nor Windows-1252");
}

bool isValidUtf8(std::string_view text) {
  return validUtf8Prefix(text) == text.size();
}

std::string repairUtf8(std::string_view text) {
  std::string repaired;
  while (true) {
    const std::size_t valid = validUtf8Prefix(text);
    repaired += text.substr(0, valid);
    if (valid == text.size()) return repaired;
    appendUtf8(repaired, replacementCharacter);
    text.remove_prefix(valid + 1);
  }
}

void appendUtf8(std::string& text, char32_t codePoint) {
  if (codePoint > 0x10FFFF || (codePoint >= 0xD800 && codePoint <= 0xDFFF)) codePoint = replacementCharacter;
  if (codePoint < 0x80) {
    text += static_cast<char>(codePoint);
    return;
  }
  const unsigned following = 1 + (codePoint >= 0x800 ? 1 : 0) + (codePoint >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xFF80U >> following) | (codePoint >> (6 * following)));
  for (unsigned i = following; i-- > 0;) text += static_cast<char>(0x80U | ((codePoint >> (6 * i)) & 0x3FU));
}

std::u32string toUtf32(std::string_view text) {
  std::u32string wide;
  for (const char c : repairUtf8(text)) {
    const auto byte = static_cast<unsigned char>(c);
    if (isContinuation(c)) {
      wide.back() = (wide.back() << 6U) | (byte & 0x3FU);
    } else {
      wide += static_cast<char32_t>(byte & (0x7FU >> std::countl_one(byte)));
    }
  }
  return wide;
}

std::size_t countCharacters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, isContinuation));
}

TextPosition locate(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t lineStart = before.rfind('\n') + 1;  // npos wraps to 0.
  return {.line = 1 + static_cast<std::size_t>(std::ranges::count(before, '\n')),
          .column = 1 + countCharacters(before.substr(lineStart))};
}

std::string printable(std::string_view text, std::size_t maxCharacters) {
  const std::string valid = repairUtf8(text);
  std::string shown;
  std::size_t characters = 0;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    if (!isContinuation(valid[i]) && characters++ == maxCharacters) return shown + "...";
    const auto byte = static_cast<unsigned char>(valid[i]);
    if (byte == '\n') {
      shown += "\\n";
    } else if (byte < 0x20 || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xC2 && static_cast<unsigned char>(valid[i + 1]) < 0xA0) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(valid[++i]));
    } else {
      shown += valid[i];
    }
  }
  return shown;
}

std::string lastLineOf(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return printable(text.substr(text.find_last_of("\r\n") + 1), 300);
}

std::string shellWord(const std::string& text) {
  if (text.find_first_of(" \t\n'\"\\$`&|;<>()[]{}*?!#~") == std::string::npos) return text;
  std::string word = "'";
  for (const char character : text) word += character == '\'' ? "'\\''" : std::string(1, character);
  return word + "'";
}

std::string alignedTable(std::span<const std::vector<std::string>> lines) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& cells : lines) {
    widths.resize(std::max(widths.size(), cells.size()));
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], countCharacters(cells[i]));
  }
  std::string text;
  for (const std::vector<std::string>& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - countCharacters(cells[i]), ' ');
      text += i == 0 ? cells[i] + padding : "  " + padding + cells[i];
    }
    text += '\n';
  }
  return text;
}

std::string toLowerAscii(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  static constexpr std::array spaces{" "sv,      "\t"sv,     "\n"sv,       "\u00A0"sv,
                                     "\u200B"sv, "\u3000"sv, byteOrderMark};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : spaces) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace credence
