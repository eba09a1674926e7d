#pragma once

#include <QFrame>

#include "ui/plots/figure_edits.h"

class QDoubleSpinBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QStandardItemModel;
class QTableView;

namespace credence::ui {

/// The fields of a figure's style, and the names of what it shows.
class FigureEditor : public QFrame {
  Q_OBJECT

public:
  explicit FigureEditor(FigureEdits& edits);

  /// Before any styling. Its texts are offered for renaming, and stand in empty fields.
  void setSheet(const Sheet& sheet);

public slots:
  void undo() { edits_.history().undo(); }
  void redo() { edits_.history().redo(); }

private:
  template <class T>
  using Field = std::function<T&(FigureStyle&)>;

  void addHeading(const QString& text);
  QLineEdit* addAxis(const QString& title, const QString& name, formats::AxisStyle FigureStyle::*axis);
  void addNames();
  void addSize();
  void addFinish();
  void moveQuantity(int step);
  void showNames();

  /// Shows the field in the control now and after each change, and returns what sets it.
  template <class T>
  std::function<void(T)> bind(QWidget* control, Field<T> field, std::function<void(const T&)> show);
  /// `read` gives nothing for a text that is no value.
  template <class T>
  QLineEdit* makeField(const QString& name, const Field<T>& field, std::optional<T> (*read)(const QString&),
                       QString (*write)(const T&));
  QWidget* makeSwitch(const QString& name, const QString& text, const Field<bool>& field);
  QDoubleSpinBox* makeNumber(const QString& name, const Field<double>& field, double unit, double least,
                             double most, const QString& suffix);
  template <class Enum>
  QWidget* makeChoice(const QString& name, Enum FigureStyle::*field, const QStringList& titles);

  FigureEdits& edits_;
  QStringList quantities_;
  QStringList labels_;
  QFormLayout* form_;
  QLabel* mistake_;
  QLineEdit* xLabel_ = nullptr;
  QLineEdit* yLabel_ = nullptr;
  QStandardItemModel* names_;
  QTableView* table_;
};

}  // namespace credence::ui
