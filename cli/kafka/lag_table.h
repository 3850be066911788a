// The table freshet_kafka_lag of a worker's own database.
#pragma once

#include "kafka/task.h"

namespace freshet::cli::kafka {

// Makes it if it is missing, and replaces its rows in one commit.
void store_lags(freshet_connection* connection, std::span<const Lag> lags);

}  // namespace freshet::cli::kafka
