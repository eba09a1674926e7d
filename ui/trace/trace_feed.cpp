#include "ui/trace/trace_feed.h"

#include <QElapsedTimer>
#include <cmath>
#include <optional>

#include "core/base/error.h"
#include "core/formats/registry.h"
#include "core/run/run_info.h"
#include "core/stats/doubts.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// While chains run, a worker rests this many times as long as it worked, which leaves the cores to them.
constexpr int restFactor = 4;

std::shared_ptr<const SummarySnapshot> summarize(const trace::Trace& trace, const WorkOptions& work) {
  SummarySnapshot result{.summary = stats::summarize(trace, {}, work)};
  if (result.summary.draws == 0) return nullptr;
  for (const stats::SummaryRow& row : result.summary.rows) {
    if (stats::doubtsAbout(row, result.summary.chains).any()) ++result.doubtful;
    if (!std::isnan(row.rHat)) ++result.judged;
  }
  return std::make_shared<const SummarySnapshot>(std::move(result));
}

std::vector<Quantity> choose(const trace::Group& group, const PlotChoice& choice) {
  // One too many shows that there are more.
  if (choice.picked.empty()) return choice.filter.sample(group, TraceFeed::mostPlots + 1);
  std::vector<Quantity> quantities;
  for (const auto& [name, element] : choice.picked) {
    const trace::Variable* variable = group.find(name);
    if (variable == nullptr || element >= variable->size()) continue;
    quantities.push_back({static_cast<std::size_t>(variable - group.variables.data()), element});
  }
  return quantities;
}

Sheet drawSheet(const TraceSnapshot& snapshot, const PlotChoice& choice, const std::stop_token& stop) {
  const trace::Group& posterior = snapshot.trace->posterior();
  std::vector<Quantity> quantities = choose(posterior, choice);
  Sheet sheet{.widths = {2, 3}, .rowHeight = 136};
  if (quantities.empty()) {
    sheet.caption = QObject::tr("No quantity matches.");
  } else if (snapshot.isPreview) {
    sheet.caption = QObject::tr("Warm-up: these are not yet draws from the posterior.");
  } else if (!choice.picked.empty()) {
    sheet.caption =
        quantities.size() > TraceFeed::mostPlots
            ? QObject::tr("The first %1 selected rows. Esc clears the selection.").arg(TraceFeed::mostPlots)
            : QObject::tr("The selected rows. Esc clears the selection.");
  } else if (quantities.size() > TraceFeed::mostPlots) {
    sheet.caption =
        QObject::tr("%1 of the quantities. Select rows above to plot others.").arg(TraceFeed::mostPlots);
    quantities = choice.filter.sample(posterior, TraceFeed::mostPlots);
  }
  quantities.resize(std::min(quantities.size(), TraceFeed::mostPlots));

  for (const QuantityDraws& draws : readDraws(*snapshot.trace, quantities, snapshot.isPreview)) {
    if (stop.stop_requested()) throw Cancelled();
    for (const PlotKind& kind : plotKinds()) sheet.figures.push_back(kind.draw(draws));
  }
  return sheet;
}

QElapsedTimer startClock() {
  QElapsedTimer clock;
  clock.start();
  return clock;
}

}  // namespace

/// Only the opener's jobs touch it.
struct TraceFeed::Follower {
  TraceSnapshot poll(const run::ShownTrace& shown) {
    if (!follower || shown.path != path) follower.emplace(shown.path);
    path = shown.path;
    return {.trace = follower->poll(), .isPreview = shown.isPreview};
  }

  std::filesystem::path path;
  std::optional<formats::TraceFollower> follower;
};

TraceFeed::TraceFeed(QString path) : path_(std::move(path)), follower_(std::make_shared<Follower>()) {
  for (QTimer* rest : {&summaryRest_, &plotRest_}) {
    rest->setSingleShot(true);
    connect(rest, &QTimer::timeout, this, &TraceFeed::catchUp);
  }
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

void TraceFeed::setPlotChoice(PlotChoice choice) {
  choice_ = std::move(choice);
  if (snapshot_.trace) plot();
}

bool TraceFeed::isLive() const {
  return run_ && run_->status == run::Status::Running;
}

void TraceFeed::catchUp() {
  if (needsOpening_ && !opener_.isBusy()) open();
  if (needsPlots_ && !plotter_.isBusy() && !plotRest_.isActive()) plot();
  // The last summary does not wait for one of fewer draws.
  const bool isFree = !summariser_.isBusy() || (summaryIsLive_ && !isLive());
  if (needsSummary_ && isFree && !summaryRest_.isActive()) summarise();
}

void TraceFeed::open() {
  needsOpening_ = false;
  opener_.start(
      [follower = follower_, run = run_, path = toPath(path_)](const std::stop_token& /*stop*/) {
        return follower->poll(run ? run::traceToShow(*run) : run::ShownTrace{.path = path});
      },
      [this](const TraceSnapshot& snapshot) {
        if (snapshot.trace) {
          snapshot_ = snapshot;
          needsPlots_ = true;
          needsSummary_ = !snapshot.isPreview;
          emit opened(snapshot);
        }
        catchUp();
      },
      [this, wasLive = isLive()](const QString& message) { fail(message, wasLive); });
}

void TraceFeed::summarise() {
  needsSummary_ = false;
  summaryIsLive_ = isLive();
  summariser_.start(
      [trace = snapshot_.trace, threads = isLive() ? 1U : 0U](const std::stop_token& stop) {
        return summarize(*trace, {.threads = threads, .stop = stop});
      },
      [this, clock = startClock()](std::shared_ptr<const SummarySnapshot> summary) {
        summaryRest_.start(isLive() ? restFactor * static_cast<int>(clock.elapsed()) : 0);
        emit summarised(std::move(summary));
      },
      [this, wasLive = isLive()](const QString& message) { fail(message, wasLive); });
}

void TraceFeed::plot() {
  needsPlots_ = false;
  plotter_.start([snapshot = snapshot_, choice = choice_](
                     const std::stop_token& stop) { return drawSheet(snapshot, choice, stop); },
                 [this, clock = startClock()](const Sheet& sheet) {
                   plotRest_.start(isLive() ? restFactor * static_cast<int>(clock.elapsed()) : 0);
                   emit plotted(sheet);
                 },
                 [this, wasLive = isLive()](const QString& message) { fail(message, wasLive); });
}

/// A running writer removes its preview and cuts its arrays as it ends, so a read may fail for no fault. Real
/// damage fails again once the run has ended.
void TraceFeed::fail(const QString& message, bool wasLive) {
  if (!wasLive) emit failed(message);
  catchUp();
}

}  // namespace credence::ui
