#include "core/base/team.h"

#include <utility>

namespace credence {
namespace {

thread_local Team* currentTeam = nullptr;

}  // namespace

Team::Team(std::size_t size) : size_(size), outer_(std::exchange(currentTeam, this)) {}

Team::~Team() {
  currentTeam = outer_;
}

void Team::forEach(std::size_t count, const Body& body) {
  if (currentTeam != nullptr && currentTeam->size_ > 1 && currentTeam->body_ == nullptr)
    return currentTeam->run(count, body);
  for (std::size_t index = 0; index < count; ++index) body(index);
}

void Team::run(std::size_t count, const Body& body) {
  while (helpers_.size() + 1 < std::min(size_, count))
    helpers_.emplace_back([this](const std::stop_token& stop) { help(stop); });
  std::unique_lock lock(mutex_);
  body_ = &body;
  count_ = count;
  next_ = done_ = 0;
  posted_.notify_all();
  takeIndices(lock);
  finished_.wait(lock, [&] { return done_ == count_; });
  body_ = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::help(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return next_ < count_; })) takeIndices(lock);
}

void Team::takeIndices(std::unique_lock<std::mutex>& lock) {
  while (next_ < count_) {
    const std::size_t index = next_++;
    std::exception_ptr failure;
    lock.unlock();
    try {
      (*body_)(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    if (++done_ == count_) finished_.notify_one();
  }
}

}  // namespace credence
