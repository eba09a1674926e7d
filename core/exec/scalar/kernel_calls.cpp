#include "core/exec/scalar/kernel_calls.h"

#include <algorithm>
#include <numeric>

#include "core/simd/lanes.h"

namespace credence::exec::scalar {

namespace {

/// A call for several lanes has a pack for each argument, the result, each partial and the mask. The kernels'
/// packs may be wider than the program's.
constexpr std::size_t stride = simd::maxLanes;

Resources::Call together(const ops::ElementwiseKernels& kernels, std::size_t count, std::size_t lanes,
                         bool withPartials) {
  return [&kernels, count, rows = ops::Rows{0, lanes}, withPartials](double* first) {
    double* results = first + count * stride;
    SmallVector<ops::KernelArgument> all(count);
    for (std::size_t k = 0; k < count; ++k) all[k] = {first + k * stride, results + (k + 1) * stride};
    kernels.forward(all.span(), rows, results);
    if (!withPartials) return 0.0;
    std::array<double, stride> ones{};
    ones.fill(1);
    std::fill_n(results + stride, count * stride, 0.0);
    kernels.backward(all.span(), rows, results, ones.data());
    return 0.0;
  };
}

Resources::Call oneByOne(const ops::ElementwiseKernels& kernels, std::size_t count, std::size_t lanes,
                         bool withPartials) {
  std::vector<std::uint32_t> slots{static_cast<std::uint32_t>(count * stride)};
  for (std::size_t k = 0; k < count; ++k) slots.push_back(static_cast<std::uint32_t>(k * stride));
  return [&kernels, count, lanes, withPartials, slots](double* first) {
    SmallVector<double> some(count);
    for (double* lane = first; lane != first + lanes; ++lane) {
      if (lane[(2 * count + 1) * stride] == 0) continue;
      if (withPartials) {
        kernels.step(lane, slots.data(), count, some.data());
        for (std::size_t k = 0; k < count; ++k) lane[(count + 1 + k) * stride] = some[k];
      } else {
        for (std::size_t k = 0; k < count; ++k) some[k] = lane[k * stride];
        lane[count * stride] = kernels.real(some.data(), count);
      }
    }
    return 0.0;
  };
}

}  // namespace

std::vector<Id> callInLanes(BlockBuilder& code, const ops::ElementwiseKernels& kernels,
                            std::span<const Id> arguments, bool withPartials) {
  const std::size_t count = arguments.size();
  const auto lanes = static_cast<std::size_t>(code.allocator().lanes());
  const Area area = code.allocator().packs((2 * count + 2) * stride / lanes);
  const auto place = [&](std::size_t k) {
    return Place{area, static_cast<std::int32_t>(k * stride), none, true};
  };
  for (std::size_t k = 0; k < count; ++k) code.store(place(k), arguments[k]);
  // A formula that cannot be written out at all goes lane by lane in its kernels too, idle or not.
  const bool hasVectorForm =
      code.busyLanes == none || kernels.write != nullptr || kernels.writeLong != nullptr;
  const bool isTogether = hasVectorForm && (code.hasQuickFunctions || withPartials);
  if (!isTogether)
    code.store(place(2 * count + 1), code.busyLanes == none ? code.number(allLanes) : code.busyLanes);
  code.call(code.allocator().call((isTogether ? together : oneByOne)(kernels, count, lanes, withPartials)),
            area);
  std::vector<Id> found;
  for (std::size_t k = 0; k <= (withPartials ? count : 0); ++k) found.push_back(code.load(place(count + k)));
  return found;
}

Area passInMemory(BlockBuilder& code, std::span<const Id> arguments, std::size_t spare) {
  const Area area = code.allocator().memory(arguments.size() + spare);
  std::int32_t element = 0;
  for (const Id argument : arguments) code.store({area, element++}, argument);
  return area;
}

std::vector<Id> writeElementwise(BlockBuilder& code, const ops::Op& op, std::span<const Id> arguments,
                                 bool withPartials) {
  const std::size_t count = arguments.size();
  const ops::ElementwiseKernels& kernels = op.elementwise();
  std::vector<Id> found;
  if (kernels.write != nullptr) {
    std::vector<ops::Symbol> symbols(2 * count + 1);
    std::ranges::transform(arguments, symbols.begin(), ops::Symbol::named);
    ops::SymbolWriter::current() = &code;
    kernels.write(std::span(symbols).first(count), &symbols[count]);
    for (const ops::Symbol symbol : std::span(symbols).subspan(count)) found.push_back(symbol.id);
    return found;
  }
  if (!std::ranges::all_of(arguments, [&](Id id) { return code.isUniform(id); }))
    return callInLanes(code, kernels, arguments, withPartials);
  // After the arguments come the result and the partials.
  const Area area = passInMemory(code, arguments, count + 1);
  if (!withPartials) {
    const auto value = [real = kernels.real, count](double* first) { return real(first, count); };
    return {code.call(code.allocator().call(value), area)};
  }
  std::vector<std::uint32_t> slots(count + 1, static_cast<std::uint32_t>(count));
  std::iota(slots.begin() + 1, slots.end(), 0);
  const auto step = [run = kernels.step, slots, count](double* first) {
    run(first, slots.data(), count, first + count + 1);
    return first[count];
  };
  found.push_back(code.call(code.allocator().call(step), area));
  for (std::size_t k = 0; k < count; ++k)
    found.push_back(code.load({area, static_cast<std::int32_t>(count + 1 + k)}));
  return found;
}

BlockLayout::BlockLayout(std::span<const std::size_t> operandSizes, std::size_t resultSize)
    : resultSize_(resultSize) {
  for (const std::size_t size : operandSizes) {
    operands_.emplace_back(results, size);
    for (std::size_t i = 0; i < size; ++i) positions.push_back(static_cast<std::int32_t>(results++));
    results += simd::maxLanes;
  }
  half = results + resultSize + simd::maxLanes;
}

SmallVector<ops::KernelArgument> BlockLayout::arguments(double* area) const {
  SmallVector<ops::KernelArgument> all(operands_.size());
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    const auto [first, size] = operands_[k];
    all[k] = {.values = area + first, .adjoints = area + half + first, .size = size, .broadcast = size == 1};
  }
  return all;
}

void BlockLayout::forward(const ops::Op& op, double* area) const {
  op.block().forward(op, arguments(area).span(), area + results);
}

void BlockLayout::backward(const ops::Op& op, double* area) const {
  const double* adjoints = area + half + results;
  std::fill_n(area + half, results, 0.0);
  if (std::any_of(adjoints, adjoints + resultSize_, [](double adjoint) { return adjoint != 0; }))
    op.block().backward(op, arguments(area).span(), area + results, adjoints);
}

}  // namespace credence::exec::scalar
