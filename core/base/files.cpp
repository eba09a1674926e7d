#include "core/base/files.h"

#include <fmt/core.h>
#include <random>

#include <algorithm>
#include <atomic>
#include <span>
#include <system_error>

#include "core/base/error.h"
#include "core/base/platform/file.h"
#include "core/base/platform/memory.h"
#include "core/base/text/decoding.h"

namespace credence {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, std::string_view cause) {
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), cause));
}

void writeAndRename(const fs::path& temporary, const fs::path& target, std::string_view bytes,
                    Durability durability) {
  std::error_code error;
  const auto status = fs::status(target, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) fail("write", target, "it is not a plain file");

  platform::File file(temporary, platform::File::Mode::Create);
  // Some file systems have no permissions, which is no reason to lose the content.
  if (fs::exists(status)) fs::permissions(temporary, status.permissions(), error);
  file.writeAt(0, std::as_bytes(std::span(bytes)));
  if (durability == Durability::Power) file.syncToDisk();
  file.close();
  fs::rename(temporary, target, error);
  if (error) fail("write", target, error.message());
}

bool isWithin(const fs::path& inner, const fs::path& outer) {
  std::error_code error;
  for (fs::path path = fs::canonical(inner, error); path.has_relative_path(); path = path.parent_path()) {
    if (fs::equivalent(path, outer, error)) return true;
  }
  return false;
}

}  // namespace

std::string readBytes(const fs::path& path) {
  if (isFolder(path)) fail("read", path, "it is a folder, not a file");
  platform::File file(path, platform::File::Mode::Read);
  const auto checkSize = [&](std::uint64_t size) {
    if (size > maxWholeFileBytes) {
      fail("read", path, fmt::format("it is larger than {} GiB", maxWholeFileBytes >> 30U));
    }
  };
  const std::uint64_t expected = file.size();
  checkSize(expected);

  // The spare byte lets the last read see the end without growing the buffer.
  std::string bytes;
  platform::reserveLarge(bytes, expected + 1);
  bytes.resize(expected + 1);
  std::size_t filled = 0;
  while (const std::size_t count = file.readSome(std::span(bytes).subspan(filled))) {
    filled += count;
    checkSize(filled);
    if (filled == bytes.size()) bytes.resize(std::min(2 * filled + 4096, maxWholeFileBytes + 1));
  }
  bytes.resize(filled);
  return bytes;
}

std::string readText(const fs::path& path) {
  return decodeText(readBytes(path), path.string());
}

fs::path withoutSlash(const fs::path& path) {
  return path.has_filename() ? path : path.parent_path();
}

bool overlaps(const fs::path& a, const fs::path& b) {
  return isWithin(a, b) || isWithin(b, a);
}

fs::path followLinks(const fs::path& path) {
  constexpr int mostLinks = 40;
  fs::path target = withoutSlash(path);
  std::error_code error;
  for (int links = 0; fs::is_symlink(target, error); ++links) {
    if (links == mostLinks) fail("write", path, "its symbolic links go round in a circle");
    target = withoutSlash(target.parent_path() / fs::read_symlink(target, error));
  }
  return target;
}

fs::path hiddenBeside(const fs::path& path, std::string_view ending) {
  // Not the process id: on a cluster, processes of several machines write into one folder.
  static const std::uint64_t tag = [] {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>()(device);
  }();
  static std::atomic<std::uint64_t> counter{0};
  return path.parent_path() / fmt::format(".credence-{:x}-{}.{}", tag, counter++, ending);
}

std::string withPathReplaced(std::string message, const fs::path& hidden, const fs::path& shown) {
  if (const auto at = message.find(hidden.string()); at != std::string::npos)
    message.replace(at, hidden.string().size(), shown.string());
  return message;
}

void replaceFile(const fs::path& path, std::string_view bytes, Durability durability) {
  const fs::path target = followLinks(path);
  const fs::path temporary = hiddenBeside(target, "tmp");
  try {
    writeAndRename(temporary, target, bytes, durability);
  } catch (const Error& failure) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw Error(withPathReplaced(failure.what(), temporary, path));
  }
}

void createFolder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("create the folder", path, error.message());
}

std::vector<fs::path> listFolder(const fs::path& path) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) fail("list", path, error.message());
  std::ranges::sort(entries, {}, &fs::path::native);
  return entries;
}

void removePath(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) fail("remove", path, error.message());
}

bool isFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool isFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

}  // namespace credence
