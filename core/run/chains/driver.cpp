#include "core/run/chains/driver.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "core/base/cores.h"
#include "core/base/parallel.h"
#include "core/base/team.h"
#include "core/exec/opencl/batcher.h"

namespace credence::run {
namespace {

using std::chrono::microseconds;

constexpr microseconds longestTurn{50'000};
/// With many chains on a thread, turns shorten so that each chain still moves this often.
constexpr microseconds longestRound{200'000};
constexpr microseconds firstTick{100'000};
constexpr microseconds tickPeriod{250'000};

class Driver {
public:
  Driver(std::span<const std::unique_ptr<Chain>> chains, DrawSink& sink, const DriverOptions& options)
      : sink_(sink), options_(options) {
    for (const std::unique_ptr<Chain>& chain : chains) {
      if (!chain->isDone()) waiting_.push_back(chain.get());
    }
  }

  void run() {
    const std::size_t chains = waiting_.size();
    if (chains == 0) return;
    const std::size_t cores = workerCount(SIZE_MAX, {.threads = options_.threads});
    // Chains share a device's launch only if each has a thread to wait in. They then take turns at the cores.
    const std::size_t sharing = waiting_.front()->usesDevice() ? exec::opencl::mostChains : 0;
    const std::size_t threads = std::min(chains, std::max(cores, sharing));
    if (threads > cores) cores_.emplace(cores);
    turn_ = std::min(longestTurn, longestRound * static_cast<int>(threads) / static_cast<int>(chains));
    if (threads == 1 && !options_.tick) {
      work(cores);
    } else {
      std::vector<std::jthread> workers;
      guard([&] {
        while (workers.size() < threads) workers.emplace_back([this, size = cores / threads] { work(size); });
        tickUntilIdle(threads);
      });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  template <class Work>
  void guard(const Work& work) {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      options_.stop.request_stop();
    }
  }

  void tickUntilIdle(std::size_t threads) {
    std::unique_lock lock(mutex_);
    Clock::time_point next = Clock::now() + firstTick;
    while (!workerEnded_.wait_until(lock, next, [&] { return endedWorkers_ == threads; })) {
      next = Clock::now() + tickPeriod;
      lock.unlock();
      if (options_.tick) options_.tick();
      lock.lock();
    }
  }

  /// Hands back the chain that had its turn, if any, and takes the one that has waited longest.
  Chain* exchange(Chain* chain) {
    const std::scoped_lock lock(mutex_);
    if (chain != nullptr && !chain->isDone()) waiting_.push_back(chain);
    if (waiting_.empty() || options_.stop.stop_requested()) {
      ++endedWorkers_;
      workerEnded_.notify_one();
      return nullptr;
    }
    chain = waiting_.front();
    waiting_.pop_front();
    return chain;
  }

  void work(std::size_t teamSize) {
    const Team team(teamSize);
    std::optional<Cores::Held> core;
    if (cores_) core.emplace(*cores_);
    for (Chain* chain = exchange(nullptr); chain != nullptr; chain = exchange(chain)) {
      guard([&] { takeTurn(*chain); });
      guard([&] { sink_.turnEnded(*chain); });
    }
  }

  void takeTurn(Chain& chain) {
    try {
      chain.advance(Clock::now() + turn_, sink_);
    } catch (const Cancelled&) {
      options_.stop.request_stop();
    }
  }

  DrawSink& sink_;
  const DriverOptions& options_;
  microseconds turn_{};
  std::optional<Cores> cores_;
  std::mutex mutex_;
  std::condition_variable workerEnded_;
  std::deque<Chain*> waiting_;
  std::size_t endedWorkers_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

Chains initialiseChains(const Job& job, const std::stop_token& stop) {
  Chains chains;
  for (std::size_t index = 0; index < job.settings.chains; ++index) {
    chains.push_back(std::make_unique<Chain>(job, index, stop));
    chains.back()->initialise();
  }
  return chains;
}

void driveChains(std::span<const std::unique_ptr<Chain>> chains, DrawSink& sink,
                 const DriverOptions& options) {
  Driver(chains, sink, options).run();
}

}  // namespace credence::run
