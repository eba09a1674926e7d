#pragma once

// The op registry. An op is a primitive with a value and partials; graphs hold nothing else.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace credence::ops {

class Op;
namespace symbolic {
struct Symbol;
}

/// A run of values that a kernel reads, and where it adds their adjoints.
struct KernelArgument {
  const double* values = nullptr;
  double* adjoints = nullptr;  ///< Null if they are not wanted.
  std::uint32_t size = 0;      ///< For block kernels.
  bool broadcast = false;      ///< One value stands for every row.
  bool advances = false;       ///< Holds all rows, not just the current tile's.
};

/// The rows [first, first + count) of an elementwise op.
struct Rows {
  std::size_t first = 0;
  std::size_t count = 0;
};

using KernelArguments = std::span<const KernelArgument>;

/// An op applied row by row, by argument type and back end. A zero adjoint or weight masks a row, so that
/// an unused NaN reaches neither the density nor the gradient.
struct ElementwiseKernels {
  double (*real)(const double* arguments, std::size_t count) = nullptr;
  /// Null unless ints give an int. Throws Rejection where there is no answer.
  std::int64_t (*integer)(const std::int64_t* arguments) = nullptr;
  /// One scalar: values[slots[0]] from values[slots[1]] to values[slots[count]], and a partial for each.
  void (*step)(double* values, const std::uint32_t* slots, std::size_t count, double* partials) = nullptr;

  void (*forward)(KernelArguments, Rows, double* results) = nullptr;
  void (*backward)(KernelArguments, Rows, const double* results, const double* adjoints) = nullptr;
  /// Both directions at once, for rows that are terms of the target. Returns their weighted sum.
  double (*term)(KernelArguments, Rows, const KernelArgument& weights) = nullptr;
  /// Writes the code of the value, and then of each partial. Null if the code has to call `step`.
  void (*write)(std::span<const symbolic::Symbol> arguments, symbolic::Symbol* found) = nullptr;
  /// The same for a device, where machine code does better to call `step`. A rare arm may be `unwritten`.
  decltype(write) writeLong = nullptr;
};

/// A block op in one workspace, if its backward rule needs more of the forward pass than the results.
class BlockState {
public:
  virtual ~BlockState() = default;
  virtual void forward(KernelArguments arguments, double* results) = 0;
  virtual void backward(KernelArguments arguments, const double* adjoints) = 0;
};

/// What scalar code may write in place of a small call of a block op.
struct ScalarForm {
  enum class Kind : std::uint8_t {
    None,
    Sum,      ///< Of its operand, in order.
    Product,  ///< Of a matrix, stored column after column, and a vector.
  };

  Kind kind = Kind::None;
  std::size_t mostValues = SIZE_MAX;  ///< In the first operand. With more, the kernel is quicker.
};

/// An op on whole operands.
struct BlockKernels {
  /// The result's size. Throws std::logic_error if the operands' sizes do not fit the static arguments.
  std::size_t (*size)(const Op&, std::span<const std::size_t> operandSizes) = nullptr;
  void (*forward)(const Op&, KernelArguments, double* results) = nullptr;
  void (*backward)(const Op&, KernelArguments, const double* results, const double* adjoints) = nullptr;
  /// Null unless each row of the result stands alone, as in a matrix times a vector.
  void (*forwardRows)(const Op&, KernelArguments, Rows, double* results) = nullptr;
  void (*backwardRows)(const Op&, KernelArguments, Rows, const double* adjoints) = nullptr;
  /// If there is one, a plan calls it in place of `forward` and `backward`.
  std::unique_ptr<BlockState> (*makeState)(const Op&, bool hasAdjoint) = nullptr;
  /// A rough time for both directions, where the operands' sizes do not tell it.
  double (*nanoseconds)(const Op&) = nullptr;
  /// Otherwise, that for each value of its operands and result; 0 if it is like other ops of its form.
  double nanosecondsPerValue = 0;
  ScalarForm scalarForm{};
};

struct StaticArgument {
  std::string_view name;
  std::int64_t value = 0;
};

/// Where an op is smooth. Tests draw their arguments from here.
struct TestRange {
  double lower = -3;
  double upper = 3;
};

/// A call of a block op, for tests.
struct BlockExample {
  std::vector<StaticArgument> statics;
  std::vector<std::vector<double>> operands;
};

inline constexpr int finitary = -1;

struct OpDefinition {
  std::string_view name;
  int arity = 0;                          ///< A count, or finitary.
  std::vector<StaticArgument> statics{};  ///< With their defaults.
  bool isLibraryFunction = false;         ///< Stan has a vectorised function of this name and meaning.
  bool isCostly = false;                  ///< Takes much longer than a gather.
  ElementwiseKernels elementwise{};
  BlockKernels block{};
  std::vector<TestRange> testRanges{};  ///< One per argument; the last also serves any further ones.
  std::vector<BlockExample> examples{};
};

/// A definition with values for its static arguments. Equal ops are one object, so compare addresses.
class Op {
public:
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;

  [[nodiscard]] const OpDefinition& definition() const { return *definition_; }
  [[nodiscard]] bool isElementwise() const { return definition_->elementwise.real != nullptr; }
  [[nodiscard]] const ElementwiseKernels& elementwise() const { return definition_->elementwise; }
  [[nodiscard]] const BlockKernels& block() const { return definition_->block; }
  /// By position in the definition.
  [[nodiscard]] std::size_t staticArgument(std::size_t position) const {
    return static_cast<std::size_t>(statics_[position]);
  }
  /// The name, and the static arguments that differ from their defaults.
  [[nodiscard]] std::string describe() const;

protected:
  /// An op that carries more than static arguments derives from this, and is not interned.
  Op(const OpDefinition& definition, std::vector<std::int64_t> statics)
      : definition_(&definition), statics_(std::move(statics)) {}

private:
  friend const Op& op(std::string_view name, std::span<const StaticArgument> statics);

  const OpDefinition* definition_;
  std::vector<std::int64_t> statics_;
};

std::span<const OpDefinition> opDefinitions();

/// The interned op. An unknown name or static argument is a std::logic_error.
const Op& op(std::string_view name, std::span<const StaticArgument> statics = {});

template <std::size_t N>
struct OpName {
  // NOLINTNEXTLINE(*-avoid-c-arrays,google-explicit-constructor): a string literal as a template argument
  constexpr OpName(const char (&literal)[N]) {
    for (std::size_t i = 0; i < N; ++i) text[i] = literal[i];
  }
  char text[N]{};  // NOLINT(*-avoid-c-arrays)
};

/// `op(Name)`, looked up once.
template <OpName Name>
const Op& op() {
  static const Op& found = op(Name.text);
  return found;
}

}  // namespace credence::ops
