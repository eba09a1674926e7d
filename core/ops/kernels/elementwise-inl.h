// Turns a formula into all the kernels of an elementwise op. Included once per Highway target.
//
// A formula is a struct with a `name`, a `value(x...)` and `partials(x..., result)`, each written once for
// a double, a Pack or a Symbol. It may have test `ranges` and an `integer` form, and derives from its family.
// One whose value is `rest` + logSign * log(1 + `fraction`) may offer those parts as `split(x...)`, if its
// partials do not read the result. One that finds its value and then its partials together offers `both(x)`.

#if defined(CREDENCE_OPS_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_OPS_ELEMENTWISE_INL_H
#undef CREDENCE_OPS_ELEMENTWISE_INL_H
#else
#define CREDENCE_OPS_ELEMENTWISE_INL_H
#endif

#include <algorithm>
#include <array>
#include <utility>

#include "core/ops/kernels/families.h"
#include "core/ops/symbol.h"
#include "core/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::ops::HWY_NAMESPACE {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

using namespace simd::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace)
using simd::infinity;
using simd::notANumber;

// An overload for packs, where core/simd has one, is preferred to these.
// clang-format off
#define CREDENCE_OF_ONE(name) \
  template <class V> HWY_INLINE V name(V x) { return eachLane([](double a) { return std::name(a); }, x); }
#define CREDENCE_OF_TWO(name) \
  template <class V> HWY_INLINE V name(V x, V y) { \
    return eachLane([](double a, double b) { return std::name(a, b); }, x, y); \
  }
CREDENCE_LIBRARY_FUNCTIONS(CREDENCE_OF_ONE, CREDENCE_OF_TWO)
#undef CREDENCE_OF_ONE
#undef CREDENCE_OF_TWO
// clang-format on

template <class V, std::size_t N>
struct Partials {
  V of[N];
};

/// The fraction lies in [0, 1].
struct LogSplit {
  Pack rest;
  Pack fraction;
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

/// A formula that has only `both`.
template <class F, std::size_t... I>
struct AllAtOnce : CostlyPrimitive<sizeof...(I)> {
  static constexpr std::size_t count = sizeof...(I);

  template <class V, class... Rest>
  static V value(V first, Rest... rest) {
    return F::both(Partials<V, count>{first, rest...}.of).of[0];
  }
  template <class V, class... Rest>
  static Partials<V, count> partials(V first, Rest... restAndResult) {
    const Partials<V, count + 1> found = F::both(Partials<V, count + 1>{first, restAndResult...}.of);
    return {found.of[I + 1]...};
  }
};

/// A formula with a quick form of `both` for ordinary lanes and a careful one for the others. A lane's result
/// never depends on its neighbours.
template <class F, std::size_t... I>
struct TwoForms : AllAtOnce<F, I...> {
  static constexpr std::size_t count = sizeof...(I);

  template <class V>
  static Partials<V, count + 1> both(const V* x) {
    const Partials<V, count + 1> quick = F::quick(x[I]...);
    const auto isOrdinary = F::isOrdinary(x[I]...);
    if (HWY_LIKELY(all(isOrdinary))) return quick;
    const Partials<V, count + 1> careful = F::careful(x[I]...);
    return {select(isOrdinary, quick.of[0], careful.of[0]),
            select(isOrdinary, quick.of[I + 1], careful.of[I + 1])...};
  }
};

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

  /// With `Repeats`, the lanes past the last row repeat it, so that they send no formula down a slow path.
  template <bool Repeats>
  [[nodiscard]] HWY_INLINE Pack within(std::size_t row, Rows rows) const {
    if (!Repeats || HWY_LIKELY(row + laneCount <= rows.count)) return at(row);
    return select(firstLanes(rows.count - row), at(row), values_[(rows.count - 1) & mask_]);
  }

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

/// Zero in the lanes past the last row.
HWY_INLINE Pack withinRows(Pack pack, std::size_t row, Rows rows) {
  return HWY_UNLIKELY(row + laneCount > rows.count) ? zeroUnless(firstLanes(rows.count - row), pack) : pack;
}

template <class F, class = std::make_index_sequence<F::arity>>
struct Kernels;

template <class F, std::size_t... I>
struct Kernels<F, std::index_sequence<I...>> {
  static constexpr std::size_t arity = sizeof...(I);

  static double real(const double* arguments, std::size_t /*count*/) { return F::value(arguments[I]...); }
  static std::int64_t integer(const std::int64_t* arguments) { return F::integer(arguments[I]...); }

  template <class V>
  HWY_INLINE static Partials<V, arity + 1> both(const V* x) {
    if constexpr (requires { F::both(x); }) {
      return F::both(x);
    } else {
      const V result = F::value(x[I]...);
      const Partials<V, arity> slopes = F::partials(x[I]..., result);
      return {result, slopes.of[I]...};
    }
  }

  HWY_FLATTEN static void step(double* values, const std::uint32_t* slots, std::size_t /*count*/,
                               double* partials) {
    const double x[] = {values[slots[I + 1]]...};
    const Partials<double, arity + 1> found = both(x);
    values[slots[0]] = found.of[0];
    ((partials[I] = found.of[I + 1]), ...);
  }

  static void write(std::span<const Symbol> x, Symbol* found) {
    const Partials<Symbol, arity + 1> written = both(x.data());
    std::copy_n(written.of, arity + 1, found);
  }

  HWY_FLATTEN static void forward(KernelArguments arguments, Rows rows, double* results) {
    double copies[arity][laneCount];
    const Stream streams[] = {Stream(arguments[I], rows, copies[I])...};
    for (std::size_t row = 0; row < rows.count; row += laneCount)
      store(F::value(streams[I].template within<F::isCostly>(row, rows)...), results + row);
  }

