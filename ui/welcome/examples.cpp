#include "ui/welcome/examples.h"

#include <QDir>
#include <QStandardPaths>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/sweep/spec/fields.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

QByteArray readResource(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

Example describe(const QString& name) {
  QStringList comments;
  for (const QString& line :
       QString::fromUtf8(readResource(QString(":/examples/%1/%1.stan").arg(name))).split('\n')) {
    if (!line.startsWith("//")) break;
    comments << line.mid(2).trimmed();
  }
  return {
      .name = name, .title = comments.value(0, name), .description = comments.mid(1).join(' ').simplified()};
}

}  // namespace

std::vector<Example> listExamples() {
  std::vector<Example> examples;
  for (const QString& name : QDir(":/examples").entryList(QDir::Dirs, QDir::Name))
    examples.push_back(describe(name));
  // The simplest lead, and the others follow by title.
  static const QStringList first{"linear_regression", "eight_schools", "logistic_regression"};
  std::ranges::sort(examples, {}, [](const Example& example) {
    return std::pair(first.contains(example.name) ? first.indexOf(example.name) : first.size(),
                     example.title);
  });
  return examples;
}

std::vector<Example> listSweepExamples() {
  std::vector<Example> examples;
  for (const QFileInfo& file : QDir(":/sweeps").entryInfoList({"*.sweep.json"})) {
    const sweep::Json spec = sweep::parseValue(readResource(file.filePath()).toStdString(), "example");
    const QString words = fromUtf8(sweep::Field{&spec}["description"].text());
    examples.push_back(
        {file.fileName(), "Sweep: " + words.section(". ", 0, 0).toLower(), words.section(". ", 1)});
  }
  return examples;
}

Example tableExample() {
  return {"reading.csv", QObject::tr("Start here: a model from a table"),
          QObject::tr("Made-up reading speeds of 16 pupils over 8 weeks. Press New model, choose Words, and "
                      "tick what may explain it.")};
}

bool isSweepExample(const QString& name) {
  return name.endsWith(".sweep.json");
}

QString examplesFolder() {
  return QDir(QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation))
      .filePath("Credence examples");
}

QString installExample(const QString& name) {
  const bool isSweep = isSweepExample(name);
  const bool isTable = name == tableExample().name;
  const QDir folder(examplesFolder() + (isSweep ? "/Sweep examples" : ""));
  const QDir source(isSweep ? ":/sweeps" : (isTable ? ":/tables" : ":/examples/" + name));
  createFolder(toPath(folder.path()));
  for (const QFileInfo& file : source.entryInfoList(QDir::Files)) {
    if (folder.exists(file.fileName())) continue;
    replaceFile(toPath(folder.filePath(file.fileName())), readResource(file.filePath()).toStdString());
  }
  return folder.filePath(isSweep || isTable ? name : name + ".stan");
}

}  // namespace credence::ui
