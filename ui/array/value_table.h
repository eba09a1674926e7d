#pragma once

#include <QWidget>
#include <algorithm>

#include "core/array/dataset.h"

class QKeyEvent;
class QScrollBar;
class QTableView;
class QWheelEvent;

namespace credence::ui {

class ValueModel;

/// A table that scrolls through a dataset of any size, by moving the model's window under a view that stands
/// still.
class ValueTable : public QWidget {
public:
  ValueTable();

  /// Keeps its place if the shape stays the same.
  void setDataset(const array::DatasetPtr& dataset);
  /// Brings this cell into sight and makes it the current one.
  void goTo(std::size_t row, std::size_t column);
  [[nodiscard]] ValueModel& model() const { return *model_; }

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  /// One direction of scrolling. A scroll bar counts in `int`, so one of its steps may be many positions.
  struct Track {
    QScrollBar* bar = nullptr;
    std::size_t size = 0;
    std::size_t first = 0;
    std::size_t inSight = 1;
    int wheelRest = 0;

    [[nodiscard]] std::size_t last() const { return size - std::min(size, inSight); }
    [[nodiscard]] std::size_t stride() const;
    void move(std::ptrdiff_t steps);
    void reveal(std::size_t position);
    void updateBar();
  };

  void refresh();
  void turnWheel(const QWheelEvent& event);
  bool pressKey(const QKeyEvent& event);
  void copySelection() const;

  ValueModel* model_;
  QTableView* view_;
  Track down_;
  Track across_;
};

}  // namespace credence::ui
