#pragma once

#include <vector>

#include "ui/common/page.h"

class QGridLayout;

namespace credence::ui {

/// The first page: ways to begin, and the examples.
class WelcomePage : public Page {
  Q_OBJECT

public:
  /// Each action becomes a button.
  explicit WelcomePage(const QList<QAction*>& beginnings);

  [[nodiscard]] QString title() const override;

signals:
  void exampleChosen(const QString& name);

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  QGridLayout* grid_;
  std::vector<QWidget*> cards_;
  int columns_ = 0;
};

}  // namespace credence::ui
