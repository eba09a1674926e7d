#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/run/binding/labeller.h"

namespace credence::run {
namespace {

using array::Column;
using array::Table;

std::string fileNameOf(const DataFile& file) {
  const std::string name = withoutSlash(file.path).filename().string();
  return file.csv.sheet.empty() ? name : fmt::format("{} ({})", name, printable(file.csv.sheet));
}

/// A cell as an index names it: by its spelling if that holds labels, and else by its number.
std::string nameAt(const Column& column, std::size_t row, const Slot& index) {
  return index.levels || !column.isNumber(row) ? column.text(row) : formatExact(column.numbers[row]);
}

/// Marks the rows in which the column has no value. False if there are none.
bool markGaps(const Column& column, std::vector<bool>& isIncomplete) {
  const auto isText = [](const array::Spelling& each) { return each.kind == array::CellKind::Text; };
  if (column.firstText() && std::ranges::all_of(column.spellings, isText)) return false;
  bool hasGaps = false;
  for (std::size_t row = 0; row < column.numbers.size(); ++row) {
    if (std::isnan(column.numbers[row]) && column.isAbsent(row)) isIncomplete[row] = hasGaps = true;
  }
  return hasGaps;
}

std::shared_ptr<RowList> everyRow(const Table& table) {
  auto rows = std::make_shared<RowList>(table.rowCount());
  std::iota(rows->begin(), rows->end(), 0U);
  return rows;
}

/// The row of `column` for each label, if it has each exactly once.
std::optional<RowList> lookUp(const Column& column, const RowList& rows, const Slot& grouping,
                              const std::vector<std::string>& labels) {
  Levels levels(labels);
  RowList found(labels.size());
  std::vector<int> counts(labels.size());
  for (const std::uint32_t row : rows) {
    const std::uint32_t index = levels.indexOf(nameAt(column, row, grouping));
    if (index == 0) continue;
    if (++counts[index - 1] > 1) return std::nullopt;
    found[index - 1] = row;
  }
  return std::ranges::count(counts, 0) == 0 ? std::optional(found) : std::nullopt;
}

/// R numbers a factor's levels alphabetically unless it is told otherwise, and its codes are never amounts.
void checkFactor(const DataVariable& variable, const DataFile& file, const std::string& name) {
  const auto factor = file.factors.find(name);
  if (factor == file.factors.end()) return;
  if (variable.isInt && !variable.axes.empty() &&
      variable.use <= (factor->second ? Use::Order : Use::Categories))
    return;
  const bool needsOrder = variable.isInt && variable.use == Use::Order;
  throw Error(fmt::format(
      "{0}: {1} is a factor, but {2} needs {3}. In R, save {4}, or as.integer({1}) for its codes",
      file.origin, printable(name), variable.name, needsOrder ? "an order" : "numbers",
      fmt::format(fmt::runtime(needsOrder ? "ordered({}, levels = ...)" : "as.numeric(as.character({}))"),
                  printable(name))));
}

class SlotReader {
public:
  SlotReader(std::span<Slot> slots, const Bindings& bindings, const std::stop_token& stop, BoundData& result)
      : slots_(slots), bindings_(bindings), stop_(stop), result_(result), labeller_(slots, bindings) {}

  void read() {
    for (Slot& slot : slots_) attempt(slot, &SlotReader::open);
    std::set<const DataFile*> files;
    for (const Slot& slot : slots_) {
      if (slot.table && slot.match.file->table && files.insert(slot.match.file).second)
        rereadTable(*slot.match.file, slots_, bindings_, stop_);
    }
    std::map<std::string, std::vector<Slot*>> byAxis;
    for (Slot& slot : slots_) {
      if (slot.table && !slot.rows) keepRows(*slot.table);
      attempt(slot, &SlotReader::requireRows);
      if (slot.table && slot.problem.empty() && !slot.declared.axes.empty() && groupingOf(slot) == nullptr)
        byAxis[slot.declared.axes.front().key].push_back(&slot);
    }
    for (const auto& [key, along] : byAxis) joinTables(along, bindings_, result_);
    for (Slot& slot : slots_) slot.attempt([&] { labeller_.findCodes(slot); });
    for (Slot& slot : slots_) attempt(slot, &SlotReader::tabulateCodes);
    // A variable with a value for each group comes after those that define the groups.
    std::vector<Slot*> waiting;
    for (Slot& slot : slots_) waiting.push_back(&slot);
    while (!waiting.empty()) {
      auto next = std::ranges::find_if(waiting, [&](const Slot* slot) {
        return std::ranges::none_of(waiting, [slot](const Slot* other) { return groups(*other, *slot); });
      });
      if (next == waiting.end()) next = waiting.begin();
      attempt(**next, &SlotReader::fill);
      waiting.erase(next);
    }
    for (Slot& slot : slots_) slot.attempt([&] { labeller_.requireOrder(slot); });
    labeller_.report(result_);
  }

private:
  void attempt(Slot& slot, void (SlotReader::*step)(Slot&)) {
    if (stop_.stop_requested()) throw Cancelled();
    slot.attempt([&] { (this->*step)(slot); });
  }

