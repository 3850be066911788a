#pragma once

#include <optional>

#include "scenario.h"

namespace property {

// Makes random materialized views over four tables and each other, and changes the tables at random. After
// each step every view must hold what its query gives when it is asked afresh, which shares no maintained
// operator.
std::optional<Failure> play_view_chains(uint64_t seed, Scale scale);

// The same steps, under subscribers to the tables, the views and other queries, who lag, overflow, leave and
// resume. Whenever one has caught up, its snapshot and events must add up to what its query gives.
std::optional<Failure> play_subscriptions(uint64_t seed, Scale scale);

// The same steps, while a refreshable view replaces one of the tables. After a run it must equal its query.
std::optional<Failure> play_refreshes(uint64_t seed);

}  // namespace property
