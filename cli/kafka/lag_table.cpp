#include "kafka/lag_table.h"

#include "database.h"

namespace freshet::cli::kafka {

void store_lags(freshet_connection* connection, std::span<const Lag> lags) {
  execute(connection,
          "CREATE TABLE IF NOT EXISTS freshet_kafka_lag"
          " (topic TEXT, \"partition\" INT, committed_offset BIGINT, end_offset BIGINT, \"lag\" BIGINT)");
  execute(connection, "BEGIN IMMEDIATE");
  try {
    execute(connection, "DELETE FROM freshet_kafka_lag");
    const Statement insert =
        prepare(connection, "INSERT INTO freshet_kafka_lag VALUES ($1, $2, $3, $4, $4 - $3)");
    for (const Lag& lag : lags) {
      bind_text(insert, 1, lag.topic);
      freshet_bind_int64(insert.get(), 2, lag.partition);
      freshet_bind_int64(insert.get(), 3, lag.committed);
      freshet_bind_int64(insert.get(), 4, lag.end);
      run(insert);
    }
    execute(connection, "COMMIT");
  } catch (const Failure&) {
    freshet_execute(connection, "ROLLBACK", FRESHET_TERMINATED, nullptr);
    throw;
  }
}

}  // namespace freshet::cli::kafka
