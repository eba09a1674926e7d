#include "core/infer/centring/reparameterisation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/base/error.h"

namespace credence::infer {
namespace {

constexpr std::size_t fewestDraws = 15;
constexpr std::size_t mostDraws = 300;
constexpr std::size_t mostValues = std::size_t{1} << 19U;
/// A scale whose logarithm has a larger standard deviation makes a funnel, which is worth any affordable map.
constexpr double funnelSpread = 0.12;
/// Draws that have not been down a funnel may show no gain.
constexpr double leastFunnelGain = 0.8;
constexpr double leastWorth = 1.1;
/// With less, a level that is written non-centred has no funnel.
constexpr double leastCentring = 0.05;
/// The most that all maps may cost, in leapfrog steps without them. A dearer one is not even fitted.
constexpr double mostSteps = 20;
/// With more of the draws near a bound, the program's logarithm or logit suits them better.
constexpr double mostAtBounds = 0.05;

/// For each slot, the standard deviation of the draws times that of the gradients. It is 1 for an independent
/// normal and otherwise more; the sum is the least Fisher divergence that a diagonal metric leaves.
std::vector<double> couplingsOf(States& states) {
  const auto count = static_cast<double>(states.count());
  const auto variances = [&](const std::vector<double>& values) {
    std::vector<double> sums(states.size);
    std::vector<double> squares(states.size);
    for (std::size_t first = 0; first < values.size(); first += states.size) {
      for (std::size_t i = 0; i < states.size; ++i) {
        const double deviation = values[first + i] - values[i];
        sums[i] += deviation;
        squares[i] += deviation * deviation;
      }
    }
    for (std::size_t i = 0; i < states.size; ++i)
      squares[i] = (squares[i] - sums[i] * sums[i] / count) / count;
    return squares;
  };
  std::vector<double> couplings = variances(states.positions);
  std::ranges::transform(couplings, variances(states.gradients), couplings.begin(), [](double a, double b) {
    return std::isnan(a * b) ? HUGE_VAL : std::sqrt(std::max(a * b, 1.0));
  });
  return couplings;
}

/// The most that one of `inputs` is freed, over the most that one is tied down.
double gainOf(std::span<const double> before, std::span<const double> after,
              std::span<const std::uint32_t> inputs) {
  double gain = 1;
  double loss = 1;
  for (const std::uint32_t i : inputs) {
    gain = std::max(gain, before[i] / after[i]);
    loss = std::max(loss, after[i] / before[i]);
  }
  return gain / loss;
}

/// Returns the mean degree of centring.
double pullBack(LevelMap& map, States& states) {
  double centring = 0;
  for (std::size_t draw = 0; draw < states.count(); ++draw) {
    map.pullBack(states.position(draw), states.gradient(draw));
    centring += map.centring();
  }
  return centring / static_cast<double>(states.count());
}

}  // namespace

Reparameterisation::Reparameterisation(Target& model, std::span<const model::Level> levels) : model_(model) {
  std::size_t size = model.dimension();
  for (const model::Level& level : levels) {
    std::vector<LevelMap>& maps = levels_.emplace_back().maps;
    maps.emplace_back(level, size);
    if (level.dense) maps.emplace_back(*level.dense, size);
    size += level.areEffectsCoordinates() ? 0 : level.elements.size();
  }
  state_.resize(size);
  gradient_.resize(size);
  kept_.size = size;
}

double Reparameterisation::forward(std::span<const double> point) {
  std::ranges::copy(point, state_.begin());
  double logDeterminant = 0;
  for (LevelMap* map : active_) logDeterminant += map->forward(state_);
  return logDeterminant;
}

double Reparameterisation::logDensity(std::span<const double> point, std::span<double> gradient) {
  if (active_.empty()) return model_.logDensity(point, gradient);
  const std::size_t size = point.size();
  double result = forward(point);
  if (std::isfinite(result))
    result += model_.logDensity(std::span(state_).first(size), std::span(gradient_).first(size));
  if (!std::isfinite(result)) return result;
  std::ranges::fill(std::span(gradient_).subspan(size), 0.0);
  for (LevelMap* map : std::views::reverse(active_)) map->backward(state_, gradient_);
  std::copy_n(gradient_.begin(), size, gradient.begin());
  return result;
}

void Reparameterisation::toModel(const Point& point, Point& result) {
  result.logDensity = point.logDensity - forward(point.position.values());
  std::copy_n(state_.begin(), dimension(), result.position.data());
}

void Reparameterisation::fromModel(Point& point) {
  std::ranges::copy(point.position.values(), state_.begin());
  for (LevelMap* map : active_) map->findEffects(state_);
  for (LevelMap* map : std::views::reverse(active_)) map->pullBack(state_, gradient_);
  std::copy_n(state_.begin(), dimension(), point.position.data());
  point.logDensity = logDensity(point.position.values(), point.gradient.values());
}

std::vector<std::optional<double>> Reparameterisation::centring() const {
  std::vector<std::optional<double>> degrees;
  for (const Treated& level : levels_)
    degrees.push_back(level.isOn ? std::optional(level.centring) : std::nullopt);
  return degrees;
}

std::size_t Reparameterisation::room() const {
  return std::clamp(mostValues / kept_.size, 2 * fewestDraws, mostDraws);
}

void Reparameterisation::keep(const Point& draw) {
  for (const auto& [values, to] :
       {std::pair{draw.position.values(), &kept_.positions}, {draw.gradient.values(), &kept_.gradients}}) {
    to->insert(to->end(), values.begin(), values.end());
    to->resize(to->size() + kept_.size - values.size());
  }
}

std::optional<States> Reparameterisation::fit() {
  States states = std::exchange(kept_, {kept_.size});
  if (states.count() < fewestDraws) return std::nullopt;
  for (Treated& level : levels_) {
    for (LevelMap& map : level.maps)
      level.pressesOnBounds = map.bounds() && map.bounds()->fit(states.positions, states.size) > mostAtBounds;
    for (std::size_t draw = 0; draw < states.count() && !level.map().level().areEffectsCoordinates(); ++draw)
      level.map().findEffects(states.position(draw));
  }
  // From the last, so that each level is fitted to the density with the later ones as good as integrated out.
  for (std::size_t index = levels_.size(); index-- > 0;) fitLevel(index, states);
  const bool wasActive = isActive();
  listActive();
  if (!wasActive && !isActive()) return std::nullopt;
  States draws{dimension()};
  for (std::size_t draw = 0; draw < states.count(); ++draw) {
    std::copy_n(states.position(draw).begin(), draws.size, std::back_inserter(draws.positions));
    std::copy_n(states.gradient(draw).begin(), draws.size, std::back_inserter(draws.gradients));
  }
  return draws;
}

/// The iterations that a parameter needs for an effective draw grow with the square of its coupling. What new
/// coordinates gain for the parameters of the level's prior must pay for their time.
void Reparameterisation::fitLevel(std::size_t index, States& states) {
  Treated& level = levels_[index];
  const std::span<const std::uint32_t> inputs = level.map().level().coefficients.inputs();
  const auto total = [this](std::span<const double> couplings) {
    return std::accumulate(couplings.begin(), couplings.first(dimension()).end(), 0.0);
  };
  const auto priceOf = [step = stepNanoseconds()](const LevelMap& map) {
    return std::sqrt(1 + map.estimatedNanoseconds() / step);
  };
  for (LevelMap& map : level.maps) map.clear();
  level.choice = 0;
  level.isOn = false;
  States best = states;
  if (isReadAfter(index)) pullBack(level.map(), best);
  const std::vector<double> before = couplingsOf(best);
  const KnownSlots known = knownBefore(index, before);

  double bestWorth = leastWorth;
  for (std::size_t choice = 0; choice < level.maps.size(); ++choice) {
    LevelMap& map = level.maps[choice];
    if (level.pressesOnBounds || !isAffordable(map, index)) break;
    const SiteFit fit(map, states, known);
    if (choice == 0 && fit.scaleSpread() > funnelSpread) bestWorth = leastFunnelGain / priceOf(map);
    if (std::ranges::all_of(inputs, [&](std::uint32_t i) { return before[i] < bestWorth * priceOf(map); }))
      break;
    map.assign(fit.fit());
    States treated = states;
    const double centring = pullBack(map, treated);
    const std::vector<double> after = couplingsOf(treated);
    const double worth = gainOf(before, after, inputs) / priceOf(map);
    const bool isAsWritten = !map.level().isCentred && centring < leastCentring;
    if (isAsWritten && worth < leastWorth) continue;
    if (!(worth > bestWorth && total(after) < 1.5 * total(before))) continue;
    bestWorth = worth;
    best = std::move(treated);
    level.choice = choice;
    level.isOn = true;
    level.centring = centring;
  }
  if (!level.isOn) level.map().clear();
  states = std::move(best);
}

double Reparameterisation::stepNanoseconds() const {
  return model_.estimatedNanoseconds() + 60 + 2 * static_cast<double>(dimension());
}

/// Together with the maps that the levels after `index` have chosen.
bool Reparameterisation::isAffordable(const LevelMap& map, std::size_t index) const {
  double nanoseconds = map.estimatedNanoseconds();
  for (const Treated& later : std::span(levels_).subspan(index + 1))
    nanoseconds += later.isOn ? later.map().estimatedNanoseconds() : 0;
  return nanoseconds <= mostSteps * stepNanoseconds();
}

/// If the slots are many, it keeps those that are most tied to others.
KnownSlots Reparameterisation::knownBefore(std::size_t index, std::span<const double> couplings) const {
  const std::size_t size = levels_[index].map().effectSlots().size();
  KnownSlots known;
  std::vector<double> ranks(couplings.begin(), couplings.end());
  for (std::size_t k = 0; k < levels_.size(); ++k) {
    const LevelMap& map = levels_[k].map();
    // To read effects that are no coordinates is to run their map.
    const bool isKnown = k < index && (map.level().isCentred || isAffordable(levels_[k].maps[0], index));
    for (std::size_t i = 0; i < map.effectSlots().size(); ++i) {
      const double rank = std::exchange(ranks[map.level().elements[i].coordinate], 0);
      ranks[map.effectSlots()[i]] = isKnown ? rank : 0;
    }
    if (isKnown && map.effectSlots().size() == size) known.parallel.push_back(map.effectSlots());
  }
  for (std::uint32_t slot = 0; slot < ranks.size(); ++slot) {
    if (ranks[slot] > 0) known.shared.push_back(slot);
  }
  std::ranges::stable_sort(known.shared, std::greater(), [&](std::uint32_t slot) { return ranks[slot]; });
  known.shared.resize(std::min(known.shared.size(), std::clamp<std::size_t>(5000 / size, 12, 64)));
  known.areCheap = static_cast<double>(10 * size * known.shared.size()) < model_.estimatedNanoseconds();
  return known;
}

/// Whether a later level needs effects that only this level's map computes.
bool Reparameterisation::isReadAfter(std::size_t index) const {
  const LevelMap& map = levels_[index].map();
  const auto reads = [slots = map.effectSlots()](const Sites::Shift& shift) {
    return shift.slot >= slots.front() && shift.slot <= slots.back();
  };
  return !map.level().areEffectsCoordinates() &&
         std::ranges::any_of(std::span(levels_).subspan(index + 1), [&](const Treated& later) {
           return std::ranges::any_of(later.map().sites().shifts, reads);
         });
}

void Reparameterisation::listActive() {
  active_.clear();
  for (std::size_t index = 0; index < levels_.size(); ++index) {
    if (levels_[index].isOn || isReadAfter(index)) active_.push_back(&levels_[index].map());
  }
}

void Reparameterisation::transfer(Archive& archive) {
  archive(kept_.positions, kept_.gradients);
  bool fits = kept_.positions.size() % kept_.size == 0 && kept_.gradients.size() == kept_.positions.size();
  for (Treated& level : levels_) {
    Sites sites = level.map().sites();
    archive(level.choice, level.isOn, level.centring, sites);
    LevelMap& map = level.maps[std::min(level.choice, level.maps.size() - 1)];
    const auto isWithin = [&](const Sites::Shift& shift) {
      return shift.element < sites.targets.size() && shift.slot < kept_.size;
    };
    fits = fits && level.choice < level.maps.size() && sites.weights.size() == map.sites().weights.size() &&
           sites.targets.size() == map.effectSlots().size() && std::ranges::all_of(sites.shifts, isWithin) &&
           std::ranges::all_of(sites.outliers,
                               [&](const Sites::Outlier& one) { return one.element < sites.targets.size(); });
    if (!fits) throw Error("the saved coordinates do not fit this model");
    level.isOn ? map.assign(std::move(sites)) : map.clear();
    if (Bounds* bounds = map.bounds()) archive(*bounds);
  }
  listActive();
}

}  // namespace credence::infer
