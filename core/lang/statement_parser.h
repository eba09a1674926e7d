#pragma once

#include <functional>
#include <vector>

#include "core/lang/ast.h"
#include "core/lang/declaration_parser.h"
#include "core/lang/token_stream.h"

namespace credence::lang {

/// Calls `parseItem` for each item between braces. After a syntax error it carries on with the next item.
void parseBraced(TokenStream& tokens, const std::function<void()>& parseItem);

/// Declarations and statements between braces.
std::vector<Statement> parseStatements(TokenStream& tokens, Placement placement);

/// The one statement that is the body of a function, loop or branch.
StatementPtr parseBody(TokenStream& tokens);

}  // namespace credence::lang
