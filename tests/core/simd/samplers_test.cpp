#include "core/simd/samplers.h"

#include <QTest>
#include <bit>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <numbers>
#include <numeric>
#include <set>

#include "core/simd/lanes.h"
#include "core/simd/variates.h"
#include "core/stanlib/distributions/distribution.h"
#include "tests/support/near.h"
#include "tests/support/quantiles.h"

using namespace credence;
using namespace credence::simd;
using testing::Cdf;

namespace {

using Numbers = std::vector<double>;
using Doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
constexpr double pi = std::numbers::pi;

double gammaCdf(double shape, double x) {
  if (x > 100 * shape + 1000) return 1;
  return x <= shape * shape * 1e-300 || x < shape / 100 - 10 ? 0 : boost::math::gamma_p(shape, x);
}

double betaCdf(double a, double b, double x) {
  return x <= 0 ? 0 : x >= 1 ? 1 : boost::math::ibeta(a, b, x, Doubles());
}

double poissonCdf(double rate, double x) {
  if (x < 0) return 0;
  // At such a rate the normal law is off by under 1e-5.
  if (rate > 1e8) return testing::normalCdf((std::floor(x) + 0.5 - rate) / std::sqrt(rate));
  return x > 100 * rate + 1000 ? 1 : 1 - gammaCdf(std::floor(x) + 1, rate);
}

double negativeBinomialCdf(double mean, double size, double x) {
  return x < 0 ? 0 : x > 1e9 ? 1 : betaCdf(size, std::floor(x) + 1, size / (size + mean));
}

double studentCdf(double freedom, double t) {
  const double tail = betaCdf(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2;
  return t < 0 ? tail : 1 - tail;
}

double bernoulliCdf(double chance, double x) {
  return x < 0 ? 0 : x < 1 ? 1 - chance : 1;
}

struct Law {
  std::string name;
  std::vector<Numbers> parameterSets;
  double (*cdf)(const double* p, double x);

  [[nodiscard]] Cdf at(const Numbers& parameters) const {
    return [this, parameters](double x) { return cdf(parameters.data(), x); };
  }
};

// The sets of each law lie on both sides of every switch between methods.
const std::vector<Law> laws{
    {"bernoulli", {{0.3}, {0.9995}}, [](auto p, double x) { return bernoulliCdf(p[0], x); }},
    {"bernoulli_logit",
     {{0.4}, {-6}},
     [](auto p, double x) { return bernoulliCdf(1 / (1 + std::exp(-p[0])), x); }},
    {"beta", {{2.4, 3.2}, {0.5, 0.5}, {0.05, 300}}, [](auto p, double x) { return betaCdf(p[0], p[1], x); }},
    {"cauchy",
     {{0.5, 1.2}, {-3, 40}},
     [](auto p, double x) { return 0.5 + std::atan((x - p[0]) / p[1]) / pi; }},
    {"chi_square", {{3}, {0.5}}, [](auto p, double x) { return gammaCdf(p[0] / 2, x / 2); }},
    {"double_exponential",
     {{0.5, 1.2}},
     [](auto p, double x) {
       return x < p[0] ? std::exp((x - p[0]) / p[1]) / 2 : 1 - std::exp((p[0] - x) / p[1]) / 2;
     }},
    {"exponential", {{5.5}, {1e-9}}, [](auto p, double x) { return x < 0 ? 0 : -std::expm1(-p[0] * x); }},
    {"gamma",
     {{2.4, 3.2}, {1, 1}, {0.99, 2}, {0.02, 1}, {1e4, 0.1}},
     [](auto p, double x) { return gammaCdf(p[0], x * p[1]); }},
    {"gumbel", {{0.5, 1.2}}, [](auto p, double x) { return std::exp(-std::exp((p[0] - x) / p[1])); }},
    {"half_cauchy", {{1.2}}, [](auto p, double x) { return x < 0 ? 0 : 2 * std::atan(x / p[0]) / pi; }},
    {"half_normal",
     {{1.2}},
     [](auto p, double x) { return x < 0 ? 0 : 2 * testing::normalCdf(x / p[0]) - 1; }},
    {"inv_gamma",
     {{2.4, 3.2}, {0.3, 1}},
     [](auto p, double x) { return x <= 0 ? 0 : 1 - gammaCdf(p[0], p[1] / x); }},
    {"logistic", {{0.5, 1.2}}, [](auto p, double x) { return 1 / (1 + std::exp((p[0] - x) / p[1])); }},
    {"lognormal",
     {{0.5, 1.2}, {-20, 30}},
     [](auto p, double x) { return x <= 0 ? 0 : testing::normalCdf((std::log(x) - p[0]) / p[1]); }},
    {"neg_binomial", {{3, 0.25}}, [](auto p, double x) { return negativeBinomialCdf(p[0] / p[1], p[0], x); }},
    {"neg_binomial_2",
     {{12, 2.5}, {300, 0.4}},
     [](auto p, double x) { return negativeBinomialCdf(p[0], p[1], x); }},
    {"neg_binomial_2_log",
     {{2, 5}, {0, 50}},
     [](auto p, double x) { return negativeBinomialCdf(std::exp(p[0]), p[1], x); }},
    {"normal",
     {{0.5, 1.2}, {-1e6, 1e-3}},
     [](auto p, double x) { return testing::normalCdf((x - p[0]) / p[1]); }},
    {"pareto", {{2, 0.7}}, [](auto p, double x) { return x < p[0] ? 0 : 1 - std::pow(p[0] / x, p[1]); }},
    {"poisson",
     {{5.5}, {0.01}, {15.9}, {16}, {700}, {1e9}},
     [](auto p, double x) { return poissonCdf(p[0], x); }},
    {"poisson_log", {{1}, {4}}, [](auto p, double x) { return poissonCdf(std::exp(p[0]), x); }},
    {"std_normal", {{}}, [](auto /*p*/, double x) { return testing::normalCdf(x); }},
    {"student_t",
     {{4, 0.5, 1.2}, {0.3, 0, 1}},
     [](auto p, double x) { return studentCdf(p[0], (x - p[1]) / p[2]); }},
    {"uniform",
     {{0, 4}, {-1e308, 1.5e308}},
     [](auto p, double x) { return std::clamp((x / 2 - p[0] / 2) / (p[1] / 2 - p[0] / 2), 0.0, 1.0); }},
    {"weibull",
     {{1.7, 2}, {0.2, 1}},
     [](auto p, double x) { return x < 0 ? 0 : -std::expm1(-std::pow(x / p[1], p[0])); }},
};

BatchSampler samplerOf(std::string_view name) {
  if (const stanlib::Distribution* distribution = stanlib::findDistribution(name))
    return distribution->batchSampler();
  if (name == "dirichlet") return batchSamplers().dirichlet;
  return name == "categorical" ? batchSamplers().categorical : batchSamplers().oneHotCategorical;
}

/// Draws by element. Draw i takes the parameter set i mod their number.
std::vector<Numbers> drawColumns(std::string_view name, const std::vector<Numbers>& sets, std::size_t count,
                                 LaneRandom random, std::size_t width) {
  const bool varies = sets.size() > 1;
  std::vector<Numbers> columns(sets[0].size(), Numbers(varies ? padded(count) : 1));
  std::vector<BatchParameter> parameters;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (std::size_t i = 0; i < columns[k].size(); ++i) columns[k][i] = sets[i % sets.size()][k];
    parameters.push_back({columns[k].data(), varies});
  }
  constexpr double untouched = -77;
  Numbers values(width * padded(count) + 1, untouched);
  samplerOf(name)(random, parameters, {values.data(), count, padded(count)});
  if (values.back() != untouched) throw std::logic_error("a sampler wrote past its batch");
  std::vector<Numbers> draws;
  for (std::size_t k = 0; k < width; ++k)
    draws.emplace_back(&values[k * padded(count)], &values[k * padded(count) + count]);
  return draws;
}

Numbers draw(std::string_view name, const std::vector<Numbers>& sets, std::size_t count, LaneRandom random) {
  return drawColumns(name, sets, count, random, 1)[0];
}

/// Intervals that end at quantiles of a law, with their chances.
struct Bins {
  Numbers ends;
  Numbers chances;

