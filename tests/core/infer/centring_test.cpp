#include <fmt/format.h>

#include <QTest>
#include <cmath>

#include "core/infer/centring/reparameterisation.h"
#include "core/infer/sampler.h"
#include "core/run/chains/model_target.h"
#include "tests/support/models.h"
#include "tests/support/near.h"

namespace credence::infer {
namespace {

using Values = std::vector<double>;

struct Case {
  const char* name;
  const char* parameters;  ///< Besides `mu`, and `tau`, which is positive.
  const char* model;       ///< With `y`, a vector of 6.
  const char* levels;      ///< Each with its form, its elements and its links.
  /// The last so many coordinates are exactly normal given the others.
  std::size_t normals = 0;
};

const std::vector<Case> cases{
    {"centred", "vector[6] x;", "x ~ normal(mu, tau); y ~ normal(x, 0.5);", "x centred 6 0", 6},
    {"in a loop, with a regression", "array[6] real x;",
     "for (j in 1:6) { target += normal_lpdf(x[j] | mu * j, tau); y[j] ~ normal(x[j], 0.5); }",
     "x centred 6 0", 6},
    {"beside an intercept", "vector[6] x;", "x ~ normal(0, tau); y ~ normal(mu + x, 0.5);", "x centred 6 0",
     6},
    {"with unknown noise", "real<lower=0> s; vector[6] x;",
     "s ~ lognormal(-1, 0.5); x ~ normal(mu, tau); y ~ normal(x, s);", "x centred 6 0", 6},
    {"Student", "vector[6] x;", "x ~ student_t(4, mu, tau); y ~ normal(x, 2);", "x centred 6 0"},
    {"lognormal", "vector<lower=0>[6] x;", "x ~ lognormal(mu, tau); y ~ normal(log(x), 0.5);",
     "x centred 6 0", 6},
    {"scaled by its own first element", "vector[6] x;", "x[1] ~ normal(0, 2); x[2:] ~ normal(0, exp(x[1]));",
     "x centred 5 0", 5},
    {"random walk", "vector[6] x;", "x[2:] ~ normal(x[:5], tau); y ~ normal(x, 0.5);", "x centred 6 5", 6},
    {"second differences", "vector[6] x;", "x[3:] - 2 * x[2:5] + x[:4] ~ normal(0, tau); y ~ normal(x, 0.5);",
     "x centred 6 9", 6},
    {"autoregression", "real<lower=-1, upper=1> phi; vector[6] x;",
     "x[1] ~ normal(mu, 2); for (t in 2:6) x[t] ~ normal(mu + phi * (x[t - 1] - mu), tau); y ~ normal(x, "
     "0.5);",
     "x centred 6 5", 6},
    {"nested", "real<lower=0> s; vector[3] a; vector[6] x;",
     "s ~ normal(0, 1); x ~ normal(a[{1, 1, 2, 2, 3, 3}], s); a ~ normal(mu, tau); y ~ normal(x, 0.5);",
     "a centred 3 0, x centred 6 0", 6},
    {"covariance", "corr_matrix[3] R; array[2] vector[3] x;",
     "R ~ lkj_corr(3); x ~ multi_normal([mu, 0, 1], tau^2 * R); y ~ normal(append_row(x[1], x[2]), 0.5);",
     "x centred 6 6", 6},
    {"precision", "array[3] vector[2] x;",
     "for (j in 1:3) { x[j] ~ multi_normal_prec([mu, mu], [[2, 1], [1, 1]] / tau^2); y[j] ~ normal(x[j], "
     "0.5); }",
     "x centred 6 3", 6},
    {"not centred", "vector[6] z;", "z ~ std_normal(); y ~ normal(mu + tau * z, 0.1);", "z scaled 6 0", 6},
    {"multiplier", "vector<offset=mu, multiplier=tau>[6] x;", "x ~ normal(mu, tau); y ~ normal(x, 0.1);",
     "x scaled 6 0", 6},
    {"correlated and not centred", "cholesky_factor_corr[2] L; matrix[2, 3] z;",
     "matrix[2, 3] r = diag_pre_multiply([tau, 2 * tau], L) * z; L ~ lkj_corr_cholesky(3);"
     "to_vector(z) ~ normal(0, 1); y[:3] ~ normal(mu + r[1], 0.1); y[4:] ~ normal(r[1] + r[2], 0.1);",
     "z scaled 6 3", 6},
    {"crossed and not centred", "real<lower=0> s; vector[2] u; vector[3] z;",
     "s ~ normal(0, 1); u ~ std_normal(); z ~ std_normal();"
     "y ~ normal(mu + (s * u)[{1, 1, 1, 2, 2, 2}] + (tau * z)[{1, 2, 3, 1, 2, 3}], 0.2);",
     "u scaled 2 0, z scaled 3 0", 3},
    {"Gaussian process", "vector[6] z;",
     "z ~ std_normal(); y ~ normal(cholesky_decompose(add_diag(gp_exp_quad_cov({1., 2, 3, 4, 5, 6}, tau, 1), "
     "0.01))"
     " * z, 0.1);",
     "z scaled 6 15", 6},
    {"beside a loop that parameters end",
     "vector[6] x; } transformed parameters { real s = tau; while (s > 1) s /= 2;",
     "x ~ normal(mu, tau); mu ~ normal(s, 9);", "x centred 6 0", 6},
    {"a scale that bends", "vector[6] x;", "x ~ normal(mu, fmax(tau, 0.01));", "x centred 6 0", 6},
    {"not centred, under a condition", "vector[6] z;",
     "z ~ std_normal(); if (mu > -99) y ~ normal(tau * z, 0.1);", "z scaled 6 0", 6},
    {"a vector of two parameters", "vector[3] a; vector[3] b;",
     "for (j in 1:3) [a[j], b[j]] ~ multi_normal([mu, 0], [[2, 1], [1, 1]] * tau^2); y[:3] ~ normal(a + b, "
     "0.5);",
     "a centred 3 0, b centred 3 0", 3},
    {"above a bound", "vector<lower=-9>[6] x;", "x ~ normal(mu, tau); y ~ normal(x, 0.5);", "x centred 6 0",
     6},
    {"a walk between bounds", "vector<lower=-9, upper=7>[6] x;",
     "x[2:] ~ normal(x[:5], tau); y ~ normal(x, 0.5);", "x centred 6 5", 6},
    {"a level beside one with bounds", "vector<lower=-9, upper=7>[6] a; vector[6] x;",
     "a ~ normal(mu / 9, 0.7); x ~ normal(0, tau); y ~ normal(a + x, 0.5);", "a centred 6 0, x centred 6 0",
     6},
    {"pressed against a bound", "vector<upper=0>[6] x;", "x ~ normal(mu, tau);", "x centred 6 0"},
    {"differences with a bounded slope", "vector[6] x; real<lower=0, upper=1> rho;",
     "x[2:] - rho * x[:5] ~ normal(0, tau); y ~ normal(x, 0.5);", "x centred 6 5"},
    {"bounds between two levels", "vector[6] x; vector<lower=-30>[3] a; real b;",
     "b ~ normal(mu, 3 * tau); a ~ normal(b, tau); x ~ normal(a[{1, 1, 2, 2, 3, 3}], tau); y ~ normal(x, "
     "0.5);",
     "b centred 1 0, a centred 3 0, x centred 6 0"},
    {"noise with a hierarchical prior", "real<lower=0> s; vector[6] x;",
     "s ~ normal(1, 0.1 * inv_logit(mu)); x ~ normal(mu, tau); y ~ normal(x, s);", "x centred 6 0", 6},
    {"beside a long loop", "vector[6] z;",
     "vector[6] b = mu + tau * z; z ~ std_normal();"
     "for (j in 1:6) { real s = 0; for (t in 1:300) { s = 0.5 * sin(s) + b[j] / 99; t % 2 ~ "
     "bernoulli_logit(s); } }",
     "z scaled 6 0"},
    {"scaled within a long loop", "vector[6] z;",
     "z ~ std_normal();"
     "for (j in 1:6) { real s = 0; for (t in 1:300) { s = 0.5 * sin(s) + tau * z[j] / 99; t % 2 ~ "
     "bernoulli_logit(s); } }",
     "z scaled 6 0"},
    {"a prior within a long loop", "vector[6] x;",
     "for (j in 1:6) { real s = 0; x[j] ~ normal(mu, tau);"
     "for (t in 1:300) { s = 0.5 * sin(s) + x[j] / 99; t % 2 ~ bernoulli_logit(s); } }",
     "x centred 6 0"},
    {"a prior that a loop adds", "vector[6] x;",
     "vector[6] p; for (j in 1:6) p[j] = normal_lpdf(x[j] | mu, tau); for (j in 1:6) target += p[j];"
     "real s = 0; for (t in 1:300) { s = 0.5 * sin(s) + x[1] / 99; t % 2 ~ bernoulli_logit(s); }",
     "x centred 6 0"},
    {"a factor that a long loop checks", "vector[6] z;",
     "vector[6] b = mu + cosh(mu / 9) * z; z ~ std_normal();"
     "for (j in 1:6) { real s = 0; for (t in 1:300) { s = 0.5 * sin(s) + b[j] / 99; t % 2 ~ "
     "bernoulli_logit(s); } }",
     "z scaled 6 0"},
    {"a scale that a long loop gives", "vector[6] x;",
     "real s = tau; for (t in 1:300) s = 0.9 * s + 0.1 * sqrt(s * tau); x ~ normal(mu, s);", "x centred 6 0"},
    {"Laplace", "vector[6] x;", "x ~ double_exponential(mu, tau); y ~ normal(x, 2);", "x centred 6 0"},
    {"logistic", "vector[6] x;", "x ~ logistic(mu, tau); y ~ normal(x, 2);", "x centred 6 0"},
    {"multivariate Student", "array[3] vector[2] x;",
     "x ~ multi_student_t(5, [mu, 0], [[2, 1], [1, 1]] * tau^2); y[:2] ~ normal(x[1], 2);", "x centred 6 3"},
    {"an outlier", "vector[6] x;", "x ~ student_t(3, mu, tau / 9); y + [30, 0, 0, 0, 0, 0]' ~ normal(x, 2);",
     "x centred 6 0"},
    {"a walk with a jump", "vector[6] x;",
     "x[2:] ~ cauchy(x[:5], tau / 9); y + [0, 0, 0, 30, 30, 30]' ~ normal(x, 2);", "x centred 6 5"},
    {"summing to zero", "sum_to_zero_vector[6] x;", "x ~ normal(0, tau); y ~ normal(mu + x, 0.5);",
     "x centred 5 0", 5},
    {"several that sum to zero", "array[2] sum_to_zero_vector[3] x;",
     "for (k in 1:2) x[k] ~ normal(mu, k * tau); y ~ normal(append_row(x[1], x[2]), 0.5);", "x centred 4 0",
     4},
    {"a matrix that sums to zero", "sum_to_zero_matrix[2, 3] x;",
     "to_vector(x) ~ normal(0, tau); y ~ normal(to_vector(x), 0.5);", "x centred 2 0", 2},
    {"summing to zero, with several scales", "sum_to_zero_vector[6] x;", "x ~ normal(0, tau * exp(y));", ""},
    {"fixed priors", "vector[6] x;", "x ~ normal(0, 1); y ~ normal(x + mu, tau);", ""},
    {"half-normal", "vector<lower=0>[6] x;", "x ~ normal(0, tau);", ""},
    {"mixture", "real x;", "target += log_mix(0.5, normal_lpdf(x | mu, tau), normal_lpdf(x | 0, 9));", ""},
    {"under a condition", "real x;", "if (mu > 0) x ~ normal(0, mu); else x ~ std_normal();", ""},
    {"a scale that a traced decision chose", "vector[6] x;",
     "real s = tau * exp(sort_asc([mu, tau])[1] / 99); if (mu > -1) s *= 1 + sqrt(mu + 1); x ~ normal(0, s);",
     ""},
    {"a scale that a loop chose", "vector[6] x;", "real s = tau; while (s > 1) s /= 2; x ~ normal(mu, s);",
     ""},
    {"a scale that a compiled loop chose",
     "vector[6] x; } transformed parameters { real s = tau; while (s > 1) s /= 2;", "x ~ normal(mu, s);", ""},
    {"a scale that jumps", "vector[6] x;", "x ~ normal(0, mu > 0 ? tau : 9 * tau);", ""},
    {"a location that jumps", "vector[6] x;", "x ~ normal(floor(mu), tau);", ""},
    {"a factor that may be NaN", "vector[6] z;", "z ~ std_normal(); if (mu > 0) y ~ normal(log(mu) * z, 1);",
     ""},
    {"a NaN that is hidden", "vector[6] z;", "z ~ std_normal(); y ~ normal(fmax(log(mu) * z, -9), 1);", ""},
    {"a linked factor that rests at zero", "matrix[2, 3] z;",
     "to_vector(z) ~ std_normal(); y ~ normal(to_vector([[fmax(mu, 0), 0], [tau, tau]] * z), 1);", ""},
    {"each the scale of the other", "real a; real b;",
     "a ~ normal(0, exp(b / 9)); b ~ normal(0, exp(a / 9));", "b centred 1 0"},
};

struct Fixture {
  explicit Fixture(const Case& given)
      : model(testing::modelOf(
            fmt::format("transformed data {{ vector[6] y = [0.3, -1.2, 0.9, 2, 1.1, -0.4]'; }}"
                        "parameters {{ real mu; real<lower=0> tau; {} }}"
                        "model {{ mu ~ normal(0, 2); tau ~ lognormal(0, 1); {} }}",
                        given.parameters, given.model))),
        levels(model::findHierarchy(model, model::HierarchyEdition::Latest)),
        target(model, {}) {}

