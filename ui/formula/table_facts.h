#pragma once

#include <QDateTime>

#include "core/formula/family.h"
#include "core/run/binding/data_file.h"

namespace credence::ui {

/// A table, and what a builder offers of each column.
struct TableFacts {
  struct Column {
    std::string name{};
    QString kind{};  ///< For people: `number`, `3 levels`.
    bool mayGroup = false;
    bool isWhole = false;
    formula::Suggestion family{};
  };

  /// Slow. Throws Cancelled or Error.
  TableFacts(const run::BoundFile& bound, const std::stop_token& stop);

  /// Null if there is none.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// Whether the table, or what the user has set for its columns, is newer than this.
  [[nodiscard]] bool isStale() const;

  run::DataFilePtr file;
  std::vector<Column> columns;

private:
  QList<QDateTime> versions_;
};

}  // namespace credence::ui
