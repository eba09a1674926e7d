// From a table to a fit, with no Stan.

#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QContextMenuEvent>
#include <QDialog>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTabBar>
#include <QTest>
#include <QTimer>
#include <cmath>

#include "tests/ui/support/desktop.h"
#include "ui/plots/plot_view.h"

using namespace credence;
using testing::Desktop;

namespace {

constexpr auto trial =
    "count,body mass,arm\n0,1.5,a\n2,2.5,b\n1,3.5,a\n5,4.5,b\n2,5.5,a\n9,6.5,b\n3,,a\n12,8.5,b\n";

/// As the keyboard does.
void select(const Desktop& desktop, const QString& name, const QString& entry) {
  auto& box = desktop.get<QComboBox>(name);
  QVERIFY2(box.findText(entry) >= 0, qPrintable(entry));
  box.showPopup();
  box.view()->setCurrentIndex(box.model()->index(box.findText(entry), 0));
  QTest::keyClick(box.view(), Qt::Key_Return);
  desktop.window().activateWindow();
}

QString formulaIn(const Desktop& desktop) {
  return desktop.get<QPlainTextEdit>("formula").toPlainText();
}

/// A figure in the table of the current model; NaN while there is none.
double estimate(const Desktop& desktop, const QString& label, int column = 1) {
  const qsizetype row = desktop.lines("estimates").indexOf(label + '|');
  if (row < 0 || !desktop.get<QWidget>("estimates").isEnabled()) return NAN;
  return desktop.get<QAbstractItemView>("estimates")
      .model()
      ->index(static_cast<int>(row), column)
      .data()
      .toDouble();
}

const std::vector<ui::Figure>& figuresIn(const Desktop& desktop) {
  static const std::vector<ui::Figure> none;
  const QList<ui::PlotView*> views = testing::findAll<ui::PlotView>(&desktop.window());
  return views.isEmpty() ? none : views.front()->sheet().figures;
}

void beginModelOf(Desktop& desktop, const QString& table) {
  desktop.start({table});
  EVENTUALLY(desktop.shows("newModel") && desktop.get<QWidget>("newModel").isEnabled());
  desktop.click("newModel");
  EVENTUALLY(desktop.text("fitStatus").startsWith("Choose an outcome"));
}

}  // namespace

class BuilderTest : public QObject {
  Q_OBJECT

private slots:
  /// The workbook is made up. Subject 301 + k has the least-squares line 250 + 8 (5k mod 12 - 5.5) + (4.5 +
  /// k) Days, with residuals of 12.
  void aNewcomerGetsLinesBySubject() {
    Desktop desktop;
    QVERIFY(QFile::copy(CREDENCE_SOURCE_DIR "/tests/data/tables/sleep.xlsx", desktop.path("sleep.xlsx")));
    QDir().mkpath(desktop.path(".tmp"));
    qputenv("TMPDIR", QFile::encodeName(desktop.path(".tmp")));
    const auto restore = qScopeGuard([] { qunsetenv("TMPDIR"); });
    beginModelOf(desktop, desktop.path("sleep.xlsx"));
    select(desktop, "outcome", "Reaction");
    QCOMPARE(desktop.get<QComboBox>("family").currentText(), "gaussian");
    for (const char* line : {"Days", "Each Subject", "… has its own effect of Days"})
      desktop.clickLine("terms", line);
    QCOMPARE(formulaIn(desktop), "Reaction ~ Days + (Days | Subject)");
    EVENTUALLY(estimate(desktop, "sd_Subject[Days]") > 0 && figuresIn(desktop).size() == 12);
    const double slope = estimate(desktop, "b[Days]");
    QVERIFY(std::abs(slope - 10) < 0.3 && std::abs(estimate(desktop, "Intercept") - 250) < 3);
    for (int k = 0; const ui::Figure& figure : figuresIn(desktop)) {
      QCOMPARE(figure.title, QString::number(301 + k));
      const ui::Series& line = figure.series.back();
      QVERIFY(line.x.front() == 0 && line.x.back() == 7 && figure.series.at(1).size() == 8);
      // Pooling moves an end by less than twice its standard error, which is 8.
      const double start = 250 + 8 * (5 * k % 12 - 5.5);
      QVERIFY(std::abs(line.y.front() - start) < 16 &&
              std::abs(line.y.back() - start - 7 * (4.5 + k++)) < 16);
    }
    QVERIFY(desktop.get<QPlainTextEdit>("program").toPlainText().toUtf8() == desktop.read("sleep.stan"));
    EVENTUALLY(QDir(desktop.path(".tmp")).entryList({"credence-fit-*"}).size() == 1);
    QVERIFY(!QFileInfo::exists(desktop.path("runs")));

    select(desktop, "question", "Predictions");
    desktop.fill("new Days", "10");
    EVENTUALLY(std::abs(estimate(desktop, "Expected Reaction") - 350) < 6);
    const double ofAnyone = estimate(desktop, "Expected Reaction", 2);
    select(desktop, "new Subject", "312");
    EVENTUALLY(estimate(desktop, "Expected Reaction", 2) < ofAnyone / 3);

    const QString rows = desktop.write("new.csv", "Subject,Days\n999,0\n312,10\n");
    QTimer::singleShot(0, [&rows] {
      auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
      dialog->findChild<QLineEdit*>("fileNameEdit")->setText(rows);
      dialog->accept();
    });
    desktop.click("newRows");
    EVENTUALLY(std::abs(estimate(desktop, "Expected Reaction[1]") - 250) < 6);
    QVERIFY(desktop.text("estimatesNote").contains("not seen Subject = 999"));

    desktop.click("run");
    EVENTUALLY(desktop.currentTab() == "sleep-1" && desktop.shows("tables"));
    desktop.turnTo("tables", "Effects");
    EVENTUALLY(estimate(desktop, "b[Days]") == slope);
    select(desktop, "plotKind", "Conditional effects");
    EVENTUALLY(figuresIn(desktop).size() == 1 && figuresIn(desktop)[0].x.label == "Days");
  }

