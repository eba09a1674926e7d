#include "ui/profile/profile_tables.h"

#include <QEvent>
#include <QHeaderView>
#include <QPainter>
#include <QStandardItemModel>
#include <QStyledItemDelegate>

#include "core/profile/notation.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

using Cell = ResultTable::Cell;
constexpr int toneRole = ResultTable::remarkRole + 1;
constexpr int remarkWidthRole = ResultTable::remarkRole + 2;

/// Keeps the same room for every remark, so that the numbers before them line up.
class RemarkDelegate : public QStyledItemDelegate {
public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem blank = option;
    initStyleOption(&blank, index);
    const QString text = std::exchange(blank.text, {});
    option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &blank, painter, option.widget);
    const QRect area = option.rect.adjusted(gap, 0, -gap, 0);
    const QRect own = area.adjusted(0, 0, -index.data(remarkWidthRole).toInt(), 0);
    painter->setPen(theme().text);
    painter->drawText(own, static_cast<int>(blank.displayAlignment),
                      option.fontMetrics.elidedText(text, Qt::ElideRight, own.width() + 1));
    painter->setPen(colourOf(static_cast<Tone>(index.data(toneRole).toInt())));
    painter->drawText(area, Qt::AlignRight | Qt::AlignVCenter,
                      index.data(ResultTable::remarkRole).toString());
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {option.fontMetrics.horizontalAdvance(index.data().toString()) +
                index.data(remarkWidthRole).toInt() + 3 * gap,
            option.fontMetrics.height() + gap};
  }
};

QString seconds(double value) {
  return fromUtf8(profile::formatSeconds(value));
}

Cell cellOf(const profile::Row* row, profile::Task task, const profile::DistributionProfile* baseline) {
  if (row == nullptr) return {};
  const profile::Timing& timing = row->of(task);
  Cell cell{seconds(timing.least),
            QObject::tr("Least %1, median %2, most %3\n%4 per value")
                .arg(seconds(timing.least), seconds(timing.median), seconds(timing.most),
                     seconds(timing.least / static_cast<double>(row->values)))};
  if (baseline == nullptr) {
    cell.remark = fromUtf8(profile::formatSpread(timing.spread()));
  } else if (const std::optional<double> ratio = profile::speedUp(*row, task, *baseline)) {
    cell.remark = fromUtf8(profile::formatSpeedUp(*ratio));
    cell.toolTip += QObject::tr("\nBaseline: %1").arg(seconds(timing.least * *ratio));
    // A change within the runs' own scatter gets no colour.
    const double noise = std::max(1.05, timing.median / timing.least);
    cell.tone = *ratio > noise ? Tone::Good : *ratio < 1 / noise ? Tone::Error : Tone::Quiet;
  }
  return cell;
}

QString explain(const QString& heading) {
  const QHash<QString, QString> meanings{
      {"SAMPLE", QObject::tr("The time to draw a batch of this size: the least of the repeats.")},
      {"LOG_PROB",
       QObject::tr("The time for the log density of each value of that batch: the least of the repeats.")},
      {QObject::tr("Calls"), QObject::tr("How often the stage was entered.")},
      {QObject::tr("Own time"), QObject::tr("The time in this stage, without the stages inside it.")},
      {QObject::tr("Cumulative"), QObject::tr("The time in this stage and the stages inside it.")},
      {QObject::tr("Share"), QObject::tr("Its part of the whole time.")},
      {QObject::tr("Time"), QObject::tr("What it costs in one gradient.")},
      {QObject::tr("Vectorised"), QObject::tr("Whether the loop runs on many rows at once.")}};
  return meanings.value(heading.section('\n', 0, 0));
}

}  // namespace

ResultTable::ResultTable(const char* name, const QString& description, int firstNumber, int lastNumber,
                         int stretched)
    : items_(new QStandardItemModel(this)),
      view_(makeTable(items_, name)),
      firstNumber_(firstNumber),
      lastNumber_(lastNumber),
      stretched_(stretched) {
  makeColumn(this)->addWidget(view_);
  view_->setAccessibleName(description);
  view_->viewport()->installEventFilter(this);
  view_->setItemDelegate(new RemarkDelegate(this));
  view_->horizontalHeader()->setStyleSheet(QString("QHeaderView::section { padding: 6px %1px; }").arg(gap));
}

void ResultTable::onChosen(const std::function<void(const QModelIndex&)>& respond) {
  connect(view_, &QTableView::clicked, this, respond);
  connect(view_, &QTableView::activated, this, respond);
}

