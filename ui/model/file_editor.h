#pragma once

#include <QWidget>

#include "ui/model/data_report.h"

class QComboBox;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace credence::ui {

/// Says how one data file is to be read, where the file itself leaves that in doubt.
class FileEditor : public QWidget {
  Q_OBJECT

public:
  FileEditor();

  void present(const FileReport& report);

signals:
  void chosen(const run::BoundFile& before, const run::BoundFile& file);
  void anotherSheetRequested(const run::BoundFile& file);
  void viewRequested(const QString& path);
  void removeRequested(const run::BoundFile& file);

private:
  void commit();

  FileReport report_;
  QWidget* tableFields_;
  QComboBox* sheet_;
  QComboBox* decimalMark_;
  QSpinBox* headerRow_;
  QLineEdit* missing_;
  QComboBox* encoding_;
  QComboBox* summaryRows_;
  QComboBox* key_;
  QPushButton* another_;
};

}  // namespace credence::ui
