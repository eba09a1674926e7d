// Integer parameters against enumeration, and what else rests on selects: branches and generated quantities.

#include <fmt/format.h>

#include <QDir>
#include <QTest>
#include <cmath>
#include <map>

#include "core/base/files.h"
#include "tests/support/failure.h"
#include "tests/support/models.h"
#include "tests/support/near.h"

using namespace credence::passes;

namespace credence::model {
namespace {

using namespace testing;  // NOLINT(google-build-using-namespace)
using Numbers = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

Numbers valuesOf(const Model& model, const Numbers& draw, const std::string& name) {
  const auto output = std::ranges::find(model.outputs(), name, &Output::name);
  const auto values = std::span(draw).subspan(output->offset, output->size);
  return {values.begin(), values.end()};
}

/// Variables z[i] from 1 to states[i], and terms weight * x + offset by the values of a few of them.
struct FactorGraph {
  struct Factor {
    std::vector<std::size_t> scope;
    Numbers weights;
    Numbers offsets;  ///< Minus infinity for an impossible state.
  };

  explicit FactorGraph(std::uint64_t seed) {
    simd::Random random(seed);
    states.resize(2 + random.bits() % 5);
    for (std::size_t& count : states) count = 1 + random.bits() % 3;
    factors.resize(1 + random.bits() % 7);
    for (Factor& factor : factors) {
      factor.scope.resize(1 + random.bits() % 3);
      for (std::size_t& variable : factor.scope) variable = random.bits() % states.size();
      for (std::size_t i = 0; i < 27; ++i) {
        factor.weights.push_back(random.normal());
        factor.offsets.push_back(random.uniform() < 0.12 ? -infinity : random.normal());
      }
    }
  }

  [[nodiscard]] std::string program() const {
    std::string body;
    for (std::size_t f = 0; f < factors.size(); ++f) {
      std::string entry = "1";
      for (const std::size_t variable : factors[f].scope)
        entry = fmt::format("3 * ({} - 1) + z[{}]", entry, variable + 1);
      // The same factor, as a term or as a rejection.
      body += fmt::format(f % 2 == 0 ? fmt::runtime("target += w[{0}, {1}] * x + c[{0}, {1}];\n")
                                     : fmt::runtime("if (is_inf(c[{0}, {1}])) reject(\"no\"); else target += "
                                                    "w[{0}][{1}] * x + c[{0}, {1}];\n"),
                          f + 1, entry);
    }
    return fmt::format(
        "data {{ array[{0}] int states; matrix[{1}, 27] w, c; }}\n"
        "parameters {{ real x; array[{0}] int<lower=1, upper=states> z; }}\nmodel {{\n{2}}}",
        states.size(), factors.size(), body);
  }

  [[nodiscard]] std::string data() const {
    std::array<std::vector<std::string>, 2> rows;
    for (const Factor& factor : factors) {
      rows[0].push_back(fmt::format("[{}]", fmt::join(factor.weights, ",")));
      rows[1].push_back(QString::fromStdString(fmt::format("[{}]", fmt::join(factor.offsets, ",")))
                            .replace("-inf", "-Infinity")
                            .toStdString());
    }
    return fmt::format("{{\"states\": [{}], \"w\": [{}], \"c\": [{}]}}", fmt::join(states, ","),
                       fmt::join(rows[0], ","), fmt::join(rows[1], ","));
  }

  /// The unnormalised probability of each assignment, and the slope of its logarithm.
  [[nodiscard]] std::map<Numbers, std::pair<double, double>> enumerate(double x) const {
    std::map<Numbers, std::pair<double, double>> all;
    for (Numbers z(states.size(), 1); !all.contains(z);) {
      double slope = 0;
      double offset = 0;
      for (const Factor& factor : factors) {
        std::size_t entry = 0;
        for (const std::size_t variable : factor.scope)
          entry = 3 * entry + static_cast<std::size_t>(z[variable]) - 1;
        slope += factor.weights[entry];
        offset += factor.offsets[entry];
      }
      all[z] = {std::exp(slope * x + offset), slope};
      for (std::size_t i = 0; i < z.size() && ++z[i] > static_cast<double>(states[i]); ++i) z[i] = 1;
    }
    return all;
  }

