#include "core/infer/centring/site_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/simd/lanes.h"
#include "core/simd/rows.h"

namespace credence::infer {
namespace {

constexpr std::size_t mostShifts = 8;
/// Of the variance of a standard gradient. A predictor that explains less is not worth its time.
constexpr double leastExplained = 0.01;

double meanOf(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double varianceOf(std::span<const double> values) {
  const double mean = meanOf(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size());
}

double varianceOfLogs(std::span<const double> values) {
  std::vector<double> logs(values.size());
  std::ranges::transform(values, logs.begin(), [](double x) { return std::log(std::abs(x) + 1e-300); });
  return varianceOf(logs);
}

/// Least squares of column 0 on columns 1 and 2 and on those others that help, by Gram and Schmidt's method.
class Regression {
public:
  explicit Regression(std::size_t rows) : rows_(rows) {}

  void clear() { columns_ = 0; }
  void add(const double* values, std::span<const double> weights) {
    matrix_.resize(std::max(matrix_.size(), (columns_ + 1) * rows_ + simd::maxLanes));
    std::ranges::transform(weights, std::span(values, rows_), column(columns_++), std::multiplies());
  }

  /// Takes the first `sure` columns, and then those that do better than chance. Returns the standard error of
  /// the coefficient of column 2.
  double solve(std::size_t sure) {
    chosen_.clear();
    squares_.resize(columns_);
    for (std::size_t j = 0; j < columns_; ++j) squares_[j] = dot(j, j);
    whole_ = squares_;
    choose(1);
    choose(2);
    const auto rows = static_cast<double>(rows_);
    // The best of many columns of noise explains about 2 log(columns) / rows.
    const double chance = (2 * std::log(static_cast<double>(columns_)) + 4) / rows;
    std::size_t kept = chosen_.size();
    double keptSquares = squares_[0];
    // Columns that nearly cancel explain little until all are in, so while much is left it looks ahead.
    while (chosen_.size() < std::min({sure + mostShifts, rows_ / 2, kept + (keptSquares > rows ? 4 : 1)})) {
      std::size_t next = bestBefore(sure);
      if (next == 0) next = bestBefore(columns_);
      if (next == 0) break;
      choose(next);
      const double price = std::max(chance * keptSquares, sure > 3 ? 0 : leastExplained * rows);
      if (next >= sure && keptSquares - squares_[0] <= price * static_cast<double>(chosen_.size() - kept))
        continue;
      kept = chosen_.size();
      keptSquares = squares_[0];
    }
    chosen_.resize(kept);
    squares_[0] = keptSquares;
    coefficients.assign(columns_, 0);
    for (std::size_t k = chosen_.size(); k-- > 0;) {
      double rest = share(k, 0);
      for (const std::size_t later : std::span(chosen_).subspan(k + 1))
        rest -= share(k, later) * coefficients[later];
      coefficients[chosen_[k]] = rest;
    }
    return standardError();
  }

  [[nodiscard]] double residualSquares() const { return squares_[0]; }

  std::vector<double> coefficients;

private:
  double* column(std::size_t j) { return &matrix_[j * rows_]; }
  [[nodiscard]] double share(std::size_t step, std::size_t j) const { return shares_[step * columns_ + j]; }

  double dot(std::size_t a, std::size_t b) {
    double sum = 0;
    kernels_.addTransposed(column(a), rows_, rows_, 1, column(b), &sum);
    return sum;
  }

  /// The column that would explain most; 0 if none is left.
  std::size_t bestBefore(std::size_t end) {
    std::pair<double, std::size_t> best{0, 0};
    for (std::size_t j = 3; j < end; ++j) {
      if (squares_[j] > 1e-16 * whole_[j] && std::ranges::count(chosen_, j) == 0)
        best = std::max(best, {std::pow(dot(0, j), 2) / squares_[j], j});
    }
    return best.second;
  }

  /// Takes column `next` out of those that are not chosen yet.
  void choose(std::size_t next) {
    chosen_.push_back(next);
    shares_.resize(chosen_.size() * columns_);
    double* shares = &shares_[shares_.size() - columns_];
    std::fill_n(shares, columns_, 0.0);
    kernels_.addTransposed(column(0), rows_, rows_, columns_, column(next), shares);
    for (std::size_t j = 0; j < columns_; ++j) {
      if (std::ranges::count(chosen_, j) > 0) continue;
      kernels_.addMultiple(-(shares[j] /= squares_[next]), column(next), rows_, column(j));
      squares_[j] = dot(j, j);
    }
  }

  /// Of the coefficient of column 2.
  [[nodiscard]] double standardError() const {
    std::vector<double> inverse(chosen_.size());
    double variance = 0;
    for (std::size_t k = 1; k < chosen_.size(); ++k) {
      inverse[k] = k == 1 ? 1 : 0;
      for (std::size_t j = 1; j < k; ++j) inverse[k] -= inverse[j] * share(j, chosen_[k]);
      variance += inverse[k] * inverse[k] / squares_[chosen_[k]];
    }
    return std::sqrt(variance * squares_[0] / static_cast<double>(rows_ - chosen_.size()));
  }

  const simd::RowKernels& kernels_ = simd::rowKernels();
  std::size_t rows_;
  std::size_t columns_ = 0;
  std::vector<double> matrix_;
  std::vector<double> whole_;
  std::vector<double> squares_;  ///< What is left of `whole_` in each column.
  std::vector<std::size_t> chosen_;
  std::vector<double> shares_;  ///< Of each chosen column in every other.
};

}  // namespace

SiteFit::SiteFit(LevelMap& map, States& states, const KnownSlots& known)
    : map_(map),
      known_(known),
      count_(std::min<std::size_t>(
          states.count(),
          (known.areCheap ? 300 : 128) + 8 * map.level().links.size() / map.effectSlots().size())),
      positions_(count_ * states.size),
      slopes_(count_ * map.effectSlots().size()),
      scales_(slopes_) {
  std::vector<double> slopes(map.effectSlots().size());
  std::vector<double> inTail(map.level().isCentred ? slopes.size() : 0);
  std::vector<double> distances(count_ * inTail.size());  // From the prior's location.
  for (std::size_t row = 0; row < count_; ++row) {
    const std::size_t draw = (row + 1) * states.count() / count_ - 1;
    map.findEffects(states.position(draw));
    map.slopesOfRest(states.gradient(draw), slopes);
    for (std::size_t i = 0; i < states.size; ++i) positions_[i * count_ + row] = states.position(draw)[i];
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      if (!std::isfinite(slopes[i])) continue;
      slopes_[i * count_ + row] = slopes[i];
      scales_[i * count_ + row] = map.scale(i);
    }
    sharpness_.push_back(map.sharpness());
    for (std::size_t i = 0; i < inTail.size(); ++i) {
      distances[i * count_ + row] = map.innovation(i) * map.scale(i);
      inTail[i] += map.isInTail(i) ? 1 : 0;
    }
  }
  // An outlier's data hold it out in the tail, by 2.5 standard deviations.
  for (std::size_t i = 0; i < inTail.size(); ++i) {
    if (inTail[i] < 0.8 * static_cast<double>(count_)) continue;
    const auto own = std::span(distances).subspan(i * count_, count_);
    if (const double distance = std::abs(meanOf(own)); distance > 2.5 * std::sqrt(varianceOf(own)))
      outliers_.push_back({i, distance});
  }
}

double SiteFit::scaleSpread() const {
  constexpr std::size_t mostElements = 50;
  const std::size_t size = map_.effectSlots().size();
  double largest = 0;
  for (std::size_t i = 0; i < size; i += 1 + size / mostElements)
    largest = std::max(largest, varianceOfLogs(std::span(scales_).subspan(i * count_, count_)));
  return std::sqrt(largest);
}

Sites SiteFit::fit() const {
  Sites plain(map_.level());
  plain.outliers = outliers_;
  Sites sharpened = plain;
  sharpened.isSharpened = true;
  const double squares = fitInto(plain);
  return varianceOfLogs(sharpness_) > 0.01 && fitInto(sharpened) < squares ? sharpened : plain;
}

/// Where the slopes cannot tell the weight, draws that are much narrower than their prior can.
void SiteFit::fitToDraws(Sites& sites, std::size_t i, double mostWeight) const {
  const std::span<const double> effects(&positions_[map_.effectSlots()[i] * count_], count_);
  const std::span<const double> scales(&scales_[i * count_], count_);
  const double prior = 1 / (varianceOf(scales) + std::pow(meanOf(scales), 2));
  const double precision = 1 / varianceOf(effects) - prior;
  const double weight = precision / (sites.isSharpened ? meanOf(sharpness_) : 1);
  if (!(precision > prior && weight < mostWeight)) return;
  sites.weights[i] = weight;
  sites.targets[i] = meanOf(effects);
}

/// The slots of an element's own effect, of those of its links, and of what its target may shift with.
std::vector<std::uint32_t> SiteFit::predictorsOf(std::size_t i) const {
  const model::Level& level = map_.level();
  std::vector<std::uint32_t> slots{map_.effectSlots()[i]};
  for (std::size_t l = level.elements[i].firstLink; l < level.elements[i].endLink; ++l)
    slots.push_back(map_.effectSlots()[level.links[l].element]);
  for (const std::span<const std::uint32_t> other : known_.parallel) slots.push_back(other[i]);
  slots.insert(slots.end(), known_.shared.begin(), known_.shared.end());
  return slots;
}

double SiteFit::fitInto(Sites& sites) const {
  const model::Level& level = map_.level();
  const std::vector<double> ones(count_, 1);
  const auto column = [this](std::size_t slot) { return &positions_[slot * count_]; };
  std::vector<double> slopes = slopes_;
  std::vector<double> weights(count_);
  Regression regression(count_);
  const std::size_t size = level.elements.size();
  const bool areWanted = known_.areCheap || level.links.size() == size * (size - 1) / 2;
  double squares = 0;
  for (auto i = static_cast<std::uint32_t>(size); i-- > 0;) {
    const model::Level::Element& element = level.elements[i];
    const double* slope = &slopes[i * count_];
    // About the length of a step of the new coordinate.
    const double spread = std::sqrt(varianceOf({column(map_.effectSlots()[i]), count_}));
    for (std::size_t row = 0; row < count_; ++row)
      weights[row] = std::min(std::abs(scales_[i * count_ + row]), spread);
    regression.clear();
    regression.add(slope, weights);
    if (sites.isSharpened) std::ranges::transform(weights, sharpness_, weights.begin(), std::multiplies());
    regression.add(ones.data(), weights);
    const std::vector<std::uint32_t> slots = predictorsOf(i);
    const std::size_t firstShift = 1 + element.endLink - element.firstLink;
    for (const std::uint32_t slot : slots) regression.add(column(slot), weights);
    // Several links may nearly cancel, so that what little is left decides the sites of the elements before.
    const bool takesAll = areWanted && 4 * slots.size() <= count_;
    const double error = regression.solve(2 + (takesAll ? slots.size() : firstShift > 2 ? firstShift : 1));
    if (std::isfinite(regression.residualSquares())) squares += regression.residualSquares();
    const double* found = &regression.coefficients[2];
    if (!(-found[0] > 2 * error)) {
      fitToDraws(sites, i, 3 * error - found[0]);
      continue;
    }

    const double weight = sites.weights[i] = -found[0];
    sites.targets[i] = regression.coefficients[1] / weight;
    for (std::size_t k = 1; k < slots.size(); ++k) {
      if (found[k] == 0) continue;
      if (k >= firstShift) {
        sites.shifts.push_back({i, slots[k], found[k] / weight});
        continue;
      }
      // What is left for the linked effect is its slope with this site's combination held fixed.
      const std::size_t link = element.firstLink + k - 1;
      sites.weights[size + link] = -found[k];
      for (std::size_t row = 0; row < count_; ++row)
        slopes[level.links[link].element * count_ + row] += found[k] / weight * slope[row];
    }
  }
  return squares;
}

}  // namespace credence::infer
