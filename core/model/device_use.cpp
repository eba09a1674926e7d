#include "core/exec/opencl/offload.h"
#include "core/exec/opencl/partition.h"
#include "core/model/prepared_model.h"

namespace credence::model {

void PreparedModel::planDevice(ir::Computation density, const device::Context& context) {
  exec::opencl::Partition parts = exec::opencl::partition(density);
  for (const exec::opencl::Stage& stage : parts.stages)
    deviceUse.stages.push_back({stage.rows, stage.origin});
  for (auto& [rows, origin, why] : parts.refusals) deviceUse.stages.push_back({rows, origin, std::move(why)});
  if (parts.stages.empty()) return;
  deviceOp = exec::opencl::offload(density, std::move(parts.stages), context);
  devicePlan =
      std::make_shared<exec::Plan>(exec::makePlan(density, {options.passes.tile, options.passes.native}));
  deviceUse.name = context.info().name;
}

}  // namespace credence::model
