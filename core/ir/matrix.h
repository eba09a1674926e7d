#pragma once

#include <string_view>

#include "core/ir/value.h"

namespace credence::ir {

/// A vector is one column and a row vector is one row.
std::size_t rowCount(const Value& value);
std::size_t columnCount(const Value& value);

/// Stan's `*`: by a scalar, or the product of vectors, row vectors and matrices.
Value multiply(const Value& a, const Value& b);
Value dotProduct(const Value& a, const Value& b);
/// A A', with each pair of mirrored entries the very same cell.
Value timesOwnTranspose(const Value& matrix);
Value identityMatrix(std::size_t size);
/// The matrix with row i, or column i, times factors[i].
Value scaleRows(const Value& factors, const Value& matrix);
Value scaleColumns(const Value& matrix, const Value& factors);
/// Whether it is a whole result of the Cholesky kernel, which choleskyFactor has checked.
bool isComputedFactor(const Value& matrix);
/// The matrix with zeros above its diagonal.
Value lowerTriangle(const Value& matrix);
/// The symmetric matrix with the same lower triangle.
Value fromLowerTriangle(const Value& matrix);

/// Rejects a matrix that is not symmetric and positive definite; `subject` names it in the message.
Value choleskyFactor(const Value& matrix, std::string_view subject);
/// Solves L x = b from the lower triangle of L, for a vector or a matrix b.
Value solveLower(const Value& factor, const Value& right);
/// The same for L' x = b.
Value solveLowerTransposed(const Value& factor, const Value& right);
/// Solves A x = b for any square A.
Value solve(const Value& matrix, const Value& right);
Value determinant(const Value& matrix);
/// The log of the determinant's magnitude.
Value logDeterminant(const Value& matrix);

/// Throws Misuse unless the matrix is square.
void requireSquare(const Value& matrix, std::string_view subject);

}  // namespace credence::ir
