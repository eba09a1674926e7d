#include "core/formula/formula.h"

#include <fmt/core.h>

#include <QTemporaryDir>
#include <QTest>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/base/text/lists.h"
#include "core/formats/json/document.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/formula/family.h"
#include "core/formula/outline.h"
#include "core/lang/compile.h"
#include "core/model/terms/replicator.h"
#include "core/model/terms/terms.h"
#include "core/run/binding/bind.h"
#include "tests/support/failure.h"
#include "tests/support/models.h"
#include "tests/support/near.h"

namespace credence::formula {
namespace {

using formats::Json;
using Texts = std::vector<std::string>;

const std::filesystem::path dataFolder = CREDENCE_SOURCE_DIR "/tests/data/formula";

Json recorded(const char* key) {
  return formats::parseJson(readText(dataFolder / "expected.json"), "expected.json").at(key);
}

Request requestFor(Texts formulas, std::string family = "gaussian") {
  return {.formulas = std::move(formulas), .family = std::move(family), .table = {dataFolder / "table.csv"}};
}

Model modelOf(const Request& request) {
  return writeModel(request, *run::openDataFile(request.table));
}

/// `quantities` are added to the program's generated ones, or to its end.
model::Model prepared(const Request& request, const std::string& quantities = {}) {
  const Model written = modelOf(request);
  if (written.program.empty()) throw Error(written.messages.back().text);
  std::string text = written.program;
  if (text.find("generated quantities") == std::string::npos) text += "generated quantities {}";
  text.insert(text.rfind('}'), quantities);
  const auto program = lang::compile({"model.stan", text});
  return {program,
          run::bindData(*program, written.bindings, std::array{run::openDataFile(request.table)}).data};
}

/// The draw's last output.
std::vector<double> lastOutput(const model::Model& model) {
  const std::vector<double> draw = testing::drawAt(model, testing::pointFor(model));
  return {draw.begin() + static_cast<std::ptrdiff_t>(model.outputs().back().offset), draw.end()};
}

/// The text under each message's span, then the message.
std::string messagesOf(const Request& request) {
  return join(modelOf(request).messages, "\n", [&request](const Message& message) {
    const auto [formula, span] = message.place;
    return fmt::format("{}[{}] {}", message.severity == lang::Severity::Warning ? "warning " : "",
                       request.formulas[formula].substr(span.begin, span.end - span.begin), message.text);
  });
}

std::string priorsOf(const Request& request) {
  return join(modelOf(request).priors, "; ",
              [](const Prior& prior) { return prior.name + " ~ " + prior.text(); });
}

}  // namespace

class FormulaTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  Request onTable(const std::string& csv, Texts formulas, std::string family = "gaussian") {
    Request request = requestFor(std::move(formulas), std::move(family));
    request.table.path = folder_.filePath("t.csv").toStdString();
    replaceFile(request.table.path, csv);
    return request;
  }

private slots:
  void designsEqualThoseOfR() {
    for (const Json& design : recorded("designs")) {
      const Request request = requestFor({"y ~ " + design.at("terms").get<std::string>()});
      const Model written = modelOf(request);
      QVERIFY2(!written.program.empty(), messagesOf(request).c_str());
      QCOMPARE(QString::fromStdString(join(written.coefficients, " | ")),
               QString::fromStdString(join(design.at("labels").get<Texts>(), " | ")));
      const bool isCentred = written.program.find("centres") != std::string::npos;
      const std::string sums = fmt::format("row_vector[K] sums = sin(linspaced_row_vector(N, 1, N)) * (X{});",
                                           isCentred ? " + rep_matrix(centres, N)" : "");
      const std::string difference =
          testing::firstDifference(lastOutput(prepared(request, sums)), design.at("sums"), 1e-10);
      QVERIFY2(difference.empty(), (request.formulas[0] + ": " + difference).c_str());
    }
  }

