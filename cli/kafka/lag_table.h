// The table freshet_kafka_lag of a worker's own database.
#pragma once

#include "kafka/task.h"

namespace freshet::cli::kafka {

// It is then empty.
void create_lag_table(freshet_connection* connection);
// Replaces its rows, in one commit.
void store_lags(freshet_connection* connection, std::span<const Lag> lags);

}  // namespace freshet::cli::kafka
