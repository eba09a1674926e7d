#include "core/sweep/calibration/ranks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/lang/ast.h"
#include "core/run/chains/in_memory.h"
#include "core/stats/diagnostics.h"
#include "core/sweep/calibration/simulator.h"
#include "core/sweep/trials/preparations.h"
#include "core/trace/selection.h"

namespace credence::sweep {
namespace {

using model::Output;
namespace names = calibration_metrics;

/// A fit keeps so many draws to judge its mixing by, and ranks among every third.
constexpr std::size_t keptDraws = 300;
constexpr std::size_t rankedDraws = 99;
/// Most of a short fit is warm-up, and two chains are enough to show that they disagree.
constexpr std::size_t usualChains = 2;
/// For the first attempt at a fit. One that then mixes poorly or diverges gets the whole warm-up.
constexpr std::size_t quickWarmup = 150;
constexpr std::size_t mostLengthenings = 2;
/// The table of results has room for these.
constexpr std::size_t mostQuantities = 1500;

const Output* findOutput(const model::Model& model, const Output& like) {
  const auto found = std::ranges::find(model.outputs(), like.name, &Output::name);
  return found != model.outputs().end() && found->shape == like.shape && like.size > 0 ? &*found : nullptr;
}

/// Draws are one chain after another.
struct Quantity {
  std::string label;
  double truth = 0;
  std::vector<double> draws{};
};

/// One simulated data set, and the model that is fitted to it.
class Experiment {
public:
  Experiment(const Variant& variant, const Locate& locate,
             const std::vector<std::filesystem::path>& includePaths, const Simulator& simulator,
             run::Control control)
      : runnable_(variant.part->run.value()),
        control_(std::move(control)),
        settings_(settingsOf(variant)),
        isWarmupGiven_(Field{variant.config.get()}["sampler"]["warmup"]),
        random_(mix(settings_.seed, 1)),
        simulation_(simulator.simulate(random_, control_)),
        inputs_(simulation_.inputs),
        fitted_(simulation_.model) {
    if (!Field{variant.config.get()}["sampler"]["chains"]) settings_.chains = usualChains;
    if (settings_.method == run::MethodKind::Optimize)
      throw Error("a mode has no ranks; calibrate another method");
    settings_.goal = {};
    if (const std::string& other = runnable_.calibration->fit; !other.empty()) {
      inputs_ = inputsOf(variant, inputFilesOf(variant, locate, includePaths, other),
                         {control_.threads, control_.stop});
      for (const model::Observed& observed : simulator.terms().observed())
        inputs_.data[observed.name] = simulation_.inputs.data.at(observed.name);
      fitted_ = {inputs_.program, inputs_.data, {.seed = settings_.seed, .stop = control_.stop}};
    }
    chooseOutputs();
    chooseLikelihood();
  }

  void check(std::vector<std::string>& warnings) const {
    if (!likelihood_) {
      warnings.emplace_back(
          "neither program has all the parameters of the other, so the log likelihood is not tested, and a "
          "fit "
          "that ignores the data would pass");
    }
    if (runnable_.calibration->fit.empty()) return;
    std::optional<model::Terms> terms;
    try {
      terms.emplace(fitted_);
    } catch (const lang::ProgramError&) {
      return;  // It need only be sampled.
    }
    for (const model::Observed& observed : terms->observed()) {
      if (observed.isTransformedData || simulation_.inputs.data.contains(observed.name)) continue;
      throw lang::ProgramError(
          inputs_.program->source,
          {.span = observed.statements.front(),
           .message = fmt::format("{} is observed here, but the other program does not simulate it; give the "
                                  "outcome the same name in both",
                                  observed.name)});
    }
  }

