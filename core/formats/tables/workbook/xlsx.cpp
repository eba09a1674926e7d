// Office Open XML workbooks, after ECMA-376, part 1, section 18.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "core/array/column_type.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"
#include "core/formats/tables/column_builder.h"
#include "core/formats/tables/table_file.h"
#include "core/formats/tables/workbook/sheet.h"

namespace credence::formats::workbook {
namespace {

enum class Shown : std::uint8_t { Number, Date, Time };

bool isTrue(std::string_view value) {
  return value == "1" || value == "true";
}

Shown shownByCode(std::string_view format) {
  std::string letters;
  const std::string code = toLowerAscii(format);
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    if (code[at] == '"' || code[at] == '[') {
      const std::size_t end = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
      // [h]:mm counts the hours of a duration.
      if (code[at] == '[' && end > at + 1 && code.find_first_not_of("hms", at + 1) == end) return Shown::Time;
      at = end;
    } else if (code[at] == '\\' || code[at] == '_' || code[at] == '*') {
      ++at;
    } else {
      letters += code[at];
    }
  }
  const auto has = [&letters](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  if (has("#?") || (has("0") && letters.find("s.0") == std::string::npos)) return Shown::Number;
  if (has("yd")) return Shown::Date;
  if (has("hs")) return Shown::Time;
  return has("m") ? Shown::Date : Shown::Number;
}

/// The formats that have a number but no code, with those of East Asian and Thai versions.
Shown shownById(std::int64_t id) {
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (within(18, 21) || within(32, 33) || within(45, 47) || within(75, 76) || within(78, 80))
    return Shown::Time;
  return within(14, 22) || within(27, 36) || within(50, 58) || within(71, 81) ? Shown::Date : Shown::Number;
}

/// `_x000D_` stands for a character that XML cannot hold.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::uint32_t point = 0;
    if (text.substr(at).starts_with("_x") && at + 6 < text.size() && text[at + 6] == '_' &&
        std::from_chars(&text[at + 2], &text[at + 6], point, 16).ptr == &text[at + 6] &&
        (point < 0xD800 || point > 0xDFFF)) {
      if (point != '\r') appendUtf8(plain, point);
      at += 6;
    } else if (text[at] != '\r') {
      plain += text[at];
    }
  }
  return plain;
}

/// What the parts other than the sheets say.
struct Contents final : XmlHandler {
  std::vector<Sheet> sheets;
  std::vector<std::string> links;  ///< Of each sheet.
  std::map<std::string, std::string, std::less<>> partOfLink;
  std::map<std::string, std::string, std::less<>> partOfType;
  bool countsFrom1904 = false;
  bool needsCalculating = false;
  std::map<std::int64_t, Shown> formats;
  std::vector<Shown> styles;
  std::string within;

  void start(const Element& element) override {
    const std::string_view name = element.name;
    const std::int64_t format = parseInteger(element["numFmtId"]).value_or(0);
    if (name == "numFmts" || name == "cellXfs") within = name;
    if (name == "sheet") {
      sheets.push_back(
          {unescape(element["name"]), !element["state"].empty() && element["state"] != "visible"});
      links.emplace_back(element["id"]);
    } else if (name == "Relationship") {
      const std::string target(element["Target"]);
      const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      partOfLink[std::string(element["Id"])] = std::filesystem::path(part).lexically_normal();
      partOfType[std::filesystem::path(element["Type"]).filename()] = partOfLink[std::string(element["Id"])];
    } else if (name == "workbookPr") {
      countsFrom1904 = countsFrom1904 || isTrue(element["date1904"]);
    } else if (name == "calcPr") {
      needsCalculating = isTrue(element["fullCalcOnLoad"]);
    } else if (name == "numFmt" && within == "numFmts") {
      formats[format] = shownByCode(element["formatCode"]);
    } else if (name == "xf" && within == "cellXfs") {
      styles.push_back(formats.contains(format) ? formats[format] : shownById(format));
    }
  }
  void end(std::string_view name) override {
    if (name == within) within.clear();
  }
};

/// Gathers the text of <t> and <v>, but not the hints on pronunciation.
class TextReader : public XmlHandler {
public:
  void start(const Element& element) override {
    isHint_ = isHint_ || element.name == "rPh";
    isOpen_ = !isHint_ && (element.name == "t" || element.name == "v");
  }
  void end(std::string_view name) override {
    isHint_ = isHint_ && name != "rPh";
    isOpen_ = false;
  }
  void text(std::string_view piece) override {
    if (isOpen_) gathered_ += piece;
  }

protected:
  std::string gathered_;

private:
  bool isOpen_ = false;
  bool isHint_ = false;
};

class SharedTexts final : public TextReader {
public:
  explicit SharedTexts(Workbook& book) : book_(book) {}

  void end(std::string_view name) override {
    TextReader::end(name);
    if (name == "si") codes.push_back(book_.codeOf(unescape(std::exchange(gathered_, {}))));
  }

  std::vector<std::uint32_t> codes;

private:
  Workbook& book_;
};

class SheetReader final : public TextReader {
public:
  SheetReader(const Archive& archive, const Contents& contents, const SharedTexts& shared, Workbook& book)
      : archive_(archive), contents_(contents), shared_(shared.codes), book_(book) {}

