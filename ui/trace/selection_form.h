#pragma once

#include <QFrame>

#include "core/stats/intervals.h"
#include "core/trace/request.h"

class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QPushButton;
class QSpinBox;

namespace credence::ui {

/// Which draws the page looks at, and which interval it reports.
struct DrawChoice {
  std::string group{trace::posteriorGroup};
  trace::Selection selection{};  ///< With no patterns.
  stats::IntervalChoice interval{};
};

/// Controls for the group, the chains, burn-in, thinning and the interval.
class SelectionForm : public QFrame {
  Q_OBJECT

public:
  SelectionForm();

  void setTrace(const trace::Trace& trace);
  void setBurn(std::size_t draws);
  /// Of the posterior. Chains that the trace lacks are passed over.
  void setChoice(const trace::DrawRequest& draws, stats::IntervalChoice interval);
  [[nodiscard]] DrawChoice choice() const;
  [[nodiscard]] trace::DrawRequest request() const;

signals:
  void changed();

private:
  void showChains();
  void useChains(std::vector<std::size_t> chains);

  std::vector<std::int64_t> chainIds_;
  std::vector<std::size_t> chosen_;  ///< Empty for all.
  QFormLayout* form_;
  QComboBox* group_;
  QPushButton* chains_;
  QSpinBox* burn_;
  QSpinBox* thin_;
  QComboBox* kind_;
  QDoubleSpinBox* level_;
};

}  // namespace credence::ui
