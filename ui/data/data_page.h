#pragma once

#include <QDateTime>

#include "ui/common/page.h"
#include "ui/common/worker.h"
#include "ui/data/data_model.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QTableView;

namespace credence::ui {

class Banner;
class ColumnHeader;
class ColumnPanel;

/// A data file as Credence reads it: a table to sort, filter and set up, or the shapes and first values of
/// its variables.
class DataPage : public Page {
public:
  explicit DataPage(const QString& path);

  /// With the sheet that is in view.
  [[nodiscard]] run::BoundFile file() const;

  [[nodiscard]] bool can(Command command) const override;
  void perform(Command command) override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  /// What a worker hands back.
  struct Reading {
    DataView view{};
    std::vector<std::string> sheets{};  ///< Those to ask about, in place of a file.
    QString filterProblem{};
  };

  /// Puts a button in the page's head, where it shows while a table does.
  void addTableAction(QWidget* button);
  /// Chooses the rows, after reading the file unless that is `known`.
  void load(const DataView& known = {.file = nullptr});
  void present(Reading reading);
  void presentNotes(const run::DataFile& file);
  void selectColumn(int column);
  void keep(const array::ColumnSettings& settings);

  QLabel* summary_;
  QComboBox* sheets_;
  QLineEdit* filter_;
  QWidget* tableActions_;
  Banner* banner_;
  DataModel* rows_;
  ColumnHeader* header_;
  QTableView* table_;
  ColumnPanel* panel_;
  std::string sheet_;
  int column_ = 0;
  bool isCurrent_ = false;  ///< The file in view is what reading it again would give.
  QList<QDateTime> shownVersion_;
  Worker reader_;
};

}  // namespace credence::ui
