#include "core/ir/indexing.h"

#include <fmt/core.h>

#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ir/domain.h"
#include "core/ir/procedure.h"
#include "core/ir/recorder.h"
#include "core/ir/retracing.h"
#include "core/ops/failure.h"

namespace credence::ir {
namespace {

using Form = Subscript::Form;

/// The index, counting from 0.
std::size_t checkedIndex(double index, std::size_t size) {
  if (index >= 1 && index <= static_cast<double>(size)) return static_cast<std::size_t>(index) - 1;
  if (size == 0) throw ops::Misuse(fmt::format("index {} is out of range: the size is 0", index));
  throw ops::Misuse(fmt::format("index {} is out of range: it must be between 1 and {}", index, size));
}

std::size_t countOf(const Subscript& subscript, std::size_t size) {
  if (subscript.form == Form::All) return size;
  return subscript.form == Form::Range ? subscript.length : subscript.indices.size();
}

/// Index number `i` of the subscript, counting from 0.
std::size_t indexOf(const Subscript& subscript, std::size_t i, std::size_t lane, std::size_t size) {
  if (subscript.form == Form::All) return i;
  const bool isRange = subscript.form == Form::Range;
  return checkedIndex(
      subscript.indices.at(isRange ? 0 : i, lane).number() + static_cast<double>(isRange ? i : 0), size);
}

Kind kindAfter(Kind kind, std::size_t rank, std::span<const Subscript> subscripts) {
  const auto drops = [&](std::size_t dimension) {
    return dimension < subscripts.size() && subscripts[dimension].form == Form::Single;
  };
  if (kind == Kind::Matrix) {
    if (drops(rank - 2)) return drops(rank - 1) ? Kind::Real : Kind::RowVector;
    return drops(rank - 1) ? Kind::Vector : Kind::Matrix;
  }
  return innerRank(kind) == 1 && drops(rank - 1) ? Kind::Real : kind;
}

/// Single indices and then at most one range, in one lane, pick adjacent elements.
bool picksAdjacent(std::span<const Subscript> subscripts) {
  bool afterRange = false;
  for (const Subscript& subscript : subscripts) {
    if (subscript.form == Form::List || subscript.indices.lanes() > 1) return false;
    if (afterRange && subscript.form != Form::All) return false;
    afterRange = subscript.form != Form::Single;
  }
  return true;
}

std::vector<std::uint32_t> listElements(const Shape& shape, std::span<const Subscript> subscripts,
                                        std::size_t lanes) {
  static const Subscript all;
  std::vector<std::uint32_t> elements(lanes, 0);
  std::vector<std::uint32_t> indices;
  for (std::size_t dimension = 0; dimension < shape.rank(); ++dimension) {
    const Subscript& subscript = dimension < subscripts.size() ? subscripts[dimension] : all;
    const std::size_t size = shape[dimension];
    const std::size_t count = countOf(subscript, size);
    indices.resize(count * lanes);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t lane = 0; lane < lanes; ++lane)
        indices[i * lanes + lane] = static_cast<std::uint32_t>(indexOf(subscript, i, lane, size));
    }
    std::vector<std::uint32_t> deeper(elements.size() * count);
    std::uint32_t* to = deeper.data();
    for (std::size_t outer = 0; outer < elements.size(); outer += lanes) {
      for (std::size_t inner = 0; inner < indices.size(); inner += lanes) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
          *to++ = static_cast<std::uint32_t>(elements[outer + lane] * size + indices[inner + lane]);
      }
    }
    elements = std::move(deeper);
  }
  return elements;
}

/// What belongs to each index of the list at `dimension`, for each element of a selection of this shape.
Value spread(const Value& list, std::span<const Subscript> subscripts, std::size_t dimension,
             const Shape& shape) {
  const auto axis = static_cast<std::size_t>(std::ranges::count_if(
      subscripts.first(dimension), [](const Subscript& before) { return before.form != Form::Single; }));
  const std::size_t stride = shape.from(axis + 1).elementCount();
  return rearrange(list, list.kind(), shape, [&](std::size_t i) { return i / stride % list.size(); });
}

