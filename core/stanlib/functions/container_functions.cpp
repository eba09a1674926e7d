// Functions that size, build, slice and reshape containers.

#include <fmt/core.h>

#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/indexing.h"
#include "core/ir/matrix.h"
#include "core/ops/failure.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {
namespace {

Value count(std::size_t size) {
  return Value::integer(static_cast<std::int64_t>(size));
}

void addSizes(Library& library) {
  const auto add = [&](std::string_view name, std::string_view signature, Value (*body)(const Value&)) {
    library.add(name, {signature}, [=](Values x) { return body(x[0]); }).readsOnlySizes = true;
  };
  add("rows", "(V) => int", [](const Value& x) { return count(rowCount(x)); });
  add("cols", "(V) => int", [](const Value& x) { return count(columnCount(x)); });
  add("num_elements", "(T) => int", [](const Value& x) { return count(x.size()); });
  add("size", "(T) => int",
      [](const Value& x) { return count(x.arrayDims() > 0 ? x.shape()[0] : x.size()); });
  add("dims", "(T) => array[] int", [](const Value& x) {
    std::vector<Value> sizes;
    for (std::size_t i = 0; i < x.arrayDims(); ++i) sizes.push_back(count(x.shape()[i]));
    if (innerRank(x.kind()) > 0) {
      const std::size_t last = x.shape()[x.shape().rank() - 1];
      sizes.push_back(count(x.kind() == Kind::RowVector ? 1 : x.shape()[x.arrayDims()]));
      sizes.push_back(count(x.kind() == Kind::Vector ? 1 : last));
    }
    return stack(sizes, Kind::Int);
  });
}

/// The first argument under new leading dimensions, whose sizes are the other arguments.
Value repeated(Values x, Kind kind) {
  Shape shape;
  for (const Value& size : x.subspan(1)) shape.append(sizeArgument(size));
  shape.append(x[0].shape());
  requireNarrow(shape.elementCount(), x[0].lanes());
  return rearrange(x[0], kind, shape, [period = x[0].size()](std::size_t i) { return i % period; });
}

Value linearlySpaced(Values x) {
  const std::size_t size = sizeArgument(x[0]);
  require(x[1], finite, "the lower end");
  require(x[2], finite, "the upper end");
  require(x[2], Relation::AtLeast, x[1], "the upper end");
  Value shares(Kind::Vector, {size});
  double step = 0;
  for (Cell& share : shares.write()) share = Cell(step++);
  if (size == 0) return shares;
  const Value spaced = x[1] + shares * ((toReal(x[2]) - x[1]) / std::max(1.0, step - 1));
  return join(std::array{part(spaced, 0, Kind::Vector, {size - 1}), x[2]}, Kind::Vector, {size});
}

/// Steps of one size that do not pass the upper end, or if the range is too short, each int repeated alike.
Value linearlySpacedIntegers(Values x) {
  const auto size = static_cast<std::int64_t>(sizeArgument(x[0]));
  require(x[2], Relation::AtLeast, x[1], "the upper end");
  const std::int64_t lower = decided(x[size == 1 ? 2 : 1]).uniform();
  const std::int64_t range = decided(x[2]).uniform() - lower;
  Value spaced(Kind::Int, {static_cast<std::size_t>(size)});
  std::int64_t i = 0;
  for (Cell& cell : spaced.write()) {
    const std::int64_t offset = range + 1 < size ? i / ((size + range) / (range + 1))
                                                 : i * (range / std::max<std::int64_t>(1, size - 1));
    cell = Cell(static_cast<double>(lower + offset));
    ++i;
  }
  return spaced;
}

Value oneHot(Values x) {
  require(x[1], Relation::AtLeast, 1.0, "the position");
  require(x[1], Relation::AtMost, x[0], "the position");
  Value positions(Kind::Vector, {sizeArgument(x[0])});
  double position = 0;
  for (Cell& cell : positions.write()) cell = Cell(++position);
  return equal(positions, x[1]);
}

void addBuilders(Library& library) {
  library.add("rep_array",
              {"(T, int) => array[] T", "(T, int, int) => array[,] T", "(T, int, int, int) => array[,,] T"},
              [](Values x) { return repeated(x, x[0].kind()); });
  library.add("rep_matrix", {"(real, int, int) => matrix", "(W, int) => matrix"}, [](Values x) {
    const Value rows = repeated(x, Kind::Matrix);
    return x[0].kind() == Kind::Vector ? transposed(rows) : rows;
  });
  library.add("identity_matrix", {"(int) => matrix"},
              [](Values x) { return identityMatrix(sizeArgument(x[0])); });
  library.add("diag_matrix", {"(vector) => matrix"}, [](Values x) { return diagonalMatrix(x[0]); });

  for (const auto& [suffix, type] :
       {std::pair{"vector", "vector"}, {"row_vector", "row_vector"}, {"array", "array[] real"}}) {
    const auto returning = [type = type](std::string_view arguments) {
      return fmt::format("{} => {}", arguments, type);
    };
    if (std::string_view(suffix) != "array")
      library.add(fmt::format("rep_{}", suffix), {returning("(real, int)")},
                  [](Values x) { return repeated(x, Kind::Vector); });
    for (const double number : {0.0, 1.0}) {
      library.add(fmt::format("{}_{}", number == 0 ? "zeros" : "ones", suffix), {returning("(int)")},
                  [=](Values x) { return Value::filled(Kind::Vector, {sizeArgument(x[0])}, number); });
    }
    library.add(fmt::format("linspaced_{}", suffix), {returning("(int, real, real)")}, linearlySpaced);
    library.add(fmt::format("one_hot_{}", suffix), {returning("(int, int)")}, oneHot);
  }
  library.add("linspaced_int_array", {"(int, int, int) => array[] int"}, linearlySpacedIntegers);
  library.add("one_hot_int_array", {"(int, int) => array[] int"},
              [](Values x) { return asInteger(oneHot(x)); });
  library.add("uniform_simplex", {"(int) => vector"}, [](Values x) {
    require(x[0], positive, "the size");
    const std::size_t size = sizeArgument(x[0]);
    return Value::filled(Kind::Vector, {size}, 1 / static_cast<double>(size));
  });
  for (const double number : {0.0, 1.0}) {
    library.add(number == 0 ? "zeros_int_array" : "ones_int_array", {"(int) => array[] int"},
                [=](Values x) { return Value::filled(Kind::Int, {sizeArgument(x[0])}, number); });
  }
}

Subscript run(const Value& first, const Value& length) {
  return Subscript::run(first, sizeArgument(length));
}

void addSlices(Library& library) {
  const Library::Signatures oneEnd{"(W, int) => W", "(array[] T, int) => array[] T"};
  library.add("head", oneEnd, [](Values x) { return index(x[0], {run(count(1), x[1])}); });
  library.add("tail", oneEnd,
              [](Values x) { return index(x[0], {run(count(x[0].shape()[0] + 1) - x[1], x[1])}); });
  library.add("segment", {"(W, int, int) => W", "(array[] T, int, int) => array[] T"},
              [](Values x) { return index(x[0], {run(x[1], x[2])}); });
  library.add("row", {"(matrix, int) => row_vector"},
              [](Values x) { return index(x[0], {Subscript::at(x[1])}); });
  library.add("col", {"(matrix, int) => vector"}, [](Values x) {
    return index(x[0], {{}, Subscript::at(x[1])});
  });
  library.add("sub_row", {"(matrix, int, int, int) => row_vector"}, [](Values x) {
    return index(x[0], {Subscript::at(x[1]), run(x[2], x[3])});
  });
  library.add("sub_col", {"(matrix, int, int, int) => vector"}, [](Values x) {
    return index(x[0], {run(x[1], x[3]), Subscript::at(x[2])});
  });
  library.add("block", {"(matrix, int, int, int, int) => matrix"}, [](Values x) {
    return index(x[0], {run(x[1], x[3]), run(x[2], x[4])});
  });
  library.add("diagonal", {"(matrix) => vector"}, [](Values x) { return diagonalOf(x[0]); });
  library.add("reverse", {"(W) => W", "(array[] T) => array[] T"}, [](Values x) {
    const Shape& shape = x[0].shape();
    const std::size_t each = shape.from(1).elementCount();
    return rearrange(x[0], x[0].kind(), shape,
                     [&](std::size_t i) { return (shape[0] - 1 - i / each) * each + i % each; });
  });
}

Value asMatrix(const Value& x) {
  return x.shape().rank() == 2 ? x.as(Kind::Matrix) : x.as(Kind::Matrix, {rowCount(x), columnCount(x)});
}

/// Stan flattens a matrix column by column, and an array row by row.
Value inStanOrder(Values x) {
  return flattened(x[0].kind() == Kind::Matrix ? transposed(x[0]) : x[0]);
}

Value reshaped(Values x) {
  const Shape shape{sizeArgument(x[1]), sizeArgument(x[2])};
  if (shape.elementCount() != x[0].size())
    throw Misuse(fmt::format("{} elements do not make a {} matrix", x[0].size(), shape.describe()));
  const Value elements = inStanOrder(x);
  if (x.size() == 4 && x[3].uniform() == 0) return elements.as(Kind::Matrix, shape);
  return transposed(elements, shape[1], Kind::Matrix, shape);
}

Value appendAlongFirst(const Value& a, const Value& b, Kind kind) {
  if (a.shape().from(1) != b.shape().from(1))
    throw Misuse(
        fmt::format("sizes {} and {} do not fit together", a.shape().describe(), b.shape().describe()));
  Shape shape{a.shape()[0] + b.shape()[0]};
  shape.append(a.shape().from(1));
  return join(std::array{a, b}, kind, shape);
}

/// `along` is the kind of vector that grows longer, where any other pairing makes a matrix.
Value append(Values x, Kind along) {
  if (x[0].kind() == along || x[1].kind() == along) return join(x, along, {x[0].size() + x[1].size()});
  const Value a = asMatrix(x[0]);
  const Value b = asMatrix(x[1]);
  if (along == Kind::Vector) return appendAlongFirst(a, b, Kind::Matrix);
  if (rowCount(a) != rowCount(b))
    throw Misuse(fmt::format("{} rows and {} rows do not fit together", rowCount(a), rowCount(b)));
  return transposed(appendAlongFirst(transposed(a), transposed(b), Kind::Matrix));
}

void addConversions(Library& library) {
  library.add("to_vector", {"(V) => vector", "(array[] real) => vector"}, inStanOrder);
  library.add("to_row_vector", {"(V) => row_vector", "(array[] real) => row_vector"}, inStanOrder);
  library.add("to_array_1d",
              {"(array[...] int) => array[] int", "(array[...] real) => array[] real", "(V) => array[] real"},
              inStanOrder);
  library.add("to_array_2d", {"(matrix) => array[,] real"}, [](Values x) { return x[0]; });
  library.add("to_matrix", {"(V) => matrix", "(array[,] real) => matrix", "(array[] row_vector) => matrix"},
              [](Values x) { return asMatrix(x[0]); });
  library.add("to_matrix",
              {"(V, int, int) => matrix", "(array[] real, int, int) => matrix",
               "(V, int, int, int) => matrix", "(array[] real, int, int, int) => matrix"},
              reshaped);
  library.add("append_row",
              {"(vector, vector) => vector", "(real, vector) => vector", "(vector, real) => vector",
               "(matrix, matrix) => matrix", "(matrix, row_vector) => matrix",
               "(row_vector, matrix) => matrix", "(row_vector, row_vector) => matrix"},
              [](Values x) { return append(x, Kind::Vector); });
  library.add("append_col",
              {"(row_vector, row_vector) => row_vector", "(real, row_vector) => row_vector",
               "(row_vector, real) => row_vector", "(matrix, matrix) => matrix", "(matrix, vector) => matrix",
               "(vector, matrix) => matrix", "(vector, vector) => matrix"},
              [](Values x) { return append(x, Kind::RowVector); });
  library.add("append_array", {"(array[] T, array[] T) => array[] T"}, [](Values x) {
    if (x[0].shape()[0] == 0 || x[1].shape()[0] == 0) return x[0].shape()[0] == 0 ? x[1] : x[0];
    return appendAlongFirst(x[0], x[1], x[0].kind());
  });
}

}  // namespace

void addContainerFunctions(Library& library) {
  addSizes(library);
  addBuilders(library);
  addSlices(library);
  addConversions(library);
}

}  // namespace credence::stanlib
