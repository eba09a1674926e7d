#include "core/array/accelerator.h"

#include <algorithm>

#include "core/array/blocks.h"

namespace credence::array {
namespace {

// A piece is outer x length x inner values. Neighbouring work items read neighbouring values.
constexpr std::string_view kernels = R"(
#pragma OPENCL FP_CONTRACT OFF

// Each lane is dealt out to `hands` items, which sum their share twice.
kernel void measure(uint items, uint length, uint inner, uint hands, global const double* values,
                    global const double* origins, global double* spreads) {
  const uint item = get_global_id(0);
  if (item >= items) return;
  const uint outer = item / inner / hands, first = item / inner % hands;
  const double origin = origins[outer * inner + item % inner];
  values += outer * length * inner + item % inner;
  double count = 0, sum = 0, squares = 0;
  for (uint row = first; row < length; row += hands, ++count) sum += values[row * inner] - origin;
  const double mean = sum / count;
  for (uint row = first; row < length; row += hands) {
    const double distance = values[row * inner] - origin - mean;
    squares += distance * distance;
  }
  vstore3((double3)(count, mean, squares), item, spreads);
}

kernel void scale(uint items, uint length, uint inner, global double* values, global const double* scales) {
  const uint item = get_global_id(0);
  if (item >= items) return;
  const double3 lane = vload3(item / inner / length * inner + item % inner, scales);
  values[item] = (values[item] - lane.x - lane.y) / lane.z;
}

kernel void interleave(uint items, uint columns, uint width, global const uchar* from, global uchar* to) {
  const uint item = get_global_id(0);
  if (item >= items) return;
  const uint cell = item % columns * (items / columns) + item / columns;
  for (uint i = 0; i < width; ++i) to[item * width + i] = from[cell * width + i];
}
)";

constexpr std::size_t valuesPerHand = 128;
constexpr std::size_t smallestPiece = 256;
constexpr std::size_t largestPiece = std::size_t{1} << 20U;

std::uint32_t narrow(std::size_t count) {
  return static_cast<std::uint32_t>(count);
}

/// At worst each value is a lane, with three doubles going in and three coming out.
std::size_t pieceSizeOn(const device::Context& context) {
  const std::uint64_t room = std::min(context.freeMemory() / 8, context.info().largestBuffer / 3);
  return std::clamp<std::size_t>(room / sizeof(double), smallestPiece, largestPiece);
}

}  // namespace

std::shared_ptr<Accelerator> Accelerator::open(std::string_view choice) {
  const std::string name = device::resolve(choice);
  return name == device::cpu ? nullptr : std::make_shared<Accelerator>(device::Context(name));
}

Accelerator::Accelerator(device::Context context)
    : context_(std::move(context)), queue_(context_.queue()), pieceSize_(pieceSizeOn(context_)) {}

std::string Accelerator::worker() const {
  const std::scoped_lock lock(mutex_);
  return program_ ? context_.info().name : device::cpu;
}

const device::Buffer& Accelerator::reserve(device::Buffer& buffer, std::size_t bytes) const {
  if (buffer.bytes() >= bytes) return buffer;
  buffer = {};
  return buffer = context_.allocate(bytes);
}

const device::Buffer& Accelerator::fill(device::Buffer& buffer, std::span<const std::byte> contents) const {
  queue_.write(reserve(buffer, contents.size()), contents);
  return buffer;
}

void Accelerator::launch(const char* kernel, std::size_t items, std::vector<device::Argument> arguments) {
  if (!program_) program_ = context_.build(kernels);
  const device::Kernel chosen = program_->kernel(kernel);
  const std::size_t groupSize = std::min<std::size_t>(64, chosen.largestGroup());
  arguments.insert(arguments.begin(), narrow(items));
  queue_.launch(chosen, divideRoundingUp(items, groupSize), groupSize, arguments);
}

