#include "core/run/sample.h"
#include "core/base/timing.h"
#include "tests/support/failure.h"

#include <fmt/core.h>

#include <QTest>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "tests/support/near.h"
#include "tests/support/scratch_run.h"

namespace credence::run {
namespace {

namespace fs = std::filesystem;
using testing::errorOf;
using testing::readSavedDraws;
using testing::SavedDraws;
using testing::startsWith;

constexpr std::string_view parameters = R"(
parameters { real mu; vector<lower=0>[2] sigma; }
transformed parameters { real twice = 2 * mu; }
model { mu ~ normal(1, 2); sigma ~ gamma(3, 2); }
)";
constexpr std::string_view quantities =
    "generated quantities { real noise = normal_rng(mu, 1); int coin = bernoulli_rng(0.5); print(\"drawn\"); "
    "}";

void edit(const fs::path& file, std::string_view from, std::string_view to) {
  std::string text = readBytes(file);
  replaceFile(file, text.replace(text.find(from), from.size(), to));
}

/// Stops a run when it has printed so many lines.
Control stoppingAfter(int lines) {
  const std::stop_source stop;
  return {.threads = 1, .stop = stop.get_token(), .print = [stop, lines](std::string_view) mutable {
            if (--lines == 0) stop.request_stop();
          }};
}

}  // namespace

class SampleTest : public QObject {
  Q_OBJECT

  std::optional<testing::ScratchRun> scratch_;
  NewRun request_;

  void useProgram(std::string_view text) { request_.inputs.program = scratch_->write("model.stan", text); }

  SavedDraws drawsOfNewRun(const Control& control = {}) {
    request_.folder = nextRunFolder(scratch_->path(), "run");
    return readSavedDraws(startRun(request_, control).folder);
  }

  /// The error of a new run, which must leave the disk as it was.
  std::string refusal() {
    const auto before = scratch_->contents();
    const std::string message = errorOf([this] { startRun(request_); });
    return scratch_->contents() == before ? message : "the disk changed";
  }

  std::string refusalToResume(std::optional<std::size_t> draws) {
    const auto before = scratch_->contents();
    const std::string message = errorOf([&] { resumeRun(request_.folder, draws); });
    return scratch_->contents() == before ? message : "the disk changed";
  }

private slots:
  void init() {
    scratch_.emplace();
    request_ = {.settings = {.chains = 3, .draws = 60, .seed = 5, .sampler = {.warmup = 100}},
                .folder = scratch_->path("run")};
    useProgram(fmt::format("{}{}", parameters, quantities));
  }

  void writesAWholeFolder() {
    useProgram("data { real m; } parameters { real x; } model { x ~ normal(m, 1); }");
    request_.inputs.data = {scratch_->write("data.json", R"({"m": 1, "unused": "text"})")};
    request_.inputs.assignments = {"m=50"};
    request_.settings.sampler.stepSize = 0.1;
    startRun(request_);

    const RunInfo run = readRun(request_.folder);
    QCOMPARE(toString(run.status), "finished");
    QVERIFY(run.settings == request_.settings);
    QCOMPARE(run.dataFiles, request_.inputs.data);
    QCOMPARE(run.progress.fraction(), 1.0);
    QCOMPARE(readText(request_.folder / "model.stan"), readText(run.programFile));
    const array::NamedArrays data = loadData(request_.folder / "data.json");
    QVERIFY(data.size() == 1 && data.at("m").values == std::vector{50.0});

    const SavedDraws draws = readSavedDraws(request_.folder);
    for (const char* name :
         {"acceptance_rate", "step_size", "energy", "tree_depth", "n_steps", "diverging"}) {
      QCOMPARE(draws.at(std::string("sample_stats/") + name).at(2).size(), 60U);
    }
    const std::vector<double>& x = draws.at("posterior/x")[0];
    const std::vector<double>& lp = draws.at("sample_stats/lp")[0];
    for (std::size_t i = 0; i < x.size(); ++i) {
      VERIFY_NEAR(lp[i] - lp[0], (std::pow(x[0] - 50, 2) - std::pow(x[i] - 50, 2)) / 2, 1e-9, "lp");
    }
  }