/// The selection for an index of 1 at `dimension`, and how far the index moves it.
Selection selectByShift(Kind kind, const Shape& shape, std::span<const Subscript> subscripts,
                        std::size_t dimension) {
  const Subscript& open = subscripts[dimension];
  if (open.indices.lanes() > 1) throw NeedsPoint();
  std::vector<Subscript> fixed(subscripts.begin(), subscripts.end());
  fixed[dimension].indices = Value::filled(Kind::Int, open.indices.shape(), 1);
  Selection selection = select(kind, shape, fixed);
  const std::size_t length = open.form == Form::Range ? open.length : 1;
  if (length == 0) return selection;
  open.indices.recorder()->procedure->insist(open.indices,
                                             {1, static_cast<double>(shape[dimension] - length + 1), ""});
  if (shape[dimension] == length || selection.size() == 0) return selection;
  Value shift = (toReal(open.indices) - 1.0) * static_cast<double>(shape.from(dimension + 1).elementCount());
  if (open.form == Form::List) shift = spread(shift, subscripts, dimension, selection.shape);
  selection.shift = std::make_shared<Value>(selection.shift ? shift + *selection.shift : shift);
  return selection;
}

/// Every value that the index at `dimension` can take, of which it is checked to have one.
Selection selectByChoice(Kind kind, const Shape& shape, std::span<const Subscript> subscripts,
                         std::size_t dimension) {
  constexpr std::size_t mostAlternatives = 1U << 14U;
  const Subscript& open = subscripts[dimension];
  const std::size_t size = shape[dimension];
  std::size_t combinations = 1;
  for (std::size_t i = 0; i < subscripts.size() && combinations <= mostAlternatives; ++i)
    combinations *= subscripts[i].indices.isConstant() ? 1 : shape[i];
  if (open.form == Form::Range || size == 0 || combinations > mostAlternatives) throw NeedsPoint();
  Recorder& recorder = *open.indices.recorder();
  const std::size_t firstCheck = recorder.checks().size();
  const std::string bounds = fmt::format("an index is out of range: it must be between 1 and {}", size);
  if (!holds(open.indices, {1, static_cast<double>(size), ""})) throw ops::Misuse(bounds);
  recorder.makeErrors(firstCheck, bounds);

  auto choice = std::make_shared<Choice>(Choice{open.indices, {}});
  std::vector<Subscript> fixed(subscripts.begin(), subscripts.end());
  for (std::size_t index = 1; index <= size; ++index) {
    fixed[dimension].indices = Value::filled(Kind::Int, open.indices.shape(), static_cast<double>(index));
    choice->alternatives.push_back(select(kind, shape, fixed));
  }
  const Selection& any = choice->alternatives[0];
  if (open.form == Form::List) choice->index = spread(open.indices, subscripts, dimension, any.shape);
  return {any.kind, any.shape, 1, 0, {}, choice};
}

}  // namespace

Subscript Subscript::at(Value indices) {
  const Form form = indices.isScalar() ? Form::Single : Form::List;
  return {form, std::move(indices)};
}

Subscript Subscript::range(const Value& first, const Value& last) {
  if (isStaged(first) && !first.isConstant()) {
    if (const auto distance = first.recorder()->procedure->distance(first.at(0), last.at(0)))
      return run(first, static_cast<std::size_t>(std::max(*distance + 1, 0.0)));
  }
  return run(first, static_cast<std::size_t>(apply<"max">(toReal(last) - first + 1.0, 0.0).uniform()));
}

Selection select(Kind kind, const Shape& shape, std::span<const Subscript> subscripts) {
  CREDENCE_ASSERT(subscripts.size() <= shape.rank());
  for (std::size_t dimension = 0; dimension < subscripts.size(); ++dimension) {
    const Value& indices = subscripts[dimension].indices;
    if (!indices.isConstant())
      return (isStaged(indices) ? selectByShift : selectByChoice)(kind, shape, subscripts, dimension);
  }
  Selection selection;
  selection.kind = kindAfter(kind, shape.rank(), subscripts);
  for (std::size_t dimension = 0; dimension < shape.rank(); ++dimension) {
    if (dimension >= subscripts.size()) {
      selection.shape.append(shape[dimension]);
      continue;
    }
    const Subscript& subscript = subscripts[dimension];
    const std::size_t count = countOf(subscript, shape[dimension]);
    // Check a range's ends before its length is trusted.
    if (subscript.form == Form::Range && count > 0) {
      for (const std::size_t end : {std::size_t{0}, count - 1}) indexOf(subscript, end, 0, shape[dimension]);
    }
    if (subscript.form != Form::Single) selection.shape.append(count);
    selection.lanes = std::max(selection.lanes, subscript.indices.lanes());
  }

  if (!picksAdjacent(subscripts)) {
    requireNarrow(selection.size(), selection.lanes);
    if (selection.size() * selection.lanes > Cell::maxElements)
      throw NeedsUnrolling("its rows together would take too much memory");
    selection.elements = listElements(shape, subscripts, selection.lanes);
    return selection;
  }
  for (std::size_t dimension = 0; dimension < shape.rank(); ++dimension) {
    selection.first *= shape[dimension];
    if (dimension < subscripts.size() && countOf(subscripts[dimension], shape[dimension]) > 0)
      selection.first += indexOf(subscripts[dimension], 0, 0, shape[dimension]);
  }
  return selection;
}

