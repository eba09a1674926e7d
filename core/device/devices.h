#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

// A device is named "cpu" or "opencl:N". A choice is such a name, or "auto".
namespace credence::device {

inline constexpr const char* automatic = "auto";
inline constexpr const char* cpu = "cpu";

enum class Failure : std::uint8_t { Missing, NoFloat64, Memory, Compile, Lost };

/// The device cannot do the work, and the CPU still can. The message names the device.
class DeviceError : public Error {
public:
  DeviceError(Failure kind, const std::string& message) : Error(message), failure(kind) {}

  Failure failure;
};

struct DeviceInfo {
  std::string name{};
  std::string description{};  ///< The hardware and its driver's platform.
  bool isGpu = false;
  bool hasFloat64 = false;
  std::uint64_t memory = 0;         ///< In bytes.
  std::uint64_t largestBuffer = 0;  ///< In bytes.
  std::size_t largestGroup = 0;     ///< Of work items.
  std::size_t computeUnits = 0;
};

struct Listing {
  std::vector<DeviceInfo> devices{};
  std::string note{};  ///< Why there are none, or why a GPU may be missing. Whole sentences, or empty.
};

/// Loads OpenCL and every driver, which can take a second.
Listing listDevices();

/// "cpu", which loads nothing, or the name, a comma and the description. Throws DeviceError.
std::string describe(std::string_view name);

/// "1.50 GiB".
std::string formatBytes(std::uint64_t bytes);

/// The device that a choice stands for. Loads nothing, so the device need not exist. Throws Error if the text
/// is no choice.
std::string resolve(std::string_view choice);

}  // namespace credence::device
