#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formula/literals.h"
#include "core/formula/predictor.h"

namespace credence::formula {
namespace {

constexpr std::size_t mostEffects = 100;

constexpr std::string_view correlationsCode = R"(vector {}(matrix L) {
  matrix[rows(L), rows(L)] all = multiply_lower_tri_self_transpose(L);
  vector[choose(rows(L), 2)] pairs;
  for (j in 2:rows(L)) {
    for (i in 1:(j - 1)) pairs[choose(j - 1, 2) + i] = all[i, j];
  }
  return pairs;
})";

/// Effects of one grouping that share their parameters.
struct Block {
  const Categories* groups;
  std::string title;
  std::vector<DesignColumn> columns{};
  bool isCorrelated = false;
};

Block blockOf(const GroupTerm& term, Frame& frame) {
  Block block{&frame.categories(term.grouping), join(term.grouping, ":", spell)};
  const Place place = term.grouping.back().place;
  if (block.groups->levels.size() < 2) {
    throw Mistake(place, fmt::format("{} has only the level \"{}\", so nothing can vary between its groups",
                                     printable(block.title), printable(block.groups->levels[0])));
  }
  if (term.effects.hasIntercept) block.columns.push_back({"Intercept", term.place});
  std::ranges::move(designOf(term.effects, frame), std::back_inserter(block.columns));
  if (block.columns.size() > mostEffects)
    throw Mistake(term.place, fmt::format("this has {} effects for each group; the limit is {}",
                                          block.columns.size(), mostEffects));
  block.isCorrelated = term.isCorrelated && block.columns.size() > 1;
  return block;
}

/// Independent terms of one grouping become one block.
void addBlock(Block block, std::vector<Block>& blocks) {
  for (const Block& other : blocks) {
    for (const DesignColumn& column :
         other.groups == block.groups ? block.columns : std::vector<DesignColumn>()) {
      if (std::ranges::count(other.columns, column.label, &DesignColumn::label) > 0)
        throw Mistake(column.place,
                      fmt::format("{} varies by {} twice", printable(column.label), printable(block.title)));
    }
  }
  const auto partner = std::ranges::find_if(blocks, [&block](const Block& other) {
    return other.groups == block.groups && !other.isCorrelated && !block.isCorrelated;
  });
  if (partner == blocks.end()) return blocks.push_back(std::move(block));
  std::ranges::move(block.columns, std::back_inserter(partner->columns));
}

/// Declares the Cholesky factor of the effects' correlations, and gives its name.
std::string writeCorrelations(const std::string& stem, const Parameter& sd, const std::string& title,
                              Draft& draft) {
  std::vector<std::string> pairs;
  for (std::size_t j = 1; j < sd.labels.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) pairs.push_back(sd.labels[i] + ',' + sd.labels[j]);
  }
  const Parameter factor{.name = draft.claim("L_" + stem),
                         .comment = "the Cholesky factor of their correlations",
                         .priors = {{.description = "each correlation between the effects of " + title,
                                     .distribution = "lkj",
                                     .arguments = {2},
                                     .kind = Prior::Kind::Correlations,
                                     .lower = -1,
                                     .upper = 1,
                                     .dimension = sd.labels.size()}},
                         .type = "cholesky_factor_corr",
                         .size = sd.size,
                         .shownAs = draft.claim("cor_" + stem)};
  draft.add(factor);
  const std::string size = draft.addSize("P_" + stem, pairs, "pairs of them");
  draft.add(
      Part::Quantities,
      fmt::format("vector[{}] {} = {}({});", size, factor.shownAs,
                  draft.function("correlations", "The correlation of each pair, from a Cholesky factor.",
                                 correlationsCode),
                  factor.name));
  return factor.name;
}

void writeBlock(const Block& block, const Target& target, Frame& frame, std::vector<std::string>& summands) {
  Draft& draft = frame.draft();
  const Categories& groups = *block.groups;
  const std::string stem = target.named(groups.name);
  const bool isPlain = block.columns.size() == 1 && block.columns[0].factors.empty();
  Parameter sd{.name = draft.claim("sd_" + stem), .comment = "sd between the levels of " + block.title};
  double least = 1;
  for (const ColumnScale& scale : scalesOf(block.columns, false, frame)) {
    least = std::min(least, sd.priors.emplace_back(scalePrior(target.spread * scale.unit)).arguments[2]);
  }
  if (!isPlain) {
    for (const DesignColumn& column : block.columns) sd.labels.push_back(column.label);
    sd.type = "vector";
    sd.size = draft.addSize("M_" + stem, sd.labels, "effects that vary by " + block.title);
  }
  draft.add(sd);
  const std::string factor = block.isCorrelated ? writeCorrelations(stem, sd, block.title, draft) : "";

  // An sd starts near 1, which times a large predictor would overflow.
  const bool startsSmall = target.mustBePositive || (target.mayOverflow && least < 0.02);
  const std::string start =
      startsSmall ? fmt::format("<multiplier={}>", literal(rounded(least / 20, least / 20, 1))) : "";
  const std::string z = draft.claim("z_" + stem);
  const std::string r = draft.claim("r_" + stem);
  const std::string comment = "the effects of each level";
  if (isPlain) {
    draft.add(Part::Parameters, fmt::format("vector{}[{}] {};", start, groups.size, z),
              "standardised effects");
    draft.add(Part::Priors, z + " ~ std_normal();");
    draft.add(Part::TransformedParameters,
              fmt::format("vector[{}] {} = {} * {};", groups.size, r, sd.name, z), comment);
    return summands.push_back(fmt::format("{}[{}]", r, groups.name));
  }
  draft.add(Part::Parameters, fmt::format("matrix{}[{}, {}] {};", start, sd.size, groups.size, z),
            "standardised effects");
  draft.add(Part::Priors, fmt::format("to_vector({}) ~ std_normal();", z));
  draft.add(Part::TransformedParameters,
            fmt::format("matrix[{}, {}] {} = {}';", groups.size, sd.size, r,
                        factor.empty() ? fmt::format("diag_pre_multiply({}, {})", sd.name, z)
                                       : fmt::format("(diag_pre_multiply({}, {}) * {})", sd.name, factor, z)),
            comment);
  for (std::size_t k = 0; k < block.columns.size(); ++k) {
    const DesignColumn& column = block.columns[k];
    summands.push_back(fmt::format("{}[{}, {}]", r, groups.name, k + 1));
    if (!column.factors.empty()) summands.back() += " .* " + frame.vectorOf(column.quantity, column.label);
  }
}

}  // namespace

std::vector<std::string> writeGroups(std::span<const GroupTerm> groups, const Target& target, Frame& frame) {
  std::vector<Block> blocks;
  for (const GroupTerm& term : groups) {
    Block block = blockOf(term, frame);
    if (target.hasResiduals && block.groups->levels.size() == frame.rowCount()) {
      frame.draft().warn(
          term.place,
          fmt::format("{} has a level for each row, so its sd may be confused with that of the residuals",
                      printable(block.title)));
    }
    addBlock(std::move(block), blocks);
  }
  std::vector<std::string> summands;
  for (const Block& block : blocks) writeBlock(block, target, frame, summands);
  return summands;
}

}  // namespace credence::formula
