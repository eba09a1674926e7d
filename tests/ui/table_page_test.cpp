#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QListWidget>
#include <QMimeData>
#include <QTableView>
#include <QTest>

#include "core/base/files.h"
#include "core/run/inputs.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/banner.h"
#include "ui/data/sheet_question.h"

using namespace credence;
using testing::Desktop;

namespace {

QString column(const Desktop& desktop, int index) {
  const QAbstractItemModel& cells = *desktop.get<QTableView>("variables").model();
  QStringList texts;
  for (int row = 0; row < cells.rowCount(); ++row) texts << cells.index(row, index).data().toString();
  return texts.join(' ');
}

void clickHeading(const Desktop& desktop, int index) {
  const QHeaderView& header = *desktop.get<QTableView>("variables").horizontalHeader();
  QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionViewportPosition(index) + 30, 10});
}

void select(const Desktop& desktop, const QString& name, const QString& entry) {
  auto& box = desktop.get<QComboBox>(name);
  box.setCurrentText(entry);
  emit box.activated(box.currentIndex());
}

constexpr auto doses =
    "dose,y,day\nlow,10,2024-03-01\nhigh,,2023-12-31\nmid,9,2024-01-15\nlow,2.5,2024-02-01\n";

}  // namespace

class TablePageTest : public QObject {
  Q_OBJECT

private slots:
  void sortsAndFilters() {
    Desktop desktop;
    desktop.start({desktop.write("t.csv", doses)});
    EVENTUALLY(desktop.text("contents") == "4 rows × 3 columns");
    const QAbstractItemModelTester tester(desktop.get<QTableView>("variables").model());
    for (const char* order : {"2.5 9 10 missing", "10 9 2.5 missing", "10 missing 9 2.5"}) {
      clickHeading(desktop, 1);
      EVENTUALLY(column(desktop, 1) == order);
    }
    QCOMPARE(desktop.text("columnFacts"), "From 2.5 to 10\n1 missing value");
    for (const auto& [filter, left] : {std::pair{"y >= 9", "low mid"},
                                       {"Y = missing", "high"},
                                       {"dose != low & day < 2024-01-16", "high mid"},
                                       {"2.5", "low"},
                                       {"LO", "low low"}}) {
      desktop.fill("filterRows", filter);
      EVENTUALLY(column(desktop, 0) == left);
    }
    QCOMPARE(desktop.text("contents"), "2 of 4 rows × 3 columns");
    desktop.fill("filterRows", "age > 3");
    EVENTUALLY(desktop.text("contents") == "There is no column \"age\".");
  }

  void levelsReachTheModel() {
    Desktop desktop;
    const QString program = desktop.write("t.stan", "data { int J; array[4] int<lower=1, upper=J> dose; }");
    desktop.start({desktop.write("t.csv", doses)});
    EVENTUALLY(desktop.text("columnName") == "dose");
    desktop.get<QListWidget>("levels").setCurrentRow(0);
    desktop.click("levelDown");
    desktop.click("levelDown");
    clickHeading(desktop, 0);
    EVENTUALLY(column(desktop, 0) == "low low mid high");
    select(desktop, "reference", "mid");
    EVENTUALLY(column(desktop, 0) == "mid low low high");
    const auto labels = [&] {
      return run::loadInputs({program.toStdString(), {desktop.path("t.csv").toStdString()}}).labels.at("J");
    };
    QCOMPARE(labels(), (std::vector<std::string>{"mid", "low", "high"}));
    select(desktop, "columnType", "Ordered");
    EVENTUALLY(!desktop.shows("reference"));
    QCOMPARE(labels(), (std::vector<std::string>{"low", "mid", "high"}));
    desktop.click("resetColumn");
    EVENTUALLY(column(desktop, 0) == "high low low mid");
    QVERIFY(!isFile(desktop.path("t.csv.columns.json").toStdString()));
    QCOMPARE(desktop.read("t.csv"), doses);
  }

  void exportsTheChosenPartOfASummary() {
    Desktop desktop;
    desktop.start({CREDENCE_SOURCE_DIR "/tests/data/stored/export-1.nc"});
    EVENTUALLY(desktop.shows("summary") && desktop.get<QTableView>("summary").model()->rowCount() > 1);
    const QString second = desktop.get<QTableView>("summary").model()->index(1, 0).data().toString();
    desktop.pick("exportTrace", "Choose rows, columns and digits…");
    EVENTUALLY(desktop.shows("tableColumns") && desktop.get<QListWidget>("tableColumns").count() > 0);
    QAbstractItemModel* preview = desktop.get<QTableView>("tablePreview").model();
    const QAbstractItemModelTester tester(preview);
    const auto& columns = desktop.get<QListWidget>("tableColumns");
    for (int i = 1; i < columns.count(); ++i) columns.item(i)->setCheckState(Qt::Unchecked);
    select(desktop, "tableDigits", "5 decimals");
    desktop.click("noRows");
    preview->setData(preview->index(1, 0), Qt::Checked, Qt::CheckStateRole);
    const QString mean = preview->index(1, 1).data().toString();
    QCOMPARE(mean.section('.', 1).size(), 5);
    desktop.click("copyChosen");
    EVENTUALLY(QApplication::clipboard()->text() == "Quantity\tMean\n" + second + '\t' + mean + '\n');
    QVERIFY(QApplication::clipboard()->mimeData()->html().contains('>' + mean + "</td></tr>\n</table>"));
    // The columns and digits stay chosen.
    desktop.click("closeTable");
    desktop.pick("exportTrace", "Save as Markdown…", "table.md");
    EVENTUALLY(desktop.text("saved").startsWith("Saved"));
    QVERIFY(desktop.read("table.md").contains(" | " + mean.toUtf8() + " |\n"));
  }

  void asksWhichSheet() {
    Desktop desktop;
    const QString book = desktop.write(
        "m.xlsx", QByteArray::fromStdString(readBytes(CREDENCE_SOURCE_DIR "/tests/data/tables/book.xlsx")));
    desktop.start({book});
    EVENTUALLY(desktop.text("errors") == "Which table do you want?");
    desktop.click("Sites");
    EVENTUALLY(column(desktop, 1) == "7 8 9");
    select(desktop, "sheet", "Visits");
    EVENTUALLY(desktop.text("contents") == "4 rows × 6 columns");

    std::string settled;
    ui::settleSheet(desktop.get<ui::Banner>("errors"), book,
                    [&settled](const run::BoundFile& file) { settled = file.csv.sheet; });
    EVENTUALLY(desktop.text("errors") == "Which table do you want?");
    desktop.click("Sites");
    EVENTUALLY(settled == "Sites");

    desktop.start({desktop.write("m.stan", "data { vector[3] u; }")});
    EVENTUALLY(desktop.text("file 1 problem").contains("sheet"));
    desktop.click("file 1");
    select(desktop, "fileSheet", "Sites");
    EVENTUALLY(desktop.text("file 1 problem").isEmpty());
    QVERIFY(desktop.read("m.bindings.json").contains("\"sheet\": \"Sites\""));
  }
};

QTEST_MAIN(TablePageTest)
#include "table_page_test.moc"
