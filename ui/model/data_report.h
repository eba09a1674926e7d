#pragma once

#include <QString>
#include <optional>
#include <vector>

#include "core/run/binding/bind.h"

namespace credence::ui {

struct FileReport {
  run::BoundFile file{};
  QString summary{};  ///< "919 rows × 5 columns".
  QString problem{};
  bool isTable = false;
  std::vector<std::string> names{};
  std::vector<std::string> sheets{};  ///< To choose from.

  bool operator==(const FileReport&) const = default;
};

/// How a program's data came together, without the values.
struct DataReport {
  std::vector<FileReport> files{};
  /// Nothing while the program has errors.
  std::optional<std::vector<run::BoundVariable>> variables{};
  std::size_t incompleteRows = 0;
  std::vector<std::string> warnings{};
};

}  // namespace credence::ui
