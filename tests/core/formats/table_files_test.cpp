#include <fmt/format.h>

#include <QTest>

#include "core/array/column_type.h"
#include "core/base/files.h"
#include "core/formats/arrays/storage/zip.h"
#include "core/formats/convert/sources.h"
#include "core/run/inputs.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_run.h"
#include "tests/support/table_text.h"

using namespace credence;
using array::ColumnType;
using testing::spell;
using Texts = std::vector<std::string>;
namespace fs = std::filesystem;

namespace {

/// Written by record.R in that folder.
fs::path sample(const QString& name) {
  return CREDENCE_SOURCE_DIR "/tests/data/tables/" + name.toStdString();
}

array::Table read(const fs::path& path, const formats::CsvOptions& options = {}) {
  return *run::openDataFile({path, options}, {}, "t")->table;
}

/// The columns that do not hold numbers: `dose:low<high arm:b,a day:date`.
QString types(const array::Table& table) {
  Texts parts;
  for (const array::Column& column : table.columns) {
    const ColumnType type = array::typeOf(column);
    const Texts levels = type == ColumnType::Date ? Texts{"date"} : array::factorOf(column).levels;
    if (type != ColumnType::Number)
      parts.push_back(
          fmt::format("{}:{}", column.name, fmt::join(levels, type == ColumnType::Ordered ? "<" : ",")));
  }
  return QString::fromStdString(fmt::to_string(fmt::join(parts, " ")));
}

std::string text(const std::string& content) {
  return "<c t='inlineStr'><is><t>" + content + "</t></is></c>";
}

}  // namespace

class TableFilesTest : public QObject {
  Q_OBJECT

  testing::ScratchRun scratch_;

  fs::path zip(const std::map<std::string, std::string>& parts) {
    fs::path path = scratch_.path("made");
    removePath(path);
    std::vector<formats::ZipInput> inputs;
    for (const auto& [name, content] : parts)
      inputs.push_back({name, scratch_.write(std::to_string(inputs.size()), content), 1});
    formats::packZip(path, inputs, {});
    return path;
  }

  /// A column `x` of these cells. Style 1 is a date, 2 a duration and 3 a number with a unit.
  fs::path xlsx(const Texts& cells, const std::string& settings = "") {
    std::string rows = "<row>" + text("x") + "</row>";
    for (const std::string& cell : cells) rows += "<row>" + cell + "</row>";
    return zip(
        {{"xl/workbook.xml", "<workbook>" + settings + "<sheet name='S' r:id='a'/></workbook>"},
         {"xl/_rels/workbook.xml.rels",
          "<R><Relationship Id='a' Target='/s.xml'/><Relationship Type='a/styles' Target='f.xml'/></R>"},
         {"xl/f.xml",
          "<s><numFmts><numFmt numFmtId='164' formatCode='[Red]0.0&quot; days&quot;'/></numFmts><cellXfs>"
          "<xf/><xf numFmtId='14'/><xf numFmtId='46'/><xf numFmtId='164'/></cellXfs></s>"},
         {"s.xml", "<x:worksheet><x:sheetData>" + rows + "</x:sheetData></x:worksheet>"}});
  }

