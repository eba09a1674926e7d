// In the formulas an effect is r = c + a'r + s e by its prior, and the sites give it h r - k r^2 / 2 - r K'r.
// With d = 1 / (1 + k s^2) and m = c + a'r, its innovation is then
//     e = s d (h - K'r - k m) + sqrt(d) y
// for a standard normal y. Nothing divides by s, so the formulas hold however deep the funnel.

#include "core/infer/centring/level_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/infer/centring/log_product.h"

namespace credence::infer {

using Element = model::Level::Element;

/// With a smaller scale for its size, an effect rounds to its mean. A centred prior then forgets the
/// innovations, which would raise a false mode at the bottom of the funnel, by 1/2 for each element.
constexpr double leastResolved = 1e-13;

namespace {

/// Minus the slope of an innovation's log prior.
double restoringForce(double e, double freedom) {
  if (freedom == model::Level::laplace) return std::copysign(1.0, e);
  if (freedom == model::Level::logistic) return std::tanh(e / 2);
  return freedom > 0 ? (freedom + 1) * e / (freedom + e * e) : e;
}

}  // namespace

LevelMap::LevelMap(const model::Level& level, std::size_t firstSlot)
    : level_(level),
      size_(level.elements.size()),
      coefficients_(level.coefficients),
      sites_(level),
      sitePrecision_(sites_.weights),
      targets_(size_),
      form_{sites_.weights, targets_},
      adjoints_(form_),
      rows_(size_),
      gains_(level.links.size()),
      ties_(gains_),
      gainAdjoints_(gains_),
      tieAdjoints_(gains_) {
  for (const Element& element : level.elements)
    slots_.push_back(level.areEffectsCoordinates() ? element.coordinate
                                                   : static_cast<std::uint32_t>(firstSlot++));
  if (level.domain != model::Level::Domain::Real) bounds_.emplace(level);
}

void LevelMap::clear() {
  assign(Sites(level_));
  onlyFindsEffects_ = bounds_.has_value();
}

void LevelMap::assign(Sites sites) {
  sites_ = std::move(sites);
  onlyFindsEffects_ = false;
  for (Row& row : rows_) row.outlierScale = 0;
  for (const Sites::Outlier& outlier : sites_.outliers) rows_[outlier.element].outlierScale = outlier.scale;
  sitePrecision_ = sites_.weights;
  const double* shares = sites_.weights.data() + size_;
  for (std::size_t i = 0; i < size_; ++i) {
    const Element& element = level_.elements[i];
    std::size_t pair = element.firstPair;
    for (std::size_t l = element.firstLink; l < element.endLink && sites_.weights[i] > 0; ++l) {
      for (std::size_t m = element.firstLink; m <= l; ++m)
        sitePrecision_[level_.pairs[pair++]] += shares[l] * shares[m] / sites_.weights[i];
    }
  }
}

double LevelMap::estimatedNanoseconds() const {
  return level_.coefficients.estimatedNanoseconds() + 50 +
         static_cast<double>((bounds_ ? 24 : 14) * size_ + 15 * level_.links.size() +
                             3 * level_.pairs.size() + 2 * sites_.shifts.size());
}

bool LevelMap::isInTail(std::size_t element) const {
  const double freedom = coefficients_.values()[level_.elements[element].freedom];
  return freedom != model::Level::normal && std::pow(innovation(element), 2) > (freedom > 0 ? freedom : 4);
}

double LevelMap::centring() const {
  double sum = 0;
  for (const Row& row : rows_) sum += 1 - row.priorShare;
  return sum / static_cast<double>(size_);
}

void LevelMap::applySites(std::span<const double> state) {
  const double factor = sites_.isSharpened ? sharpness() : 1;
  targets_ = sites_.targets;
  for (const Sites::Shift& shift : sites_.shifts) targets_[shift.element] += shift.factor * state[shift.slot];
  for (std::size_t i = 0; i < sitePrecision_.size(); ++i) form_.precision[i] = factor * sitePrecision_[i];
  for (std::size_t i = 0; i < size_; ++i) {
    const double target = factor * targets_[i];
    form_.linear[i] = sites_.weights[i] * target;
    for (std::size_t l = level_.elements[i].firstLink; l < level_.elements[i].endLink; ++l)
      form_.linear[level_.links[l].element] += sites_.weights[size_ + l] * target;
  }
}

/// Integrates the effects out from the last, which leaves its links with what its site knew of them.
void LevelMap::eliminate() {
  const double* values = coefficients_.values();
  double* precision = form_.precision.data();
  for (std::size_t i = size_; i-- > 0;) {
    const Element& element = level_.elements[i];
    const double variance = scale(i) * scale(i);
    const double k = precision[i] = std::max(precision[i], 0.0);
    const double d = rows_[i].priorShare = 1 / (1 + k * variance);
    rows_[i].root = std::sqrt(d);
    const std::uint32_t* pair = level_.pairs.data() + element.firstPair;
    for (std::size_t l = element.firstLink; l < element.endLink; ++l) {
      const double slope = values[level_.links[l].slope];
      const double cross = precision[size_ + l];
      gains_[l] = d * (slope - variance * cross);
      ties_[l] = d * (cross + k * slope);
      form_.linear[level_.links[l].element] +=
          gains_[l] * form_.linear[i] - ties_[l] * values[element.offset];
      for (std::size_t m = element.firstLink; m <= l; ++m)
        precision[*pair++] += slope * ties_[m] + cross * gains_[m];
    }
  }
}

/// On the effects before it.
inline void LevelMap::condition(std::size_t i, std::span<const double> state) {
  const Element& element = level_.elements[i];
  const double* values = coefficients_.values();
  double mean = values[element.offset];
  double pull = form_.linear[i];
  for (std::size_t l = element.firstLink; l < element.endLink; ++l) {
    const double effect = state[slots_[level_.links[l].element]];
    mean += values[level_.links[l].slope] * effect;
    pull -= form_.precision[size_ + l] * effect;
  }
  rows_[i].mean = mean;
  rows_[i].pull = pull - form_.precision[i] * mean;
}

double LevelMap::forward(std::span<double> state) {
  if (onlyFindsEffects_) {
    bounds_->findEffects(state, slots_);
    return 0;
  }
  coefficients_.evaluate(state);
  applySites(state);
  eliminate();
  LogProduct determinant;
  double forgotten = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    condition(i, state);
    Row& row = rows_[i];
    const double s = scale(i);
    double& coordinate = state[level_.elements[i].coordinate];
    row.coordinate = coordinate;
    coordinate = row.innovation = s * row.priorShare * row.pull + row.root * coordinate;
    state[slots_[i]] = row.mean + s * row.innovation;
    determinant.multiply(level_.isCentred ? std::abs(s) * row.root : row.root);
    if (level_.isCentred && std::abs(s) < leastResolved * std::abs(row.mean)) [[unlikely]]
      forgotten += row.innovation * row.innovation;
  }
  return determinant.value() - forgotten + (bounds_ ? bounds_->forward(state, slots_) : 0);
}

