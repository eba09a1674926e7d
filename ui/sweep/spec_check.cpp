#include "ui/sweep/spec_check.h"

#include <QRegularExpression>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/text/display.h"
#include "core/base/text/places.h"
#include "core/sweep/scheduler.h"
#include "core/sweep/trials/command_trial.h"
#include "core/sweep/trials/model_inputs.h"
#include "ui/common/text.h"
#include "ui/sweep/prior_menu.h"

namespace credence::ui {
namespace {

namespace fs = std::filesystem;
using sweep::Field;
using sweep::Json;
using sweep::SpaceRow;

constexpr std::uint64_t mostPreviewed = 500;

Problem problemAt(std::string_view text, std::size_t offset, const QString& message) {
  const std::size_t end = std::min(text.find('\n', offset), text.size());
  return {.begin = utf16Length(text.substr(0, offset)),
          .end = utf16Length(text.substr(0, end)),
          .line = static_cast<int>(locate(text, offset).line),
          .message = message};
}

SpaceRow offerFor(const std::string& name, const array::NamedArrays& data) {
  SpaceRow row{"data/" + name, "grid_search", ""};
  const auto found = data.find(name);
  if (found == data.end()) return {row.name, row.kind, "0.5, 1, 2"};
  if (!found->second.shape.empty() || found->second.values.size() != 1) return row;
  row.values = valuesAround(found->second.values[0]);
  return row;
}

void offerData(const Field& spec, const fs::path& directory, std::vector<SpaceRow>& offers) {
  const Field picked = spec["space"]["model"];
  run::InputFiles files;
  files.program = directory / (picked ? picked["grid_search"].entries().at(0) : spec["run"]["model"]).text();
  if (const Field folders = spec["run"]["include_paths"]) {
    for (const std::string& name : folders.texts()) files.includePaths.push_back(directory / name);
  }
  run::Inputs inputs = run::loadInputs(files);
  try {
    for (const std::string& name : spec["run"]["data"].texts()) files.data.push_back(directory / name);
    inputs = run::loadInputs(files);
  } catch (const Error&) {
    // The names are worth offering without their values.
  }
  for (const sweep::PriorStatement& prior : sweep::priorsOf(*inputs.program))
    std::ranges::copy(rowsFor(prior), std::back_inserter(offers));
  for (const std::string& name : run::dataNames(*inputs.program))
    offers.push_back(offerFor(name, inputs.data));
}

std::vector<SpaceRow> offersFor(const Field& spec, const fs::path& directory) {
  std::vector<SpaceRow> offers;
  try {
    if (const Field command = spec["run"]["command"]) {
      static const QRegularExpression placeholder(R"(\{([A-Za-z_][\w/-]*)\})");
      for (const QRegularExpressionMatch& match :
           placeholder.globalMatch(fromUtf8(sweep::spell(*command.value)))) {
        offers.push_back({match.captured(1).toStdString(), "uniform", "0, 1"});
      }
      return offers;
    }
    offerData(spec, directory, offers);
  } catch (const std::exception&) {
    // The check proper says what is wrong.
  }
  const std::map<std::string_view, const char*> usual{{"seed", "1, 2, 3"},
                                                      {"chains", "2, 4"},
                                                      {"warmup", "250, 500, 1000"},
                                                      {"draws", "500, 1000"},
                                                      {"thin", "1, 2"},
                                                      {"adaptation", "fisher, stan"},
                                                      {"target_accept", "0.8, 0.9, 0.99"},
                                                      {"max_depth", "8, 10, 12"},
                                                      {"step_size", "0.1, 1"},
                                                      {"init_radius", "0.5, 2"}};
  for (const std::string_view key : sweep::samplerKeys()) {
    if (usual.contains(key))
      offers.push_back({sweep::joinPath("sampler", key), "grid_search", usual.at(key)});
  }
  for (const char* name : {"model", "formula"}) offers.push_back({name, "grid_search", ""});
  return offers;
}

void preview(const sweep::Spec& spec, SpecCheck& check) {
  static const QRegularExpression sections("(?<=^| )(data|sampler)/");
  check.count = spec.count();
  for (std::uint64_t index = 0; index < std::min(spec.firstGuided(), mostPreviewed); ++index) {
    const sweep::Variant variant = spec.variant(index);
    const QString values =
        fromUtf8(variant.tag()).section('_', 1).replace(',', ", ").replace(",  ", ", ").remove(sections);
    check.preview.push_back(
        {.key = QString::number(index),
         .title = values.isEmpty() ? QObject::tr("Nothing varies") : values,
         .detail = (variant.isPreset() ? QObject::tr("preset · ") : "") + formatCount(index),
         .toolTip = fromUtf8(printable(sweep::spell(*variant.config), 600))});
  }
  if (spec.firstGuided() < spec.count())
    check.preview.push_back(
        {.key = "guided", .title = QObject::tr("The search chooses the rest by the results")});
  for (const sweep::Part& part : spec.parts()) {
    if (!part.run || part.run->command.empty() || part.starts.front() == part.end) continue;
    std::vector<std::string> words = part.run->command;
    try {
      words = sweep::commandOf(spec.variant(part.starts.front()));
    } catch (const Error&) {
      // It lacks a value that other trials have, so the placeholders are shown.
    }
    check.command += (check.command.isEmpty() ? "" : "\n") + joinCommand(words);
  }
}

}  // namespace

SpecCheck checkSpec(const std::string& text, const fs::path& directory, sweep::Placement::Kind kind,
                    const std::stop_token& stop) {
  SpecCheck check;
  // The spec names its files from its own folder, and so should what is said of them.
  const auto shortened = [folder = fromPath(directory) + '/'](std::string_view message) {
    return folder.size() > 2 ? fromUtf8(message).remove(folder) : fromUtf8(message);
  };
  Json document;
  try {
    document = sweep::parseValue(text, "");
  } catch (const TextError& error) {
    check.problem = problemAt(text, error.offset, fromUtf8(error.problem));
    check.problem->message.prepend(QObject::tr("Line %1: ").arg(check.problem->line));
    return check;
  }
  try {
    check.offers = offersFor({&document}, directory);
    const Json* run = sweep::findKey(document, "run");
    if (document.is_object() && (run == nullptr || *run == Json{{"command", Json::array()}})) {
      check.nextStep = QObject::tr("Say what each trial runs: a command, or a Stan model.");
      return check;
    }
    const sweep::Spec spec(document);
    preview(spec, check);
    for (const std::string& warning : sweep::checkRunnable(spec, directory, kind, stop)) {
      check.warnings << shortened(warning);
    }
  } catch (const sweep::KeyError& error) {
    check.problemPath = fromUtf8(error.path());
    check.problem = problemAt(text, sweep::offsetOfPath(text, error.path()), shortened(error.what()));
  } catch (const Error& error) {
    check.problem = problemAt(text, 0, shortened(error.what()));
  }
  return check;
}

QString joinCommand(const std::vector<std::string>& words) {
  QStringList quoted;
  for (const std::string& word : words) {
    const QString text = fromUtf8(word).replace('"', R"(""")");
    const bool isBare = !text.isEmpty() && std::ranges::none_of(text, [](QChar c) { return c.isSpace(); });
    quoted << (isBare ? text : '"' + text + '"');
  }
  return quoted.join(' ');
}

}  // namespace credence::ui
