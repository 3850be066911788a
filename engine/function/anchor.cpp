#include "function/anchor.h"

#include "function/scalar_kernel.h"
#include "function/zone_cache.h"
#include "time/parse.h"
#include "time/zone.h"

namespace freshet {

Result<Kernel> bind_daily_anchor(std::string_view time_of_day, std::string_view zone_or_empty,
                                 ZoneCache& zones) {
  TRY_ASSIGN(const int64_t reset, parse_time_of_day(time_of_day));
  TRY_ASSIGN(auto zone, zones.find(zone_or_empty.empty() ? "UTC" : zone_or_empty));
  return Kernel([reset, zone = std::move(zone), cached = Period()](const Call& call) mutable -> Status {
    auto* starts = add_rows<int64_t>(call);
    TRY_ALLOC(starts);
    const Vector& input = call.arguments[0];
    const auto* instants = input.values<int64_t>();
    Period period = cached;
    for (size_t row = 0, rows = call.rows; row < rows; ++row) {
      if (!period.contains(instants[row]) && !input.is_null(row)) [[unlikely]] {
        period = daily_period(*zone, reset, instants[row]);
        period.start = std::max(period.start, kMinTimestamp);
      }
      starts[row] = period.start;
    }
    cached = period;
    return {};
  });
}

}  // namespace freshet
