// The time at which a diffusion first reaches its lower boundary (Navarro and Fuss, 2009).

#include "core/simd/special/functions.h"
#include "core/simd/special/integral.h"

namespace credence::simd {
namespace {

using dual::differentiate;
using dual::logIntegral;
using std::numbers::pi;

/// By images for short times and by Fourier modes for long ones. Each drops terms below exp(-40).
template <class D>
D logPassage(const D& time, const D& start) {
  if (!(time > 0 && start >= 0 && start <= 1)) return notANumber;
  if (time < 0.3) {
    D sum = start;
    for (const double k : {-1.0, 1.0, -2.0, 2.0})
      sum = sum + (start + 2 * k) * exp(-2 * k * (start + k) / time);
    return log(sum) - 0.5 * start * start / time - 1.5 * log(time) - logSqrtTwoPi;
  }
  D sum = sin(pi * start);
  for (const double k : {2.0, 3.0, 4.0, 5.0})
    sum = sum + k * sin(k * pi * start) * exp(-(k * k - 1) * pi * pi / 2 * time);
  return log(pi * sum) - pi * pi / 2 * time;
}

enum class Part { Density, Cdf, Ccdf };

template <class D>
struct Diffusion {
  D separation;
  D start;
  D drift;
  D driftSpread;
  D startSpread;
  D delaySpread;

  /// The normal drift integrates out in closed form.
  [[nodiscard]] D logDensityFrom(const D& share, const D& time) const {
    const D distance = separation * share;
    const D variance = driftSpread * driftSpread;
    const D stretch = variance * time + 1.0;
    return logPassage(time / (separation * separation), share) - 2.0 * log(separation) - 0.5 * log(stretch) +
           0.5 * (distance * (variance * distance - 2.0 * drift) - drift * drift * time) / stretch;
  }

  [[nodiscard]] D logDensity(const D& time) const {
    if (startSpread.value == 0) return logDensityFrom(start, time);
    return logIntegral<D>([&](const D& u) { return logDensityFrom(start + u * startSpread, time); }, -0.5,
                          0.5);
  }

  /// The log integral of the density times `logWeight`, in log time. It leaves out early and late times at
  /// which the density is negligible.
  template <class Weight>
  [[nodiscard]] D logMass(D from, D to, Weight logWeight) const {
    const double unit = separation.value * separation.value;
    if (to.value == infinity) to = std::max(from.value, 0.0) + 12 * unit;
    if (to <= 0) return -infinity;
    const double nearest = separation.value * (start.value - startSpread.value / 2);
    const double speed = std::abs(drift.value) + 10 * driftSpread.value;
    const double arrival = std::min({to.value, nearest * nearest, nearest / speed});
    const double earliest = 1 / (1 / arrival + (100 + 3 * speed * nearest) / (nearest * nearest));
    if (from < earliest) from = earliest;
    const auto logIntegrand = [&](const D& logTime) {
      const D time = exp(logTime);
      return logDensity(time) + logTime + logWeight(time);
    };
    return logIntegral(logIntegrand, log(from), log(to));
  }

  [[nodiscard]] D logOf(Part part, const D& time) const {
    if (!(time > 0 && time < infinity && separation > 0 && delaySpread >= 0 && startSpread >= 0 &&
          start - 0.5 * startSpread > 0 && start + 0.5 * startSpread < 1 && std::isfinite(drift.value)))
      return notANumber;
    const auto plain = [](const D&) { return D(0); };
    if (delaySpread < 1e-9 * time) {
      const D middle = time - 0.5 * delaySpread;
      if (part == Part::Density) return logDensity(middle);
      return part == Part::Cdf ? logMass(0, middle, plain) : logMass(middle, infinity, plain);
    }
    const D early = time - delaySpread;
    if (part == Part::Density) return logMass(early, time, plain) - log(delaySpread);
    // A passage between the two times counts by the chance that the delay puts it on the wanted side.
    const auto chance = [&](const D& at) {
      return log(abs(at - (part == Part::Cdf ? time : early)) / delaySpread);
    };
    return logAddExp(logMass(early, time, chance),
                     part == Part::Cdf ? logMass(0, early, plain) : logMass(time, infinity, plain));
  }
};

template <class... Numbers>
double logWiener(Part part, double* slopes, Numbers... arguments) {
  const auto function = [part](auto time, auto... parameters) {
    return Diffusion<decltype(time)>{parameters...}.logOf(part, time);
  };
  return differentiate(slopes, function, arguments...);
}

}  // namespace

double logPassageDensity(double time, double start, double* slopes) {
  return differentiate(
      slopes, [](auto... at) { return logPassage(at...); }, time, start);
}

double logWienerDensity(double time, double separation, double start, double drift, double driftSpread,
                        double startSpread, double delaySpread, double* slopes) {
  return logWiener(Part::Density, slopes, time, separation, start, drift, driftSpread, startSpread,
                   delaySpread);
}

double logWienerCdf(double time, double separation, double start, double drift, double driftSpread,
                    double startSpread, double delaySpread, double* slopes) {
  return logWiener(Part::Cdf, slopes, time, separation, start, drift, driftSpread, startSpread, delaySpread);
}

double logWienerCcdf(double time, double separation, double start, double drift, double driftSpread,
                     double startSpread, double delaySpread, double* slopes) {
  return logWiener(Part::Ccdf, slopes, time, separation, start, drift, driftSpread, startSpread, delaySpread);
}

}  // namespace credence::simd
