// NUTS as a run's method. Without parameters there is no warm-up and no sampler, only generated quantities.

#include <array>

#include "core/infer/sampler.h"
#include "core/run/chains/initial_point.h"
#include "core/run/chains/job.h"

namespace credence::run {
namespace {

class NutsWalker final : public Walker {
public:
  NutsWalker(const Job& job, std::size_t chain, ModelTarget& target)
      : job_(job),
        chain_(chain),
        target_(target),
        sampler_(target, job.settings.sampler, Streams(job.settings.seed, chain).sampler) {}

  std::vector<std::string> initialise() override {
    if (!job_.hasParameters()) return {};
    return startChain(job_, chain_, target_.evaluator, sampler_);
  }

  infer::Transition step() override { return job_.hasParameters() ? sampler_.step() : infer::Transition(); }
  [[nodiscard]] std::span<const double> position() const override {
    return sampler_.point().position.values();
  }
  [[nodiscard]] std::uint64_t gradients() const override { return sampler_.gradients(); }
  void transfer(infer::Archive& archive) override { archive(sampler_); }

  std::span<const double> statistics(const infer::Transition& transition) override {
    if (!job_.hasParameters()) return {};
    statistics_ = {sampler_.point().logDensity,
                   transition.acceptance,
                   transition.stepSize,
                   transition.energy,
                   static_cast<double>(transition.depth),
                   static_cast<double>(transition.steps),
                   transition.divergent ? 1.0 : 0.0,
                   transition.reachedMaxDepth ? 1.0 : 0.0};
    return statistics_;
  }

  [[nodiscard]] bool isOverheated() const override {
    return sampler_.heat() == infer::Sampler::Heat::Followed && approachOf(chain_) != Approach::Hot;
  }

private:
  const Job& job_;
  std::size_t chain_;
  ModelTarget& target_;
  infer::Sampler sampler_;
  std::array<double, 8> statistics_{};
};

class NutsMethod final : public Method {
public:
  explicit NutsMethod(const Job& job)
      : hasParameters_(job.hasParameters()), warmup_(job.settings.sampler.warmup) {}

  [[nodiscard]] std::size_t warmupIterations() const override { return hasParameters_ ? warmup_ : 0; }

  void describe(formats::TraceLayout& layout) const override {
    using array::DType;
    if (!hasParameters_) return;
    // ArviZ's names.
    layout.statistics = {{"lp"},
                         {"acceptance_rate"},
                         {"step_size"},
                         {"energy"},
                         {"tree_depth", DType::Int64},
                         {"n_steps", DType::Int64},
                         {"diverging", DType::Bool},
                         {"reached_max_treedepth", DType::Bool}};
  }

  [[nodiscard]] std::unique_ptr<Walker> walker(const Job& job, std::size_t chain,
                                               ModelTarget& target) const override {
    return std::make_unique<NutsWalker>(job, chain, target);
  }

private:
  bool hasParameters_;
  std::size_t warmup_;
};

}  // namespace

std::unique_ptr<const Method> makeNuts(const Job& job, const WorkOptions& /*work*/) {
  return std::make_unique<NutsMethod>(job);
}

}  // namespace credence::run
