#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

namespace credence::platform {

/// An open file. Every failure is an Error that names the path and the cause.
class File {
public:
  enum class Mode : std::uint8_t {
    Read,
    Update,        ///< Read and write a file that exists.
    OpenOrCreate,  ///< Read and write, keeping any content.
    Create,        ///< Write from empty.
  };

  File(const std::filesystem::path& path, Mode mode);
  /// Empty if there is no such file.
  static std::optional<File> openIfExists(const std::filesystem::path& path, Mode mode);
  /// An empty file with no name in the folder for temporary files, gone once it is closed.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] std::uint64_t size() const;
  /// False once its path leads elsewhere or nowhere.
  [[nodiscard]] bool isStillAtPath() const;
  /// Reads on from the last call, and returns how much came: 0 at the end.
  std::size_t readSome(std::span<char> buffer);
  /// Fills `buffer` or throws.
  void readAt(std::uint64_t offset, std::span<std::byte> buffer) const;
  void writeAt(std::uint64_t offset, std::span<const std::byte> bytes);
  void syncToDisk();
  /// Unlike the destructor, reports a failed write, which network file systems may only admit now.
  void close();

  /// Takes an exclusive lock that lasts while this file is open. False if another open file has it.
  bool tryLock();
  [[nodiscard]] bool isLockedElsewhere() const;

private:
  File(int descriptor, std::filesystem::path path) : descriptor_(descriptor), path_(std::move(path)) {}
  [[noreturn]] void fail(std::string_view action) const;

  int descriptor_ = -1;
  std::filesystem::path path_;
};

/// Swaps two files or folders in one step. False, with nothing changed, where the file system cannot.
bool exchangePaths(const std::filesystem::path& first, const std::filesystem::path& second);

/// Tells a file or folder from a copy of it, and stays the same when it is moved within its file system.
std::uint64_t identityOf(const std::filesystem::path& path);

}  // namespace credence::platform
