// From a program to its posterior, through the real widgets and real credence-cli processes.

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QHeaderView>
#include <QTableView>
#include <QTest>
#include <cmath>

#include "tests/support/near.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/editor/code_editor.h"
#include "ui/plots/plot_view.h"
#include "ui/trace/summary_model.h"
#include "ui/welcome/examples.h"

using namespace credence;
using testing::Desktop;

namespace {

// With a flat prior and unit noise, mu is normal with mean 2.5 and sd 1 / sqrt(4).
constexpr auto meanProgram = R"(data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  real mu;
}
model {
  y ~ normal(mu, 1);
}
)";
constexpr auto meanData = R"({"N": 4, "y": [1, 2, 3, 4]})";

void openOwnProgram(Desktop& desktop) {
  desktop.write("my étude/mean.json", meanData);
  desktop.start({desktop.write("my étude/mean.stan", meanProgram)});
  desktop.fill("seed", "1");
}

run::RunInfo firstRun(const Desktop& desktop) {
  return run::readRun(ui::toPath(desktop.path("my étude/runs/mean-1")));
}

QAbstractItemModel& summaryOf(const Desktop& desktop) {
  return *desktop.get<QTableView>("summary").model();
}

/// Invalid until the table has it.
QModelIndex cell(const Desktop& desktop, const QString& quantity, const QString& heading) {
  if (!desktop.shows("summary")) return {};
  const QAbstractItemModel& table = summaryOf(desktop);
  for (int row = 0; row < table.rowCount(); ++row) {
    if (table.index(row, 0).data() != quantity) continue;
    for (int column = 0; column < table.columnCount(); ++column) {
      if (table.headerData(column, Qt::Horizontal) == heading) return table.index(row, column);
    }
  }
  return {};
}

double figure(const Desktop& desktop, const QString& quantity, const QString& heading) {
  return QLocale().toDouble(cell(desktop, quantity, heading).data().toString());
}

QStringList plotted(const Desktop& desktop) {
  QStringList titles;
  for (const ui::PlotView* plot : testing::findAll<ui::PlotView>(&desktop.window()))
    for (const ui::Figure& figure : plot->sheet().figures) titles << figure.title;
  titles.removeDuplicates();
  return titles;
}

/// How far the slowest chain has come in the first trace plot.
double plottedLength(const Desktop& desktop) {
  const QList<ui::PlotView*> plots = testing::findAll<ui::PlotView>(&desktop.window());
  if (plots.isEmpty() || plots[0]->sheet().figures.size() < 2) return 0;
  double least = INFINITY;
  for (const ui::Series& series : plots[0]->sheet().figures[1].series) {
    if (series.style == ui::Series::Style::Line) least = std::min(least, series.xAt(series.size() - 1));
  }
  return least;
}

bool chainsMove(const Desktop& desktop) {
  if (!QTest::qWaitFor([&] { return plottedLength(desktop) > 0; }, testing::patienceMs)) return false;
  const double before = plottedLength(desktop);
  return QTest::qWaitFor([&] { return plottedLength(desktop) > before; }, testing::patienceMs);
}

}  // namespace

class WorkflowTest : public QObject {
  Q_OBJECT

private slots:
  void anExampleIsOneClickFromItsPosterior() {
    Desktop desktop;
    desktop.start();
    QCOMPARE(desktop.tabs(), QStringList{"Welcome"});
    desktop.click("eight_schools");
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws");
    QCOMPARE(desktop.tabs(), (QStringList{"Welcome", "eight_schools.stan", "eight_schools-1"}));
    QVERIFY(cell(desktop, "theta[8]", "Mean").isValid());
    EVENTUALLY(plottedLength(desktop) == 1000);
    EVENTUALLY(desktop.lines("sidebar").contains("eight_schools.json|"));
    QVERIFY(QFile::exists(desktop.path("Documents/Credence examples/runs/eight_schools-1/run.json")));

    desktop.window().open(desktop.write("mine/own.stan", meanProgram));
    EVENTUALLY(desktop.lines("sidebar").contains("own.stan|"));
  }

  void examplesAreDescribedAndAnEditedCopyIsKept() {
    Desktop desktop;
    const std::vector<ui::Example> examples = ui::listExamples();
    QVERIFY(examples.size() >= 8);
    for (const ui::Example& example : examples)
      QVERIFY2(!example.description.isEmpty(), qPrintable(example.name));
    const QString mine = desktop.write("Documents/Credence examples/eight_schools.stan", "// mine");
    QCOMPARE(ui::installExample("eight_schools"), mine);
    QCOMPARE(desktop.read(mine), "// mine");
  }

