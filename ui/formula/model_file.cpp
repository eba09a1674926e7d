#include "ui/formula/model_file.h"

#include <QDir>
#include <QFileInfo>

#include "core/base/files.h"
#include "core/formula/outline.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr qint64 mostBytes = qint64{4} << 20U;

}  // namespace

ModelFile::ModelFile(const QString& path) : path_(toPath(path)) {}

bool ModelFile::accepts(const QString& path) {
  const QFileInfo file(path);
  if (!path.endsWith(".stan", Qt::CaseInsensitive) || !file.isFile() || file.size() > mostBytes) return false;
  try {
    ModelFile(path).read();
    return true;
  } catch (const Error&) {
    return false;
  }
}

QString ModelFile::create(const run::BoundFile& table, const QString& folder) {
  const formula::Model blank{formula::withHeader({.table = table}, "// No outcome has been chosen yet.\n"),
                             {.files = {table}}};
  const QString stem = QDir(folder).filePath(QFileInfo(fromPath(table.path)).completeBaseName());
  for (int number = 1;; ++number) {
    QString path = stem + (number == 1 ? "" : QString("-%1").arg(number)) + ".stan";
    if (accepts(path) && ModelFile(path).read() == formula::Request{.table = table}) return path;
    if (QFileInfo::exists(path) || isFile(run::bindingsFileOf(toPath(path)))) continue;
    formula::saveModel(blank, toPath(path), {});
    return path;
  }
}

formula::Request ModelFile::read() {
  std::string program = readText(path_);
  std::optional<formula::Header> header = formula::readHeader(program);
  if (!header || header->isEdited) throw Error(path_.filename().string() + " has been edited as Stan");
  const std::filesystem::path file = run::bindingsFileOf(path_);
  bindings_ = run::parseBindings(readText(file), file);
  if (bindings_.files.size() != 1) throw Error(file.filename().string() + " does not name one table");
  program_ = std::move(program);
  header->request.table = bindings_.files.front();
  return header->request;
}

bool ModelFile::hasChanged() const {
  return isFile(path_) && readText(path_) != program_;
}

void ModelFile::save(const formula::Model& model) {
  if (hasChanged()) throw Error(path_.filename().string() + " has been changed elsewhere");
  if (model.program == program_ && model.bindings == bindings_ && isFile(path_)) return;
  formula::saveModel(model, path_,
                     {true, [&model] { return formats::Paths{model.bindings.files.at(0).path}; }});
  program_ = model.program;
  bindings_ = model.bindings;
}

void ModelFile::handOver() {
  formats::Destination(path_, {.overwrite = true})
      .writeBytes("// Edited as Stan. The formulas below say where it began, and no longer rewrite it.\n" +
                  readText(path_));
}

}  // namespace credence::ui
