// Every registered op, from what it declares about itself; and the tables and recording around the registry.

#include <QTest>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "core/ir/arrange.h"
#include "core/ir/recorder.h"
#include "core/ir/reduce.h"
#include "core/ops/algebra.h"
#include "core/simd/lanes.h"
#include "core/simd/random.h"
#include "core/simd/special.h"
#include "core/simd/special/functions.h"
#include "core/stanlib/constraints/transform.h"
#include "tests/support/failure.h"
#include "tests/support/near.h"

using namespace credence::stanlib;

namespace credence::ir {
namespace {

using Numbers = std::vector<double>;
using simd::infinity;
using simd::notANumber;

/// The ops that differences cannot judge, because they have no slope: arguments, then the result.
const std::map<std::string_view, std::vector<Numbers>> steps{
    {"less", {{1, 2, 1}, {2, 2, 0}, {notANumber, 2, 0}}},
    {"seam", {{1, 2, 1}, {2, 2, 0}, {notANumber, 2, 0}}},
    {"less_or_equal", {{2, 2, 1}, {3, 2, 0}, {2, notANumber, 0}}},
    {"equal", {{0, -0.0, 1}, {1, 2, 0}, {notANumber, notANumber, 0}}},
    {"floor", {{-1.5, -2}, {1.7, 1}}},
    {"ceil", {{-1.5, -1}, {1.2, 2}}},
    {"round", {{-2.5, -3}, {1.4, 1}}},
    {"trunc", {{-1.7, -1}, {1.7, 1}}},
    {"uniform_kernel", {{1, 1, 2, 0}, {2, 1, 2, 0}, {0, 1, 2, -infinity}, {3, 1, 2, -infinity}}}};

/// Operands with room for whole packs. The spare values are NaN, which must reach no result.
struct Call {
  explicit Call(const std::vector<Numbers>& operands) : values(operands), adjoints(operands.size()) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const auto size = static_cast<std::uint32_t>(operands[k].size());
      values[k].resize(size + simd::maxLanes, notANumber);
      adjoints[k].resize(size + simd::maxLanes);
      arguments.push_back({values[k].data(), adjoints[k].data(), size, size == 1});
    }
  }

  std::vector<Numbers> values;
  std::vector<Numbers> adjoints;
  std::vector<KernelArgument> arguments;
};

/// Richardson's extrapolation of two central differences.
double slopeOf(const std::function<double()>& function, double& x) {
  const double centre = x;
  const auto difference = [&](double step) {
    x = centre + step;
    const double above = function();
    x = centre - step;
    const double below = function();
    x = centre;
    return (above - below) / (2 * step);
  };
  return (4 * difference(5e-6) - difference(1e-5)) / 3;
}

double scalar(const Op& op, Numbers arguments) {
  return op.elementwise().real(arguments.data(), arguments.size());
}

/// Bit k of `broadcasts` gives operand k one value for all rows.
std::vector<Numbers> operandsFor(const OpDefinition& definition, std::size_t rows, unsigned broadcasts) {
  simd::Random random(rows + broadcasts);
  std::vector<Numbers> operands(definition.arity == finitary ? 4 : definition.arity);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const TestRange range = definition.testRanges[std::min(k, definition.testRanges.size() - 1)];
    operands[k].resize((broadcasts >> k & 1U) != 0 ? 1 : rows);
    for (double& x : operands[k]) x = range.lower + (range.upper - range.lower) * random.uniform();
  }
  return operands;
}

/// Checks the scalar step against differences, and adds its partials times `weight` to `adjoints`.
void checkRow(const Op& op, const std::vector<Numbers>& operands, std::size_t row, double weight,
              double& value, std::vector<Numbers>& adjoints) {
  Numbers values{0};
  std::vector<std::uint32_t> places{0};
  for (const Numbers& operand : operands) {
    places.push_back(static_cast<std::uint32_t>(values.size()));
    values.push_back(operand[operand.size() == 1 ? 0 : row]);
  }
  Numbers partials(operands.size());
  op.elementwise().step(values.data(), places.data(), operands.size(), partials.data());
  const auto plain = [&] { return op.elementwise().real(&values[1], operands.size()); };
  value = plain();
  QVERIFY(std::isfinite(value));
  VERIFY_NEAR(values[0], value, 1e-14, "step");
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (row < 7)
      VERIFY_NEAR(partials[k], slopeOf(plain, values[k + 1]), 1e-6, "partial " + std::to_string(k));
    adjoints[k][operands[k].size() == 1 ? 0 : row] += weight * partials[k];
  }
}

