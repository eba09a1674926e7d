#pragma once

#include <QObject>
#include <functional>

#include "core/run/binding/bindings.h"

namespace credence::ui {

/// What gives a program its data, for `--data`: its bindings file, or else a data file that shares its name.
/// Empty if there is neither.
QString dataFileOf(const QString& program);

/// A program's bindings, kept in step with the file beside it.
class ModelData : public QObject {
  Q_OBJECT

public:
  explicit ModelData(QString program);

  [[nodiscard]] const QString& program() const { return program_; }
  [[nodiscard]] const run::Bindings& bindings() const { return bindings_; }
  /// Why the file could not be read or written; empty if it could.
  [[nodiscard]] const QString& problem() const { return problem_; }

  /// Takes up whatever is on disk now.
  void reload();
  /// Saves at once. A file that cannot be read is left as it is, for its author to mend.
  void change(const std::function<void(run::Bindings&)>& edit);
  /// Another program's bindings file adds all that it says.
  void addFiles(const QStringList& paths);
  void removeFile(const run::BoundFile& file);
  /// Gives a copy of the program the same data, unless it has bindings already.
  void copyFor(const QString& program) const;

signals:
  void changed();

private:
  void read();

  QString program_;
  run::Bindings bindings_;
  QString problem_;
};

}  // namespace credence::ui
