#include "ui/trace/trace_feed.h"

#include <QElapsedTimer>
#include <atomic>
#include <mutex>
#include <optional>

#include "core/base/error.h"
#include "core/formats/traces/registry.h"
#include "core/run/assessment.h"
#include "core/stats/series.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// While chains run, a worker rests this many times as long as it worked, which leaves the cores to them.
constexpr int restFactor = 4;
constexpr int progressIntervalMs = 200;
/// However many cores there are, the summary's threads stay within this.
constexpr std::size_t summaryBytes = std::size_t{80} << 20U;

QElapsedTimer startClock() {
  QElapsedTimer clock;
  clock.start();
  return clock;
}

std::size_t threadsFor(const PlotSource& source) {
  const std::size_t draws =
      trace::countDraws(trace::selectDraws(source.trace->posterior(), source.selection));
  return stats::threadsWithin(summaryBytes, draws);
}

/// The definitions that made variables.
std::string derivedIn(const trace::Trace& trace) {
  const auto found = trace.attributes.find(analysis::derivedAttribute);
  return found != trace.attributes.end() ? found->second : "";
}

std::shared_ptr<const trace::Trace> withDerived(const std::shared_ptr<const trace::Trace>& stored,
                                                const std::vector<std::string>& definitions,
                                                std::vector<analysis::Derivation>& outcomes) {
  if (definitions.empty()) return stored;
  auto trace = std::make_shared<trace::Trace>(*stored);
  outcomes = analysis::addDerived(*trace, definitions, analysis::Placement::First);
  return trace;
}

}  // namespace

/// Only the opener's jobs touch it.
struct TraceFeed::Follower {
  std::shared_ptr<const trace::Trace> poll(const std::vector<std::filesystem::path>& wanted) {
    if (!follower || wanted != paths) follower.emplace(wanted);
    paths = wanted;
    return follower->poll();
  }

  std::vector<std::filesystem::path> paths;
  std::optional<formats::TraceFollower> follower;
};

/// Where a summary under way leaves word for the window's thread.
struct TraceFeed::Progress {
  /// Each copy waits for a tenth more rows, so that all of them together cost little.
  void offer(const stats::Summary& summary, std::size_t done) {
    const std::scoped_lock lock(mutex);
    if (!isWanted || done <= copied + copied / 10) return;
    isWanted = false;
    copied = done;
    rows = std::make_shared<const stats::Summary>(
        stats::Summary{.chains = summary.chains,
                       .draws = summary.draws,
                       .rows = {summary.rows.data(), summary.rows.data() + done},
                       .interval = summary.interval});
  }

  std::shared_ptr<const stats::Summary> take() {
    const std::scoped_lock lock(mutex);
    isWanted = true;
    return std::exchange(rows, nullptr);
  }

  std::atomic<double> fraction = 0;
  bool isReported = false;  ///< The first report is of no progress, which clears the rows of other draws.
  std::mutex mutex;
  bool isWanted = false;
  std::size_t copied = 0;
  std::shared_ptr<const stats::Summary> rows;
};

TraceFeed::TraceFeed(QStringList paths) : paths_(std::move(paths)), follower_(std::make_shared<Follower>()) {
  for (QTimer* rest : {&summaryRest_, &plotRest_}) {
    rest->setSingleShot(true);
    connect(rest, &QTimer::timeout, this, &TraceFeed::catchUp);
  }
  connect(&progressTimer_, &QTimer::timeout, this, &TraceFeed::reportProgress);
}

void TraceFeed::refresh(const run::RunInfo* run) {
  const bool wasLive = isLive();
  run_ = run != nullptr ? std::make_shared<const run::RunInfo>(*run) : nullptr;
  if (wasLive && !isLive()) {
    // Whatever failed while files were changing is done again.
    follower_ = std::make_shared<Follower>();
    summaryRest_.stop();
    plotRest_.stop();
  }
  needsOpening_ = true;
  catchUp();
}

void TraceFeed::setDraws(DrawChoice choice) {
  const bool isSameGroup = choice.group == draws_.group;
  draws_ = std::move(choice);
  if (!snapshot_.trace) return;
  if (!isSameGroup) showGroup();
  restartSummary();
  plot();
  emit sourceChanged();
}

void TraceFeed::setObserved(std::vector<std::string> names) {
  if (std::exchange(observed_, std::move(names)) == observed_ || !snapshot_.trace) return;
  renewFit();
  plot();
  emit sourceChanged();
}