namespace {

Selection compose(const Selection& outer, Selection inner) {
  if (inner.choice || outer.choice) {
    auto choice = std::make_shared<Choice>(inner.choice ? *inner.choice : *outer.choice);
    if (!inner.choice && !choice->index.isScalar()) choice->index = read(choice->index, inner).as(Kind::Int);
    for (Selection& alternative : choice->alternatives)
      alternative = inner.choice ? compose(outer, alternative) : compose(alternative, inner);
    return {inner.kind, inner.shape, 1, 0, {}, choice};
  }
  if (outer.elements.empty() && inner.elements.empty()) {
    inner.first += outer.first;
    return inner;
  }
  const std::size_t lanes = std::max(outer.lanes, inner.lanes);
  std::vector<std::uint32_t> elements(inner.size() * lanes);
  for (std::size_t i = 0; i < elements.size(); ++i)
    elements[i] = static_cast<std::uint32_t>(outer.at(inner.at(i / lanes, i % lanes), i % lanes));
  return {inner.kind, inner.shape, lanes, 0, std::move(elements)};
}

}  // namespace

Selection select(const Selection& outer, std::span<const Subscript> subscripts) {
  Selection inner = select(outer.kind, outer.shape, subscripts);
  if (!outer.shift && !inner.shift) return compose(outer, std::move(inner));
  if (inner.shift && !outer.elements.empty()) throw NeedsPoint();
  Value shift = inner.shift ? *inner.shift : Value(0.0);
  if (outer.shift) shift = shift + (outer.shift->isScalar() ? *outer.shift : read(*outer.shift, inner));
  Selection both = compose(outer, std::move(inner));
  both.shift = std::make_shared<Value>(shift);
  return both;
}

Value read(const Value& container, const Selection& selection) {
  if (selection.size() == 0) return {selection.kind, selection.shape};
  if (selection.shift) return selection.shift->recorder()->procedure->load(container, selection);
  if (selection.choice) {
    std::vector<Value> arguments{toReal(selection.choice->index)};
    for (const Selection& alternative : selection.choice->alternatives)
      arguments.push_back(read(container, alternative));
    return applyElementwise(ops::op<"pick">(), arguments).as(selection.kind);
  }
  if (selection.elements.empty()) return part(container, selection.first, selection.kind, selection.shape);
  const std::size_t lanes = std::max(container.lanes(), selection.lanes);
  Value result(selection.kind, selection.shape, lanes, container.recorder());
  Cell* to = result.write().data();
  for (std::size_t position = 0; position < selection.size(); ++position) {
    for (std::size_t lane = 0; lane < lanes; ++lane) *to++ = container.at(selection.at(position, lane), lane);
  }
  return result;
}

Value index(const Value& container, std::initializer_list<Subscript> subscripts) {
  return read(container, select(container.kind(), container.shape(), subscripts));
}

void write(Value& container, const Selection& selection, const Value& values) {
  if (selection.choice || selection.shift) throw NeedsPoint();
  const std::size_t lanes = std::max({container.lanes(), selection.lanes, values.lanes()});
  if (container.lanes() != lanes) container = container.withLanes(lanes);
  const std::span<Cell> cells = container.write(values.recorder());
  for (std::size_t position = 0; position < selection.size(); ++position) {
    for (std::size_t lane = 0; lane < lanes; ++lane)
      cells[selection.at(position, lane) * lanes + lane] = values.at(position, lane);
  }
}

}  // namespace credence::ir
