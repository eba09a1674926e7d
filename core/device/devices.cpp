#include "core/device/devices.h"

#include <fmt/format.h>

#include <charconv>
#include <mutex>

#include "core/base/numbers.h"
#include "core/base/platform/libraries.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"
#include "core/device/opencl.h"

namespace credence::device {
namespace {

constexpr std::string_view prefix = "opencl:";

std::string tidy(const std::string& text) {
  return printable(trim(repairUtf8(text.substr(0, text.find('\0')))), 200);
}

DeviceInfo infoOf(const cl::Device& device, const std::string& platform, std::size_t number) {
  return {.name = fmt::format("{}{}", prefix, number),
          .description = fmt::format("{} ({})", tidy(device.getInfo<CL_DEVICE_NAME>()), platform),
          .isGpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0,
          .hasFloat64 = device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos,
          .memory = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
          .largestBuffer = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
          .largestGroup = std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                   device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)),
          .computeUnits = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()};
}

bool hasNvidiaDriver() {
  try {
    return platform::loadSymbol("libnvidia-opencl.so.1", "clGetExtensionFunctionAddress") != nullptr;
  } catch (const Error&) {
    return false;
  }
}

struct Survey {
  std::vector<Found> found;
  std::vector<std::string> notes;
};

Survey survey() {
  // Some drivers fail if two threads make their first call together.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Survey result;
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const DeviceError& error) {
    return {{}, {error.what()}};
  } catch (const cl::Error&) {
    // This is how the loader says that it has no drivers.
  }
  bool listsNvidia = false;
  for (const cl::Platform& platform : platforms) {
    std::string name = "An OpenCL platform";
    try {
      name = tidy(platform.getInfo<CL_PLATFORM_NAME>());
      listsNvidia = listsNvidia || name.starts_with("NVIDIA");
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      for (const cl::Device& device : devices)
        result.found.push_back({device, infoOf(device, name, result.found.size())});
    } catch (const cl::Error& error) {
      if (error.err() != CL_DEVICE_NOT_FOUND)
        result.notes.push_back(fmt::format("{} cannot list its devices (error {}).", name, error.err()));
    }
  }
  if (!listsNvidia && hasNvidiaDriver()) {
    result.notes.emplace_back(
        "NVIDIA's driver is installed, but OpenCL does not list it. To register it, write the line "
        "libnvidia-opencl.so.1 to a file nvidia.icd in /etc/OpenCL/vendors, or in a folder that "
        "OCL_ICD_VENDORS names.");
  } else if (result.found.empty() && result.notes.empty()) {
    result.notes.emplace_back("No OpenCL driver reports a device. Install the one for your GPU.");
  }
  return result;
}

}  // namespace

void* loaderSymbol(const char* name) {
  try {
    return platform::loadSymbol("libOpenCL.so.1", name);
  } catch (const Error& error) {
    throw DeviceError(Failure::Missing,
                      fmt::format("OpenCL needs its loader, Debian's ocl-icd-libopencl1: {}.", error.what()));
  }
}

Found findDevice(std::string_view name) {
  Survey all = survey();
  const auto nameOf = [](const Found& found) { return found.info.name; };
  if (const auto found = std::ranges::find(all.found, name, nameOf); found != all.found.end()) return *found;
  if (!all.found.empty())
    all.notes.insert(all.notes.begin(), fmt::format("This machine has {}.", join(all.found, ", ", nameOf)));
  throw DeviceError(Failure::Missing, fmt::format("there is no device {}. {}", name, join(all.notes, " ")));
}

Listing listDevices() {
  const Survey all = survey();
  Listing listing{.note = join(all.notes, " ")};
  for (const Found& found : all.found) listing.devices.push_back(found.info);
  return listing;
}

std::string describe(std::string_view name) {
  return name == cpu ? cpu : fmt::format("{}, {}", name, findDevice(name).info.description);
}

std::string formatBytes(std::uint64_t bytes) {
  auto size = static_cast<double>(bytes) / 1024;
  const char* unit = "KMG";
  for (; size >= 1000 && unit[1] != '\0'; ++unit) size /= 1024;
  return fmt::format("{} {}iB", formatSignificant(size, 3), *unit);
}

std::string resolve(std::string_view choice) {
  // No GPU has been measured, so no size of work is known at which one wins.
  if (choice == automatic || choice == cpu) return cpu;
  if (choice.starts_with(prefix)) {
    unsigned number = 0;
    const char* end = choice.data() + choice.size();
    const auto parsed = std::from_chars(choice.data() + prefix.size(), end, number);
    if (parsed.ec == std::errc() && parsed.ptr == end) return fmt::format("{}{}", prefix, number);
  }
  throw Error(fmt::format("\"{}\" is not a device: give auto, cpu or opencl:N", printable(choice)));
}

}  // namespace credence::device