  std::vector<std::size_t> states;
  std::vector<Factor> factors;
};

void checkAgainstEnumeration(const FactorGraph& graph, const Passes& passes) {
  constexpr double x = 0.4;
  constexpr int draws = 2000;
  const Model model = modelOf(graph.program(), graph.data(), passes);
  const auto all = graph.enumerate(x);
  const std::size_t width = std::ranges::max(graph.states);
  double total = 0;
  double slope = 0;
  Numbers marginals(graph.states.size() * width);
  for (const auto& [z, term] : all) {
    total += term.first;
    slope += term.first * term.second;
    for (std::size_t i = 0; i < z.size(); ++i)
      marginals[i * width + static_cast<std::size_t>(z[i]) - 1] += term.first;
  }
  const Numbers result = evaluate(model, {x});
  VERIFY_NEAR(result[0], std::log(total), 1e-12, graph.program());
  if (total == 0) return;
  VERIFY_NEAR(result[1], slope / total, 1e-12, graph.program());

  Evaluator evaluator(model);
  simd::Random random(1);
  Numbers draw(model.drawSize());
  std::map<Numbers, double> counts;
  for (int i = 0; i < draws; ++i) {
    QVERIFY(!evaluator.writeDraw(std::array{x}, random, draw));
    ++counts[valuesOf(model, draw, "z")];
  }
  for (const auto& [z, term] : all) {
    const double expected = draws * term.first / total;
    QVERIFY(std::abs(counts[z] - expected) <= (expected == 0 ? 0 : 3 + 4.5 * std::sqrt(expected)));
    QVERIFY(all.at(valuesOf(model, draw, "z_most_probable")).first >= term.first * (1 - 1e-12));
  }
  for (double& marginal : marginals) marginal /= total;
  QCOMPARE(firstDifference(valuesOf(model, draw, "z_probability"), marginals, 1e-12).c_str(), "");
}

/// The log density with the integers as data, summed over all their values, and its gradient.
Numbers enumerated(const std::string& body, const std::string& integers,
                   const std::vector<std::string>& assignments, const Numbers& point) {
  Numbers sums(point.size() + 1);
  for (const std::string& data : assignments) {
    Numbers one;
    try {
      one = evaluate(
          modelOf("data {" + integers + "} parameters { real a; real<lower=0> s; vector[2] mu; } " + body,
                  data, Passes::none()),
          point);
    } catch (const Error&) {
      continue;  // These values always reach a reject.
    }
    for (std::size_t i = 0; i < sums.size() && std::isfinite(one[0]); ++i)
      sums[i] += std::exp(one[0]) * (i == 0 ? 1 : one[i]);
  }
  for (std::size_t i = sums.size(); i-- > 0;) sums[i] = i == 0 ? std::log(sums[0]) : sums[i] / sums[0];
  return sums;
}

}  // namespace

class IntegersTest : public QObject {
  Q_OBJECT

private slots:
  void factorGraphsMatchEnumeration() {
    for (std::uint64_t seed = 0; seed < 80 && !QTest::currentTestFailed(); ++seed)
      checkAgainstEnumeration(FactorGraph(seed), seed % 4 == 0 ? Passes::none() : Passes{});
  }

