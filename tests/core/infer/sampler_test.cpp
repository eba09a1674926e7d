#include "core/infer/sampler.h"

#include <QTest>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numeric>

#include "core/base/error.h"
#include "tests/support/near.h"
#include "tests/support/quantiles.h"

namespace {
std::atomic<std::size_t> allocations = 0;
}

#ifdef CREDENCE_THREAD_SANITIZER
// Its operator new cannot be replaced, but calls this.
extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t /*size*/) {
  ++allocations;
}
#else
void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  return std::aligned_alloc(static_cast<std::size_t>(alignment), size);
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
#endif

namespace credence::infer {
namespace {

using Values = std::vector<double>;
using Density = std::function<double(std::span<const double>, std::span<double>)>;
using testing::Cdf;
using testing::normalCdf;

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

class Formula final : public Target {
public:
  Formula(std::size_t dimension, Density density) : dimension_(dimension), density_(std::move(density)) {}
  [[nodiscard]] std::size_t dimension() const override { return dimension_; }
  double logDensity(std::span<const double> point, std::span<double> gradient) override {
    ++calls;
    return density_(point, gradient);
  }

  std::uint64_t calls = 0;

private:
  std::size_t dimension_;
  Density density_;
};

Formula normals(const Values& scales) {
  return {scales.size(), [scales](std::span<const double> x, std::span<double> gradient) {
            double sum = 0;
            for (std::size_t i = 0; i < x.size(); ++i) {
              gradient[i] = -x[i] / (scales[i] * scales[i]);
              sum += 0.5 * gradient[i] * x[i];
            }
            return sum;
          }};
}

/// Independent parts with known distributions: two normals with correlation 0.9 and far apart scales, the
/// logarithm of an exponential, a logistic, and Student's t with 4 degrees of freedom.
double mixedDensity(std::span<const double> x, std::span<double> gradient) {
  const double a = (x[0] - 300) / 100;
  const double b = x[1] / 0.01;
  const double residual = (b - 0.9 * a) / 0.19;
  gradient[0] = (0.9 * residual - a) / 100;
  gradient[1] = -residual / 0.01;
  gradient[2] = 1 - std::exp(x[2]);
  gradient[3] = -std::tanh(x[3] / 2);
  gradient[4] = -5 * x[4] / (4 + x[4] * x[4]);
  return -0.5 * (a * a + 0.19 * residual * residual) + x[2] - std::exp(x[2]) -
         2 * std::log(std::cosh(x[3] / 2)) - 2.5 * std::log(4 + x[4] * x[4]);
}

std::vector<Cdf> mixedCdfs() {
  return {[](double x) { return normalCdf((x - 300) / 100); }, [](double x) { return normalCdf(x / 0.01); },
          [](double x) { return -std::expm1(-std::exp(x)); }, [](double x) { return 1 / (1 + std::exp(-x)); },
          [](double x) {
            const double s = x / std::sqrt(4 + x * x);
            return 0.5 + 0.75 * s * (1 - s * s / 3);
          }};
}

Sampler started(Target& target, const SamplerOptions& options, std::uint64_t seed = 1, double start = 0.5) {
  Sampler sampler(target, options, simd::Random(seed));
  CREDENCE_ASSERT(sampler.startAt(Values(target.dimension(), start)));
  return sampler;
}

Sampler warmedUp(Target& target, const SamplerOptions& options, std::uint64_t seed = 1) {
  Sampler sampler = started(target, options, seed);
  while (sampler.iterations() < options.warmup) sampler.step();
  return sampler;
}

std::string findWrongQuantile(Target& target, const SamplerOptions& options, const std::vector<Cdf>& cdfs) {
  constexpr std::size_t chains = 40;
  testing::QuantileCheck check(cdfs, chains);
  for (std::size_t chain = 0; chain < chains; ++chain) {
    Sampler sampler = warmedUp(target, options, chain);
    for (int draw = 0; draw < 2500; ++draw) {
      sampler.step();
      check.add(chain, sampler.point().position.values());
    }
  }
  return check.firstMismatch();
}

/// NUTS's rule for ending a trajectory, written plainly over a list of all its momenta.
class PlainTrajectory {
public:
  using Momenta = std::span<const Values>;