  Bins(const Cdf& cdf, const Numbers& levels) {
    // Bisects over the doubles in their order, so that any scale is found.
    const auto number = [](std::int64_t rank) {
      return std::copysign(std::bit_cast<double>(std::abs(rank)), rank);
    };
    double reached = 0;
    for (const double level : levels) {
      auto above = std::bit_cast<std::int64_t>(std::numeric_limits<double>::max());
      for (std::int64_t below = -above; below + 1 < above;) {
        const std::int64_t middle = std::midpoint(below, above);
        (cdf(number(middle)) >= level ? above : below) = middle;
      }
      const double share = cdf(number(above));
      if (share <= reached || share > 1 - levels.front() / 2) continue;
      ends.push_back(number(above));
      chances.push_back(share - std::exchange(reached, share));
    }
    chances.push_back(1 - reached);
  }

  [[nodiscard]] std::size_t of(double x) const {
    const double* end = ends.data();
    std::size_t first = 0;
    for (std::size_t last = ends.size(); first < last;) {
      const std::size_t middle = (first + last) / 2;
      if (x <= end[middle]) {
        last = middle;
      } else {
        first = middle + 1;
      }
    }
    return first;
  }
};

/// Pearson's test at a level of 1e-6, and no cell off by over 5.5 standard errors. Empty if they pass.
std::string misfit(const Numbers& counts, const Numbers& chances) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  double statistic = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double expected = total * chances[i];
    const double error = (counts[i] - expected) / std::sqrt(expected);
    if (!(std::abs(error) < 5.5))
      return QString("cell %1 has %2, not %3").arg(i).arg(counts[i]).arg(expected).toStdString();
    statistic += error * error;
  }
  if (counts.size() < 2) return "one cell tests nothing";
  const bool fits = gammaCdf(static_cast<double>(counts.size() - 1) / 2, statistic / 2) < 1 - 1e-6;
  return fits ? "" : "chi square is " + std::to_string(statistic);
}

