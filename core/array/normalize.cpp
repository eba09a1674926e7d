#include "core/array/normalize.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <utility>
#include <variant>

#include "core/array/accelerator.h"
#include "core/array/blocks.h"
#include "core/array/spread.h"
#include "core/array/values.h"
#include "core/base/error.h"
#include "core/base/numbers.h"

// Each lane is measured from its own first value, in tiles that are summed twice while they are in the cache.
// Tiles and blocks are then merged.
namespace credence::array {
namespace {

using Axis = std::optional<std::size_t>;
using AcceleratorPtr = std::shared_ptr<Accelerator>;

constexpr std::size_t tileLength = 1024;
constexpr std::size_t mostLanesKept = std::size_t{1} << 20U;

/// Eight sums in a fixed order, which the compiler may keep in vector registers.
template <class Real, class Value, class Term>
Real sumOf(std::span<const Value> values, Term term) {
  std::array<Real, 8> sums{};
  const std::size_t whole = values.size() - values.size() % sums.size();
  for (std::size_t i = 0; i < whole; i += sums.size()) {
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += term(values[i + j]);
  }
  Real total = 0;
  for (const Value value : values.subspan(whole)) total += term(value);
  for (const Real sum : sums) total += sum;
  return total;
}

/// A box's values as floats if they are stored so, and otherwise as doubles.
class Values {
public:
  template <class Use>
  void read(const Dataset& source, const Region& box, Use use) {
    const std::size_t count = elementCount(shapeOf(box));
    const auto bytes = stored_.resize(count * byteSize(source.dtype()));
    source.readInto(box, bytes);
    if (source.dtype() == DType::Float32) return use(reinterpret_cast<const float*>(bytes.data()));
    if (source.dtype() == DType::Float64) return use(reinterpret_cast<const double*>(bytes.data()));
    auto* widened = reinterpret_cast<double*>(widened_.resize(count * sizeof(double)).data());
    toDoubles(source.dtype(), bytes, {widened, count});
    use(static_cast<const double*>(widened));
  }

private:
  Buffer stored_;
  Buffer widened_;
};

Region firstOfLanes(Region region, Axis axis) {
  for (std::size_t i = 0; i < region.size(); ++i) {
    if (!axis || i == *axis) region[i] = {0, 1};
  }
  return region;
}

/// The means and sds of the lanes that make up a region.
template <class Real>
class Scales {
public:
  Scales(const Dataset& source, const Region& region, Axis axis, const WorkOptions& work,
         AcceleratorPtr accelerator = {})
      : lanes_(firstOfLanes(region, axis)),
        axis_(axis),
        accelerator_(std::move(accelerator)),
        origins_(source.read(lanes_).toDoubles()) {
    const std::vector<Spread<Real>> spreads = measure(source, region, work);
    for (const Spread<Real>& spread : spreads) {
      means_.push_back(spread.mean);
      sds_.push_back(std::sqrt(spread.squares / spread.count));
    }
  }

  /// The first lane whose sd is not finite or is at most `least`.
  [[nodiscard]] std::optional<Region> firstDoubtful(Real least) const {
    const auto found = std::ranges::find_if(sds_, [&](Real sd) { return !(sd > least) || std::isinf(sd); });
    if (found == sds_.end()) return std::nullopt;
    Region lane = lanes_;
    const auto index = unflatten(static_cast<std::size_t>(found - sds_.begin()), shapeOf(lanes_));
    for (std::size_t i = 0; i < lane.size(); ++i) lane[i] = {lane[i].first + index[i], 1};
    return lane;
  }

  [[nodiscard]] std::optional<Moments> only() const {
    if (sds_.size() != 1) return std::nullopt;
    return Moments{static_cast<double>(origins_[0] + means_[0]), static_cast<double>(sds_[0])};
  }