void TraceFeed::setDefinitions(std::vector<std::string> definitions) {
  definitions_ = std::move(definitions);
  needsOpening_ = needsOpening_ || snapshot_.trace || opener_.isBusy();
  catchUp();
}

void TraceFeed::setPlot(PlotOrder order) {
  order_ = std::move(order);
  if (snapshot_.trace) plot();
}

void TraceFeed::cancelPlot() {
  plotter_.cancel();
  hasPlotted_ = true;
  Sheet excuse{.caption = tr("The plot was cancelled.")};
  emit plotted(excuse);
  catchUp();
}

void TraceFeed::cancelSummary() {
  isCancelled_ = true;
  summariser_.cancel();
  progressTimer_.stop();
}

void TraceFeed::restartSummary() {
  isCancelled_ = false;
  assessment_.reset();
  if (snapshot_.trace && !snapshot_.isPreview) summarise();
}

PlotSource TraceFeed::source() const {
  const QString more = paths_.size() > 1 ? tr(" and %1 more").arg(paths_.size() - 1) : QString();
  return {shown_,
          draws_.selection,
          fileNameOf(paths_.front()) + more,
          snapshot_.isPreview,
          {},
          shown_ == snapshot_.trace ? fit_ : nullptr};
}

bool TraceFeed::isLive() const {
  return run_ && run_->status == run::Status::Running;
}

void TraceFeed::catchUp() {
  if (needsOpening_ && !opener_.isBusy()) open();
  if (needsPlots_ && !plotter_.isBusy() && !plotRest_.isActive()) plot();
  // The last summary does not wait for one of fewer draws, and the first leaves the disk to the first plot.
  const bool isFree = !summariser_.isBusy() || (summaryIsLive_ && !isLive());
  if (needsSummary_ && isFree && hasPlotted_ && !isCancelled_ && !summaryRest_.isActive()) summarise();
}

void TraceFeed::open() {
  needsOpening_ = false;
  opener_.start(
      [follower = follower_, run = run_, names = paths_, definitions = definitions_,
       again = definitions_ != snapshot_.definitions ? snapshot_.stored : nullptr,
       isFirst = !snapshot_.trace && !hasFailed_](const std::stop_token& /*stop*/) {
        std::vector<std::filesystem::path> paths;
        for (const QString& name : names) paths.push_back(toPath(name));
        const run::ShownTrace shown = run ? run::traceToShow(*run) : run::ShownTrace{};
        TraceSnapshot snapshot{follower->poll(run ? std::vector{shown.path} : paths), shown.isPreview};
        // Opening says why what was never a trace is none.
        if (!snapshot.trace && !run && isFirst)
          snapshot.trace = std::make_shared<const trace::Trace>(formats::openTrace(paths));
        snapshot.stored = snapshot.trace ? snapshot.trace : again;
        if (!snapshot.stored) return snapshot;
        snapshot.definitions = definitions;
        snapshot.trace = withDerived(snapshot.stored, definitions, snapshot.derivations);
        snapshot.facts = readFacts(*snapshot.trace, run.get());
        return snapshot;
      },
      [this](TraceSnapshot snapshot) {
        if (snapshot.trace) take(std::move(snapshot));
        catchUp();
      },
      [this, wasLive = isLive()](const QString& message) { fail(message, wasLive); });
}

void TraceFeed::take(TraceSnapshot snapshot) {
  const bool isRedefined = snapshot_.trace && derivedIn(*snapshot.trace) != derivedIn(*snapshot_.trace);
  const bool hasNewDraws = snapshot.stored != snapshot_.stored;
  if (!hasNewDraws) snapshot.isPreview = snapshot_.isPreview;
  snapshot_ = std::move(snapshot);
  emit derived();
  if (!hasNewDraws && !isRedefined) return;
  needsPlots_ = true;
  needsSummary_ = !snapshot_.isPreview;
  showGroup();
  if (hasNewDraws) renewFit();
  // A row must not pass for that of a name's new meaning.
  if (isRedefined) restartSummary();
  emit opened();
  emit sourceChanged();
}

void TraceFeed::renewFit() {
  fit_ = run_ && !snapshot_.isPreview ? std::make_shared<const LazyFit>(run_->folder, observed_) : nullptr;
}

