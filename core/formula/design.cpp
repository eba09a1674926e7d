#include "core/formula/design.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formula/expression.h"
#include "core/formula/literals.h"
#include "core/ops/kernels/dense.h"
#include "core/passes/triangular_factor.h"
#include "core/simd/lanes.h"

namespace credence::formula {
namespace {

using Columns = std::vector<DesignColumn>;

/// The engine holds no larger value.
constexpr std::size_t mostCells = 100'000'000;

/// A variable's columns. Those of categories have one for each level.
struct Coding {
  Columns columns{};
  bool hasLevels = false;
};

Coding ofCategories(const Node& node, Frame& frame) {
  const std::string label = spell(node);
  const Categories& categories = frame.categories({&node, 1});
  const std::size_t count = categories.levels.size();
  if (count < 2) {
    throw Mistake(node.place, fmt::format("{} has only the level \"{}\", so it has no effect to estimate",
                                          printable(label), printable(categories.levels[0])));
  }
  if (count > mostCoefficients || (count > 20 && 2 * count > frame.rowCount())) {
    const std::string text = fmt::format(
        "{0} has {1} levels in {2} rows. If they are groups, write (1 | {0}); if they are amounts or dates, "
        "give the column that type",
        printable(label), count, frame.rowCount());
    if (count > mostCoefficients) throw Mistake(node.place, text);
    frame.draft().warn(node.place, text);
  }
  Coding coding{.hasLevels = true};
  for (std::size_t i = 1; i <= count; ++i) {
    coding.columns.push_back(
        {label + categories.levels[i - 1],
         node.place,
         {{categories.indices, static_cast<double>(i)}},
         {fmt::format("{}[n] == {}", categories.name, i), {}, Binding::Comparison, true, true}});
  }
  return coding;
}

Coding codingOf(const Node& node, Frame& frame) {
  if (frame.isCategorical(node)) return ofCategories(node, frame);
  const std::string label = spell(node);
  Coding coding;
  if (node.isCall("poly")) {
    const std::vector<Quantity> all = polynomials(node, frame);
    for (std::size_t i = 0; i < all.size(); ++i)
      coding.columns.push_back(
          columnOf(all.size() > 1 ? label + std::to_string(i + 1) : label, node.place, all[i]));
    return coding;
  }
  const Quantity quantity = evaluate(node, frame);
  if (!quantity.isTruth) return {{columnOf(label, node.place, quantity)}};
  // R takes a condition for a factor.
  std::vector<double> indices = *quantity.values;
  for (double& index : indices) ++index;
  const Values levels = shared(std::move(indices));
  return {{{label + "FALSE",
            node.place,
            {{levels, 1}},
            {'!' + quantity.within(Binding::Atom), {}, Binding::Sign, true, true}},
           {label + "TRUE", node.place, {{levels, 2}}, quantity}},
          true};
}

DesignColumn product(DesignColumn a, const DesignColumn& b) {
  if (a.factors.empty()) return b;
  a.label += ':' + b.label;
  a.place.span = {std::min(a.place.span.begin, b.place.span.begin),
                  std::max(a.place.span.end, b.place.span.end)};
  a.factors.insert(a.factors.end(), b.factors.begin(), b.factors.end());
  // The product of two counts may overflow an int.
  const bool mayOverflow = a.quantity.isInt && b.quantity.isInt && !a.quantity.isTruth && !b.quantity.isTruth;
  a.quantity = {.code = fmt::format("{}{} * {}", mayOverflow ? "1.0 * " : "",
                                    a.quantity.within(Binding::Product), b.quantity.within(Binding::Sign)),
                .binding = Binding::Product,
                .isInt = a.quantity.isInt && b.quantity.isInt && !mayOverflow,
                .isTruth = a.quantity.isTruth && b.quantity.isTruth};
  return a;
}

/// R's rule: a factor loses its first level if the term without it lies within an earlier term.
bool hasMargin(const Terms& terms, std::size_t position, std::size_t variable) {
  Terms::Term margin = terms.terms[position];
  std::erase(margin, variable);
  const auto holdsIt = [&margin](const Terms::Term& term) { return std::ranges::includes(term, margin); };
  return margin.empty() || std::ranges::any_of(std::span(terms.terms).first(position), holdsIt);
}

/// The inverse of the first `count` rows and columns of a triangular factor, row after row.
std::vector<double> inverseOf(passes::TriangularFactor& factor, std::size_t count) {
  std::vector<double> upper(count * count + simd::maxLanes);
  std::vector<double> inverse(upper.size());
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::copy(factor.row(i).first(count), &upper[i * count]);
    inverse[i * count + i] = 1;
  }
  ops::dense::solveTriangular({upper.data(), count}, ops::dense::Triangle::Upper, count,
                              {inverse.data(), count}, count);
  return inverse;
}

[[noreturn]] void refuseRedundant(std::span<const DesignColumn> columns, std::size_t position,
                                  passes::TriangularFactor& factor, std::span<const double> norms) {
  const DesignColumn& column = columns[position];
  if (norms[position] == 0) {
    throw Mistake(column.place,
                  fmt::format("{} is {} in every row, so its effect cannot be estimated{}",
                              printable(column.label), literal(column.at(0)),
                              column.factors.size() > 1 ? "; some combination never occurs" : ""));
  }
  const std::vector<double> inverse = inverseOf(factor, position);
  std::vector<std::string> others;
  for (std::size_t i = 0; i < position; ++i) {
    double coefficient = 0;
    for (std::size_t k = i; k < position; ++k)
      coefficient += inverse[i * position + k] * factor.row(k)[position];
    if (std::abs(coefficient) * norms[i] > 1e-6 * norms[position]) others.push_back(columns[i].label);
  }
  throw Mistake(
      column.place,
      fmt::format("{} is redundant: it follows from {}, so their effects cannot be told apart. Remove a term",
                  printable(column.label), printable(join(others, ", "), 120)));
}

}  // namespace

