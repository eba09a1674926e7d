#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "core/base/platform/file.h"

namespace credence {

/// The right to write a folder. The system releases it when its holder dies, so it is never stale. It
/// excludes other holders in the same process too, is not inherited by started programs, and works over NFS.
class FolderLock {
public:
  /// The file inside the folder that carries the lock. It stays after release.
  static constexpr std::string_view fileName = ".lock";

  /// Empty if there is another holder. Throws Error if the folder is missing or cannot be written.
  static std::optional<FolderLock> tryAcquire(const std::filesystem::path& folder);

  /// Asks without taking the lock or creating anything, so it never makes a writer fail.
  static bool isHeld(const std::filesystem::path& folder);
  /// The same, but gives a holder two seconds to go. The lock of a killed process outlasts it for a moment
  /// if it was just starting a program, whose process shares its files until then.
  static bool staysHeld(const std::filesystem::path& folder);

private:
  explicit FolderLock(platform::File file) : file_(std::move(file)) {}

  platform::File file_;
};

}  // namespace credence
