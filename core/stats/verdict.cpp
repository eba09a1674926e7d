#include "core/stats/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text/display.h"
#include "core/stats/approximation.h"
#include "core/stats/doubts.h"
#include "core/trace/prior.h"

namespace credence::stats {
namespace {

constexpr std::size_t mostNamed = 3;
constexpr std::size_t mostListed = 10;
/// From here on chains are far apart, and more draws are unlikely to be all that they need.
constexpr double failingRHat = 1.1;
constexpr double failingDivergenceShare = 0.1;

struct Offender {
  std::string_view label;
  double figure;
};

/// The worst, in order.
struct Offenders {
  Offenders(std::vector<Offender> all, bool highestIsWorst) : count(all.size()), worst(std::move(all)) {
    std::ranges::stable_sort(worst, {},
                             [&](const Offender& one) { return highestIsWorst ? -one.figure : one.figure; });
    worst.resize(std::min(count, mostListed));
  }

  /// "tau (1.78), mu (1.20) and 4 more", with no figures if `decimals` is negative.
  [[nodiscard]] std::string list(int decimals) const {
    const std::size_t named = count == mostNamed + 1 ? count : std::min(count, mostNamed);
    std::string text;
    for (std::size_t i = 0; i < named; ++i) {
      if (i > 0) text += i + 1 == count ? " and " : ", ";
      text += printable(worst[i].label);
      if (decimals >= 0) text += fmt::format(" ({:.{}f})", worst[i].figure, decimals);
    }
    return named < count ? fmt::format("{} and {} more", text, count - named) : text;
  }

  [[nodiscard]] std::vector<std::string> labels() const {
    std::vector<std::string> result;
    for (const Offender& one : worst) result.emplace_back(one.label);
    return result;
  }

