#include "core/base/platform/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "core/base/error.h"

namespace credence::platform {
namespace {

template <class Call>
auto retryIfInterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

int openDescriptor(const std::filesystem::path& path, File::Mode mode) {
  int flags = O_RDONLY;
  if (mode == File::Mode::Update) flags = O_RDWR;
  if (mode == File::Mode::OpenOrCreate) flags = O_RDWR | O_CREAT;
  if (mode == File::Mode::Create) flags = O_WRONLY | O_CREAT | O_TRUNC;
  return retryIfInterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); });
}

[[noreturn]] void failWithErrno(std::string_view action, const std::filesystem::path& path) {
  const int code = errno;
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(code)));
}

[[noreturn]] void failToOpen(const std::filesystem::path& path, File::Mode mode) {
  failWithErrno(mode == File::Mode::Read ? "read" : "write", path);
}

struct flock wholeFileLock() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

}  // namespace

File::File(const std::filesystem::path& path, Mode mode) : path_(path) {
  descriptor_ = openDescriptor(path, mode);
  if (descriptor_ < 0) failToOpen(path, mode);
}

std::optional<File> File::openIfExists(const std::filesystem::path& path, Mode mode) {
  const int descriptor = openDescriptor(path, mode);
  if (descriptor >= 0) return File(descriptor, path);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  failToOpen(path, mode);
}

File File::temporary() {
  std::error_code error;
  std::string name = (std::filesystem::temp_directory_path(error) / "credence-XXXXXX").string();
  if (error) throw Error(fmt::format("there is no folder for temporary files: {}", error.message()));
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) failWithErrno("write", name);
  ::unlink(name.c_str());
  return {descriptor, name};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool File::isStillAtPath() const {
  struct stat held {};
  struct stat named {};
  return ::fstat(descriptor_, &held) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

void File::fail(std::string_view action) const {
  failWithErrno(action, path_);
}

std::uint64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::readSome(std::span<char> buffer) {
  const auto count = retryIfInterrupted([&] { return ::read(descriptor_, buffer.data(), buffer.size()); });
  if (count < 0) fail("read");
  return static_cast<std::size_t>(count);
}

void File::readAt(std::uint64_t offset, std::span<std::byte> buffer) const {
  while (!buffer.empty()) {
    const auto count = retryIfInterrupted(
        [&] { return ::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)); });
    if (count < 0) fail("read");
    if (count == 0) throw Error(fmt::format("cannot read {}: the file is cut short", path_.string()));
    buffer = buffer.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void File::writeAt(std::uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto count = retryIfInterrupted(
        [&] { return ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    if (count < 0) fail("write");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void File::syncToDisk() {
  if (retryIfInterrupted([&] { return ::fsync(descriptor_); }) != 0) fail("write");
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail("write");
}

// Locks on an open file description can be queried without being taken, unlike flock's, and closing another
// descriptor of the same file does not drop them, unlike plain POSIX locks.
bool File::tryLock() {
  auto lock = wholeFileLock();
  if (retryIfInterrupted([&] { return ::fcntl(descriptor_, F_OFD_SETLK, &lock); }) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  fail("lock");
}

bool File::isLockedElsewhere() const {
  auto lock = wholeFileLock();
  if (::fcntl(descriptor_, F_OFD_GETLK, &lock) != 0) fail("check the lock on");
  return lock.l_type != F_UNLCK;
}

bool exchangePaths(const std::filesystem::path& first, const std::filesystem::path& second) {
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

std::uint64_t identityOf(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) failWithErrno("read", path);
  return status.st_ino;
}

}  // namespace credence::platform
