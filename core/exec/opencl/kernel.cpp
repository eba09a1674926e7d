#include "core/exec/opencl/kernel.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/exec/opencl/row_code.h"
#include "core/simd/special.h"

namespace credence::exec::opencl {

// A program may compare its own roundings, so only what a formula fuses is fused.
const char* const kernelPrelude = R"(#pragma OPENCL FP_CONTRACT OFF
double product(global const double* row, size_t stride, global const double* inputs, size_t width, uint count) {
  double sum = 0;
  for (uint k = 0; k < count; ++k) sum = fma(row[k * stride], inputs[k * width], sum);
  return sum;
}

// One lane's share in the adjoints of a product's inputs, eight columns at a time.
void transposed(global const double* columns, size_t stride, uint count, global const double* adjoints,
                size_t rows, size_t lane, size_t lanes, size_t width, global double* shares) {
  for (uint first = 0; first < count; first += 8) {
    double sums[8] = {0, 0, 0, 0, 0, 0, 0, 0};
    for (size_t row = lane; row < rows; row += lanes) {
      const double adjoint = adjoints[row * width];
      for (uint k = 0; k < 8; ++k)
        sums[k] = fma(columns[min(first + k, count - 1) * stride + row], adjoint, sums[k]);
    }
    for (uint k = 0; k < 8; ++k) {
      if (first + k < count) shares[((first + k) * lanes + lane) * width] = sums[k];
    }
  }
}
)";

namespace {

using ops::Symbol;
using ops::symbolic::Condition;
using Form = Stage::Step::Form;
using Index = Stage::Index;

constexpr const char* frame = R"(
kernel void {name}(global const double* restrict data, global const uint* restrict gathers,
    global const double* restrict allInputs, global double* restrict allShares, uint firstInput,
    uint firstShare, uint chains) {{
const size_t rows = {rows}, lanes = {lanes}, stride = {stride}, width = chains;
const size_t lane = (uint)get_global_id(0) / chains, chain = (uint)get_global_id(0) % chains;
if (lane >= lanes) return;
global const double* const inputs = allInputs + firstInput * width + chain;
global double* const shares = allShares + firstShare * width + chain;
{before}for (size_t row = lane; row < rows; row += lanes) {{
{within}}}
{after}}}
)";

/// With four chains, these fill a GPU of 128 units with 1,024 items each. They decide the order of sums, and
/// so depend on the stage alone.
constexpr std::size_t mostLanes = 32768;
/// So that the shares are few beside the data.
constexpr std::size_t fewestRowsOfLane = 8;

/// A GPU reads memory in aligned pieces of up to 128 bytes.
std::size_t aligned(std::size_t count) {
  return (count + 31) / 32 * 32;
}

class Printer {
public:
  explicit Printer(const Stage& stage)
      : stage_(stage),
        found_(stage.steps.size()),
        adjoints_(stage.steps.size()),
        ofInputs_(stage.inputs.size()) {
    kernel_.lanes = std::min(mostLanes, aligned((stage.rows + fewestRowsOfLane - 1) / fewestRowsOfLane));
    kernel_.stride = aligned(stage.rows);
  }

  Kernel run(std::string_view name) && {
    for (Index i = 0; i < found_.size(); ++i) found_[i] = forward(stage_.steps[i]);
    Sum total;
    for (Index i = 0; i < found_.size(); ++i) {
      const Stage::Step& step = stage_.steps[i];
      for (const Stage::Check& check : step.checks) require(valueOf(i), check);
      if (step.weight == Stage::none) continue;
      adjoints_[i] = valueOf(step.weight);
      addTo(total, masked(valueOf(step.weight), valueOf(i)));
    }
    for (auto i = static_cast<Index>(found_.size()); i-- > 0;) {
      if (adjoints_[i]) backward(i, *adjoints_[i]);
    }
    if (total) accumulate(Kernel::totalSum, *total);
    for (Index i = 0; i < ofInputs_.size(); ++i) {
      if (ofInputs_[i]) accumulate(Kernel::firstAdjointSum + i, *ofInputs_[i]);
    }
    if (fails_.id != RowCode::never || doubt_.id != RowCode::never)
      accumulate(Kernel::statusSum, select(fails_, simd::infinity, zeroUnless(doubt_, 1.0)));
    kernel_.source =
        fmt::format(fmt::runtime(frame), fmt::arg("name", name), fmt::arg("rows", stage_.rows),
                    fmt::arg("lanes", kernel_.lanes), fmt::arg("stride", kernel_.stride),
                    fmt::arg("before", code_.statements(wanted_, false) + before_),
                    fmt::arg("within", code_.statements(wanted_, true) + within_), fmt::arg("after", after_));
    return std::move(kernel_);
  }

private:
  using Sum = std::optional<Symbol>;

  static void addTo(Sum& sum, Symbol part) { sum = sum ? *sum + part : part; }
  [[nodiscard]] Symbol valueOf(Index step) const { return Symbol::named(found_[step][0]); }
  [[nodiscard]] Condition doubtOf(RowCode::Id id) const { return {code_.doubtOf(id)}; }

