#include "core/interpret/solver_cache.h"

#include "core/base/hash.h"

namespace credence::interpret {
namespace {

/// Past this many, the solvers that no graph refers to are dropped.
constexpr std::size_t maxForNumbers = 4096;

std::uint64_t hashOf(const SolverCache::Key& key) {
  std::uint64_t hash = std::hash<const void*>()(key.call);
  for (const ir::Value& value : key.values) {
    for (const ir::Cell cell : value.cells()) hash = mix(hash, cell.bits());
  }
  return hash;
}

bool areEqual(const ir::Value& a, const ir::Value& b) {
  return a.shape() == b.shape() && std::ranges::equal(a.cells(), b.cells());
}

}  // namespace

std::shared_ptr<const stanlib::Solver> SolverCache::find(
    Key key, bool isForGraph, const std::function<std::unique_ptr<stanlib::Solver>()>& make) {
  const std::uint64_t hash = hashOf(key);
  const std::scoped_lock lock(mutex_);
  Entries& entries = isForGraph ? forGraphs_ : forNumbers_;
  const auto [first, last] = entries.equal_range(hash);
  for (auto known = first; known != last; ++known) {
    const Key& other = known->second.key;
    if (other.call == key.call && std::ranges::equal(other.values, key.values, areEqual))
      return known->second.solver;
  }
  if (forNumbers_.size() >= maxForNumbers) forNumbers_.clear();
  return entries.emplace(hash, Entry{std::move(key), make()})->second.solver;
}

void SolverCache::keep(std::shared_ptr<const ops::Op> op) {
  const std::scoped_lock lock(mutex_);
  kept_.push_back(std::move(op));
}

}  // namespace credence::interpret
