#include "core/sweep/spec/domain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "core/simd/special.h"

namespace credence::sweep {
namespace {

using Shape = DomainKind::Shape;

constexpr std::array<DomainKind, 10> kinds{{{"uniform", Shape::Uniform, false, false},
                                            {"loguniform", Shape::LogUniform, false, false},
                                            {"randn", Shape::Normal, false, false},
                                            {"randint", Shape::Uniform, true, false},
                                            {"lograndint", Shape::LogUniform, true, false},
                                            {"quniform", Shape::Uniform, false, true},
                                            {"qloguniform", Shape::LogUniform, false, true},
                                            {"qrandn", Shape::Normal, false, true},
                                            {"qrandint", Shape::Uniform, true, true},
                                            {"qlograndint", Shape::LogUniform, true, true}}};

/// Up to here a double holds every integer, and the difference of any two.
constexpr double largestWhole = 0x1p52;

/// SplitMix64's finaliser.
std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9U;
  word = (word ^ (word >> 27U)) * 0x94d049bb133111ebU;
  return word ^ (word >> 31U);
}

/// On the open interval (0, 1).
double unit(std::uint64_t bits) {
  return (static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52;
}

double between(Shape shape, double low, double high, double share) {
  const double value = shape == Shape::Uniform ? std::lerp(low, high, share)
                                               : std::exp(std::lerp(std::log(low), std::log(high), share));
  return std::clamp(value, low, std::nextafter(high, low));
}

/// Box and Muller's method, which needs no stream: the sampler's generators are free to change.
double drawNormal(std::uint64_t key) {
  return std::sqrt(-2 * std::log(unit(key))) * std::cos(2 * std::numbers::pi * unit(mix(key, 1)));
}

bool isMultiple(double value, double step) {
  const double count = value / step;
  return std::abs(count - std::round(count)) <= 1e-9 * std::abs(count);
}

}  // namespace

std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U;
  return scramble(scramble(a + golden) + (b + 1) * golden);
}

std::uint64_t hashText(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;  // FNV-1a
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return scramble(hash);
}

std::uint64_t drawBelow(std::uint64_t key, std::uint64_t count) {
  const std::uint64_t unfair = (0 - count) % count;
  while (key < unfair) key = mix(key, 2);
  return key % count;
}

std::string DomainKind::arguments() const {
  return std::string(shape == Shape::Normal ? "mean, sd" : "low, high") + (isQuantised ? ", step" : "");
}

std::span<const DomainKind> domainKinds() {
  return kinds;
}

const DomainKind* findDomainKind(std::string_view name) {
  const auto* found = std::ranges::find(kinds, name, &DomainKind::name);
  return found == kinds.end() ? nullptr : found;
}

Domain::Domain(const DomainKind& kind, const Field& arguments) : kind_(&kind) {
  if (!arguments || !arguments.value->is_array() || arguments.value->size() != (kind.isQuantised ? 3 : 2)) {
    arguments.failExpecting(fmt::format("[{}]", kind.arguments()));
  }
  const std::vector<Field> given = arguments.entries();
  low_ = given[0].finite();
  high_ = given[1].finite();
  if (kind.isQuantised) step_ = given[2].finite();
  if (step_ <= 0) given[2].failExpecting("a positive step");
  if (kind.shape == Shape::Normal && high_ <= 0) given[1].failExpecting("a positive sd");
  if (kind.shape == Shape::LogUniform && low_ <= 0) given[0].failExpecting("a positive lower bound");
  if (kind.shape != Shape::Normal && low_ > high_) {
    arguments.fail(fmt::format("the lower bound {} is above the upper bound {}", low_, high_));
  }
  if (kind.isInteger) {
    readIntegerBounds(arguments, given);
  } else if (kind.isQuantised) {
    readRealBounds(arguments, given);
  }
}

void Domain::readIntegerBounds(const Field& all, std::span<const Field> arguments) {
  for (const Field& argument : arguments) {
    if (std::abs(static_cast<double>(argument.whole())) > largestWhole) {
      argument.failExpecting("a whole number within 2^52 of zero");
    }
  }
  stepDigits_ = step_;
  if (!kind_->isQuantised) {
    if (low_ == high_) all.fail("the upper bound is left out, so equal bounds leave nothing to draw");
    high_ -= 1;
    return;
  }
  low_ = step_ * std::ceil(low_ / step_);
  high_ = step_ * std::floor(high_ / step_);
  if (low_ > high_) all.fail(fmt::format("no multiple of {} lies between the bounds", step_));
  if (low_ == high_ && kind_->shape == Shape::Uniform) {
    all.fail(
        fmt::format("{} is the only multiple of {} between the bounds; give it as a constant", low_, step_));
  }
}

