#include "core/sweep/trials/command_trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/base/platform/file.h"
#include "core/base/platform/process.h"
#include "core/base/platform/process_tree.h"
#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/base/timing.h"
#include "core/sweep/folder/sweep_info.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;
using platform::Exit;
using platform::Process;

constexpr std::uint64_t largestLog = std::uint64_t{64} << 20U;
constexpr std::size_t longestReport = std::size_t{1} << 20U;
constexpr std::size_t mostMetrics = 10'000;
/// A record holds the metrics two levels down, and must still be readable.
constexpr std::size_t deepestReport = 32;
constexpr milliseconds endingGrace{2000};
/// For output that is on its way through another process, such as tee.
constexpr milliseconds outputGrace{200};
/// A signal to the whole job reaches the command and its worker in either order.
constexpr milliseconds signalGrace{500};

/// `word` with each innermost `{...}` for which `replace` returns a text replaced by it.
template <class Replace>
std::string replaceBraces(std::string_view word, const Replace& replace) {
  std::string result;
  for (std::size_t close = word.find('}'); close != std::string_view::npos; close = word.find('}')) {
    const std::size_t open = word.rfind('{', close);
    std::optional<std::string> text;
    if (open != std::string_view::npos && open + 1 < close)
      text = replace(word.substr(open + 1, close - open - 1));
    result.append(word.substr(0, text ? open : close + 1)).append(text.value_or(""));
    word.remove_prefix(close + 1);
  }
  return result.append(word);
}

bool looksLikePath(std::string_view text) {
  const auto belongs = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '/' || c == '-';
  };
  return std::isalpha(static_cast<unsigned char>(text.front())) != 0 && std::ranges::all_of(text, belongs);
}

std::size_t depthOf(const Json& value) {
  if (!value.is_structured()) return 1;
  std::size_t depth = 0;
  for (const Json& entry : value) depth = std::max(depth, depthOf(entry));
  return depth + 1;
}

std::optional<Json> parseReport(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t\r");
  if (start == std::string_view::npos || line[start] != '{') return std::nullopt;
  try {
    Json report = formats::parseJson(repairUtf8(line), "");
    if (depthOf(report) <= deepestReport) return report;
  } catch (const Error&) {
    // It is ordinary output.
  }
  return std::nullopt;
}

/// A null says that nothing was measured this time, so the earlier value stays.
void takeIn(Json& known, const Json& reported) {
  if (known.is_object() && reported.is_object()) {
    Json earlier = std::exchange(known, Json::object());
    for (const auto& [key, value] : reported.items()) takeIn(known[key] = std::move(earlier[key]), value);
  } else if (!reported.is_null()) {
    known = reported;
  }
}

/// A file that appears with its first byte, and stops growing at largestLog.
class Log {
public:
  explicit Log(fs::path path) : path_(std::move(path)) {}

  void append(std::string_view bytes) {
    if (size_ > largestLog) return;
    if (!file_) file_.emplace(path_, platform::File::Mode::Create);
    if (size_ + bytes.size() > largestLog) {
      write(fmt::format("\n[only the first {} MiB are kept]\n", largestLog >> 20U));
      size_ = largestLog + 1;
    } else {
      write(bytes);
    }
  }

private:
  void write(std::string_view bytes) {
    file_->writeAt(size_, std::as_bytes(std::span(bytes)));
    size_ += bytes.size();
  }

  fs::path path_;
  std::optional<platform::File> file_;
  std::uint64_t size_ = 0;
};

/// Takes what a command writes.
class Listener {
public:
  Listener(const fs::path& folder, Pruner* pruner, Json& metrics)
      : output_(folder / files::output),
        errors_(folder / files::errors),
        reports_(folder / files::reports),
        pruner_(pruner),
        metrics_(metrics) {}

  void operator()(Process::Stream stream, std::string_view bytes) {
    if (stream == Process::Stream::Errors) {
      errors_.append(bytes);
      lastErrors_ += bytes;
      lastErrors_.erase(0, lastErrors_.size() - std::min<std::size_t>(lastErrors_.size(), 4096));
      return;
    }
    output_.append(bytes);
    // A progress bar ends its lines with a carriage return.
    for (std::size_t end = 0; (end = bytes.find_first_of("\r\n")) != std::string_view::npos;) {
      extendLine(bytes.substr(0, end));
      endLine();
      bytes.remove_prefix(end + 1);
    }
    extendLine(bytes);
  }

  void endLine() {
    const std::optional<Json> report = line_.size() <= longestReport ? parseReport(line_) : std::nullopt;
    line_.clear();
    // What it reports until the signal arrives is a matter of timing, and does not count.
    if (!report || isPruned_) return;
    reports_.append(formats::dumpJson(*report) + "\n");
    for (const auto& [key, value] : report->items()) {
      if (metrics_.size() < mostMetrics || metrics_.contains(key)) takeIn(metrics_[key], value);
    }
    isPruned_ = pruner_ != nullptr && !pruner_->allows(*report, metrics_);
  }

  [[nodiscard]] bool isPruned() const { return isPruned_; }
  [[nodiscard]] std::string lastError() const { return lastLineOf(lastErrors_); }

private:
  void extendLine(std::string_view bytes) {
    if (line_.size() <= longestReport) line_ += bytes;
  }

  Log output_;
  Log errors_;
  Log reports_;
  Pruner* pruner_;
  bool isPruned_ = false;
  Json& metrics_;
  std::string line_;
  std::string lastErrors_;
};

