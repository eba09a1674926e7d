// The ints that point along an axis, and the axes that run side by side, are put into one class. A class is
// ordered once the program tells its positions apart: by arithmetic on one, a constant, a slice, a cumulative
// sum or a loop that carries a value. The labels of any other class can be numbered in any order.

#include "core/run/binding/uses.h"

#include <fmt/core.h>

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "core/base/text/display.h"
#include "core/lang/walk.h"
#include "core/stanlib/function.h"

namespace credence::run {
namespace {

using namespace std::string_view_literals;
using ir::Kind;
using lang::Expression;
using lang::Span;

/// Beyond these a call is not followed, and its arguments count as ordered.
constexpr std::size_t deepestCall = 8;
constexpr std::size_t mostCalls = 2000;

/// A member of a class.
struct Axis {
  std::size_t node = 0;
  const DeclaredAxis* declared = nullptr;
};

/// What is known of a value.
struct Meaning {
  Axis position{};                 ///< What its ints point along.
  std::optional<Axis> length{};    ///< What it counts, if it is a size.
  DataVariable* origin = nullptr;  ///< Whose ints it holds, unchanged.
  std::vector<Axis> axes{};
};

std::size_t rankOf(const ir::Type& type) {
  return static_cast<std::size_t>(type.arrayDims) + static_cast<std::size_t>(ir::innerRank(type.kind));
}

bool isOne(const lang::ExpressionPtr& expression) {
  const auto* literal = std::get_if<lang::NumberLiteral>(&expression->node);
  return literal != nullptr && literal->value == 1;
}

/// Whether a function of Stan's tells apart the positions along one axis of an argument or of its result.
bool ordersAxis(std::string_view name, const ir::Type& type, std::size_t axis) {
  static constexpr std::array leading{"head"sv, "tail"sv, "segment"sv, "reverse"sv, "append_array"sv};
  static constexpr std::array prefixes{"cumulative_"sv,
                                       "linspaced_"sv,
                                       "one_hot_"sv,
                                       "block"sv,
                                       "sub_"sv,
                                       "sort_"sv,
                                       "csr_"sv,
                                       "hmm_"sv,
                                       "fft"sv,
                                       "inv_fft"sv,
                                       "gaussian_dlm"sv,
                                       "ordered_"sv,
                                       "positive_ordered_"sv};
  if (name == "append_row") return axis == 0 && type.kind != Kind::RowVector;
  if (name == "append_col") return axis + 1 == rankOf(type) && type.kind != Kind::Vector;
  if (std::ranges::count(leading, name) > 0) return axis == 0;
  return std::ranges::any_of(prefixes, [name](std::string_view prefix) { return name.starts_with(prefix); });
}

/// The axis whose length `size`, `rows` or the like gives, if there is one.
std::optional<Axis> axisCounted(std::string_view function, std::span<const Axis> axes) {
  if (axes.empty() || function == "dims" || (function == "num_elements" && axes.size() > 1))
    return std::nullopt;
  return function == "cols" ? axes.back() : axes.front();
}

class UseFinder {
public:
  UseFinder(const lang::Program& program, std::span<DataVariable> variables)
      : program_(program), variables_(variables), frames_(1) {
    for (const std::vector<lang::Statement>& block : program.blocks) {
      for (const lang::Statement& statement : block) follow(statement);
    }
  }

  void judge(DataVariable& variable) {
    const auto& order = nodes_[rootOf(frames_[0].variables[variable.declaration->slot].position)].order;
    if (!order) return;
    if (variable.use != Use::Order) variable.use = variable.indexes.empty() ? Use::Values : Use::Order;
    const std::string code = program_.source.text.substr(order->begin, order->end - order->begin);
    variable.evidence = fmt::format("`{}` in line {}", printable(code.substr(0, code.find('\n'))),
                                    lang::positionOf(program_.source, order->begin).line);
  }

private:
  struct Node {
    std::size_t parent;
    std::optional<Span> order;  ///< Of a root: what shows that its class is ordered.
  };
  /// What one pass of a loop does with a variable.
  struct Traffic {
    bool isFresh = false;
    bool readsEarlierPass = false;
    std::optional<Span> write{};
  };
  struct Loop {
    lang::Slot counter;
    std::map<lang::Slot, Traffic> traffic{};
  };
  struct Frame {
    std::map<lang::Slot, Meaning> variables{};
    std::vector<Loop> loops{};
    const ir::Type* resultType = nullptr;
    Meaning result{};
  };

