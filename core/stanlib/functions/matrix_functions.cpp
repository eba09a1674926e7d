// Products of matrices.

#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/indexing.h"
#include "core/ir/matrix.h"
#include "core/ir/reduce.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {
namespace {

Value quadraticForm(Values x) {
  requireSquare(x[0], "the first matrix");
  return multiply(transposed(x[1]), multiply(x[0], x[1]));
}

void addProducts(Library& library) {
  const Library::Signatures ofMatrix{"(matrix) => matrix"};
  library.add("tcrossprod", ofMatrix, [](Values x) { return timesOwnTranspose(x[0]); });
  library.add("crossprod", ofMatrix, [](Values x) { return timesOwnTranspose(transposed(x[0])); });
  library.add("multiply_lower_tri_self_transpose", ofMatrix,
              [](Values x) { return timesOwnTranspose(lowerTriangle(x[0])); });
  library.add("diag_pre_multiply", {"(W, matrix) => matrix"}, [](Values x) { return scaleRows(x[0], x[1]); });
  library.add("diag_post_multiply", {"(matrix, W) => matrix"},
              [](Values x) { return scaleColumns(x[0], x[1]); });
  library.add("quad_form_diag", {"(matrix, W) => matrix"}, [](Values x) {
    requireSquare(x[0], "the matrix");
    // Multiplying the two scales first keeps a symmetric matrix exactly symmetric.
    return x[0] * scaleRows(x[1], scaleColumns(Value::filled(Kind::Matrix, x[0].shape(), 1), x[1]));
  });
  library.add("add_diag", {"(matrix, real) => matrix", "(matrix, W) => matrix"}, addToDiagonal);
  library.add("trace", {"(matrix) => real"}, [](Values x) { return sum(diagonalOf(x[0])); });
}

void addQuadraticForms(Library& library) {
  const Library::Signatures signatures{"(matrix, matrix) => matrix", "(matrix, vector) => real"};
  library.add("quad_form", signatures, quadraticForm);
  library.add("quad_form_sym", signatures, [](Values x) {
    requireSymmetric(x[0], "the first matrix");
    const Value form = quadraticForm(x);
    return form.isScalar() ? form : fromLowerTriangle(form);
  });
  library.add("trace_dot", {"(matrix, matrix) => real"},
              [](Values x) { return sum(x[0] * transposed(x[1])); });
  library.add("trace_quad_form", {"(matrix, matrix) => real", "(matrix, vector) => real"}, [](Values x) {
    requireSquare(x[0], "the first matrix");
    return sum(x[1] * multiply(x[0], x[1]));
  });
  library.add("trace_gen_quad_form", {"(matrix, matrix, matrix) => real"}, [](Values x) {
    requireSquare(x[0], "the first matrix");
    return sum(transposed(x[0]) * quadraticForm(x.subspan(1)));
  });
}

}  // namespace

Value addToDiagonal(Values x) {
  const Value diagonal = diagonalOf(x[0]);
  Selection selection{.kind = Kind::Vector, .shape = diagonal.shape(), .elements = {}};
  for (std::size_t i = 0; i < diagonal.size(); ++i)
    selection.elements.push_back(static_cast<std::uint32_t>(i * (columnCount(x[0]) + 1)));
  Value result = x[0];
  write(result, selection, diagonal + x[1]);
  return result;
}

void addMatrixFunctions(Library& library) {
  addProducts(library);
  addQuadraticForms(library);
  library.add("symmetrize_from_lower_tri", {"(matrix) => matrix"},
              [](Values x) { return fromLowerTriangle(x[0]); });
}

}  // namespace credence::stanlib
