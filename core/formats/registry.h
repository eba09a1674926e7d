#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/trace/trace.h"

namespace credence::formats {

/// One way in which traces are stored. To add one, write these functions and list them in registry.cpp.
struct TraceFormat {
  std::string_view name;
  /// Judges by content, cheaply, and never throws.
  bool (*detect)(const std::filesystem::path& path);
  trace::Trace (*open)(const std::filesystem::path& path);
  /// Cheap text that changes whenever the trace has.
  std::string (*revision)(const std::filesystem::path& path);
};

std::span<const TraceFormat> traceFormats();

/// Whether `path` is a trace in a known format, or a run folder that already holds one.
bool isTrace(const std::filesystem::path& path);

/// Opens a trace of any format, or a run folder, reading no draws yet. Throws an Error that names the file
/// and cause.
trace::Trace openTrace(const std::filesystem::path& path);

/// Follows a trace that may still be written.
class TraceFollower {
public:
  explicit TraceFollower(std::filesystem::path path) : path_(std::move(path)) {}

  /// A new snapshot, or null if nothing has changed since the last one or there is no trace there yet.
  /// Earlier snapshots stay usable. Throws as openTrace does.
  std::shared_ptr<const trace::Trace> poll();

private:
  std::filesystem::path path_;
  std::string revision_;
};

}  // namespace credence::formats