  Sampler started(std::uint64_t seed = 1) {
    Sampler sampler(target, {.warmup = 300}, simd::Random(seed), &levels);
    CREDENCE_ASSERT(sampler.startAt(testing::pointFor(model), Sampler::Heat::Tried));
    return sampler;
  }

  /// Fits the coordinates to draws, and returns the last one in them.
  Point fit(Reparameterisation& coordinates) {
    Sampler sampler = started();
    Point draw(model.dimension());
    while (sampler.iterations() < 600) {
      sampler.step();
      draw = sampler.point();
      target.logDensity(draw.position.values(), draw.gradient.values());
      if (sampler.iterations() > 300) coordinates.keep(draw);
    }
    coordinates.fit();
    const Point before = draw;
    coordinates.fromModel(draw);
    Point after = draw;
    coordinates.toModel(draw, after);
    for (std::size_t i = 0; i < model.dimension(); ++i)
      roundTripError = std::max(roundTripError, std::abs(after.position[i] - before.position[i]));
    return draw;
  }

  model::Model model;
  std::vector<model::Level> levels;
  run::ModelTarget target;
  double roundTripError = 0;
};

void addCases(bool needsLevels) {
  QTest::addColumn<std::size_t>("index");
  for (std::size_t index = 0; index < cases.size(); ++index) {
    if (!needsLevels || *cases[index].levels != 0) QTest::newRow(cases[index].name) << index;
  }
}

}  // namespace

class CentringTest : public QObject {
  Q_OBJECT

private slots:
  void findsTheLevels_data() { addCases(false); }
  void findsTheLevels() {
    QFETCH(const std::size_t, index);
    std::vector<std::string> found;
    for (const model::Level& level : Fixture(cases[index]).levels) {
      found.push_back(fmt::format("{} {} {} {}", level.variable, level.isCentred ? "centred" : "scaled",
                                  level.elements.size(), level.links.size()));
    }
    QCOMPARE(fmt::format("{}", fmt::join(found, ", ")).c_str(), cases[index].levels);
  }

