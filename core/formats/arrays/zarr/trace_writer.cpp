#include "core/formats/arrays/zarr/trace_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform/file.h"
#include "core/base/version.h"
#include "core/formats/arrays/zarr/group_writer.h"
#include "core/trace/approximation.h"
#include "core/trace/prior.h"
#include "core/trace/trace.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;

/// The draw axis starts no longer than this and doubles as needed, so that a vast plan costs nothing up
/// front.
constexpr std::size_t initialLength = 16384;

/// Draws in memory.
struct Rows {
  std::size_t count = 0;
  std::vector<double> variables;
  std::vector<double> statistics;

  void add(std::size_t draws, std::span<const double> moreVariables, std::span<const double> moreStatistics) {
    variables.insert(variables.end(), moreVariables.begin(), moreVariables.end());
    statistics.insert(statistics.end(), moreStatistics.begin(), moreStatistics.end());
    count += draws;
  }

  void takeAll(Rows& other) {
    if (count == 0) {
      std::swap(*this, other);
    } else {
      add(other.count, other.variables, other.statistics);
    }
    other = {};
  }
};

/// The two groups of sampling, or of warm-up.
struct Phase {
  zarr::GroupWriter variables;
  zarr::GroupWriter statistics;
  std::size_t planned;
  std::vector<std::size_t> saved;
  std::vector<Rows> appended;  ///< Under the memory mutex.
  std::vector<Rows> flushing;  ///< Taken from `appended` and not yet on disk.
  std::size_t length = 0;      ///< Of the draw axis.

  void resize(std::size_t newLength, bool padded) {
    variables.resize(newLength, padded);
    statistics.resize(newLength, padded);
    length = newLength;
  }

  void writeOut() {
    for (std::size_t chain = 0; chain < saved.size(); ++chain) {
      Rows& rows = flushing[chain];
      if (rows.count == 0) continue;
      const array::Range draws{saved[chain], rows.count};
      if (draws.end() > length) resize(std::max(draws.end(), std::min(planned, 2 * draws.end())), true);
      variables.write(chain, draws, rows.variables);
      statistics.write(chain, draws, rows.statistics);
      saved[chain] = draws.end();
      rows = {};
    }
  }
};

bool foldsCase(const fs::path& folder) {
  platform::File(folder / ".case", platform::File::Mode::Create).close();
  const bool folds = isFile(folder / ".CASE");
  removePath(folder / ".case");
  return folds;
}

std::vector<double> asNumbers(const std::vector<std::size_t>& counts) {
  return {counts.begin(), counts.end()};
}

}  // namespace

class ZarrTraceWriter::Store {
public:
  Store(const fs::path& folder, TraceLayout layout, bool foldCase)
      : layout_(std::move(layout)), metadata_(folder) {
    CREDENCE_ASSERT(layout_.chains > 0);
    addPhase(trace::posteriorGroup, trace::sampleStatsGroup, layout_.draws, foldCase);
    if (layout_.warmupDraws > 0) {
      addPhase(trace::warmupPosteriorGroup, trace::warmupSampleStatsGroup, layout_.warmupDraws, foldCase);
    }
    for (const auto& [name, text] : layout_.attributes) attributes_.set(name, text);
    const bool isMarked = layout_.attributes.contains(std::string(trace::priorAttribute)) ||
                          layout_.attributes.contains(std::string(trace::approximationAttribute));
    attributes_.set(zarr::versionAttribute,
                    isMarked ? double{zarr::priorFormatVersion} : double{zarr::traceFormatVersion});
    if (foldCase) attributes_.set(zarr::foldsCaseAttribute, 1.0);
  }

  void rewindTo(const DrawCounts& keep) {
    phases_.front().saved = keep.sampling;
    if (keepsWarmup()) phases_.back().saved = keep.warmup;
    for (Phase& phase : phases_) {
      phase.variables.adopt(phase.saved);
      phase.statistics.adopt(phase.saved);
    }
    metadata_.protectEarlierContent();
    // From here on files change. The counts fall before the draws go, as they rise after the draws come.
    removePath(metadata_.root() / zarr::consolidatedFile);
    writeCounts();
    for (Phase& phase : phases_) {
      phase.variables.discardAfter(phase.saved);
      phase.statistics.discardAfter(phase.saved);
    }
  }

  void startUnseen() { metadata_.startUnseen(); }

  void declare() {
    zarr::Attributes attributes;
    attributes.set("inference_library", "credence");
    attributes.set("inference_library_version", std::string(version()));
    for (Phase& phase : phases_) {
      phase.variables.declare(attributes);
      phase.statistics.declare(attributes);
      phase.resize(std::max(std::ranges::max(phase.saved), std::min(phase.planned, initialLength)), true);
    }
    writeCounts();
    // Last, because this file is what makes the folder a store.
    metadata_.writeGroup({});
  }

