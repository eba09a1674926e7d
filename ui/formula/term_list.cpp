#include "ui/formula/term_list.h"

#include <QHeaderView>
#include <QKeyEvent>

#include "ui/common/text.h"
#include "ui/formula/table_facts.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

/// With more predictors, only the pairs that the formula has are listed.
constexpr std::size_t mostPaired = 8;

}  // namespace

TermList::TermList() {
  setObjectName("terms");
  setAccessibleName(tr("Predictors and groups"));
  setColumnCount(2);
  setHeaderHidden(true);
  setRootIsDecorated(false);
  setSelectionMode(NoSelection);
  setStyleSheet(
      "QTreeView::item { padding: 3px 0; border: none; } QTreeView::item:focus { text-decoration: underline; "
      "}");
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(0, QHeaderView::Stretch);
  header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
  connect(this, &QTreeWidget::clicked, this, [this](const QModelIndex& index) { toggle(index.row()); });
}

void TermList::present(const TableFacts& table, const formula::Picks& picks) {
  lines_ = {{tr("Predictors")}};
  std::vector<std::string> chosen;
  for (const TableFacts::Column& column : table.columns) {
    if (column.name == picks.outcome || column.name == picks.trials) continue;
    const bool isIn = picks.predictors.contains(column.name);
    if (isIn) chosen.push_back(column.name);
    lines_.push_back(
        {fromUtf8(column.name), column.kind, isIn, [isIn, name = column.name](std::string_view text) {
           return formula::withTerm(text, {name}, !isIn);
         }});
  }
  addPairs(chosen, picks);
  addGroups(table, chosen, picks);

  // Items are reused, so that the list keeps its place.
  while (topLevelItemCount() > std::ssize(lines_)) delete topLevelItem(topLevelItemCount() - 1);
  for (int row = 0; const Line& line : lines_) {
    QTreeWidgetItem* item = row < topLevelItemCount() ? topLevelItem(row) : new QTreeWidgetItem(this);
    QFont strong = font();
    strong.setWeight(QFont::DemiBold);
    item->setFlags(Qt::ItemIsEnabled);
    item->setFirstColumnSpanned(line.detail.isEmpty());
    item->setText(0, line.text);
    item->setToolTip(0, plainToolTip(line.text));
    item->setText(1, line.detail);
    item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    item->setForeground(1, theme().faint);
    item->setData(0, Qt::CheckStateRole,
                  line.toggle ? QVariant(line.isTicked ? Qt::Checked : Qt::Unchecked) : QVariant());
    item->setData(0, Qt::FontRole, line.toggle ? QVariant() : strong);
    item->setData(0, Qt::ForegroundRole, line.toggle ? QVariant() : theme().muted);
    item->setData(0, Qt::TextAlignmentRole, (line.toggle ? Qt::AlignVCenter : Qt::AlignBottom));
    item->setData(0, Qt::SizeHintRole, line.toggle ? QVariant() : QSize(0, 2 * fontMetrics().height()));
    ++row;
  }
}

void TermList::addPairs(const std::vector<std::string>& chosen, const formula::Picks& picks) {
  if (chosen.size() > 1) lines_.push_back({tr("Interactions")});
  for (std::size_t second = 1; second < chosen.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const formula::Names pair{chosen[first], chosen[second]};
      const bool isIn = picks.pairs.contains(pair);
      if (!isIn && chosen.size() > mostPaired) continue;
      lines_.push_back(
          {fromUtf8(chosen[first] + " × " + chosen[second]), {}, isIn, [isIn, pair](std::string_view text) {
             return formula::withTerm(text, pair, !isIn);
           }});
    }
  }
}

void TermList::addGroups(const TableFacts& table, const std::vector<std::string>& chosen,
                         const formula::Picks& picks) {
  lines_.push_back({tr("Groups (random effects)")});
  for (const TableFacts::Column& column : table.columns) {
    const std::string& group = column.name;
    const bool isIn = picks.groups.contains(group);
    if (!isIn && (!column.mayGroup || group == picks.outcome || group == picks.trials ||
                  picks.predictors.contains(group)))
      continue;
    lines_.push_back({tr("Each %1").arg(fromUtf8(group)), {}, isIn, [isIn, group](std::string_view text) {
                        return formula::withGroup(text, group, !isIn);
                      }});
    for (const std::string& slope : chosen) {
      if (!isIn || slope == group) continue;
      const bool varies = picks.groups.at(group).contains(slope);
      lines_.push_back(
          {tr("… has its own effect of %1").arg(fromUtf8(slope)), {}, varies, [=](std::string_view text) {
             return formula::withSlope(text, group, slope, !varies);
           }});
    }
  }
  if (!lines_.back().toggle) lines_.pop_back();
}

void TermList::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space || event->key() == Qt::Key_Return) return toggle(currentIndex().row());
  QTreeWidget::keyPressEvent(event);
}

void TermList::toggle(int row) {
  // A copy, since the receiver presents new lines.
  if (const FormulaEdit edit = row < 0 ? nullptr : lines_.at(static_cast<std::size_t>(row)).toggle)
    emit edited(edit);
}

}  // namespace credence::ui
