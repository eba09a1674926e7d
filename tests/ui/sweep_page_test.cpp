// Sweeps through the real widgets and real credence-cli processes.

#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QFileInfo>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollBar>
#include <QSpinBox>
#include <QTabBar>
#include <QTableWidget>
#include <QTest>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/sweep/folder/sweep_info.h"
#include "core/sweep/spec/outline.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/editor/code_editor.h"
#include "ui/plots/plot_panel.h"
#include "ui/plots/plot_view.h"

using namespace credence;
using testing::Desktop;

namespace {

// The posterior mean of mu is 10 / (4 + 1 / scale^2).
constexpr auto meanProgram = R"(data { int N; vector[N] y; real<lower=0> scale; }
parameters { real mu; }
model { mu ~ normal(0, scale); y ~ normal(mu, 1); }
)";
constexpr auto meanData = "y,scale\n1,1\n2,1\n3,1\n4,1\n";

void typeOver(QTableWidget& table, int row, int column, const QString& text) {
  table.setFocus();
  table.setCurrentCell(row, column);
  QTest::keyClick(&table, Qt::Key_F2);
  QWidget* editor = table.focusWidget();
  QTest::keyClicks(editor, text);
  QTest::keyClick(editor, Qt::Key_Enter);
  QApplication::processEvents();
}

QStringList columnOf(const Desktop& desktop, const QString& name) {
  if (!desktop.shows("trials")) return {};
  const QAbstractItemModel& model = *desktop.get<QTableView>("trials").model();
  QStringList cells;
  for (int column = 0; column < model.columnCount(); ++column) {
    if (model.headerData(column, Qt::Horizontal).toString().section(' ', -1) != name) continue;
    for (int row = 0; row < model.rowCount(); ++row) cells << model.index(row, column).data().toString();
  }
  return cells;
}

void openTrial(const Desktop& desktop, int row) {
  auto& table = desktop.get<QTableView>("trials");
  const QPoint point = table.visualRect(table.model()->index(row, 0)).center();
  QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, point);
  QTest::mouseDClick(table.viewport(), Qt::LeftButton, {}, point);
}

/// Switches to that kind of plot, and waits for its figure.
ui::Figure plotCalled(const Desktop& desktop, int kind, const QString& name) {
  desktop.get<QTabBar>("sweepPlotKinds").setCurrentIndex(kind);
  const auto& panel = desktop.get<ui::PlotPanel>();
  if (!QTest::qWaitFor([&] { return panel.sheet().name == name; }, testing::patienceMs)) {
    throw std::runtime_error("no plot appeared: " + panel.sheet().caption.toStdString());
  }
  return panel.sheet().figures.at(0);
}

/// Trial n reports n + m * step at steps 1 and 2, except that the last fails until it is mended.
void runCommands(Desktop& desktop) {
  desktop.write("trial.sh",
                "for s in 1 2; do echo \"{\\\"step\\\": $s, \\\"score\\\": $(($1 + $2 * s))}\"; done\n"
                "[ $1$2 != 320 -o -e mended ] || { echo '<b>broken</b>' >&2; exit 1; }");
  desktop.start({desktop.write(
      "job.json", R"({"run": {"command": ["/bin/sh", "trial.sh", "{n}", "{m}"]},)"
                  R"("space": {"n": {"grid_search": [1, 2, 3]}, "m": {"grid_search": [10, 20]}}})")});
}

}  // namespace