void TraceFeed::showGroup() {
  const trace::Trace& whole = *snapshot_.trace;
  const trace::Group* group = whole.find(draws_.group);
  shown_ = snapshot_.trace;
  if (group == nullptr || group == &whole.posterior()) return;
  trace::Trace part{.chainIds = whole.chainIds, .groups = {*group}};
  part.groups.front().name = trace::posteriorGroup;
  const trace::Group* statistics = whole.find(trace::sampleStatsGroup);
  if (statistics != nullptr && trace::followsPosterior(whole, *group)) part.groups.push_back(*statistics);
  shown_ = std::make_shared<const trace::Trace>(std::move(part));
}

void TraceFeed::summarise() {
  needsSummary_ = false;
  summaryIsLive_ = isLive();
  progress_ = std::make_shared<Progress>();
  progress_->isWanted = !assessment_;
  // A summary of fewer draws stays in place until the new one is whole.
  if (!assessment_) progressTimer_.start(progressIntervalMs);
  summariser_.start(
      [source = source(), interval = draws_.interval, run = run_, progress = progress_,
       isLive = isLive()](const std::stop_token& stop) {
        stats::Assessment assessment = run::assess(
            *source.trace, run.get(), source.selection,
            {isLive ? 1 : threadsFor(source), stop,
             [&](std::size_t done, std::size_t total) {
               progress->fraction = static_cast<double>(done) / static_cast<double>(total);
             }},
            {interval,
             [&](const stats::Summary& summary, std::size_t done) { progress->offer(summary, done); }});
        return assessment.summary.draws > 0 ? std::make_shared<const stats::Assessment>(std::move(assessment))
                                            : nullptr;
      },
      [this, clock = startClock()](std::shared_ptr<const stats::Assessment> assessment) {
        progressTimer_.stop();
        summaryRest_.start(isLive() ? restFactor * static_cast<int>(clock.elapsed()) : 0);
        assessment_ = std::move(assessment);
        emit assessed();
      },
      [this, wasLive = isLive()](const QString& message) {
        progressTimer_.stop();
        fail(message, wasLive);
      });
}

void TraceFeed::reportProgress() {
  const bool isFirst = !std::exchange(progress_->isReported, true);
  emit progressed(isFirst ? 0 : progress_->fraction.load(), progress_->take());
}

void TraceFeed::plot() {
  needsPlots_ = false;
  PlotRequest request{.sources = {source()}, .interval = draws_.interval, .check = order_.check};
  if (!order_.dataFile.isEmpty()) request.sources.front().dataFile = toPath(order_.dataFile);
  for (PlotSource other : order_.others) {
    other.selection = {draws_.selection.burn, draws_.selection.thin};
    request.sources.push_back(std::move(other));
  }
  if (assessment_ && assessment_->loo && !needsSummary_ && !summariser_.isBusy())
    request.loo = {assessment_, &*assessment_->loo};
  PlotChoice choice = order_.choice;
  choice.advice = tr("Select others to see them.");
  const auto deliver = [this, clock = startClock()](Sheet& sheet) {
    hasPlotted_ = true;
    plotRest_.start(isLive() ? restFactor * static_cast<int>(clock.elapsed()) : 0);
    emit plotted(sheet);
  };
  if (!isLive()) emit plotting();
  plotter_.start(
      [request, kind = order_.kind, choice,
       definitions = snapshot_.definitions](const std::stop_token& stop) {
        PlotRequest stoppable = request;
        stoppable.stop = stop;
        std::vector<analysis::Derivation> ignored;
        for (PlotSource& other : std::span(stoppable.sources).subspan(1))
          other.trace = withDerived(other.trace, definitions, ignored);
        // A pointer, so that handing it over copies no draws.
        return std::make_shared<Sheet>(drawPlot(*kind, std::move(stoppable), choice));
      },
      [deliver](const std::shared_ptr<Sheet>& sheet) { deliver(*sheet); },
      [this, deliver, wasLive = isLive()](const QString& message) {
        Sheet excuse{.caption = tr("This plot cannot be drawn: %1").arg(message)};
        hasPlotted_ = true;
        if (!wasLive) deliver(excuse);
        catchUp();
      });
}

/// A running writer removes its preview and cuts its arrays as it ends, so a read may fail for no fault. Real
/// damage fails again once the run has ended.
void TraceFeed::fail(const QString& message, bool wasLive) {
  hasFailed_ = true;
  if (!wasLive) emit failed(message);
  catchUp();
}

}  // namespace credence::ui
