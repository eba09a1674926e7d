// Draws from the standard distributions, a tile at a time. Included once per Highway target.

#if defined(CREDENCE_SIMD_VARIATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_VARIATES_INL_H
#undef CREDENCE_SIMD_VARIATES_INL_H
#else
#define CREDENCE_SIMD_VARIATES_INL_H
#endif

#include <span>

#include "core/base/stage_timer.h"
#include "core/simd/lane_random.h"
#include "core/simd/special/elementary-inl.h"
#include "core/simd/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

/// A request for `count` draws, no more than a tile holds. Each function below fills padded `results`.
struct Draws {
  LaneRandom& random;
  StageTimer* timer;
  std::size_t count;

  [[nodiscard]] Draws of(std::size_t other) const { return {random, timer, other}; }
  [[nodiscard]] StageTimer::Scope stage(std::string_view name) const { return {timer, name}; }
};

/// In each lane, exactly what Random::uniform gives.
HWY_NOINLINE inline Run uniforms(Draws draws, double* results) {
  const auto stage = draws.stage("uniform bits");
  const hn::CappedTag<double, LaneRandom::lanes> reals;
  const hn::RebindToUnsigned<decltype(reals)> tag;
  auto& words = draws.random.words;
  const auto exponentOfOne = hn::BitCast(tag, hn::Set(reals, 1.0));
  // A pack may be wider than a step of the streams.
  if (laneCount > LaneRandom::lanes && draws.count > 0) store(0.5, results + padded(draws.count) - laneCount);
  for (std::size_t lane = 0; lane < LaneRandom::lanes; lane += hn::Lanes(tag)) {
    auto a = hn::LoadU(tag, &words[0][lane]);
    auto b = hn::LoadU(tag, &words[1][lane]);
    auto c = hn::LoadU(tag, &words[2][lane]);
    auto d = hn::LoadU(tag, &words[3][lane]);
    for (std::size_t i = 0; i < draws.count; i += LaneRandom::lanes) {
      const auto bits = hn::Add(hn::RotateRight<64 - 23>(hn::Add(a, d)), a);
      const auto shifted = hn::ShiftLeft<17>(b);
      c = hn::Xor(c, a);
      d = hn::Xor(d, b);
      b = hn::Xor(b, c);
      a = hn::Xor(a, d);
      c = hn::Xor(c, shifted);
      d = hn::RotateRight<64 - 45>(d);
      const auto oneToTwo = hn::BitCast(reals, hn::Or(hn::ShiftRight<12>(bits), exponentOfOne));
      hn::StoreU(hn::Sub(oneToTwo, hn::Set(reals, 1 - 0x1p-53)), reals, results + i + lane);
    }
    hn::StoreU(a, tag, &words[0][lane]);
    hn::StoreU(b, tag, &words[1][lane]);
    hn::StoreU(c, tag, &words[2][lane]);
    hn::StoreU(d, tag, &words[3][lane]);
  }
  return {results};
}

HWY_NOINLINE inline Run logsOf(Draws draws, Run run, double* results) {
  const auto stage = draws.stage("log");
  return mapInto(
      results, draws.count, [](Pack x) HWY_ATTR { return log(x); }, run);
}

HWY_NOINLINE inline Run expsOf(Draws draws, Run run, double* results) {
  const auto stage = draws.stage("exp");
  return mapInto(
      results, draws.count, [](Pack x) HWY_ATTR { return exp(x); }, run);
}

/// Minus standard exponential draws.
HWY_INLINE Run logUniforms(Draws draws, double* results) {
  return logsOf(draws, uniforms(draws, results), results);
}

/// Of an angle of at most two quarter turns either way. Whole quarters come off exactly, so both keep their
/// relative accuracy near their zeros.
HWY_INLINE Direction directionOf(Pack quarters) {
  const Pack whole = (quarters + detail::rounder) - detail::rounder;
  return directionOf((quarters - whole) * (std::numbers::pi / 2), whole);
}

/// Box and Muller's transform, which has no branch. Its radius reaches 8.57, beyond which lies 1e-16 of the
/// law.
HWY_NOINLINE inline Run normals(Draws draws, Tile& results) {
  const auto stage = draws.stage("normal transform");
  constexpr std::size_t step = 2 * LaneRandom::lanes;
  const std::size_t half = (draws.count + step - 1) / step * LaneRandom::lanes;
  Tile tiles[2];
  const Run logs = logsOf(draws.of(half), uniforms(draws.of(2 * half), tiles[0].values), tiles[1].values);
  const Run angles{tiles[0].values + half};
  // Backwards, since the last pack of cosines may reach into the place of the sines.
  for (std::size_t i = (half + laneCount - 1) / laneCount * laneCount; i > 0;) {
    i -= laneCount;
    const Pack radius = sqrt(-2.0 * logs.at(i));
    const Direction direction = directionOf(mulAdd(angles.at(i), 4.0, -2.0));
    store(radius * direction.cosine, results.values + i);
    store(radius * direction.sine, results.values + half + i);
  }
  return {results.values};
}

