#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/stats/loo.h"
#include "core/stats/sampler_checks.h"
#include "core/stats/summary.h"

namespace credence::stats {

enum class Severity : std::uint8_t {
  None,
  Note,     ///< Worth knowing, and no reason for distrust.
  Warning,  ///< Some estimates may be off.
  Failure,  ///< The draws should not be used.
};

/// "ok", "note", "warning" or "failure".
std::string_view toString(Severity severity);

/// A next step that only changes how the sampler is run.
enum class Remedy : std::uint8_t { None, MoreDraws, HigherAcceptance, GreaterDepth, Reparameterise, Nuts };

struct Finding {
  std::string_view check{};  ///< A fixed name for scripts, such as `r_hat`.
  Severity severity = Severity::Warning;
  std::string problem{};  ///< Sentences, with the worst quantities first.
  std::string step{};
  Remedy remedy = Remedy::None;
  std::vector<std::string> worst{};  ///< The labels of up to ten quantities or observations.
  std::size_t burn = 0;              ///< The burn-in that would settle it, if one would.
};

struct Verdict {
  Severity severity = Severity::None;
  std::string headline{};
  std::vector<Finding> findings{};  ///< In the order in which to deal with them.
};

/// Empty if every Pareto k is good.
std::optional<Finding> judge(const Loo& loo);
/// `loo` may be null.
Verdict judge(const Summary& summary, const SamplerChecks& sampler, const Loo* loo);

/// All that can be said about a trace.
struct Assessment {
  Summary summary{};
  SamplerChecks sampler{};
  std::optional<Loo> loo{};
  Verdict verdict{};
};

/// Progress runs through the summary and then LOO. A log likelihood that cannot be used only adds a warning
/// to the summary's.
Assessment assess(const trace::Trace& trace, const trace::Selection& selection = {},
                  const WorkOptions& work = {}, const SummaryOptions& options = {});

}  // namespace credence::stats
