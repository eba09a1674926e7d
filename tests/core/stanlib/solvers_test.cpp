// Solves that run together, in lanes and on threads, against single solves and closed forms.

#include <fmt/format.h>

#include <QTest>
#include <cmath>

#include "core/base/team.h"
#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/simd/random.h"
#include "core/stanlib/solvers/family.h"
#include "tests/support/models.h"
#include "tests/support/near.h"

namespace credence::model {
namespace {

using namespace testing;  // NOLINT(google-build-using-namespace)
using passes::Passes;
using Numbers = std::vector<double>;

constexpr std::size_t patients = 19;

/// The patients from `first` on each add `work` to the target. It sees their three parameters as q, near 1,
/// and ragged times as ts. The slope has the arguments t, y, q, the real dose and the int id.
std::string trial(const std::string& slope, const std::string& work) {
  return fmt::format(R"(
    functions {{
      vector f(real t, vector y, vector q, real dose, int id) {{ {} }}
      real weighed(array[] vector y) {{
        real total = 0;
        for (j in 1 : size(y)) for (k in 1 : rows(y[j])) total += cos(j + 2 * k) * y[j, k];
        return total;
      }}
      real g(real x, real xc, array[] real q, array[] real dose, array[] int id) {{ return exp(-q[1] * x * dose[1]); }}
    }}
    data {{ int first; }}
    transformed data {{ array[5] real times = {{0.3, 0.9, 0.9, 2, 3.5}}; }}
    parameters {{ array[{}] vector[3] p; }}
    model {{
      for (i in first : size(p)) {{
        vector[3] q = 1 + p[i];
        real dose = 1 + i / 8.0;
        array[1 + i % 5] real ts;
        for (j in 1 : size(ts)) ts[j] = times[j] + i / 16.0;
        {}
      }}
    }})",
                     slope, patients, work);
}

Model trialFrom(const std::string& text, int first, Passes passes = {}) {
  return modelOf(text, fmt::format("{{\"first\": {}}}", first), passes);
}

std::string solved(const std::string& method, const std::string& start = "[dose, 0.5]', 0, ts") {
  return fmt::format("target += weighed(ode_{}_tol(f, {}, 1e-9, 1e-9, 10000, q, dose, i));", method, start);
}

void compare(const std::string& text, const Numbers& actual, const Numbers& expected, double tolerance) {
  const std::string difference = firstDifference(actual, expected, tolerance);
  QVERIFY2(difference.empty(), (difference + "\n" + text).c_str());
}

std::size_t solversIn(const Model& model) {
  return static_cast<std::size_t>(QString::fromStdString(model.describeGraph()).count(" = solver("));
}

/// A bounded function of the slope's arguments, whose branches meet.
std::string randomTerm(simd::Random& random, int depth) {
  const std::array leaves{"y[1]", "y[2]", "t", "q[1]", "q[2]", "q[3]", "dose", "(id % 3)", "0.7"};
  const std::array forms{"sin({} * {})",
                         "inv_logit({} - {})",
                         "({0} > {1} ? {0} : {1})",
                         "({} + {}) / 2",
                         "{} / (1 + square({}))",
                         "log1p(exp(-square({} + {})))",
                         "softmax([{}, {}]')[1]",
                         "(1 + square({})) ^ -tanh(1 + square({}))",
                         "([[2, tanh({0})], [0, 3]] \\ [{1}, 1]')[1]"};
  if (depth == 0) return leaves.at(random.bits() % leaves.size());
  const std::string form = forms.at(random.bits() % forms.size());
  const std::string left = randomTerm(random, depth - 1);
  return fmt::format(fmt::runtime(form), left, randomTerm(random, static_cast<int>(random.bits() % depth)));
}

/// Compares with plain unrolling, the interpreter of scalar programs, other lanes and other threads.
void compareAllWays(const std::string& text, std::size_t solvers, double tolerance) {
  const Model model = trialFrom(text, 1);
  QCOMPARE(solversIn(model), solvers);
  const Numbers point = pointFor(model);
  evaluate(model, pointFor(model, 2));  // What that leaves behind must not matter.
  const Numbers found = evaluate(model, point);
  QVERIFY2(std::isfinite(found[0]), text.c_str());
  compare(text, found, evaluate(trialFrom(text, 1, Passes::none()), point), tolerance);
  compare(text, evaluate(trialFrom(text, 1, {.native = false}), point), found, 0);
  const auto ofLast = [](const Numbers& all) { return Numbers(all.begin() + 10, all.end()); };
  compare(text, ofLast(evaluate(trialFrom(text, 4), point)), ofLast(found), 0);
  const Team team(3);
  compare(text, evaluate(trialFrom(text, 1), point), found, 0);
}

}  // namespace

