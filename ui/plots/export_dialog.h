#pragma once

#include <QDialog>

#include "ui/common/worker.h"
#include "ui/plots/export.h"

class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QSpinBox;

namespace credence::ui {

/// Asks for the size, resolution and colours of a picture, beside a preview. It remembers all but the height.
class ExportDialog : public QDialog {
public:
  ExportDialog(Picture picture, PlotFormat format, QWidget* parent);

  [[nodiscard]] Picture picture() const;
  void accept() override;

private:
  void showSize(QSizeF inches);
  void preview();

  Picture picture_;
  double unitsPerInch_ = 1;
  QDoubleSpinBox* width_;
  QDoubleSpinBox* height_;
  QComboBox* unit_;
  QSpinBox* resolution_;
  QComboBox* colours_;
  QLabel* dots_;
  QLabel* preview_;
  Worker previewer_;
};

}  // namespace credence::ui
