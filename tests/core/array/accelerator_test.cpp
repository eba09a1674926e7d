#include "core/array/accelerator.h"

#include <QTest>
#include <cmath>
#include <cstring>
#include <random>

#include "core/array/normalize.h"
#include "tests/support/failure.h"
#include "tests/support/opencl.h"

namespace credence::array {
namespace {

template <class Value>
DatasetPtr datasetOf(DType type, const Shape& shape, const std::function<double(std::size_t)>& valueAt) {
  Array array(type, shape);
  for (std::size_t i = 0; i < array.size(); ++i) {
    const auto value = static_cast<Value>(valueAt(i));
    std::memcpy(&array.bytes()[i * sizeof value], &value, sizeof value);
  }
  return inMemory(std::move(array), {.origin = "x"});
}

std::function<double(std::size_t)> noise(double mean, double sd) {
  return [random = std::mt19937_64(1), normal = std::normal_distribution(mean, sd)](std::size_t) mutable {
    return normal(random);
  };
}

double largestGap(const std::vector<double>& a, const std::vector<double>& b) {
  double gap = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    gap = std::isnan(a[i]) ? HUGE_VAL : std::max(gap, std::abs(a[i] - b.at(i)));
  return gap;
}

}  // namespace

class AcceleratorTest : public QObject {
  Q_OBJECT

  std::shared_ptr<Accelerator> roomy_;
  std::shared_ptr<Accelerator> cramped_;

private slots:
  void initTestCase() {
    REQUIRE_OPENCL();
    roomy_ = Accelerator::open(testing::poclDevice());
    const testing::OpenClFault fault("memory 32768");
    cramped_ = Accelerator::open(testing::poclDevice());
  }

  void normalisesAsTheCpuDoes() {
    const std::vector<DatasetPtr> sources{datasetOf<double>(DType::Float64, {2}, noise(0, 1)),
                                          datasetOf<double>(DType::Float64, {300'007}, noise(1e9, 1)),
                                          datasetOf<double>(DType::Float64, {3, 1031, 7}, noise(-3, 1e-9)),
                                          datasetOf<double>(DType::Float64, {2, 3, 5003}, noise(0, 1e100)),
                                          datasetOf<double>(DType::Float64, {67, 5}, noise(0, 1e300)),
                                          datasetOf<double>(DType::Float64, {67, 5}, noise(0, 1e-300)),
                                          datasetOf<float>(DType::Float32, {129, 65}, noise(5, 2)),
                                          datasetOf<float>(DType::Float32, {129, 65}, noise(0, 1e-40)),
                                          datasetOf<std::int16_t>(DType::Int16, {9, 11, 13}, noise(0, 1000))};
    for (const DatasetPtr& source : sources) {
      for (int axis = -1; axis < std::ssize(source->shape()); ++axis) {
        const auto along = axis < 0 ? std::nullopt : std::optional(axis);
        const Normalized expected = normalize(source, along);
        const auto expectedValues = expected.dataset->readAll().toDoubles();
        for (const auto& accelerator : {roomy_, cramped_}) {
          const Normalized actual = normalize(source, along, {}, accelerator);
          QCOMPARE(actual.dataset->dtype(), expected.dataset->dtype());
          QCOMPARE_LE(largestGap(actual.dataset->readAll().toDoubles(), expectedValues), 1e-10);
          if (expected.moments) QCOMPARE_LE(std::abs(actual.moments->sd / expected.moments->sd - 1), 1e-10);
        }
      }
    }
    QCOMPARE(cramped_->worker(), testing::poclDevice());
  }

  void sumsDoNotDependOnThreads() {
    const DatasetPtr source = datasetOf<double>(DType::Float64, {600'011}, noise(3, 1));
    const Moments one = normalize(source, {}, {.threads = 1}, roomy_).moments.value();
    const Moments four = normalize(source, {}, {.threads = 4}, roomy_).moments.value();
    QVERIFY(one.mean == four.mean && one.sd == four.sd);
  }

  void readsMeasureLanesThatAreTooManyToKeep() {
    const DatasetPtr source =
        datasetOf<std::int32_t>(DType::Int32, {1'100'000, 2}, [](std::size_t i) { return i % 2 * (i + 1); });
    const auto accelerator = Accelerator::open(testing::poclDevice());
    const DatasetPtr view = normalize(source, 1, {}, accelerator).dataset;
    QCOMPARE(accelerator->worker(), "cpu");
    QCOMPARE(view->read({{1'099'997, 3}, {1, 1}}).toDoubles(), std::vector<double>(3, 1));
    QCOMPARE(accelerator->worker(), testing::poclDevice());
  }

  void refusesWhatTheCpuRefuses() {
    const auto with = [](double bad) {
      return datasetOf<double>(DType::Float64, {700, 3},
                               [bad](std::size_t i) { return i == 2000 ? bad : i; });
    };
    for (const DatasetPtr& source :
         {with(NAN), with(-HUGE_VAL), datasetOf<double>(DType::Float64, {0, 3}, {}),
          datasetOf<double>(DType::Float64, {1}, noise(0, 1)),
          datasetOf<double>(DType::Float64, {999, 2}, [](std::size_t) { return 0.1; })}) {
      for (const std::optional<int> axis : {std::optional<int>(), {0}, {-1}}) {
        const std::string expected = testing::errorOf([&] { normalize(source, axis); });
        VERIFY_HOLDS(expected, "cannot normalise x");
        QCOMPARE(testing::errorOf([&] { normalize(source, axis, {}, cramped_); }), expected);
      }
    }
  }

  void columnsBecomeRows() {
    std::mt19937 random(1);
    for (const DType type : {DType::Bool, DType::Float32, DType::Int64, DType::Complex128}) {
      for (const auto& [rows, count] : {std::pair(0U, 2U), {1, 1}, {2503, 3}, {3, 701}}) {
        const std::size_t width = byteSize(type);
        std::vector<Array> columns(count, Array(type, {rows}));
        std::vector<std::byte> expected;
        for (std::size_t i = 0; i < width * rows * count; ++i) {
          expected.push_back(static_cast<std::byte>(random()));
          columns[i / width % count].bytes()[i / width / count * width + i % width] = expected.back();
        }
        for (Accelerator* accelerator : {roomy_.get(), cramped_.get(), static_cast<Accelerator*>(nullptr)})
          QVERIFY(std::ranges::equal(sideBySide(columns, accelerator).bytes(), expected));
      }
    }
  }
};

}  // namespace credence::array

QTEST_APPLESS_MAIN(credence::array::AcceleratorTest)
#include "accelerator_test.moc"
