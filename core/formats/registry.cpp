#include "core/formats/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/zarr/trace_reader.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::array formats{
    TraceFormat{"ArviZ Zarr v2", zarr::detectTrace, zarr::openTrace, zarr::traceRevision},
};

const TraceFormat* detect(const fs::path& path) {
  const auto* found =
      std::ranges::find_if(formats, [&](const TraceFormat& format) { return format.detect(path); });
  return found == formats.end() ? nullptr : found;
}

struct Located {
  const TraceFormat* format;  ///< Null if there is no trace.
  fs::path path;
};

Located locateTrace(const fs::path& path) {
  const fs::path inRun = path / "trace.zarr";
  if (const TraceFormat* format = detect(inRun)) return {format, inRun};
  return {detect(path), path};
}

[[noreturn]] void failToRecognise(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(fs::status(path, error))) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.message()));
  }
  if (isFile(path / "run.json")) throw Error(fmt::format("{}: this run has saved no draws", path.string()));
  std::string known;
  for (const TraceFormat& format : formats) known += fmt::format(", or {}", format.name);
  throw Error(
      fmt::format("{} is not a trace that Credence can read; expected a run folder{}", path.string(), known));
}

}  // namespace

std::span<const TraceFormat> traceFormats() {
  return formats;
}

bool isTrace(const fs::path& path) {
  return locateTrace(path).format != nullptr;
}

trace::Trace openTrace(const fs::path& path) {
  const Located located = locateTrace(path);
  if (located.format == nullptr) failToRecognise(path);
  return located.format->open(located.path);
}

std::shared_ptr<const trace::Trace> TraceFollower::poll() {
  const Located located = locateTrace(path_);
  if (located.format == nullptr) return nullptr;
  // Taken before opening, so that a change in between is seen again and not lost.
  std::string revision = located.format->revision(located.path);
  if (revision == revision_) return nullptr;
  auto snapshot = std::make_shared<const trace::Trace>(located.format->open(located.path));
  revision_ = std::move(revision);
  return snapshot;
}

}  // namespace credence::formats
