#include "core/model/terms/terms.h"

#include <QTest>
#include <cmath>
#include <numbers>

#include "core/formats/stan_data/stan_json.h"
#include "core/lang/compile.h"
#include "core/model/terms/replicator.h"
#include "tests/support/failure.h"
#include "tests/support/models.h"
#include "tests/support/near.h"

namespace credence::model {
namespace {

constexpr std::size_t count = 12;

/// Long enough for loops to be vectorised.
const std::string data = R"({"N": 12,
  "y": [0.4, 2.9, 1.3, 0.2, 3.6, 1.1, 0.7, 2.2, 1.9, 0.5, 4.1, 1.6],
  "x": [-1.1, 0.8, 0.1, -0.7, 1.4, 0.3, -0.2, 0.9, 0.5, -1.3, 1.7, 0.0],
  "k": [0, 3, 1, 0, 5, 2, 0, 2, 1, 0, 7, 1], "c": [1, 3, 2, 1, 3, 2, 1, 2, 2, 1, 3, 1]})";

const std::string functions = R"(
  real hurdle_lpmf(int k, real rate, real p) {
    if (k == 0) return log(p);
    return log1m(p) + poisson_lpmf(k | rate) - log1m_exp(-rate);
  }
  real hurdle_gamma_lpdf(real y, real s, real p) { return y == 0 ? log(p) : log1m(p) + gamma_lpdf(y | 2, s); }
  real steps_lpmf(int c, real p) { return c == 1 ? log(p) : log1m(p) + (c == 2 ? log(p) : log1m(p)); }
  real all_lpdf(vector y, vector mu, real s) { return normal_lpdf(y | mu, s); }
  real part(array[] real some, int from, int to, vector mu, real s) { return normal_lpdf(some | mu[from:to], s); }
  void observe_lp(real y, real mu, real s) { y ~ normal(mu, s); })";

/// The statements are on line 18. `written` is the log likelihood of observation n.
std::string programOf(const std::string& statements, const std::string& written = "0") {
  return "functions {" + functions + R"(}
    data { int N; vector[N] y; vector[N] x; array[N] int k; array[N] int c; }
    transformed data { matrix[N, 1] X = to_matrix(x); matrix[3, 4] Y = to_matrix(y, 3, 4); array[4] vector[3] V; for (j in 1:4) V[j] = Y[:, j]; }
    parameters { real a; real b; real<lower=0> s; real<lower=0, upper=1> p; }
    transformed parameters { vector[N] mu = a + b * x; real lprior = normal_lpdf(a | 0, 2);
      lprior += student_t_lpdf(s | 3, 0, 1) - student_t_lccdf(0 | 3, 0, 1); }
    model { target += lprior;
      b ~ cauchy(0, 1);
      )" +
         statements + "\n} generated quantities { vector[N] written; for (n in 1:N) written[n] = " + written +
         "; }";
}

Model modelWithout(const std::string& statements, LeftOut leftOut) {
  return {lang::compile({"m.stan", programOf(statements)}),
          formats::parseStanJson(data, "data.json"),
          {.leftOut = std::move(leftOut)}};
}

std::vector<double> evaluated(const Formula& formula, std::span<const double> parameters) {
  std::vector<double> results(formula.size());
  formula.evaluate(1, parameters, results);
  return results;
}

double normalCdf(double z) {
  return 0.5 * std::erfc(-z / std::numbers::sqrt2);
}

double normalDensity(double z) {
  return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
}

}  // namespace

