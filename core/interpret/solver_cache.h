#pragma once

#include <functional>
#include <unordered_map>

#include "core/stanlib/solvers/family.h"

namespace credence::interpret {

/// The solvers that a program's higher-order calls have made. It keeps alive those that graphs refer to, and
/// spares the rest from tracing their functions again for each draw. Threads share it.
class SolverCache {
public:
  /// What a solver was made for: a call, and the values that it has built in.
  struct Key {
    const void* call = nullptr;
    std::vector<ir::Value> values;
  };

  std::shared_ptr<const stanlib::Solver> find(Key key, bool isForGraph,
                                              const std::function<std::unique_ptr<stanlib::Solver>()>& make);
  /// Does the work unless it has succeeded for this key.
  void once(Key key, const std::function<void()>& work);
  stanlib::SolverFamily& familyOf(const void* call);
  /// Keeps alive another op that a graph refers to.
  void keep(std::shared_ptr<const ops::Op> op);

private:
  struct Entry {
    Key key;
    std::shared_ptr<const stanlib::Solver> solver;
  };
  using Entries = std::unordered_multimap<std::uint64_t, Entry>;

  static const Entry* lookUp(const Entries& entries, std::uint64_t hash, const Key& key);

  std::mutex mutex_;
  std::unordered_map<const void*, stanlib::SolverFamily> families_;
  Entries done_;
  Entries forGraphs_;
  Entries forNumbers_;
  std::vector<std::shared_ptr<const ops::Op>> kept_;
};

}  // namespace credence::interpret
