#pragma once

#include <QWidget>
#include <optional>

#include "core/formats/figures/names.h"
#include "ui/trace/quantity_filter.h"
#include "ui/trace/trace_facts.h"

class QPlainTextEdit;
class QStackedWidget;
class QStandardItemModel;
class QTabBar;
class QTableView;

namespace credence::ui {

class DrawsModel;
class SummaryModel;

/// The summary, the draws, and how they were made, each behind a tab.
class TraceTables : public QWidget {
  Q_OBJECT

public:
  TraceTables();

  void addTab(const QString& title, QWidget* page);
  void setSummary(std::shared_ptr<const stats::Summary> summary);
  void setDraws(PlotSource source, QuantityFilter filter);
  void setFilter(const QuantityFilter& filter);
  void setFacts(TraceFacts facts);
  void setNames(formats::Names names);

  /// The summary's rows as they are filtered and sorted.
  [[nodiscard]] stats::Summary shownSummary() const;
  /// The first of its selected rows, in its order.
  [[nodiscard]] std::vector<Element> picked() const;
  /// Its first rows if the user has sorted it, and else none.
  [[nodiscard]] std::vector<Element> sorted(std::size_t most) const;
  /// Selects the rows with these labels alone.
  void pick(const std::vector<std::string>& labels);

signals:
  void pickChanged();
  void sortChanged();
  void fillChanged(bool fills);
  void failed(const QString& message);

private:
  void showDraws();

  SummaryModel* rows_;
  QTableView* summary_;
  DrawsModel* draws_;
  QTableView* drawsTable_;
  QStandardItemModel* settings_;
  QPlainTextEdit* program_;
  QTabBar* tabs_;
  QStackedWidget* pages_;
  std::optional<std::pair<PlotSource, QuantityFilter>> waitingDraws_;  ///< Until their tab is opened.
  TraceFacts facts_;
};

}  // namespace credence::ui