  void append(std::size_t chain, TracePhase which, std::span<const double> variables,
              std::span<const double> statistics) {
    CREDENCE_ASSERT(chain < layout_.chains && (which == TracePhase::Sampling || keepsWarmup()));
    Phase& phase = which == TracePhase::Sampling ? phases_.front() : phases_.back();
    CREDENCE_ASSERT(variables.size() == phase.variables.rowSize());
    CREDENCE_ASSERT(statistics.size() == phase.statistics.rowSize());
    const std::scoped_lock lock(memoryMutex_);
    phase.appended[chain].add(1, variables, statistics);
  }

  DrawCounts flush() {
    const std::scoped_lock lock(diskMutex_);
    return writeAppended();
  }

  DrawCounts finish() {
    const std::scoped_lock lock(diskMutex_);
    DrawCounts counts = writeAppended();
    for (Phase& phase : phases_) {
      const auto [shortest, longest] = std::ranges::minmax(phase.saved);
      phase.resize(longest, shortest < longest);
    }
    metadata_.consolidate();
    return counts;
  }

private:
  [[nodiscard]] bool keepsWarmup() const { return phases_.size() > 1; }

  void addPhase(std::string_view variables, std::string_view statistics, std::size_t planned, bool foldCase) {
    const std::size_t chains = layout_.chains;
    phases_.push_back({.variables = {metadata_, variables, layout_.variables, chains, planned, foldCase},
                       .statistics = {metadata_, statistics, layout_.statistics, chains, planned, foldCase},
                       .planned = planned,
                       .saved = std::vector<std::size_t>(chains),
                       .appended = std::vector<Rows>(chains),
                       .flushing = std::vector<Rows>(chains)});
  }

  DrawCounts writeAppended() {
    {
      const std::scoped_lock lock(memoryMutex_);
      for (Phase& phase : phases_) {
        for (std::size_t chain = 0; chain < layout_.chains; ++chain)
          phase.flushing[chain].takeAll(phase.appended[chain]);
      }
    }
    for (Phase& phase : phases_) phase.writeOut();
    return writeCounts();
  }

  DrawCounts writeCounts() {
    DrawCounts counts{
        .warmup = keepsWarmup() ? phases_.back().saved : std::vector<std::size_t>(layout_.chains),
        .sampling = phases_.front().saved};
    attributes_.set(zarr::warmupCountsAttribute, asNumbers(counts.warmup));
    attributes_.set(zarr::drawCountsAttribute, asNumbers(counts.sampling));
    metadata_.writeAttributes({}, attributes_);
    return counts;
  }

  TraceLayout layout_;
  zarr::MetadataWriter metadata_;
  zarr::Attributes attributes_;
  std::vector<Phase> phases_;  ///< Sampling, then warm-up if it is kept.
  std::mutex memoryMutex_;
  std::mutex diskMutex_;
};

ZarrTraceWriter ZarrTraceWriter::create(const fs::path& folder, TraceLayout layout) {
  removePath(folder);
  createFolder(folder);
  auto store = std::make_unique<Store>(folder, std::move(layout), foldsCase(folder));
  store->startUnseen();
  store->declare();
  return ZarrTraceWriter(std::move(store));
}

ZarrTraceWriter ZarrTraceWriter::reopen(const fs::path& folder, TraceLayout layout, const DrawCounts& keep) {
  const std::size_t chains = layout.chains;
  CREDENCE_ASSERT(keep.sampling.size() == chains &&
                  (keep.warmup.size() == chains || layout.warmupDraws == 0));
  const zarr::Attributes attributes = zarr::readAttributes(folder);
  const DrawCounts saved = zarr::parseDrawCounts(attributes, folder);
  if (saved.sampling.size() != chains) {
    throw Error(fmt::format("{} holds {} chains, but the run has {}", folder.string(), saved.sampling.size(),
                            chains));
  }
  for (std::size_t chain = 0; chain < chains; ++chain) {
    if (keep.sampling[chain] > saved.sampling[chain] ||
        (layout.warmupDraws > 0 && keep.warmup[chain] > saved.warmup[chain])) {
      throw Error(
          fmt::format("{} holds fewer draws of chain {} than the run has made", folder.string(), chain + 1));
    }
  }
  const bool foldCase = attributes.find<double>(zarr::foldsCaseAttribute) != nullptr;
  auto store = std::make_unique<Store>(folder, std::move(layout), foldCase);
  store->rewindTo(keep);
  store->declare();
  return ZarrTraceWriter(std::move(store));
}

ZarrTraceWriter::ZarrTraceWriter(std::unique_ptr<Store> store) : store_(std::move(store)) {}
ZarrTraceWriter::ZarrTraceWriter(ZarrTraceWriter&&) noexcept = default;
ZarrTraceWriter& ZarrTraceWriter::operator=(ZarrTraceWriter&&) noexcept = default;
ZarrTraceWriter::~ZarrTraceWriter() = default;

void ZarrTraceWriter::append(std::size_t chain, TracePhase phase, std::span<const double> variables,
                             std::span<const double> statistics) {
  store_->append(chain, phase, variables, statistics);
}

DrawCounts ZarrTraceWriter::flush() {
  return store_->flush();
}

DrawCounts ZarrTraceWriter::finish() {
  return store_->finish();
}

}  // namespace credence::formats
