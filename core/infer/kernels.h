#pragma once

#include <cstddef>

namespace credence::infer {

/// The momenta of a stretch of trajectory, in the order in which it was built.
struct Stretch {
  const double* first = nullptr;
  const double* last = nullptr;
  const double* sum = nullptr;
};

/// The arithmetic of a leapfrog step, each part in one pass. Pointers are a Vector's, and `size` is padded.
struct Kernels {
  /// next = momentum + step / 2 * force; position += step * scale * next.
  void (*kickAndDrift)(std::size_t size, double step, const double* scale, const double* force,
                       const double* momentum, double* next, double* position);
  /// force = scale * gradient; momentum += step / 2 * force. Returns the kinetic energy.
  double (*kick)(std::size_t size, double step, const double* scale, const double* gradient, double* force,
                 double* momentum);
  /// sum += factor * (from[k] . vector) * onto[k], for each of `rank` pairs of columns.
  void (*addProjections)(std::size_t size, std::size_t rank, double factor, const double* from,
                         const double* onto, const double* vector, double* sum);
  // The first two with a square matrix, by columns, in place of the scales.
  void (*kickAndDriftDense)(std::size_t size, double step, const double* matrix, const double* force,
                            const double* momentum, double* next, double* position);
  double (*kickDense)(std::size_t size, double step, const double* matrix, const double* gradient,
                      double* force, double* momentum);
  /// Adds two neighbouring momenta into `sum`; true if they make no U-turn.
  bool (*joinSteps)(std::size_t size, const double* older, const double* newer, double* sum);
  /// Adds the stretches' sums into `sum`, which may be either of them. True if there is no U-turn over the
  /// whole, nor over either stretch with the nearest step of the other.
  bool (*joinStretches)(std::size_t size, const Stretch& older, const Stretch& newer, double* sum);
};

/// The kernels for this processor. Callers keep the table, which spares a dispatch per call.
Kernels bestKernels();

}  // namespace credence::infer