  void keepsTheDensityAndWhitensNormals_data() { addCases(true); }
  void keepsTheDensityAndWhitensNormals() {
    QFETCH(const std::size_t, index);
    Fixture fixture(cases[index]);
    Reparameterisation coordinates(fixture.target, fixture.levels);
    Point point = fixture.fit(coordinates);
    VERIFY_NEAR(fixture.roundTripError, 0, 1e-9, "round trip");
    const std::size_t size = point.position.size();
    Point model = point;
    Values unused(size);
    // The map is triangular, so its determinant is the product of its diagonal.
    double logDeterminant = 0;
    for (std::size_t i = 0; i < size; ++i) {
      constexpr double step = 1e-5;
      double rise = 0;
      double move = 0;
      for (const double sign : {1, -1}) {
        Point near = point;
        near.position[i] += sign * step;
        rise += sign * coordinates.logDensity(near.position.values(), unused);
        coordinates.toModel(near, model);
        move += sign * model.position[i];
      }
      VERIFY_NEAR(point.gradient[i], rise / (2 * step), 1e-5, "gradient");
      logDeterminant += std::log(move / (2 * step));
      if (i + cases[index].normals >= size)
        VERIFY_NEAR(point.gradient[i], -point.position[i], 1e-4, "normal");
    }
    coordinates.toModel(point, model);
    const double expected = fixture.target.logDensity(model.position.values(), unused);
    VERIFY_NEAR(model.logDensity, expected, 1e-9, "lp");
    VERIFY_NEAR(point.logDensity, expected + logDeterminant, 1e-5, "Jacobian");
    QVERIFY(coordinates.isActive() || cases[index].normals == 0);
  }

