#include "core/infer/sampler.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/infer/centring/reparameterisation.h"
#include "core/infer/lbfgs.h"

namespace credence::infer {
namespace {

// Shares of warm-up.
constexpr double settlingShare = 0.03;
constexpr double reviewShare = 0.08;
constexpr double hotShare = 0.3;
/// A place whose log density is this much below that of another is taken to have no mass to speak of.
constexpr double decisiveGap = 20;
/// It takes most of the depth limit to cross a posterior in such steps.
constexpr double collapsedStep = 5e-3;
/// By how much one mode may be wider than another in each coordinate, as a logarithm.
constexpr double mostLogWidth = 10;

// Most coordinates turn back after a time of about 3, which ends the trajectory. One that is several times as
// wide as the metric takes it to be then moves like a random walk, unless trajectories are kept going.
constexpr double widestServed = 1.5;
constexpr double widestFollowed = 12;
constexpr double timePerWidth = 4;
// One that is so wide because it has two levels, as the scale of a sparse effect has, crosses between them in
// proportion to the time.
constexpr double slowestServed = 3;
constexpr double mostLengthening = 4;

std::unique_ptr<Adaptation> makeAdaptation(const Target& target, const SamplerOptions& options) {
  const std::size_t dimension = target.dimension();
  if (options.warmup == 0) return nullptr;
  switch (options.adaptation) {
    case AdaptationKind::Auto:
    case AdaptationKind::LowRank:
    case AdaptationKind::Dense:
      if (dimension > 1) return makeCorrelatedAdaptation(target, options.warmup, options.adaptation);
      [[fallthrough]];
    case AdaptationKind::Fisher:
      return makeFisherAdaptation(dimension, options.warmup, false);
    case AdaptationKind::Stan:
      return makeWindowedAdaptation(dimension, options.warmup);
    case AdaptationKind::None:
      break;
  }
  return nullptr;
}

}  // namespace

bool learnsCoordinates(const SamplerOptions& options) {
  return options.reparameterise && options.warmup > 0 && options.adaptation != AdaptationKind::Stan &&
         options.adaptation != AdaptationKind::None;
}

Sampler::Sampler(Target& target, const SamplerOptions& options, const simd::Random& random,
                 const std::vector<model::Level>* levels)
    : target_(target),
      coordinates_(levels != nullptr && !levels->empty()
                       ? std::make_unique<Reparameterisation>(target, *levels)
                       : nullptr),
      warmup_(options.warmup),
      nuts_(coordinates_ ? *coordinates_ : target, options.maxDepth),
      adaptation_(makeAdaptation(target, options)),
      tuner_(options.targetAcceptance, adaptation_ ? adaptation_->largestStepSize() : 1),
      random_(random),
      point_(target.dimension()),
      draw_(target.dimension()),
      home_(target.dimension()),
      metric_(target.dimension()),
      stepSize_(options.stepSize.value_or(1)),
      searchStepSize_(!options.stepSize),
      takesCare_(adaptation_ && options.adaptation == AdaptationKind::Auto),
      takesHeat_(adaptation_ && options.adaptation != AdaptationKind::Stan) {
  tuner_.restart(stepSize_);
}

Sampler::Sampler(Sampler&&) noexcept = default;
Sampler::~Sampler() = default;

const Point& Sampler::point() const {
  return coordinates_ && coordinates_->isActive() ? draw_ : point_;
}

std::vector<std::optional<double>> Sampler::centring() const {
  return coordinates_ ? coordinates_->centring() : std::vector<std::optional<double>>();
}

bool Sampler::startAt(std::span<const double> position, Heat heat, std::span<const double> refuge) {
  CREDENCE_ASSERT(position.size() == point_.position.size() && iterations_ == 0);
  const auto place = [this](Point& point, std::span<const double> at) {
    std::ranges::copy(at, point.position.data());
    ++gradients_;
    return evaluate(target_, point);
  };
  if (!place(point_, position)) return false;
  if (adaptation_) adaptation_->begin(point_, metric_);
  if (takesHeat_) heat_ = heat;
  if (heat_ == Heat::Tried) place(home_, refuge.empty() ? position : refuge);
  return true;
}

/// Near a normal posterior heat scales draws and gradients alike, so the metric and the step size learn just
/// as well.
double Sampler::temperature() const {
  // Heat lowers the log density by dimension * (temperature - 1) / 2, which this keeps within 8.
  const double most = 16 / std::max(8.0, static_cast<double>(point_.position.size()));
  const double begin = heat_ == Heat::Tried ? settlingShare * static_cast<double>(warmup_) : 0;
  const double end = hotShare * static_cast<double>(warmup_);
  const auto now = static_cast<double>(iterations_);
  return heat_ != Heat::None && now >= begin && now < end ? 1 + most * (end - now) / (end - begin) : 1;
}

/// Before the heat and after it, chooses between the chain's point and its home.
void Sampler::tendHome() {
  const auto hasReached = [this](double share) {
    return static_cast<double>(iterations_) == std::ceil(share * static_cast<double>(warmup_));
  };
  if (hasReached(settlingShare)) {
    if (point_.logDensity + decisiveGap < home_.logDensity) {
      point_ = home_;
      searchStepSize_ = true;
    }
    home_ = point_;
  }
  if (hasReached(hotShare)) {
    if (point_.logDensity < home_.logDensity + decisiveGap) point_ = home_;
    heat_ = Heat::None;
  }
}

bool Sampler::isBoggedDown() const {
  if (heat_ == Heat::None || tuner_.settled() > collapsedStep) return false;
  const double share = static_cast<double>(iterations_) / static_cast<double>(warmup_);
  // A window's last iteration may restart the tuner.
  return share >= reviewShare && share < hotShare && iterations_ + 1 == windowAt(iterations_, warmup_).end;
}

bool Sampler::isOvertakenBy(Sampler& other) {
  // A posterior that is hard from any start must not pay for much of a second.
  while (other.iterations_ < iterations_ && 4 * other.gradients_ < gradients_) other.step();
  other.gradients_ = gradients_ += other.gradients_;
  // A place that is hard to move in may be a wide, curved mode, whose volume makes up for much.
  const double gap = decisiveGap + mostLogWidth * static_cast<double>(point_.position.size());
  return other.iterations_ == iterations_ && other.point().logDensity > point().logDensity + gap;
}

Transition Sampler::step() {
  const std::uint64_t gradientsBefore = nuts_.gradients();
  if (searchStepSize_) {
    stepSize_ = nuts_.searchStepSize(point_, metric_, stepSize_, random_);
    tuner_.restart(stepSize_);
    searchStepSize_ = false;
  }
  // Tuning tries long steps on purpose, and would pay for making each again.
  const Care care{takesCare_ && iterations_ >= warmup_, leastTime_};
  const Transition transition = nuts_.transition(point_, metric_, stepSize_, random_, temperature(), care);
  if (adaptation_ && iterations_ < warmup_) learn(transition);
  ++iterations_;
  if (heat_ == Heat::Tried) tendHome();
  if (coordinates_ && coordinates_->isActive()) coordinates_->toModel(point_, draw_);
  if (leastTime_ > 0 && iterations_ <= warmup_) learnPersistence();
  gradients_ += nuts_.gradients() - gradientsBefore;
  return transition;
}

void Sampler::learnPersistence() {
  persistence_.add(point().position.values());
  if (iterations_ < warmup_) return;
  leastTime_ *= std::clamp(persistence_.slowest() / slowestServed, 1.0, mostLengthening);
  persistence_ = {};
}

void Sampler::learnCoordinates(const Transition& transition) {
  const DrawWindow window = windowAt(iterations_, warmup_);
  const bool isLast = iterations_ + 1 == window.end;
  if (!window.keeps(iterations_, coordinates_->room()) || !(isLast || isInformative(transition))) return;
  draw_ = point_;
  if (coordinates_->isActive()) {
    coordinates_->toModel(point_, draw_);
    target_.logDensity(draw_.position.values(), draw_.gradient.values());
    ++gradients_;
  }
  coordinates_->keep(draw_);
  if (!isLast) return;

  Point home = home_;
  if (heat_ == Heat::Tried) coordinates_->toModel(home_, home);
  const std::optional<States> draws = coordinates_->fit();
  if (!draws) return;
  coordinates_->fromModel(point_ = draw_);
  if (heat_ == Heat::Tried) coordinates_->fromModel(home_ = home);
  gradients_ += heat_ == Heat::Tried ? 2 : 1;
  adaptation_->relearn({draws->size, draws->positions, draws->gradients}, metric_);
  searchStepSize_ = true;
}

void Sampler::learn(const Transition& transition) {
  if (coordinates_) learnCoordinates(transition);
  const Adaptation::Advice advice = adaptation_->learn(iterations_, point_, transition, metric_);
  // Later draws would diverge too, and miss the region where they do. Other steps prove nothing, since
  // tuning tries long ones on purpose.
  if (takesCare_ && transition.divergent && 2 * iterations_ >= warmup_ && tuner_.isNearSettled())
    tuner_.beMoreCareful();
  if (takesCare_ && 2 * iterations_ >= warmup_ && iterations_ + 1 == windowAt(iterations_, warmup_).end) {
    const double widest = adaptation_->widest(metric_);
    leastTime_ = widest > widestServed ? timePerWidth * std::min(widest, widestFollowed) : 0;
  }
  tuner_.learn(advice.acceptance);
  stepSize_ = iterations_ + 1 == warmup_ ? tuner_.settled() : tuner_.current();
  searchStepSize_ = searchStepSize_ || advice.searchStepSize;
}

void Sampler::transfer(Archive& archive) {
  transferRandom(archive, random_);
  archive(iterations_, gradients_, point_.position, point_.gradient, point_.logDensity, metric_, stepSize_,
          searchStepSize_);
  if (coordinates_) {
    archive(*coordinates_);
    coordinates_->toModel(point_, draw_);
  }
  if (adaptation_ && iterations_ < warmup_) {
    archive(heat_, tuner_, *adaptation_);
    if (heat_ == Heat::Tried) archive(home_.position, home_.gradient, home_.logDensity);
  }
  if (archive.version() >= 3) archive(leastTime_);
  if (archive.version() >= 4) archive(persistence_);
}

void transferRandom(Archive& archive, simd::Random& random) {
  simd::Random::State state = random.state();
  archive(state);
  random = simd::Random(state);
}

}  // namespace credence::infer
