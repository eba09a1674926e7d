#include "ui/trace/trace_plots.h"

#include <QComboBox>
#include <QFileDialog>
#include <QToolButton>
#include <algorithm>

#include "core/formats/traces/registry.h"
#include "ui/common/drop_down.h"
#include "ui/common/fill_button.h"
#include "ui/common/help.h"
#include "ui/common/progress_strip.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"
#include "ui/runs/run_monitor.h"
#include "ui/trace/check_controls.h"

namespace credence::ui {

TracePlots::TracePlots(QString path, RunMonitor& monitor)
    : path_(std::move(path)),
      monitor_(monitor),
      panel_(new PlotPanel),
      kinds_(makeComboBox()),
      checks_(new CheckControls),
      compare_(makeButton(tr("Compare"), "add", "compare")),
      observations_(makeButton(tr("Observations…"), "data", "observations")),
      fill_(makeFillButton("fillPage", tr("Fill the page with the plot"))),
      progress_(new ProgressStrip("plotProgress")) {
  setManualPage(*this, "reference/plots.md");
  kinds_->setObjectName("plotKind");
  kinds_->setAccessibleName(tr("Kind of plot"));
  kinds_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  kinds_->setMaxVisibleItems(static_cast<int>(plotKinds().size()));
  for (const PlotKind& one : plotKinds()) {
    kinds_->addItem(one.title);
    kinds_->setItemData(kinds_->count() - 1, plainToolTip(one.help), Qt::ToolTipRole);
  }
  compare_->setToolTip(tr("Lay other traces over this one"));
  observations_->setToolTip(tr("Choose the data that the model was fitted to"));
  for (QWidget* control : std::initializer_list<QWidget*>{kinds_, fill_, compare_, observations_, progress_})
    panel_->addControl(control);
  panel_->addRow(checks_);
  checks_->hide();
  observations_->hide();
  makeColumn(this)->addWidget(panel_);

  connect(kinds_, &QComboBox::currentIndexChanged, this, [this] {
    observations_->hide();
    checks_->setKind(kind());
    checks_->setVisible(kind().takes(PlotKind::Groups));
    compare_->setVisible(checks_->isHidden());
    emit changed();
  });
  connect(fill_, &QToolButton::toggled, this, &TracePlots::fillChanged);
  connect(panel_, &PlotPanel::editingChanged, this, [this, filled = false](bool isEditing) mutable {
    if (isEditing) filled = fill_->isChecked();
    fill_->setChecked(isEditing || filled);
  });
  connect(progress_, &ProgressStrip::cancelled, this, &TracePlots::cancelled);
  connect(&edits(), &FigureEdits::reordered, this, &TracePlots::changed);
  connect(checks_, &CheckControls::changed, this, &TracePlots::changed);
  connect(&monitor, &RunMonitor::moved, this, [this](const QString& from, const QString& to) {
    if (stopComparing(from)) compareWith(to);
  });
  connect(panel_, &PlotPanel::pointClicked, this, [this](int figure, int series, qsizetype point) {
    if (kind().id != "pareto-k" || series < 0) return;
    const Figure& shown = panel_->sheet().figures.at(static_cast<std::size_t>(figure));
    const std::vector<double>& numbers = shown.series.at(static_cast<std::size_t>(series)).x;
    if (point < std::ssize(numbers))
      emit observationClicked(static_cast<std::size_t>(numbers[static_cast<std::size_t>(point)]) - 1);
  });
  connect(compare_, &QPushButton::clicked, this, [this] { fillComparisons(*makeDropDown(compare_)); });
  connect(observations_, &QPushButton::clicked, this, [this] {
    const QString file = QFileDialog::getOpenFileName(this, tr("Observations"), QFileInfo(path_).path());
    if (file.isEmpty()) return;
    dataFile_ = file;
    setSource(source_);
    emit changed();
  });
}

const PlotKind& TracePlots::kind() const {
  return plotKinds()[static_cast<std::size_t>(kinds_->currentIndex())];
}

void TracePlots::setKind(std::string_view id) {
  kinds_->setCurrentIndex(static_cast<int>(findPlotKind(id) - plotKinds().data()));
}

CheckChoice TracePlots::check() const {
  return checks_->choice();
}

void TracePlots::setSource(PlotSource source) {
  source_ = std::move(source);
  source_.dataFile = toPath(dataFile_);
  checks_->setSource(source_);
}

void TracePlots::setSheet(Sheet sheet) {
  observations_->setVisible(kind().takes(PlotKind::Groups) && !source_.fit && !source_.isPreview);
  if (sheet.caption.isEmpty()) sheet.caption = kind().help;
  progress_->end();
  panel_->setSheet(std::move(sheet));
}

void TracePlots::awaitSheet() {
  progress_->begin({});
}

void TracePlots::addButton(QWidget* button) {
  panel_->addButton(button);
}

FigureEdits& TracePlots::edits() const {
  return panel_->edits();
}

std::vector<std::string> TracePlots::pinned() const {
  return edits().styleOf(sheetName(source_, kind())).quantities;
}

void TracePlots::unpin() {
  const QString name = sheetName(source_, kind());
  FigureStyle style = edits().styleOf(name);
  if (!std::exchange(style.quantities, {}).empty()) edits().setStyle(name, std::move(style));
}

std::optional<FigureSpec> TracePlots::figure() const {
  const Sheet& sheet = panel_->sheet();
  if (sheet.figures.empty() || sheet.name != sheetName(source_, kind()) || source_.isPreview)
    return std::nullopt;
  FigureSpec figure{.kind = std::string(kind().id),
                    .traces = {{}},
                    .data = toPath(dataFile_),
                    .options = optionsOf(check()),
                    .style = edits().style(),
                    .names = edits().names()};
  for (const QString& other : kind().overlays ? otherPaths_ : QStringList())
    figure.traces.push_back({toPath(other)});
  figure.style.quantities.clear();
  for (const QString& label : sheet.quantities) figure.style.quantities.push_back(label.toStdString());
  return figure;
}

void TracePlots::showFigure(const FigureSpec& figure) {
  const QSignalBlocker quiet(this);
  others_.clear();
  otherPaths_.clear();
  waiting_.clear();
  edits().setStyle(sheetName(source_, kindOf(figure)), figure.style);
  if (!figure.data.empty()) dataFile_ = fromPath(figure.data);
  setSource(source_);
  checks_->wish(checkOf(figure));
  setKind(figure.kind);
  for (const auto& files : std::span(figure.traces).subspan(1)) compareWith(fromPath(files.front()));
}

void TracePlots::compareWith(const QString& path) {
  if (path.isEmpty() || path == path_ || otherPaths_.contains(path)) return;
  if (opener_.isBusy()) return waiting_.append(path);
  opener_.start(
      [path](const std::stop_token& /*stop*/) {
        return std::make_shared<const trace::Trace>(formats::openTrace(toPath(path)));
      },
      [this, path](std::shared_ptr<const trace::Trace> trace) {
        const QFileInfo file(path);
        const bool isTaken = file.fileName() == fileNameOf(path_) ||
                             std::ranges::count(others_, file.fileName(), &PlotSource::name) > 0;
        others_.push_back({.trace = std::move(trace),
                           .name = isTaken ? file.dir().dirName() + '/' + file.fileName() : file.fileName(),
                           .fit = LazyFit::of(toPath(path))});
        otherPaths_ << path;
        if (!kind().overlays) setKind("density");
        emit changed();
        for (const QString& next : std::exchange(waiting_, {})) compareWith(next);
      },
      [this](const QString& message) { emit failed(message); });
}

bool TracePlots::stopComparing(const QString& path) {
  const qsizetype index = otherPaths_.indexOf(path);
  if (index < 0) return false;
  others_.erase(others_.begin() + index);
  otherPaths_.removeAt(index);
  emit changed();
  return true;
}

void TracePlots::fillComparisons(QMenu& menu) {
  constexpr qsizetype mostListed = 15;
  for (const QString& path : otherPaths_) {
    QAction* action =
        menu.addAction(plainCaption(fileNameOf(path)), this, [this, path] { stopComparing(path); });
    action->setCheckable(true);
    action->setChecked(true);
  }
  for (const run::RunInfo* run : monitor_.all()) {
    const QString folder = fromPath(run->folder);
    if (folder == path_ || otherPaths_.contains(folder) || run->status == run::Status::Failed ||
        menu.actions().size() >= mostListed)
      continue;
    menu.addAction(plainCaption(fileNameOf(folder)), this, [this, folder] { compareWith(folder); })
        ->setCheckable(true);
  }
  menu.addSeparator();
  const QString near = QFileInfo(path_).path();
  menu.addAction(tr("A trace file…"), this,
                 [this, near] { compareWith(QFileDialog::getOpenFileName(this, tr("Compare With"), near)); });
  menu.addAction(tr("A run or a trace folder…"), this, [this, near] {
    compareWith(QFileDialog::getExistingDirectory(this, tr("Compare With"), near));
  });
}

}  // namespace credence::ui
