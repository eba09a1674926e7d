#include <QApplication>
#include <QCommandLineParser>
#include <QScreen>
#include <clocale>
#include <iostream>

#include "app/window/export_commands.h"
#include "core/base/version.h"
#include "ui/shell/main_window.h"

namespace {

constexpr int wrongUsage = 2;

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && credence::window::isExportCommand(argv[1]))
    return credence::window::runExportCommand(argc, argv);

  QCommandLineParser parser;
  parser.setApplicationDescription(
      "Opens the Credence window. For scripts there are credence-cli, 'credence plot' and 'credence "
      "report'.");
  parser.addPositionalArgument("PATH", "A Stan program, a data file, a run, a trace or a folder.",
                               "[PATH...]");
  const QCommandLineOption help({"h", "help"}, "Show this help.");
  const QCommandLineOption version("version", "Show the version.");
  parser.addOptions({help, version});
  {
    // These answers need no display.
    const QCoreApplication console(argc, argv);
    if (!parser.parse(QCoreApplication::arguments())) {
      std::cerr << "credence: " << parser.errorText().toStdString() << '\n';
      return wrongUsage;
    }
    if (parser.isSet(help)) parser.showHelp();
    if (parser.isSet(version)) {
      std::cout << "credence " << credence::version() << '\n';
      return 0;
    }
  }

  const QApplication application(argc, argv);
  // Qt has adopted the system's locale, in which the C library may want a decimal comma.
  std::setlocale(LC_NUMERIC, "C");
  credence::ui::setUpApplication();
  credence::ui::MainWindow window(parser.positionalArguments());
  // A window as large as the screen leaves no room for its frame, which would push its foot out of sight.
  const QSize room = window.screen()->availableSize();
  if (window.width() >= room.width() || window.height() >= room.height())
    window.setWindowState(Qt::WindowMaximized);
  window.show();
  return QApplication::exec();
}
