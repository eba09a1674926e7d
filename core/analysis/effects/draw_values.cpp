#include "core/analysis/effects/draw_values.h"

#include <algorithm>

#include "core/trace/approximation.h"
#include "core/trace/prior.h"

namespace credence::analysis {

DrawValues zerosFor(std::span<const std::size_t> lengths) {
  DrawValues values;
  for (const std::size_t length : lengths) values.emplace_back(length);
  return values;
}

DrawValues combine(DrawValues left, const DrawValues& right,
                   const std::function<double(double, double)>& operation) {
  for (std::size_t chain = 0; chain < left.size(); ++chain)
    std::ranges::transform(left[chain], right[chain], left[chain].begin(), operation);
  return left;
}

void forEachDraw(
    const trace::Variable& variable, array::Range elements, std::span<const std::size_t> lengths,
    const WorkOptions& work,
    const std::function<void(std::size_t chain, std::size_t draw, std::span<const double>)>& visit) {
  parallelFor(lengths.size(), {work.threads, work.stop}, [&](std::size_t chain, std::size_t /*worker*/) {
    constexpr std::size_t run = 128;
    std::vector<double> values;
    for (std::size_t first = 0; first < lengths[chain]; first += run) {
      if (work.stop.stop_requested()) throw Cancelled();
      const std::size_t count = std::min(run, lengths[chain] - first);
      values.resize(count * elements.count);
      variable.source->read(chain, {first, count}, elements, values);
      for (std::size_t i = 0; i < count; ++i)
        visit(chain, first + i, std::span(values).subspan(i * elements.count, elements.count));
    }
  });
}

Answer blankAnswer(const Fit& fit, const std::string& note) {
  const trace::Group& posterior = fit.trace().posterior();
  const auto approximation = trace::approximationOf(fit.trace());
  Answer answer{
      trace::Trace{.chainIds = fit.trace().chainIds, .groups = {{posterior.name, posterior.lengths}}},
      caveatOf(fit) + note};
  if (approximation) answer.trace.attributes.merge(approximation->attributes());
  if (trace::isPrior(fit.trace())) answer.trace.attributes.emplace(trace::priorAttribute, "true");
  return answer;
}

std::string caveatOf(const Fit& fit) {
  const auto approximation = trace::approximationOf(fit.trace());
  return (fit.settings().priorOnly ? "Under the prior, which has not seen the data. " : "") +
         (approximation ? "From " + approximation->describe() + ". " : "");
}

void addQuantity(Answer& answer, std::string label, DrawValues values, bool isDifference) {
  if (isDifference) answer.differences.insert(label);
  answer.trace.groups[0].variables.push_back(
      {.name = std::move(label), .source = trace::drawsInMemory(std::move(values), 1)});
}

}  // namespace credence::analysis
