#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "core/array/array.h"
#include "core/array/spread.h"
#include "core/device/context.h"

namespace credence::array {

/// The arithmetic of the transforms on an OpenCL device, in float64 and in pieces that fit its memory. Sums
/// run in a fixed order. Threads may share one, and take turns. Failures are device::DeviceError.
class Accelerator {
public:
  /// Null for a choice that means the CPU.
  static std::shared_ptr<Accelerator> open(std::string_view choice);
  explicit Accelerator(device::Context context);

  /// Merges each lane's values, less its origin, into its spread. Lanes count in C order.
  void measure(const double* values, const Fold& fold, std::span<const double> origins,
               std::span<Spread<double>> spreads);

  struct Scale {
    double origin;
    double mean;
    double sd;
  };
  /// Replaces each value by (value - origin - mean) / sd, with a Scale for each lane.
  void scale(double* values, const Fold& fold, std::span<const Scale> scales);

  /// Makes columns of one type and size the columns of `matrix`.
  void interleave(std::span<const Array> columns, Array& matrix);

  /// The device's name once it has done any of these, and until then "cpu".
  [[nodiscard]] std::string worker() const;

private:
  template <class Visit>
  void forEachPiece(const Fold& fold, Visit visit);
  const device::Buffer& reserve(device::Buffer& buffer, std::size_t bytes) const;
  const device::Buffer& fill(device::Buffer& buffer, std::span<const std::byte> contents) const;
  void launch(const char* kernel, std::size_t items, std::vector<device::Argument> arguments);

  mutable std::mutex mutex_;
  device::Context context_;
  device::Queue queue_;
  std::optional<device::Program> program_;
  device::Buffer values_;
  device::Buffer lanes_;
  device::Buffer results_;
  std::size_t pieceSize_;  ///< In doubles.
};

/// Columns of one type and size as a matrix, on the CPU if `accelerator` is null.
Array sideBySide(std::span<const Array> columns, Accelerator* accelerator);

}  // namespace credence::array
