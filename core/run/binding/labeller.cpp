#include "core/run/binding/labeller.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/array/column_type.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/run/binding/dates.h"

namespace credence::run {
namespace {

using array::Column;
using Texts = std::vector<std::string>;

/// Where the bindings list the slot's labels.
const std::string& keyOf(const Slot& slot) {
  return slot.declared.indexes.empty() ? slot.declared.name : slot.declared.indexes.front().key;
}

bool isData(std::span<const Slot> slots, const std::string& name) {
  return std::ranges::any_of(slots, [&name](const Slot& each) { return each.declared.name == name; });
}

std::string listed(const Texts& labels) {
  return printable(fmt::to_string(fmt::join(labels, ", ")), 50);
}

Texts sortedBy(const Texts& labels, const std::vector<double>& values) {
  std::vector<std::size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&values](std::size_t i) { return values[i]; });
  Texts sorted;
  for (const std::size_t i : order) sorted.push_back(labels[i]);
  return sorted;
}

/// None unless each label is a number, and a different one: 1.1 and 1.10 are no amounts.
std::vector<double> numbersOf(const Texts& labels) {
  std::vector<double> values;
  for (const std::string& label : labels) {
    if (const std::optional<double> value = parseDouble(label); value && std::isfinite(*value))
      values.push_back(*value);
  }
  return std::set(values.begin(), values.end()).size() == labels.size() ? values : std::vector<double>();
}

/// Whether its file or the user has said so.
bool isCategorical(const Column* column) {
  return column->settings.type == array::ColumnType::Category ||
         column->settings.type == array::ColumnType::Ordered;
}

/// Codes with value labels, and numbers that are set to categories, stay numbers unless they are used as
/// labels.
bool takesLevels(const Slot& slot) {
  const DataVariable& declared = slot.declared;
  if (!declared.isInt || declared.axes.empty() || declared.use == Use::Values || !slot.choice.values.empty())
    return false;
  return std::ranges::any_of(slot.columns, [&declared](const Column* column) {
    return isCategorical(column) && (!declared.indexes.empty() || declared.use >= Use::Categories) &&
           (column->firstText() || !declared.isReadAsNumber);
  });
}

/// The order that a column's file or the user gives its levels, if any does.
Texts givenOrder(const Column& column, bool needsOrder) {
  if (!isCategorical(&column)) return {};
  const auto& [type, listed, reference] = column.settings;
  if (type == array::ColumnType::Ordered) return listed.empty() ? array::factorOf(column).levels : listed;
  // R lists the levels of a factor alphabetically unless it is told otherwise, which is no order.
  if (needsOrder)
    return column.firstText() && std::ranges::is_sorted(listed, {}, toLowerAscii) ? Texts() : listed;
  if (listed.empty()) return reference.empty() ? Texts() : array::factorOf(column).levels;
  Texts order = listed;
  std::ranges::stable_partition(
      order, [&column](const std::string& level) { return level == column.settings.reference; });
  return order;
}

/// As R numbers a factor: a listed level keeps its place even if it never occurs. Null if none is listed.
std::shared_ptr<Levels> listedLevels(std::span<const Slot* const> users, const Texts& seen, bool needsOrder) {
  auto levels = std::make_shared<Levels>();
  for (const Slot* user : users) {
    for (const Column* column : user->columns) {
      for (const std::string& level : givenOrder(*column, needsOrder)) levels->indexOf(level);
    }
  }
  const std::size_t listed = levels->labels().size();
  for (const std::string& label : seen) levels->indexOf(label);
  // An order that lacks a level cannot say where it belongs.
  return listed == 0 || (needsOrder && levels->labels().size() > listed) ? nullptr : levels;
}

