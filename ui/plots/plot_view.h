#pragma once

#include <QWidget>

#include "ui/plots/figure.h"

class QCustomPlot;
class QCPTextElement;

namespace credence::ui {

/// Shows one figure. Drawing waits until the plot is on screen, so plots out of sight cost nothing.
class PlotView : public QWidget {
public:
  PlotView();

  void setFigure(Figure figure);
  [[nodiscard]] const Figure& figure() const { return figure_; }

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void changeEvent(QEvent* event) override;

private:
  void redraw();

  Figure figure_;
  QCustomPlot* plot_;
  QCPTextElement* title_;
  QCPTextElement* note_;
  bool isDrawn_ = false;
};

}  // namespace credence::ui
