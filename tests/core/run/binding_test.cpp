#include <fmt/format.h>

#include <QTest>
#include <cmath>

#include "core/base/files.h"
#include "core/formats/stan_data/rdump.h"
#include "core/formats/traces/registry.h"
#include "core/model/model.h"
#include "core/run/sample.h"
#include "tests/support/failure.h"
#include "tests/support/python.h"
#include "tests/support/scratch_run.h"

using namespace credence;
using namespace credence::run;
using namespace std::string_literals;
using Texts = std::vector<std::string>;
using Files = std::vector<std::pair<std::string, std::string>>;

namespace {

constexpr auto grouped = "int N; int J; array[N] int<lower=1, upper=J> county; vector[N] y;";
constexpr auto radon = "County ,floor,Y,u\nAitkin,0,1.5,7\nAnoka,1,2,8\nAitkin,1,-3,7\n";

/// `name=1,2 other=3`, in the program's order.
std::string spell(const Inputs& inputs) {
  Texts parts;
  for (const std::string& name : dataNames(*inputs.program)) {
    const auto found = inputs.data.find(name);
    if (found != inputs.data.end())
      parts.push_back(fmt::format("{}={:.9g}", name, fmt::join(found->second.values, ",")));
  }
  return fmt::to_string(fmt::join(parts, " "));
}

Texts labelsIn(const std::filesystem::path& folder, std::string_view name) {
  const trace::Trace trace = formats::openTrace(folder);
  Texts labels;
  for (const trace::Variable& variable : trace.posterior().variables) {
    for (std::size_t i = 0; variable.name == name && i < variable.size(); ++i)
      labels.push_back(variable.label(i));
  }
  return labels;
}

}  // namespace

class BindingTest : public QObject {
  Q_OBJECT

  std::optional<testing::ScratchRun> scratch_;
  Bindings choices_;
  Inputs inputs_;

  InputFiles write(const std::string& data, const Files& files, const std::string& rest = "") {
    InputFiles inputs{.program = scratch_->write("m.stan", "data {" + data + "}" + rest),
                      .choices = choices_};
    for (const auto& [name, text] : files) inputs.data.emplace_back(scratch_->write(name, text));
    return inputs;
  }

  std::string bind(const InputFiles& files) {
    inputs_ = loadInputs(files);
    const model::Model checked(inputs_.program, inputs_.data);
    return spell(inputs_);
  }

  std::string bind(const std::string& data, const Files& files, const std::string& rest = "") {
    return bind(write(data, files, rest));
  }

  /// Binds the files, which must be refused, with the bindings that the refusal offers under a caption.
  std::string answer(InputFiles files, const std::string& caption, const QString& from = {},
                     const QString& to = {}) {
    try {
      return "not refused: " + bind(files);
    } catch (const Error& error) {
      std::string text = error.what();
      const std::size_t offer = text.find("\n  " + caption);
      if (offer == std::string::npos) return text;
      const QString json = QString::fromStdString(text.substr(text.find('{', offer))).section('\n', 0, 0);
      files.data.emplace_back(scratch_->write(
          "answer.json", (from.isEmpty() ? json : QString(json).replace(from, to)).toStdString()));
    }
    return bind(files);
  }

  [[nodiscard]] bool warns(std::string_view part) const {
    return std::ranges::any_of(inputs_.warnings,
                               [part](const std::string& text) { return text.find(part) != text.npos; });
  }

private slots:
  void init() {
    scratch_.emplace();
    choices_ = {};
    std::filesystem::current_path(scratch_->path());
  }

  void bindsColumnsByNameAndInfersSizes() {
    QCOMPARE(bind(grouped, {{"t.csv", radon}}), "N=3 J=2 county=1,2,1 y=1.5,2,-3"s);
    QCOMPARE(inputs_.labels.at("J"), (Texts{"Aitkin", "Anoka"}));
    QCOMPARE(inputs_.variables[2].source, "County in t.csv, as 2 labels"s);
    QVERIFY(inputs_.warnings.empty());
    QCOMPARE(bind("int T; vector[T + 1] log_y;", {{"t.csv", "Log Y\n1\n2\n"}}), "T=1 log_y=1,2"s);
    QCOMPARE(bind("int N; int K; matrix[N, K] X;", {{"d.json", R"({"X": [[1, 2, 3]]})"}}),
             "N=1 K=3 X=1,2,3"s);
    QCOMPARE(bind("int N; real s; vector[N] y;", {{"t.csv", "y,s\n1,5\n2,\n"}}), "N=2 s=5 y=1,2"s);
  }

  void bindsTheMembersOfATuple() {
    QCOMPARE(bind("int N; array[N] tuple(int, real) t;", {{"d.json", "{\"t\": [{\"1\": 4, \"2\": 0.5}]}"}}),
             "N=1 t.1=4 t.2=0.5"s);
  }