class TermsTest : public QObject {
  Q_OBJECT

private slots:
  void pointwiseTermsEqualWrittenOnes_data() {
    QTest::addColumn<QString>("statements");
    QTest::addColumn<QString>("written");
    const auto row = [](const char* statements, const char* written) {
      QTest::newRow(statements) << statements << written;
    };
    for (const char* statements :
         {"y ~ normal(mu, s);", "target += normal_lupdf(y | mu, s);",
          "for (n in 1:N) y[n] ~ normal(mu[n], s);", "y ~ normal_id_glm(X, a, [b]', s);", "y ~ all(mu, s);",
          "for (n in 1:N) observe_lp(y[n], mu[n], s);",
          "target += reduce_sum(part, to_array_1d(y), 1, mu, s);",
          "y[1:5] ~ normal(mu[1:5], s); tail(y, 7) ~ normal(tail(mu, 7), s);",
          "reverse(y) ~ normal(reverse(mu), s);", "vector[N] z = y; z ~ normal(mu, s);",
          "y - mu ~ normal(0, s);",
          "real t = 0; for (n in 1:N) t += normal_lpdf(y[n] | mu[n], s); target += t;",
          "int n = 1; for (v in y) { v ~ normal(mu[n], s); n += 1; }",
          "for (j in 0:3) y[3 * j + 1:3 * j + 3] ~ normal(mu[3 * j + 1:3 * j + 3], s);"})
      row(statements, "normal_lpdf(y[n] | mu[n], s)");
    for (const char* statements :
         {"y ~ normal(mu, s) T[0, ];", "target += normal_lpdf(y | mu, s) - normal_lccdf(0 | mu, s);",
          "for (n in 1:N) { y[n] ~ normal(mu[n], s); target += -normal_lccdf(0 | mu[n], s); }"})
      row(statements, "normal_lpdf(y[n] | mu[n], s) - normal_lccdf(0 | mu[n], s)");
    row("y ~ normal(a, s); target += -N * normal_lccdf(0 | a, s);",
        "normal_lpdf(y[n] | a, s) - normal_lccdf(0 | a, s)");
    row("k ~ poisson(s) T[, 9];", "poisson_lpmf(k[n] | s) - poisson_lcdf(9 | s)");
    row("for (n in 1:N) if (c[n] == 3) target += weibull_lccdf(y[n] | 2, s); else y[n] ~ weibull(2, s);",
        "c[n] == 3 ? weibull_lccdf(y[n] | 2, s) : weibull_lpdf(y[n] | 2, s)");
    row("for (n in 1:N) target += c[n] * normal_lpdf(y[n] | a, s);", "c[n] * normal_lpdf(y[n] | a, s)");
    row("for (n in 1:N) target += log_mix(p, normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | b, 2));",
        "log(p * exp(normal_lpdf(y[n] | a, s)) + (1 - p) * exp(normal_lpdf(y[n] | b, 2)))");
    row("for (n in 1:N) if (k[n] == 0) target += log(p); else { target += log1m(p); k[n] ~ poisson(s) T[1, "
        "]; }",
        "hurdle_lpmf(k[n] | s, p)");
    row("for (n in 1:N) if (y[n] > mu[n]) y[n] ~ normal(mu[n], s); else y[n] ~ normal(mu[n], p);",
        "normal_lpdf(y[n] | mu[n], y[n] > mu[n] ? s : p)");
    row("log(y) ~ normal(mu, s); target += -log(y);", "lognormal_lpdf(y[n] | mu[n], s)");
    row("k ~ neg_binomial_2_log_glm(X, a, [b]', s);", "neg_binomial_2_log_lpmf(k[n] | mu[n], s)");
    row("c ~ ordered_logistic(mu, [0, s]');", "ordered_logistic_lpmf(c[n] | mu[n], [0, s]')");
    row("c ~ categorical_logit([a, b, s]');", "log_softmax([a, b, s]')[c[n]]");
    row("c ~ categorical_logit_glm(X, [0, a, s]', [[0, b, p]]);",
        "log_softmax([0, a + b * x[n], s + p * x[n]]')[c[n]]");
  }

