#pragma once

// Stan's single, multiple and range indices. Indices count from 1 and may differ between lanes.

#include <vector>

#include "core/ir/value.h"

namespace credence::ir {

/// What to take along one dimension.
struct Subscript {
  enum class Form : std::uint8_t { Single, List, Range, All };

  Form form = Form::All;
  Value indices{};         ///< An int; an array of ints; or where a range starts.
  std::size_t length = 0;  ///< Of a range.

  /// An int or an array of ints.
  static Subscript at(Value indices);
  /// From `first` to `last` inclusive; empty if `last` is smaller.
  static Subscript range(const Value& first, const Value& last);
  static Subscript run(Value first, std::size_t length) { return {Form::Range, std::move(first), length}; }
};

struct Choice;

/// Some elements of a container, and the kind and shape that they have together.
struct Selection {
  Kind kind = Kind::Real;
  Shape shape;
  std::size_t lanes = 1;
  std::size_t first = 0;                   ///< Where they start, if `elements` is empty.
  std::vector<std::uint32_t> elements;     ///< Laid out like a value's cells; empty if they are adjacent.
  std::shared_ptr<const Choice> choice{};  ///< In place of the elements, if an index depends on parameters.
  /// In a procedure, how much further on the elements lie: a scalar, or one for each.
  std::shared_ptr<const Value> shift{};

  [[nodiscard]] std::size_t size() const { return shape.elementCount(); }
  [[nodiscard]] std::size_t at(std::size_t position, std::size_t lane) const {
    return elements.empty() ? first + position : elements[lanes == 1 ? position : position * lanes + lane];
  }
};

/// What each value of an index would select.
struct Choice {
  Value index;  ///< A scalar, or one for each element.
  std::vector<Selection> alternatives;
};

/// Throws Misuse for an index out of range.
Selection select(Kind kind, const Shape& shape, std::span<const Subscript> subscripts);
/// A selection from a selection, in terms of the original container.
Selection select(const Selection& outer, std::span<const Subscript> subscripts);

Value read(const Value& container, const Selection& selection);
Value index(const Value& container, std::initializer_list<Subscript> subscripts);
/// `values` has the selection's shape. The container gains lanes if either has them. Throws NeedsPoint if the
/// selection has a choice.
void write(Value& container, const Selection& selection, const Value& values);

}  // namespace credence::ir
