#pragma once

#include <optional>
#include <set>

#include "core/formula/formula.h"

namespace credence::lang {
struct Program;
}

// What a program that was written from formulas still tells of them, also in a run whose table is gone.
namespace credence::formula {

/// The comment at the top of such a program.
struct Header {
  Request request{};      ///< Of the table, only the file's name. The bindings say the rest.
  bool isEdited = false;  ///< The program has been changed since it was written.
};

/// Nothing for any other program, or one of a later format.
std::optional<Header> readHeader(std::string_view program);
/// Puts the header above `body`.
std::string withHeader(const Request& request, std::string_view body);

enum class Role : std::uint8_t {
  Outcome,
  Predictor,
  Group,
  Offset,
  Trials,
  StandardError,
  Bound,      ///< Of a truncation.
  Censoring,  ///< With the upper ends of intervals. Like weights, it has no bearing on a prediction.
  Weight,
  Series,  ///< The time or the group of `ar()`.
};

struct Outline {
  /// A variable of the data block with a value for each row.
  struct Variable {
    std::string name{};
    std::vector<std::string> columns{};  ///< The table's. Several for a group such as `school:class`.
    std::string
        size{};  ///< If it holds indices from 1: the int that counts its levels, and the key of their labels.
    std::set<Role> roles{};
  };
  /// The effects of one grouping. Each element of `standardised` is standard normal, and its last axis is
  /// `size`.
  struct Effects {
    std::string size{};
    std::string standardised{};
  };

  Header header{};
  std::string rows{};  ///< The int that counts them.
  std::vector<Variable> variables{};
  /// Each term of any formula, group terms' slopes included, as the names of its variables. None repeats.
  std::vector<std::vector<std::string>> terms{};
  std::vector<Effects> effects{};
  /// The variables for a table of coefficients: not the levels' effects, nor those that only the sampler
  /// needs.
  std::vector<std::string> results{};
  bool isSeries = false;  ///< It has `ar()`. Its generated `Y_rep` and `Y_mean` do not read the outcome.
};

/// `bindings` are the program's own, or those of a run's recipe. Nothing unless readHeader gives something.
std::optional<Outline> outlineOf(const lang::Program& program, const run::Bindings& bindings);

}  // namespace credence::formula
