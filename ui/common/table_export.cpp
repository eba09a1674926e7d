#include "ui/common/table_export.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QMimeData>
#include <QSettings>

#include "ui/common/file_saver.h"
#include "ui/common/one_job.h"
#include "ui/common/table_dialog.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr int noticeMs = 2000;

}  // namespace

void copyTable(FileSaver& saver, const TableSource& source, const formats::ResultFormat* format) {
  auto* copier = new OneJob(&saver);
  copier->start(
      [source, format, style = keptStyle(source.kind)](const std::stop_token& /*stop*/) {
        const formats::ResultTable table = formats::styled(source.make(), style);
        if (format != nullptr) return std::pair(fromUtf8(format->write(table)), QString());
        return std::pair(fromUtf8(formats::toTabbedText(table)),
                         fromUtf8(formats::resultFormat("html").write(table)));
      },
      [copier, &saver](const std::pair<QString, QString>& forms) {
        auto* content = new QMimeData;
        content->setText(forms.first);
        if (!forms.second.isEmpty()) content->setHtml(forms.second);
        QApplication::clipboard()->setMimeData(content);
        saver.present(Tone::Good, QObject::tr("Copied the table."));
        saver.hideAfter(noticeMs);
        copier->deleteLater();
      },
      [&saver](const QString& message) { saver.present(Tone::Error, message); });
}

void addTableOutputs(QMenu& menu, FileSaver& saver, const TableSource& source) {
  QMenu* copies = menu.addMenu(QObject::tr("Copy as"));
  for (const formats::ResultFormat& format : formats::resultFormats()) {
    const QString name = fromUtf8(format.name);
    if (format.isText())
      copies->addAction(name, &saver, [&saver, source, &format] { copyTable(saver, source, &format); });
    menu.addAction(QObject::tr("Save as %1…").arg(name), &saver, [&saver, source, &format, name] {
      const QString path = askSavePath(&saver, source.name, name, fromUtf8(format.suffix));
      if (path.isEmpty()) return;
      saver.saveBytes(path,
                      [source, &format, style = keptStyle(source.kind)](const std::stop_token& /*stop*/) {
                        return format.write(formats::styled(source.make(), style));
                      });
    });
  }
}

void addTableExports(QMenu& menu, FileSaver& saver, const TableSource& source) {
  menu.addAction(QObject::tr("Choose rows, columns and digits…"), &saver,
                 [&saver, source] { (new TableDialog(&saver, source))->show(); });
  menu.addAction(QObject::tr("Copy the table"), &saver, [&saver, source] { copyTable(saver, source); });
  addTableOutputs(menu, saver, source);
}

formats::TableStyle keptStyle(const QString& kind) {
  QSettings settings;
  settings.beginGroup("tables/" + kind);
  formats::TableStyle style;
  for (const QString& name : settings.value("hidden").toStringList())
    style.hidden.push_back(name.toStdString());
  if (settings.contains("decimals")) style.decimals = std::clamp(settings.value("decimals").toInt(), 0, 15);
  if (settings.contains("digits")) style.digits = std::clamp(settings.value("digits").toInt(), 1, 17);
  return style;
}

void keepStyle(const QString& kind, const formats::TableStyle& style) {
  QSettings settings;
  settings.beginGroup("tables/" + kind);
  settings.remove("");
  QStringList hidden;
  for (const std::string& name : style.hidden) hidden << fromUtf8(name);
  settings.setValue("hidden", hidden);
  if (style.decimals) settings.setValue("decimals", *style.decimals);
  if (style.digits) settings.setValue("digits", *style.digits);
}

}  // namespace credence::ui
