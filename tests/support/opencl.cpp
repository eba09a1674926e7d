#include "tests/support/opencl.h"

#include <QByteArray>
#include <QtGlobal>

#include "core/device/devices.h"

namespace credence::testing {

std::string poclDevice() {
  static const std::string name = [] {
    qputenv("OPENCL_LAYERS", CREDENCE_BIN_DIR "/../tests/libopencl_faults.so");
    for (const device::DeviceInfo& info : device::listDevices().devices) {
      if (info.description.ends_with("(Portable Computing Language)")) return info.name;
    }
    return std::string();
  }();
  return name;
}

OpenClFault::OpenClFault(const char* fault) {
  qputenv("OPENCL_FAULT", fault);
}

OpenClFault::~OpenClFault() {
  qunsetenv("OPENCL_FAULT");
}

}  // namespace credence::testing
