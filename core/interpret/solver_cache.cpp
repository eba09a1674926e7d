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

}  // namespace

const SolverCache::Entry* SolverCache::lookUp(const Entries& entries, std::uint64_t hash, const Key& key) {
  for (auto [known, end] = entries.equal_range(hash); known != end; ++known) {
    const Key& other = known->second.key;
    if (other.call == key.call && std::ranges::equal(other.values, key.values, stanlib::haveEqualCells))
      return &known->second;
  }
  return nullptr;
}

std::shared_ptr<const stanlib::Solver> SolverCache::find(
    Key key, bool isForGraph, const std::function<std::unique_ptr<stanlib::Solver>()>& make) {
  const std::uint64_t hash = hashOf(key);
  const std::scoped_lock lock(mutex_);
  Entries& entries = isForGraph ? forGraphs_ : forNumbers_;
  if (const Entry* known = lookUp(entries, hash, key)) return known->solver;
  if (forNumbers_.size() >= maxForNumbers) forNumbers_.clear();
  return entries.emplace(hash, Entry{std::move(key), make()})->second.solver;
}

void SolverCache::once(Key key, const std::function<void()>& work) {
  const std::uint64_t hash = hashOf(key);
  std::unique_lock lock(mutex_);
  if (lookUp(done_, hash, key) != nullptr) return;
  lock.unlock();  // The work may call solvers.
  work();
  lock.lock();
  done_.emplace(hash, Entry{std::move(key), nullptr});
}

stanlib::SolverFamily& SolverCache::familyOf(const void* call) {
  const std::scoped_lock lock(mutex_);
  return families_[call];
}

void SolverCache::keep(std::shared_ptr<const ops::Op> op) {
  const std::scoped_lock lock(mutex_);
  kept_.push_back(std::move(op));
}

}  // namespace credence::interpret
