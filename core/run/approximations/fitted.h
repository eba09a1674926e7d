#pragma once

#include <functional>

#include "core/infer/normal.h"
#include "core/run/chains/method.h"
#include "core/trace/approximation.h"

// The methods that do their work before the chains start, which then only hand out the result.
namespace credence::run {

/// A draw that can be made again, so that its coordinates need not be kept.
struct Proposal {
  std::uint64_t seed = 0;
  std::size_t normal = 0;
  double logDensity = 0;
  double logApproximation = 0;
  std::vector<double> position{};  ///< Only if all of them take little memory.
};

struct Fitted {
  trace::Approximation facts{};
  std::vector<infer::Normal> normals{};
  std::vector<double> mode{};     ///< Without normals, the one draw.
  std::vector<Proposal> draws{};  ///< One chain after another.
  std::vector<std::string> warnings{};
  std::uint64_t gradients = 0;
};

/// What a fit works with: a target for each thread, and the result so far.
class Fitter {
public:
  using Work = std::function<void(std::size_t index, infer::Target& target)>;

  /// Throws Error if there are no parameters, or no valid start.
  Fitter(const Job& job, WorkOptions work);
  Fitter(const Fitter&) = delete;
  Fitter& operator=(const Fitter&) = delete;
  ~Fitter();

  [[nodiscard]] const Job& job() const { return job_; }
  /// Those that the chains of NUTS would have.
  [[nodiscard]] const std::vector<infer::Point>& starts() const { return starts_; }
  /// For the calling thread.
  [[nodiscard]] infer::Target& target();
  void forEach(std::size_t count, const Work& work);
  [[nodiscard]] std::unique_ptr<const Method> finish(Fitted fitted) const;

private:
  class CountingTarget;

  const Job& job_;
  WorkOptions work_;
  std::vector<std::unique_ptr<CountingTarget>> targets_;
  std::vector<infer::Point> starts_;
  std::vector<std::string> notes_;
};

/// The highest mode that the starts reach, as the one draw. With `wantsNormal`, its Laplace approximation
/// too.
Fitted fitMode(Fitter& fitter, bool wantsNormal);

std::unique_ptr<const Method> makeOptimize(const Job& job, const WorkOptions& work);
std::unique_ptr<const Method> makeLaplace(const Job& job, const WorkOptions& work);
std::unique_ptr<const Method> makePathfinder(const Job& job, const WorkOptions& work);

}  // namespace credence::run
