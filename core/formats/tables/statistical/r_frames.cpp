#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/tables/column_builder.h"
#include "core/formats/tables/statistical/r_objects.h"
#include "core/formats/tables/table_file.h"

namespace credence::formats::r {
namespace {

std::string textAt(const Object& object, std::size_t index) {
  return index < object.texts.size() ? std::string(trim(object.texts[index].value_or(""))) : "";
}

std::size_t lengthOf(const Object& vector) {
  return vector.numbers.size() + vector.texts.size();
}

/// The names of rows are usually kept as NA and their count.
std::size_t rowCountOf(const Object& frame) {
  const Object& names = frame.attribute("row.names");
  const bool isCompact = names.numbers.size() == 2 && std::isnan(names.numbers[0]);
  return isCompact ? static_cast<std::size_t>(std::fmin(std::abs(names.numbers[1]), 0x1p53))
                   : lengthOf(names);
}

/// A vector of R, with what haven keeps of SPSS's and Stata's labels and missing values.
class Vector {
public:
  explicit Vector(const Object& object)
      : object_(object),
        levels_(object.attribute("levels")),
        missing_(object.attribute("na_values")),
        missingRange_(object.attribute("na_range").numbers),
        isFactor_(object.inherits("factor")),
        isInteger64_(object.inherits("integer64")),
        perDay_(object.inherits("Date")      ? 1
                : object.inherits("POSIXct") ? 86400
                                             : 0) {}

  [[nodiscard]] array::Column column(std::size_t first, std::size_t rows, const CsvOptions& options) const {
    ColumnBuilder cells(options);
    for (std::size_t i = first; i < first + rows; ++i) {
      if (object_.type != Object::Text) {
        add(object_.numbers[i], cells);
      } else {
        cells.addText(std::ranges::count(missing_.texts, object_.texts[i]) > 0 ? "" : textAt(object_, i));
      }
    }
    array::Column column = cells.take(labels());
    column.description = textAt(object_.attribute("label"), 0);
    if (isInteger64_) column.settings.type.reset();
    if (!isFactor_) return column;
    column.settings.type =
        object_.inherits("ordered") ? array::ColumnType::Ordered : array::ColumnType::Category;
    for (std::size_t i = 0; i < levels_.texts.size(); ++i) {
      const std::string level = textAt(levels_, i);
      if (!level.empty() && std::ranges::count(options.missing, level) == 0)
        column.settings.levels.push_back(level);
    }
    return column;
  }

private:
  [[nodiscard]] bool isMissing(double number) const {
    return std::isnan(number) || std::ranges::count(missing_.numbers, number) > 0 ||
           (missingRange_.size() == 2 && number >= missingRange_[0] && number <= missingRange_[1]);
  }

  void add(double number, ColumnBuilder& cells) const {
    if (isInteger64_) {
      const auto whole = std::bit_cast<std::int64_t>(number);
      cells.addText(whole == std::numeric_limits<std::int64_t>::min() ? "" : std::to_string(whole));
    } else if (isMissing(number)) {
      cells.addMissing();
    } else if (isFactor_) {
      cells.addText(number >= 1 && number < 0x1p31 ? textAt(levels_, static_cast<std::size_t>(number) - 1)
                                                   : "");
    } else if (object_.type == Object::Logical) {
      cells.addText(number == 0 ? "FALSE" : "TRUE");
    } else {
      perDay_ == 0 ? cells.addNumber(number) : cells.addDate(number / perDay_);
    }
  }

  [[nodiscard]] ValueLabels labels() const {
    const Object& values = object_.attribute("labels");
    const Object& names = values.attribute("names");
    ValueLabels labels;
    for (std::size_t i = 0; !isFactor_ && i < std::min(lengthOf(values), names.texts.size()); ++i) {
      if (values.type != Object::Text) {
        if (!isMissing(values.numbers[i])) labels.ofNumbers[values.numbers[i]] = textAt(names, i);
      } else if (std::ranges::count(missing_.texts, values.texts[i]) == 0) {
        labels.ofTexts[textAt(values, i)] = textAt(names, i);
      }
    }
    return labels;
  }

