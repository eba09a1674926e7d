#include "core/stats/approximation.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"

namespace credence::stats {
namespace {

using trace::Approximation;

constexpr double leastEffectiveDraws = 400;
/// In standard deviations.
constexpr double mostBias = 0.5;

Finding callForNuts(std::string_view check, Severity severity, std::string problem) {
  return {check, severity, std::move(problem), "Sample with NUTS.", Remedy::Nuts};
}

Finding judgeMode(const Approximation& mode) {
  if (mode.isConverged) {
    return {"mode", Severity::Note,
            "A mode says nothing of uncertainty, and may lie far from most of the posterior.",
            "Sample with NUTS for intervals.", Remedy::Nuts};
  }
  return {"mode", Severity::Failure, "No start converged: the density still rises where the search ended.",
          "It may have no maximum, as in a centred hierarchy, or need bounds declared. Sample with NUTS.",
          Remedy::Nuts};
}

Finding judgeWeights(const Approximation& approximation, std::size_t draws) {
  const auto finding = [](Severity severity, std::string problem) {
    return callForNuts("approximation", severity, std::move(problem));
  };
  if (std::isnan(approximation.efficiency))
    return finding(Severity::Warning,
                   "The trace has no Pareto k, so nothing shows how close it is to the posterior.");
  const std::string k = std::isnan(approximation.paretoK)
                            ? "Its importance weights are equal"
                            : fmt::format("Pareto k is {:.2f}", approximation.paretoK);
  if (approximation.isPoor()) {
    return finding(Severity::Failure,
                   fmt::format("{}, and must be under {}: it misses part of the posterior.", k,
                               Approximation::highestGoodK));
  }
  if (approximation.paretoK > Approximation::highestGoodK) {
    return finding(
        Severity::Warning,
        fmt::format("{}, though the weights are nearly equal: it fits where its draws went, and may "
                    "miss a thin, wide part of the posterior.",
                    k));
  }
  // k says only that weighting would work. By Cauchy and Schwarz, it would move no mean by more than this.
  const double bias = std::sqrt(std::max(0.0, 1 / approximation.efficiency - 1));
  const double effective =
      approximation.efficiency * static_cast<double>(std::max(draws, Approximation::leastWeighed));
  const bool isRough = approximation.isResampled() ? effective < leastEffectiveDraws : bias > mostBias;
  Finding result =
      finding(isRough ? Severity::Warning : Severity::Note,
              approximation.isResampled()
                  ? fmt::format("{}, and the weighted draws are worth {:.0f} independent ones.", k, effective)
                  : fmt::format("{}, and a mean may be off by {:.2f} standard deviations at most.", k, bias));
  if (!isRough) result.step = "That covers only where the draws went. Sample with NUTS before you publish.";
  return result;
}

}  // namespace

Verdict judge(const Approximation& approximation, std::size_t draws) {
  Verdict verdict{
      .findings = {approximation.isMode() ? judgeMode(approximation) : judgeWeights(approximation, draws)}};
  if (approximation.modes > 1) {
    verdict.findings.push_back(
        callForNuts("modes", Severity::Warning,
                    fmt::format("The starts reached {} separate modes, and this shows only the highest.",
                                approximation.modes)));
  }
  std::ranges::stable_sort(verdict.findings, std::greater(), &Finding::severity);
  verdict.severity = verdict.findings.front().severity;
  const std::string name = approximation.describe();
  if (verdict.severity == Severity::Failure) {
    verdict.headline = fmt::format("Do not rely on {}.", approximation.isMode() ? "these values" : name);
  } else if (verdict.severity == Severity::Warning) {
    verdict.headline = fmt::format("Treat {} with care.", name);
  } else {
    verdict.headline = fmt::format("This is {}{}.", name,
                                   approximation.isMode() ? ", and no sample" : ", and it looks close");
  }
  return verdict;
}

void requirePosterior(const trace::Trace& trace, std::string_view analysis,
                      std::vector<std::string>& warnings) {
  const std::optional<Approximation> approximation = trace::approximationOf(trace);
  if (!approximation) return;
  const std::string name = approximation->describe();
  if (approximation->isMode())
    throw Error(fmt::format("{} needs draws from the posterior, and this is only its mode. Sample with NUTS",
                            analysis));
  if (approximation->isPoor()) {
    throw Error(fmt::format(
        "{} needs draws from the posterior, and {} is too far from it (Pareto k {:.2f}). Sample with NUTS",
        analysis, name, approximation->paretoK));
  }
  warnings.push_back(fmt::format("{} rests on {}", analysis, name));
}

}  // namespace credence::stats
