#pragma once

#include "core/model/model.h"
#include "core/run/inputs.h"
#include "core/run/settings.h"

namespace credence::run {

/// The model that a run with these settings samples. They decide the seed, the device and what is left out of
/// `options`. Throws Error for a name that cannot be observed, and lang::ProgramError for a prior that is
/// improper.
model::Model modelOf(const Inputs& inputs, const Settings& settings, model::ModelOptions options = {});

/// A sentence, if the model stays on the CPU though another device was chosen.
std::optional<std::string> warnOfIdleDevice(const model::Model& model, const std::string& chosen);

}  // namespace credence::run
