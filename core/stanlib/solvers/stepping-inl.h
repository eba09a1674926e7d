// What the integrators share. Each is written once, over a system that holds one problem or one in each lane.
// Included once per Highway target.

#if defined(CREDENCE_OPS_STEPPING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CREDENCE_OPS_STEPPING_INL_H
#undef CREDENCE_OPS_STEPPING_INL_H
#else
#define CREDENCE_OPS_STEPPING_INL_H
#endif

#include "core/base/error.h"
#include "core/stanlib/solvers/integrators.h"
#include "core/stanlib/solvers/lane_numbers-inl.h"
#include "core/stanlib/solvers/rough_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace credence::stanlib::HWY_NAMESPACE {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not compiled for the target

/// The largest magnitude in each lane, or infinity if any is not finite.
struct Largest {
  HWY_INLINE Largest() : lanes(0.0) {}
  HWY_INLINE void add(Pack pack) {
    const Pack magnitude = abs(pack);
    lanes = hn::Max(lanes.raw, select(isNan(magnitude), infinity, magnitude).raw);
  }

  Pack lanes;
};

/// One problem, whose derivatives fill the lanes.
class Alone : public OneProblem {
public:
  using Problems = InitialValueProblems<Machine>;

  HWY_INLINE Alone(const Problems& problem, double* /*spare*/)
      : start(problem.courses[0].start),
        first(problem.courses[0].times[0]),
        last(problem.courses[0].times.back()),
        times_(problem.courses[0].times),
        maxSteps_(problem.controls.maxSteps),
        count_(problem.size * problem.slope.width()),
        states_(problem.courses[0].states) {}

  /// Of a pack whose lanes are equal.
  static HWY_INLINE double valueOf(Pack pack) { return hn::GetLane(pack.raw); }
  static HWY_INLINE double valueOf(const Largest& largest) {
    return hn::GetLane(hn::MaxOfLanes(Tag(), largest.lanes.raw));
  }

  /// The next time at which the state is wanted.
  [[nodiscard]] HWY_INLINE double wanted() const { return wanted_; }
  [[nodiscard]] HWY_INLINE bool isRunning() const { return wanted_ < infinity; }
  /// Where to write the state for that time, before it is delivered.
  [[nodiscard]] HWY_INLINE double* outlet() const { return states_; }
  HWY_INLINE void deliver(bool /*where*/) {
    states_ += count_;
    wanted_ = ++next_ < times_.size() ? times_[next_] : infinity;
  }

  static HWY_INLINE void evaluate(Machine& machine, double* results, bool /*where*/) {
    machine.evaluate(results);
  }
  HWY_INLINE void limit(double steps) const {
    if (steps > maxSteps_) failForSteps(wanted_, maxSteps_);
  }
  static HWY_INLINE void requireProgress(bool where, double time, double step) {
    if (where && !(time + step > time)) failForProgress(time);
  }

  const double start;
  const double first;
  const double last;

private:
  std::span<const double> times_;
  double maxSteps_;
  std::size_t count_;
  double* states_;
  std::size_t next_ = 0;
  double wanted_ = first;
};

/// A problem in each lane. One that has ended stands still while the others go on.
class Abreast : public ProblemPerLane {
public:
  using Problems = InitialValueProblems<LaneMachine>;

  /// `spare` has room for a state.
  HWY_INLINE Abreast(const Problems& problems, double* spare)
      : problems_(problems),
        spare_(spare),
        numbers_(1 + problems.slope.layout().directions),
        rowWidth_(RowLayout::single(numbers_ - 1).width()) {
    CREDENCE_ASSERT(problems.courses.size() == laneCount);
    double times[3][laneCount];
    for (std::size_t lane = 0; lane < laneCount; ++lane) {
      const Course& course = problems.courses[lane];
      times[0][lane] = course.start;
      times[1][lane] = course.times[0];
      times[2][lane] = course.times.back();
      wanted_[lane] = course.ending == Ending::Solved ? course.times[0] : infinity;
    }
    start = load(times[0]);
    first = load(times[1]);
    last = load(times[2]);
  }

  static HWY_INLINE Pack valueOf(Pack pack) { return pack; }
  static HWY_INLINE Pack valueOf(const Largest& largest) { return largest.lanes; }

  [[nodiscard]] HWY_INLINE Pack wanted() const { return load(wanted_); }
  [[nodiscard]] HWY_INLINE Mask isRunning() const { return wanted() < infinity; }
  [[nodiscard]] HWY_INLINE double* outlet() const { return spare_; }
  HWY_INLINE void deliver(Mask where) {
    for (LaneSet lanes = setOf(where); lanes != 0; lanes &= lanes - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(lanes));
      const Course& course = problems_.courses[lane];
      double* to = course.states + next_[lane] * problems_.size * rowWidth_;
      const double* from = spare_ + lane;
      for (std::size_t i = 0; i < problems_.size; ++i, to += rowWidth_) {
        for (std::size_t k = 0; k < numbers_; ++k, from += laneCount) to[k] = *from;
      }
      wanted_[lane] = ++next_[lane] < course.times.size() ? course.times[next_[lane]] : infinity;
    }
  }

  // With both arms of each branch, a check may fail or a slope be spoilt where alone they would not.

  HWY_INLINE void evaluate(LaneMachine& machine, double* results, Mask where) {
    if (const LaneSet failed = machine.evaluate(results); HWY_UNLIKELY(failed != 0))
      end(failed & setOf(where), Ending::Unclear);
  }
  HWY_INLINE void limit(Pack steps) {
    end(setOf(isRunning() && steps > problems_.controls.maxSteps), Ending::Failed);
  }
  HWY_INLINE void requireProgress(Mask where, Pack time, Pack step) {
    end(setOf(where && !(time + step > time)), Ending::Unclear);
  }

  Pack start;
  Pack first;
  Pack last;

private:
  HWY_INLINE void end(LaneSet lanes, Ending ending) {
    for (; HWY_UNLIKELY(lanes != 0); lanes &= lanes - 1) {
      const auto lane = static_cast<std::size_t>(std::countr_zero(lanes));
      problems_.courses[lane].ending = ending;
      wanted_[lane] = infinity;
    }
  }

  const Problems& problems_;
  double* spare_;
  std::size_t numbers_;   ///< In a row.
  std::size_t rowWidth_;  ///< Of the results.
  std::size_t next_[laneCount]{};
  double wanted_[laneCount];
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace credence::stanlib::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
