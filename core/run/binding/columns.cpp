#include "core/run/binding/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/platform/memory.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"
#include "core/run/binding/dates.h"

namespace credence::run {
namespace {

using array::CellKind;
using array::Column;

std::optional<double> truthOf(std::string_view text) {
  const std::string word = toLowerAscii(text);
  if (word == "true" || word == "yes") return 1;
  if (word == "false" || word == "no") return 0;
  return std::nullopt;
}

/// `$12`, `12%` or `(12)`, but not `12b`, `1990s`, `18-25` or a date.
bool isAmount(std::string_view text) {
  constexpr std::string_view numeric = "0123456789.,-";
  const std::size_t first = text.find_first_of("0123456789");
  if (first == std::string_view::npos) return false;
  const std::size_t last = std::min(text.find_first_not_of(numeric, first), text.size());
  const std::string_view before = trim(text.substr(0, first));
  const std::string_view after = trim(text.substr(last));
  const auto isSign = [](std::string_view mark) {
    return mark == "$" || mark == "-$" || mark == "\u20AC" || mark == "\u00A3" || mark == "%";
  };
  return (isSign(before) && after.empty()) || (before.empty() && isSign(after)) ||
         (before == "(" && after == ")");
}

/// `12 kg`.
bool hasUnit(std::string_view text) {
  const std::size_t space = text.find(' ');
  const auto isLetter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return space != std::string_view::npos && parseDouble(text.substr(0, space)) &&
         std::ranges::all_of(text.substr(space + 1), isLetter);
}

/// A spreadsheet's `#DIV/0!` or `#NAME?`.
bool isFormulaError(std::string_view text) {
  return text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
}

std::string describeCell(const Cells& cells, const Column& column, std::size_t row,
                         std::string_view expected) {
  const std::string place = cells.table.placeOf(row, column);
  const std::string text = printable(column.text(row));
  if (!column.isAbsent(row)) {
    const bool mayBeUnits = row == 0 && column.numbers.size() > 1 && column.isNumber(1);
    return fmt::format("{} holds \"{}\", but {} needs {}{}", place, text, cells.variable.name, expected,
                       mayBeUnits ? "; if that row gives units or more names, remove it" : "");
  }
  const auto absent =
      std::ranges::count_if(cells.rows, [&](std::size_t each) { return column.isAbsent(each); });
  return fmt::format("{} is {}, but {} needs {}; fill {} in, or drop incomplete rows", place,
                     text.empty() ? "empty" : text, cells.variable.name, expected,
                     absent > 1 ? fmt::format("the column's {} missing cells", absent) : "it");
}

[[noreturn]] void refuse(const Cells& cells, const Column& column, std::size_t row,
                         std::string_view expected) {
  throw Error(describeCell(cells, column, row, expected));
}

[[noreturn]] void askForValues(const Cells& cells, const Column& column, std::size_t row) {
  if (column.isAbsent(row) || isFormulaError(column.text(row))) refuse(cells, column, row, "a number");
  const DataVariable& variable = cells.variable;
  Question question{.arrangement = cells.valuesToGive()};
  const std::vector<std::string>& texts = question.arrangement.texts;
  const std::vector<DateReading> dates = readDates(texts);
  for (const auto& [order, days] : dates) {
    const double first = std::floor(std::ranges::min(days));
    Arrangement counted = question.arrangement;
    for (std::size_t i = 0; i < texts.size(); ++i) counted.values[texts[i]] = days[i] - first + 1;
    question.answers.push_back(
        {dates.size() == 1 ? "Count the days from 1" : fmt::format("Count days, read as {}", order),
         counted.change()});
  }
  if (variable.isInt && variable.use != Use::Values) question.answers.push_back(useAsLabels(variable));
  const bool isPlain = variable.evidence.empty() || contentOf(column) == Content::Numbers;
  throw Unclear(
      describeCell(cells, column, row, isPlain ? "a number" : "a number, because of " + variable.evidence),
      question);
}

/// Whether each row has one label, made of its cells in several columns: `north:7`.
bool joinsColumns(const Cells& cells) {
  return cells.variable.axes.size() == 1 && cells.columns.size() > 1;
}

std::string joinedLabel(const Cells& cells, std::uint32_t row) {
  return join(cells.columns, ":", [&](const Column* column) {
    std::string label = column->text(row);
    if (column->isAbsent(row) || isFormulaError(label)) refuse(cells, *column, row, "a label");
    return label;
  });
}

}  // namespace

Content contentOf(const Column& column) {
  if (!column.firstText()) return Content::Numbers;
  bool allTruths = true;
  std::vector<std::uint8_t> isNumeric{1};
  for (const auto& [text, kind] : column.spellings) {
    isNumeric.push_back(kind == CellKind::Number || (kind == CellKind::Text && isAmount(text)) ? 1 : 0);
    allTruths = allTruths && (kind == CellKind::Missing || truthOf(text) || toLowerAscii(text) == "nan");
  }
  // A workbook's numbers have no spellings.
  for (std::size_t row = 0; allTruths && row < column.codes.size(); ++row)
    allTruths = column.codes[row] != 0 || column.isAbsent(row);
  if (allTruths) return Content::Truths;
  std::size_t present = 0;
  std::size_t numeric = 0;
  const bool hasNumbers = std::ranges::count(isNumeric, 1) > 1 || std::ranges::count(column.codes, 0U) > 0;
  for (std::size_t row = 0; hasNumbers && row < column.codes.size(); ++row) {
    if (column.isAbsent(row)) continue;
    ++present;
    numeric += isNumeric[column.codes[row]];
  }
  // One county in ten may be called by a number; beyond that the text is more likely the mistake.
  if (10 * numeric > present) return Content::Numbers;
  const auto isMeasure = [](const auto& spelling) {
    return spelling.kind != CellKind::Text || hasUnit(spelling.text);
  };
  return std::ranges::all_of(column.spellings, isMeasure) ? Content::Measures : Content::Words;
}

std::string skeletonOf(std::string_view label) {
  std::u32string skeleton;
  for (char32_t c : toUtf32(label)) {
    if (c >= 0xFF01 && c <= 0xFF5E) c -= 0xFF01 - '!';  // Full-width forms.
    const bool isAccent = c >= 0x300 && c < 0x370;
    const bool isAccented = (c >= 0xC0 && c < 0x250) || (c >= 0x1E00 && c < 0x1F00);
    if (isAccent && !skeleton.empty()) skeleton.pop_back();
    if (c > ' ' && c != 0xA0) skeleton += isAccent || isAccented ? U'?' : c;
  }
  if (skeleton.ends_with('.')) skeleton.pop_back();
  std::string text;
  for (const char32_t c : skeleton) appendUtf8(text, c);
  return toLowerAscii(text);
}

Answer useAsLabels(const DataVariable& variable) {
  return {"Use the cells as labels", {.variables = {{variable.name, {.indices = true}}}}};
}

Levels::Levels(const std::vector<std::string>& labels, bool areFixed) {
  for (const std::string& label : labels) indexOf(label);
  isFixed_ = areFixed;
}

std::uint32_t Levels::indexOf(const std::string& label) {
  if (const auto found = indices_.find(label); found != indices_.end()) return found->second;
  if (isFixed_) return 0;
  labels_.push_back(label);
  return indices_[label] = static_cast<std::uint32_t>(labels_.size());
}

std::vector<double> Cells::numbers() const {
  const std::size_t width = columns.size();
  std::vector<std::vector<std::optional<double>>> truths(width);
  for (std::size_t i = 0; i < width; ++i) {
    if (columns[i] == nullptr) continue;
    if (contentOf(*columns[i]) != Content::Truths) continue;
    for (const array::Spelling& spelling : columns[i]->spellings) truths[i].push_back(truthOf(spelling.text));
  }
  const auto valueOf = [&](std::size_t i, std::uint32_t row, double number) {
    if (!given.empty() && columns[i] != nullptr && !columns[i]->isAbsent(row)) {
      if (const auto known = given.find(columns[i]->text(row)); known != given.end()) return known->second;
    }
    if (!std::isnan(number)) return number;
    const std::optional<double> truth =
        truths[i].empty() ? std::nullopt : truths[i][columns[i]->codes[row] - 1];
    if (!truth) askForValues(*this, *columns[i], row);
    return *truth;
  };
  const bool isPlain = given.empty();
  std::vector<double> values;
  platform::reserveLarge(values, rows.size() * width);
  for (const std::uint32_t row : rows) {
    for (std::size_t i = 0; i < width; ++i) {
      const double number = columns[i] == nullptr ? 1 : columns[i]->numbers[row];
      values.push_back(isPlain && !std::isnan(number) ? number : valueOf(i, row, number));
    }
  }
  return values;
}

Arrangement Cells::valuesToGive() const {
  Levels texts;
  for (const auto& [text, value] : given) texts.indexOf(text);
  for (const Column* column : columns) {
    for (std::size_t i = 0; column != nullptr && i < rows.size(); ++i) {
      if (column->kind(rows[i]) == CellKind::Text) texts.indexOf(column->text(rows[i]));
    }
  }
  return {variable.name, true, texts.labels(), given};
}

void Cells::addLabels(Levels& levels) const {
  if (joinsColumns(*this)) return void(indices(levels));
  std::vector<std::vector<std::uint8_t>> isKnown;
  for (const Column* column : columns) isKnown.emplace_back(column->spellings.size() + 1);
  for (const std::uint32_t row : rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = *columns[i];
      const std::uint32_t code = column.codes.empty() ? 0 : column.codes[row];
      if (std::exchange(isKnown[i][code], code != 0) != 0 || column.isAbsent(row)) continue;
      if (const std::string label = column.text(row); !isFormulaError(label)) levels.indexOf(label);
    }
  }
}

