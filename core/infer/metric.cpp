#include "core/infer/metric.h"

#include <algorithm>

#include "core/base/error.h"

namespace credence::infer {

Metric::Metric(std::size_t dimension) : scale_(dimension), ones_(dimension) {
  std::ranges::fill(ones_.values(), 1.0);
  scale_ = ones_;
}

void Metric::setRank(std::size_t rank) {
  rank_ = rank;
  directions_ = images_ = Vector(rank * scale_.paddedSize());
}

void Metric::assign(const Whitening& whitening) {
  const std::size_t dimension = scale_.size();
  std::ranges::copy(whitening.scales, scale_.data());
  setRank(whitening.stretches.size());
  for (std::size_t k = 0; k < rank_; ++k) {
    for (std::size_t i = 0; i < dimension; ++i) {
      const std::size_t at = k * scale_.paddedSize() + i;
      directions_[at] = whitening.directions[k * dimension + i];
      images_[at] = scale_[i] * directions_[at] * (whitening.stretches[k] - 1);
    }
  }
  multiplyOut();
}

void Metric::multiplyOut() {
  const std::size_t size = isDense() ? scale_.paddedSize() : 0;
  matrix_ = transposed_ = Vector(size * size);
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = 0; row < size; ++row) {
      double entry = row == column ? scale_[row] : 0;
      for (std::size_t k = 0; k < rank_; ++k)
        entry += images_[k * size + row] * directions_[k * size + column];
      matrix_[column * size + row] = transposed_[row * size + column] = entry;
    }
  }
}

double Metric::variance(std::size_t i) const {
  double sum = inverseMass(i);
  for (std::size_t at = i; at < images_.size(); at += scale_.paddedSize())
    sum += images_[at] * (2 * scale_[i] * directions_[at] + images_[at]);
  return sum;
}

void Metric::transfer(Archive& archive) {
  std::size_t rank = rank_;
  archive(scale_, rank);
  if (rank > scale_.size()) throw Error("the saved metric does not fit this model");
  if (rank != rank_) setRank(rank);
  archive(directions_, images_);
  multiplyOut();
}

}  // namespace credence::infer
