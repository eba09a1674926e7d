#pragma once

#include <filesystem>
#include <string>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"

namespace credence {

/// In a handler of `error`. One that does not name `hidden` keeps its type.
[[noreturn]] void rethrowWithPathReplaced(const Error& error, const std::filesystem::path& hidden,
                                          const std::filesystem::path& shown);

/// A hidden name beside `target` under which to build a file or folder, so that nobody sees half of it.
/// Whatever is there is removed unless it was committed.
class StagedPath {
public:
  /// Creates nothing. Throws Error if the target's folder does not exist.
  explicit StagedPath(std::filesystem::path target);
  StagedPath(const StagedPath&) = delete;
  StagedPath& operator=(const StagedPath&) = delete;
  ~StagedPath();

  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

  /// Begins with a copy of the file at the target, so that changing it cannot spoil the original.
  void startFromTarget(const WorkOptions& work = {}) const;

  /// Puts it in the place of the target, be that a file, a folder or nothing. A symbolic link stays one.
  void commit();

  /// Runs `work`. Its errors then name the target, since the user has never heard of the hidden name.
  template <class Work>
  void guard(Work work) const {
    try {
      work();
    } catch (const Error& error) {
      rethrowWithPathReplaced(error, staged_, target_);
    }
  }

private:
  std::filesystem::path target_;
  std::filesystem::path resolved_;
  std::filesystem::path staged_;
};

}  // namespace credence
