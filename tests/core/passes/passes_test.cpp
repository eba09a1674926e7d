// The passes against plain unrolling, differences and CmdStan.

#include <fmt/format.h>

#include <QTest>
#include <cmath>

#include "core/base/files.h"
#include "core/base/team.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/lang/compile.h"
#include "core/model/cost_meter.h"
#include "tests/support/failure.h"
#include "tests/support/near.h"
#include "tests/support/random_program.h"
#include "tests/support/same.h"

using namespace credence::passes;

namespace credence::model {
namespace {

using namespace testing;  // NOLINT(google-build-using-namespace)
using Numbers = std::vector<double>;

const std::string programs = CREDENCE_SOURCE_DIR "/tests/data/programs/";
constexpr double infinity = std::numeric_limits<double>::infinity();

Passes without(const PassName& pass) {
  Passes passes;
  passes.*pass.enabled = false;
  return passes;
}

/// The length of the longest node that applies an op.
std::size_t longestOp(const Model& model, const std::string& name) {
  const std::string graph = model.describeGraph();
  std::size_t longest = 0;
  for (std::size_t at = 0; (at = graph.find(" = " + name + "(", at + 1)) != std::string::npos;)
    longest = std::max<std::size_t>(longest, std::stoul(graph.substr(graph.rfind(": ", at) + 2)));
  return longest;
}

/// Columns far from zero, one a multiple of another and one nearly so, and residuals near 1 at the truth.
std::string illConditioned(const std::string& likelihood) {
  return R"(
    transformed data {
      int N = 600;
      vector[N] year, twice, close, y;
      array[N] int group, count;
      for (n in 1 : N) {
        year[n] = 1e7 + n % 40;
        twice[n] = 2 * year[n];
        close[n] = year[n] + 1e-5 * sin(n);
        group[n] = 1 + n % 17;
        count[n] = n % 3;
        y[n] = -3e7 + 0.5 * year[n] + twice[n] + 0.5 * close[n] + sin(5 * n);
      }
    }
    parameters { real a; vector[3] b; real<lower=0> s; vector[17] g; }
    model { )" +
         likelihood + R"( }
    generated quantities {
      vector[N] log_lik;
      for (n in 1 : N) log_lik[n] = normal_lpdf(y[n] | a + b[1] * year[n] + b[2] * twice[n] + b[3] * close[n], s);
    })";
}

}  // namespace

class PassesTest : public QObject {
  Q_OBJECT

private slots:
  void gradientsAreCmdStans() {
    const array::NamedArrays recorded = formats::readStanJson(programs + "cmdstan.json");
    QCOMPARE(recorded.size(), 4U);
    for (const auto& [name, table] : recorded) {
      for (const Passes passes : {Passes{}, Passes::none()}) {
        const Model model = modelOf(readText(programs + name + ".stan"), "{}", passes);
        auto row = table.values.begin();
        for (const double phase : {1, 2, 4}) {
          const Numbers expected(row, row + static_cast<std::ptrdiff_t>(table.shape[1]));
          row += std::ssize(expected);
          VERIFY_SAME(evaluate(model, pointFor(model, phase)), expected, 1e-11, name);
        }
      }
    }
  }

  void eachPassCanBeSwitchedOff() {
    for (const char* name : {"statements", "densities", "functions", "transforms", "branches"}) {
      const std::string text = readText(programs + name + ".stan");
      const Model plain = modelOf(text, "{}", Passes::none());
      const Numbers point = pointFor(plain);
      for (const PassName& pass : passNames) {
        const Model model = modelOf(text, "{}", without(pass));
        VERIFY_SAME(evaluate(model, point), evaluate(plain, point), 1e-11,
                    fmt::format("{} without {}", name, pass.name));
        VERIFY_SAME(drawAt(model, point), drawAt(plain, point), 1e-12, name);
      }
    }
  }

