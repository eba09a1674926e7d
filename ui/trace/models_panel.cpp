#include "ui/trace/models_panel.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QScrollArea>
#include <QSpinBox>
#include <QSplitter>
#include <QStandardItemModel>
#include <QTableView>
#include <cmath>
#include <numeric>
#include <set>

#include "core/analysis/cross_validation.h"
#include "core/formats/tables/results/comparison_table.h"
#include "core/formats/traces/registry.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/help.h"
#include "ui/common/progress_strip.h"
#include "ui/common/table_export.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/runs/run_monitor.h"
#include "ui/trace/validation.h"

namespace credence::ui {
namespace {

constexpr int noteColumn = 8;

QString fixed(double value, int decimals) {
  return std::isnan(value) ? QString() : formatFixed(value, decimals);
}

}  // namespace

ModelsPanel::ModelsPanel(QString path, RunMonitor& monitor)
    : monitor_(monitor),
      entries_{{std::move(path), true}},
      rows_(new QStandardItemModel(this)),
      table_(makeTable(rows_, "models")),
      reading_(makeParagraph({}, "")),
      details_(makeParagraph({})),
      repair_(makeButton(tr("Repair high k"), {}, "repair")),
      useFolds_(makeButton(tr("Use folds"), {}, "useFolds")),
      resume_(makeButton(tr("Continue"), {}, "continueModels")),
      export_(makeButton(tr("Export"), "export", "exportModels")),
      saver_(new FileSaver),
      foldCount_(new QSpinBox),
      group_(makeLineEdit("foldGroup", tr("Grouped by"))),
      progress_(new ProgressStrip("modelsProgress")) {
  setManualPage(*this, "guide/cross-validation.md");
  rows_->setHorizontalHeaderLabels({tr("Model"), tr("elpd"), tr("SE"), tr("Difference"), tr("Its SE"),
                                    tr("Weight"), tr("p"), tr("High k"), "  " + tr("Note")});
  rows_->horizontalHeaderItem(0)->setTextAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  rows_->horizontalHeaderItem(noteColumn)->setTextAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  table_->setAccessibleName(tr("Models"));
  table_->setStyleSheet("QTableView { padding: 0 13px; }");
  table_->horizontalHeader()->setMinimumSectionSize(fontMetrics().horizontalAdvance("−0,000.0") + gap);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
  table_->horizontalHeader()->setSectionResizeMode(noteColumn, QHeaderView::Stretch);
  reading_->setObjectName("modelsReading");
  details_->setObjectName("modelDetails");
  details_->setAlignment(Qt::AlignTop);
  details_->setContentsMargins(margin, gap / 2, margin, gap / 2);
  details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  repair_->setToolTip(
      tr("Mend each high Pareto k by moment matching, or else by fitting again without the observation"));
  useFolds_->setToolTip(
      tr("Fit each model again without each fold, in place of leaving out one observation"));
  useFolds_->setCheckable(true);
  foldCount_->setAccessibleName(tr("Number of folds"));
  foldCount_->setRange(2, 100'000);
  foldCount_->setValue(static_cast<int>(analysis::Folds().count));
  foldCount_->setSuffix(tr(" folds"));
  group_->setAccessibleName(tr("Data to group the folds by"));
  group_->setToolTip(tr("A variable of the data. Observations with equal values of it share a fold."));
  group_->setMaximumWidth(120);
  resume_->hide();

  auto* controls = new QWidget;
  QHBoxLayout* row = makeRow(controls);
  row->setContentsMargins(margin, gap / 2, margin, gap / 2);
  row->addWidget(reading_, 1);
  row->addWidget(progress_, 2);
  for (QWidget* control :
       std::initializer_list<QWidget*>{resume_, foldCount_, group_, useFolds_, repair_, export_})
    row->addWidget(control);
  QScrollArea* below = makeScrollArea(details_);
  QSplitter* sides = makeSplitter(Qt::Vertical, {table_, below});
  sides->setSizes({2000, 1000});
  below->setMinimumHeight(2 * fontMetrics().lineSpacing() + gap);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(controls);
  column->addWidget(saver_);
  column->addWidget(sides, 1);

  const auto restart = [this] {
    cancel();
    isPaused_ = false;
    places_.clear();
    advance();
  };
  connect(rows_, &QStandardItemModel::itemChanged, this, [this, restart](const QStandardItem* item) {
    if (item->column() != 0) return;
    const auto entry = std::ranges::find(entries_, item->data().toString(), &Entry::path);
    if (entry == entries_.end() || entry->isChosen == (item->checkState() == Qt::Checked)) return;
    entry->isChosen = !entry->isChosen;
    places_.clear();
    // The table must not change while its item is being edited.
    QMetaObject::invokeMethod(this, restart, Qt::QueuedConnection);
  });
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &ModelsPanel::showDetails);
  connect(repair_, &QPushButton::clicked, this, [this] {
    isRepairing_ = true;
    isPaused_ = false;
    advance();
  });
  connect(useFolds_, &QPushButton::toggled, this, [this, restart](bool isOn) {
    for (Entry& entry : entries_) entry.folded = {};
    foldCount_->setEnabled(!isOn);
    group_->setEnabled(!isOn);
    restart();
  });
  connect(export_, &QPushButton::clicked, this, &ModelsPanel::offerExports);
  connect(resume_, &QPushButton::clicked, this, restart);
  connect(progress_, &ProgressStrip::cancelled, this, [this, restart] {
    if (isRepairing_) return restart();
    if (useFolds_->isChecked()) return useFolds_->setChecked(false);
    cancel();
    isPaused_ = true;
    fillTable();
  });
  connect(&monitor_, &RunMonitor::changed, this, &ModelsPanel::listRuns);
}

void ModelsPanel::setSource(PlotSource source) {
  source_ = std::move(source);
  entries_.front() = {entries_.front().path, true};
  cancel();
  places_.clear();
  listRuns();
  advance();
}

void ModelsPanel::showEvent(QShowEvent* /*event*/) {
  listRuns();
  advance();
}

void ModelsPanel::listRuns() {
  if (!isVisible()) return;
  std::vector<Entry> listed{entries_.front()};
  // At first, the newest run of each other program is chosen.
  std::set<std::filesystem::path> programs;
  if (const run::RunInfo* own = monitor_.find(listed.front().path)) programs.insert(own->programFile);
  for (const run::RunInfo* run : monitor_.all()) {
    const QString path = fromPath(run->folder);
    if (path == listed.front().path || run->status != run::Status::Finished || run->settings.priorOnly)
      continue;
    Entry entry{path, programs.insert(run->programFile).second, {run->started, run->settings.draws}};
    const auto known = std::ranges::find(entries_, path, &Entry::path);
    if (known != entries_.end()) entry.isChosen = known->isChosen;
    listed.push_back(known != entries_.end() && known->revision == entry.revision ? *known : entry);
  }
  const auto identity = [](const Entry& entry) { return std::tie(entry.path, entry.revision); };
  if (!std::ranges::equal(listed, entries_, {}, identity, identity)) {
    entries_ = std::move(listed);
    ++listing_;
    places_.clear();
  } else if (!places_.empty() || isWorking_) {
    return;
  }
  advance();
}

void ModelsPanel::cancel() {
  worker_.cancel();
  progress_->end();
  isWorking_ = isRepairing_ = false;
}

bool ModelsPanel::canRepair(const Entry& entry) {
  const Validation& plain = entry.plain.validation;
  return entry.isChosen && plain && plain->loo().countHighK() > 0 && plain->refusal().empty() &&
         !entry.repaired.isKnown();
}

const ModelsPanel::Result& ModelsPanel::shownOf(const Entry& entry) const {
  if (useFolds_->isChecked() && entry.plain.validation) return entry.folded;
  return entry.repaired.validation ? entry.repaired : entry.plain;
}

void ModelsPanel::advance() {
  const auto startNext = [this] {
    for (const Entry& entry : entries_) {
      if (entry.isChosen && !entry.plain.isKnown()) return compute(entry, &Entry::plain, tr("Estimating %1"));
    }
    for (const Entry& entry : entries_) {
      // A model of other data is not worth its refits.
      if (!entry.isChosen || !entry.plain.validation || !isComparable(entry)) continue;
      if (useFolds_->isChecked() && !entry.folded.isKnown())
        return compute(entry, &Entry::folded, tr("Refitting %1"));
      if (isRepairing_ && canRepair(entry)) return compute(entry, &Entry::repaired, tr("Repairing %1"));
    }
    isRepairing_ = false;
    if (places_.empty()) rank();
  };
  const bool isReady = source_.trace && !source_.isPreview && !monitor_.canStop(entries_.front().path);
  if (isReady && !isWorking_ && !isPaused_ && (isVisible() || isRepairing_ || useFolds_->isChecked()))
    startNext();
  if (isVisible()) fillTable();
}

QString ModelsPanel::whyIncomparable(const Entry& entry) const {
  const auto first =
      std::ranges::find_if(entries_, [](const Entry& one) { return one.isChosen && one.plain.validation; });
  try {
    if (entry.isChosen && entry.plain.validation)
      stats::requireComparable(first->plain.validation->loo(), entry.plain.validation->loo());
  } catch (const Error& error) {
    return fromUtf8(error.what());
  }
  return {};
}

void ModelsPanel::compute(const Entry& entry, Result Entry::*result, const QString& activity) {
  const auto keep = [this, path = entry.path, revision = entry.revision, result](Result made) {
    progress_->end();
    isWorking_ = false;
    for (Entry& one : entries_) {
      if (one.path == path && one.revision == revision) one.*result = made;
    }
    places_.clear();
    advance();
  };
  isWorking_ = true;
  worker_.start(
      [source = &entry == entries_.data() ? source_ : PlotSource(), path = toPath(entry.path), result,
       plain = entry.plain.validation, progress = progress_->begin(activity.arg(fileNameOf(entry.path))),
       folds = analysis::Folds{static_cast<std::size_t>(foldCount_->value()),
                               group_->text().trimmed().toStdString()}](
          const std::stop_token& stop) -> Validation {
        const WorkOptions work{.stop = stop, .progress = progress};
        if (result == &Entry::plain && source.trace) return validate(source, work);
        if (result == &Entry::plain)
          return validate(
              {.trace = std::make_shared<trace::Trace>(formats::openTrace(path)), .fit = LazyFit::of(path)},
              work);
        auto better = std::make_shared<analysis::CrossValidation>(*plain);
        if (result == &Entry::folded) {
          better->refitFolds(folds, work);
        } else {
          better->repair(work);
        }
        return better;
      },
      [keep](Validation validation) { keep({std::move(validation)}); },
      [keep](const QString& message) { keep({.error = message}); });
}

void ModelsPanel::rank() {
  std::vector<Validation> ranked;
  for (const Entry& entry : entries_)
    ranked.push_back(entry.isChosen && isComparable(entry) ? shownOf(entry).validation : nullptr);
  const auto show = [this, listing = listing_](std::vector<Place> places) {
    isWorking_ = false;
    if (listing == listing_) places_ = std::move(places);
    advance();
  };
  isWorking_ = true;
  worker_.start(
      [ranked](const std::stop_token& /*stop*/) {
        const auto counts = [](const Validation& one) { return one && std::isfinite(one->loo().elpd); };
        std::vector<stats::Loo> models;
        for (const Validation& one : ranked) {
          if (counts(one)) models.push_back(one->loo());
        }
        const std::vector<stats::Standing> standings = stats::compareModels(models);
        std::vector<Place> places(ranked.size());
        for (std::size_t i = 0, next = 0; models.size() > 1 && i < ranked.size(); ++i) {
          if (counts(ranked[i])) places[i].standing = standings[next++];
        }
        return places;
      },
      show,
      [show, size = ranked.size()](const QString& message) {
        show(std::vector(size, Place{.reason = message}));
      });
}

void ModelsPanel::fillRow(int row, std::size_t index, const Place& place) {
  const Entry& entry = entries_[index];
  const auto& [standing, reason] = place;
  const auto [validation, error] = entry.isChosen ? shownOf(entry) : Result();
  QStringList cells(noteColumn + 1);
  QStringList notes{error, entry.repaired.error, whyIncomparable(entry), reason};
  cells[0] = fileNameOf(entry.path);
  if (validation) {
    const stats::Loo& loo = validation->loo();
    cells[1] = fixed(loo.elpd, 1);
    cells[2] = fixed(loo.se, 1);
    cells[6] = fixed(loo.p, 1);
    if (!useFolds_->isChecked())
      cells[7] = tr("%1 of %2").arg(formatCount(loo.countHighK()), formatCount(loo.paretoK.size()));
    notes << describeValidation(*validation);
  }
  if (standing) {
    cells[3] = fixed(standing->difference, 1);
    cells[4] = fixed(standing->differenceSe, 1);
    cells[5] = fixed(standing->weight, 2);
  }
  notes.removeAll(QString());
  cells[noteColumn] = "  " + notes.value(0).section('\n', 0, 0);
  for (int column = 0; column <= noteColumn; ++column) {
    auto* item = new QStandardItem(cells[column]);
    item->setToolTip(plainToolTip(column == noteColumn ? cells[column] : entry.path));
    item->setData(column == 0 ? entry.path : notes.join('\n'));
    if (column > 0 && column < noteColumn) item->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
    if (column == 0) item->setCheckable(index > 0);
    if (column == 0) item->setCheckState(entry.isChosen ? Qt::Checked : Qt::Unchecked);
    rows_->setItem(row, column, item);
  }
}

void ModelsPanel::fillTable() {
  const auto placeOf = [this](std::size_t i) {
    return places_.size() == entries_.size() ? places_[i] : Place();
  };
  std::vector<std::size_t> order(entries_.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return placeOf(i).standing.value_or(stats::Standing{entries_.size() + 1}).rank;
  });
  const QVariant current = table_->currentIndex().siblingAtColumn(0).data(Qt::UserRole + 1);
  rows_->setRowCount(static_cast<int>(order.size()));
  bool isUnreliable = false;
  for (int row = 0; row < rows_->rowCount(); ++row) {
    const std::size_t index = order[static_cast<std::size_t>(row)];
    const Entry& entry = entries_[index];
    fillRow(row, index, placeOf(index));
    isUnreliable = isUnreliable || (placeOf(index).standing && shownOf(entry).validation &&
                                    shownOf(entry).validation->loo().countHighK() > 0);
    if (current.isValid() ? current == entry.path : index == 0) table_->selectRow(row);
  }

