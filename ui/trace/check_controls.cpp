#include "ui/trace/check_controls.h"

#include <QAbstractItemView>
#include <QComboBox>

#include "core/stats/test_statistics.h"
#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/trace/plots/checked_variable.h"

namespace credence::ui {

CheckControls::CheckControls()
    : variable_(makeComboBox()),
      x_(makeComboBox()),
      by_(makeComboBox()),
      colour_(makeComboBox()),
      statistic_(makeComboBox()) {
  setManualPage(*this, "guide/checking.md");
  QHBoxLayout* row = makeRow(this);
  for (const auto& [box, name, purpose] : {std::tuple(variable_, "checkVariable", tr("Observed variable")),
                                           {x_, "checkX", tr("Column along the x axis")},
                                           {statistic_, "checkStatistic", tr("Test statistic")},
                                           {by_, "checkBy", tr("Column that splits the plot into panels")},
                                           {colour_, "checkColour", tr("Column that gives the colours")}}) {
    box->setObjectName(name);
    box->setAccessibleName(purpose);
    box->setToolTip(purpose);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    box->setMaximumWidth(220);
    row->addWidget(box);
    connect(box, &QComboBox::currentIndexChanged, this, [this, changing = box] {
      wishes_[changing->objectName()] = changing->currentData().toString();
      emit changed();
    });
  }
  row->addStretch(1);
  fill();
}

void CheckControls::setKind(const PlotKind& kind) {
  kind_ = &kind;
  fill();
  list();
}

void CheckControls::setSource(PlotSource source) {
  const auto observedIn = [](const PlotSource& one) {
    return one.fit ? std::optional(one.fit->observed()) : std::nullopt;
  };
  // A run that grows keeps its columns.
  if (observedIn(source) != observedIn(source_) || source.dataFile != source_.dataFile ||
      (!source.fit && source.trace != source_.trace))
    isListed_ = false;
  source_ = std::move(source);
  list();
}

void CheckControls::wish(const CheckChoice& choice) {
  for (const auto& [box, value] :
       {std::pair(variable_, choice.variable),
        {x_, choice.x},
        {by_, choice.by},
        {colour_, choice.colour},
        {statistic_, choice.statistic != nullptr ? fromUtf8(choice.statistic->id) : QString()}}) {
    wishes_[box->objectName()] = value;
    // A column may go by a name that is not listed, or be missing, which the plot then says.
    if (box != variable_ && box != statistic_ && !value.isEmpty()) asked_ << value;
  }
  fill();
}

CheckChoice CheckControls::choice() const {
  const auto of = [](const QComboBox* box) { return box->currentData().toString(); };
  return {of(variable_), of(x_), of(by_), of(colour_),
          stats::findTestStatistic(of(statistic_).toStdString())};
}

void CheckControls::list() {
  if (isListed_ || !kind_->takes(PlotKind::Groups) || !source_.trace || source_.isPreview) return;
  isListed_ = true;
  const auto take = [this](const std::pair<QStringList, QStringList>& lists) {
    const CheckChoice before = choice();
    std::tie(variables_, columns_) = lists;
    fill();
    if (choice() != before) emit changed();
  };
  lister_.start(
      [source = source_](const std::stop_token& stop) {
        const analysis::Checks checks = checksOf(source, stop);
        QStringList variables;
        QStringList columns;
        for (const std::string& name : checks.names()) {
          variables << fromUtf8(name);
          for (const std::string& column : checks.columnNames(name)) columns << fromUtf8(column);
        }
        columns.removeDuplicates();
        return std::pair(variables, columns);
      },
      // The plot tells what went wrong.
      take, [take](const QString& /*message*/) { take({}); });
}

void CheckControls::fill() {
  const auto offer = [this](QComboBox* box, bool isTaken, const QString& none, const QString& form,
                            const QStringList& values) {
    const QSignalBlocker blocker(box);
    box->clear();
    box->setVisible(isTaken && !values.isEmpty());
    if (!isTaken) return;
    if (!none.isEmpty()) box->addItem(none);
    for (const QString& value : values) box->addItem(form.arg(value), value);
    box->setCurrentIndex(std::max(0, box->findData(wishes_.value(box->objectName()))));
    box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 2 * margin);
  };
  const auto takes = [this](PlotKind::Option option) { return kind_->takes(option); };
  QStringList columns = columns_ + asked_;
  columns.removeDuplicates();
  QStringList statistics;
  for (const stats::TestStatistic& statistic : stats::testStatistics()) statistics << fromUtf8(statistic.id);
  offer(variable_, takes(PlotKind::Groups) && variables_.size() > 1, tr("All observed"), "%1", variables_);
  const QString noX = takes(PlotKind::Terms) ? tr("Each predictor") : tr("Against no column");
  offer(x_, takes(PlotKind::X), takes(PlotKind::Colours) ? QString() : noX, tr("Against %1"), columns);
  offer(by_, takes(PlotKind::Groups), takes(PlotKind::Terms) ? tr("Not split") : tr("One panel"),
        takes(PlotKind::Terms) ? tr("By %1") : tr("Panels by %1"), columns);
  offer(colour_, takes(PlotKind::Colours), tr("One colour"), tr("Colours by %1"), columns);
  offer(statistic_, takes(PlotKind::Statistic), tr("Usual statistics"), "%1", statistics);
}

}  // namespace credence::ui
