#include "core/formula/formula.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formula/likelihood.h"
#include "core/formula/literals.h"
#include "core/formula/moments.h"
#include "core/formula/predictor.h"
#include "core/lang/suggest.h"

namespace credence::formula {
namespace {

/// A parameter of the family other than its mean.
struct Auxiliary {
  std::string_view link;
  std::string_view description;
  double typical;
  Prior prior;
};

const Family& familyOf(const Request& request) {
  const Family* family = findFamily(request.family);
  if (family == nullptr) {
    std::vector<std::string_view> names;
    for (const Family& one : families()) names.push_back(one.name);
    const std::string suggestion = lang::suggest(request.family, names);
    throw Mistake({}, fmt::format("there is no family {}{}", printable(request.family),
                                  suggestion.empty() ? "; there are " + join(names, ", ") : suggestion));
  }
  if (!request.link.empty() && std::ranges::count(family->links, request.link) == 0) {
    throw Mistake({}, fmt::format("the family {} has no link {}; it has {}", family->name,
                                  printable(request.link), join(family->links, ", ")));
  }
  return *family;
}

/// Puts the predictors, the family's other parameters and the likelihood together.
class Writer {
public:
  Writer(const Request& request, const Specification& specification, Frame& frame)
      : specification_(specification),
        family_(familyOf(request)),
        link_(linkCalled(linkOf(family_.name, request.link))),
        frame_(frame),
        draft_(frame.draft()),
        outcome_(readOutcome(specification, family_, frame)),
        likelihood_{family_, outcome_, std::string(family_.distribution), {{"trials", outcome_.trials}}} {}

  void write() {
    std::vector<std::string> others;
    for (const std::string_view name : family_.parameters) {
      if (name != "sigma" || outcome_.hasSigma) others.emplace_back(name);
    }
    const bool isCategorical = family_.support == Support::Categories;
    for (std::size_t i = 1; isCategorical && i < outcome_.levels.size(); ++i)
      others.push_back("mu" + outcome_.levels[i]);
    findFormulas(others);
    if (isCategorical) {
      writeCategories(others);
    } else {
      writeMean();
      for (const std::string& name : others) writeAuxiliary(name);
    }
    if (const Operand& errors = outcome_.standardErrors) {
      Operand& sigma = likelihood_.operands["sigma"];
      const auto both = [&](std::string Operand::*form) {
        return fmt::format("hypot({}, {})", errors.*form, sigma.*form);
      };
      sigma = outcome_.hasSigma ? Operand{both(&Operand::whole), both(&Operand::row)} : errors;
    }
    writeLikelihood(likelihood_, specification_.predictors[0].autoregression, frame_);
  }

private:
  void findFormulas(const std::vector<std::string>& parameters) {
    for (const Predictor& predictor : std::span(specification_.predictors).subspan(1)) {
      const Node& left = predictor.parameter;
      if (left.kind != Node::Kind::Name || std::ranges::count(parameters, left.text) == 0) {
        throw Mistake(
            left.place,
            parameters.empty()
                ? fmt::format("this {} model has no other parameter to give a formula", family_.name)
                : fmt::format("a further formula is for another parameter of the family {}: {}", family_.name,
                              printable(join(parameters, ", "), 200)));
      }
      if (!formulas_.emplace(left.text, &predictor).second)
        throw Mistake(left.place, fmt::format("{} has a formula already", printable(left.text)));
      if (predictor.autoregression)
        throw Mistake(predictor.autoregression->place, "ar() belongs in the outcome's formula");
    }
  }

  Operand declare(std::string_view wanted, const std::string& code, std::string_view inverse = "{}") {
    const std::string name = draft_.claim(wanted);
    draft_.add(Part::Predictors, fmt::format("vector[{}] {} = {};", frame_.rows(), name,
                                             replaced(std::string(inverse), "{}", code)));
    return Operand::ofRows(name);
  }

  /// The share of the rows that pass, kept away from 0 and 1.
  [[nodiscard]] double shareOf(const std::function<bool(double)>& test) const {
    return (static_cast<double>(std::ranges::count_if(*outcome_.values, test)) + 0.5) /
           (static_cast<double>(frame_.rowCount()) + 1);
  }

  [[nodiscard]] Values transformed(double (*apply)(double), double shift = 0) const {
    std::vector<double> values = *outcome_.values;
    for (double& value : values) value = apply(value + shift);
    return std::ranges::all_of(values, [](double x) { return std::isfinite(x); }) ? shared(std::move(values))
                                                                                  : nullptr;
  }

