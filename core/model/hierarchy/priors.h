#pragma once

// Finds the priors of a location and a scale in a program.

#include "core/interpret/terms/term_log.h"
#include "core/ir/recorder.h"
#include "core/lang/walk.h"
#include "core/model/hierarchy/hierarchy.h"

namespace credence::model {

/// variate = location + factor * innovations, for one number or one vector.
struct Prior {
  std::vector<ir::Cell> variate{};
  std::vector<ir::Cell> location{};
  ir::Value factor{};  ///< Lower triangular, or a scalar.
  ir::Cell freedom{Level::normal};
  std::uint32_t place = 0;  ///< In the program's text.
};

bool isLocationScale(std::string_view family);

/// Tells whether an expression names a real variable that is not data.
lang::ExpressionTest testOfVarying(const lang::Program& program);

/// Judges by the text alone, so that most programs need not be traced a second time.
bool mayHaveHierarchy(const lang::Program& program);

/// Those that are terms of the target in their own right: no part of a mixture, and under no condition.
std::vector<Prior> findPriors(ir::Recorder& recorder, const interpret::TermLog& log,
                              HierarchyEdition edition);

/// The elements of a vector or a matrix that sums to zero are a rotation of its coordinates. So one prior for
/// all of them becomes that of the coordinates, and any other is dropped. `elements` are those of `output`,
/// which holds `count` such vectors or matrices.
void rotatePriors(std::vector<Prior>& priors, const Output& output, ir::Cells elements, std::size_t count);

/// The scale that all the vital observations with a scale share; 1 if there is none.
ir::Cell observationScale(const interpret::TermLog& log, const std::vector<bool>& isVital);

}  // namespace credence::model
