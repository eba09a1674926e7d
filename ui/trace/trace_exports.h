#pragma once

#include "ui/trace/report/report.h"

class QMenu;

namespace credence::ui {

class FileSaver;

/// What a trace's page shows, for saving.
struct TraceExport {
  std::shared_ptr<const trace::Trace> whole{};
  QuantityFilter filter{};
  stats::Summary shownSummary{};
  Report report{};  ///< Its assessment is null until there is one.
  QString path{};
  QString dataFile{};  ///< Empty unless the user has chosen observations.
};

/// Adds entries that save the summary, the report, the trace and the selection.
void addTraceExports(QMenu& menu, FileSaver& saver, const std::shared_ptr<const TraceExport>& shown);

}  // namespace credence::ui