HWY_NOINLINE inline Run cauchies(Draws draws, double* results) {
  const Run uniform = uniforms(draws, results);
  const auto stage = draws.stage("tangent");
  const auto tangent = [](Pack u) HWY_ATTR {
    const Direction direction = directionOf(mulAdd(u, 2.0, -1.0));
    return direction.sine / direction.cosine;
  };
  return mapInto(results, draws.count, tangent, uniform);
}

/// Fills the NaNs of `results` from `propose`, which gives NaN for each draw that it rejects.
inline void proposeAgain(Draws draws, void (*propose)(Draws, Run, double*), Run parameter, double* results) {
  const auto stage = draws.stage("redraw rejected");
  Tile gathered;
  Tile answers;
  for (Undecided left(results, draws.count); left.count() > 0; left.settle(answers, results))
    propose(draws.of(left.count()), left.gather(parameter, gathered), answers.values);
}

/// Marsaglia and Tsang (2000), for shapes of at least 1. The squeeze settles eleven draws in twelve, so the
/// logarithms are taken of the others alone.
HWY_NOINLINE inline void proposeGammas(Draws draws, Run shape, double* results) {
  const auto stage = draws.stage("gamma squeeze");
  Tile tiles[4];
  const Run normal = normals(draws, tiles[0]);
  const Run uniform = uniforms(draws, tiles[1].values);
  const Run offset = hoist(
      tiles[2], draws.count, [](Pack a) HWY_ATTR { return a - 1.0 / 3; }, shape);
  const Run scale = hoist(
      tiles[3], draws.count, [](Pack d) HWY_ATTR { return (1.0 / 3) / sqrt(d); }, offset);
  const auto squeeze = [](Pack x, Pack u, Pack d, Pack c) HWY_ATTR {
    const Pack root = mulAdd(c, x, 1.0);
    const Pack square = x * x;
    return select(u < mulAdd(-0.0331 * square, square, 1.0), d * root * (root * root), notANumber);
  };
  mapInto(results, draws.count, squeeze, normal, uniform, offset, scale);

  const auto inner = draws.stage("gamma exact test");
  const auto test = [](Pack x, Pack u, Pack d, Pack c) HWY_ATTR {
    const Pack step = c * x;
    const Pack root = 1.0 + step;
    const Pack excess = step * mulAdd(step, step + 3.0, 3.0);
    return select(log(u) < mulAdd(d, 3.0 * log1p(step) - excess, 0.5 * x * x), d * root * (root * root),
                  notANumber);
  };
  // Gathering moves values only towards the front, so each tile can take its own.
  Undecided doubtful(results, draws.count);
  mapInto(tiles[0].values, doubtful.count(), test, doubtful.gather(normal, tiles[0]),
          doubtful.gather(uniform, tiles[1]), doubtful.gather(offset, tiles[2]),
          doubtful.gather(scale, tiles[3]));
  doubtful.settle(tiles[0], results);
}

inline Run largeGammas(Draws draws, Run shape, double* results) {
  proposeGammas(draws, shape, results);
  proposeAgain(draws, proposeGammas, shape, results);
  return {results};
}

/// A gamma draw of shape a < 1 is one of shape a + 1 times U^(1 / a). Returns the log of that factor.
inline Run raisedGammas(Draws draws, Run shape, double* results, Tile& logFactors) {
  const auto raise = [](Pack a) HWY_ATTR { return a + zeroUnless(a < 1.0, 1.0); };
  largeGammas(draws, hoist(logFactors, draws.count, raise, shape), results);
  const auto logFactor = [](Pack logU, Pack a) HWY_ATTR { return zeroUnless(a < 1.0, logU / a); };
  return mapInto(logFactors.values, draws.count, logFactor, logUniforms(draws, logFactors.values), shape);
}

/// With unit rate.
HWY_NOINLINE inline Run gammas(Draws draws, Run shape, double* results) {
  if (allAtLeast(shape, draws.count, 1)) return largeGammas(draws, shape, results);
  Tile tile;
  const Run factor = expsOf(draws, raisedGammas(draws, shape, results, tile), tile.values);
  return mapInto(
      results, draws.count, [](Pack a, Pack b) HWY_ATTR { return a * b; }, Run{results}, factor);
}

/// Their logs, which stay finite for shapes so small that the draws underflow.
HWY_NOINLINE inline Run logGammas(Draws draws, Run shape, double* results) {
  Tile tile;
  const Run logFactor = raisedGammas(draws, shape, results, tile);
  return mapInto(
      results, draws.count, [](Pack a, Pack b) HWY_ATTR { return a + b; }, logsOf(draws, {results}, results),
      logFactor);
}

