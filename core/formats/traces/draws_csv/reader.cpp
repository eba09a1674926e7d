#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/base/files.h"
#include "core/base/text/characters.h"
#include "core/base/text/words.h"
#include "core/formats/tables/csv/foreign_files.h"
#include "core/formats/traces/columns/draw_table.h"
#include "core/formats/traces/draws_csv/draws_csv.h"
#include "core/trace/views.h"

namespace credence::formats::draws_csv {
namespace {

namespace fs = std::filesystem;

/// Only samplers' tables have these.
constexpr auto tellingNames =
    std::to_array<std::string_view>({".chain", ".iteration", ".draw", "chain__", "lp__"});

constexpr std::size_t bytesToDetect = std::size_t{1} << 16U;
/// R puts the chain last, so the whole of a wide header has to be seen.
constexpr std::size_t longestHeader = std::size_t{1} << 24U;
constexpr std::size_t titleLines = 8;

/// The fields of the first lines, roughly split and in lower case.
std::set<std::string, std::less<>> headerWords(std::string_view text,
                                               const std::set<std::string_view>& sought) {
  std::set<std::string, std::less<>> words;
  const auto endsField = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '|' || c == '"' || c == ' ' || c == '\n';
  };
  std::size_t lines = 0;
  for (std::size_t start = 0; start < text.size() && lines < titleLines;) {
    std::size_t end = start;
    while (end < text.size() && !endsField(text[end])) ++end;
    // A wide table has a million numbers in these lines.
    if (end > start && !isDigit(text[end - 1])) {
      std::string word = toLowerAscii(text.substr(start, end - start));
      if (sought.contains(word)) words.insert(std::move(word));
    }
    if (end < text.size() && text[end] == '\n') ++lines;
    start = end + 1;
  }
  return words;
}

}  // namespace

Recognition detectTrace(const fs::path& path) {
  std::string text = columns::startOfText(path, bytesToDetect);
  const std::size_t first = text.find_first_not_of(" \n");
  // Braces mark JSON or a program.
  if (first == std::string::npos || text[first] == '[' || text.find("{\n") != std::string::npos ||
      text[first] == '{') {
    return Recognition::No;
  }
  if (text.find('\n', first) == std::string::npos) text = columns::startOfText(path, longestHeader);
  std::set<std::string_view> sought(tellingNames.begin(), tellingNames.end());
  sought.insert({"chain", "draw", "iteration", "iter"});
  const auto words = headerWords(text, sought);
  const auto has = [&](std::string_view name) { return words.contains(name); };
  const bool isCertain = std::ranges::any_of(tellingNames, has) ||
                         (has("chain") && std::ranges::any_of(columns::drawNames, has));
  return isCertain ? Recognition::Certain : Recognition::Possible;
}

trace::Trace openTrace(const fs::path& path) {
  refuseForeignTable(path);
  columns::DrawTable table = columns::splitDraws(columns::parseRowsOfDraws(readText(path), path.string()));
  if (!table.namesChains)
    table.warnings.emplace_back("no column names the chains, so the rows are read as one chain");
  trace::Trace opened = columns::traceOfColumns(table.names, std::move(table.chains), path.string());
  opened.warnings = std::move(table.warnings);
  trace::trimPadding(opened);
  return opened;
}

}  // namespace credence::formats::draws_csv
