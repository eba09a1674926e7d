#pragma once

#include <vector>

#include "core/ops/op.h"

namespace credence::ops {

// Each is defined in the file of its name, and adds ops whose kernels suit this CPU.
void addConstantOps(std::vector<OpDefinition>& all);
void addArithmeticOps(std::vector<OpDefinition>& all);
void addExponentialOps(std::vector<OpDefinition>& all);
void addSpecialOps(std::vector<OpDefinition>& all);
void addProbabilityOps(std::vector<OpDefinition>& all);
void addSeriesOps(std::vector<OpDefinition>& all);
void addDensityOps(std::vector<OpDefinition>& all);
void addFinitaryOps(std::vector<OpDefinition>& all);
void addReductionOps(std::vector<OpDefinition>& all);
void addLinearAlgebraOps(std::vector<OpDefinition>& all);

}  // namespace credence::ops