  void resumesExactlyFromAnyIteration() {
    const auto outlier = std::ranges::find(cases, std::string_view("an outlier"), &Case::name);
    for (const std::ptrdiff_t index : {10L, 15L, 16L, 23L, 24L, outlier - cases.begin()}) {
      Fixture fixture(cases.begin()[index]);
      Sampler unbroken = fixture.started();
      for (int i = 0; i < 320; ++i) {
        std::string state;
        Archive::appendingTo(state)(unbroken);
        Sampler resumed(fixture.target, {.warmup = 300}, simd::Random(99), &fixture.levels);
        Archive archive = Archive::reading(state);
        archive(resumed);
        QVERIFY(archive.atEnd());
        QVERIFY(resumed.step().energy == unbroken.step().energy);
        QVERIFY(std::ranges::equal(resumed.point().position.values(), unbroken.point().position.values()));
      }
      QVERIFY(unbroken.centring().back().has_value());
    }
  }

  void hasNoWall_data() {
    QTest::addColumn<QString>("model");
    QTest::newRow("noise under a condition")
        << "x ~ normal(0, tau); if (mu > 0) y ~ normal(x, 3 + sqrt(mu));";
    QTest::newRow("noise that jumps") << "x ~ normal(0, tau); y ~ normal(x, mu > 0 ? 1 : 2);";
    QTest::newRow("a huge scale") << "x ~ normal(0, 1e100 * exp(mu));";
  }
  void hasNoWall() {
    QFETCH(const QString, model);
    const Fixture fixture({"", "vector[6] x;", model.toStdString().c_str(), ""});
    const model::Level& level = fixture.levels.at(0);
    model::Coefficients::Evaluator coefficients(level.coefficients);
    for (const std::uint32_t which : {level.sharpness, level.elements[0].scale}) {
      const auto at = [&](double mu) {
        coefficients.evaluate(Values(fixture.model.dimension(), mu));
        return coefficients.values()[which];
      };
      VERIFY_NEAR(at(1e-12) / at(-1e-12), 1, 1e-5, "ratio");
    }
  }

