#pragma once

#include "core/model/model.h"
#include "core/run/sample.h"
#include "core/trace/trace.h"

namespace credence::run {

struct Sampled {
  trace::Trace trace{};  ///< Only its posterior.
  Progress progress{};
};

/// Makes the draws that startRun would, and writes nothing. Throws Error, and Cancelled after a stop.
Sampled sampleInMemory(const NewRun& request, const Control& control = {});

/// The same for inputs that have been read, with a target that may go without some observations. `initial` is
/// as for a Job. `prepared` is what modelOf gave for them, and saves making it again.
Sampled sampleInMemory(const Inputs& inputs, const Settings& settings, const Control& control,
                       std::optional<model::LeftOut> leftOut = {},
                       std::vector<array::NamedArrays> initial = {}, const model::Model* prepared = nullptr);

}  // namespace credence::run
