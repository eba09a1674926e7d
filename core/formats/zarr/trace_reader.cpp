#include "core/formats/zarr/trace_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/zarr/stored_array.h"
#include "core/formats/zarr/trace_layout.h"

namespace credence::formats::zarr {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// A shape needs no chunks behind it, so only limits can keep a damaged one from exhausting memory.
constexpr std::size_t maxChains = 100'000;
constexpr std::size_t maxDrawsPerChain = 1'000'000'000;
constexpr std::size_t maxElements = 100'000'000;

/// The draws in an array whose chain and draw axes may be anywhere.
class ArrayDraws final : public trace::DrawSource {
public:
  ArrayDraws(StoredArray stored, std::size_t chainAt, std::size_t drawAt, array::Shape elementShape)
      : stored_(std::move(stored)),
        chainAt_(chainAt),
        drawAt_(drawAt),
        elementShape_(std::move(elementShape)) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    CREDENCE_ASSERT(out.size() == draws.count * elements.count);
    if (out.empty()) return;
    double* corner = out.data();
    for (const array::Region& box : array::regionsCovering(elements, elementShape_)) {
      array::Region region;
      std::size_t outer = 1;  // Elements along the axes before the draw axis,
      std::size_t inner = 1;  // and after it.
      for (std::size_t axis = 0, next = 0; axis < box.size() + 2; ++axis) {
        if (axis == chainAt_ || axis == drawAt_) {
          region.push_back(axis == drawAt_ ? draws : array::Range{chain, 1});
        } else {
          region.push_back(box[next++]);
          (axis < drawAt_ ? outer : inner) *= region.back().count;
        }
      }
      const array::Array values = stored_.read(region);
      const std::size_t runBytes = inner * array::byteSize(values.dtype());
      for (std::size_t run = 0; run < outer * draws.count; ++run) {
        double* place = corner + run % draws.count * elements.count + run / draws.count * inner;
        array::toDoubles(values.dtype(), values.bytes().subspan(run * runBytes, runBytes), {place, inner});
      }
      corner += outer * inner;
    }
    if (stored_.dtype() == array::DType::Int64) {
      std::ranges::replace(out, static_cast<double>(missingInteger),
                           std::numeric_limits<double>::quiet_NaN());
    }
  }

private:
  StoredArray stored_;
  std::size_t chainAt_;
  std::size_t drawAt_;
  array::Shape elementShape_;
};

std::size_t positionOf(std::string_view name, const Names& names) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

bool isConsecutive(std::span<const double> values) {
  const auto breaks = [](double a, double b) { return b != a + 1; };
  return !values.empty() && std::abs(values.front()) < 0x1p52 &&
         values.front() == std::trunc(values.front()) &&
         std::ranges::adjacent_find(values, breaks) == values.end();
}

class GroupReader {
public:
  /// `counts` is the writer's own record of the chains' lengths, if it kept one.
  GroupReader(fs::path folder, const std::vector<std::size_t>* counts, Names& warnings)
      : folder_(std::move(folder)), counts_(counts), warnings_(warnings) {
    for (const fs::path& entry : listFolder(folder_)) {
      if (isFile(entry / arrayFile)) arrays_.push_back(entry.filename().string());
    }
  }

  trace::Group read() {
    group_.name = folder_.filename().string();
    if (counts_ != nullptr) group_.lengths = *counts_;
    for (const std::string& name : namesInOrder()) addVariable(name);
    return std::move(group_);
  }

  /// The positions along an axis are named by the array of the same name, if there is one.
  const trace::Dimension& dimension(const std::string& name, std::size_t size) {
    const auto [entry, isNew] = dimensions_.try_emplace(name, trace::Dimension{.name = name, .size = size});
    trace::Dimension& found = entry->second;
    if (found.size != size) fail(name, "the arrays disagree on the length of this axis");
    if (!isNew || !has(name)) return found;
    const StoredArray coordinate(folder_ / name, missingChunk());
    if (coordinate.shape() != array::Shape{size}) fail(name, "this coordinate is not as long as its axis");
    if (coordinate.isText()) {
      found.labels = coordinate.readStrings();
    } else if (const auto values = coordinate.read({{0, size}}).toDoubles(); isConsecutive(values)) {
      found.firstIndex = static_cast<std::int64_t>(values.front());
    } else {
      for (const double value : values) found.labels.push_back(formatExact(value));
    }
    return found;
  }

private:
  [[nodiscard]] bool has(const std::string& name) const { return std::ranges::binary_search(arrays_, name); }

  [[nodiscard]] StoredArray::MissingChunk missingChunk() const {
    return counts_ != nullptr ? StoredArray::MissingChunk::IsDamage : StoredArray::MissingChunk::IsFill;
  }

  [[noreturn]] void fail(std::string_view name, std::string_view problem) const {
    throw Error(fmt::format("{}: {}", (folder_ / printable(name)).string(), problem));
  }

  Names namesInOrder() {
    const Attributes attributes = readAttributes(folder_);
    Names ordered;
    std::vector<bool> listed(arrays_.size());
    if (const auto* declared = attributes.find<Names>(orderAttribute)) {
      for (const std::string& name : *declared) {
        if (!has(name)) {
          warnings_.push_back(fmt::format("{} is missing from {}", printable(name), folder_.string()));
          continue;
        }
        auto seen =
            listed[static_cast<std::size_t>(std::ranges::lower_bound(arrays_, name) - arrays_.begin())];
        if (!seen) ordered.push_back(name);
        seen = true;
      }
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (!listed[i]) ordered.push_back(arrays_[i]);
    }
    return ordered;
  }

