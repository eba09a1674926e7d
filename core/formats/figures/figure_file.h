#pragma once

// A figure as it is kept: what it shows and how it is finished, and none of its numbers.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/formats/figures/names.h"
#include "core/stats/intervals.h"
#include "core/trace/request.h"

namespace credence::formats {

inline constexpr std::string_view figureEnding = ".figure";

/// What is empty stays as the plot has it.
struct AxisStyle {
  std::string label{};
  std::optional<double> lower{};
  std::optional<double> upper{};
  bool isLog = false;
  std::vector<double> lines{};  ///< Of reference.

  bool operator==(const AxisStyle&) const = default;
};

struct FigureStyle {
  enum class Legend : std::uint8_t { Top, Bottom, None };
  enum class Palette : std::uint8_t { Standard, Bright, Deep, Grey };
  static constexpr std::array<std::string_view, 3> legendNames{"top", "bottom", "none"};
  static constexpr std::array<std::string_view, 4> paletteNames{"standard", "bright", "deep", "grey"};
  static constexpr double usualPoints = 9;
  static constexpr double leastPoints = 4;
  static constexpr double mostPoints = 36;
  static constexpr double mostInches = 200;
  static constexpr std::size_t mostColumns = 20;

  std::string title{};
  AxisStyle x{};
  AxisStyle y{};
  std::vector<std::string> quantities{};  ///< Their labels, in order. If none, the plot chooses.
  Legend legend = Legend::Top;
  Palette palette = Palette::Standard;
  std::string font{};
  double points = usualPoints;  ///< Of the axes' labels. Other text, lines and dots grow with them.
  double width = 0;             ///< In inches. These three are 0 to suit the plots.
  double height = 0;
  std::size_t columns = 0;
  bool hasLetters = false;
  bool hasGrid = true;
  bool hasNotes = true;

  bool operator==(const FigureStyle&) const = default;
};

struct FigureSpec {
  std::string kind = "overview";
  /// The first is plotted and the others are laid over it. Each is a path, or the files of its chains.
  std::vector<std::vector<std::filesystem::path>> traces{};
  std::vector<std::string> patterns{};  ///< They choose the quantities, unless the style lists them.
  trace::DrawRequest draws{};
  stats::IntervalChoice interval{};
  std::vector<std::string> derived{};
  std::vector<std::string> observed{};
  std::filesystem::path data{};
  std::map<std::string, std::string> options{};  ///< Of the kind, under their names in `credence plot`.
  FigureStyle style{};
  Names names{};  ///< The model's own come before these.
};

/// Its paths come out absolute. Throws Error if the file is damaged, or of a later version.
FigureSpec readFigure(const std::filesystem::path& file);
/// Paths are written relative to `file`, so that they can be moved together.
std::string figureText(const FigureSpec& figure, const std::filesystem::path& file);

/// For handing a style to another process.
std::string styleText(const FigureStyle& style);
FigureStyle parseStyle(std::string_view text);

}  // namespace credence::formats