const Numbers fitLevels{2e-4, 1e-3, 0.01, 0.03, 0.1,  0.2,  0.3,   0.4,     0.5,
                        0.6,  0.7,  0.8,  0.9,  0.97, 0.99, 0.999, 1 - 2e-4};
constexpr std::size_t fitDraws = 150001;

std::string misfit(const Numbers& draws, const Cdf& cdf, std::size_t first = 0, std::size_t step = 1,
                   const Numbers& levels = fitLevels) {
  const Bins bins(cdf, levels);
  Numbers counts(bins.chances.size());
  for (const double *x = &draws[first], *end = draws.data() + draws.size(); x < end; x += step) {
    if (*x != *x) return "a draw is NaN";
    ++counts[bins.of(*x)];
  }
  return misfit(counts, bins.chances);
}

/// Whether pairs of draws fall into the grid of their bins as independent ones would. Pairs are a prime
/// number apart, so that they visit every lane and none shares a draw with another.
std::string dependence(const Bins& bins, const Numbers& first, const Numbers& second, std::size_t lag) {
  Numbers chances;
  for (const double row : bins.chances) {
    for (const double column : bins.chances) chances.push_back(row * column);
  }
  Numbers counts(chances.size());
  for (std::size_t i = 0; i + lag < first.size(); i += 5)
    ++counts[bins.of(first[i]) * bins.chances.size() + bins.of(second[i + lag])];
  return misfit(counts, chances);
}

}  // namespace

#define VERIFY_FIT(problem, context)                                        \
  do {                                                                      \
    const std::string found = (problem);                                    \
    QVERIFY2(found.empty(), (std::string(context) + ": " + found).c_str()); \
  } while (false)

class SamplersTest : public QObject {
  Q_OBJECT

private slots:
  void streamFollowsTheGeneratorsDefinition() {
    // By hand: rotl(1 + 4, 23) + 1, and after one step rotl(7 + rotl(6, 45), 23) + 7.
    Random random(Random::State{1, 2, 3, 4});
    QCOMPARE(random.bits(), 41943041U);
    QCOMPARE(random.bits(), 58720359U);
  }

  void eachLaneIsAScalarStream() {
    const LaneRandom random(7, 3);
    const Numbers draws = draw("uniform", {{0, 1}}, 1203, random);
    for (std::size_t lane = 0; lane < LaneRandom::lanes; ++lane) {
      Random scalar = random.lane(lane);
      for (std::size_t i = lane; i < draws.size(); i += LaneRandom::lanes)
        QVERIFY(draws[i] == scalar.uniform());
    }
  }

