#include "ui/data/data_page.h"

#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTableView>

#include "ui/common/banner.h"
#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/data/column_header.h"
#include "ui/data/column_panel.h"
#include "ui/data/data_text.h"
#include "ui/data/sheet_question.h"
#include "ui/formula/builder_page.h"

namespace credence::ui {

DataPage::DataPage(const QString& path)
    : Page(path),
      summary_(new ElidedLabel({}, "muted")),
      sheets_(makeComboBox()),
      filter_(makeLineEdit("filterRows", tr("Filter: text, or age > 30"))),
      tableActions_(new QWidget),
      banner_(new Banner("errors")),
      rows_(new DataModel(this)),
      header_(new ColumnHeader(*rows_)),
      table_(makeTable(rows_, "variables")),
      panel_(new ColumnPanel) {
  setManualPage(*this, "guide/data.md");
  summary_->setObjectName("contents");
  sheets_->setObjectName("sheet");
  sheets_->setAccessibleName(tr("Sheet"));
  sheets_->setPlaceholderText(tr("Choose a sheet"));
  sheets_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  filter_->setAccessibleName(tr("Filter the rows"));
  filter_->setClearButtonEnabled(true);
  filter_->setMinimumWidth(26 * fontMetrics().horizontalAdvance('0'));
  filter_->setToolTip(plainToolTip(
      tr("Show the rows that hold some text, or that meet conditions such as\nage >= 30 & site = Oslo & y != "
         "missing\nModels still use every row.")));
  table_->setAccessibleName(tr("Contents of the file"));
  table_->setHorizontalHeader(header_);
  // Text follows numbers that end at the right edge of their column.
  table_->setStyleSheet(
      "QTableView::item { border: none; padding: 0 8px; } QHeaderView::section { padding: 6px 11px; }");
  table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  makeRow(tableActions_)->addWidget(filter_);
  auto* bar = new QFrame;
  QHBoxLayout* heading = addPageTitle(bar, title());
  heading->addWidget(sheets_);
  heading->addWidget(summary_, 1);
  heading->addWidget(tableActions_);
  QHBoxLayout* body = makeRow(nullptr, 0, 0);
  body->addWidget(table_, 1);
  body->addWidget(panel_);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar);
  column->addWidget(banner_);
  column->addLayout(body, 1);
  for (QWidget* part : std::initializer_list<QWidget*>{sheets_, tableActions_, panel_}) part->hide();

  const auto chooseRows = [this] { isCurrent_ ? load(rows_->view()) : load(); };
  connect(filter_, &QLineEdit::textEdited, this, chooseRows);
  connect(header_, &QHeaderView::sortIndicatorChanged, this, chooseRows);
  addTableAction(makeNewModelButton(*this, [this] { return file(); }));
  connect(header_, &QHeaderView::sectionClicked, this, &DataPage::selectColumn);
  connect(table_->selectionModel(), &QItemSelectionModel::currentColumnChanged, this,
          [this](const QModelIndex& cell) {
            if (cell.isValid()) selectColumn(cell.column());
          });
  offerSorting(table_, [this](int by) {
    const bool turns =
        header_->sortIndicatorSection() == by && header_->sortIndicatorOrder() == Qt::AscendingOrder;
    header_->setSortIndicator(by, turns ? Qt::DescendingOrder : Qt::AscendingOrder);
  });
  connect(sheets_, &QComboBox::activated, this, [this] {
    const QSignalBlocker blocker(header_);
    header_->setSortIndicator(-1, Qt::AscendingOrder);
    filter_->clear();
    sheet_ = sheets_->currentText().toStdString();
    column_ = 0;
    load();
  });
  connect(panel_, &ColumnPanel::chosen, this, &DataPage::keep);
}

run::BoundFile DataPage::file() const {
  return {toPath(path()), {.sheet = sheet_}};
}

void DataPage::addTableAction(QWidget* button) {
  tableActions_->layout()->addWidget(button);
}

bool DataPage::can(Command command) const {
  return command == Command::Find && rows_->view().file->table;
}

void DataPage::perform(Command /*command*/) {
  filter_->setFocus();
  filter_->selectAll();
}

void DataPage::showEvent(QShowEvent* /*event*/) {
  const QList<QDateTime> version = versionsOf(toPath(path()));
  if (version == shownVersion_ && version.front().isValid()) return;
  load();
}

