#include "core/formats/csv/cells.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/base/numbers.h"

namespace credence::formats::csv {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view digits = "0123456789";

/// Appends the digits from `at` on to `mantissa`, which may wrap, and returns where they end.
const char* readDigits(const char* at, const char* end, std::uint64_t& mantissa) {
  for (; at != end && static_cast<unsigned char>(*at - '0') < 10; ++at) {
    mantissa = 10 * mantissa + static_cast<std::uint64_t>(*at - '0');
  }
  return at;
}

std::optional<double> parseWithMark(std::string_view cell, char mark) {
  if (mark != ',') return parseDouble(cell);
  std::string pointed(cell);
  pointed[pointed.find(',')] = '.';
  return parseDouble(pointed);
}

/// Moves the digits before the decimal mark from `cell` to `plain`. False if they are not grouped by threes.
bool takeWholePart(std::string_view& cell, char decimalMark, std::string& plain) {
  const std::array separators{
      decimalMark == '.' ? ","sv : "."sv, " "sv, "\u00A0"sv, "\u202F"sv, "\u2009"sv, "'"sv, "\u2019"sv};
  const auto takeDigits = [&] {
    const std::size_t count = std::min(cell.find_first_not_of(digits), cell.size());
    plain += cell.substr(0, count);
    cell.remove_prefix(count);
    return count;
  };
  const bool leadingZero = cell.starts_with('0');
  const std::size_t leading = takeDigits();
  const auto separator = std::ranges::find_if(separators, [&](auto each) { return cell.starts_with(each); });
  if (separator == separators.end()) return true;
  if (leading == 0 || leading > 3 || leadingZero) return false;
  while (cell.starts_with(*separator)) {
    cell.remove_prefix(separator->size());
    if (takeDigits() != 3) return false;
  }
  return cell.empty() || cell.front() == decimalMark;
}

}  // namespace

bool readPlainNumber(std::string_view cell, double& value, Marks& marks) {
  if (cell.empty()) return false;
  const char* const end = cell.data() + cell.size();
  const char* const first = cell.data() + (cell.front() == '-' || cell.front() == '+' ? 1 : 0);
  std::uint64_t mantissa = 0;
  const char* const wholeEnd = readDigits(first, end, mantissa);
  const char mark = wholeEnd != end && (*wholeEnd == '.' || *wholeEnd == ',') ? *wholeEnd : '\0';
  const char* const last = mark != 0 ? readDigits(wholeEnd + 1, end, mantissa) : wholeEnd;
  const auto whole = static_cast<std::size_t>(wholeEnd - first);
  const std::size_t places = mark != 0 ? static_cast<std::size_t>(last - wholeEnd - 1) : 0;

  if (last == end && whole + places > 0 && whole + places <= 19 && mantissa <= std::uint64_t{1} << 53U) {
    // Both operands are exact, so the quotient is correctly rounded (Clinger, 1990).
    static constexpr std::array powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    static constexpr std::array signs{1.0, -1.0};
    value = signs[cell.front() == '-' ? 1 : 0] * static_cast<double>(mantissa) / powers[places];
  } else if (const auto parsed = parseWithMark(cell, mark)) {
    value = *parsed;
  } else {
    return false;
  }
  if (mark == 0) return true;
  const bool mayGroup = last == end && places == 3 && whole >= 1 && whole <= 3 && *first != '0';
  const Marks sure = mark == '.' ? surePoint : sureComma;
  const Marks maybe = mark == '.' ? maybePoint : maybeComma;
  marks |= mayGroup ? maybe : sure;
  return true;
}

std::optional<double> readNumber(std::string_view cell, char decimalMark) {
  std::string plain;
  for (const std::string_view sign : {"-"sv, "+"sv, "\u2212"sv}) {
    if (!cell.starts_with(sign)) continue;
    plain = sign == "+" ? "+" : "-";
    cell.remove_prefix(sign.size());
    break;
  }
  if (!takeWholePart(cell, decimalMark, plain)) return std::nullopt;
  if (cell.starts_with(decimalMark)) {
    plain += '.';
    cell.remove_prefix(1);
  }
  return parseDouble(plain += cell);
}

Marks marksOf(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos) return 0;
  const bool point = readNumber(cell, '.').has_value();
  const bool comma = readNumber(cell, ',').has_value();
  if (point && comma) return cell.find('.') != std::string_view::npos ? maybePoint : maybeComma;
  if (point) return surePoint;
  return comma ? sureComma : 0;
}

bool isNumber(std::string_view cell) {
  return readNumber(cell, '.') || readNumber(cell, ',');
}

bool isMissing(std::string_view cell) {
  static constexpr std::array words{""sv, "NA"sv, "N/A"sv, "n/a"sv, "#N/A"sv, "<NA>"sv, "NULL"sv, "null"sv};
  return std::ranges::find(words, cell) != words.end();
}

bool isPlaceholder(std::string_view cell) {
  static constexpr std::array words{"."sv, "-"sv,  "--"sv,   "\u2013"sv, "\u2014"sv,
                                    "?"sv, "na"sv, "n.a."sv, "None"sv,   "missing"sv};
  return std::ranges::find(words, cell) != words.end();
}

}  // namespace credence::formats::csv
