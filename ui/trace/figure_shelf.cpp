#include "ui/trace/figure_shelf.h"

#include <QFileDialog>

#include "core/base/files.h"
#include "core/run/kept_figures.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/text.h"
#include "ui/runs/run_monitor.h"
#include "ui/theme/icons.h"

namespace credence::ui {

FigureShelf::FigureShelf(QString path, RunMonitor& monitor, FileSaver& saver,
                         std::function<std::optional<FigureSpec>()> shown)
    : QPushButton(ui::icon("down"), tr("Figures")),
      path_(std::move(path)),
      monitor_(monitor),
      saver_(saver),
      shown_(std::move(shown)) {
  setObjectName("figures");
  setToolTip(tr("Keep this figure with the trace, to open it again and to have it in the report"));
  connect(this, &QPushButton::clicked, this, [this] { fill(*makeDropDown(this)); });
}

void FigureShelf::fill(QMenu& menu) {
  const std::optional<FigureSpec> figure = shown_();
  menu.addAction(tr("Keep this figure…"), this, [this, figure] { save(*figure); })
      ->setEnabled(figure.has_value());
  menu.addSeparator();
  addFigures(menu, path_);
  menu.addSeparator();
  QMenu* others = menu.addMenu(tr("Draw another run's figure from this one"));
  for (const run::RunInfo* run : monitor_.all()) {
    const QString folder = fromPath(run->folder);
    if (folder == path_) continue;
    QMenu* own = others->addMenu(plainCaption(fileNameOf(folder)));
    if (addFigures(*own, folder) == 0) delete own;
  }
  others->addAction(tr("A figure's file…"), this, [this] {
    const QString file =
        QFileDialog::getOpenFileName(this, tr("Open Figure"), QFileInfo(path_).path(),
                                     tr("Figures (*%1)").arg(fromUtf8(formats::figureEnding)));
    if (!file.isEmpty()) open(file);
  });
}

int FigureShelf::addFigures(QMenu& menu, const QString& trace) {
  int count = 0;
  try {
    for (const std::filesystem::path& file : run::listFigures(toPath(trace))) {
      menu.addAction(plainCaption(fromPath(file.stem())), this, [this, file] { open(fromPath(file)); });
      ++count;
    }
  } catch (const Error& error) {
    saver_.present(Tone::Error, tr("The figures cannot be listed: %1").arg(fromUtf8(error.what())));
  }
  return count;
}

void FigureShelf::open(const QString& file) {
  try {
    const FigureSpec figure = formats::readFigure(toPath(file));
    kindOf(figure);
    checkOf(figure);
    lastNames_[figure.kind] = fileNameOf(file);
    emit opened(figure);
  } catch (const Error& error) {
    saver_.present(Tone::Error, tr("The figure cannot be opened: %1").arg(fromUtf8(error.what())));
  }
}

void FigureShelf::save(const FigureSpec& figure) {
  const std::filesystem::path folder = run::figuresFolderOf(toPath(path_));
  const QString ending = fromUtf8(formats::figureEnding);
  QString& name = lastNames_.try_emplace(figure.kind, fromUtf8(figure.kind) + ending).first->second;
  // Where the trace's folder is read-only, the dialog lets the user choose another.
  QDir().mkdir(fromPath(folder));
  const QString file = askForFileName(this, tr("Keep Figure"), QDir(fromPath(folder)).filePath(name),
                                      tr("Figure"), ending.mid(1));
  if (QFileInfo(file).absolutePath() != fromPath(folder)) QDir().rmdir(fromPath(folder));
  if (file.isEmpty()) return;
  name = fileNameOf(file);
  saver_.saveBytes(file, [figure, file](const std::stop_token& /*stop*/) {
    return formats::figureText(figure, toPath(file));
  });
}

}  // namespace credence::ui
