#include <QTest>
#include <numeric>

#include "core/device/context.h"
#include "tests/support/failure.h"
#include "tests/support/opencl.h"

namespace credence::device {
namespace {

/// Sums `factor` times 1, 2, ... 1000 in float64, in groups of 50.
double sumOnDevice(const std::string& name, double factor) {
  const Context context(name);
  const Kernel kernel = context
                            .build(
                                "kernel void sum(global const double* x, double factor, local double* terms,"
                                "                global double* sums) {"
                                "  terms[get_local_id(0)] = factor * x[get_global_id(0)];"
                                "  barrier(CLK_LOCAL_MEM_FENCE);"
                                "  double sum = 0;"
                                "  for (uint i = 0; i < get_local_size(0); ++i) sum += terms[i];"
                                "  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;"
                                "}")
                            .kernel("sum");
  std::vector<double> values(1000);
  std::iota(values.begin(), values.end(), 1);
  std::vector<double> sums(20);
  const Buffer results = context.allocate(sums.size() * sizeof(double));
  const Queue queue = context.queue();
  queue.launch(kernel, 20, 50,
               {context.upload(std::as_bytes(std::span(values))), factor, LocalMemory{400}, results});
  queue.read(results, std::as_writable_bytes(std::span(sums)));
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

class DeviceTest : public QObject {
  Q_OBJECT

private slots:
  void choicesAreResolved() {
    QCOMPARE(resolve("auto"), "cpu");
    QCOMPARE(resolve("cpu"), "cpu");
    QCOMPARE(resolve("opencl:012"), "opencl:12");
    for (const char* bad : {"", "gpu", "opencl", "opencl:", "opencl:-1", "opencl:1x", "opencl:99999999999"})
      VERIFY_ERROR(resolve(bad), "is not a device");
  }

  void computesInFloat64() {
    REQUIRE_OPENCL();
    const double factor = 1 + 0x1p-30;
    QVERIFY(sumOnDevice(testing::poclDevice(), factor) == 500'500 * factor);
  }

  void buffersGiveTheirMemoryBack() {
    REQUIRE_OPENCL();
    const testing::OpenClFault fault("memory 4000");
    const Context context(testing::poclDevice());
    std::vector<Buffer> held{context.allocate(0)};
    while (held.size() < 5) held.push_back(context.allocate(1000));
    VERIFY_ERROR((void)context.allocate(1), "too little memory");
    held.pop_back();
    QCOMPARE(context.freeMemory(), 1000U);
  }

  void failuresHaveAKindAndACause() {
    REQUIRE_OPENCL();
    const std::string pocl = testing::poclDevice();
    const std::tuple<std::string, const char*, Failure, const char*> cases[] = {
        {"opencl:99", "", Failure::Missing, "This machine has opencl:0"},
        {pocl, "float64", Failure::NoFloat64, "has no float64"},
        {pocl, "memory 16000", Failure::Memory, "in one piece"},
        {pocl, "allocation", Failure::Memory, "too little free memory"},
        {pocl, "compile", Failure::Compile, "this compiler is broken"},
        {pocl, "lost 0", Failure::Lost, "stopped working"}};
    for (const auto& [name, mode, failure, cause] : cases) {
      const testing::OpenClFault fault(mode);
      try {
        sumOnDevice(name, 1);
        QFAIL(cause);
      } catch (const DeviceError& error) {
        VERIFY_HOLDS(error.what(), cause);
        VERIFY_HOLDS(error.what(), name);
        QCOMPARE(error.failure, failure);
      }
    }
  }
};

}  // namespace credence::device

QTEST_APPLESS_MAIN(credence::device::DeviceTest)
#include "device_test.moc"
