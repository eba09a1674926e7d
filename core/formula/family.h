#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/table.h"

namespace credence::formula {

/// The values that an outcome may take.
enum class Support : std::uint8_t { Real, Positive, Share, Binary, Count, Successes, Ordered, Categories };

struct Family {
  std::string_view name;  ///< As brms spells it.
  std::string_view description;
  Support support;
  std::vector<std::string_view> links;       ///< The first is the default.
  std::vector<std::string_view> parameters;  ///< Beside the mean. Each may have a formula.
  std::string_view distribution;             ///< Stan's.
  std::string_view arguments;                ///< With parameters in braces, as for vectors.
  std::string_view directLink{};             ///< That for which Stan has `distribution_link`.

  [[nodiscard]] bool has(std::string_view parameter) const {
    return std::ranges::count(parameters, parameter) > 0;
  }
  [[nodiscard]] bool modelsZeros() const { return has("zi") || has("hu"); }
};

std::span<const Family> families();
/// Null if there is none.
const Family* findFamily(std::string_view name);

struct Link {
  std::string_view name;
  std::string_view inverse;  ///< In Stan, of `{}`.
  double (*apply)(double);
};
/// One that a family or a parameter lists.
const Link& linkCalled(std::string_view name);
/// `link`, or if that is empty the default of the family, if there is such a family.
std::string_view linkOf(std::string_view family, std::string_view link);

struct Suggestion {
  std::string family;
  std::string reason;  ///< For people: `whole numbers from 0`.
};
Suggestion suggestFamily(const array::Column& outcome);

}  // namespace credence::formula