  void examplesMatchTheirMarginalisedForms() {
    const QFileInfoList byHand =
        QDir(CREDENCE_SOURCE_DIR "/tests/data/marginalised").entryInfoList({"*.stan"});
    QCOMPARE(byHand.size(), 5);
    for (const QFileInfo& file : byHand) {
      const std::string example =
          fmt::format(CREDENCE_SOURCE_DIR "/resources/examples/{0}/{0}", file.baseName().toStdString());
      const std::string data = readText(example + ".json");
      const Model model = modelOf(readText(example + ".stan"), data);
      const Model expected = modelOf(readText(file.filePath().toStdString()), data);
      const Numbers point = pointFor(model);
      Numbers ours = evaluate(model, point);
      Numbers theirs = evaluate(expected, point);
      // The densities differ by a constant.
      ours[0] -= evaluate(model, pointFor(model, 2))[0];
      theirs[0] -= evaluate(expected, pointFor(model, 2))[0];
      const std::string difference = firstDifference(ours, theirs, 1e-12);
      QVERIFY2(difference.empty(), (example + ": " + difference).c_str());
      QVERIFY(std::ranges::all_of(drawAt(model, point), [](double value) { return std::isfinite(value); }));
    }
  }

  void integersMayBeUsedInEveryWay_data() {
    QTest::addColumn<QString>("body");
    for (const char* body :
         {"model { target += bernoulli_lpmf(z | inv_logit(a)) + poisson_lpmf(k | s) + poisson_lpmf(z | s); }",
          "model { target += normal_lpdf(a | mu[1 + z[1]] * k, s + z[2]) + a * (k %/% 2) + s * (k % 3); }",
          "model { if (z[1] && k > 2) target += normal_lpdf(1 | a, 3); else if (!z[2] || a > 9) target += s "
          "* k; }",
          "model { vector[4] y = [1, 2, -1, 0.5]'; target += normal_lpdf(y[1:k] | a, s) + normal_lpdf(y[k + "
          "1:4] | mu[1], 2); }",
          "model { for (t in 1:k) target += a * t * z[1]; }",
          "model { int m = k + 1; target += s * z[2]; for (t in 1:m) target += a * t * z[1]; }",
          "model { target += a * k; vector[k] v = rep_vector(a, k); target += normal_lpdf(v | z[1], s); }",
          "model { int i = 0; while (i < k) { i += 1; target += a * i * z[1]; } }",
          "model { if (k < 3) reject(\"no\"); target += normal_lpdf(1 | a, s * (k - 2) + z[1]); }",
          "model { if (k < 3) reject(\"no\"); target += multi_normal_lpdf(mu | [a, 1]', [[s * (k - 2), 0], "
          "[0, 1]]); }",
          "model { if (a > 9) target += multi_normal_lpdf([k, 1]' | mu, [[a - 9, 0], [0, 1]]); }",
          "model { if (k > 2) reject(\"no\"); target += mu[k] * z[1]; }",
          "model { target += normal_lpdf(1 | a, s * (k - 2)) + log(k > 2); }",
          "model { vector[2] v = mu; v[1 + z[3]] += a; target += sum(square(v)); target += a * "
          "dot_product(to_vector(z), [1, 2, 3]'); }",
          "model { for (i in 1:3) { if (z[i] == 0) continue; target += lognormal_lpdf(z[i] * s | a, i); } }",
          "model { target += binomial_lpmf(k > 1 ? 2 : 0 | k, inv_logit(a)) + categorical_logit_lpmf(1 + "
          "z[1] | mu); }",
          "model { if (z[1] == 1 && a > 0) reject(\"no\"); target += a * sum(z) + exp(a * sum(z)); }",
          "model { target += multi_normal_lpdf(mu * z[1] | [a, k]', [[1 + s, 0.5 * z[2]], [0.5 * z[2], 2]]); "
          "}",
          "transformed parameters { real m = mu[1 + z[2]] * k; } model { target += logistic_lpdf(a | m, s); "
          "}"})
      QTest::newRow(body) << body;
  }
  void integersMayBeUsedInEveryWay() {
    QFETCH(const QString, body);
    const std::string integers = "int<lower=1, upper=4> k; array[3] int<lower=0, upper=1> z;";
    std::vector<std::string> assignments;
    for (int i = 0; i < 32; ++i)
      assignments.push_back(
          fmt::format("{{\"k\": {}, \"z\": [{}, {}, {}]}}", 1 + i / 8, i & 1, i >> 1 & 1, i >> 2 & 1));
    const Model model = modelOf("parameters { real a; " + integers + " real<lower=0> s; vector[2] mu; } " +
                                body.toStdString());
    const Numbers point = pointFor(model);
    QCOMPARE(firstDifference(evaluate(model, point),
                             enumerated(body.toStdString(), integers, assignments, point), 1e-12)
                 .c_str(),
             "");
  }

