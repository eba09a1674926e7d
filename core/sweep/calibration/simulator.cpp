#include "core/sweep/calibration/simulator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/lang/walk.h"
#include "core/run/chains/in_memory.h"
#include "core/run/target.h"
#include "core/stats/verdict.h"

namespace credence::sweep {
namespace {

using model::Output;

constexpr std::size_t mostExactAttempts = 4000;
constexpr std::size_t mostDiscarded = 200;
/// A replicate's count is cut off here.
constexpr double largestCount = 0x1p30;

/// One simulation that the program does not accept.
struct Unfit : Error {
  using Error::Error;
};

/// Throws lang::ProgramError for parameters that break their constraints.
std::vector<double> coordinatesOf(const model::Model& model, std::span<const double> parameters) {
  array::NamedArrays values;
  for (const Output& output : model.outputs()) {
    if (output.role != Output::Role::Parameter || output.size == 0 || output.isInteger) continue;
    const std::span own = parameters.subspan(output.offset, output.size);
    values[output.name] = {output.shape, {own.begin(), own.end()}, "a draw of the prior"};
  }
  std::vector<double> point(model.dimension());
  model.unconstrain(values, point);
  return point;
}

void replicate(const model::Replicator& replicator, const model::Observed& observed,
               std::span<const double> parameters, simd::Random random, array::NamedArrays& data) {
  std::vector<double> drawn(observed.rows.size() * observed.rowSize);
  replicator.part({0, observed.rows.size()}).draw({&random, 1}, parameters, drawn, {});
  std::vector<double>& values = data.at(observed.name).values;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (!std::isfinite(drawn[i]) || (observed.isInteger && drawn[i] == largestCount))
      throw Unfit(
          fmt::format("the prior gave parameters at which {} cannot be drawn or overflows", observed.name));
    values[observed.rows[i / observed.rowSize] * observed.rowSize + i % observed.rowSize] = drawn[i];
  }
}

}  // namespace

Simulator::Simulator(run::Inputs inputs, run::Settings settings, run::Control control)
    : inputs_(std::move(inputs)),
      settings_(std::move(settings)),
      control_(std::move(control)),
      terms_(modelOf(inputs_.data), settings_.observed) {
  terms_.requireProperPrior();
  if (terms_.observed().empty()) terms_.requireObservations();
  for (const model::Observed& observed : terms_.observed()) {
    const auto refuse = [&](std::string_view why) {
      throw lang::ProgramError(
          inputs_.program->source,
          {.span = observed.statements.front(),
           .message = fmt::format("{} cannot be simulated for calibration: {}", observed.name, why)});
    };
    if (observed.isTransformedData) refuse("it is transformed data. Declare it in the data block");
    const model::Replicator& replicator = replicators_.emplace_back(terms_, replicators_.size());
    if (std::ranges::count(replicator.censored(), true) > 0)
      refuse("it is censored, and the program does not say how censoring comes about");
  }
  ancestral_ = model::AncestralPrior::of(terms_);
}

model::Model Simulator::modelOf(const array::NamedArrays& data) const {
  return {inputs_.program, data, {.seed = settings_.seed, .stop = control_.stop}};
}

std::optional<std::vector<double>> Simulator::drawExactly(simd::Random& random, std::size_t attempts) const {
  for (std::size_t attempt = 0; ancestral_ && attempt < attempts; ++attempt) {
    if (control_.stop.stop_requested()) throw Cancelled();
    std::vector<double> parameters = ancestral_->draw(random);
    try {
      coordinatesOf(terms_.model(), parameters);
      return parameters;
    } catch (const lang::ProgramError&) {
      // The prior has no mass there.
    }
  }
  return {};
}

run::Settings Simulator::priorSettings(std::size_t draws) const {
  run::Settings settings;
  settings.draws = draws;
  settings.seed = settings_.seed;
  settings.sampler.targetAcceptance = 0.95;
  settings.observed = settings_.observed;
  for (const Output& output : terms_.model().outputs()) {
    if (output.role != Output::Role::Parameter && output.size > 0) settings.exclude.push_back(output.name);
  }
  return settings;
}

std::vector<double> Simulator::drawByChain(simd::Random& random) const {
  run::Settings settings = priorSettings(200 + random.bits() % 200);
  // Random transformed data must stay as it is, and the chains' seed decides it.
  const auto isGenerator = [](const lang::Expression& part) {
    const auto* call = std::get_if<lang::Call>(&part.node);
    return call != nullptr && call->name.ends_with("_rng");
  };
  if (lang::findWithin(inputs_.program->block(lang::Block::TransformedData), isGenerator) == nullptr)
    settings.seed = random.bits();
  const trace::Trace trace =
      run::sampleInMemory(inputs_, settings, control_, model::LeftOut{settings.observed, {}, true}).trace;
  const std::size_t chain = random.bits() % settings.chains;
  std::vector<double> parameters(terms_.parameterCount());
  for (const Output& output : terms_.model().outputs()) {
    if (output.role != Output::Role::Parameter || output.size == 0) continue;
    trace.posterior()
        .find(output.name)
        ->source->read(chain, {settings.draws - 1, 1}, {0, output.size},
                       std::span(parameters).subspan(output.offset, output.size));
  }
  return parameters;
}

