#include "core/formula/frame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/array/column_type.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/lang/suggest.h"
#include "core/run/binding/slot.h"

namespace credence::formula {
namespace {

using array::Column;
using array::ColumnType;

std::string whyUnknown(const std::string& name, const run::DataFile& file) {
  if (std::ranges::count(file.names, run::looseName(name), run::looseName) > 1)
    return fmt::format("{} has several columns called {}; give them different names", file.origin,
                       printable(name));
  std::vector<std::string> quoted;
  for (const std::string& column : file.names) quoted.push_back(printable(quoteName(column)));
  const std::string suggestion =
      lang::suggest(name, std::vector<std::string_view>(quoted.begin(), quoted.end()));
  return fmt::format("{} has no column {}{}", file.origin, printable(name),
                     suggestion.empty() ? "; it has " + printable(join(quoted, ", "), 200) : suggestion);
}

/// The name inside any calls that make categories.
const Node& columnWithin(const Node& node) {
  const Node& inner = node.bare();
  if (inner.kind == Node::Kind::Name) return inner;
  if (makesFactor(inner) && !inner.arguments.empty()) return columnWithin(inner.arguments[0]);
  throw Mistake(node.place, "expected the name of a column here");
}

/// Puts the levels in this order, which has each once.
void reorder(Categories& categories, std::vector<std::string> order) {
  run::Levels positions(order);
  std::vector<double> moved{0};
  for (const std::string& level : categories.levels) moved.push_back(positions.indexOf(level));
  std::vector<double> indices = *categories.indices;
  for (double& index : indices) index = moved[static_cast<std::size_t>(index)];
  categories.levels = std::move(order);
  categories.indices = shared(std::move(indices));
}

/// Those that a call lists, as in `levels = c("low", "high")`, and then the others if it may leave some out.
std::vector<std::string> orderGiven(const Node& list, const std::vector<std::string>& levels, bool isWhole) {
  std::vector<std::string> order;
  for (const Node& item : list.isCall("c") ? std::span(list.arguments) : std::span(&list, 1)) {
    const std::string level = item.kind == Node::Kind::Text ? item.text : spell(item);
    const bool occurs = std::ranges::count(levels, level) > 0;
    if (!occurs && !isWhole)
      throw Mistake(item.place, fmt::format("no row has the level \"{}\"", printable(level)));
    if (occurs && std::ranges::count(order, level) == 0) order.push_back(level);
  }
  for (const std::string& level : levels) {
    if (std::ranges::count(order, level) > 0) continue;
    if (isWhole) throw Mistake(list.place, fmt::format("this lacks the level \"{}\"", printable(level)));
    order.push_back(level);
  }
  return order;
}

/// The levels of a column of text that spells numbers, which R sorts as any other text.
array::Factor factorOfText(Column column) {
  for (array::Spelling& spelling : column.spellings) {
    if (spelling.kind == array::CellKind::Number) spelling.kind = array::CellKind::Text;
  }
  std::ranges::fill(column.numbers, std::nan(""));
  return array::factorOf(column);
}

bool fitsInt(double value) {
  return isExactInteger(value) && std::abs(value) < 0x1p31;
}

}  // namespace

Frame::Frame(const Request& request, const run::DataFile& file, std::span<const Use> uses, Draft& draft)
    : draft_(draft),
      names_(file.names),
      table_(std::shared_ptr<void>(), &*file.table),
      declaresText_(file.format && file.format != formats::TableFormat::Xlsx &&
                    file.format != formats::TableFormat::Ods) {
  for (const Use& use : uses) {
    const std::optional<std::size_t> position = findColumn(use.name->text, names_);
    if (!position)
      draft.model.messages.push_back({.place = use.name->place, .text = whyUnknown(use.name->text, file)});
    if (position && use.form == Use::Form::Ints) wantedAsInts_.insert(*position);
  }
  if (!draft.model.messages.empty()) return;
  if (!table_->doubt.empty())
    throw Mistake({}, table_->doubt + R"( In a bindings file, set "summary_rows" to "leave out" or "keep")");
  for (const std::string& note : table_->notes) draft.warn({}, note);
  readExactly(file, uses);
  keepCompleteRows(uses, request.dropIncompleteRows);
  draft.model.rows = rows_.size();
  draft.model.bindings = {.files = {request.table}, .dropIncompleteRows = request.dropIncompleteRows};
  size_ = draft.claimSize("N");
  draft.add(Part::Data, fmt::format("int<lower=1> {};", size_), "rows");
}

/// The binder reads a table again once it knows what its columns are for, and must find the same cells.
void Frame::readExactly(const run::DataFile& file, std::span<const Use> uses) {
  std::deque<run::DataVariable> variables;
  std::vector<run::Slot> slots;
  const run::VariableChoice choice;
  for (const Use& use : uses) {
    const bool isInt = use.form != Use::Form::Any || isCategorical(*use.name);
    variables.emplace_back().isInt = isInt;
    run::Slot& slot = slots.emplace_back(run::Slot{variables.back(), choice, {&file}});
    slot.table = table_;
    slot.columns = {&column(*use.name)};
  }
  run::rereadTable(file, slots, {}, draft_.stop());
  if (slots.empty()) throw Mistake({}, "the formula names no column");
  if (!slots[0].problem.empty()) throw Mistake({}, slots[0].problem);
  table_ = slots[0].table;
}

void Frame::keepCompleteRows(std::span<const Use> uses, bool mayDrop) {
  std::vector<bool> isIncomplete(table_->rowCount());
  std::set<const Column*> seen;
  for (const Use& use : uses) {
    const Column& cells = column(*use.name);
    if (!seen.insert(&cells).second) continue;
    std::vector<std::uint32_t> gaps;
    for (std::size_t row = 0; row < isIncomplete.size(); ++row) {
      if (!std::isnan(cells.numbers[row]) || !cells.isAbsent(row)) continue;
      isIncomplete[row] = true;
      gaps.push_back(table_->rowNumbers[row]);
    }
    if (gaps.empty()) continue;
    const auto first = std::span(gaps).first(std::min<std::size_t>(gaps.size(), 5));
    const bool isOne = gaps.size() == 1;
    const std::string ending =
        mayDrop ? fmt::format(", which {} left out", isOne ? "is" : "are")
                : fmt::format("; fill {} in, or drop incomplete rows", isOne ? "it" : "them");
    draft_.model.messages.push_back(
        {.severity = mayDrop ? lang::Severity::Warning : lang::Severity::Error,
         .place = use.name->place,
         .text = fmt::format("{} is missing in {} of {} rows (row{} {}{}){}", printable(cells.name),
                             gaps.size(), isIncomplete.size(), isOne ? "" : "s", fmt::join(first, ", "),
                             first.size() < gaps.size() ? ", ..." : "", ending),
         .isOfMissingRows = !mayDrop});
  }
  for (std::uint32_t row = 0; row < isIncomplete.size(); ++row) {
    if (!isIncomplete[row]) rows_.push_back(row);
  }
  if (rows_.size() < 2) throw Mistake({}, fmt::format("{} has fewer than two complete rows", table_->origin));
}

std::size_t Frame::positionOf(const Node& name) const {
  if (const auto position = findColumn(name.text, names_)) return *position;
  throw Mistake(name.place, fmt::format("there is no column {}", printable(name.text)));
}

const Column& Frame::column(const Node& name) const {
  return table_->columns[positionOf(columnWithin(name))];
}

bool Frame::isCategorical(const Node& node) const {
  if (node.bare().kind != Node::Kind::Name) return makesFactor(node.bare());
  const Column& cells = column(node);
  const ColumnType type = array::typeOf(cells);
  // Numbers with a slip among them are refused as numbers, and not taken for as many categories.
  return (type == ColumnType::Category || type == ColumnType::Ordered) &&
         (cells.settings.type || run::contentOf(cells) != run::Content::Numbers);
}

bool Frame::holdsTruths(const Node& node) const {
  return node.bare().kind == Node::Kind::Name && run::contentOf(column(node)) == run::Content::Truths;
}

Quantity Frame::declare(const Column& cells, std::vector<double> values, bool isInt, std::string_view bounds,
                        const run::TextValues& texts) {
  const std::string name = draft_.claimForColumn(cells.name, "value");
  std::string comment = name == cells.name ? "" : cells.name;
  if (isInt && !texts.empty())
    comment =
        join(texts, ", ", [](const auto& text) { return fmt::format("{} = {}", text.second, text.first); });
  draft_.add(Part::Data,
             isInt ? fmt::format("array[{}] int{} {};", size_, bounds, name)
                   : fmt::format("vector{}[{}] {};", bounds, size_, name),
             comment);
  draft_.model.bindings.variables[name] = {.from = {cells.name}, .values = texts};
  return {.code = name + "[n]", .values = shared(std::move(values)), .isInt = isInt, .variable = name};
}

Quantity Frame::coded(const Node& node, const run::TextValues& values, std::string_view bounds, bool isInt) {
  const Categories found = levelsOf(node);
  std::vector<double> ofLevel{0};
  for (const std::string& level : found.levels) ofLevel.push_back(values.at(level));
  std::vector<double> numbers = *found.indices;
  for (double& number : numbers) number = ofLevel[static_cast<std::size_t>(number)];
  return declare(column(node), std::move(numbers), isInt, bounds, values);
}

Quantity Frame::numbers(const Node& name, std::string_view bounds) {
  const std::size_t position = positionOf(name);
  if (numbers_.contains(position)) return numbers_[position];
  const Column& cells = column(name);
  const bool isTruth = holdsTruths(name);
  if (isCategorical(name) && !isTruth)
    throw Mistake(name.place,
                  fmt::format("{} holds categories, but numbers are needed here", printable(cells.name)));
  if (!cells.problem.empty()) throw Mistake(name.place, cells.problem);
  const bool isDate = array::typeOf(cells) == ColumnType::Date;
  run::TextValues days;
  for (const array::Spelling& spelling :
       isDate ? std::span(cells.spellings) : std::span<const array::Spelling>()) {
    if (const auto day = array::daysOfIsoDate(spelling.text)) days[spelling.text] = *day;
  }
  std::vector<double> values;
  try {
    values = run::Cells{*table_, {&cells}, rows_, {.name = printable(cells.name)}, days}.numbers();
  } catch (const Error& error) {
    throw Mistake(name.place, fmt::format("{}. If it holds categories, write factor({})", error.what(),
                                          printable(spell(name))));
  }
  const bool isInt =
      (isTruth || (wantedAsInts_.contains(position) && !isDate)) && std::ranges::all_of(values, fitsInt);
  Quantity quantity = declare(cells, std::move(values), isInt, bounds, days);
  quantity.isTruth = isTruth;
  return numbers_[position] = quantity;
}

Categories Frame::levelsOf(const Node& node) const {
  const Node& call = node.bare();
  if (makesFactor(call)) {
    const bool isReference = call.isCall("relevel");
    const auto arguments =
        isReference ? argumentsOf(call, {"x", "ref"}, 2) : argumentsOf(call, {"x", "levels"});
    Categories categories = levelsOf(*arguments[0]);
    if (arguments[1] != nullptr)
      reorder(categories, orderGiven(*arguments[1], categories.levels, !isReference));
    categories.isOrdered = call.isCall("ordered") || (categories.isOrdered && arguments[1] == nullptr);
    return categories;
  }
  const Column& cells = column(call);
  array::Factor factor = array::factorOf(cells);
  const ColumnType type = array::typeOf(cells);
  bool isByValue = true;
  if (declaresText_ && type == ColumnType::Category && cells.settings.levels.empty() &&
      !cells.codes.empty() && !cells.firstText() && std::ranges::min(cells.codes) > 0) {
    array::Factor ofText = factorOfText(cells);
    isByValue = ofText.levels == factor.levels;
    factor = std::move(ofText);
  }
  // A level may occur only in rows that are left out.
  std::vector<double> moved(factor.levels.size() + 1);
  for (const std::uint32_t row : rows_) moved[factor.indices[row]] = 1;
  const bool areNumbers = isByValue && std::ranges::none_of(rows_, [&](std::uint32_t row) {
                            return std::isnan(cells.numbers[row]);
                          });
  Categories categories{.isOrdered =
                            type != ColumnType::Category || (areNumbers && cells.settings.reference.empty())};
  for (std::size_t i = 1; i < moved.size(); ++i) {
    if (moved[i] == 0) continue;
    categories.levels.push_back(std::move(factor.levels[i - 1]));
    moved[i] = static_cast<double>(categories.levels.size());
  }
  std::vector<double> indices;
  indices.reserve(rows_.size());
  for (const std::uint32_t row : rows_) indices.push_back(moved[factor.indices[row]]);
  categories.indices = shared(std::move(indices));
  return categories;
}

Categories Frame::crossed(std::span<const Node> nodes) const {
  Categories first = levelsOf(nodes[0]);
  if (nodes.size() == 1) return first;
  const Categories rest = crossed(nodes.subspan(1));
  const auto pairAt = [&](std::size_t row) {
    return std::pair(static_cast<std::size_t>((*first.indices)[row]),
                     static_cast<std::size_t>((*rest.indices)[row]));
  };
  std::map<std::pair<std::size_t, std::size_t>, double> pairs;
  for (std::size_t row = 0; row < rows_.size(); ++row) pairs[pairAt(row)];
  run::Levels levels;
  for (auto& [pair, index] : pairs) {
    const std::string label = first.levels[pair.first - 1] + ':' + rest.levels[pair.second - 1];
    const std::size_t before = levels.labels().size();
    if (index = levels.indexOf(label); levels.labels().size() == before)
      throw Mistake(nodes[0].place,
                    fmt::format("two groups would both be called \"{}\"; take the colons out of their levels",
                                printable(label)));
  }
  std::vector<double> indices;
  for (std::size_t row = 0; row < rows_.size(); ++row) indices.push_back(pairs[pairAt(row)]);
  return {levels.labels(), shared(std::move(indices))};
}

const Categories& Frame::categories(std::span<const Node> nodes) {
  Categories found = crossed(nodes);
  std::vector<std::string> from;
  for (const Node& node : nodes) from.push_back(column(node).name);
  const auto [entry, isNew] = categories_.try_emplace({from, found.levels}, found);
  Categories& known = entry->second;
  known.isOrdered = found.isOrdered;
  if (!isNew) return known;
  const std::string title = join(from, ":");
  known.name = draft_.claimForColumn(title, "level");
  known.size = draft_.claimSize("N_" + known.name);
  draft_.add(Part::Data, fmt::format("int<lower=1> {};", known.size), fmt::format("levels of {}", title));
  draft_.add(Part::Data, fmt::format("array[{}] int<lower=1, upper={}> {};", size_, known.size, known.name));
  draft_.model.bindings.variables[known.name] = {.from = from, .indices = true};
  draft_.model.bindings.labels[known.size] = known.levels;
  std::map<std::string, std::string_view> skeletons;
  for (const std::string& level : known.levels) {
    const auto [twin, isFirst] = skeletons.emplace(run::skeletonOf(level), level);
    if (isFirst) continue;
    draft_.warn(nodes[0].place, fmt::format(R"({} has both "{}" and "{}", which count as two levels)",
                                            printable(title), printable(twin->second), printable(level)));
    break;
  }
  return known;
}

const Categories& Frame::orderedCategories(const Node& node) {
  const Categories& found = categories({&node, 1});
  if (found.isOrdered) return found;
  throw Mistake(
      node.place,
      fmt::format(
          R"(the levels of {0} have no order. Make the column ordered, or write ordered({0}, levels = c("low", ...)))",
          printable(spell(node))));
}

std::string Frame::derive(const std::string& type, std::string_view wanted, const std::string& code) {
  return draft_.once(type + code, [&] {
    std::string name = draft_.claim(wanted);
    draft_.add(Part::TransformedData, fmt::format("{} {};", type, name));
    draft_.add(Part::TransformedData, fmt::format("for (n in 1:{}) {}[n] = {};", size_, name, code));
    return name;
  });
}

std::string Frame::vectorOf(const Quantity& quantity, std::string_view wanted) {
  if (!quantity.variable.empty() && !quantity.isInt) return quantity.variable;
  return derive(fmt::format("vector[{}]", size_),
                quantity.variable.empty() ? std::string(wanted) : quantity.variable + "_real", quantity.code);
}

std::string Frame::intsOf(const Quantity& quantity, std::string_view wanted, std::string_view bounds) {
  if (!quantity.variable.empty() && quantity.isInt) return quantity.variable;
  return derive(fmt::format("array[{}] int{}", size_, bounds), wanted,
                quantity.isInt ? quantity.code : fmt::format("to_int({})", quantity.code));
}

}  // namespace credence::formula
