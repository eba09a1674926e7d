#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/ops/op.h"
#include "core/ops/symbol.h"

namespace credence::exec::opencl {

/// Whether the op is elementwise, and RowCode can print its value and partials for ordinary arguments.
bool isPrintable(const ops::Op& op);

/// Prints what is done to symbols as OpenCL C. Equal expressions become one. Symbols are this writer's for as
/// long as it lives.
///
/// A formula may leave rare arguments to a function that OpenCL lacks. So each value has a doubt: the
/// condition under which it depends on such a call, and is then meaningless.
class RowCode final : public ops::SymbolWriter {
public:
  RowCode();
  RowCode(const RowCode&) = delete;
  RowCode& operator=(const RowCode&) = delete;
  ~RowCode() { current() = outer_; }

  Id number(double value) override;
  Id compute(ops::Operation operation, Id a, Id b = none, Id c = none) override;
  Id call(ops::ScalarFunction function, Id a, Id b) override;
  Id fused(Id a, Id b, Id c) override { return derive("fma({}, {}, {})", false, {a, b, c}); }
  /// A double that the kernel gets for itself. Unless it `varies`, it is the same in every row.
  Id read(std::string expression, bool varies = true);
  /// The value of a printable op, and then each partial.
  std::vector<Id> apply(const ops::Op& op, std::span<const Id> arguments);

  [[nodiscard]] std::optional<double> numberOf(Id id) const { return values_[id].number; }
  [[nodiscard]] Id doubtOf(Id id) const { return values_[id].doubt; }
  /// The conditions that are constant.
  static constexpr Id never = 0;
  static constexpr Id always = 1;

  /// A variable or a literal.
  [[nodiscard]] std::string textOf(Id id) const;
  /// Declares what `wanted` need: all of it, or only what varies from row to row, or only what does not.
  [[nodiscard]] std::string statements(std::span<const Id> wanted, std::optional<bool> varying = {}) const;

private:
  struct Value {
    std::string form;  ///< With braces for the operands.
    std::vector<Id> operands{};
    std::optional<double> number{};
    bool isLiteral = false;
    bool isCondition = false;
    bool varies = false;
    Id doubt = never;
  };

  static constexpr Id unwritten = 2;

  Id add(Value value);
  /// With `doubt`, or else with those of all the operands.
  Id derive(std::string form, bool isCondition, std::vector<Id> operands, Id doubt = none);
  /// These two make doubts, which have none themselves.
  Id either(Id a, Id b);
  Id choice(Id condition, Id yes, Id no);

  SymbolWriter* outer_;
  std::vector<Value> values_;
  std::map<std::tuple<std::string, std::vector<Id>, Id>, Id> known_;
};

}  // namespace credence::exec::opencl