  static bool turnsAnywhere(Momenta momenta) {
    if (momenta.size() == 1) return false;
    const std::size_t half = momenta.size() / 2;
    return turnsAnywhere(momenta.first(half)) || turnsAnywhere(momenta.last(half)) || turns(momenta) ||
           turns(momenta.first(half + 1)) || turns(momenta.last(half + 1));
  }

private:
  static bool turns(Momenta momenta) {
    double atFirst = 0;
    double atLast = 0;
    for (const Values& momentum : momenta) {
      atFirst += std::inner_product(momentum.begin(), momentum.end(), momenta.front().begin(), 0.0);
      atLast += std::inner_product(momentum.begin(), momentum.end(), momenta.back().begin(), 0.0);
    }
    return atFirst <= 0 || atLast <= 0;
  }
};

/// Recovers a trajectory's momenta, in order of time, from the positions at which it evaluated independent
/// normals under the unit metric. `startMomentum` tells which way each step went.
std::vector<Values> momentaAlong(const Values& start, const Values& startMomentum, const Values& scales,
                                 double step, std::span<const Values> visited) {
  struct State {
    Values position;
    Values momentum;
  };
  const auto leapfrog = [&scales](State state, double h) {
    for (std::size_t i = 0; i < scales.size(); ++i) {
      state.momentum[i] -= h / 2 * state.position[i] / (scales[i] * scales[i]);
      state.position[i] += h * state.momentum[i];
      state.momentum[i] -= h / 2 * state.position[i] / (scales[i] * scales[i]);
    }
    return state;
  };
  const auto isAt = [](const State& state, const Values& position) {
    return std::ranges::equal(state.position, position,
                              [](double a, double b) { return std::abs(a - b) < 1e-9; });
  };
  State front{start, startMomentum};
  State back = front;
  std::vector<Values> momenta{startMomentum};
  for (const Values& position : visited) {
    const bool forwards = isAt(leapfrog(front, step), position);
    State& end = forwards ? front : back;
    end = leapfrog(end, forwards ? step : -step);
    CREDENCE_ASSERT(isAt(end, position));
    momenta.insert(forwards ? momenta.end() : momenta.begin(), end.momentum);
  }
  return momenta;
}

void addDiagonalAdaptations() {
  QTest::addColumn<AdaptationKind>("adaptation");
  QTest::newRow("fisher") << AdaptationKind::Fisher;
  QTest::newRow("stan") << AdaptationKind::Stan;
}

void addAdaptations() {
  addDiagonalAdaptations();
  QTest::newRow("auto") << AdaptationKind::Auto;
  QTest::newRow("low-rank") << AdaptationKind::LowRank;
  QTest::newRow("dense") << AdaptationKind::Dense;
}

/// Standard normals whose sum is pinned `tightness` times closer to zero.
Formula pinnedSum(std::size_t dimension, double tightness) {
  return {dimension, [=](std::span<const double> x, std::span<double> gradient) {
            const double pull = (tightness * tightness - 1) * std::reduce(x.begin(), x.end()) /
                                static_cast<double>(dimension);
            for (std::size_t i = 0; i < x.size(); ++i) gradient[i] = -x[i] - pull;
            return 0.5 * std::inner_product(x.begin(), x.end(), gradient.begin(), 0.0);
          }};
}

}  // namespace

class SamplerTest : public QObject {
  Q_OBJECT

private slots:
  void recoversQuantilesAndTails_data() { addAdaptations(); }
  void recoversQuantilesAndTails() {
    QFETCH(const AdaptationKind, adaptation);
    Formula target(5, mixedDensity);
    QCOMPARE(findWrongQuantile(target, {.warmup = 500, .adaptation = adaptation}, mixedCdfs()).c_str(), "");
  }

