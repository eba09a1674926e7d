#include "core/formats/tables/csv/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/tables/csv/cells.h"
#include "core/formats/tables/csv/records.h"

namespace credence::formats::csv {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t sampleRows = 200;
/// Wide tables are judged by fewer rows.
constexpr std::size_t sampleBytes = 1U << 16U;
constexpr std::size_t maxTitleRows = 30;
constexpr std::size_t maxFooterRows = 20;

/// A record that is not blank.
struct Row {
  std::size_t number = 0;
  std::string_view raw{};
  std::vector<std::string> cells{};
  std::size_t numbers = 0;
  std::size_t texts = 0;

  [[nodiscard]] bool has(std::size_t column) const { return column < cells.size() && !cells[column].empty(); }
  [[nodiscard]] bool isComment() const { return csv::isComment(raw); }
  [[nodiscard]] bool isAllText() const { return numbers == 0 && texts > 0; }
};
using Rows = std::vector<Row>;

Row rowOf(const Records& records, std::size_t number) {
  Row row{number, records.raw(), {records.fields().begin(), records.fields().end()}};
  for (const std::string& cell : row.cells) {
    if (!isMissing(cell)) ++(isNumber(cell) ? row.numbers : row.texts);
  }
  return row;
}

Rows sample(std::string_view text, char delimiter, std::size_t fromRow) {
  Rows rows;
  Records records(text, delimiter);
  std::size_t counted = 0;
  std::size_t bytes = 0;
  for (std::size_t number = 1; counted < sampleRows && records.next(); ++number) {
    if (records.isBlank() || number < fromRow) continue;
    rows.push_back(rowOf(records, number));
    if (rows.back().isComment() && rows.size() < 10 * sampleRows) continue;
    bytes += records.raw().size();
    if (++counted >= 5 && bytes > sampleBytes) break;
  }
  return rows;
}

/// The commonest number of cells above one, and the larger of a tie; 1 if no row has more.
std::size_t usualWidth(const Rows& rows) {
  std::map<std::size_t, std::size_t> counts{{1, 0}};
  for (const Row& row : rows) {
    if (row.cells.size() > 1 && !row.isComment()) ++counts[row.cells.size()];
  }
  return std::max_element(counts.rbegin(), counts.rend(), [](auto a, auto b) { return a.second < b.second; })
      ->first;
}

/// How well a delimiter explains the rows, by how evenly it splits them and how many numbers it sets free; 0
/// if it does not.
double fitness(const Rows& rows, char delimiter) {
  const std::size_t width = usualWidth(rows);
  if (width == 1) return 0;
  double seen = 0;
  double even = 0;
  double split = 0;
  double numbers = 0;
  for (const Row& row : rows) {
    if (row.isComment() || (seen == 0 && row.cells.size() == 1)) continue;
    ++seen;
    split += row.cells.size() > 1 ? 1 : 0;
    even += row.cells.size() == width ? 1 : 0;
    numbers += static_cast<double>(row.numbers) / static_cast<double>(row.cells.size());
  }
  const bool plausible = delimiter == ' ' ? numbers > 0 && even >= 2 && even + 2 >= seen : 2 * split >= seen;
  if (!plausible) return 0;
  // Spaces occur in every kind of table, so they only split one that nothing else does.
  return (delimiter == ' ' ? 1e-6 : 1) * (even + numbers) / static_cast<double>(rows.size());
}

enum class OneColumn : std::uint8_t { No, Perhaps, Yes };

/// A spreadsheet saves one column with no delimiter at all, so `1,5` under a plain name is one number.
OneColumn isOneColumnOfNumbers(const Rows& lines) {
  const auto first = std::ranges::find(lines, std::size_t{1}, &Row::numbers);
  if (first == lines.begin() || first == lines.end()) return OneColumn::No;
  const std::string_view header = (first - 1)->raw;
  const bool isQuotedWhole = header.starts_with('"') && header.find('"', 1) + 1 == header.size();
  const bool splits = !isQuotedWhole && header.find_first_of(",;\t|") != std::string_view::npos;
  if (splits || std::any_of(first, lines.end(), [](const Row& row) { return row.texts > 0; }))
    return OneColumn::No;
  // `25 150` under two words is more likely two numbers, but `25 050` and `1 234,5` are not.
  const auto widthOf = [](std::string_view line) {
    Records records(line, ' ');
    return records.next() ? records.fields().size() : 0;
  };
  const auto linesUp = [&, words = widthOf(header)](const Row& row) {
    return words > 1 && widthOf(row.raw) == words && row.raw.find(" 0") == std::string_view::npos &&
           row.raw.find(',') == std::string_view::npos;
  };
  return std::all_of(first, lines.end(), linesUp) ? OneColumn::Perhaps : OneColumn::Yes;
}

/// A line end stands for no delimiter.
char findDelimiter(std::string_view text, std::size_t fromRow) {
  char best = '\n';
  double bestFitness = 0;
  for (const char delimiter : "\t;|, "sv) {
    if (text.substr(0, 16 * sampleBytes).find(delimiter) == std::string_view::npos) continue;
    const double fit = fitness(sample(text, delimiter, fromRow), delimiter);
    if (fit <= bestFitness) continue;
    best = delimiter;
    bestFitness = fit;
  }
  return best;
}

/// Tells the header from the titles, comments and facts about the file that may stand above it.
class HeaderFinder {
public:
  HeaderFinder(const Rows& rows, char delimiter) : rows_(rows), delimiter_(delimiter) {
    const std::size_t width = usualWidth(rows);
    const auto isUsual = [width](const Row& row) { return row.cells.size() == width && !row.isComment(); };
    const std::ptrdiff_t usual = std::ranges::count_if(rows, isUsual);
    for (std::size_t column = 0; column < width; ++column) {
      const auto fills = [&](const Row& row) { return isUsual(row) && row.has(column); };
      if (3 * std::ranges::count_if(rows, fills) >= usual) used_.push_back(column);
    }
  }

