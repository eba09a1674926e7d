#pragma once

#include <vector>

#include "core/lang/ast.h"
#include "core/lang/token_stream.h"

namespace credence::lang {

Expression parseExpression(TokenStream& tokens);

/// An expression inside `<` and `>`, which stops at any comparison or logical operator.
Expression parseBound(TokenStream& tokens);

/// Expressions separated by commas, possibly none, and then `closer`.
std::vector<Expression> parseExpressionList(TokenStream& tokens, std::string_view closer);

/// Wraps a node, and abandons the analysis if the tree grows too deep.
Expression makeExpression(TokenStream& tokens, decltype(Expression::node) node, Span first);

ExpressionPtr boxed(Expression expression);

}  // namespace credence::lang
