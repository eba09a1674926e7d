#pragma once

// What a sweep is to do. docs/reference/sweeps.md describes the keys.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/sweep/spec/preset.h"
#include "core/sweep/spec/search_plan.h"

namespace credence::sweep {

class Coordinates;

/// Whose draws are kept.
struct KeepDraws {
  enum class Rule : std::uint8_t { None, All, Presets, Doubtful };
  static constexpr std::array<std::string_view, 4> names{"none", "all", "presets", "doubtful"};

  Rule rule = Rule::None;
  std::set<std::uint64_t> trials{};  ///< Besides the rule's.
};

/// Makes each trial a simulation from the model, which is then fitted.
struct Calibration {
  std::string fit{};  ///< Empty for the model itself.
  std::vector<std::string> observed{};
};

struct FormulaModel {
  std::vector<std::string> formulas{};
  std::string family = "gaussian";
};

/// What each trial runs: a command if there is one, and otherwise a model.
struct Runnable {
  std::vector<std::string> command{};
  std::string model{};  ///< Empty if the space picks it.
  /// In place of a model: its family and its formulas, which are none if the space picks them.
  std::optional<FormulaModel> formula{};
  std::vector<std::string> data{};
  std::vector<std::string> includePaths{};
  std::optional<std::vector<std::string>> quantities{};
  KeepDraws keepDraws{};
  std::optional<double> timeLimit{};  ///< Seconds.
  std::optional<Calibration> calibration{};
};

/// One spec of a sweep's list.
struct Part {
  std::string place{};  ///< Its position in the list; empty if it stands alone.
  std::optional<Runnable> run{};
  std::vector<Sample> samples{};        ///< One for each preset, and then the one for all the rest.
  std::vector<std::uint64_t> starts{};  ///< The first trial of each of those.
  std::uint64_t end = 0;                ///< Past its last trial.
  bool holdsDraws = false;              ///< constant_grid_search.
  std::uint64_t key = 0;                ///< From the seed and its position.

  /// What may stand at `path` in any of its trials.
  [[nodiscard]] std::vector<const Node*> nodesAt(std::string_view path) const;
};

/// One trial's values. It points into its Spec.
struct Variant {
  std::uint64_t index = 0;
  std::shared_ptr<const Json> config{};
  const Part* part = nullptr;
  const Sample* sample = nullptr;
  bool isChosen = true;  ///< False, with no values, until a guided search has come to it.

  [[nodiscard]] bool isPreset() const { return sample != &part->samples.back(); }
  /// Its number, and the values that set it apart: `3_rate=0.1,prior/scale=2`.
  [[nodiscard]] std::string tag() const;
  /// For a sampler or a program that the space gives no seed. Below 2^31.
  [[nodiscard]] std::uint64_t seed() const;
};

/// A checked spec, or a list of them. Nothing is generated ahead: any trial is made directly from its number,
/// or else is looked up among those that a guided search has chosen.
class Spec {
public:
  /// Null for a trial that has not been chosen.
  using Suggestions = std::function<std::shared_ptr<const Json>(std::uint64_t index)>;

  /// Throws KeyError. It opens none of the files that the spec names.
  explicit Spec(const Json& document);
  /// Errors begin with `origin`.
  static Spec parse(std::string_view text, std::string_view origin);

  [[nodiscard]] std::uint64_t count() const { return parts_.back().end; }
  [[nodiscard]] Variant variant(std::uint64_t index) const;
  [[nodiscard]] const Part& partOf(std::uint64_t index) const;
  /// `a1b2c_00007`. The prefix follows from the spec, so a preview shows the ids that a run will have.
  [[nodiscard]] std::string id(std::uint64_t index) const;
  /// Takes an id, or a bare number. Throws Error if there is no such trial.
  [[nodiscard]] std::uint64_t indexOf(std::string_view id) const;

  [[nodiscard]] const SearchPlan& search() const { return search_; }
  /// The first trial that results decide; the count if there is none.
  [[nodiscard]] std::uint64_t firstGuided() const;
  void follow(Suggestions suggestions) { suggestions_ = std::move(suggestions); }
  // Neither is for a random search.
  [[nodiscard]] const Coordinates& coordinates() const { return *coordinates_; }
  /// What Sobol's points give a trial after the presets.
  [[nodiscard]] Json evenConfig(std::uint64_t index) const;

  /// Changes with any value in the spec but a description, but not with its layout. Below 2^53.
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] bool isCalibration() const { return parts_[0].run && parts_[0].run->calibration; }
  /// The lowest cap that any part sets; 0 if none does.
  [[nodiscard]] std::uint64_t maxConcurrent() const { return maxConcurrent_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

private:
  void addPart(const Field& spec);

  std::vector<Part> parts_;
  SearchPlan search_;
  std::shared_ptr<const Coordinates> coordinates_;
  Suggestions suggestions_;
  std::uint64_t fingerprint_ = 0;
  std::string prefix_;
  std::uint64_t maxConcurrent_ = 0;
  std::vector<std::string> warnings_;
};

/// The text of a spec's file. Throws Error.
std::string readSpecText(const std::filesystem::path& file);

/// Whether a file looks like a spec rather than data. It reads only the start, and never throws.
bool isSpecFile(const std::filesystem::path& file);

}  // namespace credence::sweep
