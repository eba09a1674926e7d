#include "core/formula/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/numbers.h"
#include "core/base/text/characters.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"

namespace credence::formula {
namespace {

using Kind = Node::Kind;

constexpr std::size_t mostOperands = 2000;
constexpr std::size_t deepestNesting = 50;

struct Operator {
  std::string_view symbol;
  int precedence;
};

constexpr int ofNot = 4;
constexpr int ofSign = 10;
/// R's. Longer symbols come before their prefixes.
constexpr auto operators = std::to_array<Operator>({{"~", 1},
                                                    {"||", 2},
                                                    {"|", 2},
                                                    {"&", 3},
                                                    {"==", 5},
                                                    {"!=", 5},
                                                    {"<=", 5},
                                                    {">=", 5},
                                                    {"<", 5},
                                                    {">", 5},
                                                    {"+", 6},
                                                    {"-", 6},
                                                    {"*", 7},
                                                    {"/", 7},
                                                    {"%in%", 8},
                                                    {":", 9},
                                                    {"^", 11}});

bool isOfWord(char c) {
  return isDigit(c) || isLetter(c) || c == '.' || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

bool startsNumber(std::string_view text) {
  return !text.empty() && (isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && isDigit(text[1])));
}

std::optional<double> constantCalled(std::string_view word) {
  if (word == "TRUE" || word == "FALSE") return word == "TRUE" ? 1 : 0;
  return std::nullopt;
}

std::string inQuotes(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) {
    if (c == quote || c == '\\' || c == '\n') result += '\\';
    result += c == '\n' ? 'n' : c;
  }
  return result + quote;
}

class Parser {
public:
  Parser(std::string_view text, std::size_t formula) : text_(text), formula_(formula) {}

  Node whole() {
    if (const std::size_t valid = validUtf8Prefix(text_); valid < text_.size())
      throw Mistake(placeOf(valid, valid + 1), "the formula is not valid UTF-8");
    Node node = expression(0);
    if (!rest().empty()) expected("an operator such as +");
    return node;
  }

private:
  [[nodiscard]] Place placeOf(std::size_t begin, std::size_t end) const {
    return {formula_, {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)}};
  }

  /// From the next token on.
  std::string_view rest() {
    const std::string_view rest = trim(text_.substr(at_));
    if (!rest.empty()) at_ = static_cast<std::size_t>(rest.data() - text_.data());
    return rest;
  }

  bool accept(std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  /// A no-break space, as in text that was pasted, ends it too.
  std::string_view nextWord() {
    const std::string_view text = rest();
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isOfWord) - text.begin());
    return text.substr(0, std::min(length, text.substr(0, length).find("\u00A0")));
  }

  [[noreturn]] void expected(std::string_view what) {
    if (rest().empty()) {
      throw Mistake(placeOf(at_ - std::min<std::size_t>(at_, 1), at_),
                    fmt::format("expected {}, but the formula ends", what));
    }
    const std::string_view word = nextWord();
    const std::string_view found = word.empty() ? rest().substr(0, 1) : word;
    const bool followsWord = !word.empty() && what.starts_with("an operator");
    throw Mistake(placeOf(at_, at_ + found.size()),
                  fmt::format("expected {}, but found '{}'{}", what, printable(found),
                              followsWord ? "; a name with spaces goes between backticks: `body mass`" : ""));
  }

  Node expression(int least) {
    if (++depth_ > deepestNesting || ++operands_ > mostOperands) {
      throw Mistake(placeOf(at_, at_), fmt::format("a formula may have {} operands, nested {} deep",
                                                   mostOperands, deepestNesting));
    }
    Node left = operand();
    while (true) {
      const auto* next = std::ranges::find_if(
          operators, [this](const Operator& one) { return rest().starts_with(one.symbol); });
      if (next == operators.end() || next->precedence < least) break;
      accept(next->symbol);
      Node node{.kind = Kind::Operator, .text = std::string(next->symbol), .place = left.place};
      node.arguments.push_back(std::move(left));
      node.arguments.push_back(expression(next->symbol == "^" ? next->precedence : next->precedence + 1));
      node.place.span.end = node.arguments[1].place.span.end;
      left = std::move(node);
    }
    --depth_;
    return left;
  }

  Node operand() {
    const std::string_view text = rest();
    const std::size_t begin = at_;
    Node node;
    if (accept("-") || accept("+") || accept("!") || accept("~")) {
      node = {.kind = Kind::Operator, .text = {text[0]}};
      node.arguments.push_back(expression(text[0] == '~' ? 2 : text[0] == '!' ? ofNot : ofSign));
      node.place = placeOf(begin, node.arguments[0].place.span.end);
      return node;
    }
    if (accept("(")) {
      node = {.kind = Kind::Parentheses, .arguments = {expression(0)}};
      if (!accept(")")) expected("an operator or ')'");
    } else if (text.starts_with('`') || text.starts_with('"') || text.starts_with('\'')) {
      node = {.kind = text[0] == '`' ? Kind::Name : Kind::Text, .text = betweenQuotes()};
    } else if (startsNumber(text)) {
      node = number();
    } else {
      node = nameOrCall();
    }
    node.place = placeOf(begin, at_);
    return node;
  }

  std::string betweenQuotes() {
    const std::size_t begin = at_++;
    std::string text;
    for (; at_ < text_.size() && text_[at_] != text_[begin]; ++at_) {
      const bool isEscaped = text_[at_] == '\\' && at_ + 1 < text_.size();
      if (isEscaped) ++at_;
      text += isEscaped && text_[at_] == 'n' ? '\n' : text_[at_];
    }
    if (at_++ == text_.size()) throw Mistake(placeOf(begin, begin + 1), "this quote is never closed");
    return text;
  }

  Node number() {
    const std::size_t begin = at_;
    at_ += nextWord().size();
    if ((text_[at_ - 1] == 'e' || text_[at_ - 1] == 'E') && at_ + 1 < text_.size() &&
        (text_[at_] == '-' || text_[at_] == '+') && isDigit(text_[at_ + 1])) {
      ++at_;
      at_ += nextWord().size();
    }
    const std::string_view word = text_.substr(begin, at_ - begin);
    if (const std::optional<double> value = parseDouble(word))
      return {.kind = Kind::Number, .text = formatExact(*value), .number = *value};
    throw Mistake(placeOf(begin, at_),
                  fmt::format("{0} is no number; write a column of that name as `{0}`", printable(word)));
  }

  Node nameOrCall() {
    Node node{.text = std::string(nextWord())};
    if (node.text.empty()) expected("a column's name");
    const std::size_t end = at_ += node.text.size();
    if (!accept("(")) {
      at_ = end;
      const std::optional<double> constant = constantCalled(node.text);
      return constant ? Node{.kind = Kind::Number, .text = node.text, .number = *constant} : node;
    }
    node.kind = Kind::Call;
    if (accept(")")) return node;
    do {
      const std::size_t start = at_;
      std::string keyword(nextWord());
      at_ += keyword.size();
      if (keyword.empty() || rest().starts_with("==") || !accept("=")) {
        keyword.clear();
        at_ = start;
      }
      node.arguments.push_back(expression(0));
      node.arguments.back().keyword = keyword;
    } while (accept(","));
    if (!accept(")")) expected("an operator, ',' or ')'");
    return node;
  }

  std::string_view text_;
  std::size_t formula_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::size_t operands_ = 0;
};

}  // namespace

