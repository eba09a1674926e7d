#pragma once

#include <QObject>
#include <QTimer>
#include <memory>

#include "core/stats/summary.h"
#include "ui/common/worker.h"
#include "ui/plots/figure.h"
#include "ui/trace/quantity_filter.h"

namespace credence::run {
struct RunInfo;
}

namespace credence::ui {

struct TraceSnapshot {
  std::shared_ptr<const trace::Trace> trace{};
  bool isPreview = false;  ///< It shows warm-up, and is no sample of the posterior.
};

struct SummarySnapshot {
  stats::Summary summary{};
  std::size_t doubtful = 0;  ///< Rows with a doubtful figure.
  std::size_t judged = 0;    ///< Rows that have an R-hat.
};

/// Which quantities to plot: those picked, or else a sample of what the filter accepts.
struct PlotChoice {
  QuantityFilter filter{};
  std::vector<std::pair<std::string, std::size_t>> picked{};  ///< Variables and elements.
};

/// Follows a trace and publishes immutable results. Opening, summarising and plotting each have a worker, and
/// each takes the newest snapshot when it is free, so a slow summary never holds up the plots.
class TraceFeed : public QObject {
  Q_OBJECT

public:
  static constexpr std::size_t mostPlots = 12;

  explicit TraceFeed(QString path);

  /// Looks for new draws. `run` is null for a trace that is no run's.
  void refresh(const run::RunInfo* run);
  void setPlotChoice(PlotChoice choice);

signals:
  void opened(const TraceSnapshot& snapshot);
  /// Null while there are no draws after warm-up.
  void summarised(std::shared_ptr<const SummarySnapshot> summary);
  void plotted(const Sheet& sheet);
  void failed(const QString& message);

private:
  struct Follower;

  void open();
  void summarise();
  void plot();
  void catchUp();
  void fail(const QString& message, bool wasLive);
  [[nodiscard]] bool isLive() const;

  QString path_;
  std::shared_ptr<const run::RunInfo> run_;
  std::shared_ptr<Follower> follower_;
  TraceSnapshot snapshot_;
  PlotChoice choice_;
  bool needsOpening_ = false;
  bool needsSummary_ = false;
  bool needsPlots_ = false;
  bool summaryIsLive_ = false;
  Worker opener_;
  Worker summariser_;
  Worker plotter_;
  QTimer summaryRest_;
  QTimer plotRest_;
};

}  // namespace credence::ui
