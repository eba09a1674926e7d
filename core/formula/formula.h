#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "core/formats/output/destination.h"
#include "core/formula/prior.h"
#include "core/formula/syntax.h"
#include "core/run/binding/data_file.h"

// Formulas and a table become a Stan program and its bindings. The program's data are the table's columns as
// they are, and what was learnt from the rows (centres, scales, bases) is constant in it, so it treats new
// rows as it does the table's. docs/reference/formulas.md has the notation.
namespace credence::formula {

struct Request {
  /// The outcome's, and then any for other parameters: `sigma ~ arm`.
  std::vector<std::string> formulas{};
  std::string family = "gaussian";
  std::string link{};  ///< Empty for the family's first.
  /// By the name of a Prior, or of a whole vector such as `b`: `normal(0, 5)` or `90% between 1 and 4`.
  std::map<std::string, std::string, std::less<>> priors{};
  run::BoundFile table{};
  bool dropIncompleteRows = false;

  bool operator==(const Request&) const = default;
};

struct Message {
  lang::Severity severity = lang::Severity::Error;
  Place place{};  ///< Its span is empty if it concerns no one term.
  std::string text{};
  std::string prior{};           ///< The key in Request::priors, if that is at fault.
  bool isOfMissingRows = false;  ///< Request::dropIncompleteRows answers it.
};

struct Model {
  std::string program{};  ///< Empty if any message is an error.
  run::Bindings bindings{};
  std::vector<Prior> priors{};              ///< Complete also if only a prior's text is at fault.
  std::vector<std::string> unusedPriors{};  ///< Keys of Request::priors that name nothing in this model.
  std::vector<std::string> coefficients{};  ///< The labels of `b`.
  std::size_t rows = 0;                     ///< Those that are used.
  std::vector<Message> messages{};
};

/// `table` is `request.table`, opened. Any text is safe to pass. Throws only Cancelled.
Model writeModel(const Request& request, const run::DataFile& table, const std::stop_token& stop = {});

/// Writes the program, and its bindings beside it. Throws as formats::Destination does, before either.
void saveModel(const Model& model, const std::filesystem::path& program, const formats::Replacing& replacing);

/// A function that a formula may call, for completion.
struct Function {
  std::string_view name;
  std::string_view example;
  std::string_view description;
  bool modifiesOutcome = false;  ///< It stands after the outcome's bar: `y | trials(n)`.
};
std::span<const Function> functions();

}  // namespace credence::formula
