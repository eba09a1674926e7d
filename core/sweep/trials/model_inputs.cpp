#include "core/sweep/trials/model_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/lang/ast.h"
#include "core/lang/compile.h"
#include "core/lang/suggest.h"
#include "core/model/model.h"
#include "core/sweep/calibration/ranks.h"
#include "core/sweep/trials/formula_inputs.h"
#include "core/sweep/trials/priors.h"
#include "core/trace/selection.h"

namespace credence::sweep {
namespace {

using namespace std::string_view_literals;
using Kind = Node::Kind;
using run::Settings;

struct Setting {
  std::string_view key;
  void (*apply)(Settings& settings, const Field& value);
  bool isWhole = false;
};

constexpr std::array settingTable{
    Setting{"seed", [](Settings& s, const Field& f) { s.seed = f.count(); }, true},
    Setting{"chains", [](Settings& s, const Field& f) { s.chains = f.count(); }, true},
    Setting{"warmup", [](Settings& s, const Field& f) { s.sampler.warmup = f.count(); }, true},
    Setting{"draws", [](Settings& s, const Field& f) { s.draws = f.count(); }, true},
    Setting{"thin", [](Settings& s, const Field& f) { s.thin = f.count(); }, true},
    Setting{"adaptation",
            [](Settings& s, const Field& f) {
              s.sampler.adaptation = static_cast<infer::AdaptationKind>(f.among(infer::adaptationNames));
            }},
    Setting{"reparameterise", [](Settings& s, const Field& f) { s.sampler.reparameterise = f.truth(); }},
    Setting{"target_accept", [](Settings& s, const Field& f) { s.sampler.targetAcceptance = f.finite(); }},
    Setting{"max_depth",
            [](Settings& s, const Field& f) { s.sampler.maxDepth = static_cast<int>(f.count(INT32_MAX)); },
            true},
    Setting{"step_size", [](Settings& s, const Field& f) { s.sampler.stepSize = f.finite(); }},
    Setting{"init_radius", [](Settings& s, const Field& f) { s.initRadius = f.finite(); }},
    Setting{"keep_warmup", [](Settings& s, const Field& f) { s.keepWarmup = f.truth(); }},
    Setting{"method",
            [](Settings& s, const Field& f) {
              s.method = static_cast<run::MethodKind>(f.among(run::methodNames));
            }},
    Setting{"starts", [](Settings& s, const Field& f) { s.starts = f.count(); }, true},
    Setting{"jacobian", [](Settings& s, const Field& f) { s.jacobian = f.truth(); }},
    Setting{"target_ess", [](Settings& s, const Field& f) { s.goal.ess = f.finite(); }},
    Setting{"target_mcse", [](Settings& s, const Field& f) { s.goal.mcse = f.finite(); }},
    Setting{"target_variables", [](Settings& s, const Field& f) { s.goal.variables = f.texts(); }},
    Setting{"max_draws", [](Settings& s, const Field& f) { s.goal.mostDraws = f.count(); }, true},
    Setting{"device",
            [](Settings& s, const Field& f) {
              const std::string& choice = f.text();
              try {
                s.device = device::resolve(choice);
              } catch (const Error& error) {
                f.fail(error.what());
              }
            }},
    Setting{"exclude", [](Settings& s, const Field& f) { s.exclude = f.texts(); }}};

constexpr std::array sectionKeys{"data"sv, "sampler"sv, "model"sv, "priors"sv, "formula"sv};

/// `null` leaves the default.
void apply(const Setting& setting, const Field& value, Settings& settings) {
  if (!value) return;
  setting.apply(settings, value);
  try {
    run::validate(settings);
  } catch (const Error& error) {
    value.fail(error.what());
  }
}

std::vector<Json> examplesOf(const Node& node) {
  return node.domain ? node.domain->examples() : std::vector{resolve(node, 0, 0)};
}

/// Requires that only objects with some of these keys stand at `path`.
void checkKeys(const Part& part, std::string_view path, std::span<const std::string_view> keys) {
  for (const Node* node : part.nodesAt(path)) {
    const Json example = resolve(*node, 0, 0);
    if (const Field field{&example, node->place}) field.allowOnly(keys);
  }
}

/// Results and the form write a nested key as a path, which invites writing it so in the JSON.
void checkSections(const Part& part) {
  for (const Node* node : part.nodesAt("")) {
    for (const std::string& key : node->keys) {
      const std::size_t slash = key.find('/');
      if (slash == std::string::npos) continue;
      throw KeyError(joinPath(node->place, key),
                     fmt::format(R"(a key holds no path; nest it, as in {{"{}": {{"{}": ...}}}})",
                                 printable(key.substr(0, slash)), printable(key.substr(slash + 1))));
    }
  }
  checkKeys(part, "", sectionKeys);
}

[[noreturn]] void refuseFractions(const Node& node) {
  throw KeyError(node.place, fmt::format("expected a whole number, but {} gives fractions; use randint, "
                                         "lograndint or a whole step",
                                         node.domain.value().kind().name));
}

void checkSettings(const Part& part) {
  checkKeys(part, "sampler", samplerKeys());
  for (const Setting& setting : settingTable) {
    for (const Node* node : part.nodesAt(joinPath("sampler", setting.key))) {
      for (const Json& example : examplesOf(*node)) {
        if (setting.isWhole && node->domain && !wholeOf(example)) refuseFractions(*node);
        Settings settings;
        apply(setting, {&example, node->place}, settings);
      }
    }
  }
}

/// For each data variable, whether every program that declares it wants integers.
using DeclaredData = std::map<std::string, bool>;

void addDeclaredData(const lang::Program& program, DeclaredData& declared) {
  for (const lang::Statement& statement : program.block(lang::Block::Data)) {
    if (const auto* declaration = std::get_if<lang::Declaration>(&statement.node)) {
      bool& isInteger = declared.try_emplace(declaration->name, true).first->second;
      isInteger = isInteger && declaration->declared && declaration->declared->type.kind == ir::Kind::Int;
    }
  }
}

void requireIntegers(const Node& node) {
  for (const NodePtr& child : node.children) requireIntegers(*child);
  if (!node.children.empty()) return;
  for (const Json& example : examplesOf(node)) {
    forEachLeaf(example, node.place, SIZE_MAX, [&node](const std::string& path, const Json& leaf) {
      if (!leaf.is_number() || wholeOf(leaf)) return;
      if (node.domain) refuseFractions(node);
      Field{&leaf, path}.failExpecting("a whole number, as the program declares");
    });
  }
}

void checkDataValues(const Part& part, const DeclaredData& declared) {
  std::vector<std::string_view> names;
  for (const auto& entry : declared) names.emplace_back(entry.first);
  for (const Node* section : part.nodesAt("data")) {
    if (section->kind != Kind::Object && !resolve(*section, 0, 0).is_null()) {
      throw KeyError(section->place, "expected an object of data variables; data files go under run/data");
    }
    for (std::size_t i = 0; i < section->keys.size(); ++i) {
      const std::string& name = section->keys[i];
      if (!declared.contains(name)) {
        throw KeyError(joinPath(section->place, name),
                       "the program's data block declares no such variable" + lang::suggest(name, names));
      }
      for (const Node* node : nodesAt(*section->children[i], "")) {
        const Json example = resolve(*node, 0, 0);
        try {
          if (!example.is_null()) formats::parseStanValue(spell(example), name, "");
        } catch (const Error&) {
          Field{&example, node->place}.failExpecting("a number or a rectangular array of numbers");
        }
      }
      if (declared.at(name)) requireIntegers(*section->children[i]);
    }
  }
}

using Programs = std::vector<std::shared_ptr<const lang::Program>>;

/// Compiles the programs with some values of one prior.
void tryPrior(const Programs& programs, const std::string& place, const std::string& name, const Node& axis) {
  constexpr std::size_t mostTried = 100;
  const std::vector<const Node*> nodes = nodesAt(axis, "");
  for (const Node* node : std::span(nodes).first(std::min(nodes.size(), mostTried))) {
    for (std::uint64_t point = 0; point < std::min<std::uint64_t>(node->points, mostTried); ++point) {
      const Json example{{name, resolve(*node, point, 0)}};
      for (const auto& program : programs) withPriors(*program, {&example, place});
    }
  }
}

void checkPriors(const Part& part, const Programs& programs) {
  std::vector<std::string> known;
  for (const auto& program : programs) {
    for (PriorStatement& prior : priorsOf(*program)) known.push_back(std::move(prior.name));
  }
  const std::vector<std::string_view> names(known.begin(), known.end());
  if (names.empty() && !part.nodesAt("priors").empty())
    throw KeyError(part.nodesAt("priors")[0]->place, "no statement gives a parameter a distribution");
  checkKeys(part, "priors", names);
  for (const Node* section : part.nodesAt("priors")) {
    for (std::size_t i = 0; i < section->keys.size(); ++i)
      tryPrior(programs, section->place, section->keys[i], *section->children[i]);
  }
}

void checkObjectives(const Spec& spec, std::span<const std::string> outputs) {
  static constexpr std::array figures{"mean"sv, "sd"sv, "q5"sv, "q50"sv, "q95"sv, "mcse"sv};
  static constexpr std::array ofTheFit{"seconds"sv,        "divergences"sv, "max_r_hat"sv,     "min_ess"sv,
                                       "ess_per_second"sv, "gradients"sv,   "draws"sv,         "lp"sv,
                                       "pareto_k"sv,       "loo_elpd"sv,    "loo_elpd_mcse"sv, "loo_se"sv,
                                       "loo_p"sv,          "loo_max_k"sv,   "loo_high_k"sv};
  const auto require = [&](const std::string& metric) {
    const bool isOfOutput = std::ranges::count(outputs, metric.substr(0, metric.find_first_of("[/"))) > 0;
    const bool hasFigure = std::ranges::count(figures, metric.substr(metric.rfind('/') + 1)) > 0;
    if ((isOfOutput && hasFigure) || std::ranges::count(ofTheFit, metric) > 0) return;
    throw KeyError("objective",
                   fmt::format("a trial has no metric \"{}\"; for a quantity of the program, write its "
                               "name, a slash, and {}; for the fit, {}",
                               printable(metric), listOf(figures), listOf(ofTheFit)));
  };
  for (const Objective& objective : spec.search().objectives) {
    require(objective.metric);
    // The default need not exist.
    if (objective.error != objective.metric + "_mcse") require(objective.error);
  }
}

/// Each program with the place that first names it.
std::vector<std::pair<std::string, std::string>> namedPrograms(const Part& part) {
  std::vector<std::pair<std::string, std::string>> programs;
  if (!part.run->model.empty()) programs.emplace_back(part.run->model, joinPath(part.place, "run/model"));
  if (part.run->calibration && !part.run->calibration->fit.empty())
    programs.emplace_back(part.run->calibration->fit, joinPath(part.place, "run/calibrate/fit"));
  for (const Node* node : part.nodesAt("model")) {
    const Json example = resolve(*node, 0, 0);
    const std::string name = Field{&example, node->place}.text();
    if (std::ranges::none_of(programs, [&name](const auto& known) { return known.first == name; })) {
      programs.emplace_back(name, node->place);
    }
  }
  return programs;
}

run::InputFiles formulaFilesOf(const Runnable& runnable, const Locate& locate) {
  return {.program = runnable.model.empty() ? std::filesystem::path() : locate(runnable.model),
          .data = {locate(runnable.data.front())}};
}

void reportOtherRows(const Spec& spec, const std::string& place, std::vector<std::string>& warnings) {
  const std::string problem =
      "the formulas leave out different incomplete rows, so their loo figures cannot be compared; remove "
      "those "
      "rows from the table to fit all to the same";
  if (needsLoo(spec)) throw KeyError(place, problem);
  warnings.push_back(place + ": " + problem);
}

Programs programsOfFormulas(const Spec& spec, const Part& part, const Locate& locate,
                            const std::stop_token& stop, std::vector<std::string>& warnings) {
  const FormulaBase base(part, formulaFilesOf(*part.run, locate), {.stop = stop});
  Programs programs;
  std::set<std::vector<std::size_t>> dropped;
  const auto add = [&](const Json& formulas, const std::string& place) {
    try {
      const formula::Model model = base.write({&formulas});
      programs.push_back(base.inputsOf(model).program);
      dropped.insert(base.droppedRows(model));
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      throw KeyError(place, error.what());
    }
  };
  if (!part.run->formula->formulas.empty()) add(Json(), joinPath(part.place, "run/formula"));
  for (const Node* node : part.nodesAt("formula")) {
    for (std::uint64_t point = 0; point < node->points; ++point) add(resolve(*node, point, 0), node->place);
  }
  if (dropped.size() > 1) reportOtherRows(spec, joinPath(part.place, "space/formula"), warnings);
  return programs;
}

void checkQuantities(const Part& part, std::span<const std::string> outputs) {
  const std::vector<std::string_view> names(outputs.begin(), outputs.end());
  const std::vector<std::string> patterns = part.run->quantities.value_or(std::vector<std::string>());
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const std::string variable = patterns[i].substr(0, patterns[i].find('['));
    const auto matches = [&variable](std::string_view name) { return trace::matchesPattern(variable, name); };
    if (std::ranges::any_of(names, matches)) continue;
    throw KeyError(joinPath(part.place, fmt::format("run/quantities/{}", i)),
                   fmt::format("no parameter, transformed parameter or generated quantity is called `{}`{}",
                               printable(variable), lang::suggest(variable, names)));
  }
}

/// Prepares the first trial, and lets it fail unless the others would too.
void tryFirstTrial(const Spec& spec, const Part& part, const Locate& locate, const std::stop_token& stop) {
  const Variant variant = spec.variant(part.starts.front());
  const auto variesBelow = [&part](std::string_view section) {
    return std::ranges::any_of(part.samples, [section](const Sample& sample) {
      return std::ranges::any_of(sample.shownPaths, [section](const std::string& path) {
        return path.empty() || path.starts_with(section);
      });
    });
  };
  bool isAnyMissing = true;
  try {
    const run::Inputs inputs =
        inputsOf(variant, inputFilesOf(variant, locate, includePathsOf(part, locate)), {.stop = stop});
    isAnyMissing = std::ranges::any_of(run::dataNames(*inputs.program), [&inputs](const std::string& name) {
      const auto found = inputs.data.find(name);
      return found == inputs.data.end() || !found->second.problem.empty();
    });
    if (!isAnyMissing && (variesBelow("data") || variesBelow("model") || variesBelow("priors"))) return;
    const model::Model model(inputs.program, inputs.data, {.seed = settingsOf(variant).seed, .stop = stop});
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw KeyError(joinPath(part.place, "run/data"), error.what());
  }
}

}  // namespace

