#include "core/run/folder/run_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/disk_sync.h"
#include "core/run/folder/run_record.h"
#include "core/run/warnings.h"

namespace credence::run {
namespace {

constexpr auto checkpointPeriod = std::chrono::seconds(1);
/// Beyond this, chains that outrun the disk wait for it.
constexpr std::size_t mostUnflushedBytes = std::size_t{64} << 20U;
/// The pace behind the estimate of the time left fades by a factor e in this many seconds.
constexpr double paceMemory = 5;
/// Waiting for the disk takes up to half a second even for eight schools, far longer than making it again.
constexpr double leastSecondsToSync = 30;

}  // namespace

RunWriter::RunWriter(RunInfo run, const Job& job, const Chains& chains, formats::ZarrTraceWriter trace,
                     Checkpoints checkpoints, PrintLog& printed)
    : run_(std::move(run)),
      method_(*job.method),
      durability_(run_.progress.chains.empty() ? Durability::Process : Durability::Power),
      lastingWarnings_(run_.progress.warnings),
      trace_(std::move(trace)),
      checkpoints_(std::move(checkpoints)),
      printed_(printed),
      preview_(job, run_.folder / files::preview) {
  run_.status = Status::Running;
  run_.error.clear();
  run_.settings = job.settings;
  run_.progress.warmupIterations = job.warmupIterations();
  run_.progress.totalIterations = job.totalIterations();
  run_.progress.isGoalMet.reset();
  run_.progress.chains.clear();
  for (const std::unique_ptr<Chain>& chain : chains) {
    reports_.push_back({chain->progress(), chain->rejections(), {}, chain->centring()});
    run_.progress.chains.push_back(chain->progress());
  }
  updateProgress(reports_);
  writeRecord(run_, durability_);
}

void RunWriter::keep(std::size_t chain, formats::TracePhase phase, std::span<const double> values,
                     std::span<const double> statistics) {
  trace_.append(chain, phase, values, statistics);
  if ((unflushedBytes_ += values.size_bytes() + statistics.size_bytes()) > mostUnflushedBytes) {
    trace_.flush();
    unflushedBytes_ = 0;
  }
}

void RunWriter::warmedUp(Chain& chain, const infer::Transition& transition, Clock::time_point now) {
  preview_.offer(chain, transition, now);
}

void RunWriter::turnEnded(Chain& chain) {
  Report report{chain.progress(), chain.rejections(), chain.busy(), chain.centring(),
                chain.isIntact() ? chain.save() : ""};
  const std::scoped_lock lock(mutex_);
  Report& last = reports_[chain.index()];
  if (!chain.isIntact()) report.state = std::move(last.state);
  last = std::move(report);
}

std::vector<RunWriter::Report> RunWriter::takeReports(bool withStates) {
  std::vector<Report> reports;
  const std::scoped_lock lock(mutex_);
  reports.reserve(reports_.size());
  for (Report& report : reports_) {
    reports.push_back({report.progress, report.rejections, report.busy, report.centring,
                       withStates ? std::exchange(report.state, {}) : ""});
  }
  return reports;
}

void RunWriter::updateProgress(std::span<const Report> reports) {
  Progress& progress = run_.progress;
  const double shareBefore = progress.fraction();
  std::vector<Rejections> rejections;
  std::vector<Centring> centring;
  for (std::size_t chain = 0; chain < reports.size(); ++chain) {
    progress.chains[chain] = reports[chain].progress;
    rejections.push_back(reports[chain].rejections);
    centring.push_back(reports[chain].centring);
  }
  progress.reparameterised = method_.reparameterised(centring);
  updateTimes(reports, progress.fraction() - shareBefore);

  progress.warnings = lastingWarnings_;
  for (std::string& warning : samplingWarnings(run_.settings, progress, rejections)) {
    progress.warnings.push_back(std::move(warning));
  }
  if (printed_.isFull()) {
    progress.warnings.push_back(fmt::format("The program printed more than {} MiB; {} holds only the start.",
                                            PrintLog::largestFile >> 20U, files::printed));
  }
}

void RunWriter::updateTimes(std::span<const Report> reports, double newShare) {
  Progress& progress = run_.progress;
  const Clock::time_point now = Clock::now();
  const double elapsed = std::chrono::duration<double>(now - std::exchange(lastUpdate_, now)).count();
  Seconds busy;
  for (const Report& report : reports) {
    busy.warmup += report.busy.warmup;
    busy.sampling += report.busy.sampling;
  }
  const double warmupWork = busy.warmup - lastBusy_.warmup;
  const double work = warmupWork + busy.sampling - lastBusy_.sampling;
  lastBusy_ = busy;
  const double shareIfIdle = progress.warmingUp() ? 1 : 0;
  const double warmupShare = work > 0 ? std::min(1.0, warmupWork / work) : shareIfIdle;
  progress.seconds.warmup += elapsed * warmupShare;
  progress.seconds.sampling += elapsed * (1 - warmupShare);

  const double fading = std::exp(-elapsed / paceMemory);
  recentSeconds_ = recentSeconds_ * fading + elapsed;
  recentShare_ = recentShare_ * fading + newShare;
  const double left = (1 - progress.fraction()) * recentSeconds_ / recentShare_;
  progress.secondsLeft = std::isfinite(left) ? left : -1;
}

void RunWriter::writeCheckpoints(std::span<const Report> reports) {
  for (std::size_t chain = 0; chain < reports.size(); ++chain) {
    if (!reports[chain].state.empty()) checkpoints_.write(chain, reports[chain].state, durability_);
  }
}

bool RunWriter::everyChainHasDraws() const {
  return std::ranges::all_of(run_.progress.chains,
                             [](const ChainProgress& chain) { return chain.draws > 0; });
}

void RunWriter::publish() {
  const bool isCheckpointDue = Clock::now() - lastCheckpoint_ >= checkpointPeriod;
  if (isCheckpointDue) lastCheckpoint_ = Clock::now();
  const std::vector<Report> reports = takeReports(isCheckpointDue);
  trace_.flush();
  unflushedBytes_ = 0;
  writeCheckpoints(reports);
  printed_.flushTo(run_.folder / files::printed);
  updateProgress(reports);
  if (!everyChainHasDraws()) preview_.flush();
  writeRecord(run_, durability_);
}

void RunWriter::extend(const Job& job) {
  trace_ = formats::ZarrTraceWriter::reopen(run_.folder / files::trace, job.traceLayout(), trace_.flush());
  run_.settings = job.settings;
  run_.progress.totalIterations = job.totalIterations();
  writeRecord(run_, durability_);
}

void RunWriter::endGoal(const std::string& shortfall) {
  run_.progress.isGoalMet = shortfall.empty();
  if (!shortfall.empty()) lastingWarnings_.push_back(shortfall);
}

void RunWriter::saveEverything() {
  const std::vector<Report> reports = takeReports(true);
  trace_.finish();
  writeCheckpoints(reports);
  printed_.flushTo(run_.folder / files::printed);
  updateProgress(reports);
  run_.progress.secondsLeft = -1;
  if (everyChainHasDraws()) preview_.remove();
}

void RunWriter::finish() {
  saveEverything();
  const bool isComplete = std::ranges::all_of(run_.progress.chains, [this](const ChainProgress& chain) {
    return chain.iterations >= run_.progress.totalIterations;
  });
  const bool isPursuing = run_.settings.goal.isSet() && !run_.progress.isGoalMet.has_value();
  run_.status = isComplete && !isPursuing ? Status::Finished : Status::Stopped;
  const Seconds& seconds = run_.progress.seconds;
  if (seconds.warmup + seconds.sampling >= leastSecondsToSync) durability_ = Durability::Power;
  if (durability_ == Durability::Power) syncContents(run_.folder);
  writeRecord(run_, durability_);
  if (durability_ == Durability::Power) syncNames(run_.folder);
}

void RunWriter::fail(std::string_view reason) {
  run_.status = Status::Failed;
  run_.error = reason;
  // The disk may be what failed. The first failure is the one to report, and a run whose record cannot be
  // written reads as interrupted.
  const auto attempt = [](const auto& write) {
    try {
      write();
    } catch (const std::exception&) {
    }
  };
  attempt([this] { saveEverything(); });
  attempt([this] { writeRecord(run_, durability_); });
}

}  // namespace credence::run
