#include "core/profile/device_density.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/base/text/lists.h"
#include "core/exec/opencl/row_code.h"
#include "core/exec/plan.h"

namespace credence::profile {
namespace {

using exec::opencl::RowCode;

constexpr std::size_t mostPieceValues = std::size_t{1} << 20U;

/// It leaves room for the other columns of a batch, each of which has buffers of its own.
std::size_t pieceRowsOn(const device::Context& context, std::size_t width) {
  const std::uint64_t room =
      std::min(context.freeMemory() / 16, context.info().largestBuffer) / sizeof(double);
  return std::max<std::size_t>(std::min(room, mostPieceValues) / width, 64);
}

}  // namespace

std::optional<DeviceDensity> DeviceDensity::of(const device::Context& context, const exec::Plan& plan,
                                               std::size_t width) {
  const exec::Plan::Stage& stage = plan.stages[0];
  if (!std::ranges::all_of(stage.instructions,
                           [](const auto& one) { return exec::opencl::isPrintable(*one.op); }))
    return std::nullopt;
  RowCode code;
  std::map<std::size_t, RowCode::Id> tiles;
  RowCode::Id last = 0;
  for (const exec::Plan::Instruction& instruction : stage.instructions) {
    std::vector<RowCode::Id> arguments;
    for (std::size_t i = instruction.first; i < instruction.last; ++i) {
      const exec::Plan::Place& place = plan.places[i];
      arguments.push_back(place.isConstant ? code.number(plan.constants[place.offset])
                          : place.isTile   ? tiles.at(place.offset)
                                         : code.read(fmt::format("x[{} * rows]", place.offset / stage.rows)));
    }
    tiles[instruction.result.offset] = last = code.apply(*instruction.op, arguments)[0];
  }
  const std::array wanted{code.doubtOf(last), last};
  return DeviceDensity(context, width, "",
                       fmt::format("{}*result = {} ? NAN : {};", code.statements(wanted),
                                   code.textOf(wanted[0]), code.textOf(last)));
}

DeviceDensity DeviceDensity::of(const device::Context& context, std::span<const double> logChances) {
  RowCode code;
  const std::string table = join(logChances, ", ", [&code](double x) { return code.textOf(code.number(x)); });
  return {context, 1, fmt::format("constant double table[] = {{{}}};", table),
          "*result = table[(int)*x - 1];"};
}

DeviceDensity::DeviceDensity(const device::Context& context, std::size_t width, std::string_view declarations,
                             std::string_view body)
    : width_(width),
      pieceRows_(pieceRowsOn(context, width)),
      queue_(context.queue()),
      kernel_(context
                  .build(fmt::format(R"(#pragma OPENCL FP_CONTRACT OFF
{}
kernel void score(ulong rows, global const double* x, global double* result) {{
  if (get_global_id(0) >= rows) return;
  x += get_global_id(0);
  result += get_global_id(0);
  {}
}})",
                                     declarations, body))
                  .kernel("score")),
      columns_(context.allocate(width * pieceRows_ * sizeof(double))),
      results_(context.allocate(pieceRows_ * sizeof(double))) {}

void DeviceDensity::score(const double* columns, std::size_t stride, std::span<double> results,
                          StageTimer* timer) const {
  const std::size_t groupSize = std::min<std::size_t>(64, kernel_.largestGroup());
  for (std::size_t first = 0; first < results.size(); first += pieceRows_) {
    const std::size_t rows = std::min(pieceRows_, results.size() - first);
    std::optional<StageTimer::Scope> stage(std::in_place, timer, "copy in");
    for (std::size_t k = 0; k < width_; ++k)
      queue_.write(columns_, std::as_bytes(std::span(columns + k * stride + first, rows)),
                   k * rows * sizeof(double));
    stage.emplace(timer, "kernel and copy out");
    queue_.launch(kernel_, (rows + groupSize - 1) / groupSize, groupSize,
                  {std::uint64_t{rows}, columns_, results_});
    queue_.read(results_, std::as_writable_bytes(results.subspan(first, rows)));
  }
}

}  // namespace credence::profile
