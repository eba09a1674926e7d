#pragma once

#include <QObject>
#include <functional>
#include <memory>
#include <stop_token>

namespace credence::ui {

/// Runs jobs off the window's thread, one at a time. A new job cancels the one before, whose result is
/// dropped, and so does destruction, which never waits. `work` must therefore own all that it reads.
class Worker {
public:
  using Failed = std::function<void(const QString& message)>;

  Worker();
  ~Worker();
  Q_DISABLE_COPY_MOVE(Worker)

  /// Calls `work(stop)` on another thread, then on this one `done(result)`, or `failed` with what it threw.
  template <class Work, class Done>
  void start(Work work, Done done, Failed failed) {
    enqueue(
        [work = std::move(work), done = std::move(done)](const std::stop_token& stop) -> Delivery {
          return [done, result = work(stop)]() mutable { done(std::move(result)); };
        },
        std::move(failed));
  }

  void cancel();
  [[nodiscard]] bool isBusy() const { return running_; }

private:
  using Delivery = std::function<void()>;
  using Job = std::function<Delivery(const std::stop_token&)>;
  struct Mailbox;

  void enqueue(Job job, Failed failed);
  void startWaitingJob();
  void finish(const Delivery& delivery);

  QObject receiver_;
  std::shared_ptr<Mailbox> mailbox_;
  std::stop_source stop_;
  Job waiting_;
  bool running_ = false;
};

}  // namespace credence::ui
