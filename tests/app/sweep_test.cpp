// Sweeps on this machine, through real credence-cli processes.

#include <fmt/core.h>

#include <QTest>
#include <QThread>
#include <algorithm>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>
#include <set>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/sweep/folder/sweep_info.h"
#include "core/sweep/results/query.h"
#include "core/sweep/trials/command_trial.h"
#include "tests/support/failure.h"
#include "tests/support/near.h"
#include "tests/support/scratch_sweep.h"

namespace credence {
namespace {

using sweep::Json;
using testing::isAlive;
using testing::ScratchSweep;
using testing::waitUntil;
using Words = ScratchSweep::Words;

constexpr auto meanProgram = R"(
  data { int N; vector[N] y; real<lower=0> scale; }
  parameters { real mu; }
  model { mu ~ normal(0, scale); y ~ normal(mu, 1); }
  generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, 1); })";
constexpr auto meanData = R"({"N": 4, "y": [1, 2, 1.5, 2.5]})";

/// Leaves a child, a daemon in a session of its own, and one that ignores SIGTERM and has no environment.
constexpr auto sprawlingScript = R"sh(
  test -e calm && exit 0
  sleep 600 & echo $! >> pids
  (setsid sleep 600 & echo $! >> pids)
  (trap '' TERM; exec env -i sleep 600) & echo $! >> pids
  echo $PPID >> workers
  echo $$ >> pids
  wait
)sh";

double numberAt(const Json& trial, std::string_view path) {
  const Json* value = sweep::findPath(trial, path);
  return value != nullptr ? sweep::numberOf(*value).value_or(NAN) : NAN;
}

Json jsonOf(const Words& words) {
  return sweep::parseValue(ScratchSweep::cli(words).output, "output");
}

std::vector<Json> plannedConfigs(const ScratchSweep& scratch) {
  std::vector<Json> configs;
  const Json plan = jsonOf({"sweep", "plan", scratch.path("sweep.json"), "--json"});
  for (const Json& trial : plan.at("trials")) configs.push_back(trial.at("config"));
  return configs;
}

void writeMeanModel(const ScratchSweep& scratch) {
  scratch.write("mean.stan", meanProgram);
  scratch.write("mean.json", meanData);
}

}  // namespace

class SweepTest : public QObject {
  Q_OBJECT

private slots:
  void aCommandGetsItsValuesAndItsReportsAreKept() {
    const ScratchSweep scratch;
    scratch.write(
        "trial.sh",
        "test \"$CREDENCE_TRIAL_CONFIG\" = \"$CREDENCE_TRIAL_DIR/config.json\" || exit 9\n"
        "printf %s \"$1\" > \"$CREDENCE_TRIAL_DIR/argument\"\n"
        "cat \"$CREDENCE_TRIAL_CONFIG\"; echo 'plain {text}'; echo '[1]'; echo '{broken'; echo oops >&2\n"
        "echo '{\"loss\": 3, \"step\": 1}'; printf 'bar\\r{\"loss\": NaN}'\n");
    scratch.writeSpec(
        "{'run': {'command': ['sh', 'trial.sh', '-x={a/b}']}, 'space': {'a': {'b': '=1; touch $HOME, "
        "`b`'}}}");
    const ScratchSweep::Outcome outcome = ScratchSweep::cli(scratch.run({"--json"}));
    QVERIFY2(outcome.status == 0, outcome.errors.c_str());
    const Json trial = sweep::parseValue(outcome.output, "output").at("trials").at(0);
    QCOMPARE(sweep::spell(trial.at("metrics")),
             R"({"a": {"b": "=1; touch $HOME, `b`"}, "loss": "NaN", "step": 1})");
    const std::filesystem::path folder =
        sweep::trialFolder(scratch.folder(), trial.at("id").get<std::string>());
    QCOMPARE(readBytes(folder / "argument"), "-x==1; touch $HOME, `b`");
    QCOMPARE(readBytes(folder / "stderr.txt"), "oops\n");
    VERIFY_HOLDS(readBytes(folder / "stdout.txt"), "plain {text}\n[1]\n{broken\n");
    QCOMPARE(sweep::readReports(folder).size(), 3U);
    const std::string csv = ScratchSweep::cli({"sweep", "results", scratch.folder(), "--csv"}).output;
    QVERIFY(csv.starts_with("id,trial,status,config/a/b,a/b,loss,step,seconds,error\n"));
    VERIFY_HOLDS(csv, ",0,done,\"'=1; touch");
    QCOMPARE(ScratchSweep::cli({"sweep", "results", scratch.folder(), "--format", "csv"}).output, csv);
    VERIFY_HOLDS(ScratchSweep::cli(
                     {"sweep", "results", scratch.folder(), "--format", "latex", "--columns", "status,trial"})
                     .output,
                 " & done & $0$ \\\\\n");
  }