  Axis fresh(std::optional<Span> order = {}) {
    nodes_.push_back({nodes_.size(), order});
    return {nodes_.size() - 1};
  }

  Meaning blank(const ir::Type& type, std::optional<Span> computedAt = {}) {
    Meaning meaning{fresh(computedAt)};
    while (meaning.axes.size() < rankOf(type)) meaning.axes.push_back(fresh());
    return meaning;
  }

  std::size_t rootOf(Axis axis) {
    std::size_t node = axis.node;
    while (nodes_[node].parent != node) node = nodes_[node].parent = nodes_[nodes_[node].parent].parent;
    return node;
  }

  void order(Axis axis, Span span) {
    if (Node& root = nodes_[rootOf(axis)]; !root.order) root.order = span;
  }

  void join(Axis a, Axis b) {
    if (const std::optional<Span> span = nodes_[rootOf(b)].order) order(a, *span);
    nodes_[rootOf(b)].parent = rootOf(a);
  }

  void point(const Meaning& index, Axis axis) {
    join(axis, index.position);
    if (index.origin != nullptr && axis.declared != nullptr && !index.origin->pointsInto(axis.declared->key))
      index.origin->indexes.push_back(*axis.declared);
  }

  void readAsNumber(const Meaning& value, Span span) {
    order(value.position, span);
    if (value.origin != nullptr) value.origin->isReadAsNumber = true;
  }

  Axis lengthOf(const Expression& size) {
    const Meaning value = meaningOf(size);
    if (!value.length) readAsNumber(value, size.span);
    return value.length ? *value.length : fresh(size.span);
  }

  /// The axis that `first:last` runs along.
  Axis rangeOf(const lang::ExpressionPtr& first, const Expression& last, Span span) {
    if (!first || isOne(first)) return lengthOf(last);
    readAsNumber(meaningOf(*first), span);
    readAsNumber(meaningOf(last), span);
    return fresh(span);
  }

  void assign(Meaning& target, const ir::Type& type, const Meaning& value, Span span) {
    for (std::size_t i = 0; i < std::min(target.axes.size(), value.axes.size()); ++i) {
      join(target.axes[i], value.axes[i]);
      if (target.axes[i].declared == nullptr) target.axes[i].declared = value.axes[i].declared;
    }
    if (type.kind != Kind::Int) return readAsNumber(value, span);
    join(target.position, value.position);
    target.position.declared = value.position.declared;
    target.length = value.length;
    if (value.origin != nullptr) target.origin = value.origin;
  }

  Meaning meaningOf(const Expression& expression) {
    Meaning meaning =
        std::visit([&](const auto& node) { return evaluate(node, expression); }, expression.node);
    while (meaning.axes.size() < rankOf(expression.type)) meaning.axes.push_back(fresh());
    return meaning;
  }

  /// The elements of a literal lie in an order. Any other node that comes here has no axes.
  Meaning evaluate(const auto& /*node*/, const Expression& whole) {
    Meaning result = blank(whole.type, whole.span);
    if (!result.axes.empty()) order(result.axes.front(), whole.span);
    lang::forEachChild(whole, [&](const Expression& child) {
      const Meaning element = meaningOf(child);
      readAsNumber(element, whole.span);
      for (std::size_t i = 0; i < element.axes.size() && i + 1 < result.axes.size(); ++i)
        join(result.axes[i + 1], element.axes[i]);
    });
    return result;
  }

  Meaning evaluate(const lang::NumberLiteral& /*node*/, const Expression& whole) {
    return {fresh(whole.span), fresh()};
  }

  Meaning evaluate(const lang::Variable& variable, const Expression& whole) {
    for (Loop& loop : frames_.back().loops) {
      Traffic& traffic = loop.traffic[variable.slot];
      traffic.readsEarlierPass = traffic.readsEarlierPass || (!traffic.isFresh && &whole != written_);
    }
    Meaning meaning = frames_.back().variables[variable.slot];
    if (meaning.length) meaning.position = fresh(whole.span);
    return meaning;
  }

  Meaning evaluate(const lang::Conditional& choice, const Expression& whole) {
    readAsNumber(meaningOf(*choice.condition), whole.span);
    Meaning result = blank(whole.type);
    for (const Expression* arm : {choice.whenTrue.get(), choice.whenFalse.get()})
      assign(result, whole.type, meaningOf(*arm), whole.span);
    result.length.reset();
    return result;
  }

