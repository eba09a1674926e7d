#pragma once

#include <optional>
#include <stop_token>

#include "core/base/timing.h"
#include "core/infer/target.h"
#include "core/model/model.h"

namespace credence::run {

/// A model as the methods see it, for one thread. It throws Cancelled shortly after a stop.
class ModelTarget final : public infer::Target {
public:
  ModelTarget(const model::Model& model, std::stop_token token);
  [[nodiscard]] std::size_t dimension() const override { return dimension_; }
  [[nodiscard]] double estimatedNanoseconds() const override { return nanoseconds_; }
  double logDensity(std::span<const double> point, std::span<double> gradient) override;

  model::Evaluator evaluator;
  std::stop_token stop;

private:
  std::size_t dimension_;
  double nanoseconds_;
  std::optional<Clock::time_point> giveUpAt_;
};

}  // namespace credence::run
