// Elementwise ops of any number of arguments: the reductions of a small container in each row.

#include "core/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ops/kernels/finitary.cpp"
#include <hwy/foreach_target.h>

#include "core/ops/kernels/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {
namespace {

HWY_INLINE Pack at(const KernelArgument& argument, Rows rows, std::size_t row) {
  if (argument.broadcast) return *argument.values;
  return load(argument.values + (argument.advances ? rows.first : 0) + row);
}

HWY_INLINE void addAdjoint(const KernelArgument& argument, Rows rows, std::size_t row, Pack adjoint) {
  if (argument.adjoints == nullptr) return;
  if (argument.broadcast) {
    *argument.adjoints += sumOfLanes(adjoint);
    return;
  }
  double* to = argument.adjoints + (argument.advances ? rows.first : 0) + row;
  store(load(to) + adjoint, to);
}

struct ScalarSource {
  const double* values;
  HWY_INLINE double operator()(std::size_t k) const { return values[k]; }
};

struct SlotSource {
  const double* values;
  const std::uint32_t* slots;
  HWY_INLINE double operator()(std::size_t k) const { return values[slots[k]]; }
};

struct SymbolSource {
  const Symbol* symbols;
  Symbol operator()(std::size_t k) const { return symbols[k]; }
};

struct PackSource {
  KernelArguments arguments;
  Rows rows;
  std::size_t row;
  HWY_INLINE Pack operator()(std::size_t k) const { return at(arguments[k], rows, row); }
};

struct SumOf {
  static constexpr auto name = "sum_of";
  static constexpr bool isCostly = false;
  template <class V, class Source>
  static V value(Source x, std::size_t count) {
    V total = x(0);
    for (std::size_t k = 1; k < count; ++k) total = total + x(k);
    return total;
  }
  template <class V, class Source>
  static V partial(Source /*x*/, std::size_t /*k*/, V /*result*/) {
    return 1.0;
  }
  static void write(std::span<const Symbol> x, Symbol* found) {
    found[0] = value<Symbol>(SymbolSource{x.data()}, x.size());
    std::fill_n(found + 1, x.size(), 1.0);
  }
};

/// The log of a sum of exponentials. In a mixture each exponent comes after its weight, whose slope holds at
/// zero too.
template <bool IsMixture>
struct LogSumOf {
  static constexpr auto name = IsMixture ? "log_mix_of" : "log_sum_exp_of";
  static constexpr bool isCostly = true;
  /// The arguments of one component, of which the exponent is the last.
  static constexpr std::size_t stride = IsMixture ? 2 : 1;

  template <class V, class Source>
  static V shiftOf(Source x, std::size_t count) {
    V largest = -infinity;
    for (std::size_t k = stride - 1; k < count; k += stride) {
      const V exponent = IsMixture ? select(x(k - 1) > 0.0, x(k), -infinity) : x(k);
      largest = select(exponent > largest, exponent, largest);
    }
    return zeroUnless(abs(largest) < infinity, largest);
  }
  /// A component with no weight may lie far above the shift, and must stay finite.
  template <class V>
  static V relative(V exponent, V shift) {
    return exp(IsMixture ? select(exponent - shift > 709.0, 709.0, exponent - shift) : exponent - shift);
  }
  template <class V, class Source>
  static V weighted(Source x, std::size_t k, V share) {
    return IsMixture ? x(k - 1) * share : share;
  }
  template <class V, class Source>
  static V totalOf(Source x, std::size_t count, V shift) {
    V total = 0.0;
    for (std::size_t k = stride - 1; k < count; k += stride)
      total = total + weighted(x, k, relative(x(k), shift));
    return total;
  }
  template <class V, class Source>
  static V value(Source x, std::size_t count) {
    const V shift = shiftOf<V>(x, count);
    return shift + log(totalOf(x, count, shift));
  }
  /// The exponentials of the value serve the partials too.
  static void write(std::span<const Symbol> arguments, Symbol* found) {
    const SymbolSource x{arguments.data()};
    found[0] = value<Symbol>(x, arguments.size());
    const auto shift = shiftOf<Symbol>(x, arguments.size());
    const Symbol scale = 1.0 / totalOf(x, arguments.size(), shift);
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      const std::size_t last = k | (stride - 1);
      const Symbol share = zeroWhere(x(last) == -infinity, relative(x(last), shift) * scale);
      found[k + 1] = k == last ? weighted(x, k, share) : share;
    }
  }
  template <class V, class Source>
  static V partial(Source x, std::size_t k, V result) {
    const std::size_t last = k | (stride - 1);
    const V share = zeroWhere(x(last) == -infinity, relative(x(last), result));
    return k == last ? weighted(x, k, share) : share;
  }
};