  void start(const Element& element) override {
    TextReader::start(element);
    if (element.name == "sheetData") isInData_ = true;
    if (!isInData_) return;
    if (element.name == "row") {
      row_ = parseInteger(element["r"]).value_or(row_ + 1);
      column_ = 0;
      if (row_ < 1 || row_ > mostRows) fail("a row has an impossible number");
    } else if (element.name == "c") {
      moveTo(element["r"]);
      type_ = element["t"];
      const auto style = static_cast<std::size_t>(parseInteger(element["s"]).value_or(0));
      shown_ = style < contents_.styles.size() ? contents_.styles[style] : Shown::Number;
      isFormula_ = false;
      gathered_.clear();
    } else if (element.name == "f") {
      isFormula_ = true;
    }
  }

  void end(std::string_view name) override {
    TextReader::end(name);
    if (name == "sheetData") isInData_ = false;
    if (name != "c" || !isInData_) return;
    Cell cell{static_cast<std::uint32_t>(row_), static_cast<std::uint32_t>(column_)};
    if (!read(cell)) return;
    if (isFormula_ && gathered_ == "0") zeroFormulas_.push_back(cells_.size());
    hasResults_ = hasResults_ || (isFormula_ && !gathered_.empty() && gathered_ != "0");
    cells_.push_back(cell);
    checkCellCount(cells_.size(), 1, archive_.origin());
  }

  std::vector<Cell> take() {
    // XlsxWriter and its like store 0 for every formula, and ask for them all to be worked out on opening.
    if (contents_.needsCalculating && !hasResults_) {
      for (const std::size_t cell : zeroFormulas_) cells_[cell].text = book_.codeOf(uncalculated);
    }
    const auto place = [](const Cell& cell) { return std::pair(cell.row, cell.column); };
    if (!std::ranges::is_sorted(cells_, {}, place)) std::ranges::sort(cells_, {}, place);
    if (std::ranges::adjacent_find(cells_, {}, place) != cells_.end()) archive_.fail("a cell is given twice");
    return std::move(cells_);
  }

private:
  [[noreturn]] void fail(std::string_view cause) const {
    archive_.fail(fmt::format("{} (row {}, column {})", cause, row_, column_));
  }

  void moveTo(std::string_view address) {
    std::int64_t column = 0;
    for (; !address.empty() && address[0] >= 'A' && address[0] <= 'Z' && column <= mostColumns;
         address.remove_prefix(1))
      column = 26 * column + (address[0] - 'A' + 1);
    column_ = column == 0 ? column_ + 1 : column;
    row_ = parseInteger(address).value_or(row_);
    if (column_ > mostColumns || row_ < 1 || row_ > mostRows) fail("a cell has an impossible address");
  }

  /// False if it is empty.
  bool read(Cell& cell) {
    if (type_ == "inlineStr" || type_ == "str" || type_ == "e") {
      cell.text = book_.codeOf(unescape(gathered_));
    } else if (gathered_.empty()) {
      cell.text = isFormula_ ? book_.codeOf(uncalculated) : 0;
    } else if (type_ == "s") {
      const auto index = static_cast<std::size_t>(parseInteger(trim(gathered_)).value_or(-1));
      if (index >= shared_.size()) fail("a cell points to a text that is not there");
      cell.text = shared_[index];
    } else if (type_ == "b") {
      cell.text = book_.codeOf(isTrue(gathered_) ? "TRUE" : "FALSE");
    } else if (type_ == "d") {
      if (gathered_.ends_with('Z')) gathered_.pop_back();
      cell.text =
          book_.codeOf(isoDate(array::daysOfIsoDate(gathered_).value_or(HUGE_VAL)).value_or(gathered_));
    } else {
      readNumber(cell);
      return true;
    }
    return cell.text != 0;
  }

  void readNumber(Cell& cell) {
    const std::optional<double> number = parseDouble(trim(gathered_));
    if (!number) fail(fmt::format("\"{}\" is stored as a number", printable(gathered_)));
    cell.number = *number;
    // Day 1 is 1 January 1900, which Excel takes for a leap year.
    const double origin = contents_.countsFrom1904 ? 24107 : *number < 60 ? 25568 : 25569;
    const bool isDate = shown_ == Shown::Date && (*number >= 1 || contents_.countsFrom1904);
    if (const auto date = isDate ? isoDate(*number - origin) : std::nullopt) cell.text = book_.codeOf(*date);
    cell.isTime = shown_ != Shown::Number && cell.text == 0;
  }

  const Archive& archive_;
  const Contents& contents_;
  const std::vector<std::uint32_t>& shared_;
  Workbook& book_;
  std::vector<Cell> cells_;
  std::vector<std::size_t> zeroFormulas_;
  bool hasResults_ = false;
  bool isInData_ = false;
  std::int64_t row_ = 0;
  std::int64_t column_ = 0;
  std::string type_;
  Shown shown_ = Shown::Number;
  bool isFormula_ = false;
};

}  // namespace

Workbook readXlsx(Archive& archive, std::string_view chosen) {
  Contents contents;
  archive.parse("xl/workbook.xml", contents);
  archive.parse("xl/_rels/workbook.xml.rels", contents);
  Workbook book{std::move(contents.sheets)};
  SharedTexts shared(book);
  if (const std::string part = contents.partOfType["styles"]; !part.empty()) archive.parse(part, contents);
  if (const std::string part = contents.partOfType["sharedStrings"]; !part.empty() && archive.has(part))
    archive.parse(part, shared);
  for (std::size_t i = 0; i < book.sheets.size(); ++i) {
    if (!book.sheets[i].isWanted(chosen)) continue;
    SheetReader reader(archive, contents, shared, book);
    archive.parse(contents.partOfLink[contents.links[i]], reader);
    book.sheets[i].cells = reader.take();
  }
  return book;
}

}  // namespace credence::formats::workbook
