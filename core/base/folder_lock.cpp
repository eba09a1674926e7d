#include "core/base/folder_lock.h"

#include <utility>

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

}  // namespace credence