class SolversTest : public QObject {
  Q_OBJECT

private slots:
  void lanesAgreeWithSingleSolves_data() {
    QTest::addColumn<QString>("slope");
    QTest::addColumn<QString>("start");
    const QString plain = "[dose, 0.5]', 0, ts";
    const QString chain = "return [-q[1] * y[1], q[1] * y[1] - q[2] * y[2] / (q[3] + y[2])]';";
    QTest::newRow("ragged times") << chain << plain;
    QTest::newRow("a start and times that vary") << chain << "q[1 : 2], p[i, 3] - 1, {q[1], q[1] + dose}";
    QTest::newRow("data and functions")
        << "return dose * exp(-q[1] * t) - q[2] * y ^ 1.5 + atan(q[3]);" << plain;
    QTest::newRow("an int") << "return -q[1 + id % 3] * y + id / 10.0;" << plain;
    QTest::newRow("a root of time") << "return sqrt(q[1] * t) - q[2] * y;" << plain;
    QTest::newRow("pivots") << "return [[-1, 90 * q[1]], [-dose / 200, -q[2]]]' * y * q[3];" << plain;
    QTest::newRow("a long sum") << "return -y * sum(sin(linspaced_vector(9, 0, q[1]) * y[1]));" << plain;
    QTest::newRow("branches") << "real in_flow = 0; if (t > dose) in_flow = q[1] * square(t - dose);"
                                 "return in_flow - q[2] * (y[1] > 1 ? y * (1 + (y[1] - 1) ^ 2.5) : y);"
                              << plain;
    QTest::newRow("a check in an arm") << "if (y[1] < 0) reject(y); return -q[1 : 2] .* y;" << plain;
    QTest::newRow("a loop that the time ends")
        << "real s = t; while (s > 1) s -= 1; return square(s * (1 - s)) - q[1] * y;" << plain;
    QTest::newRow("a solver") << "return -y * integrate_1d(g, 0, 1, {q[1]}, {2.0}, {0}) * q[2];" << plain;
  }

  void lanesAgreeWithSingleSolves() {
    QFETCH(QString, slope);
    QFETCH(QString, start);
    for (const char* method : {"rk45", "bdf"})
      compareAllWays(trial(slope.toStdString(), solved(method, start.toStdString())), 1, 1e-7);
  }

  void randomSlopesAgreeInEveryWay() {
    const int count = std::max(6, qEnvironmentVariableIntValue("CREDENCE_PROGRAMS"));
    for (int seed = 0; seed < count && !QTest::currentTestFailed(); ++seed) {
      simd::Random random(seed);
      const std::string first = randomTerm(random, 2);
      const std::string slope = fmt::format("return [{}, {}]' - y;", first, randomTerm(random, 2));
      compareAllWays(trial(slope, solved(seed % 2 == 0 ? "rk45" : "bdf")), 1, 1e-5);
    }
  }

