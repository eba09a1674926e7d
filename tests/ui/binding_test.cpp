#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QTableView>
#include <QTest>
#include <QTreeWidget>
#include <QWindow>

#include "tests/ui/support/desktop.h"
#include "ui/editor/code_editor.h"
#include "ui/plots/plot_panel.h"

using namespace credence;
using testing::Desktop;

namespace {

constexpr auto radonProgram = R"(data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> county;
  vector[N] floor;
  vector[N] log_radon;
}
parameters {
  vector[J] alpha;
  real beta;
}
model {
  log_radon ~ normal(alpha[county] + beta * floor, 0.1);
}
)";

/// As a spreadsheet saves it on Windows in Germany. The rows lie exactly on lines of slope -0.5.
constexpr auto radonExport =
    "Radon survey;;;\r\n;;;\r\nCounty ;Floor;Log Radon;Notes\r\n"
    "Aitkin;0;1,25;\r\n\"Lac; Qui\";0;2,5;\"two\r\nlines\"\r\nAitkin;1;0,75;\r\n;;;\r\n"
    "M\xFCller <b>;1;-1,5;\r\n\"Lac; Qui\";1;2;\r\nM\xFCller <b>;0;-1;\r\n";

/// Through the window, as the desktop delivers it.
void drop(const Desktop& desktop, const QWidget& target, const QStringList& paths) {
  QMimeData files;
  QList<QUrl> urls;
  for (const QString& path : paths) urls << QUrl::fromLocalFile(path);
  files.setUrls(urls);
  const QPoint place = target.mapTo(&desktop.window(), target.rect().center());
  QDragEnterEvent enter(place, Qt::CopyAction, &files, Qt::LeftButton, {});
  QApplication::sendEvent(desktop.window().windowHandle(), &enter);
  QDropEvent release(place, Qt::CopyAction, &files, Qt::LeftButton, {});
  QApplication::sendEvent(desktop.window().windowHandle(), &release);
}

/// `shape | preview | source`.
QString tile(const Desktop& desktop, const QString& name) {
  return desktop.shows(name) ? desktop.get<QWidget>(name).accessibleDescription() : QString();
}

void select(const Desktop& desktop, const QString& box, const QString& text) {
  auto& list = desktop.get<QComboBox>(box);
  if (list.findText(text) < 0) throw std::runtime_error("the list has no '" + text.toStdString() + "'");
  list.setCurrentText(text);
  emit list.activated(list.currentIndex());
}

void tick(const Desktop& desktop, const QString& box) {
  QTest::keyClick(&desktop.get<QCheckBox>(box), Qt::Key_Space);
}

}  // namespace

class BindingTest : public QObject {
  Q_OBJECT

private slots:
  void aSpreadsheetsExportGoesFromDropToLabelledForestPlot() {
    Desktop desktop;
    const QString table = desktop.write("Downloads/Radon (final).csv", radonExport);
    desktop.start({desktop.write("study/model.stan", radonProgram)});
    EVENTUALLY(desktop.shows("dropZone"));
    drop(desktop, desktop.get<ui::CodeEditor>(), {table});
    EVENTUALLY(desktop.text("dataStatus") == "Ready to run, with 4 parameters.");
    QCOMPARE(desktop.get<ui::CodeEditor>().code(), radonProgram);
    QCOMPARE(tile(desktop, "variable county"),
             "6 | 1 = Aitkin, 2 = Lac; Qui, 3 = Müller <b> | County in Radon (final).csv, as 3 labels");
    QCOMPARE(tile(desktop, "variable N"), " | 6 | the length of county");

    desktop.fill("seed", "1");
    desktop.click("run");
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws");
    desktop.get<QComboBox>("plotKind").setCurrentText("Forest");
    const ui::PlotPanel& plots = desktop.get<ui::PlotPanel>();
    EVENTUALLY(plots.sheet().figures.size() == 1 && plots.sheet().figures[0].y.ticks.size() == 4);
    const ui::Figure& forest = plots.sheet().figures[0];
    const QStringList labels{"alpha[Aitkin]", "alpha[Lac; Qui]", "alpha[Müller <b>]", "beta"};
    const std::array medians{1.25, 2.5, -1.0, -0.5};
    for (std::size_t row = 0; row < medians.size(); ++row) {
      QCOMPARE(forest.y.ticks[row].text, labels[static_cast<int>(row)]);
      QVERIFY(std::abs(forest.series[0].x.at(row) - medians[row]) < 0.02);
    }
    QCOMPARE(desktop.read(table), radonExport);
  }

