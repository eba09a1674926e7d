#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/device/devices.h"

namespace credence::model {

/// Many rows of the log density, which are computed together.
struct LargeStage {
  std::size_t rows = 0;
  std::uint32_t offset = 0;  ///< In the program's text, or 0.
  std::string whyOnCpu{};    ///< A clause. Empty if the device runs it.
};

struct DeviceUse {
  std::string name = device::cpu;    ///< Also the CPU's if the chosen device has no stage to run.
  std::vector<LargeStage> stages{};  ///< None unless a device was chosen.
};

}  // namespace credence::model