std::vector<double> Cells::indices(Levels& levels) const {
  std::vector<std::vector<std::uint32_t>> known;
  for (const Column* column : columns) known.emplace_back(column->spellings.size() + 1);
  std::vector<double> values;
  platform::reserveLarge(values, rows.size() * columns.size());
  for (const std::uint32_t row : rows) {
    if (joinsColumns(*this)) {
      values.push_back(levels.indexOf(joinedLabel(*this, row)));
      continue;
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = *columns[i];
      const std::uint32_t code = column.codes.empty() ? 0 : column.codes[row];
      std::uint32_t& index = known[i][code];
      if (index == 0 || code == 0) {
        const std::string label = column.text(row);
        if (column.isAbsent(row) || isFormulaError(label)) refuse(*this, column, row, "a label");
        index = levels.indexOf(label);
      }
      values.push_back(index);
    }
  }
  return values;
}

RowList Cells::oneRowPerGroup(const std::vector<double>& groups, std::string_view grouping) const {
  constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  RowList firsts;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!(groups[i] >= 1 && groups[i] <= static_cast<double>(rows.size()))) {
      throw Error(fmt::format("{} takes one value for each {}, but row {} of {} has the {} {}", variable.name,
                              grouping, table.rowNumbers[rows[i]], table.origin, grouping, groups[i]));
    }
    const auto group = static_cast<std::size_t>(groups[i]);
    firsts.resize(std::max(firsts.size(), group), none);
    std::uint32_t& first = firsts[group - 1];
    if (first == none) first = rows[i];
    for (const Column* column : columns) {
      if (column == nullptr ||
          (variable.indexes.empty() && column->numbers[first] == column->numbers[rows[i]]))
        continue;
      if (column->isAbsent(first)) refuse(*this, *column, first, "a value");
      if (column->text(first) == column->text(rows[i])) continue;
      refuse(*this, *column, rows[i],
             fmt::format("one value for each {}, and row {} has \"{}\" for the same one", grouping,
                         table.rowNumbers[first], printable(column->text(first))));
    }
  }
  if (const auto gap = std::ranges::find(firsts, none); gap != firsts.end()) {
    throw Error(fmt::format("{} takes one value for each {}, but no row of {} has the {} {}", variable.name,
                            grouping, table.origin, grouping, gap - firsts.begin() + 1));
  }
  return firsts;
}

