#include "ui/trace/report/report.h"

#include <QCoreApplication>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/cross_validation.h"
#include "core/base/version.h"
#include "core/formats/tables/summary/summary_table.h"
#include "core/lang/ast.h"
#include "core/model/terms/description.h"
#include "core/run/folder/upkeep.h"
#include "core/stats/worst_rows.h"
#include "ui/common/text.h"
#include "ui/trace/saved_figure.h"
#include "ui/trace/validation.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostRows = 500;
constexpr std::size_t mostDiagnosed = 6;

struct Cell {
  QString text;
  QString look{};
};
using Row = std::vector<Cell>;

/// The first row is the heading. Columns from `firstNumber` on are set to the right.
QString tableOf(const std::vector<Row>& rows, std::size_t firstNumber) {
  QString html = R"(<div class="wide"><table width="100%" cellspacing="0"><thead>)";
  for (const Row& row : rows) {
    html += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) {
      const QString look = (row[column].look + (&row == &rows.back() ? " last" : "")).trimmed();
      html += element(&row == rows.data() ? "th" : "td", row[column].text, look)
                  .insert(3, column < firstNumber ? R"( align="left")" : R"( align="right")");
    }
    html += &row == rows.data() ? "</tr></thead>\n" : "</tr>\n";
  }
  // Of two columns, the first only names the second.
  if (rows.front().size() == 2) html.insert(html.indexOf("<th ") + 3, R"( width="25%")");
  return html + "</table></div>";
}

QString figureOf(double value) {
  return value == std::round(value) && std::abs(value) < 1e15 ? formatFixed(value, 0)
                                                              : formatNumber(value, 4);
}

/// A reader on paper cannot see which interval was chosen.
QString legendOf(const PlotKind& kind, stats::IntervalChoice interval) {
  if (kind.id != "forest" && kind.id != "half-eye") return kind.help;
  return QObject::tr("Each dot is a median, on its %1 and its %2.")
      .arg(fromUtf8(stats::describe({interval.kind, 0.5})), fromUtf8(stats::describe(interval)));
}

class Composer {
  Q_DECLARE_TR_FUNCTIONS(Composer)

public:
  Composer(Report report, std::stop_token stop) : report_(std::move(report)), stop_(std::move(stop)) {
    askTheFit();
    const QString methods = methodsOf(report_);
    document.title = report_.source.name;
    add(element("h1", document.title));
    if (report_.run && !report_.run->note.empty()) add(element("p", fromUtf8(report_.run->note)));
    addVerdict();
    addSection(tr("Methods"), [&] { add(element("p", methods)); });
    addSection(tr("Estimates"), [this] { addEstimates(); });
    addSection(tr("Figures"), [this] { addKeptFigures(); });
    addSection(tr("Model"), [this] { addProgram(); });
    addSection(tr("Priors"), [this] { addPriors(); });
    addSection(tr("Data"), [this] { addData(); });
    addSection(tr("Diagnostics"), [this] {
      addFacts(tr("Check"), describeChecks(*report_.assessment));
      for (const char* id : {"overview", "pair", "rank", "energy", "category-map"}) addPlot(id);
    });
    addSection(tr("Checks against the data"), [this] {
      for (const char* id : {"ppc", "ppc-stat", "ppc-calibration", "loo-pit", "pareto-k"}) addPlot(id);
    });
    addSection(tr("Settings"), [this] { addFacts(tr("Setting"), report_.facts.settings); });
    addSection(tr("To repeat it"), [this] {
      if (report_.run) add(element("pre", fromUtf8(run::repeatCommand(*report_.run))));
    });
    addSection(tr("References"), [&] {
      for (const QString& reference : referencesOf(methods)) add(element("p", reference, "caption"));
    });
    add(element("p", tr("Made with Credence %1.").arg(fromUtf8(version())), "muted caption"));
  }

  Document document;

private:
  void add(QString html) { document.parts.push_back({std::move(html)}); }

