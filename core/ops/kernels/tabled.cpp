#include "core/ops/kernels/tabled.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "core/ops/kernels/row_pairs.h"
#include "core/simd/lanes.h"
#include "core/simd/special.h"

namespace credence::ops {
namespace {

using Sizes = std::span<const std::size_t>;

/// To the nearest, so that it has a slope of zero.
std::int64_t positionIn(double entry) {
  return static_cast<std::int64_t>(entry + 0.5);  // NOLINT(bugprone-incorrect-roundings): never negative
}

/// Calls `work` with a size that is known when compiling if it is small, so that loops over it are unrolled.
template <std::size_t Largest, class Work>
void withSize(std::size_t size, Work work) {
  if constexpr (Largest < 2) {
    work(size);
  } else if (size == Largest) {
    work(std::integral_constant<std::size_t, Largest>());
  } else {
    withSize<Largest - 1>(size, work);
  }
}

constexpr std::size_t longestUnrolledRow = 8;

/// Rows are too short for wider packs, and their loads are what takes the time.
using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;

Pair pairAt(const double* values) {
  Pair pair;
  std::memcpy(&pair, values, sizeof pair);
  return pair;
}

void multiplyRows(const Op& op, KernelArguments x, Rows rows, double* results) {
  withSize<longestUnrolledRow>(op.staticArgument(0), [&](auto size) {
    const std::size_t length = size;
    const double* offsets = x[2].values + 2 * rows.first;
    for (std::size_t row = 0; row < rows.count; ++row) {
      const double* a = x[0].values + positionIn(offsets[2 * row]);
      const double* b = x[1].values + positionIn(offsets[2 * row + 1]);
      double total = -0.0;
      std::size_t k = 0;
#pragma GCC unroll 4
      for (; k + 1 < length; k += 2) {
        const Pair products = pairAt(a + k) * pairAt(b + k);
        total = total + products[0] + products[1];
      }
      results[row] = k < length ? total + a[k] * b[k] : total;
    }
  });
}

void multiplyRowsAdjoint(const Op& op, KernelArguments x, Rows rows, const double* adjoints) {
  addRowPairAdjoints(x[0], x[1], x[2].values + 2 * rows.first, op.staticArgument(0), rows.count, adjoints);
}

/// Holds each logarithm's number as a mantissa near 1 and a power of two of any size. No step then waits for
/// an exponential or a logarithm, and none underflows. An infinity or a NaN is in the exponent alone.
class LogSumScan : public BlockState {
public:
  explicit LogSumScan(const Op& op) : width_(op.staticArgument(0)), rows_(op.staticArgument(1)) {}

  void forward(KernelArguments x, double* results) override {
    if (table_.empty()) allocate(x);
    split(x[0].values);
    withSize<widestUnrolled>(width_, [this](auto width) { addUp(width); });
    apply(op<"log">(), mantissas_.data() + given_, rows_, scratch_.data());
    for (std::size_t row = 0; row < rows_; ++row)
      results[row] = scratch_[row] + exponents_[given_ + row] * std::numbers::ln2;
  }

  void backward(KernelArguments x, const double* adjoints) override {
    if (x[0].adjoints == nullptr) return;
    std::fill_n(scratch_.begin(), given_, 0.0);
    std::copy_n(adjoints, rows_, scratch_.data() + given_);
    withSize<widestUnrolled>(width_, [this](auto width) { handBack(width); });
    for (std::size_t i = 0; i < given_; ++i) x[0].adjoints[i] += scratch_[i];
  }

private:
  static constexpr std::size_t widestUnrolled = 4;
  static constexpr std::int64_t bias = 1023;
  static constexpr unsigned mantissaBits = 52;

  struct Row {
    std::uint32_t count;
    std::uint32_t firstPosition;
    std::uint32_t firstEntry;
    double scale = 0;  ///< From its entries to their shares of the sum.
  };