class SweepPageTest : public QObject {
  Q_OBJECT

private slots:
  void aPriorSweepIsBuiltRunStoppedResumedAndOpened() {
    Desktop desktop;
    desktop.write("my étude/mean.csv", meanData);
    desktop.start({desktop.write("my étude/mean.stan", meanProgram)});
    desktop.choose("New Sweep");
    QCOMPARE(desktop.currentTab(), "mean.sweep.json");
    EVENTUALLY(desktop.text("specStatus") == "1 trial");
    desktop.pick("addRow", "data/scale");
    EVENTUALLY(desktop.text("specStatus") == "3 trials");

    auto& space = desktop.get<QTableWidget>("space");
    typeOver(space, 0, 2, "0.5, wide");
    EVENTUALLY(desktop.text("specStatus").startsWith("space/data/scale/grid_search/1: expected a number"));
    QVERIFY(!space.item(0, 2)->icon().isNull() && !desktop.get<QPushButton>("run").isEnabled());
    typeOver(space, 0, 2, "0.5, 100");
    desktop.click("addPreset");
    typeOver(desktop.get<QTableWidget>("presets"), 0, 0, "100");
    // Far more trials than can finish before Stop.
    desktop.fill("num_samples", "500001");
    EVENTUALLY(desktop.text("specStatus") == "1,000,001 trials");
    QCOMPARE(desktop.lines("preview").first(2), (QStringList{"scale=100|preset · 0", "scale=0.5|1"}));
    QVERIFY(space.item(0, 2)->icon().isNull());

    desktop.click("run");
    EVENTUALLY(columnOf(desktop, "status").mid(0, 3) == QStringList(3, "done"));
    const QAbstractItemModelTester tester(desktop.get<QTableView>("trials").model());
    QVERIFY(desktop.shows("stopJob"));
    desktop.click("stop");
    EVENTUALLY(desktop.text("status").startsWith("Stopped") &&
               !columnOf(desktop, "status").contains("running"));
    const QStringList before = columnOf(desktop, "seconds").first(3);
    const auto done = [&] {
      return sweep::readSweep(ui::toPath(desktop.path("my étude/sweeps/mean-1"))).done;
    };
    const std::uint64_t doneBefore = done();
    desktop.click("resume");
    EVENTUALLY(done() > doneBefore && desktop.shows("stopJob"));
    desktop.click("stopJob");
    EVENTUALLY(desktop.text("status").startsWith("Stopped"));
    QCOMPARE(columnOf(desktop, "seconds").first(3), before);
    EVENTUALLY(desktop.lines("sidebar").contains("mean-1|Stopped"));

    const QStringList means = columnOf(desktop, "mu/mean");
    QVERIFY(std::abs(means[0].toDouble() - 2.5) < 0.06 && std::abs(means[1].toDouble() - 1.25) < 0.06);
    const ui::Series intervals = plotCalled(desktop, 4, "forest").series.at(0);
    QVERIFY(std::abs(intervals.high.at(0) - intervals.low.at(0) - 1.645) < 0.15);
    QCOMPARE(plotCalled(desktop, 4, "forest").title, "mu by trial");
    QCOMPARE(plotCalled(desktop, 4, "forest").y.ticks.at(1).text, "1: scale = 0.5");

    openTrial(desktop, 1);
    EVENTUALLY(desktop.currentTab().endsWith("_00001") && desktop.shows("summary"));
  }

  void rowsThatClashAreNotLostWithoutAWord() {
    Desktop desktop;
    runCommands(desktop);
    EVENTUALLY(desktop.text("specStatus") == "6 trials");
    auto& space = desktop.get<QTableWidget>("space");
    typeOver(space, 1, 0, "n");
    QCOMPARE(desktop.currentTab(), "job.json •");
    desktop.choose("Save");
    QVERIFY(desktop.text("fileBanner").contains("not saved"));
    for (const int view : {1, 0}) desktop.get<QTabBar>("specViews").setCurrentIndex(view);
    QCOMPARE(space.item(1, 0)->text(), "n");
  }

  void aCommandRunsOnlyWhenAskedAndItsLogOpens() {
    Desktop desktop;
    runCommands(desktop);
    EVENTUALLY(desktop.text("command") == "/bin/sh trial.sh 1 10");
    QVERIFY(!QFileInfo::exists(desktop.path("sweeps")));
    desktop.click("run");
    EVENTUALLY(desktop.shows("retry") && columnOf(desktop, "status").value(5) == "failed");
    openTrial(desktop, 5);
    EVENTUALLY(desktop.get<QPlainTextEdit>("trialErrors").toPlainText() == "<b>broken</b>\n");
    desktop.choose("Close Tab");
    desktop.write("mended", "");
    desktop.click("retry");
    EVENTUALLY(columnOf(desktop, "status") == QStringList(6, "done"));

    desktop.start({desktop.path("sweeps/job-1")});
    EVENTUALLY(columnOf(desktop, "score") == (QStringList{"21", "41", "22", "42", "23", "43"}));
    EVENTUALLY(desktop.get<ui::CodeEditor>("specJson").code().contains("trial.sh"));
    EVENTUALLY(desktop.get<ui::CodeEditor>("specJson").horizontalScrollBar()->maximum() == 0);
  }

