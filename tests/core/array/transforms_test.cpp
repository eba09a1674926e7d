#include <rapidcheck.h>

#include <QTest>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/array/blocks.h"
#include "core/array/normalize.h"
#include "core/array/overview.h"
#include "core/array/slice.h"
#include "core/array/values.h"
#include "core/base/error.h"
#include "tests/support/failure.h"

namespace credence::array {
namespace {

using Doubles = std::vector<double>;

template <class Value>
DatasetPtr datasetOf(DType type, Shape shape, const std::vector<Value>& values, Shape chunks = {}) {
  Array stored(type, std::move(shape));
  CREDENCE_ASSERT(stored.bytes().size() == values.size() * sizeof(Value));
  std::ranges::copy(std::as_bytes(std::span(values)), stored.bytes().begin());
  return inMemory(std::move(stored), {.chunks = std::move(chunks), .origin = "x"});
}

DatasetPtr doubles(Shape shape, const Doubles& values) {
  return datasetOf(DType::Float64, std::move(shape), values);
}

DatasetPtr counting(const Shape& shape) {
  Doubles values(elementCount(shape));
  std::iota(values.begin(), values.end(), 0.0);
  return doubles(shape, values);
}

Doubles valuesOf(const DatasetPtr& dataset) {
  return dataset->readAll().toDoubles();
}

Doubles cut(const DatasetPtr& dataset, std::string_view slice) {
  return valuesOf(sliced(dataset, parseSlice(slice, dataset->shape())));
}

/// The textbook's two passes, in extended precision, over `count` values that lie `stride` apart.
void normalizeLane(double* values, std::size_t count, std::size_t stride) {
  long double mean = 0;
  long double squares = 0;
  const long double first = values[0];
  for (std::size_t i = 0; i < count; ++i) mean += values[i * stride] - first;
  mean /= count;
  for (std::size_t i = 0; i < count; ++i)
    squares += (values[i * stride] - first - mean) * (values[i * stride] - first - mean);
  for (std::size_t i = 0; i < count; ++i) {
    values[i * stride] =
        static_cast<double>((values[i * stride] - first - mean) / std::sqrt(squares / count));
  }
}

Doubles normalizedByHand(Doubles values, const Shape& shape, std::optional<int> axis) {
  const std::size_t length = axis ? shape[*axis] : values.size();
  const std::size_t inner = axis ? stridesOf(shape, 1)[*axis] : 1;
  for (std::size_t start = 0; start < values.size(); start += length * inner) {
    for (std::size_t i = 0; i < inner; ++i) normalizeLane(&values[start + i], length, inner);
  }
  return values;
}

/// Infinite if either has a NaN.
double farthest(const Doubles& a, const Doubles& b) {
  double most = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    most = std::isnan(a[i] - b[i]) ? INFINITY : std::max(most, std::abs(a[i] - b[i]));
  }
  return most;
}

Doubles noise(std::size_t count, double centre) {
  std::mt19937_64 random(1);
  Doubles values(count);
  for (double& value : values) value = centre + static_cast<double>(random() >> 11U) * 0x1p-53;
  return values;
}

}  // namespace

class TransformsTest : public QObject {
  Q_OBJECT

private slots:
  void slicesAsNumPyDoes() {
    const DatasetPtr cube = counting({2, 3, 4});
    QCOMPARE(cut(cube, "1, -1"), (Doubles{20, 21, 22, 23}));
    QCOMPARE(cut(cube, "[..., 2]"), (Doubles{2, 6, 10, 14, 18, 22}));
    QCOMPARE(cut(cube, ":, ::2, 1:99:2"), (Doubles{1, 3, 9, 11, 13, 15, 21, 23}));
    QCOMPARE(cut(cube, "0,-2:,:-3,"), (Doubles{4, 8}));
    QCOMPARE(cut(cube, "1,2,3"), Doubles{23});
    QCOMPARE(sliced(cube, parseSlice("1:1, 0", cube->shape()))->shape(), (Shape{0, 4}));
    VERIFY_ERROR(cut(cube, "0, 3"), "\"3\" for axis 1; that axis has 3 positions");
    VERIFY_ERROR(cut(cube, "::-1"), "the step must be at least 1");
    VERIFY_ERROR(cut(cube, "1.5"), "expected a whole number");
    VERIFY_ERROR(cut(cube, "0,,1"), "expected a whole number");
    VERIFY_ERROR(cut(cube, "0,0,0,0"), "more parts than the array (2 x 3 x 4) has axes");
    const DatasetPtr words = inMemory({"a", "b", "c", "d", "e", "f"}, {2, 3});
    QCOMPARE(sliced(words, parseSlice(":, ::2", words->shape()))->readStrings(),
             (std::vector<std::string>{"a", "c", "d", "f"}));
  }

