#pragma once

#include <QHeaderView>

namespace credence::ui {

class DataModel;

/// Heads each column of a table with its name, its type, how much of it is missing, and a small histogram.
class ColumnHeader : public QHeaderView {
public:
  explicit ColumnHeader(const DataModel& rows);

  /// Marks the column whose settings are in view.
  void setCurrent(int column);
  [[nodiscard]] QSize sizeHint() const override;

protected:
  void paintSection(QPainter* painter, const QRect& rect, int column) const override;

private:
  const DataModel& rows_;
  int current_ = 0;
};

}  // namespace credence::ui