  void pointwiseTermsEqualWrittenOnes() {
    QFETCH(QString, statements);
    QFETCH(QString, written);
    const Model model = testing::modelOf(programOf(statements.toStdString(), written.toStdString()), data);
    const Terms terms(model);
    QCOMPARE(terms.observationCount(), count);
    std::vector<double> gaps;
    for (const double phase : {1.0, 2.5}) {
      const std::vector<double> point = testing::pointFor(model, phase);
      const std::vector<double> draw = testing::drawAt(model, point);
      const std::span parameters = std::span(draw).first(4);
      const std::vector expected(draw.end() - count, draw.end());
      QCOMPARE(
          testing::firstDifference(evaluated(terms.logLikelihoods({0, count}), parameters), expected, 1e-12),
          "");
      QCOMPARE(testing::firstDifference(evaluated(terms.logLikelihoods({5, 2}), parameters),
                                        {expected[5], expected[6]}, 1e-12),
               "");
      const auto [likelihood, prior, jacobian] = terms.totalsAt(point);
      const double t = 2 * 6 * std::sqrt(3.0) / (std::numbers::pi * std::pow(3 + draw[2] * draw[2], 2));
      VERIFY_NEAR(prior,
                  std::log(normalDensity(draw[0] / 2) / 2 * t / (std::numbers::pi * (1 + draw[1] * draw[1]))),
                  1e-12, "prior");
      VERIFY_NEAR(jacobian, std::log(draw[2] * draw[3] * (1 - draw[3])), 1e-12, "Jacobian");
      gaps.push_back(likelihood + prior + jacobian - testing::evaluate(model, point)[0]);

      // Without some observations, the target has the others and every constant.
      const double whole = likelihood + prior + jacobian;
      VERIFY_NEAR(
          testing::evaluate(modelWithout(statements.toStdString(), {.observations = {1, 7}}), point)[0],
          whole - expected[1] - expected[7], 1e-12, "left out");
      VERIFY_NEAR(testing::evaluate(modelWithout(statements.toStdString(), {.isAll = true}), point)[0],
                  prior + jacobian, 1e-12, "prior only");
    }
    VERIFY_NEAR(gaps[0], gaps[1], 1e-12, "the constant that ~ drops");
  }

  void anObservationMayBeARow() {
    for (const auto& [statements, written, rows] :
         std::vector<std::tuple<std::string, std::string, std::size_t>>{
             {"V ~ multi_normal([a, b, p]', s * identity_matrix(3));",
              "n > 4 ? 0 : normal_lpdf(V[n] | [a, b, p], sqrt(s))", 4},
             {"for (i in 1:3) target += log_mix(p, normal_lpdf(Y[i] | a, s), normal_lpdf(Y[i] | b, s));",
              "n > 3 ? 0 : log_mix(p, normal_lpdf(Y[n] | a, s), normal_lpdf(Y[n] | b, s))", 3},
             {"for (i in 1:3) { 1 ~ bernoulli(p); Y[i] ~ normal(a, s); }",
              "n > 3 ? 0 : log(p) + normal_lpdf(Y[n] | a, s)", 3},
             {"for (n in 2:N) y[n] ~ normal(b * y[n - 1], s);",
              "n == N ? 0 : normal_lpdf(y[n + 1] | b * y[n], s)", 11}}) {
      const Model model = testing::modelOf(programOf(statements, written), data);
      const Terms terms(model);
      QCOMPARE(terms.observationCount(), rows);
      const std::vector<double> draw = testing::drawAt(model, testing::pointFor(model));
      std::vector expected(draw.end() - count, draw.end());
      expected.resize(rows);
      QCOMPARE(testing::firstDifference(evaluated(terms.logLikelihoods({0, rows}), std::span(draw).first(4)),
                                        expected, 1e-12),
               "");
    }
  }