  void staysExactWithLargeEnergyErrors() {
    Formula target = normals({1, 3});
    const SamplerOptions options{.warmup = 50, .adaptation = AdaptationKind::None, .stepSize = 1.5};
    const std::vector<Cdf> cdfs{normalCdf, [](double x) { return normalCdf(x / 3); }};
    QCOMPARE(findWrongQuantile(target, options, cdfs).c_str(), "");
  }

  void careKeepsTheDistribution_data() {
    QTest::addColumn<double>("jump");
    QTest::addColumn<double>("leastTime");
    QTest::newRow("shorter steps") << 0.0 << 0.0;
    QTest::newRow("a jump that no step is short enough for") << 3.5 << 0.0;
    QTest::newRow("longer trajectories") << 0.0 << 8.0;
  }
  void careKeepsTheDistribution() {
    QFETCH(const double, jump);
    QFETCH(const double, leastTime);
    // The logarithm of an exponential, whose upper tail is too steep for these steps, and a normal with a
    // jump.
    Formula target(2, [jump](std::span<const double> x, std::span<double> gradient) {
      gradient[0] = 1 - std::exp(x[0]);
      gradient[1] = -x[1];
      return x[0] - std::exp(x[0]) - x[1] * x[1] / 2 - (x[1] > 0 ? jump : 0);
    });
    const double rest = std::exp(-jump);
    const auto jumping = [rest](double x) {
      return (normalCdf(std::min(x, 0.0)) + rest * std::max(normalCdf(x) - 0.5, 0.0)) / (0.5 + rest / 2);
    };
    constexpr std::size_t chains = 40;
    testing::QuantileCheck check({mixedCdfs()[2], jumping}, chains);
    Nuts nuts(target, 10);
    simd::Random random(1);
    Point point(2);
    point.logDensity = target.logDensity(point.position.values(), point.gradient.values());
    std::array<int, 2> divergences{};
    for (std::size_t draw = 0; draw < chains * 3000; ++draw) {
      const bool refines = draw >= 3000;
      const Transition transition = nuts.transition(point, Metric(2), 1.3, random, 1, {refines, leastTime});
      divergences.at(refines ? 1 : 0) += transition.divergent && draw < 6000 ? 1 : 0;
      check.add(draw / 3000, point.position.values());
    }
    QCOMPARE(check.firstMismatch().c_str(), "");
    QVERIFY(divergences[1] * 2 < divergences[0]);
  }

  void trajectoriesLengthenForAWideCoordinate() {
    // No linear metric suits a banana. Its long axis is normal, with a standard deviation of 1.
    Formula banana(20, [](std::span<const double> x, std::span<double> gradient) {
      double total = -x[0] * x[0] / 2;
      gradient[0] = -x[0];
      for (std::size_t i = 1; i < x.size(); ++i) {
        const double residual = x[i] - 2 * std::sin(x[0] + static_cast<double>(i));
        gradient[i] = -residual / 0.25;
        gradient[0] += residual / 0.25 * 2 * std::cos(x[0] + static_cast<double>(i));
        total -= residual * residual / 0.5;
      }
      return total;
    });
    const auto meanSquaredMove = [&](AdaptationKind adaptation) {
      Sampler sampler = warmedUp(banana, {.adaptation = adaptation});
      double sum = 0;
      for (int i = 0; i < 1000; ++i) {
        const double before = sampler.point().position[0];
        sampler.step();
        sum += std::pow(sampler.point().position[0] - before, 2);
      }
      return sum / 1000;
    };
    QVERIFY(meanSquaredMove(AdaptationKind::Auto) > 1.5 * meanSquaredMove(AdaptationKind::LowRank));
  }