void DataPage::load(const DataView& known) {
  if (!known.file) {
    isCurrent_ = false;
    shownVersion_ = versionsOf(toPath(path()));
    summary_->setText(tr("Reading…"));
  }
  array::RowChoice choice{.filter = filter_->text().toStdString(),
                          .descends = header_->sortIndicatorOrder() == Qt::DescendingOrder};
  if (header_->sortIndicatorSection() >= 0) choice.sortedBy = header_->sortIndicatorSection();
  reader_.start(
      [known, choice, source = file()](const std::stop_token& stop) {
        Reading reading{known};
        DataView& view = reading.view;
        try {
          if (!view.file)
            view.file = run::openDataFile(source, {.stop = stop}, source.path.filename().string());
        } catch (const formats::SheetNeeded& question) {
          return Reading{.sheets = question.sheets};
        }
        if (!view.file->table) return reading;
        const array::Table& table = *view.file->table;
        for (std::size_t i = view.profiles.size(); i < table.columns.size() && !stop.stop_requested(); ++i)
          view.profiles.push_back(array::profileOf(table.columns[i]));
        try {
          view.rows = array::chooseRows(table, choice, stop);
        } catch (const Error& error) {
          view.rows.clear();
          reading.filterProblem = fromUtf8(error.what());
        }
        return reading;
      },
      [this](Reading reading) { present(std::move(reading)); },
      [this](const QString& message) {
        present({});
        banner_->present(Tone::Error, message);
      });
}

void DataPage::present(Reading reading) {
  const run::DataFilePtr file = reading.view.file;
  const bool isNew = file != rows_->view().file;
  const int scrolled = table_->horizontalScrollBar()->value();
  rows_->setView(std::move(reading.view));
  table_->horizontalScrollBar()->setValue(scrolled);
  isCurrent_ = !file->names.empty();
  QString summary = file->bindings || file->names.empty() ? QString() : describeContents(*file);
  if (file->table && rows_->view().rows.size() < file->table->rowCount())
    summary = tr("%1 of %2").arg(formatCount(rows_->view().rows.size()), summary);
  summary_->setText(reading.filterProblem.isEmpty() ? summary : reading.filterProblem);
  if (!isNew) return;
  table_->verticalHeader()->setVisible(file->table.has_value());
  header_->setStretchLastSection(!file->table);
  tableActions_->setVisible(file->table.has_value());
  panel_->setVisible(!rows_->view().profiles.empty());
  selectColumn(std::min(column_, rows_->columnCount() - 1));
  presentNotes(*file);
  if (const std::vector<std::string>& sheets = file->table ? file->table->sheets : reading.sheets;
      !sheets.empty()) {
    sheets_->clear();
    for (const std::string& sheet : sheets) sheets_->addItem(fromUtf8(sheet));
    sheets_->setCurrentIndex(file->table ? sheets_->findText(fromUtf8(file->table->sheet)) : -1);
    sheets_->setVisible(sheets.size() > 1 || !file->table);
  }
  if (!reading.sheets.empty()) {
    askWhichSheet(*banner_, reading.sheets, [this](const QString& sheet) {
      sheets_->setCurrentIndex(sheets_->findText(sheet));
      emit sheets_->activated(sheets_->currentIndex());
    });
  }
  emit stateChanged();
}

void DataPage::presentNotes(const run::DataFile& file) {
  banner_->hide();
  if (file.bindings) {
    banner_->present(Tone::Note,
                     tr("These bindings say where a program's data comes from. Change them on its page."));
    const QString program = QString(path()).replace(QRegularExpression(R"(\.bindings\.json$)"), ".stan");
    if (program != path() && QFileInfo::exists(program))
      banner_->addButton(tr("Open the program"), [this, program] { emit openRequested(program); });
  }
  if (!file.table) return;
  QStringList notes;
  for (const std::string& note : file.table->notes) notes << fromUtf8(note);
  if (!file.table->doubt.empty()) notes << fromUtf8(file.table->doubt) + '.';
  const auto doubtful =
      std::ranges::find_if_not(file.table->columns, &std::string::empty, &array::Column::problem);
  if (doubtful != file.table->columns.end()) notes << fromUtf8(doubtful->problem) + '.';
  if (!notes.isEmpty()) banner_->present(Tone::Warning, notes.join('\n'));
}

void DataPage::selectColumn(int column) {
  const DataView& view = rows_->view();
  const auto index = static_cast<std::size_t>(column);
  if (index >= view.profiles.size()) return;
  header_->setCurrent(column_ = column);
  const array::Table& table = *view.file->table;
  const auto own = view.file->settings.find({table.sheet, table.columns[index].name});
  panel_->present(table.columns[index], view.profiles[index],
                  own == view.file->settings.end() ? array::ColumnSettings() : own->second);
}

void DataPage::keep(const array::ColumnSettings& settings) {
  const run::DataFile& shown = *rows_->view().file;
  try {
    formats::TableSettings all = formats::readTableSettings(shown.path);
    all[{shown.table->sheet, shown.names.at(static_cast<std::size_t>(column_))}] = settings;
    formats::writeTableSettings(shown.path, all);
    load();
  } catch (const Error& error) {
    selectColumn(column_);
    banner_->present(Tone::Error, tr("The setting cannot be kept: %1").arg(fromUtf8(error.what())));
  }
}

}  // namespace credence::ui