  void refusesByLineWhatItCannotPlace() {
    for (const auto& [statements, cause] : std::vector<std::pair<std::string, std::string>>{
             {"target += -0.5 * dot_self(y - mu);", "no variate that tells"},
             {"y ~ normal(mu, s); target += 5 * normal_lccdf(4 | a, s);", "no variate that tells"},
             {"k ~ poisson(exp(mu)); target += -log1m_exp(-exp(mu));", "no variate that tells"},
             {"for (n in 1:N) { k[n] ~ poisson(s); target += -log1m_exp(-s); }", "no variate that tells"},
             {"k ~ poisson(s); for (n in 1:N) target += -log1m_exp(-s);", "no variate that tells"},
             {"y ~ normal(a, s); if (c[1] == 1) target += log(p);", "no variate that tells"},
             {"y ~ multi_normal(mu, s * identity_matrix(N));", "joins different elements of y"},
             {"target += p * normal_lpdf(y | mu, s);", "joins different elements of y"},
             {"for (n in 1:N) target += log_mix(p, normal_lpdf(y[n] | a, s), poisson_lpmf(k[n] | s));",
              "joins y and k"},
             {"y ~ normal(a, s); (y - mu) / s ~ std_normal();", "both parameters and the observed y"},
             {"y ~ normal(mu, s); target += target();", "reads target()"},
             {"real t = s; while (t < 9) t *= 2; y ~ normal(t, 1);", "decide here"}}) {
      const std::string error = testing::errorOf(
          [&, text = statements] { Terms(testing::modelOf(programOf(text), data)).requireObservations(); });
      VERIFY_HOLDS(error, cause);
      VERIFY_HOLDS(error, ":18:");
    }
  }

  void takesTheUsersWordForWhatIsObserved() {
    const std::vector<std::string> justY{"y"};
    const Model two = testing::modelOf(programOf("x ~ normal(b, 1); y ~ normal(a, s);"), data);
    QCOMPARE(Terms(two).observationCount(), 2 * count);
    QCOMPARE(Terms(two, justY).observationCount(), count);
    QCOMPARE(Terms(two, justY).priors().size(), 4U);
    VERIFY_ERROR(Terms(two, std::vector<std::string>{"k"}), "variate of no term");
    VERIFY_ERROR(Terms(two, std::vector<std::string>{"a"}), "no such data");
    const Model byHand = testing::modelOf(
        programOf("for (n in 1:N) { target += -0.5 * square((y[n] - mu[n]) / s); target += -log(s); }",
                  "normal_lpdf(y[n] | mu[n], s) + 0.5 * log(2 * pi())"),
        data);
    const std::vector<double> draw = testing::drawAt(byHand, testing::pointFor(byHand));
    QCOMPARE(testing::firstDifference(
                 evaluated(Terms(byHand, justY).logLikelihoods({0, count}), std::span(draw).first(4)),
                 {draw.end() - count, draw.end()}, 1e-12),
             "");
  }

  void aDensityOfNothingIsNoTerm() {
    const Terms terms(testing::modelOf(programOf("y ~ normal(a, s); mu[2:1] ~ normal(x[1], s);"), data));
    QCOMPARE(terms.observationCount(), count);
    QCOMPARE(terms.priors().size(), 3U);
  }

  void neverTakesANormaliserForAPrior() {
    const std::vector<std::string> justY{"y"};
    const auto termsOf = [&](const std::string& text) {
      return Terms(testing::modelOf(programOf(text), data), justY);
    };
    // A Poisson process's integral, a normal's scale, and a truncation's mass.
    VERIFY_ERROR(termsOf("target += a + b * y; target += -exp(a) * expm1(5 * b) / b;"), "is a formula too");
    VERIFY_ERROR(termsOf("target += -0.5 * square((y - a) / s); target += -N * log(s);"), "is a formula too");
    VERIFY_ERROR(termsOf("y ~ normal(a, s); target += -N * log(Phi(a / s));"), "all the parameters");
    VERIFY_ERROR(termsOf("y ~ normal(p, s); target += -N * log(Phi(p / s));"), "all the parameters");
    VERIFY_ERROR(termsOf("y ~ normal(p * x, s); target += -sum(log(Phi(p * x / s)));"), "all the parameters");
    VERIFY_ERROR(termsOf("y ~ normal(a, s); target += -N * log(s);"), "priors of their own");
    VERIFY_ERROR(
        Terms(testing::modelOf(programOf("y ~ normal(a, s); target += -12 * log(Phi(a / s));"), data)),
        "all the parameters");
    QCOMPARE(termsOf("y ~ gamma(p, s); target += -2.5 * log(p + s);").priors().size(), 4U);
    QCOMPARE(termsOf("y ~ normal(a, s); target += -N * square(p - x[c[1]]);").priors().size(), 4U);
  }