  void aCoordinateWithTwoLevelsGetsItsOwnVariance() {
    // The last is an even mixture of standard normals at -2.5 and 2.5, whose gradients suggest about 2.8.
    constexpr std::size_t last = 199;
    Formula levels(last + 1, [](std::span<const double> x, std::span<double> gradient) {
      std::ranges::transform(x, gradient.begin(), std::negate());
      gradient[last] += 2.5 * std::tanh(2.5 * x[last]);
      return std::log(std::cosh(2.5 * x[last])) - std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 2;
    });
    const Sampler sampler = warmedUp(levels, {});
    VERIFY_NEAR(sampler.metric().variance(last) / 7.25, 1, 0.25, "two levels");
    VERIFY_NEAR(sampler.metric().variance(0), 1, 1e-6, "normal");
    QVERIFY(warmedUp(levels, {.adaptation = AdaptationKind::Fisher}).metric().variance(last) < 3.5);
  }

  void persistenceIsThatOfAnAutoregression() {
    simd::Random random(1);
    Persistence persistence;
    Values draw(2);
    for (int i = 0; i < 20'000; ++i) {
      draw = {100 + random.normal(), 0.8 * draw[1] + random.normal()};
      persistence.add(draw);
    }
    VERIFY_NEAR(persistence.slowest(), (1 + 0.8) / (1 - 0.8), 0.1, "draws for an effective one");
  }

  void forgetsAGradientThatWasNotFinite() {
    Formula box(2, [](std::span<const double> x, std::span<double> gradient) {
      const double squares = x[0] * x[0] + x[1] * x[1];
      for (const std::size_t i : {0, 1}) gradient[i] = squares < 100 ? -x[i] : notANumber;
      return -squares / 2;
    });
    Metric metric(2);
    metric.assign({{1, 1}, {2}, {0.6, 0.8}});
    simd::Random random(1);
    QVERIFY(Nuts(box, 5).searchStepSize(Point(2), metric, 1000, random) > 0.1);
  }

  void treatsRejectionAsDivergence_data() {
    QTest::addColumn<double>("value");
    QTest::addColumn<double>("slope");
    QTest::newRow("minus infinity") << -HUGE_VAL << 0.0;
    QTest::newRow("plus infinity") << HUGE_VAL << 0.0;
    QTest::newRow("NaN") << notANumber << 0.0;
    QTest::newRow("NaN gradient") << 0.0 << notANumber;
  }
  void treatsRejectionAsDivergence() {
    QFETCH(const double, value);
    QFETCH(const double, slope);
    Formula halfNormal(1, [=](std::span<const double> x, std::span<double> gradient) {
      gradient[0] = x[0] < 0 ? slope : -x[0];
      return x[0] < 0 ? value : -x[0] * x[0] / 2;
    });
    const SamplerOptions options{.warmup = 50, .adaptation = AdaptationKind::None, .stepSize = 0.3};
    QCOMPARE(findWrongQuantile(halfNormal, options, {[](double x) { return 2 * normalCdf(x) - 1; }}).c_str(),
             "");
    Sampler sampler(halfNormal, options, simd::Random(1));
    QVERIFY(!sampler.startAt(Values{-1}));
    QVERIFY(sampler.startAt(Values{1}));
    int divergences = 0;
    for (int i = 0; i < 100; ++i) divergences += sampler.step().divergent ? 1 : 0;
    QVERIFY(divergences > 10);
  }

  void endsTrajectoriesAtTheFirstUTurn() {
    checkUTurns({1, 1, 1, 1, 1, 1, 1, 1, 1}, 0.4);
    checkUTurns({0.3, 1, 2, 5, 0.5}, 0.2);
  }

