#include "tests/ui/support/desktop.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QDirIterator>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QProcess>
#include <QSettings>
#include <QTabBar>
#include <QTabWidget>
#include <QTest>
#include <QTimer>
#include <QXmlStreamReader>

#include "core/base/files.h"
#include "core/sweep/folder/sweep_info.h"
#include "ui/common/banner.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"

namespace credence::testing {
namespace {

void answerSaveDialog(const QString& path) {
  auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
  dialog->setOption(QFileDialog::DontConfirmOverwrite);
  dialog->findChild<QAbstractItemView*>("listView")->clearSelection();
  dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
  static_cast<QDialog*>(dialog)->accept();
}

}  // namespace

Desktop::Desktop() {
  qputenv("HOME", QFile::encodeName(path({})));
  qputenv("XDG_CONFIG_HOME", QFile::encodeName(path(".config")));
  qputenv("XDG_DATA_HOME", QFile::encodeName(path(".local/share")));
  qputenv("PATH", CREDENCE_BIN_DIR);
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, path(".config"));
  QLocale::setDefault(QLocale(QLocale::English, QLocale::UnitedKingdom));
  ui::setUpApplication();
}

Desktop::~Desktop() {
  window_.reset();
  for (QDirIterator states(path({}), {ui::fromUtf8(sweep::files::state)}, QDir::Files,
                           QDirIterator::Subdirectories);
       states.hasNext();) {
    const std::filesystem::path folder = ui::toPath(states.next()).parent_path();
    if (!QTest::qWaitFor([&folder] { return !run::requestStop(folder); }, patienceMs)) {
      qWarning("%s is still running", folder.c_str());
    }
  }
  for (const run::RunInfo& info : run::listRuns(ui::toPath(path({})), 4)) {
    if (!QTest::qWaitFor([&info] { return !run::requestStop(info.folder); }, patienceMs)) {
      qWarning("%s is still running", info.folder.c_str());
    }
  }
}

QString Desktop::path(const QString& name) const {
  return QDir(QDir(home_.path()).canonicalPath()).filePath(name);
}

QString Desktop::write(const QString& name, const QByteArray& content) {
  createFolder(ui::toPath(path(name)).parent_path());
  replaceFile(ui::toPath(path(name)), content.toStdString());
  return path(name);
}

QByteArray Desktop::read(const QString& name) const {
  return QByteArray::fromStdString(readBytes(ui::toPath(path(name))));
}

void Desktop::start(const QStringList& paths) {
  window_.reset();
  window_ = std::make_unique<ui::MainWindow>(paths);
  window_->resize(1280, 720);
  window_->show();
  window_->activateWindow();
  if (!QTest::qWaitForWindowActive(window_.get())) throw std::runtime_error("the window did not appear");
}

QStringList Desktop::tabs() const {
  const auto& widget = get<QTabWidget>();
  QStringList titles;
  for (int index = 0; index < widget.count(); ++index) titles << widget.tabText(index);
  return titles;
}

QString Desktop::currentTab() const {
  return tabs().value(get<QTabWidget>().currentIndex());
}

bool Desktop::shows(const QString& name) const {
  return !findAll<QWidget>(window_.get(), name).isEmpty();
}

QString Desktop::text(const QString& name) const {
  const QWidget* widget = findAll<QWidget>(window_.get(), name).value(0);
  if (const auto* banner = dynamic_cast<const ui::Banner*>(widget)) return banner->text();
  if (const auto* line = dynamic_cast<const ui::StatusLine*>(widget)) return line->text();
  return widget != nullptr ? widget->property("text").toString() : QString();
}

QStringList Desktop::lines(const QString& list) const {
  if (!shows(list)) return {};
  const QAbstractItemModel* model = get<QAbstractItemView>(list).model();
  QStringList result;
  for (int row = 0; row < model->rowCount(); ++row) {
    const QModelIndex index = model->index(row, 0);
    result << index.data().toString() + '|' + index.data(Qt::AccessibleDescriptionRole).toString();
  }
  return result;
}

void Desktop::click(const QString& button) const {
  for (QAbstractButton* candidate : findAll<QAbstractButton>(window_.get())) {
    if (candidate->objectName() != button && candidate->text() != button) continue;
    QTest::mouseClick(candidate, Qt::LeftButton);
    return;
  }
  throw std::runtime_error("the window has no button '" + button.toStdString() + "'");
}

void Desktop::turnTo(const QString& tabs, const QString& title) const {
  auto& bar = get<QTabBar>(tabs);
  for (int tab = 0; tab < bar.count(); ++tab) {
    if (bar.tabText(tab) == title) return bar.setCurrentIndex(tab);
  }
  throw std::runtime_error("there is no tab '" + title.toStdString() + "'");
}

void Desktop::clickLine(const QString& list, const QString& title) const {
  const auto& view = get<QAbstractItemView>(list);
  const QModelIndexList found =
      view.model()->match(view.model()->index(0, 0), Qt::DisplayRole, title, 1, Qt::MatchExactly);
  if (found.isEmpty()) throw std::runtime_error("the list has no line '" + title.toStdString() + "'");
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(found.first()).center());
}

void Desktop::fill(const QString& field, const QString& text) const {
  auto& widget = get<QWidget>(field);
  widget.setFocus();
  QTest::keyClick(&widget, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&widget, Qt::Key_Delete);
  QTest::keyClicks(&widget, text);
}

void Desktop::choose(const QString& entry, const QString& file) const {
  for (QAction* action : window_->findChildren<QAction*>()) {
    if (action->text().remove('&') != entry || action->menu() != nullptr || !action->isEnabled()) continue;
    if (!file.isEmpty()) QTimer::singleShot(0, [answer = path(file)] { answerSaveDialog(answer); });
    action->trigger();
    return;
  }
  throw std::runtime_error("no menu offers '" + entry.toStdString() + "'");
}

void Desktop::pick(const QString& button, const QString& entry, const QString& file) const {
  click(button);
  if (!QTest::qWaitFor([this] { return !findAll<QMenu>(window_.get()).isEmpty(); }, patienceMs))
    throw std::runtime_error("no menu drops down from '" + button.toStdString() + "'");
  auto& menu = get<QMenu>();
  for (QAction* action : menu.findChildren<QAction*>()) {
    if (action->text() != entry) continue;
    menu.close();
    window_->activateWindow();
    if (!file.isEmpty()) QTimer::singleShot(0, [answer = path(file)] { answerSaveDialog(answer); });
    action->trigger();
    return;
  }
  throw std::runtime_error("the menu lacks " + entry.toStdString());
}

int credenceWith(const QStringList& arguments) {
  QProcess process;
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) environment.remove(name);
  process.setProcessEnvironment(environment);
  process.start(CREDENCE_BIN_DIR "/credence", arguments);
  process.waitForFinished(-1);
  return process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
}

QStringList textsIn(const QByteArray& svg) {
  QStringList texts;
  QXmlStreamReader reader(svg);
  while (!reader.atEnd()) {
    if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
      texts << reader.readElementText();
  }
  return reader.hasError() ? QStringList() : texts;
}

}  // namespace credence::testing
