#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace credence::testing {

using Cdf = std::function<double(double)>;

double normalCdf(double z);

/// Compares the share of draws below six quantiles, out to the 0.2 % tails, with its true value. The error
/// comes from the spread between chains, so there should be dozens.
class QuantileCheck {
public:
  QuantileCheck(std::vector<Cdf> cdfs, std::size_t chains);

  /// `draw` has a value for each distribution. Different chains may be added to at once.
  void add(std::size_t chain, std::span<const double> draw);

  /// Empty if all agree.
  [[nodiscard]] std::string firstMismatch() const;

private:
  static constexpr std::array levels{0.002, 0.025, 0.3, 0.7, 0.975, 0.998};

  struct Counts {
    double draws = 0;
    std::vector<double> below;  ///< By distribution, then by level.
  };

  std::vector<Cdf> cdfs_;
  std::vector<Counts> chains_;
};

}  // namespace credence::testing