  /// The position of the header, or of the first row of a table that has none.
  [[nodiscard]] std::size_t find() const {
    std::size_t at = 0;
    while (at < rows_.size() && (!isFull(rows_[at]) || isPreamble(at))) ++at;
    if (at == rows_.size()) return 0;
    if (at == 0 || rows_[at].isAllText()) return at;
    // A header with too few names is still the header, and reading will say where it does not fit.
    const Row& above = rows_[at - 1];
    const bool isQuoted = above.cells.size() == 1 && above.raw.starts_with('"');
    const bool isRival = namesColumns(at) && (above.number + 1 < rows_[at].number || isProse(above));
    return above.isAllText() && !above.isComment() && !isRival && (above.texts > 1 || isQuoted) ? at - 1 : at;
  }

  /// Names may be numbers, as in `country,2019,2020`, but then they count up, or are years that rise.
  [[nodiscard]] bool namesColumns(std::size_t at) const {
    const Row& row = rows_[at];
    if (row.numbers == 0) return row.texts > 0;
    std::optional<std::int64_t> last;
    bool rising = row.numbers > 1 && (row.texts > 0 || !row.has(0));
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const std::string& cell = row.cells[column];
      if (isMissing(cell) || isPlaceholder(cell)) continue;
      if (isNumber(cell)) {
        const std::optional<std::int64_t> number = parseInteger(cell);
        rising = rising && number && (!last || (*number > *last && (*last >= 1000 || *number - 1 == *last)));
        last = number;
      } else if (at + 1 < rows_.size() && rows_[at + 1].has(column) &&
                 isNumber(rows_[at + 1].cells[column])) {
        return true;
      }
    }
    return rising;
  }

private:
  /// An index column often has no name, and a wide table may have a few more without one.
  [[nodiscard]] bool isFull(const Row& row) const {
    const auto lacks = [&row](std::size_t column) { return !row.has(column); };
    const auto lacking = static_cast<std::size_t>(std::ranges::count_if(used_, lacks));
    return 4 * lacking <= used_.size() || (lacking == 1 && used_.size() > 1 && lacks(used_.front()));
  }

  [[nodiscard]] bool isProse(const Row& row) const {
    return row.raw.find(std::string{delimiter_, ' '}) != std::string_view::npos;
  }

