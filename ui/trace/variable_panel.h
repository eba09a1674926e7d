#pragma once

#include <QFrame>
#include <memory>

#include "ui/trace/quantity_filter.h"

class QLineEdit;
class QTreeView;

namespace credence::ui {

class VariableModel;

/// A trace's variables under a search field. Together they make a QuantityFilter.
class VariablePanel : public QFrame {
  Q_OBJECT

public:
  VariablePanel();

  void setTrace(std::shared_ptr<const trace::Trace> trace);
  [[nodiscard]] QuantityFilter filter() const;
  void startFiltering();

signals:
  void filterChanged();

private:
  void fillTree();

  std::shared_ptr<const trace::Trace> trace_;
  QLineEdit* search_;
  VariableModel* model_;
  QTreeView* tree_;
};

}  // namespace credence::ui
