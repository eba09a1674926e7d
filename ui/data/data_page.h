#pragma once

#include <QDateTime>

#include "core/run/binding/data_file.h"
#include "ui/common/page.h"
#include "ui/common/worker.h"

class QLabel;
class QTableView;

namespace credence::ui {

class Banner;
class DataModel;

/// A data file as Credence reads it: a table's cells, or the shapes and first values of its variables.
class DataPage : public Page {
public:
  explicit DataPage(const QString& path);

protected:
  void showEvent(QShowEvent* event) override;

private:
  void present(const run::DataFilePtr& file);

  QLabel* summary_;
  Banner* banner_;
  DataModel* rows_;
  QTableView* table_;
  QDateTime shownVersion_;
  Worker reader_;
};

}  // namespace credence::ui