  void aUsersProgramGivesItsClosedFormPosterior() {
    Desktop desktop;
    openOwnProgram(desktop);
    EVENTUALLY(desktop.text("dataStatus") == "Ready to run, with 1 parameter.");
    desktop.fill("chains", "3");
    desktop.fill("draws", "2000");
    desktop.click("run");
    EVENTUALLY(desktop.text("size") == "3 chains × 2,000 draws");
    VERIFY_NEAR(figure(desktop, "mu", "Mean"), 2.5, 0.02, "mean");
    VERIFY_NEAR(figure(desktop, "mu", "SD"), 0.5, 0.03, "sd");
    VERIFY_NEAR(figure(desktop, "mu", "95%"), 2.5 + 1.6449 * 0.5, 0.03, "upper quantile");
    EVENTUALLY(desktop.text("verdict").startsWith("No problems found: the 3 chains agree"));
    QVERIFY(desktop.text("verdict").endsWith("with no divergences."));
    QCOMPARE(firstRun(desktop).settings.seed, 1U);

    EVENTUALLY(desktop.shows("drawMore"));
    desktop.click("drawMore");
    EVENTUALLY(desktop.text("size") == "3 chains × 4,000 draws");
  }

  void chainsMoveAndStopAndResume() {
    Desktop desktop;
    openOwnProgram(desktop);
    desktop.click("moreSettings");
    desktop.fill("draws", "1000000");
    desktop.fill("thin", "1000");
    desktop.choose("Run");
    EVENTUALLY(cell(desktop, "mu", "Mean").isValid());
    const QAbstractItemModelTester tester(&summaryOf(desktop));
    EVENTUALLY(desktop.text("plotCaption").startsWith("Chains that have mixed"));
    QVERIFY(chainsMove(desktop));

    desktop.click("stop");
    EVENTUALLY(desktop.text("status").startsWith("Stopped"));
    QVERIFY(!desktop.shows("stopJob"));
    QVERIFY(desktop.lines("sidebar").contains("mean-1|Stopped"));
    const auto kept = static_cast<double>(
        std::ranges::min(firstRun(desktop).progress.chains, {}, &run::ChainProgress::draws).draws);
    EVENTUALLY(plottedLength(desktop) == kept);

    desktop.click("resume");
    EVENTUALLY(plottedLength(desktop) > kept);
    EVENTUALLY(desktop.text("status").startsWith("Sampling"));
    desktop.click("stopJob");
    EVENTUALLY(desktop.shows("resume"));
  }

  void aRunOutlivesItsWindowAndIsFoundAgain() {
    Desktop desktop;
    openOwnProgram(desktop);
    desktop.fill("warmup", "1000000000");
    desktop.click("run");
    QVERIFY(chainsMove(desktop));
    QVERIFY(desktop.text("plotCaption").startsWith("Warm-up"));
    QVERIFY(!cell(desktop, "mu", "Mean").isValid());
    QVERIFY(desktop.window().close());

    desktop.start();
    QCOMPARE(desktop.tabs(), (QStringList{"mean.stan", "mean-1"}));
    QCOMPARE(desktop.currentTab(), "mean-1");
    EVENTUALLY(desktop.text("status").startsWith("Warming up"));
    QVERIFY(chainsMove(desktop));

    EVENTUALLY(desktop.lines("sidebar").contains("mean.stan|"));
    desktop.clickLine("sidebar", "mean.stan");
    QCOMPARE(desktop.text("warmup"), "1000000000");
    desktop.click("stop");
    EVENTUALLY(desktop.lines("earlierRuns") == QStringList{"mean-1|Stopped"});
    QVERIFY(firstRun(desktop).status == run::Status::Stopped);
  }

  void badDataIsShownInPlaceAndCuredByAnotherFile() {
    Desktop desktop;
    desktop.write("my étude/mean.data.json", R"({"N": 0, "y": []})");
    openOwnProgram(desktop);
    EVENTUALLY(desktop.text("variable N problem").contains("N is 0"));
    desktop.click("run");
    EVENTUALLY(desktop.text("runBanner").contains("mean.stan:2:"));
    QVERIFY(!QFile::exists(desktop.path("my étude/runs/mean-1")));

    desktop.click("file 1");
    desktop.click("removeFile");
    desktop.click("addData");
    desktop.choose("mean.json");
    QApplication::activePopupWidget()->close();
    EVENTUALLY(desktop.text("dataStatus") == "Ready to run, with 1 parameter.");
    EVENTUALLY(desktop.get<QWidget>("run").isEnabled());
    desktop.click("run");
    EVENTUALLY(desktop.currentTab() == "mean-1");
  }

