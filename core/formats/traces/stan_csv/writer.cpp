#include "core/formats/traces/stan_csv/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/staged_path.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/version.h"
#include "core/formats/arrays/name_pool.h"
#include "core/formats/traces/columns/row_writer.h"
#include "core/formats/traces/statistic_names.h"
#include "core/trace/approximation.h"
#include "core/trace/prior.h"
#include "core/trace/views.h"

namespace credence::formats::stan_csv {
namespace {

using columns::OutputVariable;
using Outputs = std::vector<OutputVariable>;

constexpr std::string_view formatName = "CmdStan CSV";

/// Readers split names at commas and dots, know no quotes, and take a final `__` to mark a statistic.
std::string asStanName(std::string name) {
  const auto isPunctuation = [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte < 0x80 && !(c >= '0' && c <= '9') && !((byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z');
  };
  // A colon and a number, as in `pair:1`, name a part of a tuple.
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool isSlot = name[i] == ':' && i > 0 && name[i + 1] >= '0' && name[i + 1] <= '9';
    if (isPunctuation(name[i]) && !isSlot) name[i] = '_';
  }
  if (name.empty() || name.ends_with("__")) name += 'x';
  return name;
}

/// The same columns from the warm-up groups; empty unless these hold every one.
std::optional<Outputs> inWarmup(const trace::Trace& trace, Outputs outputs) {
  const trace::Group* leader = trace.find(trace::warmupPosteriorGroup);
  if (leader == nullptr || leader->lengths.size() != trace.chainIds.size()) return std::nullopt;
  const trace::Group* group = nullptr;
  std::size_t next = 0;
  for (OutputVariable& output : outputs) {
    output.group.insert(0, trace::warmupPrefix);
    if (group == nullptr || group->name != output.group) group = trace.find(output.group);
    if (group == nullptr || group->lengths != leader->lengths) return std::nullopt;
    // The order is nearly always the same, which spares a search for each of many variables.
    const bool isNext = next < group->variables.size() && group->variables[next].name == output.variable.name;
    const trace::Variable* variable = isNext ? &group->variables[next] : group->find(output.variable.name);
    if (variable == nullptr || variable->shape() != output.variable.shape()) return std::nullopt;
    next = static_cast<std::size_t>(variable - group->variables.data()) + 1;
    output.variable = *variable;
  }
  return outputs;
}

/// The readers in R and Python take only files of one length.
trace::Trace withEqualChains(trace::Trace trace, WriteNotes& notes) {
  const std::vector<std::size_t> lengths = trace.posterior().lengths;
  trace::Selection started;
  std::size_t shortest = SIZE_MAX;
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    if (lengths[chain] == 0) continue;
    started.chains.push_back(chain);
    shortest = std::min(shortest, lengths[chain]);
  }
  if (std::ranges::count(lengths, shortest) == std::ssize(lengths)) return trace;
  notes.push_back(
      fmt::format("{} needs chains of one length, so the {} that have draws are cut to the shortest, {} "
                  "draws; NetCDF and plain CSV keep them all",
                  formatName, started.chains.size(), shortest));
  trace = trace::subset(trace, started);
  for (trace::Group& group : trace.groups) {
    if (group.name != trace::posteriorGroup && trace::followsPosterior(trace, group))
      group.lengths.assign(started.chains.size(), shortest);
  }
  std::ranges::find(trace.groups, trace::posteriorGroup, &trace::Group::name)
      ->lengths.assign(started.chains.size(), shortest);
  return trace;
}

class FolderWriter {
public:
  explicit FolderWriter(const trace::Trace& whole)
      : trace_(withEqualChains(whole, notes_)),
        outputs_(columns::statisticColumns(trace_, formatName, notes_)) {
    const trace::Trace& trace = trace_;
    // Readers find the header by lp__, and tell NUTS by the number of its statistics.
    for (std::size_t i = 0; i < 2; ++i) requireStatistic(i);
    isNuts_ = outputs_.size() >= statisticNames.size();
    for (const trace::Variable& variable : trace.posterior().variables) {
      outputs_.push_back({std::string(trace::posteriorGroup), variable, true});
    }
    const trace::Group* likelihood = trace.find(trace::logLikelihoodGroup);
    if (likelihood != nullptr && likelihood->variables.size() == 1 &&
        trace::followsPosterior(trace, *likelihood) &&
        trace.posterior().find(trace::stanLikelihood) == nullptr) {
      outputs_.push_back({likelihood->name, likelihood->variables.front(), true});
    }
    if (isNuts_) warmup_ = inWarmup(trace, outputs_);
    nameColumns();

    std::vector<std::string_view> written{trace::sampleStatsGroup};
    const auto add = [&](const Outputs& outputs) {
      for (const OutputVariable& output : outputs) {
        if (written.back() != output.group) written.push_back(output.group);
      }
    };
    add(outputs_);
    if (warmup_) add(*warmup_);
    noteGroupsLeftOut(notes_, formatName, trace, written);
  }

