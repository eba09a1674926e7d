#include "core/base/platform.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/error.h"
#include "core/base/large_memory.h"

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

std::optional<std::string> convertToUtf8(std::string_view bytes, const char* encoding) {
  // No encoding in use here needs more than three bytes of UTF-8 for one of its own.
  std::string text(3 * bytes.size(), '\0');
  iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(fmt::format("this system cannot convert text from {}", encoding));
  }
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it.
  char* out = text.data();
  std::size_t inLeft = bytes.size();
  std::size_t outLeft = text.size();
  ::iconv(converter, &in, &inLeft, &out, &outLeft);
  ::iconv_close(converter);
  if (inLeft != 0) return std::nullopt;
  text.resize(text.size() - outLeft);
  return text;
}

void* loadSymbol(const char* library, const char* name) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (symbol == nullptr)
    throw Error(fmt::format("a library that this needs cannot be loaded: {}", ::dlerror()));
  return symbol;
}

void preferLargePages(void* memory, std::size_t bytes) {
  constexpr std::size_t largePage = std::size_t{2} << 20U;
  if (bytes < 2 * largePage || std::align(largePage, largePage, memory, bytes) == nullptr) return;
  ::madvise(memory, bytes - bytes % largePage, MADV_HUGEPAGE);
}

bool exchangePaths(const std::filesystem::path& first, const std::filesystem::path& second) {
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

std::int64_t processId() {
  return ::getpid();
}

std::size_t availableCores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return static_cast<std::size_t>(CPU_COUNT(&cores));
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace credence::platform
