#pragma once

#include <QWidget>
#include <optional>

#include "ui/common/worker.h"
#include "ui/trace/plots/plot_request.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;
class QStandardItemModel;
class QTableView;

namespace credence::analysis {
class CrossValidation;
}

namespace credence::ui {

class FileSaver;
class ProgressStrip;
class RunMonitor;

/// Sets a trace beside the project's runs, by how well each predicts data that it has not seen.
class ModelsPanel : public QWidget {
public:
  ModelsPanel(QString path, RunMonitor& monitor);

  void setSource(PlotSource source);

protected:
  void showEvent(QShowEvent* event) override;

private:
  using Validation = std::shared_ptr<const analysis::CrossValidation>;

  /// What has been worked out for a model, or why it could not be.
  struct Result {
    Validation validation{};
    QString error{};

    [[nodiscard]] bool isKnown() const { return validation || !error.isEmpty(); }
  };
  struct Entry {
    QString path;
    bool isChosen = false;
    std::pair<std::int64_t, std::size_t> revision{};  ///< When a run began, and its draws.
    Result plain{};
    Result repaired{};
    Result folded{};
  };
  /// A model's place among the chosen, or why it has none.
  struct Place {
    std::optional<stats::Standing> standing{};
    QString reason{};
  };

  void listRuns();
  /// Starts the next piece of work that the table lacks.
  void advance();
  void compute(const Entry& entry, Result Entry::*result, const QString& activity);
  void rank();
  void cancel();
  [[nodiscard]] const Result& shownOf(const Entry& entry) const;
  [[nodiscard]] static bool canRepair(const Entry& entry);
  /// With the first of the chosen. Empty if it can be compared.
  [[nodiscard]] QString whyIncomparable(const Entry& entry) const;
  [[nodiscard]] bool isComparable(const Entry& entry) const { return whyIncomparable(entry).isEmpty(); }
  void fillRow(int row, std::size_t index, const Place& place);
  void fillTable();
  void showDetails();
  void offerExports();

  RunMonitor& monitor_;
  PlotSource source_;
  std::vector<Entry> entries_;  ///< The page's own first.
  std::vector<Place> places_;   ///< For each of them, once all are estimated.
  std::size_t listing_ = 0;     ///< Counts the changes to the list of runs.
  bool isWorking_ = false;
  bool isRepairing_ = false;
  bool isPaused_ = false;
  QStandardItemModel* rows_;
  QTableView* table_;
  QLabel* reading_;
  QLabel* details_;
  QPushButton* repair_;
  QPushButton* useFolds_;
  QPushButton* resume_;
  QPushButton* export_;
  FileSaver* saver_;
  QSpinBox* foldCount_;
  QLineEdit* group_;
  ProgressStrip* progress_;
  Worker worker_;
};

}  // namespace credence::ui