void checkElementwise(const Op& op, std::size_t rows, unsigned broadcasts, bool equalWeights) {
  const std::vector<Numbers> operands = operandsFor(op.definition(), rows, broadcasts);
  Numbers weights(rows + simd::maxLanes, notANumber);
  Numbers results(rows + simd::maxLanes);
  Call backward(operands);
  Call fused(operands);
  std::vector<Numbers> expected = backward.adjoints;
  op.elementwise().forward(backward.arguments, {0, rows}, results.data());
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    weights[row] = equalWeights ? 1.5 : static_cast<double>(row % 4) - 1;
    double value = 0;
    checkRow(op, operands, row, weights[row], value, expected);
    VERIFY_NEAR(results[row], value, 1e-13, "lanes");
    total += weights[row] * value;
  }
  op.elementwise().backward(backward.arguments, {0, rows}, results.data(), weights.data());
  VERIFY_NEAR(op.elementwise().term(fused.arguments, {0, rows},
                                    {.values = weights.data(), .broadcast = equalWeights && rows > 0}),
              total, 1e-12, "term");
  for (std::size_t k = 0; k < operands.size(); ++k) {
    for (std::size_t i = 0; i < expected[k].size(); ++i) {
      VERIFY_NEAR(backward.adjoints[k][i], expected[k][i], 1e-11, "adjoint");
      VERIFY_NEAR(fused.adjoints[k][i], expected[k][i], 1e-11, "adjoint of a term");
    }
  }
}

/// A comparison of NaN with NaN, or of two slopes near zero, cannot fail. Empty if the op's range avoids
/// both.
std::string whyVacuous(const OpDefinition& definition) {
  const std::vector<Numbers> operands = operandsFor(definition, 64, 0);
  std::vector<std::uint32_t> places(operands.size() + 1);
  std::iota(places.begin(), places.end(), 0);
  bool hasSlope = false;
  for (std::size_t row = 0; row < 64; ++row) {
    Numbers values{0};
    for (const Numbers& operand : operands) values.push_back(operand[row]);
    Numbers partials(operands.size(), notANumber);
    definition.elementwise.step(values.data(), places.data(), operands.size(), partials.data());
    if (!std::isfinite(std::reduce(partials.begin(), partials.end(), values[0]))) return "it is not finite";
    hasSlope = hasSlope || std::ranges::any_of(partials, [](double slope) { return std::abs(slope) > 1e-2; });
  }
  return hasSlope != steps.contains(definition.name)
             ? ""
             : "it must have a slope or a row of `steps`, and not both";
}

/// Random reals never tie, and are never zero.
void checkWholeNumbers(const Op& op) {
  std::vector<Numbers> operands = operandsFor(op.definition(), 32, 0);
  for (Numbers& operand : operands)
    std::ranges::transform(operand, operand.begin(), [](double x) { return std::round(x); });
  const Call call(operands);
  Numbers results(32);
  op.elementwise().forward(call.arguments, {0, results.size()}, results.data());
  for (std::size_t row = 0; row < results.size(); ++row) {
    Numbers x;
    for (const Numbers& operand : operands) x.push_back(operand[row]);
    VERIFY_NEAR(results[row], scalar(op, x), 1e-13, "lanes of whole numbers");
    if (op.elementwise().integer == nullptr || !std::isfinite(results[row])) continue;
    const std::vector<std::int64_t> whole(x.begin(), x.end());
    QCOMPARE(op.elementwise().integer(whole.data()), static_cast<std::int64_t>(results[row]));
  }
}