  void failuresAreRecordedAndCanBeRetried() {
    const ScratchSweep scratch;
    scratch.writeScript(
        "echo $1 >> ran; test -e mended && exit 0\n"
        "case $1 in 1) echo 'no luck' >&2; exit 3;; 2) kill -USR1 $$;; 3) sleep 600;; 4) kill -KILL $PPID; "
        "sleep 600;; esac",
        6, "", "'time_limit': 3");
    const ScratchSweep::Outcome outcome = ScratchSweep::cli(scratch.run());
    QCOMPARE(outcome.status, 0);
    VERIFY_HOLDS(outcome.errors, "4 of 6 trials failed");
    QCOMPARE(scratch.column("status"), (Words{"done", "failed", "failed", "failed", "failed", "done"}));
    const Words reasons = scratch.column("error");
    QCOMPARE(reasons[1], "the command ended with status 3: no luck");
    VERIFY_HOLDS(reasons[2], "the command was ended by signal");
    QCOMPARE(reasons[3], "it ran past its time limit of 3 s");
    VERIFY_HOLDS(reasons[4], "its worker was ended by signal 9");

    scratch.write("mended", "");
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QCOMPARE(scratch.lines("ran").size(), 6U);
    QCOMPARE(ScratchSweep::cli(scratch.resume({"--retry-failed"})).status, 0);
    QCOMPARE(scratch.lines("ran").size(), 10U);
    QCOMPARE(scratch.column("status"), Words(6, "done"));
  }

  void theCapOnLiveTrialsIsReachedAndKept() {
    const ScratchSweep scratch;
    scratch.writeScript(
        "echo + >> log; until [ $(grep -c + log) -ge 3 ]; do sleep 0.02; done; sleep 0.05; echo - >> log", 9,
        "'max_concurrent': 3");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    int live = 0;
    int most = 0;
    for (const std::string& line : scratch.lines("log")) most = std::max(most, live += line == "+" ? 1 : -1);
    QCOMPARE(most, 3);
  }

  void stoppingEndsWholeProcessTrees() {
    const ScratchSweep scratch;
    scratch.writeScript(sprawlingScript, 3, "'max_concurrent': 2");
    const auto scheduler = ScratchSweep::start(scratch.run());
    QVERIFY(waitUntil([&] { return scratch.lines("pids").size() == 8; }));
    QVERIFY(waitUntil([&] { return scratch.column("status") == Words{"running", "running", "pending"}; }));
    VERIFY_HOLDS(ScratchSweep::cli(scratch.resume()).errors, "being written by another process");
    VERIFY_HOLDS(ScratchSweep::cli({"stop", scratch.folder()}).output, "its status is stopped");
    QCOMPARE(ScratchSweep::wait(*scheduler).status, 130);
    QVERIFY(std::ranges::none_of(scratch.lines("pids"), isAlive));
    QCOMPARE(scratch.column("status"), (Words{"stopped", "stopped", "pending"}));
    scratch.write("calm", "");
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QCOMPARE(scratch.column("status"), Words(3, "done"));
  }