void LevelMap::findEffects(std::span<double> state) {
  coefficients_.evaluate(state);
  if (bounds_) bounds_->findEffects(state, slots_);
  for (std::size_t i = 0; i < size_; ++i) {
    condition(i, state);
    Row& row = rows_[i];
    const double coordinate = state[level_.elements[i].coordinate];
    row.innovation = level_.isCentred ? (state[slots_[i]] - row.mean) / scale(i) : coordinate;
    if (!level_.isCentred) state[slots_[i]] = row.mean + scale(i) * coordinate;
  }
}

void LevelMap::pullBack(std::span<double> state, std::span<double> gradient) {
  findEffects(state);
  if (onlyFindsEffects_) return backward(state, gradient);
  applySites(state);
  eliminate();
  for (std::size_t i = 0; i < size_; ++i) {
    condition(i, state);
    Row& row = rows_[i];
    row.coordinate = (row.innovation - scale(i) * row.priorShare * row.pull) / row.root;
  }
  backward(state, gradient);
  for (std::size_t i = 0; i < size_; ++i) state[level_.elements[i].coordinate] = rows_[i].coordinate;
}

void LevelMap::slopesOfRest(std::span<const double> gradient, std::span<double> slopes) const {
  const double* values = coefficients_.values();
  for (std::size_t i = 0; i < size_; ++i) {
    const Element& element = level_.elements[i];
    const double restoring = restoringForce(rows_[i].innovation, values[element.freedom]);
    const double slope = (restoring + (level_.isCentred ? 0 : gradient[element.coordinate])) / scale(i);
    slopes[i] = gradient[slots_[i]] + slope;
    if (bounds_) slopes[i] += bounds_->slopeInEffect(i, gradient[element.coordinate]);
    for (std::size_t l = element.firstLink; l < element.endLink; ++l)
      slopes[level_.links[l].element] -= values[level_.links[l].slope] * slope;
  }
}

void LevelMap::backward(std::span<const double> state, std::span<double> gradient) {
  for (std::size_t i = 0; bounds_ && i < size_; ++i) {
    double& ofCoordinate = gradient[level_.elements[i].coordinate];
    if (onlyFindsEffects_) {
      ofCoordinate += std::exchange(gradient[slots_[i]], 0) / bounds_->stretch(i);
    } else {
      gradient[slots_[i]] += bounds_->slopeInEffect(i, std::exchange(ofCoordinate, 0));
    }
  }
  if (onlyFindsEffects_) return;
  conditionBackward(state, gradient);
  eliminateBackward();
  applySitesBackward(gradient);
  coefficients_.pullBack(gradient);
}