  /// Returns the reason if the work is refused.
  static QString attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Cancelled&) {
      throw;
    } catch (const lang::ProgramError& error) {
      return reasonOf(error);
    } catch (const Error& error) {
      return tr("This cannot be given: %1.").arg(error.what());
    }
    return {};
  }

  /// A section with nothing to say is left out.
  void addSection(const QString& title, const std::function<void()>& fill) {
    add(element("h2", title));
    const std::size_t before = document.parts.size();
    if (const QString reason = attempt(fill); !reason.isEmpty()) add(element("p", reason, "muted"));
    if (document.parts.size() == before) document.parts.pop_back();
  }

  /// A run has a LOO without a written log likelihood. Where it has none, the checks say why.
  void askTheFit() {
    if (!report_.source.fit) return;
    attempt([this] {
      fit_ = report_.source.fit->get(stop_);
      if (report_.assessment->loo || fit_->settings().method == run::MethodKind::Optimize) return;
      auto fuller = std::make_shared<stats::Assessment>(*report_.assessment);
      fuller->loo = validate(report_.source, {.stop = stop_})->loo();
      report_.assessment = std::move(fuller);
    });
  }

  void addVerdict() {
    const stats::Verdict& verdict = report_.assessment->verdict;
    add("<p>" + element("strong", withLocalDecimals(verdict.headline), fromUtf8(toString(verdict.severity))) +
        "</p>");
    for (const stats::Finding& finding : verdict.findings)
      add("<p>" + withLocalDecimals(finding.problem).toHtmlEscaped() + ' ' +
          element("span", withLocalDecimals(finding.step), "muted") + "</p>");
    for (const auto* warnings : {&report_.source.trace->warnings, &report_.assessment->summary.warnings}) {
      for (const std::string& warning : *warnings)
        add(element("p", tr("Note: %1").arg(fromUtf8(warning)), "muted"));
    }
  }

  void addEstimates() {
    const stats::Summary& summary = report_.assessment->summary;
    std::vector<const stats::SummaryRow*> chosen;
    for (const stats::SummaryRow& row : report_.rows) chosen.push_back(&row);
    if (chosen.empty()) chosen = stats::worstRows(summary, mostRows);
    if (chosen.size() < summary.rows.size()) {
      const QString some = report_.rows.empty() ? tr("%1 of %2 quantities, among them the most doubtful.")
                                                : tr("%1 of %2 quantities.");
      add(element("p", some.arg(formatCount(chosen.size()), formatCount(summary.rows.size())),
                  "muted caption"));
    }
    stats::Summary part{.chains = summary.chains, .interval = summary.interval};
    for (const stats::SummaryRow* row : chosen) part.rows.push_back(*row);
    // A page is too narrow for every column.
    if (report_.style.hidden.empty()) report_.style.hidden = {"q50", "mcse_sd"};
    const formats::ResultTable table =
        formats::styled(formats::summaryTable(part, report_.names), report_.style);
    std::vector<Row> rows(1);
    for (const formats::ResultColumn& column : table.columns) rows[0].push_back({fromUtf8(column.heading)});
    for (const std::vector<formats::ResultCell>& row : table.rows) {
      Row& cells = rows.emplace_back();
      for (const formats::ResultCell& cell : row)
        cells.push_back({fromUtf8(cell.shown), cell.isDoubtful ? "doubtful" : ""});
      if (!cells.empty()) cells.front().look = "whole";
    }
    add(tableOf(rows, 1));
    if (!table.capNote.empty()) add(element("p", fromUtf8(table.capNote), "muted caption"));
    if (report_.figures.empty()) addPlot("forest");
  }

  void addKeptFigures() {
    for (const std::filesystem::path& file : report_.figures) {
      const QString reason = attempt([&] {
        const FigureSpec figure = formats::readFigure(file);
        std::vector<std::string> warnings;
        Names names = report_.names;
        names.given.merge(namesOf(figure).given);
        Picture picture = drawFigure(figure, names, warnings, stop_);
        if (picture.sheet->figures.empty()) throw Error(picture.sheet->caption.toStdString());
        // In a paper the title goes in the caption.
        const QString title = fromUtf8(std::exchange(picture.style.title, {}));
        const QString remark = legendOf(kindOf(figure), figure.interval) + ' ' + picture.sheet->caption;
        addPicture(std::move(picture), title.isEmpty() ? kindOf(figure).title : title, remark);
      });
      if (!reason.isEmpty()) add(element("p", fromPath(file.stem()) + ": " + reason, "warning"));
    }
  }

  void addProgram() {
    if (report_.facts.program.isEmpty()) return;
    QStringList lines = report_.facts.program.split('\n');
    while (lines.size() > 1 && lines.back().trimmed().isEmpty()) lines.removeLast();
    const auto width = static_cast<int>(QString::number(lines.size()).size());
    for (qsizetype i = 0; i < lines.size(); ++i)
      lines[i] = element("span", QString("%1  ").arg(i + 1, width), "muted") + lines[i].toHtmlEscaped();
    add("<pre>" + lines.join('\n') + "</pre>");
  }

  void addPriors() {
    if (!fit_) return;
    const lang::Source& source = fit_->inputs().program->source;
    const model::TermsDescription terms = model::describe(fit_->terms(), *fit_->inputs().program);
    const QStringList lines = fromUtf8(source.text).split('\n');
    std::vector<Row> rows{{{tr("Line")}, {tr("Statement")}}};
    for (const int line : terms.priorLines) {
      QString statement;
      for (qsizetype i = line - 1; i < lines.size() && !statement.contains(';'); ++i)
        statement += ' ' + lines[i].section("//", 0, 0);
      rows.push_back({{QString::number(line)}, {statement.simplified(), "code"}});
    }
    if (rows.size() > 1) add(tableOf(rows, 2));
    add(element("p",
                tr("A parameter that no statement gives a prior has a flat one over its declared range."),
                "muted caption"));
  }

  void addData() {
    if (!fit_ || fit_->inputs().variables.empty()) return;
    std::vector<Row> rows{{{tr("Variable")}, {tr("Shape")}, {tr("Least")}, {tr("Mean")}, {tr("Greatest")}}};
    for (const run::BoundVariable& variable : fit_->inputs().variables) {
      const auto found = fit_->inputs().data.find(variable.name);
      if (found == fit_->inputs().data.end() || found->second.values.empty()) continue;
      const auto& values = found->second.values;
      const auto [least, most] = std::ranges::minmax(values);
      const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
      const bool isOne = values.size() == 1;
      rows.push_back({{fromUtf8(report_.names.of(variable.name))},
                      {formatShape(variable.shape)},
                      {isOne ? QString() : figureOf(least)},
                      {figureOf(mean)},
                      {isOne ? QString() : figureOf(most)}});
    }
    add(tableOf(rows, 2));
    model::TermsDescription terms = model::describe(fit_->terms(), *fit_->inputs().program);
    const QStringList observed = fromUtf8(terms.text()).split('\n').mid(0, std::ssize(terms.observed));
    add(element("p", observed.join(' '), "muted caption"));
  }

  void addFacts(const QString& heading, const QList<std::pair<QString, QString>>& facts) {
    std::vector<Row> rows{{{heading}, {tr("Value")}}};
    for (const auto& [name, value] : facts) rows.push_back({{name}, {value}});
    if (!facts.isEmpty()) add(tableOf(rows, 2));
  }

  void addPicture(Picture picture, const QString& title, const QString& remark) {
    const QString number = tr("Figure %1.").arg(++figures_);
    const QString ending = title.back().isPunct() && title.back() != ')' ? " " : ". ";
    document.parts.push_back({"<p class=\"caption\">" + element("strong", number) + ' ' +
                                  (title + ending).toHtmlEscaped() +
                                  element("span", remark.trimmed(), "muted") + "</p>",
                              std::move(picture)});
  }

  /// The user's rows, unless a diagnostic has doubtful ones to show. Its advice says which.
  [[nodiscard]] PlotChoice choiceFor(const PlotKind& kind) const {
    stats::Summary summary = report_.assessment->summary;
    const bool hasDoubts = std::ranges::any_of(summary.rows, [&](const stats::SummaryRow& row) {
      return stats::doubtsAbout(row, summary.chains).any();
    });
    // A page has room for only a few traces.
    const std::size_t most =
        kind.isList ? kind.usualQuantities : std::min(kind.usualQuantities, mostDiagnosed);
    PlotChoice choice{.advice = tr("Some of the quantities.")};
    if (!report_.rows.empty() && (kind.isList || !hasDoubts)) {
      for (const stats::SummaryRow& row : std::span(report_.rows).first(std::min(most, report_.rows.size())))
        choice.picked.emplace_back(row.variable, row.element);
      return choice;
    }
    // A program may give one quantity several names.
    std::set<std::pair<double, double>> seen;
    std::erase_if(summary.rows, [&](const stats::SummaryRow& row) {
      return !kind.isList && std::isfinite(row.sd) &&
             (row.sd == 0 || !seen.emplace(row.mean, row.q50).second);
    });
    for (const stats::SummaryRow* row : stats::worstRows(summary, most))
      choice.picked.emplace_back(row->variable, row->element);
    if (hasDoubts) choice.advice = tr("Some of the quantities, among them the most doubtful.");
    return choice;
  }

  void addPlot(std::string_view id) {
    if (stop_.stop_requested()) throw Cancelled();
    const PlotKind& kind = *findPlotKind(id);
    const stats::Assessment& assessment = *report_.assessment;
    PlotRequest request{.sources = {report_.source}, .interval = assessment.summary.interval, .stop = stop_};
    if (assessment.loo) request.loo = {report_.assessment, &*assessment.loo};
    const PlotChoice choice = kind.needsIntegers ? PlotChoice() : choiceFor(kind);
    const QString reason = attempt([&] {
      const auto sheet = std::make_shared<const Sheet>(drawPlot(kind, request, choice));
      if (sheet->figures.empty()) {
        if (id == "ppc" && fit_) add(element("p", sheet->caption, "muted"));
        return;
      }
      const bool isPart = !choice.picked.empty() && choice.picked.size() < assessment.summary.rows.size();
      const QString remark = isPart ? choice.advice : sheet->caption;
      const FigureStyle style{.height = sheet->figures.size() == 1 && !kind.isList ? 2.75 : 0};
      addPicture({.sheet = styled(sheet, {}, report_.names), .style = style}, kind.title,
                 legendOf(kind, request.interval) + ' ' + remark);
    });
    if (!reason.isEmpty()) add(element("p", kind.title + (": " + reason), "muted"));
  }

  Report report_;
  std::stop_token stop_;
  std::shared_ptr<const analysis::Fit> fit_;
  int figures_ = 0;
};

}  // namespace

Document compose(const Report& report, const std::stop_token& stop) {
  return Composer(report, stop).document;
}

}  // namespace credence::ui