  void heatLeadsOutOfAMinorMode() {
    // The mode at 0 has e^-30 of the mass, behind a barrier of 8. The other dimensions keep one long step
    // from hopping over it.
    Formula twoModes(8, [](std::span<const double> x, std::span<double> gradient) {
      const double minor = -30 - x[0] * x[0] / 2;
      const double major = -(x[0] - 12.7) * (x[0] - 12.7) / 2;
      gradient[0] = 12.7 / (1 + std::exp(minor - major)) - x[0];
      double total = std::max(minor, major) + std::log1p(std::exp(-std::abs(minor - major)));
      for (std::size_t i = 1; i < x.size(); ++i) {
        gradient[i] = -x[i];
        total -= x[i] * x[i] / 2;
      }
      return total;
    });
    const auto escapes = [&](Sampler::Heat heat) {
      int count = 0;
      for (std::uint64_t seed = 1; seed <= 20; ++seed) {
        Sampler sampler(twoModes, {}, simd::Random(seed));
        if (!sampler.startAt(Values(8, 0.5), heat)) return -1;
        while (sampler.iterations() < SamplerOptions().warmup) sampler.step();
        count += sampler.point().position[0] > 6 ? 1 : 0;
      }
      return count;
    };
    QVERIFY(escapes(Sampler::Heat::Followed) >= 15);
    QVERIFY(escapes(Sampler::Heat::Tried) >= 15);
    QVERIFY(escapes(Sampler::Heat::None) <= 6);
  }

  void divergencesInWarmupRaiseTheAcceptance() {
    const auto acceptanceOf = [](Formula target) {
      Sampler sampler = warmedUp(target, {});
      double total = 0;
      for (int i = 0; i < 2000; ++i) total += sampler.step().acceptance;
      return total / 2000;
    };
    const auto cutOff = [](double limit) {
      return Formula(6, [limit](std::span<const double> x, std::span<double> gradient) {
        double total = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
          gradient[i] = -x[i];
          total -= x[i] * x[i] / 2;
        }
        return x[0] < limit ? total : -HUGE_VAL;
      });
    };
    VERIFY_NEAR(acceptanceOf(cutOff(HUGE_VAL)), 0.82, 0.06, "with no divergence");
    VERIFY_NEAR(acceptanceOf(cutOff(2.3)), 0.95, 0.03, "with some");
  }

  void heatWidensANormalByItsSquareRoot() {
    Formula target = normals({1});
    Nuts nuts(target, 10);
    Point point(1);
    simd::Random random(1);
    constexpr int draws = 20000;
    double squares = 0;
    for (int i = 0; i < draws; ++i) {
      nuts.transition(point, Metric(1), 1.3, random, 3);
      squares += point.position[0] * point.position[0];
    }
    VERIFY_NEAR(squares / draws, 3, 0.06, "variance");
  }

  void learnsTheScales_data() { addDiagonalAdaptations(); }
  void learnsTheScales() {
    QFETCH(const AdaptationKind, adaptation);
    const Values scales{0.1, 1, 30, 1e3};
    Formula target = normals(scales);
    const Sampler sampler = warmedUp(target, {.adaptation = adaptation});
    const double tolerance = adaptation == AdaptationKind::Fisher ? 1e-9 : 0.3;
    for (std::size_t i = 0; i < scales.size(); ++i) {
      VERIFY_NEAR(sampler.metric().inverseMass(i) / (scales[i] * scales[i]), 1, tolerance, "variance");
    }
  }

  void choosesCorrelationsOnlyWhereThereAreSome() {
    for (const std::size_t dimension : {4, 40, 160}) {
      Formula independent = pinnedSum(dimension, 1);
      QCOMPARE(warmedUp(independent, {}).metric().rank(), 0U);
      Formula correlated = pinnedSum(dimension, 100);
      Sampler sampler = warmedUp(correlated, {});
      QVERIFY(sampler.metric().rank() > 0);
      double steps = 0;
      double squares = 0;
      for (int i = 0; i < 2000; ++i) {
        steps += static_cast<double>(sampler.step().steps) / 2000;
        const auto x = sampler.point().position.values();
        squares += std::pow(100 * std::reduce(x.begin(), x.end()), 2) / static_cast<double>(2000 * dimension);
      }
      Sampler diagonal = warmedUp(correlated, {.warmup = 300, .adaptation = AdaptationKind::Fisher});
      double diagonalSteps = 0;
      for (int i = 0; i < 100; ++i) diagonalSteps += static_cast<double>(diagonal.step().steps) / 100;
      QVERIFY2(steps < diagonalSteps / 3,
               qPrintable(QString("%1 against %2 steps").arg(steps).arg(diagonalSteps)));
      VERIFY_NEAR(squares, 1, 0.2, "variance of the sum");
    }
  }

