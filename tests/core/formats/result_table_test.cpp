#include <QTest>
#include <cmath>

#include "core/formats/tables/summary/summary_table.h"
#include "core/formats/tables/table_file.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_run.h"
#include "tests/support/table_text.h"

using namespace credence;
using namespace credence::formats;

namespace {

const stats::Summary summary{
    .rows = {{{.mean = 251.4051, .sd = 6.8246, .mcseMean = 0.15, .essBulk = 14408, .essCap = 14408},
              "b",
              {},
              "b[1]"},
             {{.mean = -0.00049, .sd = 0.2, .mcseMean = 0.0032, .essBulk = 3906.4}, "x", {}, "=<x>"}}};

ResultTable tableOf(TableStyle style) {
  if (style.columns.empty()) style.columns = {"mean", "sd", "ess_bulk"};
  return styled(summaryTable(summary, {{{"b[1]", "β₁₂ (m²)"}}}), style);
}

QString written(std::string_view format, const TableStyle& style = {}) {
  return QString::fromStdString(resultFormat(format).write(tableOf(style)));
}

}  // namespace

class ResultTableTest : public QObject {
  Q_OBJECT

private slots:
  void roundsToAPlace() {
    for (const auto& [value, decimals, text] : {std::tuple{-0.004, 2, "0.00"},
                                                {-0.0, 0, "0"},
                                                {-0.5, 0, "0"},
                                                {-0.006, 2, "-0.01"},
                                                {12345.6, -2, "12300"},
                                                {-40.0, -2, "0"},
                                                {1000000.126, 2, "1000000.13"},
                                                {2.517e-9, 11, "2.52e-09"},
                                                {-4e-12, 11, "0"},
                                                {8e-12, 11, "1e-11"},
                                                {1.23456789, 7, "1.2345679"},
                                                {1.234e20, -18, "1.23e+20"}})
      QCOMPARE(QString::fromStdString(formatRounded(value, decimals)), text);
  }

  void roundsToTheMonteCarloError() {
    QCOMPARE(QString::fromStdString(toTabbedText(tableOf({}))),
             "Quantity\tMean\tSD\tBulk ESS\nβ₁₂ (m²)\t251.4\t6.8\t14408+\n'=<x>\t0.000\t0.200\t3906\n");
  }

  void followsTheStyle() {
    QCOMPARE(written("csv"),
             "variable,mean,sd,ess_bulk\nb[1],251.4051,6.8246,14408\n'=<x>,-0.00049,0.2,3906.4\n");
    QCOMPARE(written("csv", {.columns = {"sd", "mean"}, .decimals = 2}),
             "variable,sd,mean\nb[1],6.82,251.41\n'=<x>,0.2,0\n");
    QCOMPARE(written("markdown", {.columns = {"mean"}, .digits = 2}),
             "| Quantity | Mean |\n| :-- | --: |\n| β₁₂ (m²) | 251 |\n| =\\<x\\> | -0.00049 |\n");
    QVERIFY(written("markdown").endsWith("as a higher estimate is unstable.\n"));
    QCOMPARE(styled(summaryTable(summary), {.hidden = {"sd", "gone"}}).columns.at(2).name, "q5");
    VERIFY_ERROR(tableOf({.columns = {"median"}}), "no column 'median'; it has variable, mean, sd, q5, q50");
  }

  void labelsStayText() {
    QVERIFY(
        written("latex").contains("\n$\\beta{}_{1}{}_{2}$ (m$^{2}$) & $251.4$ & $6.8$ & $14408{+}$ \\\\\n"));
    QVERIFY(written("html").contains("@\">=&lt;x&gt;</td>"));
    QVERIFY(written("html").contains("sdval=\"0.200\" sdnum=\"1033;1033;0.000\">0.200</td>"));
    const testing::ScratchRun scratch;
    const std::string book = scratch.write("t.xlsx", toXlsx(tableOf({})));
    QCOMPARE(testing::spell(readTableFile(book, TableFormat::Xlsx, "t")),
             "Quantity='β₁₂ (m²)'|'=<x>' Mean=251.4051|0 SD=6.8246|0.2 Bulk ESS=14408|3906.4");
  }
};

QTEST_APPLESS_MAIN(ResultTableTest)
#include "result_table_test.moc"