  static void apply(const Op& function, const double* values, std::size_t count, double* results) {
    const KernelArgument argument{.values = values};
    function.elementwise().forward({&argument, 1}, {0, count}, results);
  }

  /// Zero below the normal numbers.
  static double powerOfTwo(std::int64_t exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + bias) << mantissaBits);
  }

  void allocate(KernelArguments x) {
    given_ = x[0].size;
    std::uint32_t entries = 0;
    for (const double* next = x[1].values; table_.size() < rows_;) {
      const auto count = static_cast<std::uint32_t>(positionIn(*next++));
      table_.push_back({count, static_cast<std::uint32_t>(positions_.size()), entries});
      for (std::size_t i = 0; i < std::max<std::size_t>(1, count * width_); ++i)
        positions_.push_back(static_cast<std::uint32_t>(positionIn(*next++)));
      entries += count;
      powers_.resize(std::max<std::size_t>(powers_.size(), count));
    }
    entries_.resize(entries);
    for (std::vector<double>* all : {&mantissas_, &exponents_, &scratch_})
      all->resize(given_ + rows_ + simd::maxLanes);
  }

  void split(const double* logarithms) {
    constexpr double rounder = 0x1.8p52;
    constexpr double ln2High = 0x1.62e42feep-1;
    constexpr double ln2Low = 0x1.a39ef35793c76p-33;
    for (std::size_t i = 0; i < given_; ++i) {
      const double exponent = exponents_[i] = (logarithms[i] * std::numbers::log2e + rounder) - rounder;
      const double rest = (logarithms[i] - exponent * ln2High) - exponent * ln2Low;
      scratch_[i] = std::abs(rest) < 1 ? rest : 0;
    }
    apply(op<"exp">(), scratch_.data(), given_, mantissas_.data());
  }

  [[gnu::flatten]] void addUp(auto width) {
    std::size_t next = given_;
    for (Row& row : table_) {
      if (row.count > 0) {
        withSize<widestUnrolled>(row.count, [&](auto count) { addRow(row, width, count, next++); });
        continue;
      }
      mantissas_[next] = 1 / mantissas_[positions_[row.firstPosition]];
      exponents_[next++] = -exponents_[positions_[row.firstPosition]];
    }
  }

  template <class Count>
  void addRow(Row& row, auto widthGiven, Count countGiven, std::size_t result) {
    const std::size_t width = widthGiven;
    const std::size_t count = countGiven;
    const std::uint32_t* positions = &positions_[row.firstPosition];
    double* kept = &entries_[row.firstEntry];
    // A short row stays in registers.
    std::array<double, 2 * widestUnrolled> local;  // NOLINT(*-member-init)
    double* entries = std::is_integral_v<Count> ? kept : local.data();
    double* powers = std::is_integral_v<Count> ? powers_.data() : local.data() + widestUnrolled;
    double top = -simd::infinity;
    bool isUndefined = false;
#pragma GCC unroll 4
    for (std::size_t j = 0; j < count; ++j, positions += width) {
      entries[j] = mantissas_[positions[0]];
      powers[j] = exponents_[positions[0]];
#pragma GCC unroll 4
      for (std::size_t k = 1; k < width; ++k) {
        entries[j] *= mantissas_[positions[k]];
        powers[j] += exponents_[positions[k]];
      }
      top = std::max(top, powers[j]);
      isUndefined |= std::isnan(powers[j]);
    }
    if (isUndefined || std::isinf(top)) {
      std::fill_n(kept, count, 0.0);
      row.scale = !isUndefined && top < 0 ? 0 : simd::notANumber;
      mantissas_[result] = 1;
      exponents_[result] = isUndefined ? simd::notANumber : top;
      return;
    }
    double sum = 0;
#pragma GCC unroll 4
    for (std::size_t j = 0; j < count; ++j)
      sum += kept[j] =
          entries[j] * powerOfTwo(static_cast<std::int64_t>(std::max<double>(powers[j] - top, -bias)));
    const std::int64_t excess = (std::bit_cast<std::int64_t>(sum) >> mantissaBits) - bias;
    row.scale = 1 / sum;
    mantissas_[result] = sum * powerOfTwo(-excess);
    exponents_[result] = top + static_cast<double>(excess);
  }

