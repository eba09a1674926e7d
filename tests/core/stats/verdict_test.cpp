// The checks of a trace, against ArviZ's recorded answers and on traces made to have each fault.

#include "core/stats/verdict.h"

#include <QTest>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/error.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/formats/tables/summary/summary_table.h"
#include "core/simd/random.h"
#include "core/stats/dependence.h"
#include "core/stats/histograms.h"
#include "core/stats/predictive.h"
#include "core/stats/psis.h"
#include "tests/support/near.h"

using namespace credence;
using namespace credence::stats;
using namespace std::string_literals;
using Values = std::vector<double>;

namespace {

constexpr std::size_t chains = 4;
constexpr std::size_t draws = 500;

/// `values` is indexed by chain, draw and element.
trace::Variable variableOf(const std::string& name, const Values& values, std::size_t chainCount,
                           std::size_t size = 1) {
  std::vector<Values> parts;
  const std::size_t length = values.size() / chainCount;
  for (std::size_t i = 0; i < values.size(); i += length) parts.emplace_back(&values[i], &values[i] + length);
  trace::Variable variable{.name = name, .source = trace::drawsInMemory(parts, size)};
  if (size > 1) variable.dimensions = {{.size = size}};
  return variable;
}

Values noise(std::uint64_t seed, double correlation = 0) {
  simd::Random random(seed, 0);
  Values values(chains * draws);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = random.normal() + (i > 0 ? correlation * values[i - 1] : 0);
  return values;
}

/// A sound trace, for a test to spoil.
struct Fit {
  [[nodiscard]] trace::Trace trace() const {
    const std::vector<std::size_t> lengths(chains, draws);
    trace::Trace result{
        .chainIds = {1, 2, 3, 4},
        .groups = {{"posterior",
                    lengths,
                    {variableOf("a", a, chains), variableOf("b", b, chains),
                     variableOf("one", Values(a.size(), 1), chains)}},
                   {"sample_stats",
                    lengths,
                    {variableOf("diverging", diverging, chains), variableOf("energy", energy, chains),
                     variableOf("tree_depth", depth, chains), variableOf("lp", logDensity, chains)}}},
        .attributes = attributes};
    Values likelihood;
    for (const double value : noise(9))
      likelihood.insert(likelihood.end(), {-1 + 0.1 * value, -1 + sway * value, -2});
    result.groups.push_back({"log_likelihood", lengths, {variableOf("y", likelihood, chains, 3)}});
    return result;
  }

  [[nodiscard]] Verdict verdict(const trace::Selection& selection = {}) const {
    return assess(trace(), selection).verdict;
  }

  [[nodiscard]] std::string checks(const trace::Selection& selection = {}) const {
    std::string names;
    for (const Finding& finding : verdict(selection).findings)
      names.append(names.empty() ? "" : " ").append(finding.check);
    return names;
  }

