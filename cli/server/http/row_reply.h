// Sending a result's rows.
#pragma once

#include "server/http/call.h"

namespace freshet::cli {

struct RowReply {
  std::string content_type;
  // Its begin() is called once it has been given the first of the rows, or all of them.
  std::shared_ptr<Formatter> formatter;
  // Whether nothing is sent until all is ready. A result that does not fit in the buffer is then refused.
  bool is_buffered = false;
  // The last words of a reply that fails after its start has been sent; by default the formatter's.
  std::string (*broken_ending)(const Refusal&) = nullptr;
};

// A small result is sent whole, so that a failure gets its own status; a large one as the client takes it.
// Throws Failure.
Reply reply_with_rows(Call& call, const std::shared_ptr<freshet_result>& result, const RowReply& how);

// For a reply whose body has no place for them: X-Freshet-Notices, a JSON array of as many as fit.
void add_notices_header(Reply& reply, const std::vector<std::string>& notices);

Refusal result_too_large(const Limits& limits, std::string advice);

// How much is gathered for each write.
inline constexpr size_t kPieceOfReply = size_t{64} << 10;

}  // namespace freshet::cli
