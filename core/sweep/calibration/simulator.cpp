#include "core/sweep/calibration/simulator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/lang/ast.h"
#include "core/run/chains/in_memory.h"
#include "core/run/target.h"
#include "core/stats/verdict.h"
#include "core/sweep/trials/preparations.h"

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

const Output* writtenFor(const model::Model& model, const model::Observed& observed) {
  const auto found = std::ranges::find(model.outputs(), observed.name + "_rep", &Output::name);
  const bool fits = found != model.outputs().end() && found->role == Output::Role::GeneratedQuantity &&
                    found->size == observed.values.size();
  return fits ? &*found : nullptr;
}

bool isCensored(const model::Terms& terms, std::size_t variable) {
  try {
    return std::ranges::count(model::Replicator(terms, variable).censored(), true) > 0;
  } catch (const lang::ProgramError&) {
    return false;  // It is refused later, unless the program draws it itself.
  }
}

}  // namespace

Simulator::Simulator(run::Inputs inputs, const model::Model& model, run::Settings settings,
                     const std::stop_token& stop)
    : inputs_(std::move(inputs)), settings_(std::move(settings)), terms_(model, settings_.observed) {
  terms_.requireProperPrior();
  if (terms_.observed().empty()) terms_.requireObservations();
  for (std::size_t i = 0; i < terms_.observed().size(); ++i) {
    const model::Observed& observed = terms_.observed()[i];
    if (!observed.isTransformedData && !isCensored(terms_, i)) continue;
    throw lang::ProgramError(
        inputs_.program->source,
        {.span = observed.statements.front(),
         .message =
             fmt::format("{} cannot be simulated for calibration: {}", observed.name,
                         observed.isTransformedData
                             ? "it is transformed data. Declare it in the data block"
                             : "it is censored, and the program does not say how censoring comes about")});
  }
  sources_ = sourcesOf(terms_, inputs_.data, stop);
  ancestral_ = model::AncestralPrior::of(terms_);
}

Simulator::Sources Simulator::sourcesOf(const model::Terms& terms, const array::NamedArrays& data,
                                        const std::stop_token& stop) const {
  Sources sources;
  for (std::size_t i = 0; i < terms.observed().size(); ++i) {
    std::optional<model::Replicator>& replicator = sources.replicators.emplace_back();
    if (writtenFor(terms.model(), terms.observed()[i]) == nullptr) {
      replicator.emplace(terms, i);
    } else if (!sources.writer) {
      // With the likelihood, it would draw integer parameters given the old observations.
      sources.writer.emplace(
          inputs_.program, data,
          model::ModelOptions{
              .seed = settings_.seed, .stop = stop, .leftOut = model::LeftOut{settings_.observed, {}, true}});
    }
  }
  return sources;
}

void Simulator::replicate(const Sources& sources, std::vector<double> parameters, std::uint64_t seed,
                          array::NamedArrays& data) const {
  std::vector<double> written;
  if (sources.writer) {
    written.resize(sources.writer->drawSize());
    simd::Random random(seed);
    model::Evaluator(*sources.writer).writeDraw(coordinatesOf(*sources.writer, parameters), random, written);
    std::copy_n(written.begin(), parameters.size(), parameters.begin());
  }
  for (std::size_t k = 0; k < sources.replicators.size(); ++k) {
    const model::Observed& observed = terms_.observed()[k];
    const std::optional<model::Replicator>& replicator = sources.replicators[k];
    std::vector<double> drawn(observed.rows.size() * observed.rowSize);
    simd::Random random(seed, k + 1);
    if (replicator) replicator->part({0, observed.rows.size()}).draw({&random, 1}, parameters, drawn, {});
    const std::size_t offset = replicator ? 0 : writtenFor(*sources.writer, observed)->offset;
    std::vector<double>& values = data.at(observed.name).values;
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      const std::size_t element =
          observed.rows[i / observed.rowSize] * observed.rowSize + i % observed.rowSize;
      const double value = values[element] = replicator ? drawn[i] : written[offset + element];
      if (!std::isfinite(value) || (observed.isInteger && value == largestCount))
        throw Unfit(
            fmt::format("the prior gave parameters at which {} cannot be drawn or overflows", observed.name));
    }
  }
}

