#include "ui/formula/model_file.h"

#include <QCryptographicHash>
#include <QDir>
#include <QFileInfo>

#include "core/base/files.h"
#include "core/formula/outline.h"
#include "ui/common/file_memory.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr qint64 mostBytes = qint64{4} << 20U;

constexpr auto writtenKey = "writtenBindings";

/// Of all but the table's file and how it is read, which a builder keeps.
QByteArray digestOf(run::Bindings bindings) {
  bindings.files.clear();
  return QCryptographicHash::hash(QByteArray::fromStdString(run::formatBindings(bindings, "bindings.json")),
                                  QCryptographicHash::Sha256);
}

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
  std::string text = readText(file);
  bindings_ = run::parseBindings(text, file);
  if (bindings_.files.size() != 1) throw Error(file.filename().string() + " does not name one table");
  program_ = std::move(program);
  bindingsText_ = std::move(text);
  header->request.table = bindings_.files.front();
  return header->request;
}

bool ModelFile::hasChanged() const {
  const std::filesystem::path bindings = run::bindingsFileOf(path_);
  return (isFile(path_) && readText(path_) != program_) ||
         (isFile(bindings) && readText(bindings) != bindingsText_);
}

bool ModelFile::wouldLoseBindings(const formula::Model& model) const {
  const QByteArray kept = digestOf(bindings_);
  return kept != digestOf({}) && kept != digestOf(model.bindings) &&
         kept != FileMemory(fromPath(path_)).value(writtenKey).toByteArray();
}

void ModelFile::save(const formula::Model& model) {
  if (hasChanged()) throw Error(path_.filename().string() + " has been changed elsewhere");
  const std::filesystem::path bindings = run::bindingsFileOf(path_);
  if (model.program != program_ || model.bindings != bindings_ || !isFile(path_) || !isFile(bindings)) {
    formula::saveModel(model, path_,
                       {true, [&model] { return formats::Paths{model.bindings.files.at(0).path}; }});
    read();
  }
  FileMemory(fromPath(path_)).setValue(writtenKey, digestOf(bindings_));
}

void ModelFile::handOver() {
  formats::Destination(path_, {.overwrite = true})
      .writeBytes("// Edited as Stan. The formulas below say where it began, and no longer rewrite it.\n" +
                  readText(path_));
}

}  // namespace credence::ui