  /// `in` and `out` may be the same.
  template <class Value, class Result>
  void apply(const Region& box, const Value* in, Result* out) const {
    const Fold fold(box, axis_);
    const std::vector<std::size_t> lanes = lanesOf(box);
    if constexpr (isDouble) {
      if (accelerator_) return applyOnDevice(fold, lanes, in, out);
    }
    for (std::size_t outer = 0; outer < fold.outer; ++outer) {
      if (fold.inner == 1) {
        scaleRun(lanes[outer], in + outer * fold.length, out + outer * fold.length, fold.length);
        continue;
      }
      for (std::size_t row = outer * fold.length; row < (outer + 1) * fold.length; ++row) {
        for (std::size_t i = 0, at = row * fold.inner; i < fold.inner; ++i, ++at) {
          const std::size_t lane = lanes[outer * fold.inner + i];
          out[at] = static_cast<Result>((Real{in[at]} - origins_[lane] - means_[lane]) / sds_[lane]);
        }
      }
    }
  }

private:
  static constexpr bool isDouble = std::is_same_v<Real, double>;

  template <class Value, class Result>
  void applyOnDevice(const Fold& fold, std::span<const std::size_t> lanes, const Value* in,
                     Result* out) const {
    std::vector<Accelerator::Scale> scales;
    for (const std::size_t lane : lanes) scales.push_back({origins_[lane], means_[lane], sds_[lane]});
    // A device may flush the smallest floats to zero, but no double.
    std::vector<double> values(in, in + fold.size());
    accelerator_->scale(values.data(), fold, scales);
    std::ranges::transform(values, out, [](double value) { return static_cast<Result>(value); });
  }

  template <class Value>
  void measureBox(const Value* values, const Fold& fold, std::span<const std::size_t> lanes,
                  std::span<Spread<Real>> spreads) const {
    if constexpr (isDouble) {
      if (accelerator_) {
        std::vector<double> origins;
        for (const std::size_t lane : lanes) origins.push_back(origins_[lane]);
        return accelerator_->measure(std::vector<double>(values, values + fold.size()).data(), fold, origins,
                                     spreads);
      }
    }
    for (std::size_t lane = 0; lane < lanes.size(); lane += fold.inner, values += fold.length * fold.inner) {
      if (fold.inner > 1) {
        measureRows(values, fold, &lanes[lane], &spreads[lane]);
      } else {
        spreads[lane] = measureRun(std::span(values, fold.length), origins_[lanes[lane]]);
      }
    }
  }

  template <class Value, class Result>
  void scaleRun(std::size_t lane, const Value* in, Result* out, std::size_t count) const {
    const Real origin = origins_[lane];
    const Real mean = means_[lane];
    const Real sd = sds_[lane];
    const Real inverse = 1 / sd;
    for (std::size_t i = 0; i < count; ++i) {
      const Real centred = Real{in[i]} - origin - mean;
      // Rounding to float hides the last bit, which multiplying may get wrong.
      out[i] = static_cast<Result>(std::is_same_v<Result, float> ? centred * inverse : centred / sd);
    }
  }

  [[nodiscard]] std::vector<std::size_t> lanesOf(const Region& box) const {
    const Region firsts = firstOfLanes(box, axis_);
    const Strides strides = stridesOf(shapeOf(lanes_), 1);
    const std::size_t corner = offsetWithin(firsts, lanes_, strides);
    std::vector<std::size_t> lanes;
    forEachElement(shapeOf(firsts), strides, strides,
                   [&](std::size_t lane, std::size_t) { lanes.push_back(corner + lane); });
    return lanes;
  }

  template <class Value>
  static Spread<Real> measureRun(std::span<const Value> values, Real origin) {
    Spread<Real> spread;
    for (std::size_t start = 0; start < values.size(); start += tileLength) {
      const auto tile = values.subspan(start, std::min(tileLength, values.size() - start));
      const auto count = static_cast<Real>(tile.size());
      const Real mean = sumOf<Real>(tile, [=](Real x) { return x - origin; }) / count;
      spread.merge({count, mean,
                    sumOf<Real>(tile, [=](Real x) { return (x - origin - mean) * (x - origin - mean); })});
    }
    return spread;
  }

  template <class Value>
  void measureRows(const Value* rows, const Fold& fold, const std::size_t* lanes,
                   Spread<Real>* spreads) const {
    for (std::size_t row = 0; row < fold.length; ++row) {
      for (std::size_t i = 0; i < fold.inner; ++i)
        spreads[i].mean += Real{rows[row * fold.inner + i]} - origins_[lanes[i]];
    }
    for (std::size_t i = 0; i < fold.inner; ++i) {
      spreads[i].count = static_cast<Real>(fold.length);
      spreads[i].mean /= spreads[i].count;
    }
    for (std::size_t row = 0; row < fold.length; ++row) {
      for (std::size_t i = 0; i < fold.inner; ++i) {
        const Real distance = Real{rows[row * fold.inner + i]} - origins_[lanes[i]] - spreads[i].mean;
        spreads[i].squares += distance * distance;
      }
    }
  }

