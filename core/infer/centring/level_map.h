#pragma once

// Other coordinates for one level of a hierarchy.
//
// A normal "site" stands in for what the rest of the density says about each effect. With the prior it gives
// the effects a normal distribution, given the other parameters, and the new coordinates are the standard
// innovations of that. An effect whose site has precision k, and whose prior has scale s, is thus centred to
// the degree k s^2 / (1 + k s^2): not at all in the neck of a funnel, and fully where the data outweigh the
// prior. The map is triangular, so it is one to one whatever the sites are.

#include <optional>
#include <span>
#include <vector>

#include "core/infer/archive.h"
#include "core/infer/centring/bounds.h"
#include "core/model/hierarchy/hierarchy.h"

namespace credence::infer {

/// Site i is -weights[i] / 2 * (effect i + a combination of its links' effects - its target)^2.
struct Sites {
  /// Adds `factor` times a slot of the state to an element's target.
  struct Shift {
    std::uint32_t element = 0;
    std::uint32_t slot = 0;
    double factor = 0;
  };

  /// An element so far out in a heavy tail that it does not follow its prior's scale, and has this instead.
  struct Outlier {
    std::uint64_t element = 0;
    double scale = 0;
  };

  /// None at all, which gives the coordinates that are not centred.
  explicit Sites(const model::Level& level)
      : weights(level.elements.size() + level.links.size()), targets(level.elements.size()) {}

  void transfer(Archive& archive) {
    archive(weights, targets, shifts, isSharpened);
    if (archive.version() >= 5) archive(outliers);
  }

  /// For each element, and then for each link its share in the combination times its element's weight.
  std::vector<double> weights;
  std::vector<double> targets;
  std::vector<Shift> shifts{};
  std::vector<Outlier> outliers{};  ///< Only in a level that is written centred.
  bool isSharpened = false;         ///< The weights are multiples of the level's sharpness.
};

/// Works in place on a state: the coordinates, and after them a slot for each effect that is no coordinate.
class LevelMap {
public:
  LevelMap(const model::Level& level, std::size_t firstSlot);

  [[nodiscard]] const model::Level& level() const { return level_; }
  [[nodiscard]] const Sites& sites() const { return sites_; }
  /// Where the state has each element's effect.
  [[nodiscard]] std::span<const std::uint32_t> effectSlots() const { return slots_; }
  void assign(Sites sites);
  /// Leaves the program's coordinates as they are, unless they are the effects.
  void clear();
  /// Null without any.
  [[nodiscard]] Bounds* bounds() { return bounds_ ? &*bounds_ : nullptr; }
  [[nodiscard]] double estimatedNanoseconds() const;

  /// From the new coordinates to the program's. Returns the log Jacobian determinant, less a
  /// penalty where the effects are lost to rounding.
  double forward(std::span<double> state);
  /// After `forward`: turns the gradient of a density into that of the new coordinates' density.
  void backward(std::span<const double> state, std::span<double> gradient);
  /// The other way than `forward`, for a state and its gradient.
  void pullBack(std::span<double> state, std::span<double> gradient);

  /// Completes a state in the program's coordinates with the level's effects.
  void findEffects(std::span<double> state);
  /// After `findEffects`: the slopes in the effects of the density less their prior.
  void slopesOfRest(std::span<const double> gradient, std::span<double> slopes) const;

  // At the last state.
  [[nodiscard]] double scale(std::size_t element) const {
    const double own = rows_[element].outlierScale;
    return own > 0 ? own : coefficients_.values()[level_.elements[element].scale];
  }
  [[nodiscard]] double innovation(std::size_t element) const { return rows_[element].innovation; }
  /// Whether that is beyond where the prior pulls hardest.
  [[nodiscard]] bool isInTail(std::size_t element) const;
  [[nodiscard]] double sharpness() const { return coefficients_.values()[level_.sharpness]; }
  /// The mean degree, from 0 to 1.
  [[nodiscard]] double centring() const;

private:
  /// What the passes keep of an element.
  struct Row {
    double priorShare = 1;  ///< 1 / (1 + precision * scale^2), one less the degree of centring.
    double root = 1;        ///< Of that.
    double mean = 0;        ///< Of the prior.
    double pull = 0;        ///< The slope of the sites at that mean.
    double innovation = 0;
    double coordinate = 0;    ///< The new one.
    double shareAdjoint = 0;  ///< Of the logarithm of `priorShare`.
    double outlierScale = 0;
  };

  /// The sites as linear' effects - effects' precision effects / 2, or the adjoints of those.
  struct Quadratic {
    std::vector<double> precision;
    std::vector<double> linear;
  };

  void applySites(std::span<const double> state);
  void eliminate();
  void condition(std::size_t i, std::span<const double> state);
  void conditionBackward(std::span<const double> state, std::span<double> gradient);
  void eliminateBackward();
  void applySitesBackward(std::span<double> gradient);

  const model::Level& level_;
  std::size_t size_;
  std::vector<std::uint32_t> slots_;
  model::Coefficients::Evaluator coefficients_;
  std::optional<Bounds> bounds_;
  bool onlyFindsEffects_ = false;
  Sites sites_;
  std::vector<double> sitePrecision_;
  std::vector<double> targets_;  ///< With their shifts.
  Quadratic form_;               ///< For each element, with all the later ones integrated out.
  Quadratic adjoints_;
  std::vector<Row> rows_;
  // By link: the slope of the conditional mean, what its effect takes from the element's precision, and the
  // adjoints of both.
  std::vector<double> gains_;
  std::vector<double> ties_;
  std::vector<double> gainAdjoints_;
  std::vector<double> tieAdjoints_;
};

}  // namespace credence::infer
