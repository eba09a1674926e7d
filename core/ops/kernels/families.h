#pragma once

#include <vector>

#include "core/ops/op.h"

namespace credence::ops {

inline constexpr TestRange anyRange{};
inline constexpr TestRange positiveRange{0.2, 4};
inline constexpr TestRange fractionRange{0.05, 0.95};
inline constexpr TestRange shapeRange{0.3, 20};

// Each is defined in the file of its name, and adds ops whose kernels suit this CPU.
void addConstantOps(std::vector<OpDefinition>& all);
void addArithmeticOps(std::vector<OpDefinition>& all);
void addExponentialOps(std::vector<OpDefinition>& all);
void addSpecialOps(std::vector<OpDefinition>& all);
void addProbabilityOps(std::vector<OpDefinition>& all);
void addExpansionOps(std::vector<OpDefinition>& all);
void addScalarOnlyOps(std::vector<OpDefinition>& all);
void addSeriesOps(std::vector<OpDefinition>& all);
void addDensityOps(std::vector<OpDefinition>& all);
void addFinitaryOps(std::vector<OpDefinition>& all);
void addReductionOps(std::vector<OpDefinition>& all);
void addCholeskyOps(std::vector<OpDefinition>& all);
void addLinearAlgebraOps(std::vector<OpDefinition>& all);

}  // namespace credence::ops
