#include "core/formats/tables/column_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "core/base/numbers.h"
#include "core/base/text/words.h"
#include "core/formats/tables/csv/cells.h"

namespace credence::formats {
namespace {

using array::CellKind;
using array::Column;
using array::Spelling;

constexpr double noNumber = std::numeric_limits<double>::quiet_NaN();

/// A label that is empty, or that two values share, gets its value beside it, so that no two are merged.
template <class Labels>
Labels distinct(Labels labels) {
  std::map<std::string, int> uses;
  for (auto& [value, label] : labels) ++uses[label = std::string(trim(label))];
  for (auto& [value, label] : labels) {
    if (label.empty() || uses[label] > 1)
      label = fmt::format("{}{}({})", label, label.empty() ? "" : " ", value);
  }
  return labels;
}

/// True if every number has a label.
bool labelNumbers(Column& column, const std::map<double, std::string>& labels) {
  std::map<double, std::uint32_t> codes;
  bool isWhole = true;
  for (std::size_t row = 0; row < column.numbers.size(); ++row) {
    if (std::isnan(column.numbers[row])) continue;
    const auto label = labels.find(column.numbers[row]);
    isWhole = isWhole && label != labels.end();
    if (label == labels.end()) continue;
    const auto [code, isNew] = codes.emplace(label->first, column.spellings.size() + 1);
    if (isNew) column.spellings.push_back({label->second, CellKind::Number});
    column.codes.resize(column.numbers.size());
    column.codes[row] = code->second;
  }
  return isWhole;
}

bool labelTexts(Column& column, const std::map<std::string, std::string, std::less<>>& labels) {
  const auto isLabelled = [&labels](const Spelling& each) {
    return each.kind == CellKind::Missing || labels.contains(each.text);
  };
  if (!std::ranges::all_of(column.spellings, isLabelled)) return false;
  for (auto& [text, kind] : column.spellings) {
    if (kind != CellKind::Missing) text = labels.find(text)->second;
  }
  return true;
}

void readSpeltNumbers(Column& column) {
  std::vector<double> values;
  for (const auto& [text, kind] : column.spellings) {
    const std::optional<double> value = kind == CellKind::Missing ? noNumber : parseDouble(text);
    if (!value || (kind != CellKind::Missing && !std::isfinite(*value))) return;
    values.push_back(*value);
  }
  for (auto& [text, kind] : column.spellings) {
    if (kind == CellKind::Missing) continue;
    kind = CellKind::Number;
    column.holdsCodes = column.holdsCodes || csv::isCode(text);
    column.settings.type = array::ColumnType::Category;
  }
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    if (column.codes[row] != 0) column.numbers[row] = values[column.codes[row] - 1];
  }
}

}  // namespace

std::optional<std::string> isoDate(double daysSince1970) {
  using namespace std::chrono;
  if (!(daysSince1970 >= -719162 && daysSince1970 < 2932897)) return std::nullopt;
  const sys_time<milliseconds> moment{milliseconds(std::llround(daysSince1970 * 86'400'000))};
  const sys_days midnight = floor<days>(moment);
  const year_month_day date(midnight);
  const hh_mm_ss time(moment - midnight);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
  if (moment == midnight) return text;
  text +=
      fmt::format(" {:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(), time.seconds().count());
  return time.subseconds().count() == 0 ? text : fmt::format("{}.{:03}", text, time.subseconds().count());
}

ColumnBuilder::ColumnBuilder(const CsvOptions& options) : missing_(&options.missing) {
  for (const std::string& word : options.missing) {
    if (const std::optional<double> number = parseDouble(word)) missingNumbers_.push_back(*number);
  }
}

void ColumnBuilder::addNumber(double value) {
  if (std::isnan(value) || std::ranges::count(missingNumbers_, value) > 0) return addMissing();
  column_.numbers.push_back(value);
}

void ColumnBuilder::addText(std::string_view text) {
  column_.codes.resize(size());
  column_.codes.push_back(texts_.codeOf(trim(text)));
  column_.numbers.push_back(noNumber);
}

void ColumnBuilder::addDate(double daysSince1970) {
  const std::optional<std::string> date = isoDate(daysSince1970);
  date ? addText(*date) : addNumber(daysSince1970);
}

Column ColumnBuilder::takeCells() {
  if (!column_.codes.empty()) column_.codes.resize(size());
  for (const std::string_view text : texts_.texts()) column_.spellings.push_back({std::string(text)});
  return std::move(column_);
}

Column ColumnBuilder::take(const ValueLabels& labels, array::ColumnType whenLabelled) {
  Column column = takeCells();
  for (auto& [text, kind] : column.spellings) {
    if (text.empty() || std::ranges::count(*missing_, text) > 0) kind = CellKind::Missing;
  }
  const auto list = [&](const auto& named) {
    column.settings.type = whenLabelled;
    for (const auto& [value, label] : named) column.settings.levels.push_back(label);
  };
  if (column.firstText()) {
    const auto named = distinct(labels.ofTexts);
    labelTexts(column, named) ? list(named) : readSpeltNumbers(column);
  } else if (!labels.ofNumbers.empty()) {
    auto named = distinct(labels.ofNumbers);
    for (const double number : missingNumbers_) named.erase(number);
    if (labelNumbers(column, named)) list(named);
  }
  return column;
}

}  // namespace credence::formats
