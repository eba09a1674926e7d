#pragma once

#include <memory>

#include "core/device/context.h"
#include "core/exec/opencl/stage.h"
#include "core/ir/computation.h"

namespace credence::exec::opencl {

/// Puts stages that were taken from the computation on the device, and gives it one op in their place. That
/// op must outlive the computation's plan. A check with the signal of a fault fails at a point which needs
/// the CPU. Throws device::DeviceError, as the op does when it runs.
std::shared_ptr<const ops::Op> offload(ir::Computation& computation, std::vector<Stage> stages,
                                       const device::Context& context);

}  // namespace credence::exec::opencl