  WriteNotes write(const std::filesystem::path& folder, const WorkOptions& work) {
    const auto& lengths = trace_.posterior().lengths;
    const std::vector<std::size_t> warmup = warmup_ ? trace_.find(trace::warmupPosteriorGroup)->lengths
                                                    : std::vector<std::size_t>(lengths.size());
    columns::RowWriter rows(
        std::reduce(lengths.begin(), lengths.end(), std::reduce(warmup.begin(), warmup.end())), work);
    createFolder(folder);
    for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
      OutputFile file(folder / fmt::format("output_{}.csv", chain + 1));
      file.text() += settings(chain, warmup[chain]) + header_;
      if (warmup_) rows.write(file, *warmup_, chain, warmup[chain]);
      if (isNuts_) file.text() += adaptation(chain);
      rows.write(file, outputs_, chain, lengths[chain]);
      file.text() += times();
      file.close();
    }
    return notes_;
  }

private:
  /// Puts a column of NaN in the place of one of CmdStan's first statistics that the trace lacks.
  void requireStatistic(std::size_t place) {
    const std::string name(statisticNames.at(place).arviz);
    if (place < outputs_.size() && outputs_[place].variable.name == name) return;
    std::vector<std::vector<double>> unknown;
    for (const std::size_t length : trace_.posterior().lengths) unknown.emplace_back(length, NAN);
    outputs_.insert(outputs_.begin() + static_cast<std::ptrdiff_t>(place),
                    {std::string(trace::sampleStatsGroup),
                     {.name = name, .source = trace::drawsInMemory(std::move(unknown), 1)}});
  }

  void nameColumns() {
    NamePool pool;
    std::vector<std::string> relabelled;
    for (const OutputVariable& output : outputs_) {
      const trace::Variable& variable = output.variable;
      if (output.group == trace::sampleStatsGroup) {
        const auto name = translateStatistic(variable.name, &StatisticNames::arviz, &StatisticNames::stan);
        header_ += pool.takeLike(asStanName(std::string(name)) + "__") + ',';
        continue;
      }
      const bool isLikelihood = output.group == trace::logLikelihoodGroup;
      std::string name = isLikelihood ? std::string(trace::stanLikelihood) : asStanName(variable.name);
      while (!pool.tryTake(name)) name += 'x';
      if (!isLikelihood && name != variable.name) {
        notes_.push_back(fmt::format("{} is written as {}", printable(variable.name), printable(name)));
      }
      if (std::ranges::any_of(variable.dimensions, [](const auto& axis) { return !axis.labels.empty(); })) {
        relabelled.push_back("the labels of " + variable.name);
      }
      const array::Shape shape = variable.shape();
      for (const std::size_t element : columns::columnOrder(output)) {
        header_ += name;
        for (const std::size_t index : array::unflatten(element, shape))
          header_ += fmt::format(".{}", index + 1);
        header_ += ',';
      }
    }
    header_.back() = '\n';
    noteLeftOut(notes_, formatName, relabelled);
  }