  Meaning evaluate(const lang::Indexed& indexed, const Expression& whole) {
    Meaning result = meaningOf(*indexed.base);
    const std::vector<Axis> axes = std::exchange(result.axes, {});
    result.length.reset();
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const lang::Index* index = i < indexed.indices.size() ? &indexed.indices[i] : nullptr;
      if (index != nullptr && !index->isRange) {
        const Meaning pointer = meaningOf(*index->first);
        // `a[1]` is better evidence than `1`.
        if (pointer.length) order(axes[i], whole.span);
        point(pointer, axes[i]);
        if (!pointer.axes.empty()) result.axes.push_back(pointer.axes.front());
        continue;
      }
      Axis range = axes[i];
      if (index != nullptr && index->last) {
        range = rangeOf(index->first, *index->last, whole.span);
      } else if (index != nullptr && index->first && !isOne(index->first)) {
        readAsNumber(meaningOf(*index->first), whole.span);
        range = fresh(whole.span);
      }
      join(axes[i], range);
      result.axes.push_back(range);
    }
    return result;
  }

  Meaning evaluate(const lang::Call& call, const Expression& whole) {
    std::vector<Meaning> arguments;
    for (const Expression& argument : call.arguments) arguments.push_back(meaningOf(argument));
    if (call.builtin != nullptr && call.passed == nullptr) return callBuiltin(call, arguments, whole);
    const lang::FunctionDefinition* function = call.user;
    if (call.name.starts_with("reduce_sum") && arguments.size() > 1) {
      // The grain size gives way to the ends of a slice.
      function = call.passed;
      arguments[1] = {fresh(whole.span)};
      arguments.insert(arguments.begin() + 1, Meaning{fresh(whole.span)});
    }
    if (function != nullptr && function->arguments.size() == arguments.size() &&
        frames_.size() <= deepestCall && ++calls_ <= mostCalls)
      return callUser(*function, arguments, whole.span);
    Meaning result = blank(whole.type, whole.span);
    arguments.push_back(result);
    for (const Meaning& argument : arguments) {
      readAsNumber(argument, whole.span);
      for (const Axis axis : argument.axes) order(axis, whole.span);
      if (argument.length) order(*argument.length, whole.span);
    }
    return result;
  }

  Meaning callUser(const lang::FunctionDefinition& function, std::span<const Meaning> arguments, Span span) {
    Frame& frame =
        frames_.emplace_back(Frame{.resultType = &function.result, .result = blank(function.result)});
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ir::Type& type = function.arguments[i].type;
      assign(frame.variables[static_cast<lang::Slot>(i)] = blank(type), type, arguments[i], span);
    }
    follow(*function.body);
    Meaning result = frame.result;
    frames_.pop_back();
    return result;
  }

  Meaning callBuiltin(const lang::Call& call, std::span<const Meaning> arguments, const Expression& whole) {
    const std::string& name = call.name;
    Meaning result = blank(whole.type, whole.span);
    if (arguments.empty()) return result;
    const Meaning& first = arguments.front();
    const auto isInt = [](const Expression& argument) { return argument.type.kind == Kind::Int; };
    if (call.builtin->readsOnlySizes) {
      result.length = axisCounted(name, first.axes);
    } else if (name == "max" && arguments.size() == 1 && isInt(whole)) {
      result.length = first.position;
      if (first.origin != nullptr) first.origin->givesSize = true;
    } else if ((name == "logical_eq" || name == "logical_neq") &&
               std::ranges::all_of(call.arguments, isInt)) {
      point(first, arguments[1].position);
      point(arguments[1], first.position);
    } else if ((name == "row" || name == "col") && first.axes.size() == 2) {
      const std::size_t picked = name == "row" ? 0 : 1;
      point(arguments[1], first.axes[picked]);
      result.axes = {first.axes[1 - picked]};
    } else if (name == "transpose") {
      result.axes.assign(first.axes.rbegin(), first.axes.rend());
    } else if (name == "multiply" && !first.axes.empty() && !arguments[1].axes.empty()) {
      join(first.axes.back(), arguments[1].axes.front());
      result.axes.clear();
      if (call.arguments[0].type.kind != Kind::RowVector) result.axes.push_back(first.axes.front());
      if (call.arguments[1].type.kind != Kind::Vector) result.axes.push_back(arguments[1].axes.back());
    } else if (name.starts_with("categorical_") && isInt(call.arguments[0]) && arguments.size() > 1) {
      categorise(first, arguments.subspan(1));
    } else if (name.starts_with("multi_normal") || name.starts_with("multi_student_t")) {
      joinVectors(call, arguments, result, whole);
    } else {
      combine(call, arguments, result, whole);
    }
    return result;
  }

