#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/base/files.h"
#include "core/device/context.h"
#include "core/ir/value.h"
#include "core/profile/model_profile.h"
#include "core/profile/notation.h"
#include "core/profile/preview.h"
#include "core/profile/profile_file.h"
#include "core/profile/workload.h"
#include "core/run/inputs.h"
#include "core/simd/lanes.h"
#include "core/simd/samplers.h"
#include "core/stanlib/function.h"
#include "tests/support/cli.h"
#include "tests/support/failure.h"
#include "tests/support/near.h"
#include "tests/support/opencl.h"

using namespace credence;
using namespace credence::profile;

namespace {

using Numbers = std::vector<double>;
using Sizes = std::vector<std::size_t>;
constexpr double pi = std::numbers::pi;

Subject with(std::string_view name, std::string_view parameter, std::string_view value) {
  Subject subject = findSubject(name);
  subject.set(parameter, value);
  return subject;
}

struct Batch {
  Batch(const Subject& subject, std::size_t rows, std::size_t threads = 1, std::uint64_t seed = 1)
      : workload(subject), draws(rows, workload.drawWidth()), logs(rows, workload.densityWidth()) {
    workload.sample(seed, draws, {.threads = threads});
    workload.logDensity(draws, logs, {.threads = threads});
  }

  Workload workload;
  Columns draws;
  Columns logs;
};

double normalLog(double x) {
  return -0.5 * std::pow((x - 0.5) / 1.2, 2) - std::log(1.2 * std::sqrt(2 * pi));
}

const Numbers rates{5.5, 3.2, 4.1, 5.6};
const Numbers chances{0.1, 0.3, 0.4, 0.2};

/// At the default parameters, of a value in a column.
const std::map<std::string, double (*)(double, std::size_t)> closedForms{
    {"Bernoulli", [](double x, std::size_t) { return std::log(x == 1 ? 0.3 : 0.7); }},
    {"Beta",
     [](double x, std::size_t) {
       return 1.4 * std::log(x) + 2.2 * std::log1p(-x) - std::log(std::beta(2.4, 3.2));
     }},
    {"Categorical",
     [](double x, std::size_t) { return std::log(chances.at(static_cast<std::size_t>(x) - 1)); }},
    {"Cauchy",
     [](double x, std::size_t) { return -std::log(pi * 1.2 * (1 + std::pow((x - 0.5) / 1.2, 2))); }},
    {"Exponential", [](double x, std::size_t k) { return std::log(rates[k]) - rates[k] * x; }},
    {"Gamma",
     [](double x, std::size_t) {
       return 2.4 * std::log(3.2) + 1.4 * std::log(x) - 3.2 * x - std::lgamma(2.4);
     }},
    {"HalfCauchy", [](double x, std::size_t) { return std::log(2 / (pi * 1.2 * (1 + x * x / 1.44))); }},
    {"LogNormal", [](double x, std::size_t) { return normalLog(std::log(x)) - std::log(x); }},
    {"Normal", [](double x, std::size_t) { return normalLog(x); }},
    {"Poisson",
     [](double x, std::size_t k) { return x * std::log(rates[k]) - rates[k] - std::lgamma(x + 1); }},
    {"Uniform", [](double, std::size_t) { return -std::log(4.0); }}};

constexpr auto costlyProgram = R"(transformed data {
  int N = 4000;
  vector[N] x = linspaced_vector(N, 1, 3);
}
parameters {
  real a;
  real<lower=0> b;
}
model {
  a ~ normal(0, 1);
  for (n in 1:200) target += -square(x[n] - a * b);
  target += -1e-3 * sum(lgamma(exp(sin(x * b) + log1p(b * x)) + lgamma(x + b)));
  vector[50] level;
  level[1] = a;
  for (t in 2:50) level[t] = 0.5 * tanh(level[t - 1]) + b;
  level[50] ~ normal(0, 1);
}
)";

}  // namespace

class ProfileTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  testing::Outcome last_;

  [[nodiscard]] std::string write(const QString& name, std::string_view text) const {
    std::string path = folder_.filePath(name).toStdString();
    replaceFile(path, text);
    return path;
  }

  [[nodiscard]] ModelProfile profileOf(std::string_view program, double seconds = 0.02) const {
    const run::Inputs inputs = run::loadInputs({.program = write("model.stan", program)});
    return profileModel(inputs.program, inputs.data, {.seconds = seconds});
  }

  int command(const QString& line) {
    last_ = testing::runCli(QProcess::splitCommand("profile " + line), folder_.path());
    return last_.status;
  }

  [[nodiscard]] QJsonObject json() const { return last_.json(); }

private slots:
  void matchesNames() {
    for (const auto* name : {"log_normal", "LOGNORMAL", "LogNormal"})
      QVERIFY(findSubject(name).name == "LogNormal");
    QVERIFY(findSubject("double_exponential").name == "Laplace");
    QVERIFY(findSubject("MultivariateNormal").stanName == "multi_normal");
    VERIFY_ERROR(findSubject("wiener"), "no way to draw from 'wiener'");
    VERIFY_ERROR(findSubject("Gauss"), "'Gauss'; the known ones are Bernoulli, ");
  }

  void offersEveryDistributionThatCanBeDrawn() {
    for (const stanlib::Function& function : stanlib::allFunctions()) {
      if (!function.name.ends_with("_rng")) continue;
      const std::string name = function.name.substr(0, function.name.size() - 4);
      if (stanlib::findFunction(name + "_lpdf") != nullptr ||
          stanlib::findFunction(name + "_lpmf") != nullptr)
        QVERIFY2(std::ranges::count(allSubjects(), name, &Subject::stanName) == 1, name.c_str());
    }
    for (const Subject& subject : allSubjects()) {
      const Batch batch(subject, 37);
      for (const double log : batch.logs.column(batch.workload.densityWidth() - 1))
        QVERIFY2(std::isfinite(log), subject.name.c_str());
      QVERIFY2(!preview(subject, 1).heights.empty(), subject.name.c_str());
    }
  }

  void writesEveryDensity() {
    constexpr std::size_t rows = 8192 + 513;
    for (const auto& [name, closedForm] : closedForms) {
      const Batch batch(findSubject(name), rows);
      QCOMPARE(batch.workload.drawWidth(), name == "Categorical" ? 1U : 4U);
      for (std::size_t k = 0; k < batch.workload.drawWidth(); ++k) {
        for (std::size_t i = 0; i < rows; ++i)
          VERIFY_NEAR(batch.logs.column(k)[i], closedForm(batch.draws.column(k)[i], k), 1e-13, name);
      }
    }
    const Batch dirichlet(findSubject("Dirichlet"), rows);
    const Batch oneHot(findSubject("OneHotCategorical"), rows);
    const Numbers shapes{2.4, 3, 6, 6};
    for (std::size_t i = 0; i < rows; ++i) {
      double log = std::lgamma(17.4);
      double chance = 0;
      for (std::size_t k = 0; k < 4; ++k) {
        log += (shapes[k] - 1) * std::log(dirichlet.draws.column(k)[i]) - std::lgamma(shapes[k]);
        chance += chances[k] * oneHot.draws.column(k)[i];
      }
      VERIFY_NEAR(dirichlet.logs.column(0)[i], log, 1e-13, "Dirichlet");
      VERIFY_NEAR(oneHot.logs.column(0)[i], std::log(chance), 1e-15, "OneHotCategorical");
    }
    QCOMPARE(Batch(with("OneHotCategorical", "probs", "0, 1"), 5).logs.column(0)[4], 0.0);
  }

  void drawsTheSameOnAnyNumberOfThreads() {
    std::vector<Subject> subjects = defaultSubjects();
    subjects.push_back(findSubject("Binomial"));
    for (const Subject& subject : subjects) {
      const Batch one(subject, 30001);
      const std::span<const double> draws = one.draws.column(one.workload.drawWidth() - 1);
      const auto isSame = [&](const Batch& other) {
        return std::ranges::equal(draws, other.draws.column(one.workload.drawWidth() - 1));
      };
      QVERIFY2(isSame(Batch(subject, 30001, 3)) && !isSame(Batch(subject, 30001, 1, 2)),
               subject.name.c_str());
      QVERIFY(!std::ranges::equal(draws.first(100), draws.subspan(8192, 100)));
      QVERIFY(subject.name == "Categorical" || !std::ranges::equal(draws, one.draws.column(0)));
    }
  }

  void programsDrawVectorsInBatches() {
    const auto callWith = [](const char* name, const std::vector<ir::Value>& arguments) {
      simd::Random random(3);
      return stanlib::findFunction(name)->bodies.at(arguments.size())({.random = &random}, arguments);
    };
    ir::Value means(ir::Kind::Vector, {1001});
    for (std::size_t i = 0; i < means.size(); ++i) means.write()[i] = ir::Cell(static_cast<double>(i));
    const ir::Value draws = callWith("normal_rng", {means, 2.0});

    simd::Random parent(3);
    simd::LaneRandom lanes(parent);
    Numbers standard(1008);
    simd::batchSamplers().standardNormal(lanes, {}, {standard.data(), means.size()});
    for (std::size_t i = 0; i < means.size(); ++i)
      VERIFY_NEAR(draws.at(i).number(), static_cast<double>(i) + 2 * standard[i], 1e-15, "draw");
    VERIFY_ERROR(callWith("poisson_log_rng", {means}), "2^30");
  }

  void readsParametersAndSizesAsTyped() {
    QCOMPARE(with("poisson", "RATE", "1, 2.5,3").parameters[0].values, (Numbers{1, 2.5, 3}));
    QCOMPARE(Workload(with("Normal", "scale", "[1, 2]")).drawWidth(), 2U);
    VERIFY_ERROR(with("Normal", "scale", "1,5"), "one number or two");
    VERIFY_ERROR(with("Normal", "sd", "1"), "it has loc, scale");
    VERIFY_ERROR(with("MultiNormal", "covariance", "[1, 2]"), "a square matrix");
    VERIFY_ERROR(Workload{with("Normal", "scale", "-1")}, "Normal: scale is -1, but must be positive");
    VERIFY_ERROR(Workload{with("Uniform", "low", "5")}, "Uniform: ");
    VERIFY_ERROR(Workload{with("Binomial", "total_count", "2.5")}, "must be an integer");
    VERIFY_ERROR(Workload{with("Categorical", "probs", "[1, 1]")}, "simplex");
    VERIFY_ERROR(Workload{with("Poisson", "rate", "1e12")}, "2^30");
    QCOMPARE(parseBatchSizes("10,000, 1e5;7 1000,2000"), (Sizes{10000, 100000, 7, 1000, 2000}));
    VERIFY_ERROR(parseBatchSizes("100,200"), "one batch size or several");
    for (const auto* text : {"0", "-5", "10.000", "1e30", "ten"})
      VERIFY_ERROR(parseBatchSizes(text), "not a batch size");
  }

  void breaksTheTimeDownIntoStages() {
    std::size_t runs = 0;
    const DistributionProfile result = profileDistributions(
        {.subjects = {findSubject("Normal")},
         .batchSizes = {10240, 10240},
         .tool = Tool::Breakdown,
         .repeat = 3,
         .threads = 2},
        {.progress = [&](std::size_t done, std::size_t total) { runs = done == total ? done : 0; }});
    QCOMPARE(runs, 12U);
    QCOMPARE(result.rows.size(), 1U);
    for (const Timing& timing : result.rows[0].timings) {
      QVERIFY(timing.least > 0 && timing.least <= timing.median && timing.median <= timing.most);
      double own = 0;
      for (const StageTime& stage : timing.stages) own += stage.ownSeconds;
      VERIFY_NEAR(own / timing.stages.at(0).cumulativeSeconds, 1, 1e-9, "own times add up");
      QCOMPARE(timing.stages[0].calls, 2U);
    }
    // Four columns of twenty tiles.
    const auto stage = [&](Task task, const char* name) {
      return *std::ranges::find(result.rows[0].of(task).stages, name, &StageTime::name);
    };
    QVERIFY(stage(Task::Sample, "uniform bits").calls == 80 &&
            stage(Task::Sample, "uniform bits").depth == 2);
    QCOMPARE(stage(Task::LogProb, "normal_kernel").calls, 160U);
  }

  void refusesAndStops() {
    VERIFY_ERROR(profileDistributions({.batchSizes = {10, std::size_t{1} << 62U}}), "GB of memory");
    std::stop_source stop;
    VERIFY_ERROR(profileDistributions(
                     {}, {.stop = stop.get_token(), .progress = [&](auto, auto) { stop.request_stop(); }}),
                 "stopped");
  }

  void aDeviceGivesTheSameDensities() {
    REQUIRE_OPENCL();
    const testing::OpenClFault fault("memory 100000");
    const device::Context context(testing::poclDevice());
    for (const char* name : {"Gamma", "Categorical", "Dirichlet"}) {
      Batch batch(findSubject(name), 1001);
      Columns logs(1001, batch.workload.densityWidth());
      QVERIFY2(batch.workload.moveTo(context, batch.draws, logs), name);
      logs = Columns(1001, batch.workload.densityWidth());
      batch.workload.logDensity(batch.draws, logs);
      for (std::size_t k = 0; k < batch.workload.densityWidth(); ++k) {
        for (std::size_t row = 0; row < 1001; ++row)
          VERIFY_NEAR(logs.column(k)[row], batch.logs.column(k)[row], 1e-10, name);
      }
    }
  }

  void savesReopensAndCompares() {
    DistributionProfile saved{{"=cpu \"1\"", "AVX2", "1.0", "2026-01-02T03:04:05Z"}, Tool::Breakdown, 5, 1};
    saved.rows = {{"Normal",
                   "loc=0, scale=1",
                   10,
                   40,
                   {Timing{2e-3, 3e-3, 4e-3, {{"sample", 0, 1, 1e-3, 2e-3}, {"log", 1, 4, 1e-3, 1e-3}}},
                    Timing{1e-3, 1e-3, 1e-3}}},
                  {"Gamma", "rate=1", 10, 40, {Timing{1, 1, 1}, Timing{1, 1, 1}}}};
    saved.device = saved.rows[1].device = "opencl:1";
    saved.deviceDescription = "Card";
    const std::string text = toJson(saved);
    DistributionProfile read = parseProfile(text, "p.json");
    QVERIFY(toJson(read) == text && read.machine.cpu == saved.machine.cpu);
    QVERIFY(isProfileFile(write("p.json", text)) && !isProfileFile(write("data.json", "{\"N\": 1}")));
    QVERIFY2(
        toCsv(saved).find("\nNormal,\"loc=0, scale=1\",10,40,sample,,,,sample/log,4,0.001,0.001,1,\"'=cpu") !=
            std::string::npos,
        toCsv(saved).c_str());

    read.rows[0].timings[0].least *= 8;
    read.rows[0].timings[1].least *= 2;
    read.rows[1].parameters = "rate=2";
    QCOMPARE(compare(saved, read).cells, 2U);
    QCOMPARE(compare(saved, read).speedUp, 4.0);

    const auto changed = [&](const char* from, const char* to) {
      return parseProfile(QString::fromStdString(text).replace(from, to).toStdString(), "p.json");
    };
    VERIFY_ERROR(changed("\"version\": 2", "\"version\": 3"), "use a newer one");
    VERIFY_ERROR(changed("0.002,", "\"fast\","),
                 "p.json: item 1 of \"rows\": \"sample_seconds\" is \"fast\"");
    VERIFY_ERROR(changed("\"depth\": 1", "\"depth\": 9"), "\"depth\" is 9");
    VERIFY_ERROR(changed("Gamma", "Normal"), "repeats");
    VERIFY_ERROR(parseProfile("[1]", "p.json"), "not a saved profile");
  }

  void previewsDrawsThatFollowTheirDensity() {
    for (const Subject& subject : allSubjects()) {
      if (subject.parameters.empty() || (subject.parameters.back().form != Parameter::Form::Columns &&
                                         subject.name != "Dirichlet" && subject.name != "Categorical"))
        continue;
      const Preview shown = preview(subject, 2);
      const std::size_t perBin = shown.points.size() / shown.heights.size();
      double distance = 0;
      for (std::size_t bin = 0; bin < shown.heights.size(); ++bin) {
        const auto first = shown.densities.begin() + static_cast<std::ptrdiff_t>(bin * perBin);
        distance += shown.binWidth *
                    std::abs(shown.heights[bin] -
                             std::accumulate(first, first + static_cast<std::ptrdiff_t>(perBin), 0.0) /
                                 static_cast<double>(perBin));
      }
      QVERIFY2(distance < 0.07, qPrintable(QString("%1: %2").arg(subject.name.c_str()).arg(distance)));
    }
    QVERIFY(preview(with("Gamma", "concentration", "1e-5"), 0).heights[0] > 0);
    QCOMPARE(preview(with("Bernoulli", "probs", "1"), 0).densities, Numbers{1});
  }

  void checksGradients() {
    const auto cubes = [](std::size_t wrong) {
      return [wrong](std::span<const double> x, std::span<double> gradient) {
        double sum = 1e6;
        for (std::size_t i = 0; i < x.size(); ++i) {
          sum += x[i] * x[i] * x[i];
          gradient[i] = 3 * x[i] * x[i] * (i == wrong ? 1.1 : 1);
        }
        return sum;
      };
    };
    QVERIFY(checkGradient(cubes(9), Numbers{0.5, 0, -2}).passes());
    const GradientCheck found = checkGradient(cubes(2), Numbers{0.5, 0, -2});
    QVERIFY(!found.passes() && found.coordinate == 2U);
    VERIFY_NEAR(found.difference, 12, 1e-4, "difference");
    // Only the random directions touch this coordinate.
    QVERIFY(checkGradient(cubes(1000), Numbers(1000, 1)).passes());
    const GradientCheck among = checkGradient(cubes(1), Numbers(1000, 1));
    QVERIFY(!among.passes() && !among.coordinate);

    const auto noisy = [](double slope) {
      return [slope](std::span<const double> x, std::span<double> gradient) {
        gradient[0] = slope;
        return x[0] + 1e-5 * std::sin(1e13 * x[0]);
      };
    };
    for (const double at : {0.3, 0.7, -1.1}) {
      QVERIFY(checkGradient(noisy(1), Numbers{at}).passes());
      QVERIFY(!checkGradient(noisy(1.05), Numbers{at}).passes());
    }
  }

  void namesTheCostlyLine() {
    const ModelProfile result = profileOf(costlyProgram, 0.3);
    QCOMPARE(result.lines.at(0).line, 12U);
    QVERIFY(result.lines[0].share > 0.7 && result.lines[0].text.starts_with("target += -1e-3"));
    QVERIFY(std::ranges::count(result.lines[0].ops, "lgamma", &OpCost::name) == 1);
    double total = result.otherShare;
    for (const LineCost& line : result.lines) total += line.share;
    VERIFY_NEAR(total, 1, 1e-9, "shares");
    QVERIFY(result.check.passes() && result.check.coordinates == 2 && result.gradientSeconds > 0);

    QCOMPARE(result.loops.size(), 2U);
    QVERIFY(result.loops[0].line == 11 && result.loops[0].isVectorised);
    QVERIFY(result.loops[1].line == 15 && !result.loops[1].isVectorised && result.loops[1].isCompiled);
    VERIFY_HOLDS(result.loops[1].explanation, "49 iterations");
  }

  void saysWhereSamplingLeavesItsPlans() {
    const std::map<std::string, std::string> cases{
        {"model {\n vector[1 + (a > 0)] v; }", "At line 2, a parameter decides"},
        {"model { if (a < 9) print(a); }", "prints at this point"},
        {"generated quantities {\n real x = sum(rep_vector(a, 1 + (a > 0))); }",
         "At line 2, generated quantities"},
        {"generated quantities { if (a < 9) print(a); }", "Generated quantities print at this point"},
        {"generated quantities { if (a > 9) print(normal_rng(a, 1)); real x = normal_rng(a, 1); }",
         "they print"},
        {"generated quantities { if (a > 9) print(a); }", ""},
        {"model { if (a > 9) print(a); }", ""},
        {"model { real x = a; while (x < 9) x += 1; target += -x; }", ""}};
    for (const auto& [blocks, note] : cases) {
      ModelProfile result = profileOf("parameters { real a; } " + blocks);
      const auto isOfMachine = [](const std::string& one) {
        return one.find("needs AVX2") != std::string::npos;
      };
      QCOMPARE(std::erase_if(result.notes, isOfMachine), simd::usesAvx2() ? 0U : 1U);
      QCOMPARE(result.notes.size(), note.empty() ? 0U : 1U);
      if (!note.empty()) VERIFY_HOLDS(result.notes[0], note);
      QVERIFY(result.drawSeconds > 0);
    }
  }

  void advisesOnLoops() {
    const std::map<std::string, std::string> cases{
        {"int i = 0; while (i < 40) { i += 1; target += -square(a - i); }", "write a for loop"},
        {"for (i in 1:40) { if (i == 30) break; target += -square(a - i); }", "without break"},
        {"real x = a; for (i in 1:40) x = sin(x); target += x;", "cumulative_sum"},
        {"real x = a; for (i in 1:40) x = sum(rep_vector(x / i, i)); target += x;",
         "not compiled, because a size"},
        {"for (i in 1:40) { print(i); target += -square(a - i); }", "Move print"}};
    for (const auto& [loop, advice] : cases) {
      const std::string why =
          profileOf("parameters { real a; } model { " + loop + " }").loops.at(0).explanation;
      QVERIFY2(why.find(advice) != std::string::npos, why.c_str());
    }
  }

  void handlesOddModels() {
    QVERIFY(profileOf("generated quantities { real y = 1; }").lines.empty());
    VERIFY_ERROR(std::ignore = profileOf("parameters { real a; } model { 1 ~ normal(0, -exp(a)); }"),
                 "none of 100 random points");
  }

  void runsFromTheCommandLine() {
    QCOMPARE(command("distributions --json --batch-sizes 50 --repeat 1"), 0);
    QCOMPARE(json()["rows"].toArray().size(), 12);
    QCOMPARE(command("distributions --dists log_normal, HALFCAUCHY --batch-sizes 10 20 30 --set "
                     "lognormal.scale=2 -o a.json --json"),
             0);
    const QJsonArray rows = json()["rows"].toArray();
    QVERIFY(rows.size() == 6 && rows[2]["distribution"] == "LogNormal" && rows[2]["batch_size"] == 30 &&
            rows[2]["values"] == 120);
    QVERIFY(rows[0]["parameters"] == "loc=0.5, scale=2" && rows[5]["sample_seconds"].toDouble() > 0 &&
            rows[5]["log_prob_seconds"].toDouble() > 0);
    QCOMPARE(command("distributions --tool breakdown --dists HalfCauchy --batch-sizes 10 --compare a.json"),
             0);
    QVERIFY2(last_.output.contains("LOG_PROB (N=10)") && last_.output.contains("over 2 of 2 cells") &&
                 last_.output.contains("  tangent"),
             last_.output);
    QCOMPARE(command("distributions -o a.json"), 1);
    QCOMPARE(command("distributions --dists Gauss"), 1);
    QVERIFY(last_.errors.contains("OneHotCategorical"));
    QCOMPARE(command("distributions --batch-sizes 1e15"), 1);
    for (const auto* wrong : {"--repeat 0", "--batch-sizes 0", "--tool cprofile", "--set Normal"})
      QCOMPARE(command(QString("distributions ") + wrong), 2);

    QVERIFY(!write("costly.stan", costlyProgram).empty());
    QCOMPARE(command("model costly.stan --json -o lines.csv"), 0);
    QVERIFY(json()["gradient_seconds"].toDouble() > 0 && json()["lines"].toArray().at(0)["line"] == 12);
    QVERIFY(
        readText(folder_.filePath("lines.csv").toStdString()).starts_with("line,code,op,share,seconds\n12,"));
  }
};

QTEST_GUILESS_MAIN(ProfileTest)
#include "profile_test.moc"
