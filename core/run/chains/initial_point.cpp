#include "core/run/chains/initial_point.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "core/base/numbers.h"
#include "core/lang/ast.h"

namespace credence::run {
namespace {

constexpr int mostAttempts = 100;

constexpr std::size_t mostCandidates = 16;

struct Candidate {
  double logDensity = 0;
  std::vector<double> point;
  std::vector<std::string> notes;
};

/// Where a recurrence explodes, the log density can be -1e100, and a metric that adapts at once then settles
/// on some thin ridge out there. Only such a start is passed over: if all chains preferred the better ones,
/// they would go to the same mode. Much data spread the densities of ordinary starts widely, so the best few
/// set the scale, except for the hot chain, which has no refuge.
const Candidate& choose(const std::vector<Candidate>& candidates, Approach approach) {
  std::vector<double> ranked(candidates.size());
  std::ranges::transform(candidates, ranked.begin(), &Candidate::logDensity);
  std::ranges::sort(ranked, std::greater());
  const double spread = approach == Approach::Hot ? 0 : ranked[0] - ranked[ranked.size() / 8];
  const double gap = approach == Approach::Highest ? 0 : 1000 + 10 * spread;
  return *std::ranges::find_if(candidates,
                               [&](const Candidate& one) { return ranked[0] - one.logDensity <= gap; });
}

bool isFinite(double value) {
  return std::isfinite(value);
}

/// A line with the first few parameters at `point`, since the statement to blame may show none of them.
std::string describeParameters(const model::Model& model, model::Evaluator& evaluator,
                               std::span<const double> point) {
  constexpr std::size_t mostVariables = 8;
  constexpr std::size_t mostValues = 4;
  std::vector<double> draw(model.drawSize(), std::numeric_limits<double>::quiet_NaN());
  evaluator.constrain(point, draw);
  for (double& value : draw) value += 0.0;  // A radius of 0 leaves some at -0.
  std::vector<std::string> parts;
  for (const model::Output& output : model.outputs()) {
    if (output.role != model::Output::Role::Parameter || output.isInteger || output.size == 0) continue;
    const auto values = std::span(draw).subspan(output.offset, std::min(output.size, mostValues));
    if (std::isnan(values.front())) continue;
    if (parts.size() == mostVariables) {
      parts.emplace_back("...");
      break;
    }
    const std::string text =
        fmt::format("{:.4g}{}", fmt::join(values, ", "), output.size > mostValues ? ", ..." : "");
    parts.push_back(output.name + " = " + (output.shape.empty() ? text : '[' + text + ']'));
  }
  return parts.empty() ? "" : fmt::format("\nThe parameters there: {}", fmt::join(parts, ", "));
}

std::string describeFailure(const lang::Program& program, model::Evaluator& evaluator,
                            std::span<const double> point) {
  std::vector<double> gradient(point.size());
  if (!std::isfinite(evaluator.logDensity(point, gradient)))
    return describeRejection(program, evaluator, point);
  const auto bad = std::ranges::find_if_not(gradient, isFinite);
  CREDENCE_ASSERT(bad != gradient.end());
  const auto coordinate = static_cast<std::size_t>(bad - gradient.begin());
  return fmt::format(
      "The log density is finite there, but its gradient is {} for unconstrained parameter {} of {}, whose "
      "value is {}. Look for a square root, power or logarithm at the edge of its domain.",
      formatExact(*bad), coordinate + 1, point.size(), formatExact(point[coordinate]));
}

[[noreturn]] void refuseGiven(const lang::Program& program, const std::vector<lang::ProgramError>& refusals) {
  lang::Diagnostic last = refusals.back().diagnostic();
  if (last.message != refusals.front().diagnostic().message)
    last.message += "\nThe bound depends on a parameter that starts at random; give that a value too.";
  throw lang::ProgramError(program.source, last);
}

}  // namespace

std::string describeRejection(const lang::Program& program, model::Evaluator& evaluator,
                              std::span<const double> point) {
  const std::optional<lang::Diagnostic> reason = evaluator.explainRejection(point);
  return reason ? lang::render(program.source, *reason) : "The log density is not finite there.";
}

std::vector<std::string> findInitialPoint(const lang::Program& program, const model::Model& model,
                                          model::Evaluator& evaluator, const InitialValues& values,
                                          simd::Random& random, infer::Sampler& sampler) {
  std::vector<double> point(model.dimension());
  std::vector<double> gradient(point.size());
  std::vector<Candidate> candidates;
  std::vector<lang::ProgramError> refusals;
  const double reach = values.approach == Approach::Mirrored ? -values.radius : values.radius;
  bool isFixed = false;
  for (int attempt = 0; attempt < mostAttempts && candidates.size() < mostCandidates; ++attempt) {
    std::vector<double> next(point.size());
    for (double& coordinate : next) coordinate = reach * (2 * random.uniform() - 1);
    if (values.radius > 0) model.tame(next);
    std::vector<std::string> notes;
    try {
      if (values.given != nullptr) notes = model.unconstrain(*values.given, next);
    } catch (const lang::ProgramError& refusal) {
      // A given value's bound may depend on a random one.
      refusals.push_back(refusal);
      continue;
    }
    isFixed = std::cmp_greater(attempt, refusals.size()) && next == point;
    if (isFixed) break;
    point = std::move(next);
    const double logDensity = evaluator.logDensity(point, gradient);
    if (std::isfinite(logDensity) && std::ranges::all_of(gradient, isFinite))
      candidates.push_back({logDensity, point, std::move(notes)});
  }
  if (refusals.size() == mostAttempts) refuseGiven(program, refusals);
  // Nor is a value moved to suit a random bound that only just misses it.
  std::size_t fewest = SIZE_MAX;
  for (const Candidate& one : candidates) fewest = std::min(fewest, one.notes.size());
  std::erase_if(candidates, [fewest](const Candidate& one) { return one.notes.size() > fewest; });
  using Heat = infer::Sampler::Heat;
  Heat heat = values.approach == Approach::Hot ? Heat::Followed : Heat::Tried;
  // A chosen start may be meant to pick a mode.
  if (values.given != nullptr || isFixed) heat = Heat::None;
  if (!candidates.empty() && sampler.startAt(choose(candidates, values.approach).point, heat,
                                             choose(candidates, Approach::Highest).point))
    return choose(candidates, values.approach).notes;

  const std::string failure =
      describeFailure(program, evaluator, point) + describeParameters(model, evaluator, point);
  std::optional<lang::ProgramError> cause;
  if (const auto reason = evaluator.explainRejection(point)) cause.emplace(program.source, *reason);
  if (isFixed) throw NoStart("the initial values are no valid starting point.\n" + failure, cause);
  throw NoStart(
      fmt::format(
          "none of {} random starting points was valid. At the last one:\n{}\nCheck that the data and each "
          "parameter's bounds match the values that the model allows, or give initial values or a smaller "
          "radius.",
          mostAttempts, failure),
      cause);
}

std::vector<std::string> startChain(const Job& job, std::size_t chain, model::Evaluator& evaluator,
                                    infer::Sampler& sampler) {
  const std::vector<array::NamedArrays>& given = job.initialValues;
  const Approach approach = approachOf(chain);
  simd::Random random = Streams(job.settings.seed, approach == Approach::Mirrored ? chain - 1 : chain).start;
  const InitialValues values{given.empty() ? nullptr : &given[chain % given.size()], job.settings.initRadius,
                             approach};
  return findInitialPoint(*job.program, job.model, evaluator, values, random, sampler);
}

}  // namespace credence::run
