#include "server/http/row_reply.h"

#include "display.h"

namespace freshet::cli {
namespace {

constexpr uint64_t kHeldBeforeStreaming = uint64_t{1} << 20;
constexpr size_t kNoticeBytesInHeader = 2000;

// Whether the result has ended.
bool add_rows(freshet_result* result, Formatter& formatter, uint64_t enough, std::string& text) {
  while (text.size() <= enough) {
    if (call(freshet_result_next, result) != FRESHET_ROW) return true;
    formatter.add_row(text);
  }
  return false;
}

}  // namespace

void add_notices_header(Reply& reply, const std::vector<std::string>& notices) {
  std::vector<std::string> shown;
  size_t bytes = 0;
  for (const std::string& notice : notices) {
    // Clients disagree about the encoding of a header.
    std::string ascii = printable(notice);
    std::ranges::replace_if(ascii, [](unsigned char byte) { return byte > '~'; }, '?');
    bytes += ascii.size();
    if (bytes <= kNoticeBytesInHeader) shown.push_back(std::move(ascii));
  }
  if (!shown.empty()) reply.headers["X-Freshet-Notices"] = Json::array(shown).text();
}

Refusal result_too_large(const Limits& limits, std::string advice) {
  return {400, "RESULT_TOO_LARGE",
          "the result is larger than the server's --max-result-buffer of " +
              std::to_string(limits.buffer_bytes) + " bytes",
          std::move(advice)};
}

Reply reply_with_rows(Call& call, const std::shared_ptr<freshet_result>& result, const RowReply& how) {
  const uint64_t limit = call.server.limits.buffer_bytes;
  // A write has committed by now, and a refusal would invite its client to send it again.
  const bool is_buffered = how.is_buffered && freshet_result_rows_changed(result.get()) == 0;
  std::string rows;
  const bool has_ended = add_rows(result.get(), *how.formatter,
                                  is_buffered ? limit : std::min(limit, kHeldBeforeStreaming), rows);
  if (!has_ended && is_buffered)
    throw result_too_large(call.server.limits, "add a LIMIT, or ask for a format that streams");
  Reply reply{.content_type = how.content_type};
  how.formatter->begin(reply.body);
  reply.body += rows;
  if (has_ended) {
    how.formatter->finish(reply.body);
    return reply;
  }
  reply.stream = [&call, how, result, text = std::exchange(reply.body, {})](const Sink& sink) mutable {
    try {
      do {
        sink(text);
        text.clear();
      } while (!add_rows(result.get(), *how.formatter, kPieceOfReply, text));
    } catch (const Failure& failure) {
      sink(how.broken_ending != nullptr ? how.broken_ending(call.explain(failure))
                                        : std::string(how.formatter->broken_ending()));
      throw;
    }
    how.formatter->finish(text);
    sink(text);
  };
  return reply;
}

}  // namespace freshet::cli