  void randomProgramsAgreeWithPlainUnrollingAndDifferences() {
    const int count = qEnvironmentVariableIsSet("CREDENCE_PROGRAMS")
                          ? qEnvironmentVariableIntValue("CREDENCE_PROGRAMS")
                          : 300;
    for (int seed = 0; seed < count; ++seed) {
      const std::string text = randomProgram(seed);
      const Model plain = modelOf(text, "{}", Passes::none());
      const Model model = modelOf(text);
      const Numbers point = pointFor(model, seed);
      const Numbers expected = evaluate(plain, point);
      QVERIFY2(std::isfinite(expected[0]), text.c_str());
      VERIFY_SAME(evaluate(model, point), expected, 1e-11, text);
      VERIFY_SAME(evaluate(modelOf(text, "{}", without(passNames.at(seed % passNames.size()))), point),
                  expected, 1e-11, text);

      constexpr double step = 1e-7;
      std::array ends{point, point};
      double slope = 0;
      for (std::size_t i = 0; i < point.size(); ++i) {
        const double direction = std::cos(static_cast<double>(i));
        ends[0][i] -= step * direction;
        ends[1][i] += step * direction;
        slope += expected[i + 1] * direction;
      }
      VERIFY_NEAR((evaluate(model, ends[1])[0] - evaluate(model, ends[0])[0]) / (2 * step), slope,
                  1e-6 * (1 + std::abs(expected[0])), text);
    }
  }

  void noPassChangesABitThatCanBeSeen() {
    for (int seed = 0; seed < 200; ++seed) {
      const std::string text = randomTies(seed);
      Numbers point(54);
      simd::Random random(seed);
      for (double& coordinate : point) coordinate = random.uniform() - 0.5;
      const std::string data = fmt::format(R"({{"point": [{}]}})", fmt::join(point, ","));
      const Model plain = modelOf(text, data, Passes::none());
      const Model model = modelOf(text, data);
      QVERIFY2(std::isfinite(evaluate(plain, point)[0]), text.c_str());
      VERIFY_NEAR(evaluate(model, point)[0], evaluate(plain, point)[0], 1e-9, text);
      VERIFY_SAME(drawAt(model, point), drawAt(plain, point), 0, text);
    }
  }

  /// At a = 0.3, where 3 * (1 / 10.0) is above 0.3, and 49 * (1 / 49.0) is below 1.
  void arithmeticIsAsWritten_data() {
    QTest::addColumn<double>("target");
    QTest::newRow("model { target += floor(10 * a) / 10.0 == 0.3; }") << 1.0;
    QTest::newRow("model { vector[2] v = [a, fmax(a, 49)]'; target += (v / max(v))[2] == 1; }") << 1.0;
    QTest::newRow("transformed parameters { real<lower=1> r = fmax(a, 49) / 49; } model { target += r; }")
        << 1.0;
    QTest::newRow("transformed parameters { real<lower=0> r = (49 + exp(-999 * a)) / 49 - 1; }") << 0.0;
    QTest::newRow("model { target += is_inf(log(exp(9000 * a))); }") << 1.0;
    QTest::newRow("model { real s = 0; for (n in 1 : 40) s += 0.1; target += s == 4.000000000000002; }")
        << 1.0;
    QTest::newRow("model { real s = a; for (n in 1 : 60) s = s - a + s; target += s; }") << 0.3;
    QTest::newRow("model { real s = a; for (n in 1 : 60) s = 2 * s - fmin(a, 1); target += s; }") << 0.3;
    QTest::newRow("model { target += a - 1e18 * (a - fmin(a, 1)); }") << 0.3;
    QTest::newRow(
        "model { vector[20] v = a * linspaced_vector(20, 1, 20), s = v;"
        "for (n in 1 : 60) s = 2 * s - v; s - v ~ normal(a, 1); }")
        << -0.9;
    // The chance that any of some rare events happens.
    QTest::newRow(
        "model { real s = 0; for (n in 1 : 15) s = log_sum_exp(s, s + a - 45); target += log1m_exp(-s); }")
        << std::log(15) - 44.7;
    QTest::newRow(
        "model { real s = -9; for (n in 1 : 15) s = log_sum_exp(log1m_exp(a - 45), s + a - 46);"
        "target += log1m_exp(s); }")
        << std::log1p(-std::exp(-1)) - 44.7;
    QTest::newRow("model { real s = 0; for (n in 1 : 15) s = log_sum_exp(s, a - 30); target += 1e-12 / s; }")
        << 1e-12 * std::exp(29.7) / 15;
    QTest::newRow("model { real s = 0; for (n in 1 : 15) s = log_sum_exp(s, a - 45); target += 1e20 * s; }")
        << 15e20 * std::exp(-44.7);
    QTest::newRow(
        "model { real s = 0; for (n in 1 : 15) s = log_sum_exp(s, a - 45); target += sin(1e18 * s); }")
        << std::sin(15e18 * std::exp(-44.7));
  }
  void arithmeticIsAsWritten() {
    QFETCH(const double, target);
    const Model model = modelOf(std::string("parameters { real a; }") + QTest::currentDataTag());
    VERIFY_NEAR(evaluate(model, {0.3})[0], target, 1e-8, model.describeGraph());
  }