  Json run() {
    settings_.draws = std::max((keptDraws + settings_.chains - 1) / settings_.chains, stats::leastDraws);
    settings_.thin *= 2;
    const std::size_t warmup = settings_.sampler.warmup;
    if (!isWarmupGiven_) settings_.sampler.warmup = std::min(warmup, quickWarmup);
    for (const Output& output : fitted_.outputs()) {
      if (output.size > 0 && !isWanted(output)) settings_.exclude.push_back(output.name);
    }
    for (std::size_t round = 0;; ++round) {
      const auto [trace, progress] = run::sampleInMemory(inputs_, settings_, control_, {}, {}, &fitted_);
      const std::vector<Quantity> quantities = quantitiesOf(trace.posterior());
      const double ess = leastEss(quantities);
      const bool isSlow = ess < leastCalibrationEss;
      const bool wasHasty = settings_.sampler.warmup < warmup && progress.divergences() > 0;
      if ((isSlow || wasHasty) && round < mostLengthenings && settings_.isNuts()) {
        if (isSlow)
          settings_.thin *= static_cast<std::size_t>(std::clamp(3 * leastCalibrationEss / ess, 3.0, 10.0));
        settings_.sampler.warmup = warmup;
        continue;
      }
      Json metrics{{names::divergences, progress.divergences()},
                   {names::ess, std::round(ess)},
                   {"thin", settings_.thin},
                   {names::discarded, simulation_.discarded},
                   {"prior", simulation_.isExact ? "exact" : "sampled"},
                   {"seed", settings_.seed}};
      for (const Quantity& quantity : quantities)
        metrics[std::string(names::rank) + quantity.label] = rankOf(quantity);
      return metrics;
    }
  }

private:
  [[nodiscard]] bool isNamed(std::string_view name) const {
    return std::ranges::any_of(*runnable_.quantities, [name](const std::string& pattern) {
      return trace::matchesPattern(pattern, name);
    });
  }

  void chooseOutputs() {
    std::size_t count = 0;
    for (const Output& output : simulation_.model.outputs()) {
      const bool isChosen =
          runnable_.quantities ? isNamed(output.name) : output.role <= Output::Role::TransformedParameter;
      if (!isChosen || findOutput(fitted_, output) == nullptr) continue;
      outputs_.push_back(&output);
      count += output.size;
    }
    if (count == 0)
      throw Error("there is nothing to rank: no chosen variable has the same name and size in both programs");
    if (count > mostQuantities) {
      throw Error(
          fmt::format("there are {} values to rank, and the limit is {}; choose variables with --var, or "
                      "run/quantities",
                      count, mostQuantities));
    }
  }

  /// Any function of the shared variables and the data will do, so either program's may serve.
  void chooseLikelihood() {
    const auto covers = [](const model::Model& all, const model::Model& some) {
      return std::ranges::all_of(some.outputs(), [&all](const Output& output) {
        return output.role != Output::Role::Parameter || output.size == 0 ||
               findOutput(all, output) != nullptr;
      });
    };
    if (covers(fitted_, simulation_.model)) {
      likelihood_.emplace(simulation_.model, runnable_.calibration->observed);
    } else if (covers(simulation_.model, fitted_)) {
      try {
        likelihood_.emplace(fitted_);
      } catch (const lang::ProgramError&) {
        // The warning says so.
      }
      if (likelihood_ && likelihood_->observed().empty()) likelihood_.reset();
    }
  }

  [[nodiscard]] bool isWanted(const Output& output) const {
    const Output* own = likelihood_ ? findOutput(likelihood_->model(), output) : nullptr;
    return (own != nullptr && own->role == Output::Role::Parameter) ||
           std::ranges::any_of(outputs_,
                               [&output](const Output* chosen) { return chosen->name == output.name; });
  }

  /// A row for each draw.
  [[nodiscard]] std::vector<double> drawsOf(const trace::Variable& variable) const {
    const std::size_t chainSize = settings_.draws * variable.size();
    std::vector<double> rows(settings_.chains * chainSize);
    for (std::size_t chain = 0; chain < settings_.chains; ++chain) {
      variable.source->read(chain, {0, settings_.draws}, {0, variable.size()},
                            std::span(rows).subspan(chain * chainSize, chainSize));
    }
    return rows;
  }

  /// Parameters alone cannot tell a posterior from the prior (Modrák and others, 2023).
  [[nodiscard]] Quantity logLikelihoodOf(const trace::Group& posterior) const {
    const std::size_t count = settings_.chains * settings_.draws;
    std::vector<double> parameters;
    for (std::size_t chain = 0; chain < settings_.chains; ++chain) {
      std::ranges::copy(readParameters(likelihood_->model(), posterior, chain, {0, settings_.draws}),
                        std::back_inserter(parameters));
    }
    // The truth comes last.
    for (const Output& output : likelihood_->model().outputs()) {
      if (output.role != Output::Role::Parameter || output.size == 0) continue;
      std::copy_n(&simulation_.truth[findOutput(simulation_.model, output)->offset], output.size,
                  std::back_inserter(parameters));
    }
    const model::Formula formula = likelihood_->totals();
    std::vector<double> totals((count + 1) * formula.size());
    formula.evaluate(count + 1, parameters, totals);
    Quantity quantity{std::string(names::likelihood), totals[count * formula.size()]};
    for (std::size_t draw = 0; draw < count; ++draw) quantity.draws.push_back(totals[draw * formula.size()]);
    return quantity;
  }