  void addVariable(const std::string& name) {
    const Attributes attributes = readAttributes(folder_ / name);
    const auto* axes = attributes.find<Names>(axesAttribute);
    if (axes == nullptr) fail(name, fmt::format("the array does not name its axes in {}", axesAttribute));
    const std::size_t chainAt = positionOf(chainAxis, *axes);
    const std::size_t drawAt = positionOf(drawAxis, *axes);
    if (chainAt == axes->size() || drawAt == axes->size()) return;

    StoredArray stored(folder_ / name, missingChunk());
    const array::Shape shape = stored.shape();
    if (shape.size() != axes->size()) fail(name, "the array has another number of axes than it names");
    if (stored.isText()) {
      warnings_.push_back(fmt::format("{} holds text and is left out", printable(name)));
      return;
    }
    checkLengths(name, shape[chainAt], shape[drawAt]);

    const auto* ownName = attributes.find<std::string>(nameAttribute);
    const auto* xarrayType = attributes.find<std::string>("dtype");
    trace::Variable variable{.name = ownName != nullptr ? *ownName : name, .dtype = stored.dtype()};
    if (xarrayType != nullptr && *xarrayType == "bool") variable.dtype = array::DType::Bool;
    std::size_t elements = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (axis == chainAt || axis == drawAt) continue;
      if (shape[axis] > maxElements || (elements *= shape[axis]) > maxElements) {
        fail(name, fmt::format("a draw has more than the limit of {} elements", maxElements));
      }
      variable.dimensions.push_back(dimension((*axes)[axis], shape[axis]));
    }
    variable.source = std::make_shared<ArrayDraws>(std::move(stored), chainAt, drawAt, variable.shape());
    group_.variables.push_back(std::move(variable));
  }

  void checkLengths(const std::string& name, std::size_t chains, std::size_t draws) {
    if (chains > maxChains || draws > maxDrawsPerChain) {
      fail(name, fmt::format("{} chains of {} draws are beyond the limit of {} of {}", chains, draws,
                             maxChains, maxDrawsPerChain));
    }
    if (counts_ == nullptr && group_.variables.empty()) group_.lengths.assign(chains, draws);
    // While a store grows its arrays differ in length for a moment, but each covers the counts.
    const auto fits = [&](std::size_t length) {
      return counts_ != nullptr ? length <= draws : length == draws;
    };
    if (chains != group_.lengths.size() || !std::ranges::all_of(group_.lengths, fits)) {
      fail(name,
           fmt::format("its {} chains of {} draws disagree with {}", chains, draws,
                       counts_ != nullptr ? "the counts in the trace's attributes" : "the other variables"));
    }
  }

  fs::path folder_;
  const std::vector<std::size_t>* counts_;
  Names& warnings_;
  Names arrays_;  ///< Sorted.
  std::map<std::string, trace::Dimension> dimensions_;
  trace::Group group_;
};

const std::vector<std::size_t>* countsFor(std::string_view group, const std::optional<DrawCounts>& counts) {
  if (!counts) return nullptr;
  if (group == trace::posteriorGroup || group == trace::sampleStatsGroup) return &counts->sampling;
  if (group == trace::warmupPosteriorGroup || group == trace::warmupSampleStatsGroup) return &counts->warmup;
  return nullptr;
}

std::vector<std::int64_t> chainIds(const trace::Dimension& chains, bool ours) {
  std::vector<std::int64_t> ids;
  for (std::size_t chain = 0; chain < chains.size; ++chain) {
    const auto position = static_cast<std::int64_t>(chain);
    // Our stores number chains from 0 for ArviZ, but Stan's users count them from 1.
    ids.push_back(ours ? position + 1 : parseInteger(chains.label(chain)).value_or(position));
  }
  return ids;
}

}  // namespace

bool detectTrace(const fs::path& path) {
  return isFile(path / groupFile) && isFile(path / trace::posteriorGroup / groupFile);
}

trace::Trace openTrace(const fs::path& path) {
  // The counts are read first: whatever they cover was written before them.
  const Attributes attributes = readAttributes(path);
  std::optional<DrawCounts> counts;
  if (attributes.find<double>(versionAttribute) != nullptr) counts = parseDrawCounts(attributes, path);

  trace::Trace opened;
  for (const auto& [name, value] : attributes.all()) {
    if (const auto* text = std::get_if<std::string>(&value)) opened.attributes.emplace(name, *text);
  }
  for (const fs::path& folder : listFolder(path)) {
    if (!isFile(folder / groupFile)) continue;
    GroupReader reader(folder, countsFor(folder.filename().string(), counts), opened.warnings);
    trace::Group group = reader.read();
    if (group.name == trace::posteriorGroup) {
      opened.chainIds =
          chainIds(reader.dimension(std::string(chainAxis), group.lengths.size()), counts.has_value());
    }
    if (!group.lengths.empty()) opened.groups.push_back(std::move(group));
  }
  if (opened.find(trace::posteriorGroup) == nullptr) {
    throw Error(fmt::format("{}: the posterior has no variable with a chain and a draw axis", path.string()));
  }
  return opened;
}

std::string traceRevision(const fs::path& path) {
  // The counts tell growth whatever the clock's resolution, and the time tells a new run with the same
  // counts.
  const bool hasAttributes = isFile(path / attributesFile);
  std::error_code ignored;
  const auto time = fs::last_write_time(path / (hasAttributes ? attributesFile : groupFile), ignored);
  return fmt::format("{} {}", time.time_since_epoch().count(),
                     hasAttributes ? readBytes(path / attributesFile) : "");
}

}  // namespace credence::formats::zarr