/// Adds the slot's distinct numbers. False if it holds anything else.
bool collectNumbers(const Slot& slot, std::set<double>& numbers) {
  // Indices are small, and this spares each of a million a search.
  std::vector<bool> isSeen(1U << 16U);
  const auto add = [&](double value) {
    const bool isSmall = value >= 0 && value < static_cast<double>(isSeen.size()) && isExactInteger(value);
    if (std::isnan(value) || (isSmall && isSeen[static_cast<std::size_t>(value)])) return;
    if (isSmall) isSeen[static_cast<std::size_t>(value)] = true;
    numbers.insert(value);
  };
  if (slot.value) std::ranges::for_each(slot.value->values, add);
  for (const Column* column : slot.columns) {
    if (column->firstText() || !column->problem.empty() || !slot.rows) return false;
    for (const std::uint32_t row : *slot.rows) add(column->numbers[row]);
  }
  return !slot.choice.indices && slot.choice.values.empty() && !takesLevels(slot);
}

/// `007` and `7` may be two groups or one.
void refuseTwoSpellings(const Slot& slot, const Answer& asLabels) {
  for (const Column* column : slot.columns) {
    std::map<double, std::uint32_t> firstRows;
    for (const std::uint32_t row : column->codes.empty() ? std::span<const std::uint32_t>() : *slot.rows) {
      if (std::isnan(column->numbers[row])) continue;
      const std::uint32_t first = firstRows.emplace(column->numbers[row], row).first->second;
      if (column->codes[first] == column->codes[row] || column->text(first) == column->text(row)) continue;
      const VariableChoice same{.values = {{column->text(row), column->numbers[row]}}};
      throw Unclear(fmt::format(R"({} holds "{}" and row {} holds "{}", which are one number but two codes)",
                                slot.table->placeOf(row, *column), printable(column->text(row)),
                                slot.table->rowNumbers[first], printable(column->text(first))),
                    {{asLabels, {"Read them as numbers", {.variables = {{slot.declared.name, same}}}}}});
    }
  }
}

void refuseOneDateTwice(const DataVariable& user, const Texts& labels, const std::vector<double>& days,
                        const Question& question) {
  std::map<double, std::size_t> firsts;
  for (std::size_t i = 0; i < days.size(); ++i) {
    if (const std::size_t first = firsts.emplace(days[i], i).first->second; first != i) {
      throw Unclear(
          fmt::format(R"({} has "{}" and "{}", which are one date but two labels; spell them alike)",
                      user.name, printable(labels[first]), printable(labels[i])),
          question);
    }
  }
}

void warnOfNearLabels(const Slot& slot, BoundData& result) {
  std::map<std::string, std::string_view> seen;
  for (const std::string& label : slot.levels->labels()) {
    const auto [earlier, isNew] = seen.emplace(skeletonOf(label), label);
    if (isNew) continue;
    result.warnings.push_back(fmt::format("{} has both \"{}\" and \"{}\", which count as two labels.",
                                          slot.declared.name, printable(earlier->second), printable(label)));
    return;
  }
}

/// For each way to read the dates that leaves gaps between them, the answer that keeps those.
std::vector<Answer> waysToKeepGaps(std::span<const Slot* const> users, const Texts& labels,
                                   std::span<const DateReading> dates) {
  std::vector<Answer> answers;
  for (const auto& [order, days] : dates) {
    const std::vector<double> steps = stepsOf(days);
    const double last = std::ranges::max(steps);
    if (last <= static_cast<double>(labels.size())) continue;
    Answer& answer = answers.emplace_back();
    answer.caption =
        fmt::format("Keep the gaps: {} steps{}", last, dates.size() == 1 ? "" : ", read as " + order);
    for (const Slot* user : users) {
      TextValues& values = answer.change.variables[user->declared.name].values;
      for (std::size_t i = 0; i < labels.size(); ++i) values[labels[i]] = steps[i];
    }
  }
  return answers;
}

/// The names of a matrix's columns label its second size, unless another matrix has others for it.
Labels labelsOfColumns(std::span<const Slot> slots) {
  std::set<std::string> disputed;
  Labels ofColumns;
  for (const Slot& slot : slots) {
    if (!slot.value || !slot.table || slot.declared.axes.size() != 2 || !slot.table->hasHeader) continue;
    Texts names;
    for (const Column* column : slot.columns) names.push_back(column == nullptr ? "intercept" : column->name);
    const std::string& key = slot.declared.axes[1].key;
    const bool areDistinct = std::set(names.begin(), names.end()).size() == names.size();
    if (!areDistinct || key == slot.declared.axes[0].key ||
        ofColumns.emplace(key, names).first->second != names)
      disputed.insert(key);
  }
  std::erase_if(ofColumns, [&disputed](const auto& entry) { return disputed.contains(entry.first); });
  return ofColumns;
}

}  // namespace

