#include <fmt/core.h>

#include <numeric>

#include "core/analysis/effects/draw_values.h"
#include "core/run/binding/data_block.h"

namespace credence::analysis {
namespace {

/// `rows` are the elements that count, in order.
DrawValues shareExplained(const trace::Variable& means, std::span<const double> observed,
                          std::span<const std::size_t> rows, std::span<const std::size_t> lengths,
                          const WorkOptions& work) {
  // Welford's updates, for the means and for the residuals.
  struct Moments {
    double mean = 0;
    double squares = 0;

    void add(double value, double count) {
      const double before = value - mean;
      mean += before / count;
      squares += before * (value - mean);
    }
  };
  std::vector<std::vector<std::array<Moments, 2>>> moments;
  for (const std::size_t length : lengths) moments.emplace_back(length);
  constexpr std::size_t block = 2048;
  for (std::size_t first = 0; first < rows.size(); first += block) {
    const std::span some = rows.subspan(first, std::min(block, rows.size() - first));
    forEachDraw(means, {some.front(), some.back() - some.front() + 1}, lengths, work,
                [&](std::size_t chain, std::size_t draw, std::span<const double> values) {
                  auto& [fitted, residual] = moments[chain][draw];
                  auto count = static_cast<double>(first);
                  for (const std::size_t row : some) {
                    fitted.add(values[row - some.front()], ++count);
                    residual.add(observed[row] - values[row - some.front()], count);
                  }
                });
    if (work.progress) work.progress(first + some.size(), rows.size());
  }
  DrawValues shares(lengths.size());
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    for (const auto& [fitted, residual] : moments[chain])
      shares[chain].push_back(fitted.squares / (fitted.squares + residual.squares));
  }
  return shares;
}

void requireAmounts(const Fit& fit, const Regression* regression, std::size_t index) {
  const model::Observed& observed = fit.terms().observed()[index];
  const auto isCategories = [&](const run::DataVariable& variable) {
    return variable.name == observed.name &&
           (variable.use == run::Use::Categories || variable.use == run::Use::Order);
  };
  if (observed.rowSize != 1 ||
      std::ranges::any_of(run::describeDataBlock(*fit.inputs().program), isCategories) ||
      (regression != nullptr && !regression->categories().empty()))
    throw Error(
        fmt::format("{} holds categories or vectors, which have no variance to explain", observed.name));
  if (regression == nullptr && std::ranges::count(model::Replicator(fit.terms(), index).censored(), true) > 0)
    throw Error(fmt::format("some of {} is censored, so its residuals are not known", observed.name));
}

}  // namespace

Answer explainedVariance(const Fit& fit, const Regression* regression, const WorkOptions& work) {
  if (regression != nullptr && !regression->valuesOf(formula::Role::Censoring).empty())
    throw Error(fmt::format("{} is censored, so its residuals are not known", regression->outcome()));
  const std::span<const model::Observed> all = fit.terms().observed();
  if (all.empty()) fit.terms().requireObservations();
  Answer answer = blankAnswer(fit, "The share of the outcome's variance that the fitted means explain.");
  for (std::size_t index = 0; index < all.size(); ++index) {
    const model::Observed& observed = all[index];
    requireAmounts(fit, regression, index);
    const auto add = [&](const std::string& label, const Fit& source) {
      addQuantity(answer, all.size() == 1 ? label : fmt::format("{} of {}", label, observed.name),
                  shareExplained(meanOf(source, observed.name), observed.values, observed.rows,
                                 fit.trace().posterior().lengths, work));
    };
    add("R2", fit);
    if (regression != nullptr && !regression->outline().effects.empty())
      add("R2 without the groups' effects", *regression->fitFor(fit.inputs().data, {}, work.stop));
  }
  return answer;
}

}  // namespace credence::analysis