  /// Recorded with four lanes. Stored runs resume, so a stream must not change, with the width or otherwise.
  void streamsAreTheSameAtEveryWidth() {
    const std::tuple<const char*, std::size_t, double> recorded[] = {
        {"normal", 2, 1074651.940021117},
        {"gamma", 2, 41252.633411169038},
        {"student_t", 3, 15054583.280140387},
        {"neg_binomial_2", 2, 1257417},
    };
    const Numbers numbers{2.5, 30, 1.5};
    const std::vector<BatchParameter> parameters{{&numbers[0]}, {&numbers[1]}, {&numbers[2]}};
    for (const auto& [name, arity, expected] : recorded) {
      LaneRandom random(7);
      double total = 0;
      for (const std::size_t count : {3, 12, 21, 36, 1001}) {
        Numbers draws(padded(count));
        samplerOf(name)(random, std::span(parameters).first(arity), {draws.data(), count});
        for (std::size_t i = 0; i < count; ++i) total += draws[i] * static_cast<double>(i + 1);
      }
      VERIFY_NEAR(total, expected, 1e-12, name);
    }
  }

  void transformsAreAccurateToRounding() {
    for (std::uint64_t stream = 0; stream < 100; ++stream) {
      const LaneRandom random(1, stream);
      const Numbers u = draw("uniform", {{0, 1}}, 512, random);
      const Numbers normal = draw("std_normal", {{}}, 512, random);
      const Numbers cauchy = draw("cauchy", {{0, 1}}, 512, random);
      const Numbers exponential = draw("exponential", {{1}}, 512, random);
      for (std::size_t i = 0; i < 256; ++i) {
        constexpr long double longPi = std::numbers::pi_v<long double>;
        const long double radius = std::sqrt(-2 * std::log(u[i] + 0.0L));
        const long double angle = 2 * longPi * (u[256 + i] - 0.5L);
        VERIFY_NEAR(normal[i] / (radius * std::cos(angle)), 1, 1e-14, "cosine");
        VERIFY_NEAR(normal[256 + i] / (radius * std::sin(angle)), 1, 1e-14, "sine");
        // Near a pole, even a long double's tangent needs the distance from it.
        const long double tangent =
            std::sin(longPi * (u[i] - 0.5L)) / std::sin(longPi * std::min(u[i], 1 - u[i]));
        VERIFY_NEAR(cauchy[i] / tangent, 1, 1e-14, "tangent");
        VERIFY_NEAR(exponential[i] / -std::log(u[i]), 1, 1e-15, "log");
      }
    }
  }

  void everySamplerIsTested() {
    std::set<BatchSampler> tested{samplerOf("categorical"), samplerOf("one_hot_categorical"),
                                  samplerOf("dirichlet")};
    for (const Law& law : laws) tested.insert(samplerOf(law.name));
    QCOMPARE(tested.size(), sizeof(BatchSamplers) / sizeof(BatchSampler));
  }

  void fitsWithFixedParameters() {
    std::uint64_t stream = 0;
    for (const Law& law : laws) {
      for (const Numbers& set : law.parameterSets)
        VERIFY_FIT(misfit(draw(law.name, {set}, fitDraws, LaneRandom(1, ++stream)), law.at(set)), law.name);
    }
  }

  void fitsWithParametersThatVary() {
    for (const Law& law : laws) {
      const std::size_t sets = law.parameterSets.size();
      if (sets == 1) continue;
      const Numbers draws = draw(law.name, law.parameterSets, sets * fitDraws, LaneRandom(2));
      for (std::size_t k = 0; k < sets; ++k)
        VERIFY_FIT(misfit(draws, law.at(law.parameterSets[k]), k, sets), law.name);
    }
  }

  void fitsInShortBatches() {
    Random parent(3);
    for (const Law& law : laws) {
      Numbers draws;
      for (std::size_t count = 0; count < 400; ++count) {
        const Numbers more = draw(law.name, {law.parameterSets[0]}, count % 71, LaneRandom(parent));
        draws.insert(draws.end(), more.begin(), more.end());
      }
      VERIFY_FIT(misfit(draws, law.at(law.parameterSets[0]), 0, 1, {0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99}),
                 law.name);
    }
  }

