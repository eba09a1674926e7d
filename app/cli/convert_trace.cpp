#include "app/cli/convert_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "core/analysis/export.h"
#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/device/devices.h"
#include "core/formats/arrays/containers.h"
#include "core/formats/traces/registry.h"
#include "core/formats/traces/trace_output.h"
#include "core/run/named_files.h"
#include "core/trace/views.h"

namespace credence::cli {

namespace fs = std::filesystem;

void TraceConversion::declare(Options& options) {
  options.add("--burn", "N", draws_.request.burn, "Of a trace: drop the first N draws of each chain");
  options.add("--thin", "N", draws_.request.thin, "Of a trace: keep every N-th draw");
  options.add("--chain", "ID", draws_.request.chainIds, "Of a trace: keep only these chains");
  options.add("--var", "PATTERN", patterns_, "Of a trace: keep only these, as in theta or 'beta*'");
  options.add("--data", "FILE", dataFile_, "Of a trace that is no run: the observations, for .nc and .zarr");
}

bool TraceConversion::selects() const {
  return draws_.request.burn > 0 || draws_.request.thin != 1 || !patterns_.empty() ||
         !draws_.request.chainIds.empty() || !dataFile_.empty();
}

bool TraceConversion::applies(const fs::path& source, const fs::path& destination,
                              std::string_view format) const {
  if (selects() || format == "pymc3" || format == "stan-csv" || format == "netcdf") return true;
  const auto isAskedFor = [&](const formats::TraceOutputFormat& each) { return each.id == format; };
  const std::string ending = toLowerAscii(withoutSlash(destination).extension().string());
  const bool wantsArrays = format.empty() ? ending == ".npy" || ending == ".h5" || ending == ".hdf5"
                                          : std::ranges::none_of(formats::traceOutputFormats(), isAskedFor);
  // A folder that is no Zarr store can only be meant as a trace, whatever else lies in it.
  return !wantsArrays &&
         (formats::isTrace(source) || (isFolder(source) && !formats::detectArrayFormat(source)));
}

ExitStatus TraceConversion::run(const fs::path& source, const fs::path& destination, std::string_view format,
                                bool overwrite, const Context& context) const {
  const formats::TraceOutputFormat* output = nullptr;
  try {
    output =
        format.empty() ? &formats::traceOutputFormatOf(destination) : &formats::traceOutputFormat(format);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const formats::Destination target(destination,
                                    {overwrite, [&] {
                                       return run::filesBehind(formats::Paths{source, dataFile_});
                                     }});
  auto [whole, selection] = draws_.open(source);
  for (const std::string& pattern : patterns_) {
    trace::requireMatch(whole.posterior(), std::span(&pattern, 1), source.string());
  }
  selection.patterns = patterns_;
  const trace::Trace part = trace::subset(whole, selection);

  const WorkOptions work = draws_.work(context, "Converting");
  std::vector<std::string> warnings = part.warnings;
  std::ranges::move(analysis::exportTrace(part, source, dataFile_, target, *output, work),
                    std::back_inserter(warnings));
  showStatus("");
  for (const std::string& warning : warnings) printWarning(warning);

  const std::vector<std::size_t>& lengths = part.posterior().lengths;
  printResult(context.json
                  ? jsonLine({{"output", destination.string()},
                              {"format", output->id},
                              {"device", device::cpu},
                              {"draws", lengths},
                              {"warnings", warnings}})
                  : fmt::format("Wrote {} ({})\n", printable(destination.string(), 400), output->name));
  return ExitStatus::Success;
}

}  // namespace credence::cli
