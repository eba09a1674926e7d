#include "core/run/warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/display.h"
#include "core/run/assessment.h"

namespace credence::run {

std::vector<std::string> startingWarnings(const Job& job, std::span<const std::unique_ptr<Chain>> chains) {
  std::vector<std::string> warnings;
  for (const array::NamedArrays& values : job.initialValues) {
    for (const auto& [name, value] : values) {
      // A tuple's members have entries of their own.
      if (values.contains(name + ".1")) continue;
      const auto outputs = job.model.outputs();
      if (std::ranges::find(outputs, name, &model::Output::name) != outputs.end()) continue;
      warnings.push_back(
          fmt::format("{} gives an initial value for `{}`, but the program has no such parameter.",
                      value.origin, printable(name)));
    }
  }
  for (const std::unique_ptr<Chain>& chain : chains.first(std::min(chains.size(), job.initialValues.size())))
    warnings.insert(warnings.end(), chain->notes().begin(), chain->notes().end());
  std::ranges::move(job.method->warnings(), std::back_inserter(warnings));
  return warnings;
}

std::vector<std::string> samplingWarnings(const Settings& settings, const Progress& progress,
                                          std::span<const Rejections> rejections) {
  std::size_t iterations = 0;
  std::size_t draws = 0;
  std::size_t atMaxDepth = 0;
  for (const ChainProgress& chain : progress.chains) {
    iterations += chain.iterations - std::min(chain.iterations, progress.warmupIterations);
    draws += chain.draws;
    atMaxDepth += chain.atMaxDepth;
  }
  Rejections rejected;
  for (const Rejections& chain : rejections) {
    if (rejected.count == 0) rejected.firstReason = chain.firstReason;
    rejected.count += chain.count;
  }

  std::vector<std::string> warnings;
  if (progress.divergences() > 0) {
    warnings.push_back(fmt::format(
        "{} of {} iterations after warm-up diverged, so the draws may be biased. {}", progress.divergences(),
        iterations,
        settings.sampler.targetAcceptance < triedAcceptance
            ? fmt::format("Raise the target acceptance to {}, or reparameterise the model.", raisedAcceptance)
            : "The summary says where they gather: change the model there."));
  }
  if (atMaxDepth > 0) {
    warnings.push_back(fmt::format(
        "{} of {} iterations after warm-up were cut short by the maximum depth of {}, which makes chains mix "
        "slowly. {} and scale the predictors.",
        atMaxDepth, iterations, settings.sampler.maxDepth,
        settings.sampler.maxDepth < raisedDepth ? "Raise it, or centre" : "Centre"));
  }
  if (rejected.count > 0) {
    warnings.push_back(
        fmt::format("Generated quantities were rejected in {} of {} draws and are NaN there. The "
                    "first reason:\n{}",
                    rejected.count, draws, rejected.firstReason));
  }
  return warnings;
}

}  // namespace credence::run
