#include "ui/shell/sidebar.h"

#include <QAction>
#include <QCollator>
#include <QDirIterator>
#include <QToolButton>
#include <algorithm>
#include <deque>

#include "ui/common/item_list.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/runs/run_commands.h"
#include "ui/runs/run_monitor.h"
#include "ui/runs/run_text.h"
#include "ui/shell/jobs_panel.h"
#include "ui/shell/page_kinds.h"
#include "ui/sweep/sweep_monitor.h"
#include "ui/sweep/sweep_text.h"

namespace credence::ui {
namespace {

constexpr int scanIntervalMs = 2000;
constexpr int deepestLevel = 3;
/// Keeps a scan of a home folder short.
constexpr int mostVisited = 20000;

/// Nearest first, so that a scan that is cut short has the top of the folder.
Sidebar::Contents scanFolder(const QString& folder, const std::stop_token& stop) {
  Sidebar::Contents contents;
  std::deque<std::pair<QString, int>> waiting{{folder, 0}};
  for (int visited = 0; !waiting.empty() && !contents.isCutShort && !stop.stop_requested();
       waiting.pop_front()) {
    const auto [directory, level] = waiting.front();
    QDirIterator children(directory, QDir::AllEntries | QDir::NoDotAndDotDot);
    while (children.hasNext() && !contents.isCutShort) {
      const QFileInfo child = children.nextFileInfo();
      // A program's bindings are shown on its page, as are the settings of a table's columns.
      if (child.fileName().endsWith(".bindings.json") || child.fileName().endsWith(".columns.json")) continue;
      if (const PageKind* kind = kindOf(child.filePath())) {
        contents.entries.push_back({child.filePath(), kind});
      } else if (child.isDir() && !child.isSymLink() && level < deepestLevel) {
        waiting.emplace_back(child.filePath(), level + 1);
      }
      contents.isCutShort = ++visited == mostVisited;
    }
  }
  QCollator order;
  order.setNumericMode(true);
  std::ranges::sort(contents.entries, order, &Sidebar::Entry::path);
  return contents;
}

/// Runs and sweeps show their state where files show their folder, so namesakes get it in their titles.
void tellApart(std::vector<Item>& items, const QString& folder) {
  QHash<QString, int> counts;
  for (const Item& item : items) ++counts[item.title];
  for (Item& item : items) {
    if (counts[item.title] < 2) continue;
    item.detailYields = false;
    QStringList way = item.key.mid(folder.size()).split('/', Qt::SkipEmptyParts);
    if (way.size() < 2 || item.detail == way.first(way.size() - 1).join('/')) continue;
    if (way[way.size() - 2] == "runs" || way[way.size() - 2] == "sweeps") way.removeAt(way.size() - 2);
    item.title = way.join('/');
  }
}

}  // namespace

Sidebar::Sidebar(RunMonitor& monitor, const QList<QAction*>& actions)
    : monitor_(monitor),
      name_(new ElidedLabel(tr("No folder"), "strong")),
      list_(new ItemList("sidebar", tr("Models, data and runs in the open folder appear here."))) {
  setProperty("role", "panel");
  setMinimumWidth(180);
  list_->setAccessibleName(tr("Contents of the folder"));
  QHBoxLayout* heading = makeRow(nullptr, 0, 0);
  heading->setContentsMargins(margin, 5, gap, 2);
  heading->addWidget(name_, 1);
  for (QAction* action : actions) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setFocusPolicy(Qt::NoFocus);
    heading->addWidget(button);
  }
  QHBoxLayout* body = makeRow(nullptr);
  body->setContentsMargins(gap, 0, gap, gap);
  body->addWidget(list_);
  auto* jobs = new JobsPanel(monitor);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(heading);
  column->addLayout(body, 1);
  column->addWidget(jobs);
  setFocusProxy(list_);

  RunCommands::offerIn(*list_, monitor_);
  scanTimer_.setSingleShot(true);
  connect(&scanTimer_, &QTimer::timeout, this, &Sidebar::scan);
  connect(&monitor_, &RunMonitor::changed, this, &Sidebar::fillList);
  connect(&monitor_.sweeps(), &SweepMonitor::changed, this, &Sidebar::fillList);
  connect(list_, &ItemList::chosen, this, &Sidebar::openRequested);
}

void Sidebar::setFolder(const QString& folder) {
  if (folder == folder_) return;
  folder_ = folder;
  contents_ = {};
  name_->setText(QDir(folder).isRoot() ? folder : fileNameOf(folder));
  name_->setToolTip(plainToolTip(QDir::toNativeSeparators(folder)));
  monitor_.search(this, folder);
  fillList();
  scan();
}

void Sidebar::setCurrent(const QString& path) {
  current_ = path;
  list_->select(path);
  if (list_->selectedKeys().isEmpty() && lists(path)) scan();
}

bool Sidebar::lists(const QString& path) const {
  return !folder_.isEmpty() && path.startsWith(folder_.endsWith('/') ? folder_ : folder_ + '/');
}

void Sidebar::scan() {
  scanner_.start([folder = folder_](const std::stop_token& stop) { return scanFolder(folder, stop); },
                 [this](Contents contents) {
                   contents_ = std::move(contents);
                   fillList();
                   scanTimer_.start(scanIntervalMs);
                 },
                 [this](const QString& /*message*/) { scanTimer_.start(scanIntervalMs); });
}

void Sidebar::fillList() {
  std::vector<Item> items;
  const auto addSection = [this, &items](const QString& title, std::vector<Item> section) {
    if (section.empty()) return;
    tellApart(section, folder_);
    items.push_back({.title = title});
    items.insert(items.end(), section.begin(), section.end());
  };
  for (const PageKind& kind : pageKinds()) {
    // Runs come from the monitor, which knows their status.
    if (&kind == &runKind()) continue;
    std::vector<Item> section;
    for (const Entry& entry : contents_.entries) {
      if (entry.kind != &kind) continue;
      if (&kind == &sweepKind()) monitor_.sweeps().watch(entry.path);
      if (const auto* sweep = monitor_.sweeps().find(entry.path)) {
        section.push_back(itemOf(*sweep));
        continue;
      }
      const QString relative = entry.path.mid(folder_.size()).section('/', 0, -1, QString::SectionSkipEmpty);
      section.push_back({.key = entry.path,
                         .title = fileNameOf(relative),
                         .detail = relative.section('/', 0, -2),
                         .toolTip = relative,
                         .iconName = kind.iconName,
                         .detailYields = true});
    }
    addSection(kind.section, std::move(section));
  }
  std::vector<Item> runs;
  for (const auto* run : monitor_.all()) {
    if (lists(fromPath(run->folder))) runs.push_back(itemOf(*run));
  }
  addSection(runKind().section, std::move(runs));
  if (contents_.isCutShort) items.push_back({.title = tr("Too many files to list all")});

  const int before = list_->model()->rowCount();
  list_->setItems(std::move(items));
  if (list_->model()->rowCount() != before) list_->select(current_);
}

}  // namespace credence::ui
