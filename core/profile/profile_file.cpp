#include "core/profile/profile_file.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform/file.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/json/document.h"
#include "core/formats/tables/csv/csv_text.h"

namespace credence::profile {
namespace {

using formats::csvText;
using formats::Json;

constexpr std::string_view formatName = "credence-profile";
/// Version 2 adds the devices.
constexpr std::size_t formatVersion = 2;
constexpr std::size_t maxRows = 20000;

void addTiming(Json& row, const Timing& timing, Task task) {
  const std::string name(nameOf(task));
  row[name + "_seconds"] = timing.least;
  row[name + "_median_seconds"] = timing.median;
  row[name + "_max_seconds"] = timing.most;
  for (const StageTime& stage : timing.stages) {
    row[name + "_stages"].push_back({{"stage", stage.name},
                                     {"depth", stage.depth},
                                     {"calls", stage.calls},
                                     {"own_seconds", stage.ownSeconds},
                                     {"cumulative_seconds", stage.cumulativeSeconds}});
  }
}

/// An object of the file, and its place for messages.
struct Members {
  const Json& object;
  std::string place;

  [[noreturn]] void refuse(const std::string& key, std::string_view wanted) const {
    const auto found = object.find(key);
    throw Error(fmt::format("{}: \"{}\" is {}, but must be {}", place, key,
                            found == object.end() ? "missing" : printable(formats::dumpJson(*found)),
                            wanted));
  }

  [[nodiscard]] std::string text(const std::string& key) const {
    if (!object.contains(key) || !object[key].is_string()) refuse(key, "text");
    return printable(object[key].get<std::string>(), 100000);
  }

  [[nodiscard]] double seconds(const std::string& key) const {
    const double number = object.contains(key) && object[key].is_number() ? object[key].get<double>() : -1;
    if (!(number >= 0 && number < 1e12)) refuse(key, "a number of seconds");
    return number;
  }

  [[nodiscard]] std::size_t count(const std::string& key, double least, double most = 0x1p53) const {
    const double number = object.contains(key) && object[key].is_number() ? object[key].get<double>() : -1;
    if (!(number >= least && number <= most && number == std::floor(number)))
      refuse(key, fmt::format("a whole number from {} to {}", least, formatExact(most)));
    return static_cast<std::size_t>(number);
  }

