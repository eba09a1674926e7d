#include "app/window/export_commands.h"

#include <fmt/format.h>

#include <QApplication>
#include <QCommandLineParser>
#include <QDir>
#include <QFile>
#include <QFontDatabase>
#include <clocale>
#include <cmath>
#include <cstring>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/analysis/derived_file.h"
#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/json/document.h"
#include "core/formats/output/destination.h"
#include "core/run/assessment.h"
#include "core/run/kept_figures.h"
#include "core/run/named_files.h"
#include "core/stats/test_statistics.h"
#include "ui/common/text.h"
#include "ui/plots/drawing_process.h"
#include "ui/trace/report/report.h"
#include "ui/trace/saved_figure.h"

namespace credence::window {
namespace {

class UsageError : public Error {
public:
  explicit UsageError(const QString& message) : Error(message.toStdString()) {}
};

QString kindIds() {
  QStringList ids;
  for (const ui::PlotKind& kind : ui::plotKinds()) ids << ui::fromUtf8(kind.id);
  return ids.join(", ");
}

QString statisticIds() {
  QStringList ids;
  for (const stats::TestStatistic& statistic : stats::testStatistics()) ids << ui::fromUtf8(statistic.id);
  return ids.join(", ");
}

class ExportCommand {
public:
  explicit ExportCommand(QStringList arguments)
      : isPlot_(arguments.takeAt(1) == "plot"), arguments_(std::move(arguments)) {
    parser_.setApplicationDescription(
        isPlot_ ? "Plots a trace, with no display. Further traces are laid over the first. A .figure file is "
                  "drawn again, from the traces that follow it if any do."
                : "Writes a trace's methods, estimates, figures, model, diagnostics and checks as one file.");
    parser_.addPositionalArgument("TRACE", "A run folder, or a trace in any format.",
                                  isPlot_ ? "plot [FIGURE] TRACE..." : "report TRACE");
    parser_.addOption({{"o", "output"},
                       isPlot_ ? "A .png, .pdf or .svg, a .csv of the numbers, or a .figure to draw again."
                               : "A .pdf or an .html file.",
                       "FILE"});
    if (isPlot_) {
      parser_.addOptions(
          {{"kind", "One of " + kindIds() + ".", "KIND", "overview"},
           {"x", "For fit, ppc-intervals and ppc-residuals, a column of the data, as in age or 'X[,2]'.",
            "NAME"},
           {"y", "For fit and the predictive checks, only this observed variable.", "NAME"},
           {"by", "For the same, a panel for each value of this column.", "NAME"},
           {{"colour", "color"}, "For fit, a colour for each value of this column.", "NAME"},
           {"stat", "For ppc-stat, one of " + statisticIds() + ".", "NAME"},
           {"title", "A title above the plots.", "TEXT"},
           {"x-label", "The label of the axis that runs across.", "TEXT"},
           {"y-label", "The label of the upright axis.", "TEXT"},
           {"x-limits", "Its ends, as in 0,10; either may be left out.", "FROM,TO"},
           {"y-limits", "Likewise.", "FROM,TO"},
           {"x-log", "A logarithmic scale."},
           {"y-log", "Likewise."},
           {"x-line", "A reference line at this value; may be repeated.", "NUMBER"},
           {"y-line", "Likewise.", "NUMBER"},
           {"legend", "top, bottom or none.", "PLACE"},
           {"palette", "standard, bright, deep or grey.", "NAME"},
           {"font", "An installed font.", "FAMILY"},
           {"font-size", "Of the axes' labels [9].", "POINTS"},
           {"columns", "Panels in each row.", "N"},
           {"letters", "Letter the panels."},
           {"no-grid", "Draw no grid lines."},
           {"no-notes", "Leave out the notes beside the titles."},
           {"width", "The width; one column is 3.35 [7].", "INCHES"},
           {"height", "The height [to suit the plots].", "INCHES"},
           {"dpi", "Pixels to the inch, for PNG [300].", "N"},
           {"dark", "Use the dark theme's colours."}});
    } else {
      parser_.addOption(
          {"figure", "Show this figure, and not all that the trace keeps; may be repeated.", "FILE"});
    }
    parser_.addOptions(
        {{"var", "Only these, in this order, as in theta, 'theta[1,*]' or 'beta*'.", "PATTERN"},
         {"rename", "Print another name for a quantity, a variable or a level.", "LABEL=TEXT"},
         {"burn", "Drop the first N draws of each chain.", "N"},
         {"derive", "Add a quantity, as in 'd=b[2]-b[1]'; indices count from 1.", "NAME=EXPRESSION"},
         {"thin", "Keep every N-th draw.", "N"},
         {"chain", "Use only this chain; may be repeated.", "ID"},
         {"level", "The probability inside intervals [0.9].", "SHARE"},
         {"hdi", "Use highest-density intervals."},
         {"data", "The observations, for a predictive check of a trace that lacks them.", "FILE"},
         {"observed", "Take this data of a run as observed; may be repeated.", "NAME"},
         {"overwrite", "Replace the output if it exists."},
         {"json", "Print one JSON object."},
         {{"h", "help"}, "Show this help."}});
  }

