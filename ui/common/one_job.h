#pragma once

#include "ui/common/worker.h"

namespace credence::ui {

/// A worker for code that has no object to keep one in. It ends with its parent at the latest.
struct OneJob : QObject, Worker {
  using QObject::QObject;
};

}  // namespace credence::ui
