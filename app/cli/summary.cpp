#include "core/stats/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/json/json_text.h"
#include "core/formats/registry.h"

namespace credence::cli {
namespace {

using stats::Estimates;

/// Enough digits to resolve a hundredth of the spread, so that 1000000.12 +- 0.03 does not print as 1000000.
std::string showLocation(double value, const Estimates& row) {
  if (!(row.sd > 0) || value == 0 || !std::isfinite(value)) return fmt::format("{:.6g}", value);
  const double spread = row.q95 > row.q5 ? std::min(row.sd, row.q95 - row.q5) : row.sd;
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(spread)));
  if (decimals >= 0 && decimals <= 6) return fmt::format("{:.{}f}", value, decimals);
  const int digits = static_cast<int>(std::floor(std::log10(std::abs(value)))) + 1 + decimals;
  return formatSignificant(value, std::clamp(digits, 3, 17));
}

template <int Digits>
std::string showSignificant(double value, const Estimates& /*row*/) {
  return formatSignificant(value, Digits);
}

template <int Decimals>
std::string showFixed(double value, const Estimates& /*row*/) {
  return fmt::format("{:.{}f}", value, Decimals);
}

struct Column {
  std::string_view name;
  double Estimates::*figure;
  std::string (*show)(double value, const Estimates& row);
};

constexpr std::array columns{
    Column{"mean", &Estimates::mean, showLocation},
    Column{"sd", &Estimates::sd, showSignificant<3>},
    Column{"q5", &Estimates::q5, showLocation},
    Column{"q50", &Estimates::q50, showLocation},
    Column{"q95", &Estimates::q95, showLocation},
    Column{"mcse_mean", &Estimates::mcseMean, showSignificant<2>},
    Column{"mcse_sd", &Estimates::mcseSd, showSignificant<2>},
    Column{"ess_bulk", &Estimates::essBulk, showFixed<0>},
    Column{"ess_tail", &Estimates::essTail, showFixed<0>},
    Column{"r_hat", &Estimates::rHat, showFixed<3>},
};

std::string toJson(const stats::Summary& summary) {
  std::string text =
      fmt::format(R"({{"chains": {}, "draws": {}, "divergences": {}, "rows": [)", summary.chains,
                  summary.draws, summary.divergences ? std::to_string(*summary.divergences) : "null");
  for (const stats::SummaryRow& row : summary.rows) {
    text += text.ends_with('[') ? "\n" : ",\n";
    text +=
        fmt::format(R"(  {{"variable": {}, "index": [{}], "label": {})", formats::jsonString(row.variable),
                    fmt::join(row.index, ", "), formats::jsonString(row.label));
    for (const Column& column : columns) {
      const double value = row.*column.figure;
      text +=
          fmt::format(R"(, "{}": {})", column.name, std::isnan(value) ? "null" : formats::jsonNumber(value));
    }
    text += '}';
  }
  std::vector<std::string> warnings(summary.warnings.size());
  std::ranges::transform(summary.warnings, warnings.begin(), formats::jsonString);
  return text + fmt::format("\n], \"warnings\": [{}]}}\n", fmt::join(warnings, ", "));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string toTable(const stats::Summary& summary) {
  std::vector<std::vector<std::string>> lines(1, {"variable"});
  for (const Column& column : columns) lines.front().emplace_back(column.name);
  for (const stats::SummaryRow& row : summary.rows) {
    auto& cells = lines.emplace_back(1, printable(row.label, 200));
    for (const Column& column : columns) {
      const double value = row.*column.figure;
      cells.push_back(std::isnan(value)   ? "-"
                      : std::isinf(value) ? formatExact(value)
                                          : column.show(value, row));
    }
  }
  std::array<std::size_t, columns.size() + 1> widths{};
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], countCharacters(cells[i]));
  }

  std::string text =
      fmt::format("{} of {}", counted(summary.chains, "chain"), counted(summary.draws, "draw"));
  if (summary.divergences) text += ", " + counted(*summary.divergences, "divergence");
  text += "\n\n";
  for (const auto& cells : lines) {
    text.append(cells.front()).append(widths.front() - countCharacters(cells.front()), ' ');
    for (std::size_t i = 1; i < widths.size(); ++i) text += fmt::format("  {:>{}}", cells[i], widths[i]);
    text += '\n';
  }
  return text;
}

class SummaryCommand final : public Command {
public:
  SummaryCommand() : Command("summary", "Show estimates and convergence diagnostics for a trace") {}

  void declare(Options& options) override {
    options.argument("TRACE", path_, "A run folder or a Zarr trace");
    options.add("--burn", "N", selection_.burn,
                "Drop the first N draws of each chain, counted after warm-up");
    options.add("--thin", "N", selection_.thin, "Keep every N-th draw");
    options.add("--var", "PATTERN", selection_.patterns,
                "Show only these, as in theta, 'theta[1,*]' or 'beta*'");
    options.add("--threads", "N", threads_, "Use this many threads [all cores]");
  }

  ExitStatus run(const Context& context) override {
    if (selection_.thin == 0) throw UsageError("--thin must be at least 1");
    const trace::Trace trace = formats::openTrace(path_);
    checkSelection(trace.posterior());

    WorkOptions work{.threads = threads_, .stop = context.stop};
    if (terminalWidth() > 0) {
      work.progress = [quietUntil = std::chrono::steady_clock::now() + std::chrono::milliseconds(500)](
                          std::size_t done, std::size_t total) {
        if (std::chrono::steady_clock::now() > quietUntil)
          showStatus(fmt::format("Summarising: {}%", 100 * done / total));
      };
    }
    stats::Summary summary = stats::summarize(trace, selection_, work);
    showStatus("");

    summary.warnings.insert(summary.warnings.begin(), trace.warnings.begin(), trace.warnings.end());
    for (const std::string& warning : summary.warnings) printWarning(warning);
    printResult(context.json ? toJson(summary) : toTable(summary));
    return ExitStatus::Success;
  }

private:
  /// An empty table would hide the mistake from a script.
  void checkSelection(const trace::Group& posterior) const {
    const std::size_t longest = std::ranges::max(posterior.lengths);
    if (longest == 0) throw Error(fmt::format("{} has no draws after warm-up", path_.string()));
    if (selection_.burn >= longest) {
      throw Error(fmt::format("--burn {} leaves nothing: the longest chain of {} has {}", selection_.burn,
                              path_.string(), counted(longest, "draw")));
    }
    if (selection_.patterns.empty() || !trace::selectElements(posterior, selection_.patterns).empty()) return;
    std::vector<std::string_view> names;
    for (const trace::Variable& variable : posterior.variables) names.push_back(variable.name);
    throw Error(fmt::format("nothing in {} matches '{}'; its variables are {}", path_.string(),
                            printable(fmt::to_string(fmt::join(selection_.patterns, "' or '")), 200),
                            printable(fmt::to_string(fmt::join(names, ", ")), 400)));
  }

  std::filesystem::path path_;
  trace::Selection selection_;
  std::uint64_t threads_ = 0;
};

}  // namespace

std::unique_ptr<Command> makeSummary() {
  return std::make_unique<SummaryCommand>();
}

}  // namespace credence::cli
