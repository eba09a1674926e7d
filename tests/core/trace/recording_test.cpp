#include "core/trace/recording.h"

#include <QTest>
#include <cmath>

#include "tests/support/failure.h"

using namespace credence;
using namespace credence::trace;
using namespace std::string_literals;
using array::DType;
using Counts = std::vector<std::size_t>;
using Values = std::vector<double>;

namespace {

Point scalars(std::initializer_list<std::pair<std::string, double>> values) {
  Point point;
  for (const auto& [name, value] : values) point[name] = {{}, {value}};
  return point;
}

/// `x` is the number given, and `W[i,j]` is 100 times that plus 10 i + j.
Point pointOf(double x) {
  Point point = scalars({{"x", x}});
  point["W"].shape = {2, 3};
  for (const double place : {11, 12, 13, 21, 22, 23}) point["W"].values.push_back(100 * x + place);
  return point;
}

Recording emptyRecording() {
  return Recording({{.name = "x", .dtype = DType::Int64},
                    {.name = "W", .dimensions = {{"row", 2, 1}, {"site", 3, 0, {"a", "b", "c"}}}}});
}

/// Chain 5 has the warm-up -2, -1 and the draws 0 to 9; chain 7 has the draws 100 to 103.
Trace twoChains() {
  Recording recording = emptyRecording();
  for (const int id : {5, 7}) recording.begin(id, 10, {{{"energy"}}});
  for (int i = -2; i < 10; ++i) {
    recording.record(5, pointOf(i), std::array{scalars({{"energy", i + 0.5}})},
                     i < 0 ? Recording::Phase::Warmup : Recording::Phase::Sampling);
  }
  for (int i = 100; i < 104; ++i) recording.record(7, pointOf(i), std::array{scalars({{"energy", i + 0.5}})});
  return recording.trace();
}

Values seriesOf(const Trace& trace, std::string_view group, std::string_view name) {
  const Variable& variable = *trace.find(group)->find(name);
  return readSeries(variable, {0, variable.size()}, selectDraws(*trace.find(group), {}));
}

}  // namespace

class RecordingTest : public QObject {
  Q_OBJECT

private slots:
  void keepsChainsWarmupAndInterruptionsApart() {
    const Trace trace = twoChains();
    QCOMPARE(trace.chainIds, (std::vector<std::int64_t>{5, 7}));
    QCOMPARE(trace.posterior().lengths, (Counts{10, 4}));
    QCOMPARE(seriesOf(trace, warmupPosteriorGroup, "x"), (Values{-2, -1}));
    QCOMPARE(seriesOf(trace, warmupSampleStatsGroup, "energy"), (Values{-1.5, -0.5}));
    QVERIFY(pointAt(trace.posterior(), 0, 0) == pointOf(0));
    QVERIFY(pointAt(trace.posterior(), 1, -1) == pointOf(103));
    VERIFY_ERROR(pointAt(trace.posterior(), 1, 4), "no draw 4: the chain has 4");
    VERIFY_ERROR(pointAt(trace.posterior(), 2, 0), "no chain 3");
  }

  void appendsOnlyWithTheSameStatistics() {
    const Samplers samplers{{{"tune", DType::Bool}, {"diverging", DType::Bool}},
                            {{"diverging", DType::Bool}}};
    const auto statistics = [](double second) {
      return std::array{scalars({{"tune", 0}, {"diverging", 0}}), scalars({{"diverging", second}})};
    };
    Recording recording = emptyRecording();
    VERIFY_ERROR(recording.record(0, pointOf(1)), "has not been begun");
    recording.begin(0, 1, samplers);
    recording.record(0, pointOf(1), statistics(0));
    const Trace before = recording.trace();

    VERIFY_ERROR(recording.begin(0, 1, {samplers.front()}), "statistics differ");
    VERIFY_ERROR(recording.record(0, pointOf(2)), "expected those of 2");
    VERIFY_ERROR(recording.record(0, scalars({{"x", 2}}), statistics(0)), "no value for W");
    VERIFY_ERROR(recording.record(0, scalars({{"x", 2}, {"W", 2}}), statistics(0)), "the shape (2, 3)");
    VERIFY_ERROR(recording.record(0, pointOf(2), statistics(0), Recording::Phase::Warmup),
                 "past its warm-up");
    recording.begin(0, 1, samplers);
    recording.record(0, pointOf(2), statistics(1));

    const Trace after = recording.trace();
    QCOMPARE(seriesOf(before, posteriorGroup, "x"), Values{1});
    QCOMPARE(seriesOf(after, posteriorGroup, "x"), (Values{1, 2}));
    QCOMPARE(after.samplers.at(1), std::vector{"diverging"s});
    QCOMPARE(after.find(sampleStatsGroup)->find("diverging")->label(1), "diverging[1]"s);
    QCOMPARE(*readDivergences(after, selectDraws(after.posterior(), {})), (std::vector{false, true}));
  }