  int run() {
    try {
      arguments_.value(1) == ui::drawingOption ? drawForWindow() : write();
      return 0;
    } catch (const UsageError& error) {
      return fail(error, 2);
    } catch (const lang::ProgramError& error) {
      return fail(error, 1, "");
    } catch (const std::exception& error) {
      return fail(error, 1);
    }
  }

private:
  [[nodiscard]] int fail(const std::exception& error, int status, const char* label = "error: ") const {
    std::cerr << label << error.what() << '\n';
    if (arguments_.contains("--json")) std::cout << formats::dumpJson({{"error", error.what()}}) << '\n';
    return status;
  }

  static void drawForWindow() {
    QFile input;
    if (!input.open(stdin, QIODevice::ReadOnly)) throw Error(input.errorString().toStdString());
    const QByteArray file = ui::answerDrawingRequest(input.readAll());
    std::cout.write(file.data(), file.size());
  }

  void warn(const std::string& warning) {
    std::cerr << "warning: " << warning << '\n';
    warnings_.push_back(warning);
  }

  static double numberIn(const QString& option, const QString& text, double least, double most,
                         bool isWhole) {
    const std::optional<double> value = parseDouble(text.toStdString());
    if (value && *value >= least && *value <= most &&
        (!isWhole || *value == static_cast<double>(static_cast<qint64>(*value))))
      return *value;
    throw UsageError(QString("--%1 needs a %2 from %3 to %4, not '%5'")
                         .arg(option, isWhole ? "whole number" : "number", ui::fromUtf8(formatExact(least)),
                              ui::fromUtf8(formatExact(most)), text));
  }

  [[nodiscard]] double number(const QString& option, double usual, double least, double most,
                              bool isWhole = false) const {
    return parser_.isSet(option) ? numberIn(option, parser_.value(option), least, most, isWhole) : usual;
  }

  [[nodiscard]] std::vector<std::string> texts(const QString& option) const {
    std::vector<std::string> all;
    for (const QString& text : parser_.values(option)) all.push_back(text.toStdString());
    return all;
  }

  /// What is wrong with the options is wrong usage.
  static void asUsage(const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& error) {
      throw UsageError(ui::fromUtf8(error.what()));
    }
  }

  void readText(const QString& option, std::string& text) const {
    if (parser_.isSet(option)) text = parser_.value(option).toStdString();
  }

  template <class Enum>
  void readChoice(const QString& option, Enum& value, std::span<const std::string_view> names) const {
    if (!parser_.isSet(option)) return;
    const auto found = std::ranges::find(names, parser_.value(option).replace("gray", "grey").toStdString());
    if (found == names.end())
      throw UsageError("--" + option + " needs one of " +
                       ui::fromUtf8(fmt::to_string(fmt::join(names, ", "))));
    value = static_cast<Enum>(found - names.begin());
  }

  void readAxis(const QString& name, formats::AxisStyle& axis) const {
    constexpr double far = 1e300;
    readText(name + "-label", axis.label);
    // An empty label in a style stands for the plot's own.
    if (parser_.isSet(name + "-label") && axis.label.empty()) axis.label = " ";
    axis.isLog = axis.isLog || parser_.isSet(name + "-log");
    for (const QString& line : parser_.values(name + "-line"))
      axis.lines.push_back(numberIn(name + "-line", line, -far, far, false));
    const QString option = name + "-limits";
    if (!parser_.isSet(option)) return;
    const QStringList ends = parser_.value(option).split(',');
    const auto endOf = [&](const QString& text) {
      return text.isEmpty() ? std::nullopt : std::optional(numberIn(option, text, -far, far, false));
    };
    if (ends.size() == 2) std::tie(axis.lower, axis.upper) = std::pair(endOf(ends[0]), endOf(ends[1]));
    if (ends.size() != 2 || axis.lower.value_or(-far) >= axis.upper.value_or(far))
      throw UsageError("--" + option + " needs FROM,TO, with the lower end first");
  }