  void aRejectedStartPointsToItsStatement() {
    Desktop desktop;
    desktop.start({desktop.write(
        "bad.stan", "parameters {\n  real x;\n}\nmodel {\n  1 ~ normal(0, -1 - square(x));\n}\n")});
    desktop.click("run");
    EVENTUALLY(desktop.text("runBanner").startsWith("The run could not start."));
    desktop.click("Go to line 5");
    QCOMPARE(desktop.get<ui::CodeEditor>().textCursor().blockNumber(), 4);
    QVERIFY(desktop.lines("problems").value(0).endsWith("|Line 5"));
    QCOMPARE(desktop.currentTab(), "bad.stan");
  }

  void aMissingIncludeAsksForItsFolder() {
    Desktop desktop;
    desktop.write("parts/all.stan", "parameters { real x; } model { x ~ std_normal(); }");
    desktop.start({desktop.write("main.stan", "#include all.stan\n")});
    EVENTUALLY(desktop.shows("includeBanner"));
    desktop.click("moreSettings");
    desktop.fill("includePaths", "parts");
    EVENTUALLY(desktop.text("dataStatus") == "Ready to run, with 1 parameter.");
    QVERIFY(!desktop.shows("includeBanner"));
    desktop.click("run");
    EVENTUALLY(desktop.currentTab() == "main-1");
  }

  void thousandsOfQuantitiesAreFilteredSortedAndPlotted() {
    Desktop desktop;
    desktop.start({desktop.write("wide.stan", R"(
      transformed data { print("<b>hello</b>"); }
      parameters { real mu; }
      model { mu ~ normal(0, 1); }
      generated quantities {
        vector[3000] shifted;
        for (i in 1:3000) shifted[i] = mu + i;
        real last = 2 * mu;
      })")});
    desktop.fill("draws", "50");
    desktop.click("run");
    EVENTUALLY(desktop.text("size") == "4 chains × 50 draws");
    QCOMPARE(summaryOf(desktop).rowCount(), 3002);
    QCOMPARE(desktop.lines("variables"), (QStringList{"All variables|", "mu|", "shifted|3,000", "last|"}));
    QVERIFY(cell(desktop, "mu", "Bulk ESS").data(ui::SummaryModel::doubtfulRole).toBool());
    EVENTUALLY(desktop.text("printed").contains("<b>hello</b>"));
    EVENTUALLY(plotted(desktop).size() == 12);
    QCOMPARE(plotted(desktop).last(), "last");

    desktop.fill("filter", "Shifted[299?]");
    EVENTUALLY(summaryOf(desktop).rowCount() == 10);
    auto& table = desktop.get<QTableView>("summary");
    const QPoint meanTitle(table.columnViewportPosition(1) + table.columnWidth(1) / 2, 10);
    for (int click = 0; click < 2; ++click)
      QTest::mouseClick(table.horizontalHeader()->viewport(), Qt::LeftButton, {}, meanTitle);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, QPoint(20, 5));
    EVENTUALLY(plotted(desktop) == QStringList{"shifted[2999]"});

    desktop.fill("filter", "");
    desktop.clickLine("variables", "last");
    QCOMPARE(summaryOf(desktop).rowCount(), 1);
    EVENTUALLY(plotted(desktop) == QStringList{"last"});
  }

  void whatCannotBeOpenedIsExplainedInPlace() {
    Desktop desktop;
    desktop.start({desktop.write("<i>notes.txt", "hello")});
    QVERIFY(desktop.text("windowBanner").contains("<i>notes.txt is not a Stan program"));
    desktop.window().open(desktop.path("gone.stan"));
    QVERIFY(desktop.text("windowBanner").contains("gone.stan does not exist"));
    QCOMPARE(desktop.tabs(), QStringList{"Welcome"});

    desktop.window().open(desktop.write("cut.json", "{\n\"N\": [1,"));
    EVENTUALLY(desktop.text("errors").contains("cut.json:2:"));
    desktop.write("broken/run.json", "{");
    desktop.write("broken/model.stan", "");
    desktop.window().open(desktop.path("broken"));
    EVENTUALLY(desktop.text("errors").contains("run.json"));
  }
};

QTEST_MAIN(WorkflowTest)
#include "workflow_test.moc"
