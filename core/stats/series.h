#pragma once

// The draws that enter a statistic, read in bounded memory.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "core/trace/selection.h"

namespace credence::stats {

/// The selected chains of the posterior that have draws, cut to the shortest. Either is noted in `warnings`.
std::vector<trace::DrawSlice> equalSlices(const trace::Trace& trace, const trace::Selection& selection,
                                          std::vector<std::string>* warnings = nullptr);

/// Whether every draw of the slices is in the group.
bool covers(const trace::Group& group, std::span<const trace::DrawSlice> slices);

/// A sampler statistic, one slice after another; of several samplers' values, the largest. Empty if the trace
/// does not record it for those draws.
std::vector<double> readStatistic(const trace::Trace& trace, std::string_view name,
                                  std::span<const trace::DrawSlice> slices);

std::int64_t chainId(const trace::Trace& trace, std::size_t chain);

std::size_t countElements(std::span<const trace::ElementRange> ranges);

/// The draws of one element.
struct ElementSeries {
  std::size_t row;  ///< Counts through all ranges.
  const trace::Variable& variable;
  std::size_t element;
  std::span<const double> values;  ///< One slice after another.
  std::size_t worker;              ///< Below workerCount(countElements(ranges), work).
};

/// Calls `body` for every element, on several threads. Progress counts the rows up to which all are done.
void forEachSeries(std::span<const trace::ElementRange> ranges, std::span<const trace::DrawSlice> slices,
                   const WorkOptions& work, const std::function<void(const ElementSeries&)>& body);

/// How many threads can summarise quantities of `draws` draws in all within about `bytes`; at least one.
std::size_t threadsWithin(std::size_t bytes, std::size_t draws);

}  // namespace credence::stats
