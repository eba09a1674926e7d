#include "core/run/folder/run_record.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"

namespace credence::run {
namespace {

using formats::Json;

constexpr std::string_view formatName = "credence-run";
constexpr std::array<std::string_view, 5> statusNames{"running", "finished", "stopped", "failed",
                                                      "interrupted"};

std::span<const std::string_view> namesOf(Status /*tag*/) {
  return statusNames;
}

std::span<const std::string_view> namesOf(infer::AdaptationKind /*tag*/) {
  return infer::adaptationNames;
}

std::span<const std::string_view> namesOf(MethodKind /*tag*/) {
  return methodNames;
}

// Each record lists its keys once, for both reading and writing.

void visitFields(Settings& settings, auto field) {
  field("chains", settings.chains);
  field("warmup", settings.sampler.warmup);
  field("draws", settings.draws);
  field("thin", settings.thin);
  field("seed", settings.seed);
  field("adaptation", settings.sampler.adaptation);
  field("target_accept", settings.sampler.targetAcceptance);
  field("max_depth", settings.sampler.maxDepth);
  field("step_size", settings.sampler.stepSize);
  field("init_radius", settings.initRadius);
  field("keep_warmup", settings.keepWarmup);
  field("exclude", settings.exclude);
  field("observed", settings.observed);
  field("prior_only", settings.priorOnly);
  field("reparameterise", settings.sampler.reparameterise);
  field("method", settings.method);
  field("starts", settings.starts);
  field("jacobian", settings.jacobian);
  field("target_ess", settings.goal.ess);
  field("target_mcse", settings.goal.mcse);
  field("target_variables", settings.goal.variables);
  field("max_draws", settings.goal.mostDraws);
  field("device", settings.device);
}

void visitFields(ChainProgress& chain, auto field) {
  field("iterations", chain.iterations);
  field("draws", chain.draws);
  field("divergences", chain.divergences);
  field("at_max_depth", chain.atMaxDepth);
  field("gradients", chain.gradients);
  field("step_size", chain.stepSize);
}

void visitFields(Seconds& seconds, auto field) {
  field("prepare", seconds.prepare);
  field("warmup", seconds.warmup);
  field("sampling", seconds.sampling);
}

void visitFields(Progress& progress, auto field) {
  field("warmup_iterations", progress.warmupIterations);
  field("total_iterations", progress.totalIterations);
  field("seconds", progress.seconds);
  field("seconds_left", progress.secondsLeft);
  field("chains", progress.chains);
  field("reparameterised", progress.reparameterised);
  field("target_met", progress.isGoalMet);
}

void visitFields(RunInfo& run, auto field) {
  field("credence_version", run.credenceVersion);
  field("status", run.status);
  field("error", run.error);
  field("warnings", run.progress.warnings);
  field("input_warnings", run.inputWarnings);
  field("started_ms", run.started);
  field("program_file", run.programFile);
  field("data_files", run.dataFiles);
  field("devices", run.devices);
  field("settings", run.settings);
  field("progress", run.progress);
}

template <class Value>
concept Text = std::is_same_v<Value, std::string> || std::is_same_v<Value, std::filesystem::path>;

template <class Value>
Json encode(Value& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else if constexpr (Text<Value>) {
    return std::string(value);
  } else if constexpr (std::is_enum_v<Value>) {
    return std::string(namesOf(value)[static_cast<std::size_t>(value)]);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : Json();
  } else if constexpr (requires { value.emplace_back(); }) {
    Json list = Json::array();
    for (auto& element : value) list.push_back(encode(element));
    return list;
  } else {
    Json object = Json::object();
    visitFields(value, [&object](const char* key, auto& field) { object[key] = encode(field); });
    return object;
  }
}

void require(bool holds, std::string_view key, std::string_view expected) {
  if (!holds) throw Error(fmt::format("\"{}\" should be {}", key, expected));
}

template <class Value>
void decode(const Json& json, std::string_view key, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    require(json.is_boolean(), key, "true or false");
    json.get_to(value);
  } else if constexpr (std::is_integral_v<Value>) {
    require(json.is_number_unsigned() && std::in_range<Value>(json.get<std::uint64_t>()), key, "a count");
    json.get_to(value);
  } else if constexpr (std::is_floating_point_v<Value>) {
    require(json.is_number(), key, "a number");
    json.get_to(value);
  } else if constexpr (Text<Value>) {
    require(json.is_string(), key, "text");
    value = json.get<std::string>();
  } else if constexpr (std::is_enum_v<Value>) {
    const auto names = namesOf(value);
    const auto found = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    require(found != names.end(), key, fmt::format("a name such as \"{}\"", names.front()));
    value = static_cast<Value>(found - names.begin());
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) decode(json, key, value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    require(json.is_array(), key, "a list");
    for (const Json& element : json) decode(element, key, value.emplace_back());
  } else {
    require(json.is_object(), key, "an object");
    visitFields(value, [&json](const char* name, auto& field) {
      require(json.contains(name), name, "present");
      decode(json.at(name), name, field);
    });
  }
}

/// Gives an older record the values that were once the only ones.
void addLaterKeys(Json& json, int version) {
  json.emplace("input_warnings", Json::array());
  json["devices"] = Json::array({device::cpu});
  if (version < 3 && json["progress"].is_object())
    json["progress"].update({{"reparameterised", Json::array()}, {"target_met", nullptr}});
  Json& settings = json["settings"];
  if (!settings.is_object()) return;
  Settings earlier;
  earlier.sampler.reparameterise = false;
  const Json all = encode(earlier);
  // Each version added its keys at the end.
  const char* first = version < 2 ? "observed" : version < 3 ? "reparameterise" : "device";
  for (auto key = all.find(first); key != all.end(); ++key) settings[key.key()] = *key;
}

}  // namespace

std::string_view toString(Status status) {
  return statusNames.at(static_cast<std::size_t>(status));
}

RunInfo readRecord(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / files::info;
  if (!isFile(file)) {
    throw Error(fmt::format("{} is not a run folder: {}", folder.string(),
                            isFolder(folder) ? "it has no run.json" : "there is no such folder"));
  }
  RunInfo run{.folder = folder};
  int version = 0;
  try {
    Json json = formats::parseRunRecord(folder);
    require(json.contains("format") && json.at("format") == std::string(formatName), "format", formatName);
    require(json.contains("format_version"), "format_version", "present");
    decode(json.at("format_version"), "format_version", version);
    if (version <= runFormatVersion) {
      if (version < runFormatVersion) addLaterKeys(json, version);
      decode(json, "run", run);
      validate(run.settings);
      require(run.progress.chains.size() == run.settings.chains, "chains",
              "the same in settings and progress");
      return run;
    }
  } catch (const Error& error) {
    throw Error(fmt::format("{} is damaged or not Credence's: {}", file.string(), error.what()));
  }
  throw Error(newerFormat(file.string(), version, runFormatVersion));
}

void writeRecord(const RunInfo& run, Durability durability) {
  RunInfo fields = run;
  Json json{{"format", std::string(formatName)}, {"format_version", runFormatVersion}};
  json.update(encode(fields));
  replaceFile(run.folder / files::info, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n",
              durability);
}

}  // namespace credence::run
