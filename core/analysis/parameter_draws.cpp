#include "core/analysis/parameter_draws.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

namespace credence::analysis {
namespace {

/// Some variables side by side.
class Joined final : public trace::DrawSource {
public:
  explicit Joined(std::vector<trace::Variable> parts) : parts_(std::move(parts)) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    std::vector<double> rows;
    std::size_t start = 0;
    for (const trace::Variable& part : parts_) {
      const std::size_t offset = std::exchange(start, start + part.size());
      const std::size_t first = std::max(offset, elements.first);
      if (first >= std::min(start, elements.end())) continue;
      const std::size_t count = std::min(start, elements.end()) - first;
      rows.resize(draws.count * count);
      part.source->read(chain, draws, {first - offset, count}, rows);
      for (std::size_t draw = 0; draw < draws.count; ++draw)
        std::copy_n(&rows[draw * count], count, &out[draw * elements.count + first - elements.first]);
    }
  }

private:
  std::vector<trace::Variable> parts_;
};

class Columns final : public trace::DrawSource {
public:
  Columns(std::shared_ptr<const trace::DrawSource> all, std::size_t first)
      : all_(std::move(all)), first_(first) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    all_->read(chain, draws, {first_ + elements.first, elements.count}, out);
  }

private:
  std::shared_ptr<const trace::DrawSource> all_;
  std::size_t first_;
};

class Mapped final : public trace::DrawSource {
public:
  Mapped(std::shared_ptr<const trace::DrawSource> inner, std::function<double(double)> function)
      : inner_(std::move(inner)), function_(std::move(function)) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    inner_->read(chain, draws, elements, out);
    std::ranges::transform(out, out.begin(), function_);
  }

private:
  std::shared_ptr<const trace::DrawSource> inner_;
  std::function<double(double)> function_;
};

class Kept final : public trace::DrawSource {
public:
  Kept(trace::Variable variable, std::vector<std::size_t> lengths)
      : variable_(std::move(variable)),
        lengths_(std::move(lengths)),
        mutexes_(lengths_.size()),
        chains_(lengths_.size()) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    const std::size_t size = variable_.size();
    std::vector<double>& kept = chains_[chain];
    if (const std::scoped_lock lock(mutexes_[chain]); kept.empty())
      kept = readRows(variable_, {{{chain, 0, lengths_[chain]}}});
    for (std::size_t draw = 0; draw < draws.count && elements.count > 0; ++draw)
      std::copy_n(&kept[(draws.first + draw) * size + elements.first], elements.count,
                  &out[draw * elements.count]);
  }

private:
  trace::Variable variable_;
  std::vector<std::size_t> lengths_;
  mutable std::vector<std::mutex> mutexes_;
  mutable std::vector<std::vector<double>> chains_;
};

}  // namespace

trace::Variable parameterDraws(const model::Model& model, const trace::Group& posterior) {
  std::vector<trace::Variable> parts;
  std::size_t size = 0;
  for (const model::Output& output : model.outputs()) {
    if (output.role != model::Output::Role::Parameter || output.size == 0) continue;
    const trace::Variable* saved = posterior.find(output.name);
    if (saved == nullptr)
      throw Error(
          fmt::format("the parameter {} was left out of the draws; sample again with it", output.name));
    if (saved->size() != output.size) {
      throw Error(fmt::format("the draws have {} elements of {}, but these data give it {}", saved->size(),
                              output.name, output.size));
    }
    parts.push_back(*saved);
    size += output.size;
  }
  return keptIfSmall({.dimensions = {{.size = size}}, .source = std::make_shared<Joined>(std::move(parts))},
                     posterior.lengths);
}

array::NamedArrays parametersByName(const model::Model& model, std::span<const double> parameters,
                                    const std::string& origin) {
  array::NamedArrays values;
  for (const model::Output& output : model.outputs()) {
    if (output.role != model::Output::Role::Parameter || output.size == 0) continue;
    const std::span own = parameters.subspan(output.offset, output.size);
    values[output.name] = {output.shape, {own.begin(), own.end()}, origin};
  }
  return values;
}

std::shared_ptr<const trace::DrawSource> columnsOf(const trace::Variable& all, std::size_t first) {
  return std::make_shared<Columns>(all.source, first);
}

trace::Trace parameterTrace(const model::Model& model, const trace::Trace& like, const trace::Variable& all) {
  trace::Trace result{.chainIds = like.chainIds,
                      .groups = {{like.posterior().name, like.posterior().lengths}}};
  for (const model::Output& output : model.outputs()) {
    if (output.role != model::Output::Role::Parameter) continue;
    result.groups[0].variables.push_back({.name = output.name,
                                          .dimensions = {{.size = output.size}},
                                          .source = columnsOf(all, output.offset)});
  }
  return result;
}

trace::Variable mapped(trace::Variable variable, std::function<double(double)> function) {
  variable.source = std::make_shared<Mapped>(variable.source, std::move(function));
  return variable;
}

std::vector<double> readRows(const trace::Variable& variable, std::span<const trace::DrawSlice> slices) {
  const std::size_t size = variable.size();
  std::vector<double> rows(trace::countDraws(slices) * size);
  std::span<double> rest = rows;
  for (const trace::DrawSlice& slice : slices) {
    const std::size_t run =
        slice.step == 1 ? std::max<std::size_t>(1, (1U << 18U) / std::max<std::size_t>(size, 1)) : 1;
    for (std::size_t i = 0; i < slice.count; i += run) {
      const std::size_t count = std::min(run, slice.count - i);
      variable.source->read(slice.chain, {slice.draw(i), count}, {0, size}, rest.first(count * size));
      rest = rest.subspan(count * size);
    }
  }
  return rows;
}

trace::Variable keptIfSmall(trace::Variable variable, std::vector<std::size_t> lengths) {
  constexpr std::size_t mostValues = std::size_t{1} << 23U;
  if (variable.size() * std::reduce(lengths.begin(), lengths.end()) <= mostValues)
    variable.source = std::make_shared<Kept>(variable, std::move(lengths));
  return variable;
}

}  // namespace credence::analysis