  void doesNotGuessBetweenNames() {
    QCOMPARE(bind("int N; array[N] int n;", {{"t.csv", "n\n7\n7\n"}}), "N=2 n=7,7"s);
    QCOMPARE(bind("int N; array[N] int n;", {{"t.csv", "N\n7\n8\n"}}), "N=2 n=7,8"s);
    QCOMPARE(bind("vector[1] y;", {{"t.csv", "Y,y\n1,2\n"}}), "y=2"s);
    VERIFY_ERROR(bind("vector[1] ab;", {{"t.csv", "Ab,AB\n1,2\n"}}), "column 1 (\"Ab\")");
    VERIFY_ERROR(bind("vector[1] y;", {{"t.csv", "y,y\n1,2\n"}}), "and another in column 2");
    VERIFY_ERROR(bind("vector[1] x; vector[1] X;", {{"t.csv", "x\n1\n"}}), "the data have no X");
    VERIFY_ERROR(bind("int N; vector[N] floors;", {{"t.csv", radon}}),
                 "has County, floor, Y, u; did you mean 'floor'?");
    VERIFY_ERROR(bind("vector[1] y;", {{"d.json", R"({"Y": [1]})"}}), "names are case sensitive");
    // A number of trials is not the largest count.
    VERIFY_ERROR(bind("int K; array[2] int<lower=0, upper=K> y;", {{"t.csv", "y\n1\n3\n"}}),
                 "the data have no K");
  }

  void namesTheRowAndColumnOfABadCell() {
    const auto cell = [this](const std::string& type, const std::string& text) {
      return bind("int N; " + type + " y;", {{"t.csv", "Title\n\nx,Y\n0,1\n\n0," + text + "\n"}});
    };
    QCOMPARE(cell("array[N] int", "1e+06"), "N=2 y=1,1000000"s);
    QCOMPARE(cell("array[N] int", "3.0"), "N=2 y=1,3"s);
    VERIFY_ERROR(cell("array[N] int", "3.5"), "t.csv: row 6, column \"Y\": y[2] is 3.5, but must be an int");
    VERIFY_ERROR(cell("array[N] int", "3e10"), "row 6, column \"Y\": y[2] is");
    VERIFY_ERROR(cell("array[N] int", "4x"), "row 6, column \"Y\" holds \"4x\", but y needs a number");
    VERIFY_ERROR(cell("vector[N]", ""), "row 6, column \"Y\" is empty");
    VERIFY_ERROR(cell("vector[N]", "NA"), "row 6, column \"Y\" is NA");
    VERIFY_ERROR(cell("vector[N]", "nan"), "row 6, column \"Y\" is NaN");
    VERIFY_ERROR(cell("vector<lower=0>[N]", "-2"), "row 6, column \"Y\": y[2] is -2");
    VERIFY_ERROR(cell("array[N] int<upper=N>", "3"), "row 6, column \"Y\": y[2] is 3");
    VERIFY_ERROR(bind("real y;", {{"t.csv", "y\n1\n2\n"}}),
                 "row 3, column \"y\" holds 2, but y is a single number");
    VERIFY_ERROR(bind("array[2] int y;", {{"t.csv", "y,x\n$4,1\n$5,2\n"}}), "holds \"$4\"");
    VERIFY_ERROR(bind("vector[1] y;", {{"t.csv", "y;x\n1.234;1\n"}}), "may mean 1.234 or 1234");
    VERIFY_ERROR(bind("matrix<lower=0>[2, 2] X;", {{"t.csv", "X1,X2\n1,2\n3,-4\n"}}),
                 "row 3, column \"X2\": X[2,2]");
    VERIFY_ERROR(bind("int N; vector[N] y; vector[N] x;", {{"a.csv", "y\n1\n"}, {"b.csv", "x\n1\n2\n"}}),
                 "they have 1 and 2 rows, and no key");
    VERIFY_ERROR(
        bind("int N; vector[N] y; vector[N] x;", {{"a.csv", "y\n1\n"}, {"b.json", R"({"x": [1, 2]})"}}),
        "(N is the length of y)");
  }

  void makesIndicesOfText() {
    QCOMPARE(bind("int N; int T; array[N] int<lower=1, upper=T> home; array[N] int<lower=1, upper=T> away;",
                  {{"t.csv", "home,away\nB,A\nC,B\n"}}),
             "N=2 T=3 home=1,2 away=3,1"s);
    QCOMPARE(bind("int N; int J; array[N] int g;", {{"t.csv", "g\nb\na\nB\n"}},
                  "parameters { matrix[2, J] a; } model { for (n in 1:N) a[1][g[n]] ~ std_normal(); }"),
             "N=3 J=3 g=1,2,3"s);
    QVERIFY(warns("both \"b\" and \"B\""));
    bind("array[2] int g;", {{"t.csv", "g\nGen\u00E8ve\n\uFF27ene\u0300ve\n"}});
    QVERIFY(warns("count as two labels"));
    QCOMPARE(bind("array[2] int y; vector[2] x;", {{"t.csv", "y,x\nTRUE,no\nFALSE,Yes\n"}}), "y=1,0 x=0,1"s);
    VERIFY_ERROR(bind("array[2] int<upper=1> y;", {{"t.csv", "y\nM\nF\n"}}), "this cell is \"F\"");
    VERIFY_ERROR(bind(grouped, {{"t.csv", "county,y\nA,1\n,2\n"}}), "row 3, column \"county\" is empty");

    const Files codes{{"t.csv", "county,y\n7,1\n3,2\n7,3\n"}};
    choices_.variables["county"].indices = true;
    QCOMPARE(bind(grouped, codes), "N=3 J=2 county=1,2,1 y=1,2,3"s);
    choices_ = {.labels = {{"J", {"Zed", "Anoka", "Aitkin"}}}};
    QCOMPARE(bind(grouped, {{"t.csv", radon}}), "N=3 J=3 county=3,2,3 y=1.5,2,-3"s);
    VERIFY_ERROR(bind(grouped, {{"t.csv", "county,y\nBecker,1\n"}}), "one of the labels");
  }

