#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/run/binding/slot.h"

namespace credence::run {
namespace {

using array::Column;
using Columns = std::vector<const Column*>;

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// One table, with the variables that it gives along some axis.
struct Side {
  std::vector<Slot*> slots;
  bool isFirst = false;
  std::optional<std::vector<std::string>> key{};  ///< As the bindings give it.
  const array::Table& table = *slots.front()->table;
  const DataFile& file = *slots.front()->match.file;

  [[nodiscard]] bool uses(const Column& column) const {
    return std::ranges::any_of(
        slots, [&](const Slot* slot) { return std::ranges::count(slot->columns, &column) > 0; });
  }
};

std::vector<std::string> namesOf(const Columns& key) {
  std::vector<std::string> names;
  for (const Column* column : key) names.push_back(column->name);
  return names;
}

std::string describe(const Columns& key) {
  return printable(fmt::to_string(fmt::join(namesOf(key), " and ")));
}

/// Empty if a cell is missing.
std::string keyAt(const Columns& key, std::size_t row) {
  std::string text;
  for (const Column* column : key) {
    if (column->isAbsent(row)) return {};
    text += (text.empty() ? "" : "\t") + column->text(row);
  }
  return text;
}

bool isBlank(const Column& column) {
  for (std::size_t row = 0; row < column.numbers.size(); ++row) {
    if (!column.isAbsent(row)) return false;
  }
  return true;
}

/// The column's cells, if they are text or whole numbers; with `mustDiffer`, only if none is repeated.
std::set<std::string> possibleKeys(const Column& column, bool mustDiffer) {
  std::set<std::string> keys;
  if (!column.firstText() && !std::ranges::all_of(column.numbers, isExactInteger)) return keys;
  for (std::size_t row = 0; row < column.numbers.size(); ++row) {
    if (!keys.insert(column.text(row)).second && mustDiffer) return {};
  }
  return keys;
}

bool areUnique(const Columns& key) {
  std::set<std::string> seen;
  for (std::size_t row = 0; row < key.front()->numbers.size(); ++row) seen.insert(keyAt(key, row));
  return seen.size() == key.front()->numbers.size();
}

/// The row of `other` that belongs to each row of `main`.
class Pairing {
public:
  Pairing(const Side& main, const Side& other, const Bindings& bindings) : main_(main), other_(other) {
    const auto& mine = main.key;
    const auto& theirs = other.key;
    const bool isChosen = mine || theirs;
    if (isChosen) {
      right_ = columnsCalled(other.table, theirs ? *theirs : *mine);
      left_ = columnsCalled(main.table, mine && mine->size() == right_.size() ? *mine : namesOf(right_));
    } else {
      findSharedColumns();
    }
    if (!areInStep(left_, right_)) {
      lookUp(isChosen, bindings.dropIncompleteRows);
      return;
    }
    if (!isChosen) askAboutTwins();
    partners.resize(main.table.rowCount());
    std::iota(partners.begin(), partners.end(), 0U);
  }

  RowList partners;
  std::string key;            ///< Empty if the rows go by position.
  std::size_t unmatched = 0;  ///< The rows of either table that have no partner.

private:
  static Columns columnsCalled(const array::Table& table, const std::vector<std::string>& names) {
    Columns columns;
    for (const std::string& name : names) {
      const auto found = std::ranges::find(table.columns, looseName(name),
                                           [](const Column& column) { return looseName(column.name); });
      if (found == table.columns.end())
        throw Error(
            fmt::format("the key is \"{}\", but {} has no such column", printable(name), table.origin));
      columns.push_back(&*found);
    }
    return columns;
  }

  void findSharedColumns() {
    for (const Column& mine : main_.table.columns) {
      for (const Column& theirs : other_.table.columns) {
        if (isUnnamed(main_.table, mine) || looseName(mine.name) != looseName(theirs.name) || isBlank(mine) ||
            isBlank(theirs))
          continue;
        left_.push_back(&mine);
        right_.push_back(&theirs);
      }
    }
  }

