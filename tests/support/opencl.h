#pragma once

#include <string>

namespace credence::testing {

/// The name of PoCL's device, or empty. The first call puts tests/mocks/opencl_faults.cpp before the driver,
/// here and in child processes, so it must come before any other use of OpenCL.
std::string poclDevice();

/// Makes the driver fail while this lives, in a way that the mock lists.
class OpenClFault {
public:
  explicit OpenClFault(const char* fault);
  OpenClFault(const OpenClFault&) = delete;
  OpenClFault& operator=(const OpenClFault&) = delete;
  ~OpenClFault();
};

}  // namespace credence::testing

#define REQUIRE_OPENCL()                                                                   \
  do {                                                                                     \
    if (!credence::testing::poclDevice().empty()) break;                                   \
    QVERIFY2(!qEnvironmentVariableIsSet("CREDENCE_REQUIRE_OPENCL"), "PoCL has no device"); \
    QSKIP("PoCL is not installed. This test needs Debian's pocl-opencl-icd.");             \
  } while (false)