Simulation Simulator::observe(std::span<const double> parameters, simd::Random& random) const try {
  const std::span<const model::Observed> observed = terms_.observed();
  const std::uint64_t seed = random.bits();
  run::Inputs inputs = inputs_;
  for (std::size_t i = 0; i < observed.size(); ++i)
    replicate(replicators_[i], observed[i], parameters, simd::Random(seed, i), inputs.data);
  // One outcome may be a predictor of another. With the same streams, each pass settles at least one more.
  for (std::size_t pass = 1, changed = 0; observed.size() > 1; ++pass) {
    const model::Terms terms(modelOf(inputs.data), settings_.observed);
    const array::NamedArrays before = inputs.data;
    for (std::size_t i = 0; i < terms.observed().size(); ++i)
      replicate({terms, i}, terms.observed()[i], parameters, simd::Random(seed, i), inputs.data);
    for (changed = 0; changed < observed.size(); ++changed) {
      if (!array::sameValue(before.at(observed[changed].name), inputs.data.at(observed[changed].name))) break;
    }
    if (changed == observed.size()) break;
    if (pass < observed.size()) continue;
    throw Error(
        fmt::format("{} and another observed variable depend on each other, so neither can be drawn first",
                    observed[changed].name));
  }
  model::Model model = modelOf(inputs.data);
  model::Evaluator evaluator(model);
  const std::vector<double> point = coordinatesOf(model, parameters);
  std::vector<double> gradient(point.size());
  if (!std::isfinite(evaluator.logDensity(point, gradient))) {
    if (const auto reason = evaluator.explainRejection(point))
      throw lang::ProgramError(inputs.program->source, *reason);
    throw Unfit("the log density of a simulation is not finite");
  }
  std::vector<double> truth(model.drawSize());
  // Integer parameters are drawn again, given the rest and the new data, which keeps the joint distribution.
  evaluator.writeDraw(point, random, truth);
  return {std::move(inputs), std::move(model), std::move(truth)};
} catch (const lang::ProgramError& error) {
  throw Unfit(error.what());
}

Simulation Simulator::simulate(simd::Random& random) const {
  for (std::size_t discarded = 0;; ++discarded) {
    const std::optional<std::vector<double>> exact = drawExactly(random, mostExactAttempts);
    try {
      Simulation simulation = observe(exact ? *exact : drawByChain(random), random);
      simulation.discarded = discarded;
      return simulation;
    } catch (const Unfit& reason) {
      if (discarded + 1 < mostDiscarded) continue;
      throw Error(fmt::format("the program accepts none of {} simulated data sets. The last: {}",
                              mostDiscarded, reason.what()));
    }
  }
}

void Simulator::requireSoundness() const {
  run::Settings settings = priorSettings(4000);
  settings.priorOnly = true;
  run::modelOf(inputs_, settings, {.stop = control_.stop});
  simd::Random random(settings_.seed);
  // At this rate of acceptance no simulation will run out of attempts, and so none needs a chain.
  bool isExact = true;
  for (int round = 0; round < 10; ++round) isExact = isExact && drawExactly(random, mostExactAttempts / 40);
  if (!isExact) {
    const stats::Verdict verdict = stats::assess(run::sampleInMemory(inputs_, settings, control_).trace, {},
                                                 {control_.threads, control_.stop})
                                       .verdict;
    if (verdict.severity >= stats::Severity::Warning) {
      throw Error(fmt::format(
          "the prior is not one of Stan's distributions for each parameter, so it must be sampled, and those "
          "draws cannot be relied on: {} See them with `sample --prior-only`",
          verdict.findings.front().problem));
    }
  }
  const Simulation simulation = simulate(random);
  const model::Terms after(simulation.model, settings_.observed);
  const auto totalsOf = [&simulation](const model::Terms& terms) {
    std::vector<double> totals(1 + terms.priors().size());
    terms.totals().evaluate(1, std::span(simulation.truth).first(terms.parameterCount()), totals);
    return totals;
  };
  const std::vector<double> old = totalsOf(terms_);
  const std::vector<double> now = totalsOf(after);
  for (std::size_t i = 1; i < old.size(); ++i) {
    if (i < now.size() && !(std::abs(now[i] - old[i]) > 1e-9 * (1 + std::abs(old[i])))) continue;
    throw lang::ProgramError(inputs_.program->source,
                             {.span = terms_.priors()[i - 1],
                              .message = "this prior depends on the observations, so it cannot be drawn from "
                                         "before they are simulated. Give it fixed numbers"});
  }
}

}  // namespace credence::sweep
