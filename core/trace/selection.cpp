#include "core/trace/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/trace/series_reading.h"

namespace credence::trace {
namespace {

std::size_t afterCharacter(std::string_view text, std::size_t at) {
  ++at;
  while (at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) ++at;
  return at;
}

/// People type `W[1, 2]` for the label `W[1,2]`.
std::string withoutSpacesAfterCommas(std::string_view pattern) {
  std::string tight;
  for (const char c : pattern) {
    if (c != ' ' || !tight.ends_with(',')) tight += c;
  }
  return tight;
}

/// Whether a label of this variable could match, which spares building every label of the others.
bool mayMatchLabel(std::string_view pattern, const Variable& variable) {
  const std::string_view literal = pattern.substr(0, pattern.find_first_of("*?"));
  const std::string start = variable.name + '[';
  return literal.starts_with(start) || (literal.size() < pattern.size() && start.starts_with(literal));
}

void appendMatchingElements(const Variable& variable, std::span<const std::string> patterns,
                            std::vector<ElementRange>& ranges) {
  std::vector<std::string> candidates;
  for (const std::string& pattern : patterns) {
    if (mayMatchLabel(pattern, variable)) candidates.push_back(withoutSpacesAfterCommas(pattern));
  }
  if (candidates.empty()) return;
  const std::size_t size = variable.size();
  for (std::size_t element = 0; element < size; ++element) {
    const std::string label = withoutSpacesAfterCommas(variable.label(element));
    const auto matches = [&](const std::string& pattern) { return matchesPattern(pattern, label); };
    if (std::ranges::none_of(candidates, matches)) continue;
    if (!ranges.empty() && ranges.back().variable == &variable && ranges.back().elements.end() == element) {
      ++ranges.back().elements.count;
    } else {
      ranges.push_back({&variable, {element, 1}});
    }
  }
}

}  // namespace

std::size_t countDraws(std::span<const DrawSlice> slices) {
  std::size_t count = 0;
  for (const DrawSlice& slice : slices) count += slice.count;
  return count;
}

std::vector<DrawSlice> selectDraws(const Group& group, const Selection& selection) {
  if (selection.thin == 0) throw Error("thinning must be at least 1");
  std::vector<DrawSlice> slices;
  const auto add = [&](std::size_t chain) {
    if (chain >= group.lengths.size()) {
      throw Error(fmt::format("there is no chain {}: the trace has {}", chain + 1, group.lengths.size()));
    }
    const std::size_t first = std::min(selection.burn, group.lengths[chain]);
    const std::size_t left = group.lengths[chain] - first;
    slices.push_back({chain, first, left == 0 ? 0 : 1 + (left - 1) / selection.thin, selection.thin});
  };
  if (selection.chains.empty()) {
    for (std::size_t chain = 0; chain < group.lengths.size(); ++chain) add(chain);
  }
  for (const std::size_t chain : selection.chains) add(chain);
  return slices;
}

std::vector<ElementRange> selectElements(const Group& group, std::span<const std::string> patterns) {
  std::vector<ElementRange> ranges;
  for (const Variable& variable : group.variables) {
    if (variable.size() == 0) continue;
    const auto matches = [&](const std::string& pattern) { return matchesPattern(pattern, variable.name); };
    if (patterns.empty() || std::ranges::any_of(patterns, matches)) {
      ranges.push_back({&variable, {0, variable.size()}});
    } else {
      appendMatchingElements(variable, patterns, ranges);
    }
  }
  return ranges;
}

bool matchesPattern(std::string_view pattern, std::string_view text) {
  // Only the latest star ever needs another try, which keeps the time polynomial.
  std::size_t inPattern = 0;
  std::size_t inText = 0;
  std::size_t afterStar = std::string_view::npos;
  std::size_t starEnd = 0;
  while (inText < text.size()) {
    const bool more = inPattern < pattern.size();
    if (more && pattern[inPattern] == '*') {
      afterStar = ++inPattern;
      starEnd = inText;
    } else if (more && (pattern[inPattern] == '?' || pattern[inPattern] == text[inText])) {
      inText = pattern[inPattern++] == '?' ? afterCharacter(text, inText) : inText + 1;
    } else if (afterStar != std::string_view::npos) {
      inPattern = afterStar;
      inText = starEnd = afterCharacter(text, starEnd);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', inPattern) == std::string_view::npos;
}

std::vector<double> readSeries(const Variable& variable, std::size_t element, const DrawSlice& slice) {
  return readSeries(variable, array::Range{element, 1}, std::span(&slice, 1));
}

std::vector<double> readSeries(const Variable& variable, array::Range elements,
                               std::span<const DrawSlice> slices) {
  std::vector<double> series;
  readSeriesInto(series, variable, elements, slices);
  return series;
}

std::optional<std::vector<bool>> readDivergences(const Trace& trace, std::span<const DrawSlice> slices) {
  const Group* statistics = trace.find(sampleStatsGroup);
  const Variable* diverging = statistics != nullptr ? statistics->find(divergingStatistic) : nullptr;
  if (diverging == nullptr || diverging->size() == 0) return std::nullopt;
  for (const DrawSlice& slice : slices) {
    if (slice.chain >= statistics->lengths.size()) return std::nullopt;
    if (slice.count > 0 && slice.draw(slice.count - 1) >= statistics->lengths[slice.chain])
      return std::nullopt;
  }
  const std::vector<double> flags = readSeries(*diverging, {0, diverging->size()}, slices);
  std::vector<bool> diverged(flags.size() / diverging->size());
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (flags[i] > 0) diverged[i % diverged.size()] = true;
  }
  return diverged;
}

}  // namespace credence::trace
