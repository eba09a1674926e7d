#include "core/formats/stan_data/rdump.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/array/shape.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text/characters.h"
#include "core/base/text/display.h"
#include "core/base/text/places.h"

namespace credence::formats {
namespace {

constexpr int maxDepth = 20;
/// A few characters, as in `1:1e9`, can ask for any number of values.
constexpr double maxGeneratedValues = 1e8;

bool isWordCharacter(char c) {
  return isDigit(c) || isLetter(c) || c == '.' || c == '_';
}

bool isQuote(char c) {
  return c == '"' || c == '\'' || c == '`';
}

/// R stores arrays with the first index varying fastest.
std::vector<double> toCOrder(const std::vector<double>& values, const array::Shape& shape) {
  if (shape.size() < 2 || values.empty()) return values;
  std::vector<double> ordered;
  ordered.reserve(values.size());
  const array::Region whole = array::wholeRegion(shape);
  std::vector<std::size_t> index(shape.size());
  do {
    std::size_t position = 0;
    for (std::size_t axis = shape.size(); axis-- > 0;) position = position * shape[axis] + index[axis];
    ordered.push_back(values[position]);
  } while (array::advance(index, whole));
  return ordered;
}

class Parser {
public:
  Parser(std::string_view text, std::string_view origin, Factors* factors = nullptr)
      : text_(text), origin_(origin), factors_(factors) {}

  bool startsWithAssignment() {
    if (isQuote(peek())) ++at_;
    if (readWord().empty()) return false;
    if (isQuote(peek())) ++at_;
    return take("<-");
  }

  array::NamedArrays read() {
    array::NamedArrays data;
    while (peek() != '\0') {
      const std::size_t start = at_;
      name_ = readName();
      if (name_.empty()) failExpecting("an assignment such as N <- 10");
      if (!take("<-") && !take("=")) failExpecting(fmt::format("'<-' after {}", printable(name_)));
      if (data.contains(name_)) fail(start, fmt::format("'{}' is given a second time", printable(name_)));
      array::DataArray value;
      readValue(value, 0);
      value.values = toCOrder(value.values, value.shape);
      if (!value.problem.empty()) value = {{}, {}, {}, std::move(value.problem)};
      value.origin = origin_;
      data.emplace(name_, std::move(value));
      take(";");
    }
    if (data.empty())
      throw Error(fmt::format("{}: the file is empty; expected data such as N <- 10", origin_));
    return data;
  }

private:
  /// The next character past spaces and comments, or zero at the end.
  char peek() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (c == ' ' || c == '\n' || c == '\t') {
        ++at_;
      } else {
        return c;
      }
    }
    return '\0';
  }

