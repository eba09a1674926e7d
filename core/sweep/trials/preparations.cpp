#include "core/sweep/trials/preparations.h"

#include <nlohmann/json.hpp>

#include "core/base/timing.h"
#include "core/lang/walk.h"
#include "core/model/device_use.h"
#include "core/run/target.h"

namespace credence::sweep {
namespace {

// A grid's data varies faster than its sampler settings, so several are kept, if they are small.
constexpr std::size_t mostKept = 32;
constexpr std::size_t mostKeptValues = 1'000'000;

}  // namespace

std::shared_ptr<const Prepared> Preparations::of(const Variant& variant, const Locate& locate,
                                                 const WorkOptions& work) {
  Json rest = *variant.config;
  const run::Settings settings = settingsOf(variant);
  // A mode may be of another density.
  rest["sampler"] = settings.method == run::MethodKind::Optimize && !settings.jacobian;
  const std::string key = spell(rest) + settings.device + variant.part->place;
  std::erase_if(recent_, [](const auto& entry) { return entry.second->stop.stop_requested(); });
  const auto known = std::ranges::find(recent_, key, &decltype(recent_)::value_type::first);
  if (known != recent_.end()) return known->second;
  std::size_t values = 0;
  std::erase_if(recent_, [&values](const auto& entry) {
    // It has a context of its own, which can take hundreds of megabytes of a GPU's memory.
    if (entry.second->model.deviceUse().name != device::cpu) return true;
    for (const auto& [name, array] : entry.second->inputs.data) values += array.values.size();
    return values > mostKeptValues;
  });
  if (recent_.size() == mostKept) recent_.pop_back();

  const Clock::time_point began = Clock::now();
  run::Inputs inputs = inputsOf(variant, inputFilesOf(variant, locate), work);
  const std::stop_source stop;
  const std::stop_callback forward(work.stop, [&stop] { stop.request_stop(); });
  model::Model model = run::modelOf(inputs, settings, {.stop = stop.get_token()});
  auto made = std::make_shared<const Prepared>(
      Prepared{std::move(inputs), stop, std::move(model), secondsSince(began)});
  if (!hasRandomData(*made->inputs.program)) recent_.emplace_front(key, made);
  return made;
}

bool hasRandomData(const lang::Program& program) {
  return lang::findWithin(program.block(lang::Block::TransformedData), [](const lang::Expression& part) {
           const auto* call = std::get_if<lang::Call>(&part.node);
           return call != nullptr && call->name.ends_with("_rng");
         }) != nullptr;
}

std::vector<double> readParameters(const model::Model& model, const trace::Group& posterior,
                                   std::size_t chain, array::Range draws) {
  std::vector<double> rows;
  for (std::size_t draw = draws.first; draw < draws.end(); ++draw) {
    for (const model::Output& output : model.outputs()) {
      if (output.role != model::Output::Role::Parameter || output.size == 0) continue;
      const trace::Variable* kept = posterior.find(output.name);
      if (kept == nullptr)
        throw Error("the parameter " + output.name + " is needed, so it cannot be excluded");
      rows.resize(rows.size() + output.size);
      kept->source->read(chain, {draw, 1}, {0, output.size}, std::span(rows).last(output.size));
    }
  }
  return rows;
}

}  // namespace credence::sweep
