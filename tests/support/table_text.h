#pragma once

#include <QString>

#include "core/array/table.h"
#include "core/base/numbers.h"

namespace credence::testing {

/// `name=cell|cell name=...`, with text in quotes and `_` for a missing value.
inline QString spell(const array::Table& table) {
  std::string text;
  for (const array::Column& column : table.columns) {
    text += (text.empty() ? "" : " ") + column.name + '=';
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
      if (row > 0) text += '|';
      if (column.isNumber(row)) {
        text += formatExact(column.numbers[row]);
      } else {
        text += column.isMissing(row) ? "_" : '\'' + column.text(row) + '\'';
      }
    }
    text += column.problem;
  }
  return QString::fromStdString(text);
}

}  // namespace credence::testing