Labeller::Labeller(std::span<Slot> slots, const Bindings& bindings) : slots_(slots), bindings_(bindings) {
  for (const auto& [key, labels] : bindings.labels) levels_[key] = std::make_shared<Levels>(labels);
}

std::vector<const Slot*> Labeller::partnersOf(const Slot& slot) const {
  std::vector<const Slot*> partners;
  for (const Slot& other : slots_) {
    const auto isShared = [&other](const DeclaredAxis& axis) { return other.declared.pointsInto(axis.key); };
    if (&other == &slot || std::ranges::any_of(slot.declared.indexes, isShared)) partners.push_back(&other);
  }
  return partners;
}

/// Whether the axis has a size that nothing gives, and no variable along it reaches as far as `largest`.
bool Labeller::isOpen(const DeclaredAxis& axis, const Slot& index, double largest) const {
  const auto showsIt = [&](const Slot& other) {
    if (other.declared.name == axis.key) return other.value || other.table;
    const auto& axes = other.declared.axes;
    const auto at =
        static_cast<std::size_t>(std::ranges::find(axes, axis.key, &DeclaredAxis::size) - axes.begin());
    if (at == axes.size()) return false;
    if (other.value)
      return at < other.value->shape.size() && static_cast<double>(other.value->shape[at]) >= largest;
    const bool isPerGroup = at == 0 && other.table == index.table && index.declared.axes[0].key != axis.key;
    return other.table && !isPerGroup &&
           static_cast<double>(at == 0 ? other.table->rowCount() : other.columns.size()) >= largest;
  };
  const bool followsIndex = index.declared.givesSize && axis.key.find('#') == std::string::npos;
  return (followsIndex || isData(slots_, axis.key)) && std::ranges::none_of(slots_, showsIt);
}

void Labeller::findCodes(Slot& slot) const {
  if (slot.declared.indexes.empty() || (!slot.table && !slot.value)) return;
  const DeclaredAxis& axis = slot.declared.indexes.front();
  // Where the size is given, only a table's spelling can tell of codes.
  if (!slot.table && !(isData(slots_, axis.key) && isOpen(axis, slot, HUGE_VAL))) return;
  const std::vector<const Slot*> partners = partnersOf(slot);
  std::set<double> numbers;
  Answer asLabels{"Use them as labels"};
  bool namesGroups = true;
  bool isPadded = false;
  for (const Slot* partner : partners) {
    if (!collectNumbers(*partner, numbers)) return;
    asLabels.change.variables[partner->declared.name].indices = true;
    namesGroups = namesGroups && partner->declared.use == Use::Groups;
    isPadded = isPadded || std::ranges::any_of(partner->columns, &Column::holdsCodes);
  }
  if (numbers.empty()) return;
  const double least = *numbers.begin();
  const double largest = *numbers.rbegin();
  const auto count = static_cast<double>(numbers.size());
  // What is no position at all is left for the check of the declaration to name.
  const bool mayBeCodes = least >= 1 &&
                          std::ranges::all_of(numbers, [](double x) { return x == std::trunc(x); }) &&
                          isOpen(axis, slot, largest);
  if (const auto given = bindings_.labels.find(axis.key); given != bindings_.labels.end()) {
    slot.holdsCodes = mayBeCodes && largest > static_cast<double>(given->second.size());
    if (!slot.holdsCodes) refuseTwoSpellings(slot, asLabels);
    return;
  }
  slot.holdsCodes = mayBeCodes && namesGroups && least > count;
  if (slot.holdsCodes) return;
  refuseTwoSpellings(slot, asLabels);
  slot.holdsCodes = mayBeCodes && largest == count && isPadded &&
                    !std::ranges::any_of(partners, [](const Slot* each) { return each->value.has_value(); });
  if (!mayBeCodes || largest == count) return;
  asLabels.caption = fmt::format("Use them as labels: {} is {}", axis.key, count);
  Answer asPositions{fmt::format("Keep them as positions: {} is {}", axis.key, largest)};
  if (isData(slots_, axis.key))
    asPositions.change.variables[axis.key].value = formatExact(largest);
  else
    asPositions.change.variables[slot.declared.name].values = {{formatExact(largest), largest}};
  throw Unclear(
      fmt::format("{} has {} different number{} from {} to {}, and {} is not given. They may be codes, or "
                  "positions of which some never occur",
                  partners.front()->declared.name, count, count == 1 ? "" : "s", least, largest, axis.key),
      {{asLabels, asPositions}});
}

