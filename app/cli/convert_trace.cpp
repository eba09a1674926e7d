#include "app/cli/convert_trace.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/cli/console.h"
#include "core/base/output.h"
#include "core/base/text.h"
#include "core/formats/json/json_text.h"
#include "core/formats/registry.h"
#include "core/formats/trace_output.h"
#include "core/trace/views.h"

namespace credence::cli {

namespace fs = std::filesystem;

void TraceConversion::declare(Options& options) {
  options.add("--burn", "N", selection_.burn, "Of a trace: drop the first N draws of each chain");
  options.add("--thin", "N", selection_.thin, "Of a trace: keep every N-th draw");
  options.add("--chain", "ID", chainIds_, "Of a trace: keep only these chains");
  options.add("--var", "PATTERN", selection_.patterns, "Of a trace: keep only these, as in theta or 'beta*'");
}

bool TraceConversion::selects() const {
  return selection_.burn > 0 || selection_.thin != 1 || !selection_.patterns.empty() || !chainIds_.empty();
}

bool TraceConversion::applies(const fs::path& source, const fs::path& destination,
                              std::string_view format) const {
  if (selects() || format == "pymc3" || format == "stan-csv" || format == "netcdf") return true;
  const auto isAskedFor = [&](const formats::TraceOutputFormat& each) { return each.id == format; };
  const std::string ending = toLowerAscii(destination.extension().string());
  const bool wantsArrays = format.empty() ? ending == ".npy" || ending == ".h5" || ending == ".hdf5"
                                          : std::ranges::none_of(formats::traceOutputFormats(), isAskedFor);
  return !wantsArrays && formats::isTrace(source);
}

trace::Trace TraceConversion::select(const trace::Trace& whole) const {
  trace::Selection selection = selection_;
  for (const int id : chainIds_) {
    const auto found = std::ranges::find(whole.chainIds, id);
    if (found == whole.chainIds.end()) {
      throw Error(fmt::format("there is no chain {}; the chains are {}", id,
                              printable(fmt::to_string(fmt::join(whole.chainIds, ", ")), 200)));
    }
    const auto position = static_cast<std::size_t>(found - whole.chainIds.begin());
    if (std::ranges::count(selection.chains, position) == 0) selection.chains.push_back(position);
  }
  for (const std::string& pattern : selection.patterns) {
    if (!trace::selectElements(whole.posterior(), std::span(&pattern, 1)).empty()) continue;
    throw Error(fmt::format("no variable matches '{}'", printable(pattern)));
  }
  return trace::subset(whole, selection);
}

ExitStatus TraceConversion::run(const fs::path& source, const fs::path& destination, std::string_view format,
                                bool overwrite, const Context& context) const {
  if (selection_.thin == 0) throw UsageError("--thin must be at least 1");
  const formats::TraceOutputFormat* output = nullptr;
  try {
    output =
        format.empty() ? &formats::traceOutputFormatOf(destination) : &formats::traceOutputFormat(format);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  if (!overwrite) refuseExisting(destination);
  const trace::Trace part = select(formats::openTrace(source));

  WorkOptions work{.stop = context.stop};
  if (terminalWidth() > 0) {
    work.progress = [](std::size_t done, std::size_t total) {
      showStatus(fmt::format("Converting: {}%", 100 * done / total));
    };
  }
  std::vector<std::string> warnings = part.warnings;
  std::ranges::move(formats::writeTrace(part, destination, *output, {overwrite, work}),
                    std::back_inserter(warnings));
  showStatus("");
  for (const std::string& warning : warnings) printWarning(warning);

  const std::vector<std::size_t>& lengths = part.posterior().lengths;
  printResult(context.json
                  ? fmt::format("{{\"output\": {}, \"format\": \"{}\", \"draws\": [{}], \"warnings\": {}}}\n",
                                formats::jsonString(destination.string()), output->id,
                                fmt::join(lengths, ", "), jsonList(warnings))
                  : fmt::format("Wrote {} ({})\n", printable(destination.string(), 400), output->name));
  return ExitStatus::Success;
}

}  // namespace credence::cli