/// Draws `first` plus the number of the rising `thresholds` that lie below a uniform.
HWY_NOINLINE inline Run invertTable(Draws draws, std::span<const double> thresholds, double first,
                                    double* results) {
  Tile tile;
  const Run uniform = uniforms(draws, tile.values);
  const auto stage = draws.stage("table search");
  // Comparing every lane with every threshold beats a search, as far as most of the mass or this many.
  constexpr std::size_t mostCompared = 32;
  std::size_t compared = std::min(thresholds.size(), mostCompared);
  while (compared > 1 && thresholds[compared - 2] > 0.995) --compared;
  const bool isPartial = compared < thresholds.size();
  const double unsettled = isPartial ? first + static_cast<double>(compared) : -1;
  std::size_t i = 0;
  const auto countIn = [&]<std::size_t Packs>() HWY_ATTR {
    for (; i + (Packs - 1) * laneCount < draws.count; i += Packs * laneCount) {
      Pack counts[Packs];
      for (const double threshold : thresholds.first(compared)) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < Packs; ++k)
          counts[k] = counts[k] + zeroUnless(uniform.at(i + k * laneCount) > threshold, 1.0);
      }
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Packs; ++k) {
        const Pack count = counts[k] + first;
        store(select(count == unsettled, notANumber, count), results + i + k * laneCount);
      }
    }
  };
  countIn.template operator()<4>();
  countIn.template operator()<1>();
  if (!isPartial) return {results};
  const Undecided rest(results, draws.count);
  for (std::size_t k = 0; k < rest.count(); ++k) {
    const auto found = std::lower_bound(thresholds.begin(), thresholds.end(), tile.values[rest[k]]);
    results[rest[k]] = first + static_cast<double>(found - thresholds.begin());
  }
  return {results};
}

/// Rates below this are drawn by inversion.
inline constexpr double smallRate = 16;
/// A chance too small for any uniform to tell.
inline constexpr double negligibleChance = 0x1p-64;

/// Hoermann's transformed rejection, PTRS (1993), for rates of at least 10. Its test takes the log of the
/// mass in Stirling's form, since k log(rate) - rate - log k! cancels at large rates.
HWY_NOINLINE inline void proposePoissons(Draws draws, Run rates, double* results) {
  const auto stage = draws.stage("transformed rejection");
  const auto propose = [](Pack u, Pack v, Pack rate) HWY_ATTR {
    const Pack b = mulAdd(sqrt(rate), 2.53, 0.931);
    const Pack a = mulAdd(b, 0.02483, -0.059);
    const Pack reach = 1.0 / (0.5 - abs(u - 0.5));
    const Pack k = hn::Floor(mulAdd(mulAdd(2.0 * a, reach, b), u - 0.5, rate + 0.43).raw);
    const Pack height = v * (1.1239 + 1.1328 / (b - 3.4)) / mulAdd(a * reach, reach, b);
    // Stirling's series needs a count of ten, so a smaller one is compared by way of the mass ten further on.
    const Mask isSmall = k < 10.0;
    const Pack n = k + zeroUnless(isSmall, 10.0);
    const Pack perRate = 1.0 / rate;
    Pack ratio = 1.0;
    for (int j = 1; j <= 10; ++j) ratio = ratio * ((k + j) * perRate);
    const Pack r = 1.0 / (n * n);
    const Pack series =
        mulAdd(mulAdd(mulAdd(mulAdd(1.0 / 1188, r, -1.0 / 1680), r, 1.0 / 1260), r, -1.0 / 360), r, 1.0 / 12);
    const Pack logMass = (n - rate) - n * (log1p((n - rate) * perRate) + series * r);
    const Mask accepted =
        k >= 0.0 && log(height * sqrt(2 * std::numbers::pi * n) / select(isSmall, ratio, 1.0)) <= logMass;
    return select(rate < 0x1p30, select(accepted, k, notANumber), infinity);
  };
  Tile tile;
  const Run first = uniforms(draws, results);
  mapInto(results, draws.count, propose, first, uniforms(draws, tile.values), rates);
}

HWY_NOINLINE inline Run poissons(Draws draws, Run rates, double* results) {
  if (allAtLeast(rates, draws.count, smallRate)) {
    proposePoissons(draws, rates, results);
  } else if (!rates.varies() && *rates.values < smallRate) {
    const auto stage = draws.stage("Poisson table");
    double cdf[96];
    std::size_t length = 0;
    double total = 0;
    for (double chance = std::exp(-*rates.values); chance > negligibleChance;
         chance *= *rates.values / static_cast<double>(length))
      cdf[length++] = total += chance;
    return invertTable(draws, {cdf, length}, 0, results);
  } else {
    const auto stage = draws.stage("inversion");
    const auto invert = [](Pack u, Pack rate) HWY_ATTR {
      const Mask isSmall = rate >= 0.0 && rate < smallRate;
      Pack chance = zeroUnless(isSmall, exp(-rate));
      Pack count;
      for (double k = 1;; ++k) {
        u = u - chance;
        const Mask goesOn = u > 0.0 && chance > negligibleChance;
        if (all(!goesOn)) return select(isSmall, count, notANumber);
        count = count + zeroUnless(goesOn, 1.0);
        chance = chance * (rate * (1 / k));
      }
    };
    mapInto(results, draws.count, invert, uniforms(draws, results), rates);
  }
  proposeAgain(draws, proposePoissons, rates, results);
  return {results};
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