std::span<const std::string_view> samplerKeys() {
  static constexpr auto keys = [] {
    std::array<std::string_view, settingTable.size()> all{};
    std::ranges::transform(settingTable, all.begin(), &Setting::key);
    return all;
  }();
  return keys;
}

Settings settingsOf(const Variant& variant) {
  Settings settings{.seed = variant.seed()};
  const Field sampler = Field{variant.config.get()}["sampler"];
  if (sampler) sampler.allowOnly(samplerKeys());
  for (const Setting& setting : settingTable) apply(setting, sampler[setting.key], settings);
  return settings;
}

std::vector<std::filesystem::path> includePathsOf(const Part& part, const Locate& locate) {
  std::vector<std::filesystem::path> folders;
  std::ranges::transform(part.run->includePaths, std::back_inserter(folders), locate);
  return folders;
}

run::InputFiles inputFilesOf(const Variant& variant, const Locate& locate,
                             std::vector<std::filesystem::path> includePaths, const std::string& program) {
  const Runnable& runnable = variant.part->run.value();
  const Field config{variant.config.get()};
  run::InputFiles files{.includePaths = std::move(includePaths)};
  if (runnable.formula) return formulaFilesOf(runnable, locate);
  files.program = locate(config["model"] || runnable.model.empty() ? config["model"].text() : runnable.model);
  if (!program.empty()) files.program = locate(program);
  for (const std::string& name : runnable.data) files.data.push_back(locate(name));
  const Field data = config["data"];
  if (!data || !data.value->is_object()) return files;
  // Of several programs, each takes the values that it declares.
  const std::vector<std::string> declared =
      run::dataNames(*lang::compile(run::loadSource(files.program, files.includePaths)));
  for (const auto& [name, value] : data.value->items()) {
    if (value.is_null() || std::ranges::find(declared, name) == declared.end()) continue;
    files.assignments.push_back(name + "=" + spell(value));
  }
  return files;
}

