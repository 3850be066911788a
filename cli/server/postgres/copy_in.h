// COPY FROM STDIN, in two steps: the first holds no lock, and the second waits for no client.
#pragma once

#include "server/postgres/context.h"
#include "server/postgres/spool.h"

namespace freshet::cli::postgres {

class CopyIn {
 public:
  // Fails before any data is sent if the statement could not take it.
  CopyIn(Context& context, const Prepared& statement);

  void receive();
  // Gives the number of rows.
  uint64_t store();

 private:
  Context& context_;
  const Prepared& statement_;
  std::vector<Column> columns_;
  CopyOptions options_;
  Spool spool_;
};

}  // namespace freshet::cli::postgres
