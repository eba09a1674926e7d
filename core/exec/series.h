#pragma once

// Finds out whether the passes of a procedure's loop are independent, so that each can have a lane.

#include <set>

#include "core/exec/dependence.h"

namespace credence::exec {

struct Series {
  static constexpr std::size_t fewest = 3;

  /// How the passes use an array that is handed back.
  enum class Use : std::uint8_t {
    Disjoint,     ///< No element belongs to two of them.
    Private,      ///< Each writes what it reads.
    Accumulated,  ///< They only add to it.
    Known,        ///< Data decide what it holds at the start of each.
  };

  struct State {
    Use use = Use::Disjoint;
    std::vector<std::uint32_t> lastWriters{};  ///< By element, for the first two uses. 0 if there is none.
    std::vector<double> starts{};              ///< By pass and element, if it is known.
  };

  std::string_view obstacle{};  ///< If there is one, nothing else is set.
  const ir::Procedure::Statement* loop = nullptr;
  double first = 0;  ///< Of its counter.
  std::size_t count = 0;
  std::vector<State> states{};  ///< By array.
};

/// Follows a run of the part that data decide.
class AccessWatcher {
public:
  using ArrayId = ir::Procedure::ArrayId;

  enum class Access : std::uint8_t { Load, Store, PossibleStore };

  explicit AccessWatcher(Series& series) : series_(series), elements_(series.states.size()) {}

  void watch(ArrayId array, std::size_t size);
  [[nodiscard]] bool watches(ArrayId array) const { return !elements_[array].empty(); }
  [[nodiscard]] Series& series() const { return series_; }
  /// Whether a pass has seen, or may have, what another one wrote.
  [[nodiscard]] bool carries(ArrayId array) const { return carrying_.contains(array); }

  /// False if there is no need to go on.
  bool startPass();
  /// NaN stands for any element.
  void note(ArrayId array, Access access, double element);

private:
  /// Passes, counted from 1.
  struct Element {
    std::uint32_t writer = 0;
    std::uint32_t certainWriter = 0;
    std::uint32_t firstReader = 0;  ///< Of what it has not surely written itself.
  };

  void note(ArrayId array, Access access, std::size_t index);

  Series& series_;
  std::vector<std::vector<Element>> elements_;
  std::set<ArrayId> carrying_;
  std::uint32_t pass_ = 0;
};

/// The nodes on data that must keep the bits which the data part gave them: it has passed the checks, and
/// found out what runs, by those.
std::vector<bool> exactNodes(const ir::Procedure& procedure, const Dependence& varying);

/// `passes` are the data part's counts. `run` runs that part again for a watcher.
Series findSeries(const ir::Procedure& procedure, const Dependence& varying, std::span<const double> passes,
                  const std::function<void(AccessWatcher&)>& run);

}  // namespace credence::exec
