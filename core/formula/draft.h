#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>

#include "core/formula/formula.h"

namespace credence::formula {

/// The parts of a program, in order.
enum class Part : std::uint8_t {
  Functions,
  Data,
  TransformedData,
  Parameters,
  TransformedParameters,
  Predictors,  ///< This and the next two make the model block.
  Priors,
  Likelihood,
  Quantities,
};

struct Parameter {
  std::string name{};
  std::string comment{};
  std::vector<Prior> priors{};  ///< The defaults, without names: one for each label, or else one.
  std::string type = "real";
  std::string size{};
  std::vector<std::string> labels{};
  std::string shownAs{};  ///< What its priors are called after, if not its name.
  /// Where it is likely to lie, and within how much for each prior. They only steer the sampler's start.
  double offset = 0;
  std::vector<double> units{};
};

/// A model while it is being written.
class Draft {
public:
  Draft(const Request& request, std::span<const std::string> columns, const std::stop_token& stop);

  /// A name that Stan allows and that nothing else has, as near to `wanted` as can be.
  std::string claim(std::string_view wanted);
  /// Keeps a name from columns, which get theirs first.
  void reserve(std::string_view name) { reserved_.emplace(name); }
  std::string claimForColumn(std::string_view column, std::string_view endingIfTaken);
  /// The same for a size, which the binder would take from a column of its name.
  std::string claimSize(std::string_view wanted);
  /// Declares a constant size, and labels what runs along it.
  std::string addSize(std::string_view wanted, const std::vector<std::string>& labels,
                      std::string_view comment);

  /// `code` may have several lines. The comment follows a single one, and otherwise stands above.
  void add(Part part, std::string_view code, std::string_view comment = {});
  /// Declares it, and gives it the priors of the request or else its defaults.
  void add(Parameter parameter);
  /// Calls `define` the first time that a key is asked for, and gives its result each time.
  const std::string& once(const std::string& key, const std::function<std::string()>& define);
  /// Defines a function once. `{}` in its code stands for its name, which is returned.
  std::string function(std::string_view wanted, std::string_view comment, std::string_view code);

  void warn(Place place, std::string text);
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }
  void checkStop() const;
  [[nodiscard]] bool hasError() const;

  [[nodiscard]] const std::string& text(Part part) const { return parts_.at(static_cast<std::size_t>(part)); }
  /// Fills in the model's program, unless there is an error.
  Model finish() &&;

  Model model;

private:
  void choosePrior(Prior& prior, const std::string& family);
  void addPriorStatements(const Parameter& parameter);

  const Request& request_;
  std::span<const std::string> columns_;
  std::stop_token stop_;
  std::array<std::string, static_cast<std::size_t>(Part::Quantities) + 1> parts_;
  std::set<std::string, std::less<>> names_;
  std::set<std::string, std::less<>> reserved_;
  std::map<std::string, std::string> defined_;
  std::set<std::string> usedPriors_;
};

/// Each line of `code`, two spaces further in.
std::string indented(std::string_view code);
/// `head { body }`, over several lines.
std::string braced(std::string_view head, std::string_view body);
/// `code` and a comment, which may hold the user's text.
std::string commented(std::string_view code, std::string_view comment);
std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace credence::formula
