#include "core/sweep/spec/spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform/file.h"
#include "core/base/text/decoding.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/json/scanner.h"
#include "core/sweep/spec/coordinates.h"
#include "core/sweep/spec/fresh_config.h"

namespace credence::sweep {
namespace {

using namespace std::string_view_literals;

constexpr std::array specKeys{"run"sv,
                              "space"sv,
                              "num_samples"sv,
                              "points_to_evaluate"sv,
                              "seed"sv,
                              "max_concurrent"sv,
                              "constant_grid_search"sv,
                              "description"sv,
                              "objective"sv,
                              "search"sv,
                              "pruning"sv,
                              "time_budget"sv,
                              "patience"sv};
constexpr std::array modelKeys{"model"sv,      "data"sv,       "include_paths"sv,
                               "quantities"sv, "keep_draws"sv, "time_limit"sv,
                               "calibrate"sv,  "formula"sv,    "family"sv};
constexpr std::array calibrationKeys{"fit"sv, "observed"sv};
constexpr std::array commandKeys{"command"sv, "time_limit"sv};

constexpr std::uintmax_t largestSpec = std::uintmax_t{64} << 20U;
constexpr double longestTimeLimit = 1e9;

KeepDraws readKeepDraws(const Field& field) {
  KeepDraws keep;
  if (field.value->is_boolean()) {
    keep.rule = field.truth() ? KeepDraws::Rule::All : KeepDraws::Rule::None;
  } else if (field.value->is_array()) {
    for (const Field& trial : field.entries()) keep.trials.insert(trial.count());
  } else {
    keep.rule = static_cast<KeepDraws::Rule>(field.among(KeepDraws::names));
  }
  return keep;
}

Runnable readCommandRun(const Field& field) {
  if (field["model"]) field.fail("give a model or a command, not both");
  field.allowOnly(commandKeys);
  const Field command = field["command"];
  if (!command.value->is_array() || command.value->empty()) {
    command.failExpecting(R"(a list of the program and its arguments, as in ["python3", "train.py"])");
  }
  Runnable run;
  for (const Field& word : command.entries()) {
    run.command.push_back(word.value->is_number() ? toPlainText(*word.value) : word.text());
  }
  return run;
}

Runnable readModelRun(const Field& field) {
  std::vector<std::string_view> keys(modelKeys.begin(), modelKeys.end());
  keys.push_back("command");
  field.allowOnly(keys);
  Runnable run;
  if (const Field model = field["model"]) run.model = model.text();
  if (const Field data = field["data"]) run.data = data.texts();
  if (const Field folders = field["include_paths"]) run.includePaths = folders.texts();
  if (const Field quantities = field["quantities"]) run.quantities = quantities.texts();
  if (const Field keep = field["keep_draws"]) run.keepDraws = readKeepDraws(keep);
  if (const Field calibrate = field["calibrate"]) {
    calibrate.allowOnly(calibrationKeys);
    if (field["keep_draws"]) field["keep_draws"].fail("a calibration keeps no draws");
    Calibration& calibration = run.calibration.emplace();
    if (const Field fit = calibrate["fit"]) calibration.fit = fit.text();
    if (const Field observed = calibrate["observed"]) calibration.observed = observed.texts();
  }
  return run;
}

Runnable readRunnable(const Field& field) {
  Runnable run = field["command"] ? readCommandRun(field) : readModelRun(field);
  if (const Field limit = field["time_limit"]) {
    if (limit.finite() <= 0) limit.failExpecting("a positive number of seconds");
    run.timeLimit = std::min(limit.finite(), longestTimeLimit);
  }
  return run;
}

void readFormula(const Field& run, Part& part) {
  if (!run["formula"] && part.nodesAt("formula").empty()) {
    if (run["family"]) run["family"].fail("it belongs with a formula, and there is none");
    return;
  }
  if (!part.nodesAt("model").empty()) run.fail("with a formula, the space cannot pick the model");
  if (run["model"] && run["family"]) run["family"].fail("the model gives the family; leave out one of them");
  if (const std::vector<const Node*> data = part.nodesAt("data"); !data.empty())
    throw KeyError(data.front()->place, "a formula takes all its data from the table");
  if (run["calibrate"]) run["calibrate"].fail("it needs a program; write one with `formula`");
  if (part.run->data.size() != 1) run["data"].failExpecting("the one table that the formula reads");
  FormulaModel& model = part.run->formula.emplace();
  if (const Field formula = run["formula"]) model.formulas = formula.texts();
  if (const Field family = run["family"]) model.family = family.text();
}

/// A description changes no trial, so it may be edited without changing ids or barring a resume.
Json withoutNotes(Json document) {
  if (document.is_object()) document.erase("description");
  if (document.is_array()) {
    for (Json& spec : document) spec = withoutNotes(std::move(spec));
  }
  return document;
}

/// True only if its exact text is too long for a tag. That is far quicker to see than the text is to make: a
/// short one between these bounds is a whole number of 1e-11.
bool hasManyDigits(double number) {
  const double size = std::abs(number);
  return size >= 0.001 && size < 1000 && std::rint(size * 1e11) / 1e11 != size;
}

void appendTagValue(std::string& tag, const Json& value) {
  constexpr std::size_t longestExact = 12;
  std::array<char, 32> text{};
  if (value.is_number_integer()) {
    const char* end = std::to_chars(text.begin(), text.end(), value.get<std::int64_t>()).ptr;
    tag.append(text.data(), static_cast<std::size_t>(end - text.data()));
    return;
  }
  if (!value.is_number()) {
    tag += printable(toPlainText(value), 40);
    return;
  }
  // A value that someone typed stays exact, and one that was drawn is rounded.
  const auto number = value.get<double>();
  const std::size_t before = tag.size();
  if (!hasManyDigits(number)) {
    appendExact(tag, number);
    if (tag.size() - before <= longestExact) return;
    tag.resize(before);
  }
  const char* end = std::to_chars(text.begin(), text.end(), number, std::chars_format::general, 6).ptr;
  tag.append(text.data(), static_cast<std::size_t>(end - text.data()));
}

/// One of the trials with which a guided search begins, after its presets.
Json openingConfig(const Spec& spec, std::uint64_t index) {
  std::vector<Json> earlier;
  const auto isRepeat = [&earlier](const Json& config) {
    return std::ranges::any_of(earlier, [&config](const Json& other) { return isSame(config, other); });
  };
  for (std::uint64_t trial = 0; trial <= index; ++trial) {
    earlier.push_back(trial < spec.parts().front().starts.back()
                          ? *spec.variant(trial).config
                          : freshConfig(spec, trial, isRepeat).value_or(spec.evenConfig(trial)));
  }
  return earlier.back();
}

}  // namespace

std::vector<const Node*> Part::nodesAt(std::string_view path) const {
  std::vector<const Node*> all;
  for (const Sample& sample : samples) {
    const std::vector<const Node*> found = sweep::nodesAt(*sample.space, path);
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

std::string Variant::tag() const {
  constexpr std::size_t usualEntry = 24;
  std::string text;
  text.reserve(usualEntry * sample->shownPaths.size());
  text += std::to_string(index);
  char separator = '_';
  const auto add = [&](const std::string& path, const Json& leaf) {
    text.push_back(std::exchange(separator, ','));
    text.append(path).push_back('=');
    appendTagValue(text, leaf);
  };
  for (const std::string& path : sample->shownPaths) {
    const Json* value = path.empty() ? config.get() : findPath(*config, path);
    if (value == nullptr) continue;
    value->is_object() ? forEachLeaf(*value, path, 0, std::ref(add)) : add(path, *value);
  }
  return text;
}

std::uint64_t Variant::seed() const {
  return mix(~part->key, index - part->starts.front()) >> 33U;
}

Spec::Spec(const Json& document) {
  const Field whole{&document};
  if (!document.is_array()) {
    addPart(whole);
  } else {
    for (const Field& spec : whole.entries()) addPart(spec);
    if (parts_.empty()) whole.failExpecting("at least one spec");
  }
  for (const Part& part : parts_) {
    if (!part.run) continue;
    if (part.run->calibration && parts_.size() > 1)
      throw KeyError(joinPath(part.place, "run/calibrate"), "a calibration cannot be one of a list of specs");
    for (const std::uint64_t trial : part.run->keepDraws.trials) {
      if (trial >= part.starts.front() && trial < part.end) continue;
      throw KeyError(joinPath(part.place, "run/keep_draws"),
                     fmt::format("this spec has no trial {}; its {} trials are numbered from {}", trial,
                                 part.end - part.starts.front(), part.starts.front()));
    }
  }
  fingerprint_ = hashText(spell(withoutNotes(document))) >> 12U;
  prefix_ = fmt::format("{:05x}", fingerprint_ >> 32U);
}

void Spec::addPart(const Field& spec) {
  spec.allowOnly(specKeys);
  Part part{.place = spec.path, .end = parts_.empty() ? 0 : parts_.back().end};
  if (const Field run = spec["run"]) part.run = readRunnable(run);
  if (const Field holds = spec["constant_grid_search"]) part.holdsDraws = holds.truth();
  part.key = mix(spec["seed"] ? spec["seed"].count() : 0, parts_.size());
  if (const std::uint64_t cap = spec["max_concurrent"] ? spec["max_concurrent"].count() : 0) {
    maxConcurrent_ = maxConcurrent_ == 0 ? cap : std::min(cap, maxConcurrent_);
  }
  const auto add = [&](Sample sample, std::uint64_t repeats) {
    if (repeats > (mostTrials - part.end) / sample.space->points) {
      spec["num_samples"].fail("the sweep has more than 2^53 trials");
    }
    part.starts.push_back(part.end);
    part.end += repeats * sample.space->points;
    part.samples.push_back(std::move(sample));
  };
  const NodePtr space = parseSpace(spec["space"], warnings_);
  if (const Field presets = spec["points_to_evaluate"]) {
    for (const Field& preset : presets.entries()) add(presetSample(space, preset, warnings_), 1);
  }
  const std::uint64_t samples = spec["num_samples"] ? spec["num_samples"].count() : 1;
  add(plainSample(space), samples - std::min<std::uint64_t>(samples, part.samples.size()));
  if (part.run && part.run->command.empty()) readFormula(spec["run"], part);
  parts_.push_back(std::move(part));
  search_ = readSearchPlan(spec);
  if (search_.method != SearchPlan::Method::Random) coordinates_ = std::make_shared<Coordinates>(space);
  if (search_.isGuided() && std::ranges::all_of(coordinates_->axes(), [](const Coordinates::Axis& axis) {
        return axis.node->kind == Node::Kind::Grid;
      }))
    warnings_.emplace_back("search: the space has no domain or choice, so there is nothing for it to choose");
}

Spec Spec::parse(std::string_view text, std::string_view origin) {
  try {
    return Spec(parseValue(text, origin));
  } catch (const KeyError& error) {
    throw KeyError(error.path(), error.problem(), origin);
  }
}

const Part& Spec::partOf(std::uint64_t index) const {
  CREDENCE_ASSERT(index < count());
  return *std::ranges::upper_bound(parts_, index, {}, &Part::end);
}

Variant Spec::variant(std::uint64_t index) const {
  const Part& part = partOf(index);
  const auto start = std::ranges::upper_bound(part.starts, index) - 1;
  const auto position = static_cast<std::size_t>(start - part.starts.begin());
  const Sample& sample = part.samples[position];
  if (index >= firstGuided()) {
    std::shared_ptr<const Json> chosen = suggestions_ ? suggestions_(index) : nullptr;
    return {index, chosen ? chosen : std::make_shared<const Json>(Json::object()), &part, &sample,
            chosen != nullptr};
  }
  if (coordinates_ && index >= part.starts.back()) {
    Json config = search_.isGuided() ? openingConfig(*this, index) : evenConfig(index);
    return {index, std::make_shared<const Json>(std::move(config)), &part, &sample};
  }
  const std::uint64_t points = sample.space->points;
  const std::uint64_t offset = index - *start;
  const std::uint64_t draw = part.holdsDraws ? position + offset / points : index - part.starts.front();
  return {index, std::make_shared<const Json>(resolve(*sample.space, offset % points, mix(part.key, draw))),
          &part, &sample};
}

std::uint64_t Spec::firstGuided() const {
  return search_.isGuided() ? std::min(count(), parts_.front().starts.back() + SearchPlan::firstTrials)
                            : count();
}

Json Spec::evenConfig(std::uint64_t index) const {
  const Part& part = parts_.front();
  const std::uint64_t points = part.samples.back().space->points;
  const std::uint64_t offset = index - part.starts.back();
  // Each point of the grid has a sequence of its own, since every nth point of one is not even.
  const std::uint64_t key = mix(part.key, part.holdsDraws ? 0 : offset % points);
  return coordinates_->configAt(coordinates_->sobolPoint(offset / points, key), offset % points);
}

std::string Spec::id(std::uint64_t index) const {
  constexpr std::size_t leastDigits = 5;
  const std::string number = std::to_string(index);
  std::string text = prefix_ + '_';
  text.append(leastDigits - std::min(leastDigits, number.size()), '0').append(number);
  return text;
}

std::uint64_t Spec::indexOf(std::string_view id) const {
  const std::string_view number = id.starts_with(prefix_ + "_") ? id.substr(prefix_.size() + 1) : id;
  const std::int64_t index = parseInteger(number).value_or(-1);
  if (index < 0 || static_cast<std::uint64_t>(index) >= count()) {
    throw Error(fmt::format("the sweep has no trial \"{}\"; its {} trials are numbered from 0", printable(id),
                            count()));
  }
  return static_cast<std::uint64_t>(index);
}

std::string readSpecText(const std::filesystem::path& file) {
  if (isFile(file) && std::filesystem::file_size(file) > largestSpec) {
    throw Error(fmt::format("{} is larger than {} MiB, the limit for a spec; put large values in a data file",
                            file.string(), largestSpec >> 20U));
  }
  return readText(file);
}

bool isSpecFile(const std::filesystem::path& file) {
  using formats::JsonScanner;
  if (!isFile(file) || toLowerAscii(file.extension().string()) != ".json") return false;
  if (file.stem().extension() == ".sweep") return true;
  try {
    std::string start(4096, '\0');
    start.resize(platform::File(file, platform::File::Mode::Read).readSome(start));
    const std::string text = decodeText(std::move(start), "");
    JsonScanner scanner(text, "");
    if (scanner.peek() == JsonScanner::Kind::Array && !scanner.enter()) return false;
    if (scanner.peek() != JsonScanner::Kind::Object) return false;
    for (bool more = scanner.enter(); more; more = scanner.next()) {
      const std::string key = scanner.readKey();
      if ((key == "space" || key == "run") && scanner.peek() == JsonScanner::Kind::Object) return true;
      if (std::ranges::find(specKeys, key) == specKeys.end()) return false;
      scanner.skipValue();
    }
  } catch (const Error&) {
    // Whatever page opens the file instead says what is wrong with it.
  }
  return false;
}

}  // namespace credence::sweep