  void anySliceHoldsTheElementsThatItNames() {
    const DatasetPtr source = counting({40, 90, 200});
    QVERIFY(rc::check([&] {
      Slice slice;
      for (const std::size_t size : source->shape()) {
        const auto first = *rc::gen::inRange<std::size_t>(0, size);
        const auto step = *rc::gen::element<std::size_t>(1, 1, 2, 7, 30);
        slice.push_back(
            {first, std::min(divideRoundingUp(size - first, step), *rc::gen::element<std::size_t>(1, 5, 24)),
             step});
      }
      const DatasetPtr view = sliced(source, slice);
      Region region = wholeRegion(view->shape());
      region[1] = {region[1].count / 2, region[1].count - region[1].count / 2};
      const Doubles values = view->read(region).toDoubles();
      auto index = cornerOf(region);
      for (const double value : values) {
        const auto at = [&](std::size_t axis) { return slice[axis].first + index[axis] * slice[axis].step; };
        if (value != static_cast<double>((at(0) * 90 + at(1)) * 200 + at(2))) RC_FAIL("another element");
        array::advance(index, region);
      }
    }));
  }

  void normalizesWithThePopulationSd() {
    const auto [dataset, moments] =
        normalize(datasetOf<std::int16_t>(DType::Int16, {8}, {2, 4, 4, 4, 5, 5, 7, 9}), {});
    QCOMPARE(moments->mean, 5.0);
    QCOMPARE(moments->sd, 2.0);
    QCOMPARE(dataset->dtype(), DType::Float64);
    QCOMPARE(valuesOf(dataset), (Doubles{-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2}));
    const DatasetPtr narrow = datasetOf<float>(DType::Float32, {2, 2}, {1, 10, 3, 0});
    QCOMPARE(normalize(narrow, 0).dataset->dtype(), DType::Float32);
    QCOMPARE(valuesOf(normalize(narrow, 0).dataset), (Doubles{-1, 1, 1, -1}));
    QCOMPARE(valuesOf(normalize(narrow, -1).dataset), (Doubles{-1, 1, 1, -1}));
    QCOMPARE(valuesOf(normalize(doubles({2, 2}, {1, 2, 3, 4}), 1).dataset), (Doubles{-1, 1, -1, 1}));
  }

  /// A sum of squares would keep no digit here.
  void normalizesLargeArraysFarFromZeroAlikeOnAnyThreads() {
    const Shape shape{70, 30, 250};
    const Doubles values = noise(elementCount(shape), 1e9);
    const DatasetPtr source = datasetOf(DType::Float64, shape, values, {64, 30, 50});
    for (const std::optional<int> axis : {std::optional<int>(), {0}, {1}, {2}}) {
      const Doubles alone = valuesOf(normalize(source, axis, {.threads = 1}).dataset);
      QVERIFY(farthest(alone, normalizedByHand(values, shape, axis)) < 1e-13);
      const DatasetPtr shared = normalize(source, axis, {.threads = 5}).dataset;
      QVERIFY(valuesOf(shared) == alone);
      QCOMPARE(shared->read({{69, 1}, {3, 1}, {7, 1}}).toDoubles().front(), alone[(69 * 30 + 3) * 250 + 7]);
    }
  }