  void linesUpAValueForEachGroup() {
    const std::string data = grouped + " vector[J] u;"s;
    const std::pair homes{"homes.csv"s, "county,y\nB,1\nA,2\nB,3\n"s};
    QCOMPARE(bind(data, {{"t.csv", radon}}), "N=3 J=2 county=1,2,1 y=1.5,2,-3 u=7,8"s);
    QCOMPARE(bind(data, {{"c.csv", "county,u\nA,10\nC,30\nB,20\n"}, homes}),
             "N=3 J=2 county=1,2,1 y=1,2,3 u=20,10"s);
    QCOMPARE(bind(data, {{"h.csv", "county,y\n1,1\n2,2\n"}, {"c.csv", "county,u\n2,20\n1,10\n"}}),
             "N=2 J=2 county=1,2 y=1,2 u=10,20"s);
    VERIFY_ERROR(bind(data, {homes, {"c.csv", "county,u\nA,10\nC,30\n"}}), "has 0 rows for \"B\"");
    VERIFY_ERROR(bind(data, {{"t.csv", "county,y,u\nA,1,5\nA,2,6\n"}}), "row 3, column \"u\" holds \"6\"");
    QCOMPARE(bind(data, {{"h.csv", "county,y\n372,1\n308,2\n"}, {"c.csv", "county,u\n372,20\n308,10\n"}}),
             "N=2 J=2 county=2,1 y=1,2 u=10,20"s);
    const Files numbered{{"h.csv", "county,y\n1,1\n2,2\n"}, {"c.csv", "id,u\n2,20\n1,10\n"}};
    QCOMPARE(answer(write(data, numbered), "Join by id"), "N=2 J=2 county=1,2 y=1,2 u=10,20"s);
    QCOMPARE(answer(write(data, numbered), "Take the rows"), "N=2 J=2 county=1,2 y=1,2 u=20,10"s);
    QCOMPARE(answer(write(data, {homes, {"d.json", R"({"u": [1, 2]})"}}), "Give the order", R"("B","A")",
                    R"("A","B")"),
             "N=3 J=2 county=2,1,2 y=1,2,3 u=1,2"s);
    VERIFY_ERROR(bind(grouped + " matrix[1, J] w;"s, {homes, {"d.json", R"({"w": [[1, 2]]})"}}),
                 "w has a value for each label");
  }

  void makesMatricesAndStandardises() {
    const std::string data = "int N; int K; matrix[N, K] X;";
    QCOMPARE(bind(data, {{"t.csv", "X.2,X.1\n1,2\n3,4\n"}}), "N=2 K=2 X=2,1,4,3"s);
    QCOMPARE(bind(data, {{"X.csv", "1.5,2\n3,4\n"}}), "N=2 K=2 X=1.5,2,3,4"s);
    VERIFY_ERROR(bind(data, {{"t.csv", "X1,X2,X4\n1,2,3\n"}}), "a gap or a repeat at \"X4\"");
    VERIFY_ERROR(bind(data, {{"t.csv", "X1,X2,X2,X3\n1,2,3,4\n"}}), "a gap or a repeat at \"X2\"");
    QCOMPARE(bind(data + "vector[N] X10;", {{"t.csv", "X1,X2,X10\n1,2,3\n"}}), "N=1 K=2 X=1,2 X10=3"s);
    choices_.variables["X"] = {.from = {"b", "A"}, .intercept = true, .standardize = true};
    QCOMPARE(bind(data, {{"t.csv", "a,b\n1000000001,30\n1000000002,20\n1000000003,10\n"}}),
             "N=3 K=3 X=1,1,-1,1,0,0,1,-1,1"s);
    QCOMPARE(inputs_.labels.at("K"), (Texts{"intercept", "b", "a"}));
    VERIFY_ERROR(bind(data, {{"t.csv", "a,b\n0.1,1\n0.1,2\n0.1,3\n"}}),
                 "column 3 of X: its values are all the same");
    VERIFY_ERROR(bind(data, {{"t.csv", "b\n1\n"}}), "X is bound to \"A\"");
    VERIFY_ERROR(bind(data, {{"t.csv", "a,b,b\n1,2,2\n4,5,5\n"}}), "several columns of that name");
  }

  void dropsIncompleteRowsAndSaysHowMany() {
    choices_.dropIncompleteRows = true;
    const std::string rows = "county,y,note\nA,,x\nB,2,\nNA,3,x\nC,4,x\n";
    QCOMPARE(bind(grouped, {{"t.csv", rows}}), "N=2 J=2 county=1,2 y=2,4"s);
    QCOMPARE(inputs_.labels.at("J"), (Texts{"B", "C"}));
    QVERIFY(warns("2 of 4 rows were dropped for a missing value in county, y"));
    VERIFY_ERROR(bind(grouped, {{"t.csv", rows + "D,oops,x\n"}}), "row 6, column \"y\"");
  }

