#include "core/formats/traces/stan_csv/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formats/traces/columns/chain_files.h"
#include "core/formats/traces/stan_csv/chain_file.h"
#include "core/trace/approximation.h"
#include "core/trace/views.h"

namespace credence::formats::stan_csv {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t bytesToDetect = 2048;

bool isStanCsv(const fs::path& path) {
  return startsAsStanCsv(columns::startOfText(path, bytesToDetect));
}

/// What CmdStan and its interfaces leave beside the draws.
bool isSideFile(const fs::path& path) {
  return columns::endsInOneOf(path, {".json"}) ||
         (columns::endsInOneOf(path, {".csv"}) &&
          toLowerAscii(path.filename().string()).find("profile") != std::string::npos);
}

std::size_t countSetting(const ChainFile& file, std::string_view name, std::size_t otherwise = 0) {
  const auto value = parseInteger(file.setting(name));
  return value && *value >= 0 ? static_cast<std::size_t>(*value) : otherwise;
}

/// RStan calls its method otherwise, and has no such line in some versions.
std::string_view methodOf(const ChainFile& file) {
  const std::string_view method = file.setting("method");
  return method.empty() || method == "sampling" ? "sample" : method;
}

/// The rows that `iterations` leave after thinning.
std::size_t rowsSaved(const ChainFile& file, std::size_t iterations) {
  const std::size_t thin = std::max<std::size_t>(1, countSetting(file, "thin"));
  return (iterations + thin - 1) / thin;
}

std::size_t warmupIterations(const ChainFile& file) {
  return countSetting(file, "num_warmup", countSetting(file, "warmup"));
}

std::size_t warmupRows(const ChainFile& file) {
  // With save_iterations, the rows before the last are the optimiser's way there.
  if (methodOf(file) == "optimize") return std::max<std::size_t>(file.rows, 1) - 1;
  if (methodOf(file) != "sample") return 0;
  if (file.rowsBeforeAdaptationEnded) return *file.rowsBeforeAdaptationEnded;
  const std::string_view saves = file.setting("save_warmup");
  const bool isFixed =
      toLowerAscii(file.setting("algorithm")) == "fixed_param" || !file.hasColumn("stepsize__");
  if (isFixed || (saves != "1" && toLowerAscii(saves) != "true")) return 0;
  return std::min(file.rows, rowsSaved(file, warmupIterations(file)));
}

/// 0 if the file does not tell.
std::size_t plannedDraws(const ChainFile& file) {
  if (methodOf(file) != "sample") return 0;
  const std::size_t all = countSetting(file, "iter");
  return rowsSaved(file, countSetting(file, "num_samples", all - std::min(all, warmupIterations(file))));
}

/// `diagnostic_file` holds the unconstrained parameters, then their momenta and their gradients.
bool isDiagnosticFile(const ChainFile& file) {
  const auto first = std::ranges::find_if(file.names, [](const auto& name) { return !name.ends_with("__"); });
  const std::span names(first, file.names.end());
  const std::size_t third = names.size() / 3;
  return third > 0 && names.size() % 3 == 0 && names[third] == "p_" + names[0] &&
         names[2 * third] == "g_" + names[0];
}

/// With `save_single_paths`, Pathfinder writes NAME_path_1.csv and so on beside the draws that it takes from
/// them.
bool isSinglePath(const ChainFile& file) {
  const std::string name = file.path.stem().string();
  return methodOf(file) == "pathfinder" &&
         name.substr(0, name.find_last_not_of("0123456789_") + 1).ends_with("_path");
}

std::vector<ChainFile> readFiles(const Paths& paths) {
  std::vector<ChainFile> files(paths.size());
  parallelFor(paths.size(), {}, [&](std::size_t i, std::size_t) { files[i] = readChainFile(paths[i]); });
  for (const auto isByProduct : {isDiagnosticFile, isSinglePath}) {
    if (!std::ranges::all_of(files, isByProduct)) std::erase_if(files, isByProduct);
  }
  return files;
}

/// The first file that has its header, after checking the others against it.
const ChainFile& leaderOf(const std::vector<ChainFile>& files) {
  for (const ChainFile& file : files) {
    if (methodOf(file) != "diagnose" && methodOf(file) != "log_prob") continue;
    throw Error(fmt::format("{} is from CmdStan's {} method, which makes no draws", file.path.string(),
                            methodOf(file)));
  }
  const auto leader = std::ranges::find_if(files, [](const ChainFile& file) { return !file.names.empty(); });
  if (leader == files.end()) {
    throw Error(fmt::format("{} ends before its first draw", files.front().path.string()));
  }
  for (const ChainFile& file : files) {
    const char* difference = nullptr;
    if (file.names != leader->names) difference = "columns";
    if (file.setting("model") != leader->setting("model")) difference = "models";
    if (methodOf(file) != methodOf(*leader)) difference = "methods";
    if (difference == nullptr || file.names.empty()) continue;
    throw Error(fmt::format("{} and {} are not chains of one run: their {} differ. Open the files of one run",
                            leader->path.string(), file.path.string(), difference));
  }
  return *leader;
}

void describeRun(const ChainFile& leader, trace::Trace& opened) {
  for (const auto& [name, value] : leader.settings) {
    if (!value.empty() && name != "id" && name != "file" && name != "max_depth")
      opened.attributes[name] = value;
  }
  if (!leader.setting("max_depth").empty()) {
    opened.attributes.emplace(trace::maxDepthAttribute, leader.setting("max_depth"));
  }
  if (leader.setting("written_by").empty()) opened.attributes.emplace(trace::libraryAttribute, "stan");
  if (!leader.samplingWarnings.empty())
    opened.attributes.emplace(trace::samplingWarningsAttribute, join(leader.samplingWarnings, "\n"));
  const std::string_view method = methodOf(leader);
  if (method != "sample" && method != "generate_quantities")
    opened.attributes.emplace(trace::approximationAttribute, method);
  if (method == "optimize") {
    opened.warnings.emplace_back("this is an optimiser's estimate, not a sample from the posterior");
  } else if (method == "variational" || method == "pathfinder" || method == "laplace") {
    opened.warnings.push_back(fmt::format(
        "these draws are from an approximation ({}); R-hat and ESS say nothing about how good it is",
        method));
  }
}

void reportUnfinished(const ChainFile& file, std::size_t draws, std::vector<std::string>& warnings) {
  const std::string name = printable(file.path.filename().string(), 200);
  if (file.endsInsideRow)
    warnings.push_back(fmt::format("{} ends in the middle of a row, which is left out", name));
  if (draws < plannedDraws(file)) {
    warnings.push_back(
        fmt::format("{} is unfinished: it has {} of {} draws", name, draws, plannedDraws(file)));
  }
}

}  // namespace