  void aTypedFormulaIsCompletedAndCorrected() {
    Desktop desktop;
    beginModelOf(desktop, desktop.write("trial.csv", trial));
    desktop.fill("formula", "count ~ amr");
    EVENTUALLY(desktop.text("message").contains("amr"));
    auto& editor = desktop.get<QPlainTextEdit>("formula");
    QCOMPARE(editor.extraSelections().at(0).cursor.selectedText(), "amr");
    QVERIFY(!desktop.get<QWidget>("run").isEnabled());

    desktop.fill("formula", "count ~ arm + bo");
    QVERIFY(QApplication::activePopupWidget() != nullptr);
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
    QCOMPARE(formulaIn(desktop), "count ~ arm + `body mass`");
    EVENTUALLY(desktop.shows("dropRows"));
    desktop.click("dropRows");
    EVENTUALLY(estimate(desktop, "b[armb]") > 0.5);
    QVERIFY(desktop.get<QComboBox>("family").currentText() != "gaussian" && desktop.shows("message"));
    select(desktop, "question", "Contrasts of arm");
    EVENTUALLY(estimate(desktop, "b / a") > 1.5);

    for (const auto& [title, label] :
         {std::pair("Contrasts", "b - a"), {"Average marginal effects", "arm: b - a"}}) {
      select(desktop, "trialPlot", title);
      EVENTUALLY(figuresIn(desktop).size() == 1 && !figuresIn(desktop)[0].y.ticks.empty() &&
                 figuresIn(desktop)[0].y.ticks[0].text == label);
      QVERIFY(ui::toCsv(desktop.get<ui::PlotView>().sheet()).contains(label));
    }

    select(desktop, "question", "Coefficients");
    desktop.turnTo("builderTabs", "Priors");
    desktop.clickLine("priors", "b[armb]");
    desktop.fill("prior", "90% between -2.01 and -1.99\r");
    const auto isDrawn = [](const ui::Figure& figure) { return figure.note == "-2.01 to -1.99"; };
    EVENTUALLY(std::ranges::any_of(figuresIn(desktop), isDrawn));

    // All of it is in the file.
    desktop.start();
    EVENTUALLY(std::abs(estimate(desktop, "b[armb]") + 2) < 0.01);
    QCOMPARE(formulaIn(desktop), "count ~ arm + `body mass`");
  }

  void editsInStanAreNeverOverwritten() {
    Desktop desktop;
    beginModelOf(desktop, desktop.write("trial.csv", trial));
    select(desktop, "outcome", "count");
    EVENTUALLY(desktop.get<QWidget>("editAsStan").isEnabled());
    const QByteArray written = desktop.read("trial.stan");
    desktop.write("trial.stan", written + "// mine\n");
    desktop.clickLine("terms", "arm");
    EVENTUALLY(desktop.text("builderBanner").contains("edited as Stan"));
    QCOMPARE(desktop.read("trial.stan"), written + "// mine\n");
    desktop.click("Open as Stan");
    EVENTUALLY(desktop.shows("earlierRuns") && !desktop.shows("terms"));

    beginModelOf(desktop, desktop.path("trial.csv"));
    select(desktop, "outcome", "count");
    EVENTUALLY(desktop.get<QWidget>("editAsStan").isEnabled());
    desktop.click("editAsStan");
    desktop.start();
    EVENTUALLY(desktop.currentTab() == "trial-2.stan" && desktop.shows("earlierRuns"));
    QVERIFY(desktop.read("trial-2.stan").endsWith(written) && !desktop.shows("terms"));
    QCOMPARE(desktop.read("trial.stan"), written + "// mine\n");
  }