template <class F>
struct FinitaryKernels {
  static double real(const double* arguments, std::size_t count) {
    return F::template value<double>(ScalarSource{arguments}, count);
  }

  static void step(double* values, const std::uint32_t* slots, std::size_t count, double* partials) {
    for (std::size_t k = 0; k < count; ++k) partials[k] = values[slots[k + 1]];
    const double result = values[slots[0]] = real(partials, count);
    for (std::size_t k = 0; k < count; ++k)
      partials[k] = F::partial(SlotSource{values, slots + 1}, k, result);
  }

  HWY_FLATTEN static void forward(KernelArguments arguments, Rows rows, double* results) {
    for (std::size_t row = 0; row < rows.count; row += laneCount)
      store(F::template value<Pack>(PackSource{arguments, rows, row}, arguments.size()), results + row);
  }

  HWY_INLINE static void push(KernelArguments arguments, Rows rows, std::size_t row, Pack result,
                              Pack adjoint) {
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      addAdjoint(
          arguments[k], rows, row,
          zeroWhere(adjoint == 0.0, adjoint * F::partial(PackSource{arguments, rows, row}, k, result)));
    }
  }

  HWY_FLATTEN static void backward(KernelArguments arguments, Rows rows, const double* results,
                                   const double* adjoints) {
    for (std::size_t row = 0; row < rows.count; row += laneCount) {
      push(arguments, rows, row, load(results + row),
           zeroUnless(firstLanes(rows.count - row), load(adjoints + row)));
    }
  }

  HWY_FLATTEN static double term(KernelArguments arguments, Rows rows, const KernelArgument& weights) {
    Pack total;
    for (std::size_t row = 0; row < rows.count; row += laneCount) {
      const Pack weight = zeroUnless(firstLanes(rows.count - row), at(weights, rows, row));
      const Pack result = F::template value<Pack>(PackSource{arguments, rows, row}, arguments.size());
      total = total + zeroWhere(weight == 0.0, weight * result);
      push(arguments, rows, row, result, weight);
    }
    return sumOfLanes(total);
  }

  static OpDefinition define() {
    return {.name = F::name,
            .arity = finitary,
            .isCostly = F::isCostly,
            .elementwise = {real, nullptr, step, forward, backward, term, F::write},
            .testRanges = {positiveRange, anyRange, positiveRange, anyRange}};
  }
};

/// The argument after the first that the first names, counting from 1. NaN if there is none.
struct PickKernels {
  static std::size_t positionOf(double index, std::size_t count) {
    return index >= 1 && index < static_cast<double>(count) ? static_cast<std::size_t>(index) : 0;
  }

  static std::size_t offsetOf(const KernelArgument& argument, Rows rows, std::size_t row) {
    return argument.broadcast ? 0 : (argument.advances ? rows.first : 0) + row;
  }

  static double real(const double* arguments, std::size_t count) {
    const std::size_t k = positionOf(arguments[0], count);
    return k == 0 ? notANumber : arguments[k];
  }

  static void step(double* values, const std::uint32_t* slots, std::size_t count, double* partials) {
    const std::size_t chosen = positionOf(values[slots[1]], count);
    for (std::size_t k = 0; k < count; ++k) partials[k] = k == chosen && k > 0 ? 1 : 0;
    values[slots[0]] = chosen == 0 ? notANumber : values[slots[chosen + 1]];
  }

