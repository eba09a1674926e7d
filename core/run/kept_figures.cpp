#include "core/run/kept_figures.h"

#include "core/base/files.h"
#include "core/formats/figures/figure_file.h"
#include "core/run/folder/run_info.h"

namespace credence::run {

namespace fs = std::filesystem;

fs::path figuresFolderOf(const fs::path& trace) {
  return isRunFolder(trace) ? trace / "figures"
                            : withoutSlash(fs::absolute(trace).lexically_normal()) += ".figures";
}

std::vector<fs::path> listFigures(const fs::path& trace) {
  const fs::path folder = figuresFolderOf(trace);
  std::vector<fs::path> files = isFolder(folder) ? listFolder(folder) : std::vector<fs::path>();
  std::erase_if(files, [](const fs::path& file) {
    return file.extension() != formats::figureEnding || file.filename().string().starts_with('.');
  });
  return files;
}

fs::path namesFileOf(const fs::path& trace) {
  fs::path program = isRunFolder(trace) ? readRun(trace).programFile : fs::path();
  return isFile(program) ? program.replace_extension(".names") : figuresFolderOf(trace) / "trace.names";
}

}  // namespace credence::run
