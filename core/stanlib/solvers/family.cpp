#include "core/stanlib/solvers/family.h"

#include <atomic>

#include "core/base/team.h"
#include "core/base/timing.h"

namespace credence::stanlib {
namespace {

/// Less work than this does not repay waking other threads.
constexpr double leastSharedSeconds = 60e-6;

std::size_t resultCountOf(std::span<const SolverOp* const> members) {
  std::size_t count = 0;
  for (const SolverOp* member : members) count += member->resultCount();
  return count;
}

}  // namespace

class SolverFamily::Batch final : public SolverOp {
public:
  Batch(std::span<const SolverOp* const> members, SolverFamily& family)
      : SolverOp(resultCountOf(members), nullptr) {
    Members all;
    std::size_t inputs = 0;
    std::size_t results = 0;
    for (const SolverOp* member : members) {
      const auto* solver = static_cast<const Solver*>(member);
      all.push_back({solver, std::exchange(inputs, inputs + solver->inputCount()),
                     std::exchange(results, results + solver->resultCount())});
    }
    // An int that is built in may spare the callback much, and may be what lets it be traced at all.
    for (const Members& alike : classesOf(all, false)) {
      const std::vector<Members> classes = classesOf(alike, true);
      const bool areSmall = classes.size() > 1 && 2 * alike.size() < classes.size() * lanes_;
      if (areSmall && addInLanes(alike, family)) continue;
      for (const Members& equal : classes) {
        if (addInLanes(equal, family)) continue;
        for (const Member& member : equal) tasks_.push_back({nullptr, {member}});
      }
    }
  }

  void forward(const double* inputs, double* results) const override {
    const auto perform = [&](std::size_t index) {
      if (index > 0) return run(tasks_[index], inputs, results);
      const Clock::time_point start = Clock::now();
      run(tasks_[0], inputs, results);
      seconds_.store(secondsSince(start) * static_cast<double>(tasks_.size()), std::memory_order_relaxed);
    };
    if (seconds_.load(std::memory_order_relaxed) >= leastSharedSeconds)
      return Team::forEach(tasks_.size(), std::cref(perform));
    for (std::size_t index = 0; index < tasks_.size(); ++index) perform(index);
  }

  void backward(const double* results, const double* adjoints, double* inputAdjoints) const override {
    for (const Task& task : tasks_) {
      for (const Member& one : task.members)
        one.solver->backward(results + one.results, adjoints + one.results, inputAdjoints + one.inputs);
    }
  }

private:
  struct Member {
    const Solver* solver;
    std::size_t inputs;  ///< Where its own start.
    std::size_t results;
    std::vector<double> data{};
  };
  using Members = std::vector<Member>;

  /// A member for each lane, or one alone.
  struct Task {
    const LaneSolver* solver;
    Members members;
  };

  static std::vector<Members> classesOf(const Members& members, bool withEqualIntegers) {
    std::vector<Members> classes;
    for (const Member& member : members) {
      const auto found = std::ranges::find_if(classes, [&](const Members& known) {
        const Solver& first = *known[0].solver;
        return first.isLike(*member.solver) &&
               areAlike(first.callback(), member.solver->callback(), withEqualIntegers);
      });
      (found != classes.end() ? *found : classes.emplace_back()).push_back(member);
    }
    return classes;
  }

  bool addInLanes(const Members& members, SolverFamily& family) {
    if (!members[0].solver->suitsLanes(members.size())) return false;
    std::vector<const Callback*> callbacks;
    for (const Member& member : members) callbacks.push_back(&member.solver->callback());
    CommonCallback common(callbacks);
    const LaneSolver* solver = family.inLanes(*members[0].solver, common.callback);
    for (std::size_t i = 0; solver != nullptr && i < members.size(); ++i) {
      if (i % lanes_ == 0) tasks_.push_back({solver, {}});
      tasks_.back().members.emplace_back(members[i]).data = std::move(common.data[i]);
    }
    return solver != nullptr;
  }

  static void run(const Task& task, const double* inputs, double* results) {
    std::array<Job, simd::maxLanes> jobs;
    const std::size_t count = task.members.size();
    for (std::size_t i = 0; i < count; ++i) {
      const Member& one = task.members[i];
      jobs[i] = {one.solver, inputs + one.inputs, one.data, one.solver->rowsIn(results + one.results),
                 Ending::Unclear};
    }
    if (task.solver != nullptr) task.solver->solve(std::span(jobs).first(count));
    for (std::size_t i = 0; i < count; ++i) {
      const Member& one = task.members[i];
      if (jobs[i].ending == Ending::Unclear) {
        one.solver->forward(jobs[i].inputs, results + one.results);
      } else {
        one.solver->finish(results + one.results, jobs[i].ending == Ending::Solved);
      }
    }
  }

  std::size_t lanes_ = RowLayout::abreast(0).lanes;
  std::vector<Task> tasks_;
  mutable std::atomic<double> seconds_ =
      leastSharedSeconds;  ///< Roughly what the last run took on one thread.
};

const SolverOp& SolverFamily::join(std::span<const SolverOp* const> members) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<SolverOp>& batch = batches_[{members.begin(), members.end()}];
  if (!batch) batch = std::make_unique<Batch>(members, *this);
  return *batch;
}

const LaneSolver* SolverFamily::inLanes(const Solver& example, const Callback& common) {
  for (const Compiled& known : compiled_) {
    if (known.example->isLike(example) && areAlike(known.example->callback(), example.callback(), false) &&
        std::ranges::equal(known.patterns, common.patterns, haveEqualCells))
      return known.solver.get();
  }
  std::unique_ptr<LaneSolver> solver = example.inLanes(common);
  return compiled_.emplace_back(Compiled{&example, common.patterns, std::move(solver)}).solver.get();
}

}  // namespace credence::stanlib
