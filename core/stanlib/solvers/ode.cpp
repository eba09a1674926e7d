#include <fmt/core.h>

#include <cmath>

#include "core/ops/failure.h"
#include "core/stanlib/solvers/integrators.h"

namespace credence::stanlib {
namespace {

/// A callback of more instructions has enough to do while its values pass through memory.
constexpr std::size_t longestInWholeStep = 200;

class OdeSolver final : public Solver {
public:
  OdeSolver(const Callback& callback, Cells start, Cells times, OdeControls controls)
      : Solver(callback, start.size() + times.size(), varyingIn(start), times.size() * callback.resultCount,
               varyingIn(times).empty() ? 0 : times.size() * callback.resultCount),
        size_(callback.resultCount),
        timeCount_(times.size()),
        timesVary_(!varyingIn(times).empty()),
        controls_(controls) {}

private:
  static const OdeSolver& of(const Solver& solver) { return static_cast<const OdeSolver&>(solver); }

  [[nodiscard]] bool hasControlsOf(const Solver& other) const override {
    return controls_ == of(other).controls_;
  }

  // A step takes a time for its chain of dependent operations, and a time for each pack of the state.
  [[nodiscard]] bool gainsFromLanes(std::size_t count) const override {
    const auto costOf = [&](RowLayout layout) { return 16 + size_ * layout.width() / layout.lanes; };
    const RowLayout layout = RowLayout::abreast(directions_.size());
    const std::size_t groups = (count + layout.lanes - 1) / layout.lanes;
    return (controls_.isStiff ? 8 : 5) * groups * costOf(layout) <
           4 * count * costOf(RowLayout::single(directions_.size()));
  }

  [[nodiscard]] std::unique_ptr<LaneSolver> inLanes(const Callback& common) const override {
    std::unique_ptr<LaneProgram> slope = LaneProgram::of(common, directions_.size());
    if (!slope) return nullptr;
    const auto wanted = helperFor(common, slope->code.get());
    std::unique_ptr<LaneProgram> helper = wanted ? LaneProgram::of(wanted->first, wanted->second) : nullptr;
    if (controls_.isStiff && !helper) return nullptr;
    const std::size_t memorySize = integratorMemory(size_, slope->layout, controls_.isStiff);
    return LaneSolver::of(*this, std::move(slope), std::move(helper), memorySize);
  }

  /// The helper's callback and directions, given the code of the slope if it has but one path.
  [[nodiscard]] std::optional<std::pair<Callback, std::size_t>> helperFor(Callback slope,
                                                                          const Subprogram* code) const {
    if (controls_.isStiff) {
      slope.varyingCount = 0;
      return std::pair(std::move(slope), size_);
    }
    const bool isShort = code != nullptr && code->length() <= longestInWholeStep;
    if (!isShort || slope.echoes || !simd::usesAvx2()) return std::nullopt;
    return std::pair(wholeStep(slope), directions_.size());
  }

  [[nodiscard]] Workspace makeWorkspace() const override {
    Machine machine(callback_, directions_.size());
    std::optional<Machine> helper;
    if (const auto wanted = helperFor(callback_, machine.program()))
      helper.emplace(wanted->first, wanted->second);
    AlignedNumbers numbers(integratorMemory(size_, machine.layout(), controls_.isStiff));
    return {std::move(machine), std::move(helper), std::move(numbers)};
  }

  /// A plan checks the times only afterwards, or not at all in an arm that is not taken.
  [[nodiscard]] Course courseOf(const double* inputs, double* rows) const {
    const std::span times(inputs + 1 + size_, timeCount_);
    const bool isSound = std::isfinite(times.back() - inputs[0]) && inputs[0] < times[0] &&
                         std::ranges::adjacent_find(times, std::not_fn(std::less_equal())) == times.end();
    return {inputs[0], times, rows, isSound ? Ending::Solved : Ending::Failed};
  }

  void solve(Workspace& workspace, const double* inputs, double* rows) const override {
    workspace.machine.bind(inputs + ownCount_);
    if (workspace.helper) workspace.helper->bind(inputs + ownCount_);
    Course course = courseOf(inputs, rows);
    if (course.ending == Ending::Failed) throw Rejection("the times are not finite and in order");
    integrate(workspace, {&inputs, 1}, {&course, 1});
    Machine& machine = workspace.machine;
    for (std::size_t t = 0; timesVary_ && t < timeCount_; ++t) {
      setState(machine, 0, course, t);
      machine.evaluate(workspace.numbers.data());
      keepSlopes(machine.layout(), workspace.numbers.data(), course, t);
    }
  }

  void solve(LaneWorkspace& workspace, std::span<Job> jobs) const override {
    bind(workspace, jobs);
    const std::size_t lanes = workspace.machine.layout().lanes;
    std::array<const double*, simd::maxLanes> inputs;
    std::array<Course, simd::maxLanes> courses;
    // Spare lanes stand still at the start of the last problem.
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const Job& job = jobs[std::min(lane, jobs.size() - 1)];
      inputs[lane] = job.inputs;
      courses[lane] = of(*job.solver).courseOf(job.inputs, job.rows);
      if (lane >= jobs.size()) courses[lane].ending = Ending::Failed;
    }
    integrate(workspace, std::span(inputs).first(lanes), std::span(courses).first(lanes));
    for (std::size_t t = 0; addSlopes(workspace, jobs, courses.data(), t);) ++t;
    for (std::size_t lane = 0; lane < jobs.size(); ++lane) jobs[lane].ending = courses[lane].ending;
  }