  void slicesAsPythonDoes() {
    const Trace trace = twoChains();
    const auto drawsOf = [&](const Slice& draws) {
      return seriesOf(slice(trace, draws), posteriorGroup, "x");
    };
    QCOMPARE(drawsOf({.step = 3}), (Values{0, 3, 6, 9, 100, 103}));
    QCOMPARE(drawsOf({-3, -1}), (Values{7, 8, 101, 102}));
    QCOMPARE(drawsOf({5, 500, 4}), (Values{5, 9}));
    QCOMPARE(drawsOf({3, 2}), Values{});
    QCOMPARE(seriesOf(slice(slice(trace, {1, {}, 2}), {1, {}, 2}), sampleStatsGroup, "energy"),
             (Values{3.5, 7.5, 103.5}));
    VERIFY_ERROR(slice(trace, {.step = 0}), "at least 1");
  }

  void selectsChainsDrawsAndElements() {
    const Trace trace = twoChains();
    const Trace part = subset(trace, {.burn = 1, .thin = 2, .chains = {1}, .patterns = {"W[2,a]", "W[2,c]"}});
    QCOMPARE(part.chainIds, std::vector<std::int64_t>{7});
    QCOMPARE(part.posterior().variables.size(), 1U);
    QCOMPARE(part.posterior().find("W")->label(1), "W[2,c]"s);
    QCOMPARE(seriesOf(part, posteriorGroup, "W"), (Values{10121, 10321, 10123, 10323}));
    QCOMPARE(seriesOf(part, sampleStatsGroup, "energy"), (Values{101.5, 103.5}));
    QVERIFY(!part.find(warmupPosteriorGroup));
    QCOMPARE(subset(trace, {.chains = {1, 0}}).find(warmupPosteriorGroup)->lengths, (Counts{0, 2}));
    VERIFY_ERROR(subset(trace, {.patterns = {"y"}}), "no variable matches 'y'");
  }

  void buildsFromPoints() {
    const Trace trace = fromPoints(std::array{pointOf(4), pointOf(2)});
    QCOMPARE(trace.posterior().lengths, Counts{2});
    QVERIFY(pointAt(trace.posterior(), 0, 1) == pointOf(2));
    VERIFY_ERROR(fromPoints(std::array{scalars({{"x", 1}}), pointOf(2)}),
                 "a variable that the trace does not");
    VERIFY_ERROR(fromPoints({}), "at least one point");
  }

  void trimsOnlyTrailingDrawsWithoutAnyNumber() {
    const auto lengthOf = [](const std::vector<Values>& rows) {
      std::vector<Point> points;
      for (const Values& row : rows)
        points.push_back({{"a", {{}, {row[0]}}}, {"b", {{2}, {row[1], row[2]}}}});
      Trace trace = fromPoints(points);
      trimPadding(trace);
      return std::pair(trace.posterior().lengths.front(), trace.warnings.size());
    };
    const Values blank{NAN, NAN, NAN};
    using Result = std::pair<std::size_t, std::size_t>;
    QCOMPARE(lengthOf({{1, 2, 3}, {0, 0, 0}, {0, 0, 0}}), Result(3, 0));
    QCOMPARE(lengthOf({blank, {1, 2, 3}, {NAN, NAN, 1}, blank, blank}), Result(3, 1));
    QCOMPARE(lengthOf(std::vector(100, blank)), Result(0, 1));
  }
};

QTEST_APPLESS_MAIN(RecordingTest)
#include "recording_test.moc"
