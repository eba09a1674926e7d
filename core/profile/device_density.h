#pragma once

#include <optional>
#include <span>

#include "core/base/stage_timer.h"
#include "core/device/context.h"

namespace credence::exec {
struct Plan;
}

namespace credence::profile {

/// The log density of each row of a batch, on an OpenCL device.
class DeviceDensity {
public:
  /// Of a row-by-row plan that reads `width` columns. Empty if one of its ops cannot be printed.
  static std::optional<DeviceDensity> of(const device::Context& context, const exec::Plan& plan,
                                         std::size_t width);
  /// Of categories from 1.
  static DeviceDensity of(const device::Context& context, std::span<const double> logChances);

  /// Copies the rows in and the results out, in pieces. A row that needs a function of the CPU's gets NaN.
  void score(const double* columns, std::size_t stride, std::span<double> results, StageTimer* timer) const;

private:
  DeviceDensity(const device::Context& context, std::size_t width, std::string_view declarations,
                std::string_view body);

  std::size_t width_;
  std::size_t pieceRows_;
  device::Queue queue_;
  device::Kernel kernel_;
  device::Buffer columns_;
  device::Buffer results_;
};

}  // namespace credence::profile
