#pragma once

#include <functional>

#include "core/formula/design.h"

// The right side of a formula as Stan: its data, its parameters and their default priors.
namespace credence::formula {

/// What a linear predictor stands for, and the scale of its priors.
struct Target {
  std::string parameter{};  ///< Empty for the mean.
  double centre = 0;        ///< A typical value, on the link's scale.
  double spread = 1;        ///< How much it may vary. With `working`, the least that is assumed.
  Values working{};         ///< The outcome on the link's scale, if it has one.
  bool mayOverflow = true;  ///< So that a chain must start near the centre.
  bool mustBePositive = false;
  bool hasResiduals = false;  ///< With an sd of their own.
  bool isCategory = false;    ///< Its design is that of the others too, and so not named after it.
  /// For an ordered outcome, these take the intercept's place.
  std::vector<std::string> thresholdLabels{};
  std::vector<double> thresholdCentres{};

  /// `b` for the mean, and otherwise as in `b_sigma`.
  [[nodiscard]] std::string named(std::string_view stem) const {
    return std::string(stem) + (parameter.empty() ? "" : '_' + parameter);
  }
};

struct LinearPredictor {
  std::string code{};  ///< A vector.
  std::string thresholds{};
};

/// All but its `ar()`. Throws Mistake.
LinearPredictor writePredictor(const Predictor& predictor, Target target, Frame& frame);

/// The default priors: normal for a coefficient, and half a Student's t for a standard deviation.
Prior locationPrior(double centre, double scale);
Prior scalePrior(double scale);

/// A term with one coefficient like a slope's, and more parameters for its shape.
struct CurvedTerm {
  DesignColumn trend;
  /// Declares it and gives its summand, once the scale for that coefficient is known.
  std::function<std::string(const ColumnScale& scale, double spread)> write;
};
CurvedTerm smoothTerm(const Node& call, const Target& target, Frame& frame);
CurvedTerm monotonicTerm(const Node& argument, const Target& target, Frame& frame);

/// Declares the effects of each group, and gives their summands.
std::vector<std::string> writeGroups(std::span<const GroupTerm> groups, const Target& target, Frame& frame);

}  // namespace credence::formula
