#include "core/formula/predictor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text/lists.h"
#include "core/formula/expression.h"
#include "core/formula/literals.h"
#include "core/formula/moments.h"

namespace credence::formula {
namespace {

/// A prior's sd, in units of the most that a coefficient is likely to be.
constexpr double width = 2.5;

/// Declares the offsets, and takes them out of the target's scale.
std::vector<std::string> writeOffsets(std::span<const Node> offsets, Target& target, Frame& frame) {
  std::vector<std::string> summands;
  std::vector<double> rest = target.working ? *target.working : std::vector<double>();
  for (const Node& node : offsets) {
    const Quantity offset = evaluate(node, frame);
    summands.push_back(frame.vectorOf(offset, spell(node)));
    target.centre -= momentsOf(*offset.values).mean;
    for (std::size_t row = 0; row < rest.size(); ++row) rest[row] -= (*offset.values)[row];
  }
  if (!rest.empty()) target.spread = std::max(target.spread, momentsOf(rest).sd);
  if (target.spread == 0)
    throw Mistake(offsets.front().place, "the offset leaves nothing of the outcome to explain");
  return summands;
}

/// How far from its centre a coefficient should start, given its prior's scale.
double startWithin(double scale, const Target& target) {
  return scale / width /
         (target.mustBePositive ? 20 * std::max(1.0, target.spread / std::abs(target.centre)) : 2);
}

class Population {
public:
  Population(const Target& target, Frame& frame) : target_(target), frame_(frame), draft_(frame.draft()) {}

  /// The summand `X * b`.
  std::string writeSlopes(std::span<const DesignColumn> design, std::span<const ColumnScale> scales,
                          bool isCentred) {
    Parameter b{
        .name = slopes_ = draft_.claim(target_.named("b")), .comment = "coefficients", .type = "vector"};
    std::vector<double> centres;
    const double spread = isCentred ? target_.spread : std::hypot(target_.spread, target_.centre);
    for (std::size_t k = 0; k < design.size(); ++k) {
      b.labels.push_back(design[k].label);
      b.priors.push_back(locationPrior(0, width * spread * scales[k].unit));
      b.priors.back().description = "the coefficient of " + design[k].label;
      b.units.push_back(startWithin(b.priors.back().arguments[1], target_));
      centres.push_back(scales[k].mean);
    }
    // The categories of one outcome share a design.
    const std::string key = fmt::format("{}{}", isCentred, fillRow("", design));
    b.size =
        draft_.once("size " + key, [&] { return draft_.addSize(designName("K"), b.labels, "coefficients"); });
    if (isCentred) centres_ = draft_.once("centres " + key, [&] { return writeCentres(b.size, centres); });
    const std::string matrix = draft_.once("design " + key, [&] { return writeDesign(b.size, design); });
    if (target_.parameter.empty()) draft_.model.coefficients = b.labels;
    draft_.add(std::move(b));
    return fmt::format("{} * {}", matrix, slopes_);
  }

  /// The name of the parameter, which applies where the design's columns are at their means.
  std::string writeIntercept() {
    const bool isOrdinal = !target_.thresholdLabels.empty();
    const std::string shown = draft_.claim(target_.named("Intercept"));
    const std::string what = isOrdinal ? "thresholds" : "the intercept";
    Parameter intercept{.name = centres_.empty() ? shown : draft_.claim("centred_" + shown),
                        .comment = centres_.empty() ? "" : what + " at the predictors' means",
                        .shownAs = shown};
    const double scale = width * (target_.mayOverflow ? std::max(1.0, target_.spread) : target_.spread);
    if (isOrdinal) {
      intercept.type = "ordered";
      intercept.labels = target_.thresholdLabels;
      intercept.size = draft_.addSize("N_thresholds", intercept.labels, "");
      for (const double centre : target_.thresholdCentres)
        intercept.priors.emplace_back(locationPrior(centre - target_.centre, scale)).kind =
            Prior::Kind::Threshold;
    } else {
      intercept.priors = {locationPrior(target_.centre, scale)};
      intercept.units = {startWithin(scale, target_)};
      intercept.offset = rounded(target_.centre, intercept.units[0], 1);
    }
    if (!centres_.empty()) {
      draft_.add(Part::Quantities,
                 fmt::format("{} {} = {} {} {} * {};", isOrdinal ? "vector[" + intercept.size + ']' : "real",
                             shown, intercept.name, isOrdinal ? '+' : '-', centres_, slopes_),
                 "where every predictor is 0");
    }
    for (Prior& prior : intercept.priors) prior.description = centres_.empty() ? what : intercept.comment;
    draft_.add(intercept);
    return intercept.name;
  }

private:
  [[nodiscard]] std::string designName(std::string_view stem) const {
    return target_.isCategory ? std::string(stem) : target_.named(stem);
  }

