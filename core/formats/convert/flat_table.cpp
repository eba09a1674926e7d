#include "core/formats/convert/flat_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "core/array/accelerator.h"
#include "core/array/blocks.h"
#include "core/array/values.h"
#include "core/base/platform/file.h"
#include "core/base/staged_path.h"
#include "core/base/text/display.h"
#include "core/formats/tables/csv/csv_text.h"

namespace credence::formats {
namespace {

constexpr std::size_t cellsPerBlock = std::size_t{1} << 17U;
constexpr std::size_t bytesPerCell = 64;

void appendText(std::string& out, std::string_view text) {
  // A row that is one empty cell would look like a blank line.
  if (text.empty())
    out += "\"\"";
  else
    appendCsvText(out, text);
}

/// Where a column's cells lie in a block of rows.
struct Cells {
  const array::Array* numbers = nullptr;
  std::size_t first = 0;
  std::size_t stride = 1;
};

/// Has the device lay the columns of each type out by rows, in `matrices`.
void arrangeByRows(std::span<array::FlatValues> values, array::Accelerator& accelerator,
                   std::map<array::DType, array::Array>& matrices, std::span<Cells> cells) {
  std::map<array::DType, std::vector<std::size_t>> types;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].texts.empty()) types[values[i].numbers.dtype()].push_back(i);
  }
  for (const auto& [type, members] : types) {
    std::vector<array::Array> columns;
    for (const std::size_t i : members) columns.push_back(std::move(values[i].numbers));
    const array::Array& matrix =
        matrices.emplace(type, array::sideBySide(columns, &accelerator)).first->second;
    for (std::size_t k = 0; k < members.size(); ++k) cells[members[k]] = {&matrix, k, members.size()};
  }
}

void formatRows(std::span<const NamedDataset> columns, array::Range rows, array::Accelerator* accelerator,
                std::string& out) {
  std::vector<array::FlatValues> values;
  for (const NamedDataset& column : columns) values.push_back(array::readFlat(*column.dataset, rows));
  std::vector<Cells> cells;
  for (const array::FlatValues& column : values) cells.push_back({&column.numbers});
  std::map<array::DType, array::Array> matrices;
  if (accelerator != nullptr) arrangeByRows(values, *accelerator, matrices, cells);
  out.clear();
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].texts.empty()) {
        array::appendElement(out, *cells[i].numbers, cells[i].first + row * cells[i].stride);
      } else {
        appendText(out, values[i].texts[row]);
      }
      out += ',';
    }
    out.back() = '\n';
  }
}

}  // namespace

void writeFlatTable(const std::filesystem::path& path, std::span<const NamedDataset> columns,
                    const WorkOptions& work, array::Accelerator* accelerator) {
  CREDENCE_ASSERT(!columns.empty());
  const NamedDataset& first = columns.front();
  const std::size_t rows = array::elementCount(first.dataset->shape());
  std::string header;
  for (const NamedDataset& column : columns) {
    if (const std::size_t size = array::elementCount(column.dataset->shape()); size != rows) {
      throw Error(fmt::format(
          "cannot write {}: the arrays of a table must be of equal size, but {} has {} values and {} has {}",
          path.string(), printable(first.name), rows, printable(column.name), size));
    }
    appendText(header, column.name);
    header += ',';
  }
  header.back() = '\n';

  const array::Grid blocks({rows}, {cellsPerBlock / columns.size()});
  const WorkOptions limited =
      array::withinMemory(work, std::max(cellsPerBlock, columns.size()) * bytesPerCell);
  std::vector<std::string> texts(workerCount(blocks.size(), limited));
  StagedPath staged(path);
  staged.guard([&] {
    platform::File file(staged.path(), platform::File::Mode::Create);
    std::uint64_t written = 0;
    const auto append = [&](std::string_view text) {
      file.writeAt(written, std::as_bytes(std::span(text)));
      written += text.size();
    };
    append(header);
    array::parallelInOrder(
        blocks.size(), limited,
        [&](std::size_t block, std::size_t worker) {
          formatRows(columns, blocks.region(block).front(), accelerator, texts[worker]);
        },
        [&](std::size_t, std::size_t worker) { append(texts[worker]); });
    file.close();
  });
  staged.commit();
}

}  // namespace credence::formats
