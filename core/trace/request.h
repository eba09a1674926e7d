#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace/selection.h"

// What a command line asks of a trace. The errors name the trace by `origin`, and say what it has instead.
namespace credence::trace {

struct DrawRequest {
  std::size_t burn = 0;
  std::size_t thin = 1;
  std::vector<std::uint64_t> chainIds{};  ///< Empty means all.
};

/// Throws Error if a chain does not exist or no draw is left.
Selection resolve(const DrawRequest& request, const Trace& trace, std::string_view origin);

/// Throws Error if there are patterns and none matches.
void requireMatch(const Group& group, std::span<const std::string> patterns, std::string_view origin);

}  // namespace credence::trace
