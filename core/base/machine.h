#pragma once

#include <cstdint>
#include <string>

// What Linux says about the machine. A port replaces machine.cpp.
namespace credence::platform {

/// The maker's name for the CPU, or "unknown".
std::string processorName();

/// The bytes that this process can take without swapping or passing the limit of a container or a batch job.
std::uint64_t availableMemory();

}  // namespace credence::platform
