#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "core/base/platform/file.h"

namespace credence {

/// `path` if nothing is there, and otherwise the first free one of `stem-2.ending`, `stem-3.ending` and so
/// on.
std::filesystem::path nextFreeName(const std::filesystem::path& path);

/// Throws an Error that offers the next free name if something is at `path`.
void refuseExisting(const std::filesystem::path& path);

/// A new file that is written from start to end.
class OutputFile {
public:
  explicit OutputFile(const std::filesystem::path& path) : file_(path, platform::File::Mode::Create) {}

  /// Append to it. Each call first writes out what has gathered, if that is much.
  std::string& text();
  /// Writes the rest. Without this call the file is incomplete.
  void close();

private:
  void writeOut();

  platform::File file_;
  std::string pending_;
  std::uint64_t written_ = 0;
};

}  // namespace credence
