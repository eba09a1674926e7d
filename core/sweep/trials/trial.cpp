#include "core/sweep/trials/trial.h"

#include <array>
#include <nlohmann/json.hpp>

namespace credence::sweep {
namespace {

constexpr std::array<std::string_view, 6> statusNames{"pending", "running", "done",
                                                      "failed",  "stopped", "pruned"};

}  // namespace

std::string_view toString(TrialStatus status) {
  return statusNames.at(static_cast<std::size_t>(status));
}

Trial plannedTrial(const Spec& spec, std::uint64_t index, TrialStatus status) {
  Variant variant = spec.variant(index);
  std::string tag = variant.tag();
  return {index,
          spec.id(index),
          std::move(tag),
          status,
          std::move(variant.config),
          std::make_shared<const Json>(Json::object())};
}

Trial failedTrial(const Spec& spec, std::uint64_t index, std::string reason) {
  Trial trial = plannedTrial(spec, index, TrialStatus::Failed);
  trial.error = std::move(reason);
  return trial;
}

std::string formatTrial(const Trial& trial) {
  return formats::dumpJson({{"trial", trial.index},
                            {"id", trial.id},
                            {"tag", trial.tag},
                            {"status", toString(trial.status)},
                            {"config", *trial.config},
                            {"metrics", *trial.metrics},
                            {"seconds", trial.seconds ? Json(*trial.seconds) : Json()},
                            {"error", trial.error.empty() ? Json() : Json(trial.error)}});
}

std::optional<Trial> parseTrial(std::string_view line, const Spec& spec) {
  try {
    Json document = formats::parseJson(line, "");
    const Field record{&document};
    Trial trial{record["trial"].count(), record["id"].text(), record["tag"].text(),
                static_cast<TrialStatus>(record["status"].among(statusNames))};
    if (const Field seconds = record["seconds"]) trial.seconds = seconds.finite();
    if (const Field error = record["error"]) trial.error = toPlainText(*error.value);
    trial.config = std::make_shared<const Json>(std::move(document["config"]));
    trial.metrics = std::make_shared<const Json>(std::move(document["metrics"]));
    const bool belongs = trial.index < spec.count() && trial.id == spec.id(trial.index);
    if (belongs && trial.config->is_object() && trial.metrics->is_object()) return trial;
  } catch (const Error&) {
    // The caller counts it as damage.
  }
  return std::nullopt;
}

}  // namespace credence::sweep
