#pragma once

// The parameters whose prior, or whose effect, has a location or a scale that other parameters set. A sampler
// builds other coordinates from this description, and they are exact even where it is wrong about the model.

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/hierarchy/coefficients.h"
#include "core/model/model.h"

namespace credence::model {

/// Elements of one parameter, each of which has an effect
///     offset + (the slopes of its links times the effects of earlier elements) + scale * innovation,
/// where the innovation's prior is standard normal, or has heavier tails.
struct Level {
  /// In place of degrees of freedom.
  static constexpr double normal = 0;
  static constexpr double laplace = -1;
  static constexpr double logistic = -2;

  /// Offsets, scales, slopes and degrees of freedom are positions among the coefficients.
  struct Element {
    std::uint32_t coordinate = 0;
    std::uint32_t offset = 0;
    std::uint32_t scale = 0;
    std::uint32_t freedom = 0;  ///< Of Student's t.
    std::uint32_t firstLink = 0;
    std::uint32_t endLink = 0;
    std::uint32_t firstPair = 0;
  };

  /// What a centred prior is about, for a coordinate u: a parameter with bounds is linear in one of these.
  enum class Domain : std::uint8_t {
    Real,      ///< u itself.
    Positive,  ///< exp(u).
    Unit,      ///< inv_logit(u).
  };

  struct Link {
    std::uint32_t element = 0;
    std::uint32_t slope = 0;
  };

  [[nodiscard]] bool areEffectsCoordinates() const { return isCentred && domain == Domain::Real; }

  std::string variable;
  std::vector<int> lines;  ///< Of its priors.
  bool isCentred = true;   ///< The program's parameters are the effects, and otherwise the innovations.
  Domain domain = Domain::Real;
  std::vector<Element> elements{};
  /// Any two elements that a third is linked to are linked themselves.
  std::vector<Link> links{};
  /// A symmetric matrix over the elements is stored as its diagonal, and then an entry for each link. This
  /// gives the entry for each pair of an element's links, in the order (0, 0), (1, 0), (1, 1), (2, 0), ...
  std::vector<std::uint32_t> pairs{};
  /// The coefficient that is one over the variance of the observations, or 1 if they share none.
  std::uint32_t sharpness = 0;
  Coefficients coefficients{};
  /// For a small level, the same with a link between any two elements, which the data may tie together.
  std::shared_ptr<const Level> dense{};
};

/// What is looked for. A saved chain needs the levels that it began with.
enum class HierarchyEdition : std::uint8_t {
  First,
  WithBounds,
  Latest,  ///< Adds Laplace, logistic and multivariate t priors, and parameters that sum to zero.
};

/// No level's coefficients depend on its own elements, nor on those of a later level. They are continuous
/// wherever the program accepts a point.
std::vector<Level> findHierarchy(const Model& model, HierarchyEdition edition);

}  // namespace credence::model
