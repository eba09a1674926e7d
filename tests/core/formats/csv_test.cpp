#include <fmt/core.h>

#include <QTest>
#include <random>

#include "core/base/numbers.h"
#include "core/formats/tables/csv/csv_reader.h"
#include "core/formats/tables/csv/csv_text.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_run.h"
#include "tests/support/table_text.h"

using namespace credence;
using namespace credence::formats;
using namespace std::string_literals;
using testing::spell;

namespace {

array::Table read(const QByteArray& bytes, const CsvOptions& options = {}) {
  const testing::ScratchRun scratch;
  return readCsv(scratch.write("t.csv", bytes.toStdString()), options);
}

QByteArray utf16(const QString& text) {
  return "\xFF\xFE" + QByteArray(reinterpret_cast<const char*>(text.utf16()), 2 * text.size());
}

}  // namespace

class CsvTest : public QObject {
  Q_OBJECT

private slots:
  void everyFormGivesTheSameTable_data() {
    QTest::addColumn<QByteArray>("bytes");
    const QByteArray clean = "site,y,n\nGenève,1234.5,3\nSt Louis,-0.25,1000\n";
    const auto add = [](const char* name, const QByteArray& bytes) { QTest::newRow(name) << bytes; };
    const auto with = [&clean](const char* from, const char* to) {
      return QByteArray(clean).replace(from, to);
    };
    add("clean", clean);
    add("no final line end", clean.chopped(1));
    add("byte-order mark", "\xEF\xBB\xBF" + clean);
    add("CRLF", with("\n", "\r\n"));
    add("CR", with("\n", "\r"));
    add("UTF-16 with tabs", utf16(with(",", "\t").replace("\n", "\r\n")));
    add("Windows-1252", with("è", "\xE8"));
    add("semicolons", with(",", ";"));
    add("decimal commas", with(",", ";").replace(".", ","));
    add("tabs and decimal commas", with(",", "\t").replace(".", ","));
    add("quoted decimal commas", "site,y,n\nGenève,\"1234,5\",3\nSt Louis,\"-0,25\",1000\n");
    add("bars", with(",", "|"));
    add("sep line", "sep=;\n" + with(",", ";"));
    add("all quoted", "\"site\",\"y\",\"n\"\n\"Genève\",\"1234.5\",\"3\"\n\"St Louis\",\"-0.25\",\"1000\"\n");
    add("aligned with spaces", "site        y  n\nGenève 1234.5  3 \n\"St Louis\" -0.25 1000\n");
    add("spaces around cells", with(",", " ,\u00A0"));
    add("blank rows", "\n" + with("\n", "\n\n,,\n \n"));
    add("delimiter after each row", with("\n", ",\n"));
    add("empty first column", "," + with("\n", "\n,"));
    add("title", "Survey of 2019\n" + clean);
    add("padded title", "Survey,,\nExported,2019-03-01,\n,,\n" + clean);
    add("comments", "# made by hand\n# a,b,c\n" + with("3\n", "3\n# checked\n"));
    add("NumPy's header", "# " + clean);
    add("thousands commas", "site,y,n\nGenève,\"1,234.5\",3\nSt Louis,-0.25,\"1,000.0\"\n");
    add("thousands points", "site;y;n\nGenève;1.234,5;3\nSt Louis;-0,25;1.000,0\n");
    add("thousands spaces", "site;y;n\nGenève;1\u202F234,5;3\nSt Louis;-0,25;1 000\n");
    add("minus sign", with("-", "\u2212"));
    add("exponents", "site,y,n\nGenève,1.2345E+03,3.0\nSt Louis,-2.5e-1,1e+03\n");
  }

  void everyFormGivesTheSameTable() {
    QFETCH(QByteArray, bytes);
    const array::Table table = read(bytes);
    QCOMPARE(spell(table), "site='Genève'|'St Louis' y=1234.5|-0.25 n=3|1000");
    QVERIFY2(table.notes.empty(), table.notes.empty() ? "" : table.notes.front().c_str());
  }