  QString bind(const std::string& program, const fs::path& file, const Texts& sheets = {}) {
    run::Bindings choices{.dropIncompleteRows = true};
    if (sheets.size() == 2) choices.variables["site"].indices = true;
    const run::Inputs inputs = run::loadInputs(
        {.program = scratch_.write("m.stan", program), .data = {file}, .choices = choices, .sheets = sheets});
    Texts parts;
    for (const run::BoundVariable& variable : inputs.variables) {
      if (!variable.problem.empty()) return QString::fromStdString(variable.problem);
      parts.push_back(
          fmt::format("{}={}", variable.name, fmt::join(inputs.data.at(variable.name).values, ",")));
    }
    for (const auto& [size, labels] : inputs.labels)
      parts.push_back(fmt::format("{}:{}", size, fmt::join(labels, ",")));
    return QString::fromStdString(fmt::to_string(fmt::join(parts, " ")));
  }

private slots:
  void keepsWhatTheFileStores_data() {
    for (const char* name : {"file", "sheet", "cells", "kinds"}) QTest::addColumn<QString>(name);
    const auto add = [](const QStringList& files, const char* sheet, const QString& cells,
                        const char* kinds) {
      for (const QString& file : files)
        QTest::addRow("%s %s", qPrintable(file), sheet) << file << sheet << cells << kinds;
    };
    const QString at = " at='2024-03-01 14:30:00'|_|'1969-12-31 23:59:59'|'2000-01-01'";
    const QString days = " day='2024-02-29'|'1950-01-01'|_|'1970-01-01'" + at;
    add({"trial.rds", "trial-2.rds", "two.RData"}, "trial",
        "y=0.30000000000000004|-1.234|_|1000000 n=1|2|3|4 site='Genève'|'St Louis'|_|'Genève' "
        "dose='high'|'low'|'high'|_ arm='b'|'a'|'a'|'b' ok='TRUE'|'FALSE'|_|'TRUE' "
        "day='2024-02-29'|'1899-12-31'|_|'1970-01-01'" +
            at,
        "site:Genève,St Louis dose:low<high arm:b,a ok:FALSE,TRUE day:date at:date");
    add({"two.RData"}, "odd",
        "row.names='Ann'|'Bob' text=1.5|2.5 group=10|2 sorted=1|2.5 day='2024-02-29'|'1970-01-01' "
        "id=9.007199254740992e+15|_ latin='é'|'ü' m.a=1|2 m.b=3|4",
        "row.names:Ann,Bob text:1.5,2.5 group:2,10 day:date latin:é,ü");
    const QString survey = "often=3|1|_|3 age=30|_|99|41.5 sex='male'|'female'|_|'female'" + days;
    add({"survey.sav", "survey.rds", "survey.dta", "survey-10.dta"}, "", survey,
        "often:never,often sex:female,male day:date at:date");
    add({"survey.sas7bdat", "survey.xpt"}, "", survey, "sex:female,male day:date at:date");
    add({"book.xlsx", "book.ods"}, "Visits",
        "site='St Louis & Co'|7|7|'Genève' y=1.234|987|987|1.5 share=0.125|987|987|_ "
        "day='2024-02-29'|'2024-03-01 14:30:00'|'2024-03-01 14:30:00'|_ ok='TRUE'|'FALSE'|'FALSE'|_ "
        "twice=2.468|4|4|'#DIV/0!'",
        "site:007,Genève,St Louis & Co day:date ok:FALSE,TRUE twice:#DIV/0!,2.468,4");
    add({"book.xlsx", "book.ods"}, "Old", "z=1", "");
  }

  void keepsWhatTheFileStores() {
    QFETCH(QString, file);
    QFETCH(QString, sheet);
    const array::Table table = read(sample(file), {.sheet = sheet.toStdString()});
    QTEST(spell(table), "cells");
    QTEST(types(table), "kinds");
    // Cut short anywhere, it is refused.
    const std::string bytes = readBytes(sample(file));
    for (const std::size_t size : {bytes.size() / 3, bytes.size() * 3 / 4}) {
      const std::string cut = scratch_.write("cut", bytes.substr(0, size));
      QVERIFY2(testing::errorOf([&] { read(cut, {.sheet = sheet.toStdString()}); }) != "no error",
               qPrintable(QString::number(size)));
    }
  }

  void keepsDetails() {
    QCOMPARE(read(sample("survey.sav")).columns[0].description, "How often?");
    const array::Table odd = read(sample("two.RData"), {.sheet = "odd"});
    QCOMPARE(odd.columns[5].text(0), "9007199254740993");
    VERIFY_HOLDS(odd.notes.at(0), "column \"list\" holds neither numbers nor text");
    const array::Table visits = read(sample("book.xlsx"), {.missing = {"987"}, .sheet = "Visits"});
    QCOMPARE(visits.placeOf(0, visits.columns[1]), "t, sheet \"Visits\": row 4, column \"y\"");
    QVERIFY(visits.columns[1].isMissing(1));
    VERIFY_HOLDS(visits.notes.at(0), "Source: none");
    const formats::ArraySource source = formats::openArrays(sample("book.ods"), {}, "Sites");
    QCOMPARE(source.container->dataset("u")->readAll().toDoubles(), (std::vector<double>{7, 8, 9}));
  }

