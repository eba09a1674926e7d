#include "core/base/cores.h"

#include <utility>

namespace credence {
namespace {

thread_local Cores* held = nullptr;

}  // namespace

Cores::Held::Held(Cores& cores) {
  cores.take();
  held = &cores;
}

Cores::Held::~Held() {
  std::exchange(held, nullptr)->leave();
}

Cores::Lent::Lent() {
  if (held != nullptr) held->leave();
}

Cores::Lent::~Lent() {
  if (held != nullptr) held->take();
}

void Cores::take() {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = ++arrived_;
  freed_.wait(lock, [&] { return number <= admitted_; });
}

void Cores::leave() {
  const std::scoped_lock lock(mutex_);
  ++admitted_;
  freed_.notify_all();
}

}  // namespace credence