  std::string writeCentres(const std::string& size, std::span<const double> centres) {
    std::string name = draft_.claim(designName("centres"));
    draft_.add(Part::TransformedData, fmt::format("row_vector[{}] {} = {};", size, name, rowLiteral(centres)),
               "means in the table, kept for new rows");
    return name;
  }

  std::string writeDesign(const std::string& size, std::span<const DesignColumn> design) {
    std::string name = draft_.claim(designName("X"));
    std::string body = fillRow(name, design);
    if (!centres_.empty()) body += fmt::format("{}[n] -= {};", name, centres_);
    draft_.add(Part::TransformedData, fmt::format("matrix[{}, {}] {};", frame_.rows(), size, name));
    draft_.add(Part::TransformedData, braced(fmt::format("for (n in 1:{})", frame_.rows()), body));
    return name;
  }

  const Target& target_;
  Frame& frame_;
  Draft& draft_;
  std::string slopes_;
  std::string centres_;
};

}  // namespace

Prior locationPrior(double centre, double scale) {
  return {.distribution = "normal", .arguments = {rounded(centre, scale, 2), rounded(scale, scale, 2)}};
}

Prior scalePrior(double scale) {
  return {.distribution = "student_t", .arguments = {3, 0, rounded(scale, scale, 2)}, .lower = 0};
}

LinearPredictor writePredictor(const Predictor& predictor, Target target, Frame& frame) {
  const bool hasIntercept = predictor.population.hasIntercept;
  const bool isOrdinal = !target.thresholdLabels.empty();
  if (isOrdinal && !hasIntercept)
    throw Mistake(predictor.parameter.place,
                  "the thresholds of this family are its intercept, which cannot be removed");
  std::vector<DesignColumn> design = designOf(predictor.population, frame);
  const std::size_t count = design.size();
  std::vector<CurvedTerm> curves;
  for (const Node& smooth : predictor.smooths) curves.push_back(smoothTerm(smooth, target, frame));
  for (const Node& steps : predictor.monotonics) curves.push_back(monotonicTerm(steps, target, frame));
  for (const CurvedTerm& curve : curves) design.push_back(curve.trend);
  const std::vector<ColumnScale> scales = scalesOf(design, hasIntercept, frame);
  const std::vector<std::string> offsets = writeOffsets(predictor.offsets, target, frame);

  LinearPredictor result;
  Population population(target, frame);
  std::vector<std::string> summands;
  if (count > 0)
    summands.push_back(population.writeSlopes(std::span(design).first(count), scales, hasIntercept));
  std::string intercept = hasIntercept ? population.writeIntercept() : "";
  if (isOrdinal) result.thresholds = std::exchange(intercept, {});
  for (std::size_t i = 0; i < curves.size(); ++i)
    summands.push_back(curves[i].write(scales[count + i], width * target.spread));
  std::ranges::move(writeGroups(predictor.groups, target, frame), std::back_inserter(summands));
  std::ranges::copy(offsets, std::back_inserter(summands));
  if (summands.empty()) {
    result.code = fmt::format("rep_vector({}, {})", intercept.empty() ? "0" : intercept, frame.rows());
  } else {
    result.code = (intercept.empty() ? "" : intercept + " + ") + join(summands, " + ");
  }
  return result;
}

}  // namespace credence::formula
