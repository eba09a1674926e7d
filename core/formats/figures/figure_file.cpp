#include "core/formats/figures/figure_file.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/text/display.h"
#include "core/formats/json/versioned.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t formatVersion = 1;
constexpr std::array<std::string_view, 2> intervalNames{"central", "hdi"};

/// Reads or writes one object, so that each key is listed once.
class Fields {
public:
  Fields(Json& object, bool isReading) : object_(object), isReading_(isReading) {
    if (object.is_null()) object = Json::object();
    if (!object.is_object()) throw Error("an object was expected");
  }

  template <class T>
  void pass(const char* key, T& value) {
    if (!isReading_) {
      object_[key] = value;
    } else if (object_.contains(key)) {
      try {
        object_[key].get_to(value);
      } catch (const Json::exception&) {
        refuse(key);
      }
    }
  }

  void pass(const char* key, std::optional<double>& value) {
    if (isReading_ ? !object_.value(key, Json()).is_null() : value.has_value())
      pass(key, isReading_ ? value.emplace() : *value);
  }

  template <class T>
  void within(const char* key, T& value, double least, double most) {
    auto number = static_cast<double>(value);
    isReading_ ? pass(key, number) : pass(key, value);
    if (!(number >= least && number <= most) || static_cast<double>(static_cast<T>(number)) != number)
      refuse(key, fmt::format("; it goes from {} to {}", least, most));
    value = static_cast<T>(number);
  }

  template <class Enum>
  void among(const char* key, Enum& value, std::span<const std::string_view> names) {
    std::string name(names[static_cast<std::size_t>(value)]);
    pass(key, name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) refuse(key, fmt::format("; it is one of {}", fmt::join(names, ", ")));
    value = static_cast<Enum>(found - names.begin());
  }

  Fields inner(const char* key) {
    if (!object_[key].is_null() && !object_[key].is_object()) refuse(key);
    return {object_[key], isReading_};
  }

private:
  [[noreturn]] void refuse(const char* key, std::string_view more = {}) const {
    throw Error(fmt::format("{} cannot be {}{}", key, printable(dumpJson(object_[key])), more));
  }

  Json& object_;
  bool isReading_;
};

void transfer(Fields fields, AxisStyle& axis) {
  fields.pass("label", axis.label);
  fields.pass("lower", axis.lower);
  fields.pass("upper", axis.upper);
  fields.pass("log", axis.isLog);
  fields.pass("lines", axis.lines);
}

void transfer(Fields fields, FigureStyle& style) {
  fields.pass("title", style.title);
  transfer(fields.inner("x"), style.x);
  transfer(fields.inner("y"), style.y);
  fields.pass("quantities", style.quantities);
  fields.among("legend", style.legend, FigureStyle::legendNames);
  fields.among("palette", style.palette, FigureStyle::paletteNames);
  fields.pass("font", style.font);
  fields.within("points", style.points, FigureStyle::leastPoints, FigureStyle::mostPoints);
  fields.within("width", style.width, 0, FigureStyle::mostInches);
  fields.within("height", style.height, 0, FigureStyle::mostInches);
  fields.within("columns", style.columns, 0, FigureStyle::mostColumns);
  fields.pass("letters", style.hasLetters);
  fields.pass("grid", style.hasGrid);
  fields.pass("notes", style.hasNotes);
}

void transfer(Fields fields, FigureSpec& figure) {
  constexpr double mostDraws = 1e12;
  fields.pass("kind", figure.kind);
  fields.pass("traces", figure.traces);
  fields.pass("patterns", figure.patterns);
  fields.within("burn", figure.draws.burn, 0, mostDraws);
  fields.within("thin", figure.draws.thin, 1, mostDraws);
  fields.pass("chains", figure.draws.chainIds);
  fields.among("interval", figure.interval.kind, intervalNames);
  fields.within("level", figure.interval.level, 0.001, 0.9999);
  fields.pass("derived", figure.derived);
  fields.pass("observed", figure.observed);
  fields.pass("data", figure.data);
  fields.pass("options", figure.options);
  transfer(fields.inner("style"), figure.style);
  fields.pass("names", figure.names.given);
}

void changePaths(FigureSpec& figure, const std::function<fs::path(const fs::path&)>& change) {
  for (std::vector<fs::path>& files : figure.traces) std::ranges::transform(files, files.begin(), change);
  if (!figure.data.empty()) figure.data = change(figure.data);
}

/// With no links, so that ".." leads where it seems to.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : whole;
}

}  // namespace

FigureSpec readFigure(const fs::path& file) {
  Json document = readVersioned(file, formatVersion);
  FigureSpec figure;
  try {
    transfer({document, true}, figure);
    if (figure.traces.empty() || std::ranges::any_of(figure.traces, &std::vector<fs::path>::empty))
      throw Error("it names no trace");
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.what()));
  }
  changePaths(figure, [&](const fs::path& path) { return resolved(resolved(file).parent_path() / path); });
  return figure;
}

std::string figureText(const FigureSpec& figure, const fs::path& file) {
  FigureSpec moved = figure;
  changePaths(moved, [&](const fs::path& path) {
    return resolved(path).lexically_proximate(resolved(file).parent_path());
  });
  Json document{{"format_version", formatVersion}};
  transfer({document, false}, moved);
  return dumpJson(document, 2) + '\n';
}

std::string styleText(const FigureStyle& style) {
  Json document;
  FigureStyle copy = style;
  transfer({document, false}, copy);
  return dumpJson(document);
}

FigureStyle parseStyle(std::string_view text) {
  Json document = parseJson(text, "the style");
  FigureStyle style;
  transfer({document, true}, style);
  return style;
}

}  // namespace credence::formats
