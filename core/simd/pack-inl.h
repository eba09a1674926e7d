// A SIMD pack of doubles that reads like a double, so that a formula is written once for both.
// Included once per Highway target.

#if defined(CREDENCE_SIMD_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_SIMD_PACK_INL_H
#undef CREDENCE_SIMD_PACK_INL_H
#else
#define CREDENCE_SIMD_PACK_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cmath>

#include "core/simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace credence::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, maxLanes>;
inline constexpr std::size_t laneCount = hn::MaxLanes(Tag());

struct Pack {
  HWY_INLINE Pack() : raw(hn::Zero(Tag())) {}
  // NOLINTBEGIN(google-explicit-constructor): formulas mix packs and literals
  HWY_INLINE Pack(double value) : raw(hn::Set(Tag(), value)) {}
  HWY_INLINE Pack(hn::Vec<Tag> lanes) : raw(lanes) {}
  // NOLINTEND(google-explicit-constructor)

  hn::Vec<Tag> raw;
};

struct Mask {
  hn::Mask<Tag> raw;
};

// clang-format off
HWY_INLINE Pack load(const double* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Pack pack, double* to) { hn::StoreU(pack.raw, Tag(), to); }
HWY_INLINE Mask firstLanes(std::size_t count) { return {hn::FirstN(Tag(), count)}; }
HWY_INLINE double sumOfLanes(Pack pack) { return hn::GetLane(hn::SumOfLanes(Tag(), pack.raw)); }

HWY_INLINE Pack operator+(Pack a, Pack b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Pack operator-(Pack a, Pack b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Pack operator*(Pack a, Pack b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Pack operator/(Pack a, Pack b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Pack operator-(Pack a) { return hn::Neg(a.raw); }
HWY_INLINE Mask operator<(Pack a, Pack b) { return {hn::Lt(a.raw, b.raw)}; }
HWY_INLINE Mask operator<=(Pack a, Pack b) { return {hn::Le(a.raw, b.raw)}; }
HWY_INLINE Mask operator>(Pack a, Pack b) { return {hn::Gt(a.raw, b.raw)}; }
HWY_INLINE Mask operator>=(Pack a, Pack b) { return {hn::Ge(a.raw, b.raw)}; }
HWY_INLINE Mask operator==(Pack a, Pack b) { return {hn::Eq(a.raw, b.raw)}; }
HWY_INLINE Mask operator&&(Mask a, Mask b) { return {hn::And(a.raw, b.raw)}; }
HWY_INLINE Mask operator||(Mask a, Mask b) { return {hn::Or(a.raw, b.raw)}; }
HWY_INLINE Mask operator!(Mask a) { return {hn::Not(a.raw)}; }
HWY_INLINE bool all(Mask mask) { return hn::AllTrue(Tag(), mask.raw); }

HWY_INLINE Pack select(Mask mask, Pack yes, Pack no) { return hn::IfThenElse(mask.raw, yes.raw, no.raw); }
HWY_INLINE Pack zeroUnless(Mask mask, Pack pack) { return hn::IfThenElseZero(mask.raw, pack.raw); }
HWY_INLINE Pack zeroWhere(Mask mask, Pack pack) { return hn::IfThenZeroElse(mask.raw, pack.raw); }
HWY_INLINE Pack mulAdd(Pack a, Pack b, Pack c) { return hn::MulAdd(a.raw, b.raw, c.raw); }
HWY_INLINE Mask isNan(Pack x) { return {hn::IsNaN(x.raw)}; }
HWY_INLINE Pack abs(Pack x) { return hn::Abs(x.raw); }
HWY_INLINE Pack sqrt(Pack x) { return hn::Sqrt(x.raw); }

HWY_INLINE bool all(bool mask) { return mask; }
HWY_INLINE double select(bool mask, double yes, double no) { return mask ? yes : no; }
HWY_INLINE double zeroUnless(bool mask, double value) { return mask ? value : 0.0; }
HWY_INLINE double zeroWhere(bool mask, double value) { return mask ? 0.0 : value; }
HWY_INLINE bool isNan(double x) { return std::isnan(x); }
HWY_INLINE double abs(double x) { return std::abs(x); }
HWY_INLINE double sqrt(double x) { return std::sqrt(x); }
// clang-format on

/// Writes nothing past `count` values, which another thread may own.
HWY_INLINE void storeFirst(Pack pack, std::size_t count, double* to) {
  hn::BlendedStore(pack.raw, firstLanes(count).raw, Tag(), to);
}

/// Reads nothing past `count` values, and gives zeros there.
HWY_INLINE Pack loadFirst(const double* from, std::size_t count) {
  if constexpr (laneCount >= 4) return hn::MaskedLoad(firstLanes(count).raw, Tag(), from);
  double lanes[laneCount]{};  // NOLINT(*-avoid-c-arrays)
  for (std::size_t i = 0; i < laneCount && i < count; ++i) lanes[i] = from[i];
  return load(lanes);
}

/// Applies a scalar function lane by lane, for functions with no vector form. A lane that repeats the one
/// before, as those past the last row do, costs no call.
template <class F>
HWY_INLINE Pack eachLane(F function, Pack x, Pack y) {
  HWY_ALIGN double lanes[3][laneCount];  // NOLINT(*-avoid-c-arrays)
  store(x, lanes[0]);
  store(y, lanes[1]);
  const auto repeats = [](const double* lane) {
    return std::bit_cast<std::uint64_t>(lane[0]) == std::bit_cast<std::uint64_t>(lane[-1]);
  };
  double found = 0;
  for (std::size_t i = 0; i < laneCount; ++i) {
    if (i == 0 || !repeats(lanes[0] + i) || !repeats(lanes[1] + i))
      found = function(lanes[0][i], lanes[1][i]);
    lanes[2][i] = found;
  }
  return load(lanes[2]);
}

template <class F>
HWY_INLINE Pack eachLane(F function, Pack x) {
  return eachLane([function](double lane, double /*same*/) { return function(lane); }, x, x);
}

template <class F>
HWY_INLINE double eachLane(F function, double x) {
  return function(x);
}

template <class F>
HWY_INLINE double eachLane(F function, double x, double y) {
  return function(x, y);
}

}  // namespace credence::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
