#pragma once

// How results reach the disk. Whoever ran a trial renames its record into inbox/, which is safe from any
// machine and needs no scheduler. The scheduler alone appends it to results.jsonl, and then removes it.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <stop_token>
#include <vector>

#include "core/base/platform/file.h"
#include "core/sweep/trials/trial.h"

namespace credence::sweep {

void deliver(const std::filesystem::path& folder, const Trial& trial);

/// The records that wait in the inbox. Read them before the journal, so that none is missed on its way.
std::vector<Trial> readInbox(const std::filesystem::path& folder, const Spec& spec);

/// Whether a record from the inbox counts over one with the status `recorded`. A job that was given up as
/// lost may yet deliver.
bool supersedes(TrialStatus delivered, TrialStatus recorded);

struct JournalPosition {
  std::uint64_t offset = 0;  ///< Past the last whole line.
  std::uint64_t damagedLines = 0;
};

/// A warning about the damaged lines.
std::string describeDamage(const JournalPosition& position);

/// Passes on each record after `position`, and advances it. The last for a trial counts.
void readJournal(const std::filesystem::path& folder, const Spec& spec, JournalPosition& position,
                 const std::function<void(const Trial&)>& take, const std::stop_token& stop = {});

/// The scheduler's knowledge of which trials are settled. Its memory grows only with the failures.
class Ledger {
public:
  /// For the holder of the folder's lock. Takes in the journal and the inbox. `observe` gets each record, old
  /// or new.
  Ledger(std::filesystem::path folder, const Spec& spec, std::function<void(const Trial&)> observe = {});

  void collectAll();
  void collect(std::uint64_t index);
  /// Unless the trial is settled already.
  void recordFailure(std::uint64_t index, std::string reason);
  /// Its earlier records stay in the journal.
  void reopen(std::uint64_t index) { append(plannedTrial(spec_, index)); }
  void reopenFailures();

  [[nodiscard]] bool isSettled(std::uint64_t index) const { return nextOpen(index) != index; }
  /// The first trial from `index` on that is not settled; the spec's count if there is none.
  [[nodiscard]] std::uint64_t nextOpen(std::uint64_t index) const;
  [[nodiscard]] std::uint64_t done() const { return settledCount_ - failed_.size(); }
  [[nodiscard]] std::uint64_t failed() const { return failed_.size(); }

private:
  void append(const Trial& trial);
  void note(const Trial& trial);

  std::filesystem::path folder_;
  const Spec& spec_;
  std::function<void(const Trial&)> observe_;
  platform::File journal_;
  std::uint64_t size_ = 0;
  std::map<std::uint64_t, std::uint64_t> settled_;  ///< From the start of each unbroken run to its end.
  std::uint64_t settledCount_ = 0;
  std::set<std::uint64_t> failed_;
};

}  // namespace credence::sweep
