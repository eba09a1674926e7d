#include "core/sweep/search/searcher.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/array/named_arrays.h"
#include "core/sweep/search/proposal.h"
#include "core/sweep/search/pruner.h"
#include "core/sweep/spec/fresh_config.h"

namespace credence::sweep {
namespace {

/// With fewer results than this a search goes on spreading its trials.
constexpr std::size_t leastResults = 4;

struct Entry {
  const Point* point;
  std::tuple<int, double, double> order;  ///< The standing, the steps that it lacks, and the loss.
  double second;
};

/// Gives each trial one loss for two objectives, in a random direction, so that the trials spread along the
/// front (Knowles, 2006). Each is measured by how far it runs along the front so far.
void scalarise(std::span<Entry> entries, simd::Random& random) {
  const double weight = std::clamp(1.2 * random.uniform() - 0.1, 0.0, 1.0);
  const Entry first = entries.front();
  const Entry last = std::ranges::min(entries, {}, &Entry::second);
  const auto share = [](double value, double best, double worst) {
    return (value - best) / (worst > best ? worst - best : 1);
  };
  for (Entry& entry : entries) {
    const double a = share(std::get<2>(entry.order), std::get<2>(first.order), std::get<2>(last.order));
    const double b = share(entry.second, last.second, first.second);
    std::get<2>(entry.order) = std::max(weight * a, (1 - weight) * b) + 0.001 * (a + b);
  }
}

/// Copies the values that lie in no grid.
void holdValues(const Node& node, const Json& from, Json& into) {
  if (node.axes.empty()) into = from;
  if (node.axes.empty() || node.isPick()) return;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    if (node.kind == Node::Kind::List) {
      holdValues(*node.children[i], from.at(i), into.at(i));
    } else {
      holdValues(*node.children[i], from.at(node.keys[i]), into.at(node.keys[i]));
    }
  }
}

}  // namespace

bool Evidence::holds(const Point& point) const {
  return std::ranges::any_of(points,
                             [&point](const Point* known) { return array::sameNumbers(*known, point); });
}

void Searcher::note(const Trial& trial) {
  const SearchPlan& plan = spec_.search();
  Losses losses{};
  for (std::size_t i = 0; i < plan.objectives.size(); ++i) {
    const Objective& objective = plan.objectives[i];
    const bool isWorkersTime = objective.metric == "seconds" && !trial.metrics->contains("seconds");
    losses.at(i) =
        isWorkersTime ? objective.lossOf(trial.seconds.value_or(NAN)) : objective.lossIn(*trial.metrics);
  }
  const bool isFinite = std::isfinite(losses[0]) && std::isfinite(losses[1]);
  Standing standing = isSettled(trial.status) ? Standing::Failed : Standing::Running;
  if (isFinite && trial.status == TrialStatus::Done) standing = Standing::Measured;
  if (isFinite && trial.status == TrialStatus::Pruned) standing = Standing::Pruned;
  if (plan.isGuided()) {
    const Json* rung = standing == Standing::Pruned ? findKey(*trial.metrics, prunedAtMetric) : nullptr;
    known_[trial.index] = {spec_.coordinates().pointOf(*trial.config), standing, losses,
                           rung != nullptr ? numberOf(*rung).value_or(0) : 0};
  }
  if (standing == Standing::Running) return;
  const auto covers = [](const Losses& a, const Losses& b) { return a[0] <= b[0] && a[1] <= b[1]; };
  if (standing == Standing::Measured &&
      std::ranges::none_of(front_, [&](const Losses& known) { return covers(known, losses); })) {
    std::erase_if(front_, [&](const Losses& known) { return covers(losses, known); });
    front_.push_back(losses);
    sinceImprovement_ = 0;
  } else if (trial.index >= spec_.parts().front().starts.back()) {
    ++sinceImprovement_;
  }
}

Json Searcher::suggest(std::uint64_t index) const {
  const Part& part = spec_.parts().front();
  const Node& space = *part.samples.back().space;
  const std::uint64_t gridPoint = (index - part.starts.back()) % space.points;
  const auto isRepeat = [this](const Json& config) {
    const Point point = spec_.coordinates().pointOf(config);
    return std::ranges::any_of(
        known_, [&point](const auto& known) { return array::sameNumbers(known.second.point, point); });
  };
  Json config = propose(index, gridPoint);
  if (isRepeat(config)) config = freshConfig(spec_, index, isRepeat).value_or(config);
  if (part.holdsDraws && gridPoint > 0) {
    if (const Variant first = spec_.variant(index - gridPoint); first.isChosen)
      holdValues(space, *first.config, config);
  }
  return config;
}

Json Searcher::propose(std::uint64_t index, std::uint64_t gridPoint) const {
  simd::Random random(mix(spec_.parts().front().key, index));
  std::vector<Entry> entries;
  std::array<std::size_t, 4> counts{};
  for (const auto& [trial, known] : known_) {
    const double loss = known.standing <= Standing::Pruned ? known.losses[0] : 0;
    entries.push_back({&known.point, {static_cast<int>(known.standing), -known.step, loss}, known.losses[1]});
    ++counts.at(static_cast<std::size_t>(known.standing));
  }
  // Of equal trials the latest lead, so that the search moves on across a plateau.
  std::ranges::reverse(entries);
  std::ranges::stable_sort(entries, {}, &Entry::order);
  const auto [measured, pruned, failed, running] = counts;
  if (measured + pruned < leastResults || spec_.coordinates().axes().empty()) return spec_.evenConfig(index);
  if (spec_.search().objectives.size() > 1) {
    scalarise(std::span(entries).first(measured), random);
    std::ranges::stable_sort(entries, {}, &Entry::order);
  }
  Evidence evidence{.coordinates = spec_.coordinates(),
                    .gridPoint = gridPoint,
                    .ranked = measured + pruned,
                    .running = running,
                    .seeksFront = spec_.search().objectives.size() > 1};
  for (const Entry& entry : entries) {
    // A pruned trial's loss is of another step, so with any of those only the order counts.
    if (evidence.points.size() < evidence.ranked)
      evidence.losses.push_back(pruned > 0 ? static_cast<double>(evidence.points.size())
                                           : std::get<2>(entry.order));
    evidence.points.push_back(entry.point);
  }
  const auto method =
      spec_.search().method == SearchPlan::Method::Gp ? proposeByGaussianProcess : proposeByTpe;
  return spec_.coordinates().configAt(method(evidence, random), gridPoint);
}

}  // namespace credence::sweep
