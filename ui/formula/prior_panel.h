#pragma once

#include <QWidget>

#include "core/formula/formula.h"
#include "ui/common/worker.h"

class QLineEdit;
class QLabel;
class QStandardItemModel;
class QTableView;

namespace credence::ui {

class PlotPanel;

/// A model's priors: each is listed and drawn, and can be typed over.
class PriorPanel : public QWidget {
  Q_OBJECT

public:
  PriorPanel();

  void present(const formula::Model& model, const formula::Request& request);

signals:
  /// An empty text asks for the default.
  void edited(const std::string& name, const std::string& text);

protected:
  void showEvent(QShowEvent* event) override;

private:
  void followChoice();
  void draw();

  std::vector<formula::Prior> priors_;
  QStandardItemModel* rows_;
  QTableView* table_;
  QLabel* name_;
  QLineEdit* field_;
  PlotPanel* plot_;
  Worker drawer_;
};

}  // namespace credence::ui
