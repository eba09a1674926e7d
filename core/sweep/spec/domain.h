#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/sweep/spec/fields.h"

namespace credence::sweep {

/// A kind of random number, under Ray Tune's name for it.
struct DomainKind {
  enum class Shape : std::uint8_t { Uniform, LogUniform, Normal };

  std::string_view name;
  Shape shape = Shape::Uniform;
  bool isInteger = false;
  bool isQuantised = false;

  /// "low, high, step".
  [[nodiscard]] std::string arguments() const;
};

std::span<const DomainKind> domainKinds();
/// Null if there is none.
const DomainKind* findDomainKind(std::string_view name);

/// A kind with its bounds.
class Domain {
public:
  /// Throws KeyError unless `arguments` is a list that suits the kind.
  Domain(const DomainKind& kind, const Field& arguments);

  /// The same key gives the same value, in every version that reads the same sweep folders.
  [[nodiscard]] Json draw(std::uint64_t key) const;
  /// The value with this share of the draws below it.
  [[nodiscard]] Json at(double share) const;
  /// The inverse. For a value that many shares give, it is in their middle.
  [[nodiscard]] double shareBelow(double value) const;
  /// The share between neighbouring values there; 0 without steps.
  [[nodiscard]] double stepAt(double share) const;
  [[nodiscard]] bool contains(const Json& value) const;
  /// Values to check a use of the domain with: its two ends and its second value, or some near the mean.
  [[nodiscard]] std::vector<Json> examples() const;
  [[nodiscard]] const DomainKind& kind() const { return *kind_; }

private:
  void readIntegerBounds(const Field& all, std::span<const Field> arguments);
  void readRealBounds(const Field& all, std::span<const Field> arguments);
  [[nodiscard]] double countOfValues() const { return (high_ - low_) / step_ + 1; }
  [[nodiscard]] Json rounded(double value) const;
  /// That multiple of the step.
  [[nodiscard]] Json multiple(double count) const;

  const DomainKind* kind_;
  double low_ = 0;   ///< Or the mean.
  double high_ = 0;  ///< Or the sd. For integers and multiples it is a value that can be drawn.
  double step_ = 1;
  bool isStepWhole_ = true;
  /// The step is `stepDigits_ / stepScale_`, so that three steps of 0.1 give the double nearest to 0.3.
  double stepDigits_ = 1;
  double stepScale_ = 1;
};

/// Spreads the bits of two words over one.
std::uint64_t mix(std::uint64_t a, std::uint64_t b);
std::uint64_t hashText(std::string_view text);
/// Each of 0 to `count` - 1 equally often, over keys.
std::uint64_t drawBelow(std::uint64_t key, std::uint64_t count);

}  // namespace credence::sweep
