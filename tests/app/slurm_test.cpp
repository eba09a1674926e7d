// Sweeps on a real Slurm, which this test starts for itself. It listens on loopback only, and has its own
// key, socket and ports, so it never meets a cluster that the machine belongs to.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <QStandardPaths>
#include <QTest>
#include <QThread>
#include <algorithm>
#include <csignal>
#include <list>
#include <nlohmann/json.hpp>
#include <random>

#include "core/base/files.h"
#include "core/sweep/executors/slurm_arrays.h"
#include "core/sweep/folder/sweep_info.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_sweep.h"

namespace credence {
namespace {

using testing::ScratchSweep;
using testing::waitUntil;
using Words = ScratchSweep::Words;

const Words onSlurm{"--executor", "slurm"};

/// Writes its job's id to a file named after the trial, and waits until it is let go.
constexpr auto waitingScript =
    "echo $1 >> ran; echo $$ >> pids; echo $SLURM_JOB_ID > job$1; until [ -e go ]; do sleep 0.1; done";

QString findTool(const QString& name) {
  const QString found = QStandardPaths::findExecutable(name);
  return found.isEmpty() ? QStandardPaths::findExecutable(name, {"/usr/sbin"}) : found;
}

QString outputOf(const QString& tool, const QStringList& arguments) {
  QProcess process;
  process.start(tool, arguments);
  process.waitForFinished();
  return QString::fromUtf8(process.readAllStandardOutput()).trimmed();
}

/// Slurm's daemons listen on the address of the machine's name, whichever one is configured.
std::optional<in_addr> loopbackOfHostName() {
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  addrinfo* found = nullptr;
  if (::getaddrinfo(qPrintable(QSysInfo::machineHostName()), nullptr, &wanted, &found) != 0)
    return std::nullopt;
  const in_addr address = reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_addr;
  ::freeaddrinfo(found);
  return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET ? std::optional(address) : std::nullopt;
}

std::array<int, 2> freePorts(in_addr host) {
  std::array<int, 2> sockets{};
  std::array<int, 2> ports{};
  for (std::size_t i = 0; i < ports.size(); ++i) {
    sockaddr_in address{AF_INET, 0, host, {}};
    socklen_t size = sizeof address;
    sockets[i] = ::socket(AF_INET, SOCK_STREAM, 0);
    if (::bind(sockets[i], reinterpret_cast<sockaddr*>(&address), size) != 0) qFatal("no port is free");
    ::getsockname(sockets[i], reinterpret_cast<sockaddr*>(&address), &size);
    ports[i] = ntohs(address.sin_port);
  }
  std::ranges::for_each(sockets, ::close);
  return ports;
}

std::string configurationIn(const std::string& folder, in_addr host) {
  const auto [controllerPort, nodePort] = freePorts(host);
  return fmt::format(R"(ClusterName=credence
SlurmctldHost=localhost({4})
SlurmctldPort={2}
SlurmdPort={3}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={1}
SlurmdUser={1}
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
KillWait=5
ReturnToService=2
MaxArraySize=4
NodeName=localhost NodeAddr={4} CPUs=8 RealMemory=4000
PartitionName=main Nodes=localhost Default=YES
PartitionName=other Nodes=localhost
)",
                     folder, ::getpwuid(::getuid())->pw_name, controllerPort, nodePort, ::inet_ntoa(host));
}

QString jobOf(const ScratchSweep& scratch, int trial) {
  const std::string file = fmt::format("job{}", trial);
  return waitUntil([&] { return !scratch.lines(file).empty(); }) ? scratch.lines(file)[0].c_str() : "none";
}

/// The first task's own id stands for its whole array too.
QString taskOf(const ScratchSweep& scratch, int trial) {
  jobOf(scratch, trial);
  QString task = "none";
  // A job can start before the scheduler has recorded its id.
  waitUntil([&] {
    for (const sweep::JobArray& array : sweep::readArrays(scratch.folder())) {
      const auto found = std::ranges::find(array.trials, trial);
      if (found == array.trials.end() || array.jobId.empty()) continue;
      task = fmt::format("{}_{}", array.jobId, found - array.trials.begin()).c_str();
      return true;
    }
    return false;
  });
  return task;
}

bool isQueueEmpty() {
  return outputOf("squeue", {"--noheader"}).isEmpty();
}

}  // namespace

class SlurmTest : public QObject {
  Q_OBJECT

  QTemporaryDir home_;
  std::list<QProcess> daemons_;

