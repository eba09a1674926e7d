#include "ui/model/model_data.h"

#include <QDir>

#include "core/base/error.h"
#include "core/base/files.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

namespace fs = std::filesystem;

run::Bindings bindingsOf(const QString& file) {
  const fs::path path = toPath(file);
  if (!file.endsWith(".bindings.json") && fileNameOf(file) != "bindings.json") return {.files = {{path}}};
  run::Bindings bindings = run::parseBindings(readText(path), path);
  for (run::BoundFile& each : bindings.files) each.path = each.path.lexically_normal();
  for (auto& [name, choice] : bindings.variables) choice.file = choice.file.lexically_normal();
  return bindings;
}

void save(const run::Bindings& bindings, const QString& program) {
  const fs::path file = run::bindingsFileOf(toPath(program));
  replaceFile(file, run::formatBindings(bindings, file));
}

}  // namespace

QString dataFileOf(const QString& program) {
  const QFileInfo info(program);
  for (const char* ending :
       {".bindings.json", ".data.json", ".json", ".data.R", ".csv", ".tsv", ".xlsx", ".ods"}) {
    QString file = info.dir().filePath(info.completeBaseName() + ending);
    if (QFileInfo::exists(file)) return file;
  }
  return {};
}

ModelData::ModelData(QString program) : program_(std::move(program)) {
  read();
}

void ModelData::read() {
  problem_.clear();
  bindings_ = {};
  try {
    if (const QString file = dataFileOf(program_); !file.isEmpty()) bindings_ = bindingsOf(file);
  } catch (const Error& error) {
    problem_ = fromUtf8(error.what());
  }
}

void ModelData::reload() {
  const std::pair before{bindings_, problem_};
  read();
  if (before != std::pair{bindings_, problem_}) emit changed();
}

void ModelData::change(const std::function<void(run::Bindings&)>& edit) {
  read();
  try {
    run::Bindings edited = bindings_;
    edit(edited);
    std::erase_if(edited.variables, [](const auto& entry) { return entry.second == run::VariableChoice{}; });
    if (problem_.isEmpty() && edited != bindings_) {
      save(edited, program_);
      bindings_ = std::move(edited);
    }
  } catch (const Error& error) {
    problem_ = fromUtf8(error.what());
  }
  emit changed();
}

void ModelData::addFiles(const QStringList& paths) {
  change([&paths](run::Bindings& bindings) {
    for (const QString& path : paths) bindings.merge(bindingsOf(QDir::cleanPath(path)));
  });
}

void ModelData::removeFile(const run::BoundFile& file) {
  change([&file](run::Bindings& bindings) {
    std::erase(bindings.files, file);
    if (std::ranges::count(bindings.files, file.path, &run::BoundFile::path) > 0) return;
    // The names of columns stay, so that a newer export of the same table can take its place.
    for (auto& [name, choice] : bindings.variables) {
      if (choice.file == file.path) choice.file.clear();
    }
  });
}

void ModelData::copyFor(const QString& program) const {
  if (bindings_ != run::Bindings{} && !isFile(run::bindingsFileOf(toPath(program)))) save(bindings_, program);
}

}  // namespace credence::ui