  void thresholdsMatchEnumeration_data() {
    QTest::addColumn<QString>("term");
    for (const char* term : {"normal_lpdf(sin(t) | t < j ? mu[1] : mu[2], s)",
                             "normal_lpdf(sin(t) | (7 * t) % 23 >= k ? a : 0, s)",
                             "normal_lpdf(sin(t) | t < j ? mu[1] : t < k ? mu[2] : a, s)",
                             "normal_lpdf(sin(t) | t == k ? a : mu[1] * (t > j), s)",
                             "poisson_lpmf(t > 6 ? t % 3 : 0 | (t >= k) * s)"})
      QTest::newRow(term) << term;
  }
  void thresholdsMatchEnumeration() {
    QFETCH(const QString, term);
    const std::string body = "model { for (t in 1:20) target += " + term.toStdString() + "; }";
    const std::string integers = "int<lower=4, upper=6> j; int<lower=2, upper=19> k;";
    std::vector<std::string> assignments(54);
    for (std::size_t i = 0; i < assignments.size(); ++i)
      assignments[i] = fmt::format(R"({{"j": {}, "k": {}}})", 4 + i % 3, 2 + i / 3);
    const Model model =
        modelOf("parameters { real a; real<lower=0> s; vector[2] mu; " + integers + " } " + body);
    const Numbers point = pointFor(model);
    QCOMPARE(firstDifference(evaluate(model, point), enumerated(body, integers, assignments, point), 1e-12)
                 .c_str(),
             "");
  }

  void aLongChangePointTakesLinearWork() {
    constexpr int count = 20000;
    const Model model =
        modelOf(fmt::format("parameters {{ real a; int<lower=1, upper={0}> z; }} model {{ for (n in 1:{0}) "
                            "target += n < z ? a : 0; }}",
                            count));
    // A geometric series, whose last term is nothing.
    const double ratio = std::exp(-0.5);
    QCOMPARE(
        firstDifference(evaluate(model, {-0.5}), {-std::log1p(-ratio), ratio / (1 - ratio)}, 1e-12).c_str(),
        "");
  }

  void aStateOfZeroIsExactAtEverySize() {
    for (const int rows : {1, 3, 9, 40}) {
      for (const int highest : {1, 20}) {
        const std::string text = fmt::format(
            "parameters {{ real a; array[{0}] int<lower=0, upper={1}> z; }}"
            "model {{ for (n in 1:{0}) target += exponential_lpdf(1 | 2 * (z[n] * a)); }}",
            rows, highest);
        // A rate of 0 is invalid, so the sum starts at 1.
        double total = 0;
        for (int z = 1; z <= highest; ++z) total += 0.5 * z * std::exp(-0.5 * z);
        for (const Passes passes : {Passes{}, Passes::none()})
          VERIFY_NEAR(evaluate(modelOf(text, "{}", passes), {0.25})[0], rows * std::log(total), 1e-12, text);
      }
    }
  }

