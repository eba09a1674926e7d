#include "core/stanlib/distributions/terms.h"

#include <fmt/core.h>

#include "core/ir/arrange.h"
#include "core/ops/failure.h"
#include "core/simd/special.h"
#include "core/stanlib/distributions/formulas.h"

namespace credence::stanlib {

bool Terms::needs(std::initializer_list<unsigned> positions) const {
  if (!varying_) return true;
  const std::uint32_t varying = *varying_;
  return std::ranges::any_of(positions, [&](unsigned position) { return ((varying >> position) & 1U) != 0; });
}

void Terms::add(const Value& term) {
  if (!observations_) return addOnce(term);
  addOnce(term.isScalar() ? term * static_cast<double>(*observations_) : sum(toReal(term)));
}

void Terms::addOnce(const Value& term) {
  const std::size_t width = term.cells().size();
  if (width == 1 && term.at(0).is(0)) return;
  const auto place =
      std::ranges::find_if(sums_, [&](const Value& sum) { return sum.cells().size() >= width; });
  if (place != sums_.end() && place->cells().size() == width) {
    *place = *place + term;
  } else {
    sums_.insert(place, toReal(term));
  }
}

void Terms::addLinear(Value (*function)(const Value&, const Value&), const Value& a, const Value& x) {
  if (isSummed() && x.isScalar() && !a.isScalar()) return addOnce(function(sum(a), x));
  constexpr std::size_t fewestToLeaveOut = 64;
  std::vector<std::size_t> kept;
  const bool mayBeSparse = isSummed() && a.size() >= fewestToLeaveOut && a.size() == x.size() &&
                           a.isConstant() && !x.isConstant() && a.lanes() == 1;
  for (std::size_t i = 0; mayBeSparse && i < a.size(); ++i) {
    if (!a.at(i).is(0)) kept.push_back(i);
  }
  if (!mayBeSparse || 4 * kept.size() > a.size()) return add(function(a, x));
  const auto keep = [&](const Value& all) {
    return rearrange(all, Kind::Vector, {kept.size()}, [&](std::size_t i) { return kept[i]; });
  };
  add(function(keep(a), keep(x)));
}

void Terms::restrict(const Value& inSupport) {
  add(where(inSupport, 0.0, -simd::infinity));
}

Value Terms::total() const {
  if (sums_.empty()) return 0.0;
  Value total = sums_[0];
  for (std::size_t i = 1; i < sums_.size(); ++i) total = sums_[i] + total;
  return total;
}

std::size_t observationCount(Values arguments) {
  std::optional<std::size_t> count;
  for (const Value& argument : arguments) {
    if (argument.isScalar()) continue;
    if (count && *count != argument.size())
      throw Misuse(
          fmt::format("the arguments have sizes {} and {}, but must have the same", *count, argument.size()));
    count = argument.size();
  }
  return count.value_or(1);
}

}  // namespace credence::stanlib