  static bool isUnnamed(const array::Table& table, const Column& column) {
    return !table.hasHeader || (&column == table.columns.data() && column.name == "V1");
  }

  [[nodiscard]] bool areEquallyLong() const { return main_.table.rowCount() == other_.table.rowCount(); }

  [[nodiscard]] bool areInStep(const Columns& left, const Columns& right) const {
    for (std::size_t i = 0; areEquallyLong() && i < left.size(); ++i) {
      const Columns mine{left[i]};
      const Columns theirs{right[i]};
      for (std::size_t row = 0; row < main_.table.rowCount(); ++row) {
        if (keyAt(mine, row) != keyAt(theirs, row)) return false;
      }
    }
    return areEquallyLong();
  }

  [[nodiscard]] Answer joinBy(const Columns& left, const Columns& right) const {
    Bindings change{.files = {other_.file.joinedBy(namesOf(right))}};
    if (looseName(describe(left)) != looseName(describe(right)))
      change.files.push_back(main_.file.joinedBy(namesOf(left)));
    return {left.empty() ? "Pair the rows by position" : "Join by " + describe(right), change};
  }

  [[noreturn]] void ask(const std::string& cause, std::vector<Answer> answers) const {
    for (std::size_t i = 0; left_.size() > 1 && i < left_.size(); ++i)
      answers.push_back(joinBy({left_[i]}, {right_[i]}));
    if (areEquallyLong()) answers.push_back(joinBy({}, {}));
    throw Unclear(fmt::format("the rows of {} and {} must pair up, for {} and {}, but {}", main_.table.origin,
                              other_.table.origin, main_.slots.front()->declared.name,
                              other_.slots.front()->declared.name, cause),
                  {std::move(answers)});
  }

  /// Columns under different names, or none, that hold the same labels in another order may be a key.
  void askAboutTwins() const {
    for (const Column& theirs : other_.table.columns) {
      if (std::ranges::count(right_, &theirs) > 0 || (other_.uses(theirs) && !theirs.firstText())) continue;
      const std::set<std::string> labels = possibleKeys(theirs, true);
      if (labels.empty()) continue;
      for (const Column& mine : main_.table.columns) {
        if ((main_.uses(mine) && other_.uses(theirs)) || std::ranges::count(left_, &mine) > 0 ||
            possibleKeys(mine, false) != labels || areInStep({&mine}, {&theirs}))
          continue;
        ask(fmt::format("their columns {} and {} hold the same labels in another order", describe({&mine}),
                        describe({&theirs})),
            {joinBy({&mine}, {&theirs})});
      }
    }
  }

  void lookUp(bool isChosen, bool mayDrop) {
    if (left_.empty()) {
      if (!isChosen) askAboutTwins();
      ask(fmt::format("they have {} and {} rows, and no key", main_.table.rowCount(),
                      other_.table.rowCount()),
          {});
    }
    key = describe(right_);
    std::unordered_map<std::string, std::uint32_t> rows;
    for (std::uint32_t row = 0; row < other_.table.rowCount(); ++row) {
      const auto [known, isNew] = rows.emplace(keyAt(right_, row), row);
      if (isNew || known->first.empty()) continue;
      Answer repeat = joinBy(left_, right_);
      repeat.caption += ", repeating rows";
      ask(fmt::format("rows {} and {} of the second have the same {}", other_.table.rowNumbers[known->second],
                      other_.table.rowNumbers[row], key),
          isChosen || !areUnique(left_) ? std::vector<Answer>() : std::vector{repeat});
    }
    rows.erase("");
    std::string example;
    const auto note = [&](const Side& side, const Columns& columns, std::size_t row) {
      if (unmatched++ > 0) return;
      std::string cells = keyAt(columns, row);
      std::ranges::replace(cells, '\t', ' ');
      example = fmt::format("row {} of {}, whose {} is \"{}\", has no partner", side.table.rowNumbers[row],
                            side.table.origin, key, printable(cells));
    };
    std::vector<std::uint32_t> uses(other_.table.rowCount());
    for (std::size_t row = 0; row < main_.table.rowCount(); ++row) {
      const auto found = rows.find(keyAt(left_, row));
      partners.push_back(found == rows.end() ? none : found->second);
      if (found == rows.end())
        note(main_, left_, row);
      else
        ++uses[found->second];
    }
    // A table that is looked up again and again may list more than is needed.
    const bool needsAll =
        other_.isFirst || std::ranges::none_of(uses, [](std::uint32_t count) { return count > 1; });
    for (std::size_t row = 0; needsAll && row < uses.size(); ++row) {
      if (uses[row] == 0) note(other_, right_, row);
    }
    const bool hasPairs = std::ranges::any_of(uses, [](std::uint32_t count) { return count > 0; });
    if (unmatched == 0 || (mayDrop && hasPairs && (isChosen || left_.size() == 1))) return;
    Answer drop = joinBy(left_, right_);
    drop.caption += " and drop incomplete rows";
    drop.change.dropIncompleteRows = true;
    ask(unmatched > 1 ? fmt::format("{}, and nor do {} more", example, unmatched - 1) : example,
        hasPairs ? std::vector{drop} : std::vector<Answer>());
  }

