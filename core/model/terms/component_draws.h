#pragma once

#include "core/model/terms/replicator_state.h"

namespace credence::model {

/// Rows of one family at one draw of the parameters.
struct ComponentRows {
  const std::string& name;
  const stanlib::Function& generator;
  const stanlib::Distribution* univariate;
  std::vector<ir::Value> parameters;  ///< Each has one lane, or one for each row.
  std::span<const double> lower;      ///< The range is (lower, upper].
  std::span<const double> upper;
  bool excludesZero;

  [[nodiscard]] bool isCut() const;
  /// For each row, the probability of its range, and that of zero within it if it is excluded.
  [[nodiscard]] std::pair<ir::Value, ir::Value> masses() const;
  /// For each row, what its range adds to the mean.
  [[nodiscard]] ir::Value partialMeans() const;
  /// Draws some rows within their ranges. Row r goes to `results` from `size * places[r]`.
  void draw(simd::Random& random, std::vector<std::uint32_t> rows, std::span<const std::size_t> places,
            std::size_t size, std::span<double> results) const;

private:
  [[nodiscard]] std::vector<ir::Value> parametersOf(std::span<const std::uint32_t> rows) const;
  [[nodiscard]] double invert(double share, std::uint32_t row) const;
};

}  // namespace credence::model