  [[nodiscard]] std::vector<Members> list(const std::string& key) const {
    if (!object.contains(key) || !object[key].is_array() || object[key].size() > maxRows)
      refuse(key, fmt::format("a list of at most {}", maxRows));
    std::vector<Members> items;
    for (const Json& item : object[key])
      items.push_back({item, fmt::format("{}: item {} of \"{}\"", place, items.size() + 1, key)});
    return items;
  }
};

Timing timingOf(const Members& row, Task task) {
  const std::string name(nameOf(task));
  Timing timing{row.seconds(name + "_seconds"), row.seconds(name + "_median_seconds"),
                row.seconds(name + "_max_seconds")};
  if (!row.object.contains(name + "_stages")) return timing;
  for (const Members& stage : row.list(name + "_stages")) {
    const std::size_t deepest =
        timing.stages.empty() ? 0 : std::min<std::size_t>(timing.stages.back().depth + 1, 50);
    timing.stages.push_back({stage.text("stage"), stage.count("depth", 0, static_cast<double>(deepest)),
                             stage.count("calls", 0), stage.seconds("own_seconds"),
                             stage.seconds("cumulative_seconds")});
  }
  return timing;
}

}  // namespace

Json jsonMembersOf(const Computer& machine) {
  return {{"cpu", machine.cpu},
          {"instruction_set", machine.instructionSet},
          {"credence_version", machine.version},
          {"date", machine.date}};
}

std::string toJson(const DistributionProfile& profile, const DistributionProfile* baseline) {
  Json document{{"format", formatName}, {"version", formatVersion}};
  document.update(jsonMembersOf(profile.machine));
  document.update({{"tool", toolNames.at(static_cast<std::size_t>(profile.tool))},
                   {"repeat", profile.repeat},
                   {"threads", profile.threads},
                   {"device", profile.device},
                   {"device_description", profile.deviceDescription}});
  if (baseline != nullptr) {
    const auto [cells, ratio] = compare(profile, *baseline);
    document["comparison"] = {{"cells", cells}, {"speed_up", cells == 0 ? Json() : Json(ratio)}};
  }
  Json& rows = document["rows"] = Json::array();
  for (const Row& row : profile.rows) {
    rows.push_back({{"distribution", row.distribution},
                    {"parameters", row.parameters},
                    {"batch_size", row.batchSize},
                    {"values", row.values},
                    {"log_prob_device", row.device}});
    for (const Task task : tasks) addTiming(rows.back(), row.of(task), task);
  }
  return formats::dumpJson(document, 2) + '\n';
}

std::string toCsv(const DistributionProfile& profile) {
  std::string text =
      "distribution,parameters,batch_size,values,task,seconds,median_seconds,max_seconds,stage,calls,own_"
      "seconds,cumulative_seconds,threads,cpu,instruction_set,device\n";
  for (const Row& row : profile.rows) {
    for (const Task task : tasks) {
      const Timing& timing = row.of(task);
      const std::string machine = fmt::format("{},{},{},{}", profile.threads, csvText(profile.machine.cpu),
                                              csvText(profile.machine.instructionSet),
                                              csvText(task == Task::LogProb ? row.device : device::cpu));
      const std::string cell = fmt::format("{},{},{},{},{}", csvText(row.distribution),
                                           csvText(row.parameters), row.batchSize, row.values, nameOf(task));
      text += fmt::format("{},{},{},{},,,,,{}\n", cell, timing.least, timing.median, timing.most, machine);
      std::vector<std::string_view> path;
      for (const StageTime& stage : timing.stages) {
        path.resize(stage.depth);
        path.push_back(stage.name);
        text += fmt::format("{},,,,{},{},{},{},{}\n", cell, csvText(fmt::to_string(fmt::join(path, "/"))),
                            stage.calls, stage.ownSeconds, stage.cumulativeSeconds, machine);
      }
    }
  }
  return text;
}

bool namesCsv(const std::filesystem::path& path) {
  return toLowerAscii(path.extension().string()) == ".csv";
}

std::string formatProfile(const DistributionProfile& profile, const std::filesystem::path& name) {
  return namesCsv(name) ? toCsv(profile) : toJson(profile);
}

DistributionProfile parseProfile(std::string_view text, std::string_view origin) {
  if (text.starts_with("distribution,"))
    throw Error(fmt::format("{} is a profile exported as CSV; only one saved as JSON can be opened", origin));
  const Json document = formats::parseJson(text, origin);
  const Members top{document, std::string(origin)};
  if (!document.contains("format") || document["format"] != formatName)
    throw Error(fmt::format("{} is not a saved profile of distributions", origin));
  const std::size_t version = top.count("version", 1);
  if (version > formatVersion) throw Error(newerFormat(origin, version, formatVersion));
  const auto* tool = std::ranges::find(toolNames, top.text("tool"));
  if (tool == toolNames.end()) top.refuse("tool", "timeit or breakdown");

  DistributionProfile profile{
      {top.text("cpu"), top.text("instruction_set"), top.text("credence_version"), top.text("date")},
      static_cast<Tool>(tool - toolNames.begin()),
      top.count("repeat", 1),
      top.count("threads", 1)};
  if (version > 1) {
    profile.device = top.text("device");
    profile.deviceDescription = top.text("device_description");
  }
  std::set<std::pair<std::string, std::size_t>> seen;
  for (const Members& row : top.list("rows")) {
    profile.rows.push_back({row.text("distribution"),
                            row.text("parameters"),
                            row.count("batch_size", 1),
                            row.count("values", 1),
                            {timingOf(row, Task::Sample), timingOf(row, Task::LogProb)},
                            version > 1 ? row.text("log_prob_device") : device::cpu});
    if (!seen.emplace(profile.rows.back().distribution, profile.rows.back().batchSize).second)
      throw Error(row.place + " repeats the distribution and batch size of an earlier one");
  }
  if (profile.rows.empty()) top.refuse("rows", "a list of at least one");
  return profile;
}

DistributionProfile readProfile(const std::filesystem::path& path) {
  return parseProfile(readText(path), path.string());
}

bool isProfileFile(const std::filesystem::path& path) {
  if (!isFile(path)) return false;
  try {
    std::string head(2048, '\0');
    head.resize(platform::File(path, platform::File::Mode::Read).readSome(head));
    // Without its zero bytes, ASCII in UTF-16 or UTF-32 is ASCII.
    std::erase(head, '\0');
    return head.find(formats::dumpJson(formatName)) != std::string::npos;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace credence::profile
