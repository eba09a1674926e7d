// Chooses among the modes that several starts reach.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/infer/mode.h"
#include "core/run/approximations/fitted.h"
#include "core/run/chains/job.h"

namespace credence::run {
namespace {

using infer::Mode;

/// Beyond this a Hessian costs more than the search, so only Laplace's method has one.
constexpr std::size_t mostPolished = 200;
/// A mode whose log density is this much lower has no mass to speak of.
constexpr double decisiveGap = 20;

/// `modes` begins with the chosen one.
std::size_t countRivals(infer::Target& target, std::span<const Mode> modes) {
  std::vector<const infer::Point*> distinct{&modes.front().point};
  for (const Mode& mode : modes.subspan(1)) {
    const auto isApart = [&](const infer::Point* known) {
      return infer::areApart(target, *known, mode.point);
    };
    if (mode.isConverged && mode.point.logDensity > distinct.front()->logDensity - decisiveGap &&
        std::ranges::all_of(distinct, isApart))
      distinct.push_back(&mode.point);
  }
  return distinct.size();
}

/// The name of a parameter whose best value is infinite. One that only approaches a bound has its mode there.
std::optional<std::string> findRunaway(Fitter& fitter, const Mode& mode) {
  std::vector<infer::Point> beyond = infer::pointsOnAsymptotes(fitter.target(), mode.point);
  if (beyond.empty()) return std::nullopt;
  const model::Model& model = fitter.job().model;
  model::Evaluator evaluator(model);
  std::vector<double> near(model.drawSize());
  std::vector<double> far = near;
  evaluator.constrain(mode.point.position.values(), near);
  for (infer::Point& point : beyond) {
    // So far on, only a parameter with no bound in that direction has kept pace.
    for (std::size_t i = 0; i < point.position.size(); ++i)
      point.position[i] = std::lerp(mode.point.position[i], point.position[i], 1e15);
    evaluator.constrain(point.position.values(), far);
    for (const model::Output& output : model.outputs()) {
      if (output.role != model::Output::Role::Parameter) continue;
      for (std::size_t i = output.offset; i < output.offset + output.size; ++i) {
        if (std::abs(near[i]) > 1e-4 && std::abs(far[i] / near[i]) > 1e14) return output.name;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Fitted fitMode(Fitter& fitter, bool wantsNormal) {
  std::vector<Mode> modes(fitter.starts().size());
  fitter.forEach(modes.size(), [&](std::size_t start, infer::Target& target) {
    modes[start] = infer::findMode(target, fitter.starts()[start]);
  });
  std::ranges::stable_sort(modes, {}, [](const Mode& mode) { return -mode.point.logDensity; });

  const bool polishes = wantsNormal || fitter.target().dimension() <= mostPolished;
  std::optional<infer::Normal> normal;
  auto best = modes.begin();
  for (; best != modes.end(); ++best) {
    if (polishes) normal = infer::polish(fitter.target(), *best);
    if (best->isConverged) break;
  }
  if (best == modes.end()) best = modes.begin();

  const infer::Point& top = best->point;
  Fitted fitted{.facts = {.isConverged = best->isConverged},
                .mode = {top.position.values().begin(), top.position.values().end()},
                .draws = {{.logDensity = top.logDensity}}};
  if (!best->isConverged) return fitted;
  if (const std::optional<std::string> name = findRunaway(fitter, *best)) {
    fitted.facts.isConverged = false;
    fitted.warnings.push_back(fmt::format(
        "The density has no maximum: it rises ever more slowly as {} goes to infinity, as when a predictor "
        "separates the outcomes. Give it a prior.",
        *name));
    return fitted;
  }
  fitted.facts.modes = countRivals(fitter.target(), {best, modes.end()});
  if (const double higher = modes.front().point.logDensity - top.logDensity; higher > 1e-3) {
    fitted.warnings.push_back(fmt::format(
        "This mode is only a local one: another start rose {:.3g} higher in log density without converging.",
        higher));
  }
  if (wantsNormal && normal) fitted.normals.push_back(std::move(*normal));
  if (polishes && !normal)
    fitted.warnings.emplace_back(
        "The density is flat in some direction at the mode, so other values do as well.");
  return fitted;
}

std::unique_ptr<const Method> makeOptimize(const Job& job, const WorkOptions& work) {
  Fitter fitter(job, work);
  return fitter.finish(fitMode(fitter, false));
}

}  // namespace credence::run
