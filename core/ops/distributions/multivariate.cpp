// The multivariate normal, and distributions of correlation matrices.

#include <fmt/core.h>

#include <cmath>

#include "core/ops/arrange.h"
#include "core/ops/distributions/distribution.h"
#include "core/ops/failure.h"
#include "core/ops/matrix.h"

namespace credence::ops {
namespace {

using simd::Random;

Value factorOfCovariance(const Value& covariance) {
  return choleskyFactor(covariance, "the covariance matrix");
}

Value checkedFactor(const Value& factor) {
  requireSquare(factor, "the Cholesky factor");
  requireCholeskyFactor(factor, "the Cholesky factor");
  return factor;
}

/// The vectors as the `count` columns of a matrix, repeating a lone one.
Value asColumns(const Value& vectors, std::size_t size, std::size_t count, std::string_view subject) {
  const std::size_t actual = vectors.shape()[vectors.shape().rank() - 1];
  if (actual != size)
    throw Misuse(fmt::format("{} has size {}, but the matrix has {} rows", subject, actual, size));
  const std::size_t stride = vectors.arrayDims() == 0 ? 0 : size;
  return rearrange(vectors, Kind::Matrix, {size, count},
                   [&](std::size_t i) { return i % count * stride + i / count; });
}

void addMultivariateNormal(Library& library, std::string_view name, Value (*factorOf)(const Value&)) {
  addDensity(library, name, {"(vectors, vectors, matrix) => real"},
             [=](const CallContext& context, Values x) {
               const std::size_t count = vectorCount(x.first(2));
               require(x[0], anyNumber, "the variate");
               require(x[1], finite, "the location");
               const Value factor = factorOf(x[2]);
               const std::size_t size = rowCount(factor);
               Terms terms(context, count);
               if (count == 0 || !terms.needs({0, 1, 2})) return terms.total();
               const Value residuals =
                   asColumns(x[0], size, count, "the variate") - asColumns(x[1], size, count, "the location");
               terms.addOnce(sum(apply<"normal_kernel">(solveLower(factor, residuals), 0.0, 1.0)));
               if (terms.needs({2})) terms.add(-sum(log(diagonalOf(factor))));
               if (terms.needsConstants()) terms.add(-simd::logSqrtTwoPi * static_cast<double>(size));
               return terms.total();
             });
  addGenerator(library, name, {"(W, matrix) => vector", "(array[] W, matrix) => array[] vector"},
               [=](Random& random, Values x) {
                 const std::size_t count = vectorCount(x.first(1));
                 require(x[0], finite, "the location");
                 const Value factor = factorOf(x[1]);
                 if (count == 0) return x[0];
                 const Value means = asColumns(x[0], rowCount(factor), count, "the location");
                 Value noise(Kind::Matrix, means.shape());
                 for (Cell& cell : noise.write()) cell = Cell(random.normal());
                 return transposed(means + multiply(factor, noise)).as(Kind::Vector, x[0].shape());
               });
}

/// The log of the LKJ normalising constant (Lewandowski, Kurowicka and Joe, 2009, equation 16).
Value logLkjVolume(const Value& shape, std::size_t size) {
  Value volume = 0.0;
  for (std::size_t k = 1; k < size; ++k) {
    const auto edges = static_cast<double>(size - k);
    const Value a = shape + (edges - 1) / 2;
    volume = volume + edges * ((2.0 * a - 1.0) * std::numbers::ln2 + apply<"lbeta">(a, a));
  }
  return volume;
}

Value lkj(const CallContext& context, const Value& factor, const Value& shape, bool ofFactor) {
  require(shape, positive, "the shape");
  const std::size_t size = rowCount(factor);
  Terms terms(context, 1);
  if (size < 2 || !terms.needs({0, 1})) return terms.total();
  Value jacobianPowers = Value::filled(Kind::Vector, {size - 1}, 0);
  for (std::size_t i = 0; ofFactor && i < size - 1; ++i)
    jacobianPowers.write()[i] = Cell(static_cast<double>(size - 2 - i));
  terms.addOnce(
      sum((2.0 * shape - 2.0 + jacobianPowers) * log(part(diagonalOf(factor), 1, Kind::Vector, {size - 1}))));
  if (terms.needs({1})) terms.addOnce(-logLkjVolume(toReal(shape), size));
  return terms.total();
}

/// By canonical partial correlations, which are independent and beta distributed.
Value drawLkjFactor(Random& random, Values x) {
  const std::size_t size = sizeArgument(x[0]);
  require(x[1], positiveFinite, "the shape");
  Value factor = Value::filled(Kind::Matrix, {size, size}, 0);
  const std::span<Cell> cells = factor.write();
  for (std::size_t row = 0; row < size; ++row) {
    double remaining = 1;
    for (std::size_t column = 0; column < row; ++column) {
      const double a = x[1].at(0).number() + 0.5 * static_cast<double>(size - 2 - column);
      const double share = simd::drawBeta(random, a, a);
      cells[row * size + column] = Cell((2 * share - 1) * remaining);
      remaining *= 2 * std::sqrt(share * (1 - share));
    }
    cells[row * size + row] = Cell(remaining);
  }
  return factor;
}

void addLkj(Library& library) {
  addDensity(
      library, "lkj_corr_cholesky", {"(matrix, real) => real"},
      [](const CallContext& context, Values x) { return lkj(context, checkedFactor(x[0]), x[1], true); });
  addDensity(library, "lkj_corr", {"(matrix, real) => real"}, [](const CallContext& context, Values x) {
    require(diagonalOf(x[0]), nearOne, "the diagonal of the variate");
    return lkj(context, choleskyFactor(x[0], "the variate"), x[1], false);
  });
  addGenerator(library, "lkj_corr_cholesky", {"(int, real) => matrix"}, drawLkjFactor);
  addGenerator(library, "lkj_corr", {"(int, real) => matrix"}, [](Random& random, Values x) {
    const Value factor = drawLkjFactor(random, x);
    return multiply(factor, transposed(factor));
  });
}

}  // namespace

void addMultivariateDistributions(Library& library) {
  addMultivariateNormal(library, "multi_normal", factorOfCovariance);
  addMultivariateNormal(library, "multi_normal_cholesky", checkedFactor);
  addLkj(library);
}

}  // namespace credence::ops
