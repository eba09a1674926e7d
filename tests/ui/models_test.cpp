// The comparison of models on the Trace page.

#include <QComboBox>
#include <QTabBar>
#include <QTableView>
#include <QTest>

#include "tests/ui/support/desktop.h"
#include "ui/plots/plot_view.h"

using namespace credence;
using testing::Desktop;

namespace {

enum Column : std::uint8_t { Model, Elpd, Weight = 5, HighK = 7, Note };

/// The last observation is precise, and so sways the mean.
void sample(Desktop& desktop, const QString& name, const QByteArray& likelihood,
            const QByteArray& last = "1.5") {
  const QString program = desktop.write(
      name + ".stan",
      "data { int N; vector[N] y; vector[N] s; } parameters { real mu; } model { mu ~ normal(0, 10); y ~ " +
          likelihood + "; }");
  const QString data =
      desktop.write(name + ".json",
                    R"({"N": 6, "s": [1, 1, 1, 1, 1, 0.2], "y": [0.3, -1.1, 0.8, -0.2, 0.5, )" + last + "]}");
  QCOMPARE(
      testing::runCli({"sample", program, "--data", data, "--seed=1", "--output", desktop.path(name)}).status,
      0);
}

QString cell(const Desktop& desktop, const QString& model, Column column) {
  const QAbstractItemModel& table = *desktop.get<QTableView>("models").model();
  const QModelIndexList rows =
      table.match(table.index(0, Model), Qt::DisplayRole, model, 1, Qt::MatchExactly);
  return rows.isEmpty() ? QString() : rows.front().siblingAtColumn(column).data().toString();
}

}  // namespace

class ModelsTest : public QObject {
  Q_OBJECT

private slots:
  void comparesRepairsAndFolds() {
    Desktop desktop;
    sample(desktop, "narrow", "normal(mu, s)");
    sample(desktop, "wide", "normal(mu, 2)");
    sample(desktop, "other", "normal(mu, s)", "2.5");
    desktop.start({desktop.path("wide"), desktop.path("other"), desktop.path("narrow")});
    EVENTUALLY(desktop.shows("tables"));
    auto& tabs = desktop.get<QTabBar>("tables");
    for (int tab = 0; tab < tabs.count() && !desktop.shows("models"); ++tab) tabs.setCurrentIndex(tab);
    EVENTUALLY(!cell(desktop, "wide", Weight).isEmpty() &&
               cell(desktop, "other", Note).contains("different data"));
    QCOMPARE(cell(desktop, "other", Weight), "");
    QCOMPARE(cell(desktop, "narrow", HighK), "1 of 6");
    QVERIFY(desktop.text("modelsReading").contains("unreliable"));

    desktop.click("repair");
    EVENTUALLY(cell(desktop, "narrow", HighK) == "0 of 6" && !cell(desktop, "narrow", Weight).isEmpty());
    QVERIFY(desktop.text("modelDetails").contains("y[6]: k of"));
    QVERIFY(!desktop.text("modelsReading").contains("unreliable"));
    QCOMPARE(cell(desktop, "other", HighK), "1 of 6");

    desktop.click("useFolds");
    EVENTUALLY(cell(desktop, "narrow", Note).contains("6 observations, and not 10"));
    desktop.click("useFolds");
    EVENTUALLY(cell(desktop, "narrow", HighK) == "0 of 6");

    auto& kinds = desktop.get<QComboBox>("plotKind");
    kinds.setCurrentIndex(kinds.findText("Pareto k", Qt::MatchContains));
    auto& plot = desktop.get<ui::PlotView>();
    EVENTUALLY(!plot.sheet().figures.empty() && plot.sheet().figures.front().title == "Pareto k");
    emit plot.pointClicked(0, 2, 0);
    EVENTUALLY(desktop.text("dataRow") == "Row 6 of the data: y = 1.5, s = 0.2");
  }
};

QTEST_MAIN(ModelsTest)
#include "models_test.moc"