/// Gives each piece's own fold, and the positions of its first value and first lane. Both lie in one stretch.
template <class Visit>
void Accelerator::forEachPiece(const Fold& fold, Visit visit) {
  const Shape shape{fold.outer, fold.length, fold.inner};
  const Grid pieces(shape, leadingBox(shape, pieceSize_));
  for (std::size_t number = 0; number < pieces.size(); ++number) {
    const Region box = pieces.region(number);
    const std::scoped_lock lock(mutex_);
    visit(Fold(box, 1), (box[0].first * fold.length + box[1].first) * fold.inner + box[2].first,
          box[0].first * fold.inner + box[2].first);
  }
}

void Accelerator::measure(const double* values, const Fold& fold, std::span<const double> origins,
                          std::span<Spread<double>> spreads) {
  std::vector<Spread<double>> shares;
  forEachPiece(fold, [&](const Fold& piece, std::size_t first, std::size_t firstLane) {
    // An odd stride keeps a hand's values out of each other's cache sets.
    const std::size_t hands = piece.length / valuesPerHand | 1U;
    shares.resize(piece.lanes() * hands);
    const auto bytes = std::as_writable_bytes(std::span(shares));
    launch("measure", shares.size(),
           {narrow(piece.length), narrow(piece.inner), narrow(hands),
            fill(values_, std::as_bytes(std::span(values + first, piece.size()))),
            fill(lanes_, std::as_bytes(origins.subspan(firstLane, piece.lanes()))),
            reserve(results_, bytes.size())});
    queue_.read(results_, bytes);
    for (std::size_t run = 0; run < piece.outer * hands; ++run) {
      Spread<double>* totals = &spreads[firstLane + run / hands * piece.inner];
      for (std::size_t i = 0; i < piece.inner; ++i) totals[i].merge(shares[run * piece.inner + i]);
    }
  });
}

void Accelerator::scale(double* values, const Fold& fold, std::span<const Scale> scales) {
  forEachPiece(fold, [&](const Fold& piece, std::size_t first, std::size_t firstLane) {
    const auto bytes = std::as_writable_bytes(std::span(values + first, piece.size()));
    launch("scale", piece.size(),
           {narrow(piece.length), narrow(piece.inner), fill(values_, bytes),
            fill(lanes_, std::as_bytes(scales.subspan(firstLane, piece.lanes())))});
    queue_.read(values_, bytes);
  });
}

void Accelerator::interleave(std::span<const Array> columns, Array& matrix) {
  const std::size_t width = byteSize(matrix.dtype());
  const Grid pieces(matrix.shape(), leadingBox(matrix.shape(), pieceSize_ * sizeof(double) / width));
  std::vector<std::byte> packed;
  for (std::size_t number = 0; number < pieces.size(); ++number) {
    const Region box = pieces.region(number);
    const Range rows = box[0];
    packed.clear();
    for (const Array& column : columns.subspan(box[1].first, box[1].count)) {
      const auto part = column.bytes().subspan(rows.first * width, rows.count * width);
      packed.insert(packed.end(), part.begin(), part.end());
    }
    const std::scoped_lock lock(mutex_);
    launch("interleave", packed.size() / width,
           {narrow(box[1].count), narrow(width), fill(values_, packed), reserve(results_, packed.size())});
    queue_.read(results_,
                matrix.bytes().subspan((rows.first * columns.size() + box[1].first) * width, packed.size()));
  }
}

Array sideBySide(std::span<const Array> columns, Accelerator* accelerator) {
  const Shape rows{columns.front().size()};
  Array matrix(columns.front().dtype(), {rows[0], columns.size()});
  if (matrix.size() == 0) return matrix;
  if (accelerator != nullptr) {
    accelerator->interleave(columns, matrix);
    return matrix;
  }
  const std::size_t width = byteSize(matrix.dtype());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    copyBox(rows, width, columns[i].bytes().data(), Strides{width}, &matrix.bytes()[i * width],
            Strides{width * columns.size()});
  }
  return matrix;
}

}  // namespace credence::array
