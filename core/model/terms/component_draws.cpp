#include "core/model/terms/component_draws.h"

#include <cmath>
#include <numeric>

#include "core/simd/special.h"
#include "core/stanlib/distributions/observations.h"

namespace credence::model {
namespace {

using ir::Value;
using stanlib::Side;

/// A range that so many draws have missed is drawn from by its cdf.
constexpr int mostAttempts = 30;
/// Stan draws no count from a rate beyond this. Dropping such a draw would hide a wide prior's tail.
constexpr double largestCount = 0x1p30;

Value inLanes(std::span<const double> numbers) {
  return vectorOf(numbers).as(ir::Kind::Real, {}, numbers.size());
}

/// The doubles in order, as integers.
std::int64_t ordinalOf(double number) {
  const auto bits = std::bit_cast<std::int64_t>(number);
  return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits;
}

double numberAt(std::int64_t ordinal) {
  return std::bit_cast<double>(ordinal < 0 ? std::numeric_limits<std::int64_t>::min() - ordinal : ordinal);
}

}  // namespace

bool ComponentRows::isCut() const {
  const auto isFinite = [](double bound) { return !std::isinf(bound); };
  return std::ranges::any_of(lower, isFinite) || std::ranges::any_of(upper, isFinite);
}

std::pair<Value, Value> ComponentRows::masses() const {
  Value range = 1.0;
  Value zero = 0.0;
  const Value from = inLanes(lower);
  const Value to = inLanes(upper);
  if (isCut()) range = stanlib::massWithin(*univariate, parameters, from, to);
  if (excludesZero) {
    const Value logMass =
        stanlib::logDensityAnywhere(*univariate, stanlib::withVariate(Value::integer(0), parameters));
    zero = ir::select((from < 0.0) * (0.0 <= to), ir::exp(logMass), 0.0);
  }
  return {range, zero};
}

Value ComponentRows::partialMeans() const {
  const std::optional<Value> partial =
      isCut() ? stanlib::partialMean(*univariate, parameters, inLanes(lower), inLanes(upper)) : std::nullopt;
  // Without one, only zeros are cut, which take nothing from the sum that is the mean.
  return partial ? *partial : *stanlib::meanOfFamily(name, parameters);
}

std::vector<Value> ComponentRows::parametersOf(std::span<const std::uint32_t> rows) const {
  std::vector<Value> some;
  for (const Value& parameter : parameters) {
    // Several rows are scalars, which a generator takes as arrays. The first gives their number.
    if (parameter.lanes() == 1 && (rows.size() == 1 || !some.empty())) {
      some.push_back(parameter);
      continue;
    }
    Value& taken =
        some.emplace_back(parameter.kind(), rows.size() > 1 ? ir::Shape{rows.size()} : parameter.shape());
    std::size_t i = 0;
    for (ir::Cell& cell : taken.write()) {
      cell = rows.size() > 1 ? parameter.at(0, rows[i]) : parameter.at(i, rows[0]);
      ++i;
    }
  }
  return some;
}

/// The value below which this share of the row's range lies.
double ComponentRows::invert(double share, std::uint32_t row) const {
  std::vector<Value> x = stanlib::withVariate(0.0, parametersOf({&row, 1}));
  const double from = excludesZero ? std::max(lower[row], 0.0) : lower[row];
  if (univariate->logTail == nullptr) {
    // Only zero is left out, and it has nearly all of the mass, so the search is short.
    const auto logMass = [&](std::int64_t count) {
      x[0] = Value::integer(count);
      return stanlib::logDensityAnywhere(*univariate, x).at(0).number();
    };
    double left = -std::expm1(logMass(0)) * share;
    for (std::int64_t count = 1; count < 1'000'000; ++count) {
      const double mass = std::exp(logMass(count));
      if ((left -= mass) <= 0 || mass == 0) return static_cast<double>(count);
    }
    return simd::notANumber;
  }
  const auto logTail = [&](double at, Side side) {
    x[0] = at;
    return stanlib::pointwiseLogTail(*univariate, x, side).at(0).number();
  };
  // The small tail keeps its digits.
  const bool isHigh = logTail(from, Side::Lower) > -std::numbers::ln2;
  const Side side = isHigh ? Side::Upper : Side::Lower;
  const double larger = logTail(isHigh ? from : upper[row], side);
  const double smaller = logTail(isHigh ? upper[row] : from, side);
  const double wanted = larger + std::log1p(share * std::expm1(smaller - larger));
  if (!std::isfinite(wanted)) return simd::notANumber;
  std::int64_t low = ordinalOf(from);
  std::int64_t high = ordinalOf(upper[row]);
  while (low + 1 < high) {
    const std::int64_t middle = std::midpoint(low, high);
    ((logTail(numberAt(middle), side) > wanted) == isHigh ? low : high) = middle;
  }
  return numberAt(high);
}

void ComponentRows::draw(simd::Random& random, std::vector<std::uint32_t> rows,
                         std::span<const std::size_t> places, std::size_t size,
                         std::span<double> results) const {
  const auto drawSome = [&](std::span<const std::uint32_t> some) {
    try {
      const Value drawn = generator.bodies[parameters.size()]({&random}, parametersOf(some));
      for (std::size_t i = 0; i < drawn.size(); ++i)
        results[size * places[some[i / size]] + i % size] = drawn.at(i).number();
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  const auto isSettled = [&](std::uint32_t row) {
    const double value = results[size * places[row]];
    return !(value <= lower[row] || value > upper[row] || (excludesZero && value == 0));
  };
  const bool isCount = univariate != nullptr && univariate->isDiscrete();
  const Value mean = isCount ? stanlib::meanOfFamily(name, parameters).value_or(0.0) : Value(0.0);
  const auto mayOverflow = [&mean](std::uint32_t row) {
    return mean.at(0, row).number() > largestCount / 1e4;
  };
  // Drawing all again after one has overflowed would make overflows rarer than they are.
  const bool goTogether =
      univariate != nullptr && !parameters.empty() && std::ranges::none_of(rows, mayOverflow);
  for (int attempt = 0; attempt < mostAttempts && !rows.empty(); ++attempt) {
    if (!goTogether || !drawSome(rows)) {
      for (const std::uint32_t& row : rows) {
        if (!drawSome({&row, 1}))
          std::ranges::fill(results.subspan(size * places[row], size),
                            mayOverflow(row) ? largestCount : simd::notANumber);
      }
    }
    if (univariate == nullptr) return;
    std::erase_if(rows, isSettled);
  }
  for (const std::uint32_t row : rows) results[places[row]] = invert(random.uniform(), row);
}

}  // namespace credence::model