std::vector<Scaling> standardize(array::DataArray& array, std::size_t firstColumn,
                                 std::string_view variable) {
  if (array.shape.empty() || array.shape.size() > 2 || array.shape[0] < 2) {
    throw Error(
        fmt::format("cannot standardise {}: it must be a vector or a matrix of two rows or more", variable));
  }
  const std::size_t width = array.shape.size() == 2 ? array.shape[1] : 1;
  const auto count = static_cast<double>(array.shape[0]);
  std::vector<double>& values = array.values;
  std::vector<Scaling> scalings;
  for (std::size_t column = firstColumn; column < width; ++column) {
    // Measured from the first value, a large common part cannot cancel, and a constant gives exactly zero.
    const double shift = values[column];
    double sum = 0;
    double squares = 0;
    for (std::size_t i = column; i < values.size(); i += width) sum += values[i] -= shift;
    for (std::size_t i = column; i < values.size(); i += width) {
      values[i] -= sum / count;
      squares += values[i] * values[i];
    }
    const double sd = std::sqrt(squares / (count - 1));
    if (!(sd > 0 && std::isfinite(sd))) {
      throw Error(fmt::format("cannot standardise {}{}: {}",
                              array.shape.size() == 2 ? fmt::format("column {} of ", column + 1) : "",
                              variable,
                              sd == 0 ? "its values are all the same" : "its spread is not finite"));
    }
    for (std::size_t i = column; i < values.size(); i += width) values[i] /= sd;
    scalings.push_back({shift + sum / count, sd});
  }
  return scalings;
}

}  // namespace credence::run
