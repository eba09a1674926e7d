#include "ui/trace/trace_exports.h"

#include <QFileDialog>
#include <QFileInfo>
#include <QMenu>

#include "core/analysis/export.h"
#include "core/analysis/predict.h"
#include "core/formats/tables/summary/summary_table.h"
#include "core/run/folder/run_info.h"
#include "core/run/kept_figures.h"
#include "core/run/named_files.h"
#include "core/trace/views.h"
#include "ui/common/file_saver.h"
#include "ui/common/table_export.h"
#include "ui/common/text.h"
#include "ui/data/sheet_question.h"

namespace credence::ui {
namespace {

using Shown = std::shared_ptr<const TraceExport>;

QString stemOf(const Shown& shown) {
  return QFileInfo(shown->report.source.name).baseName();
}

void addSummary(QMenu& menu, FileSaver& saver, const Shown& shown) {
  menu.setEnabled(shown->report.assessment != nullptr);
  addTableExports(menu, saver, {"summary", stemOf(shown) + " summary", [shown] {
                                  return formats::summaryTable(shown->shownSummary, shown->report.names);
                                }});
}

void saveReport(FileSaver& saver, const Shown& shown, const QString& format) {
  const QString path = askSavePath(&saver, stemOf(shown) + " report", format, format.toLower());
  if (path.isEmpty()) return;
  saver.saveBytes(
      path, [shown, isPdf = format == "PDF", style = keptStyle("summary")](const std::stop_token& stop) {
        Report report = shown->report;
        report.style = style;
        report.figures = run::listFigures(toPath(shown->path));
        const Document document = compose(report, stop);
        return (isPdf ? toPdf(document, stop) : toHtml(document, stop)).toStdString();
      });
}

void saveTrace(FileSaver& saver, const Shown& shown, const formats::TraceOutputFormat& format, bool isWhole) {
  const QString path = askSavePath(&saver, stemOf(shown) + (isWhole ? "" : " selection"),
                                   fromUtf8(format.name), fromUtf8(format.ending).mid(1));
  if (path.isEmpty()) return;
  saver.save(path, [shown, &format, isWhole](const formats::Destination& file, const std::stop_token& stop) {
    const PlotSource& source = shown->report.source;
    trace::Selection selection = source.selection;
    if (!isWhole) selection.patterns = shown->filter.patternsIn(source.trace->posterior());
    return analysis::exportTrace(isWhole ? *shown->whole : trace::subset(*source.trace, selection),
                                 toPath(shown->path), toPath(shown->dataFile), file, format, {.stop = stop});
  });
}

void savePredictions(FileSaver& saver, const Shown& shown, const run::InputFiles& data) {
  const analysis::PredictionRequest request{toPath(shown->path), data};
  const QString path = askSavePath(&saver, stemOf(shown) + " predictions", "NetCDF", "nc");
  if (path.isEmpty()) return;
  saver.save(path, [request](const formats::Destination& file, const std::stop_token& stop) {
    file.require({true, [&] { return run::filesBehind(request.data.data); }});
    const trace::Trace predicted = analysis::predict(request, {.stop = stop});
    formats::WriteNotes notes =
        formats::writeTrace(predicted, file, formats::traceOutputFormat("netcdf"), {.stop = stop});
    notes.insert(notes.begin(), predicted.warnings.begin(), predicted.warnings.end());
    return notes;
  });
}

void predictNewData(FileSaver& saver, const Shown& shown) {
  const QString data =
      QFileDialog::getOpenFileName(&saver, QObject::tr("New data to predict"), QFileInfo(shown->path).path());
  if (data.isEmpty()) return;
  settleSheet(saver, data, [&saver, shown](const run::BoundFile& file) {
    run::InputFiles files{.data = {file.path}};
    if (!file.csv.sheet.empty()) files.sheets = {file.csv.sheet};
    savePredictions(saver, shown, files);
  });
}

}  // namespace

void addTraceExports(QMenu& menu, FileSaver& saver, const Shown& shown) {
  for (const QString format : {"PDF", "HTML"}) {
    menu.addAction(QObject::tr("Report as %1…").arg(format), &saver,
                   [&saver, shown, format] { saveReport(saver, shown, format); })
        ->setEnabled(shown->report.assessment != nullptr);
  }
  addSummary(*menu.addMenu(QObject::tr("Summary")), saver, shown);
  menu.addSeparator();
  for (const bool isWhole : {true, false}) {
    QMenu* list =
        menu.addMenu(isWhole ? QObject::tr("Whole trace") : QObject::tr("Selected draws and quantities"));
    for (const formats::TraceOutputFormat& format : formats::traceOutputFormats())
      list->addAction(fromUtf8(format.name) + "…", &saver,
                      [&saver, shown, &format, isWhole] { saveTrace(saver, shown, format, isWhole); });
  }
  if (!run::isRunFolder(toPath(shown->path))) return;
  QMenu* predictions = menu.addMenu(QObject::tr("Predictions"));
  for (const bool isNew : {true, false}) {
    predictions->addAction(
        isNew ? QObject::tr("For new data…") : QObject::tr("For the run's own data…"), &saver,
        [&saver, shown, isNew] { isNew ? predictNewData(saver, shown) : savePredictions(saver, shown, {}); });
  }
}

}  // namespace credence::ui
