#pragma once

#include <QWidget>

#include "core/formula/formula.h"
#include "ui/formula/term_list.h"

class QComboBox;
class QFormLayout;
class QLabel;

namespace credence::ui {

/// The outcome, with its family, its link and its trials.
class OutcomeForm : public QWidget {
  Q_OBJECT

public:
  OutcomeForm();

  void setTable(const TableFacts& table);
  void present(const TableFacts& table, const formula::Picks& picks, const formula::Request& request);

signals:
  void edited(const credence::ui::FormulaEdit& edit);
  /// `link` is empty for the family's first.
  void familyChosen(const std::string& family, const std::string& link);

private:
  QFormLayout* form_;
  QComboBox* outcome_;
  QComboBox* family_;
  QLabel* reason_;
  QComboBox* link_;
  QComboBox* trials_;
};

}  // namespace credence::ui
