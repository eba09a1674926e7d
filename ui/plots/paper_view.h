#pragma once

#include <QWidget>

#include "ui/plots/export.h"

namespace credence::ui {

/// A picture as it will be exported, as large as there is room for.
class PaperView : public QWidget {
public:
  PaperView();

  void setPicture(Picture picture);

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  Picture picture_;
  QImage drawn_;
};

}  // namespace credence::ui
