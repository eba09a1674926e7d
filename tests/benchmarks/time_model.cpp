// Credence's half of benchmark.py: times one model's preparation and gradient, and prints one JSON object.

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <limits>

#include "core/base/timing.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/lang/compile.h"
#include "core/model/model.h"
#include "core/run/inputs.h"

namespace credence {
namespace {

/// The most probable of some seeded points with a finite gradient. Far out in a tail, gradients are so large
/// that CmdStan's tiny steps would still carry it out of the support.
std::vector<double> findPoint(model::Evaluator& evaluator, std::size_t dimension, simd::Random& random) {
  constexpr int enough = 20;
  constexpr int mostTries = 200;
  std::vector<double> best;
  double bestDensity = -std::numeric_limits<double>::infinity();
  std::vector<double> point(dimension);
  std::vector<double> gradient(dimension);
  for (int tries = 0; tries < (best.empty() ? mostTries : enough); ++tries) {
    const double radius = tries % 2 == 0 ? 2 : 0.2;
    for (double& coordinate : point) coordinate = radius * (2 * random.uniform() - 1);
    const double density = evaluator.logDensity(point, gradient);
    if (!std::isfinite(density) || density <= bestDensity) continue;
    if (!std::ranges::all_of(gradient, [](double partial) { return std::isfinite(partial); })) continue;
    best = point;
    bestDensity = density;
  }
  if (best.empty()) throw Error("found no point with a finite log density and gradient");
  return best;
}

/// Batches grow, so that reading the clock costs nothing beside a fast gradient.
double timeGradient(model::Evaluator& evaluator, std::span<const double> point) {
  constexpr double leastSeconds = 0.2;
  std::vector<double> gradient(point.size());
  const auto start = Clock::now();
  std::size_t done = 0;
  for (std::size_t batch = 1; secondsSince(start) < leastSeconds; batch = done / 4 + 1) {
    for (std::size_t i = 0; i < batch; ++i) evaluator.logDensity(point, gradient);
    done += batch;
  }
  return secondsSince(start) / static_cast<double>(done);
}

array::NamedArrays constrainedParameters(const model::Model& model, std::span<const double> draw) {
  array::NamedArrays parameters;
  for (const model::Output& output : model.outputs()) {
    if (output.role != model::Output::Role::Parameter) continue;
    const auto values = draw.subspan(output.offset, output.size);
    parameters[output.name].shape = output.shape;
    parameters[output.name].values.assign(values.begin(), values.end());
  }
  return parameters;
}

array::NamedArrays loadAll(const std::vector<std::filesystem::path>& files) {
  array::NamedArrays data;
  for (const std::filesystem::path& file : files) data.merge(run::loadData(file));
  return data;
}

void timeModel(const std::filesystem::path& program, const std::vector<std::filesystem::path>& dataFiles) {
  const auto start = Clock::now();
  const array::NamedArrays data = loadAll(dataFiles);
  const double readSeconds = secondsSince(start);
  const auto compiled = lang::compile(run::loadSource(program));
  const model::Model model(compiled, data);
  model::Evaluator evaluator(model);
  const double prepareSeconds = secondsSince(start);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (model.dimension() == 0) throw Error("the program has no parameters");

  simd::Random random(1, 0);
  const std::vector<double> point = findPoint(evaluator, model.dimension(), random);
  const auto timed = Clock::now();
  const std::clock_t busy = std::clock();
  const double gradientSeconds = timeGradient(evaluator, point);
  const double busyShare = static_cast<double>(std::clock() - busy) / CLOCKS_PER_SEC / secondsSince(timed);
  std::vector<double> draw(model.drawSize());
  evaluator.constrain(point, draw);
  model::Evaluator everyRow(model::Model(compiled, data, {.passes = {.sufficient = false, .merge = false}}));
  fmt::print(R"({{"dimension": {}, "read": {}, "prepare": {}, "peak_bytes": {}, "gradient": {}, )"
             R"("processor_gradient": {}, "every_row_gradient": {}, "point": {}}})",
             model.dimension(), readSeconds, prepareSeconds, usage.ru_maxrss * 1024, gradientSeconds,
             busyShare * gradientSeconds, timeGradient(everyRow, point),
             formats::formatStanJson(constrainedParameters(model, draw)));
}

void listParameters(const std::filesystem::path& program,
                    const std::vector<std::filesystem::path>& dataFiles) {
  const model::Model model(lang::compile(run::loadSource(program)), loadAll(dataFiles));
  for (const model::Output& output : model.outputs()) {
    if (output.role == model::Output::Role::Parameter && output.size > 0) fmt::print("{}\n", output.name);
  }
}

}  // namespace
}  // namespace credence

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: credence-time-model [--parameters] PROGRAM [DATA]...\n", stderr);
    return 2;
  }
  try {
    if (argc > 2 && argv[1] == std::string_view("--parameters")) {
      credence::listParameters(argv[2], {argv + 3, argv + argc});
    } else {
      credence::timeModel(argv[1], {argv + 2, argv + argc});
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