  std::size_t count;
  std::vector<Offender> worst;
};

/// `figureOf` gives a row's figure if the row offends.
template <class FigureOf>
Offenders offendersIn(const Summary& summary, bool highestIsWorst, FigureOf figureOf) {
  std::vector<Offender> all;
  for (const SummaryRow& row : summary.rows) {
    if (const std::optional<double> figure = figureOf(row, doubtsAbout(row, summary.chains)))
      all.push_back({row.label, *figure});
  }
  return {std::move(all), highestIsWorst};
}

std::optional<double> onlyIf(bool condition, double figure) {
  return condition ? std::optional(figure) : std::nullopt;
}

std::string shareOf(std::size_t count, std::size_t total) {
  const double share = 100 * static_cast<double>(count) / static_cast<double>(total);
  return fmt::format("{} of {} transitions ({}%)", count, total,
                     share >= 10 ? fmt::format("{:.0f}", share) : fmt::format("{:.2g}", share));
}

void checkMovement(const Summary& summary, std::vector<Finding>& findings) {
  const Offenders stuck = offendersIn(
      summary, true, [](const SummaryRow& row, Doubts /*doubts*/) { return onlyIf(row.isStuck, 0); });
  if (stuck.count > 0) {
    findings.push_back({"stuck", Severity::Failure,
                        fmt::format("The chains are stuck at different values of {}.", stuck.list(-1)),
                        "More draws will not help. Check the initial values, and look for a parameter that "
                        "the sampler cannot move.",
                        Remedy::None, stuck.labels()});
  }
  if (summary.draws < leastDraws) {
    findings.push_back({"too_short", Severity::Failure,
                        fmt::format("R-hat and ESS need at least {} draws in each chain.", leastDraws),
                        "Draw more.", Remedy::MoreDraws});
  } else if (!summary.rows.empty() && std::ranges::all_of(summary.rows, &Estimates::isConstant)) {
    findings.push_back({"constant", Severity::Note,
                        "Every quantity is constant, so there is no mixing to judge.",
                        "If parameters are among them, the sampler has not moved."});
  } else if (summary.chains == 1) {
    findings.push_back({"one_chain", Severity::Note, "With one chain, R-hat only compares its two halves.",
                        "Run four chains to see whether they agree."});
  }
}

void checkMixing(const Summary& summary, std::vector<Finding>& findings) {
  const Offenders apart = offendersIn(summary, true, [](const SummaryRow& row, Doubts doubts) {
    return onlyIf(doubts.rHat && !row.isStuck, row.rHat);
  });
  if (apart.count > 0) {
    const bool isFar = apart.worst.front().figure >= failingRHat;
    findings.push_back(
        {"r_hat", isFar ? Severity::Failure : Severity::Warning,
         fmt::format("The {} disagree: R-hat is above {} for {}.",
                     summary.chains == 1 ? "halves of the chain" : "chains", highestGoodRHat, apart.list(3)),
         isFar ? "Look at the trace plots. If the chains sit in different places, tighten the "
                 "priors or reparameterise; if they wander slowly, draw more."
               : "Draw more.",
         Remedy::MoreDraws, apart.labels()});
  }
  const Offenders few = offendersIn(summary, false, [](const SummaryRow& row, Doubts doubts) {
    return onlyIf((doubts.essBulk || doubts.essTail) && !row.isStuck, std::fmin(row.essBulk, row.essTail));
  });
  if (few.count == 0) return;
  const std::size_t needed = leastEssPerChain * summary.chains;
  const double factor = std::ceil(static_cast<double>(needed) / few.worst.front().figure);
  findings.push_back({"ess", Severity::Warning,
                      fmt::format("Too few effective draws: ESS is under {} ({} per chain) for {}.", needed,
                                  leastEssPerChain, few.list(0)),
                      factor <= 10 ? fmt::format("Draw at least {:.0f} times as many.", factor)
                                   : "Reparameterise if you can: it would take over 10 times as many draws.",
                      Remedy::MoreDraws, few.labels()});
}

void checkValues(const Summary& summary, std::vector<Finding>& findings) {
  const Offenders broken = offendersIn(
      summary, true, [](const SummaryRow& /*row*/, Doubts doubts) { return onlyIf(doubts.notFinite, 0); });
  if (broken.count == 0) return;
  findings.push_back(
      {"not_finite", Severity::Warning, fmt::format("Some draws of {} are NaN or infinite.", broken.list(-1)),
       "Look for an overflow or an unassigned value. Other quantities' figures are not affected.",
       Remedy::None, broken.labels()});
}

void checkStart(const SamplerChecks& sampler, std::vector<Finding>& findings) {
  if (sampler.neededBurn == 0) return;
  findings.push_back({"burn_in",
                      Severity::Failure,
                      "The first draws lie far outside the posterior, and distort its means and SDs.",
                      fmt::format("Set a burn-in (--burn) of at least {}.", sampler.neededBurn),
                      Remedy::None,
                      {},
                      sampler.neededBurn});
}

void checkDivergences(const SamplerChecks& sampler, std::vector<Finding>& findings) {
  const std::size_t count = sampler.divergences.value_or(0);
  if (count == 0) return;
  const bool isRife =
      static_cast<double>(count) >= failingDivergenceShare * static_cast<double>(sampler.transitions);
  findings.push_back(
      {"divergences", isRife ? Severity::Failure : Severity::Warning,
       shareOf(count, sampler.transitions) + " diverged, so the draws may miss part of the posterior.",
       "Raise the target acceptance. If they remain, see where they gather in the pairs plot, and "
       "reparameterise.",
       Remedy::HigherAcceptance});
}

void checkTrajectories(const SamplerChecks& sampler, std::vector<Finding>& findings) {
  std::vector<std::string> names;
  names.reserve(sampler.energies.size());
  std::vector<Offender> chains;
  for (const auto& [id, figure] : sampler.energies) {
    if (figure < lowestGoodBfmi) chains.push_back({names.emplace_back(fmt::format("chain {}", id)), figure});
  }
  if (!chains.empty()) {
    findings.push_back({"e_bfmi", Severity::Warning,
                        fmt::format("The sampler explores the tails slowly: E-BFMI is under {} in {}.",
                                    lowestGoodBfmi, Offenders(chains, false).list(2)),
                        "Reparameterise; heavy tails and centred hierarchies are the usual causes."});
  }
  if (sampler.atMaxDepth.value_or(0) == 0) return;
  std::string limit =
      sampler.maxDepth ? fmt::format("the depth limit of {}", *sampler.maxDepth) : "the depth limit";
  if (sampler.isMaxDepthAssumed) limit += " (assumed: the trace names none)";
  findings.push_back({"tree_depth", Severity::Warning,
                      fmt::format("{} reached {}, which slows mixing.",
                                  shareOf(*sampler.atMaxDepth, sampler.transitions), limit),
                      "Raise the maximum depth, or rescale and decorrelate the parameters.",
                      Remedy::GreaterDepth});
}

/// Chains on an improper prior wander, or diverge where their numbers overflow.
void suspectPrior(std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (finding.severity == Severity::Failure && (finding.check == "r_hat" || finding.check == "divergences"))
      finding.step.insert(0, "First check that the prior is proper: if it is not, no setting helps. ");
  }
}

std::string headlineOf(const Verdict& verdict, const Summary& summary, const SamplerChecks& sampler) {
  if (sampler.approximation) return verdict.headline;
  if (verdict.severity == Severity::Failure) return "Do not rely on these draws.";
  const auto isAboutDraws = [](const Finding& one) {
    return one.severity == Severity::Warning && one.check != "pareto_k";
  };
  if (std::ranges::any_of(verdict.findings, isAboutDraws)) return "Treat these draws with care.";
  if (verdict.severity == Severity::Warning) return "The draws look sound, but their LOO estimate does not.";
  if (verdict.severity == Severity::Note) return "No problems found, but not every check applies.";
  return fmt::format("No problems found: the {} chains agree and have enough effective draws{}.",
                     summary.chains, sampler.divergences ? ", with no divergences" : "");
}

}  // namespace