  void readsOtherTables_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("note");
    const auto add = [](const char* name, const char* bytes, const char* expected, const char* note = "") {
      QTest::newRow(name) << QByteArray(bytes) << QString(expected) << QString(note);
    };
    add("quotes", "a,b\n\"x,\"\"y\"\"\nz\",1\n\"Big\" Lake,2\n", "a='x,\"y\"\nz'|'\"Big\" Lake' b=1|2");
    add("missing", "a,b,c\n1,NA,None\n,2,x\n.,#N/A,\n", "a=1|_|_ b=_|2|_ c='None'|'x'|_");
    add("non-finite", "a,b\nnan,-Inf\n1,inf\n", "a=NaN|1 b=-Inf|Inf");
    add("one column", "y\n1.5\n2\n", "y=1.5|2");
    add("one column of decimal commas", "y\n1,5\n2,25\n", "y=1.5|2.25");
    add("one column with a title", "Doses, by hand\ny\n1\n2\n", "y=1|2");
    add("one column of names", "site\nSt Louis\nNew York\n", "site='St Louis'|'New York'");
    add("one column with a gap", "y\n1\n\n2\n\"\"\n", "y=1|2|_", "1 blank row was left out");
    add("two columns that look like thousands", "age weight\n25 150\n30 160\n", "age=25|30 weight=150|160",
        "taken to part columns");
    add("thousands under two words", "Annual income\n25 000\n31 500\n", "Annual income=25000|31500");
    add("decimals under two words", "Preis (EUR)\n1 234,5\n2 100,75\n", "Preis (EUR)=1234.5|2100.75");
    add("thousands under a quoted name", "\"age weight\"\n25 150\n", "age weight=25150");
    add("two columns that look like decimals", "\"h, cm\",n\n170,3\n180,4\n", "h, cm=170|180 n=3|4");
    add("title with commas", "Sites, doses\na,b\n1,2\n", "a=1 b=2", "starts in row 2");
    add("wide title above a blank row", "x,y\n\na,b\n1,2\n", "a=1 b=2", "starts in row 3");
    add("spaced header over a gap", "name, y\nAnn,NA\nBob,2\n", "name='Ann'|'Bob' y=_|2");
    add("spaced header over another gap", "name, y\nAnn,N/A\nBob,2\n", "name='Ann'|'Bob' y=_|2");
    add("title over a gap", "Survey, second wave\nname,y\nAnn,NA\nBob,2\n", "name='Ann'|'Bob' y=_|2",
        "starts in row 2");
    add("NA as a name", "Source:,WHO,x\n\nyear,NA,EU\n2001,1,2\n", "year=2001 NA=1 EU=2", "starts in row 3");
    add("a comment in capitals", "x,y\n1,2\n#NVT restart\n3,4\n", "x=1|3 y=2|4");
    add("blank row over a gap", "name,y\n\nAnn,NA\nBob,2\n", "name='Ann'|'Bob' y=_|2");
    add("spaced header over text", "a, b\np,x\nq,y\n", "a='p'|'q' b='x'|'y'");
    add("only a header", "a,b\n", "a= b=");
    add("pandas' index", ",a\n0,5\n1,6\n", "V1=0|1 a=5|6");
    add("R's row names", "\"a\" \"b\"\n\"1\" 5 7\n\"2\" 6 8\n", "V1=1|2 a=5|6 b=7|8");
    add("short header", "a\tb\nx\t5\t7\ny\t6\t8\n", "V1='x'|'y' a=5|6 b=7|8", "one name short");
    add("no header", "1.5,2\n3,4\n", "V1=1.5|3 V2=2|4", "read as data");
    add("years as names", "site,2019,2020\nx,3,1\n", "site='x' 2019=3 2020=1");
    add("facts above", "Author:,Ann\nRows:,2\n\na,b\n1,2\n3,4\n", "a=1|3 b=2|4", "starts in row 4");
    add("a fact as wide as the table", "Year,2024\na,b\n1,2\n3,4\n", "a=1|3 b=2|4", "starts in row 2");
    add("text row in a table with no header", "x,1\ny,oops\nz,3\n", "V1='x'|'y'|'z' V2=1|'oops'|3",
        "read as data");
    add("text row inside", "a,b\nx,1\ny,oops\nz,3\n", "a='x'|'y'|'z' b=1|'oops'|3");
    add("units row", "a,b\nkg,cm\n1,2\n", "a='kg'|1 b='cm'|2");
    add("total", "a,b\nx,1\ny,2\nTotal,3\n", "a='x'|'y' b=1|2", "row 4 (\"Total\") summarises");
    add("mean and sd", "id,y\n1,1\n2,2\n3,6\nMean,3\nSD,2.65\n", "id=1|2|3 y=1|2|6", "rows 5 (\"Mean\"), 6");
    add("subtotals", "g,y\na,1\na,2\na Total,3\nb,4\nb Total,4\nGrand Total,7\n", "g='a'|'a'|'b' y=1|2|4",
        "rows 4");
    add("labels like captions", "g,r,y\nND,good,1\nSD,average,3\nTN,average,9\n",
        "g='ND'|'SD'|'TN' r='good'|'average'|'average' y=1|3|9");
    add("nothing but statistics", "g,y\nmean,1\nmedian,3\n", "g='mean'|'median' y=1|3");
    add("a list beside decimals", "y,picked\n1.234,\"1,2\"\n2.500,\"2,3\"\n", "y=1.234|2.5 picked=1.2|2.3");
    add("dates beside decimals", "d;y\n01.03;1,234\n13.03;2,500\n", "d=1.03|13.03 y=1.234|2.5");
    add("rounded by a program", "a,b\n1.234,1\n2,1\n", "a=1.234|2 b=1|1");
    add("footer", "a,b\n1,2\n3,4\n,\nSource: a survey,\n", "a=1|3 b=2|4", "Source: a survey");
    add("last row incomplete", "a,b\nx,1\ny,\n", "a='x'|'y' b=1|_");
    add("three decimals", "a\tb\n1.234\t5\n", "a=1.234 b=5");
    add("three decimals after commas", "a;b\n1,234;5\n", "a=1.234 b=5");
    add("marks that disagree", "a,b\n1.5,1\n\"2,5\",2\n", "a=1.5|'2,5' b=1|2");
    add("not numbers", "a;b;c\n01.02.2024;12%;$3\n1.2.3;(4);5-\n",
        "a='01.02.2024'|'1.2.3' b='12%'|'(4)' c='$3'|'5-'");
  }

  void readsOtherTables() {
    QFETCH(QByteArray, bytes);
    QFETCH(QString, expected);
    QFETCH(QString, note);
    const array::Table table = read(bytes);
    QCOMPARE(spell(table) + table.doubt.c_str(), expected);
    QCOMPARE(table.notes.size(), note.isEmpty() ? 0U : 1U);
    QVERIFY(note.isEmpty() || QString::fromStdString(table.notes.front()).contains(note));
  }

  void doubtsRowsThatMayBeSummaries() {
    for (const auto& [bytes, rows] : std::initializer_list<std::pair<const char*, std::size_t>>{
             {"g,y\na,1\nb,2\nc,4\n,\n,7\n", 3},
             {"x,y\n1,1\n2,2\n3,4\n\n2,2.33\n", 3},
             {"y\n3\n1\n4\n1\n5\n14\n", 5},
             {"id,y\n1,1\n2,2\n3,6\n,9\n", 3},
             {"id,y\n1,1\n2,2\n3,6\nRazem,9\n", 3},
             {"g,y\nUS,15\na,1\nb,2\nc,3\nd,4\ne,5\n", 5},
             {"g,y,rate\na,1,0.1\nb,2,0.5\nc,4,0.2\n,7,0.206\n", 3},
             {"g,y\nAll ages,3\na,1\nb,5\n", 2},
             {"g,y\na,1\nb,2\nc,4\nAverage,2\n", 3},
             {"g,y\nShell,1\nBP,2\nTotal,9\n", 2},
             {"g,y\na,1\nb,2\nc,7\nMin,1\nMax,7\n", 3},
             {"g,y\na,1\na,3\nAverage,2\nb,5\nb,7\nAverage,6\n", 4}}) {
      QVERIFY2(read(bytes).doubt.find("may summarise") != std::string::npos, bytes);
      QCOMPARE(read(bytes, {.summaryRows = SummaryRows::LeaveOut}).rowCount(), rows);
      const array::Table kept = read(bytes, {.summaryRows = SummaryRows::Keep});
      QVERIFY(kept.doubt.empty() && kept.rowCount() > rows);
    }
  }

  void aSpreadsheetsErrorIsNoComment() {
    for (const char* error : {"#N/A", "#DIV/0!", "#SPILL!", "#NAME?"})
      VERIFY_ERROR(read(QByteArray("a,b,c\n1,2,3\n") + error + ",5\n3,4,5\n"), "row 3");
  }

  void saysWhenANumberHasTwoReadings() {
    for (const char* bytes :
         {"a;b\n7;1\n1.234;2\n", "a\tb\n7\t1\n1,234\t2\n", "a,b\n7,1\n\"1,234\",2\n",
          "a\tb\n987\t1.5\n1.234\t2\n", "a;b\n987;1\n1,000;2\n", "a,b\n987,1\n12.000,2\n"}) {
      const array::Table table = read(bytes);
      QVERIFY(table.columns[0].problem.find("row 3, column \"a\"") != std::string::npos);
      QVERIFY(table.columns[1].problem.empty());
    }
    QCOMPARE(spell(read("a;b\n1.234;2\n", {.decimalMark = '.'})), "a=1.234 b=2");
    QCOMPARE(spell(read("a;b\n1.234;2\n", {.decimalMark = ','})), "a=1234 b=2");
  }

  void takesAHeaderRowAndMissingValues() {
    QCOMPARE(spell(read("x,y\n0,1\nNA,-999\nEU,4\n", {.headerRow = 2, .missing = {"-999"}})),
             "0='NA'|'EU' 1=_|4");
  }

  void keepsTheSpellingOfCodes() {
    const array::Column codes = read("id\n007\n12\n12345678901234567891\n").columns[0];
    QVERIFY(codes.holdsCodes && codes.numbers[0] == 7);
    QCOMPARE(codes.text(0) + codes.text(1) + codes.text(2), "0071212345678901234567891"s);
    for (const char* cell : {"1.10", "9007199254740991", "9007199254740992"})
      QCOMPARE(read(QByteArray("id\n007\n") + cell).columns[0].text(1), std::string(cell));
    QCOMPARE(read("id,y\n007,1\nA2,2\n").columns[0].text(0), "007"s);
  }

  void refusesWhatIsNoTable() {
    VERIFY_ERROR(read(" \n"), "the file is empty");
    VERIFY_ERROR(read("a,b\n1,2\n\n3,4,5\n6,7\n"), "row 4 has 3 cells, but the header has 2");
    VERIFY_ERROR(read("a,b\n1,5,2,5\n3,5,4,5\n"), "a decimal comma too");
    VERIFY_ERROR(read("a,b\n1,5,2\n3,5,4\n"), "row 2 has 3 cells");
    VERIFY_ERROR(read("a,b,c\n1,2,3\n4,5\n"), "row 3 has 2 cells");
    for (const char* rows :
         {"1,2,3\n#3,4\n5,6,7\n", "1,2,3\n#a,b\n5,6,7\n", "1,2,3\n\n#3,4\n", "1,2,3\n#3\n5,6,7\n"})
      VERIFY_ERROR(read(QByteArray("a,b,c\n") + rows), "if it is a comment, put a space after the #");
    VERIFY_ERROR(read("a,b\n\"x,1\ny,2\n\"z\",3\n"), "row 2 has a quote that is not closed");
    VERIFY_ERROR(read("PK\3\4....xl/workbook.xml"), "the zip file is cut short or damaged");
    VERIFY_ERROR(read("\xD0\xCF\x11\xE0"),
                 "an old Excel workbook, or one with a password, which Credence does not");
    VERIFY_ERROR(read("PAR1\x15\x04"), "pandas.read_parquet");
  }

  void readsLongFilesExactly() {
    std::mt19937_64 random(1);
    for (const bool brokenLines : {false, true}) {
      std::string text = "x,g,y\n";
      std::vector<double> exact;
      std::vector<std::string> rounded;
      for (std::size_t row = 0; row < 70000; ++row) {
        exact.push_back(std::normal_distribution()(random) *
                        std::pow(10.0, static_cast<double>(row % 41) - 20));
        rounded.push_back(fmt::format("{:.{}f}", std::normal_distribution(0.0, 100.0)(random), row % 17));
        text += fmt::format("{},\"g{}{}\",{}\n{}", exact.back(), brokenLines ? "\n1,2,3\n" : "", row / 1000,
                            rounded.back(), row % 5000 == 0 ? "\n" : "");
      }
      const array::Table table = parseCsv(text, "long.csv");
      QCOMPARE(table.columns[0].numbers, exact);
      QCOMPARE(table.rowNumbers.back(), 70000U + 1 + 14);
      for (std::size_t row = 0; row < exact.size(); ++row) {
        QCOMPARE(table.columns[1].codes[row], row / 1000 + 1);
        QVERIFY(table.columns[2].numbers[row] == parseDouble(rounded[row]));
      }
      VERIFY_ERROR(parseCsv(text + "1,2\n", "long.csv"), "row 70016 has 2 cells");
    }
  }

  void writtenTextStaysText() {
    QCOMPARE(csvText("theta[1,2]"), "\"theta[1,2]\""s);
    QCOMPARE(csvText("=SUM(A1)"), "'=SUM(A1)"s);
    QCOMPARE(csvText("-1"), "-1"s);
    for (const std::string text : {"=1+1", "'=1", "@x", "-a", "a\"b", "a\nb", "a;b", "#1 x", "it's", "é"}) {
      const array::Table table = parseCsv("n," + csvText(text) + "\n1," + csvText(text) + "\n", "t.csv");
      QCOMPARE(table.columns.at(1).name, text);
      QCOMPARE(table.columns.at(1).text(0), text);
    }
  }
};

QTEST_APPLESS_MAIN(CsvTest)
#include "csv_test.moc"
