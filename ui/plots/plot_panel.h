#pragma once

#include <QWidget>
#include <memory>

#include "ui/common/worker.h"
#include "ui/plots/figure_edits.h"

class QHBoxLayout;
class QLabel;
class QMenu;
class QPushButton;

namespace credence::ui {

class FigureEditor;
class FileSaver;
class PaperView;
class PlotView;

/// Plots for a page: a sheet that scrolls under its caption and legend, with zooming, hovering and exporting.
/// A sheet with no figures shows its caption in the middle.
class PlotPanel : public QWidget {
  Q_OBJECT

public:
  PlotPanel();

  /// The zoom stays for figures that keep their title and labels, so live data can be shown this way too.
  void setSheet(Sheet sheet);
  /// As it is shown, with the user's edits.
  [[nodiscard]] const Sheet& sheet() const;
  [[nodiscard]] FigureEdits& edits() { return edits_; }
  /// Shows the figure as it will be exported, beside its fields.
  void setEditing(bool isEditing);
  /// Adds one of the page's own buttons, before those that edit and export.
  void addButton(QWidget* button);
  [[nodiscard]] PlotView& view() const { return *view_; }
  /// Adds one of the page's own controls to the row above the plots.
  void addControl(QWidget* control);
  /// Adds a further row of controls below that one.
  void addRow(QWidget* row);

signals:
  /// Positions in the sheet, the figure and the series; `series` is -1 for a cell of a heat map.
  void pointClicked(int figure, int series, qsizetype point);
  void editingChanged(bool isEditing);

private:
  class LegendStrip;

  void showSheet();
  void addExports(QMenu& menu, std::optional<std::size_t> figure);
  void showContextMenu(QPoint point);
  void copy(std::optional<std::size_t> figure);

  std::shared_ptr<const Sheet> plain_;
  FigureEdits edits_;
  PlotView* view_;
  QHBoxLayout* controls_;
  QHBoxLayout* buttons_;
  QHBoxLayout* body_;
  PaperView* paper_;
  FigureEditor* editor_ = nullptr;  ///< Made when it is first wanted.
  QPushButton* edit_;
  QLabel* caption_;
  QLabel* empty_;
  QPushButton* reset_;
  QPushButton* export_;
  LegendStrip* legend_;
  QWidget* scroller_;
  FileSaver* saver_;
  Worker copier_;
};

}  // namespace credence::ui