void ResultTable::present(const QStringList& headings, const std::vector<std::vector<Cell>>& rows) {
  const auto alignmentOf = [this](qsizetype column) {
    return Qt::AlignVCenter |
           (column >= firstNumber_ && column <= lastNumber_ ? Qt::AlignRight : Qt::AlignLeft);
  };
  items_->clear();
  items_->setHorizontalHeaderLabels(headings);
  for (int column = 0; column < headings.size(); ++column) {
    items_->horizontalHeaderItem(column)->setTextAlignment(alignmentOf(column));
    items_->horizontalHeaderItem(column)->setToolTip(plainToolTip(explain(headings[column])));
  }
  std::vector<int> remarkWidths(static_cast<std::size_t>(headings.size()));
  for (const std::vector<Cell>& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (!row[k].remark.isEmpty())
        remarkWidths[k] = std::max(remarkWidths[k], fontMetrics().horizontalAdvance(row[k].remark) + gap);
    }
  }
  for (const std::vector<Cell>& row : rows) {
    QList<QStandardItem*> items;
    for (const Cell& cell : row) {
      auto* item = new QStandardItem(cell.text);
      item->setTextAlignment(alignmentOf(items.size()));
      item->setToolTip(plainToolTip(cell.toolTip));
      item->setData(cell.remark, remarkRole);
      item->setData(static_cast<int>(cell.tone), toneRole);
      item->setData(remarkWidths[static_cast<std::size_t>(items.size())], remarkWidthRole);
      items << item;
    }
    items_->appendRow(items);
  }
  fitColumns();
}

bool ResultTable::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize) fitColumns();
  return false;
}

void ResultTable::fitColumns() {
  if (stretched_ >= items_->columnCount()) return;
  view_->resizeColumnsToContents();
  constexpr int leastWidth = 150;
  const int spare = view_->viewport()->width() - view_->horizontalHeader()->length();
  view_->setColumnWidth(stretched_, std::max(leastWidth, view_->columnWidth(stretched_) + spare));
  if (view_->wordWrap()) view_->resizeRowsToContents();
}

void presentTimes(ResultTable& table, const profile::DistributionProfile& profile,
                  const profile::DistributionProfile* baseline) {
  const std::vector<std::size_t> sizes = profile.batchSizes();
  QStringList headings{QObject::tr("Distribution")};
  for (const std::size_t size : sizes)
    headings << "SAMPLE\n" + formatCount(size) << "LOG_PROB\n" + formatCount(size);
  std::vector<std::vector<Cell>> rows;
  for (const std::string& name : profile.distributions()) {
    std::vector<Cell>& cells = rows.emplace_back(1, Cell{fromUtf8(name)});
    for (const std::size_t size : sizes) {
      const profile::Row* row = profile.find(name, size);
      if (row != nullptr) cells[0].toolTip = fromUtf8(row->parameters);
      for (const profile::Task task : profile::tasks) cells.push_back(cellOf(row, task, baseline));
    }
  }
  table.present(headings, rows);
}

void presentStages(ResultTable& table, const profile::DistributionProfile& profile,
                   const std::string& distribution) {
  std::vector<std::size_t> sizes = profile.batchSizes();
  std::ranges::sort(sizes, std::greater());
  std::vector<std::vector<Cell>> rows;
  for (const std::size_t size : sizes) {
    const profile::Row* row = profile.find(distribution, size);
    if (row == nullptr) continue;
    for (const profile::Timing& timing : row->timings) {
      for (const StageTime& stage : timing.stages) {
        const double total = timing.stages.front().cumulativeSeconds;
        rows.push_back({{QString(static_cast<qsizetype>(4 * stage.depth), ' ') + fromUtf8(stage.name)},
                        {stage.depth == 0 ? formatCount(size) : QString()},
                        {formatCount(stage.calls)},
                        {seconds(stage.ownSeconds),
                         {},
                         fromUtf8(profile::formatShare(total > 0 ? stage.ownSeconds / total : 0))},
                        {seconds(stage.cumulativeSeconds)}});
      }
    }
  }
  table.present({QObject::tr("Stages of %1").arg(fromUtf8(distribution)), QObject::tr("Batch size"),
                 QObject::tr("Calls"), QObject::tr("Own time"), QObject::tr("Cumulative")},
                rows);
}

}  // namespace credence::ui
