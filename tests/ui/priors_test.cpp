// Runs of the prior, and sensitivity, in the window.

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QTabBar>
#include <QTableView>
#include <QTest>

#include "core/formats/traces/registry.h"
#include "core/run/sample.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/trace/plots/plot_kinds.h"

using namespace credence;
using testing::Desktop;

namespace {

/// The prior is normal(-10, 2) and the posterior normal(0, 2 / sqrt(5)).
QString sample(Desktop& desktop, const QByteArray& prior) {
  const QString program =
      desktop.write("m.stan", "transformed data { real y = 2.5; }\nparameters { real mu; }\nmodel {\n" +
                                  prior + "\ny ~ normal(mu, 1);\n}\n");
  run::startRun(
      {.inputs = {ui::toPath(program)}, .settings = {.seed = 1}, .folder = ui::toPath(desktop.path("fit"))});
  return desktop.path("fit");
}

}  // namespace

class PriorsTest : public QObject {
  Q_OBJECT

private slots:
  void samplesThePriorAndPlotsItWithThePosterior() {
    Desktop desktop;
    const QString fit = sample(desktop, "mu ~ normal(-10, 2);");
    const ui::PlotRequest request{
        .sources = {{.trace = std::make_shared<const trace::Trace>(formats::openTrace(ui::toPath(fit))),
                     .fit = ui::LazyFit::of(ui::toPath(fit))}}};
    QVERIFY(ui::drawPlot(*ui::findPlotKind("prior"), request, {}).figures.empty());
    desktop.start({fit});
    EVENTUALLY(desktop.shows("samplePrior"));
    desktop.click("samplePrior");
    EVENTUALLY(desktop.currentTab() == "m-1" && desktop.shows("drawMore"));
    QVERIFY(desktop.text("status").startsWith("Prior only"));
    QVERIFY(!desktop.shows("samplePrior"));
    EVENTUALLY(desktop.shows("group") && desktop.get<QComboBox>("group").currentText() == "prior");

    const ui::Sheet sheet = ui::drawPlot(*ui::findPlotKind("prior"), request, {});
    QCOMPARE(sheet.figures.at(0).series.size(), 2U);
    for (const ui::Series& curve : sheet.figures[0].series) {
      const double mode =
          curve.x.at(static_cast<std::size_t>(std::ranges::max_element(curve.y) - curve.y.begin()));
      QVERIFY(std::abs(mode - (curve.name == "Prior" ? -10 : 0)) < 1);
    }
  }

  void anImproperPriorIsRefusedInPlace() {
    Desktop desktop;
    desktop.start({sample(desktop, "")});
    EVENTUALLY(desktop.shows("samplePrior"));
    desktop.click("samplePrior");
    EVENTUALLY(desktop.text("errors").contains("mu has no prior"));
  }

  void theModelPageOffersThePrior() {
    Desktop desktop;
    sample(desktop, "mu ~ normal(-10, 2);");
    desktop.start({desktop.path("m.stan")});
    desktop.get<QAbstractButton>("priorOnly").click();
    desktop.click("run");
    EVENTUALLY(desktop.currentTab() == "m-1" && desktop.shows("drawMore"));
    QVERIFY(run::readRun(ui::toPath(desktop.path("runs/m-1"))).settings.priorOnly);
  }

  void readsSensitivity() {
    Desktop desktop;
    desktop.start({sample(desktop, "mu ~ normal(-10, 2);")});
    desktop.turnTo("tables", "Sensitivity");
    QAbstractItemModel* rows = desktop.get<QTableView>("sensitivity").model();
    const QAbstractItemModelTester tester(rows);
    EVENTUALLY(rows->rowCount() == 1);
    QCOMPARE(rows->index(0, 1).data().toString(), "Prior and data may conflict");
    QCOMPARE(rows->headerData(4, Qt::Horizontal).toString(), "Line 4");
  }
};

QTEST_MAIN(PriorsTest)
#include "priors_test.moc"
