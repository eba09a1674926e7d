// What is derived from the registry: the page of supported functions, and the editor's help.

#include <QTest>
#include <map>

#include "core/base/files.h"
#include "core/lang/assist.h"
#include "core/lang/stan_library.h"
#include "core/stanlib/function.h"

using namespace credence;
using namespace credence::lang;

namespace {

constexpr std::string_view introduction = R"(# Supported functions

This page is generated from the registry. After adding a function, write it again with
`CREDENCE_UPDATE_DOCS=1 build/tests/core_lang_reference_test`. [The Stan language](language.md) covers the rest.

An int may stand wherever a real is wanted. Other words in the signatures mean:

| Word | Types |
|---|---|
| `reals`, `ints`, `vectors` | As in Stan's manual: one, or a container of them |
| `T`, `R` | Any type, the same at each mention; `R` is `T` with reals for ints |
| `V`, `W` | `vector`, `row_vector` or, for `V`, `matrix`; the same at each mention |
| `integers`, `scalars` | One int, or an array of ints that has `T`'s sizes; `scalars` may also be one real |
| `array[...]` | An array of any depth, or none; the same at each mention |
)";

std::string code(std::string_view text) {
  return "`" + std::string(text) + "`";
}

void append(std::string& list, std::string_view separator, const std::string& item) {
  list.append(list.empty() ? "" : separator).append(item);
}

std::string signaturesOf(const stanlib::Function& function) {
  std::string text;
  for (const stanlib::Signature& signature : function.signatures) append(text, "<br>", code(signature.text));
  return text;
}

std::string supportedPage() {
  std::map<std::string, std::string> namesBySignatures;
  std::string distributions;
  std::string missing;
  for (const std::string_view name : stanFunctionNames()) {
    const stanlib::Function* function = stanlib::findFunction(name);
    const std::string family(name.substr(0, name.rfind('_')));
    if (function == nullptr) {
      append(missing, ",\n", code(name));
    } else if (isDensity(name)) {
      std::string suffixes = code(name.substr(family.size()));
      for (const std::string_view suffix : {"_cdf", "_lcdf", "_lccdf", "_rng"}) {
        if (stanlib::findFunction(family + std::string(suffix)) != nullptr)
          append(suffixes, " ", code(suffix));
      }
      distributions += "| " + code(family) + " | " + suffixes + " | " + signaturesOf(*function) + " |\n";
    } else if (!(isProbabilityFunction(name) || name.ends_with("_rng")) ||
               !(isStanFunction(family + "_lpdf") || isStanFunction(family + "_lpmf"))) {
      append(namesBySignatures[signaturesOf(*function)], ", ", code(name));
    }
  }
  std::map<std::string, std::string> rows;
  for (const auto& [signatures, names] : namesBySignatures) rows[names] = signatures;
  std::string page =
      std::string(introduction) +
      "\n## Distributions\n\n| Distribution | Functions | Signatures of the density |\n|---|---|---|\n" +
      distributions + "\n## Functions\n\n| Functions | Signatures |\n|---|---|\n";
  for (const auto& [names, signatures] : rows) page += "| " + names + " | " + signatures + " |\n";
  return page + "\n## Not supported\n\nA program that calls one of these is refused by name and line:\n" +
         missing + ".\n";
}

QStringList offered(std::string_view before) {
  QStringList names;
  for (const Completion& choice : complete(before).choices) names << choice.name.c_str();
  return names;
}

}  // namespace

class ReferenceTest : public QObject {
  Q_OBJECT

private slots:
  void thePageIsCurrent() {
    const std::filesystem::path path = CREDENCE_SOURCE_DIR "/docs/reference/functions.md";
    if (qEnvironmentVariableIsSet("CREDENCE_UPDATE_DOCS")) replaceFile(path, supportedPage());
    QVERIFY2(readText(path) == supportedPage(), "Run this test with CREDENCE_UPDATE_DOCS=1.");
  }

  void wordsAreCompleted() {
    QCOMPARE(offered("functions { real sigmoid(real x) { } } data { real sigma; } model { x = 1 + si"),
             (QStringList{"sigma", "sigmoid", "simplex", "simplex_constrain", "simplex_jacobian",
                          "simplex_unconstrain", "sin", "singular_values", "sinh", "size"}));
    QCOMPARE(offered("functions { real caustic_lpdf(real y) { } } model { real cause; y ~ cau"),
             (QStringList{"caustic", "cauchy"}));
    QCOMPARE(offered("model { y ~ norm"), (QStringList{"normal", "normal_id_glm"}));
    QCOMPARE(complete("model { y ~ cau").typed, 3U);
    for (const char* text : {"// si", "/* si", "print(\"si", "x = 1e5", "x = ff"})
      QVERIFY2(offered(text).isEmpty(), text);
    QVERIFY(offered("").contains("parameters"));
  }

  void aPriorIsReadFromItsStatement() {
    const std::string program =
        R"(data { real top; } parameters { vector<lower=-1, upper=2.5>[2] b; real<upper=top> u;
      real<lower=0> s; } model { for (k in 1:2) b[k] ~ normal(-1, 2e1); u ~ cauchy(0, 1);
      target += student_t_lpdf(s | 3, 0, 5) - log(0.5); log(s) ~ logistic(0, 1); s ~ gamma(2, 1) T[1, ]; })";
    const auto at = [&](const char* word) { return priorAt(program, program.find(word)); };
    const WrittenPrior looped = at("normal").value();
    QVERIFY(looped.variate == "b[k]" && looped.text == "normal(-1,2e1)" && looped.lower == -1 &&
            looped.upper == 2.5);
    const WrittenPrior added = at("target").value();
    QVERIFY(added.text == "student_t(3,0,5)" && added.lower == 0 && std::isinf(added.upper));
    for (const char* word : {"cauchy", "logistic", "gamma", "vector"}) QVERIFY2(!at(word), word);
  }

  void callsAreDescribed() {
    const auto described = [](std::string_view before) {
      const auto help = describeCall(before);
      return help ? help->name + help->signatures.front() + " " + std::to_string(help->argument) : "nothing";
    };
    QCOMPARE(described("model { y ~ normal(exp(a[1, 2]), (b + [1, "),
             "normal(reals location, reals scale) 1");
    QCOMPARE(described("model { target += normal_lupdf(y | 0, "),
             "normal_lupdf(reals variate, reals location, reals scale) => real 2");
    QCOMPARE(described("functions { array[] real f(data  vector x,\n tuple(int, real) k) { f(x, "),
             "f(data vector x, tuple(int, real) k) => array[] real 1");
    QCOMPARE(described("model { rep_matrix(x, 2, "),
             "rep_matrix(real value, int rows, int columns) => matrix 2");
    for (const char* text : {"", "(", "exp(1)", "if (", "exp(1; x", "exp( // "})
      QCOMPARE(described(text), "nothing");
    QCOMPARE(argumentsOf("(vector f(vector, ...), array[,] real x, ...) => int"),
             (std::vector<std::string_view>{"vector f(vector, ...)", "array[,] real x", "..."}));
  }
};

QTEST_APPLESS_MAIN(ReferenceTest)
#include "reference_test.moc"