Node parse(std::string_view text, std::size_t formula) {
  return Parser(text, formula).whole();
}

std::string spell(const Node& node) {
  const std::vector<Node>& parts = node.arguments;
  if (node.kind == Kind::Name) return quoteName(node.text);
  if (node.kind == Kind::Number) return node.text;
  if (node.kind == Kind::Text) return inQuotes(node.text, '"');
  if (node.kind != Kind::Operator) {
    const auto withKeyword = [](const Node& part) {
      return (part.keyword.empty() ? "" : part.keyword + " = ") + spell(part);
    };
    return fmt::format("{}({})", node.text, join(parts, ", ", withKeyword));
  }
  if (parts.size() == 1) return node.text + spell(parts[0]);
  const std::string_view space = node.text == "/" || node.text == "^" || node.text == ":" ? "" : " ";
  return fmt::format("{0}{1}{2}{1}{3}", spell(parts[0]), space, node.text, spell(parts[1]));
}

std::string quoteName(std::string_view name) {
  const bool isPlain = !name.empty() && std::ranges::all_of(name, isOfWord) && !startsNumber(name) &&
                       name[0] != '_' && !constantCalled(name) &&
                       name.find("\u00A0") == std::string_view::npos;
  return isPlain ? std::string(name) : inQuotes(name, '`');
}

std::vector<const Node*> argumentsOf(const Node& call, std::initializer_list<std::string_view> names,
                                     std::size_t required) {
  std::vector<const Node*> found(names.size());
  const auto refuse = [&](const Node& at) {
    return Mistake(at.place, fmt::format("expected {}({})", printable(call.text), fmt::join(names, ", ")));
  };
  for (const Node& argument : call.arguments) {
    if (argument.keyword.empty()) continue;
    const auto position =
        static_cast<std::size_t>(std::ranges::find(names, argument.keyword) - names.begin());
    if (position == names.size() || found[position] != nullptr) throw refuse(argument);
    found[position] = &argument;
  }
  for (const Node& argument : call.arguments) {
    if (!argument.keyword.empty()) continue;
    const auto free = std::ranges::find(found, nullptr);
    if (free == found.end()) throw refuse(argument);
    *free = &argument;
  }
  if (std::ranges::count(std::span(found).first(required), nullptr) > 0) throw refuse(call);
  return found;
}

bool flagOf(const Node* argument, bool fallback) {
  if (argument == nullptr) return fallback;
  if (argument->text == "TRUE" || argument->text == "T") return true;
  if (argument->text == "FALSE" || argument->text == "F") return false;
  throw Mistake(argument->place, "expected TRUE or FALSE");
}

std::size_t countOf(const Node* argument, std::size_t fallback, std::size_t least, std::size_t most) {
  if (argument == nullptr) return fallback;
  const double count = argument->number;
  if (argument->kind != Kind::Number || !isExactInteger(count) || count < static_cast<double>(least) ||
      count > static_cast<double>(most))
    throw Mistake(argument->place, fmt::format("expected a whole number from {} to {}", least, most));
  return static_cast<std::size_t>(count);
}

}  // namespace credence::formula
