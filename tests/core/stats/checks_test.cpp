// The statistics of predictive checks, against closed forms and R's recorded answers.

#include <QTest>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/simd/random.h"
#include "core/simd/special.h"
#include "core/stats/discrete_checks.h"
#include "core/stats/ecdf.h"
#include "core/stats/pointwise_checks.h"
#include "core/stats/test_statistics.h"
#include "tests/support/near.h"

using namespace credence;
using namespace credence::stats;
using Values = std::vector<double>;

namespace {

/// One chain, whose values `value(draw, element)` gives.
template <class Value>
Replicated replicatedOf(const Values& observed, std::size_t draws, Value value) {
  Values rows;
  for (std::size_t i = 0; i < draws * observed.size(); ++i)
    rows.push_back(value(i / observed.size(), i % observed.size()));
  return {
      "y",
      observationsOf(observed),
      {.dimensions = {{.size = observed.size()}}, .source = trace::drawsInMemory({rows}, observed.size())},
      {{0, 0, draws}}};
}

bool areNear(const Values& actual, const Values& expected) {
  return std::ranges::equal(actual, expected,
                            [](double a, double b) { return testing::isNear(a, b, 1e-12); });
}

}  // namespace

class ChecksTest : public QObject {
  Q_OBJECT

private slots:
  void statisticsAndTheirTails() {
    const PredictiveCheck check{
        .observed = {0, 0, 1, 7},
        .replicates = {{0, 1, 1, 2}, {7, 1, 0, 0}, {9, 9, 9, 9}, {1, 1, 1, 2}, {NAN, 0, 0, 0}}};
    for (const auto& [id, value, p] : {std::tuple("mean", 2.0, 0.375),
                                       {"sd", std::sqrt(34 / 3.0), 0.125},
                                       {"median", 0.5, 0.875},
                                       {"min", 0.0, 0.75},
                                       {"max", 7.0, 0.375},
                                       {"zeros", 2.0, 0.125},
                                       {"skewness", 27 / std::pow(8.5, 1.5), 0.5}}) {
      const StatisticCheck result = checkStatistic(check, *findTestStatistic(id));
      VERIFY_NEAR(result.observed, value, 1e-12, id);
      VERIFY_NEAR(result.p, p, 1e-12, id);
    }
  }

  void censoredValuesAreBounds() {
    const Values values{3, 1, 2, 2, 5};
    QVERIFY(areNear(ecdfOf(values).y, {0.2, 0.6, 0.8, 1}));
    std::vector seen{Seen::Value, Seen::Value, Seen::LowerBound, Seen::Value, Seen::LowerBound};
    // Survival falls by 1/5, 1/4 and 1/2.
    QVERIFY(areNear(ecdfOf(values, seen).y, {0.2, 0.4, 0.7, 0.7}));
    seen[1] = Seen::UpperBound;
    QVERIFY_THROWS_EXCEPTION(Error, ecdfOf(values, seen));
    seen[2] = Seen::UpperBound;
    seen[4] = Seen::Value;
    // From the top it falls by 1/5, 1/4 and 1/3.
    const Ecdf left = ecdfOf(values, seen);
    QVERIFY(left.x == (Values{1, 2, 3, 5}) && areNear(left.y, {0.4, 0.6, 0.8, 1}) &&
            std::abs(left.before - 0.4) < 1e-12);
  }

  void bandsAreBayesplots() {
    // ecdf_intervals(adjust_gamma(N, K = min(N, 100), prob = 0.95)) at 0.1, 0.3, 0.5 and 0.9.
    for (const auto& [count, lower, upper] : {std::tuple(20U, Values{0, 1, 5, 14}, Values{6, 11, 15, 20}),
                                              {100U, {3, 17, 36, 81}, {19, 44, 64, 97}}}) {
      const UniformityCheck check = checkUniformity(Values(count, 0.5), 0.95);
      QVERIFY(!check.staysInside());
      for (std::size_t i = 0; i < 4; ++i) {
        const std::size_t step = (check.x.size() - 1) * std::array{1U, 3U, 5U, 9U}[i] / 10;
        VERIFY_NEAR((check.lower[step] + check.x[step]) * count, lower[i], 1e-9, "lower");
        VERIFY_NEAR((check.upper[step] + check.x[step]) * count, upper[i], 1e-9, "upper");
      }
    }
  }

  void oneUniformSampleInTwentyLeavesTheBand() {
    const UniformityCheck band = checkUniformity(Values(300, 0.5), 0.95);
    simd::Random random(2);
    double alarms = 0;
    for (int trial = 0; trial < 20000; ++trial) {
      std::array<int, 100> counts{};
      for (int i = 0; i < 300; ++i) ++counts.at(static_cast<std::size_t>(100 * random.uniform()));
      std::partial_sum(counts.begin(), counts.end(), counts.begin());
      UniformityCheck check = band;
      for (std::size_t i = 1; i <= 100; ++i) check.difference[i] = counts.at(i - 1) / 300.0 - check.x[i];
      alarms += check.staysInside() ? 0 : 1;
    }
    VERIFY_NEAR(alarms / 20000, 0.05, 0.004, "alarms");
  }

