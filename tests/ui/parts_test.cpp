// Item models and workers, without a main window.

#include <QAbstractItemModelTester>
#include <QSemaphore>
#include <QTest>
#include <QTextDocument>
#include <QThreadPool>
#include <cmath>
#include <random>

#include "core/base/error.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/item_list.h"
#include "ui/common/text.h"
#include "ui/trace/summary_model.h"

using namespace credence;

namespace {

enum Column : std::uint8_t { Label, Mean, Sd, BulkEss = 7, TailEss, RHat };

stats::SummaryRow makeRow(const std::string& label, const stats::Estimates& estimates) {
  return {estimates, label.substr(0, label.find('[')), {}, label, 0};
}

std::shared_ptr<const stats::Summary> summaryOf(std::vector<stats::SummaryRow> rows) {
  return std::make_shared<const stats::Summary>(
      stats::Summary{.chains = 4, .draws = 100, .rows = std::move(rows)});
}

QStringList labelsOf(const QAbstractItemModel& model) {
  QStringList labels;
  for (int row = 0; row < model.rowCount(); ++row) labels << model.index(row, 0).data().toString();
  return labels;
}

}  // namespace

class PartsTest : public QObject {
  Q_OBJECT

private slots:
  void init() { QLocale::setDefault(QLocale(QLocale::English, QLocale::UnitedKingdom)); }

  void aListFollowsAnyChangeOfItems() {
    ui::ItemListModel model;
    const QAbstractItemModelTester tester(&model);
    std::seed_seq seed{1};
    std::mt19937 random(seed);
    for (int round = 0; round < 200; ++round) {
      std::vector<ui::Item> items;
      QStringList expected;
      for (const char* key : {"", "a", "b", "", "c", "d"}) {
        if (random() % 3 == 0) continue;
        expected << key + QString::number(random() % 2);
        items.push_back({.key = key, .title = expected.last()});
      }
      model.setItems(items);
      QCOMPARE(labelsOf(model), expected);
    }
  }

  void aListKeepsItsSelectionWhenLinesAreAdded() {
    ui::ItemList list("list", {});
    list.setItems({{.key = "a"}, {.key = "c"}});
    list.select("c");
    list.setItems({{.key = "a"}, {.key = "b"}, {.key = "c", .detail = "new"}});
    QCOMPARE(list.selectedKeys(), QStringList{"c"});
  }

  void theSummarySortsFiltersAndTracksItsRows() {
    ui::SummaryModel model;
    const QAbstractItemModelTester tester(&model);
    model.setSummary(
        summaryOf({makeRow("b[2]", {.mean = 10}), makeRow("b[10]", {}), makeRow("a", {.mean = 9})}));
    model.sort(Mean, Qt::AscendingOrder);
    QCOMPARE(labelsOf(model), (QStringList{"a", "b[2]", "b[10]"}));
    model.sort(Mean, Qt::DescendingOrder);
    QCOMPARE(labelsOf(model), (QStringList{"b[2]", "a", "b[10]"}));

    const QPersistentModelIndex selected = model.index(1, 0);
    model.setSummary(
        summaryOf({makeRow("b[2]", {.mean = 1}), makeRow("b[10]", {.mean = 2}), makeRow("a", {.mean = 3})}));
    QCOMPARE(labelsOf(model), (QStringList{"a", "b[10]", "b[2]"}));
    QCOMPARE(selected.data().toString(), "a");

    model.sort(Label, Qt::AscendingOrder);
    model.setFilter({"", {"b"}});
    QCOMPARE(labelsOf(model), (QStringList{"b[2]", "b[10]"}));
    model.setFilter({"B[1", {}});
    QCOMPARE(labelsOf(model), QStringList{"b[10]"});
    model.setSummary(nullptr);
    QCOMPARE(model.rowCount(), 0);
  }

  void doubtfulFiguresAreMarkedAndExplained() {
    ui::SummaryModel model;
    model.setSummary(summaryOf({makeRow("good", {.mean = 0, .essBulk = 400, .essTail = 400, .rHat = 1.01}),
                                makeRow("bad", {.essBulk = 399, .essTail = 399, .rHat = 1.011}),
                                makeRow("constant", {.mean = 1, .sd = 0})}));
    for (const int column : {Mean, BulkEss, TailEss, RHat}) {
      for (int row = 0; row < 3; ++row)
        QCOMPARE(model.index(row, column).data(ui::SummaryModel::doubtfulRole).toBool(), row == 1);
    }
    QVERIFY(model.index(1, BulkEss).data(Qt::ToolTipRole).toString().contains("Below 400"));
  }

  void figuresShowTheirSpreadInTheUsersLocale() {
    ui::SummaryModel model;
    model.setSummary(summaryOf({makeRow("far", {.mean = 1000.12346, .sd = 0.0123}),
                                makeRow("tiny", {.mean = -1.234e-9, .sd = 1e-9}),
                                makeRow("near zero", {.mean = 2.8e-5, .sd = 0.027})}));
    QCOMPARE(model.index(0, Mean).data().toString(), "1,000.1235");
    QCOMPARE(model.index(1, Mean).data().toString(), "-1.23e-09");
    QCOMPARE(model.index(2, Mean).data().toString(), "0.0000");
    QLocale::setDefault(QLocale(QLocale::German));
    QCOMPARE(model.index(0, Sd).data().toString(), "0,0123");
    QCOMPARE(ui::withLocalDecimals("Above 1.01 for a[0.5, 1.5] (1.782) and b.1.2. See 3."),
             "Above 1,01 for a[0.5, 1.5] (1,782) and b.1.2. See 3.");
  }

  void aUsersTextStaysTextInAToolTip() {
    ui::SummaryModel model;
    model.setSummary(summaryOf({makeRow("a[<b>R&amp;D</b>]", {})}));
    QTextDocument toolTip;
    toolTip.setHtml(model.index(0, Label).data(Qt::ToolTipRole).toString());
    QCOMPARE(toolTip.toPlainText(), "a[<b>R&amp;D</b>]");
  }

  void aWorkerDeliversOnlyItsNewestJob() {
    QStringList delivered;
    QSemaphore release;
    const auto record = [&delivered](const QString& text) { delivered << text; };
    const auto held = [&release](const std::stop_token& /*stop*/) {
      release.acquire();
      return QString("held");
    };
    ui::Worker worker;
    worker.start(held, record, record);
    worker.start([](const std::stop_token& /*stop*/) { return QString("passed over"); }, record, record);
    worker.start([](const std::stop_token& /*stop*/) -> QString { throw Error("newest"); }, record, record);
    ui::Worker().start(held, record, record);
    release.release(2);
    EVENTUALLY(!worker.isBusy());
    QThreadPool::globalInstance()->waitForDone();
    QCoreApplication::processEvents();
    QCOMPARE(delivered, QStringList{"newest"});
  }
};

QTEST_MAIN(PartsTest)
#include "parts_test.moc"