  void refusesAPriorThatDataBounds() {
    for (const std::string rest :
         {"real<lower=y> z; } model { z ~ normal(0, 1);", "real<lower=u> z; } model { z ~ normal(m, 1);"}) {
      const Model model = testing::modelOf(
          "data { real y; real u; } parameters { real m; " + rest + " m ~ normal(0, 1); y ~ normal(m, 1); }",
          R"({"y": 1, "u": 2})");
      VERIFY_ERROR(Terms(model).requireProperPrior(), "z is bounded by the data");
    }
  }

  void namesAParameterWithAnImproperPrior() {
    const auto check = [](const std::string& priors) {
      Terms(testing::modelOf("data { real y; } parameters { vector[2] b; real<lower=0, upper=1> p; }"
                             "model { y ~ normal(b[1] + b[2], p); " +
                                 priors + " }",
                             R"({"y": 1})"))
          .requireProperPrior();
    };
    check("b ~ normal(0, 1);");
    VERIFY_ERROR(check("b[1] ~ normal(b[2], 1);"), "b[2] has no prior");
  }

  void replicatesHaveTheirDistributionsMeans_data() {
    QTest::addColumn<QString>("statements");
    QTest::addColumn<double>(
        "mean");  // Of the last observation, where a = 0.5, b = 2, s = 1.5, p = 0.3 and x = 0.
    QTest::addColumn<bool>("hasMean");
    const auto row = [](const char* statements, double mean, bool hasMean = true) {
      QTest::newRow(statements) << statements << mean << hasMean;
    };
    const double positivePoisson = 1.5 / -std::expm1(-1.5);
    row("y ~ normal_id_glm(X, a, [b]', s);", 0.5);
    row("k ~ binomial_logit(9, mu);", 9 / (1 + std::exp(-0.5)));
    row("x ~ von_mises(-a, 50);", -0.5, false);
    row("k ~ poisson_log_glm(X, a, [b]');", std::exp(0.5));
    row("for (n in 1:N) target += c[n] * 2.0 * lognormal_lpdf(y[n] | mu[n], p);", std::exp(0.5 + 0.045));
    row("for (n in 1:N) target += log_mix(p, normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | b, 2));",
        0.15 + 1.4);
    row("for (n in 1:N) target += log_sum_exp({log(p) + normal_lpdf(y[n] | a, s), log(0.2) + "
        "normal_lpdf(y[n] | b, 2), "
        "log(0.8 - p) + gamma_lpdf(y[n] | 6, s)});",
        0.15 + 0.4 + 2);
    row("for (n in 1:N) target += log_mix([p, 1 - p]', [normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | b, "
        "2)]');",
        0.15 + 1.4);
    row("for (n in 1:N) k[n] ~ hurdle(s, p);", 0.7 * positivePoisson);
    row("for (n in 1:N) k[n] ~ hurdle(1e-4 * s, p);", 0.7 * 1.5e-4 / -std::expm1(-1.5e-4));
    row("for (n in 1:N) if (k[n] == 0) target += log(p); else { target += log1m(p); k[n] ~ poisson(s) T[1, "
        "]; }",
        0.7 * positivePoisson);
    row("for (n in 1:N) if (k[n] == 0) target += log_sum_exp(bernoulli_lpmf(1 | p), bernoulli_lpmf(0 | p) + "
        "poisson_lpmf(0 | s));"
        "else target += bernoulli_lpmf(0 | p) + poisson_lpmf(k[n] | s);",
        0.7 * 1.5);
    row("for (n in 1:N) y[n] ~ hurdle_gamma(s, p);", 0.7 * 2 / 1.5);
    row("for (n in 1:N) c[n] ~ steps(p);", 0.3 + 2 * 0.21 + 3 * 0.49);
    row("for (n in 1:N) if (c[n] == 1) target += exponential_lccdf(y[n] | s); else y[n] ~ exponential(s);",
        1 / 1.5);
    row("c ~ categorical([p, 0.2, 0.8 - p]');", 0.3 + 0.4 + 1.5);
    row("c ~ categorical_logit_glm(X, log([p, 0.2, 0.8 - p]'), [[0, a, b]]);", 0.3 + 0.4 + 1.5);
    row("V ~ multi_normal([p, b, a]', s * identity_matrix(3));", 0.5);
    const auto truncatedMean = [](double from, double to) {
      return (normalDensity(from) - normalDensity(to)) / (normalCdf(-from) - normalCdf(-to));
    };
    row("y ~ normal(a, s) T[0, ];", 0.5 + 1.5 * truncatedMean(-0.5 / 1.5, 40));
    row("y ~ normal(-18 * a, s) T[0, ];", -9 + 1.5 * truncatedMean(6, 40));
    row("for (n in 1:N) target += normal_lpdf(y[n] | a, s) - log_diff_exp(normal_lcdf(5 | a, s), "
        "normal_lcdf(-1 | a, s));",
        0.5 + 1.5 * truncatedMean(-1, 3));
    row("c ~ ordered_logistic(mu, [a, b]');", 1.5 + 1 / (1 + std::exp(1.5)));
    row("for (n in 1:N) c[n] ~ ordered_probit(mu[n], [a, b]');", 1.5 + normalCdf(-1.5));
    // By Simpson's rule, or by summing, over a density that need not be normalised.
    const auto over = [](double from, double to, auto density, bool isCount = false) {
      const int steps = isCount ? static_cast<int>(to - from) : 20'000;
      double mass = 0;
      double moment = 0;
      for (int i = 0; i <= steps; ++i) {
        const double x = std::lerp(from, to, static_cast<double>(i) / steps);
        const double weight = (isCount || i % steps == 0 ? 1 : 2 + 2 * (i % 2)) * density(x);
        mass += weight;
        moment += weight * x;
      }
      return moment / mass;
    };
    const auto overFactorial = [](double x) { return 1 / std::tgamma(x + 1); };
    row("y ~ student_t(3, a, s) T[0.1, 5];",
        over(0.1, 5, [](double x) { return std::pow(1 + std::pow((x - 0.5) / 1.5, 2) / 3, -2); }));
    row("y ~ student_t(3, 0, s) T[0, ];", 1.5 * 2 * std::numbers::sqrt3 / std::numbers::pi);
    row("y ~ lognormal(a, s) T[0.1, 5];",
        over(0.1, 5, [](double x) { return normalDensity((std::log(x) - 0.5) / 1.5) / x; }));
    row("y ~ gamma(b, s) T[, 5];", over(0, 5, [](double x) { return x * std::exp(-1.5 * x); }));
    row("y ~ exponential(s) T[0.1, ];", 0.1 + 1 / 1.5);
    row("y ~ weibull(b, s) T[, 5];", over(0, 5, [](double x) { return x * std::exp(-x * x / 2.25); }));
    row("k ~ poisson(s) T[, 7];",
        over(
            0, 7, [&](double x) { return std::pow(1.5, x) * overFactorial(x); }, true));
    row("c ~ neg_binomial_2(s, b) T[1, 4];",
        over(
            1, 4, [](double x) { return (x + 1) * std::pow(1.5 / 3.5, x); }, true));
    row("c ~ binomial(6, p) T[1, 4];",
        over(
            1, 4, [&](double x) { return std::pow(3.0 / 7, x) * overFactorial(x) * overFactorial(6 - x); },
            true));
    row("y ~ logistic(a, s) T[0.1, 5];",
        over(0.1, 5, [](double x) { return std::pow(std::cosh((x - 0.5) / 3), -2); }), false);
  }

