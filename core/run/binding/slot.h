#pragma once

#include <memory>
#include <span>

#include "core/run/binding/bind.h"
#include "core/run/binding/columns.h"
#include "core/run/binding/matching.h"

// The steps of bindData, and what they pass on.
namespace credence::run {

/// One variable on its way to a value.
struct Slot {
  const DataVariable& declared;
  VariableChoice choice;
  Match match;

  std::optional<array::DataArray> value{};
  std::string source{};
  std::string problem{};
  bool isKnockOn = false;

  /// If the value comes from a table: its columns, with null for an intercept, and the row of each element.
  std::shared_ptr<const array::Table> table{};
  std::vector<const array::Column*> columns{};
  std::shared_ptr<const RowList> rows{};
  std::shared_ptr<Levels> levels{};  ///< If it holds the indices of labels.
};

/// Reads every variable that has a source, and fills in the result's labels, warnings and incomplete rows.
void readSlots(std::span<Slot> slots, const Bindings& bindings, const std::stop_token& stop,
               BoundData& result);

/// Gives a value to each size that has no source, if the other variables show it.
void inferSizes(std::span<Slot> slots, BoundData& result);

/// Holds the values against their declarations, and finds the variables that lack one.
void checkSlots(std::span<Slot> slots, const lang::Program& program, std::span<const DataFilePtr> files,
                const std::stop_token& stop);

}  // namespace credence::run