  void twoTablesKeepTheirRowsInStep() {
    choices_.dropIncompleteRows = true;
    const std::string data = "int N; vector[N] x; vector[N] y;";
    QCOMPARE(bind(data, {{"a.csv", "x\n1\nNA\n3\n"}, {"b.csv", "y\n10\nNA\n30\n"}}), "N=2 x=1,3 y=10,30"s);
    QCOMPARE(bind(data, {{"a.csv", "x\n1\nNA\n3\n"}, {"b.csv", "y\n10\n20\nNA\n"}}), "N=1 x=1 y=10"s);
    VERIFY_ERROR(bind(data, {{"a.csv", "x\n1\nNA\n3\n"}, {"b.csv", "y\n10\n20\n"}}), "3 and 2 rows");
  }

  void joinsTablesByTheirKey() {
    const auto tables = [this](const char* first, const char* second, const std::string& more = "") {
      return write("int N; vector[N] y; vector[N] x;" + more, {{"y.csv", first}, {"x.csv", second}});
    };
    constexpr auto ys = "id,y\nc,3\na,1\nb,2\n";
    const std::string joined = "N=3 y=3,1,2 x=30,10,20";
    QCOMPARE(bind(tables(ys, "ID,x\na,10\nb,20\nc,30\n", "array[N] int id;")), joined + " id=1,2,3");
    QCOMPARE(bind(tables("id,y\n1.1,3\n1.10,1\n01,2\n", "id,x\n1.10,10\n01,20\n1.1,30\n")), joined);
    QCOMPARE(bind(tables("id,t,y\na,2,3\na,1,1\nb,1,2\n", "t,id,x\n1,a,10\n1,b,20\n2,a,30\n")), joined);
    QCOMPARE(answer(tables(ys, "id,x\na,10\nb,20\na,11\nc,30\n"), "Join by id, repeating"),
             "N=4 y=1,2,1,3 x=10,20,11,30"s);
    QCOMPARE(bind(tables("id,y\nb,1\nb,2\n", "id,x\na,10\nb,20\n")), "N=2 y=1,2 x=20,20"s);
    QCOMPARE(answer(tables(ys, "who,x\na,10\nb,20\nc,30\n"), "Join by who"), joined);
    QCOMPARE(answer(tables("id,y\n9,3\n7,1\n8,2\n", "who,x\n7,10\n8,20\n9,30\n"), "Join by who"), joined);
    QCOMPARE(bind(tables("id,y,note\nc,3,\na,1,\nb,2,\n", "id,x,note\na,10,\nb,20,\nc,30,\n")), joined);
    QCOMPARE(
        answer(tables("id,y,note\nc,3,\na,1,\nb,2,z\n", "id,x,note\na,10,\nc,30,\nb,20,z\n"), "Join by id:"),
        joined);
    QCOMPARE(answer(tables(",y\n3,3\n1,1\n2,2\n", ",x\n1,10\n2,20\n3,30\n"), "Join by V1"), joined);
    QCOMPARE(
        answer(tables("id,by,y\nc,P,3\na,P,1\nb,P,2\n", "id,by,x\na,Q,10\nb,Q,20\nc,Q,30\n"), "Join by id"),
        joined);
    QCOMPARE(answer(tables(ys, "id,x\nd,10\ne,20\nf,30\n"), "Pair"), "N=3 y=3,1,2 x=10,20,30"s);
    QCOMPARE(answer(tables(ys, "id,x\na,10\nd,40\nc,30\n"), "Join by id and drop"), "N=2 y=3,1 x=30,10"s);
    QVERIFY(warns("2 rows were dropped for having no partner by id"));
  }

