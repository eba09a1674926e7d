#pragma once

#include <deque>

#include "core/model/model.h"
#include "core/run/sample.h"
#include "core/sweep/trials/model_inputs.h"
#include "core/trace/trace.h"

namespace credence::sweep {

class Simulator;

/// A trial's program and data, read, traced and planned.
struct Prepared {
  run::Inputs inputs;
  std::stop_source stop;  ///< The model's. It is of no more use once that is triggered.
  model::Model model;
  double seconds = 0;
  mutable std::shared_ptr<const Simulator> simulator{};  ///< A calibration's first trial makes it.
};

/// What one worker has prepared lately, for the trials that differ from those only in the sampler's settings.
class Preparations {
public:
  /// Throws Error, and Cancelled.
  std::shared_ptr<const Prepared> of(const Variant& variant, const Locate& locate, const WorkOptions& work);

private:
  std::deque<std::pair<std::string, std::shared_ptr<const Prepared>>> recent_;  ///< The newest first.
};

/// Whether the transformed data depends on the seed.
bool hasRandomData(const lang::Program& program);

/// A row of the model's parameters for each of some draws. Throws Error if one was not kept.
std::vector<double> readParameters(const model::Model& model, const trace::Group& posterior,
                                   std::size_t chain, array::Range draws);

}  // namespace credence::sweep
