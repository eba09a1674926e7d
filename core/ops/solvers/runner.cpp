// Runs a subprogram in forward mode, with a value and its derivatives side by side in the lanes of a row.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/solvers/runner.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/small_vector.h"
#include "core/ops/solvers/subprogram.h"
#include "core/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)
using Code = Subprogram::Code;

/// The pack at lane `i` of a row, with `value` in the place of the row's own.
HWY_INLINE Pack withValue(std::size_t i, Pack value, Pack derivatives) {
  return i == 0 ? select(firstLanes(1), value, derivatives) : derivatives;
}

/// The chain rule. A zero derivative masks an infinite slope, as that of a root of time at zero.
HWY_INLINE void chain(double value, const double* slopes, const Subprogram::Row* arguments, std::size_t count,
                      const double* rows, std::size_t width, double* result) {
  for (std::size_t i = 0; i < width; i += laneCount) {
    Pack total;
    for (std::size_t k = 0; k < count; ++k) {
      if (slopes[k] == 0) continue;
      const Pack derivatives = load(rows + arguments[k] + i);
      total = total + zeroWhere(derivatives == 0.0, derivatives * slopes[k]);
    }
    store(withValue(i, value, total), result + i);
  }
}

/// A block op has only a backward rule, which gives the slopes of one result at a time.
HWY_NOINLINE void runBlock(const Subprogram::Call& call, const SubprogramMemory& memory) {
  const std::size_t count = call.rows.size() - 1;
  const std::size_t half = count + call.resultCount + (call.sizes.size() + 1) * simd::maxLanes;
  SmallVector<KernelArgument> arguments(call.sizes.size());
  double* results = memory.scratch;
  const Subprogram::Row* source = call.rows.data() + 1;
  for (std::size_t k = 0; k < call.sizes.size(); ++k) {
    const std::uint32_t size = call.sizes[k];
    arguments[k] = {.values = results, .adjoints = results + half, .size = size, .broadcast = size == 1};
    for (std::size_t i = 0; i < size; ++i) *results++ = memory.rows[*source++];
    results = std::fill_n(results, simd::maxLanes, 0.0);
  }
  call.op->block().forward(*call.op, arguments.span(), results);

  double* slopes = memory.scratch + half;
  for (const std::uint32_t wanted : call.wanted) {
    if (memory.hasDirections) {
      std::fill_n(slopes, half, 0.0);
      results[half + wanted] = 1;
      call.op->block().backward(*call.op, arguments.span(), results, results + half);
      double* packed = slopes;
      for (const KernelArgument& argument : arguments.span()) {
        for (std::size_t i = 0; i < argument.size; ++i) *packed++ = argument.adjoints[i];
      }
    }
    chain(results[wanted], slopes, call.rows.data() + 1, memory.hasDirections ? count : 0, memory.rows,
          memory.width, memory.rows + call.rows[0] + wanted * memory.width);
  }
}

HWY_INLINE void multiplyRows(const double* a, const double* b, std::size_t width, double* result) {
  const Pack x = *a;
  const Pack y = *b;
  for (std::size_t i = 0; i < width; i += laneCount)
    store(withValue(i, x * y, mulAdd(x, load(b + i), y * load(a + i))), result + i);
}

HWY_INLINE void divideRows(const double* a, const double* b, std::size_t width, double* result) {
  const Pack quotient = *a / *b;
  const Pack inverse = 1 / *b;
  for (std::size_t i = 0; i < width; i += laneCount)
    store(withValue(i, quotient, (load(a + i) - quotient * load(b + i)) * inverse), result + i);
}

/// `Width` is 0 for any width.
template <std::size_t Width>
bool run(const Subprogram& program, std::span<const Subprogram::Instruction> code,
         const SubprogramMemory& memory, double* results) {
  const std::size_t width = Width == 0 ? memory.width : Width;
  double* const rows = memory.rows;
  for (const auto [operation, row, a, b] : code) {
    double* result = rows + row;
    if (operation == Code::Multiply) {
      multiplyRows(rows + a, rows + b, width, result);
    } else if (operation <= Code::Subtract) {
      const Pack sign = operation == Code::Add ? 1.0 : -1.0;
      for (std::size_t i = 0; i < width; i += laneCount)
        store(mulAdd(sign, load(rows + b + i), load(rows + a + i)), result + i);
    } else if (operation == Code::Divide) {
      divideRows(rows + a, rows + b, width, result);
    } else if (operation == Code::Step) {
      const Subprogram::Call& call = program.calls[a];
      const std::size_t count = call.rows.size() - 1;
      call.op->elementwise().step(rows, call.rows.data(), count, memory.scratch);
      chain(*result, memory.scratch, call.rows.data() + 1, count, rows, width, result);
    } else if (operation == Code::Block) {
      runBlock(program.calls[a], memory);
    } else if (const auto [lower, upper] = program.intervals[b];
               !(rows[a] >= lower && rows[a] <= upper) && !memory.isTrusted) {
      return false;
    }
  }
  if (results == nullptr) return true;
  for (const Subprogram::Row output : program.outputs) {
    for (std::size_t i = 0; i < width; i += laneCount) store(load(rows + output + i), results + i);
    results += width;
  }
  return true;
}

}  // namespace

SubprogramRunner runnerFor(std::size_t width) {
  if (width == simd::maxLanes) return run<simd::maxLanes>;
  return width == 2 * simd::maxLanes ? run<2 * simd::maxLanes> : run<0>;
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

HWY_EXPORT(runnerFor);

SubprogramRunner subprogramRunner(std::size_t width) {
  simd::instructionSet();
  return HWY_DYNAMIC_DISPATCH(runnerFor)(width);
}

}  // namespace credence::ops
#endif
