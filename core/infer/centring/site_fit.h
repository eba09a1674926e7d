#pragma once

#include "core/infer/centring/level_map.h"

namespace credence::infer {

/// States with their gradients, one after another.
struct States {
  [[nodiscard]] std::size_t count() const { return positions.size() / size; }
  std::span<double> position(std::size_t i) { return std::span(positions).subspan(i * size, size); }
  std::span<double> gradient(std::size_t i) { return std::span(gradients).subspan(i * size, size); }

  std::size_t size = 0;
  std::vector<double> positions{};
  std::vector<double> gradients{};
};

/// What the targets of a level may shift with.
struct KnownSlots {
  std::vector<std::uint32_t> shared{};
  std::vector<std::span<const std::uint32_t>> parallel{};  ///< Each has one for each element.
  bool areCheap = false;  ///< Shifting with all of them would cost little beside a gradient.
};

/// Fits a level's sites to the slopes at some states, by least squares: in the new coordinates that is the
/// least Fisher divergence from a standard normal.
class SiteFit {
public:
  SiteFit(LevelMap& map, States& states, const KnownSlots& known);

  /// How much the logarithms of the prior's scales vary: their standard deviation.
  [[nodiscard]] double scaleSpread() const;
  [[nodiscard]] Sites fit() const;

private:
  [[nodiscard]] std::vector<std::uint32_t> predictorsOf(std::size_t i) const;
  void fitToDraws(Sites& sites, std::size_t i, double mostWeight) const;
  /// Returns the squared residuals.
  double fitInto(Sites& sites) const;

  const LevelMap& map_;
  const KnownSlots& known_;
  std::size_t count_;
  // A column of `count_` values for each slot or element.
  std::vector<double> positions_;
  std::vector<double> slopes_;
  std::vector<double> scales_;
  std::vector<double> sharpness_;
  std::vector<Sites::Outlier> outliers_;
};

}  // namespace credence::infer