  void judgesTextByItsUse_data() {
    QTest::addColumn<QString>("program");
    QTest::addColumn<bool>("needsOrder");
    const auto add = [](bool needsOrder, const char* model, const char* before = "",
                        const char* functions = "") {
      QTest::newRow(model)
          << QString(
                 "functions { %1 } data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y; }\n"
                 "transformed data { %2 } parameters { vector[J] a; matrix[2, J] z; cholesky_factor_corr[2] "
                 "L; }\n"
                 "model { %3 }")
                 .arg(functions, before, model)
          << needsOrder;
    };
    add(false, "y ~ normal(a[g], 1); a[1:J] ~ normal(mean(a), 1.0 / J); print(g);");
    add(false, "real m; for (n in 1:N) { m = a[g[n]]; m += 1; y[n] ~ normal(m, 1); }");
    add(false, "matrix[J, 2] b = (L * z)' + rep_matrix([1, 2], J); y ~ normal(b[g, 1] + col(b, 2)[g], 1);");
    add(false, "real s = 0; for (j in 1:J) for (n in 1:N) if (g[n] == j) s += a[j]; target += s;");
    add(false, "real s = 0; for (j in 1:J) s = s + a[j]; target += s; y ~ normal(a[g], 1);");
    add(true, "real s = 0; for (j in 1:J) { s = s + z[1, j]; a[j] ~ normal(s, 1); }");
    add(true, "real s = 0; for (j in 1:J) s = s + a[j] * s;");
    add(false, "g ~ categorical_logit(a); for (n in 2:N) y[n] ~ normal(y[n - 1] + a[g[n]], 1);");
    add(false, "y ~ normal(pick(a, h), 1);", "array[N] int h = g;",
        "vector pick(vector v, array[] int i) { return v[i]; }");
    add(false, "target += reduce_sum(part, g, 1, a);", "",
        "real part(array[] int i, int f, int l, vector v) { return sum(v[i]); }");
    add(true, "g ~ ordered_logistic(y, sort_asc(tail(a, J - 1)));");
    add(true, "for (t in 2:J) a[t] ~ normal(a[t - 1], 1);");
    add(true, "a[2:] ~ normal(head(a, J - 1), 1);");
    add(true, "y ~ normal(cumulative_sum(0.1 * a)[g], 1);");
    add(true, "real level = 0; for (t in 1:J) { level += z[1, t]; a[t] ~ normal(level, 1); }");
    add(true, "a ~ normal(time, 1);", "vector[J] time; for (t in 1:J) time[t] = t;");
    add(true, "a ~ normal(rep_matrix(linspaced_vector(J, 0, 1), 2) * [1, 2]', 1);");
    add(true, "a ~ walk();", "",
        "real walk_lpdf(vector v) { real s = 0; for (t in 2:rows(v)) s -= square(v[t] - v[t - 1]); return s; "
        "}");
    add(true, "y ~ normal(dose, 1);", "vector[N] dose = to_vector(g);");
    add(true, "for (n in 1:N) y[n] ~ normal(twice(h[n]), 1);", "array[N] int h = g;",
        "real twice(real v) { return 2 * v; }");
    add(true, "for (n in 1:N) if (g[n] == 1) y[n] ~ std_normal();");
    add(true, "g ~ categorical_logit(append_row(0, a[2:J]));");
    add(true, "target += deep(a, 3);", "",
        "real deep(vector v, int k) { return k == 0 ? sum(v) : deep(v, k - 1); }");
  }

  void judgesTextByItsUse() {
    QFETCH(QString, program);
    QFETCH(bool, needsOrder);
    const InputFiles files{scratch_->write("m.stan", program.toStdString()),
                           {scratch_->write("t.csv", "g,y\nhigh,1\nlow,2\nmid,3\n")}};
    QCOMPARE(answer(files, "Give the order", R"("high","low","mid")", R"("low","mid","high")"),
             needsOrder ? "N=3 J=3 g=3,1,2 y=1,2,3"s : "not refused: N=3 J=3 g=1,2,3 y=1,2,3"s);
  }

  void asksForTheValuesOfCounts() {
    const auto counts = [this](const std::string& cells) {
      return write("int N; array[N] int y;", {{"t.csv", "y\n" + cells}},
                   "parameters { real a; } model { y ~ poisson_log(a); }");
    };
    VERIFY_ERROR(bind(counts("<5\n>10\n")), "y needs a number, because of `y ~ poisson_log(a)` in line 1");
    VERIFY_ERROR(answer(counts("Y\nN\n"), "Give the values"), "expected a number, but found 'null'");
    QCOMPARE(answer(counts("7\n<5\n"), "Give the values", "null", "2"), "N=2 y=7,2"s);
    QCOMPARE(answer(counts("2024-03-30\n2024-02-28\n2024-03-01\n"), "Count the days"), "N=3 y=32,1,3"s);
    QCOMPARE(
        answer(write("array[2] int<lower=1, upper=2> y;", {{"t.csv", "y\nyes\nno\n"}},
                     "parameters { ordered[1] c; } model { for (n in 1:2) y[n] ~ ordered_logistic(0, c); }"),
               "Give the order", R"("yes","no")", R"("no","yes")"),
        "y=2,1"s);
  }

  void sortsDates() {
    const auto days = [this](const std::string& cells, const std::string& more = "") {
      return write(
          "int N; int T; array[N] int day;",
          {{"t.csv", "x;day\n0;" + QString::fromStdString(cells).replace("|", "\n0;").toStdString()}},
          "parameters { vector[T] a; } model { a[2:T] ~ normal(a[:T - 1], 1); a[day] ~ std_normal();" + more +
              "}");
    };
    for (const char* cells :
         {"2024-03-30|2023-12-31|2024-03-02", "3/30/24|12/31/23|3/2/24", "2024-10|2023-11|2024-02",
          "Mar 1, 2024|Dec 5, 2023|Feb 1, 2024", "2024-03-01T10:00:00Z|2024-03-01 8:30|2024-03-01 09:00"})
      QCOMPARE(answer(days(cells), "Close the gaps"), "N=3 T=3 day=3,1,2"s);
    for (const char* cells :
         {"1.3.2024|28.2.2024|29.2.2024", "2024-03-11|2024-02-26|2024-03-04", "2024-03|2024-01|2024-02",
          "2023-03-31|2023-01-31|2023-02-28", "2024-03-31|2023-09-30|2023-12-31",
          "2025-07-01|2023-07-01|2024-07-01", "2024-03-01T10:00:00Z|2024-03-01 8:30|2024-03-01 09:15"})
      QCOMPARE(bind(days(cells)), "N=3 T=3 day=3,1,2"s);
    for (const char* cells : {"2024-03-01|2024-03-05|2024-03-02", "2024-03-01|2024-03-29|2024-03-08",
                              "2024-01-31|2024-05-31|2024-02-29", "2020-01|2024-01|2021-01"})
      QCOMPARE(answer(days(cells), "Keep the gaps"), "N=3 T=5 day=1,5,2"s);
    QCOMPARE(answer(days("01/02/2024|02/01/2024"), "Sort as day"), "N=2 T=2 day=2,1"s);
    QCOMPARE(answer(days("2024-03-05|2024-03-01", "a[1] ~ normal(day[1], 1);"), "Count"), "N=2 T=5 day=5,1"s);
    QCOMPARE(answer(days("1/13/69|12/31/68"), "Sort as month, day, year from 1930"), "N=2 T=2 day=2,1"s);
    VERIFY_ERROR(bind(days("2024-03-01|2024-3-1")), "one date but two labels");
    QCOMPARE(answer(days("2003|2001"), "Use them"), "N=2 T=2 day=2,1"s);
  }

