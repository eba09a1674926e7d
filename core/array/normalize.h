#pragma once

#include <optional>

#include "core/array/dataset.h"
#include "core/base/parallel.h"

namespace credence::array {

class Accelerator;

struct Moments {
  double mean = 0;
  double sd = 0;  ///< Of the population: the sum of squares is divided by n.
};

struct Normalized {
  DatasetPtr dataset;
  std::optional<Moments> moments;  ///< Where one mean and sd serve the whole array.
};

/// A view of (x - mean) / sd, over everything or along `axis` as in NumPy's x.mean(axis), which may count
/// from the end. Float32 and float16 give float32, and all else float64. The result does not depend on the
/// threads.
///
/// Takes one pass over the source now, unless there are too many means to keep: then each read works out its
/// own. Values that are constant or not finite are an Error that names the place. With an `accelerator`, it
/// does the arithmetic, except for values whose squares lie beyond a double's range.
Normalized normalize(DatasetPtr source, std::optional<int> axis, const WorkOptions& work = {},
                     const std::shared_ptr<Accelerator>& accelerator = {});

}  // namespace credence::array