  /// Zero if the factor is, even times a NaN.
  [[nodiscard]] Symbol masked(Symbol factor, Symbol x) const {
    const bool isPlain = code_.numberOf(factor.id).value_or(0) != 0 ||
                         std::isfinite(code_.numberOf(x.id).value_or(simd::infinity));
    return isPlain ? factor * x : zeroWhere(factor == 0.0, factor * x);
  }

  /// The value, and any partials.
  std::vector<RowCode::Id> forward(const Stage::Step& step) {
    switch (step.form) {
      case Form::Number:
        return {code_.number(step.number)};
      case Form::Column:
        return {code_.read(fmt::format("data[{} * stride + row]", step.index))};
      case Form::Input:
        return {code_.read(fmt::format("inputs[{} * width]", step.index), false)};
      case Form::Gather:
        return {gather(step).id};
      case Form::Product:
        return {code_.read(
            fmt::format("product(data + {} * stride + row, stride, inputs + {} * width, width, {})",
                        step.index, step.firstInput, step.count))};
      case Form::Apply:
        break;
    }
    std::vector<RowCode::Id> arguments;
    for (const Index operand : step.operands) arguments.push_back(valueOf(operand).id);
    return code_.apply(*step.op, arguments);
  }

  Symbol gather(const Stage::Step& step) {
    const std::string index = fmt::format("gathers[{} * stride + row]", step.index);
    if (step.operands.empty()) return Symbol::named(code_.read(fmt::format("inputs[{} * width]", index)));
    const Symbol isNumber = Symbol::named(code_.read(index + " == UINT_MAX"));
    const RowCode::Id input = code_.read(fmt::format("inputs[({0} == UINT_MAX ? 0 : {0}) * width]", index));
    return select(isNumber == 0.0, Symbol::named(input), valueOf(step.operands[0]));
  }

  void require(Symbol value, const Stage::Check& check) {
    const Condition fails = !(valueOf(check.mask) == 0.0 || (value >= check.lower && value <= check.upper));
    const Condition doubt = doubtOf(fails.id);
    fails_ = fails_ || (doubt.id == RowCode::never ? fails : fails && !doubt);
    doubt_ = doubt_ || doubt;
  }

  void backward(Index i, Symbol adjoint) {
    const Stage::Step& step = stage_.steps[i];
    if (step.form == Form::Input) addTo(ofInputs_[step.index], adjoint);
    if (step.form == Form::Gather) kernel_.shares.push_back({.first = store(adjoint), .gather = step.index});
    if (step.form == Form::Product) {
      const std::size_t stored = store(adjoint);
      after_ += fmt::format(
          "transposed(data + {} * stride, stride, {}, shares + {} * width, rows, lane, lanes, width, "
          "shares + {} * width);\n",
          step.index, step.count, stored, kernel_.shareCount);
      for (Index k = 0; k < step.count; ++k) addLanes(Kernel::firstAdjointSum + step.firstInput + k);
    }
    for (std::size_t k = 0; step.form == Form::Apply && k < step.operands.size(); ++k) {
      const RowCode::Id partial = found_[i][k + 1];
      if (code_.numberOf(partial) != 0.0)
        addTo(adjoints_[step.operands[k]], masked(adjoint, Symbol::named(partial)));
    }
  }

  std::string use(Symbol value) {
    wanted_.push_back(value.id);
    doubt_ = doubt_ || doubtOf(value.id);
    return code_.textOf(value.id);
  }

  /// These two return the first of the new shares.
  std::size_t store(Symbol value) {
    within_ += fmt::format("shares[({} + row) * width] = {};\n", kernel_.shareCount, use(value));
    return std::exchange(kernel_.shareCount, kernel_.shareCount + kernel_.stride);
  }

  std::size_t addLanes(Index sum) {
    kernel_.shares.push_back({.first = kernel_.shareCount, .sum = sum});
    return std::exchange(kernel_.shareCount, kernel_.shareCount + kernel_.lanes);
  }

  void accumulate(Index sum, Symbol value) {
    before_ += fmt::format("double sum{} = 0;\n", sum);
    within_ += fmt::format("sum{} += {};\n", sum, use(value));
    after_ += fmt::format("shares[({} + lane) * width] = sum{};\n", addLanes(sum), sum);
  }

  const Stage& stage_;
  RowCode code_;
  std::vector<std::vector<RowCode::Id>> found_;  ///< By step, as are the adjoints.
  std::vector<Sum> adjoints_;
  std::vector<Sum> ofInputs_;
  Condition fails_{RowCode::never};
  Condition doubt_{RowCode::never};
  std::vector<RowCode::Id> wanted_;
  std::string before_;
  std::string within_;
  std::string after_;
  Kernel kernel_;
};

}  // namespace

Kernel printKernel(const Stage& stage, std::string_view name) {
  return Printer(stage).run(name);
}

}  // namespace credence::exec::opencl
