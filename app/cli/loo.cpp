#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "app/cli/console.h"
#include "app/cli/table_options.h"
#include "app/cli/trace_options.h"
#include "core/analysis/cross_validation.h"
#include "core/base/text/display.h"
#include "core/formats/tables/results/comparison_table.h"
#include "core/run/folder/run_info.h"

namespace credence::cli {
namespace {

using analysis::LooMethod;

std::string fixed(double value, int decimals) {
  return formats::fixedCell(value, decimals).shown;
}

class LooCommand final : public Command {
public:
  LooCommand() : Command("loo", "Estimate how well models predict, by leave-one-out cross-validation") {}

  void declare(Options& options) override {
    options.argument("TRACE", paths_, "Runs, or other traces with a log likelihood; several are compared");
    options.add("--observed", "NAME", observed_, "Take this data of a run as observed; may be repeated");
    options.add("--var", "PATTERN", patterns_, "Use only these log likelihoods, or elements of them");
    options.flag("--repair", repairs_, "Mend high Pareto k by moment matching, and then by refits");
    options.add("--folds", "K", foldCount_, "Refit without each of K folds, in place of leaving out one");
    options.add("--group", "NAME", group_, "Keep observations with equal values of this data in one fold");
    options.add("--seed", "N", seed_, "Decides the folds [1]");
    draws_.declare(options);
    options.flag("--pointwise", isPointwise_, "Also list each observation's elpd and Pareto k");
    table_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    if (repairs_ && foldCount_)
      throw UsageError("--folds refits for every observation, so it leaves nothing for --repair");
    if (!foldCount_ && (seed_ || !group_.empty())) throw UsageError("--group and --seed need --folds");
    if (foldCount_.value_or(2) < 2) throw UsageError("--folds must be at least 2");
    table_.check(context, paths_);
    if (isPointwise_ && table_.isExport()) throw UsageError("--pointwise is for text and --json");
    for (const std::filesystem::path& path : paths_) estimate(path, context);
    try {
      if (models_.size() > 1) standings_ = stats::compareModels(models_);
    } catch (const Error& error) {
      warnings_.emplace_back(error.what());
    }
    for (const std::string& warning : warnings_) printWarning(warning);
    if (table_.isExport()) {
      table_.deliver(toTable());
    } else {
      printResult(context.json ? jsonLine(toJson()) : toText());
    }
    return ExitStatus::Success;
  }

private:
  void estimate(const std::filesystem::path& path, const Context& context) {
    auto [trace, selection] = draws_.open(path);
    selection.patterns = patterns_;
    analysis::CrossValidation::OpenFit openFit;
    if (run::isRunFolder(path))
      openFit = [&] {
        return std::make_shared<analysis::Fit>(path, observed_, WorkOptions{.stop = context.stop});
      };
    try {
      analysis::CrossValidation& validation = validations_.emplace_back(
          trace, selection, openFit, !observed_.empty(), draws_.work(context, "Leaving out"));
      if (repairs_) validation.repair(draws_.work(context, "Repairing"));
      if (foldCount_)
        validation.refitFolds({*foldCount_, group_, seed_.value_or(1)}, draws_.work(context, "Refitting"));
      models_.push_back(validation.loo());
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", path.string(), error.what()));
    }
    showStatus("");
    std::vector<std::string> warnings = trace.warnings;
    std::ranges::move(validations_.back().warnings(), std::back_inserter(warnings));
    for (const std::string& warning : warnings) warnings_.push_back(path.string() + ": " + warning);
  }

