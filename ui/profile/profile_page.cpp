#include "ui/profile/profile_page.h"

#include <QDateTime>
#include <QFileDialog>
#include <QProgressBar>
#include <QScrollArea>
#include <QSpinBox>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QTableView>

#include "core/base/error.h"
#include "core/profile/profile_file.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"
#include "ui/profile/profile_figures.h"
#include "ui/profile/profile_form.h"
#include "ui/profile/profile_tables.h"

namespace credence::ui {
namespace {

using profile::DistributionProfile;

constexpr int pollMs = 100;

auto reading(const QString& file) {
  return [path = toPath(file)](const std::stop_token& /*stop*/) {
    return std::make_shared<DistributionProfile>(profile::readProfile(path));
  };
}

PlotPanel* makePanel(const char* name) {
  auto* panel = new PlotPanel;
  panel->setObjectName(name);
  return panel;
}

}  // namespace

ProfilePage::ProfilePage(const QString& path)
    : Page(path),
      form_(new ProfileForm),
      status_(new ElidedLabel({}, "muted")),
      progress_(makeProgressBar()),
      compare_(makeButton(tr("Compare"), {}, "compare")),
      save_(makeButton(tr("Save"), "export", "saveProfile")),
      stop_(makeButton(tr("Stop"), "stop", "stop")),
      run_(makePrimaryButton(tr("Run"), "run", "run")),
      banner_(new Banner("profileBanner")),
      saver_(new FileSaver),
      caption_(makeParagraph({})),
      empty_(makeParagraph(
          tr("Press Run to time drawing a batch from each ticked distribution, and its log density."))),
      times_(new ResultTable("times", tr("Times"), 1, std::numeric_limits<int>::max(), 0)),
      views_(new QTabWidget),
      bars_(makePanel("bars")),
      throughput_(makePanel("throughput")),
      stages_(new ResultTable("stages", tr("Stages"), 1, 4, 0)),
      density_(makePanel("density")),
      element_(new QSpinBox) {
  setManualPage(*this, "guide/profiling.md");
  QScrollArea* left = makeScrollArea(form_);
  left->setMinimumWidth(280);
  QSplitter* sides = makeSplitter(Qt::Horizontal, {left, makeResults()});
  sides->setStretchFactor(1, 1);
  sides->setSizes({290, 1});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(makeBar());
  column->addWidget(banner_);
  column->addWidget(saver_);
  column->addWidget(sides, 1);
  addMenus();

  connect(run_, &QPushButton::clicked, this, [this] { perform(Command::Run); });
  connect(stop_, &QPushButton::clicked, this, [this] { perform(Command::Stop); });
  connect(&poll_, &QTimer::timeout, this, [this] { showProgress(progress_, *fractionDone_); });
  connect(form_, &ProfileForm::currentChanged, this, &ProfilePage::refreshPreview);
  connect(form_, &ProfileForm::currentTouched, this, [this] { views_->setCurrentWidget(density_); });
  connect(element_, &QSpinBox::valueChanged, this, &ProfilePage::refreshPreview);
  connect(times_->view()->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &ProfilePage::showSelection);
  times_->onChosen(
      [this](const QModelIndex& index) { form_->focusOn(index.siblingAtColumn(0).data().toString()); });
  showProfile();
  setRunning(false);
  refreshPreview();
  if (path == blankPath) return;
  reader_.start(
      reading(path),
      [this](Profile saved) {
        profile_ = std::move(saved);
        form_->match(*profile_);
        showProfile();
        views_->setCurrentWidget(bars_);
      },
      reportAs(tr("The profile cannot be opened.")));
}

bool ProfilePage::accepts(const QString& path) {
  return path == blankPath ||
         (path.endsWith(".json", Qt::CaseInsensitive) && profile::isProfileFile(toPath(path)));
}

QWidget* ProfilePage::makeBar() {
  auto* bar = new QFrame;
  QHBoxLayout* row = addPageTitle(bar, ProfilePage::title());
  status_->setObjectName("status");
  progress_->setFixedWidth(140);
  row->addSpacing(gap / 2);
  row->addWidget(status_, 1);
  for (QWidget* widget : std::initializer_list<QWidget*>{progress_, stop_, compare_, save_, run_})
    row->addWidget(widget);
  return bar;
}

QWidget* ProfilePage::makeResults() {
  caption_->setObjectName("caption");
  caption_->setContentsMargins(gap, gap, gap, 0);
  empty_->setAlignment(Qt::AlignCenter);
  empty_->setMargin(margin);
  auto* upper = new QWidget;
  QVBoxLayout* column = makeColumn(upper);
  column->addWidget(caption_);
  column->addWidget(times_, 1);
  column->addWidget(empty_, 1);

  element_->setObjectName("element");
  element_->setAccessibleName(tr("Element"));
  element_->setPrefix(tr("Element "));
  element_->setMinimum(1);
  density_->addControl(element_);
  views_->setObjectName("views");
  views_->tabBar()->setProperty("role", "inner");
  views_->addTab(bars_, tr("Time"));
  views_->addTab(throughput_, tr("Throughput"));
  views_->addTab(stages_, tr("Stages"));
  views_->addTab(density_, tr("Density"));
  views_->setCurrentWidget(density_);
  QSplitter* halves = makeSplitter(Qt::Vertical, {upper, views_});
  halves->setSizes({1000, 1050});
  return halves;
}

void ProfilePage::addMenus() {
  connect(save_, &QPushButton::clicked, this, [this] {
    QMenu* formats = makeDropDown(save_);
    formats->addAction(tr("Save as JSON…"), this, [this] { perform(Command::Save); });
    formats->addAction(tr("Export as CSV…"), this, [this] { askToSave(tr("CSV"), "csv"); });
  });
  connect(compare_, &QPushButton::clicked, this, [this] {
    QMenu* choices = makeDropDown(compare_);
    choices->addAction(tr("With the Previous Run"), this, [this] { setBaseline(previous_); })
        ->setEnabled(previous_ != nullptr);
    choices->addAction(tr("With a Saved Profile…"), this, [this] {
      const QString file = QFileDialog::getOpenFileName(
          this, tr("Compare With"), path() == blankPath ? QString() : QFileInfo(path()).path(),
          tr("Profiles (*.json);;All files (*)"));
      if (!file.isEmpty()) compareWith(file);
    });
    choices->addAction(tr("Stop Comparing"), this, [this] { setBaseline(nullptr); })
        ->setEnabled(baseline_ != nullptr);
  });
}

QString ProfilePage::title() const {
  return path() == blankPath ? tr("Profile") : Page::title();
}

QStringList ProfilePage::inputs() const {
  return {path(), baselineFile_};
}

bool ProfilePage::can(Command command) const {
  if (command == Command::Save || command == Command::SaveAs) return profile_ != nullptr;
  return command == (fractionDone_ ? Command::Stop : Command::Run);
}

void ProfilePage::perform(Command command) {
  if (!can(command)) return;
  if (command == Command::Run) {
    start();
  } else if (command == Command::Stop) {
    profiler_.cancel();
    setRunning(false);
  } else {
    askToSave(tr("Profile"), "json");
  }
}

Worker::Failed ProfilePage::reportAs(const QString& heading) {
  return [this, heading](const QString& message) { banner_->present(Tone::Error, heading, message); };
}

void ProfilePage::start() {
  banner_->hide();
  const Worker::Failed failed = [this](const QString& message) {
    setRunning(false);
    reportAs(tr("Nothing was measured."))(message);
  };
  profile::Request request;
  try {
    request = form_->request();
  } catch (const Error& error) {
    return failed(fromUtf8(error.what()));
  }
  setRunning(true);
  profiler_.start(
      [request, fraction = fractionDone_](const std::stop_token& stop) {
        const auto progress = [&](std::size_t done, std::size_t total) {
          *fraction = static_cast<double>(done) / static_cast<double>(total);
        };
        return std::make_shared<DistributionProfile>(
            profile::profileDistributions(request, {.stop = stop, .progress = progress}));
      },
      [this](Profile result) {
        previous_ = std::exchange(profile_, std::move(result));
        setRunning(false);
        showProfile();
        if (views_->currentWidget() != throughput_)
          views_->setCurrentWidget(profile_->tool == profile::Tool::Breakdown ? static_cast<QWidget*>(stages_)
                                                                              : bars_);
      },
      failed);
}

void ProfilePage::setRunning(bool running) {
  fractionDone_ = running ? std::make_shared<std::atomic<double>>(0) : nullptr;
  running ? poll_.start(pollMs) : poll_.stop();
  showProgress(progress_, 0);
  progress_->setVisible(running);
  stop_->setVisible(running);
  run_->setEnabled(!running);
  emit stateChanged();
}

void ProfilePage::askToSave(const QString& kind, const QString& suffix) {
  const QString file = askSavePath(this, "profile", kind, suffix);
  if (!file.isEmpty()) saveTo(file);
}

void ProfilePage::saveTo(const QString& file) {
  saver_->saveBytes(file, [saved = profile_, file](const std::stop_token& /*stop*/) {
    return profile::formatProfile(*saved, toPath(file));
  });
}

void ProfilePage::compareWith(const QString& file) {
  banner_->hide();
  baselineReader_.start(
      reading(file), [this, file](Profile baseline) { setBaseline(std::move(baseline), file); },
      reportAs(tr("The baseline cannot be opened.")));
}

void ProfilePage::setBaseline(Profile baseline, const QString& file) {
  baselineFile_ = file;
  baseline_ = std::move(baseline);
  showProfile();
}

void ProfilePage::showProfile() {
  const bool hasProfile = profile_ != nullptr;
  empty_->setVisible(!hasProfile);
  times_->setVisible(hasProfile);
  caption_->setVisible(hasProfile);
  compare_->setEnabled(hasProfile);
  save_->setEnabled(hasProfile);
  views_->setTabVisible(views_->indexOf(bars_), hasProfile);
  views_->setTabVisible(views_->indexOf(throughput_), hasProfile);
  views_->setTabVisible(views_->indexOf(stages_), hasProfile && profile_->tool == profile::Tool::Breakdown);
  emit stateChanged();
  if (!hasProfile) return;

  const QDateTime date = QDateTime::fromString(fromUtf8(profile_->machine.date), Qt::ISODate).toLocalTime();
  status_->setText(fromUtf8(profile_->describeComputer()) + ", " +
                   locale().toString(date, QLocale::ShortFormat));
  caption_->setText(baseline_ ? fromUtf8(profile::describeComparison(*profile_, *baseline_))
                              : tr("The least of %1, and how much longer the slowest took.")
                                    .arg(formatCount(profile_->repeat, tr("run"), tr("runs"))));
  if (const std::string note = profile_->describeDevice(); !note.empty())
    caption_->setText(caption_->text() + ' ' + fromUtf8(note));
  presentTimes(*times_, *profile_, baseline_.get());
  bars_->setSheet(timeBars(*profile_, baseline_.get()));
  showSelection();
}

void ProfilePage::showSelection() {
  std::vector<std::string> chosen;
  for (const QModelIndex& index : times_->view()->selectionModel()->selectedRows())
    chosen.push_back(index.data().toString().toStdString());
  presentStages(*stages_, *profile_, chosen.empty() ? profile_->rows.front().distribution : chosen.back());
  throughput_->setSheet(throughputCurves(*profile_, baseline_.get(), chosen));
}

void ProfilePage::refreshPreview() {
  // The last good plot stays while a parameter is half typed.
  const Worker::Failed failed = [this](const QString& message) { form_->showProblem(message); };
  try {
    previewer_.start(
        [subject = form_->current(),
         element = static_cast<std::size_t>(element_->value() - 1)](const std::stop_token& /*stop*/) {
          const profile::Preview preview = profile::preview(subject, element);
          return std::pair(preview.elements, densityOverDraws(subject, preview));
        },
        [this](std::pair<std::size_t, Sheet> result) {
          form_->showProblem({});
          element_->setMaximum(static_cast<int>(result.first));
          element_->setVisible(result.first > 1);
          density_->setSheet(std::move(result.second));
        },
        failed);
  } catch (const Error& error) {
    previewer_.cancel();
    failed(fromUtf8(error.what()));
  }
}

}  // namespace credence::ui
