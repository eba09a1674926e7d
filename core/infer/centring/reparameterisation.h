#pragma once

#include <optional>

#include "core/infer/centring/site_fit.h"
#include "core/infer/target.h"
#include "core/infer/vector.h"

namespace credence::infer {

/// A model's density in coordinates that warm-up learns, level by level. They start as the program's own.
class Reparameterisation final : public Target {
public:
  /// Both must outlive it.
  Reparameterisation(Target& model, std::span<const model::Level> levels);

  [[nodiscard]] std::size_t dimension() const override { return model_.dimension(); }
  double logDensity(std::span<const double> point, std::span<double> gradient) override;

  /// Whether any coordinates differ from the program's.
  [[nodiscard]] bool isActive() const { return !active_.empty(); }
  /// For each level that is in other coordinates, the mean degree to which they are centred.
  [[nodiscard]] std::vector<std::optional<double>> centring() const;

  /// Gives `result` the position and the log density in the program's coordinates, and no gradient.
  void toModel(const Point& point, Point& result);
  /// Takes a position in the program's coordinates into these, and evaluates the density there.
  void fromModel(Point& point);

  /// How many draws a fit can take.
  [[nodiscard]] std::size_t room() const;
  /// Keeps a point in the program's coordinates for the next fit.
  void keep(const Point& draw);
  /// Chooses coordinates for the draws that were kept, and returns the draws in those; or nothing if the
  /// coordinates stay as they were.
  std::optional<States> fit();

  void transfer(Archive& archive);

private:
  struct Treated {
    [[nodiscard]] LevelMap& map() { return maps[choice]; }
    [[nodiscard]] const LevelMap& map() const { return maps[choice]; }

    std::vector<LevelMap> maps;  ///< For the level, and for its dense form if it has one.
    std::size_t choice = 0;
    bool isOn = false;
    double centring = 0;
    bool pressesOnBounds = false;  ///< In the draws that are being fitted.
  };

  double forward(std::span<const double> point);
  void fitLevel(std::size_t index, States& states);
  [[nodiscard]] double stepNanoseconds() const;
  [[nodiscard]] bool isAffordable(const LevelMap& map, std::size_t index) const;
  [[nodiscard]] KnownSlots knownBefore(std::size_t index, std::span<const double> couplings) const;
  [[nodiscard]] bool isReadAfter(std::size_t index) const;
  void listActive();

  Target& model_;
  std::vector<Treated> levels_;
  std::vector<LevelMap*> active_;
  std::vector<double> state_;
  std::vector<double> gradient_;
  States kept_;
};

}  // namespace credence::infer
