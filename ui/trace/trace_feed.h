#pragma once

#include <QObject>
#include <QTimer>
#include <memory>

#include "core/analysis/derived.h"
#include "ui/common/worker.h"
#include "ui/trace/plots/plot_kinds.h"
#include "ui/trace/selection_form.h"
#include "ui/trace/trace_facts.h"

namespace credence::ui {

struct TraceSnapshot {
  std::shared_ptr<const trace::Trace> trace{};
  bool isPreview = false;  ///< It shows warm-up, and is no sample of the posterior.
  TraceFacts facts{};
  std::shared_ptr<const trace::Trace> stored{};  ///< Without the derived quantities.
  std::vector<std::string> definitions{};
  std::vector<analysis::Derivation> derivations{};  ///< One for each definition.
};

/// All that decides a plot, besides the trace and the choice of draws.
struct PlotOrder {
  const PlotKind* kind = plotKinds().data();
  PlotChoice choice{};
  std::vector<PlotSource> others{};
  QString dataFile{};  ///< Empty for a run's own.
  CheckChoice check{};
};

/// Follows a trace and publishes immutable results. Opening, summarising and plotting each have a worker, and
/// each takes the newest snapshot when it is free, so a slow summary never holds up the plots.
class TraceFeed : public QObject {
  Q_OBJECT

public:
  /// Several paths are the chain files of one run.
  explicit TraceFeed(QStringList paths);

  [[nodiscard]] const QStringList& paths() const { return paths_; }

  /// Looks for new draws. `run` is null for a trace that is no run's.
  void refresh(const run::RunInfo* run);
  void setDraws(DrawChoice choice);
  /// Of derived quantities, which come first among the variables.
  void setDefinitions(std::vector<std::string> definitions);
  /// Overrides what a run takes as observed, unless it is empty.
  void setObserved(std::vector<std::string> names);
  void setPlot(PlotOrder order);
  /// The plot is drawn again when it is next ordered, or its draws change.
  void cancelPlot();
  /// No summary is made until the next call of setDraws or restartSummary.
  void cancelSummary();
  void restartSummary();

  [[nodiscard]] const TraceSnapshot& snapshot() const { return snapshot_; }
  /// The chosen draws, with the chosen group as the posterior. Its trace is null until one is open.
  [[nodiscard]] PlotSource source() const;
  /// Null until the chosen draws have been judged, and while there are none.
  [[nodiscard]] const std::shared_ptr<const stats::Assessment>& assessment() const { return assessment_; }

signals:
  void opened();
  /// The run has grown, or the choice of draws or of observed data has changed.
  void sourceChanged();
  /// The snapshot tells what became of its definitions.
  void derived();
  /// Only for a summary that takes a while. `rows` are those that are done; null if there are no new ones.
  void progressed(double fraction, std::shared_ptr<const credence::stats::Summary> rows);
  void assessed();
  /// Not for a run that is under way, whose plots follow each other.
  void plotting();
  /// The receiver may move from it.
  void plotted(credence::ui::Sheet& sheet);
  void failed(const QString& message);

private:
  struct Follower;
  struct Progress;

  void open();
  void take(TraceSnapshot snapshot);
  void showGroup();
  void renewFit();
  void summarise();
  void reportProgress();
  void plot();
  void catchUp();
  void fail(const QString& message, bool wasLive);
  [[nodiscard]] bool isLive() const;

  QStringList paths_;
  std::shared_ptr<const run::RunInfo> run_;
  std::shared_ptr<Follower> follower_;
  TraceSnapshot snapshot_;
  std::shared_ptr<const trace::Trace> shown_;
  std::shared_ptr<const LazyFit> fit_;
  std::shared_ptr<const stats::Assessment> assessment_;
  std::shared_ptr<Progress> progress_;
  std::vector<std::string> definitions_;
  std::vector<std::string> observed_;
  DrawChoice draws_;
  PlotOrder order_;
  bool needsOpening_ = false;
  bool needsSummary_ = false;
  bool needsPlots_ = false;
  bool hasPlotted_ = false;
  bool hasFailed_ = false;
  bool isCancelled_ = false;
  bool summaryIsLive_ = false;
  Worker opener_;
  Worker summariser_;
  Worker plotter_;
  QTimer progressTimer_;
  QTimer summaryRest_;
  QTimer plotRest_;
};

}  // namespace credence::ui
