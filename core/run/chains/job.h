#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "core/model/model.h"
#include "core/run/binding/bindings.h"
#include "core/run/chains/columns.h"
#include "core/run/chains/method.h"
#include "core/run/settings.h"

namespace credence::run {

/// What the chains of one run share. It must outlive them.
struct Job {
  /// Throws Error for settings that are out of range or do not suit the model. `initial` is empty, or has one
  /// set of values for all chains, or one for each. An approximation is fitted here, as `work` says.
  Job(std::shared_ptr<const lang::Program> checked, model::Model prepared, Settings chosen,
      std::vector<array::NamedArrays> initial = {}, const WorkOptions& work = {});

  [[nodiscard]] bool hasParameters() const { return model.dimension() > 0; }
  [[nodiscard]] std::size_t warmupIterations() const { return method->warmupIterations(); }
  [[nodiscard]] std::size_t totalIterations() const {
    return warmupIterations() + settings.draws * settings.thin;
  }
  /// How many warm-up draws are kept from a chain's first `iterations`.
  [[nodiscard]] std::size_t warmupDrawsIn(std::size_t iterations) const;

  [[nodiscard]] formats::TraceLayout traceLayout() const;
  /// The columns of some outputs, with the labels that the data gives their axes.
  [[nodiscard]] std::vector<formats::TraceColumn> labelledColumns(const OutputSelection& selection) const;

  std::shared_ptr<const lang::Program> program;
  model::Model model;
  Settings settings;
  std::vector<array::NamedArrays> initialValues;
  OutputSelection outputs;
  Labels labels;
  std::unique_ptr<const Method> method;
};

}  // namespace credence::run