  const Side& main_;
  const Side& other_;
  Columns left_;
  Columns right_;
};

/// The rows come in the order of `main`.
void joinTo(const Side& main, std::span<const Side> sides, const Bindings& bindings, BoundData& result) {
  std::vector<std::pair<const Side*, Pairing>> pairings;
  for (const Side& other : sides) {
    if (&other != &main) pairings.emplace_back(&other, Pairing(main, other, bindings));
  }
  RowList rows = *main.slots.front()->rows;
  for (const auto& [other, pairing] : pairings) {
    const RowList& complete = *other->slots.front()->rows;
    const RowList& partners = pairing.partners;
    std::erase_if(rows,
                  [&](std::uint32_t row) { return !std::ranges::binary_search(complete, partners[row]); });
    result.incompleteRows += pairing.unmatched;
    if (pairing.unmatched == 0) continue;
    result.warnings.push_back(fmt::format(
        "{} and {}: {} dropped for having no partner by {}.", main.table.origin, other->table.origin,
        pairing.unmatched == 1 ? "1 row was" : fmt::format("{} rows were", pairing.unmatched), pairing.key));
  }
  for (const auto& [other, pairing] : pairings) {
    const auto partners = std::make_shared<RowList>();
    for (const std::uint32_t row : rows) partners->push_back(pairing.partners[row]);
    for (Slot* slot : other->slots) {
      slot->rows = partners;
      if (!pairing.key.empty()) slot->source += ", matched by " + pairing.key;
    }
  }
  const auto kept = std::make_shared<RowList>(std::move(rows));
  for (Slot* slot : main.slots) slot->rows = kept;
}

/// The first table leads, unless another repeats its keys and the bindings say that this is no slip.
void join(std::span<const Side> sides, const Bindings& bindings, BoundData& result) {
  std::exception_ptr first;
  for (const Side& main : sides) {
    try {
      if (main.isFirst || main.key || sides.front().key) return joinTo(main, sides, bindings, result);
    } catch (const Error&) {
      if (!first) first = std::current_exception();
    }
  }
  for (const Side& side : sides.subspan(1)) {
    for (Slot* slot : side.slots) slot->attempt([&first] { std::rethrow_exception(first); });
  }
}

}  // namespace

void joinTables(std::span<Slot* const> slots, const Bindings& bindings, BoundData& result) {
  std::vector<Side> sides;
  for (Slot* slot : slots) {
    const auto side =
        std::ranges::find(sides, slot->table.get(), [](const Side& each) { return &each.table; });
    if (side != sides.end()) {
      side->slots.push_back(slot);
      continue;
    }
    sides.push_back({{slot}, sides.empty(), slot->match.file->keyIn(bindings)});
  }
  if (sides.size() > 1) join(sides, bindings, result);
}

}  // namespace credence::run
