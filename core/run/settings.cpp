#include "core/run/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/base/error.h"

namespace credence::run {
namespace {

template <class Number>
void requireBetween(std::string_view setting, Number value, Number least, Number most) {
  if (value >= least && value <= most) return;
  throw Error(fmt::format("{} must be between {} and {}, but is {}", setting, least, most, value));
}

void requirePositive(std::string_view setting, std::optional<double> value) {
  if (value && !(*value > 0 && std::isfinite(*value)))
    throw Error(fmt::format("{} must be positive and finite, but is {}", setting, *value));
}

}  // namespace

void validate(const Settings& settings) {
  const infer::SamplerOptions& sampler = settings.sampler;
  requireBetween<std::size_t>("the number of chains", settings.chains, 1, limits::chains);
  requireBetween<std::size_t>("the number of warm-up iterations", sampler.warmup, 0, limits::iterations);
  requireBetween<std::size_t>("thinning", settings.thin, 1, limits::iterations);
  requireBetween<std::size_t>("the number of draws", settings.draws, 1, limits::iterations / settings.thin);
  requireBetween("the maximum depth", sampler.maxDepth, 1, limits::depth);
  if (!(sampler.targetAcceptance > 0 && sampler.targetAcceptance < 1)) {
    throw Error(fmt::format("the target acceptance must be above 0 and below 1, but is {}",
                            sampler.targetAcceptance));
  }
  if (device::resolve(settings.device) != settings.device)
    throw Error("the device must be cpu or opencl:N, but is " + settings.device);
  requirePositive("the step size", sampler.stepSize);
  requirePositive("the target ESS", settings.goal.ess);
  requirePositive("the target MCSE", settings.goal.mcse);
  requireBetween<std::size_t>("the limit on draws", settings.goal.mostDraws, 1, limits::iterations);
  requireBetween<std::size_t>("the number of starts", settings.starts, 1, limits::chains);
  if (!settings.isNuts())
    requireBetween<std::size_t>("the number of draws in all", settings.chains * settings.draws, 1,
                                limits::approximateDraws);
  if (!(settings.initRadius >= 0 && std::isfinite(settings.initRadius))) {
    throw Error(fmt::format("the radius of initial values must be finite and not negative, but is {}",
                            settings.initRadius));
  }
}

Settings asUsed(Settings settings) {
  const Settings defaults;
  if (!settings.isNuts() || !settings.goal.isSet()) settings.goal = {};
  if (settings.method == MethodKind::Optimize) {
    settings.chains = settings.draws = 1;
  } else {
    settings.jacobian = defaults.jacobian;
  }
  if (settings.isNuts()) {
    settings.starts = defaults.starts;
  } else {
    settings.sampler = defaults.sampler;
    settings.thin = defaults.thin;
    settings.keepWarmup = defaults.keepWarmup;
  }
  return settings;
}

std::uint64_t freshSeed() {
  return std::random_device()() >> 1U;
}

std::vector<std::string> toArguments(const Goal& goal) {
  std::vector<std::string> arguments;
  const auto add = [&arguments](const char* option, const auto& value) {
    arguments.insert(arguments.end(), {option, fmt::format("{}", value)});
  };
  if (goal.ess) add("--target-ess", *goal.ess);
  if (goal.mcse) add("--target-mcse", *goal.mcse);
  for (const std::string& pattern : goal.variables) add("--target-var", pattern);
  if (goal.mostDraws != Goal().mostDraws) add("--max-draws", goal.mostDraws);
  return arguments;
}

std::vector<std::string> toArguments(const Settings& settings) {
  const Settings defaults;
  std::vector<std::string> arguments;
  const auto add = [&arguments](std::string_view option, const auto& value) {
    arguments.emplace_back(option);
    arguments.push_back(fmt::format("{}", value));
  };
  const auto addChanged = [&add](std::string_view option, auto value, auto usual) {
    if (value != usual) add(option, value);
  };
  const auto spell = [](infer::AdaptationKind kind) {
    return infer::adaptationNames.at(static_cast<std::size_t>(kind));
  };
  add("--seed", settings.seed);
  addChanged("--method", nameOf(settings.method), nameOf(defaults.method));
  addChanged("--starts", settings.starts, defaults.starts);
  if (settings.jacobian) arguments.emplace_back("--jacobian");
  const bool hasDraws = settings.method != MethodKind::Optimize;
  if (hasDraws) addChanged("--chains", settings.chains, defaults.chains);
  addChanged("--warmup", settings.sampler.warmup, defaults.sampler.warmup);
  if (hasDraws) addChanged("--draws", settings.draws, defaults.draws);
  addChanged("--thin", settings.thin, defaults.thin);
  addChanged("--adaptation", spell(settings.sampler.adaptation), spell(defaults.sampler.adaptation));
  addChanged("--target-accept", settings.sampler.targetAcceptance, defaults.sampler.targetAcceptance);
  addChanged("--max-depth", settings.sampler.maxDepth, defaults.sampler.maxDepth);
  addChanged("--init-radius", settings.initRadius, defaults.initRadius);
  if (settings.sampler.stepSize) add("--step-size", *settings.sampler.stepSize);
  if (!settings.sampler.reparameterise) arguments.emplace_back("--no-reparameterise");
  if (settings.keepWarmup) arguments.emplace_back("--keep-warmup");
  for (const std::string& name : settings.exclude) add("--exclude", name);
  for (const std::string& name : settings.observed) add("--observed", name);
  if (settings.priorOnly) arguments.emplace_back("--prior-only");
  addChanged("--device", settings.device, defaults.device);
  std::ranges::move(toArguments(settings.goal), std::back_inserter(arguments));
  return arguments;
}

}  // namespace credence::run
