#include <QTest>

#include "core/lang/lexer.h"
#include "core/lang/limits.h"
#include "core/lang/parser.h"
#include "core/lang/walk.h"

using namespace credence::lang;

namespace {

/// Each token as a letter for its kind and then its text.
QString listTokens(std::string_view text, bool insideComment = false) {
  constexpr std::string_view letters = "nbtkirzsocCSd!";
  std::string list;
  for (const Token& token : tokenise(text, insideComment))
    list += std::string{letters.at(static_cast<std::size_t>(token.kind)), ':'}
                .append(text.substr(token.span.begin, token.span.end - token.span.begin))
                .append(" ");
  return QString::fromStdString(list).trimmed();
}

struct Parsed {
  Program program;
  std::vector<Diagnostic> errors;
};

Parsed parseText(std::string text) {
  Parsed parsed;
  parsed.program.source = {"m.stan", std::move(text)};
  Reporter reporter;
  try {
    parse(parsed.program, reporter);
  } catch (const AnalysisAbandoned&) {
    CREDENCE_ASSERT(reporter.hasErrors());
  }
  parsed.errors = reporter.diagnostics();
  return parsed;
}

/// The tree in prefix form, with leaves as written.
std::string outline(const Expression& expression, const std::string& text) {
  std::string children;
  forEachChild(expression, [&](const Expression& child) { children += " " + outline(child, text); });
  if (children.empty())
    return text.substr(expression.span.begin, expression.span.end - expression.span.begin);
  std::string head = "list";
  if (const auto* call = std::get_if<Call>(&expression.node)) head = call->name;
  if (const auto* logical = std::get_if<Logical>(&expression.node)) head = logical->isAnd ? "and" : "or";
  if (const auto* member = std::get_if<TupleMember>(&expression.node))
    head = std::to_string(member->position);
  if (std::holds_alternative<Conditional>(expression.node)) head = "if";
  if (std::holds_alternative<Indexed>(expression.node)) head = "at";
  return "(" + head + children + ")";
}

template <typename Node>
const Node& modelStatement(const Parsed& parsed, std::size_t index = 0) {
  return std::get<Node>(parsed.program.block(Block::Model).at(index).node);
}

}  // namespace

class SyntaxTest : public QObject {
  Q_OBJECT

private slots:
  void tokensHaveKinds() {
    QCOMPARE(listTokens("data{real x1_;for \"a//b\"} // c\n/* d */"),
             "b:data o:{ t:real n:x1_ o:; k:for s:\"a//b\" o:} c:// c c:/* d */");
    QCOMPARE(listTokens("1 1_000 1. .5 1e-3 1.5E+2 2i 1e 1_"),
             "i:1 i:1_000 r:1. r:.5 r:1e-3 r:1.5E+2 z:2i i:1 n:e i:1 !:_");
    QCOMPARE(listTokens("a.*=b%/%c.^d<=-e||f|g'"),
             "n:a o:.*= n:b o:%/% n:c o:.^ n:d o:<= o:- n:e o:|| n:f o:| n:g o:'");
  }

  void unfinishedTextStillHasTokens() {
    QCOMPARE(listTokens("\xEF\xBB\xBFx \"a\r\n# b\n$ é /*/ c"), "n:x S:\"a d:# b !:$ !:é C:/*/ c");
    QCOMPARE(listTokens("a */ b", true), "c:a */ n:b");
    QCOMPARE(listTokens("", true), "C:");
  }

  void operatorsGroupAsInStan_data() {
    QTest::addColumn<QString>("tree");
    QTest::newRow("a - b - c") << "(subtract (subtract a b) c)";
    QTest::newRow("a + b * c") << "(add a (multiply b c))";
    QTest::newRow("a * b .* c ./ d % e / f")
        << "(divide (modulus (elt_divide (elt_multiply (multiply a b) c) d) e) f)";
    QTest::newRow("a * b \\ c") << "(multiply a (mdivide_left b c))";
    QTest::newRow("a * b %/% c") << "(multiply a (int_divide b c))";
    QTest::newRow("-a %/% b") << "(int_divide (minus a) b)";
    QTest::newRow("-a ^ b") << "(minus (pow a b))";
    QTest::newRow("a ^ b .^ c") << "(pow a (elt_pow b c))";
    QTest::newRow("a ^ -b * c") << "(multiply (pow a (minus b)) c)";
    QTest::newRow("a ^ b[i]'") << "(pow a (transpose (at b i)))";
    QTest::newRow("!a == b < +c") << "(logical_eq (logical_negation a) (logical_lt b (plus c)))";
    QTest::newRow("a || b && c != d") << "(or a (and b (logical_neq c d)))";
    QTest::newRow("a || b ? c : d ? e : f") << "(if (or a b) c (if d e f))";
    QTest::newRow("(a + b) * c") << "(multiply (add a b) c)";
    QTest::newRow("f(a | b, {c, [d]})") << "(f a b (list c (list d)))";
    QTest::newRow("a[b ? c : d : e]") << "(at a (if b c d) e)";
    QTest::newRow("(a, b).2.1") << "(1 (2 (list a b)))";
  }