  [[nodiscard]] std::string attribute(std::string_view name) const {
    const auto found = trace_.attributes.find(name);
    return found == trace_.attributes.end() ? "" : found->second;
  }

  /// The first of these attributes that is a number, since each sampler has its own names.
  [[nodiscard]] std::optional<double> number(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (const auto value = parseDouble(attribute(name))) return value;
    }
    return std::nullopt;
  }

  /// A trace has no metric, and a low-rank one would not fit here. Readers demand the lines all the same.
  [[nodiscard]] std::string adaptation(std::size_t chain) const {
    double step = NAN;
    for (const OutputVariable& output : outputs_) {
      if (output.group == trace::sampleStatsGroup && output.variable.name == "step_size")
        output.variable.source->read(chain, {0, 1}, {0, 1}, {&step, 1});
    }
    return fmt::format(
        "# Adaptation terminated\n# Step size = {}\n# Diagonal elements of inverse mass matrix:\n# nan\n",
        step);
  }

  [[nodiscard]] std::string times() const {
    const double warmup = number({"warmup_seconds"}).value_or(NAN);
    const double sampling = number({"sampling_seconds"}).value_or(NAN);
    return fmt::format(
        "# \n#  Elapsed Time: {:.3f} seconds (Warm-up)\n#                {:.3f} seconds (Sampling)\n"
        "#                {:.3f} seconds (Total)\n# \n",
        warmup, sampling, warmup + sampling);
  }

  /// The comments that readers go by. Old and new readers all take 0 and 1 for a flag.
  [[nodiscard]] std::string settings(std::size_t chain, std::size_t warmup) const {
    // cmdstanpy refuses 0, and the number counts no rows unless warm-up is saved.
    const double unsaved = std::max(1.0, number({"warmup", "num_warmup", "tuning_steps"}).value_or(0));
    std::string text = fmt::format(
        "# stan_version_major = 2\n# stan_version_minor = 39\n# stan_version_patch = 0\n"
        "# written_by = Credence {}\n# model = {}\n# method = sample\n#   sample\n#     num_samples = {}\n"
        "#     num_warmup = {:.0f}\n#     save_warmup = {:d}\n#     thin = 1\n",
        version(), attribute("model").empty() ? "unknown" : asStanName(attribute("model")),
        trace_.posterior().lengths[chain], warmup > 0 ? static_cast<double>(warmup) : unsaved, warmup > 0);
    if (const auto target = number({"target_accept", "delta"}))
      text += fmt::format("#     adapt\n#       delta = {}\n", *target);
    text += isNuts_ ? fmt::format(
                          "#     algorithm = hmc\n#       hmc\n#         engine = nuts\n#           nuts\n"
                          "#             max_depth = {}\n#         metric = diag_e\n",
                          number({trace::maxDepthAttribute}).value_or(NAN))
                    : "#     algorithm = unknown\n";
    text += fmt::format("# id = {}\n", trace_.chainIds[chain]);
    if (number({"seed"})) text += fmt::format("# random\n#   seed = {}\n", attribute("seed"));
    if (trace::isPrior(trace_)) text += fmt::format("# {} = true\n", trace::priorAttribute);
    if (const auto approximation = trace::approximationOf(trace_)) {
      for (const auto& [name, value] : approximation->attributes())
        text += fmt::format("# {} = {}\n", name, printable(value));
    }
    const std::string warnings = attribute(trace::samplingWarningsAttribute);
    for (const std::string_view line : splitLines(warnings))
      text += fmt::format("# warning = {}\n", printable(line, 2000));
    return text;
  }

  WriteNotes notes_;
  trace::Trace trace_;
  Outputs outputs_;
  bool isNuts_ = false;
  std::optional<Outputs> warmup_;
  std::string header_;
};

}  // namespace

WriteNotes writeTrace(const trace::Trace& trace, const std::filesystem::path& path, const WorkOptions& work) {
  StagedPath staged(path);
  WriteNotes notes;
  staged.guard([&] { notes = FolderWriter(trace).write(staged.path(), work); });
  staged.commit();
  return notes;
}

}  // namespace credence::formats::stan_csv
