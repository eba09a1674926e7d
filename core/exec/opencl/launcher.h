#pragma once

#include "core/device/context.h"
#include "core/exec/opencl/batcher.h"
#include "core/exec/opencl/stage.h"

namespace credence::exec::opencl {

/// Stages on a device, with their data. For one thread at a time.
class Launcher {
public:
  /// Throws device::DeviceError, as does `launch`.
  Launcher(device::Context context, std::vector<Stage> stages);

  /// Those of all the stages, in a request's order.
  [[nodiscard]] const std::vector<ir::Cell>& inputs() const { return inputs_; }
  /// How many requests one launch has memory for.
  [[nodiscard]] std::size_t mostRequests() const { return mostRequests_; }

  /// Where each stage's begin among a request's results, and then the end.
  [[nodiscard]] const std::vector<Stage::Index>& firstSums() const { return firstSums_; }

  /// A request's results are the sums that Kernel lists, for one stage after another. No bit of them depends
  /// on the other requests.
  void launch(std::span<Request* const> requests);

private:
  struct Loaded {
    device::Kernel kernel{};
    device::Buffer columns{};
    device::Buffer gathers{};
    std::size_t lanes = 0;
    std::uint32_t firstInput = 0;
    std::uint32_t firstShare = 0;
  };

  template <class Number>
  device::Buffer upload(std::vector<std::vector<Number>> lists, std::size_t stride);
  void makeRoomFor(std::size_t requests);
  void start(const device::Kernel& kernel, std::size_t items, const std::vector<device::Argument>& arguments);

  device::Context context_;
  device::Queue queue_;
  std::vector<ir::Cell> inputs_;
  std::vector<Stage::Index> firstSums_{0};
  std::vector<Loaded> stages_;
  device::Kernel addShares_;
  device::Buffer chunks_;
  device::Buffer members_;
  std::vector<std::size_t> levels_;
  std::size_t places_ = 0;  ///< Of `shares_`, for each chain.
  std::size_t mostRequests_ = 1;
  device::Buffer inputValues_;
  device::Buffer shares_;
  std::vector<double> sent_;
  std::vector<double> received_;
};

}  // namespace credence::exec::opencl