  void handBack(auto size) {
    const std::size_t width = size;
    double* adjoints = scratch_.data();
    for (std::size_t i = rows_; i-- > 0;) {
      const Row& row = table_[i];
      const double adjoint = adjoints[given_ + i];
      if (adjoint == 0) continue;
      const std::uint32_t* positions = &positions_[row.firstPosition];
      if (row.count == 0) adjoints[*positions] -= adjoint;
      const double factor = adjoint * row.scale;
      for (std::size_t j = 0; j < row.count; ++j, positions += width) {
        const double share = factor * entries_[row.firstEntry + j];
#pragma GCC unroll 4
        for (std::size_t k = 0; k < width; ++k) adjoints[positions[k]] += share;
      }
    }
  }

  std::size_t width_;
  std::size_t rows_;
  std::size_t given_ = 0;
  std::vector<Row> table_;
  std::vector<std::uint32_t> positions_;
  std::vector<double> mantissas_;
  std::vector<double> exponents_;
  std::vector<double> entries_;
  std::vector<double> powers_;  ///< Of one row's entries.
  std::vector<double> scratch_;
};

}  // namespace

OpDefinition rowProducts() {
  return {.name = "row_products",
          .arity = 3,
          .statics = {{"length", 1}},
          .block = {.size = [](const Op&, Sizes sizes) { return sizes[2] / 2; },
                    .forward =
                        [](const Op& op, KernelArguments x, double* results) {
                          multiplyRows(op, x, {0, x[2].size / 2}, results);
                        },
                    .backward =
                        [](const Op& op, KernelArguments x, const double*, const double* adjoints) {
                          multiplyRowsAdjoint(op, x, {0, x[2].size / 2}, adjoints);
                        },
                    .forwardRows = multiplyRows,
                    .backwardRows = multiplyRowsAdjoint},
          .examples = {
              {{{"length", 3}}, {{1, -2, 3, 0.5, 4, -1}, {2, 7, -3, 1, 5, 6}, {0, 3, 3, 3, 0, 0}}},
              {{{"length", 9}}, {{1, -2, 3, 0.5, 4, -1, 2, 7, -3}, {2, 7, -3, 1, 5, 6, 1, 2, 3}, {0, 0}}}}};
}

OpDefinition logSumScan() {
  return {.name = "log_sum_scan",
          .arity = 2,
          .statics = {{"width", 1}, {"rows", 1}, {"entries", 1}},
          .block = {.size = [](const Op& op, Sizes) { return op.staticArgument(1); },
                    .forward = [](const Op& op, KernelArguments x,
                                  double* results) { LogSumScan(op).forward(x, results); },
                    .backward =
                        [](const Op& op, KernelArguments x, const double*, const double* adjoints) {
                          LogSumScan scan(op);
                          scan.forward(x, std::vector<double>(op.staticArgument(1)).data());
                          scan.backward(x, adjoints);
                        },
                    .makeState = [](const Op& op, bool) -> std::unique_ptr<BlockState> {
                      return std::make_unique<LogSumScan>(op);
                    },
                    .nanoseconds =
                        [](const Op& op) {
                          return static_cast<double>(4 * op.staticArgument(1) +
                                                     op.staticArgument(0) * op.staticArgument(2));
                        }},
          .examples = {{{{"width", 2}, {"rows", 3}, {"entries", 5}},
                        {{0.5, -1, 2}, {2, 0, 1, 2, 2, 0, 3, 3, 4, 0, 3, 1, 2, 2}}}}};
}

}  // namespace credence::ops
