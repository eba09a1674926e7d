#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/infer/archive.h"

namespace credence::infer {

/// How much each coordinate of a chain's draws follows the draw before.
class Persistence {
public:
  void add(std::span<const double> draw) {
    rows_.resize(draw.size());
    for (std::size_t i = 0; i < draw.size(); ++i) {
      Row& row = rows_[i];
      if (++row.count > 1) row.moves += (draw[i] - row.last) * (draw[i] - row.last);
      const double deviation = (row.last = draw[i]) - row.mean;
      row.mean += deviation / row.count;
      row.squares += deviation * (draw[i] - row.mean);
    }
  }

  /// The draws for an effective one of the slowest coordinate, were it an autoregression; at least 1.
  [[nodiscard]] double slowest() const {
    double most = 1;
    for (const Row& row : rows_) most = std::max(most, row.moves > 0 ? 4 * row.squares / row.moves - 1 : 1);
    return most;
  }

  void transfer(Archive& archive) { archive(rows_); }

private:
  struct Row {
    double count = 0;
    double last = 0;
    double mean = 0;
    double squares = 0;
    double moves = 0;  ///< Squared.
  };

  std::vector<Row> rows_;
};

}  // namespace credence::infer
