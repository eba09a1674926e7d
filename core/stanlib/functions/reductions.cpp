// Functions that summarise a container or run along it.

#include <fmt/core.h>

#include <numeric>

#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/indexing.h"
#include "core/ir/matrix.h"
#include "core/ir/reduce.h"
#include "core/ir/retracing.h"
#include "core/ops/failure.h"
#include "core/stanlib/functions/library.h"

namespace credence::stanlib {
namespace {

const Value& nonEmpty(const Value& container) {
  if (container.size() == 0) throw Misuse("the argument has no elements");
  return container;
}

Value mean(const Value& x) {
  return sum(toReal(nonEmpty(x))) / static_cast<double>(x.size());
}

Value variance(const Value& x) {
  return sum(square(x - mean(x))) / std::max(1.0, static_cast<double>(x.size()) - 1);
}

Value squaredDistance(Values x) {
  for (const Value& point : x) {
    if (point.isScalar()) require(point, finite, "the argument");
  }
  return sum(square(toReal(x[0]) - x[1]));
}

/// The elements in order, and then where each was, counting from 1.
Value sorted(const Value& x, bool descending) {
  if (x.lanes() > 1) throw NeedsUnrolling("each row sorts a container");
  require(x, anyNumber, "the container");
  return x.size() == 0 ? x : applyBlock(op("sort", {{{"descending", descending ? 1 : 0}}}), {toReal(x)});
}

void addSorting(Library& library, std::string_view direction) {
  const bool descending = direction == "desc";
  library.add(fmt::format("sort_{}", direction),
              {"(array[] int) => array[] int", "(array[] real) => array[] real", "(W) => W"}, [=](Values x) {
                const Value values = part(sorted(x[0], descending), 0, Kind::Real, x[0].shape());
                return x[0].kind() == Kind::Int ? asInteger(values) : values.as(x[0].kind());
              });
  library.add(fmt::format("sort_indices_{}", direction),
              {"(array[] real) => array[] int", "(W) => array[] int"}, [=](Values x) {
                return asInteger(part(sorted(x[0], descending), x[0].size(), Kind::Real, x[0].shape()));
              });
}

/// Interpolates between the two nearest elements, as R's default does.
Value quantiles(Values x) {
  if (x[1].lanes() > 1) throw NeedsUnrolling("each row sorts a container");
  require(x[1], probability, "the probability");
  if (x[0].size() == 0) return Value::filled(Kind::Real, x[1].isScalar() ? Shape() : Shape{0}, 0);
  const Value ordered = sorted(x[0], false);
  const Value places = toReal(x[1]) * static_cast<double>(x[0].size() - 1);
  const auto nearest = [&](const Value& ranks) {
    return rearrange(ordered, Kind::Real, ranks.shape(),
                     [&](std::size_t i) { return static_cast<std::size_t>(ranks.at(i).number()); });
  };
  const Value below = decided(apply<"floor">(places));
  const Value share = places - below;
  return select(share, (1.0 - share) * nearest(below) + share * nearest(decided(apply<"ceil">(places))),
                nearest(below));
}

void addSummaries(Library& library) {
  const Library::Signatures keepsInts{"(array[] int) => int", "(array[] real) => real", "(V) => real"};
  const Library::Signatures real{"(array[] real) => real", "(V) => real"};
  library.add("sum", keepsInts, [](Values x) { return sum(x[0]); });
  library.add("prod", keepsInts, [](Values x) { return reduce(op<"multiply">(), x[0]); });
  for (const std::string_view name : {"min", "max"}) {
    const Op* extreme = &op(name);
    library.add(name, keepsInts,
                [=](Values x) { return reduce(*extreme, x[0].kind() == Kind::Int ? nonEmpty(x[0]) : x[0]); });
    library.add(name, {"(int, int) => int"}, [=](Values x) { return applyElementwise(*extreme, x); });
  }
  library.add("log_sum_exp", real, [](Values x) { return logSumExp(toReal(x[0])); });
  library.add("mean", real, [](Values x) { return mean(x[0]); });
  library.add("variance", real, [](Values x) { return variance(x[0]); });
  library.add("sd", real, [](Values x) { return sqrt(variance(x[0])); });
}

void addNorms(Library& library) {
  const Library::Signatures one{"(array[] real) => real", "(W) => real"};
  library.add("dot_self", {"(W) => real"}, [](Values x) { return sum(square(x[0])); });
  library.add("norm1", one, [](Values x) { return sum(apply<"abs">(toReal(x[0]))); });
  library.add("norm2", one, [](Values x) { return sqrt(sum(square(x[0]))); });
  library.add("dot_product",
              {"(W, W) => real", "(vector, row_vector) => real", "(row_vector, vector) => real",
               "(array[] real, array[] real) => real"},
              [](Values x) { return dotProduct(toReal(x[0]), toReal(x[1])); });
  const Library::Signatures two{"(real, real) => real", "(W, W) => real", "(vector, row_vector) => real",
                                "(row_vector, vector) => real"};
  library.add("squared_distance", two, squaredDistance);
  library.add("distance", two, [](Values x) { return sqrt(squaredDistance(x)); });

  const auto rowSums = [](const Value& x) { return reduceGroups(op<"add">(), x, rowCount(x)); };
  library.add("rows_dot_product", {"(V, V) => vector"}, [=](Values x) { return rowSums(x[0] * x[1]); });
  library.add("rows_dot_self", {"(V) => vector"}, [=](Values x) { return rowSums(square(x[0])); });
  library.add("columns_dot_product", {"(V, V) => row_vector"},
              [=](Values x) { return rowSums(transposed(x[0] * x[1])); });
  library.add("columns_dot_self", {"(V) => row_vector"},
              [=](Values x) { return rowSums(transposed(square(x[0]))); });
}

}  // namespace

void addReductions(Library& library) {
  addSummaries(library);
  addNorms(library);
  addSorting(library, "asc");
  addSorting(library, "desc");
  library.add("quantile",
              {"(array[] real, real) => real", "(W, real) => real",
               "(array[] real, array[] real) => array[] real", "(W, array[] real) => array[] real"},
              quantiles);
  library.add("rank", {"(array[] real, int) => int", "(W, int) => int"},
              [](Values x) { return asInteger(sum(x[0] < index(x[0], {Subscript::at(x[1])}))); });
  library.add("cumulative_sum",
              {"(array[] int) => array[] int", "(array[] real) => array[] real", "(W) => W"},
              [](Values x) { return cumulativeSum(x[0]); });
  library.add("softmax", {"(vector) => vector"}, [](Values x) { return softmax(x[0]); });
  library.add("log_softmax", {"(vector) => vector"},
              [](Values x) { return x[0] - logSumExp(nonEmpty(x[0])); });
}

}  // namespace credence::stanlib