void checkBlock(const OpDefinition& definition, const BlockExample& example) {
  const Op& instance = op(definition.name, example.statics);
  Call call(example.operands);
  std::vector<std::size_t> sizes;
  for (const Numbers& operand : example.operands) sizes.push_back(operand.size());
  const std::size_t size = instance.block().size(instance, sizes);
  Numbers results(size + simd::maxLanes);
  Numbers weights(results.size());
  for (std::size_t i = 0; i < size; ++i) weights[i] = std::cos(static_cast<double>(i));
  const auto weighted = [&] {
    instance.block().forward(instance, call.arguments, results.data());
    return std::inner_product(weights.begin(), weights.begin() + static_cast<std::ptrdiff_t>(size),
                              results.begin(), 0.0);
  };
  QVERIFY(std::isfinite(weighted()));
  instance.block().backward(instance, call.arguments, results.data(), weights.data());
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const double squares =
        std::inner_product(&call.adjoints[k][0], &call.adjoints[k][sizes[k]], call.adjoints[k].begin(), 0.0);
    const bool isTable =
        k + 1 == sizes.size() && (definition.name == "row_products" || definition.name == "log_sum_scan");
    QVERIFY2(isTable ? squares == 0 : squares > 1e-4 && squares < infinity,
             "the example leaves an operand's slopes untested");
    for (std::size_t i = 0; i < sizes[k]; ++i)
      VERIFY_NEAR(call.adjoints[k][i], slopeOf(weighted, call.values[k][i]), 1e-6, instance.describe());
  }
}

Value vectorOf(const Numbers& numbers) {
  Value vector(Kind::Vector, {numbers.size()});
  std::ranges::transform(numbers, vector.write().begin(), [](double x) { return Cell(x); });
  return vector;
}

/// Half of log det(J'J), by Gram and Schmidt's method over the columns.
double logVolume(std::vector<Numbers> columns) {
  double total = 0;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const double squares = std::inner_product(columns[j].begin(), columns[j].end(), columns[j].begin(), 0.0);
    total += std::log(squares) / 2;
    for (std::size_t k = j + 1; k < columns.size(); ++k) {
      const double share =
          std::inner_product(columns[j].begin(), columns[j].end(), columns[k].begin(), 0.0) / squares;
      for (std::size_t i = 0; i < columns[k].size(); ++i) columns[k][i] -= share * columns[j][i];
    }
  }
  return total;
}

/// How far the transform's log Jacobian is from that of differences, over the elements that `counts`.
double jacobianGap(const Constraint& constraint, double phase,
                   bool (*counts)(std::size_t row, std::size_t column)) {
  Numbers free(constraint.freeSize());
  for (std::size_t i = 0; i < free.size(); ++i) free[i] = std::sin(1.7 * static_cast<double>(i) + phase);
  const std::size_t width = constraint.kind() == Kind::Matrix ? constraint.shape()[1] : 1;
  std::vector<Numbers> columns(free.size());
  for (std::size_t j = 0; j < free.size(); ++j) {
    for (std::size_t i = 0; i < constraint.shape().elementCount(); ++i) {
      const auto element = [&] { return constraint.forward(vectorOf(free)).value.at(i).number(); };
      if (counts(i / width, i % width)) columns[j].push_back(slopeOf(element, free[j]));
    }
  }
  return constraint.forward(vectorOf(free)).logJacobian.at(0).number() - logVolume(columns);
}

}  // namespace

class RegistryTest : public QObject {
  Q_OBJECT

private slots:
  void kernelsAgreeWithDifferences_data() {
    QTest::addColumn<std::size_t>("index");
    for (std::size_t i = 0; i < opDefinitions().size(); ++i) {
      if (opDefinitions()[i].arity != 0) QTest::newRow(std::string(opDefinitions()[i].name).c_str()) << i;
    }
  }
  void kernelsAgreeWithDifferences() {
    QFETCH(const std::size_t, index);
    const OpDefinition& definition = opDefinitions()[index];
    if (definition.elementwise.real == nullptr) {
      QVERIFY(!definition.examples.empty());
      for (const BlockExample& example : definition.examples) checkBlock(definition, example);
      return;
    }
    QCOMPARE(whyVacuous(definition).c_str(), "");
    checkWholeNumbers(op(definition.name));
    for (const std::size_t rows : {0, 1, 7, 64, 67}) {
      for (const unsigned broadcasts : {0U, 1U, 6U}) {
        if (!QTest::currentTestFailed())
          checkElementwise(op(definition.name), rows, broadcasts, broadcasts != 1);
      }
    }
  }

  void anOpThatIsNanOrFlatInItsRangeFails() {
    OpDefinition definition = op("log").definition();
    definition.testRanges = {{-2, -1}};
    VERIFY_HOLDS(whyVacuous(definition), "not finite");
    definition.testRanges = {{1e9, 2e9}};
    VERIFY_HOLDS(whyVacuous(definition), "must have a slope");
  }

