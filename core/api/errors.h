#pragma once

#include "core/api/credence/credence.h"
#include "core/base/error.h"

namespace credence::api {

/// Runs `work`, and turns the core's errors into those that the installed header declares.
template <class Work>
auto withPublicErrors(Work work) {
  try {
    return work();
  } catch (const credence::Cancelled& error) {
    throw Cancelled(error.what());
  } catch (const credence::Error& error) {
    throw Error(error.what());
  }
}

}  // namespace credence::api