  const Object& object_;
  const Object& levels_;
  const Object& missing_;
  const std::vector<double>& missingRange_;
  bool isFactor_;
  bool isInteger64_;
  double perDay_;  ///< 0 unless it holds dates.
};

/// A matrix gives a column for each of its own, as in write.csv.
void addColumns(const Object& vector, const std::string& name, std::size_t rows, const CsvOptions& options,
                array::Table& table) {
  const bool isPlain = vector.type == Object::Logical || vector.type == Object::Integer ||
                       vector.type == Object::Real || vector.type == Object::Text;
  if (!isPlain) {
    table.notes.push_back(fmt::format("{}: column \"{}\" holds neither numbers nor text, and was left out.",
                                      table.origin, printable(name)));
    return;
  }
  const std::size_t width = rows == 0 ? 1 : lengthOf(vector) / rows;
  if (width * rows != lengthOf(vector)) {
    throw Error(fmt::format("{}: column \"{}\" has {} values, but the data frame has {} rows", table.origin,
                            printable(name), lengthOf(vector), rows));
  }
  checkCellCount(std::max<std::size_t>(rows, 100), table.columns.size() + width, table.origin);
  const std::vector<Object>& axes = vector.attribute("dimnames").items;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string own = axes.size() == 2 ? textAt(axes[1], i) : "";
    table.columns.emplace_back(Vector(vector).column(i * rows, rows, options)).name =
        width == 1 ? name : name + '.' + (own.empty() ? std::to_string(i + 1) : own);
  }
  const std::string zone = textAt(vector.attribute("tzone"), 0);
  if (vector.inherits("POSIXct") && zone != "UTC" && zone != "GMT") {
    table.notes.push_back(
        fmt::format("{}: the times in column \"{}\" are given in UTC.", table.origin, printable(name)));
  }
}

}  // namespace

array::Table readFrame(const std::filesystem::path& path, const std::string& origin,
                       const CsvOptions& options, const std::stop_token& stop) {
  std::vector<Object> frames = readObjects(path, origin, stop);
  std::erase_if(frames,
                [](const Object& each) { return each.type != Object::List || !each.inherits("data.frame"); });
  if (frames.empty()) {
    throw Error(
        fmt::format("{} holds no data frame. In R, save a table with saveRDS(as.data.frame(x), FILE), or "
                    "a list of data with cmdstanr's write_stan_json",
                    origin));
  }
  array::Table table{.origin = origin};
  for (const Object& each : frames) {
    if (!each.tag.empty()) table.sheets.push_back(each.tag);
  }
  const bool isChosen = !options.sheet.empty() && !table.sheets.empty();
  const auto frame = isChosen ? std::ranges::find(frames, options.sheet, &Object::tag) : frames.begin();
  if (isChosen ? frame == frames.end() : frames.size() > 1)
    throw SheetNeeded(origin, options.sheet, table.sheets);
  table.sheet = frame->tag;
  if (frames.size() > 1) table.origin = fmt::format("{}, data frame \"{}\"", origin, printable(frame->tag));
  const std::size_t rows = rowCountOf(*frame);
  const Object& rowNames = frame->attribute("row.names");
  if (std::ranges::any_of(rowNames.texts, [](const auto& name) { return name && !parseInteger(*name); }))
    addColumns(rowNames, "row.names", rows, options, table);
  for (std::size_t i = 0; i < frame->items.size(); ++i) {
    const std::string name = textAt(frame->attribute("names"), i);
    addColumns(frame->items[i], name.empty() ? fmt::format("V{}", i + 1) : name, rows, options, table);
  }
  return table;
}

}  // namespace credence::formats::r
