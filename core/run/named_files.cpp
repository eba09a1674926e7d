#include "core/run/named_files.h"

#include <algorithm>
#include <utility>

#include "core/base/files.h"
#include "core/base/text/words.h"
#include "core/lang/includes.h"
#include "core/run/binding/reading.h"
#include "core/run/folder/run_record.h"

namespace credence::run {
namespace {

namespace fs = std::filesystem;
using formats::Paths;

struct Expanded : lang::Source {
  bool isWhole = true;  ///< Otherwise it ends at an `#include` that failed.

  explicit Expanded(lang::Source source) : Source(std::move(source)) {
    try {
      lang::Reporter reporter;
      lang::expandIncludes(*this, reporter);
    } catch (const lang::AnalysisAbandoned&) {
      isWhole = false;
    }
  }
};

void addFilesBehind(const fs::path& path, bool isProgram, Paths& files, const Paths& includePaths = {}) {
  if (std::ranges::count(files, path) > 0) return;
  files.push_back(path);
  try {
    if (const fs::path folder = runFolderOf(path); !folder.empty()) {
      const RunInfo run = readRecord(folder);
      addFilesBehind(run.programFile, true, files);
      for (const fs::path& file : run.dataFiles) addFilesBehind(file, false, files);
    } else if (isFile(path) && isProgram) {
      const Expanded program(loadSource(path, includePaths));
      for (const auto& piece : program.pieces) files.emplace_back(piece.file->name);
    } else if (const std::optional<Bindings> bindings = bindingsIn(path)) {
      for (const BoundFile& file : bindings->files) files.push_back(file.path);
    }
  } catch (const Error&) {
    // Whoever needs the file says what is wrong with it.
  }
}

}  // namespace

fs::path runFolderOf(const fs::path& trace) {
  fs::path folder = withoutSlash(trace).filename() == files::trace ? trace / ".." : trace;
  return isRunFolder(folder) ? folder : fs::path();
}

Paths filesBehind(const Paths& paths) {
  Paths files;
  for (const fs::path& path : paths)
    addFilesBehind(path, toLowerAscii(path.extension().string()) == ".stan", files);
  return files;
}

Paths filesBehind(const InputFiles& files) {
  Paths all = filesBehind(files.data);
  addFilesBehind(files.program, true, all, files.includePaths);
  for (const BoundFile& file : files.choices.files) all.push_back(file.path);
  return all;
}

std::string pathFrom(const fs::path& folder, const fs::path& file) {
  // The file keeps its own name even if it is a link: variables and further files are found by it.
  const fs::path whole = withoutSlash(fs::absolute(file));
  return (fs::weakly_canonical(whole.parent_path()) / whole.filename())
      .lexically_normal()
      .lexically_relative(folder)
      .string();
}

std::string movedProgram(const lang::Source& program, const fs::path& copy) {
  const Expanded whole(program);
  const auto isSame = [&](const lang::Source& moved) { return Expanded(moved).text == whole.text; };
  // The copy has no include paths.
  lang::Source moved{copy.string(), program.text};
  if (isSame(moved)) return program.text;
  moved.text.clear();
  std::size_t copied = 0;
  for (const lang::Source::Piece& piece : whole.pieces) {
    if (!piece.directive || piece.directive->begin < copied) continue;
    moved.text += program.text.substr(copied, piece.directive->begin - copied) + "#include \"" +
                  pathFrom(copy.parent_path(), piece.file->name) + '"';
    copied = piece.directive->end;
  }
  moved.text += program.text.substr(copied);
  // An included file may name another by its path from the program, and only the whole text keeps that.
  return isSame(moved) || !whole.isWhole ? moved.text : whole.text;
}

}  // namespace credence::run