  void readStyle(ui::FigureStyle& style) const {
    using Style = ui::FigureStyle;
    readText("title", style.title);
    readAxis("x", style.x);
    readAxis("y", style.y);
    readChoice("legend", style.legend, Style::legendNames);
    readChoice("palette", style.palette, Style::paletteNames);
    readText("font", style.font);
    style.points = number("font-size", style.points, Style::leastPoints, Style::mostPoints);
    style.width = number("width", style.width, 1, Style::mostInches);
    style.height = number("height", style.height, 1, Style::mostInches);
    if (parser_.isSet("columns"))
      style.columns = static_cast<std::size_t>(number("columns", 0, 1, Style::mostColumns, true));
    style.hasLetters = style.hasLetters || parser_.isSet("letters");
    style.hasGrid = style.hasGrid && !parser_.isSet("no-grid");
    style.hasNotes = style.hasNotes && !parser_.isSet("no-notes");
  }

  /// The options that both commands take override what the figure has.
  void readDraws(ui::FigureSpec& figure) const {
    constexpr double mostDraws = 1e12;
    trace::DrawRequest& draws = figure.draws;
    draws.burn =
        static_cast<std::size_t>(number("burn", static_cast<double>(draws.burn), 0, mostDraws, true));
    draws.thin =
        static_cast<std::size_t>(number("thin", static_cast<double>(draws.thin), 1, mostDraws, true));
    if (parser_.isSet("chain")) draws.chainIds.clear();
    for (const QString& id : parser_.values("chain"))
      draws.chainIds.push_back(static_cast<std::uint64_t>(numberIn("chain", id, 0, mostDraws, true)));
    if (parser_.isSet("hdi")) figure.interval.kind = stats::IntervalChoice::Kind::HighestDensity;
    figure.interval.level = number("level", figure.interval.level, 0.001, 0.9999);
    if (parser_.isSet("var")) {
      figure.patterns = texts("var");
      figure.style.quantities.clear();
    }
    figure.derived = analysis::withDefinitions(figure.derived, texts("derive"));
    if (parser_.isSet("data")) figure.data = ui::toPath(parser_.value("data"));
    if (!parser_.isSet("observed")) return;
    figure.observed = texts("observed");
    for (const formats::Paths& files : figure.traces) {
      if (!run::isRunFolder(files.front()))
        throw UsageError("--observed needs a run's program and data, and " + ui::fromPath(files.front()) +
                         " is no run");
    }
  }

  [[nodiscard]] ui::Names namesOf(const ui::FigureSpec& figure) const {
    ui::Names names = ui::namesOf(figure);
    asUsage([&] {
      for (const std::string& assignment : texts("rename")) names.assign(assignment);
    });
    return names;
  }

  std::string plot(ui::FigureSpec figure, const QString& output) {
    readText("kind", figure.kind);
    for (const char* option : {"x", "y", "by", "colour", "stat"}) {
      if (parser_.isSet(option)) readText(option, figure.options[option]);
    }
    asUsage([&] {
      ui::kindOf(figure);
      ui::checkOf(figure);
    });
    const bool isKept = output.endsWith(ui::fromUtf8(formats::figureEnding));
    const std::optional<ui::PlotFormat> format = ui::plotFormatOf(output);
    if (!format && !isKept) throw UsageError(output + " must end in .png, .pdf, .svg, .csv or .figure");
    const int dotsPerInch = static_cast<int>(number("dpi", 300, 10, 2400, true));
    readStyle(figure.style);
    figure.names = namesOf(figure);

    std::vector<std::string> warnings;
    ui::Picture picture = ui::drawFigure(figure, figure.names, warnings);
    for (const std::string& warning : warnings) warn(warning);
    picture.dotsPerInch = dotsPerInch;
    picture.isDark = parser_.isSet("dark");
    const std::string caption = picture.sheet->caption.toStdString();
    if (picture.sheet->figures.empty()) throw Error(figure.traces.front().front().string() + ": " + caption);
    if (!caption.empty()) warn(caption);
    if (!figure.style.font.empty() && !QFontDatabase::hasFamily(ui::fromUtf8(figure.style.font)))
      warn("the font " + figure.style.font + " is not installed, so another stands in");
    if (!format) {
      figure.style.quantities.clear();
      for (const QString& label : picture.sheet->quantities)
        figure.style.quantities.push_back(label.toStdString());
      figure.patterns.clear();
      return formats::figureText(figure, ui::toPath(output));
    }
    const double needed =
        picture.zoom() * static_cast<double>(picture.sheet->rows()) * picture.sheet->rowHeight;
    if (*format != ui::PlotFormat::Csv && picture.size().height() < 0.6 * needed)
      warn("the plots are cramped; raise --height towards " +
           formatExact(std::ceil(4 * needed / ui::pixelsPerInch) / 4) + ", or name fewer with --var");
    return ui::encode(picture, *format).toStdString();
  }

