#include "ui/shell/menus.h"

#include <QActionGroup>
#include <QApplication>
#include <QMenuBar>
#include <QMessageBox>
#include <QPointer>
#include <QSettings>
#include <array>

#include "core/base/version.h"
#include "ui/common/page.h"
#include "ui/common/text.h"
#include "ui/profile/profile_page.h"
#include "ui/runs/run_commands.h"
#include "ui/shell/main_window.h"
#include "ui/shell/manual.h"
#include "ui/shell/page_tabs.h"
#include "ui/shell/recent_files.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

using Keys = QList<QKeySequence>;

/// Indexed by Appearance.
constexpr std::array appearanceNames{"System", "Light", "Dark"};

/// The platform's keys for something, and `usual`, which not every desktop defines.
Keys keysFor(QKeySequence::StandardKey standard, const char* usual) {
  Keys keys = QKeySequence::keyBindings(standard);
  keys.removeAll(QKeySequence(usual));
  keys.prepend(QKeySequence(usual));
  return keys;
}

Appearance savedAppearance() {
  const QString name = QSettings().value("appearance").toString();
  const auto* found = std::find(appearanceNames.begin(), appearanceNames.end(), name);
  return found == appearanceNames.end() ? Appearance::System
                                        : static_cast<Appearance>(found - appearanceNames.begin());
}

class MenuBuilder {
  Q_DECLARE_TR_FUNCTIONS(MenuBuilder)

public:
  MenuBuilder(MainWindow& window, PageTabs& tabs) : window_(&window), tabs_(&tabs) {}

  SharedActions addFileMenu() {
    begin(tr("&File"));
    const SharedActions shared{
        .newModel = add(tr("&New Model…"), keysFor(QKeySequence::New, "Ctrl+N"),
                        [w = window_] { w->askForNewModel(); }),
        .openFile = add(tr("&Open File…"), keysFor(QKeySequence::Open, "Ctrl+O"),
                        [w = window_] { w->askForFiles(); }),
        .openFolder = add(tr("Open &Folder…"), {{"Ctrl+Shift+O"}}, [w = window_] { w->askForFolder(); })};
    offerRecent(*menu_->addMenu(tr("Open &Recent")), [w = window_](const QString& path) { w->open(path); });
    add(tr("&View as Arrays"), {}, [w = window_] { w->viewAsArrays(); });
    shared.newModel->setIcon(icon("add"));
    shared.openFile->setIcon(icon("file"));
    shared.openFolder->setIcon(icon("folder"));
    menu_->insertAction(shared.openFile,
                        add(tr("New S&weep"), {{"Ctrl+Shift+N"}}, [w = window_] { w->newSweep(); }));
    menu_->addSeparator();
    addCommand(tr("&Save"), keysFor(QKeySequence::Save, "Ctrl+S"), Command::Save);
    addCommand(tr("Save &As…"), keysFor(QKeySequence::SaveAs, "Ctrl+Shift+S"), Command::SaveAs);
    menu_->addSeparator();
    add(tr("&Close Tab"), keysFor(QKeySequence::Close, "Ctrl+W"),
        [tabs = tabs_] { tabs->closePage(tabs->current()); });
    add(tr("Close O&ther Tabs"), {}, [tabs = tabs_] { tabs->closeOthers(tabs->current()); });
    add(tr("&Pin or Unpin Tab"), {},
        [tabs = tabs_] { tabs->setPinned(tabs->current(), !PageTabs::isPinned(*tabs->current())); });
    add(tr("&Quit"), keysFor(QKeySequence::Quit, "Ctrl+Q"), [w = window_] {
      w->close();
    })->setMenuRole(QAction::QuitRole);
    return shared;
  }

  void addEditMenu() {
    begin(tr("&Edit"));
    addEdit(tr("&Undo"), QKeySequence::Undo, "undo");
    addEdit(tr("&Redo"), QKeySequence::Redo, "redo");
    menu_->addSeparator();
    addEdit(tr("Cu&t"), QKeySequence::Cut, "cut");
    addEdit(tr("&Copy"), QKeySequence::Copy, "copy");
    addEdit(tr("&Paste"), QKeySequence::Paste, "paste");
    addEdit(tr("Select &All"), QKeySequence::SelectAll, "selectAll");
    menu_->addSeparator();
    addCommand(tr("&Find…"), {{"Ctrl+F"}}, Command::Find);
    addCommand(tr("Find &Next"), {{"F3"}}, Command::FindNext);
    addCommand(tr("Find Pre&vious"), {{"Shift+F3"}}, Command::FindPrevious);
    addCommand(tr("R&eplace…"), {{"Ctrl+H"}}, Command::Replace);
    menu_->addSeparator();
    addEdit(tr("Toggle Co&mment"), {"Ctrl+/"}, "toggleComment");
  }