  [[nodiscard]] std::vector<Spread<Real>> measure(const Dataset& source, const Region& region,
                                                  const WorkOptions& work) const {
    struct Scratch {
      Values values;
      std::vector<std::size_t> lanes;
      std::vector<Spread<Real>> spreads;
    };
    const DatasetInfo part{.shape = shapeOf(region),
                           .chunks = source.info().chunks,
                           .firstAxisFastest = source.info().firstAxisFastest};
    Shape unit(region.size(), 1);
    // Merging takes turns, so a block should not be nearly as many lanes as values.
    if (axis_) unit[*axis_] = std::min<std::size_t>(16, part.shape[*axis_]);
    const Grid blocks = planBlocks(part, {byteSize(source.dtype()), unit});
    const WorkOptions limited =
        withinMemory(work, 3 * sizeof(double) * elementCount(shapeOf(blocks.region(0))));
    std::vector<Scratch> scratch(workerCount(blocks.size(), limited));
    std::vector<Spread<Real>> totals(origins_.size());

    const auto measureBlock = [&](std::size_t number, std::size_t worker) {
      Region box = blocks.region(number);
      for (std::size_t i = 0; i < box.size(); ++i) box[i].first += region[i].first;
      Scratch& own = scratch[worker];
      own.lanes = lanesOf(box);
      own.spreads.assign(own.lanes.size(), {});
      own.values.read(source, box, [&](const auto* values) {
        measureBox(values, Fold(box, axis_), own.lanes, own.spreads);
      });
    };
    parallelInOrder(blocks.size(), limited, measureBlock, [&](std::size_t, std::size_t worker) {
      const Scratch& own = scratch[worker];
      for (std::size_t i = 0; i < own.lanes.size(); ++i) totals[own.lanes[i]].merge(own.spreads[i]);
    });
    return totals;
  }