  /// Over a table of text alone, `county, group` is as likely the header.
  [[nodiscard]] bool readsAsTitle(const Row& row) const {
    const auto isPhrase = [](const std::string& cell) { return cell.find(' ') != std::string::npos; };
    return isProse(row) && (std::ranges::any_of(row.cells, isPhrase) ||
                            std::ranges::any_of(rows_, [](const Row& each) { return each.numbers > 0; }));
  }

  /// Like `Ann,NA` above `Bob,2`: a row of data, although it holds no number.
  [[nodiscard]] bool lacksItsNumber(std::size_t at) const {
    const auto isMark = [](const std::string& cell) { return !cell.empty() && isMissing(cell); };
    if (std::ranges::none_of(rows_[at].cells, isMark)) return false;
    for (std::size_t column = 0; at + 1 < rows_.size() && column < rows_[at].cells.size(); ++column) {
      const Row& below = rows_[at + 1];
      if (!isMissing(rows_[at].cells[column]) && below.has(column) && isNumber(below.cells[column]))
        return false;
    }
    return true;
  }

  /// Whether a row that is wide enough to be the header gives way to a later one.
  [[nodiscard]] bool isPreamble(std::size_t at) const {
    const Row& row = rows_[at];
    const bool followsComment = at + 1 < rows_.size() && rows_[at + 1].isComment();
    if (row.isComment() && (followsComment || row.cells.size() != usualWidth(rows_))) return true;
    std::size_t rowsOfNumbers = 0;
    for (std::size_t next = at + 1; next < std::min(rows_.size(), at + maxTitleRows); ++next) {
      const Row& later = rows_[next];
      if (!isFull(later)) continue;
      if (!later.isAllText() || lacksItsNumber(next)) {
        if (++rowsOfNumbers > 1 && !later.cells.front().ends_with(':')) return false;
        continue;
      }
      if (row.cells.front().ends_with(':') && !later.cells.front().ends_with(':')) return true;
      if (rowsOfNumbers == 0 && (row.isComment() || (readsAsTitle(row) && !isProse(later)))) return true;
      const bool headsNumbers = next + 1 < rows_.size() && rows_[next + 1].numbers > 0;
      const bool followsBlank = later.number > rows_[next - 1].number + 1;
      if (!headsNumbers) continue;
      const bool isTitle = rowsOfNumbers == 0 && (delimiter_ == '\n' || isFact(at, rows_[next + 1]));
      return later.cells != row.cells && (followsBlank || isTitle);
    }
    return false;
  }

  /// Like `Year,2024`: with a number, so no header, and with more text than a row of `data`.
  [[nodiscard]] bool isFact(std::size_t at, const Row& data) const {
    return !namesColumns(at) && rows_[at].texts > data.texts;
  }

  const Rows& rows_;
  char delimiter_;
  std::vector<std::size_t> used_;  ///< The columns that rows commonly fill.
};

/// R's write.table starts each row with a name, for which the header has no cell.
bool hasRowNames(std::span<const Row> rows, char delimiter) {
  const Row& header = rows.front();
  if (rows.size() < 2 || (delimiter == ',' && !header.raw.starts_with('"'))) return false;
  const std::size_t width = header.cells.size() + 1;
  std::set<std::string_view> names;
  bool lastIsUsed = false;
  for (const Row& row : rows.subspan(1)) {
    const std::string& name = row.cells.front();
    if (row.cells.size() != width || !names.insert(name).second) return false;
    if (isNumber(name) && !parseInteger(name)) return false;
    lastIsUsed = lastIsUsed || row.has(width - 1);
  }
  return lastIsUsed;
}

