#pragma once

#include <span>
#include <vector>

#include "core/formats/arrays/zarr/trace_writer.h"
#include "core/model/model.h"
#include "core/run/settings.h"

// What a draw holds once it is kept.
namespace credence::run {

/// Some of a model's outputs.
class OutputSelection {
public:
  /// All but those that a pattern in `exclude` matches. Throws Error for a pattern that matches nothing, and
  /// if no value is left.
  static OutputSelection without(const model::Model& model, std::span<const std::string> exclude);

  [[nodiscard]] OutputSelection parametersOnly() const;
  [[nodiscard]] std::vector<formats::TraceColumn> columns() const;
  /// The number of selected values in a draw.
  [[nodiscard]] std::size_t size() const;

  /// Moves the selected values of a whole draw to its front, and returns them.
  std::span<const double> compact(std::span<double> draw) const;

private:
  std::vector<model::Output> outputs_;
};

}  // namespace credence::run
