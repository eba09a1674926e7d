// The Profile page, and a model's profile beside its editor.

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QTabWidget>
#include <QTest>
#include <cmath>
#include <numbers>

#include "tests/support/near.h"
#include "tests/ui/support/desktop.h"
#include "ui/editor/code_editor.h"
#include "ui/editor/cost_margin.h"
#include "ui/plots/plot_panel.h"
#include "ui/profile/profile_page.h"
#include "ui/profile/profile_tables.h"

using namespace credence;
using testing::Desktop;

namespace {

void clickDistribution(const Desktop& desktop, const QString& name, bool onTick) {
  auto& list = desktop.get<QListWidget>("distributions");
  const QListWidgetItem* item = list.findItems(name, Qt::MatchExactly).at(0);
  list.scrollToItem(item);
  const QRect area = list.visualItemRect(item);
  QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                    onTick ? QPoint(area.left() + 10, area.center().y()) : area.center());
}

void openWithTwo(Desktop& desktop) {
  desktop.start();
  desktop.choose("Profile Distributions");
  desktop.click("None");
  clickDistribution(desktop, "Gamma", true);
  clickDistribution(desktop, "HalfCauchy", true);
  desktop.fill("batchSizes", "100, 2,000");
}

const QAbstractItemModel& tableOf(const Desktop& desktop, const char* name) {
  return *desktop.get<QTableView>(name).model();
}

const ui::Sheet& sheetOf(const Desktop& desktop, const char* name) {
  return desktop.get<ui::PlotPanel>(name).sheet();
}

QString densityTitle(const Desktop& desktop) {
  const ui::Sheet& sheet = sheetOf(desktop, "density");
  return sheet.figures.empty() ? QString() : sheet.figures[0].title;
}

}  // namespace

class ProfilePageTest : public QObject {
  Q_OBJECT

private slots:
  void measuresSavesReopensAndCompares() {
    Desktop desktop;
    openWithTwo(desktop);
    QCOMPARE(desktop.currentTab(), "Profile");
    const QAbstractItemModelTester tester(desktop.window().findChild<QTableView*>("times")->model());
    desktop.click("run");
    EVENTUALLY(desktop.shows("times"));
    const QAbstractItemModel& times = tableOf(desktop, "times");
    QVERIFY(times.rowCount() == 2 && times.columnCount() == 5);
    QCOMPARE(times.index(1, 0).data(), "HalfCauchy");
    QCOMPARE(times.headerData(2, Qt::Horizontal), "LOG_PROB\n100");
    QVERIFY(times.index(1, 4).data().toString().endsWith('s'));
    QCOMPARE(sheetOf(desktop, "bars").figures.size(), 4U);
    QVERIFY(sheetOf(desktop, "bars").figures[0].series[0].x.at(1) > 0);
    desktop.get<QTabWidget>("views").setCurrentIndex(1);
    desktop.get<QTableView>("times").selectRow(1);
    const ui::Series curve = sheetOf(desktop, "throughput").figures[0].series[0];
    QVERIFY(curve.name == "HalfCauchy" && curve.x == (std::vector<double>{100, 2000}));

    desktop.get<ui::ProfilePage>().saveTo(desktop.path("times.csv"));
    EVENTUALLY(QFile::exists(desktop.path("times.csv")));
    QCOMPARE(desktop.read("times.csv").count("\nGamma,"), 4);
    desktop.get<ui::ProfilePage>().saveTo(desktop.path("times.json"));
    EVENTUALLY(QFile::exists(desktop.path("times.json")));
    const QString shown = times.index(0, 3).data().toString();
    const QString machine = desktop.text("status");

    desktop.start({desktop.path("times.json")});
    QVERIFY(desktop.tabs().contains("Profile"));
    EVENTUALLY(desktop.shows("times"));
    QCOMPARE(tableOf(desktop, "times").index(0, 3).data(), shown);
    QCOMPARE(desktop.text("status"), machine);
    desktop.get<ui::ProfilePage>().compareWith(desktop.path("times.csv"));
    EVENTUALLY(desktop.text("profileBanner").contains("only one saved as JSON"));
    desktop.get<ui::ProfilePage>().compareWith(desktop.path("times.json"));
    EVENTUALLY(desktop.text("caption").contains("over 8 of 8 cells"));
    QCOMPARE(tableOf(desktop, "times").index(0, 1).data(ui::ResultTable::remarkRole), "as fast");
    QCOMPARE(sheetOf(desktop, "bars").figures[0].series.size(), 2U);

    // The form is set as it was, so Run measures the same again.
    desktop.get<QComboBox>("tool").setCurrentText("Breakdown");
    desktop.click("run");
    EVENTUALLY(desktop.shows("stages"));
    QVERIFY(desktop.text("caption").contains("over 8 of 8 cells"));
    QCOMPARE(tableOf(desktop, "stages").index(1, 0).data().toString().trimmed(), "gamma squeeze");
  }

