#include "core/base/platform/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

#include "core/base/numbers.h"

namespace credence::platform {
namespace {

/// The rest of the first line of a kernel's file that starts with `key`, or nothing.
std::string entryOf(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key))
      return line.substr(std::min(line.size(), line.find_first_not_of(" \t:", key.size())));
  }
  return {};
}

std::optional<std::int64_t> numberOf(const std::filesystem::path& path, std::string_view key = "") {
  const std::string entry = entryOf(path, key);
  return parseInteger(entry.substr(0, entry.find(' ')));
}

}  // namespace

std::string processorName() {
  const std::string name = entryOf("/proc/cpuinfo", "model name");
  return name.empty() ? "unknown" : name;
}

std::size_t availableCores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<std::size_t>(CPU_COUNT(&cores));
  return std::max(1U, std::thread::hardware_concurrency());
}

std::uint64_t availableMemory() {
  const auto kilobytes = numberOf("/proc/meminfo", "MemAvailable");
  std::int64_t bytes = kilobytes ? *kilobytes * 1024 : ::sysconf(_SC_AVPHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  // Any control group above this one may set a limit. Cached files give way, so only anonymous memory counts.
  const std::filesystem::path root = "/sys/fs/cgroup";
  for (auto group = std::filesystem::path(entryOf("/proc/self/cgroup", "0::")).relative_path();;
       group = group.parent_path()) {
    if (const auto limit = numberOf(root / group / "memory.max"))
      bytes = std::min(bytes, *limit - numberOf(root / group / "memory.stat", "anon ").value_or(0));
    if (group.empty()) break;
  }
  return static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0));
}

}  // namespace credence::platform
