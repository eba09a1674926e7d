// Times the dense kernels beside those of a BLAS and LAPACK, in processor time on one thread.

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "core/ops/kernels/dense.h"
#include "core/ops/op.h"
#include "core/simd/random.h"

namespace credence::ops::dense {
namespace {

void* library = nullptr;

/// Fortran takes every argument by its address.
template <class... Arguments>
void call(const char* name, Arguments*... arguments) {
  static std::pair<const char*, void*> last;
  if (last.first != name) last = {name, dlsym(library, name)};
  reinterpret_cast<void (*)(Arguments*...)>(last.second)(arguments...);
}

/// The best of three batches, each of about 10 ms or one call.
double secondsOf(const std::function<void()>& work) {
  const auto batch = [&](std::size_t calls) {
    const std::clock_t start = std::clock();
    for (std::size_t i = 0; i < calls; ++i) work();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  std::size_t calls = 1;
  double first = 0;
  while ((first = batch(calls)) < 0.005) calls *= 3;
  return std::min({first, batch(calls), batch(calls)}) / static_cast<double>(calls);
}

void compare(int side) {
  const auto n = static_cast<std::size_t>(side);
  const std::size_t stride = strideFor(n);
  const int leading = static_cast<int>(stride);
  Memory memory;
  const Output matrix{memory.atLeast(3 * n * stride + n), stride};
  const Output factor = matrix.from(n, 0);
  const Output work = matrix.from(2 * n, 0);
  simd::Random random(1);
  std::vector<double> compact(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      compact[i * n + j] = factor(i, j) = matrix(i, j) = factor(j, i) = matrix(j, i) =
          random.uniform() + (i == j ? side : 0);
  }
  factorise(factor, n);

  // Both sides start from a fresh copy.
  const auto report = [&](const char* name, Output from, const std::function<void()>& ours,
                          const std::function<void()>& theirs) {
    const auto timed = [&](const std::function<void()>& body) {
      return secondsOf([&] {
        std::copy_n(from.data, n * stride, work.data);
        body();
      });
    };
    const double seconds = timed(ours);
    fmt::print("{:>5} {:<18} {:>12.2f} {:>6.2f}\n", n, name, 1e6 * seconds, timed(theirs) / seconds);
  };
  const double one = 1;
  int status = 0;
  report(
      "product", matrix,
      [&] {
        addProduct(work, 1, matrix.read(), matrix.read(), {n, n, n});
      },
      [&] {
        call("dgemm_", "N", "N", &side, &side, &side, &one, matrix.data, &leading, matrix.data, &leading,
             &one, work.data, &leading);
      });
  report(
      "triangular solve", matrix, [&] { solveTriangular(factor.read(), Triangle::Upper, n, work, n); },
      [&] {
        call("dtrsm_", "R", "L", "N", "N", &side, &side, &one, factor.data, &leading, work.data, &leading);
      });
  report(
      "Cholesky", matrix, [&] { factorise(work, n); },
      [&] { call("dpotrf_", "L", &side, work.data, &leading, &status); });
  // The inverse is the special case that a normal density needs, and has as many operations.
  report(
      "Cholesky's adjoint", factor, [&] { factoriseAdjoint(factor.read(), work, n); },
      [&] { call("dpotri_", "L", &side, work.data, &leading, &status); });

  const Op& eigen = op("symmetric_eigen", {{{"size", side}}});
  const KernelArgument argument{.values = compact.data(), .size = static_cast<std::uint32_t>(n * n)};
  const int spare = 3 * side * side + 100 * side;
  std::vector<double> reals(spare + n);
  std::vector<int> integers(spare);
  report(
      "eigendecomposition", matrix,
      [&] {
        eigen.block().forward(eigen, {&argument, 1}, work.data);
      },
      [&] {
        call("dsyevd_", "V", "L", &side, work.data, &leading, &reals[spare], reals.data(), &spare,
             integers.data(), &spare, &status);
      });
}

}  // namespace
}  // namespace credence::ops::dense

int main(int argc, char** argv) {
  using credence::ops::dense::library;
  if (argc < 3 || (library = dlopen(argv[1], RTLD_NOW)) == nullptr || dlsym(library, "dsyevd_") == nullptr) {
    std::fputs("usage: credence-time-dense LIBRARY SIZE..., where LIBRARY is such as libopenblas.so.0\n",
               stderr);
    return 2;
  }
  fmt::print(" size {:<18} microseconds speed over the library's\n", "kernel");
  for (int i = 2; i < argc; ++i) credence::ops::dense::compare(std::stoi(argv[i]));
  return 0;
}
