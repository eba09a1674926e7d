#include "core/run/chains/model_target.h"

#include <utility>

#include "core/base/error.h"

namespace credence::run {
namespace {

/// How long an iteration may go on after a stop. One that ends in time can be checkpointed.
constexpr auto stopGrace = std::chrono::milliseconds(100);

}  // namespace

ModelTarget::ModelTarget(const model::Model& model, std::stop_token token)
    : evaluator(model),
      stop(std::move(token)),
      dimension_(model.dimension()),
      nanoseconds_(model.estimatedNanoseconds()) {}

double ModelTarget::logDensity(std::span<const double> point, std::span<double> gradient) {
  if (stop.stop_requested()) [[unlikely]] {
    if (!giveUpAt_) giveUpAt_ = Clock::now() + stopGrace;
    if (Clock::now() > *giveUpAt_) throw Cancelled();
  }
  return evaluator.logDensity(point, gradient);
}

}  // namespace credence::run
