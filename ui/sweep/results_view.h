#pragma once

#include <QTimer>
#include <QWidget>
#include <map>

#include "ui/common/worker.h"
#include "ui/sweep/trial_table.h"

class QLabel;
class QLineEdit;
class QMenu;
class QPushButton;
class QSplitter;
class QTableView;

namespace credence::ui {

class Banner;
class FileSaver;
class PlotPane;

/// The right of a Sweep page: a sweep's trials as they come in, as a table and as plots. Reading, filtering
/// and sorting are done on a Worker.
class ResultsView : public QWidget {
  Q_OBJECT

public:
  ResultsView();

  /// Empty for none.
  void setSweep(const QString& folder);
  /// The sweep may have changed.
  void refresh();
  void startFiltering();

signals:
  void openRequested(const QString& path);

private:
  QWidget* makeTableSide();
  /// Applies the filter, the order and the brushes.
  void query() { read(true); }
  void read(bool isNewQuery);
  void present(std::shared_ptr<const TrialView> view);
  void offerColumns(QMenu& menu);
  void fitColumns();
  void select(std::uint64_t trial, bool scrolls);
  void openTrial(int row);
  void exportRows(bool asJson);

  QString folder_;
  std::shared_ptr<sweep::ResultsFollower> follower_;
  TrialModel* model_;
  QTableView* table_;
  QLineEdit* filter_;
  QLabel* count_;
  QPushButton* unbrush_;
  Banner* banner_;
  Banner* finding_;
  FileSaver* saver_;
  PlotPane* plots_;
  QLabel* empty_;
  QSplitter* parts_ = nullptr;
  std::size_t sortColumn_ = sweep::column::trial;
  bool isDescending_ = false;
  std::vector<sweep::Brush> brushes_;
  std::map<std::size_t, bool> chosenColumns_;  ///< Whether to show each that the user has picked.
  QTimer timer_;
  Worker reader_;
};

}  // namespace credence::ui
