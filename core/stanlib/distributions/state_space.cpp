// Series with a hidden state: hidden Markov models and the Gaussian dynamic linear model.

#include "core/stanlib/distributions/state_space.h"

#include <fmt/core.h>

#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/ir/procedure.h"
#include "core/ir/retracing.h"
#include "core/stanlib/distributions/families.h"

namespace credence::stanlib {
namespace {

using simd::Random;

/// The forward pass over each state's log likelihoods, a transition matrix and the first state's
/// probabilities.
class MarkovFilter {
public:
  explicit MarkovFilter(Values x) : states_(rowCount(x[0])), times_(columnCount(x[0])), transition_(x[1]) {
    if (lanesOf(x) > 1) throw NeedsUnrolling("each row filters a series of its own");
    requireSquare(x[1], "the transition matrix");
    requireSize(rowCount(x[1]), states_, "each side of the transition matrix");
    requireSize(x[2].size(), states_, "the initial probability vector");
    requireSimplex(x[2], "the initial probability vector");
    for (std::size_t k = 0; k < states_; ++k)
      requireSimplex(vectorAt(x[1].as(Kind::Vector), k),
                     fmt::format("row {} of the transition matrix", k + 1));
    if (times_ == 0) return;

    // Each time's likelihoods are scaled by their largest, so that they cannot all underflow.
    std::vector<Value> rows(states_);
    shifts_ = -largestNumber;
    for (std::size_t k = 0; k < states_; ++k)
      shifts_ = apply<"max">(rows[k] = vectorAt(x[0].as(Kind::Vector), k), shifts_);
    for (Value& row : rows) row = exp(row - shifts_);
    results_ = applyBlock(op<"markov_filter">(), {stack(rows, Kind::Vector), x[1], x[2]});
  }

  [[nodiscard]] Value logLikelihood() const {
    if (times_ == 0) return 0.0;
    return sum(log(part(results_, states_ * times_, Kind::Vector, {times_}))) + sum(shifts_);
  }

  /// The states' probabilities given every observation, a column for each time. The filter ran on constants.
  [[nodiscard]] Value smoothed() const {
    requirePossible();
    Value all = Value::filled(Kind::Matrix, {states_, times_}, 0);
    const std::span<Cell> cells = all.write();
    std::vector<Cell> weights(states_);
    for (std::size_t time = times_; time-- > 0;) {
      for (std::size_t next = 0; next < (time + 1 == times_ ? 1 : states_); ++next) {
        const double total = weigh(time, next, weights);
        const double chance = time + 1 == times_ ? 1 : cells[next * times_ + time + 1].number();
        for (std::size_t k = 0; k < states_ && chance > 0; ++k)
          cells[k * times_ + time] =
              Cell(cells[k * times_ + time].number() + chance * weights[k].number() / total);
      }
    }
    return all;
  }

  [[nodiscard]] Value drawPath(Random& random) const {
    requirePossible();
    Value path(Kind::Int, {times_});
    std::vector<Cell> weights(states_);
    std::size_t state = 0;
    for (std::size_t time = times_; time-- > 0;) {
      weigh(time, state, weights);
      state = drawCategory(random, weights);
      path.write()[time] = Cell(static_cast<double>(state + 1));
    }
    return path;
  }

private:
  void requirePossible() const { require(logLikelihood(), finite, "the log likelihood of the series"); }

  /// The states' weights at a time, given the next state if there is one. Returns their sum.
  double weigh(std::size_t time, std::size_t next, std::span<Cell> weights) const {
    double total = 0;
    for (std::size_t k = 0; k < states_; ++k) {
      const double onward = time + 1 == times_ ? 1 : transition_.at(k * states_ + next).number();
      weights[k] = Cell(results_.at(time * states_ + k).number() * onward);
      total += weights[k].number();
    }
    return total;
  }

