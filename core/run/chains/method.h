#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "core/formats/arrays/zarr/trace_writer.h"
#include "core/infer/archive.h"
#include "core/infer/nuts.h"
#include "core/run/chains/model_target.h"

// All that a run knows of the method that makes its draws.
namespace credence::run {

struct Job;

/// A chain's. Apart, so that neither initial values, generated quantities nor keeping warm-up shift any other
/// draw.
struct Streams {
  Streams(std::uint64_t seed, std::size_t chain);

  simd::Random sampler;
  simd::Random start;
  simd::Random warmupQuantities;
  simd::Random quantities;
};

using Centring = std::vector<std::optional<double>>;

/// Visits the points of one chain.
class Walker {
public:
  Walker() = default;
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;
  virtual ~Walker() = default;

  /// Returns notes on the initial values. Throws Error if there is no valid starting point.
  virtual std::vector<std::string> initialise() { return {}; }
  virtual infer::Transition step() = 0;
  /// In Stan's unconstrained coordinates.
  [[nodiscard]] virtual std::span<const double> position() const = 0;
  /// Of the last step, in the columns that its method describes.
  virtual std::span<const double> statistics(const infer::Transition& transition) = 0;
  [[nodiscard]] virtual std::uint64_t gradients() const = 0;
  /// All that later steps depend on.
  virtual void transfer(infer::Archive& archive) = 0;
  [[nodiscard]] virtual bool isOverheated() const { return false; }
  /// For each level of a hierarchy that it samples in other coordinates, the degree to which they are
  /// centred.
  [[nodiscard]] virtual Centring centring() const { return {}; }
};

/// What the chains of a job share. Immutable.
class Method {
public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  [[nodiscard]] virtual std::size_t warmupIterations() const { return 0; }
  /// Adds the statistics of a draw, and the attributes that tell a reader of the trace what it holds.
  virtual void describe(formats::TraceLayout& layout) const = 0;
  /// Of what it met while it was made.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
  /// A sentence for each level that any of the chains treats.
  [[nodiscard]] virtual std::vector<std::string> reparameterised(std::span<const Centring> /*chains*/) const {
    return {};
  }
  [[nodiscard]] virtual std::unique_ptr<Walker> walker(const Job& job, std::size_t chain,
                                                       ModelTarget& target) const = 0;
};

/// The one that the job's settings name. An approximation is fitted here. Throws Error, and Cancelled.
std::unique_ptr<const Method> makeMethod(const Job& job, const WorkOptions& work);

std::unique_ptr<const Method> makeNuts(const Job& job, const WorkOptions& work);

}  // namespace credence::run
