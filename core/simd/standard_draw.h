#pragma once

#include "core/simd/random.h"

namespace credence::simd {

/// What the draws of a plan take from on this thread.
inline Random*& presentStream() {
  thread_local Random* stream = nullptr;
  return stream;
}

/// As an effect of a procedure. Machine code knows it by its type, and goes straight to the stream.
struct StandardDraw {
  bool isNormal;

  double operator()(const double* /*nothing*/) const {
    return isNormal ? presentStream()->normal() : presentStream()->uniform();
  }
};

}  // namespace credence::simd
