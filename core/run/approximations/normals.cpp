// Laplace's method and Pathfinder: draws from normals, weighed against the posterior.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/infer/pathfinder.h"
#include "core/run/approximations/fitted.h"
#include "core/run/chains/job.h"
#include "core/stats/psis.h"

namespace credence::run {
namespace {

constexpr std::size_t mostLaplaceParameters = 5000;
/// Draws that are not kept are made again, which for a dense normal costs the square of the dimension.
constexpr std::size_t mostKeptValues = std::size_t{1} << 21U;
constexpr std::size_t mostKeptOfLaplace = std::size_t{1} << 25U;

std::size_t drawsWanted(const Settings& settings) {
  return settings.chains * settings.draws;
}

/// Draws from each normal in turn. The density is the whole mixture's, so that a mode does not gain weight
/// from the number of paths that found it. A rejected point has up to `attempts` in all.
std::vector<Proposal> propose(Fitter& fitter, std::span<const infer::Normal> normals, int attempts,
                              std::size_t mostKept) {
  // A thread holds a batch from one normal, which must not take much memory.
  const std::size_t batch =
      std::clamp<std::size_t>(mostKeptValues / fitter.target().dimension(), 1, 96) * normals.size();
  const Settings& settings = fitter.job().settings;
  std::vector<Proposal> pool(std::max(drawsWanted(settings), trace::Approximation::leastWeighed));
  const double logCount = std::log(static_cast<double>(normals.size()));
  simd::Random seeds(Streams(settings.seed, 0).sampler.bits());
  for (std::size_t i = 0; i < pool.size(); ++i) pool[i] = {seeds.bits(), i % normals.size()};
  const std::size_t batches = (pool.size() + batch - 1) / batch;
  fitter.forEach(batches * normals.size(), [&](std::size_t index, infer::Target& target) {
    const std::size_t own = index % normals.size();
    const std::size_t first = index / normals.size() * batch;
    std::vector<Proposal*> proposals;
    std::vector<simd::Random> streams;
    for (std::size_t i = first + own; i < std::min(first + batch, pool.size()); i += normals.size())
      streams.emplace_back(proposals.emplace_back(&pool[i])->seed);
    const std::size_t size = target.dimension();
    std::vector<double> positions(size * streams.size());
    const std::vector<double> ownDensities = normals[own].drawEach(streams, positions);
    std::vector<double> densities(normals.size());
    for (std::size_t k = 0; k < proposals.size(); ++k) {
      Proposal& one = *proposals[k];
      const std::span<double> position = std::span(positions).subspan(k * size, size);
      densities[own] = ownDensities[k];
      for (int attempt = 1;; ++attempt) {
        one.logDensity = target.logDensity(position, {});
        if (std::isfinite(one.logDensity) || attempt == attempts) break;
        streams[k] = simd::Random(one.seed = streams[k].bits());
        densities[own] = normals[own].draw(streams[k], position);
      }
      for (std::size_t i = 0; i < normals.size(); ++i) {
        if (i != own) densities[i] = normals[i].logDensity(position);
      }
      if (pool.size() * size <= mostKept) one.position.assign(position.begin(), position.end());
      one.logApproximation = normals.size() == 1 ? densities[0] : stats::logSumExp(densities) - logCount;
    }
  });
  return pool;
}

bool isValid(const Proposal& proposal) {
  return std::isfinite(proposal.logDensity - proposal.logApproximation);
}

/// Returns the smoothed weights, and notes what they show.
std::vector<double> weigh(std::span<const Proposal> pool, trace::Approximation& facts) {
  std::vector<double> weights;
  for (const Proposal& one : pool)
    weights.push_back(isValid(one) ? one.logDensity - one.logApproximation : -HUGE_VAL);
  facts.paretoK = stats::smoothWeights(weights, 1);
  const auto count = static_cast<double>(weights.size());
  facts.efficiency = 1 / (count * std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
  // Where the approximation is exact, the tail that was fitted is that of rounding.
  if (std::ranges::max(weights) * static_cast<double>(std::ranges::count_if(pool, isValid)) < 1.01)
    facts.paretoK = NAN;
  return weights;
}

/// Systematic resampling. The copies of a draw stay together, so that ESS and MCSE count them as one.
std::vector<Proposal> resample(std::span<const Proposal> pool, std::span<const double> weights,
                               std::size_t count, simd::Random random) {
  // In the pool's own order, a comb could fall on one normal each time.
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < pool.size(); ++i) {
    if (weights[i] == 0) continue;
    order.push_back(i);
    std::swap(order.back(), order[random.bits() % order.size()]);
  }
  std::vector<Proposal> draws;
  double reached = -random.uniform();
  for (const std::size_t i : order) {
    reached += weights[i] * static_cast<double>(count);
    while (static_cast<double>(draws.size()) < reached) draws.push_back(pool[i]);
  }
  draws.resize(count, pool[order.back()]);
  return draws;
}

}  // namespace

std::unique_ptr<const Method> makeLaplace(const Job& job, const WorkOptions& work) {
  if (job.model.dimension() > mostLaplaceParameters) {
    throw Error(
        fmt::format("laplace takes at most {} parameters, and the program has {}; use pathfinder or nuts",
                    mostLaplaceParameters, job.model.dimension()));
  }
  Fitter fitter(job, work);
  Fitted fitted = fitMode(fitter, true);
  if (!fitted.facts.isConverged && !fitted.warnings.empty())
    throw Error("there is no Laplace approximation.\n" + fitted.warnings.front());
  if (fitted.normals.empty()) {
    throw Error(fmt::format(
        "there is no Laplace approximation: {}. Sample with NUTS",
        fitted.facts.isConverged
            ? "the density is flat in some direction at its mode, as when a parameter is not identified"
            : "no start reached a mode, and the density may have none, as in a centred hierarchy"));
  }
  fitted.draws = propose(fitter, fitted.normals, 100, mostKeptOfLaplace);
  if (!std::ranges::all_of(fitted.draws, isValid))
    throw Error(
        "the program rejects nearly all of the Laplace approximation. Declare each parameter's bounds");
  weigh(fitted.draws, fitted.facts);
  return fitter.finish(std::move(fitted));
}

std::unique_ptr<const Method> makePathfinder(const Job& job, const WorkOptions& work) {
  Fitter fitter(job, work);
  std::vector<std::optional<infer::Normal>> paths(job.settings.starts);
  fitter.forEach(paths.size(), [&](std::size_t path, infer::Target& target) {
    paths[path] = infer::findPath(target, fitter.starts()[path], Streams(job.settings.seed, path).sampler);
  });
  Fitted fitted;
  for (std::optional<infer::Normal>& path : paths) {
    if (path) fitted.normals.push_back(std::move(*path));
  }
  const std::vector<Proposal> pool =
      fitted.normals.empty() ? std::vector<Proposal>() : propose(fitter, fitted.normals, 1, mostKeptValues);
  if (std::ranges::none_of(pool, isValid))
    throw Error(
        "the program rejects most draws along every path. Declare each parameter's bounds, or sample with "
        "NUTS");
  if (const std::size_t failed = paths.size() - fitted.normals.size(); failed > 0) {
    fitted.warnings.push_back(fmt::format(
        "{} of {} paths are left out, since the program rejects most of their draws.", failed, paths.size()));
  }
  fitted.draws = resample(pool, weigh(pool, fitted.facts), drawsWanted(job.settings),
                          Streams(job.settings.seed, 1).start);
  return fitter.finish(std::move(fitted));
}

}  // namespace credence::run