Recognition detectTrace(const fs::path& path) {
  if (!isFolder(path)) return isStanCsv(path) ? Recognition::Certain : Recognition::No;
  return columns::recogniseFolder(path, isStanCsv, isSideFile);
}

Paths filesOf(const fs::path& path) {
  return isFolder(path) ? columns::filesIn(path, isStanCsv) : Paths{path};
}

trace::Trace openFiles(std::span<const fs::path> paths) {
  CREDENCE_ASSERT(!paths.empty());
  std::vector<ChainFile> files = readFiles(columns::inChainOrder({paths.begin(), paths.end()}));
  const ChainFile& leader = leaderOf(files);
  std::vector<columns::ElementName> names;
  for (const std::string& name : leader.names) names.push_back(columns::parseStanName(name));
  // Where it is all that a run of generate_quantities made, it has to serve as the posterior.
  const auto isLikelihood = [](const columns::ElementName& name) {
    return name.variable == trace::stanLikelihood;
  };
  const auto isOther = [&](const auto& name) {
    return name.group == trace::posteriorGroup && !isLikelihood(name);
  };
  if (std::ranges::any_of(names, isOther)) {
    for (columns::ElementName& name : names) {
      if (isLikelihood(name)) name.group = trace::logLikelihoodGroup;
    }
  }

  std::vector<columns::ChainRows> chains;
  std::vector<std::size_t> warmup;
  std::vector<std::string> warnings;
  for (ChainFile& file : files) {
    // The first row of a variational fit is its mean, and no draw.
    const std::size_t first = methodOf(file) == "variational" ? std::min<std::size_t>(1, file.rows) : 0;
    std::vector<std::size_t> rows(file.rows - first);
    std::iota(rows.begin(), rows.end(), first);
    warmup.push_back(warmupRows(file));
    reportUnfinished(file, rows.size() - warmup.back(), warnings);
    const auto id =
        parseInteger(file.setting("id")).value_or(parseInteger(file.setting("chain_id")).value_or(1));
    chains.push_back({id, std::make_shared<columns::Columns>(std::move(file.columns)), std::move(rows)});
  }
  columns::renumberIfAlike(chains);
  trace::Trace opened = columns::traceOfColumns(names, std::move(chains), leader.path.string());
  opened.warnings = std::move(warnings);
  describeRun(leader, opened);
  trace::splitOffWarmup(opened, warmup);
  return opened;
}

}  // namespace credence::formats::stan_csv