  void resumingEndsWhatOutlivedTheScheduler() {
    const ScratchSweep scratch;
    scratch.writeScript(
        std::string(
            "test -e calm && for p in $(cat pids); do grep -qs ') [RSD]' /proc/$p/stat && exit 1; done\n") +
            sprawlingScript,
        2, "'max_concurrent': 2");
    const auto scheduler = ScratchSweep::start(scratch.run());
    QVERIFY(waitUntil([&] { return scratch.lines("pids").size() == 8; }));
    scheduler->kill();
    scheduler->waitForFinished();
    // One trial keeps its worker, and the other loses that too.
    ::kill(std::stoi(scratch.lines("workers").at(0)), SIGKILL);
    QVERIFY(std::ranges::count_if(scratch.lines("pids"), isAlive) >= 7);
    QVERIFY(
        waitUntil([&] { return sweep::readSweep(scratch.folder()).status == sweep::Status::Interrupted; }));
    scratch.write("calm", "");
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QCOMPARE(scratch.column("status"), Words(2, "done"));
  }

  void aTrialThatFinishesAfterItsSchedulerIsKept() {
    const ScratchSweep scratch;
    scratch.writeScript("echo $1 >> ran; until [ -e go ]; do sleep 0.02; done", 2, "'max_concurrent': 1");
    const auto scheduler = ScratchSweep::start(scratch.run());
    QVERIFY(waitUntil([&] { return !scratch.lines("ran").empty(); }));
    scheduler->kill();
    scheduler->waitForFinished();
    scratch.write("go", "");
    QVERIFY(waitUntil([&] { return scratch.column("status") == Words{"done", "pending"}; }));
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QCOMPARE(scratch.lines("ran"), (Words{"0", "1"}));
  }

