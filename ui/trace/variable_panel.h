#pragma once

#include <QFrame>
#include <memory>

#include "ui/trace/quantity_filter.h"

class QLineEdit;

namespace credence::ui {

class ItemList;

/// A trace's variables under a search field. Together they make a QuantityFilter.
class VariablePanel : public QFrame {
  Q_OBJECT

public:
  VariablePanel();

  void setTrace(std::shared_ptr<const trace::Trace> trace);
  [[nodiscard]] QuantityFilter filter() const;

signals:
  void filterChanged();

private:
  void fillList();

  std::shared_ptr<const trace::Trace> trace_;
  QLineEdit* search_;
  ItemList* list_;
};

}  // namespace credence::ui
