// How a database with files trades safety for speed.
#pragma once

#include "time/calendar.h"

namespace freshet {

// The numbers are those of the C ABI.
enum class SyncMode : uint8_t { kFull, kInterval, kOff, kShared };

struct Durability {
  SyncMode sync = SyncMode::kFull;
  int64_t sync_interval_micros = kMicrosPerSecond;
  // The size of the log that makes a checkpoint due.
  uint64_t checkpoint_bytes = uint64_t{64} << 20;
};

}  // namespace freshet
