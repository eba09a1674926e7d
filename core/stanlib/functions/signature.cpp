// Matches argument types against the signatures that library.h describes.

#include <algorithm>

#include "core/base/error.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {
namespace {

struct Pattern {
  std::string_view base;
  int arrayDims = 0;
  bool isOfAnyDepth = false;
};

Pattern parsePattern(std::string_view text) {
  if (!text.starts_with("array[")) return {text};
  const std::size_t close = text.find(']');
  if (text.starts_with("array[...]")) return {text.substr(close + 2), 0, true};
  return {text.substr(close + 2), static_cast<int>(close) - 5};
}

std::vector<Pattern> parseArguments(std::string_view text) {
  std::vector<Pattern> patterns;
  for (text = text.substr(1, text.find(')') - 1); !text.empty();) {
    const std::size_t comma = std::min(text.find(", "), text.size());
    patterns.push_back(parsePattern(text.substr(0, comma)));
    text.remove_prefix(std::min(comma + 2, text.size()));
  }
  return patterns;
}

std::optional<Kind> kindNamed(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Kind>, 5> kinds{{{"int", Kind::Int},
                                                                    {"real", Kind::Real},
                                                                    {"vector", Kind::Vector},
                                                                    {"row_vector", Kind::RowVector},
                                                                    {"matrix", Kind::Matrix}}};
  const auto* found = std::ranges::find(kinds, name, &std::pair<std::string_view, Kind>::first);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

bool isNumber(Kind kind) {
  return kind == Kind::Int || kind == Kind::Real;
}

bool isVector(Kind kind) {
  return kind == Kind::Vector || kind == Kind::RowVector;
}

/// What the letters of one signature stand for in one call.
class Match {
public:
  bool accept(const Pattern& pattern, Type type) {
    if (!isNumber(type.kind) && !isVector(type.kind) && type.kind != Kind::Matrix) return false;
    allScalar_ = allScalar_ && type.isScalar();
    if (pattern.isOfAnyDepth && !depth_) depth_ = type.arrayDims;
    type.arrayDims -= depthOf(pattern);
    if (type.arrayDims < 0) return false;
    const std::string_view base = pattern.base;
    if (const auto kind = kindNamed(base)) return promotionCost(type, {*kind}) >= 0;
    if (base == "ints") return type.kind == Kind::Int && type.arrayDims <= 1;
    if (base == "reals")
      return isNumber(type.kind) ? type.arrayDims <= 1 : isVector(type.kind) && type.arrayDims == 0;
    if (base == "vectors") return isVector(type.kind) && type.arrayDims <= 1;
    if (base == "scalars" || base == "integers") {
      scalarDepth_ = type.arrayDims;
      return type.kind == Kind::Int || (base == "scalars" && type.is(Kind::Real));
    }
    CREDENCE_ASSERT(base == "T" || base == "V" || base == "W");
    if (base != "T" && (type.arrayDims > 0 || isNumber(type.kind) || (base == "W" && !isVector(type.kind))))
      return false;
    if (!bound_ || promotionCost(*bound_, type) >= 0) bound_ = type;
    return promotionCost(type, *bound_) >= 0;
  }

  [[nodiscard]] std::optional<Type> result(const Pattern& pattern) const {
    if (const auto kind = kindNamed(pattern.base)) return Type{*kind, depthOf(pattern)};
    if (pattern.base.starts_with("tuple(")) {
      Type tuple{Kind::Tuple};
      for (const Pattern& member : parseArguments(pattern.base.substr(pattern.base.find('('))))
        tuple.members.push_back(result(member).value_or(Type{}));
      return tuple;
    }
    if (pattern.base == "reals" || pattern.base == "ints")
      return Type{pattern.base == "ints" ? Kind::Int : Kind::Real, allScalar_ ? 0 : 1};
    CREDENCE_ASSERT(bound_.has_value());
    Type type = bound_.value_or(Type{});
    if (scalarDepth_ != 0 && scalarDepth_ != type.arrayDims + innerRank(type.kind)) return std::nullopt;
    if (pattern.base == "R" && type.kind == Kind::Int) type.kind = Kind::Real;
    type.arrayDims += pattern.arrayDims;
    return type;
  }

private:
  [[nodiscard]] int depthOf(const Pattern& pattern) const {
    return pattern.isOfAnyDepth ? depth_.value_or(0) : pattern.arrayDims;
  }

  std::optional<int> depth_;
  std::optional<Type> bound_;
  int scalarDepth_ = 0;
  bool allScalar_ = true;
};

}  // namespace

Signature parseSignature(std::string_view text) {
  const auto resultType = [text](std::span<const Type> arguments) -> std::optional<Type> {
    const std::vector<Pattern> patterns = parseArguments(text);
    if (patterns.size() != arguments.size()) return std::nullopt;
    Match match;
    for (std::size_t i = 0; i < patterns.size(); ++i) {
      if (!match.accept(patterns[i], arguments[i])) return std::nullopt;
    }
    return match.result(parsePattern(text.substr(text.find("=> ") + 3)));
  };
  return {std::string(text), resultType, parseArguments(text).size()};
}

}  // namespace credence::stanlib
