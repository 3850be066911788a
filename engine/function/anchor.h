#pragma once

#include "function/scalar.h"

namespace freshet {

// The kernel of ANCHOR DAILY: from a TIMESTAMP to the TIMESTAMP at which its period starts.
// The time is a 24-hour 'HH:MM'. An empty zone is UTC.
Result<Kernel> bind_daily_anchor(std::string_view time_of_day, std::string_view zone_or_empty,
                                 ZoneCache& zones);

}  // namespace freshet
