#pragma once

// What an editor offers while a program is typed. It reads tokens only, so the text need not be valid.

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace credence::lang {

struct Completion {
  std::string name;
  std::string detail;  ///< A signature, or what kind of word it is.
};

struct Completions {
  std::size_t typed = 0;  ///< How many characters of them stand before the cursor already.
  std::vector<Completion> choices;
};

/// The ways to finish the word that `before`, the text up to the cursor, ends in. The program's own names
/// come first. After `~` there are only distributions, and in a comment or string nothing.
Completions complete(std::string_view before);

struct CallHelp {
  std::string name;                     ///< As written.
  std::size_t argument = 0;             ///< The one at the cursor, counting from 0.
  std::vector<std::string> signatures;  ///< Each `(types) => type`; after `~`, without the variate or result.
};

/// The innermost call of a known function that `before` ends in, with its signatures that have enough
/// arguments.
std::optional<CallHelp> describeCall(std::string_view before);

/// A density of one variable, or of its elements, as a statement spells it.
struct WrittenPrior {
  std::string variate;
  std::string text;          ///< Without the variate, as after `~`: `normal(0,1)`.
  double lower = -HUGE_VAL;  ///< The variable's bounds, if they are declared as numbers.
  double upper = HUGE_VAL;
};

/// That of the statement at `position`, unless its variable has a bound that is no plain number.
std::optional<WrittenPrior> priorAt(std::string_view text, std::size_t position);

/// The arguments of such a signature, as views of it.
std::vector<std::string_view> argumentsOf(std::string_view signature);

}  // namespace credence::lang
