#include "ui/model/program_checker.h"

#include <QDateTime>
#include <QFileInfo>

#include "core/graph/model.h"
#include "core/lang/compile.h"
#include "core/run/inputs.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr int typingPauseMs = 200;
constexpr std::size_t mostProblems = 100;

using ProgramPtr = std::shared_ptr<const lang::Program>;

std::pair<ProgramPtr, CheckResult> analyseText(const lang::Source& source) {
  const lang::Analysis analysis = lang::analyse(source);
  CheckResult result{.dataMessage = analysis.program
                                        ? QObject::tr("Checking…")
                                        : QObject::tr("Checked once the program has no errors.")};
  for (const lang::Diagnostic& diagnostic : analysis.diagnostics) {
    if (result.problems.size() < mostProblems) result.problems.push_back(problemOf(source, diagnostic));
  }
  return {analysis.program, result};
}

CheckResult bindData(const ProgramPtr& program, const lang::Source& source, const array::DataSet& data,
                     CheckResult result, const std::stop_token& stop) {
  try {
    const graph::Model model(program, data, {.stop = stop});
    result.dataTone = Tone::Good;
    result.dataMessage =
        QObject::tr("Ready to run, with %1.")
            .arg(formatCount(model.dimension(), QObject::tr("parameter"), QObject::tr("parameters")));
  } catch (const lang::ProgramError& error) {
    const Problem& problem = result.problems.emplace_back(problemOf(source, error.diagnostic()));
    result.dataTone = Tone::Error;
    result.dataMessage = QObject::tr("Line %1: %2").arg(QString::number(problem.line), problem.message);
  }
  return result;
}

}  // namespace

/// Spares reading the data again at each keystroke. Only the data worker's jobs touch it.
struct ProgramChecker::DataCache {
  const array::DataSet& load(const QString& file) {
    const QFileInfo info(file);
    const Stamp now{file, info.lastModified(), info.size()};
    if (now != stamp) {
      const std::filesystem::path path = toPath(file);
      data = run::loadData({&path, file.isEmpty() ? 0U : 1U});
      for (auto& [name, variable] : data) variable.origin = fileNameOf(file).toStdString();
      stamp = now;
    }
    return data;
  }

  using Stamp = std::tuple<QString, QDateTime, qint64>;
  Stamp stamp;
  array::DataSet data;
};

ProgramChecker::ProgramChecker() : cache_(std::make_shared<DataCache>()) {
  pause_.setSingleShot(true);
  connect(&pause_, &QTimer::timeout, this, &ProgramChecker::checkText);
}

void ProgramChecker::check(lang::Source source, QString dataFile) {
  textWorker_.cancel();
  dataWorker_.cancel();
  pause_.start(source_.name.empty() ? 0 : typingPauseMs);
  source_ = std::move(source);
  dataFile_ = std::move(dataFile);
}

void ProgramChecker::checkText() {
  const auto checkData = [this](const std::pair<ProgramPtr, CheckResult>& text) {
    emit checked(text.second);
    if (!text.first) return;
    dataWorker_.start(
        [text, source = source_, file = dataFile_, cache = cache_](const std::stop_token& stop) {
          return bindData(text.first, source, cache->load(file), text.second, stop);
        },
        [this](const CheckResult& result) { emit checked(result); },
        [this, result = text.second](const QString& message) { fail(result, message); });
  };
  textWorker_.start([source = source_](const std::stop_token& /*stop*/) { return analyseText(source); },
                    checkData, [this](const QString& message) { fail({}, message); });
}

void ProgramChecker::fail(CheckResult result, const QString& message) {
  result.dataTone = Tone::Error;
  result.dataMessage = message;
  emit checked(result);
}

}  // namespace credence::ui
