#include "core/run/chains/method.h"

#include "core/run/approximations/fitted.h"
#include "core/run/chains/job.h"

namespace credence::run {

Streams::Streams(std::uint64_t seed, std::size_t chain)
    : sampler(seed, chain + 1),
      start(sampler.bits()),
      warmupQuantities(sampler.bits()),
      quantities(sampler.bits()) {}

std::unique_ptr<const Method> makeMethod(const Job& job, const WorkOptions& work) {
  static constexpr std::array makers{makeNuts, makeLaplace, makePathfinder, makeOptimize};
  static_assert(makers.size() == methodNames.size());
  return makers.at(static_cast<std::size_t>(job.settings.method))(job, work);
}

}  // namespace credence::run
