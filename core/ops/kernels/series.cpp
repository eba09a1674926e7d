// Block ops whose terms follow one another: the hidden Markov filter and the hypergeometric series.

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/kernels/families.h"
#include "core/simd/special/functions.h"

namespace credence::ops {
namespace {

using Sizes = std::span<const std::size_t>;

/// Grows to the largest size seen, so that a gradient allocates nothing.
std::span<double> scratch(std::size_t size) {
  thread_local std::vector<double> memory;
  memory.resize(std::max(memory.size(), size));
  return {memory.data(), size};
}

/// The operands of the filter: each state's likelihoods at every time, the transition matrix by rows and the
/// first state's probabilities. Its results are the states' probabilities at each time, given the
/// observations so far, and then each observation's likelihood given those before it.
struct Filter {
  explicit Filter(KernelArguments arguments)
      : x(arguments), states(x[2].size), times(x[0].size / x[2].size) {}

  [[nodiscard]] double predicted(const double* results, std::size_t time, std::size_t state) const {
    if (time == 0) return x[2].values[state];
    const double* before = results + (time - 1) * states;
    double total = 0;
    for (std::size_t from = 0; from < states; ++from)
      total += before[from] * x[1].values[from * states + state];
    return total;
  }

  void forward(double* results) const {
    for (std::size_t time = 0; time < times; ++time) {
      double* now = results + time * states;
      double total = 0;
      for (std::size_t k = 0; k < states; ++k)
        total += now[k] = predicted(results, time, k) * x[0].values[k * times + time];
      results[states * times + time] = total;
      // An impossible observation leaves zeros, so that the likelihood is 0 and not NaN.
      const double scale = total > 0 ? 1 / total : 0;
      for (std::size_t k = 0; k < states; ++k) now[k] *= scale;
    }
  }

  void backward(const double* results, const double* adjoints) const {
    const std::span<double> memory = scratch(2 * states);
    const std::span<double> filtered = memory.first(states);
    const std::span<double> prior = memory.last(states);
    std::ranges::fill(filtered, 0);
    for (std::size_t time = times; time-- > 0;) {
      double mean = 0;
      for (std::size_t k = 0; k < states; ++k)
        mean += (filtered[k] += adjoints[time * states + k]) * results[time * states + k];
      const double scale = 1 / results[states * times + time];
      for (std::size_t k = 0; k < states; ++k) {
        const double joint = (filtered[k] - mean) * scale + adjoints[states * times + time];
        if (x[0].adjoints != nullptr) x[0].adjoints[k * times + time] += joint * predicted(results, time, k);
        prior[k] = joint * x[0].values[k * times + time];
      }
      if (time > 0) throughTransition(results + (time - 1) * states, prior, filtered);
    }
    for (std::size_t k = 0; x[2].adjoints != nullptr && k < states; ++k) x[2].adjoints[k] += prior[k];
  }

  void throughTransition(const double* before, std::span<const double> prior,
                         std::span<double> earlier) const {
    for (std::size_t from = 0; from < states; ++from) {
      double total = 0;
      for (std::size_t to = 0; to < states; ++to) {
        total += x[1].values[from * states + to] * prior[to];
        if (x[1].adjoints != nullptr) x[1].adjoints[from * states + to] += before[from] * prior[to];
      }
      earlier[from] = total;
    }
  }

  KernelArguments x;
  std::size_t states;
  std::size_t times;
};

OpDefinition markovFilter() {
  const auto size = [](const Op&, Sizes sizes) {
    CREDENCE_ASSERT(sizes[2] > 0 && sizes[1] == sizes[2] * sizes[2] && sizes[0] % sizes[2] == 0);
    return sizes[0] + sizes[0] / sizes[2];
  };
  return {.name = "markov_filter",
          .arity = 3,
          .block = {size, [](const Op&, KernelArguments x, double* results) { Filter(x).forward(results); },
                    [](const Op&, KernelArguments x, const double* results, const double* adjoints) {
                      Filter(x).backward(results, adjoints);
                    }},
          .examples = {{{}, {{0.5, 1, 0.2, 1, 0.3, 0.9}, {0.8, 0.2, 0.4, 0.6}, {0.3, 0.7}}}}};
}

/// The operand holds the numerators, the denominators and z.
OpDefinition hypergeometricSeries() {
  const auto size = [](const Op& op, Sizes sizes) -> std::size_t {
    CREDENCE_ASSERT(sizes[0] > op.staticArgument(0));
    return 1;
  };
  const auto forward = [](const Op& op, KernelArguments x, double* result) {
    *result = simd::hypergeometric({x[0].values, x[0].size}, op.staticArgument(0));
  };
  const auto backward = [](const Op& op, KernelArguments x, const double*, const double* adjoint) {
    if (*adjoint == 0) return;
    const std::span<double> slopes = scratch(x[0].size);
    simd::hypergeometric({x[0].values, x[0].size}, op.staticArgument(0), slopes.data());
    for (std::size_t i = 0; i < slopes.size(); ++i) x[0].adjoints[i] += *adjoint * slopes[i];
  };
  return {
      .name = "hypergeometric",
      .arity = 1,
      .statics = {{"numerators", 0}},
      .block = {size, forward, backward},
      .examples = {{{{"numerators", 2}}, {{0.5, 1.5, 2.5, 0.4}}}, {{{"numerators", 1}}, {{0.7, 1.9, -3}}}}};
}

}  // namespace

void addSeriesOps(std::vector<OpDefinition>& all) {
  all.insert(all.end(), {markovFilter(), hypergeometricSeries()});
}

}  // namespace credence::ops
