// Compiled loops against their interpreter, plain unrolling and closed forms.

#include <fmt/format.h>

#include <QFile>
#include <QTest>
#include <cmath>

#include "core/base/team.h"
#include "core/exec/scalar/kernel_calls.h"
#include "core/exec/scalar/machine.h"
#include "core/lang/compile.h"
#include "core/model/cost_meter.h"
#include "core/simd/random.h"
#include "core/stanlib/distributions/distribution.h"
#include "tests/support/failure.h"
#include "tests/support/models.h"
#include "tests/support/near.h"
#include "tests/support/random_program.h"

#define VERIFY_SAME(actual, expected, tolerance, context)                              \
  do {                                                                                 \
    const std::string difference = firstDifference((actual), (expected), (tolerance)); \
    QVERIFY2(difference.empty(), (difference + "\n" + (context)).c_str());             \
  } while (false)

namespace credence::model {
namespace {

using namespace testing;  // NOLINT(google-build-using-namespace)
using passes::Passes;
using Numbers = std::vector<double>;

bool isCompiled(const Model& model) {
  return model.describeGraph().find(" = loop(") != std::string::npos;
}

interpret::LoopReport firstLoopOf(const Model& model) {
  const CostMeter meter(model, pointFor(model));
  return meter.loops().front();
}

bool isInLanes(const Model& model) {
  return std::ranges::any_of(CostMeter(model, pointFor(model)).loops(), &interpret::LoopReport::isInLanes);
}

/// As `evaluate`, by an evaluator that has been at another point.
Numbers evaluateAfter(const Model& model, const Numbers& before, const Numbers& point) {
  Evaluator evaluator(model);
  Numbers found(point.size() + 1);
  for (const Numbers* one : {&before, &point})
    found[0] = evaluator.logDensity(*one, std::span(found).subspan(1));
  return found;
}

/// A recurrence for each series, between two pieces of code.
std::string withSeries(const std::string& count, const std::string& before, const std::string& after) {
  return "parameters { vector[" + count +
         "] p; } model { real last = 0; for (s in 1 : rows(p)) { real x = p[s]; " + before +
         " for (t in 1 : 90 + s % 7) { x = inv_logit(x * p[s] + sin(t)); if (x > 0.8) break; } target += "
         "x; " +
         after + " } }";
}

std::string withA(const std::string& model) {
  return "parameters { real a; } model { " + model + " }";
}

/// What a program prints while it is prepared, and then for a gradient at each value of its one parameter.
std::vector<std::string> linesOf(const std::string& program, Passes passes, const Numbers& values = {}) {
  std::vector<std::string> lines;
  lines.push_back(errorOf([&] {
    const Model model(lang::compile({"m.stan", program}), {},
                      {.passes = passes, .print = [&](std::string_view line) { lines.emplace_back(line); }});
    Evaluator evaluator(model);
    double slope = 0;
    for (const double value : values) evaluator.logDensity({&value, 1}, {&slope, 1});
  }));
  return lines;
}

}  // namespace

class LoopsTest : public QObject {
  Q_OBJECT

private slots:
  void randomProgramsAgreeWithTheInterpreterAndPlainUnrolling_data() {
    QTest::addColumn<bool>("hasSeries");
    QTest::newRow("one loop") << false;
    QTest::newRow("series") << true;
  }