  void startDaemon(const QString& name, const QStringList& arguments) {
    QProcess& daemon = daemons_.emplace_front();
    daemon.setProcessChannelMode(QProcess::MergedChannels);
    daemon.setStandardOutputFile(home_.filePath(name + ".log"));
    daemon.setChildProcessModifier([] { ::prctl(PR_SET_PDEATHSIG, SIGTERM); });
    daemon.start(findTool(name), arguments);
  }

private slots:
  void initTestCase() {
    for (const char* tool : {"munged", "slurmctld", "slurmd", "sbatch"}) {
      if (!findTool(tool).isEmpty()) continue;
      QVERIFY2(!qEnvironmentVariableIsSet("CREDENCE_REQUIRE_SLURM"), tool);
      QSKIP("Slurm is not installed. This test needs Debian's slurmctld, slurmd, slurm-client and munge.");
    }
    const std::optional<in_addr> host = loopbackOfHostName();
    if (!host) {
      const char* reason =
          "Slurm cannot be kept to loopback: /etc/hosts must give the machine's name such an address.";
      QVERIFY2(!qEnvironmentVariableIsSet("CREDENCE_REQUIRE_SLURM"), reason);
      QSKIP(reason);
    }
    const std::string home = home_.path().toStdString();
    replaceFile(home + "/slurm.conf", configurationIn(home, *host));
    for (const QString& name : QProcessEnvironment::systemEnvironment().keys()) {
      if (name.startsWith("SLURM_") || name.startsWith("SBATCH_")) qunsetenv(qPrintable(name));
    }
    qputenv("SLURM_CONF", (home + "/slurm.conf").c_str());
    std::string key;
    for (std::random_device random; key.size() < 128;) key += std::to_string(random());
    replaceFile(home + "/munge.key", key);
    QFile::setPermissions(home_.filePath("munge.key"), QFile::ReadOwner);
    createFolder(home + "/state");
    createFolder(home + "/spool");
    startDaemon("munged",
                {"--foreground", "--force", "--socket=" + home_.filePath("munge.socket"),
                 "--key-file=" + home_.filePath("munge.key"), "--pid-file=" + home_.filePath("munge.pid"),
                 "--seed-file=" + home_.filePath("munge.seed")});
    QVERIFY(waitUntil([this] { return QFile::exists(home_.filePath("munge.socket")); }));
    startDaemon("slurmctld", {"-D"});
    startDaemon("slurmd", {"-D", "-N", "localhost"});
    QVERIFY2(waitUntil([] {
               return outputOf("sinfo", {"--noheader", "--format=%t"}) == "idle";
             }),
             (readBytes(home + "/slurmctld.log") + readBytes(home + "/slurmd.log")).c_str());
  }

  void cleanupTestCase() {
    if (!daemons_.empty()) waitUntil(isQueueEmpty);
    for (QProcess& daemon : daemons_) {
      daemon.terminate();
      daemon.waitForFinished();
    }
  }

  void optionsReachTheJobsAndResultsMatchALocalSweep() {
    const ScratchSweep scratch;
    scratch.write("model.stan", "data { real m; } parameters { real mu; } model { mu ~ normal(m, 1); }");
    scratch.write("trial.sh",
                  "echo $SLURM_JOB_PARTITION $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE > seen\n"
                  "squeue -h -j ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID -o '%l %k' >> seen");
    scratch.writeSpec(
        "[{'run': {'model': 'model.stan'}, 'space': {'data': {'m': {'randn': [0, 9]}}}, 'num_samples': 2},"
        "{'run': {'command': ['sh', 'trial.sh']}, 'space': {}}]");
    const ScratchSweep::Outcome refused =
        ScratchSweep::cli(scratch.run({"--executor", "slurm", "--partition", "none"}));
    QCOMPARE(refused.status, 1);
    VERIFY_HOLDS(refused.errors, "nvalid partition");
    QVERIFY(!isFolder(scratch.folder()));

    const ScratchSweep::Outcome outcome =
        ScratchSweep::cli(scratch.run({"--executor", "slurm", "--partition", "other", "--time", "7",
                                       "--memory", "300M", "--cpus", "2", "--sbatch=--comment=hello"}));
    QVERIFY2(outcome.status == 0, (outcome.output + outcome.errors).c_str());
    QCOMPARE(scratch.column("status"), Words(3, "done"));
    QCOMPARE(scratch.lines("seen"), (Words{"other 2 300", "7:00 hello"}));
    const Words means = scratch.column("metrics/mu/mean");
    QCOMPARE(ScratchSweep::cli(scratch.run({"--overwrite"})).status, 0);
    QCOMPARE(scratch.column("metrics/mu/mean"), means);
  }

