// Distributions over categories, and over their probabilities.

#include <cmath>

#include "core/ops/arrange.h"
#include "core/ops/distributions/distribution.h"
#include "core/ops/failure.h"
#include "core/ops/indexing.h"

namespace credence::ops {
namespace {

using simd::Random;

void requireCategory(const Value& outcome, std::size_t categories) {
  require(outcome, Relation::AtLeast, 1.0, "the outcome");
  require(outcome, Relation::AtMost, static_cast<double>(categories), "the outcome");
}

Value chosen(const Value& byCategory, const Value& outcome) {
  requireCategory(outcome, byCategory.size());
  return index(byCategory, {Subscript::at(outcome)});
}

/// The sum of the terms, unless they are constants that may be dropped.
Value total(const CallContext& context, const Value& terms) {
  return context.varyingArguments == 0U ? Value(0.0) : sum(terms);
}

Value drawCategory(Random& random, const Value& chances) {
  double left = random.uniform() * sum(chances).at(0).number();
  std::int64_t category = 0;
  for (std::size_t i = 0; i < chances.size() && left >= 0; ++i) {
    // Rounding must never land on a category that cannot occur.
    if (chances.at(i).number() > 0) category = static_cast<std::int64_t>(i) + 1;
    left -= chances.at(i).number();
  }
  return Value::integer(category);
}

void addCategorical(Library& library) {
  addDensity(library, "categorical", {"(ints, vector) => real"}, [](const CallContext& context, Values x) {
    requireSimplex(x[1], "the probability vector");
    return total(context, x[0].size() > x[1].size() ? chosen(log(x[1]), x[0]) : log(chosen(x[1], x[0])));
  });
  addGenerator(library, "categorical", {"(vector) => int"}, [](Random& random, Values x) {
    requireSimplex(x[0], "the probability vector");
    return drawCategory(random, x[0]);
  });
  addDensity(library, "categorical_logit", {"(ints, vector) => real"},
             [](const CallContext& context, Values x) {
               require(x[1], finite, "the log odds");
               return total(context, chosen(x[1], x[0]) - logSumExp(x[1]));
             });
  addGenerator(library, "categorical_logit", {"(vector) => int"}, [](Random& random, Values x) {
    require(x[0], finite, "the log odds");
    if (x[0].size() == 0) throw Misuse("there are no categories");
    return drawCategory(random, softmax(x[0]));
  });
}

Value drawCounts(Random& random, Values x) {
  requireSimplex(x[0], "the probability vector");
  require(x[1], nonNegative, "the number of trials");
  const Value later = cumulativeSum(x[0], true);
  Value counts(Kind::Int, x[0].shape());
  double left = x[1].at(0).number();
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double drawn =
        left > 0 ? simd::drawBinomial(random, left, x[0].at(i).number() / later.at(i).number()) : 0;
    counts.write()[i] = Cell(drawn);
    left -= drawn;
  }
  return counts;
}

void addMultinomial(Library& library) {
  addDensity(library, "multinomial", {"(array[] int, vector) => real"},
             [](const CallContext& context, Values x) {
               require(x[0], nonNegative, "the count");
               requireSimplex(x[1], "the probability vector");
               const Value counts = toReal(x[0]);
               Terms terms(context, observationCount(x));
               if (terms.needs({1})) terms.add(apply<"lmultiply">(counts, x[1]));
               if (terms.needsConstants())
                 terms.addOnce(lgamma(sum(counts) + 1.0) - sum(lgamma(counts + 1.0)));
               return terms.total();
             });
  addGenerator(library, "multinomial", {"(vector, int) => array[] int"}, drawCounts);
}

Value orderedLogistic(const CallContext& context, Values x) {
  const Value& cuts = x[2];
  const std::size_t observations = observationCount(x.first(2));
  require(x[1], finite, "the location");
  require(cuts, finite, "the cut point");
  requireOrdered(cuts, "the cut point");
  requireCategory(x[0], cuts.size() + 1);
  // inv_logit(a) - inv_logit(b) = inv_logit(a) inv_logit(-b) (1 - exp(b - a)), with no cancellation.
  const Shape categories{cuts.size() + 1};
  const Value below = join(std::array{Value(-simd::infinity), cuts}, Kind::Vector, categories);
  const Value above = join(std::array{cuts, Value(simd::infinity)}, Kind::Vector, categories);
  Terms terms(context, observations);
  if (!terms.needs({1, 2})) return terms.total();
  terms.add(apply<"log_inv_logit">(x[1] - chosen(below, x[0])));
  terms.add(apply<"log_inv_logit">(chosen(above, x[0]) - x[1]));
  terms.add(chosen(apply<"log1m_exp">(below - above), x[0]));
  return terms.total();
}

void addOrdinal(Library& library) {
  addDensity(library, "ordered_logistic",
             {"(int, real, vector) => real", "(array[] int, vector, vector) => real"}, orderedLogistic);
  addGenerator(library, "ordered_logistic", {"(real, vector) => int"}, [](Random& random, Values x) {
    require(x[0], finite, "the location");
    require(x[1], finite, "the cut point");
    requireOrdered(x[1], "the cut point");
    const double u = random.uniform();
    return (1.0 + sum(x[1] < x[0] + std::log(u / (1 - u)))).as(Kind::Int);
  });
}

Value dirichletOfOne(const CallContext& context, const Value& chances, const Value& counts) {
  Terms terms(context, observationCount(std::array{chances, counts}));
  require(counts, positive, "the prior count");
  requireSimplex(chances, "the variate");
  if (terms.needs({0, 1})) terms.add(apply<"lmultiply">(counts - 1.0, chances));
  if (terms.needs({1})) terms.addOnce(lgamma(sum(counts)) - sum(lgamma(counts)));
  return terms.total();
}

void addDirichlet(Library& library) {
  addDensity(library, "dirichlet", {"(vectors, vectors) => real"}, [](const CallContext& context, Values x) {
    const std::size_t count = vectorCount(x);
    std::vector<Value> terms(count);
    for (std::size_t i = 0; i < count; ++i)
      terms[i] = dirichletOfOne(context, vectorAt(x[0], i), vectorAt(x[1], i));
    return sum(stack(terms, Kind::Vector));
  });
  addGenerator(library, "dirichlet", {"(vector) => vector"}, [](Random& random, Values x) {
    require(x[0], positiveFinite, "the prior count");
    Value logs = x[0];
    for (Cell& cell : logs.write()) cell = Cell(simd::drawLogGamma(random, cell.number()));
    return softmax(logs);
  });
}

}  // namespace

void addCategoricalDistributions(Library& library) {
  addCategorical(library);
  addMultinomial(library);
  addOrdinal(library);
  addDirichlet(library);
}

}  // namespace credence::ops
