#include "ui/trace/trace_tables.h"

#include <QAction>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QStackedWidget>
#include <QStandardItemModel>
#include <QTabBar>
#include <QTableView>
#include <algorithm>

#include "ui/common/fill_button.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/highlighter.h"
#include "ui/theme/theme.h"
#include "ui/trace/draws_model.h"
#include "ui/trace/summary_model.h"
#include "ui/trace/summary_table.h"

namespace credence::ui {
namespace {

/// One more than any plot shows.
constexpr std::size_t mostPicked = 20'001;

class ProgramView : public QPlainTextEdit {
public:
  ProgramView() : highlighter_(new Highlighter(document())) {
    setObjectName("program");
    setAccessibleName(tr("Program"));
    setReadOnly(true);
    setFont(codeFont());
    setLineWrapMode(NoWrap);
    setPlaceholderText(tr("The trace does not hold its program."));
  }

protected:
  void changeEvent(QEvent* event) override {
    if (event->type() == QEvent::PaletteChange) highlighter_->rehighlight();
    QPlainTextEdit::changeEvent(event);
  }

private:
  Highlighter* highlighter_;
};

}  // namespace

TraceTables::TraceTables()
    : rows_(new SummaryModel(this)),
      summary_(makeSummaryTable(rows_)),
      draws_(new DrawsModel(this)),
      drawsTable_(makeTable(draws_, "drawsTable")),
      settings_(new QStandardItemModel(0, 2, this)),
      program_(new ProgramView),
      tabs_(new QTabBar),
      pages_(new QStackedWidget) {
  drawsTable_->setAccessibleName(tr("Draws"));
  QTableView* settings = makeTable(settings_, "facts");
  settings->setAccessibleName(tr("Settings"));
  settings->horizontalHeader()->hide();
  settings->horizontalHeader()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
  settings->horizontalHeader()->setStretchLastSection(true);
  settings->setStyleSheet("QTableView { padding-left: 13px; }");
  QSplitter* details = makeSplitter(Qt::Horizontal, {settings, program_});
  details->setSizes({1000, 1200});

  tabs_->setObjectName("tables");
  tabs_->setProperty("role", "inner");
  tabs_->setExpanding(false);
  addTab(tr("Summary"), summary_);
  addTab(tr("Draws"), drawsTable_);
  addTab(tr("Program and settings"), details);
  QVBoxLayout* column = makeColumn(this);
  QToolButton* fill = makeFillButton("fillWithTables", tr("Fill the page with the tables"));
  connect(fill, &QToolButton::toggled, this, &TraceTables::fillChanged);
  QHBoxLayout* head = makeRow(nullptr);
  head->setContentsMargins(0, 0, gap, 0);
  head->addWidget(tabs_, 1);
  head->addWidget(fill);
  column->addLayout(head);
  column->addWidget(pages_, 1);
  setFocusProxy(summary_);
  addAction({}, Qt::Key_Escape, summary_, &QTableView::clearSelection);

  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) {
    pages_->setCurrentIndex(index);
    showDraws();
  });
  connect(summary_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &TraceTables::pickChanged);
  connect(rows_, &QAbstractItemModel::layoutChanged, this, &TraceTables::sortChanged);
  connect(draws_, &DrawsModel::failed, this, &TraceTables::failed);
}

void TraceTables::addTab(const QString& title, QWidget* page) {
  tabs_->addTab(title);
  pages_->addWidget(page);
}

void TraceTables::setSummary(std::shared_ptr<const stats::Summary> summary) {
  const bool hadPick = summary_->selectionModel()->hasSelection();
  rows_->setSummary(std::move(summary));
  if (hadPick && !summary_->selectionModel()->hasSelection()) emit pickChanged();
}

void TraceTables::setFilter(const QuantityFilter& filter) {
  rows_->setFilter(filter);
}

void TraceTables::setDraws(PlotSource source, QuantityFilter filter) {
  waitingDraws_.emplace(std::move(source), std::move(filter));
  showDraws();
}

void TraceTables::showDraws() {
  if (!waitingDraws_ || pages_->currentWidget() != drawsTable_) return;
  draws_->show(waitingDraws_->first, waitingDraws_->second);
  waitingDraws_.reset();
  // Columns past these take the width of the widest.
  constexpr int mostMeasured = 1000;
  constexpr int widest = 320;
  const int least = fontMetrics().horizontalAdvance("-0.000000000") + gap;
  int usual = least;
  std::vector<int> widths;
  for (int column = DrawsModel::leadingColumns; column < std::min(draws_->columnCount(), mostMeasured);
       ++column) {
    widths.push_back(
        std::clamp(drawsTable_->horizontalHeader()->sectionSizeHint(column) + margin, least, widest));
    usual = std::max(usual, widths.back());
  }
  drawsTable_->horizontalHeader()->setDefaultSectionSize(usual);
  widths.insert(widths.begin(), DrawsModel::leadingColumns,
                fontMetrics().horizontalAdvance("0,000,000") + gap);
  for (std::size_t column = 0; column < widths.size(); ++column)
    drawsTable_->setColumnWidth(static_cast<int>(column), widths[column]);
}

void TraceTables::setFacts(TraceFacts facts) {
  if (facts == facts_) return;
  if (facts.program != facts_.program) program_->setPlainText(facts.program);
  facts_ = std::move(facts);
  settings_->setRowCount(static_cast<int>(facts_.settings.size()));
  for (int row = 0; row < settings_->rowCount(); ++row) {
    const auto& [name, value] = facts_.settings[row];
    settings_->setData(settings_->index(row, 0), name);
    settings_->setData(settings_->index(row, 1), value.simplified());
    settings_->setData(settings_->index(row, 0), plainToolTip(explainFact(name)), Qt::ToolTipRole);
    settings_->setData(settings_->index(row, 1), plainToolTip((value + '\n' + explainFact(name)).trimmed()),
                       Qt::ToolTipRole);
  }
}

stats::Summary TraceTables::shownSummary() const {
  return rows_->shown();
}

void TraceTables::setNames(formats::Names names) {
  rows_->setNames(std::move(names));
}

std::vector<Element> TraceTables::picked() const {
  QItemSelection ranges = summary_->selectionModel()->selection();
  std::ranges::sort(ranges, {}, &QItemSelectionRange::top);
  std::vector<Element> elements;
  for (const QItemSelectionRange& range : ranges) {
    for (int row = range.top(); range.left() == 0 && row <= range.bottom() && elements.size() < mostPicked;
         ++row)
      elements.emplace_back(rows_->row(row).variable, rows_->row(row).element);
  }
  return elements;
}

std::vector<Element> TraceTables::sorted(std::size_t most) const {
  std::vector<Element> elements;
  for (int row = 0; rows_->isSorted() && row < rows_->rowCount() && elements.size() < most; ++row)
    elements.emplace_back(rows_->row(row).variable, rows_->row(row).element);
  return elements;
}

void TraceTables::pick(const std::vector<std::string>& labels) {
  QItemSelection selection;
  for (const std::string& label : labels) {
    int row = 0;
    while (row < rows_->rowCount() && rows_->row(row).label != label) ++row;
    if (row < rows_->rowCount())
      selection.select(rows_->index(row, 0), rows_->index(row, rows_->columnCount() - 1));
  }
  summary_->selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
  if (!selection.isEmpty()) summary_->scrollTo(selection.front().topLeft());
}

}  // namespace credence::ui