  void operatorsGroupAsInStan() {
    QFETCH(QString, tree);
    const Parsed parsed = parseText(std::string("model { x = ") + QTest::currentDataTag() + "; }");
    QVERIFY(parsed.errors.empty());
    QCOMPARE(outline(modelStatement<Assignment>(parsed).value, parsed.program.source.text).c_str(), tree);
  }

  void numbersKeepTheirValues() {
    const Parsed parsed = parseText("model { print(2_147_483_647, 010, 1_0.2_5e-1, .5, 4.9e-324); }");
    QVERIFY(parsed.errors.empty());
    std::vector<double> values;
    for (const Expression& part : modelStatement<Message>(parsed).parts)
      values.push_back(std::get<NumberLiteral>(part.node).value);
    QVERIFY(values == (std::vector<double>{2147483647, 10, 1.025, 0.5, 4.9e-324}));
  }

  void indicesKeepTheirEnds() {
    const Parsed parsed = parseText("model { a[i, :, , i:, :j, i:j] = 0; }");
    QString forms;
    for (const Index& index : std::get<Indexed>(modelStatement<Assignment>(parsed).target.node).indices)
      forms += QString(index.first ? "i" : "") + (index.isRange ? ":" : "") + (index.last ? "j " : " ");
    QCOMPARE(forms, "i : : i: :j i:j ");
  }

  void declarationsShareTheirType() {
    const Parsed parsed = parseText("data { array[N, 2] vector<upper=u + 1, lower=-1>[K] a, b; }");
    const auto& block = parsed.program.block(Block::Data);
    QCOMPARE(block.size(), 2U);
    const DeclaredType& type = *std::get<Declaration>(block[1].node).declared;
    QCOMPARE(&type, std::get<Declaration>(block[0].node).declared.get());
    QCOMPARE(toString(type.type), "array[,] vector");
    QCOMPARE(outline(*type.upper, parsed.program.source.text), "(add u 1)");
    QCOMPARE(outline(*type.lower, parsed.program.source.text), "(minus 1)");
    QCOMPARE(type.sizes.size(), 1U);
  }

  void elseBelongsToTheNearestIf() {
    const Parsed parsed = parseText("model { if (a) if (b) ; else ; }");
    const auto& outer = modelStatement<If>(parsed);
    QVERIFY(!outer.whenFalse);
    QVERIFY(std::get<If>(outer.whenTrue->node).whenFalse);
  }

  void tildeTakesItsVariateAndBounds() {
    const Parsed parsed = parseText("model { {a, T} ~ normal(0, 1) T[, 2]; }");
    const auto& tilde = modelStatement<Tilde>(parsed);
    QCOMPARE(outline(tilde.density, parsed.program.source.text), "(normal (list a T) 0 1)");
    QVERIFY(!tilde.lower && tilde.upper);
  }

