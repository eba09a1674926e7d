#include "ui/common/file_saver.h"

#include <QApplication>
#include <QFileDialog>
#include <QPointer>
#include <QRegularExpression>
#include <QSettings>
#include <QThreadPool>
#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "ui/common/text.h"

namespace credence::ui {

QString askSavePath(QWidget* parent, const QString& name, const QString& kind, const QString& suffix) {
  static const QRegularExpression unsafe(R"([^\w\-]+)", QRegularExpression::UseUnicodePropertiesOption);
  QSettings settings;
  const QDir folder(settings.value("export/folder", QDir::currentPath()).toString());
  const QStringList words = name.split(unsafe, Qt::SkipEmptyParts);
  const QString stem = words.isEmpty() ? QObject::tr("export") : words.join('-').left(80);
  const QString ending = suffix.isEmpty() ? suffix : '.' + suffix;
  QString free = stem + ending;
  for (int number = 2; folder.exists(free); ++number) free = stem + '-' + QString::number(number) + ending;

  QFileDialog dialog(parent, QObject::tr("Save as %1").arg(kind), folder.filePath(free),
                     kind + " (*" + ending + ')');
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(suffix);
  if (dialog.exec() != QDialog::Accepted) return {};
  QString path = dialog.selectedFiles().value(0);
  settings.setValue("export/folder", QFileInfo(path).absolutePath());
  return path;
}

void FileSaver::save(const QString& path, Write write) {
  saveWithNotes(path,
                [write = std::move(write)](const std::filesystem::path& file, const std::stop_token& stop) {
                  write(file, stop);
                  return std::vector<std::string>();
                });
}

void FileSaver::saveWithNotes(const QString& path, WriteWithNotes write) {
  const auto wouldGo = [&path](const QString& source) { return overlaps(toPath(source), toPath(path)); };
  if (std::ranges::any_of(sources_, wouldGo)) {
    present(Tone::Error, tr("%1 was not saved: that would destroy the source").arg(fileNameOf(path)));
    return;
  }
  std::stop_source stop;
  present(Tone::Note, tr("Saving %1…").arg(fileNameOf(path)));
  addButton(tr("Cancel"), [stop]() mutable { stop.request_stop(); });
  QThreadPool::globalInstance()->start(
      [banner = QPointer<Banner>(this), path, write = std::move(write), token = stop.get_token()] {
        QString failure;
        QString notes;
        try {
          for (const std::string& note : write(toPath(path), token)) notes += '\n' + fromUtf8(note);
        } catch (const std::exception& error) {
          failure = QString::fromUtf8(error.what());
        }
        QMetaObject::invokeMethod(qApp, [banner, path, failure, notes, token] {
          if (!banner || (token.stop_requested() && !failure.isEmpty())) return;
          if (failure.isEmpty()) {
            banner->present(notes.isEmpty() ? Tone::Good : Tone::Note,
                            tr("Saved %1").arg(QDir::toNativeSeparators(path)) + notes);
          } else {
            banner->present(Tone::Error, tr("%1 was not saved: %2").arg(fileNameOf(path), failure));
          }
        });
      });
}

void FileSaver::saveBytes(const QString& path, Make make) {
  save(path, [make = std::move(make)](const std::filesystem::path& file, const std::stop_token& stop) {
    const std::string bytes = make(stop);
    if (stop.stop_requested()) throw Cancelled();
    replaceFile(file, bytes, Durability::Power);
  });
}

}  // namespace credence::ui
