#pragma once

#include <QTreeWidget>
#include <functional>
#include <memory>

#include "core/formula/picks.h"

namespace credence::ui {

struct TableFacts;

/// A change to the outcome's formula.
using FormulaEdit = std::function<std::string(std::string_view formula)>;

/// A table's columns, to tick as predictors, interactions, groups and slopes.
class TermList : public QTreeWidget {
  Q_OBJECT

public:
  TermList();

  void present(const TableFacts& table, const formula::Picks& picks);

signals:
  void edited(const credence::ui::FormulaEdit& edit);

protected:
  void keyPressEvent(QKeyEvent* event) override;

private:
  struct Line {
    QString text{};
    QString detail{};
    bool isTicked = false;
    FormulaEdit toggle{};  ///< None for a heading.
  };

  void addPairs(const std::vector<std::string>& chosen, const formula::Picks& picks);
  void addGroups(const TableFacts& table, const std::vector<std::string>& chosen,
                 const formula::Picks& picks);
  void toggle(int row);

  std::vector<Line> lines_;
};

}  // namespace credence::ui