  void onlyImpossibleStatesEscapeTheirChecks() {
    const std::string start = "parameters { vector[2] mu; int<lower=1, upper=3> k; }\nmodel { ";
    const Model model = modelOf(start + "if (k == 1) reject(\"no\"); 0 ~ normal(0, mu[1] + k); }");
    QVERIFY(std::isfinite(evaluate(model, {-1.5, 0})[0]));
    QCOMPARE(evaluate(model, {-2.5, 0})[0], -infinity);
    VERIFY_ERROR(modelOf(start + "target += mu[k]; if (k == 3) reject(\"late\"); }"), "out of range");
  }

  void largeIntegersLoseNoDigits() {
    const Model model = modelOf(
        "parameters { real a; int<lower=1999999999, upper=2000000001> k; }"
        "model { target += a * (k - 2000000000); }");
    const double total = 1 + 2 * std::cosh(0.3);
    QCOMPARE(
        firstDifference(evaluate(model, {0.3}), {std::log(total), 2 * std::sinh(0.3) / total}, 1e-12).c_str(),
        "");
  }

  void rowsAndChainsAreNeverJoint() {
    const std::string start = R"(
      transformed data { int N = 2000; vector[N] y = linspaced_vector(N, -1, 1); }
      parameters { vector[2] mu; real<lower=0, upper=1> p; array[N] int<lower=0, upper=1> z; int<lower=1, upper=2> k; }
      model { )";
    for (const char* body : {"z ~ bernoulli(p); y ~ normal(mu[k] * to_vector(z), 1);",
                             "target += p * dot_product(to_vector(z[2:N]), to_vector(z[1:N - 1]));",
                             "for (n in 1:N) [y[n], 1]' ~ multi_normal(z[n] * mu, [[2, p], [p, 2]]);"})
      QVERIFY(std::isfinite(evaluate(modelOf(start + body + "}"), {0.1, 0.2, 0.3})[0]));
  }

  void whatCannotBeSummedOutIsRefused() {
    VERIFY_ERROR(modelOf("parameters { int<lower=0> n; }"), "needs a lower and an upper bound");
    VERIFY_ERROR(modelOf("parameters { int<lower=0, upper=3> n; int<lower=0, upper=n> m; }"), "only on data");
    VERIFY_ERROR(modelOf("parameters { int<lower=3, upper=2> n; }"), "n runs from 3 to 2");
    const std::string joint =
        "parameters { array[30] int<lower=0, upper=1> z; }\nmodel {\n  target += sqrt(sum(to_vector(z)));\n}";
    for (const char* part : {"z[1], z[2]", "line 3", "1073741824 entries", "the limit is 1048576"})
      VERIFY_ERROR(modelOf(joint), part);
    VERIFY_ERROR(modelOf("parameters { array[25] int<lower=0, upper=1> z; }\nmodel { for (i in 1:25) for (j "
                         "in 1:i)\n target += z[i] * z[j]; }"),
                 "(line 3)");
    VERIFY_ERROR(modelOf("parameters { vector[2] mu; int<lower=1, upper=3> k; }\nmodel { target += mu[k]; }"),
                 "m.stan:2:19: error: for some values");
    VERIFY_ERROR(
        modelOf("parameters { array[2] int<lower=1, upper=3> k; }\nmodel { for (i in 1:k[1]) target += i; }"),
        "m.stan:2:9:");
  }

  void laterBlocksSeeTheDrawnIntegers() {
    const Model model = modelOf(R"(
      parameters { real a; array[2] int<lower=-1, upper=1> z; }
      transformed parameters { int both = z[1] + z[2]; real scaled = a * both; }
      generated quantities { int product = z[1] * z[2]; })");
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const Numbers draw = drawAt(model, {1.5}, seed);
      QCOMPARE(Numbers(draw.begin() + 3, draw.begin() + 6),
               (Numbers{draw[1] + draw[2], 1.5 * (draw[1] + draw[2]), draw[1] * draw[2]}));
    }
  }

