#pragma once

#include "ui/common/page.h"
#include "ui/common/worker.h"

class QStandardItemModel;

namespace credence::ui {

class Banner;

/// The variables of a data file, with their shapes and first values.
class DataPage : public Page {
public:
  explicit DataPage(const QString& path);

protected:
  void showEvent(QShowEvent* event) override;

private:
  Banner* banner_;
  QStandardItemModel* rows_;
  Worker reader_;
};

}  // namespace credence::ui
