#include "core/formats/tables/results/result_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formats/tables/csv/csv_text.h"

namespace credence::formats {
namespace {

using Kind = ResultColumn::Kind;
using Cells = std::vector<std::string>;

/// The headings and then each row. `text` makes all but numbers fit for a format.
std::vector<Cells> linesOf(const ResultTable& table, std::string (*text)(std::string_view)) {
  std::vector<Cells> lines(1);
  for (const ResultColumn& column : table.columns) lines[0].push_back(text(column.heading));
  for (const std::vector<ResultCell>& row : table.rows) {
    Cells& cells = lines.emplace_back();
    for (const ResultCell& cell : row) cells.push_back(cell.exact.empty() ? cell.shown : text(cell.shown));
  }
  return lines;
}

std::string toText(const ResultTable& table) {
  std::vector<Cells> lines = linesOf(table, [](std::string_view text) { return std::string(text); });
  std::ranges::transform(table.columns, lines[0].begin(),
                         [](const ResultColumn& each) { return printable(each.name, 200); });
  return alignedTable(lines) + table.capNote + (table.capNote.empty() ? "" : "\n");
}

std::string toCsv(const ResultTable& table) {
  std::string csv = join(table.columns, ",", [](const ResultColumn& column) { return csvText(column.name); });
  for (const std::vector<ResultCell>& row : table.rows) {
    csv += '\n' + join(row, ",", [](const ResultCell& cell) {
             return std::isnan(cell.number) || !cell.exact.empty() ? csvText(cell.exact)
                                                                   : formatExact(cell.number);
           });
  }
  return csv + '\n';
}

std::string markdownText(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (std::string_view("\\`*_[]<>|&~$").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string toMarkdown(const ResultTable& table) {
  std::vector<Cells> lines = linesOf(table, markdownText);
  Cells& sides = *lines.emplace(lines.begin() + 1);
  for (const ResultColumn& column : table.columns)
    sides.emplace_back(column.kind == Kind::Text ? ":--" : "--:");
  std::string text;
  for (const Cells& cells : lines) text += "| " + join(cells, " | ") + " |\n";
  return table.capNote.empty() ? text : text + '\n' + table.capNote + '\n';
}

std::string htmlText(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return escaped;
}

/// Word processors follow only the styles of single cells. The rules are a book's: above, below and under the
/// headings.
std::string toHtml(const ResultTable& table) {
  const std::vector<Cells> lines = linesOf(table, htmlText);
  std::string html =
      "<!DOCTYPE html>\n<html><head><meta http-equiv=\"Content-Type\" content=\"text/html; charset=utf-8\">"
      "</head><body>\n<table cellspacing=\"0\" cellpadding=\"4\" style=\"border-collapse: collapse\">\n";
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const std::string rules = line == 0
                                  ? "border-top: 1pt solid #000000; border-bottom: 0.5pt solid #000000; "
                              : line + 1 == lines.size() ? "border-bottom: 1pt solid #000000; "
                                                         : "";
    html += "<tr>";
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      // With these, Excel and LibreOffice keep a number's final zeros, and take no label for a formula or a
      // date.
      const bool isNumber = line > 0 && table.rows[line - 1][i].exact.empty() && parseDouble(lines[line][i]);
      html += fmt::format(
          R"(<{0} align="{1}" style="{2}white-space: nowrap; mso-number-format: '{3}'"{4} sdnum="1033;1033;{3}">{5}</{0}>)",
          line == 0 ? "th" : "td", table.columns[i].kind == Kind::Text ? "left" : "right", rules,
          isNumber ? patternOf(lines[line][i]) : "@", isNumber ? " sdval=\"" + lines[line][i] + '"' : "",
          lines[line][i]);
    }
    html += "</tr>\n";
  }
  return html + "</table>\n" + (table.capNote.empty() ? "" : "<p>" + table.capNote + "</p>\n") +
         "</body></html>\n";
}

std::vector<std::size_t> positionsOf(const ResultTable& table, const TableStyle& style) {
  std::vector<std::size_t> positions{0};
  for (std::size_t i = 1; style.columns.empty() && i < table.columns.size(); ++i) {
    if (std::ranges::count(style.hidden, table.columns[i].name) == 0) positions.push_back(i);
  }
  for (const std::string& name : style.columns) {
    const auto found = std::ranges::find(table.columns, name, &ResultColumn::name);
    if (found == table.columns.end()) {
      throw Error(fmt::format("the table has no column '{}'; it has {}", printable(name),
                              printable(join(table.columns, ", ", &ResultColumn::name), 600)));
    }
    const auto position = static_cast<std::size_t>(found - table.columns.begin());
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
  return positions;
}

template <class Item>
void pick(std::vector<Item>& items, const std::vector<std::size_t>& positions) {
  std::vector<Item> picked;
  for (const std::size_t position : positions) picked.push_back(std::move(items[position]));
  items = std::move(picked);
}

}  // namespace

double withoutSignedZero(double value, int decimals) {
  return std::abs(value) <= std::pow(10.0, -decimals) / 2 ? 0 : value;
}

std::string formatRounded(double value, int decimals) {
  constexpr int mostPlainDecimals = 6;
  if (!std::isfinite(value)) return formatExact(value);
  const double unit = std::pow(10.0, -decimals);
  value = withoutSignedZero(value, decimals);
  if (value != 0 && (std::abs(value) >= 1e15 || (decimals > mostPlainDecimals && std::abs(value) < 1e-4) ||
                     decimals < -6)) {
    const int digits = static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1 + decimals;
    return formatSignificant(digits < 1 ? std::copysign(unit, value) : value, std::clamp(digits, 1, 17));
  }
  if (value == 0 && decimals > mostPlainDecimals) return "0";
  return fmt::format("{:.{}f}", decimals < 0 ? std::round(value / unit) * unit : value,
                     std::clamp(decimals, 0, 20));
}

std::string patternOf(std::string_view shown) {
  const std::size_t end = std::min(shown.find_first_of("e+"), shown.size());
  const std::size_t point = shown.find('.');
  const std::string digits = point == std::string_view::npos ? "0" : "0." + std::string(end - point - 1, '0');
  return digits + (end == shown.size() ? "" : shown[end] == 'e' ? "E+00" : "\"+\"");
}

ResultCell textCell(std::string text) {
  std::string shown = printable(text, 200);
  return {.shown = std::move(shown), .exact = std::move(text)};
}

ResultCell fixedCell(double value, int decimals) {
  return {std::isnan(value) ? "-" : formatRounded(value, decimals), value};
}

ResultCell significantCell(double value, int digits) {
  return {std::isnan(value) ? "-" : formatSignificant(value, digits), value};
}

ResultTable styled(ResultTable table, const TableStyle& style) {
  const std::vector<std::size_t> positions = positionsOf(table, style);
  pick(table.columns, positions);
  bool isCapped = false;
  for (std::vector<ResultCell>& row : table.rows) {
    pick(row, positions);
    for (std::size_t i = 0; i < row.size(); ++i) {
      ResultCell& cell = row[i];
      isCapped = isCapped || (cell.exact.empty() && cell.shown.ends_with('+'));
      if (table.columns[i].kind != Kind::Estimate || !std::isfinite(cell.number) ||
          !(style.decimals || style.digits))
        continue;
      cell.shown = style.decimals ? formatRounded(cell.number, *style.decimals)
                                  : formatSignificant(cell.number, *style.digits);
      cell.number = parseDouble(cell.shown).value_or(cell.number);
    }
  }
  if (!isCapped) table.capNote.clear();
  return table;
}

std::span<const ResultFormat> resultFormats() {
  static constexpr std::array formats{ResultFormat{"text", "text", "txt", toText},
                                      ResultFormat{"csv", "CSV", "csv", toCsv},
                                      ResultFormat{"markdown", "Markdown", "md", toMarkdown},
                                      ResultFormat{"latex", "LaTeX", "tex", toLatex},
                                      ResultFormat{"html", "HTML", "html", toHtml},
                                      ResultFormat{"xlsx", "Excel workbook", "xlsx", toXlsx}};
  return formats;
}

const ResultFormat& resultFormat(std::string_view id) {
  const auto found = std::ranges::find(resultFormats(), id, &ResultFormat::id);
  CREDENCE_ASSERT(found != resultFormats().end());
  return *found;
}

std::string toTabbedText(const ResultTable& table) {
  std::string text;
  for (const Cells& cells : linesOf(table, csvText)) text += join(cells, "\t") + '\n';
  return text;
}

}  // namespace credence::formats