  void replicatesHaveTheirDistributionsMeans() {
    QFETCH(QString, statements);
    QFETCH(double, mean);
    QFETCH(bool, hasMean);
    const Terms terms(testing::modelOf(programOf(statements.toStdString()), data));
    const Replicator replicator(terms, 0);
    QCOMPARE(replicator.hasMean(), hasMean);
    constexpr std::size_t draws = 2000;
    const std::size_t size = 2 * terms.observed()[0].rowSize;
    std::vector<simd::Random> streams;
    std::vector<double> parameters;
    for (std::size_t draw = 0; draw < draws; ++draw) {
      streams.emplace_back(draw);
      parameters.insert(parameters.end(), {0.5, 2, 1.5, 0.3});
    }
    std::vector<double> replicates(draws * size);
    std::vector<double> means(hasMean ? draws * size : 0);
    replicator.part({terms.observationCount() - 2, 2}).draw(streams, parameters, replicates, means);
    double sum = 0;
    double squares = 0;
    for (std::size_t i = size - 1; i < replicates.size(); i += size) {
      sum += replicates[i] - mean;
      squares += std::pow(replicates[i] - mean, 2);
    }
    QVERIFY2(std::abs(sum) < 4 * std::sqrt(squares), std::to_string(sum / draws).c_str());
    if (hasMean) VERIFY_NEAR(means.back(), mean, 1e-10, "the mean");
  }

