#pragma once

#include <compare>
#include <span>
#include <string_view>

#include "core/trace/trace.h"
#include "ui/plots/figure.h"

namespace credence::ui {

/// One element of one variable of a trace's posterior.
struct Quantity {
  std::size_t variable = 0;  ///< A position in the group.
  std::size_t element = 0;

  auto operator<=>(const Quantity&) const = default;
};

/// The draws of one quantity, read once for all of its plots.
struct QuantityDraws {
  struct Chain {
    std::vector<double> positions{};  ///< Draws counted from 1, or iterations in a preview of warm-up.
    std::vector<double> values{};
    std::vector<std::size_t> divergent{};  ///< Indices into `values`.
  };

  QString label{};
  bool isDiscrete = false;
  bool isPreview = false;
  std::vector<Chain> chains{};
};

/// Slow; throws Error if the trace is damaged.
std::vector<QuantityDraws> readDraws(const trace::Trace& trace, std::span<const Quantity> quantities,
                                     bool isPreview);

/// A way to plot a quantity. To add one, write its function and list it in plot_kinds.cpp.
struct PlotKind {
  std::string_view name;
  int width;  ///< Its share of a row.
  Figure (*draw)(const QuantityDraws& draws);
};

std::span<const PlotKind> plotKinds();

}  // namespace credence::ui