  std::string report(const ui::FigureSpec& figure, const QString& output) {
    if (figure.traces.size() > 1) throw UsageError("a report is of one trace");
    const std::filesystem::path& path = figure.traces.front().front();
    std::vector<std::string> warnings;
    ui::Report report{.source = ui::openSources(figure, warnings).front(), .names = namesOf(figure)};
    const trace::Trace& trace = *report.source.trace;
    if (run::isRunFolder(path)) report.run = run::readRun(path);
    stats::Assessment assessment = run::assess(trace, report.run ? &*report.run : nullptr,
                                               report.source.selection, {}, {figure.interval});
    for (const ui::Element& element :
         ui::elementsMatching(trace.posterior(), figure.patterns, path.string(), warnings)) {
      std::ranges::copy_if(assessment.summary.rows, std::back_inserter(report.rows),
                           [&](const stats::SummaryRow& row) {
                             return row.element == element.second && row.variable == element.first;
                           });
    }
    for (const std::string& warning : warnings) warn(warning);
    report.assessment = std::make_shared<const stats::Assessment>(std::move(assessment));
    report.facts = ui::readFacts(trace, report.run ? &*report.run : nullptr);
    report.figures = parser_.isSet("figure") ? formats::Paths() : run::listFigures(path);
    for (const QString& file : parser_.values("figure"))
      formats::readFigure(report.figures.emplace_back(ui::toPath(file)));
    const ui::Document document = ui::compose(report);
    return (output.endsWith(".pdf", Qt::CaseInsensitive) ? ui::toPdf(document) : ui::toHtml(document))
        .toStdString();
  }

  void write() {
    if (!parser_.parse(arguments_)) throw UsageError(parser_.errorText());
    if (parser_.isSet("help")) parser_.showHelp();
    QStringList traces = parser_.positionalArguments();
    const QString output = parser_.value("output");
    if (traces.isEmpty() || output.isEmpty()) throw UsageError("give a TRACE and --output FILE; see --help");
    formats::Paths inputs;
    ui::FigureSpec figure;
    if (isPlot_ && traces.front().endsWith(ui::fromUtf8(formats::figureEnding)))
      figure = formats::readFigure(inputs.emplace_back(ui::toPath(traces.takeFirst())));
    // One trace takes the place of the figure's own, and more take the place of all.
    if (!traces.isEmpty())
      figure.traces.resize(traces.size() > 1 ? 0 : std::max<std::size_t>(figure.traces.size(), 1));
    if (traces.size() == 1) figure.traces.front() = {ui::toPath(traces.takeFirst())};
    for (const QString& name : traces) figure.traces.push_back({ui::toPath(name)});
    readDraws(figure);
    for (const formats::Paths& files : figure.traces) inputs.insert(inputs.end(), files.begin(), files.end());
    if (!figure.data.empty()) inputs.push_back(figure.data);
    if (!isPlot_) std::ranges::transform(parser_.values("figure"), std::back_inserter(inputs), ui::toPath);
    const formats::Destination destination(
        ui::toPath(output), {parser_.isSet("overwrite"), [&] { return run::filesBehind(inputs); }});
    destination.writeBytes(isPlot_ ? plot(figure, output) : report(figure, output));
    if (parser_.isSet("json"))
      std::cout << formats::dumpJson({{"output", destination.name().string()}, {"warnings", warnings_}})
                << '\n';
  }

  bool isPlot_;
  QStringList arguments_;
  QCommandLineParser parser_;
  std::vector<std::string> warnings_;
};

}  // namespace

bool isExportCommand(const char* word) {
  return std::strcmp(word, "plot") == 0 || std::strcmp(word, "report") == 0;
}

int runExportCommand(int argc, char** argv) {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qunsetenv("QT_QPA_PLATFORMTHEME");
  // Qt remarks on a missing desktop, which a script has no use for.
  qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& /*context*/, const QString& message) {
    if (type == QtCriticalMsg || type == QtFatalMsg) std::cerr << message.toStdString() << '\n';
  });
  const QApplication application(argc, argv);
  std::setlocale(LC_NUMERIC, "C");
  // The same command gives the same file wherever it is run.
  QLocale::setDefault(QLocale(QLocale::English, QLocale::UnitedStates));
  ui::applyTheme(ui::Appearance::Light);
  return ExportCommand(QApplication::arguments()).run();
}

}  // namespace credence::window