  void findsADistantNarrowPosterior() {
    Formula target = normals({1e-8, 1e8});
    Sampler sampler = started(target, {.warmup = 200}, 1, 2);
    while (sampler.iterations() < 200) sampler.step();
    QVERIFY(std::abs(sampler.point().position[0]) < 5e-8);
    VERIFY_NEAR(sampler.metric().inverseMass(1), 1e16, 1e-6, "variance");
  }

  void updatesTheMetricWhereStanDoes() {
    const auto updates = [](std::size_t warmup) {
      Formula target = normals({2});
      Sampler sampler = started(target, {.warmup = warmup, .adaptation = AdaptationKind::Stan});
      std::vector<std::size_t> iterations;
      while (sampler.iterations() < warmup + 10) {
        const double before = sampler.metric().inverseMass(0);
        sampler.step();
        if (sampler.metric().inverseMass(0) != before) iterations.push_back(sampler.iterations());
      }
      return iterations;
    };
    QCOMPARE(updates(1000), (std::vector<std::size_t>{100, 150, 250, 450, 950}));
    QCOMPARE(updates(150), std::vector<std::size_t>{100});
    QCOMPARE(updates(100), std::vector<std::size_t>{90});
    QVERIFY(updates(19).empty());
  }

  void followsTheTargetAcceptance_data() { addAdaptations(); }
  void followsTheTargetAcceptance() {
    QFETCH(const AdaptationKind, adaptation);
    Formula target = normals(Values(30, 1));
    for (const double wanted : {0.6, 0.8, 0.97}) {
      Sampler sampler = warmedUp(target, {.adaptation = adaptation, .targetAcceptance = wanted});
      const double stepSize = sampler.stepSize();
      double acceptance = 0;
      for (int i = 0; i < 1000; ++i) acceptance += sampler.step().acceptance / 1000;
      VERIFY_NEAR(acceptance, wanted, (1 - wanted) / 2, "acceptance");
      QCOMPARE(sampler.stepSize(), stepSize);
    }
  }

  void reportsDepthEnergyAndGradients() {
    Formula target = normals({1, 1, 1});
    Sampler shallow = started(target, {.warmup = 0, .maxDepth = 3, .stepSize = 1e-3});
    const Transition cut = shallow.step();
    QVERIFY(cut.reachedMaxDepth && !cut.divergent);
    QCOMPARE(cut.depth, 3);
    QCOMPARE(cut.steps, 7);
    QCOMPARE(cut.stepSize, 1e-3);

    target.calls = 0;
    Sampler sampler = warmedUp(target, {});
    double kinetic = 0;
    for (int i = 0; i < 20000; ++i) {
      const Transition transition = sampler.step();
      QVERIFY(!transition.reachedMaxDepth);
      kinetic += (transition.energy + sampler.point().logDensity) / 20000;
    }
    VERIFY_NEAR(kinetic, 1.5, 0.03, "mean kinetic energy");
    QCOMPARE(sampler.gradients(), target.calls);
  }

  void survivesAFallInEnergyThatOverflowsTheWeights() {
    Formula target = normals({1});
    Sampler sampler = started(target, {.warmup = 0, .stepSize = 1}, 1, 1e4);
    for (int i = 0; i < 100; ++i) QVERIFY(std::isfinite(sampler.step().acceptance));
    QVERIFY(std::abs(sampler.point().position[0]) < 5);
  }

