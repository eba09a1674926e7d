#pragma once

#include <QString>

#include "core/formula/formula.h"

namespace credence::ui {

/// The program that a builder writes, with its bindings beside it. The comment at its top is all that the
/// builder keeps. Each step throws Error.
class ModelFile {
public:
  explicit ModelFile(const QString& path);

  /// Whether it was written from formulas and has not been edited since. Safe on any thread; never throws.
  static bool accepts(const QString& path);
  /// A model of this table that has no outcome yet, in `folder`. Returns its path.
  static QString create(const run::BoundFile& table, const QString& folder);

  formula::Request read();
  /// Whether either file is no longer what this last read or wrote.
  [[nodiscard]] bool hasChanged() const;
  /// Whether saving would lose choices in the bindings that no builder is known to have written.
  [[nodiscard]] bool wouldLoseBindings(const formula::Model& model) const;
  /// Refuses if it has changed.
  void save(const formula::Model& model);
  /// Marks it as edited, so that it opens as Stan from now on.
  void handOver();

private:
  std::filesystem::path path_;
  std::string program_;
  std::string bindingsText_;
  run::Bindings bindings_;
};

}  // namespace credence::ui