run::Inputs inputsOf(const Variant& variant, const run::InputFiles& files, const WorkOptions& work) {
  run::Inputs inputs;
  if (variant.part->run.value().formula) {
    const FormulaBase base(*variant.part, files, work);
    inputs = base.inputsOf(base.write(Field{variant.config.get()}["formula"]));
  } else {
    inputs = run::loadInputs(files, work);
  }
  if (const Field priors = Field{variant.config.get()}["priors"])
    inputs.program = withPriors(*inputs.program, priors);
  return inputs;
}

bool needsLoo(const Spec& spec) {
  return std::ranges::any_of(spec.search().objectives,
                             [](const Objective& objective) { return objective.metric.starts_with("loo_"); });
}

std::vector<std::string> programsOf(const Part& part) {
  std::vector<std::string> names;
  for (auto& [name, place] : namedPrograms(part)) names.push_back(std::move(name));
  return names;
}

void checkModels(const Spec& spec, const Part& part, const Locate& locate, const std::stop_token& stop,
                 std::vector<std::string>& warnings) {
  checkSections(part);
  checkSettings(part);
  if (part.run->calibration && spec.count() > 0) {
    // The ranks of all trials are judged together, and only the first is examined.
    if (!part.samples.front().shownPaths.empty())
      throw KeyError("space",
                     "the simulations of a calibration are all alike, so nothing in its space may vary");
    checkCalibration(spec.variant(0), locate, stop, warnings);
  }
  DeclaredData declared;
  std::vector<std::string> outputs;
  Programs compiled = part.run->formula ? programsOfFormulas(spec, part, locate, stop, warnings) : Programs();
  auto programs = namedPrograms(part);
  // No trial runs the program that formulas start from.
  if (part.run->formula) programs.clear();
  if (programs.empty() && compiled.empty())
    throw KeyError(joinPath(part.place, "run"), "give a model, a formula or a command");
  for (const auto& [name, place] : programs) {
    try {
      const auto program = lang::compile(run::loadSource(locate(name), includePathsOf(part, locate)));
      compiled.push_back(program);
      addDeclaredData(*program, declared);
    } catch (const Error& error) {
      throw KeyError(place, error.what());
    }
  }
  for (std::size_t i = 0; i < part.run->data.size(); ++i) {
    const std::filesystem::path file = locate(part.run->data[i]);
    if (isFile(file) || isFolder(file)) continue;
    throw KeyError(joinPath(part.place, fmt::format("run/data/{}", i)), "there is no file " + file.string());
  }
  checkDataValues(part, declared);
  checkPriors(part, compiled);
  for (const auto& program : compiled) std::ranges::copy(outputNames(*program), std::back_inserter(outputs));
  checkQuantities(part, outputs);
  checkObjectives(spec, outputs);
  if (part.end > part.starts.front()) tryFirstTrial(spec, part, locate, stop);
}

std::vector<std::string> outputNames(const lang::Program& program) {
  using lang::Block;
  std::vector<std::string> names;
  for (const Block block : {Block::Parameters, Block::TransformedParameters, Block::GeneratedQuantities}) {
    for (const lang::Statement& statement : program.block(block)) {
      if (const auto* declaration = std::get_if<lang::Declaration>(&statement.node)) {
        names.push_back(declaration->name);
      }
    }
  }
  return names;
}

}  // namespace credence::sweep
