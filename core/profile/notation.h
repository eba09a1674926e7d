#pragma once

// How the command line and the window both write times and read batch sizes.

#include <string>
#include <string_view>
#include <vector>

namespace credence::profile {

/// Three digits and a unit: `41.2 µs`.
std::string formatSeconds(double seconds);
/// `12.5%`.
std::string formatShare(double share);
/// How much longer the slowest run took than the fastest, as a share: `+12%`, and from ten times as long
/// `×25`.
std::string formatSpread(double spread);
/// How much faster or slower something has become: `2.10× faster`, or `as fast`.
std::string formatSpeedUp(double ratio);

/// Sizes such as `1000`, `10,000` and `1e6`, between spaces, semicolons or commas. Throws Error for anything
/// else, and for `100,200`, which could be one size or two.
std::vector<std::size_t> parseBatchSizes(std::string_view text);

}  // namespace credence::profile