  void refusesAFlatDensity() {
    Formula flat(1, [](std::span<const double>, std::span<double> gradient) { return gradient[0] = 0; });
    QVERIFY_THROWS_EXCEPTION(Error, started(flat, {}).step());
  }

  void resumesExactlyFromAnyIteration_data() { addAdaptations(); }
  void resumesExactlyFromAnyIteration() {
    QFETCH(const AdaptationKind, adaptation);
    const SamplerOptions options{.warmup = 400, .adaptation = adaptation};
    Formula target(5, mixedDensity);
    Sampler unbroken(target, options, simd::Random(1));
    QVERIFY(unbroken.startAt(Values(5, 0.5), Sampler::Heat::Tried));
    std::string state;
    Archive::appendingTo(state)(unbroken);
    for (int i = 0; i < 450; ++i) {
      Sampler resumed(target, options, simd::Random(99));
      Archive archive = Archive::reading(state);
      archive(resumed);
      QVERIFY(archive.atEnd());
      QVERIFY(resumed.step().energy == unbroken.step().energy);
      QVERIFY(std::ranges::equal(resumed.point().position.values(), unbroken.point().position.values()));
      state.clear();
      Archive::appendingTo(state)(resumed);
    }
    state.pop_back();
    QVERIFY_THROWS_EXCEPTION(Error, Archive::reading(state)(unbroken));
  }

  void allocatesNothingWhileStepping_data() { addDiagonalAdaptations(); }
  void allocatesNothingWhileStepping() {
    QFETCH(const AdaptationKind, adaptation);
    Formula target(5, mixedDensity);
    const std::size_t beforeSampler = allocations;
    Sampler sampler = started(target, {.warmup = 300, .adaptation = adaptation});
    const std::size_t beforeSteps = allocations;
    for (int i = 0; i < 400; ++i) sampler.step();
    QCOMPARE(allocations.load(), beforeSteps);
    QVERIFY(beforeSteps > beforeSampler);
  }

private:
  static void checkUTurns(const Values& scales, double step) {
    Formula plain = normals(scales);
    std::vector<Values> visited;
    Formula recorded(scales.size(), [&](std::span<const double> x, std::span<double> gradient) {
      visited.emplace_back(x.begin(), x.end());
      return plain.logDensity(x, gradient);
    });
    Nuts nuts(recorded, 10);
    Point point(scales.size());
    simd::Random random(3);
    for (int iteration = 0; iteration < 300; ++iteration) {
      const Values start(point.position.values().begin(), point.position.values().end());
      Values momentum(scales.size());
      std::ranges::generate(momentum, [copy = random]() mutable { return copy.normal(); });
      visited.clear();
      const Transition transition = nuts.transition(point, Metric(scales.size()), step, random);
      const auto turnsWithin = [&](std::size_t steps) {
        return PlainTrajectory::turnsAnywhere(
            momentaAlong(start, momentum, scales, step, std::span(visited).first(steps)));
      };
      const std::size_t kept = (std::size_t{1} << transition.depth) - 1;
      QCOMPARE(static_cast<std::size_t>(transition.steps), visited.size());
      if (visited.size() == kept) {
        QVERIFY(turnsWithin(kept) && !turnsWithin(kept / 2));
        continue;
      }
      // The last subtree was thrown away, so its last steps must hold a U-turn of their own.
      QVERIFY(!turnsWithin(kept));
      const std::vector<Values> before =
          momentaAlong(start, momentum, scales, step, std::span(visited).first(kept));
      const std::vector<Values> all = momentaAlong(start, momentum, scales, step, visited);
      const std::size_t length = std::size_t{1} << std::countr_zero(visited.size() - kept);
      QVERIFY(PlainTrajectory::turnsAnywhere(all.front() == before.front() ? std::span(all).last(length)
                                                                           : std::span(all).first(length)));
    }
  }
};

}  // namespace credence::infer

QTEST_APPLESS_MAIN(credence::infer::SamplerTest)
#include "sampler_test.moc"
