#pragma once

// The profilers' tables. They have tens of rows and never change, so plain items hold them.

#include <QTableView>
#include <functional>

#include "core/profile/distribution_profile.h"
#include "ui/theme/theme.h"

class QStandardItemModel;

namespace credence::ui {

class ResultTable : public QWidget {
public:
  struct Cell {
    QString text;
    QString toolTip{};
    QString remark{};  ///< Set apart after the text, in the colour of `tone`.
    Tone tone = Tone::Quiet;
  };
  static constexpr int remarkRole = Qt::UserRole;

  /// Columns from `firstNumber` to `lastNumber` are aligned to the right, and `stretched` takes spare width.
  ResultTable(const char* name, const QString& description, int firstNumber, int lastNumber, int stretched);
  void present(const QStringList& headings, const std::vector<std::vector<Cell>>& rows);
  /// For a click on a row, or Enter.
  void onChosen(const std::function<void(const QModelIndex&)>& respond);
  [[nodiscard]] QTableView* view() const { return view_; }

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void fitColumns();

  QStandardItemModel* items_;
  QTableView* view_;
  int firstNumber_;
  int lastNumber_;
  int stretched_;
};

/// A row per distribution, with SAMPLE and LOG_PROB for each size. `baseline` may be null.
void presentTimes(ResultTable& table, const profile::DistributionProfile& profile,
                  const profile::DistributionProfile* baseline);
/// The stages of one distribution at each size, the largest first.
void presentStages(ResultTable& table, const profile::DistributionProfile& profile,
                   const std::string& distribution);

}  // namespace credence::ui
