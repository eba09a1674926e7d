#pragma once

#include <QMainWindow>

#include "ui/runs/run_monitor.h"
#include "ui/shell/menus.h"

class QSplitter;

namespace credence::ui {

class Banner;
class Page;
class PageTabs;
class Sidebar;

/// Names the application, which decides where its settings are kept, and applies its theme.
void setUpApplication();

/// The sidebar and the tabs. It opens as it was last left, and then opens `paths`.
class MainWindow : public QMainWindow {
public:
  explicit MainWindow(const QStringList& paths = {});
  ~MainWindow() override;
  Q_DISABLE_COPY_MOVE(MainWindow)

  /// Opens a file, a run or a folder. Null if that gives no page; the reason is then on screen.
  Page* open(const QString& path);
  /// Opens the file of the page in front, such as a trace or a table, on an Array page too.
  void viewAsArrays();
  void showWelcome();
  void askForNewModel();
  /// For the model in front, if there is one.
  void newSweep();
  void askForFiles();
  void askForFolder();
  void focusSidebar();

protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

private:
  /// A run takes the tab of an earlier one of its model, unless that is pinned.
  void openInPlace(const QString& path);
  /// On the page of its trace.
  Page* openFigure(const QString& file);
  void runExample(const QString& name);
  void followTabs();
  void followRun(const QString& from, const QString& to);
  void openAsArrays(const QString& path);
  void restoreSession();
  void saveSession() const;

  RunMonitor monitor_;
  PageTabs* tabs_;
  SharedActions actions_;
  Sidebar* sidebar_;
  Banner* banner_;
  QSplitter* sides_ = nullptr;
  bool isRestored_ = false;
};

}  // namespace credence::ui
