#include "ui/shell/recent_files.h"

#include <QDir>
#include <QMenu>
#include <QSettings>

#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr auto recentKey = "recent";
constexpr qsizetype mostRecent = 12;

QString captionOf(const QString& path) {
  QString folder = QFileInfo(path).path();
  if ((folder + '/').startsWith(QDir::homePath() + '/')) folder.replace(0, QDir::homePath().size(), "~");
  return plainCaption(QString("%1  (%2)").arg(fileNameOf(path), QDir::toNativeSeparators(folder)));
}

}  // namespace

void rememberRecent(const QString& path) {
  QSettings settings;
  QStringList paths = settings.value(recentKey).toStringList();
  paths.removeAll(path);
  paths.prepend(path);
  settings.setValue(recentKey, paths.mid(0, mostRecent));
}

void offerRecent(QMenu& menu, const std::function<void(const QString&)>& open) {
  menu.setObjectName("recent");
  QObject::connect(&menu, &QMenu::aboutToShow, &menu, [&menu, open] {
    menu.clear();
    for (const QString& path : QSettings().value(recentKey).toStringList()) {
      if (QFileInfo::exists(path)) menu.addAction(captionOf(path), &menu, [open, path] { open(path); });
    }
    const bool hasAny = !menu.isEmpty();
    menu.addSeparator();
    menu.addAction(QObject::tr("&Clear List"), &menu, [] { QSettings().remove(recentKey); })
        ->setEnabled(hasAny);
  });
}

}  // namespace credence::ui