  void aCountThatOverflowsIsStillLarge() {
    std::array streams{simd::Random(1)};
    std::array<double, 2> replicates{};
    Replicator(Terms(testing::modelOf(programOf("k ~ poisson_log(-40 * b * x);"), data)), 0)
        .part({0, 2})
        .draw(streams, std::array{0.5, 2.0, 1.5, 0.3}, replicates, {});
    QCOMPARE(replicates, (std::array{0x1p30, 0.0}));
  }

  void refusesReplicatesThatWouldBeUnsound() {
    for (const auto& [statements, cause] : std::vector<std::pair<std::string, std::string>>{
             {"for (n in 2:N) y[n] ~ normal(b * y[n - 1], s);", "depends on its observed values"},
             {"y ~ normal(mean(y) + a, s);", "depends on its observed values"},
             {"log(y) ~ normal(mu, s);", "a function of it"},
             {"y ~ normal(a, s); y ~ normal(b, s);", "no mixture"},
             {"for (n in 1:N) target += log_sum_exp(normal_lpdf(y[n] | a, s), normal_lpdf(y[n] | b, s));",
              "add up to 2"},
             {"for (n in 1:N) if (y[n] > 3) y[n] ~ normal(a, s); else y[n] ~ normal(b, s);",
              "decides by its value"},
             {"for (n in 1:N) if (k[n] > 3) k[n] ~ poisson(s); else k[n] ~ poisson(b);", "add up to 0."}}) {
      const std::string error = testing::errorOf([&, text = statements] {
        std::array streams{simd::Random(1)};
        std::array<double, 2> replicates{};
        Replicator(Terms(testing::modelOf(programOf(text), data)), 0)
            .part({0, 2})
            .draw(streams, std::array{0.5, 2.0, 1.5, 0.3}, replicates, {});
      });
      VERIFY_HOLDS(error, cause);
      VERIFY_HOLDS(error, ":18:");
    }
  }
};

}  // namespace credence::model

QTEST_APPLESS_MAIN(credence::model::TermsTest)
#include "terms_test.moc"
