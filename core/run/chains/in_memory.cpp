#include "core/run/chains/in_memory.h"

#include <utility>

#include "core/formats/stan_data/stan_json.h"
#include "core/run/chains/driver.h"
#include "core/run/goal.h"
#include "core/run/target.h"
#include "core/run/warnings.h"

namespace credence::run {
namespace {

/// The draws of one group of a trace.
class StoredGroup {
public:
  StoredGroup(const formats::TraceLayout& layout, std::vector<formats::TraceColumn> columns)
      : lengths_(layout.chains), columns_(std::move(columns)) {
    for (const formats::TraceColumn& column : columns_) {
      std::size_t size = 1;
      for (const std::size_t side : column.shape) size *= side;
      Stored& stored = stored_.emplace_back(Stored{size, std::vector<std::vector<double>>(layout.chains)});
      for (std::vector<double>& chain : stored.chains) chain.reserve(size * layout.draws);
    }
  }

  void add(std::size_t chain, std::span<const double> values) {
    ++lengths_[chain];
    auto next = values.begin();
    for (Stored& stored : stored_) {
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(stored.size));
      stored.chains[chain].insert(stored.chains[chain].end(), first, next);
    }
  }

  trace::Group take(std::string_view name) {
    trace::Group group{std::string(name), lengths_};
    for (std::size_t i = 0; i < stored_.size(); ++i) {
      const formats::TraceColumn& column = columns_[i];
      trace::Variable variable{.name = column.name,
                               .dtype = column.dtype,
                               .source = trace::drawsInMemory(std::move(stored_[i].chains), stored_[i].size)};
      for (std::size_t axis = 0; axis < column.shape.size(); ++axis) {
        variable.dimensions.push_back({.size = column.shape[axis], .firstIndex = 1});
        if (axis < column.labels.size()) variable.dimensions.back().labels = column.labels[axis];
      }
      group.variables.push_back(std::move(variable));
    }
    return group;
  }

private:
  struct Stored {
    std::size_t size = 0;
    std::vector<std::vector<double>> chains;
  };

  std::vector<std::size_t> lengths_;
  std::vector<formats::TraceColumn> columns_;
  std::vector<Stored> stored_;
};

class MemorySink final : public DrawSink {
public:
  explicit MemorySink(const formats::TraceLayout& layout)
      : values_(layout, layout.variables), statistics_(layout, layout.statistics) {
    while (trace_.chainIds.size() < layout.chains) trace_.chainIds.push_back(std::ssize(trace_.chainIds) + 1);
    trace_.attributes.insert(layout.attributes.begin(), layout.attributes.end());
  }

  void keep(std::size_t chain, formats::TracePhase phase, std::span<const double> values,
            std::span<const double> statistics) override {
    if (phase != formats::TracePhase::Sampling) return;
    values_.add(chain, values);
    statistics_.add(chain, statistics);
  }

  [[nodiscard]] trace::Trace copyPosterior() const {
    return {.chainIds = trace_.chainIds, .groups = {StoredGroup(values_).take(trace::posteriorGroup)}};
  }

  trace::Trace takeTrace() {
    trace_.groups = {values_.take(trace::posteriorGroup), statistics_.take(trace::sampleStatsGroup)};
    return std::move(trace_);
  }

private:
  StoredGroup values_;
  StoredGroup statistics_;
  trace::Trace trace_;
};

}  // namespace

Sampled sampleInMemory(const NewRun& request, const Control& control) {
  const Clock::time_point began = Clock::now();
  const Inputs inputs = loadInputs(request.inputs, {.threads = control.threads, .stop = control.stop});
  std::vector<array::NamedArrays> initial;
  for (const auto& file : request.initialValues) initial.push_back(formats::readStanJson(file));
  const double reading = secondsSince(began);
  Sampled sampled = sampleInMemory(inputs, request.settings, control, {}, std::move(initial));
  sampled.progress.seconds.prepare += reading;
  return sampled;
}

Sampled sampleInMemory(const Inputs& inputs, const Settings& settings, const Control& control,
                       std::optional<model::LeftOut> leftOut, std::vector<array::NamedArrays> initial,
                       const model::Model* prepared) {
  const Clock::time_point began = Clock::now();
  const std::stop_source stop;
  const std::stop_callback forward(control.stop, [&stop] { stop.request_stop(); });
  Job job(inputs.program,
          prepared != nullptr
              ? *prepared
              : modelOf(inputs, settings,
                        {.print = control.print, .stop = stop.get_token(), .leftOut = std::move(leftOut)}),
          settings, std::move(initial), {control.threads, stop.get_token()});
  job.labels = inputs.labels;
  const Chains chains = initialiseChains(job, stop.get_token());
  MemorySink sink(job.traceLayout());
  Progress progress{.warmupIterations = job.warmupIterations(), .warnings = inputs.warnings};
  std::ranges::move(startingWarnings(job, chains), std::back_inserter(progress.warnings));
  progress.seconds.prepare = secondsSince(began);
  driveChains(chains, sink, {control.threads, stop});
  while (job.settings.goal.isSet() && !progress.isGoalMet.has_value() && !stop.stop_requested()) {
    const GoalOutcome outcome =
        pursueGoal(sink.copyPosterior(), job.settings, {control.threads, stop.get_token()});
    if (outcome.draws <= job.settings.draws) progress.isGoalMet = outcome.shortfall.empty();
    job.settings.draws = std::max(job.settings.draws, outcome.draws);
    driveChains(chains, sink, {control.threads, stop});
  }
  if (job.settings.goal.isSet() && !progress.isGoalMet.has_value()) throw Cancelled();
  progress.totalIterations = job.totalIterations();

  Seconds busy;
  for (const std::unique_ptr<Chain>& chain : chains) {
    if (!chain->isDone()) throw Cancelled();
    progress.chains.push_back(chain->progress());
    busy.warmup += chain->busy().warmup;
    busy.sampling += chain->busy().sampling;
  }
  const double elapsed = secondsSince(began) - progress.seconds.prepare;
  progress.seconds.warmup = busy.warmup > 0 ? elapsed * busy.warmup / (busy.warmup + busy.sampling) : 0;
  progress.seconds.sampling = elapsed - progress.seconds.warmup;
  return {sink.takeTrace(), std::move(progress)};
}

}  // namespace credence::run