  /// Whether `index` says, for each of its rows, which of the things that `slot` counts the row belongs to.
  static bool groups(const Slot& index, const Slot& slot) {
    if (slot.declared.axes.empty() || index.declared.axes.empty()) return false;
    const std::string& key = slot.declared.axes.front().key;
    return index.declared.pointsInto(key) && index.declared.axes.front().key != key;
  }

  /// Reads a plain value, or finds a table's columns.
  void open(Slot& slot) {
    const DataFile* file = slot.match.file;
    if (!slot.choice.value.empty()) {
      slot.source = "typed";
      slot.value = formats::parseStanValue(slot.choice.value, slot.declared.name, "the value that was set");
    }
    if (file == nullptr) return;
    std::vector<std::string> names(slot.choice.intercept ? 1 : 0, "1");
    for (const std::size_t entry : slot.match.entries) names.push_back(printable(file->names[entry], 30));
    const bool isNamed =
        !names.back().empty() && (file->values.empty() || names.back() != slot.declared.name);
    slot.source = (isNamed ? fmt::format("{} in ", fmt::join(names, ", ")) : "") + fileNameOf(*file);

    if (file->table) {
      slot.table = {std::shared_ptr<void>(), &*file->table};
      for (const std::size_t entry : slot.match.entries) slot.columns.push_back(&slot.table->columns[entry]);
    } else if (auto texts = file->readText(slot.match.entries.front())) {
      slot.table = std::make_shared<Table>(std::move(*texts));
      slot.columns = {&slot.table->columns.front()};
    } else {
      slot.value = file->read(slot.match.entries.front());
      if (!slot.value->problem.empty()) throw Error(slot.value->problem);
      checkFactor(slot.declared, *file, file->names[slot.match.entries.front()]);
    }
    if (!slot.choice.intercept) return;
    if (!slot.table || slot.declared.isInt || slot.declared.axes.size() != 2) {
      throw Error(fmt::format("{} cannot have an intercept: only a matrix made from columns can",
                              slot.declared.name));
    }
    slot.columns.insert(slot.columns.begin(), nullptr);
  }

  void keepRows(const Table& table) {
    std::vector<bool> isIncomplete(table.rowCount());
    std::vector<std::string> names;
    std::set<const Column*> seen{nullptr};
    for (const Slot& slot : slots_) {
      if (slot.table.get() != &table || slot.declared.axes.empty()) continue;
      for (const Column* column : slot.columns) {
        if (seen.insert(column).second && markGaps(*column, isIncomplete))
          names.push_back(printable(column->name));
      }
    }
    auto rows = std::make_shared<RowList>();
    rows->reserve(table.rowCount());
    for (std::uint32_t row = 0; row < table.rowCount(); ++row) {
      if (isIncomplete[row]) ++result_.incompleteRows;
      if (!isIncomplete[row] || !bindings_.dropIncompleteRows) rows->push_back(row);
    }
    result_.warnings.insert(result_.warnings.end(), table.notes.begin(), table.notes.end());
    if (const std::size_t dropped = table.rowCount() - rows->size(); dropped > 0) {
      result_.warnings.push_back(fmt::format("{}: {} of {} rows {} dropped for a missing value in {}.",
                                             table.origin, dropped, table.rowCount(),
                                             dropped == 1 ? "was" : "were", fmt::join(names, ", ")));
    }
    for (Slot& slot : slots_) {
      if (slot.table.get() == &table) slot.rows = rows;
    }
  }

  void requireRows(Slot& slot) {
    if (!slot.table) return;
    const Table& table = *slot.table;
    if (table.rowCount() == 0) throw Error(fmt::format("{} has a header but no rows", table.origin));
    if (table.doubt.empty()) return;
    const auto with = [&slot](formats::SummaryRows choice) {
      return Bindings{
          .files = {{slot.match.file->path, {.summaryRows = choice, .sheet = slot.match.file->csv.sheet}}}};
    };
    throw Unclear(table.doubt, {{{"Leave them out", with(formats::SummaryRows::LeaveOut)},
                                 {"Keep them as observations", with(formats::SummaryRows::Keep)}}});
  }

