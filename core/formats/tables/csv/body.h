#pragma once

#include <vector>

#include "core/array/table.h"
#include "core/base/parallel.h"
#include "core/formats/tables/csv/cells.h"
#include "core/formats/tables/csv/csv_reader.h"
#include "core/formats/tables/csv/layout.h"

namespace credence::formats::csv {

/// A table's cells, before the decimal mark is known: plain numbers are read with either mark as decimal, and
/// all else is a spelling of the kind Text.
struct Body {
  array::Table table{};
  std::vector<Marks> marks{};  ///< Of each column's plain numbers.
  std::size_t innerBlankRows = 0;
};

/// Reads on several threads. No cell of a column in `asText` is read as a number. Throws an Error that names
/// the first row that does not fit the header.
Body readBody(const Layout& layout, std::string_view origin, const std::vector<bool>& asText,
              const WorkOptions& work);

/// Makes a table of a sheet's cells, whose numbers are beyond doubt and whose text is judged as in a CSV
/// file.
array::Table interpretCells(Body body, const Layout& layout, const CsvOptions& options);

}  // namespace credence::formats::csv
