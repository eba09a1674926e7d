// An OpenCL layer, which the loader puts between a program and the real driver if OPENCL_LAYERS names it.
// OPENCL_FAULT says what goes wrong:
//   float64       the device has none
//   memory BYTES  the device has this much
//   allocation    other programs have taken its memory
//   compile       the compiler refuses every program
//   lost COUNT    every launch and copy fails after this many launches
//   reset COUNT   the launch after this many fails, and no other
//   contexts N    it has memory for this many contexts at once
//   items N       a work group may be this wide
//   renamed       it is another model of device
//   crash         the driver crashes when it lists its devices
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>
#include <tuple>

namespace {

const cl_icd_dispatch* driver = nullptr;
cl_icd_dispatch faulty{};
std::atomic<cl_ulong> launches = 0;
std::atomic<cl_ulong> contexts = 0;

/// The number after the fault's name, or 0.
std::optional<cl_ulong> fault(std::string_view name) {
  const char* text = std::getenv("OPENCL_FAULT");
  if (text == nullptr || !std::string_view(text).starts_with(name)) return std::nullopt;
  return std::strtoull(text + name.size(), nullptr, 10);
}

bool isLost() {
  if (const auto before = fault("reset")) return launches == *before + 1 && launches++ > 0;
  const auto limit = fault("lost");
  if (!limit) launches = 0;
  return limit && launches > *limit;
}

cl_int answer(const void* value, size_t size, void* out, size_t* outSize) {
  if (out != nullptr) std::memcpy(out, value, size);
  if (outSize != nullptr) *outSize = size;
  return CL_SUCCESS;
}

cl_int deviceInfo(cl_device_id device, cl_device_info name, size_t room, void* out, size_t* outSize) {
  if (fault("crash")) std::abort();
  if (name == CL_DEVICE_EXTENSIONS && fault("float64")) return answer("", 1, out, outSize);
  if (name == CL_DEVICE_NAME && fault("renamed")) return answer("Other", 6, out, outSize);
  if (const auto items = fault("items"); items && name == CL_DEVICE_MAX_WORK_ITEM_SIZES) {
    const size_t sizes[] = {*items, *items, *items};
    return answer(sizes, sizeof sizes, out, outSize);
  }
  if (const auto memory = fault("memory");
      memory && (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)) {
    const cl_ulong bytes = name == CL_DEVICE_GLOBAL_MEM_SIZE ? *memory : *memory / 4;
    return answer(&bytes, sizeof bytes, out, outSize);
  }
  return driver->clGetDeviceInfo(device, name, room, out, outSize);
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error) {
  if (!fault("allocation")) return driver->clCreateBuffer(context, flags, size, host, error);
  *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_program createProgram(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                         cl_int* error) {
  if (!fault("compile")) return driver->clCreateProgramWithSource(context, count, texts, lengths, error);
  const char* refused = "#error this compiler is broken\n";
  return driver->clCreateProgramWithSource(context, 1, &refused, nullptr, error);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): Khronos names them in its own style
extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, size_t, void* out, size_t* outSize) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return name == CL_LAYER_API_VERSION ? answer(&version, sizeof version, out, outSize) : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint, const cl_icd_dispatch* next, cl_uint* count, const cl_icd_dispatch** table) {
  driver = next;
  faulty.clGetDeviceInfo = deviceInfo;
  faulty.clCreateBuffer = createBuffer;
  faulty.clCreateProgramWithSource = createProgram;
  faulty.clCreateContext = [](auto... arguments) -> cl_context {
    if (++contexts <= fault("contexts").value_or(CL_ULONG_MAX)) return driver->clCreateContext(arguments...);
    --contexts;
    *std::get<5>(std::tie(arguments...)) = CL_OUT_OF_HOST_MEMORY;
    return nullptr;
  };
  faulty.clReleaseContext = [](cl_context context) {
    --contexts;
    return driver->clReleaseContext(context);
  };
  faulty.clEnqueueNDRangeKernel = [](auto... arguments) {
    const size_t* groupSize = std::get<5>(std::tie(arguments...));
    if (*groupSize > fault("items").value_or(CL_ULONG_MAX)) return CL_INVALID_WORK_ITEM_SIZE;
    ++launches;
    return isLost() ? CL_OUT_OF_RESOURCES : driver->clEnqueueNDRangeKernel(arguments...);
  };
  faulty.clEnqueueReadBuffer = [](auto... arguments) {
    return isLost() ? CL_OUT_OF_RESOURCES : driver->clEnqueueReadBuffer(arguments...);
  };
  faulty.clEnqueueWriteBuffer = [](auto... arguments) {
    return isLost() ? CL_OUT_OF_RESOURCES : driver->clEnqueueWriteBuffer(arguments...);
  };
  *count = sizeof faulty / sizeof(void*);
  *table = &faulty;
  return CL_SUCCESS;
}

/// Lets a copy of this library pass for an installed driver.
void* clGetExtensionFunctionAddress(const char*) {
  return nullptr;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