  std::size_t states_;
  std::size_t times_;
  Value transition_;
  Value shifts_;
  Value results_;
};

/// A covariance that may be singular. A ridge of a part in 1e10 lets the factorisation tell.
void requireSemidefinite(const Value& matrix, std::size_t size, std::string_view subject) {
  requireSquare(matrix, subject);
  requireSize(rowCount(matrix), size, fmt::format("each side of {}", subject));
  requireSymmetric(matrix, subject);
  choleskyFactor(fromLowerTriangle(matrix + diagonalMatrix(1e-10 * diagonalOf(matrix) + 1e-100)), subject);
}

/// The state's mean and covariance, and the log density so far.
using FilterState = std::array<Value, 3>;

/// For the times from 1 on: as a loop of the procedure, if there is one, and else one after the other.
void runSteps(Procedure* procedure, std::size_t times, FilterState& state,
              const std::function<void(const Value&, FilterState&)>& step) {
  if (procedure == nullptr || state[0].size() == 0) {
    for (std::size_t time = 1; time <= times; ++time)
      step(Value::integer(static_cast<std::int64_t>(time)), state);
    return;
  }
  std::array<Procedure::ArrayId, 3> arrays{};
  for (std::size_t i = 0; i < state.size(); ++i)
    arrays[i] = procedure->addArray(Procedure::Array::Role::Local, state[i]);
  const auto store = [&] {
    for (std::size_t i = 0; i < state.size(); ++i) procedure->store(arrays[i], state[i]);
  };
  const auto reload = [&] {
    for (std::size_t i = 0; i < state.size(); ++i) state[i] = procedure->reload(arrays[i]);
  };
  store();
  procedure->count(procedure->newScope(), 1.0, [&](const Value& time) {
    reload();
    step(time.as(Kind::Int), state);
    store();
    return equal(time, static_cast<double>(times));
  });
  reload();
}

/// By the Kalman filter. The arguments are y, F, G, V, W, m0 and C0, as in Stan's manual.
Value dynamicLinearModel(const CallContext& context, Values x) {
  for (const Value& argument : x) require(argument, finite, "an argument");
  const Value& design = x[1];
  const Value& transition = x[2];
  const Value noise = x[3].kind() == Kind::Matrix ? x[3] : diagonalMatrix(x[3]);
  const std::size_t variables = rowCount(x[0]);
  const std::size_t states = rowCount(design);
  requireSize(columnCount(design), variables, "each row of the design matrix");
  requireSquare(transition, "the transition matrix");
  requireSize(rowCount(transition), states, "each side of the transition matrix");
  requireSize(x[5].size(), states, "the initial mean");
  requireSemidefinite(noise, variables, "the observation covariance");
  requireSemidefinite(x[4], states, "the system covariance");
  requireSemidefinite(x[6], states, "the initial covariance");
  Terms terms(context, x[0].size());
  if (x[0].size() == 0 || context.varyingArguments == 0U) return terms.total();

  const Value reading = transposed(design);
  const auto step = [&](const Value& time, FilterState& state) {
    auto& [mean, covariance, logDensity] = state;
    mean = multiply(transition, mean);
    covariance = fromLowerTriangle(multiply(multiply(transition, covariance), transposed(transition)) + x[4]);
    const Value cross = multiply(reading, covariance);
    const Value factor =
        choleskyFactor(fromLowerTriangle(multiply(cross, design) + noise), "the forecast's covariance");
    const Value gain = transposed(solveLower(factor, cross));
    const Value observed = index(x[0], {Subscript(), Subscript::at(time)});
    const Value surprise = solveLower(factor, observed - multiply(reading, mean));
    mean = mean + multiply(gain, surprise);
    covariance = covariance - multiply(gain, transposed(gain));
    logDensity = logDensity - sum(0.5 * square(surprise) + log(diagonalOf(factor)));
  };
  const auto staged = std::ranges::find_if(x, isStaged);
  FilterState state{x[5], x[6], 0.0};
  runSteps(staged != x.end() ? staged->recorder()->procedure : nullptr, columnCount(x[0]), state, step);
  terms.addOnce(state[2]);
  if (terms.needsConstants()) terms.add(-simd::logSqrtTwoPi);
  return terms.total();
}

}  // namespace

std::size_t stepsInLoop(const Function& function, Values arguments) {
  static const std::array filters{findFunction("gaussian_dlm_obs_lpdf"),
                                  findFunction("gaussian_dlm_obs_lupdf")};
  return std::ranges::count(filters, &function) > 0 ? columnCount(arguments[0]) : 0;
}

void addStateSpaceDistributions(Library& library) {
  library.add("hmm_marginal", {"(matrix, matrix, vector) => real"},
              [](Values x) { return MarkovFilter(x).logLikelihood(); });
  // As in Stan, no gradient passes through this.
  library.add("hmm_hidden_state_prob", {"(matrix, matrix, vector) => matrix"}, [](Values x) {
    return MarkovFilter(std::array{decided(x[0]), decided(x[1]), decided(x[2])}).smoothed();
  });
  addGenerator(library, "hmm_latent", {"(matrix, matrix, vector) => array[] int"},
               [](Random& random, Values x) { return MarkovFilter(x).drawPath(random); });
  addDensity(library, "gaussian_dlm_obs",
             {"(matrix, matrix, matrix, matrix, matrix, vector, matrix) => real",
              "(matrix, matrix, matrix, vector, matrix, vector, matrix) => real"},
             dynamicLinearModel);
}

}  // namespace credence::stanlib
