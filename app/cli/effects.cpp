// Questions to the fit of a formula.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/cli/table_options.h"
#include "app/cli/trace_options.h"
#include "core/analysis/effects/answers.h"
#include "core/analysis/effects/conditional.h"
#include "core/base/text/display.h"
#include "core/formats/tables/summary/summary_table.h"

namespace credence::cli {
namespace {

using analysis::Regression;

class Question : public Command {
public:
  using Command::Command;

  void declare(Options& options) override {
    options.argument("RUN", path_, "A run folder");
    declareOwn(options);
    declareInterval(options, interval_);
    draws_.declare(options);
    output_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    output_.check(context, {path_});
    selection_ = draws_.open(path_).second;
    work_ = draws_.work(context, "Computing");
    fit_ = std::make_shared<const analysis::Fit>(path_, std::vector<std::string>(), work_);
    answer();
    showStatus("");
    if (context.json) {
      printJson({{"notes", notes_}, {"rows", rows_}});
    } else if (output_.isExport()) {
      if (const std::string caveat = analysis::caveatOf(*fit_); !caveat.empty()) printWarning(caveat);
      output_.deliver(table_);
    } else {
      printResult(notes_ + '\n' + output_.text(table_));
    }
    return ExitStatus::Success;
  }

protected:
  virtual void declareOwn(Options& /*options*/) {}
  virtual void answer() = 0;

  void add(const analysis::Answer& answer, const std::string& factor = {}) {
    const analysis::Estimates estimates = analysis::estimate(answer, selection_, interval_, work_);
    formats::ResultTable table =
        estimates.table(output_.isExport() ? formats::Rounding::Print : formats::Rounding::Screen);
    table.rows.insert(table.rows.begin(), table_.rows.begin(), table_.rows.end());
    table_ = std::move(table);
    notes_ += printable(estimates.note, 1000) + '\n';
    for (std::size_t i = 0; i < estimates.summary.rows.size(); ++i) {
      const stats::SummaryRow& row = estimates.summary.rows[i];
      Json& entry = rows_.emplace_back(Json{{"label", row.label}});
      if (!factor.empty()) entry["factor"] = factor;
      for (const auto& [key, figure] : {std::pair("mean", row.mean),
                                        {"sd", row.sd},
                                        {"lower", row.lower},
                                        {"q50", row.q50},
                                        {"upper", row.upper},
                                        {"mcse_mean", row.mcseMean},
                                        {"ess_bulk", row.essBulk},
                                        {"r_hat", row.rHat},
                                        {"p_positive", estimates.positive[i]}})
        entry[key] = jsonFigure(figure);
    }
  }

  std::filesystem::path path_;
  std::shared_ptr<const analysis::Fit> fit_;
  trace::Selection selection_;
  stats::IntervalChoice interval_;
  WorkOptions work_;
  // The answer, for scripts and for people.
  Json rows_ = Json::array();
  formats::ResultTable table_;
  std::string notes_;

private:
  DrawOptions draws_;
  TableOptions output_;
};

class Effects final : public Question {
public:
  Effects() : Question("effects", "Give what a formula's fit expects along each predictor and pair") {}

private:
  void declareOwn(Options& options) override {
    options.add("--x", "NAME", x_, "Only along this predictor");
    options.add("--by", "NAME", by_, "For each value of this predictor or group");
    options.add("--at", "NAME=VALUE", held_,
                "Hold a predictor here, not at its mean or reference; may be repeated");
    options.add("--points", "N", points_, "How many values of a number [11]");
  }