  void aGuidedAndPrunedSweepIsTheSameAsHere() {
    const ScratchSweep scratch;
    scratch.write("trial.sh", "echo $1 >> ran; for e in 1 2; do echo \"{\\\"loss\\\": $1}\"; done");
    scratch.writeSpec(
        "{'run': {'command': ['sh', 'trial.sh', '{x}']}, 'space': {'x': {'uniform': [0, 1]}}, 'num_samples': "
        "13,"
        "'objective': {'metric': 'loss', 'mode': 'min'}, 'search': 'tpe', 'pruning': {'method': 'asha'},"
        "'max_concurrent': 1}");
    QCOMPARE(ScratchSweep::cli(scratch.run()).status, 0);
    const Words values = scratch.column("config/x");
    const Words statuses = scratch.column("status");
    QVERIFY(std::ranges::count(statuses, "pruned") > 3);
    // The first ten are taken from here, to save waiting for their jobs.
    const std::string journal = readBytes(scratch.folder() + "/results.jsonl");
    replaceFile(scratch.folder() + "/results.jsonl", journal.substr(0, journal.find("{\"trial\":10,")));
    removePath(scratch.folder() + "/suggestions");
    for (const auto& file : listFolder(scratch.folder() + "/rungs/0")) {
      if (file.filename().string().find('=') == 2) removePath(file);
    }
    VERIFY_HOLDS(ScratchSweep::cli(scratch.resume({"--executor", "slurm", "--detach"})).output,
                 "is detached");
    QCOMPARE(listFolder(scratch.folder() + "/suggestions").size(), 1U);
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QCOMPARE(scratch.column("config/x"), values);
    QCOMPARE(scratch.column("status"), statuses);
    QCOMPARE(scratch.lines("ran").size(), 16U);
  }

  void aCalibrationIsTheSameAsHere() {
    const ScratchSweep scratch;
    scratch.write("model.stan",
                  "data { real y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 1); }");
    scratch.writeSpec(
        "{'run': {'model': 'model.stan', 'calibrate': {}}, 'space': {'data': {'y': 0}}, 'num_samples': 2}");
    QCOMPARE(ScratchSweep::cli(scratch.run(onSlurm)).status, 0);
    const Words ranks = scratch.column("metrics/rank/mu");
    QCOMPARE(ScratchSweep::cli(scratch.run({"--overwrite"})).status, 0);
    QCOMPARE(scratch.column("metrics/rank/mu"), ranks);
  }

  void theCapHoldsAcrossArraysWhileDetached() {
    const ScratchSweep scratch;
    scratch.writeScript(
        "echo + >> log; until [ $(grep -c + log) -ge 2 ]; do sleep 0.05; done; sleep 0.3; echo - >> log", 9,
        "'max_concurrent': 2");
    VERIFY_HOLDS(ScratchSweep::cli(scratch.run({"--executor", "slurm", "--detach"})).output, "is detached");
    QCOMPARE(sweep::readArrays(scratch.folder()).size(), 3U);
    QVERIFY(waitUntil(isQueueEmpty));
    QCOMPARE(scratch.column("status"), Words(9, "done"));
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QVERIFY(sweep::readSweep(scratch.folder()).status == sweep::Status::Finished);
    int live = 0;
    int most = 0;
    for (const std::string& line : scratch.lines("log")) most = std::max(most, live += line == "+" ? 1 : -1);
    QCOMPARE(most, 2);
    QCOMPARE(scratch.lines("log").size(), 18U);
  }

