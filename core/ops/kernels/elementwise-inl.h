// Turns a formula into all the kernels of an elementwise op. Included once per Highway target.
//
// A formula is a struct with a `name`, a `value(x...)` and `partials(x..., result)`, each written once for
// a double or a Pack. It may have test `ranges` and an `integer` form, and derives from its family.

#if defined(CREDENCE_OPS_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_OPS_ELEMENTWISE_INL_H
#undef CREDENCE_OPS_ELEMENTWISE_INL_H
#else
#define CREDENCE_OPS_ELEMENTWISE_INL_H
#endif

#include <array>
#include <utility>

#include "core/ops/kernels/families.h"
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)
using simd::infinity;
using simd::notANumber;

template <class V, std::size_t N>
struct Partials {
  V of[N];
};

/// The rules that a family of ops shares.
template <int Arity, bool InLibrary, bool Costly>
struct Family {
  static constexpr int arity = Arity;
  static constexpr bool isLibraryFunction = InLibrary;
  static constexpr bool isCostly = Costly;
  static constexpr std::array<TestRange, 1> ranges{};
};

template <int Arity>
using Primitive = Family<Arity, false, false>;
template <int Arity>
using CostlyPrimitive = Family<Arity, false, true>;
template <int Arity>
using LibraryFunction = Family<Arity, true, false>;
template <int Arity>
using CostlyFunction = Family<Arity, true, true>;

inline constexpr TestRange anyRange{};
inline constexpr TestRange positiveRange{0.2, 4};
inline constexpr TestRange fractionRange{0.05, 0.95};

/// Reads an argument pack by pack, and collects its adjoints. A broadcast one is read from a pack of
/// copies, so that the loop has no branch.
class Stream {
public:
  HWY_INLINE Stream(const KernelArgument& argument, Rows rows, double* copies)
      : values_(argument.broadcast ? copies : argument.values + (argument.advances ? rows.first : 0)),
        mask_(argument.broadcast ? 0 : ~std::size_t{0}),
        adjoints_(argument.broadcast || argument.adjoints == nullptr
                      ? nullptr
                      : argument.adjoints + (argument.advances ? rows.first : 0)) {
    if (argument.broadcast) store(*argument.values, copies);
  }

  [[nodiscard]] HWY_INLINE Pack at(std::size_t row) const { return load(values_ + (row & mask_)); }

  HWY_INLINE void addAdjoint(std::size_t row, Pack adjoint) {
    total_ = total_ + adjoint;
    if (adjoints_ != nullptr) store(load(adjoints_ + row) + adjoint, adjoints_ + row);
  }

  HWY_INLINE void finish(const KernelArgument& argument) const {
    if (argument.broadcast && argument.adjoints != nullptr) *argument.adjoints += sumOfLanes(total_);
  }

private:
  Pack total_;
  const double* values_;
  std::size_t mask_;
  double* adjoints_;
};

template <class F, class = std::make_index_sequence<F::arity>>
struct Kernels;

template <class F, std::size_t... I>
struct Kernels<F, std::index_sequence<I...>> {
  static constexpr std::size_t arity = sizeof...(I);

  static double real(const double* arguments, std::size_t /*count*/) { return F::value(arguments[I]...); }
  static std::int64_t integer(const std::int64_t* arguments) { return F::integer(arguments[I]...); }

  HWY_FLATTEN static void step(double* values, const std::uint32_t* slots, std::size_t /*count*/,
                               double* partials) {
    const double x[] = {values[slots[I + 1]]...};
    const double result = F::value(x[I]...);
    const Partials<double, arity> slopes = F::partials(x[I]..., result);
    values[slots[0]] = result;
    ((partials[I] = slopes.of[I]), ...);
  }

  HWY_FLATTEN static void forward(KernelArguments arguments, Rows rows, double* results) {
    double copies[arity][laneCount];
    const Stream streams[] = {Stream(arguments[I], rows, copies[I])...};
    for (std::size_t row = 0; row < rows.count; row += laneCount)
      store(F::value(streams[I].at(row)...), results + row);
  }

  HWY_INLINE static void push(Stream* streams, std::size_t row, const Partials<Pack, arity>& slopes,
                              Pack adjoint) {
    const Mask unused = adjoint == 0.0;
    (streams[I].addAdjoint(row, zeroWhere(unused, adjoint * slopes.of[I])), ...);
  }

  HWY_FLATTEN static void backward(KernelArguments arguments, Rows rows, const double* results,
                                   const double* adjoints) {
    double copies[arity][laneCount];
    Stream streams[] = {Stream(arguments[I], rows, copies[I])...};
    std::size_t row = 0;
    for (; row + laneCount <= rows.count; row += laneCount)
      push(streams, row, F::partials(streams[I].at(row)..., load(results + row)), load(adjoints + row));
    if (row < rows.count) {
      push(streams, row, F::partials(streams[I].at(row)..., load(results + row)),
           zeroUnless(firstLanes(rows.count - row), load(adjoints + row)));
    }
    (streams[I].finish(arguments[I]), ...);
  }

  HWY_FLATTEN static double term(KernelArguments arguments, Rows rows, const KernelArgument& weights) {
    double copies[arity + 1][laneCount];
    Stream streams[] = {Stream(arguments[I], rows, copies[I])...};
    const Stream weightStream(weights, rows, copies[arity]);
    Pack total;
    for (std::size_t row = 0; row < rows.count; row += laneCount) {
      Pack weight = weightStream.at(row);
      if (HWY_UNLIKELY(row + laneCount > rows.count))
        weight = zeroUnless(firstLanes(rows.count - row), weight);
      const Pack x[] = {streams[I].at(row)...};
      const Pack result = F::value(x[I]...);
      total = total + zeroWhere(weight == 0.0, weight * result);
      push(streams, row, F::partials(x[I]..., result), weight);
    }
    (streams[I].finish(arguments[I]), ...);
    return sumOfLanes(total);
  }
};

// NOLINTEND(*-avoid-c-arrays)

template <class F>
OpDefinition define() {
  using K = Kernels<F>;
  OpDefinition definition{.name = F::name,
                          .arity = F::arity,
                          .isLibraryFunction = F::isLibraryFunction,
                          .isCostly = F::isCostly,
                          .elementwise = {K::real, nullptr, K::step, K::forward, K::backward, K::term},
                          .testRanges = {F::ranges.begin(), F::ranges.end()}};
  if constexpr (requires { &F::integer; }) definition.elementwise.integer = K::integer;
  return definition;
}

template <class... Formulas>
void defineAll(std::vector<OpDefinition>& all) {
  (all.push_back(define<Formulas>()), ...);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
