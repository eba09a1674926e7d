#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/array/named_arrays.h"
#include "core/lang/diagnostic.h"
#include "core/passes/passes.h"
#include "core/simd/random.h"

namespace credence::lang {
struct Program;
}

namespace credence::model {

/// Observations whose terms the target goes without.
struct LeftOut {
  std::vector<std::string> observed{};      ///< As for Terms.
  std::vector<std::size_t> observations{};  ///< In order, and numbered as Terms does.
  bool isAll = false;                       ///< So that the target is the prior.
};

struct ModelOptions {
  passes::Passes passes{};
  std::uint64_t seed = 0;  ///< For random numbers in transformed data.
  /// Receives each line that the program prints. Chains call it from their own threads.
  std::function<void(std::string_view)> print{};
  /// Ends preparation, or a long evaluation, with Cancelled.
  std::stop_token stop{};
  /// With this, even if it is empty, the log density has all of its constants.
  std::optional<LeftOut> leftOut{};
  bool jacobian = true;  ///< Without it, the density is that of the declared scale.
  /// A choice as in core/device/devices.h. Its failures are a device::DeviceError, here or in logDensity.
  std::string device = "auto";
};

/// A variable that each draw holds.
struct Output {
  /// In the order of a draw. An integer parameter z comes with z_most_probable and z_probability.
  enum class Role : std::uint8_t { Parameter, TransformedParameter, GeneratedQuantity, IntegerSummary };

  std::string name;
  Role role = Role::Parameter;
  std::vector<std::size_t> shape;
  bool isInteger = false;
  std::size_t offset = 0;  ///< Where its values start in a draw; they are in C order.
  std::size_t size = 0;
  /// A parameter's, among the unconstrained ones. Those of an array of tuples lie in another order.
  std::size_t firstCoordinate = 0;
  std::size_t coordinates = 0;
};

struct DeviceUse;
struct Level;
enum class HierarchyEdition : std::uint8_t;
struct PreparedModel;

/// A program bound to its data. Immutable and cheap to copy; threads share one.
class Model {
public:
  /// Checks the data against the declarations, runs transformed data and plans the log density.
  /// Throws lang::ProgramError.
  Model(std::shared_ptr<const lang::Program> program, const array::NamedArrays& data,
        ModelOptions options = {});

  /// The number of unconstrained parameters. Integer parameters are summed out, and do not count.
  [[nodiscard]] std::size_t dimension() const;
  [[nodiscard]] std::span<const Output> outputs() const;
  /// The number of values in one draw, over all outputs.
  [[nodiscard]] std::size_t drawSize() const;
  /// A rough time for one gradient, from the size of its plan. It is the same on every machine.
  [[nodiscard]] double estimatedNanoseconds() const;
  [[nodiscard]] const DeviceUse& deviceUse() const;
  /// The graph of the log density after the passes, for people.
  [[nodiscard]] std::string describeGraph() const;

  /// Overwrites the coordinates of `point` that belong to the parameters named in `values`, and ignores other
  /// names. Throws lang::ProgramError for a value of the wrong shape or outside its constraint. One that
  /// only rounding has put there is moved inside, and a note on it is returned.
  std::vector<std::string> unconstrain(const array::NamedArrays& values, std::span<double> point) const;
  /// Moves random coordinates to where each constrained type is well conditioned, whatever its size.
  void tame(std::span<double> point) const;

private:
  friend class Evaluator;
  friend class CostMeter;
  friend class Terms;
  friend std::vector<Level> findHierarchy(const Model& model, HierarchyEdition edition);
  std::shared_ptr<const PreparedModel> prepared_;
};

/// One thread's working memory for a model. A result depends on the arguments alone, never on earlier calls.
class Evaluator {
public:
  explicit Evaluator(const Model& model);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  /// The log density with its Jacobian, up to a constant, and its gradient. A rejected point gives minus
  /// infinity and leaves `gradient` meaningless. Throws lang::ProgramError for what no point can cure, such
  /// as fatal_error.
  double logDensity(std::span<const double> point, std::span<double> gradient);

  /// The statement that rejects `point` or makes its log density non-finite, and the value at fault. Slow.
  std::optional<lang::Diagnostic> explainRejection(std::span<const double> point);

  /// The part of writeDraw that comes before generated quantities, with the most probable integers.
  std::optional<lang::Diagnostic> constrain(std::span<const double> point, std::span<double> draw);

  /// Fills `draw` with every output at `point`. If generated quantities reject, they are all NaN, integers
  /// too, and the reason is returned. Throws lang::ProgramError for a bad index or size, and for fatal_error.
  std::optional<lang::Diagnostic> writeDraw(std::span<const double> point, simd::Random& random,
                                            std::span<double> draw);

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credence::model
