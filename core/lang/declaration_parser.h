#pragma once

#include <vector>

#include "core/lang/ast.h"
#include "core/lang/token_stream.h"

namespace credence::lang {

/// Where a declaration stands, which decides whether it may have constraints and a value.
enum class Placement : std::uint8_t {
  Input,  ///< In the data or parameters block.
  Top,    ///< Directly in transformed data, transformed parameters or generated quantities.
  Local,
};

/// Appends one Declaration for each name, and takes the semicolon.
void parseDeclarations(TokenStream& tokens, Placement placement, std::vector<Statement>& statements);

/// A function's result, name and arguments, up to the closing parenthesis.
FunctionDefinition parseFunctionHeader(TokenStream& tokens);

}  // namespace credence::lang