  [[nodiscard]] Target targetOfAmounts() const {
    const std::vector<double>& y = *outcome_.values;
    Target target;
    const bool isCount = family_.support == Support::Count;
    const bool isLognormal = family_.name == "lognormal";
    target.working = transformed(isLognormal ? linkCalled("log").apply : link_.apply, isCount ? 0.5 : 0);
    const Moments moments = momentsOf(isLognormal ? *target.working : y);
    target.centre = link_.apply(moments.mean + (isCount ? 0.5 / static_cast<double>(y.size()) : 0));
    if (!std::isfinite(target.centre))
      throw Mistake(specification_.outcome.place,
                    fmt::format("the mean of this outcome, {:.4g}, does not suit the link {}", moments.mean,
                                link_.name));
    const bool hasUnits = link_.name == "identity" || link_.name == "inverse" || link_.name == "sqrt";
    // On a log or logit scale, effects can be large where the outcome varies little.
    if (target.working) target.spread = hasUnits && !isCount ? 0 : link_.name == "log" ? 0.5 : 1;
    target.mayOverflow = !hasUnits;
    target.hasResiduals = family_.has("sigma") && outcome_.hasSigma;
    target.mustBePositive =
        hasUnits && !isLognormal && (family_.support != Support::Real || link_.name != "identity");
    return target;
  }

  [[nodiscard]] Target targetOfMean() const {
    const std::vector<double>& y = *outcome_.values;
    Target target;
    if (family_.support == Support::Ordered) {
      for (std::size_t i = 1; i < outcome_.levels.size(); ++i) {
        target.thresholdLabels.push_back(outcome_.levels[i - 1] + '|' + outcome_.levels[i]);
        target.thresholdCentres.push_back(
            link_.apply(shareOf([i](double level) { return level <= static_cast<double>(i); })));
      }
    } else if (family_.support == Support::Binary || family_.support == Support::Successes) {
      const double trials = outcome_.trialCounts
                                ? std::reduce(outcome_.trialCounts->begin(), outcome_.trialCounts->end())
                                : static_cast<double>(y.size());
      target.centre = link_.apply((std::reduce(y.begin(), y.end()) + 0.5) / (trials + 1));
    } else {
      return targetOfAmounts();
    }
    return target;
  }

  void writeMean() {
    const LinearPredictor predictor = writePredictor(specification_.predictors[0], targetOfMean(), frame_);
    Operand& mean = likelihood_.operands["mu"];
    if (family_.support == Support::Ordered) {
      likelihood_.distribution += link_.name == "logit" ? "_logistic" : "_probit";
      likelihood_.operands["thresholds"] = Operand::ofOne(predictor.thresholds);
      mean = declare("latent", predictor.code);
    } else if (link_.name == family_.directLink && !outcome_.censoring && !outcome_.lower &&
               !outcome_.upper && !outcome_.needsReplicates()) {
      likelihood_.distribution += fmt::format("_{}", link_.name);
      mean = declare(fmt::format("{}_mu", link_.name), predictor.code);
    } else {
      mean = declare("mu", predictor.code, link_.inverse);
    }
  }

  /// Each category but the first has a predictor, for its log odds against that one.
  void writeCategories(const std::vector<std::string>& names) {
    std::string odds = "[0";
    const auto shareAt = [this](std::size_t i) {
      return shareOf([i](double level) { return level == static_cast<double>(i); });
    };
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Predictor& predictor =
          formulas_.contains(names[i]) ? *formulas_[names[i]] : specification_.predictors[0];
      const Target target{.parameter = outcome_.levels[i + 1],
                          .centre = std::log(shareAt(i + 2) / shareAt(1)),
                          .isCategory = true};
      odds +=
          ", " + declare("log_odds_" + target.parameter, writePredictor(predictor, target, frame_).code).row;
    }
    likelihood_.distribution += "_logit";
    likelihood_.operands["mu"] = {.row = odds + "]'"};
  }

  [[nodiscard]] Auxiliary auxiliaryCalled(std::string_view name) const {
    const auto lognormal = [](std::string_view description, double typical) {
      Prior prior = locationPrior(std::log(typical), 2);
      prior.distribution = "lognormal";
      prior.lower = 0;
      return Auxiliary{"log", description, typical, prior};
    };
    if (name == "nu")
      return {
          "logm1", "degrees of freedom", 15, {.distribution = "gamma", .arguments = {2, 0.1}, .lower = 1}};
    if (name == "zi" || name == "hu") {
      return {"logit",
              name == "zi" ? "the probability of an extra zero" : "the probability of a zero",
              shareOf([](double count) { return count == 0; }) / (name == "zi" ? 2 : 1),
              {.distribution = "beta", .arguments = {1, 1}, .lower = 0, .upper = 1}};
    }
    if (family_.support == Support::Count) return lognormal("the larger, the nearer to Poisson", 3);
    if (family_.support == Support::Successes) return lognormal("the larger, the nearer to binomial", 10);
    // The rest start from what the outcome would give without any predictor.
    const bool isOnLogs = family_.name == "lognormal" || family_.name == "weibull";
    const auto [mean, sd] = momentsOf(isOnLogs ? *transformed(linkCalled("log").apply) : *outcome_.values);
    if (name == "sigma") return {"log", "the residual sd", sd, scalePrior(sd)};
    if (name == "phi") return lognormal("the precision", mean * (1 - mean) / (sd * sd));
    return lognormal("the shape", isOnLogs ? 1.3 / sd : mean * mean / (sd * sd));
  }

