#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QScrollBar>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTreeWidget>
#include <cstring>

#include "core/base/files.h"
#include "core/formats/convert/conversion.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/plots/plot_panel.h"

namespace credence::testing {
namespace {

using Doubles = std::vector<double>;

array::DatasetPtr doubles(array::Shape shape, const Doubles& values, array::DatasetInfo info = {}) {
  array::Array stored(array::DType::Float64, std::move(shape));
  std::memcpy(stored.bytes().data(), values.data(), stored.bytes().size());
  return array::inMemory(std::move(stored), std::move(info));
}

QString writeSurvey(const Desktop& desktop) {
  QString path = desktop.path("survey.v2.h5");
  const auto writer = formats::createContainer(ui::toPath(path), formats::ArrayFormat::Hdf5);
  array::DatasetInfo info;
  info.attributes.set("unit", "<b>m</b>");
  writer->addDataset("field/depth", *doubles({4, 2}, {2, 4, 4, 4, 5, 5, 7, 9}, info), {}, {});
  writer->addDataset("field/site", *array::inMemory({"north", "=A1"}, {2}), {}, {});
  writer->addDataset("flat", *doubles({2}, {1, 1}), {}, {});
  writer->commit();
  return path;
}

/// Stores no chunk, so any size costs nothing.
QString writeVast(Desktop& desktop) {
  createFolder(ui::toPath(desktop.path("vast.zarr")));
  desktop.write("vast.zarr/.zarray",
                R"({"zarr_format": 2, "dtype": "<i2", "order": "C", "fill_value": 7, "compressor": null,
      "shape": [50000000000, 100000], "chunks": [1, 2]})");
  desktop.write("vast.zarr/49999999999.49999", QByteArray("\1\0\2\0", 4));
  return desktop.path("vast.zarr");
}

QString cell(const Desktop& desktop, int row, int column) {
  return desktop.shows("values")
             ? desktop.get<QTableView>("values").model()->index(row, column).data().toString()
             : "";
}

QTreeWidgetItem* itemCalled(const Desktop& desktop, const char* tree, const QString& name) {
  return desktop.get<QTreeWidget>(tree).findItems(name, Qt::MatchRecursive).value(0);
}

const Doubles* firstSeries(const Desktop& desktop) {
  const ui::Sheet& sheet = desktop.get<ui::PlotPanel>().sheet();
  return sheet.figures.empty() || sheet.figures[0].series.empty() ? nullptr : &sheet.figures[0].series[0].y;
}

}  // namespace

class ArrayPageTest : public QObject {
  Q_OBJECT

private slots:
  void showsContentsValuesAndPlots() {
    Desktop desktop;
    desktop.start({writeSurvey(desktop)});
    EVENTUALLY(cell(desktop, 3, 1) == "9.0");
    const QAbstractItemModelTester tester(desktop.get<QTableView>("values").model());
    QCOMPARE(itemCalled(desktop, "details", "unit")->text(1), "<b>m</b>");

    desktop.get<QTabBar>("views").setCurrentIndex(1);
    EVENTUALLY(firstSeries(desktop) != nullptr);
    QCOMPARE(*firstSeries(desktop), (Doubles{2, 4, 5, 7}));
    desktop.get<QTabBar>("views").setCurrentIndex(2);
    EVENTUALLY(firstSeries(desktop) != nullptr);
    QCOMPARE(*firstSeries(desktop), (Doubles{1, 0, 3, 0, 2, 0, 0, 1, 0, 1}));
    desktop.get<QTabBar>("views").setCurrentIndex(3);
    desktop.fill("slice", "2:");
    const ui::PlotPanel& plots = desktop.get<ui::PlotPanel>();
    EVENTUALLY(!plots.sheet().figures.empty() && plots.sheet().figures[0].title == "depth[2:]");
    QCOMPARE(plots.sheet().figures[0].heatMap->values, (Doubles{5, 5, 7, 9}));

    desktop.get<QTabBar>("views").setCurrentIndex(0);
    desktop.fill("slice", "9");
    EVENTUALLY(desktop.text("message").contains("that axis has 4 positions"));
    desktop.fill("slice", ":");
    desktop.get<QTreeWidget>("contents").setCurrentItem(itemCalled(desktop, "contents", "site"));
    EVENTUALLY(cell(desktop, 1, 0) == "=A1");
  }