  void integralsAndRootsInLanesMeetTheirClosedForms_data() {
    QTest::addColumn<QString>("function");
    QTest::addColumn<QString>("call");
    QTest::addColumn<QString>("exact");
    const auto integral = [](const char* name, const QString& body, const QString& limits,
                             const char* exact) {
      QTest::newRow(name) << "real h(real x, real xc, array[] real q, array[] real d, array[] int n) {" +
                                 body + "}"
                          << "integrate_1d(h, " + limits + ", to_array_1d(q), {1 + i / 8.0}, {i})" << exact;
    };
    integral("singular limits", "return x ^ (q[1] / 2 - 1) * (x > 0.5 ? xc : 1 - x) ^ (q[2] - 1);", "0, 1",
             "beta(q[1] / 2, q[2])");
    integral("a far end that overflows", "return exp(q[1] * x) / exp((q[1] + d[1]) * x);",
             "q[2], positive_infinity()", "exp(-dose * q[2]) / dose");
    integral("the whole line", "return n[1] * exp(normal_lpdf(x | q[1], q[2])) * x;",
             "negative_infinity(), positive_infinity()", "i * q[1]");
    integral("limits that vary", "return x < 0 ? d[1] : q[3] * x;", "-q[1], q[2]",
             "dose * q[1] + q[3] * q[2] ^ 2 / 2");
    integral("powers of what is negative or zero",
             "return x ^ 3 + q[1] * (x - 2) ^ -3 + fmax(x, 0) ^ (1 + q[2]) + (x * q[3]) ^ (2 + n[1] % 3) + "
             "(x + 1) ^ 1.5;",
             "-1, 1",
             "-q[1] * 4 / 9 + 1 / (2 + q[2]) + (i % 3 == 1 ? 0 : 2 * q[3] ^ (2 + i % 3) / (3 + i % 3)) + 2 ^ "
             "2.5 / 2.5");
    integral("a power that is rounded down", "return q[1] * floor((floor(x / 2) + 7) ^ (3 + n[1] % 5));",
             "0, 1", "q[1] * 7 ^ (3 + i % 5)");
    const auto root = [](const char* name, const QString& body, const QString& guess, const char* exact) {
      QTest::newRow(name) << "vector h(vector y, vector q, real d) { return " + body + "; }"
                          << "solve_newton(h, " + guess + ", q, dose)[1]" << exact;
    };
    root("shortened steps", "atan(y - q[1] * d)", "[i - 9]'", "q[1] * dose");
    root("pivots", "[y[2] - q[1], y[1] * y[2] - d * q[2]]'", "[1, 1]'", "dose * q[2] / q[1]");
    root("a singular guess", "[y[1] * y[2] - q[1] * d, y[2] - q[2]]'", "[1, i % 4]'", "dose * q[1] / q[2]");
  }

  void integralsAndRootsInLanesMeetTheirClosedForms() {
    QFETCH(QString, function);
    QFETCH(QString, call);
    QFETCH(QString, exact);
    const auto program = [&](const QString& term) {
      return trial("return y; } " + function.chopped(1).toStdString(),
                   "target += " + term.toStdString() + ";");
    };
    const std::string text = program(call);
    const Model model = trialFrom(text, 1);
    compare(text, evaluate(model, pointFor(model)), evaluate(trialFrom(program(exact), 1), pointFor(model)),
            1e-9);
    compareAllWays(text, 1, 1e-9);
  }

  void eachDoseIsOneOpAndMeetsItsClosedForm() {
    const std::string slope = "return [-q[1] * y[1], q[1] * y[1] - (q[2] + 2) * y[2]]';";
    const auto doses = [&](const std::string& step) {
      return trial(slope, "vector[2] y = [0, 0]'; for (j in 1 : size(ts)) { y[1] += dose * q[3]; y = " +
                              step + "; target += y[1] - 2 * y[2]; }");
    };
    const Model exact = trialFrom(doses("matrix_exp(ts[j] * [[-q[1], 0], [q[1], -q[2] - 2]]) * y"), 1);
    for (const std::string method : {"rk45", "bdf"}) {
      const std::string text =
          doses("ode_" + method + "_tol(f, y, 0, {ts[j]}, 1e-11, 1e-11, 9999, q, dose, 0)[1]");
      const Model model = trialFrom(text, 1);
      QCOMPARE(solversIn(model), 5U);
      compare(text, evaluate(model, pointFor(model)), evaluate(exact, pointFor(exact)), 1e-9);
    }
  }

