#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace credence::platform {

/// The maker's name for the CPU, or "unknown".
std::string processorName();

/// The cores that this process may use, which a batch system may set below the machine's.
std::size_t availableCores();

/// The bytes that this process can take without swapping or passing the limit of a container or a batch job.
std::uint64_t availableMemory();

}  // namespace credence::platform