  void stepsHaveTheirValues() {
    for (const auto& [name, cases] : steps) {
      for (const Numbers& x : cases) QCOMPARE(scalar(op(name), {x.begin(), x.end() - 1}), x.back());
    }
  }

  void functionsInLanesAreTheCLibrarys() {
    Numbers x{0,       -0.0,     infinity, -infinity, notANumber, 5e-324, -5e-324, 1e-310,
              1.7e308, -1.7e308, -1,       1,         709.78,     709.79, -745.1,  -745.2};
    simd::Random random(1);
    for (int i = 0; i < 4000; ++i) {
      x.push_back(i % 2 == 0 ? i * i * std::numbers::pi / 4 * (i % 3 - 1) / 2
                             : 1 + std::ldexp(random.uniform() - 0.5, -i % 50));
      x.push_back(1500 * random.uniform() - 750);
      x.push_back(std::copysign(std::exp(80 * random.uniform() - 40), random.uniform() - 0.5));
      x.push_back(3 * random.uniform() - 1);
    }
    const std::vector<std::pair<const char*, long double (*)(long double)>> references{
        {"exp", expl},
        {"expm1", expm1l},
        {"log", logl},
        {"log1p", log1pl},
        {"exp2", exp2l},
        {"sin", sinl},
        {"cos", cosl},
        {"tan", tanl},
        {"asin", asinl},
        {"acos", acosl},
        {"atan", atanl},
        {"sinh", sinhl},
        {"cosh", coshl},
        {"asinh", asinhl},
        {"acosh", acoshl},
        {"atanh", atanhl},
        {"erf", erfl},
        {"inv_logit", [](long double t) { return 1 / (1 + expl(-t)); }},
        {"log1p_exp", [](long double t) { return t > 1e3 ? t : log1pl(expl(t)); }}};
    for (const auto& [name, reference] : references) {
      const Value results = applyElementwise(op(name), std::array{vectorOf(x)});
      for (std::size_t i = 0; i < x.size(); ++i) {
        const auto expected = static_cast<double>(reference(x[i]));
        const double actual = results.at(i).number();
        const bool isClose =
            std::isfinite(expected) && std::abs(actual - expected) <= 7e-16 * std::abs(expected) + 5e-324;
        QVERIFY2(isClose || actual == expected || (std::isnan(actual) && std::isnan(expected)),
                 testing::describeMismatch(actual, expected, name + (" of " + describeNumber(x[i]))).c_str());
      }
    }
  }

  void powersInLanesAreRoundedOnce() {
    std::array<Numbers, 2> x;
    const auto add = [&](double base, double exponent) {
      x[0].push_back(base);
      x[1].push_back(exponent);
    };
    const Numbers edges{0,    -0.0,   1,     -1,      0.5,      -2,        3,
                        -7.5, 1e-310, 1e300, -0x1p53, infinity, -infinity, notANumber};
    for (std::size_t i = 0; i < edges.size() * edges.size(); ++i)
      add(edges[i / edges.size()], edges[i % edges.size()]);
    simd::Random random(2);
    for (int i = 2; i < 5000; ++i) {
      add(i * i, 0.5);
      for (int k = 1; std::pow(i, k) < 0x1p53; ++k) add(k % 3 == 0 ? -i : i, k);
      const double base = std::exp(std::ldexp(random.uniform() - 0.5, 10 - i % 40));
      add(base, (i % 3 == 0 ? 1500 : 40) * (random.uniform() - 0.5) / std::log(base));
    }
    const Value results = applyElementwise(op("pow"), std::array{vectorOf(x[0]), vectorOf(x[1])});
    for (std::size_t i = 0; i < x[0].size(); ++i) {
      const long double exact = powl(x[0][i], x[1][i]);
      const auto expected = static_cast<double>(exact);
      const double actual = results.at(i).number();
      const bool isWhole = x[1][i] == 0.5 || x[1][i] == std::round(x[1][i]);
      const bool isClose =
          !(isWhole && exact == expected) && std::abs(actual - exact) <= 4e-16 * std::abs(expected) + 5e-324;
      QVERIFY2(isClose || actual == expected || (std::isnan(actual) && std::isnan(expected)),
               testing::describeMismatch(actual, expected,
                                         describeNumber(x[0][i]) + " ^ " + describeNumber(x[1][i]))
                   .c_str());
    }
  }