  void fitsFarTails() {
    // Every other sampler is a formula of these.
    const std::vector<std::pair<std::string, Numbers>> cases{{"normal", {0, 1}}, {"exponential", {1}},
                                                             {"cauchy", {0, 1}}, {"gamma", {1.1, 1}},
                                                             {"poisson", {5.5}}, {"poisson", {17}}};
    for (const auto& [name, set] : cases) {
      const Law& law = *std::ranges::find(laws, name, &Law::name);
      VERIFY_FIT(misfit(draw(name, {set}, 3000000, LaneRandom(4)), law.at(set), 0, 1,
                        {1e-5, 1e-4, 1e-3, 1 - 1e-3, 1 - 1e-4, 1 - 1e-5}),
                 name);
    }
  }

  void theFitTestSeesASmallError() {
    QVERIFY(!misfit(draw("normal", {{0, 1.02}}, fitDraws, LaneRandom(5)), testing::normalCdf).empty());
    const Numbers draws = draw("std_normal", {{}}, 5000, LaneRandom(5));
    QVERIFY(!dependence(Bins(testing::normalCdf, {0.25, 0.5, 0.75}), draws, draws, 0).empty());
  }

  void lanesAndStreamsAreIndependent() {
    constexpr std::size_t count = 50000;
    for (const Law& law : laws) {
      const Numbers& set = law.parameterSets[0];
      const Bins bins(law.at(set), {0.1, 0.3, 0.5, 0.7, 0.9});
      const Numbers draws = draw(law.name, {set}, count, LaneRandom(6, 0));
      // Other lanes, the same lane, the other half of a normal pair, and the next tile.
      for (const std::size_t lag : {1, 2, 3, 4, 256, 512})
        VERIFY_FIT(dependence(bins, draws, draws, lag), law.name);
      for (const LaneRandom& other : {LaneRandom(6, 1), LaneRandom(7, 0)})
        VERIFY_FIT(dependence(bins, draws, draw(law.name, {set}, count, other), 0), law.name);
    }
  }

  void drawsCategories() {
    Numbers many(100, 0.01);
    many[40] = many[99] = 0;
    many[70] = 0.03;
    for (const Numbers& chances : {Numbers{0.1, 0.3, 0.4, 0.2}, Numbers{0, 0.998, 0.001, 0.001, 0}, many}) {
      const Numbers draws = draw("categorical", {chances}, 50001, LaneRandom(8));
      const auto oneHot = drawColumns("one_hot_categorical", {chances}, 1001, LaneRandom(8), chances.size());
      for (std::size_t i = 0; i < 1001; ++i) {
        for (std::size_t k = 0; k < chances.size(); ++k)
          QVERIFY(oneHot[k][i] == (draws[i] == k + 1.0 ? 1 : 0));
      }
      for (const double category : draws) QVERIFY(chances.at(static_cast<std::size_t>(category) - 1) > 0);
      const Cdf cdf = [&](double x) {
        const double reached = std::clamp(x, 0.0, static_cast<double>(chances.size()));
        return std::accumulate(chances.begin(), chances.begin() + static_cast<int>(reached), 0.0);
      };
      VERIFY_FIT(misfit(draws, cdf), "categorical");
      if (chances[0] == 0) continue;
      const Bins bins(cdf, {0.1, 0.35, 0.7});
      for (const std::size_t lag : {1, 2, 3, 4}) VERIFY_FIT(dependence(bins, draws, draws, lag), "lanes");
      VERIFY_FIT(dependence(bins, draws, draw("categorical", {chances}, 50001, LaneRandom(8, 1)), 0),
                 "streams");
    }
    QCOMPARE(draw("categorical", {{1}}, 3, LaneRandom(8)), Numbers(3, 1));
  }

  void drawsDirichlets() {
    for (const Numbers& shapes : {Numbers{2.4, 3, 6, 6}, Numbers{0.05, 0.6, 2}}) {
      const auto columns = drawColumns("dirichlet", {shapes}, fitDraws, LaneRandom(9), shapes.size());
      const auto others = drawColumns("dirichlet", {shapes}, fitDraws, LaneRandom(9, 1), shapes.size());
      const double total = std::accumulate(shapes.begin(), shapes.end(), 0.0);
      double sum = 0;
      for (std::size_t k = 0; k < shapes.size(); ++k) {
        const Cdf cdf = [&](double x) { return betaCdf(shapes[k], total - shapes[k], x); };
        VERIFY_FIT(misfit(columns[k], cdf), "margin");
        const Bins bins(cdf, {0.25, 0.5, 0.75});
        VERIFY_FIT(dependence(bins, columns[k], columns[k], k + 1), "lanes");
        VERIFY_FIT(dependence(bins, columns[k], others[k], 0), "streams");
        sum += columns[k].back();
      }
      VERIFY_NEAR(sum, 1, 1e-15, "sum");
    }
    // Every gamma draw underflows here, and one corner must still take all.
    const auto corners = drawColumns("dirichlet", {{1e-12, 3e-12}}, 10000, LaneRandom(9), 2);
    VERIFY_FIT(misfit(corners[0], [](double x) { return bernoulliCdf(0.25, x); }), "corners");
  }

