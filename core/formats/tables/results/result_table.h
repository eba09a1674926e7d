#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Any table of results on its way to a reader: a summary, a comparison of models, contrasts or a sweep.
namespace credence::formats {

struct ResultCell {
  std::string shown{};                                       ///< For people; `-` if it is undefined.
  double number = std::numeric_limits<double>::quiet_NaN();  ///< With every digit, if it is one.
  std::string exact{};                                       ///< For scripts, if it is text.
  bool isDoubtful = false;
};

ResultCell textCell(std::string text);
ResultCell fixedCell(double value, int decimals);
ResultCell significantCell(double value, int digits);

struct ResultColumn {
  enum class Kind : std::uint8_t {
    Text,
    Estimate,  ///< Takes the digits that the user chooses.
    Figure,    ///< A count or a diagnostic, which keeps its own.
  };

  std::string name{};     ///< For scripts: `ess_bulk`.
  std::string heading{};  ///< For people: `Bulk ESS`.
  Kind kind = Kind::Figure;
};

struct ResultTable {
  std::vector<ResultColumn> columns{};  ///< The first names the rows.
  std::vector<std::vector<ResultCell>> rows{};
  std::string capNote{};  ///< Explains a figure with a `+`, if one is left.
};

/// What the user chooses. With no digits, each figure has those that its table gave it.
struct TableStyle {
  std::vector<std::string> columns{};  ///< By name, in order, after the first. None stands for all.
  std::vector<std::string> hidden{};   ///< Left out if the table has them.
  std::optional<int> decimals{};
  std::optional<int> digits{};  ///< Significant ones.
};

/// Chosen digits hold for scripts too. Throws an Error that lists the columns if one is not there.
ResultTable styled(ResultTable table, const TableStyle& style);

/// 0 for a value that would show as -0.00.
double withoutSignedZero(double value, int decimals);
/// To this decimal place, which is left of the point if it is negative. Never with a minus before a zero, and
/// with an exponent only for extreme values.
std::string formatRounded(double value, int decimals);
/// The number format under which a spreadsheet shows a number as it is spelt here.
std::string patternOf(std::string_view shown);

struct ResultFormat {
  std::string_view id;  ///< As `--format` takes it.
  std::string_view name;
  std::string_view suffix;
  std::string (*write)(const ResultTable& table);

  [[nodiscard]] bool isText() const { return id != "xlsx"; }
};

/// Aligned text first. CSV has the names for scripts and every digit; a workbook keeps further decimals
/// behind those that it shows.
std::span<const ResultFormat> resultFormats();
const ResultFormat& resultFormat(std::string_view id);

/// With tabs between the cells, for a clipboard.
std::string toTabbedText(const ResultTable& table);
std::string toLatex(const ResultTable& table);
std::string toXlsx(const ResultTable& table);

}  // namespace credence::formats