  void randomProgramsAgreeWithTheInterpreterAndPlainUnrolling() {
    QFETCH(const bool, hasSeries);
    const int count = qEnvironmentVariableIsSet("CREDENCE_PROGRAMS")
                          ? qEnvironmentVariableIntValue("CREDENCE_PROGRAMS")
                          : 40;
    int compiled = 0;
    for (int seed = 0; seed < count; ++seed) {
      const std::string text = hasSeries ? randomSeries(seed) : randomLoops(seed);
      const Model model = modelOf(text, R"({"repeats": 30})");
      const Model interpreted = modelOf(text, R"({"repeats": 30})", {.native = false});
      const Model plain = modelOf(text, R"({"repeats": 1})", Passes::none());
      compiled += (hasSeries ? isInLanes(model) : isCompiled(model)) ? 1 : 0;
      const Numbers point = pointFor(model, seed);
      const Numbers expected = evaluate(plain, point);
      QVERIFY2(std::isfinite(expected[0]), text.c_str());
      // A few recurrences are chaotic, and magnify rounding as much as they do their inputs.
      const auto [least, most] = std::ranges::minmax(expected);
      const double tolerance = 1e-13 * std::max({1e3, -least, most});
      VERIFY_SAME(evaluate(model, point), expected, tolerance, text);
      // A later run takes what data give from the tape of the first.
      VERIFY_SAME(evaluateAfter(model, pointFor(model, seed + 0.5), point), evaluate(model, point), 0, text);
      VERIFY_SAME(evaluateAfter(interpreted, point, point), evaluate(model, point), 0, text);
      VERIFY_SAME(drawAt(model, point), drawAt(plain, point), std::max(tolerance, 1e-9), text);
      VERIFY_SAME(drawAt(model, point), drawAt(interpreted, point), 0, text);
    }
    QVERIFY2(2 * compiled > count, qPrintable(QString::number(compiled)));
  }

  void seriesHaveLanesOrAReason_data() {
    QTest::addColumn<QString>("program");
    QTest::addColumn<QString>("reason");
    const auto row = [](const char* count, const char* before, const char* after, const char* reason) {
      QTest::addRow("%s %s %s", count, before, after) << withSeries(count, before, after).c_str() << reason;
    };
    row("5", "", "", "");
    row("21", "last = x * x;", "target += last;", "");
    row("21", "", "last += x; if (s == 20) target += last;", "another one assigns");
    row("21", "x += last;", "last = x;", "another one assigns");
    row("5", "x += last;", "last = x;", "another one assigns");
    row("21", "", "last += x; } { target += sin(last);", "");
    row("21", "", "last += x; } { target += floor(last);", "rounding can be seen");
    row("21", "", "if (s == 19) break;", "may end it");
    row("21", "", "if (s == 2) for (t in 1 : 90000) target += 1e-4 * sin(t + x);", "most of the work");
    row("21", "", "for (t in 1 : 9 * s) target += sin(t * x);", "");
    row("21", "if (s == 21 && x > 9) reject(\"never\");", "if (s % 2) 0 ~ normal(x, s % 2);", "");
  }

  void seriesHaveLanesOrAReason() {
    QFETCH(const QString, program);
    QFETCH(const QString, reason);
    const std::string text = program.toStdString();
    const Model model = modelOf(text);
    const interpret::LoopReport loop = firstLoopOf(model);
    QCOMPARE(loop.isInLanes, reason.isEmpty());
    VERIFY_HOLDS(loop.whyNoLanes + loop.refusal, reason.toStdString());
    QVERIFY(!isInLanes(modelOf(text, "{}", {.lanes = false})));
    VERIFY_SAME(evaluate(model, pointFor(model)),
                evaluate(modelOf(text, "{}", Passes::none()), pointFor(model)), 1e-13, text);
  }

  void aStoreWhereParametersPointMayMissEachElement() {
    for (const std::string use : {"w[1 + (x > 0.6)] = x;", "w[1 + (x > 0.6)] = x; target += x * w[2];",
                                  "w[2 * s - (x > 0.6)] = x;"}) {
      const std::string text = R"(parameters { vector[21] p; } model { vector[42] w = rep_vector(0, 42);
        for (s in 1 : 21) { real x = p[s]; for (t in 1 : 90 + s % 7) x = inv_logit(x * p[s] + sin(t)); )" +
                               use + " } target += dot_self(w); }";
      const Model model = modelOf(text);
      VERIFY_SAME(evaluate(model, pointFor(model)),
                  evaluate(modelOf(text, "{}", Passes::none()), pointFor(model)), 1e-13, text);
    }
  }

  void seriesDrawInTheProgramsOrder() {
    for (const std::string draw : {"normal_rng(0, 1)", "gamma_rng(1, 1)", "normal_rng([0, 1], 1)[1]",
                                   "multi_normal_rng([0, 1]', identity_matrix(2))[1]"}) {
      const std::string text =
          "generated quantities { vector[21] x = rep_vector(0, 21); for (s in 1 : 21) "
          "while (x[s] < 9) x[s] += 0.2 + " +
          draw + "; }";
      VERIFY_SAME(drawAt(modelOf(text), {}), drawAt(modelOf(text, "{}", {.lanes = false}), {}), 0, text);
    }
  }

