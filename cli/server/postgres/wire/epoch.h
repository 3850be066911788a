// What binary dates and times count from.
#pragma once

#include <chrono>

namespace freshet::cli::postgres {

inline constexpr std::chrono::sys_days kEpoch = std::chrono::year(2000) / 1 / 1;

}  // namespace freshet::cli::postgres