  void trialsAreSortedFilteredPlottedBrushedAndExported() {
    Desktop desktop;
    runCommands(desktop);
    desktop.click("run");
    EVENTUALLY(desktop.shows("retry") && columnOf(desktop, "status").value(5) == "failed");
    QHeaderView& header = *desktop.get<QTableView>("trials").horizontalHeader();
    const QPoint score(header.sectionViewportPosition(5) + 10, 5);
    QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, score);
    EVENTUALLY(columnOf(desktop, "score") == (QStringList{"21", "22", "23", "41", "42", "43"}));
    QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, score);
    EVENTUALLY(columnOf(desktop, "score").first() == "43");

    EVENTUALLY(plotCalled(desktop, 0, "scatter").series.at(0).x == (std::vector<double>{3, 2, 1}));
    QCOMPARE(plotCalled(desktop, 0, "scatter").series.at(0).y, (std::vector<double>{23, 22, 21}));
    QCOMPARE(plotCalled(desktop, 2, "heat-map").heatMap->values,
             (std::vector<double>{21, 22, 23, 41, 42, 43}));
    QCOMPARE(plotCalled(desktop, 3, "curves").series.at(0).y, (std::vector<double>{23, 43}));

    // The first axis is m, and its upper half holds 20.
    plotCalled(desktop, 1, "parallel");
    ui::PlotView& view = desktop.get<ui::PlotPanel>().view();
    const auto at = [frame = view.frameOf(0)](double share) {
      return QPointF(frame.x.pixel(share), frame.y.pixel(0)).toPoint();
    };
    QTest::mousePress(&view, Qt::LeftButton, {}, at(0.5));
    QTest::mouseRelease(&view, Qt::LeftButton, {}, at(1.02));
    EVENTUALLY(columnOf(desktop, "score") == (QStringList{"43", "42", "41"}));
    EVENTUALLY(plotCalled(desktop, 1, "parallel").note.startsWith("m from 15"));
    desktop.fill("trialFilter", "n >= 2 done");
    EVENTUALLY(desktop.text("trialCount") == "1 of 6 trials");
    desktop.click("clearBrushes");
    EVENTUALLY(columnOf(desktop, "score") == (QStringList{"42", "23", "22"}));

    for (const QString format : {"CSV", "JSON"}) {
      const QString name = "shown." + format.toLower();
      desktop.pick("exportTrials", "Trials as " + format + "…", name);
      EVENTUALLY(QFileInfo::exists(desktop.path(name)));
    }
    desktop.pick("exportTrials", "Save as Markdown…", "shown.md");
    EVENTUALLY(QFileInfo::exists(desktop.path("shown.md")));
    QVERIFY(desktop.read("shown.md").split('\n').at(2).contains(" | 3 | done | 2 | 20 | 2 | 42 |"));
    QCOMPARE(desktop.read("shown.csv").count('\n'), 4);
    QVERIFY(desktop.read("shown.csv").split('\n').at(1).contains(",3,done,2,20,2,42,"));
    QCOMPARE(sweep::parseValue(desktop.read("shown.json").toStdString(), "").at("trials").size(), 3U);
    desktop.fill("trialFilter", "scor>1");
    EVENTUALLY(desktop.text("trialCount").contains("did you mean"));
  }

  void theFormAndTheJsonFollowEachOther() {
    Desktop desktop;
    runCommands(desktop);
    typeOver(desktop.get<QTableWidget>("space"), 1, 0, "n");
    EVENTUALLY(desktop.text("specStatus").contains("another row already sets n"));
    typeOver(desktop.get<QTableWidget>("space"), 1, 0, "m");
    typeOver(desktop.get<QTableWidget>("space"), 1, 2, "0,5; 1,5; a b");
    desktop.get<QTabBar>("specViews").setCurrentIndex(1);
    auto& json = desktop.get<ui::CodeEditor>("specJson");
    QVERIFY(json.code().contains(R"("m": {"grid_search": [0.5, 1.5, "a b"]})"));
    json.replaceCode(json.code().replace("[1, 2, 3]", "[1 2]"));
    EVENTUALLY(desktop.text("specStatus").startsWith("Line 3: "));
    json.replaceCode(json.code().replace("[1 2]", "[7]"));
    EVENTUALLY(desktop.text("specStatus") == "3 trials");
    desktop.get<QTabBar>("specViews").setCurrentIndex(0);
    QCOMPARE(desktop.get<QTableWidget>("space").item(0, 2)->text(), "7");
  }

  void aNumberOfAPriorIsSweptFromTheEditor() {
    Desktop desktop;
    desktop.write("mean.csv", meanData);
    desktop.start({desktop.write("mean.stan", QByteArray(meanProgram).replace("(0, scale)", "(0, 0.5)"))});
    auto& editor = desktop.get<ui::CodeEditor>();
    editor.goTo(static_cast<int>(editor.code().indexOf("0.5")) + 1);
    emit editor.customContextMenuRequested(editor.cursorRect().center());
    QWidget* menu = QApplication::activePopupWidget();
    QCOMPARE(menu->actions().at(1)->text(), "Sweep the Prior of mu");
    menu->actions().at(0)->trigger();
    menu->close();
    EVENTUALLY(desktop.text("specStatus") == "3 trials");
    desktop.click("run");
    // The means are 10 / 20, 10 / 8 and 10 / 5, and the middle sd is the root of 1 / 8.
    static const QRegularExpression moved(
        R"(mu moves most: from 0\.(49|50)\d to (1\.9|2\.0)\d, or 4\.\d of its)");
    EVENTUALLY(desktop.text("sweepFinding").contains(moved));
    EVENTUALLY(desktop.get<ui::PlotPanel>().sheet().name == "forest");
    QVERIFY(columnOf(desktop, "mu/sd").isEmpty());
    desktop.pick("chooseColumns", "mu/sd");
    EVENTUALLY(columnOf(desktop, "mu/sd").size() == 3);
  }

  void aSearchIsSetUpInTheFormAndPlotted() {
    Desktop desktop;
    desktop.start({desktop.write("new.sweep.json", R"({"run": {"command": []}, "space": {}})")});
    EVENTUALLY(desktop.text("specStatus").startsWith("Say what each trial runs"));
    QVERIFY(!desktop.get<QPushButton>("run").isEnabled());
    runCommands(desktop);
    desktop.write("mended", "");
    desktop.fill("objective", "score");
    desktop.click("run");
    EVENTUALLY(desktop.text("status").startsWith("Finished") &&
               desktop.text("sweepFinding") == "The best is trial 0 (n=1,m=10), with score = 21.00.");
    EVENTUALLY(desktop.get<ui::PlotPanel>().sheet().name == "history");
    EVENTUALLY(plotCalled(desktop, 5, "history").series.at(1).y.size() == 6);
    // The ranks are n - 2 + 3 or - 3 halves, whose variances are 8 / 12 and 27 / 12.
    const ui::Figure importance = plotCalled(desktop, 7, "importance");
    QCOMPARE(importance.y.ticks.at(0).text, "m");
    QVERIFY(std::abs(importance.series.at(0).x.at(0) - 2700.0 / 35) < 0.01);
    QCOMPARE(plotCalled(desktop, 8, "slices").series.at(2).y, std::vector{21.0});
  }

  void aRunIsCalibratedOrRefused() {
    Desktop desktop;
    const QString data = desktop.write("mean.csv", meanData);
    const auto calibrate = [&](const QString& name, const QByteArray& program) {
      testing::runCli({"sample", desktop.write(name + ".stan", program), "--data", data, "--seed=1", "-o",
                       desktop.path(name)});
      desktop.start({desktop.path(name)});
      EVENTUALLY(desktop.shows("drawMore"));
      desktop.turnTo("tables", "Calibration");
      desktop.get<QSpinBox>("simulations").setValue(30);
      desktop.click("calibrate");
    };
    calibrate("flat", QByteArray(meanProgram).replace("mu ~ normal(0, scale);", ""));
    EVENTUALLY(desktop.text("calibrationRefusal").contains("flat/model.stan:2"));
    calibrate("mean", meanProgram);
    EVENTUALLY(desktop.text("sweepFinding").startsWith("No sign of miscalibration in 30 simulations"));
    QCOMPARE(desktop.currentTab(), "mean-calibration-1");
    EVENTUALLY(desktop.get<ui::PlotPanel>().sheet().figures.size() == 2);
    QCOMPARE(desktop.get<ui::PlotPanel>().sheet().figures[1].title, "log likelihood");
  }

  void typedValuesReadBackAsTheyWere() {
    const sweep::Json values = sweep::parseValue(
        R"(["1", "true", "a, b", "a; b", " x", "", "[", "]", "theta[1,2]", "0,5", 1.0, null, [1, [2]], {"k": "v"}])",
        "");
    QCOMPARE(sweep::spell(sweep::parseTypedList(sweep::typedList(values))), sweep::spell(values));
    QCOMPARE(sweep::spell(sweep::parseTypedValue("1,000")), R"("1,000")");
  }

  void anExampleOpensFromTheWelcomePage() {
    Desktop desktop;
    desktop.start();
    desktop.click("prior_sensitivity.sweep.json");
    EVENTUALLY(desktop.text("specStatus") == "30 trials");

    desktop.click("run");
    EVENTUALLY(columnOf(desktop, "status") == QStringList(30, "done"));
    auto& panel = desktop.get<ui::PlotPanel>();
    EVENTUALLY(plotCalled(desktop, 4, "forest").y.ticks.size() == 15 && panel.sheet().figures.size() == 2 &&
               panel.sheet().figures[1].y.ticks.size() == 15);
    const std::vector<ui::Figure> halves = panel.sheet().figures;
    QVERIFY(halves[0].x.lower == halves[1].x.lower && halves[0].x.upper == halves[1].x.upper);
    QVERIFY(std::ranges::max(halves[1].series[0].high) < halves[1].x.upper.value());
    emit panel.pointClicked(1, 0, 2);
    QCOMPARE(desktop.get<QTableView>("trials").currentIndex().row(), 17);
  }
};

QTEST_MAIN(SweepPageTest)
#include "sweep_page_test.moc"
