#include "core/formats/output/destination.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/base/output.h"
#include "core/base/staged_path.h"
#include "core/base/text/words.h"
#include "core/formats/output/sweep_files.h"
#include "core/formats/traces/registry.h"
#include "core/formats/traces/run_folder.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;

bool isAmong(const auto& names, const fs::path& entry) {
  return std::ranges::count(names, entry.filename().string()) > 0;
}

// A user's own folder may well have a run.json or a state.json.
bool isRun(const fs::path& folder) {
  return isFile(folder / run_files::info) &&
         (isFile(folder / FolderLock::fileName) || isFolder(folder / run_files::trace));
}

bool isSweep(const fs::path& folder) {
  return isFile(folder / sweep_files::state) && isFile(folder / sweep_files::spec) &&
         isFile(folder / sweep_files::results);
}

/// Whether its folder is a run or a sweep that uses this name.
bool isOwned(const fs::path& entry) {
  const fs::path folder = entry.parent_path();
  const bool isSignal =
      entry.filename() == FolderLock::fileName || entry.filename() == run_files::stopRequest;
  return ((isSignal || run_files::isStored(entry.filename().string())) && isRun(folder)) ||
         ((isSignal || isAmong(sweep_files::all, entry)) && isSweep(folder));
}

[[noreturn]] void refuseFilesOf(const fs::path& owner, const fs::path& name) {
  throw Error(fmt::format("cannot write {}: that would change the files of the {} {}; choose another name",
                          name.string(), isRun(owner) ? "run" : "sweep", owner.string()));
}

[[noreturn]] void refuseInput(const fs::path& input, const fs::path& name) {
  throw Error(fmt::format("cannot write {}: that would destroy the source {}; choose another name",
                          name.string(), input.string()));
}

void spareOwners(const fs::path& path, const fs::path& name) {
  fs::path child;
  fs::path grandchild;
  for (fs::path at = path; at.has_relative_path(); at = at.parent_path()) {
    // A trial's command keeps its own outputs in the trial's folder.
    const bool isCommands = at.filename() == sweep_files::trials && !grandchild.empty() &&
                            !isAmong(sweep_files::ofTrial, grandchild);
    if (!isCommands && isOwned(at)) refuseFilesOf(at.parent_path(), name);
    grandchild = std::exchange(child, at);
  }
}

/// No reader takes these, so they can be kept in the folder of the trace that they show.
bool isPicture(const fs::path& file) {
  const std::string ending = toLowerAscii(file.extension().string());
  return isFile(file) && (ending == ".png" || ending == ".pdf" || ending == ".svg" || ending == ".html");
}

/// Whether replacing `path`, which exists, would change what reading `input` gives.
bool destroys(const fs::path& path, const fs::path& input) {
  if (!isFolder(input))
    return std::ranges::any_of(filesOfTrace(input),
                               [&](const fs::path& file) { return overlaps(path, file); });
  if (isPicture(path)) return false;
  // What a user has put into a run or a sweep is no part of it.
  const bool ownsAll = !isRun(input) && !isSweep(input);
  if (ownsAll && overlaps(path, input)) return true;
  std::error_code error;
  for (fs::directory_iterator entry(input, error), end; !error && entry != end; entry.increment(error)) {
    if ((ownsAll ? entry->is_symlink(error) : isOwned(entry->path())) && overlaps(path, entry->path()))
      return true;
  }
  return false;
}

}  // namespace

Destination::Destination(const fs::path& name, const Replacing& replacing)
    : name_(name), path_(resolveOutput(name)), overwrite_(replacing.overwrite) {
  spareOwners(path_, name_);
  if (isRun(path_) || isSweep(path_)) refuseFilesOf(path_, name_);
  require(replacing);
}

void Destination::require(const Replacing& replacing) const {
  if (std::error_code ignored; !fs::exists(path_, ignored)) return;
  for (const fs::path& input : replacing.inputs ? replacing.inputs() : Paths()) {
    if (destroys(path_, input)) refuseInput(input, name_);
  }
  if (replacing.overwrite) return;
  throw WouldOverwrite(fmt::format("{} exists already; overwrite it, or take a free name such as {}",
                                   name_.string(), nextFreeName(name_).string()));
}

void Destination::write(const std::function<void(const fs::path&)>& writer) const {
  // Another program may have taken the name while the content was being made.
  require({overwrite_});
  try {
    writer(path_);
  } catch (const Error& error) {
    rethrowWithPathReplaced(error, path_, name_);
  }
}

void Destination::writeBytes(std::string_view bytes) const {
  write([bytes](const fs::path& path) { replaceFile(path, bytes, Durability::Power); });
}

fs::path resolveFolderOutput(const fs::path& name, const ListInputs& inputs) {
  fs::path path = resolveOutput(name, MissingFolders::Allowed);
  spareOwners(path, name);
  if (!isRun(path) && !isSweep(path)) return path;
  const Paths entries = listFolder(path);
  for (const fs::path& input : inputs()) {
    const auto holdsInput = [&](const fs::path& entry) { return isOwned(entry) && destroys(entry, input); };
    if (std::ranges::any_of(entries, holdsInput)) refuseInput(input, name);
  }
  return path;
}

}  // namespace credence::formats