bool Labeller::takesLabels(const Slot& slot) const {
  const DataVariable& declared = slot.declared;
  if (!declared.isInt && slot.choice.indices) {
    throw Error(
        fmt::format("{} cannot hold the indices of labels: it is not an array of int", declared.name));
  }
  if (!declared.isInt || !slot.choice.values.empty()) return false;
  const auto isAsked = [](const Slot* partner) { return partner->choice.indices || takesLevels(*partner); };
  if (slot.holdsCodes || std::ranges::any_of(partnersOf(slot), isAsked)) return true;
  // The ranks of dates would do for an index, but not for spans of time.
  const bool needsValues = declared.use == Use::Values ||
                           (declared.isReadAsNumber && !readDates(slot.cells().valuesToGive().texts).empty());
  if (needsValues && !bindings_.labels.contains(keyOf(slot))) return false;
  return std::ranges::any_of(slot.columns, [&](const Column* column) {
    const Content content = contentOf(*column);
    return content == Content::Words ||
           (content != Content::Numbers && (!declared.indexes.empty() || declared.use >= Use::Categories));
  });
}

std::shared_ptr<Levels> Labeller::levelsOf(const Slot& slot) {
  if (!takesLabels(slot)) return nullptr;
  const auto own = levels_.find(slot.declared.name);
  std::shared_ptr<Levels> levels = own == levels_.end() ? nullptr : own->second;
  for (const DeclaredAxis& axis : slot.declared.indexes) {
    const auto known = levels_.find(axis.key);
    if (known == levels_.end()) continue;
    if (levels && levels->labels() != known->second->labels()) {
      throw Error(
          fmt::format("{} points into two sets of labels; declare one size for both", slot.declared.name));
    }
    levels = known->second;
  }
  if (!levels) levels = numberLabels(slot);
  for (const DeclaredAxis& axis : slot.declared.indexes) levels_[axis.key] = levels;
  if (!levels->isFixed()) return levels;
  Levels all(levels->labels(), false);
  slot.cells().addLabels(all);
  if (all.labels().size() == levels->labels().size()) return levels;
  throw Unclear(
      fmt::format("{} in {} has \"{}\", but needs one of the labels that the bindings list",
                  slot.declared.name, slot.table->origin, printable(all.labels()[levels->labels().size()])),
      {.arrangement = {own == levels_.end() ? keyOf(slot) : own->first, false, all.labels()}});
}