  void asksWhichSheet() {
    for (const char* book : {"book.xlsx", "book.ods"}) {
      VERIFY_ERROR(read(sample(book)), "t has 2 tables: \"Visits\", \"Sites\". Choose one");
      VERIFY_ERROR(read(sample(book), {.sheet = "None"}),
                   "has no sheet \"None\"; it has \"Read me\", \"Visits\"");
    }
    VERIFY_ERROR(read(sample("two.RData")), "2 tables: \"odd\", \"trial\"");
    QCOMPARE(bind("data { int N, J; array[N] int<lower=1, upper=J> site; vector[N] y; vector[J] u; }",
                  sample("book.xlsx"), {"Visits", "Sites"}),
             "N=4 J=3 site=1,2,2,3 y=1.234,987,987,1.5 u=9,8,7 J:St Louis & Co,007,Genève");
    VERIFY_ERROR(bind("", sample("trial.rds"), {"a"}), "--sheet needs one workbook");
  }

  void readsEveryFormOfCell() {
    const auto cells = [this](const Texts& column, const std::string& settings = "") {
      return spell(read(xlsx(column, settings)));
    };
    const auto styled = [](int style, double value) {
      return fmt::format("<c s='{}'><v>{}</v></c>", style, value);
    };
    QCOMPARE(
        cells({styled(1, 59), styled(1, 61), styled(1, 45351.5), "<c t='d'><v>2024-01-02T00:00:00Z</v></c>"}),
        "x='1900-02-28'|'1900-03-01'|'2024-02-29 12:00:00'|'2024-01-02'");
    QCOMPARE(cells({styled(1, 43889)}, "<workbookPr date1904='1'/>"), "x='2024-02-29'");
    QCOMPARE(cells({styled(2, 1.5), styled(3, 45351), "<c t='e'><v>#N/A</v></c>", text("-")}),
             "x=1.5|45351|_|_");
    QCOMPARE(
        cells({"<c t='inlineStr'><is><r><t>a_x000D_</t></r><r><t>&#233;</t></r><rPh><t>c</t></rPh></is></c>",
               text("b\u00A0c")}),
        "x='aé'|'b c'");
    QVERIFY(cells({styled(0, 2.5), text("1,234")})
                .contains("row 3, column \"x\": \"1,234\" may mean 1234 or 1.234"));
    const std::string zero = "<c><f>A1</f><v>0</v></c>";
    QCOMPARE(cells({zero}), "x=0");
    QVERIFY(cells({zero}, "<calcPr fullCalcOnLoad='1'/>").contains("formula with no stored value"));
    QVERIFY(cells({styled(0, 1), "<c><f>A1</f><v/></c>"})
                .contains("row 3, column \"x\" holds a formula with no"));
    QCOMPARE(
        bind("data { int J; array[3] int<lower=1, upper=J> x; }", xlsx({styled(0, 2), text("2"), text("1")})),
        "J=2 x=2,2,1");
    Texts many(5000, styled(0, 1));
    many.back() = styled(0, 2);
    const array::Table table = read(xlsx(many));
    QCOMPARE(table.rowCount(), many.size());
    QCOMPARE(table.columns[0].numbers.back(), 2);
  }

