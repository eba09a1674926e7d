#include "core/sweep/folder/input_copies.h"

#include <map>
#include <string>

#include "core/base/files.h"
#include "core/formats/tables/statistical/packages.h"
#include "core/lang/ast.h"
#include "core/lang/compile.h"
#include "core/run/binding/data_file.h"
#include "core/sweep/trials/model_inputs.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;

/// Gives each copy a numbered folder, where it keeps its name: a variable may be found by that.
class Copier {
public:
  explicit Copier(fs::path destination) : destination_(std::move(destination)) {}

  /// With whatever it includes written into it.
  fs::path program(const lang::Source& source) {
    fs::path copy = placeFor(source.name);
    replaceFile(destination_ / copy, lang::compile(source)->source.text);
    return copy;
  }

  /// Bindings are written again, to list the copies of their files.
  fs::path data(const fs::path& source) {
    if (formats::detectTableFormat(source)) return plain(source);
    std::optional<run::Bindings> bindings = run::openDataFile({source})->bindings;
    if (!bindings) return plain(source);
    for (run::BoundFile& file : bindings->files) file.path = destination_ / plain(file.path);
    for (auto& [name, choice] : bindings->variables) {
      if (!choice.file.empty()) choice.file = destination_ / plain(choice.file);
    }
    fs::path copy = placeFor(source);
    replaceFile(destination_ / copy, run::formatBindings(*bindings, destination_ / copy));
    return copy;
  }

private:
  fs::path placeFor(const fs::path& source) {
    const fs::path folder = std::to_string(++count_);
    createFolder(destination_ / folder);
    return folder / withoutSlash(source).filename();
  }

  /// One file has one copy, however it is named.
  fs::path plain(const fs::path& source) {
    fs::path& copy = copies_[fs::weakly_canonical(source)];
    if (!copy.empty()) return copy;
    copy = placeFor(source);
    fs::copy(source, destination_ / copy, fs::copy_options::recursive);
    const bool isSas = formats::detectTableFormat(source) == formats::TableFormat::Sas;
    for (const fs::path& beside :
         {formats::settingsFileOf(source), isSas ? formats::sasCatalogueOf(source) : ""}) {
      if (isFile(beside)) fs::copy(beside, (destination_ / copy).replace_filename(beside.filename()));
    }
    return copy;
  }

  fs::path destination_;
  std::map<fs::path, fs::path> copies_;
  std::size_t count_ = 0;
};

}  // namespace

void copyInputs(const Spec& spec, SweepInfo& sweep, const fs::path& destination) {
  Copier copier(destination);
  const Locate locate = [&sweep](const std::string& name) { return sweep.specFile.parent_path() / name; };
  for (const Part& part : spec.parts()) {
    if (!part.run->command.empty()) continue;
    for (const std::string& name : programsOf(part)) {
      if (!sweep.inputs.contains(name))
        sweep.inputs[name] =
            files::inputs / copier.program(run::loadSource(locate(name), includePathsOf(part, locate)));
    }
    for (const std::string& name : part.run->data) {
      if (!sweep.inputs.contains(name)) sweep.inputs[name] = files::inputs / copier.data(locate(name));
    }
  }
}

}  // namespace credence::sweep