  /// The row's name is a program with `@` where its one error starts.
  void mistakesAreNamedInPlace_data() {
    QTest::addColumn<QString>("message");
    QTest::newRow("data { int N@\n real x; }") << "expected ';'";
    QTest::newRow("data { real @until; }") << "'until' is a reserved word";
    QTest::newRow("data { @vectr[N] x; }") << "did you mean 'vector'?";
    QTest::newRow("model { @double x; }") << "did you mean 'real'?";
    QTest::newRow("@paramters { }") << "did you mean 'parameters'?";
    QTest::newRow("@generated quantites { }") << "did you mean 'generated quantities'?";
    QTest::newRow("model { } @data { }") << "the data block must come before the model block";
    QTest::newRow("model { } @model { }") << "only one model block";
    QTest::newRow("data @{ int N;\n parameters { }") << "not closed before the next block";
    QTest::newRow("model { } @}") << "closes nothing";
    QTest::newRow("model { @/* x }") << "never closed";
    QTest::newRow("model { print(@\"a); }") << "not closed";
    QTest::newRow("model { x = 1 @− 2; }") << "only ASCII";
    QTest::newRow("data { int N @= 1; }") << "cannot be given a value";
    QTest::newRow("model { @simplex[2] x; }") << "declare it as 'vector'";
    QTest::newRow("data { real@<lower=0, offset=1> x; }") << "both bounds and an offset";
    QTest::newRow("data { real<lower=0, @lower=1> x; }") << "given twice";
    QTest::newRow("data { int@<offset=1> x; }") << "an int cannot";
    QTest::newRow("data { simplex@<lower=0>[2] x; }") << "takes no bounds";
    QTest::newRow("data { @matrix[2] x; }") << "two sizes";
    QTest::newRow("functions { real f(vector[@2] x) { return 1; } }") << "have no sizes";
    QTest::newRow("functions { real f() @return 1; }") << "the function's body";
    QTest::newRow("model { x = @2147483648; }") << "cannot be larger";
    QTest::newRow("model { x = @1e999; }") << "beyond the range";
    QTest::newRow("model { x = f(1, @); }") << "expected an expression";
    QTest::newRow("model { if (a @= b) { x = 1; } else { x = 2; } }") << "write '=='";
    QTest::newRow("model { target @= 1; }") << "expected '+='";
    QTest::newRow("model { x = {1, @, 2}; }") << "expected an expression";
  }

  void mistakesAreNamedInPlace() {
    QFETCH(QString, message);
    std::string text = QTest::currentDataTag();
    const std::size_t place = text.find('@');
    const Parsed parsed = parseText(text.erase(place, 1));
    QCOMPARE(parsed.errors.size(), 1U);
    QVERIFY2(QString::fromStdString(parsed.errors[0].message).contains(message),
             parsed.errors[0].message.c_str());
    QCOMPARE(parsed.errors[0].span.begin, place);
  }

  void parsingCarriesOnAfterAnError() {
    const Parsed parsed =
        parseText("data {\nint 1;\n}\nmodel {\nfor (i in 1:) { a = 1; }\nb = 2;\n{ c = ; }\n}");
    std::vector<int> lines;
    for (const Diagnostic& error : parsed.errors)
      lines.push_back(positionOf(parsed.program.source, error.span.begin).line);
    QCOMPARE(lines, (std::vector{2, 5, 7}));
    QCOMPARE(parseText(std::string(1000, '$')).errors.size(), limits::errors);
  }

  void positionsCountCharactersAndAnyLineEnd() {
    const Source source{"m.stan",
                        "\xEF\xBB\xBF"
                        "a\r\nb\rc\n/*é*/d"};
    const auto place = [&](char letter) {
      const Position position = positionOf(source, static_cast<std::uint32_t>(source.text.find(letter)));
      return std::pair(position.line, position.column);
    };
    QCOMPARE(place('a'), std::pair(1, 1));
    QCOMPARE(place('b'), std::pair(2, 1));
    QCOMPARE(place('c'), std::pair(3, 1));
    QCOMPARE(place('d'), std::pair(4, 6));
  }

  void renderingPutsACaretUnderTheSpan() {
    QCOMPARE(render({"m.stan", "a\n\t/*é*/ bad x\r\nz"}, {Severity::Error, {10, 13}, "wrong\ndetail"}),
             "m.stan:2:8: error: wrong\n  2 | \t/*é*/ bad x\n    | \t      ^~~\ndetail");
    QCOMPARE(render({"m.stan", "ab"}, {Severity::Warning, {2, 99}, "late"}),
             "m.stan:1:3: warning: late\n  1 | ab\n    |   ^");
  }

  void renderingIsSafeForATerminal() {
    QCOMPARE(render({"m", "\x1B[2J\xC2\x9B x"}, {Severity::Error, {7, 8}, "e"}),
             "m:1:7: error: e\n  1 | ?[2J? x\n    |       ^");
    const std::string text = std::string(5000, 'a') + "X" + std::string(5000, 'a');
    const auto lines =
        QString::fromStdString(render({"m", text}, {Severity::Error, {5000, 5001}, "e"})).split('\n');
    QVERIFY(lines[1].size() < 200);
    QCOMPARE(lines[2].indexOf('^'), lines[1].indexOf('X'));
  }
};

QTEST_APPLESS_MAIN(SyntaxTest)
#include "syntax_test.moc"
