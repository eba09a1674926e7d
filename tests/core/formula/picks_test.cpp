// A tick changes one thing in a formula, and keeps the rest.

#include "core/formula/picks.h"

#include <QTest>

using namespace credence::formula;

class PicksTest : public QObject {
  Q_OBJECT

private slots:
  void readsWhatIsTicked() {
    const Picks picks = picksOf("y | trials(n) ~ (a + log(b)) * c + offset(o) - a:c + (d || g / h)").value();
    QCOMPARE(picks.outcome, "y");
    QCOMPARE(picks.trials, "n");
    QCOMPARE(picks.predictors, (Names{"a", "b", "c"}));
    QCOMPARE(picks.pairs, (std::set<Names>{Names{"b", "c"}}));
    QCOMPARE(picks.groups, (decltype(picks.groups){{"g", {"d"}}, {"h", {"d"}}}));
    QVERIFY(!picksOf("y ~ a +") && !picksOf("a + b"));
  }

  void changesOneThing() {
    const std::vector<std::pair<std::string, std::string>> cases{
        {withOutcome("", "body mass"), "`body mass` ~ 1"},
        {withOutcome("y | se(s) ~ a * b + (a | g)", "a"), "a ~ b + (1 | g)"},
        {withTrials("y | weights(w) ~ a", "n"), "y | weights(w) + trials(n) ~ a"},
        {withTrials("y | trials(n) ~ a", ""), "y ~ a"},
        {withTerm("y ~ 1", {"a"}, true), "y ~ a"},
        {withTerm("y ~ 0 + s(x, k = 5) + (1 | g)", {"a"}, true), "y ~ 0 + s(x, k = 5) + a + (1 | g)"},
        {withTerm("y ~ a + b", {"a", "b"}, true), "y ~ a + b + a:b"},
        {withTerm("y ~ a", {"a"}, false), "y ~ 1"},
        {withTerm("y ~ a - 1 + b", {"a"}, false), "y ~ 1 - 1 + b"},
        {withTerm("y ~ (a + b) * c + I(a^2) + a:d + offset(a)", {"a"}, false), "y ~ b * c + offset(a)"},
        {withTerm("y ~ a + (0 + a | g) + (1 | g)", {"a"}, false), "y ~ (1 | g)"},
        {withTerm("y ~ a * b + c", {"a", "b"}, false), "y ~ a + b + c"},
        {withTerm("y ~ a + b + a:b", {"a", "b"}, false), "y ~ a + b"},
        {withTerm("y ~ a * b * c", {"a", "c"}, false), "y ~ a * b * c - a:c"},
        {withGroup("y ~ a", "g", true), "y ~ a + (1 | g)"},
        {withGroup("y ~ g + (a | g) + (1 | g/h)", "g", false), "y ~ g + (1 | h)"},
        {withSlope("y ~ a + (1 | g) + (1 | h)", "g", "a", true), "y ~ a + (a | g) + (1 | h)"},
        {withSlope("y ~ a + (a + b || g)", "g", "a", false), "y ~ a + (b || g)"}};
    for (const auto& [changed, expected] : cases)
      QCOMPARE(QString::fromStdString(changed), QString::fromStdString(expected));
  }
};

QTEST_APPLESS_MAIN(PicksTest)
#include "picks_test.moc"