  void drawsDependOnTheSeedAndNotOnThreads() {
    // Slow printing makes the chains take several turns each.
    const auto dawdle = [](std::string_view) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
    const SavedDraws alone = drawsOfNewRun({.threads = 1});
    QVERIFY(drawsOfNewRun({.threads = 2, .print = dawdle}) == alone);
    QVERIFY(alone.at("posterior/mu")[0] != alone.at("posterior/mu")[1]);
    request_.settings.seed = 6;
    QVERIFY(drawsOfNewRun().at("posterior/mu") != alone.at("posterior/mu"));
  }

  void whatIsSavedDoesNotChangeTheDraws() {
    const SavedDraws plain = drawsOfNewRun();
    request_.settings.keepWarmup = true;
    SavedDraws other = drawsOfNewRun();
    QCOMPARE(other.at("warmup_posterior/sigma")[1].size(), 200U);
    QVERIFY(other.at("posterior/noise") == plain.at("posterior/noise"));

    request_.settings.exclude = {"sig*", "twice"};
    other = drawsOfNewRun();
    QVERIFY(!other.contains("posterior/sigma") && !other.contains("posterior/twice"));
    QVERIFY(other.at("posterior/coin") == plain.at("posterior/coin"));

    useProgram(parameters);
    request_.settings.thin = 3;
    request_.settings.draws = 20;
    other = drawsOfNewRun();
    QCOMPARE(other.at("warmup_posterior/mu")[1].size(), 34U);
    QCOMPARE(other.at("posterior/mu")[1].size(), 20U);
    for (std::size_t i = 0; i < 20; ++i)
      QVERIFY(other.at("posterior/mu")[1][i] == plain.at("posterior/mu")[1][3 * i]);
  }

  void startsWhereItIsTold() {
    request_.settings.sampler = {.warmup = 0, .maxDepth = 1, .stepSize = 1e-9};
    request_.settings.initRadius = 0;
    SavedDraws draws = drawsOfNewRun();
    VERIFY_NEAR(draws.at("posterior/sigma")[2][0], 1, 1e-6, "radius 0");
    VERIFY_HOLDS(readRun(request_.folder).progress.warnings.at(0),
                 "180 of 180 iterations after warm-up were cut short");

    request_.settings.initRadius = 0.5;
    for (const int mu : {10, 20, 30}) {
      request_.initialValues.emplace_back(
          scratch_->write(fmt::format("{}.json", mu), fmt::format(R"({{"mu": {}, "sgima": 1}})", mu)));
    }
    draws = drawsOfNewRun();
    VERIFY_NEAR(draws.at("posterior/mu")[1][0], 20, 1e-6, "given");
    const double logSigma = std::abs(std::log(draws.at("posterior/sigma")[1][0]));
    QVERIFY(logSigma > 1e-3 && logSigma < 0.5);
    VERIFY_HOLDS(readRun(request_.folder).progress.warnings.at(0), "`sgima`");

    fs::remove_all(request_.folder / "checkpoint");
    request_.initialValues.pop_back();
    fs::remove(scratch_->path("20.json"));
    QVERIFY(startsWith(readSavedDraws(resumeRun(request_.folder, 61).folder), draws));
  }

  void scattersStartsButAvoidsHopelessOnes() {
    useProgram("parameters { real x; } model { target += -square(x - 1) - 1e9 * fmax(0, -x - 1); }");
    request_.settings = {.chains = 60, .draws = 1, .sampler = {.warmup = 0, .maxDepth = 1, .stepSize = 1e-9}};
    const auto [lowest, highest] = std::ranges::minmax(drawsOfNewRun().at("posterior/x"));
    QVERIFY(lowest[0] > -1 && lowest[0] < -0.5 && highest[0] > 1.5);
  }

