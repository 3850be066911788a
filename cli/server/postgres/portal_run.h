// Runs a portal, and sends all that comes of it.
#pragma once

#include "server/postgres/context.h"

namespace freshet::cli::postgres {

struct Request {
  // When its columns are sent first: a simple query says nothing if there are none.
  enum class Heading : uint8_t { kNever, kIfAny, kAlways };

  Heading heading = Heading::kNever;
  uint64_t most_rows = UINT64_MAX;
  // Whether the end of its batch is known to come next.
  bool is_last = false;
};

void run_portal(Context& context, const std::shared_ptr<Portal>& portal, const Request& request);

// The columns of its DataRows, given those that the engine describes for it.
std::vector<Column> sent_columns(const Context& context, const Prepared& statement,
                                 std::vector<Column> outputs);

// RowDescription or NoData.
void send_heading(Replies& replies, std::span<const Column> columns, const Formats& formats);

}  // namespace freshet::cli::postgres