  bool take(std::string_view token) {
    if (peek() != token.front() || !text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  /// A name, or a number without its sign.
  std::string_view readWord() {
    const bool isNumber = isDigit(peek()) || peek() == '.';
    const std::size_t start = at_;
    const auto isExponentSign = [&] {
      return isNumber && (text_[at_] == '-' || text_[at_] == '+') && (text_[at_ - 1] | ' ') == 'e';
    };
    while (at_ < text_.size() && (isWordCharacter(text_[at_]) || isExponentSign())) ++at_;
    return text_.substr(start, at_ - start);
  }

  std::string_view readName() {
    if (!isQuote(peek())) return isDigit(peek()) ? std::string_view() : readWord();
    const std::size_t start = at_++;
    while (at_ < text_.size() && text_[at_] != text_[start]) at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_ >= text_.size()) fail(start, "this text has no closing quote");
    return text_.substr(start + 1, ++at_ - start - 2);
  }

  /// The name in `name = value`, or nothing.
  std::string_view readArgumentName() {
    const std::size_t start = at_;
    const std::string_view name = readName();
    if (!name.empty() && take("=")) return name;
    at_ = start;
    return {};
  }

  /// Appends to `into`, and sets its shape to that of what was read.
  void readValue(array::DataArray& into, int depth) {
    if (depth > maxDepth) fail(at_, fmt::format("brackets are nested more than {} deep", maxDepth));
    const bool isText = isQuote(peek());
    const std::size_t start = at_;
    if (isText) return report(into, start, fmt::format("the text \"{}\"", printable(readName())));
    if (peek() > '9') {
      const std::string_view word = readWord();
      if (!word.empty() && take("(")) return readCall(word, into, depth);
      if (word == "NULL" || word == "NA" || word.starts_with("NA_")) {
        return report(into, start, fmt::format("{} (Stan has no missing values)", word));
      }
      at_ = start;
    }
    const double first = readNumber();
    into.shape.clear();
    if (!take(":")) return into.values.push_back(first);
    const double last = readNumber();
    const std::size_t count = generated(std::floor(std::abs(last - first)) + 1, start);
    const double step = last < first ? -1 : 1;
    for (std::size_t i = 0; i < count; ++i) into.values.push_back(first + step * static_cast<double>(i));
    into.shape = {count};
  }

  double readNumber() {
    const double sign = take("-") ? -1 : 1;
    take("+");
    std::string_view word = readWord();
    const std::size_t start = at_ - word.size();
    if (word == "TRUE" || word == "FALSE") return word == "TRUE" ? sign : 0;
    if (word.size() > 1 && word[0] == '0' && isDigit(word[1])) {
      fail(start, fmt::format("'{}' has a leading zero; write numbers with a decimal point and no thousands "
                              "separator",
                              printable(word)));
    }
    if (word.size() > 1 && (word.back() | ' ') == 'l') word.remove_suffix(1);
    if (const auto value = parseDouble(word)) return sign * *value;
    at_ = start;
    failExpecting("a number");
  }

  void readCall(std::string_view function, array::DataArray& into, int depth) {
    const auto start = static_cast<std::size_t>(function.data() - text_.data());
    const std::size_t before = into.values.size();
    if (function == "structure") return readStructure(into, start, depth);
    if (function == "integer" || function == "double" || function == "numeric" || function == "logical") {
      into.values.resize(before + generated(peek() == ')' ? 0 : readNumber(), start));
      if (!take(")")) failExpecting("')'");
    } else {
      if (function != "c") report(into, start, fmt::format("a call of {}()", printable(function)));
      for (bool more = !take(")"); more; more = hasAnotherArgument()) {
        if (!isDigit(peek())) readArgumentName();
        readValue(into, depth + 1);
      }
    }
    into.shape = {into.values.size() - before};
  }

  /// Attributes other than the dimensions, such as names and a factor's levels, are passed over.
  void readStructure(array::DataArray& into, std::size_t start, int depth) {
    readArgumentName();
    readValue(into, depth + 1);
    while (hasAnotherArgument()) {
      const std::string_view attribute = readArgumentName();
      if (attribute.empty()) failExpecting("an attribute such as .Dim = c(2, 3)");
      array::DataArray sizes;
      const std::size_t from = at_;
      readValue(sizes, depth + 1);
      if (const std::string_view classes = text_.substr(from, at_ - from);
          factors_ != nullptr && attribute == "class" && classes.find("factor") != std::string_view::npos)
        (*factors_)[name_] = classes.find("ordered") != std::string_view::npos;
      if ((attribute != ".Dim" && attribute != "dim") || !into.problem.empty()) continue;
      if (!sizes.problem.empty()) throw Error(sizes.problem);
      double count = 1;
      into.shape.clear();
      for (const double size : sizes.values) {
        if (!(size >= 0 && size < 0x1p31 && size == std::trunc(size))) {
          fail(start, fmt::format("{} has the size {}; expected a whole number", printable(name_), size));
        }
        into.shape.push_back(static_cast<std::size_t>(size));
        count *= size;
      }
      if (count != static_cast<double>(into.values.size())) {
        fail(start, fmt::format("{} has {} values, but its dimensions need {}", printable(name_),
                                into.values.size(), count));
      }
    }
    if (depth > 0 && into.shape.size() > 1) report(into, start, "an array inside another value");
  }

  bool hasAnotherArgument() {
    if (take(",")) return true;
    if (!take(")")) failExpecting("',' or ')'");
    return false;
  }

  std::size_t generated(double count, std::size_t start) {
    generated_ += count;
    if (!(count >= 0 && generated_ <= maxGeneratedValues)) {
      fail(start, fmt::format("{} asks for {} values; ranges and zeros may make from 0 to {} in one file",
                              printable(name_), count, maxGeneratedValues));
    }
    return static_cast<std::size_t>(count);
  }

  void report(array::DataArray& value, std::size_t start, std::string_view what) {
    if (!value.problem.empty()) return;
    value.problem =
        fmt::format("{}: {} holds {}; expected numbers", places_.at(start), printable(name_), what);
  }

  [[noreturn]] void fail(std::size_t offset, std::string_view problem) {
    throw TextError(places_.at(offset), offset, problem);
  }

  [[noreturn]] void failExpecting(std::string_view expected) {
    if (peek() == '\0') fail(at_, fmt::format("expected {}, but the text ends here", expected));
    const std::string_view rest = text_.substr(at_);
    fail(at_, fmt::format("expected {}, but found '{}'", expected,
                          printable(rest.substr(0, rest.find_first_of(",)\n", 1)), 30)));
  }

  std::string_view text_;
  std::string_view origin_;
  Factors* factors_;
  std::size_t at_ = 0;
  std::string name_;  ///< Of the variable being read.
  double generated_ = 0;
  Places places_{text_, origin_};
};

}  // namespace

bool looksLikeRDump(std::string_view text) {
  return Parser(text, "").startsWithAssignment();
}

array::NamedArrays parseRDump(std::string_view text, std::string_view origin, Factors* factors) {
  return Parser(text, origin, factors).read();
}

}  // namespace credence::formats