DesignColumn columnOf(std::string label, Place place, const Quantity& quantity) {
  return {std::move(label), place, {{quantity.values}}, quantity};
}

Columns designOf(const Terms& terms, Frame& frame) {
  std::map<std::size_t, Coding> codings;
  Columns design;
  // Without an intercept, the first factor that would lose a level keeps it.
  bool lacksIntercept = !terms.hasIntercept;
  for (std::size_t position = 0; position < terms.terms.size(); ++position) {
    Columns columns(1);
    for (const std::size_t variable : terms.terms[position]) {
      const Node& node = terms.variables[variable];
      if (!codings.contains(variable)) codings[variable] = codingOf(node, frame);
      const Coding& coding = codings[variable];
      const bool losesLevel =
          coding.hasLevels && !std::exchange(lacksIntercept, false) && hasMargin(terms, position, variable);
      const auto own = std::span(coding.columns).subspan(losesLevel ? 1 : 0);
      const std::size_t count = design.size() + columns.size() * own.size();
      if (count > mostCoefficients || count * frame.rowCount() > mostCells) {
        throw Mistake(
            node.place,
            fmt::format(
                "this makes a design of {} rows and over {} columns; the limits are {} columns and {} cells",
                frame.rowCount(), count - 1, mostCoefficients, mostCells));
      }
      Columns wider;
      for (const DesignColumn& next : own) {
        for (const DesignColumn& column : columns) wider.push_back(product(column, next));
      }
      columns = std::move(wider);
    }
    for (DesignColumn& column : columns) {
      // Labels are keys, and those of x and x1 can meet in x11.
      while (std::ranges::count(design, column.label, &DesignColumn::label) > 0) column.label += '\'';
      design.push_back(std::move(column));
    }
  }
  return design;
}

std::vector<ColumnScale> scalesOf(std::span<const DesignColumn> columns, bool hasIntercept,
                                  const Frame& frame) {
  const std::size_t count = columns.size();
  const auto rows = static_cast<double>(frame.rowCount());
  if (count == 0) return {};
  if (count + (hasIntercept ? 1 : 0) > frame.rowCount())
    throw Mistake(columns.back().place, fmt::format("there are more coefficients than the {} rows", rows));
  std::vector<ColumnScale> scales(count);
  for (std::size_t k = 0; k < count && hasIntercept; ++k) {
    const double first = columns[k].at(0);
    double shift = 0;
    for (std::size_t row = 0; row < frame.rowCount(); ++row) shift += columns[k].at(row) - first;
    scales[k].mean = first + shift / rows;
  }
  passes::TriangularFactor factor(count);
  std::vector<double> cells(count);
  std::vector<double> norms(count);
  std::vector<bool> isIndicator(count, true);
  for (std::size_t row = 0; row < frame.rowCount(); ++row) {
    frame.draft().checkStop();
    for (std::size_t k = 0; k < count; ++k) {
      const double value = columns[k].at(row);
      if (value != 0 && value != 1) isIndicator[k] = false;
      cells[k] = value - scales[k].mean;
      norms[k] += cells[k] * cells[k];
    }
    factor.add(cells);
  }
  for (std::size_t k = 0; k < count; ++k) {
    norms[k] = std::sqrt(norms[k]);
    if (!std::isfinite(norms[k]))
      throw Mistake(columns[k].place, "the values of this term are too large; scale it");
    // R's tolerance.
    if (std::abs(factor.row(k)[k]) <= 1e-7 * norms[k] || norms[k] == 0)
      refuseRedundant(columns, k, factor, norms);
  }
  const std::vector<double> inverse = inverseOf(factor, count);
  for (std::size_t k = 0; k < count; ++k) {
    // One over the length of what the other columns leave of this one.
    const double* row = &inverse[k * count];
    scales[k].unit = std::sqrt(std::inner_product(row, row + count, row, 0.0)) *
                     (isIndicator[k] ? norms[k] : std::sqrt(rows));
    scales[k].mean = rounded(scales[k].mean, norms[k] / std::sqrt(rows), 6);
  }
  return scales;
}

std::string fillRow(std::string_view matrix, std::span<const DesignColumn> columns) {
  constexpr std::size_t mostSpeltOut = 8;
  std::string code;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const DesignColumn& column = columns[k];
    std::size_t run = 1;
    const auto continuesRun = [&](const DesignColumn& next) {
      return next.factors.size() == 1 && column.factors.size() == 1 &&
             next.factors[0].values == column.factors[0].values;
    };
    while (k + run < columns.size() && continuesRun(columns[k + run])) ++run;
    if (run <= mostSpeltOut) {
      const bool isPlain = column.label == column.quantity.variable;
      code += commented(fmt::format("{}[n, {}] = {};", matrix, k + 1, column.quantity.code),
                        isPlain ? "" : column.label) +
              '\n';
      continue;
    }
    // The levels of one factor.
    const double level = column.factors[0].level;
    const std::string& test = column.quantity.code;
    code +=
        commented(fmt::format("for (j in {}:{}) {}[n, {}] = {} j;", level,
                              level + static_cast<double>(run - 1), matrix,
                              less("j", level - static_cast<double>(k + 1)), test.substr(0, test.rfind(' '))),
                  fmt::format("{} to {}", column.label, columns[k + run - 1].label)) +
        '\n';
    k += run - 1;
  }
  return code;
}

}  // namespace credence::formula
