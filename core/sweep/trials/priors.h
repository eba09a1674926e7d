#pragma once

// A program's priors as axes: `priors/NAME` in a space is a distribution, and `priors/NAME/K` its Kth number.

#include "core/lang/diagnostic.h"
#include "core/sweep/spec/fields.h"

namespace credence::lang {
struct Program;
}

namespace credence::sweep {

/// A density of parameters, by `~` or by an _lpdf. Spans are in the program's text.
struct PriorStatement {
  struct Number {
    lang::Span span;
    double value = 0;
    bool isInteger = false;
  };
  /// The density's own call, or that of a cdf which normalises it and so has the same parameters.
  struct Use {
    lang::Span span;      ///< From the function's name to its closing bracket.
    std::string suffix;   ///< Empty after `~`.
    std::string variate;  ///< As written.
    std::vector<Number> numbers;
  };

  std::string name;  ///< Its variate without spaces. A second of that name ends in `#2`.
  std::string text;  ///< `normal(0, 5)`.
  lang::Span statement;
  std::vector<Use> uses;  ///< The density first.
};

std::vector<PriorStatement> priorsOf(const lang::Program& program);

/// The program with the changes that `priors` holds, less any to priors that it lacks. Throws KeyError.
std::shared_ptr<const lang::Program> withPriors(const lang::Program& program, const Field& priors);

}  // namespace credence::sweep