  void handlesTheEdgesOfParameters() {
    QCOMPARE(draw("bernoulli", {{0}, {1}}, 4, LaneRandom(1)), (Numbers{0, 1, 0, 1}));
    QCOMPARE(draw("poisson", {{0}}, 3, LaneRandom(1)), Numbers(3, 0));
    QCOMPARE(draw("poisson", {{0}, {0x1p30}, {infinity}}, 3, LaneRandom(1)),
             (Numbers{0, infinity, infinity}));
    QCOMPARE(draw("poisson_log", {{800}}, 2, LaneRandom(1)), Numbers(2, infinity));
    VERIFY_NEAR(draw("beta", {{1e308, 1e308}}, 1, LaneRandom(1))[0], 0.5, 1e-15, "huge shapes");
    VERIFY_FIT(misfit(draw("beta", {{3e-12, 1e-12}}, 10000, LaneRandom(1)),
                      [](double x) { return bernoulliCdf(0.75, x); }),
               "tiny shapes");
  }

  void scalarSamplersFit() {
    Random random(10);
    const auto scalarMisfit = [&](const std::function<double()>& next, const Cdf& cdf) {
      Numbers draws(fitDraws);
      std::ranges::generate(draws, next);
      return misfit(draws, cdf);
    };
    VERIFY_FIT(scalarMisfit([&] { return random.normal(); }, testing::normalCdf), "normal");
    VERIFY_FIT(scalarMisfit([&] { return drawExponential(random); }, [](double x) { return gammaCdf(1, x); }),
               "exponential");
    for (const double a : {0.02, 1.0, 2.4, 1e4}) {
      VERIFY_FIT(scalarMisfit([&] { return drawGamma(random, a); }, [&](double x) { return gammaCdf(a, x); }),
                 "gamma");
      VERIFY_FIT(
          scalarMisfit([&] { return drawBeta(random, a, 3); }, [&](double x) { return betaCdf(a, 3, x); }),
          "beta");
    }
    for (const double rate : {0.01, 5.5, 17.0, 700.0})
      VERIFY_FIT(scalarMisfit([&] { return drawPoisson(random, rate); },
                              [&](double x) { return poissonCdf(rate, x); }),
                 "poisson");
    for (const double n : {5, 17, 100000}) {
      const Cdf cdf = [&](double x) {
        return x < 0 ? 0 : x >= n ? 1 : betaCdf(n - std::floor(x), std::floor(x) + 1, 0.7);
      };
      VERIFY_FIT(scalarMisfit([&] { return drawBinomial(random, n, 0.3); }, cdf), "binomial");
    }
  }

  void scalarStreamsAreIndependent() {
    std::array streams{Random(11, 0), Random(11, 1)};
    std::array<Numbers, 2> draws;
    for (std::size_t i = 0; i < 100000; ++i) draws[i % 2].push_back(streams[i % 2].normal());
    const Bins bins(testing::normalCdf, {0.1, 0.3, 0.5, 0.7, 0.9});
    VERIFY_FIT(dependence(bins, draws[0], draws[1], 0), "streams");
    VERIFY_FIT(dependence(bins, draws[0], draws[0], 1), "neighbours");
  }

  void theEnvironmentCapsTheInstructionSet() {
    const QString wish = qEnvironmentVariable("CREDENCE_SIMD");
    QVERIFY(wish != "baseline" || !usesAvx2());
    QVERIFY(wish.isEmpty() || !usesAvx512());
    QCOMPARE(instructionSet() == "AVX-512", usesAvx512());
  }
};

QTEST_GUILESS_MAIN(SamplersTest)
#include "samplers_test.moc"
