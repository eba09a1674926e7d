#include "core/run/initial_point.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/numbers.h"
#include "core/lang/ast.h"

namespace credence::run {
namespace {

constexpr int mostAttempts = 100;

std::string describeFailure(const lang::Program& program, graph::Evaluator& evaluator,
                            std::span<const double> point) {
  std::vector<double> gradient(point.size());
  if (!std::isfinite(evaluator.logDensity(point, gradient)))
    return describeRejection(program, evaluator, point);
  const auto bad = std::ranges::find_if(gradient, [](double slope) { return !std::isfinite(slope); });
  CREDENCE_ASSERT(bad != gradient.end());
  const auto coordinate = static_cast<std::size_t>(bad - gradient.begin());
  return fmt::format(
      "The log density is finite there, but its gradient is {} for unconstrained parameter {} of {}, whose "
      "value is {}. Look for a square root, power or logarithm at the edge of its domain.",
      formatExact(*bad), coordinate + 1, point.size(), formatExact(point[coordinate]));
}

}  // namespace

std::string describeRejection(const lang::Program& program, graph::Evaluator& evaluator,
                              std::span<const double> point) {
  const std::optional<lang::Diagnostic> reason = evaluator.explainRejection(point);
  return reason ? lang::render(program.source, *reason) : "The log density is not finite there.";
}

void findInitialPoint(const lang::Program& program, const graph::Model& model, graph::Evaluator& evaluator,
                      const InitialValues& values, simd::Random& random, infer::Sampler& sampler) {
  std::vector<double> point(model.dimension());
  std::vector<double> previous;
  for (int attempt = 0; attempt < mostAttempts; ++attempt) {
    previous = point;
    for (double& coordinate : point) coordinate = values.radius * (2 * random.uniform() - 1);
    if (values.given != nullptr) model.unconstrain(*values.given, point);
    if (attempt > 0 && point == previous) {
      throw Error("the initial values are no valid starting point.\n" +
                  describeFailure(program, evaluator, point));
    }
    if (sampler.startAt(point)) return;
  }
  throw Error(fmt::format(
      "none of {} random starting points was valid. At the last one:\n{}\nCheck that each parameter's "
      "declared "
      "bounds match the values that the model allows, or give initial values or a smaller radius for them.",
      mostAttempts, describeFailure(program, evaluator, point)));
}

}  // namespace credence::run