  void previewsThenConverts() {
    Desktop desktop;
    desktop.start({writeSurvey(desktop)});
    EVENTUALLY(cell(desktop, 0, 0) == "2.0");
    desktop.get<QComboBox>("normalize").setCurrentIndex(1);
    EVENTUALLY(cell(desktop, 0, 0) == "-1.5");
    QVERIFY(desktop.text("summary").contains("mean 5"));
    QCOMPARE(desktop.get<QLineEdit>("destination").text(), "survey.v2.zarr");
    desktop.fill("chunks", "3, 1");
    desktop.click("convert");
    EVENTUALLY(desktop.text("outcome").contains("Saved 1 array"));
    const auto open = [&] {
      return formats::openContainer(ui::toPath(desktop.path("survey.v2.zarr")))->dataset("");
    };
    QCOMPARE(open()->readAll().toDoubles(), (Doubles{-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2}));
    QCOMPARE(open()->info().chunks, (array::Shape{3, 1}));

    desktop.get<QComboBox>("normalize").setCurrentIndex(0);
    desktop.click("convert");
    EVENTUALLY(desktop.text("outcome").contains("exists"));
    QCOMPARE(open()->readAll().toDoubles().front(), -1.5);
    // The question was about one file, whatever is typed afterwards.
    desktop.fill("destination", desktop.write("other.zarr", "mine"));
    desktop.click("Replace");
    EVENTUALLY(desktop.text("outcome").contains("Saved"));
    QCOMPARE(open()->readAll().toDoubles().front(), 2.0);
    QCOMPARE(desktop.read("other.zarr"), "mine");
    desktop.fill("destination", desktop.path("survey.v2.zarr"));

    auto& tree = desktop.get<QTreeWidget>("contents");
    tree.setCurrentItem(itemCalled(desktop, "contents", "flat"));
    itemCalled(desktop, "contents", "site")->setSelected(true);
    desktop.get<QComboBox>("format").setCurrentText("CSV");
    desktop.click("convert");
    EVENTUALLY(desktop.text("outcome").contains("Saved 2 arrays"));
    QVERIFY(desktop.read("survey.v2.csv").startsWith("field/site,flat\nnorth,1.0\n"));
    desktop.get<QComboBox>("normalize").setCurrentIndex(1);
    EVENTUALLY(desktop.text("message").contains("it is constant"));
  }

  void scrollsThroughAnySize() {
    Desktop desktop;
    desktop.start({writeVast(desktop)});
    EVENTUALLY(cell(desktop, 0, 0) == "7");
    auto& view = desktop.get<QTableView>("values");
    const QAbstractItemModelTester tester(view.model());
    QTest::keyClick(&view, Qt::Key_End, Qt::ControlModifier);
    EVENTUALLY(view.currentIndex().data() == "2");
    QTest::keyClick(&view, Qt::Key_Left, Qt::ShiftModifier);
    QTest::keyClick(&view, Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QApplication::clipboard()->text(), "1\t2");

    const auto currentRow = [&] {
      return view.model()->headerData(view.currentIndex().row(), Qt::Vertical).toString();
    };
    desktop.fill("goTo", "12345678901, 5");
    QTest::keyClick(&desktop.get<QLineEdit>("goTo"), Qt::Key_Return);
    QCOMPARE(currentRow(), "12345678901");
    QTest::keyClick(&view, Qt::Key_Up);
    QCOMPARE(currentRow(), "12345678900");
    auto& bar = desktop.get<QScrollBar>("rows");
    bar.setValue(bar.maximum());
    QCOMPARE(view.model()->headerData(view.model()->rowCount() - 1, Qt::Vertical), "49999999999");
  }

  void cancelsLongWorkAndLeavesNothing() {
    Desktop desktop;
    desktop.start({writeVast(desktop)});
    EVENTUALLY(cell(desktop, 0, 0) == "7");
    desktop.get<QTabBar>("views").setCurrentIndex(2);
    EVENTUALLY(desktop.shows("reading"));
    desktop.click("cancel");
    QVERIFY(desktop.text("message").contains("Cancelled"));

    const auto folder = ui::toPath(desktop.path("out"));
    createFolder(folder);
    desktop.fill("destination", "out/vast.csv");
    desktop.click("convert");
    EVENTUALLY(desktop.shows("converting") && !listFolder(folder).empty());
    desktop.click("cancel");
    EVENTUALLY(listFolder(folder).empty());
  }

  void viewsATraceAsArrays() {
    Desktop desktop;
    desktop.start({desktop.write("draws.csv",
                                 ".chain,.iteration,mu\n1,1,0.5\n1,2,1.5\n2,1,2.5\n2,2,3.14159265358979\n")});
    desktop.choose("View as Arrays");
    EVENTUALLY(cell(desktop, 1, 0) == "2.5");
    QCOMPARE(cell(desktop, 1, 1), "3.14159");
    auto& view = desktop.get<QTableView>("values");
    view.setCurrentIndex(view.model()->index(1, 1));
    QTest::keySequence(&view, QKeySequence::Copy);
    QCOMPARE(QApplication::clipboard()->text(), "3.14159265358979");
    desktop.choose("Previous Tab");
    desktop.choose("View as Arrays");
    QCOMPARE(desktop.tabs().size(), 2);
    EVENTUALLY(cell(desktop, 1, 0) == "2.5");
  }

  void saysWhyAFileCannotBeRead() {
    Desktop desktop;
    desktop.start({desktop.write("cut.npy", "\x93NUMPY\1")});
    EVENTUALLY(desktop.text("errors").contains("cut short"));
  }
};

}  // namespace credence::testing

QTEST_MAIN(credence::testing::ArrayPageTest)
#include "array_page_test.moc"