  void reachesBothSidesOfADecision() {
    Fixture fixture({"", "vector[8] x;",
                     "real s = 5 * tau^0.6 * exp(sort_asc([mu, tau])[1] / 1000);"
                     "if (mu > -3) s *= 1 + 0.1 * sqrt(mu + 3); x ~ normal(0, s);",
                     ""});
    Sampler sampler = fixture.started();
    constexpr int draws = 20'000;
    double below = 0;
    for (int i = -300; i < draws; ++i) {
      sampler.step();
      if (i >= 0 && sampler.point().position[0] < -3) ++below;
    }
    VERIFY_NEAR(below / draws, 0.0668, 0.015, "the normal's mass below -1.5");
  }

  void reachesTheNeckAndTheBound() {
    // The truncation makes each prior proper, so that tau keeps its own.
    Fixture fixture(
        {"", "vector<lower=0, upper=20>[6] x;", "for (j in 1:6) x[j] ~ normal(10, tau) T[0, 20];", ""});
    Sampler sampler = fixture.started();
    constexpr int draws = 20'000;
    double inNeck = 0;
    double nearBound = 0;
    for (int i = -300; i < draws; ++i) {
      sampler.step();
      if (i >= 0 && sampler.point().position[1] < -1.645) ++inNeck;
      for (std::size_t j = 2; i >= 0 && j < 8; ++j)
        nearBound += std::abs(sampler.point().position[j]) > std::log(19) ? 1 : 0;
    }
    QVERIFY(sampler.centring().at(0).has_value());
    VERIFY_NEAR(inNeck / draws, 0.05, 0.01, "the lognormal's 5 % tail");
    VERIFY_NEAR(nearBound / draws / 6 / 0.00387, 1, 0.3, "the mass within 1 of a bound, by quadrature");
  }

