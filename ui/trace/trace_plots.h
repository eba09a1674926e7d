#pragma once

#include <QWidget>

#include "ui/common/worker.h"
#include "ui/plots/figure_edits.h"
#include "ui/trace/saved_figure.h"

class QComboBox;
class QMenu;
class QPushButton;
class QToolButton;

namespace credence::ui {

class CheckControls;
class PlotPanel;
class ProgressStrip;
class RunMonitor;

/// The plots of a trace, with the choice of their kind and of other traces to lay over them.
class TracePlots : public QWidget {
  Q_OBJECT

public:
  TracePlots(QString path, RunMonitor& monitor);

  [[nodiscard]] const PlotKind& kind() const;
  void setKind(std::string_view id);
  /// The traces to lay over the page's own.
  [[nodiscard]] const std::vector<PlotSource>& others() const { return others_; }
  /// Opens one off the window's thread and adds it.
  void compareWith(const QString& path);
  /// Empty unless the user has chosen a file of observations.
  [[nodiscard]] const QString& dataFile() const { return dataFile_; }
  [[nodiscard]] QStringList inputs() const { return otherPaths_ + QStringList{dataFile_}; }
  [[nodiscard]] CheckChoice check() const;
  /// Whose variables and columns are offered.
  void setSource(PlotSource source);
  void setSheet(Sheet sheet);
  /// Shows that a sheet is on its way, if that takes a while.
  void awaitSheet();
  void addButton(QWidget* button);

  [[nodiscard]] FigureEdits& edits() const;
  /// The quantities that the user has put in order, or that a figure was opened with.
  [[nodiscard]] std::vector<std::string> pinned() const;
  void unpin();
  /// All of it but its own trace and draws. Nothing while no plot is shown.
  [[nodiscard]] std::optional<FigureSpec> figure() const;
  void showFigure(const FigureSpec& figure);

signals:
  void cancelled();
  /// Whether the plots want all of the page.
  void fillChanged(bool fills);
  void changed();
  /// A point of the Pareto k plot, counted from 0.
  void observationClicked(std::size_t observation);
  void failed(const QString& message);

private:
  /// Whether it was laid over this trace.
  bool stopComparing(const QString& path);
  void fillComparisons(QMenu& menu);

  QString path_;
  RunMonitor& monitor_;
  std::vector<PlotSource> others_;
  QStringList otherPaths_;
  QString dataFile_;
  PlotSource source_;
  PlotPanel* panel_;
  QComboBox* kinds_;
  CheckControls* checks_;
  QPushButton* compare_;
  QPushButton* observations_;
  QToolButton* fill_;
  ProgressStrip* progress_;
  QStringList waiting_;  ///< To be laid over it, one after another.
  Worker opener_;
};

}  // namespace credence::ui