  void keepsCodesApart() {
    const auto codes = [this](const std::string& cells) {
      return write("int N; int J; array[N] int<lower=1, upper=J> g;", {{"t.csv", "g\n" + cells}});
    };
    QCOMPARE(bind(codes("372\n308\n372\n")), "N=3 J=2 g=2,1,2"s);
    QCOMPARE(inputs_.labels.at("J"), (Texts{"308", "372"}));
    QCOMPARE(bind(write(grouped, {{"d.json", R"({"county": [372, 308], "y": [1, 2]})"}})),
             "N=2 J=2 county=2,1 y=1,2"s);
    QCOMPARE(bind(codes("02\n01\n")), "N=2 J=2 g=2,1"s);
    QCOMPARE(inputs_.labels.at("J"), (Texts{"01", "02"}));
    QCOMPARE(bind(codes("2.0\n1.0\n")), "N=2 J=2 g=2,1"s);
    QCOMPARE(answer(codes("1\n2\n4\n"), "Use them as labels"), "N=3 J=3 g=1,2,3"s);
    QCOMPARE(answer(codes("1\n2\n4\n"), "Keep them as positions"), "N=3 J=4 g=1,2,4"s);
    QCOMPARE(answer(codes("0\n1\n"), "Use the cells as labels"), "N=2 J=2 g=1,2"s);
    QCOMPARE(answer(codes("1\n1.0\n"), "Read them as numbers"), "N=2 J=1 g=1,1"s);
    for (const Texts& labels : {Texts{"1.1", "1.10", "1.2"}, Texts{"007", "7", "07", "002"}}) {
      answer(codes(fmt::format("{}\n", fmt::join(labels, "\n"))), "Use them as labels");
      QCOMPARE(inputs_.labels.at("J"), labels);
    }
    QCOMPARE(bind(codes("12345678901234567891\n12345678901234567892\n")), "N=2 J=2 g=1,2"s);
  }

  void findsCodesWhereTheProgramWorksOutTheSize() {
    const auto codes = [this](const std::string& cells) {
      return write(
          "array[2] int g;", {{"t.csv", "g\n" + cells}},
          "transformed data { int J = max(g); } parameters { vector[J] a; } model { a[g] ~ std_normal(); }");
    };
    QCOMPARE(bind(codes("372\n308\n")), "g=2,1"s);
    QCOMPARE(answer(codes("1\n3\n"), "Use them as labels"), "g=1,2"s);
    QCOMPARE(answer(codes("1\n3\n"), "Keep them as positions"), "g=1,3"s);
  }

  void aFactorsCodesAreNoAmounts() {
    const auto factor = [this](const std::string& classes, const std::string& model) {
      return bind("array[2] int y;",
                  {{"d.R", R"(y <- structure(2:1, levels = c("10", "5"), class = )" + classes + ")"}},
                  "parameters { vector[2] a; ordered[1] c; } model { y ~ " + model + "; }");
    };
    QCOMPARE(factor("'factor'", "categorical_logit(a)"), "y=2,1"s);
    QCOMPARE(factor("c('ordered', 'factor')", "ordered_logistic(a, c)"), "y=2,1"s);
    VERIFY_ERROR(factor("'factor'", "ordered_logistic(a, c)"), "y needs an order");
    VERIFY_ERROR(factor("c('ordered', 'factor')", "poisson_log(a)"), "as.numeric(as.character(y))");
  }

  void onlyColumnsInUseShowTheDecimalMark() {
    const Files table{{"t.tsv", "y\tx\n1.000\t0,5\n12.000\t1\n"}};
    QCOMPARE(bind("vector[2] y; vector[2] x;", table), "y=1000,12000 x=0.5,1"s);
    QCOMPARE(bind("vector[2] y;", table), "y=1,12"s);
    QCOMPARE(answer(write("array[2] int y;", table), "A decimal comma"), "y=1000,12000"s);
  }

