#include "core/formats/tables/statistical/packages.h"

#include <fmt/core.h>
#include <readstat.h>

#include <algorithm>
#include <exception>
#include <memory>

#include "core/base/files.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"
#include "core/formats/arrays/storage/library.h"
#include "core/formats/tables/column_builder.h"

#define READSTAT(name) CREDENCE_IMPORT(ReadStat, readstat_##name)

namespace credence::formats {
namespace {

namespace fs = std::filesystem;

/// How a package counts time.
struct Calendar {
  double perDay;
  double daysTo1970;
};

std::optional<Calendar> calendarOf(TableFormat package, std::string_view displayed) {
  constexpr double from1960 = 3653;
  constexpr double from1582 = 141428;
  const std::string format = toLowerAscii(displayed);
  const auto is = [&format](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts,
                               [&format](std::string_view start) { return format.starts_with(start); });
  };
  if (package == TableFormat::Stata) {
    if (is({"%td", "%-td", "%d", "%-d"})) return Calendar{1, from1960};
    if (is({"%tc", "%-tc"})) return Calendar{86'400'000, from1960};
  } else if (package == TableFormat::Spss || package == TableFormat::SpssPortable) {
    if (is({"date", "adate", "edate", "jdate", "sdate", "ymdhms", "moyr", "qyr", "wkyr"}))
      return Calendar{86400, from1582};
  } else {
    if (is({"datetime", "dateampm", "dtdate", "e8601dt", "e8601dn", "b8601dt", "is8601dt", "nldatm"}))
      return Calendar{86400, from1960};
    if (is({"date", "yymmdd", "mmddyy", "ddmmyy", "e8601da", "b8601da", "is8601da", "monyy", "weekdat",
            "worddat", "nldate"}))
      return Calendar{1, from1960};
  }
  return std::nullopt;
}

std::string textOf(const char* text) {
  return text == nullptr ? std::string() : repairUtf8(trim(text));
}

struct Variable {
  ColumnBuilder cells;
  readstat_variable_t declared;
  std::string labelSet;
  std::optional<Calendar> calendar;
  std::vector<std::string> missingTexts{};
};

class Reader {
public:
  Reader(TableFormat format, const std::string& origin, const CsvOptions& options,
         const std::stop_token& stop)
      : format_(format), origin_(origin), options_(options), stop_(stop) {}

  void parse(decltype(&readstat_parse_sav) parseFile, const fs::path& path, const std::string& origin) {
    const std::unique_ptr<readstat_parser_t, void (*)(readstat_parser_t*)> parser(READSTAT(parser_init)(),
                                                                                  READSTAT(parser_free));
    parser->handlers.metadata = [](readstat_metadata_t* facts, void* self) {
      return guard(self, &Reader::checkSize, *facts);
    };
    parser->handlers.variable = [](int, readstat_variable_t* variable, const char* labels, void* self) {
      return guard(self, &Reader::addVariable, *variable, labels);
    };
    parser->handlers.value = [](int, readstat_variable_t* variable, readstat_value_t value, void* self) {
      return guard(self, &Reader::addValue, variable->index, value);
    };
    parser->handlers.value_label = [](const char* set, readstat_value_t value, const char* label,
                                      void* self) {
      return guard(self, &Reader::addLabel, set, value, label);
    };
    const readstat_error_t error = parseFile(parser.get(), path.c_str(), this);
    if (failure_) std::rethrow_exception(failure_);
    if (error != READSTAT_OK)
      throw Error(fmt::format("cannot read {}: {}", origin, READSTAT(error_message)(error)));
  }

  array::Table take() {
    array::Table table{.origin = origin_};
    for (Variable& variable : variables_) {
      if (variable.cells.size() != cells_ / variables_.size())
        throw Error(fmt::format("cannot read {}: its last row is cut short", origin_));
      ValueLabels labels;
      for (const auto& [value, text, label] : labels_[variable.labelSet]) {
        if (text ? isMissing(variable, *text) : isMissing(variable, value)) continue;
        (text ? labels.ofTexts[*text] : labels.ofNumbers[READSTAT(double_value)(value)]) = label;
      }
      const bool isOrdinal = variable.declared.measure == READSTAT_MEASURE_ORDINAL;
      array::Column& column = table.columns.emplace_back(
          variable.cells.take(labels, isOrdinal ? array::ColumnType::Ordered : array::ColumnType::Category));
      column.name = textOf(variable.declared.name);
      column.description = textOf(variable.declared.label);
    }
    return table;
  }

private:
  struct Label {
    readstat_value_t value;
    std::optional<std::string> text;  ///< In place of a value that is a string, which does not last.
    std::string label;
  };