  void likelihoodsEqualThoseOfR() {
    std::set<std::string> seen;
    for (const Json& expected : recorded("models")) {
      Request request = requestFor(expected.at("formulas"), expected.at("family"));
      request.link = expected.at("link");
      seen.insert(request.family);
      const model::Model model = prepared(request);
      const array::NamedArrays values =
          formats::parseStanJson(formats::dumpJson(expected.at("values")), "values");
      std::vector<double> point(model.dimension(), std::nan(""));
      model.unconstrain(values, point);
      const model::Terms terms(model);
      terms.requireProperPrior();
      QCOMPARE(terms.observationCount(), 48U);
      // The centres have six digits.
      VERIFY_NEAR(terms.totalsAt(point).likelihood, expected.at("likelihood"), 1e-6,
                  request.formulas[0] + ", " + request.family);
    }
    QCOMPARE(seen.size(), families().size());
  }

  void censoredRowsAreBounds() {
    const auto file = run::openDataFile(requestFor({}).table);
    const array::Column& kinds = *std::ranges::find(file->table->columns, "censored", &array::Column::name);
    for (const char* more : {"", "+ weights(w)", "+ trunc(-3, 14)"}) {
      const model::Terms terms(prepared(requestFor({fmt::format("y | cens(censored, z + 4) {} ~ x", more)})));
      const model::Replicator replicator(terms, 0);
      for (std::size_t row = 0; row < 48; ++row) {
        QCOMPARE(replicator.censored()[row], kinds.text(row) != "none");
        QCOMPARE(replicator.isLowerBound(row), kinds.text(row) == "right" || kinds.text(row) == "interval");
      }
    }
  }

  void smoothsHaveThePriorOfMgcv() {
    for (const Json& smooth : recorded("smooths")) {
      const Request request = requestFor({fmt::format("y ~ s(z, k = {})", smooth.at("k").get<int>())});
      const auto covariance =
          lastOutput(prepared(request, "matrix[4, 4] covariance = tcrossprod(basis_z[1:4]);"));
      QCOMPARE(testing::firstDifference(covariance, smooth.at("covariance"), 1e-6), "");
    }
  }