  void editedBindingsAreKeptUntilTheUserSaysOtherwise() {
    Desktop desktop;
    beginModelOf(desktop, desktop.write("trial.csv", trial));
    desktop.fill("formula", "count ~ arm ");
    EVENTUALLY(desktop.get<QWidget>("editAsStan").isEnabled());
    // A new level changes the bindings, which are still the builder's own.
    desktop.write("trial.csv", QByteArray(trial) + "4,1,c\n");
    desktop.start();
    EVENTUALLY(desktop.get<QWidget>("editAsStan").isEnabled());
    const QByteArray written = desktop.read("trial.bindings.json");
    const QByteArray edited = QByteArray(written).replace("\"c\"", "\"c\", \"d\"");
    QVERIFY(edited != written);
    desktop.write("trial.bindings.json", edited);
    desktop.start();
    EVENTUALLY(desktop.text("builderBanner").contains("differs from what the formula gives"));
    QCOMPARE(desktop.read("trial.bindings.json"), edited);
    desktop.click("Replace it");
    QCOMPARE(desktop.read("trial.bindings.json"), written);
  }

  void typingLosesNoFamilyOrPrior() {
    Desktop desktop;
    beginModelOf(desktop, desktop.write("trial.csv", trial));
    select(desktop, "outcome", "count");
    select(desktop, "family", "student");
    desktop.turnTo("builderTabs", "Priors");
    EVENTUALLY(desktop.lines("priors").contains("nu|"));
    desktop.clickLine("priors", "sigma");
    desktop.fill("prior", "exponential(3)\r");
    for (const QByteArray text : {"count/365 ~ 1", "arm ~ 1", "count ~ 1"}) {
      desktop.fill("formula", text);
      EVENTUALLY(desktop.read("trial.stan").contains(text));
      const QByteArray program = desktop.read("trial.stan");
      QCOMPARE(program.contains("Family: student") && program.contains("exponential(3)"),
               text.startsWith("count"));
    }
  }

  void theFormulaIsSweptFromItsMenu() {
    Desktop desktop;
    beginModelOf(desktop, desktop.write("trial.csv", trial));
    const auto sweep = [&desktop] {
      QWidget* text = desktop.get<QPlainTextEdit>("formula").viewport();
      QContextMenuEvent click(QContextMenuEvent::Mouse, {5, 5}, text->mapToGlobal(QPoint(5, 5)));
      QApplication::sendEvent(text, &click);
      QWidget* menu = QApplication::activePopupWidget();
      QVERIFY(menu != nullptr && menu->actions().at(0)->text() == "Sweep the Formula");
      menu->actions().at(0)->trigger();
      menu->close();
    };
    desktop.fill("formula", "count ~ arm + `body mass`");
    EVENTUALLY(desktop.shows("dropRows"));
    sweep();
    QVERIFY(!QFileInfo::exists(desktop.path("trial.sweep.json")));

    desktop.click("dropRows");
    EVENTUALLY(desktop.read("trial.stan").contains("Incomplete rows"));
    sweep();
    const QJsonDocument spec = QJsonDocument::fromJson(desktop.read("trial.sweep.json"));
    QCOMPARE(spec["run"]["model"].toString(), "trial.stan");
    QCOMPARE(spec["space"]["formula"]["grid_search"].toArray(),
             QJsonArray({"count ~ arm + `body mass`", "count ~ `body mass`", "count ~ arm"}));
    EVENTUALLY(desktop.text("specStatus").startsWith("3 trials"));
    desktop.click("run");
    EVENTUALLY(desktop.text("status").startsWith("Finished") && !desktop.text("sweepFinding").isEmpty());
  }

  void theWelcomePageBeginsWithATable() {
    Desktop desktop;
    desktop.start();
    desktop.click("reading.csv");
    EVENTUALLY(desktop.shows("newModel"));
    desktop.choose("New Model…");
    EVENTUALLY(desktop.lines("terms").contains("Each Pupil|"));
  }
};

QTEST_MAIN(BuilderTest)
#include "builder_test.moc"
