#pragma once

// Khronos's C++ bindings, over a loader that is loaded on first use. Only for this folder's sources.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/opencl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/device/devices.h"

namespace credence::device {

/// Throws DeviceError if no loader is installed.
void* loaderSymbol(const char* name);

template <std::size_t Size>
struct SymbolName {
  constexpr SymbolName(const char (&name)[Size]) { std::copy_n(name, Size, text); }  // NOLINT
  char text[Size]{};
};

template <SymbolName Name, class Function>
struct Import;

template <SymbolName Name, class Result, class... Arguments>
struct Import<Name, Result(Arguments...)> {
  static Result call(Arguments... arguments) {
    static auto* const function = reinterpret_cast<Result (*)(Arguments...)>(loaderSymbol(Name.text));
    return function(arguments...);
  }
};

}  // namespace credence::device

// Nothing links the loader, so the linker names any function that is used and missing here.
#define CREDENCE_OPENCL(name) credence::device::Import<#name, decltype(::name)>::call
#define clBuildProgram CREDENCE_OPENCL(clBuildProgram)
#define clCreateBuffer CREDENCE_OPENCL(clCreateBuffer)
#define clCreateCommandQueue CREDENCE_OPENCL(clCreateCommandQueue)
#define clCreateContext CREDENCE_OPENCL(clCreateContext)
#define clCreateKernel CREDENCE_OPENCL(clCreateKernel)
#define clCreateProgramWithSource CREDENCE_OPENCL(clCreateProgramWithSource)
#define clEnqueueNDRangeKernel CREDENCE_OPENCL(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer CREDENCE_OPENCL(clEnqueueReadBuffer)
#define clEnqueueWriteBuffer CREDENCE_OPENCL(clEnqueueWriteBuffer)
#define clFinish CREDENCE_OPENCL(clFinish)
#define clGetDeviceIDs CREDENCE_OPENCL(clGetDeviceIDs)
#define clGetDeviceInfo CREDENCE_OPENCL(clGetDeviceInfo)
#define clGetKernelWorkGroupInfo CREDENCE_OPENCL(clGetKernelWorkGroupInfo)
#define clGetPlatformIDs CREDENCE_OPENCL(clGetPlatformIDs)
#define clGetPlatformInfo CREDENCE_OPENCL(clGetPlatformInfo)
#define clGetProgramBuildInfo CREDENCE_OPENCL(clGetProgramBuildInfo)
#define clGetProgramInfo CREDENCE_OPENCL(clGetProgramInfo)
#define clReleaseCommandQueue CREDENCE_OPENCL(clReleaseCommandQueue)
#define clReleaseContext CREDENCE_OPENCL(clReleaseContext)
#define clReleaseDevice CREDENCE_OPENCL(clReleaseDevice)
#define clReleaseEvent CREDENCE_OPENCL(clReleaseEvent)
#define clReleaseKernel CREDENCE_OPENCL(clReleaseKernel)
#define clReleaseMemObject CREDENCE_OPENCL(clReleaseMemObject)
#define clReleaseProgram CREDENCE_OPENCL(clReleaseProgram)
#define clRetainDevice CREDENCE_OPENCL(clRetainDevice)
#define clSetKernelArg CREDENCE_OPENCL(clSetKernelArg)
#include <CL/opencl.hpp>

namespace credence::device {

struct Found {
  cl::Device device;
  DeviceInfo info;
};

/// Throws DeviceError, saying what there is instead.
Found findDevice(std::string_view name);

}  // namespace credence::device