  /// Also hands on the row's adjoint.
  static double pick(KernelArguments arguments, Rows rows, std::size_t row, double adjoint) {
    const std::size_t k =
        positionOf(arguments[0].values[offsetOf(arguments[0], rows, row)], arguments.size());
    if (k == 0) return notANumber;
    const std::size_t offset = offsetOf(arguments[k], rows, row);
    if (adjoint != 0 && arguments[k].adjoints != nullptr) arguments[k].adjoints[offset] += adjoint;
    return arguments[k].values[offset];
  }

  static void forward(KernelArguments arguments, Rows rows, double* results) {
    for (std::size_t row = 0; row < rows.count; ++row) results[row] = pick(arguments, rows, row, 0);
  }

  static void backward(KernelArguments arguments, Rows rows, const double* /*results*/,
                       const double* adjoints) {
    for (std::size_t row = 0; row < rows.count; ++row) pick(arguments, rows, row, adjoints[row]);
  }

  static double term(KernelArguments arguments, Rows rows, const KernelArgument& weights) {
    double total = 0;
    for (std::size_t row = 0; row < rows.count; ++row) {
      const double weight = weights.values[offsetOf(weights, rows, row)];
      if (weight != 0) total += weight * pick(arguments, rows, row, weight);
    }
    return total;
  }

  static void write(std::span<const Symbol> x, Symbol* found) {
    found[0] = notANumber;
    found[1] = 0.0;
    for (std::size_t k = 1; k < x.size(); ++k) {
      const auto isChosen = x[0] >= static_cast<double>(k) && x[0] < static_cast<double>(k + 1);
      found[0] = select(isChosen, x[k], found[0]);
      found[k + 1] = zeroUnless(isChosen, 1.0);
    }
  }

  static OpDefinition define() {
    return {.name = "pick",
            .arity = finitary,
            .elementwise = {real, nullptr, step, forward, backward, term, nullptr, write},
            .testRanges = {{1.01, 2.99}, anyRange}};
  }
};

/// The exponentials of the value serve the partials too.
template <class F>
HWY_FLATTEN double logSumTerm(KernelArguments arguments, Rows rows, const KernelArgument& weights) {
  constexpr std::size_t mostKept = 64;
  if (arguments.size() > mostKept) return FinitaryKernels<F>::term(arguments, rows, weights);
  double kept[mostKept][laneCount];  // NOLINT(*-avoid-c-arrays)
  Pack total;
  for (std::size_t row = 0; row < rows.count; row += laneCount) {
    const PackSource x{arguments, rows, row};
    const Pack shift = F::template shiftOf<Pack>(x, arguments.size());
    Pack sum;
    for (std::size_t k = F::stride - 1; k < arguments.size(); k += F::stride) {
      const Pack share = F::relative(x(k), shift);
      store(share, kept[k]);
      sum = sum + F::weighted(x, k, share);
    }
    const Pack weight = withinRows(at(weights, rows, row), row, rows);
    const Mask unused = weight == 0.0;
    total = total + zeroWhere(unused, weight * (shift + log(sum)));
    const Pack scale = weight / sum;
    for (std::size_t k = F::stride - 1; k < arguments.size(); k += F::stride) {
      addAdjoint(arguments[k], rows, row, zeroWhere(unused, scale * F::weighted(x, k, load(kept[k]))));
      if (F::stride > 1) addAdjoint(arguments[k - 1], rows, row, zeroWhere(unused, scale * load(kept[k])));
    }
  }
  return sumOfLanes(total);
}

}  // namespace

void addFinitaryOps(std::vector<OpDefinition>& all) {
  all.push_back(PickKernels::define());
  all.push_back(FinitaryKernels<SumOf>::define());
  all.push_back(FinitaryKernels<LogSumOf<false>>::define());
  all.back().elementwise.term = logSumTerm<LogSumOf<false>>;
  all.push_back(FinitaryKernels<LogSumOf<true>>::define());
  all.back().elementwise.term = logSumTerm<LogSumOf<true>>;
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace credence::ops {

void addFinitaryOps(std::vector<OpDefinition>& all) {
  CREDENCE_DISPATCH(addFinitaryOps)(all);
}

}  // namespace credence::ops
#endif