  void answer() override {
    if (points_ < 2 || points_ > 1000) throw UsageError("--points must lie between 2 and 1000");
    const auto regression = Regression::require(fit_, path_);
    using Kind = formats::ResultColumn::Kind;
    table_.columns = {{"at", "At", Kind::Text},
                      {"lower", "Lower", Kind::Estimate},
                      {"q50", "Median", Kind::Estimate},
                      {"upper", "Upper", Kind::Estimate}};
    notes_ = fmt::format("{}{}: the median and the {} of what is expected.\n", analysis::caveatOf(*fit_),
                         printable(regression->meanName()), stats::describe(interval_));
    for (const analysis::EffectChoice choice : analysis::effectsOf(*regression, x_, by_)) {
      const analysis::ConditionalEffect effect =
          analysis::conditionalEffect(*regression, choice, {selection_, interval_, held_, points_}, work_);
      for (const analysis::ConditionalEffect::Curve& curve : effect.curves) addCurve(choice, curve);
      if (effect.held.empty()) continue;
      notes_ +=
          printable(fmt::format("Along {}{}{}, with {}.", choice.x->name, choice.by != nullptr ? " by " : "",
                                choice.by != nullptr ? choice.by->name : "", effect.held),
                    1000) +
          '\n';
    }
  }

  void addCurve(analysis::EffectChoice choice, const analysis::ConditionalEffect::Curve& curve) {
    const auto [x, by] = choice;
    const std::string before = curve.category.empty() ? "" : "P(" + curve.category + "): ";
    const std::string after = by != nullptr ? fmt::format(", {} = {}", by->name, curve.level) : "";
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      const stats::Spread& y = curve.y[i];
      const std::string place = x->spell(curve.x[i]);
      table_.rows.push_back({formats::textCell(fmt::format("{}{} = {}{}", before, x->name, place, after))});
      Json& entry = rows_.emplace_back(
          Json{{"x", x->name}, {"value", x->levels.empty() ? Json(curve.x[i]) : Json(place)}});
      if (by != nullptr) entry.update({{"by", by->name}, {"level", curve.level}});
      if (!curve.category.empty()) entry["category"] = curve.category;
      for (const auto& [key, figure] :
           {std::pair("lower", y.chosen.lower), {"q50", y.median}, {"upper", y.chosen.upper}}) {
        entry[key] = jsonFigure(figure);
        table_.rows.back().push_back(formats::significantCell(figure, 4));
      }
    }
  }

  std::string x_;
  std::string by_;
  std::vector<std::string> held_;
  std::uint64_t points_ = 11;
};

class Contrasts final : public Question {
public:
  Contrasts() : Question("contrasts", "Compare the levels of each factor in a formula's fit") {}

private:
  void declareOwn(Options& options) override {
    options.add("--x", "NAME", x_, "Only the levels of this factor");
    options.add("--by", "NAME", by_, "At each value of this predictor");
  }

  void answer() override {
    const auto regression = Regression::require(fit_, path_);
    for (const auto [factor, by] : analysis::contrastsOf(*regression, x_, by_))
      add(analysis::contrasts(*regression, *factor, by, work_), factor->name);
  }

  std::string x_;
  std::string by_;
};

class MarginalEffects final : public Question {
public:
  MarginalEffects()
      : Question("marginal-effects", "Give each predictor's average effect on a formula's outcome") {}

private:
  void answer() override { add(analysis::marginalEffects(*Regression::require(fit_, path_), work_)); }
};

class ExplainedVariance final : public Question {
public:
  ExplainedVariance() : Question("r2", "Give the share of the outcome's variance that a run explains") {}

private:
  void answer() override {
    add(analysis::explainedVariance(*fit_, Regression::of(fit_, path_).get(), work_));
  }
};

}  // namespace

std::unique_ptr<Command> makeEffects() {
  return std::make_unique<Effects>();
}

std::unique_ptr<Command> makeContrasts() {
  return std::make_unique<Contrasts>();
}

std::unique_ptr<Command> makeMarginalEffects() {
  return std::make_unique<MarginalEffects>();
}

std::unique_ptr<Command> makeExplainedVariance() {
  return std::make_unique<ExplainedVariance>();
}

}  // namespace credence::cli