void LevelMap::conditionBackward(std::span<const double> state, std::span<double> gradient) {
  const double* values = coefficients_.values();
  double* adjoints = coefficients_.adjoints();
  for (std::size_t i = size_; i-- > 0;) {
    const Element& element = level_.elements[i];
    Row& row = rows_[i];
    const double s = scale(i);
    const double k = form_.precision[i];
    const double ofEffect = std::exchange(gradient[slots_[i]], 0);
    const double ofInnovation = gradient[element.coordinate] + s * ofEffect;
    const double ofPull = s * row.priorShare * ofInnovation;
    const double ofMean = ofEffect - k * ofPull;
    gradient[element.coordinate] = row.root * ofInnovation;
    row.shareAdjoint = ofPull * row.pull + 0.5 * (row.root * ofInnovation * row.coordinate + 1);
    if (row.outlierScale == 0) {
      adjoints[element.scale] += row.innovation * ofEffect + row.priorShare * row.pull * ofInnovation +
                                 (level_.isCentred ? 1 / s : 0);
    }
    adjoints[element.offset] += ofMean;
    adjoints_.precision[i] = -row.mean * ofPull;
    adjoints_.linear[i] = ofPull;
    for (std::size_t l = element.firstLink; l < element.endLink; ++l) {
      const model::Level::Link link = level_.links[l];
      const double effect = state[slots_[link.element]];
      adjoints[link.slope] += ofMean * effect;
      adjoints_.precision[size_ + l] = -ofPull * effect;
      gradient[slots_[link.element]] += ofMean * values[link.slope] - ofPull * form_.precision[size_ + l];
    }
  }
}

void LevelMap::eliminateBackward() {
  const double* values = coefficients_.values();
  double* adjoints = coefficients_.adjoints();
  double* ofPrecision = adjoints_.precision.data();
  for (std::size_t i = 0; i < size_; ++i) {
    const Element& element = level_.elements[i];
    const std::uint32_t* pair = level_.pairs.data() + element.firstPair;
    for (std::size_t l = element.firstLink; l < element.endLink; ++l) {
      const model::Level::Link link = level_.links[l];
      const double ofLinear = adjoints_.linear[link.element];
      gainAdjoints_[l] = ofLinear * form_.linear[i];
      tieAdjoints_[l] = -ofLinear * values[element.offset];
      adjoints_.linear[i] += ofLinear * gains_[l];
      adjoints[element.offset] -= ofLinear * ties_[l];
      double ofSlope = 0;
      double ofCross = 0;
      for (std::size_t m = element.firstLink; m <= l; ++m) {
        const double ofEntry = ofPrecision[*pair++];
        ofSlope += ofEntry * ties_[m];
        ofCross += ofEntry * gains_[m];
        tieAdjoints_[m] += ofEntry * values[link.slope];
        gainAdjoints_[m] += ofEntry * form_.precision[size_ + l];
      }
      adjoints[link.slope] += ofSlope;
      ofPrecision[size_ + l] += ofCross;
    }
    const double s = scale(i);
    const double k = form_.precision[i];
    const double d = rows_[i].priorShare;
    double ofShare = rows_[i].shareAdjoint;
    double ofVariance = 0;
    for (std::size_t l = element.firstLink; l < element.endLink; ++l) {
      const std::uint32_t slope = level_.links[l].slope;
      adjoints[slope] += d * (gainAdjoints_[l] + k * tieAdjoints_[l]);
      ofPrecision[size_ + l] += d * (tieAdjoints_[l] - s * s * gainAdjoints_[l]);
      ofPrecision[i] += d * values[slope] * tieAdjoints_[l];
      ofVariance -= d * form_.precision[size_ + l] * gainAdjoints_[l];
      ofShare += gainAdjoints_[l] * gains_[l] + tieAdjoints_[l] * ties_[l];
    }
    ofPrecision[i] -= ofShare * d * s * s;
    if (rows_[i].outlierScale == 0) adjoints[element.scale] += 2 * s * (ofVariance - ofShare * d * k);
  }
}

void LevelMap::applySitesBackward(std::span<double> gradient) {
  const double factor = sites_.isSharpened ? sharpness() : 1;
  double ofFactor = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    double ofTarget = sites_.weights[i] * adjoints_.linear[i];
    for (std::size_t l = level_.elements[i].firstLink; l < level_.elements[i].endLink; ++l)
      ofTarget += sites_.weights[size_ + l] * adjoints_.linear[level_.links[l].element];
    ofFactor += ofTarget * std::exchange(targets_[i], factor * ofTarget);
  }
  for (const Sites::Shift& shift : sites_.shifts)
    gradient[shift.slot] += shift.factor * targets_[shift.element];
  if (!sites_.isSharpened) return;
  for (std::size_t i = 0; i < sitePrecision_.size(); ++i)
    ofFactor += adjoints_.precision[i] * sitePrecision_[i];
  coefficients_.adjoints()[level_.sharpness] += ofFactor;
}

}  // namespace credence::infer
