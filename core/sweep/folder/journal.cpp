#include "core/sweep/folder/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/sweep/folder/sweep_info.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;
using platform::File;

fs::path inboxFile(const fs::path& folder, std::uint64_t index) {
  return folder / files::inbox / fmt::format("{}.json", index);
}

std::vector<std::uint64_t> listInbox(const fs::path& folder) {
  std::vector<std::uint64_t> trials;
  if (!isFolder(folder / files::inbox)) return trials;
  for (const fs::path& file : listFolder(folder / files::inbox)) {
    const std::int64_t index = parseInteger(file.stem().string()).value_or(-1);
    if (index >= 0) trials.push_back(static_cast<std::uint64_t>(index));
  }
  std::ranges::sort(trials);
  return trials;
}

/// Empty if it is not there, or no longer.
std::optional<std::string> readDelivered(const fs::path& folder, std::uint64_t index) {
  const fs::path file = inboxFile(folder, index);
  try {
    return readBytes(file);
  } catch (const Error&) {
    if (isFile(file)) return readBytes(file);
    return std::nullopt;
  }
}

}  // namespace

void deliver(const fs::path& folder, const Trial& trial) {
  replaceFile(inboxFile(folder, trial.index), formatTrial(trial) + "\n");
}

std::vector<Trial> readInbox(const fs::path& folder, const Spec& spec) {
  std::vector<Trial> trials;
  for (const std::uint64_t index : listInbox(folder)) {
    const std::optional<std::string> text = readDelivered(folder, index);
    if (std::optional<Trial> trial = text ? parseTrial(*text, spec) : std::nullopt) {
      trials.push_back(std::move(*trial));
    }
  }
  return trials;
}

bool supersedes(TrialStatus delivered, TrialStatus recorded) {
  return !isSettled(recorded) ||
         (recorded == TrialStatus::Failed && isSettled(delivered) && delivered != TrialStatus::Failed);
}

std::string describeDamage(const JournalPosition& position) {
  return fmt::format(
      "Damaged lines in {} were skipped: {}. Resuming runs any trial that has no other record.",
      files::results, position.damagedLines);
}

void readJournal(const fs::path& folder, const Spec& spec, JournalPosition& position,
                 const std::function<void(const Trial&)>& take, const std::stop_token& stop) {
  constexpr std::uint64_t blockSize = 1 << 20;
  const File file(folder / files::results, File::Mode::Read);
  const std::uint64_t size = file.size();
  std::string text;
  while (position.offset + text.size() < size) {
    if (stop.stop_requested()) throw Cancelled();
    const std::size_t kept = text.size();
    text.resize(std::min(kept + blockSize, size - position.offset));
    file.readAt(position.offset + kept, std::as_writable_bytes(std::span(text).subspan(kept)));
    std::size_t start = 0;
    for (std::size_t end = text.find('\n', kept); end != std::string::npos; end = text.find('\n', start)) {
      const std::string_view line = std::string_view(text).substr(start, end - start);
      if (std::optional<Trial> trial = parseTrial(line, spec)) {
        take(*trial);
      } else if (line.find_first_not_of(" \r") != std::string_view::npos) {
        ++position.damagedLines;
      }
      position.offset += line.size() + 1;
      start = end + 1;
    }
    text.erase(0, start);
  }
}

Ledger::Ledger(fs::path folder, const Spec& spec, std::function<void(const Trial&)> observe)
    : folder_(std::move(folder)),
      spec_(spec),
      observe_(std::move(observe)),
      journal_(folder_ / files::results, File::Mode::Update) {
  JournalPosition position;
  readJournal(folder_, spec_, position, [this](const Trial& trial) { note(trial); });
  size_ = position.offset;
  // The record of a line that was cut short is still in the inbox.
  if (size_ != journal_.size()) fs::resize_file(folder_ / files::results, size_);
  createFolder(folder_ / files::inbox);
  collectAll();
}

void Ledger::collectAll() {
  for (const std::uint64_t index : listInbox(folder_)) collect(index);
}

void Ledger::collect(std::uint64_t index) {
  const std::optional<std::string> text = readDelivered(folder_, index);
  if (!text) return;
  if (const std::optional<Trial> trial = parseTrial(*text, spec_)) {
    TrialStatus recorded = isSettled(trial->index) ? TrialStatus::Done : TrialStatus::Pending;
    if (failed_.contains(trial->index)) recorded = TrialStatus::Failed;
    if (supersedes(trial->status, recorded)) append(*trial);
  }
  fs::remove(inboxFile(folder_, index));
}

void Ledger::recordFailure(std::uint64_t index, std::string reason) {
  if (!isSettled(index)) append(failedTrial(spec_, index, std::move(reason)));
}

void Ledger::reopenFailures() {
  while (!failed_.empty()) reopen(*failed_.begin());
}

std::uint64_t Ledger::nextOpen(std::uint64_t index) const {
  const auto after = settled_.upper_bound(index);
  return after == settled_.begin() ? index : std::max(index, std::prev(after)->second);
}

void Ledger::append(const Trial& trial) {
  const std::string line = formatTrial(trial) + "\n";
  journal_.writeAt(size_, std::as_bytes(std::span(line)));
  size_ += line.size();
  note(trial);
}

void Ledger::note(const Trial& trial) {
  const std::uint64_t index = trial.index;
  const TrialStatus status = trial.status;
  if (observe_) observe_(trial);
  failed_.erase(index);
  if (status == TrialStatus::Failed) failed_.insert(index);
  if (isSettled(index) == sweep::isSettled(status)) return;
  auto after = settled_.upper_bound(index);
  if (!sweep::isSettled(status)) {
    const auto run = std::prev(after);
    if (index + 1 < run->second) settled_[index + 1] = run->second;
    run->second = index;
    if (run->first == index) settled_.erase(run);
    --settledCount_;
    return;
  }
  std::uint64_t end = index + 1;
  if (after != settled_.end() && after->first == end) {
    end = after->second;
    after = settled_.erase(after);
  }
  const bool continues = after != settled_.begin() && std::prev(after)->second == index;
  settled_[continues ? std::prev(after)->first : index] = end;
  ++settledCount_;
}

}  // namespace credence::sweep