  void categorise(const Meaning& outcome, std::span<const Meaning> rest) {
    // A GLM has predictors first. Its categories lie along its intercepts and the columns of its slopes.
    for (const Meaning& weights : rest.subspan(rest.size() > 1 ? 1 : 0)) point(outcome, weights.axes.back());
    if (outcome.origin != nullptr) outcome.origin->use = std::max(outcome.origin->use, Use::Categories);
  }

  /// Arrays of vectors run side by side, and a covariance lies along the vectors and not along the array.
  void joinVectors(const lang::Call& call, std::span<const Meaning> arguments, const Meaning& result,
                   const Expression& whole) {
    const std::array along{fresh(), fresh()};
    for (std::size_t i = 0; i <= arguments.size(); ++i) {
      const bool isResult = i == arguments.size();
      const Meaning& value = isResult ? result : arguments[i];
      const ir::Type& type = isResult ? whole.type : call.arguments[i].type;
      readAsNumber(value, whole.span);
      for (std::size_t axis = 0; axis < value.axes.size(); ++axis)
        join(along.at(std::cmp_less(axis, type.arrayDims) ? 0 : 1), value.axes[axis]);
    }
  }

  /// Containers of one rank go element by element, unless the function orders them.
  void combine(const lang::Call& call, std::span<const Meaning> arguments, Meaning& result,
               const Expression& whole) {
    if (DataVariable* outcome = arguments.front().origin;
        outcome != nullptr && call.name.starts_with("ordered_"))
      outcome->use = Use::Order;
    std::map<std::size_t, const Meaning*> byRank{{result.axes.size(), &result}};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Meaning& argument = arguments[i];
      const ir::Type& type = call.arguments[i].type;
      if (i == 0 && call.name.starts_with("ordered_"))
        order(argument.position, whole.span);
      else
        readAsNumber(argument, whole.span);
      const Meaning& peer = *byRank.emplace(argument.axes.size(), &argument).first->second;
      for (std::size_t axis = 0; axis < argument.axes.size(); ++axis) {
        if (ordersAxis(call.name, type, axis))
          order(argument.axes[axis], whole.span);
        else if (call.name.find("_glm") == std::string::npos && !call.name.starts_with("append_"))
          join(peer.axes[axis], argument.axes[axis]);
      }
    }
    for (std::size_t axis = 0; axis < result.axes.size(); ++axis) {
      if (ordersAxis(call.name, whole.type, axis)) order(result.axes[axis], whole.span);
    }
    // As in linspaced_vector(T, 0, 1).
    if (const std::optional<Axis> size = arguments.front().length;
        size && ordersAxis(call.name, whole.type, 0))
      order(*size, whole.span);
  }

  void follow(const lang::Statement& statement) {
    std::visit([&](const auto& node) { execute(node, statement); }, statement.node);
  }

  void execute(const auto& /*node*/, const lang::Statement& whole) {
    lang::forEachChild(
        whole, [this](const Expression& child) { readAsNumber(meaningOf(child), child.span); },
        [this](const lang::Statement& child) { follow(child); });
  }

  void execute(const lang::Message& /*node*/, const lang::Statement& /*whole*/) {}

  void execute(const lang::Jump& jump, const lang::Statement& whole) {
    Frame& frame = frames_.back();
    if (jump.value) assign(frame.result, *frame.resultType, meaningOf(*jump.value), whole.span);
  }

  void execute(const lang::Declaration& declaration, const lang::Statement& whole) {
    const lang::DeclaredType& type = *declaration.declared;
    Meaning meaning{fresh()};
    for (const Expression& size : type.arraySizes) meaning.axes.push_back(lengthOf(size));
    for (const Expression& size : type.sizes) meaning.axes.push_back(lengthOf(size));
    if (type.type.kind == Kind::Matrix && type.sizes.size() == 1) meaning.axes.push_back(meaning.axes.back());
    if (frames_.size() == 1) nameAxes(declaration, meaning);
    while (meaning.axes.size() < rankOf(type.type)) meaning.axes.push_back(fresh());
    if (type.keyword.ends_with("ordered")) order(meaning.axes.back(), whole.span);
    for (const Expression* part :
         {type.lower.get(), type.upper.get(), type.offset.get(), type.multiplier.get()}) {
      if (part != nullptr) readAsNumber(meaningOf(*part), whole.span);
    }
    const auto data = std::ranges::find(variables_, &declaration, &DataVariable::declaration);
    if (data != variables_.end() && data->isInt) declareInts(*data, meaning);
    if (declaration.initial) assign(meaning, type.type, meaningOf(*declaration.initial), whole.span);
    frames_.back().variables[declaration.slot] = std::move(meaning);
    for (Loop& loop : frames_.back().loops) loop.traffic[declaration.slot].isFresh = true;
  }

  void nameAxes(const lang::Declaration& declaration, Meaning& meaning) {
    const std::vector<DeclaredAxis> axes = axesOf(program_, declaration);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      meaning.axes[i].declared = &names_.emplace_back(axes[i]);
      const auto size = std::ranges::find(variables_, axes[i].size, &DataVariable::name);
      if (size != variables_.end()) size->isSize = size->isInt && size->axes.empty();
    }
  }

  void declareInts(DataVariable& variable, Meaning& meaning) {
    if (variable.axes.empty()) {
      meaning.length = {fresh().node, &names_.emplace_back(DeclaredAxis{variable.name, variable.name})};
      return;
    }
    meaning.origin = &variable;
    if (!variable.indexes.empty()) join(lengthOf(*variable.declaration->declared->upper), meaning.position);
  }

  void execute(const lang::Assignment& assignment, const lang::Statement& whole) {
    const Expression* root = &assignment.target;
    while (const auto* indexed = std::get_if<lang::Indexed>(&root->node)) root = indexed->base.get();
    // `total = total + x` is `total += x`.
    const auto* variable = std::get_if<lang::Variable>(&root->node);
    const auto* sum = std::get_if<lang::Call>(&assignment.value.node);
    const bool isSum = sum != nullptr && (sum->name == "add" || sum->name == "subtract");
    const auto* term = isSum ? std::get_if<lang::Variable>(&sum->arguments[0].node) : nullptr;
    const bool addsToItself = term != nullptr && variable != nullptr && term->slot == variable->slot;
    written_ = addsToItself ? sum->arguments.data() : nullptr;
    const Meaning value = meaningOf(assignment.value);
    written_ = root;
    Meaning target = meaningOf(assignment.target);
    assign(target, assignment.target.type, value, whole.span);
    const bool isUpdate = addsToItself || !assignment.operation.empty();
    if (isUpdate) readAsNumber(target, whole.span);
    if (variable == nullptr) return;
    Meaning& stored = frames_.back().variables[variable->slot];
    stored.origin = target.origin;
    stored.length = root == &assignment.target && !isUpdate ? target.length : std::nullopt;
    for (Loop& loop : frames_.back().loops) {
      const auto isCounter = [&loop](const Expression& part) {
        const auto* named = std::get_if<lang::Variable>(&part.node);
        return named != nullptr && named->slot == loop.counter;
      };
      Traffic& traffic = loop.traffic[variable->slot];
      if (lang::findWithin(assignment.target, isCounter) == nullptr) traffic.write = whole.span;
      traffic.isFresh = traffic.isFresh || !isUpdate;
    }
  }

  void execute(const lang::For& loop, const lang::Statement& whole) {
    Meaning counter =
        loop.last ? Meaning{rangeOf(loop.first, *loop.last, {whole.span.begin, loop.last->span.end + 1})}
                  : meaningOf(*loop.first);
    const Axis along = loop.last ? counter.position : counter.axes.front();
    if (!loop.last) counter.axes.erase(counter.axes.begin());
    Frame& frame = frames_.back();
    frame.variables[loop.slot] = counter;
    frame.loops.push_back({loop.slot});
    follow(*loop.body);
    for (const auto& [slot, traffic] : frame.loops.back().traffic) {
      if (traffic.write && traffic.readsEarlierPass) order(along, *traffic.write);
    }
    frame.loops.pop_back();
  }

  const lang::Program& program_;
  std::span<DataVariable> variables_;
  std::vector<Node> nodes_{{0, Span{}}};  ///< The first stands for a variable that was never declared.
  std::deque<Frame> frames_;
  std::deque<DeclaredAxis> names_;
  const Expression* written_ = nullptr;  ///< The variable that an assignment sets, and so does not read.
  std::size_t calls_ = 0;
};

}  // namespace

void findUses(const lang::Program& program, std::span<DataVariable> variables) {
  UseFinder finder(program, variables);
  for (DataVariable& variable : variables) {
    if (variable.isInt && !variable.axes.empty()) finder.judge(variable);
  }
}

}  // namespace credence::run