void Domain::readRealBounds(const Field& all, std::span<const Field> arguments) {
  if (std::max(std::abs(low_), std::abs(high_)) / step_ > largestWhole) {
    all.fail("the step is too small for numbers of this size");
  }
  for (std::size_t i = 0; i < 2 && kind_->shape != Shape::Normal; ++i) {
    if (!isMultiple(arguments[i].finite(), step_)) {
      arguments[i].failExpecting(fmt::format("a multiple of the step {}", step_));
    }
  }
  isStepWhole_ = arguments[2].value->is_number_integer();
  stepDigits_ = step_;
  double scale = 1;
  for (int digits = 0; digits <= 22; ++digits, scale *= 10) {
    if (std::round(step_ * scale) / scale != step_) continue;
    stepDigits_ = std::round(step_ * scale);
    stepScale_ = scale;
    break;
  }
}

Json Domain::multiple(double count) const {
  // Adding zero turns -0 into 0.
  double value = count * stepDigits_ / stepScale_ + 0.0;
  if (kind_->shape != Shape::Normal) {
    if (count <= std::round(low_ / step_)) value = low_;
    if (count >= std::round(high_ / step_)) value = high_;
  }
  if (isStepWhole_ && std::abs(value) <= largestWhole) return std::llround(value);
  return value;
}

Json Domain::rounded(double value) const {
  if (!kind_->isInteger && !kind_->isQuantised) return value;
  return multiple(std::nearbyint(value / step_));
}

Json Domain::draw(std::uint64_t key) const {
  if (kind_->shape == Shape::Normal) return rounded(low_ + high_ * drawNormal(key));
  if (!kind_->isInteger || kind_->shape != Shape::Uniform) return at(unit(key));
  return rounded(low_ +
                 step_ * static_cast<double>(drawBelow(key, static_cast<std::uint64_t>(countOfValues()))));
}

Json Domain::at(double share) const {
  if (kind_->shape == Shape::Normal)
    return rounded(low_ + high_ * simd::normalQuantile(std::clamp(share, 1e-6, 1 - 1e-6)));
  if (!kind_->isInteger) return rounded(between(kind_->shape, low_, high_, share));
  if (kind_->shape == Shape::Uniform) return rounded(low_ + step_ * std::floor(share * countOfValues()));
  return rounded(std::floor(between(kind_->shape, low_, high_ + 1, share)));
}

double Domain::shareBelow(double value) const {
  if (kind_->shape == Shape::Normal) return simd::normalCdf((value - low_) / high_);
  if (low_ == high_) return 0.5;
  value = std::clamp(value, low_, high_);
  if (kind_->shape == Shape::Uniform)
    return kind_->isInteger ? ((value - low_) / step_ + 0.5) / countOfValues()
                            : (value / 2 - low_ / 2) / (high_ / 2 - low_ / 2);
  const double extra = kind_->isInteger ? 1 : 0;
  return (std::log(value + extra / 2) - std::log(low_)) / (std::log(high_ + extra) - std::log(low_));
}

double Domain::stepAt(double share) const {
  if (!kind_->isInteger && !kind_->isQuantised) return 0;
  const auto value = at(std::isnan(share) ? 0.5 : share).get<double>();
  return std::max(shareBelow(value + step_) - shareBelow(value),
                  shareBelow(value) - shareBelow(value - step_));
}

bool Domain::contains(const Json& value) const {
  const std::optional<double> number = numberOf(value);
  if (!number || ((kind_->isInteger || kind_->isQuantised) && !isMultiple(*number, step_))) return false;
  return kind_->shape == Shape::Normal || (*number >= low_ && *number <= high_);
}

std::vector<Json> Domain::examples() const {
  const double first = std::round(low_ / step_);
  const bool isStepped = kind_->isInteger || kind_->isQuantised;
  if (kind_->shape == Shape::Normal) {
    return {isStepped ? multiple(first) : Json(std::nextafter(low_, low_ + high_))};
  }
  if (isStepped) return {multiple(first), multiple(first + 1), multiple(std::round(high_ / step_))};
  return {std::nextafter(low_, high_), std::nextafter(high_, low_)};
}

}  // namespace credence::sweep
