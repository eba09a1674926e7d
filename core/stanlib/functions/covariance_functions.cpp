// The covariance functions of Gaussian processes.

#include <fmt/core.h>

#include <unordered_map>

#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/matrix.h"
#include "core/ir/reduce.h"
#include "core/ops/failure.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {
namespace {

/// An array of reals or vectors as a matrix with a row for each point.
Value pointsOf(const Value& array) {
  require(array, anyNumber, "the points");
  return array.as(Kind::Matrix, {array.shape()[0], array.shape().from(1).elementCount()});
}

/// Squared distances in length scales, as a product whose first factor is often data.
struct Squares {
  Value unscaled;
  Value factor = 1.0;

  [[nodiscard]] Value scaled() const { return unscaled * factor; }
};

/// The pairs of points from one or two arrays. A covariance is computed once for pairs that mirror each
/// other, and once for those of data on a grid that lie equally far apart.
class Pairs {
public:
  explicit Pairs(Values arrays) : first_(pointsOf(arrays.front())), second_(pointsOf(arrays.back())) {
    const std::size_t columns = rowCount(second_);
    shape_ = {rowCount(first_), columns};
    if (shape_.elementCount() > 0 && columnCount(first_) != columnCount(second_))
      throw Misuse(fmt::format("the points have sizes {} and {}", columnCount(first_), columnCount(second_)));
    requireNarrow(shape_.elementCount(), lanesOf(arrays));
    sources_.resize(shape_.elementCount());
    // In the order in which the Cholesky kernel reads them.
    for (std::size_t i = 0; i < shape_[0]; ++i) {
      for (std::size_t j = arrays.size() == 1 ? i : 0; j < columns; ++j) {
        sources_[i * columns + j] = pairs_.size();
        if (arrays.size() == 1) sources_[j * columns + i] = pairs_.size();
        pairs_.emplace_back(i, j);
      }
    }
  }

  /// In units of the length scale: one for all coordinates, or one for each.
  Squares squaredDistances(const Value& scale) {
    const std::size_t width = columnCount(first_);
    if (pairs_.empty()) return {Value(Kind::Vector, {0})};
    const Shape shape{pairs_.size(), width};
    const Value squares =
        square(rearrange(first_, Kind::Matrix, shape,
                         [&](std::size_t i) { return pairs_[i / width].first * width + i % width; }) -
               rearrange(second_, Kind::Matrix, shape,
                         [&](std::size_t i) { return pairs_[i / width].second * width + i % width; }));
    if (scale.isScalar() || (scale.size() == 1 && width == 1))
      return {distinct(reduceGroups(op<"add">(), squares, pairs_.size())), 1.0 / square(elementAt(scale, 0))};
    if (scale.size() != width)
      throw Misuse(
          fmt::format("there are {} length scales, but the points have size {}", scale.size(), width));
    return {multiply(squares, 1.0 / square(flattened(scale)))};
  }

  [[nodiscard]] Value matrixOf(const Value& covariances) const {
    return rearrange(covariances, Kind::Matrix, shape_, [&](std::size_t i) { return sources_[i]; });
  }

private:
  Value distinct(const Value& distances) {
    // Without repeats among the first few, looking further would only cost time.
    constexpr std::size_t trialCount = 4096;
    if (distances.lanes() > 1) return distances;
    std::unordered_map<std::uint64_t, std::size_t> known;
    std::vector<std::size_t> kept;
    std::vector<std::size_t> positions(distances.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
      positions[i] = known.try_emplace(distances.at(i).bits(), kept.size()).first->second;
      if (positions[i] == kept.size()) kept.push_back(i);
      if (i == trialCount && 2 * kept.size() > trialCount) return distances;
    }
    for (std::size_t& source : sources_) source = positions[source];
    return rearrange(distances, Kind::Vector, {kept.size()}, [&](std::size_t i) { return kept[i]; });
  }

  Value first_;
  Value second_;
  Shape shape_;
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
  std::vector<std::size_t> sources_;  ///< By entry of the matrix.
};

void addStationary(Library& library, std::string_view name,
                   Value (*covariance)(const Squares&, const Value& magnitude)) {
  library.add(
      name,
      {"(array[] real, real, real) => matrix", "(array[] vector, real, real) => matrix",
       "(array[] vector, real, array[] real) => matrix", "(array[] real, array[] real, real, real) => matrix",
       "(array[] vector, array[] vector, real, real) => matrix",
       "(array[] vector, array[] vector, real, array[] real) => matrix"},
      [=](Values x) {
        const Value& magnitude = x[x.size() - 2];
        require(magnitude, positiveFinite, "the magnitude");
        require(x.back(), positiveFinite, "the length scale");
        Pairs pairs(x.first(x.size() - 2));
        const Squares squares = pairs.squaredDistances(x.back());
        return pairs.matrixOf(covariance(squares, toReal(magnitude)));
      });
}

Value periodic(Values x) {
  const Values parameters = x.last(3);
  require(parameters[0], positive, "the magnitude");
  require(parameters[1], positive, "the length scale");
  require(parameters[2], positive, "the period");
  Pairs pairs(x.first(x.size() - 3));
  const Value sines =
      apply<"sin">(sqrt(pairs.squaredDistances(1.0).unscaled) * (std::numbers::pi / parameters[2]));
  return pairs.matrixOf(apply<"scaled_exp">(square(sines), -2.0 / square(parameters[1]), parameters[0]));
}

Value dotProductCovariance(Values x) {
  require(x.back(), {0, largestNumber, "finite and at least 0"}, "the intercept's scale");
  for (const Value& points : x.first(x.size() - 1)) require(points, finite, "the points");
  const Value first = toReal(pointsOf(x[0]));
  return square(x.back()) +
         (x.size() == 2 ? timesOwnTranspose(first) : multiply(first, transposed(pointsOf(x[1]))));
}

}  // namespace

void addCovarianceFunctions(Library& library) {
  addStationary(library, "gp_exp_quad_cov", [](const Squares& squares, const Value& magnitude) {
    return apply<"scaled_exp">(squares.unscaled, -0.5 * squares.factor, magnitude);
  });
  addStationary(library, "gp_exponential_cov", [](const Squares& squares, const Value& magnitude) {
    return apply<"scaled_exp">(sqrt(squares.scaled()), -1.0, magnitude);
  });
  addStationary(library, "gp_matern32_cov", [](const Squares& squares, const Value& magnitude) {
    const Value distances = sqrt(3.0 * squares.scaled());
    return (1.0 + distances) * apply<"scaled_exp">(distances, -1.0, magnitude);
  });
  addStationary(library, "gp_matern52_cov", [](const Squares& squares, const Value& magnitude) {
    const Value scaled = squares.scaled();
    const Value distances = sqrt(5.0 * scaled);
    return (1.0 + distances + (5.0 / 3) * scaled) * apply<"scaled_exp">(distances, -1.0, magnitude);
  });
  library.add("gp_periodic_cov",
              {"(array[] real, real, real, real) => matrix", "(array[] vector, real, real, real) => matrix",
               "(array[] real, array[] real, real, real, real) => matrix",
               "(array[] vector, array[] vector, real, real, real) => matrix"},
              periodic);
  library.add(
      "gp_dot_prod_cov",
      {"(array[] real, real) => matrix", "(array[] vector, real) => matrix",
       "(array[] real, array[] real, real) => matrix", "(array[] vector, array[] vector, real) => matrix"},
      dotProductCovariance);
}

}  // namespace credence::stanlib