  Values a = noise(1);
  Values b = noise(2);
  Values energy = noise(3, 0.5);
  Values logDensity = noise(5);
  Values diverging = Values(chains * draws);
  Values depth = Values(chains * draws, 3);
  double sway = 0.2;
  std::map<std::string, std::string, std::less<>> attributes;
};

bool says(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

class VerdictTest : public QObject {
  Q_OBJECT

  array::NamedArrays recorded_ =
      formats::readStanJson(CREDENCE_SOURCE_DIR "/tests/data/diagnostics/checks.json");

  [[nodiscard]] const Values& arviz(const std::string& name) const { return recorded_.at(name).values; }

  [[nodiscard]] trace::Trace modelOf(const Values& likelihood) const {
    return {.chainIds = {0, 1},
            .groups = {{"posterior", {150, 150}, {variableOf("mu", arviz("mu"), 2)}},
                       {"log_likelihood", {150, 150}, {variableOf("y", likelihood, 2, 8)}}}};
  }

private slots:
  void looAndItsComparisonAgreeWithArviz() {
    // The recorded errors are from the population variance of the 8 observations.
    const double toSample = std::sqrt(8.0 / 7);
    std::vector<Loo> models;
    for (const std::string& name : {"narrow"s, "middling"s, "wide"s}) {
      const trace::Trace trace = modelOf(arviz(name));
      const Loo& loo = models.emplace_back(estimateLoo(trace));
      const Values totals{loo.elpd, loo.se / toSample, loo.p};
      for (std::size_t i = 0; i < 3; ++i) VERIFY_NEAR(totals[i], arviz(name + ": totals")[i], 1e-9, name);
      for (std::size_t i = 0; i < 8; ++i) {
        VERIFY_NEAR(loo.pointwise[i], arviz(name + ": pointwise")[i], 1e-9, name);
        VERIFY_NEAR(loo.paretoK[i], arviz(name + ": k")[i], 1e-7, name);
      }
      QCOMPARE(assess(trace).loo->elpd, loo.elpd);
    }
    const std::vector<Standing> standings = compareModels(models);
    for (std::size_t m = 0; m < 3; ++m) {
      const double* expected = &arviz("comparison")[4 * m];
      QCOMPARE(static_cast<double>(standings[m].rank), expected[0] + 1);
      VERIFY_NEAR(-standings[m].difference, expected[1], 1e-9, "difference");
      VERIFY_NEAR(standings[m].differenceSe, expected[2] * toSample, 1e-9, "its error");
      // ArviZ's optimiser stops at about this accuracy.
      VERIFY_NEAR(standings[m].weight, expected[3], 2e-3, "weight");
    }
    models.back().pointwise.pop_back();
    QVERIFY_THROWS_EXCEPTION(Error, compareModels(models));
  }

  void looFindsStansVariableAndIgnoresAnOffset() {
    Values moved = arviz("narrow");
    for (double& value : moved) value -= 5000;
    trace::Trace trace = modelOf(moved);
    trace.groups.front().variables.push_back(variableOf("log_lik", moved, 2, 8));
    trace.groups.pop_back();
    const Loo loo = estimateLoo(trace);
    VERIFY_NEAR(loo.elpd + 8 * 5000, arviz("narrow: totals")[0], 1e-8, "elpd");
    VERIFY_NEAR(loo.maxK, std::ranges::max(arviz("narrow: k")), 1e-7, "k");
    trace.groups.front().variables.pop_back();
    QVERIFY(!hasLogLikelihood(trace));
    QVERIFY_THROWS_EXCEPTION(Error, estimateLoo(trace));
  }

  void aBadObservationSpoilsNoOther() {
    Values likelihood = arviz("wide");
    likelihood[8 * 20 + 2] = NAN;
    likelihood[8 * 30 + 3] = -INFINITY;
    const Loo loo = estimateLoo(modelOf(likelihood));
    QVERIFY(std::isnan(loo.elpd) && std::isnan(loo.paretoK[2]) && std::isinf(loo.paretoK[3]));
    VERIFY_NEAR(loo.pointwise[4], arviz("wide: pointwise")[4], 1e-9, "a good one");
    QVERIFY(says(loo.warnings.at(0), "y[2]"));
  }

  void paretoKOfAParetoTailIsItsShape() {
    Values likelihood(40'000);
    for (std::size_t i = 0; i < likelihood.size(); ++i)
      likelihood[i] = 0.9 * std::log((static_cast<double>(i) + 0.5) / 40'000);
    VERIFY_NEAR(Psis()(likelihood, 1).paretoK, 0.9, 0.02, "k");
  }

  void intervalsEnergyAndAutocorrelationAgreeWithArviz() {
    Values skewed = arviz("mu");
    for (double& value : skewed) value = std::exp(3 * value);
    const Estimates narrowest = Estimator(2, 150, {IntervalChoice::Kind::HighestDensity, 0.8})(skewed);
    VERIFY_NEAR(narrowest.lower, arviz("hdi of exp(3 mu)")[0], 1e-12, "lower");
    VERIFY_NEAR(narrowest.upper, arviz("hdi of exp(3 mu)")[1], 1e-12, "upper");
    Values counting(201);
    std::iota(counting.begin(), counting.end(), 0.0);
    const Estimates central = Estimator(1, 201, {.level = 0.95})(counting);
    QCOMPARE(central.lower, 5.0);
    QCOMPARE(central.upper, 195.0);

    for (const double scale : {1.0, 1e-200, 1e200}) {
      Values chain(arviz("mu").begin(), arviz("mu").begin() + 150);
      for (double& value : chain) value = (value + 100) * scale;
      VERIFY_NEAR(bfmi(chain), arviz("bfmi")[0], 1e-10, "E-BFMI");
      const Values correlations = autocorrelation(chain, 10);
      for (std::size_t lag = 0; lag <= 10; ++lag)
        VERIFY_NEAR(correlations.at(lag), arviz("autocorrelation")[lag], 1e-10, "lag");
    }
  }

  void aSoundTraceWithAConstantHasNoFindings() {
    QCOMPARE(Fit().checks(), ""s);
    QVERIFY(Fit().verdict().severity == Severity::None);
    QVERIFY(!says(Fit().checks({.burn = 490, .patterns = {"one"}}), "ess"));
    QCOMPARE(Fit().checks({.patterns = {"one"}}), "constant"s);
    QCOMPARE(Fit().checks({.chains = {2}}), "one_chain"s);
    QCOMPARE(Fit().checks({.burn = 497}), "too_short"s);
  }

  void aConstantThatRoundingMovesIsNoFinding() {
    Fit fit;
    for (std::size_t i = 0; i < fit.a.size(); ++i) fit.a[i] = i < draws ? std::nextafter(1.0, 2.0) : 1;
    QCOMPARE(fit.checks(), ""s);
    for (std::size_t i = 0; i < draws; ++i) fit.a[i] = 1 + 1e-12;
    QCOMPARE(fit.checks(), "stuck"s);
  }

  void chainsThatDisagreeAreNamedWorstFirst() {
    Fit fit;
    for (std::size_t i = 0; i < draws; ++i) fit.a[i] += 0.5;
    QVERIFY(fit.checks().starts_with("r_hat") && fit.verdict().severity == Severity::Warning);
    for (std::size_t i = 0; i < draws; ++i) fit.b[i] += 3;
    const Finding finding = fit.verdict().findings.at(0);
    QVERIFY(finding.severity == Severity::Failure && finding.remedy == Remedy::MoreDraws);
    QCOMPARE(finding.worst, (std::vector{"b"s, "a"s}));
    for (double& value : fit.b) value = 1e-30 * (value + 1000);
    QCOMPARE(fit.verdict().findings.at(0).problem, finding.problem);
    QVERIFY(!says(fit.checks({.chains = {1, 2, 3}}), "r_hat"));
  }

  void tooFewEffectiveDrawsAreFound() {
    QCOMPARE(Fit().checks({.burn = 420, .chains = {0}, .patterns = {"a"}}).substr(0, 3), "ess"s);
    Fit fit;
    fit.b = noise(2, 0.8);
    const Verdict verdict = fit.verdict();
    const auto finding = std::ranges::find(verdict.findings, "ess", &Finding::check);
    QVERIFY(finding != verdict.findings.end() && finding->worst == std::vector{"b"s} &&
            says(finding->problem, "under 400"));
  }

  void stuckChainsAreALoudFailure() {
    Fit fit;
    for (std::size_t i = 0; i < fit.b.size(); ++i) fit.b[i] = i < draws ? 1e-20 : 2e-20;
    QCOMPARE(fit.checks(), "stuck"s);
    QVERIFY(fit.verdict().severity == Severity::Failure);
  }

  void oneDivergenceIsFoundThoughThinned() {
    Fit fit;
    fit.diverging[draws + 11] = 1;
    QCOMPARE(fit.checks(), "divergences"s);
    QVERIFY(fit.verdict().findings[0].remedy == Remedy::HigherAcceptance);
    QVERIFY(fit.verdict({.thin = 2}).findings.at(0).problem.starts_with("1 of 2000 transitions"));
    QCOMPARE(fit.checks({.burn = 12}), ""s);
  }

  void lowBfmiNamesItsChain() {
    Fit fit;
    // E-BFMI of an autoregression is twice one less its correlation.
    const Values slow = noise(4, 0.95);
    std::copy_n(slow.begin(), draws, fit.energy.begin() + 2 * draws);
    QCOMPARE(fit.checks(), "e_bfmi"s);
    QVERIFY(says(fit.verdict().findings[0].problem, "in chain 3 (0."));
  }

  void depthSaturationGoesByTheTracesLimit() {
    Fit fit;
    fit.depth[7] = 10;
    QCOMPARE(fit.checks(), "tree_depth"s);
    QVERIFY(says(fit.verdict().findings[0].problem, "assumed"));
    fit.attributes["max_treedepth"] = "12";
    QCOMPARE(fit.checks(), ""s);
    fit.attributes["max_treedepth"] = "3";
    QVERIFY(fit.verdict().findings.at(0).problem.starts_with(
        "2000 of 2000 transitions (100%) reached the depth limit of 3,"));
  }

  void anInfluentialObservationIsNamed() {
    Fit fit;
    fit.sway = 4;
    QCOMPARE(fit.checks(), "pareto_k"s);
    QCOMPARE(fit.verdict().findings[0].worst, std::vector{"y[1]"s});
  }

  void theLimitForParetoKRisesWithTheDraws() {
    for (const auto& [count, limit] : {std::pair(100U, 0.5), {1000U, 2.0 / 3}, {10'000U, 0.7}}) {
      Values likelihood(count);
      for (std::size_t i = 0; i < count; ++i)
        likelihood[i] = 0.6 * std::log((static_cast<double>(i) + 0.5) / count);
      const Loo loo = estimateLoo(
          {.chainIds = {1}, .groups = {{"posterior", {count}, {variableOf("log_lik", likelihood, 1)}}}});
      VERIFY_NEAR(loo.highestGoodK, limit, 1e-12, "limit");
      QCOMPARE(judge(loo).has_value(), limit < 0.6);
    }
  }

  void oneChainThatDriftsFails() {
    Fit fit;
    for (std::size_t i = 0; i < draws / 2; ++i) fit.a[i] += 3;
    QVERIFY(fit.checks({.chains = {0}}).starts_with("r_hat") &&
            fit.verdict({.chains = {0}}).severity == Severity::Failure);
  }

  void aCappedEssIsMarked() {
    Fit fit;
    fit.a = noise(1, -0.9);
    const Summary summary = summarize(fit.trace(), {.chains = {0, 1}});
    QCOMPARE(summary.rows[0].essBulk, 3000.0);
    QVERIFY(!summary.rows[0].isCapped(&Estimates::essTail) && !summary.rows[1].isCapped(&Estimates::essBulk));
    const std::string table =
        formats::resultFormat("text").write(formats::summaryTable(summary, {}, formats::Rounding::Screen));
    QVERIFY(says(table, " 3000+") && says(table, "capped"));
  }

  void aFewDrawsOnTheWayInAreFound() {
    Fit fit;
    std::ranges::copy(Values{-900, -200, -30, 5}, fit.logDensity.begin() + draws);
    QCOMPARE(fit.checks(), "burn_in"s);
    QVERIFY(says(fit.verdict({.burn = 1}).findings.at(0).step, "at least 3."));
    QCOMPARE(fit.checks({.burn = 3}), ""s);
  }

  void aBadColumnHidesNoOtherFinding() {
    Fit fit;
    fit.a[5] = NAN;
    QCOMPARE(fit.checks(), "not_finite"s);
    for (std::size_t i = 0; i < draws; ++i) fit.b[i] += 3;
    QCOMPARE(fit.checks(), "r_hat ess not_finite"s);
  }

  void aSummaryIsShownAsItGrows() {
    std::vector<std::size_t> counts;
    bool areDone = true;
    summarize(Fit().trace(), {}, {.threads = 2}, {.partial = [&](const Summary& summary, std::size_t done) {
                counts.push_back(done);
                for (std::size_t i = 0; i < done; ++i)
                  areDone = areDone && std::isfinite(summary.rows[i].mean);
              }});
    QVERIFY(areDone && std::ranges::is_sorted(counts) && counts.back() == 3);
  }

  void histogramsHoldEveryDraw() {
    const Values counts{2, 4, 4, 4, NAN};
    const Bins bins = chooseBins(counts, true, 40);
    QVERIFY(areWhole(counts) && !areWhole(Values{1e17, 2e17}) && bins.firstCentre == 2 && bins.width == 1);
    QCOMPARE(sharesIn(bins, counts), (Values{0.25, 0, 0.75}));
    for (const Values& values :
         {noise(1), Values{-1e308, 0, 1e308}, Values{1e12, 1e12 + 0.001, 1e12 + 0.5}, Values{3.5}}) {
      const Values shares = sharesIn(chooseBins(values, false, 50), values);
      VERIFY_NEAR(std::reduce(shares.begin(), shares.end()), 1, 1e-12, "mass");
    }
    QCOMPARE(rankShares(Values{1, 2, 3, 5, 4, 6, 7, 8}, 2, 2),
             (std::vector<Values>{{0.75, 0.25}, {0.25, 0.75}}));
    QCOMPARE(rankShares(Values(8, 1), 2, 2), (std::vector<Values>{{0.5, 0.5}, {0.5, 0.5}}));
  }

  void simulationsArePairedWithTheirObservations() {
    const trace::Trace trace{.chainIds = {1},
                             .groups = {{"posterior", {3}, {variableOf("y_rep", {0, 0, 0, 1, 1, 1}, 1, 2)}}}};
    QVERIFY(findReplicated(trace, {}, {{"y", {{3}, {0, 1, 1}, ""}}}).empty());
    const PredictiveCheck check = readDataSets(findReplicated(trace, {}, {{"y", {{2}, {1, 1}, ""}}}).at(0));
    const PredictedShares shares = predictShares(check, {});
    QVERIFY(check.isWhole && shares.observed == (Values{0, 1}) && shares.median == (Values{0.5, 0.5}));
  }

  void tablesKeepLabelsAsText() {
    const Summary summary{
        .rows = {{{.mean = 2.5e-9, .sd = 1e-9, .rHat = INFINITY}, "x", {}, "=σ_1[a|b,50%]"}}};
    const auto formats = formats::resultFormats();
    const formats::ResultTable table = formats::summaryTable(summary);
    QVERIFY(says(formats[1].write(table), "\n\"'=σ_1[a|b,50%]\",2.5e-09,1e-09,,"));
    QVERIFY(says(formats[2].write(table), "\n| =σ\\_1\\[a\\|b,50%\\] | 2.50e-09 |"));
    const std::string latex = formats[3].write(table);
    QVERIFY2(says(latex, "\n=$\\sigma$\\_1[a\\textbar{}b,50\\%] & $2.50 \\times 10^{-9}$ &") &&
                 says(latex, "& -- & $\\infty$ \\\\\n"),
             latex.c_str());
  }
};

QTEST_APPLESS_MAIN(VerdictTest)
#include "verdict_test.moc"