  QString reading =
      monitor_.canStop(entries_.front().path) ? tr("Models are compared when the run ends.") : QString();
  if (order.size() > 1 && placeOf(order[1]).standing) {
    reading = (placeOf(order[1]).standing->isClearlyBehind() ? tr("%1 predicts best, clearly ahead of %2.")
                                                             : tr("The data cannot tell %1 from %2."))
                  .arg(fileNameOf(entries_[order[0]].path), fileNameOf(entries_[order[1]].path));
    if (isUnreliable) reading = tr("High Pareto k make this comparison unreliable.");
  } else if (!places_.empty()) {
    reading = tr("Tick a run of another model of the same data to compare with it.");
  }
  reading_->setText(reading);
  repair_->setEnabled(!isRepairing_ && !useFolds_->isChecked() &&
                      std::ranges::any_of(entries_, [this](const Entry& entry) {
                        return canRepair(entry) && isComparable(entry);
                      }));
  resume_->setVisible(isPaused_);
  export_->setEnabled(std::ranges::any_of(
      entries_, [this](const Entry& entry) { return entry.isChosen && shownOf(entry).validation; }));
  showDetails();
}

void ModelsPanel::offerExports() {
  std::vector<formats::ComparedModel> models;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const Validation& validation = shownOf(entries_[i]).validation;
    if (!entries_[i].isChosen || !validation || !isComparable(entries_[i])) continue;
    models.push_back({fileNameOf(entries_[i].path).toStdString(), validation->loo(),
                      places_.size() == entries_.size() ? places_[i].standing : std::nullopt});
  }
  addTableExports(
      *makeDropDown(export_), *saver_,
      {"models", tr("model comparison"), [table = formats::comparisonTable(models)] { return table; }});
}

void ModelsPanel::showDetails() {
  details_->setText(table_->currentIndex().siblingAtColumn(noteColumn).data(Qt::UserRole + 1).toString());
}

}  // namespace credence::ui
