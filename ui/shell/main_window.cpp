#include "ui/shell/main_window.h"

#include <QApplication>
#include <QCloseEvent>
#include <QFileDialog>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QTabBar>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/version.h"
#include "ui/array/array_page.h"
#include "ui/common/banner.h"
#include "ui/common/file_saver.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/data/data_text.h"
#include "ui/model/model_page.h"
#include "ui/model/program_file.h"
#include "ui/profile/profile_page.h"
#include "ui/shell/page_kinds.h"
#include "ui/shell/page_tabs.h"
#include "ui/shell/recent_files.h"
#include "ui/shell/sidebar.h"
#include "ui/sweep/sweep_page.h"
#include "ui/theme/icons.h"
#include "ui/trace/refusal.h"
#include "ui/trace/saved_figure.h"
#include "ui/trace/trace_page.h"
#include "ui/welcome/examples.h"
#include "ui/welcome/welcome_page.h"

namespace credence::ui {
namespace {

/// Raise it when a key of the settings changes its meaning.
constexpr int settingsVersion = 1;
constexpr auto newProgram = "data {\n}\nparameters {\n  real mu;\n}\nmodel {\n  mu ~ normal(0, 1);\n}\n";

}  // namespace

void setUpApplication() {
  QApplication::setOrganizationName("credence");
  QApplication::setApplicationName("credence");
  QApplication::setApplicationDisplayName("Credence");
  QApplication::setApplicationVersion(fromUtf8(version()));
  QApplication::setWindowIcon(applicationIcon());
  if (QSettings settings; !settings.contains("format_version"))
    settings.setValue("format_version", settingsVersion);
  restoreAppearance();
}

MainWindow::MainWindow(const QStringList& paths)
    : tabs_(new PageTabs),
      actions_(buildMenus(*this, *tabs_)),
      sidebar_(new Sidebar(monitor_, {actions_.newModel, actions_.openFolder})),
      banner_(new Banner("windowBanner")) {
  auto* pages = new QWidget;
  QVBoxLayout* column = makeColumn(pages);
  column->addWidget(banner_);
  column->addWidget(tabs_, 1);
  sides_ = makeSplitter(Qt::Horizontal, {sidebar_, pages});
  sides_->setStretchFactor(1, 1);
  sides_->setSizes({236, 1});
  setCentralWidget(sides_);
  setAcceptDrops(true);
  resize(QSize(1360, 860).boundedTo(screen()->availableSize()));

  restoreSession();
  isRestored_ = true;
  for (const QString& path : TracePage::joinChains(paths)) open(path);
  followTabs();
  connect(&monitor_, &RunMonitor::moved, this, &MainWindow::followRun);
  connect(sidebar_, &Sidebar::openRequested, this, &MainWindow::openInPlace);
  connect(tabs_, &PageTabs::stateChanged, this,
          [this] { setWindowModified(tabs_->current() != nullptr && tabs_->current()->isModified()); });
  connect(tabs_, &PageTabs::pinned, this, &MainWindow::saveSession);
  connect(tabs_, &PageTabs::currentChanged, this, &MainWindow::followTabs, Qt::QueuedConnection);
}

MainWindow::~MainWindow() {
  // Pages use the monitor, so they must go first.
  tabs_->blockSignals(true);
  delete centralWidget();
}

Page* MainWindow::open(const QString& path) {
  const bool isBlank = path == ProfilePage::blankPath;
  const QString place = isBlank ? path : resolvePlace(path);
  if (place.isEmpty()) {
    banner_->present(Tone::Error, tr("%1 does not exist.").arg(path));
    return nullptr;
  }
  if (Page* page = tabs_->raise(place)) return page;

  if (place.endsWith(fromUtf8(formats::figureEnding)) && QFileInfo(place).isFile()) return openFigure(place);
  const PageKind* kind = kindOf(place);
  if (kind == nullptr) {
    if (QFileInfo(place).isDir()) {
      sidebar_->setFolder(place);
      rememberRecent(place);
      saveSession();
    } else {
      presentRefusal(*banner_,
                     tr("%1 is not a Stan program (.stan), a data file, a run or a trace.").arg(path), place);
    }
    return nullptr;
  }
  // Trying an example is no choice of a folder, so the user's first program replaces it.
  const QString examples = QFileInfo(examplesFolder()).canonicalFilePath() + '/';
  const bool leavesExamples = (sidebar_->folder() + '/').startsWith(examples) && examples.size() > 1 &&
                              !place.startsWith(examples) && place.endsWith(".stan", Qt::CaseInsensitive);
  if ((sidebar_->folder().isEmpty() && !isBlank) || leavesExamples)
    sidebar_->setFolder(QFileInfo(place).path());
  // Runs open by themselves, and would soon push everything else off the list.
  if (isRestored_ && !isBlank && kind != &runKind()) rememberRecent(place);
  Page* page = kind->open(place, monitor_);
  connect(page, &Page::openRequested, this, &MainWindow::openInPlace);
  tabs_->add(page, icon(kind->iconName));
  return page;
}

void MainWindow::openInPlace(const QString& path) {
  const std::vector<Page*> before = tabs_->pages();
  Page* page = open(path);
  const auto modelOf = [this](const Page& one) {
    const run::RunInfo* run = monitor_.find(one.path());
    const bool isRun = run != nullptr && run->hasRecord() && dynamic_cast<const TracePage*>(&one) != nullptr;
    // A run of the prior is read beside the posterior's.
    return isRun ? std::optional(std::pair(run->programFile, run->settings.priorOnly)) : std::nullopt;
  };
  if (page == nullptr || std::ranges::count(before, page) > 0 || !modelOf(*page)) return;
  const auto old = std::ranges::find_if(before, [&](const Page* other) {
    return !PageTabs::isPinned(*other) && modelOf(*other) == modelOf(*page);
  });
  if (old != before.end()) tabs_->replace(*old, page);
}

Page* MainWindow::openFigure(const QString& file) {
  try {
    const FigureSpec figure = formats::readFigure(toPath(file));
    kindOf(figure);
    checkOf(figure);
    QStringList chains;
    for (const std::filesystem::path& chain : figure.traces.front()) chains << fromPath(chain);
    const QString first = chains.size() > 1 ? TracePage::joinChains(chains).front() : chains.front();
    if (first.endsWith(fromUtf8(formats::figureEnding))) throw Error("its trace is a figure too");
    Page* page = open(first);
    if (auto* trace = dynamic_cast<TracePage*>(page)) trace->showFigure(figure);
    return page;
  } catch (const Error& error) {
    banner_->present(Tone::Error, tr("The figure cannot be opened."), fromUtf8(error.what()));
    return nullptr;
  }
}

void MainWindow::viewAsArrays() {
  openAsArrays(tabs_->current()->path());
}

void MainWindow::openAsArrays(const QString& path) {
  if (!QFileInfo::exists(path)) return;
  for (Page* page : tabs_->pages()) {
    if (page->path() == path && dynamic_cast<ArrayPage*>(page) != nullptr)
      return tabs_->setCurrentWidget(page);
  }
  auto* page = new ArrayPage(path);
  connect(page, &Page::openRequested, this, &MainWindow::open);
  tabs_->add(page, icon("array"));
}

void MainWindow::showWelcome() {
  if (tabs_->raise({}) != nullptr) return;
  auto* page = new WelcomePage({actions_.newModel, actions_.openFile, actions_.openFolder});
  connect(page, &Page::openRequested, this, &MainWindow::open);
  connect(page, &WelcomePage::exampleChosen, this, &MainWindow::runExample);
  tabs_->add(page, icon("home"));
}

void MainWindow::runExample(const QString& name) {
  try {
    // A sweep may run a command, so it waits to be asked.
    Page* page = open(installExample(name));
    if (page != nullptr && !isSweepExample(name)) page->perform(Command::Run);
  } catch (const Error& error) {
    banner_->present(Tone::Error, tr("The example cannot be copied."), fromUtf8(error.what()));
  }
}

void MainWindow::askForNewModel() {
  if (auto* ofTable =
          tabs_->current() == nullptr ? nullptr : tabs_->current()->findChild<QPushButton*>("newModel");
      ofTable && ofTable->isVisible())
    return ofTable->click();
  const QDir folder(sidebar_->folder().isEmpty() ? QDir::homePath() : sidebar_->folder());
  const QString path = askForProgramName(this, tr("New Model"), folder.filePath("model.stan"));
  if (path.isEmpty()) return;
  try {
    formats::Destination(toPath(path), {true, inputsOf(tabs_->currentWidget())}).writeBytes(newProgram);
    open(path);
  } catch (const Error& error) {
    banner_->present(Tone::Error, tr("The model cannot be created."), fromUtf8(error.what()));
  }
}

void MainWindow::newSweep() {
  try {
    open(createSpec(tabs_->current() != nullptr ? tabs_->current()->path() : QString(),
                    sidebar_->folder().isEmpty() ? QDir::homePath() : sidebar_->folder()));
  } catch (const Error& error) {
    banner_->present(Tone::Error, tr("The sweep cannot be created."), fromUtf8(error.what()));
  }
}

void MainWindow::askForFiles() {
  const QString filters = tr("Programs, data, traces and arrays (%1);;All files (*)")
                              .arg("*.stan *.zip *.log *.p *.ind *.out " + dataFilePatterns().join(' '));
  const QStringList paths = QFileDialog::getOpenFileNames(this, tr("Open File"), sidebar_->folder(), filters);
  for (const QString& path : TracePage::joinChains(paths)) open(path);
}

void MainWindow::askForFolder() {
  const QString path = QFileDialog::getExistingDirectory(this, tr("Open Folder or Run"), sidebar_->folder());
  if (!path.isEmpty()) open(path);
}

void MainWindow::focusSidebar() {
  sidebar_->setFocus();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  event->setAccepted(std::ranges::all_of(tabs_->pages(), [this](Page* page) { return tabs_->settle(page); }));
  saveSession();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->hasUrls()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  QStringList programs;
  QStringList others;
  for (const QUrl& url : event->mimeData()->urls()) {
    if (url.isLocalFile())
      (url.path().endsWith(".stan", Qt::CaseInsensitive) ? programs : others) << url.toLocalFile();
  }
  // Files that come with one program are its data.
  auto* page = programs.size() == 1 ? dynamic_cast<ModelPage*>(open(programs.front())) : nullptr;
  if (page != nullptr) return page->addData(others);
  for (const QString& path : programs + TracePage::joinChains(others)) open(path);
}

void MainWindow::followTabs() {
  if (tabs_->count() == 0) showWelcome();
  const Page* page = tabs_->current();
  setWindowTitle(page->title().replace("[*]", "[*][*]") + "[*]");
  setWindowModified(page->isModified());
  sidebar_->setCurrent(page->path());
  saveSession();
}

void MainWindow::followRun(const QString& from, const QString& to) {
  for (Page* page : tabs_->pages()) {
    if (page->path() != from) continue;
    const QString front = tabs_->current()->path();
    Page* renamed = to.isEmpty() ? nullptr : open(to);
    tabs_->setPinned(renamed, PageTabs::isPinned(*page));
    renamed != nullptr ? tabs_->replace(page, renamed) : tabs_->closePage(page);
    if (front != from) tabs_->raise(front);
  }
  saveSession();
}

void MainWindow::restoreSession() {
  QSettings settings;
  settings.beginGroup("session");
  restoreGeometry(settings.value("geometry").toByteArray());
  sides_->restoreState(settings.value("sides").toByteArray());
  const QString folder = settings.value("folder").toString();
  const auto showFolder = [this, &folder] {
    if (QFileInfo(folder).isDir()) sidebar_->setFolder(folder);
  };
  showFolder();
  const QStringList paths = settings.value("tabs").toStringList();
  const QStringList ofArrays = settings.value("array_tabs").toStringList();
  for (qsizetype tab = 0; tab < paths.size(); ++tab) {
    const QString& path = paths[tab];
    if (path.isEmpty()) {
      showWelcome();
    } else if (ofArrays.contains(QString::number(tab)) && QFileInfo::exists(path)) {
      openAsArrays(path);
    } else {
      open(path);
    }
  }
  const QStringList pinned = settings.value("pinned").toStringList();
  for (Page* page : tabs_->pages()) tabs_->setPinned(page, pinned.contains(page->path()));
  // Opening a program may have moved the sidebar.
  showFolder();
  tabs_->raise(settings.value("current").toString());
}

/// Called at every change, so that a crash loses no tab.
void MainWindow::saveSession() const {
  QSettings settings;
  settings.beginGroup("session");
  QStringList paths;
  QStringList ofArrays;
  QStringList pinned;
  for (const Page* page : tabs_->pages()) {
    if (PageTabs::isPinned(*page)) pinned << page->path();
    if (dynamic_cast<const ArrayPage*>(page) != nullptr) ofArrays << QString::number(paths.size());
    paths << page->path();
  }
  settings.setValue("array_tabs", ofArrays);
  settings.setValue("folder", sidebar_->folder());
  settings.setValue("tabs", paths);
  settings.setValue("pinned", pinned);
  settings.setValue("current", paths.value(tabs_->currentIndex()));
  if (!isVisible()) return;
  settings.setValue("geometry", saveGeometry());
  settings.setValue("sides", sides_->saveState());
}

}  // namespace credence::ui
