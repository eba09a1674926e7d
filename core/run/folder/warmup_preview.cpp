#include "core/run/folder/warmup_preview.h"

#include <algorithm>
#include <utility>

#include "core/base/files.h"

namespace credence::run {
namespace {

constexpr std::size_t evenRows = 500;  ///< For each chain, if time allows, spread over the whole warm-up.
constexpr std::size_t mostRows = 2 * evenRows;
constexpr auto shortestInterval = std::chrono::milliseconds(4);

}  // namespace

WarmupPreview::WarmupPreview(const Job& job, std::filesystem::path folder)
    : folder_(std::move(folder)),
      parameters_(job.outputs.parametersOnly()),
      layout_{.chains = job.settings.chains,
              .draws = std::min(mostRows, job.warmupIterations()),
              .variables = job.labelledColumns(parameters_)},
      stride_((job.warmupIterations() + evenRows - 1) / evenRows),
      due_(job.settings.chains) {
  job.method->describe(layout_);
  layout_.statistics.push_back({"iteration", array::DType::Int64});
}

void WarmupPreview::offer(Chain& chain, const infer::Transition& transition, Clock::time_point now) {
  Due& due = due_[chain.index()];
  const std::size_t iteration = chain.progress().iterations;
  if (iteration < due.iteration || now < due.time || layout_.variables.empty()) return;
  // Rows come closer at first, or a very long warm-up would show nothing for seconds.
  due = {iteration + std::min(stride_, 1 + iteration / 8), now + shortestInterval, due.rows + 1};
  if (due.rows > layout_.draws) return;

  const std::span<const double> values = chain.parameters(parameters_);
  const std::span<const double> statistics = chain.statistics(transition);
  Row row{chain.index(), {values.begin(), values.end()}, {statistics.begin(), statistics.end()}};
  row.statistics.push_back(static_cast<double>(iteration));
  const std::scoped_lock lock(mutex_);
  pending_.push_back(std::move(row));
}

void WarmupPreview::flush() {
  std::vector<Row> rows;
  {
    const std::scoped_lock lock(mutex_);
    rows.swap(pending_);
  }
  if (rows.empty()) return;
  if (!writer_) writer_ = formats::ZarrTraceWriter::create(folder_, layout_);
  for (const Row& row : rows)
    writer_->append(row.chain, formats::TracePhase::Sampling, row.values, row.statistics);
  writer_->flush();
}

void WarmupPreview::remove() {
  writer_.reset();
  removePath(folder_);
}

}  // namespace credence::run
