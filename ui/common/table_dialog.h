#pragma once

#include <QDialog>

#include "ui/common/table_export.h"
#include "ui/common/worker.h"

class QComboBox;
class QListWidget;
class QTableView;

namespace credence::ui {

/// Shows a table as it will be exported, and lets the user choose its rows, columns and digits.
class TableDialog : public QDialog {
public:
  TableDialog(QWidget* parent, TableSource source);

private:
  class Preview;

  void listColumns();
  void choose();
  /// With only the rows that are ticked.
  [[nodiscard]] TableSource chosen() const;

  TableSource source_;
  Preview* preview_;
  QTableView* table_;
  QListWidget* columns_;
  QComboBox* digits_;
  FileSaver* saver_;
  Worker maker_;
};

}  // namespace credence::ui