  [[nodiscard]] Json toJson() const {
    Json entries;
    for (std::size_t m = 0; m < models_.size(); ++m) {
      const stats::Loo& loo = models_[m];
      Json& entry = entries[m] = {{"path", paths_[m].string()},
                                  {"elpd", jsonFigure(loo.elpd)},
                                  {"se", jsonFigure(loo.se)},
                                  {"p", jsonFigure(loo.p)},
                                  {"max_k", jsonFigure(loo.maxK)},
                                  {"k_limit", loo.highestGoodK},
                                  {"observations", loo.pointwise.size()},
                                  {"high_k", loo.countHighK()}};
      if (!standings_.empty()) {
        const auto& [rank, difference, error, weight] = standings_[m];
        entry.update({{"rank", rank},
                      {"elpd_diff", jsonFigure(difference)},
                      {"se_diff", jsonFigure(error)},
                      {"weight", jsonFigure(weight)}});
      }
      if (foldCount_) entry["folds"] = *foldCount_;
      if (repairs_) entry["repaired"] = Json::array();
      for (std::size_t i = 0; i < loo.labels.size(); ++i) {
        const auto& [method, firstK, fold] = validations_[m].origins()[i];
        const bool isRepaired = repairs_ && method != LooMethod::Psis;
        if (!isPointwise_ && !isRepaired) continue;
        Json point = {{"label", loo.labels[i]},
                      {"elpd", jsonFigure(loo.pointwise[i])},
                      {"k", jsonFigure(loo.paretoK[i])},
                      {"method", toString(method)}};
        if (foldCount_) point["fold"] = fold;
        if (isRepaired) point["k_before"] = jsonFigure(firstK);
        if (isRepaired) entry["repaired"].push_back(point);
        if (isPointwise_) entry["pointwise"].push_back(std::move(point));
      }
    }
    return {{"models", std::move(entries)}, {"warnings", warnings_}};
  }

  /// All of them for --pointwise, and otherwise those that were repaired.
  [[nodiscard]] std::string listObservations(std::size_t m, const std::string& name) const {
    const stats::Loo& loo = models_[m];
    std::vector<std::vector<std::string>> lines{{name, "elpd", foldCount_ ? "fold" : "k"}};
    if (repairs_) lines.front().insert(lines.front().end(), {"k_before", "method"});
    for (std::size_t i = 0; i < loo.labels.size(); ++i) {
      const auto& [method, firstK, fold] = validations_[m].origins()[i];
      if (!isPointwise_ && (!repairs_ || method == LooMethod::Psis)) continue;
      lines.push_back({printable(loo.labels[i]), fixed(loo.pointwise[i], 3),
                       foldCount_ ? std::to_string(fold) : fixed(loo.paretoK[i], 2)});
      if (repairs_)
        lines.back().insert(lines.back().end(), {fixed(firstK, 2), std::string(toString(method))});
    }
    return lines.size() > 1 ? alignedTable(lines) + '\n' : "";
  }

  [[nodiscard]] formats::ResultTable toTable() const {
    std::vector<formats::ComparedModel> compared;
    for (std::size_t m = 0; m < models_.size(); ++m)
      compared.push_back(
          {paths_[m].string(), models_[m], standings_.empty() ? std::nullopt : std::optional(standings_[m])});
    return formats::comparisonTable(compared);
  }

  [[nodiscard]] std::string toText() const {
    std::vector<std::size_t> order(models_.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    if (!standings_.empty())
      std::ranges::stable_sort(order, {}, [this](std::size_t m) { return standings_[m].rank; });
    const auto nameOf = [this](std::size_t m) { return printable(paths_[m].string(), 200); };
    std::string text;
    for (const std::size_t m : order) text += listObservations(m, nameOf(m));
    text += table_.text(toTable());
    if (standings_.empty()) return text;
    const std::string_view reading = standings_[order[1]].isClearlyBehind()
                                         ? "predicts best, clearly ahead of"
                                         : "has the highest elpd, but the data cannot tell it from";
    return text + fmt::format("\n{} {} {}.\n", nameOf(order[0]), reading, nameOf(order[1]));
  }

  std::vector<std::filesystem::path> paths_;
  std::vector<std::string> patterns_;
  std::vector<std::string> observed_;
  DrawOptions draws_;
  TableOptions table_;
  bool isPointwise_ = false;
  bool repairs_ = false;
  std::optional<std::uint64_t> foldCount_;
  std::string group_;
  std::optional<std::uint64_t> seed_;
  std::vector<analysis::CrossValidation> validations_;
  std::vector<stats::Loo> models_;
  std::vector<stats::Standing> standings_;  ///< Empty unless the models can be compared.
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Command> makeLoo() {
  return std::make_unique<LooCommand>();
}

}  // namespace credence::cli
