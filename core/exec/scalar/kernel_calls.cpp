#include "core/exec/scalar/kernel_calls.h"

#include <algorithm>
#include <numeric>

#include "core/simd/lanes.h"

namespace credence::exec::scalar {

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
