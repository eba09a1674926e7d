#pragma once

// Gives variables their values from outside the program.

#include "core/array/data_set.h"
#include "core/graph/interpreter.h"

namespace credence::graph {

/// Sets the variable after checking the array against its declaration. Throws lang::ProgramError.
void bindVariable(Interpreter& interpreter, const lang::Program& program,
                  const lang::Declaration& declaration, const array::DataArray& array);

/// Binds every variable of the data block.
void bindData(Interpreter& interpreter, const lang::Program& program, const array::DataSet& data);

}  // namespace credence::graph