  Region lanes_;
  Axis axis_;
  AcceleratorPtr accelerator_;
  std::vector<double> origins_;
  std::vector<Real> means_;  ///< From the origins.
  std::vector<Real> sds_;
};

/// Long doubles are slow, but have the range for the square of any double.
using AnyScales = std::variant<Scales<double>, Scales<long double>>;

[[noreturn]] void fail(const Dataset& source, std::string_view problem) {
  throw Error(fmt::format("cannot normalise {}: {}", source.info().origin, problem));
}

/// Throws if the lane that starts at `lane` is constant or holds a value that is not finite.
void diagnose(const Dataset& source, Region lane, Axis axis, const WorkOptions& work) {
  const double first = source.read(lane).toDoubles().front();
  std::vector<std::string> place;
  for (std::size_t i = 0; i < lane.size(); ++i) {
    if (!axis || i == *axis) lane[i].count = source.shape()[i];
    place.push_back(i == axis ? ":" : std::to_string(lane[i].first));
  }
  const Grid blocks = planBlocks({.shape = shapeOf(lane), .chunks = source.info().chunks}, {sizeof(double)});
  bool constant = true;
  for (std::size_t number = 0; number < blocks.size(); ++number) {
    if (work.stop.stop_requested()) throw Cancelled();
    Region box = blocks.region(number);
    for (std::size_t i = 0; i < box.size(); ++i) box[i].first += lane[i].first;
    const std::vector<double> values = source.read(box).toDoubles();
    constant = constant && std::ranges::all_of(values, [=](double value) { return value == first; });
    const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
    if (bad == values.end()) continue;
    auto index = unflatten(static_cast<std::size_t>(bad - values.begin()), shapeOf(box));
    for (std::size_t i = 0; i < box.size(); ++i) index[i] += box[i].first;
    fail(source, fmt::format("the value at [{}] is {}, and every value must be finite",
                             fmt::join(index, ", "), formatExact(*bad)));
  }
  if (!constant) return;
  fail(source,
       fmt::format("it is constant{}: every value is {}, so the standard deviation is 0",
                   axis ? fmt::format(" along [{}]", fmt::join(place, ", ")) : "", formatExact(first)));
}

AnyScales measureScales(const Dataset& source, const Region& region, Axis axis, const WorkOptions& work,
                        const AcceleratorPtr& accelerator) {
  // Below this, the squares have lost digits to underflow.
  constexpr double leastSd = 1e-140;
  {
    Scales<double> scales(source, region, axis, work, accelerator);
    const auto lane = scales.firstDoubtful(leastSd);
    if (!lane) return scales;
    diagnose(source, *lane, axis, work);
  }
  Scales<long double> scales(source, region, axis, {work.threads, work.stop});
  if (const auto lane = scales.firstDoubtful(0)) {
    diagnose(source, *lane, axis, work);
    fail(source, "its values lie too far apart or too close together for this machine's arithmetic");
  }
  return scales;
}

DatasetInfo normalizedInfo(const DatasetInfo& source, Axis wholeAxis) {
  DatasetInfo info = source;
  info.dtype =
      source.dtype == DType::Float32 || source.dtype == DType::Float16 ? DType::Float32 : DType::Float64;
  info.attributes = {};  // Units and ranges no longer hold.
  if (wholeAxis) {
    info.chunks.resize(info.shape.size(), 1);
    info.chunks[*wholeAxis] = info.shape[*wholeAxis];
  }
  return info;
}

class NormalizedDataset final : public Dataset {
public:
  NormalizedDataset(DatasetPtr source, Axis axis, std::optional<AnyScales> scales, AcceleratorPtr accelerator)
      : Dataset(normalizedInfo(source->info(), scales ? std::nullopt : axis)),
        source_(std::move(source)),
        axis_(axis),
        scales_(std::move(scales)),
        accelerator_(std::move(accelerator)) {}

private:
  void fetch(const Region& region, std::span<std::byte> out) const override {
    if (scales_) return apply(*scales_, region, out);
    Region lanes = region;
    lanes[*axis_] = {0, shape()[*axis_]};
    apply(measureScales(*source_, lanes, axis_, {.threads = 1}, accelerator_), region, out);
  }

  void apply(const AnyScales& scales, const Region& region, std::span<std::byte> out) const {
    const auto scaleInto = [&](auto* results) {
      const auto scale = [&](const auto* values) {
        std::visit([&](const auto& chosen) { chosen.apply(region, values, results); }, scales);
      };
      if (source_->dtype() != dtype()) return Values().read(*source_, region, scale);
      source_->readInto(region, out);
      scale(results);
    };
    if (dtype() == DType::Float32) return scaleInto(reinterpret_cast<float*>(out.data()));
    scaleInto(reinterpret_cast<double*>(out.data()));
  }

  DatasetPtr source_;
  Axis axis_;
  std::optional<AnyScales> scales_;
  AcceleratorPtr accelerator_;
};

}  // namespace

Normalized normalize(DatasetPtr source, std::optional<int> axis, const WorkOptions& work,
                     const AcceleratorPtr& accelerator) {
  const Shape& shape = source->shape();
  if (source->isText() || isComplex(source->dtype()))
    fail(*source, fmt::format("it holds {}, not real numbers", typeName(source->info())));
  if (elementCount(shape) == 0) fail(*source, "it has no values");
  const auto rank = static_cast<int>(shape.size());
  if (axis && (*axis < -rank || *axis >= rank)) {
    fail(*source, fmt::format("it has no axis {}: its shape is {}, and axes count from 0", *axis,
                              describeShape(shape)));
  }
  Axis along;
  if (axis) along = static_cast<std::size_t>((*axis + rank) % rank);
  std::optional<AnyScales> scales;
  std::optional<Moments> moments;
  if (!along || elementCount(shape) / shape[*along] <= mostLanesKept) {
    scales = measureScales(*source, wholeRegion(shape), along, work, accelerator);
    moments = std::visit([](const auto& chosen) { return chosen.only(); }, *scales);
  }
  return {std::make_shared<NormalizedDataset>(std::move(source), along, std::move(scales), accelerator),
          moments};
}

}  // namespace credence::array
