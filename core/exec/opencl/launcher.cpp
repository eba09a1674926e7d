#include "core/exec/opencl/launcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/exec/opencl/kernel.h"
#include "core/exec/opencl/sums.h"

namespace credence::exec::opencl {
namespace {

using Index = Stage::Index;

std::string nameOf(std::size_t stage) {
  return fmt::format("stage{}", stage);
}

/// Calls `visit` with the sum and the position of each of a kernel's shares.
template <class Visit>
void forEachShare(const Stage& stage, const Kernel& kernel, Visit visit) {
  for (const Kernel::Shares& shares : kernel.shares) {
    if (shares.gather == Stage::none) {
      for (std::size_t lane = 0; lane < kernel.lanes; ++lane) visit(shares.sum, shares.first + lane);
      continue;
    }
    for (std::size_t row = 0; row < stage.rows; ++row) {
      const Index input = stage.gathers[shares.gather][row];
      if (input != Stage::none) visit(Kernel::firstAdjointSum + input, shares.first + row);
    }
  }
}

}  // namespace

Launcher::Launcher(device::Context context, std::vector<Stage> stages)
    : context_(std::move(context)), queue_(context_.queue()), stages_(stages.size()) {
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages_[i].firstInput = static_cast<Index>(inputs_.size());
    inputs_.insert(inputs_.end(), stages[i].inputs.begin(), stages[i].inputs.end());
    firstSums_.push_back(
        static_cast<Index>(firstSums_[i] + Kernel::firstAdjointSum + stages[i].inputs.size()));
  }
  const std::size_t sumCount = firstSums_.back();
  std::size_t places = (sumCount + 31) / 32 * 32;
  std::vector<Kernel> kernels;
  std::string source = std::string(kernelPrelude) + Sums::source;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Kernel& kernel = kernels.emplace_back(printKernel(stages[i], nameOf(i)));
    source += kernel.source;
    stages_[i].lanes = kernel.lanes;
    stages_[i].firstShare = static_cast<Index>(std::exchange(places, places + kernel.shareCount));
  }
  // Half of what an index can reach is left for partial sums.
  if (places > Stage::none / 2) {
    throw device::DeviceError(
        device::Failure::Memory,
        fmt::format("a gradient on {} would add up more than 2^31 values, which is the limit",
                    context_.info().name));
  }

  const auto forAllShares = [&](auto visit) {
    for (std::size_t i = 0; i < stages.size(); ++i) {
      forEachShare(stages[i], kernels[i], [&](Index sum, std::size_t share) {
        visit(firstSums_[i] + sum, stages_[i].firstShare + share);
      });
    }
  };
  std::vector<Index> starts(sumCount + 1);
  forAllShares([&](Index sum, std::size_t /*place*/) { ++starts[sum + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Sums sums(starts, places);
  std::vector<Index> members(starts.back());
  forAllShares([&](Index sum, std::size_t place) { members[starts[sum]++] = static_cast<Index>(place); });
  levels_ = sums.levels;
  places_ = sums.places;

  chunks_ = context_.upload(std::as_bytes(std::span(sums.chunks)));
  members_ = context_.upload(std::as_bytes(std::span(members)));
  for (std::size_t i = 0; i < stages.size(); ++i) {
    stages_[i].columns = upload(std::move(stages[i].columns), kernels[i].stride);
    stages_[i].gathers = upload(std::move(stages[i].gathers), kernels[i].stride);
  }
  // The driver and the screen need memory too.
  const std::uint64_t room = std::min(context_.freeMemory() / 2, context_.info().largestBuffer);
  mostRequests_ = std::clamp<std::uint64_t>(room / (places_ * sizeof(double)), 1, mostChains);
  makeRoomFor(1);

  const device::Program program = context_.build(source);
  addShares_ = program.kernel(Sums::name);
  for (std::size_t i = 0; i < stages.size(); ++i) stages_[i].kernel = program.kernel(nameOf(i));
}

template <class Number>
device::Buffer Launcher::upload(std::vector<std::vector<Number>> lists, std::size_t stride) {
  device::Buffer buffer = context_.allocate(lists.size() * stride * sizeof(Number));
  for (std::size_t i = 0; i < lists.size(); ++i)
    queue_.write(buffer, std::as_bytes(std::span(lists[i])), i * stride * sizeof(Number));
  return buffer;
}

void Launcher::makeRoomFor(std::size_t requests) {
  if (shares_.bytes() >= places_ * requests * sizeof(double)) return;
  shares_ = inputValues_ = {};
  inputValues_ = context_.allocate(inputs_.size() * requests * sizeof(double));
  shares_ = context_.allocate(places_ * requests * sizeof(double));
}

void Launcher::start(const device::Kernel& kernel, std::size_t items,
                     const std::vector<device::Argument>& arguments) {
  const std::size_t size = std::min<std::size_t>(128, kernel.largestGroup());
  queue_.launch(kernel, (items + size - 1) / size, size, arguments);
}

void Launcher::launch(std::span<Request* const> requests) {
  const auto chains = static_cast<Index>(requests.size());
  const std::size_t sumCount = firstSums_.back();
  makeRoomFor(chains);
  sent_.resize(inputs_.size() * chains);
  received_.resize(sumCount * chains);
  for (std::size_t chain = 0; chain < chains; ++chain) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) sent_[i * chains + chain] = requests[chain]->inputs[i];
  }
  queue_.startWrite(inputValues_, std::as_bytes(std::span(sent_)));
  for (const Loaded& stage : stages_) {
    start(stage.kernel, stage.lanes * chains,
          {stage.columns, stage.gathers, inputValues_, shares_, stage.firstInput, stage.firstShare, chains});
  }
  for (std::size_t level = 0; level + 1 < levels_.size(); ++level) {
    const auto first = static_cast<Index>(levels_[level]);
    const auto count = static_cast<Index>(levels_[level + 1] - first);
    start(addShares_, std::size_t{count} * chains, {chunks_, members_, shares_, first, count, chains});
  }
  queue_.read(shares_, std::as_writable_bytes(std::span(received_)));
  for (std::size_t chain = 0; chain < chains; ++chain) {
    for (std::size_t i = 0; i < sumCount; ++i) requests[chain]->results[i] = received_[i * chains + chain];
  }
}

}  // namespace credence::exec::opencl