std::string_view toString(Severity severity) {
  static constexpr std::array<std::string_view, 4> names{"ok", "note", "warning", "failure"};
  return names.at(static_cast<std::size_t>(severity));
}

std::optional<Finding> judge(const Loo& loo) {
  std::vector<Offender> all;
  for (std::size_t i = 0; i < loo.paretoK.size(); ++i) {
    if (loo.paretoK[i] > loo.highestGoodK) all.push_back({loo.labels[i], loo.paretoK[i]});
  }
  if (all.empty()) return std::nullopt;
  const Offenders influential(std::move(all), true);
  return Finding{"pareto_k",
                 Severity::Warning,
                 fmt::format("LOO is unreliable: Pareto k is above {:.2g} for {}.", loo.highestGoodK,
                             influential.list(2)),
                 "Check these observations, which sway the fit, and try a more robust likelihood. Refitting "
                 "without them needs the program, which a trace does not hold.",
                 Remedy::None,
                 influential.labels()};
}

Verdict judge(const Summary& summary, const SamplerChecks& sampler, const Loo* loo) {
  if (summary.rows.empty()) return {Severity::Note, "There are no draws to judge."};
  Verdict verdict;
  if (sampler.approximation) {
    verdict = judge(*sampler.approximation, summary.chains * summary.draws);
  } else {
    checkStart(sampler, verdict.findings);
    checkMovement(summary, verdict.findings);
    checkDivergences(sampler, verdict.findings);
    checkMixing(summary, verdict.findings);
    checkTrajectories(sampler, verdict.findings);
  }
  checkValues(summary, verdict.findings);
  if (summary.isPrior) suspectPrior(verdict.findings);
  if (const auto finding = loo != nullptr ? judge(*loo) : std::nullopt) verdict.findings.push_back(*finding);
  std::ranges::stable_sort(verdict.findings, std::greater(), &Finding::severity);
  if (!verdict.findings.empty()) verdict.severity = verdict.findings.front().severity;
  verdict.headline = (summary.isPrior ? "Prior only. " : "") + headlineOf(verdict, summary, sampler);
  return verdict;
}

Assessment assess(const trace::Trace& trace, const trace::Selection& selection, const WorkOptions& work,
                  const SummaryOptions& options) {
  const bool hasLoo = hasLogLikelihood(trace) && !trace::isPrior(trace);
  constexpr std::size_t steps = 1000;
  const auto part = [&](std::size_t from, std::size_t to) {
    WorkOptions result = work;
    if (!work.progress) return result;
    result.progress = [&work, from, to](std::size_t done, std::size_t total) {
      work.progress(from + (to - from) * done / total, steps);
    };
    return result;
  };
  const std::size_t turn = hasLoo ? 2 * steps / 3 : steps;
  Assessment result{.summary = summarize(trace, selection, part(0, turn), options),
                    .sampler = checkSampler(trace, selection)};
  std::vector<std::string>& warnings = result.summary.warnings;
  try {
    if (hasLoo && result.summary.draws >= leastDraws) {
      result.loo = estimateLoo(trace, {selection.burn, selection.thin, selection.chains}, part(turn, steps),
                               selection.patterns.empty() ? &result.summary : nullptr);
      for (const std::string& warning : result.loo->warnings) {
        if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
      }
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    warnings.push_back(fmt::format("LOO is left out: {}", error.what()));
  }
  result.verdict = judge(result.summary, result.sampler, result.loo ? &*result.loo : nullptr);
  return result;
}

}  // namespace credence::stats