  void equalChancesHaveEqualLogarithms() {
    const Model model = modelOf(R"(parameters { real a; } generated quantities {
      int matches;
      real far = log1m(inv_logit(a + 40));
      {
        vector[2] p = inv_logit([a, -a]'), q = softmax([a, -a]');
        matches = (log(p[1]) == log(max(p))) + (log(q[2]) == log(min(q))) + (log1m(p[1]) == log1m(max(p)));
      } })");
    for (int i = 1; i < 50; ++i) {
      const double a = 0.1 * i;
      VERIFY_SAME(drawAt(model, {a}), (std::vector{a, 3.0, -a - 40}), 1e-12, "draw");
    }
  }

  void equalChancesHaveEqualLogarithmsInEveryBlock() {
    const Model model = modelOf(R"(parameters { real a; }
      transformed parameters { vector[2] p = softmax([a, -a]'); real first = log(p[1]); }
      model { target += first == log(max(p)); }
      generated quantities { int matches = first == log(max(p)); })");
    for (int i = 1; i < 50; ++i) {
      QCOMPARE(evaluate(model, {0.1 * i})[0], 1.0);
      QCOMPARE(drawAt(model, {0.1 * i}).back(), 1.0);
    }
  }

  void aSolversFunctionComparesAsWritten() {
    const Model model = modelOf(R"(
      functions { vector f(real t, vector y, real k) { return [(k / 49 == 1) / 4.0]'; } }
      parameters { real k; } model { target += ode_rk45(f, [0]', 0, {2.0}, k)[1, 1]; })");
    VERIFY_NEAR(evaluate(model, {49})[0], 0.5, 1e-9, "log density");
  }

  void whatNothingSeesIsStillRewritten() {
    const Model model = modelOf(R"(
      transformed data { vector[40] x = linspaced_vector(40, 1, 2); }
      parameters { real a; real b; real<lower=0> s; }
      transformed parameters { vector<lower=0, upper=1>[40] p = 0.25 + 0.75 * inv_logit(a + b * x + b * sin(x) / s); }
      model {
        real total = a;
        for (n in 1 : 40) total += b * x[n];
        if (s > 1) total ~ normal(0, s);
        x ~ exponential(p .* exp(a * x + b * cos(x)));
      })");
    QCOMPARE(longestOp(model, "combine_columns"), 40U);
    for (const char* op : {"divide", "sum_in_order"}) QCOMPARE(longestOp(model, op), 0U);
  }

  void rewritesKeepBadlyConditionedGradients_data() {
    QTest::addColumn<QString>("likelihood");
    QTest::addColumn<QString>("op");
    QTest::addColumn<std::size_t>("mostRows");
    const QString mean = "a + b[1] * year[n] + b[2] * twice[n] + b[3] * close[n]";
    QTest::newRow("sufficient") << "y ~ normal(a + b[1] * year + twice * b[2] + b[3] * close, s);"
                                << "normal_kernel" << 5UL;
    QTest::newRow("by group") << "for (n in 1 : N) y[n] ~ normal(" + mean + " + g[group[n]], s);"
                              << "normal_kernel" << 22UL;
    QTest::newRow("scale by group") << "for (n in 1 : N) target += normal_lpdf(" + mean +
                                           " - y[n] | 0, exp(g[count[n] + 1]));"
                                    << "normal_scale_kernel" << 15UL;
    QTest::newRow("linear") << "for (n in 1 : N) y[n] ~ logistic(" + mean + ", s);"
                            << "combine_columns" << 600UL;
    QTest::newRow("merge")
        << "for (n in 1 : N) count[n] ~ poisson_log(a + b[1] * year[n] + b[2] * 2.5 * year[n]);"
        << "combine_columns" << 120UL;
    QTest::newRow("scan") << "real e = 0; for (n in 1 : N) { e = y[n] - (" + mean +
                                 ") - g[1] * e; e ~ logistic(0, s); }"
                          << "affine_scan" << 600UL;
  }
  void rewritesKeepBadlyConditionedGradients() {
    QFETCH(const QString, likelihood);
    QFETCH(const QString, op);
    QFETCH(const std::size_t, mostRows);
    const std::string text = illConditioned(likelihood.toStdString());
    const Model model = modelOf(text);
    const Model plain = modelOf(text, "{}", Passes::none());
    const std::size_t rows = longestOp(model, op.toStdString());
    QVERIFY2(rows > 0 && rows <= mostRows, model.describeGraph().c_str());

    // At the truth, terms of 1e7 cancel to 1, so plain rounding leaves 1e-9 a row. X'X would leave 1e-2.
    Numbers point = pointFor(model);
    std::ranges::copy(Numbers{-3e7, 0.5, 1, 0.5}, point.begin());
    const Numbers actual = evaluate(model, point);
    const Numbers expected = evaluate(plain, point);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double column = i >= 2 && i <= 4 ? 1e7 : 1;
      VERIFY_NEAR(actual[i] / column, expected[i] / column, 2e-5, fmt::format("value {}", i));
    }
    // Without the parameters, whose size would widen the tolerance.
    const auto logLikOf = [&](const Model& which) {
      const Numbers draw = drawAt(which, point);
      return Numbers(draw.begin() + std::ssize(point), draw.end());
    };
    QCOMPARE(logLikOf(model).size(), 600U);
    VERIFY_SAME(logLikOf(model), logLikOf(plain), 1e-7, "log_lik");
  }

  void patternsBecomeOneOp_data() {
    QTest::addColumn<QString>("op");
    const auto forward = [](const char* start, const char* entry, const char* after) {
      return fmt::format(R"(vector[3] g = {}, s;
        for (t in 1 : 60) {{
          for (k in 1 : 3) {{
            array[3] real terms;
            for (j in 1 : 3) terms[j] = g[j] + {};
            s[k] = log_sum_exp(terms);
          }}
          {}
        }}
        target += log_sum_exp(g) + 0.01 * g[3];)",
                         start, entry, after);
    };
    for (const std::string& statements :
         {forward("u[1]", "u[j, k] + normal_lpdf(sin(t) | u[4, k], 1)", "g = s;"),
          forward("u[1]", "log_softmax(u[j] * cos(t))[k]", "g = s - square(u[4] - sin(t));"),
          forward("u[1]", "u[j, k] - t * u[5, k]", "target += log_sum_exp(s); g = s - log_sum_exp(s);"),
          // States that are impossible, and one whose chance underflows.
          forward("[0, -1e300, log(0)]'", "(j > k || k > j + 1 ? log(0) : u[j, k]) - 900 * (k == 3)",
                  "g = s;"),
          forward("u[1]", "u[j, k] + u[4, k] + u[5, j] * t - u[6, k] + 1", "g = s;")})
      QTest::newRow(statements.c_str()) << "log_sum_scan";
    for (const char* statements :
         {"for (n in 1 : 200) sin(n) ~ cauchy(dot_product(u[first[n]], u[second[n]]), 2);",
          "for (n in 1 : 200) sin(n) ~ cauchy(w[first[n]] * exp(w)[second[n]]', 2);",
          "1 ~ cauchy(rows_dot_product(w[first, 2 : 5], w[second, 1 : 4]), 2);"})
      QTest::newRow(statements) << "row_products";
    QTest::newRow(
        "target += sort_desc(w[1]) * sin(sort_asc(w[2]))' + quantile(w[3], 0.35) + "
        "u[sort_indices_asc(w[4])[2], 1] * rank(w[5], 3);")
        << "sort";
    QTest::newRow(
        "array[132] int y; for (n in 1 : 132) y[n] = n % 7 == 0 ? n : 0; y ~ poisson(2 + to_vector(w));"
        "y ~ binomial(200, 0.5 + to_vector(w) / 9);")
        << "log";
    QTest::newRow(
        "row_vector[11] v = w[1]; for (t in 8 : 11) v[t] = dot_product(v[: t - 1], w[t, : t - 1]) / 9;"
        "target += sin(v) + cos(dot_product(w[2], w[2]));")
        << "dot";
    for (const auto& [term, op] : {std::pair("v[11]", "short_dot"), {"v[11] * (v[11] > 0)", "dot"}}) {
      QTest::addRow(
          "row_vector[11] v = w[1]; for (t in 9 : 11) v[t] = w[t, 1] * "
          "dot_product(v[t - 8 : t - 1], w[2, : 8]); target += %s;",
          term)
          << op;
    }
    QTest::newRow("for (n in 0 : 6) target += (1 + w[1] / 99) ^ (n * n * n) + w[2] ^ n + w[3, 1] ^ -n;")
        << "square";
    QTest::newRow(
        "real level = 0, trend = 0; for (t in 1 : 15) { level = u[1, 1] * level + sin(t);"
        "trend = u[1, 2] * trend + level; target += cos(trend); }")
        << "affine_scan";
    QTest::newRow(
        "matrix[2, 5000] y = [sin(linspaced_row_vector(5000, 1, 900)), ones_row_vector(5000)];"
        "y ~ gaussian_dlm_obs(w[:3, :2], 0.3 * w[4 : 6, :3], exp(u[1, :2]), tcrossprod(w[7 : 9]), u[2], "
        "diag_matrix(exp(u[3])));")
        << "loop";
  }
  void patternsBecomeOneOp() {
    QFETCH(const QString, op);
    const std::string text = fmt::format(R"(
      transformed data {{
        array[200] int first, second;
        for (n in 1 : 200) {{ first[n] = 1 + n * 5 % 12; second[n] = 2 + n % 11; }}
      }}
      parameters {{ array[12] vector[3] u; matrix[12, 11] w; }}
      model {{ {} }})",
                                         QTest::currentDataTag());
    const Model model = modelOf(text);
    const Model plain = modelOf(text, "{}", Passes::none());
    const std::string graph = model.describeGraph();
    QVERIFY2(graph.find(" = " + op.toStdString()) != std::string::npos, graph.substr(0, 2000).c_str());
    for (const double phase : {1, 2}) {
      const Numbers expected = evaluate(plain, pointFor(model, phase));
      QVERIFY(std::isfinite(expected[0]));
      VERIFY_SAME(evaluate(model, pointFor(model, phase)), expected, 1e-11, text);
    }
  }

  void convolutionsAgreeWithSumsByElement_data() {
    QTest::addColumn<QString>("window");
    QTest::addColumn<QString>("after");
    for (const char* window : {"1 : t - 1", "max(1, t - 13) : t - 1", "t - 3 : t - 1", "t %/% 2 : t - 1"}) {
      for (const char* after : {"", "target += sin(dot(x[9 : 29], x[10 : 30]) + dot(x[20 : 38], p[ : 19]));",
                                "x[30] = 2; for (t in 20 : 40) target += cos(dot(x[t - 17 : t], p[ : 18]));",
                                "if (dot(x[25 : 40], x[ : 16]) < 1e3) target += dot(x[26 : 40], x[ : 15]);"})
        QTest::addRow("%s; %s", window, after) << window << after;
    }
  }
  void convolutionsAgreeWithSumsByElement() {
    QFETCH(const QString, window);
    QFETCH(const QString, after);
    const auto program = [&](const char* dot) {
      return fmt::format(R"(
        functions {{ real dot(vector a, vector b) {{ {0} }} }}
        parameters {{ vector[40] p; }}
        model {{
          vector[40] x = rep_vector(p[1], 40);
          for (t in 6 : 40) x[t] = sin(p[t] + dot(x[{1}], p[{1}]));
          target += square(x[ : 24]);
          {2}
        }})",
                         dot, window.toStdString(), after.toStdString());
    };
    const std::string text = program("return dot_product(a, b);");
    const Model plain = modelOf(program("real s = 0; for (i in 1 : rows(a)) s += a[i] * b[i]; return s;"),
                                "{}", Passes::none());
    for (const Passes passes : {Passes{}, Passes{.linear = false}, Passes::none()}) {
      const Model model = modelOf(text, "{}", passes);
      VERIFY_SAME(evaluate(model, pointFor(model)), evaluate(plain, pointFor(model)), 1e-12, text);
    }
  }

  void negationsOfAComparisonCancel() {
    const Model model = modelOf(R"(
      parameters { vector[2] p; }
      model {
        int below = p[1] < p[2], undefined = is_nan(sqrt(p[1]));
        target += !(!below) + 2 * (1 - !below) + 4 * !undefined + 8 * !(!(!below)) + 16 * !(1 - 2 * below) +
                  32 * (1 - (p[2] == 0));
      })");
    QCOMPARE(evaluate(model, {1, 2})[0], 1 + 2 + 4 + 32);
    QCOMPARE(evaluate(model, {-1, -2})[0], 8 + 32);
    QCOMPARE(longestOp(modelOf("parameters { real a; } model { target += !(!(a < 1)); }"), "equal"), 0U);
  }

  void aConvolutionCopiesEachCellOnce() {
    const Model model = modelOf(R"(
      parameters { vector[400] p; }
      model {
        vector[400] x = p;
        for (t in 2 : 400) x[t] += dot_product(sub_col(to_matrix(x), 1, 1, t - 1), tail(p, t - 1));
        target += x[400];
      })");
    // To gather all 80,000 cells would take 60,000 ns alone.
    QVERIFY2(model.estimatedNanoseconds() < 30'000,
             qPrintable(QString::number(model.estimatedNanoseconds())));
  }

  void aScanOfLogSumsKeepsInfinitiesAndNans() {
    const std::string text = R"(parameters { real a; real b; } model {
      real x = 0, y = 0;
      for (t in 1 : 30) { real z = log_sum_exp(x + (t == 20 ? log(a) : a / t), y + b); y = log_sum_exp(x - b, y); x = z; }
      target += atan(0.01 * x) + atan(0.01 * y); })";
    const Model model = modelOf(text, "{}", {.compile = false});
    const Model plain = modelOf(text, "{}", Passes::none());
    for (const Numbers& point : {Numbers{0, 1}, {-1, 1}, {infinity, 1}, {1e17, 1}, {1, infinity}}) {
      const double expected = evaluate(plain, point)[0];
      const double actual = evaluate(model, point)[0];
      QVERIFY2(actual == expected || std::abs(actual - expected) < 1e-12,
               fmt::format("{} at {}", actual, fmt::join(point, ", ")).c_str());
    }
  }

  void observationsThatShareTheirParametersArePooled() {
    for (const char* statement :
         {"y[n] ~ gamma(a, a / m[1]);", "target += n * gamma_lpdf(y[n] | a, a / m[1 + n % 2]);",
          "y[n] ~ inv_gamma(a, a * m[2]);", "y[n] * size ~ chi_square(a * m[1]);",
          "y[n] ~ beta(a * m[1], a * (1 - m[1]));", "y[n] ~ beta_proportion(m[1 + n % 2], a);",
          "[y[n], 1 - y[n]]' ~ dirichlet(a * [m[2], 1 - m[2]]');"}) {
      for (const double size : {3.0, 9e3, 1e7, 1e13}) {
        // The shape is near `size`, and the data spread about as it predicts.
        const std::string text = fmt::format(R"(
          transformed data {{
            real size = {};
            vector[40] y = 0.25 + sin(linspaced_vector(40, 1, 40)) / sqrt(30 + size);
          }}
          parameters {{ real s; vector[2] d; }}
          model {{
            real a = size * exp(s / sqrt(size));
            vector[2] m = 0.25 + d / sqrt(30 + size);
            for (n in 1 : 40) {}
          }})",
                                             fmt::format("{:e}", size), statement);
        const Model model = modelOf(text);
        for (const char* op : {"gamma_kernel", "share_kernel", "beta_kernel"})
          QVERIFY2(longestOp(model, op) <= 4, model.describeGraph().c_str());
        // Rounding a mean moves it by 1e-16 sqrt(size) of its standard error.
        VERIFY_SAME(evaluate(model, pointFor(model)),
                    evaluate(modelOf(text, "{}", Passes::none()), pointFor(model)),
                    1e-11 + 1e-14 * std::sqrt(size), text);
      }
    }
  }

  void aLinkIsNotComputedOnlyToBeChecked() {
    const Model model = modelOf(R"(parameters { real a; }
      model { real x = sqrt(a); target += bernoulli_lpmf(1 | inv_logit(x)) < 0; 1 ~ bernoulli(exp(a - 1)); })");
    QCOMPARE(longestOp(model, "inv_logit"), 0U);
    QCOMPARE(evaluate(model, {0.25})[0], 0.25);
    for (const double a : {-1, 4}) QCOMPARE(evaluate(model, {a})[0], -infinity);
  }

  void aLongLoopMakesFewNodes() {
    const Model model = modelOf(R"(
      transformed data { array[50000] int y; for (n in 1 : 50000) y[n] = n % 3 == 0; }
      parameters { real a; real b; }
      model { for (n in 1 : 50000) if (n % 2 == 0) y[n] ~ bernoulli_logit(a + b * sin(n)); else target += a * b / n; })");
    QVERIFY(std::ranges::count(model.describeGraph(), '\n') < 30);
  }

  void costlyRowsAreComputedOnlyWhereTheyAreRead() {
    const std::string text = R"(
      transformed data { vector[300] x = linspaced_vector(300, -2, 2); }
      parameters { real a; real b; }
      model {
        vector[300] each = log1p_exp(a + b * x);
        for (i in 1 : 100) target += sin(each[3 * i]) + i * each[3 * i - 1];
      })";
    const Model model = modelOf(text);
    QCOMPARE(longestOp(model, "log1p_exp"), 100U);
    VERIFY_SAME(evaluate(model, pointFor(model)),
                evaluate(modelOf(text, "{}", Passes::none()), pointFor(model)), 1e-12, text);
  }

  void manyRowsGiveTheSameBitsOnAnyNumberOfThreads() {
    const std::string text = R"(
      transformed data {
        int N = 70001;
        vector[N] x = linspaced_vector(N, -2, 2);
        array[N] int group;
        for (n in 1 : N) group[n] = 1 + n * 7 % 11;
      }
      parameters { vector[11] a; real b; }
      model { sin(x) ~ cauchy(a[group] + b * x, 3 + b * x); })";
    const Model model = modelOf(text);
    const Numbers alone = evaluate(model, pointFor(model));
    VERIFY_SAME(alone, evaluate(modelOf(text, "{}", {.tile = false}), pointFor(model)), 1e-11, text);
    for (const std::size_t threads : {2, 3, 9}) {
      const Team team(threads);
      QCOMPARE(evaluate(model, pointFor(model)), alone);
      // Only the last rows have a negative scale.
      QCOMPARE(evaluate(model, Numbers(12, -1.501))[0], -infinity);
    }
  }

  void checksSurviveEveryPass() {
    const std::string text = R"(
      transformed data { vector[40] x = linspaced_vector(40, 0, 1); array[40] int g; for (n in 1 : 40) g[n] = 1 + n % 2; }
      parameters { real a; vector[2] s; real c; }
      model {
        real v = c;
        x ~ normal(exp(a) + x * a, s[g]);
        for (n in 1 : 40) { v = sqrt(c + 0.5 * square(v)); x[n] ~ normal(0, v); }
      })";
    for (const Passes passes : {Passes{}, Passes::none()}) {
      const Model model = modelOf(text, "{}", passes);
      QVERIFY(std::isfinite(evaluate(model, {1, 1, 1, 1})[0]));
      for (const Numbers& point : {Numbers{800, 1, 1, 1}, {1, 1, -1, 1}, {1, 1, 1, -0.1}}) {
        QCOMPARE(evaluate(model, point)[0], -infinity);
        QVERIFY(Evaluator(model).explainRejection(point).has_value());
      }
    }
  }

  void termsThatCancelStillRejectWhereTheyAreUndefined() {
    for (const char* statements : {"target += log(a - 3) - log(a - 3);", "target += exp(log(a - 3));",
                                   "target += sqrt(a - 3); target += -sqrt(a - 3);",
                                   "for (i in 1 : 40) target += (i % 2 == 0 ? 1 : -1) * log(a - 3);"}) {
      const Model model = modelOf(fmt::format("parameters {{ real a; }} model {{ {} }}", statements));
      QVERIFY2(std::isfinite(evaluate(model, {4})[0]), statements);
      QVERIFY2(evaluate(model, {2})[0] == -infinity, statements);
    }
  }

  void anInfiniteLevelSpoilsNoOtherRow() {
    for (const char* level : {"negative_infinity()", "a > 9 ? a : negative_infinity()", "log(fdim(a, 9))"}) {
      const std::string text = fmt::format(R"(
        transformed data {{
          vector[40] x = linspaced_vector(40, -1, 1);
          array[40] int g;
          for (n in 1 : 40) g[n] = 1 + n % 3;
        }}
        parameters {{ real a; real b; }}
        model {{ vector[3] level = [a, 2 * a, {}]'; target += log_sum_exp(level[g] + b * x); }})",
                                           level);
      const Numbers expected = evaluate(modelOf(text, "{}", Passes::none()), {0.3, 0.2});
      QVERIFY(std::isfinite(expected[0]));
      VERIFY_SAME(evaluate(modelOf(text), {0.3, 0.2}), expected, 1e-12, text);
    }
  }

  void badIndicesAndDataNameTheirPlace() {
    VERIFY_ERROR(modelOf("parameters { vector[20] v; }\nmodel { for (n in 1 : 21) v[n] ~ normal(0, 1); }"),
                 "m.stan:2:");
    VERIFY_ERROR(modelOf("data { int<lower=1> N; }", "{\"N\": 0}"), "at least 1");
    VERIFY_ERROR(modelOf("data { vector[2] y; }", "{\"y\": [1, 2, 3]}"), "3");
    VERIFY_ERROR(modelOf("data { int N; }", "{\"N\": 1.5}"), "1.5");
    VERIFY_ERROR(modelOf("data { real missing; }"), "missing");
  }

  void initialValuesAreUnconstrained() {
    const Model model = modelOf("parameters { real<lower=1> a; real<lower=a> b; real c; }");
    Numbers point{0, 0, 7};
    model.unconstrain(formats::parseStanJson("{\"a\": 3, \"b\": 8}", "init.json"), point);
    VERIFY_SAME(point, (Numbers{std::log(2), std::log(5), 7}), 1e-15, "point");
    VERIFY_ERROR(model.unconstrain(formats::parseStanJson("{\"a\": 0}", "init.json"), point), "at least 1");
  }

  void loopsSayWhyTheyWereUnrolled() {
    const Model model = modelOf(R"(parameters { vector[30] v; }
      model { vector[30] t = v; for (n in 1 : 30) v[n] ~ normal(0, 1); for (n in 2 : 30) t[n] = sin(t[n - 1]); target += t; })");
    const CostMeter meter(model, pointFor(model));
    QCOMPARE(meter.loops().size(), 2U);
    QCOMPARE(meter.loops()[0].vectorisedIterations, 30U);
    QCOMPARE(meter.loops()[1].unrolledIterations, 29U);
    QCOMPARE(meter.loops()[1].obstacle.c_str(), "an iteration uses a value of t that another one assigns");
  }
};

}  // namespace credence::model

QTEST_APPLESS_MAIN(credence::model::PassesTest)
#include "passes_test.moc"