  void manySeriesGiveTheSameBitsOnAnyNumberOfThreads() {
    const std::string text = R"(parameters { vector[403] p; } model { vector[403] x = p;
      for (s in 1 : 403) for (t in 1 : 300 + s % 7) {
        x[s] = inv_logit(x[s] * p[s] + 1.0 / t);
        x[s] ~ normal(0, 30 - 3 * p[s]);
      }
      target += dot_self(x); })";
    const Model model = modelOf(text);
    QVERIFY(isInLanes(model));
    const Numbers point = pointFor(model);
    const Numbers alone = evaluate(model, point);
    VERIFY_SAME(alone, evaluate(modelOf(text, "{}", {.lanes = false}), point), 1e-12, text);
    for (const std::size_t threads : {1, 2, 5}) {
      const Team team(threads);
      Numbers outside = point;
      outside[402] = 10;
      QCOMPARE(evaluateAfter(model, point, outside)[0], -simd::infinity);
      QVERIFY(evaluateAfter(model, outside, point) == alone && evaluateAfter(model, point, point) == alone);
    }
  }

  void quickFunctionsHaveTheLibrarysAnswers() {
    using namespace exec::scalar;  // NOLINT(google-build-using-namespace)
    Numbers inputs{0.0, simd::infinity, simd::notANumber, 5e-324, 1e-310, 1.7e308, 1, 709.7, 709.8,
                   745, 745.2};
    for (int i = 0; i < 2000; ++i)
      inputs.push_back(std::exp(i % 2 == 0 ? 7 * std::sin(i) : 700 * std::sin(i)));
    for (const double input : Numbers(inputs)) inputs.push_back(-input);
    for (const char* name :
         {"exp", "expm1", "log", "log1p", "log1p_exp", "inv_logit", "floor", "ceil", "trunc"}) {
      for (const std::size_t lanes : {std::size_t{1}, std::size_t{4}, widestLanes()}) {
        Allocator allocator(lanes);
        const Place place{allocator.packs(1), 0, none, lanes > 1};
        BlockBuilder code(allocator);
        code.hasQuickFunctions = true;
        code.store(place, writeElementwise(code, ops::op(name), std::array{code.load(place)}, false)[0]);
        const Routine routine({allocator.resources(), {code.finish({})}}, true);
        Machine machine(*allocator.resources(), {});
        for (const double input : inputs) {
          double& value = machine.memory()[lanes - 1] = input;
          machine.run(routine);
          const double expected = ops::op(name).elementwise().real(&input, 1);
          QVERIFY2(value == expected ||
                       std::abs(value - expected) <=
                           7e-16 * std::min(std::abs(value), std::abs(expected)) + 5e-324 ||
                       (std::isnan(value) && std::isnan(expected)),
                   fmt::format("{}({}) is {}, not {}", name, input, value, expected).c_str());
        }
      }
    }
  }

  // In a compiled loop data are not known while tracing, which must not change the constants that `~` drops.
  void everyDensityKeepsItsTerms() {
    for (const stanlib::Distribution& distribution : stanlib::univariateDistributions()) {
      if (std::ranges::count(distribution.notInStan, "density") > 0) continue;
      const std::size_t count = distribution.arguments.size();
      simd::Random random(1);
      Numbers values = distribution.example;
      values.insert(values.begin(),
                    distribution.draw != nullptr ? distribution.draw(random, values.data()) : 1);
      for (std::size_t open = 0; open < count; ++open) {
        if (distribution.arguments[open].isInteger) continue;
        std::string data;
        std::vector<std::string> arguments;
        for (std::size_t k = 0; k < count; ++k) {
          const bool isInteger = distribution.arguments[k].isInteger;
          data += fmt::format(fmt::runtime(isInteger ? "array[3] int x{} = rep_array({}, 3);"
                                                     : "vector[3] x{} = rep_vector({}, 3);"),
                              k, values[k]);
          arguments.push_back(fmt::format("x{}[n]{}", k, k == open ? " * (1 + 1e-3 * a)" : ""));
        }
        const std::string text =
            fmt::format("transformed data {{ {} }}", data) +
            withA(fmt::format("for (n in 1 : 3) {{ if (a > 9) break; {} ~ {}({}); }}", arguments[0],
                              distribution.name, fmt::join(std::span(arguments).subspan(1), ", ")));
        VERIFY_SAME(evaluate(modelOf(text), {0.3}), evaluate(modelOf(text, "{}", Passes::none()), {0.3}),
                    1e-11, text);
      }
    }
  }

  void everyKindOfSiteAgreesWithPlainUnrolling_data() {
    QTest::addColumn<QString>("model");
    for (const char* model :
         {"real x = 1; if (a > 0) { while (x < 5 * a) x *= 1.3 + 0.1 * a; x ~ normal(a, 2); } target += x;",
          "if (a > -1) target += nested(a); else target += 2 * nested(-a);",
          "for (n in 1 : 12) target += nested(a * n / 6);", "for (n in 1 : 3) climb_lp(a + n);",
          "real x = a; while (x < 3) { x += 1; x ~ normal(a, 2) T[-9, 7 + a]; 2 ~ poisson(exp(a)) T[1, ]; }",
          "real x = a; while (x < 3) { tuple(real, int) both = pair(x); x += both.1 * both.2; } target += x;",
          "int last = 9; for (i in 1 : last) { if (a * i > 2) last -= 1; target += a * i; }",
          "for (e in [[a, 2], [-3 * a, 4]]) { if (e > 2.5) break; target += e * a; }",
          "for (i in 1 : to_int(floor(3 * abs(a)))) for (j in i : 3) target += a * i / j;",
          "array[3] vector[2] v = rep_array([a, 1]', 3); int k = 1; while (v[k, 1] < 3) { v[k % 3 + 1] = "
          "reverse(v[k]) + 1; k = k % 3 + 1; } target += v[k];",
          "vector[4] v = [a, 1, 2, 3]'; while (sum(v) < 40) v[2 : 4] = v[1 : 3] + 2 + v[{4, 1, 1}]; target "
          "+= v;",
          "real x = a; while (x < 3) { x += 1; target += normal_lcdf(positive_infinity() * y[1 + (x > 2)] | "
          "x, 1); }",
          "real x = a; while (x < 3) { x += 1; target += binomial_lpmf(0 * (x > 2) | 3, exp(-1e9 * abs(x))); "
          "}",
          "real x = a; while (x < 3) { x += 1; target += poisson_lpmf(huge[1 + (x > 2)] | 1e9 + x); }",
          "real x = a; while (x < 3) { x += 1; target += log_determinant(matrix_exp([[x, a], [0.1, 0.2]])); "
          "}",
          "vector[90] v = rep_vector(a, 90); while (v[1] < 3) v[1] += 1; for (t in 2 : 90) v[t] = sin(t + "
          "0.1 * "
          "dot_product(v[max(1, t - 20) : t - 1], v[ : min(20, t - 1)])); target += v;",
          "real x = a; while (x < 3) { x += 1; 1 ~ normal(0, x - 0.4); }"})
      QTest::newRow(model) << model;
  }

  void everyKindOfSiteAgreesWithPlainUnrolling() {
    QFETCH(const QString, model);
    const std::string text = R"(functions {
      real nested(real x) { if (x > 0) { if (x > 1) return log(x); } return sin(x); }
      void climb_lp(real from) { real x = from; while (1) { x += 1; if (x > 4) return; x ~ normal(0, 3); } }
      tuple(real, int) pair(real x) { return (1 + 0.1 * x * x, 2); }
      } transformed data { vector[2] y = [1, 2]'; array[2] int huge = {1000000000, 1000000007}; })" +
                             withA(model.toStdString());
    const Model compiled = modelOf(text);
    const Model plain = modelOf(text, "{}", Passes::none());
    QVERIFY(isCompiled(compiled));
    for (const double a : {-1.7, -0.2, 0.45, 1.3}) {
      const Numbers expected = evaluate(plain, {a});
      const Numbers actual = evaluate(compiled, {a});
      if (std::isfinite(expected[0])) VERIFY_SAME(actual, expected, 1e-12, fmt::to_string(a));
      QCOMPARE(std::isfinite(actual[0]), std::isfinite(expected[0]));
    }
  }

  void aRejectedDrawIsNotDrawnAgain() {
    const Model model = modelOf(R"(generated quantities { int n = 0;
      while (bernoulli_rng(0.5)) { n += 1; if (n == 2) reject("twice"); } })");
    Evaluator evaluator(model);
    simd::Random random(1);
    double rejected = 0;
    for (int i = 0; i < 4000; ++i) {
      double n = 0;
      rejected += evaluator.writeDraw({}, random, {&n, 1}) && std::isnan(n) ? 1 : 0;
    }
    VERIFY_NEAR(rejected / 4000, 0.25, 0.03, "share");
  }

  void aSeriesEndsOnAParameter() {
    const Model model = modelOf(withA(R"(real term = 1; int j = 0;
      while (abs(term) > 1e-18) { target += term; j += 1; term *= a / j; })"));
    QVERIFY(isCompiled(model));
    for (const double a : {0.1, 5.0, 200.0})
      VERIFY_SAME(evaluate(model, {a}), Numbers(2, std::exp(a)), 1e-13, "exp");
  }

  void aRangeEndsOnAParameter() {
    const Model model = modelOf(withA(R"(for (n in 1 : 3) {
        vector[1000] terms; int k = 1; terms[1] = 0;
        while (terms[k] > -50) { k += 1; terms[k] = terms[k - 1] + a - log(k - 1); }
        target += log_sum_exp(terms[1 : k]) + sum(terms[k + 1 : k]);
      })"));
    QVERIFY(isCompiled(model) && !model.describeGraph().starts_with("The program branches"));
    for (const double a : {-1.0, 3.0})
      VERIFY_SAME(evaluate(model, {a}), Numbers(2, 3 * std::exp(a)), 1e-13, "exp");
  }

  void aMillionStepsAreOneOp() {
    const Model model = modelOf(withA("real x = 1; for (t in 1 : 1000000) x *= 1 + a / 1e6; target += x;"));
    QVERIFY(isCompiled(model) && model.describeGraph().size() < 500);
    const double power = std::exp(1e6 * std::log1p(0x1p-20));
    VERIFY_SAME(evaluate(model, {1e6 * 0x1p-20}), Numbers({power, power / (1 + 0x1p-20)}), 1e-9, "power");
  }

  void whatOnlyDataDecideStaysKnown() {
    const Model model = modelOf(withA(R"(real x = a; int used = 0;
      for (t in 1 : 900) { x = 0.5 * x / (1 + x * x) + a; used += t % 100 == 0; }
      vector[used] ones = rep_vector(1, used); target += sum(ones) + 0 * x;)"));
    QVERIFY(isCompiled(model));
    QCOMPARE(evaluate(model, {0.2})[0], 9.0);
  }

  void aZeroAdjointMasksAnInfiniteSlope() {
    const Model model = modelOf(
        withA("real x = a; while (x < 3) { real bad = log(x - x); x += x > 9 ? bad : 1; } target += x;"));
    VERIFY_SAME(evaluate(model, {0.5}), Numbers({3.5, 1}), 0, "masked");
  }

  void failuresAreThoseOfTheInterpreter_data() {
    QTest::addColumn<QString>("program");
    QTest::addColumn<QString>("part");
    const auto row = [](const char* name, const std::string& program, const char* part) {
      QTest::newRow(name) << QString::fromStdString(program) << part;
    };
    const std::string start = "vector[500] v = rep_vector(a, 500); ";
    row("index on data", withA(start + "for (t in 2 : 501) v[t] = sin(v[t - 1]); target += v;"), "index 501");
    row("index on a parameter", withA(start + "int t = 1; while (v[t] > 1) t += 1; target += t;"),
        "index 501");
    row("data outside a domain",
        withA(start + "for (t in 2 : 500) { v[t] = sin(v[t - 1]); 400 - t ~ poisson(2 + v[t]); }"), "is -1");
    row("unequal ranges",
        withA(start + "int k = 1; while (k < 2 * a) k += 1; for (i in 1 : 2) target += dot_product(v[1 : k], "
                      "v[1 : 2]);"),
        "do not match");
    for (const auto& [rejecting, part] : {std::pair(1, "no error"), std::pair(9, "index 501")}) {
      const std::string series = fmt::format(R"(for (s in 1 : 20) {{ real x = a; for (t in 1 : 99) {{
        x = sin(x) + v[1 + 500 * (a > 1 && s == 2)]; if (a > 1 && s == {} && t == 50) reject("no"); }} target += x; }})",
                                             rejecting);
      row(rejecting == 1 ? "a series rejects before another fails" : "a series fails", withA(start + series),
          part);
    }
    row("overflow", withA("int k = 1; while (k * a != 7.5) k *= 2;"), "too large for an int");
    row("fatal", withA("real x = a; while (x > 1) { x += 1; if (x > 50) fatal_error(\"at \", x); }"),
        "at 51");
    row("no end", withA("real x = a; while (a > 1) x = 1;"), "never reaches its exit");
    row("reject", withA("real x = a; while (x > 1) { x += 1; if (x > 5) { print(x); reject(\"no\"); } }"),
        "no error");
    row("rare print",
        withA("real x = a; for (t in 1 : 500) { x = a + 0.1 * sin(x); if (x > 1 && t == 7) print(t); }"),
        "no error");
    row("print in rows", withA("for (t in 1 : 12) if (a * t > 22) print(t);"), "no error");
    row("prints in transformed data", R"(transformed data { array[900] int v; v[1] = 0;
      for (t in 2 : 999) { v[t] = (v[t - 1] + t) % 7; if (t % 200 == 0) print("t=", t, v[t - 1 : t], 0.5 * t); } })",
        "index 901");
  }

  void failuresAreThoseOfTheInterpreter() {
    QFETCH(const QString, program);
    QFETCH(const QString, part);
    const Numbers values{0.75, 2, 0.75};
    const std::vector<std::string> lines = linesOf(program.toStdString(), {}, values);
    VERIFY_HOLDS(lines.back(), part.toStdString());
    const std::vector<std::string> expected = linesOf(program.toStdString(), Passes::none(), values);
    QCOMPARE(fmt::to_string(fmt::join(lines, "\n")).c_str(),
             fmt::to_string(fmt::join(expected, "\n")).c_str());
  }

  void drawsComeInTheProgramsOrder() {
    const std::string walk =
        R"(real x = 0; int steps = 0; array[20] int seen = rep_array(0, 20); vector[2] m = [0, 0]';
      while (abs(x) < 60) {
        x += uniform_rng(0, 1) < 0.5 ? 1 : -1;
        steps += 1;
        seen[categorical_rng([0, 0.25, 0, 0.75, 0]') + categorical_logit_rng(m / 9)] += bernoulli_rng(0.3);
        m[1 + bernoulli_logit_rng(x / 9)] = normal_rng(uniform_rng(-1, 3), 2) + std_normal_rng();
        seen[discrete_range_rng(1, 20)] += poisson_rng(2);
        if (steps % 50 == 0) m += multi_normal_rng(m / 9, identity_matrix(2));
      })";
    for (const std::string& text :
         {"generated quantities { " + walk + " }",
          "transformed data { " + walk +
              " } generated quantities { array[20] int all = seen; vector[2] last = m; }"})
      VERIFY_SAME(drawAt(modelOf(text), {}), drawAt(modelOf(text, "{}", Passes::none()), {}), 1e-13, text);
  }

  // Gambler's ruin: from 10 of 30 with steps up of probability p, the top is reached with probability
  // (1 - r^10) / (1 - r^30), for r = (1 - p) / p, after (30 top - 10) / (2 p - 1) steps on average.
  void aWalkInRegistersHasItsLawAndTheStreamsBits() {
    const std::string text = R"(parameters { real p; } generated quantities { real top = 0, steps = 0;
      for (n in 1 : 2000) {
        real y = 10;
        while (y < 30 && y > 0) {
          real unused = uniform_rng(0, 1);
          if (uniform_rng(0, 1) <= p) { y = y + 1; steps += 1; } else { y = y - 1; steps += 1; }
        }
        top += y > 0;
      }
      real next = uniform_rng(0, 1); })";
    const Numbers draw = drawAt(modelOf(text), {0.52});
    const double top = (1 - std::pow(0.48 / 0.52, 10)) / (1 - std::pow(0.48 / 0.52, 30));
    VERIFY_NEAR(draw[1] / 2000, top, 0.04, "top");
    VERIFY_NEAR(draw[2] / 2000 / ((30 * top - 10) / 0.04), 1, 0.08, "steps");
    Passes interpreted;
    interpreted.native = false;
    VERIFY_SAME(draw, drawAt(modelOf(text, "{}", interpreted), {0.52}), 0, "interpreted");
  }

  void plannedQuantitiesPrintWhereTheyShould() {
    std::vector<std::string> lines;
    const Model model(lang::compile({"m.stan", R"(parameters { real a; } generated quantities {
      real x = a; for (n in 1 : 300) { x = x + 1; if (x > 300) print("at ", n); } })"}),
                      {}, {.print = [&](std::string_view line) { lines.emplace_back(line); }});
    QCOMPARE(drawAt(model, {-1}), (Numbers{-1, 299}));
    QVERIFY(lines.empty());
    QCOMPARE(drawAt(model, {2}), (Numbers{2, 302}));
    QCOMPARE(lines, (std::vector<std::string>{"at 299", "at 300"}));
  }

  void drawsOfAnyShapeArePlanned() {
    for (const char* statement :
         {"matrix[2, 5] x = hmm_hidden_state_prob(w, g, p);", "array[5] int x = hmm_latent_rng(w, g, p);",
          "matrix[3, 3] x = lkj_corr_rng(3, 1 + p[1]);",
          "array[2] int x = one_hot_int_array(2, categorical_rng(p));",
          "array[3] vector[2] x = multi_student_t_rng(4, {p', -p', p'}, g * g');",
          "array[5] int x = bernoulli_logit_glm_rng(w', w[1]', p);"}) {
      const std::string text = fmt::format(R"(parameters {{ simplex[2] p; matrix[2, 5] w; }}
        generated quantities {{ matrix[2, 2] g = [p', [0.1, 0.9]]; {} }})",
                                           statement);
      const Model model = modelOf(text);
      QVERIFY2(CostMeter(model, pointFor(model)).fallbacks().empty(), statement);
      VERIFY_SAME(drawAt(model, pointFor(model)),
                  drawAt(modelOf(text, "{}", Passes::none()), pointFor(model)), 1e-13, text);
    }
  }

  void tiesKeepTheirOrderInAPlannedSort() {
    const Model model = modelOf(R"(parameters { vector[5] p; } generated quantities {
      array[5] int up = sort_indices_asc(p), down = sort_indices_desc(p); vector[5] sorted = sort_asc(p); })");
    const Numbers draw = drawAt(model, {2, -1, 2, 7, -1});
    QCOMPARE(Numbers(draw.begin() + 5, draw.end()), (Numbers{2, 5, 1, 3, 4, 4, 1, 3, 2, 5, -1, -1, 2, 2, 7}));
  }

  void computedIndicesTakeLinearWork() {
    const Model model = modelOf(R"(parameters { real a; } generated quantities {
      int m = 0; array[100000] int kept = rep_array(0, 100000), tally = kept;
      for (n in 1 : 100000) if (n % 4 > a) { m += 1; kept[m] = n; }
      for (n in 1 : 100000) tally[discrete_range_rng(1, 100000)] += 1;
      int last = kept[75000], total = sum(tally); })");
    const Numbers draw = drawAt(model, {0.5});
    VERIFY_SAME(Numbers({draw[1], draw.end()[-2], draw.back()}), Numbers({75000, 99999, 100000}), 0,
                "counts");
  }

  void noPageIsWritableAndExecutable() {
    const Model model = modelOf(withA("real x = a; while (x < 3) x += 1; target += x;"));
    evaluate(model, {0.5});
    QFile maps("/proc/self/maps");
    if (!maps.open(QIODevice::ReadOnly)) QSKIP("this system does not list a process's pages");
    QVERIFY(!maps.readAll().contains(" rwx"));
  }
};

}  // namespace credence::model

QTEST_APPLESS_MAIN(credence::model::LoopsTest)
#include "loops_test.moc"
