#pragma once

// Where the time of a model's gradient goes.

#include <string>
#include <vector>

#include "core/device/devices.h"
#include "core/model/model.h"
#include "core/profile/computer.h"
#include "core/profile/gradient_check.h"

namespace credence::profile {

struct OpCost {
  std::string name;
  double share = 0;  ///< Of the gradient's time.
};

struct LineCost {
  std::size_t line = 0;  ///< From 1.
  std::string text{};
  double share = 0;
  std::vector<OpCost> ops{};  ///< Costliest first.
};

struct LoopNote {
  std::size_t line = 0;
  bool isVectorised = false;
  bool isCompiled = false;
  std::string explanation;  ///< What happened, and for a loop that was not vectorised, why and what to try.
};

struct ModelProfile {
  Computer machine{};
  std::string device = device::cpu;  ///< The one that ran the large stages.
  std::size_t dimension = 0;
  double preparationSeconds = 0;
  double gradientSeconds = 0;     ///< The mean of the fastest batch, with no clock read inside it.
  double drawSeconds = 0;         ///< To write one, with its generated quantities.
  std::vector<LineCost> lines{};  ///< Costliest first, as are the ops.
  std::vector<OpCost> ops{};
  double otherShare = 0;  ///< What belongs to no line.
  std::vector<LoopNote> loops{};
  std::vector<std::string> notes{};
  GradientCheck check{};
  std::string checkVerdict{};  ///< The check in a sentence.
};

struct ModelRequest {
  model::ModelOptions options{};  ///< Its seed also picks the point.
  std::vector<double> point{};    ///< Unconstrained. By default a random one with a finite gradient.
  double seconds = 0.5;           ///< About how long the gradient is timed for, in all.
};

/// Throws as model::Model does, or an Error that says why no point has a finite gradient.
ModelProfile profileModel(const std::shared_ptr<const lang::Program>& program, const array::NamedArrays& data,
                          const ModelRequest& request);

std::string toJson(const ModelProfile& profile);
/// A row for each op of each line.
std::string toCsv(const ModelProfile& profile);

}  // namespace credence::profile