  /// Nothing may be thrown through C.
  static int guard(void* self, auto step, const auto&... arguments) {
    auto& reader = *static_cast<Reader*>(self);
    try {
      if (reader.stop_.stop_requested()) throw Cancelled();
      (reader.*step)(arguments...);
      return READSTAT_HANDLER_OK;
    } catch (...) {
      reader.failure_ = std::current_exception();
      return READSTAT_HANDLER_ABORT;
    }
  }

  /// SAS may write a format with its width, and spells it in any case.
  [[nodiscard]] std::string setOf(const char* name) const {
    if (format_ != TableFormat::Sas) return textOf(name);
    const std::string set = toLowerAscii(textOf(name));
    return set.substr(0, set.find_last_not_of("0123456789.") + 1);
  }

  static bool isMissing(Variable& variable, readstat_value_t value) {
    return READSTAT(value_is_missing)(value, &variable.declared) != 0;
  }
  static bool isMissing(const Variable& variable, const std::string& text) {
    return std::ranges::count(variable.missingTexts, text) > 0;
  }

  void checkSize(const readstat_metadata_t& facts) {
    if (facts.row_count <= 0 || facts.var_count <= 0) return;
    checkCellCount(static_cast<std::uint64_t>(facts.row_count), static_cast<std::uint64_t>(facts.var_count),
                   origin_);
  }

  void addVariable(const readstat_variable_t& declared, const char* labelSet) {
    checkUnpackedBytes(bytes_ += sizeof(Variable), origin_);
    variables_.push_back(
        {ColumnBuilder(options_), declared, setOf(labelSet), calendarOf(format_, declared.format)});
    for (int i = 0; declared.type == READSTAT_TYPE_STRING && i < declared.missingness.missing_ranges_count;
         ++i) {
      variables_.back().missingTexts.push_back(
          textOf(READSTAT(string_value)(READSTAT(variable_get_missing_range_lo)(&declared, i))));
    }
  }

  void addValue(int index, readstat_value_t value) {
    checkCellCount(++cells_, 1, origin_);
    Variable& variable = variables_.at(static_cast<std::size_t>(index));
    if (value.type == READSTAT_TYPE_STRING) {
      const std::string text = textOf(value.v.string_value);
      checkUnpackedBytes(bytes_ += text.size(), origin_);
      isMissing(variable, text) ? variable.cells.addMissing() : variable.cells.addText(text);
    } else if (isMissing(variable, value)) {
      variable.cells.addMissing();
    } else if (const double number = READSTAT(double_value)(value); variable.calendar) {
      variable.cells.addDate(number / variable.calendar->perDay - variable.calendar->daysTo1970);
    } else {
      variable.cells.addNumber(number);
    }
  }

  void addLabel(const char* set, readstat_value_t value, const char* label) {
    const bool isText = value.type == READSTAT_TYPE_STRING;
    if (!isText && std::isnan(READSTAT(double_value)(value))) return;
    labels_[setOf(set)].push_back(
        {value, isText ? std::optional(textOf(value.v.string_value)) : std::nullopt, textOf(label)});
  }

  TableFormat format_;
  const std::string& origin_;
  const CsvOptions& options_;
  const std::stop_token& stop_;
  std::vector<Variable> variables_;
  std::map<std::string, std::vector<Label>> labels_;
  std::uint64_t cells_ = 0;
  std::uint64_t bytes_ = 0;
  std::exception_ptr failure_;
};

decltype(&readstat_parse_sav) parserOf(TableFormat format) {
  if (format == TableFormat::Spss) return READSTAT(parse_sav);
  if (format == TableFormat::SpssPortable) return READSTAT(parse_por);
  if (format == TableFormat::Stata) return READSTAT(parse_dta);
  return format == TableFormat::Sas ? READSTAT(parse_sas7bdat) : READSTAT(parse_xport);
}

}  // namespace

fs::path sasCatalogueOf(const fs::path& table) {
  for (const fs::path& path : {fs::path(table).replace_extension(".sas7bcat"),
                               fs::path(table).replace_filename("formats.sas7bcat")}) {
    if (isFile(path)) return path;
  }
  return {};
}

array::Table readPackageFile(const fs::path& path, TableFormat format, const std::string& origin,
                             const CsvOptions& options, const std::stop_token& stop) {
  Reader reader(format, origin, options, stop);
  reader.parse(parserOf(format), path, origin);
  if (const fs::path catalogue = format == TableFormat::Sas ? sasCatalogueOf(path) : ""; !catalogue.empty())
    reader.parse(READSTAT(parse_sas7bcat), catalogue, catalogue.string());
  return reader.take();
}

}  // namespace credence::formats