  void addViewMenu() {
    begin(tr("&View"));
    add(tr("&Welcome Page"), {}, [w = window_] { w->showWelcome(); });
    add(tr("Go to Side&bar"), {{"Ctrl+0"}}, [w = window_] { w->focusSidebar(); });
    add(tr("&Next Tab"), keysFor(QKeySequence::NextChild, "Ctrl+PgDown"), [tabs = tabs_] { tabs->step(1); });
    add(tr("&Previous Tab"), keysFor(QKeySequence::PreviousChild, "Ctrl+PgUp"),
        [tabs = tabs_] { tabs->step(-1); });
    menu_->addSeparator();
    auto* group = new QActionGroup(menu_);
    const std::array texts{tr("&System Theme"), tr("&Light Theme"), tr("&Dark Theme")};
    for (std::size_t i = 0; i < texts.size(); ++i) {
      QAction* action = group->addAction(add(texts.at(i), {}, [i] {
        QSettings().setValue("appearance", appearanceNames.at(i));
        restoreAppearance();
      }));
      action->setCheckable(true);
      action->setChecked(savedAppearance() == static_cast<Appearance>(i));
    }
  }

  void addRunMenu() {
    begin(tr("&Run"));
    addCommand(tr("&Run"), {{"Ctrl+R"}, {"F5"}}, Command::Run);
    addCommand(tr("&Stop"), {{"Ctrl+."}, {"Shift+F5"}}, Command::Stop);
    addCommand(tr("Res&ume"), {{"Ctrl+Shift+R"}}, Command::Resume);
    menu_->addSeparator();
    for (const RunCommands::Entry& entry : RunCommands::entries())
      addCommand(entry.text, {entry.key}, entry.command);
    menu_->addSeparator();
    add(tr("&Profile Distributions"), {{"Ctrl+Shift+P"}}, [w = window_] { w->open(ProfilePage::blankPath); });
  }

  void addHelpMenu() {
    begin(tr("&Help"));
    add(tr("&Manual"), {}, [w = window_] { Manual::show(*w, Manual::firstPage); });
    add(tr("Help on This &Page"), keysFor(QKeySequence::HelpContents, "F1"),
        [w = window_, tabs = tabs_] { Manual::show(*w, Manual::pageFor(*tabs->current())); });
    menu_->addSeparator();
    add(tr("&About Credence"), {}, [w = window_] {
      QMessageBox::about(w, tr("About Credence"),
                         tr("Credence %1\nA workbench for Bayesian sampling.\n\nFree software under the GNU "
                            "General Public License, version 3 or later.")
                             .arg(fromUtf8(version())));
    })->setMenuRole(QAction::AboutRole);
  }

private:
  void begin(const QString& title) { menu_ = window_->menuBar()->addMenu(title); }

  QAction* add(const QString& text, const Keys& keys, std::function<void()> effect) {
    QAction* action = menu_->addAction(text, window_, std::move(effect));
    action->setShortcuts(keys);
    action->setIconVisibleInMenu(false);
    return action;
  }

  void addCommand(const QString& text, const Keys& keys, Command command) {
    QAction* action = add(text, keys, [tabs = tabs_, command] { tabs->current()->perform(command); });
    action->setEnabled(false);
    QObject::connect(tabs_, &PageTabs::stateChanged, action, [tabs = tabs_, action, command] {
      action->setEnabled(tabs->current() != nullptr && tabs->current()->can(command));
    });
  }

  /// Calls `slot` on the focused widget, or the nearest around it that has one.
  void addEdit(const QString& text, const QKeySequence& key, const char* slot) {
    const auto target = std::make_shared<QPointer<QWidget>>();
    QAction* action = add(text, {key}, [target, slot] {
      if (*target) QMetaObject::invokeMethod(*target, slot);
    });
    const auto follow = [action, target, signature = QByteArray(slot).append("()")](QWidget* /*old*/,
                                                                                    QWidget* now) {
      // Menus borrow the focus on the way to this very action.
      if (now == nullptr || now->inherits("QMenuBar") || now->inherits("QMenu")) return;
      while (now != nullptr && now->metaObject()->indexOfMethod(signature.constData()) < 0)
        now = now->parentWidget();
      *target = now;
      action->setEnabled(now != nullptr);
    };
    action->setEnabled(false);
    QObject::connect(qApp, &QApplication::focusChanged, action, follow);
  }

  MainWindow* window_;
  PageTabs* tabs_;
  QMenu* menu_ = nullptr;
};

}  // namespace

SharedActions buildMenus(MainWindow& window, PageTabs& tabs) {
  MenuBuilder builder(window, tabs);
  const SharedActions shared = builder.addFileMenu();
  builder.addEditMenu();
  builder.addViewMenu();
  builder.addRunMenu();
  builder.addHelpMenu();
  return shared;
}

void restoreAppearance() {
  applyTheme(savedAppearance());
}

}  // namespace credence::ui
