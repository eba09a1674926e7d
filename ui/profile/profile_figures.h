#pragma once

#include "core/profile/distribution_profile.h"
#include "core/profile/preview.h"
#include "ui/plots/figure.h"

namespace credence::ui {

/// A bar for each distribution, at each batch size. `baseline` may be null.
Sheet timeBars(const profile::DistributionProfile& profile, const profile::DistributionProfile* baseline);
/// Values per second against batch size, for the distributions in `chosen`, or all if there are none.
Sheet throughputCurves(const profile::DistributionProfile& profile,
                       const profile::DistributionProfile* baseline, std::vector<std::string> chosen);
Sheet densityOverDraws(const profile::Subject& subject, const profile::Preview& preview);

}  // namespace credence::ui