  void problemsAreCuredOnThePageAndRemembered() {
    Desktop desktop;
    desktop.write("m.csv", "id,age,dose,outcome\n17,30,1,2\n4,40,,3\n4,50,3,5\n17,70,5,7\n");
    const QString program =
        desktop.write("m.stan",
                      "data { int N; int K; int J; matrix[N, K] X; vector[N] y; real scale;\n"
                      "array[N] int<lower=1, upper=J> id; }\n"
                      "parameters { vector[K] b; } model { y ~ normal(X * b, scale); }");
    desktop.start({program});
    EVENTUALLY(desktop.text("dataStatus") == "3 variables need attention.");
    QVERIFY(desktop.text("variable y problem").contains("m.csv has id, age, dose, outcome"));
    QCOMPARE(tile(desktop, "variable J"), " | 2 | the labels of id");

    desktop.click("variable y");
    select(desktop, "source", "outcome");
    EVENTUALLY(tile(desktop, "variable y") == "4 | 2, 3, 5, 7 | outcome in m.csv");
    desktop.click("variable id");
    tick(desktop, "indices");
    EVENTUALLY(tile(desktop, "variable id").contains("1 = 17, 2 = 4"));
    desktop.click("variable scale");
    QCOMPARE(desktop.get<QComboBox>("source").currentText(), "Type a value");
    QTest::keyClicks(desktop.window().focusWidget(), "1,5\r");
    QVERIFY(desktop.text("valueProblem").contains("found ','"));
    desktop.fill("value", "1.5\r");
    EVENTUALLY(tile(desktop, "variable scale") == " | 1.5 | typed");

    desktop.click("variable X");
    select(desktop, "source", "Columns of m.csv");
    for (const int row : {1, 2}) desktop.get<QListWidget>("columns").item(row)->setCheckState(Qt::Checked);
    EVENTUALLY(desktop.text("variable X problem").startsWith("m.csv: row 3, column \"dose\" is empty"));
    desktop.click("run");
    EVENTUALLY(desktop.text("runBanner").contains("row 3, column \"dose\""));
    QVERIFY(!QFile::exists(desktop.path("runs/m-1")));
    QCOMPARE(desktop.text("dropRows"), "Drop 1 incomplete row");
    for (const char* box : {"dropRows", "standardize", "intercept"}) tick(desktop, box);
    const QString matrix = "3 × 3 | 1, -1, -1; 1, 0, 0; 1, 1, ... | 1, age, dose in m.csv, standardised";
    EVENTUALLY(tile(desktop, "variable X") == matrix);
    QVERIFY(!desktop.shows("runBanner"));

    desktop.start();
    EVENTUALLY(desktop.text("dataStatus") == "Ready to run, with 3 parameters.");
    QCOMPARE(tile(desktop, "variable X"), matrix);
    QVERIFY(desktop.text("dataWarnings").contains("1 of 4 rows was dropped"));
    desktop.click("file 1");
    desktop.click("removeFile");
    EVENTUALLY(desktop.shows("dropZone"));
    QVERIFY(QFile::exists(desktop.path("m.csv")));
  }

