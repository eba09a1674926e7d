#include "core/base/folder_lock.h"

#include <utility>

#include "core/base/timing.h"

namespace credence {

std::optional<FolderLock> FolderLock::tryAcquire(const std::filesystem::path& folder) {
  platform::File file(folder / fileName, platform::File::Mode::OpenOrCreate);
  if (!file.tryLock()) return std::nullopt;
  return FolderLock(std::move(file));
}

bool FolderLock::isHeld(const std::filesystem::path& folder) {
  const auto file = platform::File::openIfExists(folder / fileName, platform::File::Mode::Read);
  return file && file->isLockedElsewhere();
}

bool FolderLock::staysHeld(const std::filesystem::path& folder) {
  for (const Clock::time_point deadline = Clock::now() + milliseconds(2000); isHeld(folder);
       pause(milliseconds(5), {})) {
    if (Clock::now() > deadline) return true;
  }
  return false;
}

}  // namespace credence
