#include "core/run/approximations/fitted.h"

#include <fmt/core.h>

#include <array>

#include "core/run/chains/initial_point.h"

namespace credence::run {
namespace {

class FittedWalker final : public Walker {
public:
  FittedWalker(const Fitted& fitted, std::size_t first, std::size_t dimension)
      : fitted_(fitted), first_(first), position_(fitted.mode) {
    position_.resize(dimension);
  }

  infer::Transition step() override {
    const Proposal& draw = fitted_.draws.at(first_ + made_++);
    if (!draw.position.empty()) {
      position_ = draw.position;
    } else if (!fitted_.normals.empty()) {
      simd::Random random(draw.seed);
      fitted_.normals[draw.normal].draw(random, position_);
    }
    statistics_ = {draw.logDensity, draw.logApproximation};
    return {};
  }

  [[nodiscard]] std::span<const double> position() const override { return position_; }
  [[nodiscard]] std::uint64_t gradients() const override { return first_ == 0 ? fitted_.gradients : 0; }
  /// The seed decides the fit, so a run that is resumed makes it again.
  void transfer(infer::Archive& archive) override { archive(made_); }

  std::span<const double> statistics(const infer::Transition& /*transition*/) override {
    return std::span(statistics_).first(fitted_.normals.empty() ? 1 : 2);
  }

private:
  const Fitted& fitted_;
  std::size_t first_;
  std::size_t made_ = 0;
  std::vector<double> position_;
  std::array<double, 2> statistics_{};
};

class FittedMethod final : public Method {
public:
  explicit FittedMethod(Fitted fitted) : fitted_(std::move(fitted)) {}

  void describe(formats::TraceLayout& layout) const override {
    layout.statistics = {{"lp"}};
    if (!fitted_.normals.empty())
      layout.statistics.push_back({std::string(trace::approximateDensityStatistic)});
    layout.attributes.merge(fitted_.facts.attributes());
  }

  [[nodiscard]] std::vector<std::string> warnings() const override { return fitted_.warnings; }

  [[nodiscard]] std::unique_ptr<Walker> walker(const Job& job, std::size_t chain,
                                               ModelTarget& /*target*/) const override {
    return std::make_unique<FittedWalker>(fitted_, chain * job.settings.draws, job.model.dimension());
  }

private:
  Fitted fitted_;
};

}  // namespace

class Fitter::CountingTarget final : public infer::Target {
public:
  CountingTarget(const model::Model& model, const std::stop_token& stop) : inner(model, stop) {}
  [[nodiscard]] std::size_t dimension() const override { return inner.dimension(); }

  double logDensity(std::span<const double> point, std::span<double> gradient) override {
    ++count;
    return inner.logDensity(point, gradient);
  }

  ModelTarget inner;
  std::uint64_t count = 0;
};

Fitter::Fitter(const Job& job, WorkOptions work)
    : job_(job), work_(std::move(work)), targets_(workerCount(limits::chains, work_)) {
  if (!job.hasParameters()) {
    throw Error(fmt::format("{} needs a real parameter, and the program has none; use the default method",
                            nameOf(job.settings.method)));
  }
  targets_[0] = std::make_unique<CountingTarget>(job.model, work_.stop);
  ModelTarget& own = targets_[0]->inner;
  for (std::size_t start = 0; start < job.settings.starts; ++start) {
    infer::Sampler idle(own, {.warmup = 0, .maxDepth = 1}, simd::Random(0));
    const std::vector<std::string> notes = startChain(job, start, own.evaluator, idle);
    if (start < job.initialValues.size()) notes_.insert(notes_.end(), notes.begin(), notes.end());
    starts_.push_back(idle.point());
  }
}

Fitter::~Fitter() = default;

infer::Target& Fitter::target() {
  return *targets_[0];
}

void Fitter::forEach(std::size_t count, const Work& work) {
  parallelFor(count, {targets_.size(), work_.stop}, [&](std::size_t index, std::size_t worker) {
    if (!targets_[worker]) targets_[worker] = std::make_unique<CountingTarget>(job_.model, work_.stop);
    work(index, *targets_[worker]);
  });
}

std::unique_ptr<const Method> Fitter::finish(Fitted fitted) const {
  fitted.facts.method = nameOf(job_.settings.method);
  fitted.warnings.insert(fitted.warnings.begin(), notes_.begin(), notes_.end());
  for (const auto& target : targets_) fitted.gradients += target ? target->count : 0;
  return std::make_unique<FittedMethod>(std::move(fitted));
}

}  // namespace credence::run