  /// Over all their range and past it, against the scalar functions, which are held to mpmath's values.
  void expansionsInLanesAreTheScalarFunctions() {
    const std::tuple<const char*, double (*)(double, double, double*), double> functions[] = {
        {"log_gamma_p", simd::logGammaP, 300},
        {"log_gamma_q", simd::logGammaQ, 300},
        {"log_passage_density", simd::logPassageDensity, 0.999}};
    constexpr std::size_t rows = 4000;
    simd::Random random(3);
    for (const auto& [name, function, most] : functions) {
      std::vector<Numbers> x(2);
      for (std::size_t i = 0; i < rows; ++i) {
        x[0].push_back(150 * std::exp(-9 * random.uniform()));
        // The images of a start very near 0 cancel in either form.
        x[1].push_back(most * std::exp((i % 9 == 0 && most > 1 ? -25 : -8) * random.uniform()));
      }
      const Call call(x);
      Numbers results(rows + simd::maxLanes);
      const double weight = 1;
      op(name).elementwise().forward(call.arguments, {0, rows}, results.data());
      op(name).elementwise().term(call.arguments, {0, rows}, {.values = &weight, .broadcast = true});
      for (std::size_t i = 0; i < rows; ++i) {
        std::array<double, 2> slopes{};
        const double expected = function(x[0][i], x[1][i], slopes.data());
        const double size = most > 1 ? std::clamp(-expected, 1e-290, 1.0) : 1;
        const std::string place = name + (" at " + describeNumber(x[0][i]) + ", " + describeNumber(x[1][i]));
        VERIFY_NEAR(results[i] / size, expected / size, 2e-12, place);
        for (const std::size_t k : {0, 1})
          VERIFY_NEAR(call.adjoints[k][i] / size, slopes[k] / size, 1e-10, place);
      }
    }
  }

  /// Rows that share a power take one logarithm, which must suit tiny, huge and overflowing residuals.
  void aProductOfStudentTermsIsTheirSum() {
    const Op& kernel = op("student_kernel");
    for (const double size : {1e-9, 1.0, 1e30, 1e200}) {
      Numbers y(203);
      for (std::size_t i = 0; i < y.size(); ++i)
        y[i] = (i % 50 == 3 ? std::min(1.0, size) : size) * std::sin(i + 1);
      Call fused({y, {0}, {2}, {1e18}});
      Call apart({y, {0}, {2}, Numbers(y.size(), 1e18)});
      const double weight = -3;
      const auto term = [&](const Call& call) {
        return kernel.elementwise().term(call.arguments, {0, y.size()},
                                         {.values = &weight, .broadcast = true});
      };
      VERIFY_NEAR(term(fused) / term(apart), 1, 1e-14, "term");
      for (const std::size_t k : {0, 1, 2})
        VERIFY_NEAR(fused.adjoints[k][0], apart.adjoints[k][0], 1e-12, "slope");
    }
  }

  void equalOpsAreOneObject() {
    const Op& reversed = op("cumulative_sum", {{{"reversed", 1}}});
    QCOMPARE(&op("cumulative_sum", {{{"reversed", 1}}}), &reversed);
    QCOMPARE(&op("cumulative_sum", {{{"reversed", 0}}}), &op<"cumulative_sum">());
    QVERIFY(&reversed != &op("cumulative_sum"));
    QCOMPARE(reversed.describe().c_str(), "cumulative_sum<reversed=1>");
    QVERIFY_THROWS_EXCEPTION(std::logic_error, op("cumulative_sum", {{{"axis", 1}}}));
  }

  void theKernelFollowsTheTypes() {
    QCOMPARE(apply<"divide">(Value::integer(7), Value::integer(2)).at(0).number(), 3);
    QCOMPARE(apply<"divide">(Value::integer(7), Value(2.0)).at(0).number(), 3.5);
    VERIFY_ERROR(Value::integer(1 << 30) * Value::integer(2), "too large for an int");
  }

