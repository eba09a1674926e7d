#pragma once

#include <map>
#include <optional>

#include "core/formula/family.h"
#include "core/formula/outline.h"

// What formulas say, before any cell is read.
namespace credence::formula {

inline constexpr std::size_t mostCoefficients = 1000;

/// As R's `terms` gives them.
struct Terms {
  /// The positions in `variables` of those that it multiplies, in rising order.
  using Term = std::vector<std::size_t>;

  bool hasIntercept = true;
  std::vector<Node> variables{};  ///< As they first appear.
  std::vector<Term> terms{};      ///< Main effects first, then pairs, and so on.
};

/// `(effects | grouping)`. One with `a/b` becomes two, for `a` and for `a:b`.
struct GroupTerm {
  Terms effects{};
  std::vector<Node> grouping{};
  bool isCorrelated = true;
  Place place{};
};

/// The right side of a formula.
struct Predictor {
  Node parameter{};  ///< Its left side.
  Terms population{};
  std::vector<GroupTerm> groups{};
  std::vector<Node> offsets{};  ///< What each `offset()` holds.
  std::vector<Node> smooths{};
  std::vector<Node> monotonics{};  ///< What each `mo()` holds.
  std::optional<Node> autoregression{};
};

struct Specification {
  Node outcome{};
  std::map<std::string, Node, std::less<>> modifiers{};  ///< The calls after the outcome's bar, by name.
  std::vector<Predictor> predictors{};                   ///< The mean's is first.

  [[nodiscard]] const Node* modifier(std::string_view name) const {
    const auto found = modifiers.find(name);
    return found == modifiers.end() ? nullptr : &found->second;
  }
};

/// A dot stands for those of `columns` that are not on the left. Throws Mistake.
Specification specify(std::span<const std::string> formulas, std::span<const std::string> columns);

/// A place at which a column is named.
struct Use {
  enum class Form : std::uint8_t { Any, Ints, Levels };

  const Node* name;
  Role role;
  Form form = Form::Any;
  std::size_t term = 0;  ///< The same for the columns of one term, from 1.
};

std::vector<Use> usesOf(const Specification& specification, Support support);

/// `factor()`, `relevel()` and the like.
bool makesFactor(const Node& node);

/// The position of the column that a name stands for: that of the same name, or else the only one that
/// differs just in case, spaces, dots and dashes.
std::optional<std::size_t> findColumn(std::string_view name, std::span<const std::string> columns);

}  // namespace credence::formula
