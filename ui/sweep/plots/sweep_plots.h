#pragma once

// The plots of a sweep, as values. They read many rows, so they are made on a Worker.

#include <QStringList>
#include <array>
#include <span>
#include <stop_token>

#include "ui/sweep/plots/dimension.h"
#include "ui/sweep/trial_table.h"

namespace credence::ui {

/// What one of a plot's lists offers.
enum class Offer : std::uint8_t { Nothing, Metric, Parameter, OtherParameter, Grouping, Quantity };

/// What each of a plot's lists has picked: a column, or none.
using Picks = std::array<std::optional<std::size_t>, 3>;

struct SweepPlot {
  Sheet sheet{};
  /// For each series of each figure, the trial at each point; or one trial for the whole series.
  std::vector<std::vector<std::uint64_t>> trials{};
  std::vector<Dimension> brushable{};  ///< The axes of parallel coordinates, from the top.
};

struct SweepPlotKind {
  const char* title;
  std::array<Offer, 3> offers;
  std::array<const char*, 3> words;  ///< Before each list.
  SweepPlot (*make)(const TrialView& view, const Picks& picks, const std::stop_token& stop);
  bool (*suits)(const sweep::Spec& spec);
};

std::span<const SweepPlotKind> sweepPlotKinds();

/// The position of the one that answers the spec's question.
int firstPlotFor(const sweep::Spec& spec);

/// Columns, the likeliest choice first.
std::vector<std::size_t> columnsFor(Offer offer, const sweep::Results& results);

}  // namespace credence::ui