/// Takes remarks off the end of the body.
void cutFooter(Layout& layout, std::string_view origin) {
  std::string_view rest = layout.body;
  std::string_view firstCut;
  std::string_view pending;  // A remark as wide as a row, which counts as one only below a blank row.
  for (std::size_t count = 0; count < maxFooterRows && layout.names.size() > 1; ++count) {
    const std::size_t end = rest.size() - (rest.ends_with('\n') ? 1 : 0);
    const std::size_t start = rest.substr(0, end).rfind('\n') + 1;  // npos wraps to 0.
    const std::string_view line = rest.substr(start, end - start);
    if (start == 0 || std::ranges::count(line, '"') % 2 != 0) break;
    rest = rest.substr(0, start);
    Records records(line, layout.delimiter);
    if (!records.next() || records.isBlank()) {
      if (pending.empty()) continue;
      firstCut = std::exchange(pending, {});
    } else if (const Row row = rowOf(records, 0);
               records.isRemark() && row.cells.size() != layout.names.size()) {
      continue;
    } else if (row.isAllText() && row.cells.size() == 1 && pending.empty()) {
      firstCut = line;
    } else if (row.isAllText() && (row.texts == 1 || row.cells.size() != layout.names.size())) {
      pending = line;
      continue;
    } else {
      break;
    }
    layout.body = rest;
  }
  if (firstCut.empty()) return;
  layout.notes.push_back(fmt::format("{}: the end of the file, from \"{}\" on, is not data and was left out.",
                                     origin, printable(firstCut, 40)));
}

}  // namespace

Layout findLayout(std::string_view text, std::string_view origin, std::size_t headerRow, char delimiter) {
  Layout layout;
  OneColumn oneColumn = OneColumn::No;
  const std::string_view firstLine = text.substr(0, text.find('\n'));
  if (delimiter != 0) {
    layout.delimiter = delimiter;
  } else if (firstLine.size() == 5 && toLowerAscii(firstLine).starts_with("sep=")) {
    layout.delimiter = firstLine.back();
    text.remove_prefix(5);
  } else {
    oneColumn = isOneColumnOfNumbers(sample(text, '\n', headerRow));
    layout.delimiter = oneColumn == OneColumn::No    ? findDelimiter(text, headerRow)
                       : oneColumn == OneColumn::Yes ? '\n'
                                                     : ' ';
  }
  const Rows rows = sample(text, layout.delimiter, headerRow);
  if (headerRow > 0 && (rows.empty() || rows.front().number != headerRow)) {
    throw Error(fmt::format("{}: row {} should be the header, but is empty", origin, headerRow));
  }
  if (rows.empty()) throw Error(fmt::format("{}: the file is empty; expected a table", origin));

  const HeaderFinder finder(rows, layout.delimiter);
  const std::size_t at = headerRow > 0 ? 0 : finder.find();
  const Row& first = rows[at];
  layout.hasHeader = headerRow > 0 || finder.namesColumns(at);
  layout.names = layout.hasHeader ? first.cells : std::vector<std::string>(first.cells.size());
  const auto start = static_cast<std::size_t>(first.raw.data() - text.data());
  layout.body = text.substr(layout.hasHeader ? std::min(start + first.raw.size() + 1, text.size()) : start);
  layout.firstRow = first.number + (layout.hasHeader ? 1 : 0);

  if (!layout.hasHeader) {
    layout.notes.push_back(fmt::format(
        "{}: row {} holds numbers, so it is read as data and the columns are called V1, V2 and so on.",
        origin, first.number));
  } else if (first.isComment() && first.raw.starts_with("# ") && first.cells.front().size() > 2 &&
             first.cells.front().find(' ', 2) == std::string::npos) {
    layout.names.front().erase(0, 2);  // As NumPy's savetxt writes a header.
  } else if (hasRowNames(std::span(rows).subspan(at), layout.delimiter)) {
    layout.names.emplace(layout.names.begin());
    if (!first.raw.starts_with('"')) {
      layout.notes.push_back(fmt::format(
          "{}: the header is one name short, so the first column is taken for the names of rows.", origin));
    }
  }
  const auto mightBelong = [width = first.cells.size()](const Row& row) {
    return !row.isComment() && (row.numbers > 0 || (width > 1 && row.texts == width));
  };
  if (std::ranges::any_of(std::span(rows).first(at), mightBelong)) {
    layout.notes.push_back(fmt::format("{}: the table starts in row {}; the rows above it were left out.",
                                       origin, first.number));
  }
  if (oneColumn == OneColumn::Perhaps) {
    layout.notes.push_back(fmt::format(
        "{}: spaces are taken to part columns. If they group thousands, put the header in quotes.", origin));
  }
  cutFooter(layout, origin);
  return layout;
}

}  // namespace credence::formats::csv
