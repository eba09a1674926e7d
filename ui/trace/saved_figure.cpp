#include "ui/trace/saved_figure.h"

#include <fmt/format.h>
#include <QDir>

#include "core/analysis/derived.h"
#include "core/base/text/display.h"
#include "core/formats/traces/registry.h"
#include "core/run/kept_figures.h"
#include "core/stats/test_statistics.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

struct CheckOption {
  const char* name;
  QString CheckChoice::*field;
  PlotKind::Option needs;
};

constexpr std::array checkOptions{CheckOption{"x", &CheckChoice::x, PlotKind::X},
                                  CheckOption{"y", &CheckChoice::variable, PlotKind::Groups},
                                  CheckOption{"by", &CheckChoice::by, PlotKind::Groups},
                                  CheckOption{"colour", &CheckChoice::colour, PlotKind::Colours}};
constexpr auto statisticOption = "stat";

std::string idsOf(const auto& all) {
  std::vector<std::string_view> ids;
  for (const auto& one : all) ids.push_back(one.id);
  return fmt::to_string(fmt::join(ids, ", "));
}

}  // namespace

const PlotKind& kindOf(const FigureSpec& figure) {
  if (const PlotKind* kind = findPlotKind(figure.kind)) return *kind;
  throw Error(
      fmt::format("there is no kind '{}'; the kinds are {}", printable(figure.kind), idsOf(plotKinds())));
}

CheckChoice checkOf(const FigureSpec& figure) {
  CheckChoice check;
  for (const auto& [name, value] : figure.options) {
    const auto* option = std::ranges::find(checkOptions, name, &CheckOption::name);
    const bool isStatistic = name == statisticOption;
    if (isStatistic ? !kindOf(figure).takes(PlotKind::Statistic)
                    : option == checkOptions.end() || !kindOf(figure).takes(option->needs))
      throw Error(fmt::format("--{} does not apply to the kind {}", printable(name), figure.kind));
    if (!isStatistic) check.*option->field = fromUtf8(value);
    if (isStatistic) check.statistic = stats::findTestStatistic(value);
    if (isStatistic && check.statistic == nullptr)
      throw Error("--stat needs one of " + idsOf(stats::testStatistics()));
  }
  return check;
}

std::map<std::string, std::string> optionsOf(const CheckChoice& check) {
  std::map<std::string, std::string> options;
  for (const CheckOption& option : checkOptions) {
    if (!(check.*option.field).isEmpty()) options[option.name] = (check.*option.field).toStdString();
  }
  if (check.statistic != nullptr) options[statisticOption] = check.statistic->id;
  return options;
}

std::vector<PlotSource> openSources(const FigureSpec& figure, std::vector<std::string>& warnings) {
  std::vector<PlotSource> sources;
  std::vector<std::string> definitions;
  std::set<QString> names;
  for (const std::vector<std::filesystem::path>& files : figure.traces) {
    const std::filesystem::path& path = files.front();
    trace::Trace trace = formats::openTrace(files);
    // The first trace decides what the names mean in those that are laid over it.
    if (sources.empty()) {
      definitions = analysis::addKeptAndAsked(trace, path, figure.derived, analysis::Placement::First);
    } else {
      analysis::addDerived(trace, definitions, analysis::Placement::First);
    }
    warnings.insert(warnings.end(), trace.warnings.begin(), trace.warnings.end());
    const trace::Selection selection = trace::resolve(figure.draws, trace, path.string());
    sources.push_back({.trace = std::make_shared<const trace::Trace>(std::move(trace)),
                       .selection = selection,
                       .name = fileNameOf(QDir(fromPath(path)).absolutePath()),
                       .dataFile = figure.data,
                       .fit = LazyFit::of(path, figure.observed)});
    names.insert(sources.back().name);
  }
  for (std::size_t i = 0; names.size() < sources.size() && i < sources.size(); ++i)
    sources[i].name = fromPath(figure.traces[i].front());
  return sources;
}

std::vector<Element> elementsMatching(const trace::Group& posterior, std::span<const std::string> patterns,
                                      std::string_view origin, std::vector<std::string>& warnings) {
  trace::requireMatch(posterior, patterns, origin);
  std::vector<Element> picked;
  std::set<Element> seen;
  for (const std::string& pattern : patterns) {
    const std::vector<trace::ElementRange> ranges = trace::selectElements(posterior, {&pattern, 1});
    if (ranges.empty()) warnings.push_back("no variable matches '" + printable(pattern) + "'");
    for (const auto& [variable, elements] : ranges) {
      for (std::size_t i = elements.first; i < elements.end(); ++i) {
        if (seen.emplace(variable->name, i).second) picked.emplace_back(variable->name, i);
      }
    }
  }
  return picked;
}

Names namesOf(const FigureSpec& figure) {
  Names names = formats::readNames(run::namesFileOf(figure.traces.front().front()));
  names.given.insert(figure.names.given.begin(), figure.names.given.end());
  return names;
}

Picture drawFigure(const FigureSpec& figure, const Names& names, std::vector<std::string>& warnings,
                   const std::stop_token& stop) {
  const PlotRequest request{.sources = openSources(figure, warnings),
                            .interval = figure.interval,
                            .stop = stop,
                            .check = checkOf(figure)};
  const trace::Group& posterior = request.sources.front().trace->posterior();
  const std::string origin = figure.traces.front().front().string();
  const PlotChoice choice{.picked = elementsMatching(posterior, figure.patterns, origin, warnings),
                          .advice = "Choose others with --var.",
                          .labels = figure.style.quantities};
  return {.sheet = styled(std::make_shared<const Sheet>(drawPlot(kindOf(figure), request, choice)),
                          figure.style, names),
          .style = figure.style};
}

}  // namespace credence::ui
