#include "app/cli/trace_options.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/formats/traces/registry.h"

namespace credence::cli {

void DrawOptions::declare(Options& options) {
  options.add("--burn", "N", request.burn, "Drop the first N draws of each chain, counted after warm-up");
  options.add("--thin", "N", request.thin, "Keep every N-th draw");
  options.add("--chain", "ID", request.chainIds, "Use only this chain; may be repeated");
  options.add("--threads", "N", threads, "Use this many threads [all cores]");
}

std::pair<trace::Trace, trace::Selection> DrawOptions::open(
    std::span<const std::filesystem::path> paths) const {
  if (request.thin == 0) throw UsageError("--thin must be at least 1");
  trace::Trace trace = formats::openTrace(paths);
  trace::Selection selection = trace::resolve(request, trace, paths.front().string());
  return {std::move(trace), std::move(selection)};
}

WorkOptions DrawOptions::work(const Context& context, std::string_view activity) const {
  return workWithStatus(activity, threads, context.stop);
}

void declareInterval(Options& options, stats::IntervalChoice& interval) {
  options.add(
      {"--level", "SHARE", "The probability inside the interval [0.9]", [&interval](const std::string& text) {
         parseValue(text, interval.level);
         if (!(interval.level > 0 && interval.level < 1))
           throw UsageError("it must lie between 0 and 1, as 0.95 does");
       }});
  options.add(
      {"--hdi", "", "Give the highest-density interval, not the equal-tailed one",
       [&interval](const std::string&) { interval.kind = stats::IntervalChoice::Kind::HighestDensity; }});
}

Json jsonFigure(double value) {
  return std::isnan(value) ? Json() : Json(value);
}

}  // namespace credence::cli