  void derivesInterceptsAndCorrelations() {
    const std::string checks =
        R"(vector[3] errors = [Intercept + 2 * b[1] - (centred_Intercept + b[1] * (2 - mean(z))),
        cor_g[2] - tcrossprod(L_g)[1, 3], cor_g[3] - tcrossprod(L_g)[2, 3]]';)";
    const Request request = requestFor({"y ~ z + (x + b | g)"});
    QCOMPARE(testing::firstDifference(lastOutput(prepared(request, checks)), {0, 0, 0}, 1e-5), "");
    QCOMPARE(modelOf(request).bindings.labels.at("P_g"), (Texts{"Intercept,x", "Intercept,bu", "x,bu"}));
    QCOMPARE(modelOf(requestFor({"y ~ (1 | g:c)"})).bindings.labels.at("N_g_c").at(1), "g1:10");
  }

  void scalesPriorsToTheData() {
    // y has mean 40 and sd 20, x has sd 2, and f is orthogonal to x.
    const std::string table = "y,x,f\n20,-2,a\n20,-2,b\n60,2,a\n60,2,b\n40,0,a\n";
    QCOMPARE(priorsOf(onTable(table, {"y ~ x + f + (1 | f)"})),
             "b[x] ~ normal(0, 28); b[fb] ~ normal(0, 50); Intercept ~ normal(40, 50); sd_f ~ student_t(3, "
             "0, 20); "
             "sigma ~ student_t(3, 0, 20)");
    // Beside its product with a year, the coefficient of f is its effect in year 0.
    const Model years = modelOf(requestFor({"y ~ b * I(z + 2000)"}));
    QVERIFY(years.priors[0].arguments[1] > 1000);
  }

  void takesPriors() {
    Request request = requestFor({"count ~ x + z + (x | g)"}, "zero_inflated_negbinomial");
    request.priors = {{"b", "student_t(3, -1, 2)"},
                      {"b[z]", "exponential(2)"},
                      {"cor_g", "lkj(4)"},
                      {"b[w]", "normal(0, 1)"}};
    const Model written = modelOf(request);
    for (const char* line : {"vector<lower=[negative_infinity(), 0]'>[K] b;", "b[1] ~ student_t(3, -1, 2);",
                             "b[2] ~ exponential(2);", "L_g ~ lkj_corr_cholesky(4);"})
      VERIFY_HOLDS(written.program, line);
    QCOMPARE(written.unusedPriors, Texts{"b[w]"});
    const model::Model model = prepared(request);
    QVERIFY(std::isfinite(testing::evaluate(model, testing::pointFor(model))[0]));
  }

  void turnsIntervalsIntoPriors() {
    const Prior positive{.lower = 0};
    const Prior correlations{
        .distribution = "lkj", .kind = Prior::Kind::Correlations, .lower = -1, .upper = 1, .dimension = 2};
    // A uniform correlation, and the quantiles of R's qnorm and qbeta.
    QCOMPARE(withText(correlations, "90% between -0.9 and 0.9").text(), "lkj(1)");
    QCOMPARE(withText({}, "90 % between 2 and 8").text(), "normal(5, 1.824)");
    QCOMPARE(withText(positive, "95% between 1 and 100").text(), "lognormal(2.303, 1.175)");
    QCOMPARE(withText(positive, "90% between 0 and 10").text(), "normal(0, 6.08)");
    QCOMPARE(withText({.lower = 0, .upper = 1}, "90% between 0.06284989 and 0.5818034").text(), "beta(2, 5)");
    const PriorCurve truncated = curveOf(withText({.lower = 1}, "90% between 1.5 and 60"));
    VERIFY_NEAR(truncated.q5, 1.5, 1e-2, "");
    VERIFY_NEAR(truncated.q95, 60, 1e-2, "");
    const PriorCurve half = curveOf(withText(positive, "normal(0, 1)"));
    VERIFY_NEAR(half.q95, 1.959964, 1e-6, "");
    VERIFY_NEAR(half.density[50], 0.7978846 * std::exp(-half.x[50] * half.x[50] / 2), 1e-4, "");
    for (const auto& [text, quantile] : {std::pair("student_t(3, 1, 2)", 5.706727),
                                         {"cauchy(0, 1)", 6.313752},
                                         {"logistic(0, 2)", 5.888878},
                                         {"double_exponential(1, 1)", 3.302585},
                                         {"gamma(2, 0.1)", 47.43865},
                                         {"inv_gamma(2, 1)", 2.814036},
                                         {"uniform(1, 3)", 2.9}})
      VERIFY_NEAR(curveOf(withText({}, text)).q95, quantile, 1e-6, text);
    VERIFY_ERROR(withText(positive, "90% between -1 and 1"), "between 0 and Inf");
    VERIFY_ERROR(withText({}, "90% between 3 and 1"), "lower end before the upper");
    VERIFY_ERROR(withText({}, "normal(0, -1)"), "the scale is -1");
    VERIFY_ERROR(withText({}, "normal(0, 1); target += 1"), "expected an operator");
    VERIFY_ERROR(withText(positive, "uniform(-2, -1)"), "no mass");
    VERIFY_ERROR(withText({}, "poisson(3)"), "continuous distributions");
    VERIFY_ERROR(withText({}, "half_normal(1)"), "continuous distributions");
    VERIFY_ERROR(withText(correlations, "normal(0, 1)"), "lkj(concentration)");
  }

  void pointsAtTheTerm() {
    struct Case {
      Texts formulas;
      std::string message;
      std::string family = "gaussian";
    };
    for (const auto& [formulas, message, family] : std::vector<Case>{
             {{"y ~ x + dosr"}, "no column dosr; did you mean 'dose'"},
             {{"y ~ x", "sigma ~ log(qq) + rr"}, "\n[rr] "},
             {{"y ~ body mass"},
              "[mass] expected an operator such as +, but found 'mass'; a name with spaces"},
             {{"y ~ (x | g"}, "expected an operator or ')', but the formula ends"},
             {{"y ~ x | g"}, "[x | g] a group's terms go between parentheses"},
             {{"y ~ x + x^2"}, "[x^2] ^ crosses the terms of a sum; for a power, write I(x^2)"},
             {{"y ~ x + z + w + I(x - 2 * w)"},
              "[I(x - 2 * w)] I(x - 2 * w) is redundant: it follows from x, w,"},
             {{"y ~ z + s(z)"}, "[s(z)] the straight part of s(z) is redundant"},
             {{"y ~ a:b"}, "[a:b] amid:bu is redundant"},
             {{"y ~ I(x > 9)"}, "[I(x > 9)] I(x > 9)TRUE is 0 in every row"},
             {{"y ~ log(count)"}, "[log(count)] log(count) is -Inf in row"},
             {{"y ~ lgo(z)"}, "[lgo(z)] formulas have no function lgo; did you mean 'log'"},
             {{"y ~ sqrt(a)"}, "[a] a holds categories"},
             {{"y ~ y + x"}, "[y] the outcome cannot predict itself"},
             {{"y ~ s(dose)"}, "[s(dose)] this smooth needs 10 different values, but there are 4; add k = 4"},
             {{"y ~ s(z):b"}, "[s(z)] s(z) cannot be part of an interaction"},
             {{"y ~ poly(dose, 4)"}, "[poly(dose, 4)] the degree must be below the 4"},
             {{"y ~ mo(a)"}, "[a] the levels of a have no order"},
             {{"y ~ mo(x)"}, "mo() needs ordered categories, or whole numbers"},
             {{"y ~ ar(time)"}, "but so is an earlier row; name the series"},
             {{"y ~ (1 | g) + (x | g)"}, "[x | g] Intercept varies by g twice"},
             {{"y ~ (1 | g:time)"}, "warning [1 | g:time] g:time has a level for each row"},
             {{"y ~ x", "shape ~ x"},
              "[shape] a further formula is for another parameter of the family gaussian: sigma"},
             {{"y ~ x"}, "there is no family poison; did you mean 'poisson'", "poison"},
             {{"a ~ x"},
              "[a] a has 3 categories, but the family gaussian needs numbers; the family categorical suits"},
             {{"share ~ x"},
              "in row 2, but the family poisson needs whole numbers from 0; the family beta suits",
              "poisson"},
             {{"count ~ x"}, "[count] count is 0 in row", "gamma"},
             {{"rating ~ x"}, "needs 0 or 1, or two categories", "bernoulli"},
             {{"count ~ x"}, "[count] the family binomial needs the number of trials", "binomial"},
             {{"size | trials(dose) ~ x"}, "but that row has more successes", "binomial"},
             {{"y | trials(size) ~ x"}, "[trials(size)] trials() needs a binomial family"},
             {{"y | trunc(lb = 1) ~ x"}, "the outcome lies below that bound"},
             {{"amount | trunc(lb = -1) ~ x"}, "the family gamma has no such value", "gamma"},
             {{"y | cens(a) ~ x"}, "[a] expected none, right, left or interval"},
             {{"y | cens(censored) ~ x"}, "intervals need their upper ends"},
             {{"count ~ ar(time, g)"}, "[ar(time, g)] ar() needs residuals", "poisson"},
             {{"y ~ " + std::string(100, '(') + 'x'}, "nested 50 deep"},
             {{"y ~ factor(time) * factor(z) * a"}, "the limits are 1000 columns"},
         }) {
      const Request request = requestFor(formulas, family);
      VERIFY_HOLDS(messagesOf(request), message);
      QCOMPARE(modelOf(request).program.empty(), !message.starts_with("warning"));
    }
    const std::string flawed = "y,x,g\n1,2,a\n2,3o,a\n4,5,a\n";
    VERIFY_HOLDS(messagesOf(onTable(flawed, {"y ~ (1 | g)"})), "[g] g has only the level \"a\"");
    VERIFY_HOLDS(messagesOf(onTable(flawed, {"y ~ x"})), "row 3, column \"x\" holds \"3o\"");
  }

  void dropsNoRowSilently() {
    Request request =
        onTable("y,x,f,other\n1,2,a,\n2,NA,c,1\n4,5,b,1\n,1,a,1\n3,3,b,1\n7,1,a,1\n", {"y ~ x + f"});
    QCOMPARE(messagesOf(request),
             "[y] y is missing in 1 of 6 rows (row 5); fill it in, or drop incomplete rows\n"
             "[x] x is missing in 1 of 6 rows (row 3); fill it in, or drop incomplete rows");
    request.dropIncompleteRows = true;
    VERIFY_HOLDS(messagesOf(request), "warning [x] x is missing in 1 of 6 rows (row 3), which is left out");
    QCOMPARE(modelOf(request).coefficients, (Texts{"x", "fb"}));
    QCOMPARE(model::Terms(prepared(request)).observationCount(), 4U);
  }

  void keepsAwkwardNamesAndCellsApart() {
    std::string csv = "target;N;b;2nd dose;2nd.dose;Größe;\"a\n} model {\";id;day\n";
    for (int i = 0; i < 12; ++i) {
      csv += fmt::format("{},5;7;{};{};{};{};\"x*/\n{}\";{};2024-03-{:02}\n", i % 5, i * i, i % 3, i % 7,
                         i * i % 11, i % 2, i % 3 == 0 ? "01" : "1", 1 + i * i * i % 13);
    }
    const Request request = onTable(csv, {"target ~ . - N - id + offset(N) + (1 | id)"});
    QCOMPARE(modelOf(request).coefficients.size(), 6U);
    QCOMPARE(modelOf(request).bindings.labels.at("N_id").size(), 2U);
    QCOMPARE(model::Terms(prepared(request)).observed()[0].values[1], 1.5);
  }

  void suggestsAFamily() {
    const auto file = run::openDataFile(requestFor({}).table);
    std::string all;
    for (const char* name : {"y", "flag", "b", "a", "count", "share", "body mass"})
      all += suggestFamily(*std::ranges::find(file->table->columns, name, &array::Column::name)).family + ' ';
    QCOMPARE(all, "gaussian bernoulli bernoulli categorical poisson beta gaussian ");
  }

  void findsItsFormulasInAProgram() {
    Request request =
        requestFor({"y | weights(w) ~ x * a + z + (x | g / b) + (1 | z)", "sigma ~ log(dose)"}, "student");
    request.priors = {{"b[x]", "90% between 0 and 1"}};
    const Model written = modelOf(request);
    const Outline outline = outlineOf(*lang::compile({"m", written.program}), written.bindings).value();
    request.table.path = "table.csv";
    QVERIFY(outline.header.request == request && !outline.header.isEdited);
    QCOMPARE(outline.terms, (std::vector<Texts>{{"x"}, {"a"}, {"z"}, {"x", "a"}, {"dose"}}));
    QCOMPARE(join(outline.effects, " ", &Outline::Effects::standardised), "z_g z_g_b z_z_level");
    QCOMPARE(join(outline.results, " "),
             "Intercept Intercept_sigma b sd_g sd_g_b sd_z_level b_sigma nu cor_g cor_g_b");
    const auto rolesOf = [&](const char* name) {
      return std::ranges::find(outline.variables, name, &Outline::Variable::name)->roles;
    };
    QVERIFY(rolesOf("w") == std::set{Role::Weight} && rolesOf("z_level") == std::set{Role::Group});
    QVERIFY(readHeader(written.program + "// mine").value().isEdited);
    QVERIFY(!readHeader("parameters { real x; }"));

    const Header stored =
        readHeader(readText(CREDENCE_SOURCE_DIR "/tests/data/stored/formula-1.stan")).value();
    QVERIFY(!stored.isEdited && stored.request.dropIncompleteRows);
    QCOMPARE(stored.request.formulas, (Texts{"amount ~ x", "shape ~ b"}));
    QCOMPARE(stored.request.link + ' ' + stored.request.priors.at("b[x]"), "inverse normal(0, 1)");
  }
};

}  // namespace credence::formula

QTEST_APPLESS_MAIN(credence::formula::FormulaTest)
#include "formula_test.moc"