  HWY_INLINE static void push(Stream* streams, std::size_t row, const Partials<Pack, arity>& slopes,
                              Pack adjoint) {
    const Mask unused = adjoint == 0.0;
    (streams[I].addAdjoint(row, zeroWhere(unused, adjoint * slopes.of[I])), ...);
  }

  /// The adjoints of one argument. Where partials are cheap, a short loop for each that is wanted beats one
  /// loop for all.
  template <std::size_t K>
  HWY_INLINE static void backwardTo(const KernelArgument& argument, const Stream* streams, Rows rows,
                                    const double* results, const double* adjoints) {
    if (argument.adjoints == nullptr) return;
    const std::size_t last = rows.count / laneCount * laneCount;
    Pack total;
    double* to = argument.adjoints + (argument.advances ? rows.first : 0);
    if (argument.broadcast) {
      for (std::size_t row = 0; row < last; row += laneCount)
        total = total + share<K>(streams, row, results, load(adjoints + row));
    } else {
      for (std::size_t row = 0; row < last; row += laneCount)
        store(load(to + row) + share<K>(streams, row, results, load(adjoints + row)), to + row);
    }
    if (last < rows.count) {
      total = total + share<K>(streams, last, results,
                               zeroUnless(firstLanes(rows.count - last), load(adjoints + last)));
      if (!argument.broadcast) store(load(to + last) + total, to + last);
    }
    if (argument.broadcast) *argument.adjoints += sumOfLanes(total);
  }

  template <std::size_t K>
  HWY_INLINE static Pack share(const Stream* streams, std::size_t row, const double* results, Pack adjoint) {
    return zeroWhere(adjoint == 0.0, adjoint * F::partials(streams[I].at(row)..., load(results + row)).of[K]);
  }

  HWY_FLATTEN static void backward(KernelArguments arguments, Rows rows, const double* results,
                                   const double* adjoints) {
    double copies[arity][laneCount];
    Stream streams[] = {Stream(arguments[I], rows, copies[I])...};
    if constexpr (F::isCostly) {
      for (std::size_t row = 0; row < rows.count; row += laneCount) {
        const Pack adjoint = withinRows(load(adjoints + row), row, rows);
        // The arm that a select passed over often has no use in a whole pack.
        if (all(adjoint == 0.0)) continue;
        push(streams, row,
             F::partials(streams[I].template within<F::isCostly>(row, rows)..., load(results + row)),
             adjoint);
      }
      (streams[I].finish(arguments[I]), ...);
    } else {
      (backwardTo<I>(arguments[I], streams, rows, results, adjoints), ...);
    }
  }

  /// With one weight for all rows, the sum of their logarithms is the logarithm of a product.
  HWY_INLINE static Pack splitTerms(Stream* streams, Rows rows, double weight) {
    // So many factors of at most 2 cannot overflow.
    constexpr std::size_t rowsPerProduct = 512 * laneCount;
    Pack total;
    for (std::size_t first = 0; first < rows.count; first += rowsPerProduct) {
      Pack product = 1.0;
      const std::size_t last = first + rowsPerProduct < rows.count ? first + rowsPerProduct : rows.count;
      for (std::size_t row = first; row < last; row += laneCount) {
        const Pack x[] = {streams[I].at(row)...};
        LogSplit parts = F::split(x[I]...);
        Partials<Pack, arity> slopes = F::partials(x[I]..., Pack(notANumber));
        if (HWY_UNLIKELY(row + laneCount > rows.count)) {
          const Mask inside = firstLanes(rows.count - row);
          parts = {zeroUnless(inside, parts.rest), zeroUnless(inside, parts.fraction)};
          ((slopes.of[I] = zeroUnless(inside, slopes.of[I])), ...);
        }
        total = total + parts.rest;
        product = mulAdd(product, parts.fraction, product);
        (streams[I].addAdjoint(row, weight * slopes.of[I]), ...);
      }
      total = mulAdd(F::logSign, log(product), total);
    }
    return weight * total;
  }

  HWY_FLATTEN static double term(KernelArguments arguments, Rows rows, const KernelArgument& weights) {
    double copies[arity + 1][laneCount];
    Stream streams[] = {Stream(arguments[I], rows, copies[I])...};
    Pack total;
    std::size_t row = 0;
    if constexpr (requires { &F::split; }) {
      if (weights.broadcast && *weights.values != 0 && rows.count >= 16) {
        total = splitTerms(streams, rows, *weights.values);
        row = rows.count;
      }
    }
    const Stream weightStream(weights, rows, copies[arity]);
    for (; row < rows.count; row += laneCount) {
      const Pack weight = withinRows(weightStream.at(row), row, rows);
      const Pack x[] = {streams[I].template within<F::isCostly>(row, rows)...};
      const Partials<Pack, arity + 1> found = both(x);
      total = total + zeroWhere(weight == 0.0, weight * found.of[0]);
      push(streams, row, {found.of[I + 1]...}, weight);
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

/// For formulas that a device's kernel can hold.
template <class... Formulas>
void defineAllPrintable(std::vector<OpDefinition>& all) {
  ((all.emplace_back(define<Formulas>()).elementwise.writeLong = Kernels<Formulas>::write), ...);
}

/// For formulas that need no more than a Symbol has. A compiled loop holds their code, and calls the others.
template <class... Formulas>
void defineAllInline(std::vector<OpDefinition>& all) {
  ((all.emplace_back(define<Formulas>()).elementwise.write = Kernels<Formulas>::write), ...);
}

}  // namespace credence::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
