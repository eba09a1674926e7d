#include "core/run/folder/upkeep.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/run/binding/saved_data.h"
#include "core/run/inputs.h"

namespace credence::run {
namespace {

namespace fs = std::filesystem;

std::string optionLines(const Settings& settings) {
  std::string lines;
  const std::vector<std::string> arguments = toArguments(settings);
  for (const std::string& argument : arguments) {
    if (!lines.empty()) lines += argument.starts_with("--") ? '\n' : ' ';
    lines += argument;
  }
  return lines;
}

array::NamedArrays keptData(const RunInfo& run) {
  const fs::path file = SavedData::fileIn(run.folder);
  return loadData(file);
}

std::vector<std::string> differingVariables(const array::NamedArrays& before,
                                            const array::NamedArrays& after) {
  std::vector<std::string> names;
  for (const auto& [name, value] : before) {
    const auto other = after.find(name);
    if (other == after.end() || !array::sameValue(value, other->second)) names.push_back(name);
  }
  for (const auto& [name, value] : after) {
    if (!before.contains(name)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

fs::path renameRun(const fs::path& folder, std::string_view name) {
  name = trim(name);
  const auto isSpecial = [](unsigned char c) { return c == '/' || c < ' '; };
  // Folders with such names are not searched for runs.
  if (name.empty() || name.starts_with('.') || name.ends_with(".zarr") ||
      std::ranges::any_of(name, isSpecial))
    throw Error("a name cannot be empty, start with a dot, end in .zarr or hold a slash");
  fs::path target = folder.parent_path() / name;
  if (target == folder) return target;
  if (FolderLock::isHeld(folder))
    throw Error(fmt::format("{} is being written; wait for it, or stop it first", folder.string()));
  std::error_code error;
  if (fs::exists(fs::symlink_status(target, error)))
    throw Error(fmt::format("{} already exists", target.string()));
  fs::rename(folder, target, error);
  if (error) throw Error(fmt::format("cannot rename {}: {}", folder.string(), error.message()));
  return target;
}

void writeNote(const fs::path& folder, std::string_view note) {
  note = trim(note);
  if (note.size() > mostNoteBytes)
    throw Error(fmt::format("a note may have {} bytes, but this one has {}", mostNoteBytes, note.size()));
  if (note.empty()) return removePath(folder / files::note);
  replaceFile(folder / files::note, std::string(note) + '\n', Durability::Power);
}

fs::path folderForRepeat(const RunInfo& run) {
  fs::path directory = run.folder.parent_path();
  // The folder of a sweep's trials is the sweep's own, and goes when the sweep is replaced.
  if (const fs::path owner = directory.parent_path(); isFile(owner / FolderLock::fileName))
    directory = owner.parent_path();
  return nextRunFolder(directory, run.programFile.stem().string());
}

std::vector<std::string> repeatArguments(const RunInfo& run, const fs::path& program,
                                         const Settings& settings, const fs::path& output) {
  std::vector<std::string> arguments{"sample",   program.string(),
                                     "--data",   SavedData::fileIn(run.folder).string(),
                                     "--output", output.string()};
  for (const fs::path& file : keptInitialValues(run.folder))
    arguments.insert(arguments.end(), {"--init", file.string()});
  std::ranges::move(toArguments(settings), std::back_inserter(arguments));
  return arguments;
}

std::string repeatCommand(const RunInfo& run) {
  std::string command = "credence-cli";
  for (const std::string& word :
       repeatArguments(run, run.folder / files::program, run.settings, folderForRepeat(run)))
    command += ' ' + shellWord(word);
  return command;
}

RunDifference compareRuns(const RunInfo& before, const RunInfo& after) {
  return {
      .program = diffLines(readText(before.folder / files::program), readText(after.folder / files::program)),
      .settings = diffLines(optionLines(before.settings), optionLines(after.settings)),
      .data = differingVariables(keptData(before), keptData(after)),
      .sameInitialValues = std::ranges::equal(keptInitialValues(before.folder),
                                              keptInitialValues(after.folder), {}, readBytes, readBytes)};
}

std::optional<RunInfo> findCounterpart(const RunInfo& run) {
  const std::string program = readText(run.folder / files::program);
  for (RunInfo& other : listRuns(fs::canonical(run.folder).parent_path(), 1)) {
    if (other.status == Status::Finished && other.settings.method != MethodKind::Optimize &&
        other.settings.priorOnly != run.settings.priorOnly &&
        readText(other.folder / files::program) == program &&
        differingVariables(keptData(run), keptData(other)).empty())
      return std::move(other);
  }
  return std::nullopt;
}

}  // namespace credence::run