  void roundingRaisesNoFalseMode() {
    Fixture fixture({"", "vector[100] x;", "x ~ normal(mu, tau);", ""});
    Reparameterisation coordinates(fixture.target, fixture.levels);
    Point point = fixture.fit(coordinates);
    // Less the lognormal prior of tau, the exact density is level along the funnel.
    const auto at = [&](double logTau) {
      point.position[1] = logTau;
      return coordinates.logDensity(point.position.values(), point.gradient.values()) + logTau * logTau / 2;
    };
    VERIFY_NEAR(at(-20), at(-10), 1e-3, "well down the neck");
    QVERIFY(at(-45) < at(-10) + 1e-3);
  }

  void leavesADearMapAlone() {
    Fixture fixture({"", "vector[60] x;",
                     "real m = 0; for (t in 1:60) { x[t] ~ normal(m, tau); m = 0.5 * m + 0.3 * x[t]; }", ""});
    Sampler sampler = fixture.started();
    while (sampler.iterations() < 300) sampler.step();
    QVERIFY(sampler.centring() == std::vector<std::optional<double>>(1));
  }

  void leavesAWellKnownScaleAlone() {
    Fixture fixture(
        {"", "vector[300] x;", "x ~ normal(mu, tau); linspaced_vector(300, -9, 9) ~ normal(x, 0.1);", ""});
    Sampler sampler = fixture.started();
    while (sampler.iterations() < 300) sampler.step();
    QVERIFY(sampler.centring() == std::vector<std::optional<double>>(1));
  }
};

}  // namespace credence::infer

QTEST_APPLESS_MAIN(credence::infer::CentringTest)
#include "centring_test.moc"
