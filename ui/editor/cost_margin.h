#pragma once

#include <QTextCursor>
#include <QWidget>
#include <vector>

class QPlainTextEdit;

namespace credence::ui {

/// The strip beside an editor that shows each line's share of the time. Hidden while there are none.
class CostMargin : public QWidget {
public:
  struct Cost {
    int line = 0;  ///< From 1.
    double share = 0;
    QString toolTip;
  };

  explicit CostMargin(QPlainTextEdit& editor);

  /// They follow their lines through later edits, which also turn them grey.
  void setCosts(const std::vector<Cost>& costs);
  /// With the lines that they are at now.
  [[nodiscard]] std::vector<Cost> costs() const;
  [[nodiscard]] bool isStale() const;

protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;

private:
  [[nodiscard]] QRect areaOf(const QTextCursor& place) const;

  QPlainTextEdit& editor_;
  std::vector<std::pair<QTextCursor, Cost>> marks_;
  QString measuredText_;
};

}  // namespace credence::ui
