#pragma once

// The distributions that can be profiled, and their parameters.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace credence::profile {

struct Parameter {
  enum class Form : std::uint8_t {
    Columns,  ///< Of a distribution of one number: one value for all columns of a batch, or a list with one
              ///< each.
    Real,
    Integer,
    Vector,
    Matrix,
  };

  std::string name;
  Form form = Form::Columns;
  std::vector<double> values{};  ///< A matrix is square, by rows.
  bool isOnlyForDraws = false;   ///< The density reads it off the variate.

  /// As JSON, which Subject::set reads back.
  [[nodiscard]] std::string text() const;
};

/// A distribution with values for its parameters.
struct Subject {
  /// A distribution of one number is drawn in so many columns, unless a list says otherwise.
  static constexpr std::size_t defaultColumns = 4;
  static constexpr std::size_t maxParameterValues = 1024;

  std::string name;  ///< Pyro's spelling, or Stan's in the same style: `LogNormal`, `SkewNormal`.
  std::string stanName;
  std::vector<Parameter> parameters{};

  /// Takes a number, or a list with or without its brackets. Throws Error for an unknown name or the wrong
  /// form. Whether the value is allowed shows when a Workload is made.
  void set(std::string_view parameter, std::string_view text);
  /// `loc=0.5, scale=1.2`.
  [[nodiscard]] std::string describeParameters() const;
};

/// Every registered distribution that can be drawn from, with its default parameters, by name.
std::span<const Subject> allSubjects();
/// The twelve that Pyro's profiler times.
std::vector<Subject> defaultSubjects();
/// By either name, in any case and with or without underscores. Throws an Error that lists the known ones.
const Subject& findSubject(std::string_view name);

}  // namespace credence::profile
