#include "core/simd/variates.h"

#include <cmath>

namespace credence::simd {
namespace {

/// Below this mean, counting events one by one is quicker than splitting.
constexpr double smallMean = 16;

// Marsaglia and Tsang (2000), for shape >= 1.
double drawLargeGamma(Random& random, double shape) {
  const double offset = shape - 1.0 / 3;
  const double scale = 1 / std::sqrt(9 * offset);
  while (true) {
    const double x = random.normal();
    const double step = scale * x;
    if (step <= -1) continue;
    const double excess = step * (3 + step * (3 + step));
    const double u = random.uniform();
    if (u < 1 - 0.0331 * x * x * x * x ||
        std::log(u) < 0.5 * x * x + offset * (3 * std::log1p(step) - excess))
      return offset * (1 + step) * (1 + step) * (1 + step);
  }
}

}  // namespace

double drawExponential(Random& random) {
  return -std::log(random.uniform());
}

double drawLogGamma(Random& random, double shape) {
  if (shape >= 1) return std::log(drawLargeGamma(random, shape));
  const double raised = std::log(drawLargeGamma(random, shape + 1));
  return raised - drawExponential(random) / shape;
}

double drawGamma(Random& random, double shape) {
  return shape >= 1 ? drawLargeGamma(random, shape) : std::exp(drawLogGamma(random, shape));
}

double drawBeta(Random& random, double a, double b) {
  const double first = drawLogGamma(random, a);
  return 1 / (1 + std::exp(drawLogGamma(random, b) - first));
}

// Skips ahead by the gamma-distributed time of a later event (Ahrens and Dieter, 1974).
double drawPoisson(Random& random, double rate) {
  double count = 0;
  while (rate > smallMean) {
    const double events = std::floor(rate * 7 / 8);
    const double time = drawLargeGamma(random, events);
    if (time > rate) return count + drawBinomial(random, events - 1, rate / time);
    count += events;
    rate -= time;
  }
  const double limit = std::exp(-rate);
  double product = random.uniform();
  while (product > limit) {
    ++count;
    product *= random.uniform();
  }
  return count;
}

// Halves the trials at the beta-distributed median of their uniforms (Devroye, 1986, X.4.3).
double drawBinomial(Random& random, double trials, double chance) {
  double count = 0;
  while (trials > smallMean && chance > 0 && chance < 1) {
    const double rank = std::floor((trials + 1) / 2);
    const double below = drawLargeGamma(random, rank);
    const double median = below / (below + drawLargeGamma(random, trials + 1 - rank));
    if (median <= chance) {
      count += rank;
      trials -= rank;
      chance = (chance - median) / (1 - median);
    } else {
      trials = rank - 1;
      chance /= median;
    }
  }
  if (chance <= 0 || chance >= 1) return chance <= 0 ? count : count + trials;
  for (int left = static_cast<int>(trials); left > 0; --left) count += random.uniform() < chance ? 1 : 0;
  return count;
}

}  // namespace credence::simd
