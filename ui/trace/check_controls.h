#pragma once

#include <QWidget>

#include "ui/common/worker.h"
#include "ui/trace/plots/plot_kinds.h"

class QComboBox;

namespace credence::ui {

/// The variable, the columns and the statistic of a predictive check, as far as its kind takes them.
class CheckControls : public QWidget {
  Q_OBJECT

public:
  CheckControls();

  void setKind(const PlotKind& kind);
  void setSource(PlotSource source);
  /// It takes effect when the columns are known.
  void wish(const CheckChoice& choice);
  [[nodiscard]] CheckChoice choice() const;

signals:
  void changed();

private:
  /// Asks what there is to choose from, once a kind needs it.
  void list();
  void fill();

  const PlotKind* kind_ = plotKinds().data();
  PlotSource source_;
  bool isListed_ = false;
  QStringList variables_;
  QStringList columns_;
  QStringList asked_;  ///< The columns of figures that were opened.
  /// What the user last chose, which lasts while other kinds are shown.
  QHash<QString, QString> wishes_;
  QComboBox* variable_;
  QComboBox* x_;
  QComboBox* by_;
  QComboBox* colour_;
  QComboBox* statistic_;
  Worker lister_;
};

}  // namespace credence::ui
