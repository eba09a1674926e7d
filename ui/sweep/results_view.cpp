#include "ui/sweep/results_view.h"

#include <QDir>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QPointer>
#include <QSplitter>
#include <QTableView>
#include <set>

#include "core/base/files.h"
#include "core/run/folder/run_info.h"
#include "core/sweep/calibration/report.h"
#include "core/sweep/results/export.h"
#include "core/sweep/results/findings.h"
#include "core/sweep/results/trial_table.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/table_export.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/runs/detached_process.h"
#include "ui/sweep/plot_pane.h"
#include "ui/theme/icons.h"
#include "ui/trace/verdict_panel.h"

namespace credence::ui {
namespace {

constexpr int refreshDelayMs = 250;

struct Query {
  std::string filter;
  std::size_t sortColumn = 0;
  bool isDescending = false;
  std::vector<sweep::Brush> brushes;
  std::map<std::size_t, bool> columns;
};

std::vector<std::size_t> columnsOf(const sweep::Results& results, const std::map<std::size_t, bool>& chosen) {
  std::vector<std::size_t> columns = sweep::leadingColumns(results);
  for (const auto& [column, isShown] : chosen) {
    if (!isShown) std::erase(columns, column);
    if (isShown && column < results.columns.size() && std::ranges::count(columns, column) == 0)
      columns.push_back(column);
  }
  return columns;
}

void addFinding(TrialView& view) {
  const sweep::Results& results = *view.results;
  const bool isRunning = results.sweep.status == sweep::Status::Running;
  if (!results.spec->isCalibration()) {
    view.finding = fromUtf8(sweep::describeFindings(results));
    // The plot would change its subject as trials come in.
    const auto movements =
        isRunning ? std::vector<sweep::Movement>() : sweep::movementsOf(results, results.rows);
    if (!movements.empty()) view.mostMoved = movements.front().column;
  } else if (!isRunning) {
    const sweep::CalibrationReport report = sweep::judgeCalibration(results, results.rows);
    view.finding = fromUtf8(report.headline);
    for (const std::string& warning : report.warnings) view.finding += ' ' + fromUtf8(warning);
    view.tone = toneOf(report.severity);
  }
}

std::shared_ptr<const TrialView> viewOf(const std::shared_ptr<const sweep::Results>& results,
                                        const Query& query) {
  TrialView view{.results = results,
                 .columns = columnsOf(*results, query.columns),
                 .brushes = query.brushes,
                 .sortColumn = query.sortColumn,
                 .isDescending = query.isDescending};
  try {
    view.filtered = sweep::filterRows(*results, query.filter);
  } catch (const Error& error) {
    view.filtered = results->rows;
    view.filterProblem = fromUtf8(error.what());
  }
  addFinding(view);
  view.rows = view.filtered;
  for (const sweep::Brush& brush : query.brushes) {
    std::erase_if(view.rows, [&brush](const auto& row) { return !brush.admits(*row); });
  }
  sweep::sortRows(view.rows, query.sortColumn, query.isDescending);
  return std::make_shared<const TrialView>(std::move(view));
}

std::string exported(const TrialView& view, bool asJson) {
  std::string text;
  const sweep::TextSink append = [&text](std::string_view piece) { text += piece; };
  if (!asJson) {
    sweep::writeCsv(*view.results, view.rows, append);
    return text;
  }
  std::set<std::uint64_t> shown;
  for (const auto& row : view.rows) shown.insert(row->index);
  sweep::writeJson(
      view.results->sweep.folder, [&shown](std::uint64_t index) { return shown.contains(index); }, append);
  return text;
}

}  // namespace

ResultsView::ResultsView()
    : model_(new TrialModel(this)),
      table_(makeTable(model_, "trials")),
      filter_(new QLineEdit),
      count_(new ElidedLabel({}, "muted")),
      unbrush_(makeButton(tr("Clear brushes"), {}, "clearBrushes")),
      banner_(new Banner("trialBanner")),
      finding_(new Banner("sweepFinding")),
      saver_(new FileSaver),
      plots_(new PlotPane),
      empty_(makeParagraph(
          tr("Choose what to vary on the left, and press Run.\nEach trial appears here as it starts."))) {
  empty_->setAlignment(Qt::AlignCenter);
  parts_ = makeSplitter(Qt::Vertical, {makeTableSide(), plots_});
  parts_->setSizes({4000, 6000});
  parts_->hide();
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(banner_);
  column->addWidget(finding_);
  column->addWidget(saver_);
  column->addWidget(parts_, 1);
  column->addWidget(empty_, 1);

  timer_.setSingleShot(true);
  connect(&timer_, &QTimer::timeout, this, [this] {
    if (reader_.isBusy()) {
      refresh();
    } else {
      read(false);
    }
  });
  connect(plots_, &PlotPane::trialClicked, this, [this](std::uint64_t trial) { select(trial, true); });
  connect(plots_, &PlotPane::brushed, this,
          [this](std::size_t brushed, const std::optional<sweep::Brush>& brush) {
            std::erase_if(brushes_, [brushed](const sweep::Brush& old) { return old.column == brushed; });
            if (brush) brushes_.push_back(*brush);
            query();
          });
  connect(unbrush_, &QPushButton::clicked, this, [this] {
    brushes_.clear();
    query();
  });
}

QWidget* ResultsView::makeTableSide() {
  filter_->setObjectName("trialFilter");
  filter_->setAccessibleName(tr("Filter the trials"));
  filter_->setPlaceholderText(tr("Filter, as in: seconds<2 status=done"));
  filter_->setClearButtonEnabled(true);
  filter_->addAction(icon("search"), QLineEdit::LeadingPosition);
  count_->setObjectName("trialCount");
  QPushButton* exporter = makeButton(tr("Export"), "export", "exportTrials");
  exporter->setToolTip(tr("Save the trials that the table shows"));
  connect(exporter, &QPushButton::clicked, this, [this, exporter] {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(tr("Trials as CSV…"), this, [this] { exportRows(false); });
    menu->addAction(tr("Trials as JSON…"), this, [this] { exportRows(true); });
    if (const auto view = model_->view(); view->results->spec) {
      addTableExports(
          *menu->addMenu(tr("Table")), *saver_,
          {"sweep", fileNameOf(folder_), [view] { return sweep::trialTable(*view->results, view->rows); }});
    }
    menu->popup(
        exporter->mapToGlobal(QPoint(exporter->width() - menu->sizeHint().width(), exporter->height())));
  });
  QHBoxLayout* heading = makeRow(nullptr);
  heading->setContentsMargins(margin, gap, margin, gap / 2);
  heading->addWidget(filter_, 1);
  heading->addWidget(count_, 1);
  heading->addWidget(unbrush_);
  QPushButton* chooser = makeButton(tr("Columns"), "down", "chooseColumns");
  connect(chooser, &QPushButton::clicked, this, [this, chooser] { offerColumns(*makeDropDown(chooser)); });
  heading->addWidget(chooser);
  heading->addWidget(exporter);

  table_->setAccessibleName(tr("Trials"));
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  const auto sortBy = [this](int section) {
    const std::size_t column = model_->view()->columns.at(static_cast<std::size_t>(section));
    isDescending_ = std::exchange(sortColumn_, column) == column && !isDescending_;
    query();
  };
  connect(table_->horizontalHeader(), &QHeaderView::sectionClicked, this, sortBy);
  offerSorting(table_, sortBy);
  connect(table_, &QTableView::doubleClicked, this,
          [this](const QModelIndex& index) { openTrial(index.row()); });
  table_->addAction({}, Qt::Key_Return, this, [this] { openTrial(table_->currentIndex().row()); })
      ->setShortcutContext(Qt::WidgetShortcut);
  connect(model_, &QAbstractItemModel::modelReset, this, &ResultsView::fitColumns);
  connect(filter_, &QLineEdit::textChanged, this, &ResultsView::query);

  auto* side = new QWidget;
  QVBoxLayout* column = makeColumn(side);
  column->addLayout(heading);
  column->addWidget(table_, 1);
  return side;
}

void ResultsView::startFiltering() {
  filter_->setFocus();
  filter_->selectAll();
}

void ResultsView::setSweep(const QString& folder) {
  if (folder == folder_) return;
  folder_ = folder;
  follower_ = folder.isEmpty() ? nullptr : std::make_shared<sweep::ResultsFollower>(toPath(folder));
  brushes_.clear();
  chosenColumns_.clear();
  sortColumn_ = sweep::column::trial;
  isDescending_ = false;
  banner_->hide();
  reader_.cancel();
  present(std::make_shared<TrialView>());
  parts_->setVisible(!folder.isEmpty());
  empty_->setVisible(folder.isEmpty());
  query();
}

void ResultsView::refresh() {
  if (!timer_.isActive()) timer_.start(refreshDelayMs);
}

void ResultsView::read(bool isNewQuery) {
  if (!follower_) return;
  reader_.start(
      [follower = follower_, shown = model_->view(),
       wanted = Query{filter_->text().toStdString(), sortColumn_, isDescending_, brushes_, chosenColumns_},
       isNewQuery](const std::stop_token& stop) {
        const std::shared_ptr<const sweep::Results> results = follower->poll(stop);
        return isNewQuery || results != shown->results ? viewOf(results, wanted) : shown;
      },
      [this](std::shared_ptr<const TrialView> view) { present(std::move(view)); },
      [this](const QString& message) {
        banner_->present(Tone::Error, tr("The results cannot be read."), message);
      });
}

void ResultsView::present(std::shared_ptr<const TrialView> view) {
  const std::shared_ptr<const TrialView> old = model_->view();
  // A running command's curves grow while its row stays the same.
  if (view != old || view->results->sweep.status == sweep::Status::Running) plots_->setView(view);
  if (view == old) return;
  const QModelIndex current =
      table_->selectionModel()->hasSelection() ? table_->currentIndex() : QModelIndex();
  const bool keepsSelection = current.isValid() && view->results->spec == old->results->spec;
  const std::uint64_t selected =
      keepsSelection ? old->rows.at(static_cast<std::size_t>(current.row()))->index : 0;
  if (view->results->warnings != old->results->warnings && !view->results->warnings.empty()) {
    banner_->present(Tone::Warning, fromUtf8(view->results->warnings.front()));
  }
  const QString all = formatCount(view->results->rows.size(), tr("trial"), tr("trials"));
  const bool isNarrowed = view->rows.size() != view->results->rows.size();
  count_->setText(isNarrowed ? tr("%1 of %2").arg(formatCount(view->rows.size()), all) : all);
  if (!view->filterProblem.isEmpty()) count_->setText(view->filterProblem);
  if (view->finding != old->finding) finding_->present(view->tone, view->finding);
  if (view->finding.isEmpty()) finding_->hide();
  unbrush_->setVisible(!view->brushes.empty());
  model_->setView(std::move(view));
  if (keepsSelection) select(selected, false);
}

void ResultsView::offerColumns(QMenu& menu) {
  const TrialView& view = *model_->view();
  if (!view.results->spec) return;
  const std::vector<std::size_t> all = view.results->readingOrder(false);
  const auto choose = [this](const std::vector<std::size_t>& columns, bool isShown) {
    if (columns.empty()) chosenColumns_.clear();
    for (const std::size_t column : columns) chosenColumns_[column] = isShown;
    query();
  };
  menu.addAction(tr("The usual ones"), this, [choose] { choose({}, true); });
  menu.addAction(tr("All"), this, [choose, all] { choose(all, true); });
  menu.addSeparator();
  // A quantity's figures go together, and so do the elements of a variable.
  std::map<QString, QMenu*> groups{{QString(), &menu}};
  for (const std::size_t column : std::span(all).subspan(1)) {
    const QString name = fromUtf8(sweep::headingOf(*view.results, column));
    const bool isMetric = view.results->columns[column].role == sweep::Column::Role::Metric;
    const QString group = isMetric ? name.section('/', 0, -2).section('[', 0, 0) : QString();
    if (!groups.contains(group)) groups[group] = menu.addMenu(plainCaption(group));
    QAction* action = groups[group]->addAction(plainCaption(name), this,
                                               [choose, column](bool isOn) { choose({column}, isOn); });
    action->setCheckable(true);
    action->setChecked(std::ranges::count(view.columns, column) > 0);
  }
}

/// By kind and heading, since measuring the cells would make the columns jump as trials come in.
void ResultsView::fitColumns() {
  const TrialView& view = *model_->view();
  const int digit = fontMetrics().horizontalAdvance('0');
  for (int section = 0; section < model_->columnCount(); ++section) {
    const std::size_t column = view.columns[static_cast<std::size_t>(section)];
    int characters = view.results->columns[column].isNumeric ? 10 : 18;
    if (column == sweep::column::trial) characters = 7;
    if (column == sweep::column::status) characters = 11;
    if (column == sweep::column::error) characters = 70;
    table_->setColumnWidth(
        section,
        std::max(characters * digit, table_->horizontalHeader()->sectionSizeHint(section) + 2 * digit));
  }
}

void ResultsView::select(std::uint64_t trial, bool scrolls) {
  const QModelIndex index = model_->index(model_->rowOf(trial), std::max(0, table_->currentIndex().column()));
  table_->setAutoScroll(scrolls);
  table_->selectionModel()->setCurrentIndex(index,
                                            QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  table_->setAutoScroll(true);
}

void ResultsView::openTrial(int row) {
  if (row < 0) return;
  const TrialView& view = *model_->view();
  const sweep::Row& trial = *view.rows.at(static_cast<std::size_t>(row));
  const std::string id = view.results->spec->id(trial.index);
  const QString place = fromPath(sweep::trialFolder(toPath(folder_), id));
  const bool isCommand = !view.results->spec->partOf(trial.index).run->command.empty();
  banner_->hide();
  if (run::isRunFolder(toPath(place)) || isFile(toPath(place) / sweep::files::config)) {
    emit openRequested(place);
  } else if (trial.status == sweep::TrialStatus::Failed) {
    banner_->present(Tone::Error, tr("Trial %1 failed.").arg(trial.index),
                     fromUtf8(trial[sweep::column::error].exactText()));
  } else if (view.results->spec->isCalibration()) {
    banner_->present(Tone::Note, tr("A calibration keeps only the ranks of its fits."));
  } else if (isCommand || trial.status != sweep::TrialStatus::Done) {
    banner_->present(Tone::Note, tr("Trial %1 has nothing to show until it is done.").arg(trial.index));
  } else {
    banner_->present(
        Tone::Note,
        tr("The draws of trial %1 were not kept, so they are being made again…").arg(trial.index));
    DetachedProcess* process =
        DetachedProcess::start({"sweep", "draws", folder_, fromUtf8(id)}, QDir::rootPath());
    banner_->addButton(tr("Stop"), [guarded = QPointer(process)] {
      if (guarded) guarded->stop();
    });
    connect(process, &DetachedProcess::ended, this,
            [this, place](DetachedProcess::Outcome outcome, const QString& message) {
              banner_->hide();
              if (outcome == DetachedProcess::Outcome::Succeeded) emit openRequested(place);
              if (outcome == DetachedProcess::Outcome::Failed)
                banner_->present(Tone::Error, tr("The draws cannot be made."), message);
            });
  }
}

void ResultsView::exportRows(bool asJson) {
  if (!model_->view()->results->spec) return;
  const QString path =
      askSavePath(this, fileNameOf(folder_), asJson ? "JSON" : "CSV", asJson ? "json" : "csv");
  if (path.isEmpty()) return;
  saver_->saveBytes(path, [view = model_->view(), asJson](const std::stop_token& /*stop*/) {
    return exported(*view, asJson);
  });
}

}  // namespace credence::ui
