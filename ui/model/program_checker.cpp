#include "ui/model/program_checker.h"

#include <QDateTime>
#include <QFileInfo>

#include "core/lang/compile.h"
#include "core/model/model.h"
#include "ui/common/text.h"
#include "ui/data/data_text.h"

namespace credence::ui {
namespace {

constexpr int typingPauseMs = 200;
constexpr std::size_t mostProblems = 100;

std::pair<std::shared_ptr<const lang::Program>, CheckResult> analyseText(const lang::Source& source) {
  const lang::Analysis analysis = lang::analyse(source);
  CheckResult result{.dataMessage = analysis.program ? QObject::tr("Checking…")
                                                     : QObject::tr("Checked once the program has no errors."),
                     .lacksInclude = analysis.lacksInclude};
  for (const lang::Diagnostic& diagnostic : analysis.diagnostics) {
    if (result.problems.size() < mostProblems) result.problems.push_back(problemOf(source, diagnostic));
  }
  return {analysis.program, result};
}

/// What stands between the data and a run; empty if nothing does.
QString obstacleIn(const DataReport& report) {
  for (const FileReport& file : report.files) {
    if (!file.problem.isEmpty())
      return QObject::tr("%1 cannot be read.").arg(fromPath(file.file.path.filename()));
  }
  QStringList names;
  for (const run::BoundVariable& variable : *report.variables) {
    if (!variable.problem.empty() && !variable.isKnockOn) names << fromUtf8(variable.name);
  }
  if (names.isEmpty()) return {};
  if (report.files.empty()) return QObject::tr("Add data, or choose a variable to type its value.");
  if (names.size() == 1) return QObject::tr("%1 needs attention.").arg(names.front());
  return QObject::tr("%1 variables need attention.").arg(names.size());
}

}  // namespace

/// Spares reading the files again at each keystroke. Only the data worker's jobs touch it.
struct ProgramChecker::FileCache {
  struct Entry {
    run::BoundFile file;
    std::pair<QList<QDateTime>, qint64> stamp;
    run::DataFilePtr opened;
  };

  std::vector<run::DataFilePtr> open(const run::Bindings& bindings, const std::stop_token& stop,
                                     DataReport& report) {
    std::erase_if(entries, [&](const Entry& entry) {
      return std::ranges::count(bindings.files, entry.file) == 0 || entry.stamp != stampOf(entry.file);
    });
    std::vector<run::DataFilePtr> files;
    for (const run::BoundFile& file : bindings.files) {
      try {
        const run::DataFile& opened = *files.emplace_back(open(file, stop));
        report.files.push_back({file,
                                describeContents(opened),
                                {},
                                opened.table.has_value(),
                                opened.names,
                                opened.table ? opened.table->sheets : std::vector<std::string>()});
      } catch (const Cancelled&) {
        throw;
      } catch (const formats::SheetNeeded& question) {
        report.files.push_back({.file = file,
                                .problem = QObject::tr("Click to choose its sheet."),
                                .isTable = true,
                                .sheets = question.sheets});
      } catch (const Error& error) {
        report.files.push_back(
            {.file = file, .problem = fromUtf8(error.what()), .isTable = isTableName(fromPath(file.path))});
      }
    }
    return files;
  }

  run::DataFilePtr open(const run::BoundFile& file, const std::stop_token& stop) {
    if (const auto known = std::ranges::find(entries, file, &Entry::file); known != entries.end())
      return known->opened;
    const auto stamp = stampOf(file);
    run::DataFilePtr opened = run::openDataFile(file, {.stop = stop}, file.path.filename().string());
    run::refuseNestedBindings(*opened);
    // A container is cheap to open, and a folder's time says nothing about what lies deep inside it.
    if (!opened->container) entries.push_back({file, stamp, opened});
    return opened;
  }

  static std::pair<QList<QDateTime>, qint64> stampOf(const run::BoundFile& file) {
    const QFileInfo info(fromPath(file.path));
    return {versionsOf(file.path), info.size()};
  }

  std::vector<Entry> entries;
};

ProgramChecker::ProgramChecker() : cache_(std::make_shared<FileCache>()) {
  pause_.setSingleShot(true);
  connect(&pause_, &QTimer::timeout, this, &ProgramChecker::checkText);
}

void ProgramChecker::check(lang::Source source, run::Bindings bindings) {
  textWorker_.cancel();
  dataWorker_.cancel();
  pause_.start(source_.name.empty() || source.text == source_.text ? 0 : typingPauseMs);
  source_ = std::move(source);
  bindings_ = std::move(bindings);
}

void ProgramChecker::checkText() {
  textWorker_.start([source = source_](const std::stop_token& /*stop*/) { return analyseText(source); },
                    [this](const std::pair<ProgramPtr, CheckResult>& text) {
                      emit checked(text.second);
                      checkData(text.first, text.second);
                    },
                    [this](const QString& message) { conclude({}, Tone::Error, message); });
}

void ProgramChecker::checkData(const ProgramPtr& program, const CheckResult& text) {
  using Outcome = std::pair<DataReport, std::shared_ptr<const array::NamedArrays>>;
  const auto bind = [program, bindings = bindings_, cache = cache_](const std::stop_token& stop) -> Outcome {
    DataReport report;
    const std::vector<run::DataFilePtr> files = cache->open(bindings, stop, report);
    if (!program) return {report, nullptr};
    run::BoundData result = run::bindData(*program, bindings, files, {.checkEverything = true, .stop = stop});
    report.variables = std::move(result.variables);
    report.incompleteRows = result.incompleteRows;
    report.warnings = std::move(result.warnings);
    return {report, std::make_shared<array::NamedArrays>(std::move(result.data))};
  };
  const auto show = [this, program, text](const Outcome& outcome) {
    emit bound(outcome.first);
    if (!program) return;
    const QString obstacle = obstacleIn(outcome.first);
    if (obstacle.isEmpty()) return checkModel(program, outcome.second, text);
    conclude(text, outcome.first.files.empty() ? Tone::Note : Tone::Error, obstacle);
  };
  dataWorker_.start(bind, show,
                    [this, text](const QString& message) { conclude(text, Tone::Error, message); });
}

void ProgramChecker::checkModel(const ProgramPtr& program, std::shared_ptr<const array::NamedArrays> data,
                                const CheckResult& text) {
  const auto prepare = [program, data = std::move(data), source = source_,
                        text](const std::stop_token& stop) {
    CheckResult result = text;
    try {
      const model::Model model(program, *data, {.stop = stop});
      result.dataTone = Tone::Good;
      result.dataMessage =
          tr("Ready to run, with %1.").arg(formatCount(model.dimension(), tr("parameter"), tr("parameters")));
    } catch (const lang::ProgramError& error) {
      const Problem& problem = result.problems.emplace_back(problemOf(source, error.diagnostic()));
      result.dataTone = Tone::Error;
      result.dataMessage = tr("Line %1: %2").arg(QString::number(problem.line), problem.message);
    }
    return result;
  };
  dataWorker_.start(
      prepare, [this](const CheckResult& result) { emit checked(result); },
      [this, text](const QString& message) { conclude(text, Tone::Error, message); });
}

void ProgramChecker::conclude(CheckResult result, Tone tone, const QString& message) {
  result.dataTone = tone;
  result.dataMessage = message;
  emit checked(result);
}

}  // namespace credence::ui