  void refusesDamageAndBombs() {
    VERIFY_ERROR(read(xlsx({"<c><v>1,5</v></c>"})),
                 "is damaged: \"1,5\" is stored as a number (row 2, column 1)");
    VERIFY_ERROR(read(xlsx({"<c t='s'><v>0</v></c>"})), "points to a text that is not there");
    VERIFY_ERROR(read(xlsx({"<c r='ZZZZ1'/>"})), "impossible address");
    VERIFY_ERROR(read(xlsx({text("&#x110000;")})), "is not XML");
    VERIFY_ERROR(read(xlsx({"<c>"})), "cut short");
    VERIFY_ERROR(read(sample("list.rds")), "holds no data frame");
    VERIFY_ERROR(read(sample("long.rds")), "more than the limit of 1 GiB");
    VERIFY_ERROR(read(zip({{"mimetype", "application/vnd.oasis.opendocument.spreadsheet"},
                           {"content.xml",
                            "<table><table-row number-rows-repeated='1000000'><table-cell value-type='float' "
                            "value='1' number-columns-repeated='16000'/></table-row></table>"}})),
                 "more than the limit of 50 million cells");
    // The directory says that the sheet, which is the first member, has 2 GB packed into 4 MB.
    std::string bytes = readBytes(xlsx({}));
    bytes.replace(bytes.find("PK\1\2") + 20, 8, std::string("\0\0\x40\0\0\0\0\x7F", 8));
    VERIFY_ERROR(read(scratch_.write("large", bytes)), "more than the limit of 1 GiB");
  }

  void bindsLevelsInTheirOrder() {
    const auto ordinal = [](const std::string& name) {
      return fmt::format(
          "data {{ int N, K; array[N] int<lower=1, upper=K> {0}; }} parameters {{ ordered[K - 1] c; }} "
          "model {{ for (n in 1:N) {0}[n] ~ ordered_logistic(0, c); }}",
          name);
    };
    QCOMPARE(bind(ordinal("dose"), sample("trial.rds")), "N=3 K=3 dose=3,1,3 K:low,mid,high");
    QCOMPARE(bind(ordinal("often"), sample("survey.sav")), "N=3 K=3 often=3,1,3 K:never,sometimes,often");
    VERIFY_HOLDS(testing::errorOf([&] { bind(ordinal("sex"), sample("survey.sav")); }),
                 "the order of the labels");
    QCOMPARE(bind("data { vector[3] often; }", sample("survey.dta")), "often=3,1,3");
    QCOMPARE(bind("data { int J; array[4] int<lower=1, upper=J> arm; }", sample("trial.rds")),
             "J=2 arm=1,2,2,1 J:b,a");
  }

  void followsTheUsersSettings() {
    const fs::path file = scratch_.write(
        "t.csv", "g,id,y,day\nb,30,1,1970-01-03\nÁ,4,oops,1970-01-01\nC,30,3,\na,200,4,1969-12-31\n");
    QCOMPARE(types(read(file)), "g:a,Á,b,C y:1,3,4,oops day:date");
    const formats::TableSettings settings{{{"", "g"}, {ColumnType::Ordered, {"C", "b", "Á", "a"}}},
                                          {{"", "id"}, {ColumnType::Category, {}, "30"}},
                                          {{"", "y"}, {ColumnType::Number}},
                                          {{"", "day"}, {ColumnType::Number}}};
    formats::writeTableSettings(file, settings);
    QVERIFY(formats::readTableSettings(file) == settings);
    QCOMPARE(types(read(file)), "g:C<b<Á<a id:30,4,200");
    QVERIFY(spell(read(file)).endsWith("y=1|_|3|4 day=2|0|_|-1"));
    VERIFY_HOLDS(read(file).notes.at(0), "its 1 cell of text counts as missing");
    QCOMPARE(
        bind("data { int J, K; array[4] int<lower=1, upper=J> g; array[4] int<lower=1, upper=K> id; }", file),
        "J=4 K=3 g=2,3,1,4 id=1,2,1,3 J:C,b,Á,a K:30,4,200");
    formats::writeTableSettings(file, {{{"", "g"}, {ColumnType::Ordered, {"C", "b", "a"}}}});
    VERIFY_HOLDS(read(file).columns[0].problem,
                 "has the level \"Á\", which the order that was set for it lacks");
    formats::writeTableSettings(file, {{{"", "g"}, {}}});
    QVERIFY(!isFile(formats::settingsFileOf(file)));
  }
};

QTEST_GUILESS_MAIN(TableFilesTest)
#include "table_files_test.moc"