  void asksOnceAboutSummaryRows() {
    const InputFiles files =
        write("int N; vector[N] y; vector[N] x;", {{"t.csv", "g,y,x\na,1,1\nb,2,5\nMedian,9,9\n"}});
    QCOMPARE(answer(files, "Leave"), "N=2 y=1,2 x=1,5"s);
    QVERIFY(warns("row 4 (\"Median\")"));
    QCOMPARE(answer(files, "Keep"), "N=3 y=1,2,9 x=1,5,9"s);
  }

  void bindingsNameAnEncoding() {
    bind("int J; array[1] int<lower=1, upper=J> g;",
         {{"t.csv", "g\nZ\x81rich\n"},
          {"b.json", R"({"credence_bindings": 2, "files": {"path": "t.csv", "encoding": "CP850"}})"}});
    QCOMPARE(inputs_.labels.at("J"), Texts{"Zürich"});
  }

  void amountsWithUnitsAreLabelsOnlyForGroups() {
    QCOMPARE(bind(grouped, {{"t.csv", "county,y\n10 mg,1\n20 mg,2\n"}}), "N=2 J=2 county=1,2 y=1,2"s);
    VERIFY_ERROR(bind("int N; array[N] int y;", {{"t.csv", "x,y\n1,12 kg\n2,15 kg\n"}}),
                 "row 2, column \"y\"");
  }

  void setValuesOverrideEverything() {
    InputFiles files = write(grouped, {{"t.csv", radon}});
    files.choices.variables["y"] = {.from = {"u"}};
    files.assignments = {"J=4", "y=[7,8,9]"};
    QCOMPARE(bind(files), "N=3 J=4 county=1,2,1 y=7,8,9"s);
    // What is saved for a column does not apply to the value, but what is asked for with it does.
    files.data.emplace_back(
        scratch_->write("b.json", R"({"credence_bindings": 1, "variables": {"y": {"standardize": true}}})"));
    QCOMPARE(bind(files), "N=3 J=4 county=1,2,1 y=7,8,9"s);
    files.choices.variables["y"].standardize = true;
    QCOMPARE(bind(files), "N=3 J=4 county=1,2,1 y=-1,0,1"s);
  }

  void keepsBindingsInAFile() {
    const std::filesystem::path file = bindingsFileOf(scratch_->path("m.stan"));
    const Bindings saved{
        .files = {{scratch_->write("t.csv", "x\ng;v\nb;1.234\na;-9\na;2\n"),
                   {',', 2, {"-9"}, formats::SummaryRows::Keep},
                   "latin1",
                   Texts{"g"}}},
        .variables = {{"county", {.from = {"g"}, .indices = true}},
                      {"y", {.from = {"v"}, .file = scratch_->path("t.csv"), .values = {{"<1", 0.5}}}},
                      {"s", {.value = "[1,\"Inf\"]"}}},
        .labels = {{"J", {"a", "b", "\"c\""}}},
        .dropIncompleteRows = true};
    const std::string text = formatBindings(saved, file);
    QVERIFY(parseBindings(text, file) == saved);
    QVERIFY(text.find(scratch_->path()) == std::string::npos);
    QCOMPARE(bind(grouped + " vector[2] s;"s, {{"m.bindings.json", text}}),
             "N=2 J=3 county=2,1 y=1234,2 s=1,inf"s);
    VERIFY_ERROR(parseBindings(R"({"credence_bindings": 4})", file), "use a newer one");
    VERIFY_ERROR(parseBindings(R"({"variables": {"y": {"form": "x"}}})", file),
                 ":1:22: \"form\" is not a setting");
    VERIFY_ERROR(bind("real s;", {{"b.json", R"({"credence_bindings": 1, "files": "b.json"})"}}),
                 "cannot list");
  }

  void readsEveryFormOfJsonAndRDump() {
    const std::string data = "int N; matrix[2, N] X; array[1] int one;";
    const std::string json = "{\"X\": [[1, 3, 5], [2, 4, 6e0]],\n \"one\": [1.0], \"note\": \"été\"}";
    const std::string dump = "# été\n\"X\" <-\nstructure(c(1L, 2:5, 6e+00), .Dim = 2:3); one = 1\n";
    for (const QString& text : {QString::fromStdString(json), QString::fromStdString(dump)}) {
      const QString windows = QString(text).replace("\n", "\r\n");
      const QByteArray wide(reinterpret_cast<const char*>(windows.utf16()), 2 * windows.size());
      for (const QByteArray& bytes : QByteArrayList{text.toUtf8(), "\xEF\xBB\xBF" + windows.toUtf8(),
                                                    windows.toLatin1(), "\xFF\xFE" + wide, wide})
        QCOMPARE(bind(data, {{"d.txt", bytes.toStdString()}}), "N=3 X=1,3,5,2,4,6 one=1"s);
    }
  }

  void explainsOtherNotations() {
    VERIFY_ERROR(bind("real y;", {{"d.txt", "[\n {\"y\": 1}]"}}), "d.txt is a JSON list of records");
    VERIFY_ERROR(bind("real y;", {{"d.txt", "list(y = 1, x = 2)"}}), "as BUGS takes");
    QCOMPARE(bind("real y;", {{"d.txt", "[id],y\n1,2\n"}}), "y=2"s);
  }