std::shared_ptr<Levels> Labeller::numberLabels(const Slot& slot) {
  auto seen = std::make_shared<Levels>();
  const Slot* strictest = nullptr;
  std::vector<const Slot*> users;
  for (const Slot* partner : partnersOf(slot)) {
    if (partner->rows && partner->declared.isInt && takesLabels(*partner))
      users.emplace_back(partner)->cells().addLabels(*seen);
    if (strictest == nullptr || partner->declared.use > strictest->declared.use) strictest = partner;
  }
  const Texts& labels = seen->labels();
  const DataVariable& user = strictest->declared;
  const bool needsOrder = user.use >= Use::Order && labels.size() > 1;
  if (auto listed = listedLevels(users, labels, needsOrder)) return listed;
  if (const std::vector<double> numbers = numbersOf(labels);
      !numbers.empty() && (needsOrder || slot.holdsCodes || takesLevels(slot))) {
    auto sorted = std::make_shared<Levels>(sortedBy(labels, numbers), false);
    if (!needsOrder && std::ranges::max(numbers) != static_cast<double>(numbers.size()))
      arbitrary_.insert(sorted.get());
    return sorted;
  }
  const std::vector<DateReading> dates = readDates(labels);
  Question question{.arrangement = {keyOf(slot), false, labels}};
  if (!dates.empty()) refuseOneDateTwice(user, labels, dates.front().days, question);
  std::set<Texts> orders;
  for (const DateReading& reading : dates) {
    const auto [order, isNew] = orders.insert(sortedBy(labels, reading.days));
    if (isNew)
      question.answers.push_back(
          {fmt::format("Sort as {}", reading.order), {.labels = {{keyOf(slot), *order}}}});
  }
  const bool mayHaveGaps = needsOrder && !user.indexes.empty() &&
                           std::ranges::none_of(users, [](const Slot* each) { return each->choice.indices; });
  std::vector<Answer> gaps = mayHaveGaps ? waysToKeepGaps(users, labels, dates) : std::vector<Answer>();
  if (orders.size() == 1) {
    if (gaps.size() < dates.size()) return std::make_shared<Levels>(*orders.begin(), false);
    gaps.push_back({fmt::format("Close the gaps: {} steps", labels.size()),
                    {.variables = {{users.front()->declared.name, {.indices = true}}}}});
    throw Unclear(fmt::format("the dates of {} are unevenly spaced, which matters because of {}: {}",
                              user.name, user.evidence, listed(*orders.begin())),
                  {gaps});
  }
  question.answers.insert(question.answers.end(), gaps.begin(), gaps.end());
  if (needsOrder) {
    throw Unclear(
        fmt::format(
            "the order of the labels of {} matters, because of {}, but the table does not give one: {}",
            user.name, user.evidence, listed(labels)),
        question);
  }
  arbitrary_.insert(seen.get());
  return seen;
}

void Labeller::requireOrder(const Slot& slot) const {
  for (std::size_t axis = slot.isPerGroup ? 1 : 0; slot.value && axis < slot.declared.axes.size(); ++axis) {
    const std::string& key = slot.declared.axes[axis].key;
    const auto levels = levels_.find(key);
    if (levels == levels_.end() || !arbitrary_.contains(levels->second.get())) continue;
    const Texts& labels = levels->second->labels();
    const Slot& index =
        *std::ranges::find_if(slots_, [&](const Slot& each) { return each.levels == levels->second; });
    // With a row for each label, the size counts the rows too.
    if (labels.size() < 2 || (index.declared.axes[0].key == key && index.rows->size() == labels.size()))
      continue;
    throw Unclear(fmt::format("{} has a value for each label of {}, but nothing says which is for which; "
                              "give the labels in the order of its values: {}",
                              slot.declared.name, index.declared.name, listed(labels)),
                  {.arrangement = {key, false, labels}});
  }
}

void Labeller::report(BoundData& result) const {
  for (const auto& [key, levels] : levels_) result.labels[key] = levels->labels();
  std::set<const Levels*> warned;
  for (Slot& slot : slots_) {
    if (!slot.value || !slot.table) continue;
    if (slot.levels) {
      const Texts& labels = slot.levels->labels();
      slot.source += fmt::format(", as {} label{}", labels.size(), labels.size() == 1 ? "" : "s");
      if (warned.insert(slot.levels.get()).second) warnOfNearLabels(slot, result);
      const std::string& key =
          bindings_.labels.contains(slot.declared.name) ? slot.declared.name : keyOf(slot);
      if (labels.size() <= Arrangement::mostTexts) slot.question.arrangement = {key, false, labels};
      if (bindings_.labels.contains(key))
        slot.question.answers = {{"Forget the given order", {.labels = {{key, {}}}}}};
    } else if (!slot.choice.values.empty()) {
      slot.source += ", with given values";
      slot.question.arrangement = slot.cells().valuesToGive();
    }
  }
  result.labels.merge(labelsOfColumns(slots_));
}

}  // namespace credence::run
