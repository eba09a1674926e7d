#pragma once

#include <QString>
#include <functional>

#include "core/formats/tables/results/result_table.h"

class QMenu;

namespace credence::ui {

class FileSaver;

/// A table of results that a page offers.
struct TableSource {
  QString kind;  ///< Tables of one kind share the user's columns and digits.
  QString name;  ///< For a file.
  /// With all its columns. It is called on another thread, so it must own all that it reads.
  std::function<formats::ResultTable()> make;
};

/// Adds entries that copy the table and save it, and one that first lets the user choose what it holds.
void addTableExports(QMenu& menu, FileSaver& saver, const TableSource& source);
/// The same without that choice.
void addTableOutputs(QMenu& menu, FileSaver& saver, const TableSource& source);
/// As rich text, which word processors and spreadsheets paste as a table; or as the text of a `format`.
void copyTable(FileSaver& saver, const TableSource& source, const formats::ResultFormat* format = nullptr);

formats::TableStyle keptStyle(const QString& kind);
void keepStyle(const QString& kind, const formats::TableStyle& style);

}  // namespace credence::ui
