#include "core/run/chains/chain.h"

#include <utility>

#include "core/infer/sampler.h"
#include "core/lang/ast.h"
#include "core/model/device_use.h"

namespace credence::run {
namespace {

thread_local std::optional<std::size_t> currentChain;

class WorkingOn {
public:
  explicit WorkingOn(std::size_t chain) { currentChain = chain; }
  WorkingOn(const WorkingOn&) = delete;
  WorkingOn& operator=(const WorkingOn&) = delete;
  ~WorkingOn() { currentChain.reset(); }
};

}  // namespace

Chain::Chain(const Job& job, std::size_t index, std::stop_token stop)
    : job_(job),
      index_(index),
      target_(job.model, std::move(stop)),
      streams_(job.settings.seed, index),
      walker_(job.method->walker(job, index, target_)),
      draw_(job.model.drawSize()) {}

std::optional<std::size_t> Chain::current() {
  return currentChain;
}

bool Chain::usesDevice() const {
  return job_.model.deviceUse().name != device::cpu;
}

void Chain::initialise() {
  const WorkingOn working(index_);
  notes_ = walker_->initialise();
}

void Chain::transfer(infer::Archive& archive) {
  infer::transferRandom(archive, streams_.warmupQuantities);
  infer::transferRandom(archive, streams_.quantities);
  archive(progress_.iterations, progress_.draws, progress_.divergences, progress_.atMaxDepth,
          progress_.gradients, progress_.stepSize, rejections_.count, rejections_.firstReason, *walker_);
}

std::string Chain::save() {
  CREDENCE_ASSERT(isIntact_);
  std::string state;
  infer::Archive archive = infer::Archive::appendingTo(state);
  transfer(archive);
  return state;
}

void Chain::restore(std::string_view state, std::uint32_t version) {
  infer::Archive archive = infer::Archive::reading(state, version);
  transfer(archive);
  if (!archive.atEnd()) throw Error("the saved state is too long for this model");
  isIntact_ = true;
}

void Chain::advance(Clock::time_point deadline, DrawSink& sink) {
  CREDENCE_ASSERT(isIntact_ && !isDone());
  const WorkingOn working(index_);
  Clock::time_point now = Clock::now();
  do {
    const bool isWarmup = progress_.iterations < job_.warmupIterations();
    const infer::Transition transition = iterate(sink);
    const Clock::time_point before = std::exchange(now, Clock::now());
    (isWarmup ? busy_.warmup : busy_.sampling) += std::chrono::duration<double>(now - before).count();
    if (isWarmup) sink.warmedUp(*this, transition, now);
  } while (now < deadline && !isDone() && !target_.stop.stop_requested());
}

infer::Transition Chain::iterate(DrawSink& sink) {
  isIntact_ = false;
  const infer::Transition transition = walker_->step();
  const Settings& settings = job_.settings;
  const std::size_t warmup = job_.warmupIterations();
  if (progress_.iterations >= warmup) {
    if ((progress_.iterations - warmup) % settings.thin == 0) {
      keepDraw(formats::TracePhase::Sampling, transition, sink);
      ++progress_.draws;
    }
    progress_.divergences += transition.divergent ? 1 : 0;
    progress_.atMaxDepth += transition.reachedMaxDepth ? 1 : 0;
  } else if (settings.keepWarmup && progress_.iterations % settings.thin == 0) {
    keepDraw(formats::TracePhase::Warmup, transition, sink);
  }
  ++progress_.iterations;
  progress_.gradients = walker_->gradients();
  progress_.stepSize = transition.stepSize;
  isIntact_ = true;
  return transition;
}

void Chain::keepDraw(formats::TracePhase phase, const infer::Transition& transition, DrawSink& sink) {
  const bool isWarmup = phase == formats::TracePhase::Warmup;
  const std::optional<lang::Diagnostic> rejection = target_.evaluator.writeDraw(
      walker_->position(), isWarmup ? streams_.warmupQuantities : streams_.quantities, draw_);
  if (rejection && !isWarmup && rejections_.count++ == 0) {
    rejections_.firstReason = lang::render(job_.program->source, *rejection);
  }
  sink.keep(index_, phase, job_.outputs.compact(draw_), statistics(transition));
}

std::span<const double> Chain::parameters(const OutputSelection& selection) {
  target_.evaluator.constrain(walker_->position(), draw_);
  return selection.compact(draw_);
}

}  // namespace credence::run
