#include "core/analysis/unconstrained.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/parameter_draws.h"
#include "core/analysis/refit.h"

namespace credence::analysis {
namespace {

/// The coordinate that is an element's own, unless the two are equal. It is found by moving them, since their
/// order differs by type.
std::optional<std::size_t> coordinateOf(const model::Model& model, const Unconstrained& wanted,
                                        std::vector<double> point) {
  const auto output = std::ranges::find(model.outputs(), wanted.variable, &model::Output::name);
  if (output == model.outputs().end() || wanted.element >= output->size) return std::nullopt;
  model::Evaluator evaluator(model);
  std::vector<double> draw(model.drawSize());
  const auto value = [&] {
    evaluator.constrain(point, draw);
    return draw[output->offset + wanted.element];
  };
  const double before = value();
  const bool isInOrder = output->shape.size() <= 1 && output->coordinates == output->size;
  const std::size_t first = output->firstCoordinate + (isInOrder ? wanted.element : 0);
  std::optional<std::size_t> found;
  for (std::size_t i = first; i < first + (isInOrder ? 1 : output->coordinates); ++i) {
    const double kept = std::exchange(point[i], point[i] + 0.5);
    const bool moves = value() != before;
    point[i] = kept;
    if (moves && (found || kept == before)) return std::nullopt;
    if (moves) found = i;
  }
  return found;
}

/// False, with NaN in `point`, if the draw has none.
bool findPoint(const Fit& fit, std::size_t chain, std::size_t draw, std::span<double> point) {
  if (draw < fit.trace().posterior().lengths.at(chain) &&
      findCoordinates(fit.model(), readRows(fit.parameters(), {{{chain, draw, 1}}}), point))
    return true;
  std::ranges::fill(point, NAN);
  return false;
}

}  // namespace

void unconstrainDraws(const Fit& fit, std::span<Unconstrained> elements,
                      std::span<const trace::DrawSlice> slices, const std::stop_token& stop) {
  std::vector<double> point(fit.model().dimension());
  std::vector<std::optional<std::size_t>> coordinates;
  std::size_t missed = 0;
  for (const trace::DrawSlice& slice : slices) {
    for (std::size_t i = 0; i < slice.count; ++i) {
      if (stop.stop_requested()) throw Cancelled();
      const bool isKnown = findPoint(fit, slice.chain, slice.draw(i), point);
      missed += static_cast<std::size_t>(!isKnown);
      while (isKnown && coordinates.size() < elements.size()) {
        Unconstrained& one = elements[coordinates.size()];
        if (coordinates.emplace_back(coordinateOf(fit.model(), one, point))) one.values.assign(missed, NAN);
      }
      for (std::size_t k = 0; k < coordinates.size(); ++k) {
        if (coordinates[k]) elements[k].values.push_back(point[*coordinates[k]]);
      }
    }
  }
}

}  // namespace credence::analysis
