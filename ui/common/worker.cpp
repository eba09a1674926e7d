#include "ui/common/worker.h"

#include <QThreadPool>
#include <mutex>
#include <utility>

namespace credence::ui {
namespace {

// More threads than cores, so that a quick job never queues behind slow ones.
constexpr int leastThreads = 32;

}  // namespace

/// Lets a job that outlives its worker find that out.
struct Worker::Mailbox {
  std::mutex mutex;
  Worker* owner = nullptr;
};

Worker::Worker() : mailbox_(std::make_shared<Mailbox>()) {
  mailbox_->owner = this;
  QThreadPool* pool = QThreadPool::globalInstance();
  pool->setMaxThreadCount(std::max(pool->maxThreadCount(), leastThreads));
}

Worker::~Worker() {
  cancel();
  const std::scoped_lock lock(mailbox_->mutex);
  mailbox_->owner = nullptr;
}

void Worker::cancel() {
  waiting_ = nullptr;
  stop_.request_stop();
}

void Worker::enqueue(Job job, Failed failed) {
  cancel();
  waiting_ = [job = std::move(job), failed = std::move(failed)](const std::stop_token& stop) -> Delivery {
    try {
      return job(stop);
    } catch (const std::exception& error) {
      return [failed, message = QString::fromUtf8(error.what())] { failed(message); };
    }
  };
  if (!running_) startWaitingJob();
}

void Worker::startWaitingJob() {
  running_ = true;
  stop_ = {};
  QThreadPool::globalInstance()->start(
      [job = std::exchange(waiting_, nullptr), stop = stop_.get_token(), mailbox = mailbox_] {
        Delivery delivery = job(stop);
        const std::scoped_lock lock(mailbox->mutex);
        if (Worker* owner = mailbox->owner) {
          QMetaObject::invokeMethod(
              &owner->receiver_, [owner, delivery = std::move(delivery)] { owner->finish(delivery); },
              Qt::QueuedConnection);
        }
      });
}

void Worker::finish(const Delivery& delivery) {
  running_ = false;
  if (waiting_) {
    startWaitingJob();
  } else if (!stop_.stop_requested()) {
    delivery();
  }
}

}  // namespace credence::ui
