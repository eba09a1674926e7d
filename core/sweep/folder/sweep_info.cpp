#include "core/sweep/folder/sweep_info.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/sweep/executors/slurm_arrays.h"
#include "core/sweep/folder/suggestions.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view formatName = "credence-sweep";
constexpr std::array<std::string_view, 6> statusNames{"running", "finished",    "stopped",
                                                      "failed",  "interrupted", "detached"};

Json encode(const Placement& placement) {
  return {{"name", Placement::names.at(static_cast<std::size_t>(placement.kind))},
          {"max_concurrent", placement.maxConcurrent},
          {"cpus", placement.cpus},
          {"partition", placement.partition},
          {"time", placement.time},
          {"memory", placement.memory},
          {"sbatch_options", placement.sbatchOptions}};
}

Placement decodePlacement(const Field& field) {
  return {static_cast<Placement::Kind>(field["name"].among(Placement::names)),
          field["max_concurrent"].count(),
          field["cpus"].count(),
          field["partition"].text(),
          field["time"].text(),
          field["memory"].text(),
          field["sbatch_options"].texts()};
}

void decode(const Field& state, SweepInfo& sweep) {
  sweep.credenceVersion = state["credence_version"].text();
  sweep.status = static_cast<Status>(state["status"].among(statusNames));
  sweep.error = state["error"].text();
  sweep.note = state["note"].text();
  sweep.started = state["started_ms"].whole();
  sweep.specFile = state["spec_file"].text();
  sweep.specFingerprint = state["spec_fingerprint"].count();
  for (const Field& input : state["inputs"].entries())
    sweep.inputs[input["name"].text()] = input["copy"].text();
  sweep.placement = decodePlacement(state["executor"]);
  sweep.count = state["count"].count(mostTrials);
  sweep.done = state["done"].count(sweep.count);
  sweep.failed = state["failed"].count(sweep.count - sweep.done);
  for (const Field& trial : state["running"].entries()) sweep.running.push_back(trial.count(sweep.count - 1));
  sweep.seconds = state["seconds"].finite();
  sweep.secondsLeft = state["seconds_left"].finite();
}

}  // namespace

std::string_view toString(Status status) {
  return statusNames.at(static_cast<std::size_t>(status));
}

double SweepInfo::fraction() const {
  return count == 0 ? 0 : static_cast<double>(done + failed) / static_cast<double>(count);
}

bool isSweepFolder(const fs::path& folder) {
  return isFile(folder / files::state) && isFile(folder / files::spec) && isFile(folder / files::results);
}

SweepInfo readState(const fs::path& folder) {
  if (!isSweepFolder(folder)) {
    throw Error(fmt::format(
        "{} is not a sweep folder: {}", folder.string(),
        isFolder(folder) ? "it lacks state.json, spec.json or results.jsonl" : "there is no such folder"));
  }
  const fs::path file = folder / files::state;
  const Json document = parseValue(readText(file), file.string());
  const Field state{&document};
  std::uint64_t version = 0;
  try {
    if (state["format"].text() != formatName) state["format"].failExpecting(formatName);
    version = state["format_version"].count();
    if (version <= sweepFormatVersion) {
      SweepInfo sweep{.folder = folder};
      decode(state, sweep);
      return sweep;
    }
  } catch (const KeyError& error) {
    throw Error(fmt::format("{} is damaged or not Credence's: {}", file.string(), error.what()));
  }
  throw Error(newerFormat(file.string(), version, sweepFormatVersion));
}

SweepInfo readSweep(const fs::path& folder) {
  // The lock comes first: a writer records its last status before it lets go.
  const bool wasHeld = FolderLock::isHeld(folder);
  SweepInfo sweep = readState(folder);
  if (wasHeld || (sweep.status == Status::Running && FolderLock::isHeld(folder))) {
    sweep.status = Status::Running;
    sweep.error.clear();
    return sweep;
  }
  if (sweep.status == Status::Running) sweep = readState(folder);
  if (sweep.status == Status::Running) {
    sweep.status = hasOpenArrays(folder) ? Status::Detached : Status::Interrupted;
  }
  sweep.secondsLeft = -1;
  return sweep;
}

void writeState(const SweepInfo& sweep) {
  Json inputs = Json::array();
  for (const auto& [name, copy] : sweep.inputs) inputs.push_back({{"name", name}, {"copy", copy}});
  const Json state{{"format", formatName},
                   {"format_version", sweepFormatVersion},
                   {"credence_version", sweep.credenceVersion},
                   {"status", toString(sweep.status)},
                   {"error", sweep.error},
                   {"note", sweep.note},
                   {"started_ms", sweep.started},
                   {"spec_file", sweep.specFile.string()},
                   {"spec_fingerprint", sweep.specFingerprint},
                   {"inputs", std::move(inputs)},
                   {"executor", encode(sweep.placement)},
                   {"count", sweep.count},
                   {"done", sweep.done},
                   {"failed", sweep.failed},
                   {"running", sweep.running},
                   {"seconds", sweep.seconds},
                   {"seconds_left", sweep.secondsLeft}};
  replaceFile(sweep.folder / files::state, formats::dumpJson(state, 2) + "\n");
}

Spec readSpecOf(const SweepInfo& sweep) {
  const fs::path file = sweep.folder / files::spec;
  Spec spec = Spec::parse(readSpecText(file), file.string());
  if (spec.fingerprint() != sweep.specFingerprint || spec.count() != sweep.count) {
    throw Error(fmt::format(
        "{} has been edited, so its trials are no longer those of the results; undo the edit, or run it as a "
        "new sweep",
        file.string()));
  }
  spec.follow(suggestionsIn(sweep.folder));
  return spec;
}

fs::path trialFolder(const fs::path& folder, std::string_view id) {
  return folder / files::trials / id;
}

}  // namespace credence::sweep