  void rowsOfAVectorisedLoopMeetTheirClosedForms() {
    const auto program = [](const std::string& decay, const std::string& area, const std::string& root) {
      return fmt::format(R"(
        functions {{
          vector f(real t, vector y, real k) {{ return -k * y; }}
          real g(real x, real xc, array[] real k, array[] real c, array[] int n) {{ return c[1] * x ^ k[1]; }}
          vector h(vector y, real k) {{ return square(y) - k; }}
        }}
        parameters {{ vector[40] p; }}
        model {{ for (i in 1 : 40) {{ real k = exp(p[i]); if (p[i] > -0.3) target += {0}; target += {1} + {2}; }} }}
        generated quantities {{ vector[40] z; for (i in 1 : 40) {{ real k = exp(p[i]); z[i] = {0}; }} }})",
                         decay, area, root);
    };
    const std::string text =
        program("ode_bdf(f, [i]', 0, {i / 40.0}, k)[1, 1]", "integrate_1d(g, 0, 1, {k}, {1.0 * i}, {0})",
                "solve_newton(h, [2]', k)[1]");
    const Model model = modelOf(text);
    const Model exact = modelOf(program("i * exp(-k * i / 40)", "i / (k + 1)", "sqrt(k)"));
    QCOMPARE(solversIn(model), 3U);
    compare(text, evaluate(model, pointFor(model)), evaluate(exact, pointFor(exact)), 1e-9);
    compare(text, drawAt(model, pointFor(model)), drawAt(exact, pointFor(exact)), 1e-8);
  }

  void oneLaneThatFailsRejectsThePoint_data() {
    QTest::addColumn<QString>("reason");
    QTest::newRow("return (q[1] > 5 ? square(y) : -y);") << "cannot be continued past time";
    QTest::newRow("return [y[2], -y[1] * q[1] ^ 8]';") << "within 10000 steps";
    QTest::newRow("if (q[1] > 5) reject(\"too fast\"); return -y;") << "too fast";
    QTest::newRow("if (t * q[1] > 9) reject(\"too late\"); return -y;") << "too late";
    QTest::newRow("return -y * exp(normal_lpdf(0 | 0, 5 - q[1]));") << "must be positive";
  }

  void oneLaneThatFailsRejectsThePoint() {
    QFETCH(QString, reason);
    for (const char* method : {"rk45", "bdf"}) {
      const std::string text = trial(QTest::currentDataTag(), solved(method));
      const Model model = trialFrom(text, 1);
      Numbers point(3 * patients, 0.1);
      const Numbers before = evaluate(model, point);
      QVERIFY(std::isfinite(before[0]));
      point[3 * 8] = 9;
      QCOMPARE(evaluate(model, point)[0], -INFINITY);
      const std::string given = Evaluator(model).explainRejection(point).value_or(lang::Diagnostic{}).message;
      QVERIFY2(given.find(reason.toStdString()) != std::string::npos, given.c_str());
      // In an arm that is not taken, it spoils no other lane.
      const Model guarded = trialFrom(trial(QTest::currentDataTag(), "if (q[1] < 5) " + solved(method)), 1);
      Numbers others = evaluate(guarded, point);
      std::copy_n(before.begin() + 25, 3, others.begin() + 25);
      others[0] = before[0];
      compare(text, others, before, 1e-9);
    }
  }

  void timesThatAreNotNumbersEndASolveAtOnce() {
    const Model model = trialFrom(trial("return 0 * y;", solved("rk45", "q[1 : 2], 0, {1 / sqrt(q[3])}")), 1);
    for (const double bad : {-1.0, -2.0}) {
      Numbers point(3 * patients, 0.1);
      point[5] = bad;
      QCOMPARE(evaluate(model, point)[0], -INFINITY);
    }
  }

  void manyPatientsTraceTheirFunctionNoMoreThanFew() {
    if (!simd::usesAvx2()) QSKIP("lanes need machine code");
    const auto tracesFor = [](std::size_t count) {
      int traces = 0;
      stanlib::SolverFamily family;
      stanlib::Callback decay{.variableCount = 2, .plainCount = 1, .resultCount = 1};
      decay.function = [&](ir::Values x, ir::Recorder*) {
        ++traces;
        return x[1] * x[2];
      };
      std::vector<ir::Cell> variables;
      for (int k = 0; k < 2; ++k)
        decay.patterns.push_back(stanlib::abstracted(0.0, variables, [](ir::Cell) { return true; }));
      std::vector<std::unique_ptr<stanlib::Solver>> solvers;
      std::vector<const ops::SolverOp*> members;
      Numbers inputs;
      for (std::size_t i = 0; i < count; ++i) {
        stanlib::Callback own = decay;
        own.patterns.emplace_back(-1.0 - static_cast<double>(i));
        const std::vector initial(3, ir::Cell(0.0));
        members.push_back(solvers.emplace_back(makeOdeSolver(own, initial, {false, 1e-9, 1e-9, 1e4})).get());
        inputs.insert(inputs.end(), {0, 1, 0.125});
      }
      const ops::SolverOp& joined = family.join(members);
      Numbers results(joined.resultCount());
      joined.forward(inputs.data(), results.data());
      const double last = results[results.size() - members[0]->resultCount()];
      return isNear(last, std::exp(-0.125 * static_cast<double>(count)), 1e-8) ? traces : -1;
    };
    QVERIFY(tracesFor(8) > 0);
    QCOMPARE(tracesFor(41), tracesFor(8));
  }
};

}  // namespace credence::model

QTEST_APPLESS_MAIN(credence::model::SolversTest)
#include "solvers_test.moc"