  void showsProgressStopsAndRefuses() {
    Desktop desktop;
    openWithTwo(desktop);
    desktop.fill("batchSizes", "100000");
    desktop.fill("repeat", "20000");
    desktop.click("run");
    EVENTUALLY(desktop.get<QProgressBar>().value() > 0);
    desktop.click("stop");
    QVERIFY(!desktop.shows("stop") && !desktop.shows("times"));

    desktop.fill("batchSizes", "1e15");
    desktop.click("run");
    EVENTUALLY(desktop.text("profileBanner").contains("GB of memory"));
    desktop.fill("batchSizes", "many");
    desktop.click("run");
    QVERIFY(desktop.text("profileBanner").contains("'many' is not a batch size"));
    QVERIFY(desktop.get<QPushButton>("run").isEnabled());
  }

  void movesTheDensityWithItsParameters() {
    Desktop desktop;
    openWithTwo(desktop);
    clickDistribution(desktop, "Normal", false);
    EVENTUALLY(desktop.shows("loc"));
    desktop.fill("loc", "30");
    QTest::keyClick(&desktop.get<QLineEdit>("loc"), Qt::Key_Up);
    desktop.fill("scale", "2");
    EVENTUALLY(densityTitle(desktop) == "Normal(loc=31, scale=2)");
    QVERIFY(!desktop.shows("element"));
    const std::vector<ui::Series> series = sheetOf(desktop, "density").figures[0].series;
    const double z = (series[1].x[100] - 31) / 2;
    VERIFY_NEAR(series[1].y[100], std::exp(-z * z / 2) / (2 * std::sqrt(2 * std::numbers::pi)), 1e-12,
                "density");
    VERIFY_NEAR(
        series[0].xAt(static_cast<std::size_t>(std::ranges::max_element(series[0].y) - series[0].y.begin())),
        31, 0.03, "mode");

    desktop.fill("scale", "-2");
    EVENTUALLY(desktop.text("parameterProblem").contains("scale is -2, but must be positive"));
    QCOMPARE(densityTitle(desktop), "Normal(loc=31, scale=2)");
    desktop.fill("scale", "[1, 2]");
    EVENTUALLY(desktop.shows("element"));
  }

  void showsAModelsCostsInTheMargin() {
    Desktop desktop;
    desktop.write("costly.json", "{\"N\": 4000}");
    desktop.start(
        {desktop.write("costly.stan",
                       "data { int N; }\nparameters { real<lower=0> b; }\nmodel {\n  b ~ exponential(1);\n"
                       "  target += -1e-4 * sum(lgamma(exp(sin(linspaced_vector(N, 1, 3) * b))));\n}\n")});
    desktop.click("profile");
    EVENTUALLY(desktop.shows("costMargin"));
    const auto& margin = desktop.get<ui::CostMargin>();
    QVERIFY(margin.costs()[0].line == 5 && margin.costs()[0].share > 0.7 && !margin.isStale());
    QCOMPARE(tableOf(desktop, "lineCosts").index(0, 0).data(), "5");
    QVERIFY(desktop.text("gradientCheck").contains("agrees with differences along 1 of 1"));

    auto& editor = desktop.get<ui::CodeEditor>();
    editor.goTo(0);
    QTest::keyClick(&editor, Qt::Key_Return);
    QVERIFY(margin.costs()[0].line == 6 && margin.isStale());
    QTest::keyClicks(&editor, "oops ");
    desktop.click("profile");
    EVENTUALLY(desktop.text("profileBanner").contains("costly.stan:2:"));
    QVERIFY(!desktop.shows("costMargin"));
  }
};

QTEST_MAIN(ProfilePageTest)
#include "profile_test.moc"
