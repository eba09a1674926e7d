#pragma once

#include <QFrame>

#include "core/array/table_view.h"

class QComboBox;
class QLabel;
class QListWidget;
class QPushButton;

namespace credence::ui {

/// Describes one column, and lets the user set its type, the order of its levels and its reference level.
class ColumnPanel : public QFrame {
  Q_OBJECT

public:
  ColumnPanel();

  /// `own` is what the user has set so far.
  void present(const array::Column& column, const array::ColumnProfile& profile,
               const array::ColumnSettings& own);

signals:
  void chosen(const array::ColumnSettings& settings);

private:
  void chooseType();
  void moveLevel(int by);
  void chooseOrder();

  QLabel* name_;
  QLabel* facts_;
  QComboBox* type_;
  QWidget* levelFields_;
  QListWidget* levels_;
  QWidget* referenceFields_;
  QComboBox* reference_;
  QPushButton* reset_;
  array::ColumnSettings own_;
};

}  // namespace credence::ui
