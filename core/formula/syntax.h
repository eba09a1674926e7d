#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/lang/diagnostic.h"

// The part of R's expressions that formulas are written in.
namespace credence::formula {

struct Place {
  std::size_t formula = 0;  ///< Its position in Request::formulas.
  lang::Span span{};        ///< Bytes of that text.
};

/// What stands in the way of a model. The message is for the user, and does not repeat the place.
class Mistake : public Error {
public:
  Mistake(Place at, const std::string& message) : Error(message), place(at) {}

  Place place;
};

struct Node {
  enum class Kind : std::uint8_t { Name, Number, Text, Call, Operator, Parentheses };

  Kind kind = Kind::Name;
  std::string text{};  ///< A name, function or operator, or what lies between quotes.
  double number = 0;
  std::vector<Node> arguments{};
  std::string keyword{};  ///< Of an argument that is given by name.
  Place place{};

  [[nodiscard]] bool isName(std::string_view name) const { return kind == Kind::Name && text == name; }
  [[nodiscard]] bool isCall(std::string_view name) const { return kind == Kind::Call && text == name; }
  [[nodiscard]] bool isBinary(std::string_view symbol) const {
    return kind == Kind::Operator && text == symbol && arguments.size() == 2;
  }
  /// What lies within any parentheses.
  [[nodiscard]] const Node& bare() const { return kind == Kind::Parentheses ? arguments[0].bare() : *this; }
};

/// Throws Mistake.
Node parse(std::string_view text, std::size_t formula = 0);

/// As R prints it, and so labels a term.
std::string spell(const Node& node);

/// A column's name as a formula has it: between backticks, unless it is a plain word.
std::string quoteName(std::string_view name);

/// A call's arguments in the order of `names`, matched as R does, with null for those that are not given.
/// Throws Mistake for any other, or if one of the first `required` is lacking.
std::vector<const Node*> argumentsOf(const Node& call, std::initializer_list<std::string_view> names,
                                     std::size_t required = 1);

/// An argument that must be TRUE or FALSE, or a whole number in a range. Null gives the fallback.
bool flagOf(const Node* argument, bool fallback);
std::size_t countOf(const Node* argument, std::size_t fallback, std::size_t least, std::size_t most);

}  // namespace credence::formula
