// Times the window on one trace, and prints one JSON object. tests/benchmarks/diagnostics.py runs it.

#include <QApplication>
#include <QElapsedTimer>
#include <QMouseEvent>
#include <QPushButton>
#include <QSettings>
#include <QTableView>
#include <QTemporaryDir>
#include <QThreadPool>
#include <QTimer>
#include <fstream>
#include <functional>
#include <iostream>

#include "ui/common/status_line.h"
#include "ui/plots/plot_view.h"
#include "ui/shell/main_window.h"

namespace {

using namespace credence;

constexpr int frames = 60;

double secondsOf(const QElapsedTimer& clock) {
  return static_cast<double>(clock.nsecsElapsed()) / 1e9;
}

/// getrusage would count the memory of the process that started this one.
long peakMegabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  long kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

void waitFor(const std::function<bool()>& condition) {
  QTimer tick;
  tick.start(5);
  while (!condition()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

void send(QWidget& widget, QEvent::Type type, QPointF at) {
  QMouseEvent event(type, at, widget.mapToGlobal(at), Qt::LeftButton, Qt::LeftButton, {});
  QApplication::sendEvent(&widget, &event);
  QApplication::processEvents();
}

/// Drags the first trace plot, which takes the others with it, while it shows `share` of the draws.
double framesPerSecond(ui::PlotView& plots, double share) {
  plots.resetZoom();
  ui::View view = plots.view(1);
  const double cut = (1 - share) / 2 * view.x.size();
  view.x = {view.x.lower + cut, view.x.upper - cut};
  plots.setView(1, view);
  const QPointF start = plots.frameOf(1).area.center();
  send(plots, QEvent::MouseButtonPress, start);
  QElapsedTimer clock;
  clock.start();
  for (int frame = 0; frame < frames; ++frame) send(plots, QEvent::MouseMove, start - QPointF(5 + frame, 0));
  const double seconds = secondsOf(clock);
  send(plots, QEvent::MouseButtonRelease, start);
  return frames / seconds;
}

}  // namespace

int main(int argc, char** argv) {
  QElapsedTimer clock;
  clock.start();
  const QApplication application(argc, argv);
  const QStringList arguments = QApplication::arguments();
  if (arguments.size() != 3 || !QStringList{"open", "cancel", "pan"}.contains(arguments[1])) {
    std::cerr << "usage: credence-time-window open|cancel|pan TRACE\n";
    return 2;
  }
  const QTemporaryDir settings;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path());
  ui::setUpApplication();
  ui::MainWindow window({arguments[2]});
  window.resize(1360, 860);
  window.show();
  auto* plots = window.findChild<ui::PlotView*>();
  if (plots == nullptr) {
    std::cerr << "that is no trace\n";
    return 1;
  }
  const auto* verdict = dynamic_cast<ui::StatusLine*>(window.findChild<QWidget*>("verdict"));
  const auto isJudged = [verdict] { return !verdict->text().endsWith("…"); };
  const QAbstractItemModel* rows = window.findChild<QTableView*>("summary")->model();

  waitFor([&] { return !plots->sheet().figures.empty() || isJudged(); });
  QApplication::processEvents();
  std::cout << "{\"first_plot_seconds\": " << secondsOf(clock);
  waitFor([&] { return rows->rowCount() > 0 || isJudged(); });
  std::cout << ", \"first_rows_seconds\": " << secondsOf(clock);
  if (arguments[1] == "cancel") {
    clock.restart();
    window.findChild<QPushButton*>("cancelSummary")->click();
    QThreadPool::globalInstance()->waitForDone();
    std::cout << ", \"cancel_seconds\": " << secondsOf(clock);
  } else {
    waitFor(isJudged);
    std::cout << ", \"verdict_seconds\": " << secondsOf(clock);
  }
  if (arguments[1] == "pan") {
    std::cout << ", \"frames_per_second\": [" << framesPerSecond(*plots, 1);
    for (const double share : {0.1, 0.02, 0.008, 0.004, 0.002})
      std::cout << ", " << framesPerSecond(*plots, share);
    std::cout << ']';
  }
  std::cout << ", \"rows\": " << rows->rowCount() << ", \"peak_megabytes\": " << peakMegabytes() << "}\n";
}