/// Empty after a stop, or after pruning.
std::optional<Exit> follow(Process& process, Listener& listener, const std::stop_token& stop) {
  const auto listen = [&](milliseconds longest) {
    process.await(longest);
    process.read(std::ref(listener));
  };
  while (!process.exit() && !stop.stop_requested() && !listener.isPruned()) listen(milliseconds(20));
  const std::optional<Exit> exit = process.exit();
  for (const Clock::time_point deadline = Clock::now() + outputGrace;
       exit && process.isWriting() && Clock::now() < deadline;) {
    listen(milliseconds(20));
  }
  platform::endDescendants(endingGrace, [&listen] { listen(milliseconds(5)); });
  for (const Clock::time_point deadline = Clock::now() + outputGrace;
       process.read(std::ref(listener)) && Clock::now() < deadline;) {
  }
  listener.endLine();
  return exit;
}

}  // namespace

void checkCommand(const Part& part, const fs::path* directory, std::vector<std::string>& warnings) {
  const std::vector<std::string>& command = part.run->command;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string place = joinPath(part.place, fmt::format("run/command/{}", i));
    bool varies = false;
    replaceBraces(command[i], [&](std::string_view path) -> std::optional<std::string> {
      const bool isKnown = !part.nodesAt(path).empty();
      varies = varies || isKnown;
      if (isKnown || !looksLikePath(path) ||
          command[i].find(fmt::format("${{{}}}", path)) != std::string::npos) {
        return std::nullopt;
      }
      // In a line of a script, braces may well mean something else.
      const std::string problem = fmt::format("{{{}}} names nothing in the space", printable(path));
      if (command[i].find_first_of(" \n") == std::string::npos) throw KeyError(place, problem);
      warnings.push_back(fmt::format("{}: {}, so it stays as it is", place, problem));
      return std::nullopt;
    });
    if (i > 0 || varies || directory == nullptr || !platform::findProgram(command[0], *directory).empty())
      continue;
    std::string hint;
    if (command[0].find(' ') != std::string::npos) hint = "; no shell is used, so list each argument apart";
    if (isFile(*directory / command[0]))
      hint = "; for a file beside the spec, make it executable and write ./NAME";
    throw KeyError(place, fmt::format("cannot find the program \"{}\"{}", printable(command[0], 200), hint));
  }
}

std::vector<std::string> commandOf(const Variant& variant) {
  const auto valueAt = [&variant](std::string_view path) -> std::optional<std::string> {
    const Json* value = findPath(*variant.config, path);
    if (value == nullptr && variant.part->nodesAt(path).empty()) return std::nullopt;
    if (value == nullptr) {
      throw Error(fmt::format("the command needs {{{}}}, which this trial lacks", printable(path)));
    }
    std::string text = toPlainText(*value);
    if (text.find('\0') == std::string::npos) return text;
    throw Error(fmt::format("{{{}}} holds a null character, which no argument can", printable(path)));
  };
  std::vector<std::string> words;
  for (const std::string& word : variant.part->run->command) words.push_back(replaceBraces(word, valueAt));
  return words;
}

TrialStatus runCommandTrial(const Variant& variant, const fs::path& directory, const fs::path& folder,
                            const std::stop_token& stop, Pruner* pruner, Json& metrics) {
  const bool isRepeated = isFolder(folder);
  createFolder(folder);
  const std::optional<FolderLock> lock =
      FolderLock::staysHeld(folder) ? std::nullopt : FolderLock::tryAcquire(folder);
  if (!lock) throw Error(fmt::format("{} is being written by another process", folder.string()));
  // What the command itself saved stays, so that it can go on from its own checkpoint.
  for (const std::string_view name : {files::output, files::errors, files::reports}) {
    if (isRepeated) removePath(folder / name);
  }
  replaceFile(folder / files::config, spell(*variant.config) + "\n");

  Listener listener(folder, pruner, metrics);
  Process process({.words = commandOf(variant),
                   .directory = directory,
                   .environment = {"CREDENCE_TRIAL_CONFIG=" + (folder / files::config).string(),
                                   "CREDENCE_TRIAL_DIR=" + folder.string(),
                                   "CREDENCE_TRIAL_ID=" + folder.filename().string(),
                                   "CREDENCE_TRIAL_SEED=" + std::to_string(variant.seed()),
                                   "PWD=" + directory.string(), "PYTHONUNBUFFERED=1"}});
  std::optional<Exit> exit;
  try {
    exit = follow(process, listener, stop);
  } catch (const std::exception&) {
    platform::endDescendants({}, [] { pause(milliseconds(5), {}); });
    throw;
  }
  if (listener.isPruned()) return TrialStatus::Pruned;
  if (exit && exit->succeeded()) return TrialStatus::Done;
  if (!exit || !pause(exit->wasEndedFromOutside() ? signalGrace : milliseconds(0), stop)) throw Cancelled();
  const std::string said = listener.lastError();
  throw Error(fmt::format("the command {}{}{}", exit->describe(), said.empty() ? "" : ": ", said));
}

std::vector<Json> readReports(const fs::path& folder) {
  std::vector<Json> reports;
  if (!isFile(folder / files::reports)) return reports;
  const std::string text = readBytes(folder / files::reports);
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    if (auto report = parseReport(std::string_view(text).substr(start, end - start))) {
      reports.push_back(std::move(*report));
    }
  }
  return reports;
}

}  // namespace credence::sweep
