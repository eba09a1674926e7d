#include <QTest>
#include <cmath>
#include <numeric>

#include "core/api/credence/credence.h"
#include "tests/support/near.h"
#include "tests/support/scratch_run.h"

namespace api = credence::api;
using credence::testing::ScratchRun;

namespace {

// With a flat prior and unit noise, mu is normal with mean 2.5 and sd 1 / sqrt(4).
constexpr auto program =
    "data { vector[4] y; } parameters { real mu; } model { y ~ normal(mu, 1); }\n"
    "generated quantities { matrix[2, 2] m = [[1, 2], [3, 4]]; }";

api::Model meanModel(const ScratchRun& scratch) {
  return api::Model(scratch.write("mean.stan", program), {.assignments = {"y=[1, 2, 3, 4]"}});
}

template <class Action>
QString messageOf(Action action) {
  try {
    action();
  } catch (const api::Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace

class ApiTest : public QObject {
  Q_OBJECT

private slots:
  void evaluatesTheClosedForm() {
    const ScratchRun scratch;
    const api::Model model = meanModel(scratch);
    QCOMPARE(model.dimension(), 1U);
    const api::Evaluation atOne = model.evaluate(std::vector{1.0});
    VERIFY_NEAR(atOne.gradient.at(0), 4 * (2.5 - 1), 1e-12, "gradient");
    VERIFY_NEAR(model.evaluate(std::vector{2.5}).logDensity - atOne.logDensity, 2 * 1.5 * 1.5, 1e-12,
                "density");
  }

  void includePathsAreSearched() {
    const ScratchRun scratch;
    const ScratchRun parts;
    parts.write("all.stan", "parameters { vector[3] x; }");
    QCOMPARE(api::Model(scratch.write("m.stan", "#include all.stan"), {}, {parts.path()}).dimension(), 3U);
  }

  void samplesWhatWasLoaded() {
    const ScratchRun scratch;
    const api::Model model = meanModel(scratch);
    scratch.write("mean.stan", "no longer a program");
    const api::Trace trace = model.sample(scratch.path("run"), {.chains = 3, .draws = 2000, .seed = 1});
    QCOMPARE(trace.lengths(), std::vector<std::size_t>(3, 2000));
    QCOMPARE(trace.variables().back().shape, (std::vector<std::size_t>{2, 2}));
    const std::vector<double> matrices = trace.read("m", 2);
    QCOMPARE(std::vector(matrices.end() - 4, matrices.end()), (std::vector<double>{1, 2, 3, 4}));

    const api::Summary summary = api::Trace(scratch.path("run")).summarize({.patterns = {"mu"}});
    QCOMPARE(summary.rows.size(), 1U);
    QCOMPARE(summary.divergences, 0U);
    const api::SummaryRow& mu = summary.rows.front();
    QVERIFY(std::abs(mu.mean - 2.5) < 4 * mu.mcseMean);
    QVERIFY(std::abs(mu.sd - 0.5) < 4 * mu.mcseSd);
    double total = 0;
    for (std::size_t chain = 0; chain < 3; ++chain) {
      const std::vector<double> draws = trace.read("mu", chain);
      total = std::accumulate(draws.begin(), draws.end(), total);
    }
    VERIFY_NEAR(mu.mean, total / 6000, 1e-12, "mean of the draws");
  }

  void aReplacedRunIsNotReadAsTheOldOne() {
    const ScratchRun scratch;
    const api::Model model = meanModel(scratch);
    double done = 0;
    const api::Trace old = model.sample(
        scratch.path("run"), {.draws = 10, .seed = 1, .progress = [&done](double share) { done = share; }});
    QCOMPARE(done, 1.0);
    model.sample(scratch.path("run"), {.draws = 10, .seed = 2, .overwrite = true});
    QVERIFY(messageOf([&] { (void)old.read("mu", 0); }).contains("replaced since it was opened"));
  }

  void failuresAreThePublicErrors() {
    const ScratchRun scratch;
    QVERIFY(
        messageOf([&] { api::Model(scratch.write("bad.stan", "model { x ~ }")); }).contains("bad.stan:1:"));
    QVERIFY(messageOf([&] { api::Trace(scratch.path("absent")); }).contains("absent"));
    const api::Model model = meanModel(scratch);
    QVERIFY(messageOf([&] { (void)model.evaluate({}); }).contains("has 0 numbers"));
    QVERIFY(messageOf([&] { model.sample(scratch.path("run"), {.chains = 0}); }).contains("chains"));
    QVERIFY(
        messageOf([&] { model.sample(scratch.path("run"), {.device = "opencl:99"}); }).contains("no device"));
    const api::Trace trace = model.sample(scratch.path("run"), {.draws = 10});
    QVERIFY(messageOf([&] { (void)trace.read("sigma", 0); }).contains("no variable 'sigma'"));
    QVERIFY(messageOf([&] { (void)trace.read("mu", 4); }).contains("no chain 4"));
    QVERIFY(messageOf([&] { (void)trace.lengths("prior"); }).contains("no group 'prior'"));

    std::stop_source stop;
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(api::Cancelled, model.sample(scratch.path("other"), {.stop = stop.get_token()}));
  }
};

QTEST_APPLESS_MAIN(ApiTest)
#include "api_test.moc"
