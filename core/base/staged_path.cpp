#include "core/base/staged_path.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/base/disk_sync.h"
#include "core/base/files.h"
#include "core/base/output.h"
#include "core/base/platform/file.h"

namespace credence {

namespace fs = std::filesystem;

StagedPath::StagedPath(fs::path target) : target_(std::move(target)), resolved_(resolveOutput(target_)) {
  if (std::error_code error; fs::exists(resolved_, error) && !isFile(resolved_) && !isFolder(resolved_)) {
    throw Error(fmt::format("cannot write {}: it is not a plain file", target_.string()));
  }
  staged_ = hiddenBeside(resolved_, "part");
}

StagedPath::~StagedPath() {
  std::error_code ignored;
  fs::remove_all(staged_, ignored);
}

void StagedPath::startFromTarget(const WorkOptions& work) const {
  constexpr std::size_t pieceBytes = std::size_t{1} << 20U;
  guard([&] {
    const platform::File from(target_, platform::File::Mode::Read);
    platform::File to(staged_, platform::File::Mode::Create);
    const std::uint64_t size = from.size();
    std::vector<std::byte> piece;
    for (std::uint64_t done = 0; done < size; done += piece.size()) {
      if (work.stop.stop_requested()) throw Cancelled();
      if (work.progress) work.progress(done, size);
      piece.resize(std::min(pieceBytes, size - done));
      from.readAt(done, piece);
      to.writeAt(done, piece);
    }
    to.close();
  });
}

void StagedPath::commit() {
  std::error_code error;
  std::error_code ignored;
  const auto earlier = fs::status(resolved_, ignored);
  // Otherwise a power cut could leave neither the earlier content nor the new.
  if (fs::exists(earlier)) guard([&] { syncContents(staged_); });
  if (fs::is_regular_file(earlier) && isFile(staged_))
    fs::permissions(staged_, earlier.permissions(), ignored);
  // Renaming replaces a file by a file, but nothing else.
  const bool moveAside = fs::exists(earlier) && (fs::is_directory(earlier) || isFolder(staged_));
  if (moveAside && platform::exchangePaths(staged_, resolved_)) {
    syncNames(resolved_.parent_path());
    fs::remove_all(staged_, ignored);
    return;
  }
  const fs::path aside = hiddenBeside(resolved_, "part");
  if (moveAside) fs::rename(resolved_, aside, error);
  if (!error) {
    fs::rename(staged_, resolved_, error);
    if (moveAside && error) fs::rename(aside, resolved_, ignored);
    if (fs::exists(earlier)) syncNames(resolved_.parent_path());
    if (moveAside && !error) fs::remove_all(aside, ignored);
  }
  if (error) throw Error(fmt::format("cannot write {}: {}", target_.string(), error.message()));
}

void rethrowWithPathReplaced(const Error& error, const std::filesystem::path& hidden,
                             const std::filesystem::path& shown) {
  const std::string message = withPathReplaced(error.what(), hidden, shown);
  if (message == error.what()) throw;
  throw Error(message);
}

}  // namespace credence