  void branchesOnParametersStayInOnePlan() {
    const std::string text = R"(
      functions { real clip(real x) { if (x > 0.3) return 0.3; if (x < -0.3) return -0.3; return x; } }
      parameters { vector[12] v; }
      model {
        if (v[1] > 5) reject("too large");
        if (v[2] > 5) fatal_error("far too large");
        for (n in 1:12) {
          if (v[n] > 0) v[n] ~ gamma(2, sqrt(v[n])); else target += clip(v[n]) * v[1 + (v[n] < -0.2)];
        }
        if (v[3] > 0) target += log_determinant(cholesky_decompose([[v[3], 0], [0, 1]]));
      })";
    const Model model = modelOf(text);
    QVERIFY(model.describeGraph().find("select") != std::string::npos);
    for (int phase = 0; phase < 12; ++phase) {
      const Numbers point = pointFor(model, phase);
      QCOMPARE(
          firstDifference(evaluate(model, point), evaluate(modelOf(text, "{}", Passes::none()), point), 1e-12)
              .c_str(),
          "");
    }
    Numbers point = pointFor(model);
    point[0] = 6;
    QCOMPARE(evaluate(model, point)[0], -infinity);
    std::swap(point[0], point[1]);
    VERIFY_ERROR(evaluate(model, point), "far too large");
  }

  void plannedQuantitiesEqualInterpretedOnes() {
    const std::string text = R"(
      parameters { matrix[20, 3] score; }
      generated quantities {
        array[20] int path;
        array[3] int visits = {0, 0, 0};
        {
          array[20, 3] int back;
          matrix[20, 3] best = score;
          for (t in 2:20) for (k in 1:3) {
            best[t, k] = negative_infinity();
            for (j in 1:3) {
              real here = best[t - 1, j] + score[t, k] - 0.3 * abs(j - k);
              if (here > best[t, k]) { best[t, k] = here; back[t, k] = j; }
            }
          }
          for (k in 1:3) if (best[20, k] == max(best[20])) path[20] = k;
          for (t in 1:19) path[20 - t] = back[21 - t, path[21 - t]];
          for (t in 1:20) visits[path[t]] += 1;
        }
      })";
    const Model model = modelOf(text);
    for (int phase = 0; phase < 5; ++phase)
      QCOMPARE(drawAt(model, pointFor(model, phase)),
               drawAt(modelOf(text, "{}", Passes::none()), pointFor(model, phase)));
  }

  void plannedDrawsAreIndependentAndFailAsOftenAsTheyShould() {
    const Model model = modelOf(R"(
      parameters { real a; }
      generated quantities {
        vector[10] x, y;
        for (n in 1:10) {
          x[n] = normal_rng(a, 1);
          y[n] = x[n] > a ? exponential_rng(x[n] - a + 1) * (x[n] - a + 1) : dirichlet_rng([1, 1]')[1] * 2;
        }
        real risky = normal_rng(0, uniform_rng(-1, 3));
      })");
    Evaluator evaluator(model);
    simd::Random random(1);
    Numbers draw(model.drawSize());
    Numbers sums(4);
    for (int i = 0; i < 4000; ++i) {
      if (const auto rejection = evaluator.writeDraw(std::array{2.0}, random, draw)) {
        QVERIFY(draw[0] == 2 && std::isnan(draw[1]));
        continue;
      }
      ++sums[0];
      sums[1] += draw[1];
      sums[2] += (draw[1] - 2) * (draw[2] - 2);
      sums[3] += draw[15];
    }
    VERIFY_NEAR(sums[0] / 4000, 0.75, 0.03, "share kept");
    VERIFY_NEAR(sums[1] / sums[0] - 2, 0, 0.08, "mean");
    VERIFY_NEAR(sums[2] / sums[0], 0, 0.08, "covariance");
    VERIFY_NEAR(sums[3] / sums[0], 1, 0.08, "mean under a mask");
  }
};

}  // namespace credence::model

QTEST_APPLESS_MAIN(credence::model::IntegersTest)
#include "integers_test.moc"