  /// Codes from an array become a table of their own, to be labelled like any column.
  void tabulateCodes(Slot& slot) {
    if (!slot.value || (!slot.holdsCodes && !slot.choice.indices)) return;
    const array::DataArray codes = *std::exchange(slot.value, std::nullopt);
    if (codes.shape.empty() || codes.shape.size() > 2) {
      throw Error(fmt::format(
          "{} cannot be made from labels, because it has {} axes; give its sizes and number it from 1",
          slot.declared.name, codes.shape.size()));
    }
    const auto table = std::make_shared<Table>(Table{.origin = codes.origin, .hasHeader = false});
    table->columns.resize(codes.shape.size() == 2 ? codes.shape[1] : 1, {slot.declared.name});
    for (std::size_t i = 0; i < codes.values.size(); ++i)
      table->columns[i % table->columns.size()].numbers.push_back(codes.values[i]);
    table->rowNumbers.resize(codes.shape[0]);
    std::iota(table->rowNumbers.begin(), table->rowNumbers.end(), 1U);
    for (const Column& column : table->columns) slot.columns.push_back(&column);
    slot.rows = everyRow(*table);
    slot.table = table;
  }

  void fill(Slot& slot) {
    const DataVariable& declared = slot.declared;
    if (slot.table) {
      readColumns(slot);
    } else if (!slot.value) {
      return;
    } else if (!slot.choice.values.empty()) {
      throw Error(fmt::format("{} cannot take values for texts, because it does not come from a table",
                              declared.name));
    } else if (declared.isPlain && slot.value->values.size() == 1 && slot.value->shape.size() <= 1 &&
               declared.axes.size() <= 1) {
      // R does not tell a number from a vector of one.
      slot.value->shape.assign(declared.axes.size(), 1);
    }
    if (!slot.choice.standardize) return;
    if (declared.isInt)
      throw Error(fmt::format("cannot standardise {}: it is declared as int", declared.name));
    const std::vector<Scaling>& scalings = slot.scalings =
        standardize(*slot.value, slot.choice.intercept ? 1 : 0, declared.name);
    slot.source += ", standardised";
    if (scalings.size() == 1)
      slot.source += fmt::format(" (mean {:.6g}, sd {:.6g})", scalings[0].mean, scalings[0].sd);
  }

  void readColumns(Slot& slot) {
    const DataVariable& declared = slot.declared;
    const Table& table = *slot.table;
    const std::size_t rank = declared.axes.size();
    if (!declared.isPlain || rank > 2 ||
        (rank < 2 && slot.columns.size() > 1 && !(rank == 1 && slot.choice.indices))) {
      throw Error(fmt::format("{} is declared as {}, which cannot be made from {} of {}", declared.name,
                              declared.type, slot.columns.size() == 1 ? "a column" : "several columns",
                              table.origin));
    }
    if (slot.rows->empty()) throw Error(fmt::format("every row of {} has a missing value", table.origin));
    if (rank == 0) return readScalar(slot);
    if (const Slot* index = groupingOf(slot)) chooseGroupRows(slot, *index);

    array::DataArray value{{slot.rows->size()}, {}, table.origin};
    if (rank == 2) value.shape.push_back(slot.columns.size());
    slot.levels = labeller_.levelsOf(slot);
    value.values = slot.levels ? slot.cells().indices(*slot.levels) : numbersOf(slot);
    slot.value = std::move(value);
  }

  static std::vector<double> numbersOf(const Slot& slot) {
    const auto with = [&slot](char mark) {
      return Bindings{
          .files = {{slot.match.file->path, {.decimalMark = mark, .sheet = slot.match.file->csv.sheet}}}};
    };
    for (const Column* column : slot.columns) {
      if (column == nullptr || column->problem.empty()) continue;
      if (column->decimalMark == 0) throw Error(column->problem);
      throw Unclear(column->problem, {{{"A decimal point, as in 1,234.5", with('.')},
                                       {"A decimal comma, as in 1.234,5", with(',')}}});
    }
    return slot.cells().numbers();
  }

  /// A column stands for one number if its cells repeat it or are empty.
  static void readScalar(Slot& slot) {
    const Column& column = *slot.columns.front();
    RowList rows = *everyRow(*slot.table);
    std::erase_if(rows, [&](std::uint32_t row) { return column.isAbsent(row); });
    if (rows.empty()) rows = {0};
    slot.rows = std::make_shared<RowList>(rows);
    const std::vector<double> values = numbersOf(slot);
    const auto other =
        std::ranges::find_if(values, [&values](double value) { return value != values.front(); });
    if (other != values.end()) {
      throw Error(fmt::format("{} holds {}, but {} is a single number and an earlier row holds {}",
                              slot.table->placeOf(rows[other - values.begin()], column), *other,
                              slot.declared.name, values.front()));
    }
    slot.rows = std::make_shared<RowList>(1, rows.front());
    slot.value = {{}, {values.front()}, slot.table->origin};
  }

