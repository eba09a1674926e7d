#include "core/stats/mixing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "core/base/error.h"

namespace credence::stats {
namespace {

/// Chains that mix well need only a few lags, each one dot product. About this many cost as much as the
/// Fourier transforms that give them all.
constexpr std::size_t mostDirectLags = 64;
/// A pair of correlations still this large at this lag will not die out within the direct lags.
constexpr std::size_t earlyLag = 8;
constexpr double slowPair = 1.3;

Eigen::Map<Eigen::ArrayXd> view(double* first, std::size_t count) {
  return {first, static_cast<Eigen::Index>(count)};
}

/// Returns the mean. Going by way of the first value leaves a constant exactly zero.
double subtractMean(Eigen::Map<Eigen::ArrayXd> values) {
  const double first = values[0];
  const double offset = (values - first).mean();
  values = (values - first) - offset;
  return first + offset;
}

}  // namespace

struct Mixing::Fourier {
  Eigen::FFT<double> transform{{}, Eigen::FFT<double>::HalfSpectrum};
  std::vector<double> padded;
  std::vector<std::complex<double>> spectrum;
  std::vector<std::complex<double>> power;
};

Mixing::Mixing(std::size_t sequences, std::size_t length)
    : sequences_(sequences),
      length_(length),
      values_(sequences * length),
      means_(sequences),
      fourier_(std::make_unique<Fourier>()) {
  CREDENCE_ASSERT(sequences >= 2 && length >= 2);
}

Mixing::~Mixing() = default;

void Mixing::centre() {
  for (std::size_t i = 0; i < sequences_; ++i) means_[i] = subtractMean(view(&values_[i * length_], length_));
  subtractMean(view(means_.data(), sequences_));
  between_ = view(means_.data(), sequences_).square().sum() / static_cast<double>(sequences_ - 1);
  within_ =
      view(values_.data(), values_.size()).square().sum() / static_cast<double>(sequences_ * (length_ - 1));
  allLags_.clear();
}

double Mixing::rHat() const {
  return std::sqrt(between_ / within_ + 1 - 1 / static_cast<double>(length_));
}

double Mixing::effectiveSize() {
  const auto total = static_cast<double>(values_.size());
  const double pooled = within_ * (1 - 1 / static_cast<double>(length_)) + between_;
  if (pooled == 0) return total;
  const auto correlation = [&](std::size_t lag) { return 1 - (within_ - autocovariance(lag)) / pooled; };

  // Geyer's initial monotone sequence: add pairs of lags while they are positive, none above the one before.
  double even = 1;
  double pair = even + correlation(1);
  double ceiling = pair;
  double sum = 0;
  for (std::size_t lag = 2; pair > 0 && lag + 2 < length_; lag += 2) {
    ceiling = std::min(ceiling, pair);
    sum += ceiling;
    if (allLags_.empty() && (lag > mostDirectLags || (lag == earlyLag && pair > slowPair)))
      transformAllLags();
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  // Half of the pair that ended the sum still counts, which steadies the estimate for antithetic chains.
  const double time = 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0);
  return total / std::max(time, 1 / std::log10(total));
}

double Mixing::autocovariance(std::size_t lag) {
  double sum = 0;
  if (allLags_.empty()) {
    for (std::size_t start = 0; start < values_.size(); start += length_) {
      sum += (view(&values_[start], length_ - lag) * view(&values_[start + lag], length_ - lag)).sum();
    }
  } else {
    sum = allLags_[lag];
  }
  return sum / static_cast<double>(values_.size());
}

void Mixing::transformAllLags() {
  // Padding to twice the length keeps the ends from wrapping round onto each other.
  const std::size_t size = std::bit_ceil(2 * length_);
  auto& [transform, padded, spectrum, power] = *fourier_;
  padded.resize(size);
  spectrum.resize(size / 2 + 1);
  power.assign(spectrum.size(), 0);
  for (std::size_t start = 0; start < values_.size(); start += length_) {
    std::copy_n(&values_[start], length_, padded.begin());
    transform.fwd(spectrum.data(), padded.data(), static_cast<Eigen::Index>(size));
    for (std::size_t i = 0; i < power.size(); ++i) {
      power[i] += spectrum[i].real() * spectrum[i].real() + spectrum[i].imag() * spectrum[i].imag();
    }
  }
  allLags_.resize(size);
  transform.inv(allLags_.data(), power.data(), static_cast<Eigen::Index>(size));
}

}  // namespace credence::stats