  /// `inputs` and `courses` have an entry for each lane.
  template <class Evaluator>
  void integrate(WorkspaceWith<Evaluator>& workspace, std::span<const double* const> inputs,
                 std::span<Course> courses) const {
    Evaluator& machine = workspace.machine;
    const std::size_t stride = machine.layout().width();
    const std::size_t span = inputs.size();
    std::fill_n(machine.variables(), (1 + size_) * stride, 0.0);
    for (std::size_t i = 0; i <= size_; ++i) {
      for (std::size_t lane = 0; lane < span; ++lane)
        machine.variables()[i * stride + lane] = inputs[lane][i];
    }
    double* memory = workspace.numbers.data();
    std::size_t column = 0;
    for (const std::uint32_t input : ownDirections()) {
      column += span;
      if (input > 0) {
        std::fill_n(machine.variables() + input * stride + column, span, 1.0);
        continue;
      }
      // Starting later from the same state is starting now from a state further back.
      machine.evaluate(memory);
      for (std::size_t i = 0; i < size_; ++i) {
        std::transform(memory + i * stride, memory + i * stride + span,
                       machine.variables() + (1 + i) * stride + column, std::negate());
      }
    }
    const InitialValueProblems<Evaluator> problems{
        machine, workspace.helper ? &*workspace.helper : nullptr, size_, courses, controls_, memory};
    controls_.isStiff ? integrateByDifferences(problems) : integrateByRungeKutta(problems);
  }

  // The extra results are the slopes at each time.

  template <class Evaluator>
  void setState(Evaluator& machine, std::size_t lane, const Course& course, std::size_t t) const {
    double* variables = machine.variables() + lane;
    const std::size_t stride = machine.layout().width();
    variables[0] = course.times[t];
    for (std::size_t i = 0; i < size_; ++i)
      variables[(1 + i) * stride] = course.states[(t * size_ + i) * width()];
  }

  void keepSlopes(RowLayout layout, const double* slopes, const Course& course, std::size_t t) const {
    double* extras = course.states + valueCount_ * width() + t * size_;
    for (std::size_t i = 0; i < size_; ++i) extras[i] = slopes[i * layout.width()];
  }

  /// False if no lane wants its slopes at a time of this number.
  static bool addSlopes(LaneWorkspace& workspace, std::span<const Job> jobs, Course* courses, std::size_t t) {
    LaneSet wanted = 0;
    for (std::size_t lane = 0; lane < jobs.size(); ++lane) {
      const OdeSolver& solver = of(*jobs[lane].solver);
      if (!solver.timesVary_ || t >= solver.timeCount_ || courses[lane].ending != Ending::Solved) continue;
      solver.setState(workspace.machine, lane, courses[lane], t);
      wanted |= 1U << lane;
    }
    if (wanted == 0) return false;
    double* slopes = workspace.numbers.data();
    const LaneSet failed = workspace.machine.evaluate(slopes);
    for (; wanted != 0; wanted &= wanted - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(wanted));
      of(*jobs[lane].solver).keepSlopes(workspace.machine.layout(), slopes + lane, courses[lane], t);
      if ((failed >> lane & 1U) != 0) courses[lane].ending = Ending::Unclear;
    }
    return true;
  }

  void addExtraAdjoints(const double* extras, const double* adjoints, double* inputAdjoints) const override {
    for (std::size_t i = 0; timesVary_ && i < valueCount_; ++i) {
      if (adjoints[i] != 0) inputAdjoints[1 + size_ + i / size_] += adjoints[i] * extras[i];
    }
  }

  std::size_t size_;
  std::size_t timeCount_;
  bool timesVary_;
  OdeControls controls_;
};

}  // namespace

std::unique_ptr<Solver> makeOdeSolver(const Callback& callback, Cells initial, OdeControls controls) {
  return std::make_unique<OdeSolver>(callback, initial.first(callback.variableCount),
                                     initial.subspan(callback.variableCount), controls);
}

std::size_t integratorMemory(std::size_t size, RowLayout layout, bool isStiff) {
  const RowLayout jacobian = layout.isAbreast ? RowLayout::abreast(size) : RowLayout::single(size);
  return size *
         (isStiff ? 12 * layout.width() + 2 * (jacobian.width() + size * layout.span()) : 9 * layout.width());
}

void failForSteps(double wantedTime, double maxSteps) {
  throw Rejection(fmt::format("the solver did not reach time {} within {} steps", wantedTime, maxSteps));
}

void failForProgress(double time) {
  throw Rejection(
      fmt::format("the solution cannot be continued past time {}: it is not finite or not smooth", time));
}

}  // namespace credence::stanlib