  /// The column that says which of the slot's rows each of its own belongs to; from the same table if
  /// possible.
  [[nodiscard]] const Slot* groupingOf(const Slot& slot) const {
    const Slot* found = nullptr;
    for (const Slot& index : slots_) {
      if (!index.table || index.declared.axes.size() != 1 || !groups(index, slot)) continue;
      if (found == nullptr || (index.table == slot.table && found->table != slot.table)) found = &index;
    }
    return found;
  }

  /// Puts a value for each group in the groups' order, which need not be that of the table's rows.
  void chooseGroupRows(Slot& slot, const Slot& index) {
    const std::string& grouping = index.declared.name;
    if (!index.value) {
      slot.isKnockOn = true;
      throw Error(index.problem.empty()
                      ? fmt::format("{} and {} each give the other's order", slot.declared.name, grouping)
                      : index.problem);
    }
    if (index.table == slot.table) {
      slot.rows = index.rows;
      slot.rows = std::make_shared<RowList>(slot.cells().oneRowPerGroup(index.value->values, grouping));
      slot.isPerGroup = true;
      slot.source += ", once for each " + grouping;
      return;
    }
    std::vector<std::string> labels = index.levels ? index.levels->labels() : std::vector<std::string>();
    while (!index.levels && labels.size() < slot.rows->size())
      labels.push_back(std::to_string(labels.size() + 1));
    if (slot.match.file == nullptr) return;
    const auto chosen = slot.match.file->keyIn(bindings_);
    const bool isChosen = chosen && chosen->size() <= 1;
    if (isChosen && chosen->empty()) return;
    const std::string key = looseName(isChosen ? chosen->front() : index.columns.front()->name);
    const Column* namesake = nullptr;
    const Column* twin = nullptr;
    for (const Column& column : slot.table->columns) {
      const bool isNamesake = looseName(column.name) == key;
      if (isNamesake) namesake = &column;
      const std::optional<RowList> rows = lookUp(column, *slot.rows, index, labels);
      if (rows && (isNamesake || (!isChosen && index.levels && column.firstText()))) {
        slot.isPerGroup = true;
        slot.rows = std::make_shared<RowList>(*rows);
        slot.source += ", matched by " + printable(column.name);
        return;
      }
      const auto usesIt = [&column](const Slot& any) { return std::ranges::count(any.columns, &column) > 0; };
      if (rows && (index.levels || *rows != *slot.rows) && std::ranges::none_of(slots_, usesIt))
        twin = &column;
    }
    if (namesake != nullptr && (isChosen || index.levels || !namesake->firstText()))
      refuseKey(slot, *namesake, labels, index);
    if (twin != nullptr) askAboutKey(slot, *twin, index);
  }

  /// The groups' numbers under another name may be their key, or just as well a rank.
  [[noreturn]] static void askAboutKey(const Slot& slot, const Column& twin, const Slot& index) {
    const auto with = [&slot](std::vector<std::string> key) {
      return Bindings{.files = {slot.match.file->joinedBy(std::move(key))}};
    };
    throw Unclear(
        fmt::format("{} takes one value for each {}, and column \"{}\" of {} may say which is for which",
                    slot.declared.name, index.declared.name, printable(twin.name), slot.table->origin),
        {{{"Join by " + printable(twin.name), with({twin.name})}, {"Take the rows in order", with({})}}});
  }

  [[noreturn]] static void refuseKey(const Slot& slot, const Column& key,
                                     const std::vector<std::string>& labels, const Slot& index) {
    std::map<std::string, std::size_t> counts;
    for (const std::uint32_t row : *slot.rows) ++counts[nameAt(key, row, index)];
    const std::string& label =
        *std::ranges::find_if(labels, [&](const auto& each) { return counts[each] != 1; });
    throw Error(fmt::format("{} takes one value for each {}, but column \"{}\" of {} has {} rows for \"{}\"",
                            slot.declared.name, index.declared.name, printable(key.name), slot.table->origin,
                            counts[label], printable(label)));
  }

  std::span<Slot> slots_;
  const Bindings& bindings_;
  const std::stop_token& stop_;
  BoundData& result_;
  Labeller labeller_;
};

}  // namespace

void readSlots(std::span<Slot> slots, const Bindings& bindings, const std::stop_token& stop,
               BoundData& result) {
  SlotReader(slots, bindings, stop, result).read();
}

}  // namespace credence::run