  void readsWhatRWrites() {
    const array::NamedArrays data = formats::parseRDump(
        "a <- structure(1:12, dim = c(2L, 3L, 2L), dimnames = list(NULL, c(\"x\", 'y)'), NULL))\n"
        "b <- c(x = -Inf, y = TRUE) c <- 2:-1 d <- integer(2) e <- structure(double(), .Dim = c(2, 0))\n"
        "f <- c(1, NA) `g h` <- list(1) i <- structure(c(2L, 1L), levels = c(\"u\", \"v\"), class = "
        "\"factor\")",
        "d.R");
    using Values = std::vector<double>;
    QCOMPARE(data.at("a").values, (Values{1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12}));
    QCOMPARE(data.at("b").values, (Values{-HUGE_VAL, 1}));
    QCOMPARE(data.at("c").values, (Values{2, 1, 0, -1}));
    QCOMPARE(data.at("d").values, (Values{0, 0}));
    QCOMPARE(data.at("e").shape, (array::Shape{2, 0}));
    QVERIFY(data.at("f").problem.starts_with("d.R:3:11: f holds NA"));
    QVERIFY(!data.at("g h").problem.empty());
    QCOMPARE(data.at("i").values, (Values{2, 1}));
    const auto parse = [](const std::string& text) { formats::parseRDump(text, "d.R"); };
    VERIFY_ERROR(parse("a <- 1\na <- 2"), "d.R:2:1: 'a' is given a second time");
    VERIFY_ERROR(parse("a <- 2 * 3"), "found '* 3'");
    VERIFY_ERROR(parse("a <- 1,5"), "found ',5'");
    VERIFY_ERROR(parse("a <- c(1,000)"), "leading zero");
    VERIFY_ERROR(parse("a <- c(1, 2"), "the text ends here");
    VERIFY_ERROR(parse("a <- 1:1e12"), "asks for");
    VERIFY_ERROR(parse("a <- structure(1:5, .Dim = c(2, 3))"), "has 5 values, but its dimensions need 6");
    VERIFY_ERROR(parse("a <- " + QString("c(").repeated(1000).toStdString()), "nested");
  }

  void bindsArraysOfEveryFormat() {
    const std::string script = R"(
import os, h5py, numpy, zarr
os.chdir(path)
numpy.save("X.npy", numpy.asfortranarray([[1, 2], [3, 4], [5, 6]], dtype=">f4"))
numpy.savez("more.npz", Y=numpy.array([True, False, True]), unused=numpy.zeros(9))
with h5py.File("groups.h5", "w") as file:
    file["survey/county"] = ["b", "a", "b"]
    file["survey/s"] = 2.5
zarr.save("w.zarr", numpy.array([7, 8, 9], dtype="uint8"))
)";
    VERIFY_PYTHON(script, scratch_->path());
    InputFiles files = write(grouped + " int K; matrix[N, K] X; real s; array[N] int w;"s, {});
    for (const char* name : {"X.npy", "more.npz", "groups.h5", "w.zarr"})
      files.data.emplace_back(scratch_->path(name));
    QCOMPARE(bind(files), "N=3 J=2 county=1,2,1 y=1,0,1 K=2 X=1,2,3,4,5,6 s=2.5 w=7,8,9"s);
  }

  void aRunKeepsItsLabelsAndLargeArrays() {
    std::string rows = "county,y\n";
    for (int row = 0; row <= 100000; ++row)
      rows += fmt::format("{},{}\n", row % 2 == 0 ? "Aitkin" : "\"Lac, Qui\"", row % 7);
    NewRun request{.inputs = write(grouped, {{"t.csv", rows}},
                                   "transformed data { real m = mean(y); } parameters { matrix[2, J] a; } "
                                   "model { to_vector(a) ~ normal(m, 1); }"),
                   .settings = {.chains = 1, .draws = 10},
                   .folder = scratch_->path("run")};
    const std::string bound = bind(request.inputs);
    startRun(request);
    const Texts labels{"a[1,Aitkin]", "a[1,Lac, Qui]", "a[2,Aitkin]", "a[2,Lac, Qui]"};
    QCOMPARE(labelsIn(request.folder, "a"), labels);
    QVERIFY(readBytes(request.folder / "data.json").size() < 100);
    QVERIFY(isFile(request.folder / "data-2-y.npy"));
    QVERIFY(bind({request.inputs.program, {request.folder / "bindings.json"}}) == bound);
    QCOMPARE(loadData(request.folder / "bindings.json").at("y").values.size(), 100001U);

    removePath(scratch_->path("t.csv"));
    QVERIFY(resumeRun(request.folder, 20).status == Status::Finished);
    QCOMPARE(labelsIn(request.folder, "a"), labels);
    std::string edited = readBytes(request.folder / "data-2-y.npy");
    edited[edited.size() - 2] ^= 1;
    replaceFile(request.folder / "data-2-y.npy", edited);
    VERIFY_ERROR(resumeRun(request.folder, 30), "have been edited");

    request.inputs.data = {scratch_->write("d.json", R"({"county": [1, 2], "y": [0, 1]})")};
    request.overwrite = true;
    startRun(request);
    QVERIFY(!isFile(request.folder / "data-2-y.npy") && !isFile(request.folder / "bindings.json"));
  }
};

QTEST_GUILESS_MAIN(BindingTest)
#include "binding_test.moc"