  void writeAuxiliary(const std::string& name) {
    const Auxiliary auxiliary = auxiliaryCalled(name);
    if (const auto formula = formulas_.find(name); formula != formulas_.end()) {
      const Link& link = linkCalled(auxiliary.link);
      const Target target{.parameter = name,
                          .centre = link.apply(auxiliary.typical),
                          .spread = link.name == "logit" ? 1 : 0.5};
      likelihood_.operands[name] =
          declare(name, writePredictor(*formula->second, target, frame_).code, link.inverse);
      return;
    }
    const Parameter parameter{draft_.claim(name), std::string(auxiliary.description), {auxiliary.prior}};
    draft_.add(parameter);
    likelihood_.operands[name] = Operand::ofOne(parameter.name);
  }

  const Specification& specification_;
  const Family& family_;
  const Link& link_;
  Frame& frame_;
  Draft& draft_;
  Outcome outcome_;
  Likelihood likelihood_;
  std::map<std::string, const Predictor*> formulas_;
};

void refuseOutcomeAsPredictor(std::span<const Use> uses, const Specification& specification,
                              const Frame& frame) {
  if (specification.outcome.kind != Node::Kind::Name) return;
  for (const Use& use : uses) {
    if ((use.role == Role::Predictor || use.role == Role::Group || use.role == Role::Offset) &&
        &frame.column(*use.name) == &frame.column(specification.outcome))
      throw Mistake(use.name->place, "the outcome cannot predict itself");
  }
}

void write(const Request& request, const run::DataFile& table, Draft& draft) {
  if (!table.table) throw Mistake({}, fmt::format("{} is not a table", table.origin));
  const Family& family = familyOf(request);
  const Specification specification = specify(request.formulas, table.names);
  const std::vector<Use> uses = usesOf(specification, family.support);
  for (const std::string_view name : {"b", "Intercept", "mu", "ar"}) draft.reserve(name);
  for (const std::string_view name : family.parameters) draft.reserve(name);
  Frame frame(request, table, uses, draft);
  if (draft.hasError()) return;
  refuseOutcomeAsPredictor(uses, specification, frame);
  Writer(request, specification, frame).write();
}

}  // namespace

Model writeModel(const Request& request, const run::DataFile& table, const std::stop_token& stop) {
  Draft draft(request, table.names, stop);
  try {
    write(request, table, draft);
  } catch (const Mistake& mistake) {
    draft.model.messages.push_back({.place = mistake.place, .text = mistake.what()});
  }
  draft.checkStop();
  return std::move(draft).finish();
}

void saveModel(const Model& model, const std::filesystem::path& program,
               const formats::Replacing& replacing) {
  const formats::Destination ofProgram(program, replacing);
  const formats::Destination ofBindings(run::bindingsFileOf(program), replacing);
  ofBindings.writeBytes(run::formatBindings(model.bindings, ofBindings.name()));
  ofProgram.writeBytes(model.program);
}

std::span<const Function> functions() {
  static constexpr auto all = std::to_array<Function>({
      {"I", "I(x^2)", "Arithmetic, or a condition"},
      {"log", "log(x)", "The natural logarithm"},
      {"sqrt", "sqrt(x)", "The square root"},
      {"scale", "scale(x)", "Less its mean, and over its sd"},
      {"poly", "poly(x, 2)", "Orthogonal polynomials up to a degree"},
      {"s", "s(x)", "A smooth curve"},
      {"mo", "mo(x)", "An effect that only rises or only falls along ordered levels"},
      {"ar", "ar(time, subject)", "Residuals that follow the earlier ones of their series"},
      {"offset", "offset(log(exposure))", "A term whose coefficient is 1"},
      {"factor", "factor(x)", "Numbers as categories"},
      {"relevel", "relevel(arm, \"placebo\")", "Categories with another reference level"},
      {"ordered", R"(ordered(x, levels = c("low", "high")))", "Categories in an order"},
      {"trials", "y | trials(n) ~ x", "The number of trials of a binomial outcome", true},
      {"cens", "time | cens(censored) ~ x", "Which outcomes are censored: 1 on the right, -1 on the left",
       true},
      {"trunc", "y | trunc(lb = 0) ~ x", "Bounds beyond which no outcome is recorded", true},
      {"weights", "y | weights(w) ~ x", "How many times each row counts", true},
      {"se", "y | se(error) ~ x", "Known standard errors, for a meta-analysis", true},
  });
  return all;
}

}  // namespace credence::formula