  void killsAtAnyMomentLoseAndRepeatNothing() {
    constexpr int count = 300;
    const ScratchSweep scratch;
    scratch.writeScript("echo $1 >> ran; cat \"$CREDENCE_TRIAL_CONFIG\"", count,
                        "'max_concurrent': 3, 'seed': 5");
    std::mt19937 random(1);
    int interruptions = 0;
    for (std::size_t target = 0; target < count; target += random() % 25) {
      const bool hasBegun = sweep::isSweepFolder(scratch.folder());
      const auto scheduler = ScratchSweep::start(hasBegun ? scratch.resume() : scratch.run());
      for (const QDeadlineTimer deadline(60'000); scratch.lines("ran").size() < target;)
        QVERIFY(!deadline.hasExpired());
      QThread::usleep(random() % 3000);
      scheduler->kill();
      interruptions += ScratchSweep::wait(*scheduler).status == -1 ? 1 : 0;
      // A trial that the next resume had to cut short would rightly run again.
      QVERIFY(waitUntil([&scratch] { return !scratch.hasProcesses(); }));
    }
    QVERIFY(interruptions >= 5);
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    const Words ran = scratch.lines("ran");
    QCOMPARE(ran.size(), count);
    QCOMPARE(std::set(ran.begin(), ran.end()).size(), count);
    const Json trials = scratch.trials();
    const std::vector<Json> planned = plannedConfigs(scratch);
    for (std::size_t i = 0; i < count; ++i) {
      QVERIFY(trials.at(i).at("config") == planned.at(i) && trials[i].at("metrics") == planned[i]);
    }
  }

  void aBillionTrialsCanBeStoppedAndResumed() {
    const ScratchSweep scratch;
    scratch.writeSpec(
        "{'run': {'command': ['true']}, 'space': {'u': {'uniform': [0, 1]}}, 'num_samples': 1e9}");
    std::uint64_t done = 0;
    for (const Words& words : {scratch.run(), scratch.resume()}) {
      const auto scheduler = ScratchSweep::start(words);
      QVERIFY(waitUntil([&] {
        return sweep::isSweepFolder(scratch.folder()) && sweep::readSweep(scratch.folder()).done > done;
      }));
      scheduler->terminate();
      QCOMPARE(ScratchSweep::wait(*scheduler).status, 130);
      done = sweep::readSweep(scratch.folder()).done;
    }
    QVERIFY(std::filesystem::file_size(scratch.folder() + "/state.json") < 2000);
  }

  void modelTrialsMatchTheClosedForm() {
    const ScratchSweep scratch;
    writeMeanModel(scratch);
    createFolder(scratch.path("parts"));
    std::filesystem::rename(scratch.path("mean.stan"), scratch.path("parts/all.stan"));
    scratch.write("mean.stan", "#include all.stan");
    scratch.writeSpec(
        "{'run': {'model': 'mean.stan', 'data': ['mean.json'], 'include_paths': ['parts'], 'keep_draws': "
        "[1]},"
        "'space': {'data': {'scale': {'grid_search': [0.5, 10, -1]}}, 'sampler': {'draws': 2000}}}");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    const Json trials = scratch.trials();
    for (const Json& trial : {trials.at(0), trials.at(1)}) {
      const double precision = 4 + std::pow(numberAt(trial, "config/data/scale"), -2);
      const double mean = 7 / precision;
      QVERIFY(std::abs(numberAt(trial, "metrics/mu/mean") - mean) < 4 * numberAt(trial, "metrics/mu/mcse"));
      VERIFY_NEAR(numberAt(trial, "metrics/mu/q95"), mean + 1.645 / std::sqrt(precision), 0.05, "q95");
      QVERIFY(numberAt(trial, "metrics/max_r_hat") < 1.01 && numberAt(trial, "metrics/min_ess") > 1000);
      QCOMPARE(numberAt(trial, "metrics/divergences"), 0.0);
      VERIFY_NEAR(numberAt(trial, "metrics/ess_per_second"),
                  numberAt(trial, "metrics/min_ess") / numberAt(trial, "metrics/seconds"), 1e-12, "pace");
      double elpd = 0;
      for (const double y : {1.0, 2.0, 1.5, 2.5}) {
        const double variance = 1 + 1 / (precision - 1);
        elpd -= 0.5 * std::log(2 * std::numbers::pi * variance) +
                std::pow(y - (7 - y) / (precision - 1), 2) / (2 * variance);
      }
      VERIFY_NEAR(numberAt(trial, "metrics/loo_elpd"), elpd, 0.02, "exact leave-one-out");
    }
    VERIFY_HOLDS(scratch.column("error").at(2), "scale");
    QCOMPARE(listFolder(scratch.folder() + "/trials"),
             std::vector{sweep::trialFolder(scratch.folder(), scratch.column("id")[1])});

    // The sweep has its own copies of the inputs, and a trial's seed gives its draws again.
    scratch.write("mean.stan", "spoilt");
    scratch.write("mean.json", "spoilt");
    std::filesystem::remove_all(scratch.path("parts"));
    for (const std::size_t index : {0U, 1U}) {
      const Json made = jsonOf({"sweep", "draws", scratch.folder(), std::to_string(index), "--json"});
      const Json summary = jsonOf({"summary", made.at("output").get<std::string>(), "--json"});
      QVERIFY(numberAt(summary, "rows/0/mean") == numberAt(trials[index], "metrics/mu/mean"));
    }
  }

  void theFilesThatBindingsListAreCopiedToo() {
    const ScratchSweep scratch;
    writeMeanModel(scratch);
    scratch.write("table.csv", "Height;other\n1,000;0\n2,000;0\n1,500;0\n2,500;0\n");
    scratch.write("mean.bindings.json",
                  R"({"credence_bindings": 1, "files": [{"path": "table.csv", "decimal_mark": ","}],)"
                  R"("variables": {"y": {"from": "Height", "file": "./table.csv"}, "scale": {"value": 9}}})");
    scratch.writeSpec(
        "{'run': {'model': 'mean.stan', 'data': 'mean.bindings.json'}, 'space': {'data': {'scale': 1}}}");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    scratch.write("table.csv", "spoilt");
    const std::string moved = scratch.path("moved");
    std::filesystem::rename(scratch.folder(), moved);
    const Json made = jsonOf({"sweep", "draws", moved, "0", "--json"});
    const Json summary = jsonOf({"summary", made.at("output").get<std::string>(), "--json"});
    VERIFY_NEAR(numberAt(summary, "rows/0/mean"), 7.0 / 5, 0.04, "posterior mean");
  }

  void theProgramAndTheSamplerCanVary() {
    const ScratchSweep scratch;
    writeMeanModel(scratch);
    scratch.write("other.stan", "parameters { real mu; } model { mu ~ normal(-20, 1); }");
    scratch.writeSpec(
        "[{'run': {'data': 'mean.json'}, 'space': {'model': {'grid_search': ['mean.stan', 'other.stan']},"
        "'data': {'scale': 1}, 'sampler': {'seed': {'grid_search': [4, 4, 5]}}}},"
        "{'run': {'model': 'other.stan', 'keep_draws': 'doubtful'}, 'space': {'sampler': {'draws': "
        "{'grid_search': [20, 4000]}}}},"
        "{'run': {'model': 'other.stan', 'time_limit': 0.2}, 'space': {'sampler': {'warmup': 1e9}}}]");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    const Words means = scratch.column("metrics/mu/mean");
    VERIFY_NEAR(parseDouble(means.at(0)).value(), 1.4, 0.05, "first program");
    VERIFY_NEAR(parseDouble(means.at(1)).value(), -20, 0.01, "second program");
    QVERIFY(means[0] == means[2] && means[0] != means[4]);
    QCOMPARE(listFolder(scratch.folder() + "/trials"),
             std::vector{sweep::trialFolder(scratch.folder(), scratch.column("id").at(6))});
    QCOMPARE(scratch.column("error").at(8), "it ran past its time limit of 0.2 s");
  }

  void aQuantityThatATrialLacksIsNamed() {
    const ScratchSweep scratch;
    writeMeanModel(scratch);
    scratch.writeSpec(
        "{'run': {'model': 'mean.stan', 'data': ['mean.json'], 'quantities': ['log_lik[4]', 'log_lik[5]']},"
        "'space': {'data': {'scale': 1}}}");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    QCOMPARE(scratch.column("metrics/missing_quantities"), Words{"log_lik[5]"});
  }

  void clashingNamesAreToldApart() {
    const ScratchSweep scratch;
    scratch.writeScript("printf '{\"n\": 7}'", 2);
    VERIFY_HOLDS(ScratchSweep::cli(scratch.run()).output, "config/n");
    const auto results = sweep::ResultsFollower(scratch.folder()).poll();
    QCOMPARE(sweep::filterRows(*results, "config/n=1").size(), 1U);
    QCOMPARE(sweep::filterRows(*results, "n=7").size(), 2U);
  }

  void aBadSpecStartsNothing() {
    const ScratchSweep scratch;
    writeMeanModel(scratch);
    const std::string model = "{'run': {'model': 'mean.stan', 'data': ['mean.json']}, 'space': ";
    const std::map<std::string, std::string> mistakes{
        {"{'space': {}}", "sweep.json: run: it is missing"},
        {"{'space': {}, 'run': {'model': 'none.stan'}}", "run/model: cannot read"},
        {"{'space': {}, 'run': {'model': 'mean.stan', 'data': ['none.json']}}",
         "run/data/0: there is no file"},
        {"{'space': {}, 'run': {'model': 'mean.stan', 'quantities': ['nu']}}",
         "run/quantities/0: no parameter"},
        {model + "{}}", "run/data: "},
        {model + "{'scale': 1}}", "space/scale: unknown key"},
        {model + "{'data': {'scal': 1}}}", "space/data/scal: the program's data block declares no such"},
        {model + "{'data': {'scale': {'choice': [1, 'big']}}}}",
         "space/data/scale/choice/1: expected a number"},
        {model + "{'sampler': {'chain': 1}}}", "space/sampler/chain: unknown key"},
        {model + "{'sampler': {'draws': {'uniform': [10, 20]}}}}",
         "space/sampler/draws: expected a whole number, but uniform"},
        {model + "{'data/scale': 1}}", "space/data/scale: a key holds no path"},
        {model + "{'data': {'scale': 1, 'N': {'uniform': [3, 5]}}}}",
         "space/data/N: expected a whole number, but uniform"},
        {model + "{'data': {'scale': 1, 'N': {'grid_search': [4, 4.5]}}}}",
         "space/data/N/grid_search/1: expected a whole"},
        {model + "{'sampler': {'target_accept': {'grid_search': [0.8, 1.5]}}}}",
         "target_accept/grid_search/1: the"},
        {"{'space': {'rate': 1}, 'run': {'command': ['echo', '--r={rat}']}}",
         "run/command/1: {rat} names nothing"},
        {"{'space': {}, 'run': {'command': ['no-such-program']}}", "run/command/0: cannot find"}};
    for (const auto& [spec, message] : mistakes) {
      scratch.writeSpec(spec);
      const ScratchSweep::Outcome outcome = ScratchSweep::cli(scratch.run());
      QCOMPARE(outcome.status, 1);
      VERIFY_HOLDS(outcome.errors, message);
      QVERIFY(!isFolder(scratch.folder()));
    }
  }

  void aFolderIsNeitherOverwrittenNorMisread() {
    const ScratchSweep scratch;
    scratch.writeScript("echo $1 >> ran", 3, "'max_concurrent': 1");
    VERIFY_HOLDS(
        ScratchSweep::cli({"sweep", "run", scratch.path("sweep.json"), "-o", scratch.path(), "--overwrite"})
            .errors,
        "is not a sweep folder");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    VERIFY_HOLDS(ScratchSweep::cli(scratch.run()).errors, "already holds a sweep");
    QCOMPARE(ScratchSweep::cli(scratch.run({"--overwrite"})).status, 0);
    QCOMPARE(scratch.lines("ran").size(), 6U);

    const auto edit = [&scratch](const std::string& name, const std::string& from, const std::string& to) {
      std::string text = readBytes(scratch.folder() + "/" + name);
      replaceFile(scratch.folder() + "/" + name, text.replace(text.find(from), from.size(), to));
    };
    edit("results.jsonl", "{\"trial\":1", "garbage");
    VERIFY_HOLDS(ScratchSweep::cli(scratch.resume()).errors, "Damaged lines");
    QCOMPARE(scratch.lines("ran"), (Words{"0", "1", "2", "0", "1", "2", "1"}));
    edit("spec.json", "{", "{\"description\": \"A later note\", ");
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    edit("spec.json", "[0, 1]", "[0, 2]");
    VERIFY_HOLDS(ScratchSweep::cli(scratch.resume()).errors, "has been edited");
    edit("state.json", "\"format_version\": 2", "\"format_version\": 3");
    VERIFY_HOLDS(ScratchSweep::cli(scratch.resume()).errors, "use a newer one");
  }

  void theExamplesRun() {
    std::size_t count = 0;
    for (const std::filesystem::path& file : listFolder(CREDENCE_SOURCE_DIR "/resources/sweeps")) {
      if (!sweep::isSpecFile(file)) continue;
      const ScratchSweep scratch;
      const Json results = jsonOf({"sweep", "run", file, "--output", scratch.folder(), "--json"});
      QVERIFY2(numberAt(results, "done") + numberAt(results, "pruned") == numberAt(results, "count"),
               sweep::spell(results).substr(0, 900).c_str());
      ++count;
    }
    QCOMPARE(count, 5U);
  }
};

}  // namespace credence

QTEST_GUILESS_MAIN(credence::SweepTest)
#include "sweep_test.moc"