  [[nodiscard]] std::vector<Quantity> quantitiesOf(const trace::Group& posterior) const {
    std::vector<Quantity> quantities;
    for (const Output* output : outputs_) {
      const trace::Variable& variable = *posterior.find(output->name);
      const std::vector<double> rows = drawsOf(variable);
      for (std::size_t element = 0; element < output->size; ++element) {
        Quantity& quantity = quantities.emplace_back(
            Quantity{variable.label(element), simulation_.truth[output->offset + element]});
        for (std::size_t i = element; i < rows.size(); i += output->size) quantity.draws.push_back(rows[i]);
      }
    }
    if (likelihood_) quantities.push_back(logLikelihoodOf(posterior));
    return quantities;
  }

  [[nodiscard]] double leastEss(std::span<const Quantity> quantities) const {
    stats::Estimator estimate(settings_.chains, settings_.draws);
    auto least = static_cast<double>(settings_.chains * settings_.draws);
    for (const Quantity& quantity : quantities) {
      const stats::Estimates estimates = estimate(quantity.draws);
      least = std::fmin(least, estimates.isStuck ? 1 : std::fmin(estimates.essBulk, estimates.essTail));
    }
    return least;
  }

  /// The truth takes a random place among its ties, and then within its step, so that the rank of a discrete
  /// or constant quantity is continuous and uniform too.
  double rankOf(const Quantity& quantity) {
    constexpr double resolution = 1e6;
    // A quantity that is fixed but for rounding, as the diagonal of a correlation matrix is, ties.
    const double tolerance = std::isfinite(quantity.truth) ? 1e-13 * std::abs(quantity.truth) : 0;
    double below = 0;
    double ties = 1;
    for (std::size_t i = 0; i < rankedDraws; ++i) {
      const double draw = quantity.draws[i * quantity.draws.size() / rankedDraws];
      if (draw == quantity.truth || std::abs(draw - quantity.truth) <= tolerance ||
          (std::isnan(draw) && std::isnan(quantity.truth))) {
        ++ties;
      } else if (draw < quantity.truth || std::isnan(quantity.truth)) {
        ++below;
      }
    }
    return std::ceil((below + ties * random_.uniform()) / (rankedDraws + 1) * resolution) / resolution;
  }

  const Runnable& runnable_;
  run::Control control_;
  run::Settings settings_;
  bool isWarmupGiven_;
  simd::Random random_;
  Simulation simulation_;
  run::Inputs inputs_;  ///< Of the fit.
  model::Model fitted_;
  std::vector<const Output*> outputs_;  ///< Of the simulation's model.
  std::optional<model::Terms> likelihood_;
};

std::shared_ptr<const Simulator> simulatorOf(const Variant& variant, const run::Inputs& inputs,
                                             const model::Model& model, const std::stop_token& stop) {
  run::Settings settings = settingsOf(variant);
  settings.observed = variant.part->run.value().calibration.value().observed;
  return std::make_shared<Simulator>(inputs, model, std::move(settings), stop);
}

}  // namespace

void checkCalibration(const Variant& variant, const Locate& locate, const std::stop_token& stop,
                      std::vector<std::string>& warnings) {
  const std::vector<std::filesystem::path> includePaths = includePathsOf(*variant.part, locate);
  const run::Inputs inputs = inputsOf(variant, inputFilesOf(variant, locate, includePaths), {.stop = stop});
  const auto simulator = simulatorOf(
      variant, inputs, {inputs.program, inputs.data, {.seed = settingsOf(variant).seed, .stop = stop}}, stop);
  simulator->requireSoundness({.stop = stop});
  Experiment(variant, locate, includePaths, *simulator, {.stop = stop}).check(warnings);
}

Json rankSimulation(const Variant& variant, const Locate& locate, const Prepared& prepared,
                    const run::Control& control) {
  if (!prepared.simulator)
    prepared.simulator = simulatorOf(variant, prepared.inputs, prepared.model, prepared.stop.get_token());
  return Experiment(variant, locate, {}, *prepared.simulator, control).run();
}

}  // namespace credence::sweep
