#include "ui/common/file_saver.h"

#include <QApplication>
#include <QFileDialog>
#include <QMessageBox>
#include <QPointer>
#include <QRegularExpression>
#include <QSettings>
#include <QThreadPool>
#include <algorithm>

#include "core/base/error.h"
#include "core/base/output.h"
#include "core/sweep/spec/named_files.h"
#include "ui/common/file_memory.h"
#include "ui/common/page.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr auto exportFolderKey = "exportFolder";
constexpr int noticeMs = 6000;

}  // namespace

QString askForFileName(QWidget* parent, const QString& caption, const QString& suggestion,
                       const QString& kind, const QString& suffix) {
  const QString ending = suffix.isEmpty() ? suffix : '.' + suffix;
  QFileDialog dialog(parent, caption, suggestion, kind + " (*" + ending + ')');
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  if (dialog.exec() != QDialog::Accepted) return {};
  QString path = dialog.selectedFiles().value(0);
  // A desktop's own dialog would not ask about the name with a default suffix.
  if (ending.isEmpty() || fileNameOf(path).contains('.')) return path;
  path += ending;
  if (!QFileInfo(path).isFile()) return path;
  QMessageBox question(QMessageBox::Warning, caption,
                       QObject::tr("%1 already exists. Replace it?").arg(fileNameOf(path)),
                       QMessageBox::Yes | QMessageBox::No, parent);
  question.setTextFormat(Qt::PlainText);
  question.setDefaultButton(QMessageBox::No);
  return question.exec() == QMessageBox::Yes ? path : QString();
}

QString askSavePath(QWidget* parent, const QString& name, const QString& kind, const QString& suffix) {
  static const QRegularExpression unsafe(R"([^\w\-]+)", QRegularExpression::UseUnicodePropertiesOption);
  // Each project remembers its own folder, and starts in itself.
  const QString project = QSettings().value("session/folder").toString();
  FileMemory memory(project);
  const QString last = memory.value(exportFolderKey).toString();
  const QDir folder(QFileInfo(last).isDir() ? last : (project.isEmpty() ? QDir::currentPath() : project));
  const QStringList words = name.split(unsafe, Qt::SkipEmptyParts);
  const QString stem = words.isEmpty() ? QObject::tr("export") : words.join('-').left(80);
  const QString free =
      fromPath(nextFreeName(toPath(folder.filePath(suffix.isEmpty() ? stem : stem + '.' + suffix))));
  QString path = askForFileName(parent, QObject::tr("Save as %1").arg(kind), free, kind, suffix);
  if (!path.isEmpty()) memory.setValue(exportFolderKey, QFileInfo(path).absolutePath());
  return path;
}

Page* pageOf(QWidget* widget) {
  while (widget != nullptr && qobject_cast<Page*>(widget) == nullptr) widget = widget->parentWidget();
  return qobject_cast<Page*>(widget);
}

formats::ListInputs inputsOf(QWidget* widget) {
  formats::Paths paths;
  if (const Page* page = pageOf(widget))
    std::ranges::transform(page->inputs(), std::back_inserter(paths), toPath);
  return [paths] { return sweep::filesBehind(paths); };
}

void FileSaver::save(const QString& path, Write write) {
  // The dialog asks before it replaces a file, but not a folder.
  const formats::Replacing replacing{QFileInfo(path).isFile(), inputsOf(this)};
  std::stop_source stop;
  present(Tone::Note, tr("Saving %1…").arg(fileNameOf(path)));
  addButton(tr("Cancel"), [stop]() mutable { stop.request_stop(); });
  QThreadPool::globalInstance()->start(
      [banner = QPointer<Banner>(this), path, replacing, write = std::move(write), token = stop.get_token()] {
        QString failure;
        QString notes;
        try {
          for (const std::string& note : write({toPath(path), replacing}, token))
            notes += '\n' + fromUtf8(note);
        } catch (const std::exception& error) {
          failure = QString::fromUtf8(error.what());
        }
        QMetaObject::invokeMethod(qApp, [banner, path, failure, notes, token] {
          if (!banner || (token.stop_requested() && !failure.isEmpty())) return;
          if (failure.isEmpty()) {
            banner->present(notes.isEmpty() ? Tone::Good : Tone::Note,
                            tr("Saved %1").arg(QDir::toNativeSeparators(path)) + notes);
            // What the file could not hold stays until it is read.
            if (notes.isEmpty()) banner->hideAfter(noticeMs);
          } else {
            banner->present(Tone::Error, tr("%1 was not saved: %2").arg(fileNameOf(path), failure));
          }
        });
      });
}

void FileSaver::saveBytes(const QString& path, Make make) {
  save(path, [make = std::move(make)](const formats::Destination& file, const std::stop_token& stop) {
    const std::string bytes = make(stop);
    if (stop.stop_requested()) throw Cancelled();
    file.writeBytes(bytes);
    return std::vector<std::string>();
  });
}

}  // namespace credence::ui
