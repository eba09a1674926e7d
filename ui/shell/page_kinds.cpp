#include "ui/shell/page_kinds.h"

#include <QFileInfo>
#include <algorithm>
#include <array>

#include "core/formats/traces/registry.h"
#include "core/run/folder/run_info.h"
#include "core/sweep/folder/sweep_info.h"
#include "ui/array/array_page.h"
#include "ui/common/text.h"
#include "ui/data/data_page.h"
#include "ui/data/data_text.h"
#include "ui/formula/builder_page.h"
#include "ui/model/model_page.h"
#include "ui/profile/profile_page.h"
#include "ui/sweep/log_page.h"
#include "ui/sweep/sweep_page.h"
#include "ui/trace/trace_page.h"

namespace credence::ui {
namespace {

bool isFileEndingIn(const QString& path, const char* ending) {
  return path.endsWith(ending, Qt::CaseInsensitive) && QFileInfo(path).isFile();
}

bool isRun(const QString& path) {
  return run::isRunFolder(toPath(path));
}

bool isSweep(const QString& path) {
  return sweep::isSweepFolder(toPath(path));
}

template <class Kind>
Page* openWithRuns(const QString& path, RunMonitor& monitor) {
  return new Kind(path, monitor);
}

constexpr std::array kinds{
    PageKind{"Formulas", "model", ModelFile::accepts, openWithRuns<BuilderPage>},
    PageKind{"Models", "model", [](const QString& path) { return isFileEndingIn(path, ".stan"); },
             openWithRuns<ModelPage>},
    PageKind{"Sweep specs", "sweep", [](const QString& path) { return sweep::isSpecFile(toPath(path)); },
             openWithRuns<SweepPage>},
    PageKind{"Sweeps", "sweep", isSweep, openWithRuns<SweepPage>},
    PageKind{"Logs", "file", LogPage::accepts,
             [](const QString& path, RunMonitor& /*monitor*/) -> Page* { return new LogPage(path); }},
    PageKind{"Profiles", "profile", ProfilePage::accepts,
             [](const QString& path, RunMonitor& /*monitor*/) -> Page* { return new ProfilePage(path); }},
    PageKind{"Data", "data",
             [](const QString& path) {
               return isDataName(path) && QFileInfo(path).isFile() && !formats::isTrace(toPath(path));
             },
             [](const QString& path, RunMonitor& /*monitor*/) -> Page* { return new DataPage(path); }},
    PageKind{"Runs", "trace", isRun, openWithRuns<TracePage>},
    PageKind{"Traces", "trace", [](const QString& path) { return formats::isTrace(toPath(path)); },
             openWithRuns<TracePage>},
    PageKind{"Arrays", "array", ArrayPage::accepts,
             [](const QString& path, RunMonitor& /*monitor*/) -> Page* { return new ArrayPage(path); }}};

}  // namespace

std::span<const PageKind> pageKinds() {
  return kinds;
}

const PageKind& runKind() {
  return *std::ranges::find(kinds, &isRun, &PageKind::accepts);
}

const PageKind& sweepKind() {
  return *std::ranges::find(kinds, &isSweep, &PageKind::accepts);
}

const PageKind* kindOf(const QString& path) {
  const auto* found =
      std::ranges::find_if(kinds, [&path](const PageKind& kind) { return kind.accepts(path); });
  return found == kinds.end() ? nullptr : found;
}

}  // namespace credence::ui