std::optional<std::vector<double>> Simulator::drawExactly(simd::Random& random, std::size_t attempts,
                                                          const std::stop_token& stop) const {
  for (std::size_t attempt = 0; ancestral_ && attempt < attempts; ++attempt) {
    if (stop.stop_requested()) throw Cancelled();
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

std::vector<double> Simulator::drawByChain(simd::Random& random, const run::Control& control) const {
  run::Settings settings = priorSettings(200 + random.bits() % 200);
  // Random transformed data must stay as it is, and the chains' seed decides it.
  if (!hasRandomData(*inputs_.program)) settings.seed = random.bits();
  const trace::Trace trace =
      run::sampleInMemory(inputs_, settings, control, model::LeftOut{settings.observed, {}, true}).trace;
  const std::size_t chain = random.bits() % settings.chains;
  return readParameters(terms_.model(), trace.posterior(), chain, {settings.draws - 1, 1});
}

Simulation Simulator::observe(const std::vector<double>& parameters, simd::Random& random,
                              const std::stop_token& stop) const try {
  const std::span<const model::Observed> observed = terms_.observed();
  const std::uint64_t seed = random.bits();
  run::Inputs inputs = inputs_;
  const auto prepare = [&] {
    return model::Model(inputs.program, inputs.data, {.seed = settings_.seed, .stop = stop});
  };
  replicate(sources_, parameters, seed, inputs.data);
  model::Model model = prepare();
  // One outcome may be a predictor of another. With the same streams, each pass settles at least one more.
  for (std::size_t pass = 1; observed.size() > 1 || sources_.writer; ++pass) {
    const array::NamedArrays before = inputs.data;
    const model::Terms terms(model, settings_.observed);
    if (!std::ranges::equal(terms.observed(), observed, {}, &model::Observed::rows, &model::Observed::rows))
      throw Error("which values are observed depends on the observations, so they cannot be simulated");
    replicate(sourcesOf(terms, before, stop), parameters, seed, inputs.data);
    const auto changed = std::ranges::find_if(observed, [&](const model::Observed& each) {
      return !array::sameValue(before.at(each.name), inputs.data.at(each.name));
    });
    if (changed == observed.end()) break;
    if (pass == observed.size()) {
      throw Error(
          fmt::format("the replicates of {} depend on its observed values, so it cannot be simulated afresh",
                      changed->name));
    }
    model = prepare();
  }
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

Simulation Simulator::simulate(simd::Random& random, const run::Control& control) const {
  for (std::size_t discarded = 0;; ++discarded) {
    const std::optional<std::vector<double>> exact = drawExactly(random, mostExactAttempts, control.stop);
    try {
      Simulation simulation = observe(exact ? *exact : drawByChain(random, control), random, control.stop);
      simulation.discarded = discarded;
      simulation.isExact = exact.has_value();
      return simulation;
    } catch (const Unfit& reason) {
      if (discarded + 1 < mostDiscarded) continue;
      throw Error(fmt::format("the program accepts none of {} simulated data sets. The last: {}",
                              mostDiscarded, reason.what()));
    }
  }
}

void Simulator::requireSoundness(const run::Control& control) const {
  run::Settings settings = priorSettings(4000);
  settings.priorOnly = true;
  run::modelOf(inputs_, settings, {.stop = control.stop});
  simd::Random random(settings_.seed);
  // At this rate of acceptance no simulation will run out of attempts, and so none needs a chain.
  bool isExact = true;
  for (int round = 0; round < 10; ++round)
    isExact = isExact && drawExactly(random, mostExactAttempts / 40, control.stop);
  if (!isExact) {
    const stats::Verdict verdict = stats::assess(run::sampleInMemory(inputs_, settings, control).trace, {},
                                                 {control.threads, control.stop})
                                       .verdict;
    if (verdict.severity >= stats::Severity::Warning) {
      throw Error(fmt::format(
          "the prior is not one of Stan's distributions for each parameter, so it must be sampled, and those "
          "draws cannot be relied on: {} See them with `sample --prior-only`",
          verdict.findings.front().problem));
    }
  }
  const Simulation simulation = simulate(random, control);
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