  void looPitIsThatOfTheOthers() {
    // With a flat prior on the mean of unit normals, the others predict N(their mean, 1 + 1 / their count).
    const Values y{-1.2, 0.3, 0.1, 1.9, -0.4, 0.8};
    const double sum = std::reduce(y.begin(), y.end());
    simd::Random random(3);
    Values mu(40000);
    std::ranges::generate(mu, [&] { return sum / 6 + random.normal() / std::sqrt(6); });
    const Replicated drawn =
        replicatedOf(y, mu.size(), [&](std::size_t draw, std::size_t) { return mu[draw] + random.normal(); });
    const Replicated terms = replicatedOf(
        y, mu.size(), [&](std::size_t draw, std::size_t i) { return -std::pow(y[i] - mu[draw], 2) / 2; });
    const LooPit loo = looPit(drawn, terms.simulated, std::array<std::size_t, 6>{0, 1, 2, 3, 4, 5});
    const std::vector<Predicted> predicted = predictEach(drawn, {});
    for (std::size_t i = 0; i < y.size(); ++i) {
      VERIFY_NEAR(loo.pit[i], simd::normalCdf((y[i] - (sum - y[i]) / 5) / std::sqrt(1.2)), 0.008, "left out");
      VERIFY_NEAR(predicted[i].pit, simd::normalCdf((y[i] - sum / 6) / std::sqrt(7 / 6.0)), 0.008, "kept");
      VERIFY_NEAR(predicted[i].spread.chosen.upper, sum / 6 + 1.6448536 * std::sqrt(7 / 6.0), 0.02,
                  "interval");
    }
  }

  void tiesAndBoundsKeepThePitUniform() {
    simd::Random random(5);
    const auto draw = [&](std::size_t = 0, std::size_t = 0) {
      return std::floor(-2 * std::log(random.uniform()));
    };
    Values y(600);
    std::ranges::generate(y, draw);
    Replicated drawn = replicatedOf(y, 200, draw);
    const auto isUniform = [&] {
      Values pit;
      for (const Predicted& one : predictEach(drawn, {})) pit.push_back(one.pit);
      return checkUniformity(pit, 0.99).staysInside();
    };
    QVERIFY(isUniform());
    for (Observation& one : drawn.observations) {
      if (one.value > 2) one = {one.element, 2, Seen::LowerBound};
      if (one.value < 2) one = {one.element, 1, Seen::UpperBound};
    }
    QVERIFY(isUniform());
    for (Observation& one : drawn.observations) one.seen = Seen::Value;
    QVERIFY(!isUniform());
  }

  void zerosKeepABinOfTheirOwn() {
    Values counts(100, 0);
    std::iota(counts.begin() + 20, counts.end(), 1);
    counts.back() = 5000;
    const Rootogram result = rootogramOf({.observed = counts, .replicates = {Values(100, 2)}}, {});
    QVERIFY(result.firsts[1] == 1 && result.firsts[2] == 3 && result.firsts.back() == 79);
    QVERIFY(result.observed[0] == 20 && result.observed[1] == 2 && result.observed.back() == 2);
    QVERIFY(result.simulated[0].median == 0 && result.simulated[1].median == 100);
  }

  void farCountsGoByMagnitude() {
    const Values far{0, 1, 2, 3, 9, 10, 29, 30, 1000, 2999, 3000};
    const auto steps = byMagnitude({.observed = {0, 5}, .replicates = {far}});
    QCOMPARE(steps.value().replicates[0], (Values{0, 1, 1, 2, 2, 3, 3, 4, 7, 7, 8}));
    QCOMPARE(leastOfMagnitude(8), 3000.0);
    QVERIFY(!byMagnitude({.observed = {0, 2000}, .replicates = {far}}));
  }

  void calibrationIsIsotonicRegression() {
    // R's isoreg, with the observations in reverse.
    const PredictiveCheck check{.observed = {1, 1, 0, 1, 0, 0, 1, 0},
                                .replicates = {{1, 1, 1, 1, 1, 1, 0, 0}}};
    const Calibration result = calibrationOf(check, Values{0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1}, {});
    QVERIFY(areNear(result.observed, {0, 1 / 3.0, 1 / 3.0, 1 / 3.0, 0.5, 0.5, 1, 1}));
    QVERIFY(result.simulated[1].median == 0 && result.simulated[2].median == 1);
    QVERIFY(areNear(calibrationOf(check, Values{0.6, 0.6, 0.6, 0.6, 0.2, 0.2, 0.2, 0.2}, {}).observed,
                    {0.25, 0.75}));
  }

  void onlyFunctionsOfXAreCurves() {
    simd::Random random(7);
    const auto follows = [&](double grid, auto mean) {
      Values x;
      std::vector<Predicted> predicted;
      std::vector<std::vector<std::size_t>> groups(1);
      for (std::size_t i = 0; i < 80; ++i) {
        const double value = mean(x.emplace_back(std::round(10 * random.uniform() / grid) * grid));
        predicted.push_back({.examples = {value, 2 * value, -value}});
        groups[0].push_back(i);
      }
      return followsCurves(predicted, x, groups);
    };
    for (const double grid : {1e-9, 1.0}) {
      QVERIFY(follows(grid, [](double x) { return 1e6 + 0.3 * x; }));
      QVERIFY(follows(grid, [](double x) { return 1 / (1 + std::exp(5 - x)); }));
      QVERIFY(follows(grid, [](double x) { return std::sin(x / 2); }));
      QVERIFY(!follows(grid, [&](double x) { return x + 0.05 * random.normal(); }));
      QVERIFY(!follows(grid, [&](double x) { return std::sin(x) + (random.uniform() < 0.05 ? 1 : 0); }));
    }
  }
};

QTEST_APPLESS_MAIN(ChecksTest)
#include "checks_test.moc"
