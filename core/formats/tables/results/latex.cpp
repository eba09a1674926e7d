#include <fmt/core.h>

#include <array>

#include "core/base/numbers.h"
#include "core/base/text/lists.h"
#include "core/base/text/utf8.h"
#include "core/formats/tables/results/result_table.h"

namespace credence::formats {
namespace {

/// pdfLaTeX knows accented Latin letters but stops at Greek ones, which parameters often have as names.
std::string_view greekCommand(char32_t letter) {
  static constexpr std::array<std::string_view, 25> small{
      "\\alpha", "\\beta",   "\\gamma",   "\\delta", "\\epsilon", "\\zeta", "\\eta",  "\\theta", "\\iota",
      "\\kappa", "\\lambda", "\\mu",      "\\nu",    "\\xi",      "o",      "\\pi",   "\\rho",   "\\varsigma",
      "\\sigma", "\\tau",    "\\upsilon", "\\phi",   "\\chi",     "\\psi",  "\\omega"};
  static constexpr std::array<std::string_view, 25> capital{
      "A",       "B",        "\\Gamma",   "\\Delta", "E",    "Z",     "H",      "\\Theta", "I",
      "K",       "\\Lambda", "M",         "N",       "\\Xi", "O",     "\\Pi",   "P",       "",
      "\\Sigma", "T",        "\\Upsilon", "\\Phi",   "X",    "\\Psi", "\\Omega"};
  if (letter >= U'α' && letter <= U'ω') return small[letter - U'α'];
  return letter >= U'Α' && letter <= U'Ω' ? capital[letter - U'Α'] : "";
}

/// Empty for a character that needs no formula.
std::string mathsOf(char32_t character) {
  constexpr std::u32string_view raised = U"⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿ";
  constexpr std::u32string_view lowered = U"₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ᵢₙₐₑₕⱼₖₗₘₒₚᵣₛₜᵤᵥₓ";
  constexpr std::string_view plain = "0123456789+-=()inaehjklmoprstuvx";
  constexpr std::u32string_view signs = U"−≤≥≠≈∞′";
  constexpr std::array commands{"{-}", "\\leq", "\\geq", "\\neq", "\\approx", "\\infty", "^\\prime"};
  constexpr std::size_t none = std::u32string_view::npos;
  if (const std::size_t at = raised.find(character); at != none) return fmt::format("^{{{}}}", plain[at]);
  if (const std::size_t at = lowered.find(character); at != none) return fmt::format("_{{{}}}", plain[at]);
  const std::size_t sign = signs.find(character);
  return std::string(sign != none ? commands.at(sign) : greekCommand(character));
}

std::string latexText(std::string_view text) {
  static constexpr std::u32string_view special = U"\\~^<>|";
  static constexpr std::array commands{"\\textbackslash{}", "\\textasciitilde{}", "\\textasciicircum{}",
                                       "\\textless{}",      "\\textgreater{}",    "\\textbar{}"};
  // At the start of a row, these would be read as part of the line break before it.
  std::string escaped = text.starts_with('[') || text.starts_with('*') ? "{}" : "";
  std::size_t mathsEnd = 0;
  for (const char32_t character : toUtf32(text)) {
    if (const std::size_t place = special.find(character); place != std::u32string_view::npos) {
      escaped += commands.at(place);
    } else if (const std::string maths = mathsOf(character); !maths.empty()) {
      // Neighbours share one formula, since $$ would start a display.
      const bool continues = mathsEnd == escaped.size() && !escaped.empty();
      continues ? escaped.pop_back() : escaped.push_back('$');
      escaped += (continues && maths.front() != '\\' ? "{}" : "") + maths + '$';
      mathsEnd = escaped.size();
    } else {
      if (std::u32string_view(U"#$%&_{}").find(character) != std::u32string_view::npos) escaped += '\\';
      appendUtf8(escaped, character);
    }
  }
  return escaped;
}

std::string latexNumber(const std::string& number) {
  if (number.empty()) return {};
  if (number == "-") return "--";
  if (number.ends_with("Inf")) return number.starts_with('-') ? "$-\\infty$" : "$\\infty$";
  if (number.ends_with('+')) return '$' + number.substr(0, number.size() - 1) + "{+}$";
  const std::size_t mark = number.find('e');
  if (mark == std::string::npos) return '$' + number + '$';
  return fmt::format("${} \\times 10^{{{}}}$", number.substr(0, mark),
                     parseInteger(number.substr(mark + 1)).value_or(0));
}

}  // namespace

std::string toLatex(const ResultTable& table) {
  const auto side = [](const ResultColumn& column) {
    return column.kind == ResultColumn::Kind::Text ? "l" : "r";
  };
  const auto heading = [](const ResultColumn& column) {
    return column.heading == "R-hat" ? "$\\widehat{R}$" : latexText(column.heading);
  };
  const auto spell = [](const ResultCell& cell) {
    return cell.exact.empty() ? latexNumber(cell.shown) : latexText(cell.shown);
  };
  std::string text = fmt::format(
      "% Needs \\usepackage{{booktabs}}\n\\begin{{tabular}}{{{}}}\n\\toprule\n{} \\\\\n\\midrule\n",
      join(table.columns, "", side), join(table.columns, " & ", heading));
  for (const std::vector<ResultCell>& row : table.rows) text += join(row, " & ", spell) + " \\\\\n";
  return text + "\\bottomrule\n\\end{tabular}\n" + (table.capNote.empty() ? "" : "% " + table.capNote + '\n');
}

}  // namespace credence::formats