  void questionsAreAnsweredWithButtons() {
    Desktop desktop;
    desktop.write("m.csv", "y,x\nhigh,M\nmedium,F\nlow,M\nMedian,F\n");
    desktop.start({desktop.write("m.stan",
                                 "data { int N; int K; array[N] int<lower=1, upper=K> y; vector[N] x; }\n"
                                 "parameters { ordered[K - 1] c; } model { y ~ ordered_logistic(x, c); }")});
    EVENTUALLY(desktop.text("variable y problem").contains("row 5 (\"Median\") may summarise"));
    QVERIFY(!desktop.shows("variable x problem"));
    desktop.click("run");
    EVENTUALLY(desktop.text("runBanner").contains("Answer the question"));
    desktop.click("Leave them out");
    EVENTUALLY(desktop.text("variable y problem").contains("order of the labels"));
    desktop.click("Put the labels in order…");
    EVENTUALLY(desktop.shows("texts"));
    for (const char* button : {"moveDown", "moveDown"}) desktop.click(button);
    auto& labels = desktop.get<QTreeWidget>("texts");
    labels.setCurrentItem(labels.topLevelItem(1));
    for (const char* button : {"moveUp", "applyArrangement"}) desktop.click(button);
    EVENTUALLY(tile(desktop, "variable y").contains("1 = low, 2 = medium, 3 = high"));

    desktop.click("Give the values…");
    EVENTUALLY(desktop.shows("textValue"));
    const auto fields = testing::findAll<QLineEdit>(&desktop.window(), "textValue");
    QTest::keyClicks(fields[0], "0.5");
    QVERIFY(!desktop.get<QWidget>("applyArrangement").isEnabled());
    QTest::keyClicks(fields[1], "-1");
    desktop.click("applyArrangement");
    desktop.start();
    EVENTUALLY(desktop.text("dataStatus") == "Ready to run, with 2 parameters.");
    QCOMPARE(tile(desktop, "variable x"), "3 | 0.5, -1, 0.5 | x in m.csv, with given values");
  }

  void aMatrixKeepsTheOrderOfItsColumns() {
    Desktop desktop;
    desktop.write("m.csv", "a,b\n1,30\n2,20\n3,10\n");
    desktop.write(
        "m.bindings.json",
        R"({"credence_bindings": 1, "files": ["m.csv"], "variables": {"X": {"from": ["b", "a"]}}})");
    desktop.start({desktop.write("m.stan", "data { matrix[3, 2] X; }")});
    EVENTUALLY(tile(desktop, "variable X").endsWith("b, a in m.csv"));
    desktop.click("variable X");
    tick(desktop, "standardize");
    EVENTUALLY(tile(desktop, "variable X").endsWith("b, a in m.csv, standardised"));
  }

  void aPanelTallerThanTheWindowCutsNoMessageShort() {
    Desktop desktop;
    desktop.write("m.csv", "a long name for a column,another one of them,g\n1,2,a\n3,4,A\n");
    desktop.start({desktop.write(
        "m.stan",
        "data { int J; array[2] int<lower=1, upper=J> g; real a; real b; real c; real d; real e; }")});
    EVENTUALLY(desktop.shows("dataWarnings") && desktop.shows("variable e problem"));
    const QWidget& problem = desktop.get<QWidget>("variable e problem");
    EVENTUALLY(problem.height() >= problem.heightForWidth(problem.width()));
  }

  void aProgramAndItsDataCanBeDroppedTogether() {
    Desktop desktop;
    desktop.start();
    drop(desktop, desktop.window(),
         {desktop.write("t.csv", "y;z\n1.234;1\n"), desktop.write("book.xls", "\xD0\xCF\x11\xE0"),
          desktop.write("m.stan", "data { vector[1] y; }")});
    EVENTUALLY(desktop.text("file 2 problem").contains("Save As"));
    QVERIFY(desktop.text("variable y problem").contains("may mean 1.234 or 1234"));
    desktop.click("file 1");
    select(desktop, "decimalMark", "Comma: 1.234,5");
    EVENTUALLY(tile(desktop, "variable y") == "1 | 1234 | y in t.csv");

    desktop.click("viewFile");
    EVENTUALLY(desktop.text("contents") == "1 row × 2 columns");
    QAbstractItemModel* cells = desktop.get<QTableView>("variables").model();
    const QAbstractItemModelTester tester(cells);
    QCOMPARE(cells->headerData(0, Qt::Vertical), "2");
    QCOMPARE(cells->index(0, 0).data(), "1.234");
  }

  void damagedBindingsAreLeftForTheirAuthor() {
    Desktop desktop;
    const QByteArray damaged = R"({"credence_bindings": 1, "files": ["t.csv",]})";
    desktop.write("m.bindings.json", damaged);
    desktop.start({desktop.write("m.stan", "data { real y; }")});
    EVENTUALLY(desktop.text("bindingsProblem").contains("m.bindings.json:1:43"));
    drop(desktop, desktop.get<QWidget>("data"), {desktop.write("t.csv", "y\n1\n")});
    QCOMPARE(desktop.read("m.bindings.json"), damaged);
  }
};

QTEST_MAIN(BindingTest)
#include "binding_test.moc"