  void aChainThatIsBoggedDownTriesAnotherStart() {
    // A tenth of the starts lie in a rough pit, and a hot chain has no refuge. Some six would stay there.
    const auto usePit = [this](int others) {
      useProgram(fmt::format(R"(parameters {{ real x; vector[{}] others; }} model {{ others ~ std_normal();
        target += x < -1.6 ? -100 - 9e3 * square(x + 1.8) + 9 * sin(1e9 * floor(1e5 * x)) : -square(x - 1); }})",
                             others));
    };
    usePit(0);
    request_.settings = {.chains = 400, .draws = 1, .sampler = {.warmup = 200}};
    const auto inPit = [](const std::vector<double>& chain) { return chain[0] < -1.6; };
    QVERIFY(std::ranges::count_if(drawsOfNewRun().at("posterior/x"), inPit) <= 1);

    // Among more parameters, a mode that is no deeper could hold most of the mass.
    usePit(12);
    QVERIFY(std::ranges::count_if(drawsOfNewRun().at("posterior/x"), inPit) >= 3);

    usePit(0);
    request_.settings = {.chains = 8, .draws = 1, .sampler = {.warmup = 200, .stepSize = 1e-4}};
    request_.initialValues = {scratch_->write("pit.json", R"({"x": -1.8})")};
    QVERIFY(std::ranges::all_of(drawsOfNewRun().at("posterior/x"), inPit));
  }

  void refusesBadInputWithoutTouchingTheDisk() {
    const NewRun good = request_;
    request_.settings.exclude = {"sgima"};
    VERIFY_HOLDS(refusal(), "cannot leave out `sgima`");
    request_.settings.exclude = {"*"};
    VERIFY_HOLDS(refusal(), "nothing to save");
    request_ = good;
    request_.inputs.assignments = {"N=3"};
    VERIFY_HOLDS(refusal(), "cannot set `N`");
    request_ = good;
    request_.initialValues = {scratch_->write("init.json", R"({"sigma": [1, -4]})")};
    VERIFY_HOLDS(refusal(), "-4");
    request_.initialValues.assign(2, scratch_->write("init.json", "{}"));
    VERIFY_HOLDS(refusal(), "2 sets of initial values for 3 chains");

    request_ = good;
    useProgram("parameters { real x; }\nmodel {\n  x ~ normal(0, -2.5);\n}");
    VERIFY_HOLDS(refusal(), "model.stan:3:");
    VERIFY_HOLDS(refusal(), "-2.5");
    useProgram("parameters { real<lower=0, upper=1> x; } model { [0, 7, 0] ~ uniform(-1, x); }");
    VERIFY_HOLDS(refusal(), "the density of 7 is zero (element 2)");
    request_.settings.initRadius = 0;
    useProgram("parameters { real<lower=0, upper=1> x; vector[2] v; } model { target += log(-x); }");
    VERIFY_HOLDS(refusal(), "x = 0.5, v = [0, 0]");
    useProgram("parameters { real x; } model { target += 1e200 * tanh(1e200 * x); }");
    VERIFY_HOLDS(refusal(), "gradient is Inf");
    useProgram("model { }");
    VERIFY_HOLDS(refusal(), "nothing to sample");
    useProgram("data { real m; } parameters { real x; } model { x ~ normal(m, 1); }");
    request_.inputs.data = {scratch_->write("a.json", R"({"m": 1})"),
                            scratch_->write("b.json", R"({"m": 2})")};
    VERIFY_HOLDS(refusal(), "b.json");

    useProgram("data { int N; vector[N] a; vector[N] b; } parameters { real x; }");
    request_.inputs.data = {scratch_->write("t.csv", "a,b\n")};
    const std::string message = refusal();
    VERIFY_HOLDS(message, "no rows");
    QCOMPARE(message.find("no rows"), message.rfind("no rows"));
  }

  void remembersDroppedRowsWhenItResumes() {
    useProgram("data { int N; vector[N] y; } parameters { real x; } model { y ~ normal(x, 1); }");
    request_.inputs.data = {scratch_->write("t.csv", "y,z\n1,1\nNA,2\n3,3\n")};
    request_.inputs.choices.dropIncompleteRows = true;
    const std::string warning = startRun(request_).progress.warnings.at(0);
    VERIFY_HOLDS(warning, "1 of 3 rows was dropped");
    for (const std::size_t draws : {70, 80})
      QCOMPARE(std::ranges::count(resumeRun(request_.folder, draws).progress.warnings, warning), 1);
  }

  void keepsWhatIsAlreadyThere() {
    fs::create_directory(request_.folder);
    startRun(request_);
    VERIFY_HOLDS(refusal(), "already holds a run");

    request_.overwrite = true;
    request_.settings.chains = 1;
    scratch_->write("run/notes.txt", "mine");
    if (const auto writer = FolderLock::tryAcquire(request_.folder)) {
      VERIFY_HOLDS(refusal(), "another process");
      VERIFY_HOLDS(refusalToResume(100), "another process");
    }
    QCOMPARE(readSavedDraws(startRun(request_).folder).at("posterior/mu").size(), 1U);
    QVERIFY(isFile(request_.folder / "notes.txt") && !isFile(request_.folder / "checkpoint/chain-2.bin"));

    scratch_->write("run.json", "{}");
    request_.folder = scratch_->path();
    VERIFY_HOLDS(refusal(), "not a run folder");
  }

  void waitsForAWriterThatIsOnItsWayOut() {
    startRun(request_);
    request_.overwrite = true;
    std::optional<FolderLock> dying = FolderLock::tryAcquire(request_.folder);
    QVERIFY(dying);
    const std::jthread end([&dying] {
      pause(milliseconds(30), {});
      dying.reset();
    });
    QCOMPARE(errorOf([this] { startRun(request_); }), "no error");
  }

  void stopsAndResumes_data() {
    QTest::addColumn<int>("lines");
    QTest::newRow("in warm-up") << 20;
    QTest::newRow("in sampling") << 250;
  }
  void stopsAndResumes() {
    QFETCH(const int, lines);
    request_.settings.keepWarmup = true;
    request_.settings.thin = 2;
    const SavedDraws unbroken = drawsOfNewRun();
    const std::uint64_t gradients = readRun(request_.folder).progress.gradients();

    const SavedDraws part = drawsOfNewRun(stoppingAfter(lines));
    QCOMPARE(toString(readRun(request_.folder).status), "stopped");
    std::size_t kept = 0;
    for (const char* name : {"posterior/mu", "warmup_posterior/mu"}) {
      for (const std::vector<double>& chain : part.at(name)) kept += chain.size();
    }
    QCOMPARE(kept, static_cast<std::size_t>(lines));
    QVERIFY(startsWith(unbroken, part));

    QCOMPARE(toString(resumeRun(request_.folder, {}, stoppingAfter(7)).status), "stopped");
    QCOMPARE(resumeRun(request_.folder).progress.gradients(), gradients);
    QVERIFY(readSavedDraws(request_.folder) == unbroken);
    QCOMPARE(std::ranges::count(readText(request_.folder / "output.txt"), '\n'), 3 * (50 + 60));
  }

  void extendsAFinishedRun() {
    useProgram(
        fmt::format("transformed data {{ real shift = normal_rng(0, 1); }} {} generated quantities {{ real "
                    "noise = normal_rng(shift, 1); }}",
                    parameters));
    const SavedDraws unbroken = drawsOfNewRun();
    request_.settings.draws = 25;
    drawsOfNewRun();
    VERIFY_HOLDS(refusalToResume(24), "less than the 25");
    QCOMPARE(refusalToResume({}).c_str(), "no error");
    QCOMPARE(resumeRun(request_.folder, 60).settings.draws, 60U);
    QVERIFY(readSavedDraws(request_.folder) == unbroken);
  }

  void refusesToResumeWhatItCannotTrust() {
    startRun(request_);
    const fs::path record = request_.folder / "run.json";
    const auto refusalAfterEdit = [this](const fs::path& file, std::string_view from, std::string_view to) {
      const std::string original = readBytes(file);
      edit(file, from, to);
      std::string message = refusalToResume(100);
      replaceFile(file, original);
      return message;
    };
    VERIFY_HOLDS(refusalAfterEdit(record, "\"format_version\": 4", "\"format_version\": 5"),
                 "format version 5");
    VERIFY_HOLDS(refusalAfterEdit(record, "\"thin\": 1", "\"thin\": -1"), "\"thin\" should be a count");
    VERIFY_HOLDS(refusalAfterEdit(record, "{", ""), "not valid JSON");
    VERIFY_HOLDS(refusalAfterEdit(record, "\"thin\": 1", "\"thin\": 2"), "edited");
    VERIFY_HOLDS(refusalAfterEdit(request_.folder / "model.stan", "normal(1, 2)", "normal(1, 3)"), "edited");
    const fs::path checkpoint = request_.folder / "checkpoint/chain-2.bin";
    VERIFY_HOLDS(refusalAfterEdit(checkpoint, "CKPT\5", "CKPT\6"), "format version 6");
    VERIFY_HOLDS(refusalAfterEdit(checkpoint, std::string(4, '\0'), "flip"), "chain-2.bin is damaged");
    request_.folder = scratch_->path();
    VERIFY_HOLDS(refusalToResume({}), "not a run folder");
  }

  void recordsAFailureAndKeepsTheDraws() {
    useProgram(
        "generated quantities { real u = uniform_rng(0, 1); if (u > 0.999) fatal_error(\"gave up\"); }");
    request_.settings.draws = 100'000;
    VERIFY_HOLDS(errorOf([this] { startRun(request_, {.threads = 1}); }), "gave up");
    const RunInfo run = readRun(request_.folder);
    QCOMPARE(toString(run.status), "failed");
    VERIFY_HOLDS(run.error, "gave up");
    QVERIFY(run.progress.chains[0].draws > 0);
    QCOMPARE(readSavedDraws(request_.folder).at("posterior/u")[0].size(), run.progress.chains[0].draws);
  }

  void warnsOfDivergencesAndRejectedQuantities() {
    useProgram(R"(parameters { real x; } model { x ~ normal(0, 1); 1 ~ normal(0, x + 1); }
                  generated quantities { real y = normal_rng(0, x); })");
    const SavedDraws draws = drawsOfNewRun();
    double divergent = 0;
    std::ptrdiff_t rejected = 0;
    for (std::size_t chain = 0; chain < 3; ++chain) {
      const std::vector<double>& flags = draws.at("sample_stats/diverging")[chain];
      divergent += std::accumulate(flags.begin(), flags.end(), 0.0);
      rejected +=
          std::ranges::count_if(draws.at("posterior/y")[chain], [](double y) { return std::isnan(y); });
    }
    const std::vector<std::string> warnings = readRun(request_.folder).progress.warnings;
    QCOMPARE(warnings.size(), 2U);
    QVERIFY2(warnings[0].starts_with(fmt::format("{} of 180 iterations after warm-up diverged", divergent)),
             warnings[0].c_str());
    VERIFY_HOLDS(warnings[1], fmt::format("rejected in {} of 180 draws", rejected));
    VERIFY_HOLDS(warnings[1], "model.stan:2:");
  }

  void showsEveryChainDuringALongWarmup() {
    request_.settings.sampler.warmup = 100'000'000;
    int ticks = 0;
    SavedDraws shown;
    Status status = Status::Failed;
    const auto look = [&](const RunInfo& run) {
      const ShownTrace trace = traceToShow(run);
      if (trace.isPreview) shown = readSavedDraws(trace.path);
      status = readRun(run.folder).status;
      const bool allMove =
          trace.isPreview && std::ranges::all_of(shown.at("posterior/mu"), [](const auto& chain) {
            return chain.size() > 2 && chain.front() != chain.back();
          });
      if (allMove || ++ticks == 200) requestStop(run.folder);
    };
    QCOMPARE(toString(startRun(request_, {.threads = 1, .progress = look}).status), "stopped");
    QVERIFY(ticks < 200);
    QCOMPARE(toString(status), "running");
    QVERIFY(shown.contains("sample_stats/iteration") && !shown.contains("posterior/noise"));
    QVERIFY(!isFile(request_.folder / "output.txt") && !isFile(request_.folder / "stop"));
    QVERIFY(!requestStop(request_.folder));
  }

  void listsRunsWithTheirStatus() {
    request_.folder = scratch_->path("runs/deep/model-9");
    startRun(request_);
    edit(request_.folder / "run.json", "finished", "running");
    request_.folder = nextRunFolder(scratch_->path("runs/deep"), "model");
    QCOMPARE(request_.folder.filename(), "model-10");
    startRun(request_);
    fs::copy(request_.folder, scratch_->path("broken"));
    scratch_->write("broken/run.json", "[");

    std::vector<Status> statuses;
    for (const RunInfo& run : listRuns(scratch_->path())) statuses.push_back(run.status);
    QVERIFY(statuses == (std::vector{Status::Finished, Status::Interrupted, Status::Failed}));
    QCOMPARE(listRuns(scratch_->path(), 2).size(), 1U);
  }
};

}  // namespace credence::run

QTEST_APPLESS_MAIN(credence::run::SampleTest)
#include "sample_test.moc"