  void killsAtAnyMomentLoseAndRepeatNothing() {
    const ScratchSweep scratch;
    scratch.writeScript("echo $1 >> ran; cat \"$CREDENCE_TRIAL_CONFIG\"", 26);
    // Each kill comes as soon as one more array has been written down, so around its submission.
    for (std::size_t kill = 0; kill < 5; ++kill) {
      const auto newest = [&scratch] {
        const std::filesystem::path folder = scratch.folder() + "/slurm/arrays";
        // Listed once, since the scheduler renames and removes files meanwhile.
        const auto files = isFolder(folder) ? listFolder(folder) : std::vector<std::filesystem::path>();
        return files.empty() ? "" : files.back();
      };
      const std::filesystem::path before = newest();
      const auto scheduler = ScratchSweep::start(kill == 0 ? scratch.run(onSlurm) : scratch.resume());
      while (!(newest() > before && newest().extension() == ".json") && !scheduler->waitForFinished(1)) {
        if (scheduler->state() == QProcess::NotRunning) break;
      }
      QThread::msleep(4 * kill);
      scheduler->kill();
      scheduler->waitForFinished();
    }
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 0);
    QVERIFY(waitUntil(isQueueEmpty));
    QCOMPARE(scratch.column("status"), Words(26, "done"));
    QCOMPARE(scratch.lines("ran").size(), 26U);
    const sweep::Spec spec = sweep::Spec::parse(readText(scratch.path("sweep.json")), "spec");
    const sweep::Json trials = scratch.trials();
    for (std::size_t i = 0; i < trials.size(); ++i)
      QVERIFY(trials[i].at("metrics") == *spec.variant(i).config);
  }

  void stoppingCancelsAttachedOrNot() {
    const ScratchSweep scratch;
    scratch.writeScript(waitingScript, 6, "'max_concurrent': 2");
    for (const bool isAttached : {true, false}) {
      const auto scheduler = ScratchSweep::start(isAttached ? scratch.run(onSlurm) : scratch.resume());
      QVERIFY(waitUntil([&] { return scratch.lines("pids").size() == (isAttached ? 2 : 4); }));
      if (!isAttached) {
        scheduler->kill();
        scheduler->waitForFinished();
        QVERIFY(
            waitUntil([&] { return sweep::readSweep(scratch.folder()).status == sweep::Status::Detached; }));
      }
      VERIFY_HOLDS(ScratchSweep::cli({"stop", scratch.folder()}).output, "its status is stopped");
      QCOMPARE(ScratchSweep::wait(*scheduler).status, isAttached ? 130 : -1);
      QVERIFY(isQueueEmpty());
      QVERIFY(std::ranges::none_of(scratch.lines("pids"), testing::isAlive));
      QCOMPARE(scratch.column("status"),
               (Words{"stopped", "stopped", "pending", "pending", "pending", "pending"}));
    }
    scratch.write("go", "");
    QCOMPARE(ScratchSweep::cli(scratch.resume({"--executor", "local"})).status, 0);
    QCOMPARE(scratch.column("status"), Words(6, "done"));
  }

  void jobsThatAreCancelledTimeOutOrAreLostFail() {
    const ScratchSweep scratch;
    scratch.writeScript(
        std::string("[ $1 = 3 -a ! -e go ] && echo x > job3 && kill -KILL $PPID\n") + waitingScript, 4);
    const auto scheduler = ScratchSweep::start(scratch.run({"--executor", "slurm", "--time", "30"}));
    const auto hasFailed = [&scratch](std::size_t trial) {
      return waitUntil([&] {
        QThread::msleep(300);
        return scratch.column("status").at(trial) == "failed";
      });
    };
    outputOf("scontrol", {"update", "JobId=" + taskOf(scratch, 1), "EndTime=now+2"});
    outputOf("scancel", {taskOf(scratch, 0)});
    QVERIFY(hasFailed(0) && hasFailed(3) && hasFailed(1));
    outputOf("scontrol", {"update", "NodeName=localhost", "State=DOWN", "Reason=test"});
    QCOMPARE(ScratchSweep::wait(*scheduler).status, 1);
    const Words reasons = scratch.column("error");
    VERIFY_HOLDS(reasons[0], "was cancelled");
    VERIFY_HOLDS(reasons[1], "ran past its time limit");
    VERIFY_HOLDS(reasons[2], "was lost with its node");
    VERIFY_HOLDS(reasons[3], "ended as FAILED");

    QVERIFY(waitUntil(isQueueEmpty));
    outputOf("scontrol", {"update", "NodeName=localhost", "State=RESUME"});
    scratch.write("go", "");
    QCOMPARE(ScratchSweep::cli(scratch.resume({"--retry-failed"})).status, 0);
    QCOMPARE(scratch.column("status"), Words(4, "done"));
  }

  void aJobThatSlurmHasForgottenFails() {
    const ScratchSweep scratch;
    scratch.writeScript("true", 2);
    QCOMPARE(ScratchSweep::cli(scratch.run({"--executor", "slurm", "--detach", "--sbatch=--hold"})).status,
             0);
    // Under another name the jobs are as good as purged.
    const QString job = sweep::readArrays(scratch.folder()).at(0).jobId.c_str();
    outputOf("scontrol", {"update", "JobId=" + job, "JobName=other"});
    outputOf("scancel", {job});
    QCOMPARE(ScratchSweep::cli(scratch.resume()).status, 1);
    VERIFY_HOLDS(scratch.column("error").at(1), "Slurm no longer lists it");
  }
};

}  // namespace credence

QTEST_GUILESS_MAIN(credence::SlurmTest)
#include "slurm_test.moc"
