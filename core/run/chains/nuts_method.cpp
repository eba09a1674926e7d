// NUTS as a run's method. Without parameters there is no warm-up and no sampler, only generated quantities.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "core/base/error.h"
#include "core/infer/sampler.h"
#include "core/model/hierarchy/hierarchy.h"
#include "core/run/chains/initial_point.h"
#include "core/run/chains/job.h"

namespace credence::run {
namespace {

using model::HierarchyEdition;

/// A job's levels. Those of each edition are found once, since that traces the program again.
class Hierarchy {
public:
  explicit Hierarchy(const Job& job)
      : model_(job.model), isWanted_(infer::learnsCoordinates(job.settings.sampler)) {}

  [[nodiscard]] const std::vector<model::Level>& levels(HierarchyEdition edition) const {
    const std::scoped_lock lock(mutex_);
    if (isWanted_ && !found_.contains(edition))
      found_.emplace(edition, model::findHierarchy(model_, edition));
    return found_[edition];
  }

private:
  model::Model model_;
  bool isWanted_;
  mutable std::mutex mutex_;
  mutable std::map<HierarchyEdition, std::vector<model::Level>> found_;
};

class NutsWalker final : public Walker {
public:
  NutsWalker(const Job& job, std::size_t chain, ModelTarget& target, const Hierarchy& hierarchy)
      : job_(job), chain_(chain), target_(target), hierarchy_(hierarchy) {
    use(HierarchyEdition::Latest);
  }

  std::vector<std::string> initialise() override {
    if (!job_.hasParameters()) return {};
    return startChain(job_, chain_, target_.evaluator, *sampler_);
  }

  infer::Transition step() override {
    if (!job_.hasParameters()) return {};
    if (sampler_->isBoggedDown()) tryAnotherStart();
    return sampler_->step();
  }

  [[nodiscard]] std::span<const double> position() const override {
    return sampler_->point().position.values();
  }
  [[nodiscard]] std::uint64_t gradients() const override { return sampler_->gradients(); }

  [[nodiscard]] Centring centring() const override {
    Centring own = sampler_->centring();
    if (edition_ == HierarchyEdition::Latest) return own;
    const std::vector<model::Level>& latest = hierarchy_.levels(HierarchyEdition::Latest);
    const std::vector<model::Level>& earlier = hierarchy_.levels(edition_);
    Centring degrees(latest.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto same = std::ranges::find(latest, earlier[i].variable, &model::Level::variable);
      if (same != latest.end()) degrees[static_cast<std::size_t>(same - latest.begin())] = own[i];
    }
    return degrees;
  }

  /// A chain goes on with the levels that it began with. Before version 5, only its size tells which.
  void transfer(infer::Archive& archive) override {
    if (archive.version() < 5) {
      use(HierarchyEdition::WithBounds);
      if (transfersWhole(archive)) return;
      use(HierarchyEdition::First);
    } else {
      HierarchyEdition edition = edition_;
      archive(edition);
      if (edition != edition_) use(edition);
    }
    archive(*sampler_);
  }

  std::span<const double> statistics(const infer::Transition& transition) override {
    if (!job_.hasParameters()) return {};
    statistics_ = {sampler_->point().logDensity,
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
    return sampler_->heat() == infer::Sampler::Heat::Followed && approachOf(chain_) != Approach::Hot;
  }

private:
  [[nodiscard]] infer::Sampler samplerOf(std::size_t chain) const {
    return {target_, job_.settings.sampler, Streams(job_.settings.seed, chain).sampler,
            &hierarchy_.levels(edition_)};
  }

  void use(HierarchyEdition edition) {
    edition_ = edition;
    sampler_.emplace(samplerOf(chain_));
  }

  void tryAnotherStart() {
    // No run has this chain, and it approaches the posterior in the same way.
    const std::size_t spare = limits::chains * sampler_->iterations() + chain_;
    infer::Sampler other = samplerOf(spare);
    try {
      startChain(job_, spare, target_.evaluator, other);
    } catch (const NoStart&) {
      return;
    }
    if (sampler_->isOvertakenBy(other)) sampler_.emplace(std::move(other));
  }

  /// False, with the archive as it was, if the rest of it is not a state of this sampler.
  bool transfersWhole(infer::Archive& archive) {
    infer::Archive attempt = archive;
    try {
      attempt(*sampler_);
    } catch (const Error&) {
      return false;
    }
    if (attempt.atEnd()) archive = attempt;
    return attempt.atEnd();
  }

  const Job& job_;
  std::size_t chain_;
  ModelTarget& target_;
  const Hierarchy& hierarchy_;
  HierarchyEdition edition_ = HierarchyEdition::Latest;
  std::optional<infer::Sampler> sampler_;
  std::array<double, 8> statistics_{};
};

class NutsMethod final : public Method {
public:
  explicit NutsMethod(const Job& job)
      : hasParameters_(job.hasParameters()),
        warmup_(job.settings.sampler.warmup),
        hierarchy_(job),
        levels_(hierarchy_.levels(HierarchyEdition::Latest)) {}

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

  [[nodiscard]] std::vector<std::string> reparameterised(std::span<const Centring> chains) const override {
    std::vector<std::string> sentences;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      double sum = 0;
      std::size_t count = 0;
      for (const Centring& chain : chains) {
        sum += chain[i].value_or(0);
        count += chain[i] ? 1 : 0;
      }
      if (count == 0) continue;
      const model::Level& level = levels_[i];
      sentences.push_back(
          fmt::format("Line{} {}: {} is written {}, and was sampled {:.0f}% centred{}.",
                      level.lines.size() > 1 ? "s" : "", fmt::join(level.lines, ", "), level.variable,
                      level.isCentred ? "centred" : "non-centred", 100 * sum / static_cast<double>(count),
                      count < chains.size() ? fmt::format(" in {} of {} chains", count, chains.size()) : ""));
    }
    return sentences;
  }

  [[nodiscard]] std::unique_ptr<Walker> walker(const Job& job, std::size_t chain,
                                               ModelTarget& target) const override {
    return std::make_unique<NutsWalker>(job, chain, target, hierarchy_);
  }

private:
  bool hasParameters_;
  std::size_t warmup_;
  Hierarchy hierarchy_;
  const std::vector<model::Level>& levels_;
};

}  // namespace

std::unique_ptr<const Method> makeNuts(const Job& job, const WorkOptions& /*work*/) {
  return std::make_unique<NutsMethod>(job);
}

}  // namespace credence::run
