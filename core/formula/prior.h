#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace credence::formula {

/// The prior of one number, or of a whole correlation matrix or simplex.
struct Prior {
  enum class Kind : unsigned char { Number, Threshold, Correlations, Simplex };

  std::string name{};          ///< As results are labelled: `b[Days]`, `sigma`, `cor_Subject`.
  std::string description{};   ///< For people.
  std::string distribution{};  ///< Stan's name for it.
  std::vector<double> arguments{};
  bool isDefault = true;
  Kind kind = Kind::Number;
  double lower = -HUGE_VAL;  ///< What the parameter's meaning allows; the distribution is cut off there.
  double upper = HUGE_VAL;
  std::size_t dimension = 1;  ///< Of a correlation matrix or a simplex.

  /// `normal(0, 2.5)`.
  [[nodiscard]] std::string text() const;
  /// The bounds, narrowed to where the distribution has mass.
  [[nodiscard]] std::pair<double, double> support() const;
};

/// The prior with the distribution that `text` names or implies: `normal(0, 5)`, `90% between 1 and 4`.
/// Throws Error.
Prior withText(Prior prior, std::string_view text);

/// For correlations and simplexes, that of any one element.
struct PriorCurve {
  std::vector<double> x{};
  std::vector<double> density{};
  double q5 = 0;
  double q95 = 0;
};
PriorCurve curveOf(const Prior& prior);

}  // namespace credence::formula
