#include "core/trace/selection.h"

#include <QTest>
#include <numeric>

#include "tests/support/failure.h"

using namespace credence;
using namespace credence::trace;
using Names = std::vector<std::string>;

class SelectionTest : public QObject {
  Q_OBJECT

  const Group group_{
      .lengths = {10, 2, 0},
      .variables = {
          {.name = "mu"},
          {.name = "mu_raw", .dimensions = {{.size = 2, .labels = {"Aitkin", "Öst"}}}},
          {.name = "none", .dimensions = {{.size = 0}}},
          {.name = "W", .dimensions = {{.size = 2, .firstIndex = 1}, {.size = 2, .firstIndex = 1}}}}};

  [[nodiscard]] Names labelsFor(const Names& patterns) const {
    Names labels;
    for (const auto& [variable, elements] : selectElements(group_, patterns)) {
      for (std::size_t i = elements.first; i < elements.end(); ++i) labels.push_back(variable->label(i));
    }
    return labels;
  }

private slots:
  void burnsAndThinsEachChain() {
    QCOMPARE(selectDraws(group_, {.thin = 3})[0].count, 4U);
    const auto slices = selectDraws(group_, {.burn = 3, .thin = 2});
    QCOMPARE(slices[0].count, 4U);
    QCOMPARE(slices[0].draw(3), 9U);
    QVERIFY(slices[1].count == 0 && slices[2].count == 0);
    QCOMPARE(
        selectDraws(group_, {.thin = std::numeric_limits<std::size_t>::max(), .chains = {1}}).at(0).count,
        1U);
    VERIFY_ERROR(selectDraws(group_, {.thin = 0}), "at least 1");
    VERIFY_ERROR(selectDraws(group_, {.chains = {3}}), "the trace has 3");
  }

  void matchesNamesAndLabels() {
    QCOMPARE(labelsFor({}).size(), 7U);
    QCOMPARE(labelsFor({"mu"}), Names{"mu"});
    QCOMPARE(labelsFor({"mu*"}), (Names{"mu", "mu_raw[Aitkin]", "mu_raw[Öst]"}));
    QCOMPARE(labelsFor({"W[*,2]", "W[1, 2]", "*[?st]"}), (Names{"mu_raw[Öst]", "W[1,2]", "W[2,2]"}));
    QCOMPARE(labelsFor({"w", "W[", "none", ""}), Names{});
    QVERIFY(matchesPattern("*ab*ab", "aabxabab"));
    QVERIFY(!matchesPattern("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(500, 'a')));
  }

  void readsSeriesAcrossBatches() {
    constexpr std::size_t draws = 50'000;
    std::vector<double> counting(3 * draws);
    std::iota(counting.begin(), counting.end(), 0.0);
    const Variable x{
        .name = "x", .dimensions = {{.size = 3}}, .source = drawsInMemory({{7, 8, 9}, counting}, 3)};
    const std::array slices{DrawSlice{1, 5, 7000, 7}, DrawSlice{0, 0, 1}};
    std::vector<double> expected;
    for (const int element : {1, 2}) {
      for (int i = 0; i < 7000; ++i) expected.push_back(3 * (5 + 7 * i) + element);
      expected.push_back(7 + element);
    }
    QCOMPARE(readSeries(x, {1, 2}, slices), expected);
  }

  void boxesCoverEveryRangeOfPositions() {
    const array::Shape shape{3, 1, 4, 2};
    for (std::size_t first = 0; first <= 24; ++first) {
      for (std::size_t end = first; end <= 24; ++end) {
        std::size_t next = first;
        for (const array::Region& box : array::regionsCovering({first, end - first}, shape)) {
          auto index = array::cornerOf(box);
          do {
            QCOMPARE(index[0] * 8 + index[2] * 2 + index[3], next++);
          } while (array::advance(index, box));
        }
        QCOMPARE(next, end);
      }
    }
  }
};

QTEST_APPLESS_MAIN(SelectionTest)
#include "selection_test.moc"
