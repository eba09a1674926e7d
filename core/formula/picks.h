#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

// A formula as the choices that can be clicked. Each change keeps whatever else the formula says, and throws
// Mistake if it cannot be read.
namespace credence::formula {

using Names = std::set<std::string, std::less<>>;

struct Picks {
  std::string outcome{};  ///< Empty unless it is a bare column.
  bool hasTrials = false;
  Names ofOutcome{};                                   ///< The columns that it is made of.
  std::string trials{};                                ///< Empty unless they are a bare column.
  Names predictors{};                                  ///< The columns in any term but those of groups.
  std::set<Names> pairs{};                             ///< Those that interact.
  std::map<std::string, Names, std::less<>> groups{};  ///< Each with the columns whose slopes vary.
};

/// Nothing unless the text is a formula with two sides.
std::optional<Picks> picksOf(std::string_view formula);

/// A blank formula gets an intercept. The column ceases to be a predictor or a group.
std::string withOutcome(std::string_view formula, const std::string& column);
/// No column takes `trials()` away.
std::string withTrials(std::string_view formula, const std::string& column);
/// One column, or the interaction of two. A column goes with every term and slope that has it.
std::string withTerm(std::string_view formula, const Names& columns, bool isIn);
std::string withGroup(std::string_view formula, const std::string& group, bool isIn);
std::string withSlope(std::string_view formula, const std::string& group, const std::string& column,
                      bool isIn);

}  // namespace credence::formula