  void normalizesWithMoreMeansThanAreKept() {
    const Shape shape{3, 1'100'000};
    const Doubles values = noise(elementCount(shape), 5);
    Doubles column{values[1'000'000], values[2'100'000], values[3'200'000]};
    normalizeLane(column.data(), 3, 1);
    const Doubles part =
        normalize(doubles(shape, values), 0).dataset->read({{1, 2}, {999'999, 2}}).toDoubles();
    QVERIFY(farthest({part[1], part[3]}, {column[1], column[2]}) < 1e-14);
  }

  void normalizesValuesWhoseSquaresOverflowOrVanish() {
    for (const double scale : {1e-300, 1e-160, 1e200, 1.7e308}) {
      QCOMPARE(valuesOf(normalize(doubles({4}, {-scale, scale, scale, -scale}), {}).dataset),
               (Doubles{-1, 1, 1, -1}));
    }
  }

  void saysWhyItCannotNormalize() {
    VERIFY_ERROR(normalize(doubles({3000}, Doubles(3000, 0.1)), {}), "it is constant: every value is 0.1");
    VERIFY_ERROR(normalize(doubles({}, {4}), {}), "it is constant");
    VERIFY_ERROR(normalize(doubles({2, 2}, {1, 7, 2, 7}), 0), "constant along [:, 1]: every value is 7");
    VERIFY_ERROR(normalize(doubles({2, 2}, {1, 2, NAN, 4}), {}), "the value at [1, 0] is NaN");
    VERIFY_ERROR(normalize(doubles({2, 2}, {1, -INFINITY, 3, 4}), 1), "the value at [0, 1] is -Inf");
    VERIFY_ERROR(normalize(doubles({0, 2}, {}), {}), "it has no values");
    VERIFY_ERROR(normalize(counting({2, 2}), 2), "it has no axis 2");
    VERIFY_ERROR(normalize(inMemory({"a", "b"}, {2}), {}), "not real numbers");
  }

  void poolsAndCountsEveryFiniteValue() {
    const Cells cells = poolCells(*doubles({3, 3}, {1, 2, 3, 4, NAN, 6, 7, 8, INFINITY}), 3, 2, 2);
    QCOMPARE(cells.cells.size(), 4U);
    QCOMPARE(cells.cells[0].mean(), 7.0 / 3);
    QCOMPARE(cells.cells[1].most, 6.0);
    QCOMPARE(cells.cells[2].least, 7.0);
    QCOMPARE(cells.cells[3].count, 0U);
    const Cells large = poolCells(*counting({1000, 700}), 700'000, 1, 7);
    QCOMPARE(large.cells[6].least, 600'000.0);
    QCOMPARE(large.cells[6].mean(), 649'999.5);

    const Histogram dice = histogram(*datasetOf<std::uint8_t>(DType::UInt8, {5}, {1, 3, 3, 4, 1}));
    QCOMPARE(dice.counts, (std::vector<std::size_t>{2, 0, 2, 1}));
    QCOMPARE(dice.start, 0.5);
    const Histogram wide = histogram(*doubles({4}, {-1e308, NAN, 1e308, 1e307}));
    QCOMPARE(wide.counts, (std::vector<std::size_t>{1, 0, 0, 0, 0, 1, 0, 0, 0, 1}));
    QCOMPARE(wide.leftOut, 1U);
    QCOMPARE(histogram(*doubles({2}, {1e300, 1e300})).counts, std::vector<std::size_t>{2});
  }

  void spellsElementsInTheirOwnType() {
    using Words = std::vector<std::string>;
    const auto spelt = [](const DatasetPtr& dataset) {
      return readCells(*dataset, {0, dataset->shape()[0]}, {0, 1});
    };
    QCOMPARE(spelt(datasetOf<float>(DType::Float32, {4}, {0.1F, 3, -0.0F, 1e30F})),
             (Words{"0.1", "3.0", "-0.0", "1e+30"}));
    QCOMPARE(spelt(datasetOf<std::uint64_t>(DType::UInt64, {1}, {~0ULL})), Words{"18446744073709551615"});
    QCOMPARE(spelt(datasetOf<double>(DType::Complex128, {2}, {1.5, -2, NAN, 0})),
             (Words{"1.5-2.0j", "NaN+0.0j"}));
    QCOMPARE(readCells(*counting({2, 2, 3}), {1, 2}, {1, 2}), (Words{"4.0", "5.0", "7.0", "8.0"}));
  }

  void blocksStaySmallWhateverTheArray() {
    const DatasetInfo vast{.shape = {1U << 20U, 1U << 20U}, .chunks = {1U << 14U, 1U << 14U}};
    for (const BlockNeeds& needs : {BlockNeeds{4}, {4, {3, 1000}}, {8, {}, true}}) {
      const Shape block = planBlocks(vast, needs).box();
      QVERIFY(elementCount(block) * needs.itemSize <= 16U << 20U);
      QVERIFY(needs.unit.empty() || (block[0] % 3 == 0 && block[1] % 1000 == 0));
    }
  }

  void orderedWorkKeepsItsOrderAndEndsOnFailure() {
    std::vector<std::size_t> order;
    const auto note = [&](std::size_t index, std::size_t) { order.push_back(index); };
    parallelInOrder(
        500, {.threads = 6}, [](std::size_t, std::size_t) {}, note);
    QVERIFY(order.size() == 500 && std::ranges::is_sorted(order));
    const auto failAtNine = [](std::size_t index, std::size_t) {
      if (index == 9) throw Error("nine");
    };
    VERIFY_ERROR(parallelInOrder(500, {.threads = 6}, failAtNine, note), "nine");
  }
};

}  // namespace credence::array

QTEST_APPLESS_MAIN(credence::array::TransformsTest)
#include "transforms_test.moc"