  void theTablesHold() {
    const double a = 0.7;
    const double b = -1.3;
    const double c = 2.1;
    for (const Monoid& monoid : monoids()) {
      const auto combine = [&](double x, double y) { return scalar(*monoid.combine, {x, y}); };
      VERIFY_NEAR(combine(b, monoid.unit), b, 1e-15, "unit");
      VERIFY_NEAR(combine(combine(a, b), c), combine(combine(c, b), a), 1e-15, "order");
      for (const Op* inverse : {monoid.inverse, monoid.safeInverse}) {
        if (inverse != nullptr) VERIFY_NEAR(scalar(*inverse, {combine(a, b), b}), a, 1e-15, "inverse");
      }
      if (monoid.invert != nullptr)
        VERIFY_NEAR(combine(b, scalar(*monoid.invert, {b})), monoid.unit, 1e-15, "invert");
      if (monoid.finitaryForm != nullptr)
        VERIFY_NEAR(scalar(*monoid.finitaryForm, {a, b, c}), combine(combine(a, b), c), 1e-15, "finitary");
    }
    for (const auto& [add, multiply] : distributivePairs()) {
      VERIFY_NEAR(scalar(*multiply, {scalar(*add, {a, b}), c}),
                  scalar(*add, {scalar(*multiply, {a, c}), scalar(*multiply, {b, c})}), 1e-15,
                  add->describe());
    }
    for (const auto table : {cancellations(), cancellationsWherePositive()}) {
      for (const auto& [undo, original] : table)
        VERIFY_NEAR(scalar(*undo, {scalar(*original, {a})}), a, 1e-15, undo->describe());
    }
    QCOMPARE(scalar(op("safe_subtract"), {-infinity, -infinity}), -infinity);
    QCOMPARE(scalar(op("safe_divide"), {0, 0}), 0);
  }

  void recordingLeavesOutConstantsRepeatsAndInnerOps() {
    Recorder recorder(3, {});
    const Value x = recorder.parameters();
    const NodeId before = recorder.graph().end();
    QVERIFY((exp(Value(1.0)) + 2.0).isConstant());
    QVERIFY((x * 1.0 + 0.0).at(2) == x.at(2));
    QCOMPARE(recorder.graph().end(), before);
    const Value once = apply<"log1p_exp">(x);
    QVERIFY(apply<"log1p_exp">(x).at(0) == once.at(0));
    QCOMPARE(recorder.graph().end(), before + 1);
    QVERIFY((-(-x)).at(1) == x.at(1));
  }

  void transformsInvertAndKeepVolume_data() {
    QTest::addColumn<const Transform*>("transform");
    for (const Transform& transform : transforms()) {
      // A unit vector has one coordinate too many to have a volume or an inverse.
      if (transform.name != "unit_vector") QTest::newRow(std::string(transform.name).c_str()) << &transform;
    }
    QTest::newRow("bounds") << static_cast<const Transform*>(nullptr);
  }
  void transformsInvertAndKeepVolume() {
    QFETCH(const Transform*, transform);
    const Kind kind = transform != nullptr ? transform->kind : Kind::Vector;
    const Constraint constraint(kind, kind == Kind::Matrix ? Shape{3, 3} : Shape{4}, transform,
                                transform != nullptr ? Bounds{} : Bounds{-2.0, 5.0, {}, {}});
    Numbers free(constraint.freeSize());
    for (std::size_t i = 0; i < free.size(); ++i) free[i] = std::cos(2.0 * static_cast<double>(i));
    const Value value = constraint.forward(vectorOf(free)).value;
    constraint.check(value, "x");
    const Value back = constraint.inverse(value);
    for (std::size_t i = 0; i < free.size(); ++i) VERIFY_NEAR(back.at(i).number(), free[i], 1e-12, "inverse");

    // Stan measures a correlation's volume below the diagonal, and drops constants.
    const bool isCorrelation = transform != nullptr && transform->name.find("corr") != std::string_view::npos;
    const auto counts = isCorrelation ? +[](std::size_t row, std::size_t column) { return row > column; }
                                      : +[](std::size_t, std::size_t) { return true; };
    VERIFY_NEAR(jacobianGap(constraint, 1, counts) - jacobianGap(constraint, 3, counts), 0, 1e-7,
                "log Jacobian");
  }

  void transformsCheckShapes() {
    VERIFY_ERROR((void)Constraint(Kind::Vector, {0}, findTransform("simplex"), {}).freeSize(),
                 "at least one element");
    VERIFY_ERROR(Constraint(Kind::Vector, {3}, nullptr, {vectorOf({1, 2}), {}, {}, {}}), "size");
  }
};

}  // namespace credence::ir

QTEST_GUILESS_MAIN(credence::ir::RegistryTest)
#include "registry_test.moc"
