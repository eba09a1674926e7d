#pragma once

// Credence's installed C++ interface. Later releases only add to it. See docs/reference/library.md.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace credence::api {

/// Such as "0.1.0".
std::string_view version();

/// Bad input or failed work. The message is for people, and names the place and the cause.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Work was stopped before it had anything to return.
class Cancelled : public Error {
public:
  using Error::Error;
};

struct Variable {
  std::string name{};
  std::vector<std::size_t> shape{};  ///< Of one draw; empty for a scalar.
};

/// The estimates and diagnostics of one element of a variable. A figure that is undefined is NaN.
struct SummaryRow {
  std::string variable{};
  std::vector<std::size_t> index{};  ///< From 0; empty for a scalar.
  std::string label{};               ///< Such as `theta[3]` or `alpha[Aitkin]`.
  double mean = 0;
  double sd = 0;
  double q5 = 0;
  double q50 = 0;
  double q95 = 0;
  double mcseMean = 0;
  double mcseSd = 0;
  double essBulk = 0;
  double essTail = 0;
  double rHat = 0;
};

enum class Severity : std::uint8_t {
  None,
  Note,     ///< Worth knowing, and no reason for distrust.
  Warning,  ///< Some estimates may be off.
  Failure,  ///< The draws should not be used.
};

struct Finding {
  std::string check{};  ///< A fixed name, such as `r_hat`.
  Severity severity = Severity::None;
  std::string problem{};
  std::string step{};  ///< What to do about it.
};

struct Summary {
  std::size_t chains = 0;
  std::size_t draws = 0;                     ///< Per chain; all are cut to the shortest.
  std::optional<std::size_t> divergences{};  ///< Empty if the trace does not record them.
  std::vector<SummaryRow> rows{};
  Severity severity = Severity::None;
  std::string verdict{};
  std::vector<Finding> findings{};
  std::vector<std::string> warnings{};
};

struct SummaryOptions {
  /// Names or labels, with `*` and `?`: `theta`, `theta[1,*]`. Empty means all.
  std::vector<std::string> patterns{};
  std::size_t burn = 0;     ///< Draws to drop from the start of each chain.
  std::size_t thin = 1;     ///< Keep one draw in this many.
  std::size_t threads = 0;  ///< 0 means one per core.
  std::stop_token stop{};   ///< Ends the work with Cancelled.
};

/// The draws that any sampler had made when it was opened. Values load when they are read, so reading a
/// trace that has since been replaced may throw Error. Cheap to copy, and threads may share one.
class Trace {
public:
  /// Opens a run folder, or a trace in any format that Credence reads. Throws Error.
  explicit Trace(const std::filesystem::path& path);

  /// ArviZ's names: `posterior`, `sample_stats` and so on.
  [[nodiscard]] std::vector<std::string> groups() const;

  // Each of these throws Error for a group, variable or chain that the trace lacks.

  /// The number of draws in each chain.
  [[nodiscard]] std::vector<std::size_t> lengths(std::string_view group = "posterior") const;
  [[nodiscard]] std::vector<Variable> variables(std::string_view group = "posterior") const;
  /// The values of one draw after another, each in C order. Chains count from 0.
  [[nodiscard]] std::vector<double> read(std::string_view variable, std::size_t chain,
                                         std::string_view group = "posterior") const;

  /// What `credence-cli summary` gives. Throws Error.
  [[nodiscard]] Summary summarize(const SummaryOptions& options = {}) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

struct Data {
  /// Of any kind that `credence-cli sample --data` takes.
  std::vector<std::filesystem::path> files{};
  /// Each `NAME=JSON`, such as `y=[1, 0, 1]`. They override the files.
  std::vector<std::string> assignments{};
};

struct SampleOptions {
  std::size_t chains = 4;
  std::size_t warmup = 1000;
  std::size_t draws = 1000;  ///< Kept per chain.
  std::size_t thin = 1;
  std::optional<std::uint64_t> seed{};  ///< Empty for a new one, which the run folder records.
  double targetAcceptance = 0.8;
  int maxDepth = 10;
  std::size_t threads = 0;  ///< 0 means one per core. It does not change the draws.
  bool overwrite = false;   ///< Replace a run that is already in the folder.
  /// Ends sampling early and keeps the draws so far, which Trace::lengths counts: none during warm-up.
  /// Before the folder has been made it gives Cancelled.
  std::stop_token stop{};
  /// Called about four times a second, and at the end, with the share that is done, from any thread but one
  /// at a time.
  std::function<void(double)> progress{};
  std::string device = "auto";  ///< Or "cpu", or "opencl:N" as `credence-cli devices` lists it.
};

struct Evaluation {
  double logDensity = 0;           ///< With the Jacobian, up to a constant; minus infinity if rejected.
  std::vector<double> gradient{};  ///< All NaN where the log density is not finite.
};

/// A Stan program with its data. Cheap to copy, and threads may share one.
class Model {
public:
  /// Reads and checks both, so later changes to the files do not matter. Throws Error.
  explicit Model(const std::filesystem::path& program, const Data& data = {});
  /// The same, with folders in which `#include` looks.
  Model(const std::filesystem::path& program, const Data& data,
        const std::vector<std::filesystem::path>& includePaths);

  /// About the program's text and the data.
  [[nodiscard]] const std::vector<std::string>& warnings() const;
  /// The number of unconstrained parameters.
  [[nodiscard]] std::size_t dimension() const;
  /// At an unconstrained point. Random numbers in transformed data take the seed 0. Throws Error.
  [[nodiscard]] Evaluation evaluate(std::span<const double> point) const;

  /// Samples into a run folder, as `credence-cli sample` does, and opens it. Throws Error.
  Trace sample(
      const std::filesystem::path& folder,  // NOLINT(modernize-use-nodiscard): the folder is a result
      const SampleOptions& options = {}) const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace credence::api

#pragma GCC visibility pop
