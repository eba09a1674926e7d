#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/simd/special/dual.h"

namespace credence::simd::dual {

struct QuadratureNode {
  double position;  ///< In (0, 1).
  double weight;
  double coarseWeight;  ///< In the embedded Gauss rule, which estimates the error.
};

inline constexpr std::size_t kronrodNodeCount = 21;
std::span<const QuadratureNode, kronrodNodeCount> kronrodRule();

template <class D>
struct Panel {
  double from;
  double to;
  D logArea;
  double logError;
};

template <class D, class F>
Panel<D> integratePanel(const F& logHeight, double from, double to) {
  const auto rule = kronrodRule();
  std::array<D, kronrodNodeCount> heights;
  double top = -infinity;
  for (std::size_t i = 0; i < rule.size(); ++i) {
    heights[i] = logHeight(from + (to - from) * rule[i].position);
    if (std::isnan(heights[i].value)) return {from, to, notANumber, -infinity};
    top = std::max(top, heights[i].value);
  }
  if (std::isinf(top)) return {from, to, top, -infinity};
  D area = 0;
  double coarse = 0;
  for (std::size_t i = 0; i < rule.size(); ++i) {
    if (heights[i] < top - 60) continue;
    const D height = exp(heights[i] - top);
    area = area + rule[i].weight * height;
    coarse += rule[i].coarseWeight * height.value;
  }
  return {from, to, log((to - from) * area) + top,
          std::log((to - from) * std::abs(area.value - coarse)) + top};
}

/// The log of the integral of exp(logIntegrand), which has no peak narrower than a thousandth of the range.
/// It halves the worst panel until the coarse rule has nine digits, when the fine one has about thirteen.
template <class D, class F>
D logIntegral(const F& logIntegrand, const D& lower, const D& upper) {
  constexpr std::size_t mostPanels = 64;
  if (lower >= upper) return -infinity;
  const D width = upper - lower;
  const auto logHeight = [&](double share) -> D { return logIntegrand(lower + share * width); };
  std::vector<Panel<D>> panels{integratePanel<D>(logHeight, 0, 1)};
  while (true) {
    D total = -infinity;
    for (const Panel<D>& panel : panels) total = logAddExp(total, panel.logArea);
    Panel<D>& worst = *std::ranges::max_element(panels, {}, &Panel<D>::logError);
    if (!(worst.logError > total.value - 21) || panels.size() == mostPanels) return total + log(width);
    const double middle = (worst.from + worst.to) / 2;
    const Panel<D> second = integratePanel<D>(logHeight, middle, worst.to);
    worst = integratePanel<D>(logHeight, worst.from, middle);
    panels.push_back(second);
  }
}

}  // namespace credence::simd::dual
