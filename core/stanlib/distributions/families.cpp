#include "core/stanlib/distributions/families.h"

#include <fmt/core.h>

#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/ir/retracing.h"
#include "core/ops/failure.h"

namespace credence::stanlib {
namespace {

/// Whether to invert the scale once for many rows, which for data may be those of other statements. The
/// inverse's slope overflows for a scale below 1e-154, so a scale that is not shared is divided by.
bool isShared(const Value& y, const Value& location, const Value& scale) {
  const std::size_t count = scale.cells().size();
  return scale.isConstant() || count < std::max(y.cells().size(), location.cells().size()) ||
         (count == 1 && y.isConstant());
}

}  // namespace

void addDensity(Library& library, std::string_view name, Library::Signatures signatures,
                const Function::Body& body) {
  const std::string_view first = *signatures.begin();
  const char letter = first.starts_with("(int") || first.starts_with("(array[] int") ? 'm' : 'd';
  library.addWithContext(fmt::format("{}_lp{}f", name, letter), signatures, body);
  library.addWithContext(fmt::format("{}_lup{}f", name, letter), signatures, body);
}

void addGenerator(Library& library, std::string_view name, Library::Signatures signatures,
                  const std::function<Value(simd::Random&, Values)>& body) {
  library.addWithContext(fmt::format("{}_rng", name), signatures,
                         [body](const CallContext& context, Values x) {
                           // Only a vectorised loop withholds the stream: its rows must draw in their own
                           // order.
                           if (context.random == nullptr) throw NeedsUnrolling("it draws random numbers");
                           return body(*context.random, x);
                         });
}

Value callFunction(std::string_view name, const CallContext& context, Values arguments) {
  return findFunction(name)->bodies[arguments.size()](context, arguments);
}

std::size_t vectorCount(Values arguments) {
  std::optional<std::size_t> count;
  for (const Value& argument : arguments) {
    if (argument.arrayDims() == 0) continue;
    if (count && *count != argument.shape()[0])
      throw Misuse(fmt::format("the arrays have sizes {} and {}, but must have the same", *count,
                               argument.shape()[0]));
    count = argument.shape()[0];
  }
  return count.value_or(1);
}

Value vectorAt(const Value& vectors, std::size_t i) {
  if (vectors.arrayDims() == 0) return vectors.as(Kind::Vector);
  return part(vectors, i * vectors.shape()[1], Kind::Vector, {vectors.shape()[1]});
}

void requireSize(std::size_t actual, std::size_t wanted, std::string_view subject) {
  if (actual != wanted)
    throw Misuse(fmt::format("{} has size {}, but must have size {}", subject, actual, wanted));
}

void requireCategory(const Value& outcome, std::size_t categories) {
  require(outcome, Relation::AtLeast, 1.0, "the outcome");
  require(outcome, Relation::AtMost, static_cast<double>(categories), "the outcome");
}

Value checkedFactor(const Value& factor, std::string_view subject) {
  requireSquare(factor, subject);
  requireCholeskyFactor(factor, subject);
  return factor;
}

std::size_t drawCategory(simd::Random& random, Cells weights) {
  double total = 0;
  for (const Cell weight : weights) total += weight.number();
  double left = random.uniform() * total;
  std::size_t category = 0;
  for (std::size_t i = 0; i < weights.size() && left >= 0; ++i) {
    // Rounding must never land on a category that cannot occur.
    if (weights[i].number() > 0) category = i;
    left -= weights[i].number();
  }
  return category;
}

bool arePooled(const Terms& terms, const Value& y, double upper, const Value& first, const Value& second) {
  return terms.isSummed() && !y.isScalar() && first.isScalar() && second.isScalar() &&
         isKnownWithin(y, 1e-150, upper);
}

Value meanOf(const Value& y) {
  return sum(y) / static_cast<double>(y.size());
}

Value logSpread(const Value& y, const Value& mean) {
  const Value ratios = y / mean;
  return sum(log(ratios) - (ratios - 1.0));
}

void addBetaInLogs(Terms& terms, const Value& logX, const Value& logRest, const Value& a, const Value& b) {
  if (std::max(a.cells().size(), b.cells().size()) >= logX.cells().size())
    return terms.add(apply<"beta_kernel">(a, b, logX, logRest));
  const Value size = a + b;
  terms.add(apply<"share_kernel">(a, logX, size));
  terms.add(apply<"share_kernel">(b, logRest, size));
  terms.add(-apply<"reduced_lbeta">(a, b, 0.0, 0.0));
}

Value normalKernel(const Value& y, const Value& location, const Value& scale) {
  return isShared(y, location, scale) ? apply<"normal_kernel">(y, location, 1.0 / scale)
                                      : apply<"normal_scale_kernel">(y, location, scale);
}

Value studentKernel(const Value& y, const Value& location, const Value& scale, const Value& power) {
  return isShared(y, location, scale) ? apply<"student_kernel">(y, location, 1.0 / scale, power)
                                      : apply<"student_kernel">((y - location) / scale, 0.0, 1.0, power);
}

}  // namespace credence::stanlib
