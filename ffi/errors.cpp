#include "format/text_format.h"
#include "handles.h"

struct freshet_error {  // NOLINT(readability-identifier-naming)
  freshet::Error error;
  size_t line = 0;
  size_t column = 0;
  size_t offset = 0;
  size_t length = 0;
};

namespace freshet {

freshet_status report(const Error& error, freshet_error** out, std::string_view sql, size_t offset) {
  if (out != nullptr) {
    freshet_error& made = *(*out = new freshet_error{error});
    if (const Span span = error.span(); span.known() && offset + span.end <= sql.size()) {
      made.offset = offset + span.begin;
      made.length = span.end - span.begin;
      std::string_view before = sql.substr(0, made.offset);
      if (before.starts_with(kByteOrderMark)) before.remove_prefix(kByteOrderMark.size());
      made.line = 1 + static_cast<size_t>(std::ranges::count(before, '\n'));
      const auto starts_character = [](char byte) { return (static_cast<uint8_t>(byte) & 0xc0U) != 0x80U; };
      made.column = 1 + static_cast<size_t>(
                            std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_character));
    }
  }
  return static_cast<freshet_status>(error.code());
}

freshet_status report(const Status& status, freshet_error** out) {
  return status ? FRESHET_OK : report(status.error(), out);
}

freshet_status report_misuse(std::string_view what, freshet_error** out) {
  if (HostCall::is_running()) return report(fail(ErrorCode::kMisuse, kCalledBack), out, {});
  return report(fail(ErrorCode::kMisuse, what, " must not be NULL"), out, {});
}

}  // namespace freshet

freshet_status freshet_error_status(const freshet_error* error) {
  return error == nullptr ? FRESHET_OK : static_cast<freshet_status>(error->error.code());
}

const char* freshet_error_message(const freshet_error* error) {
  return error == nullptr ? "" : error->error.message().c_str();
}
const char* freshet_error_hint(const freshet_error* error) {
  return error == nullptr ? "" : error->error.hint().c_str();
}
size_t freshet_error_line(const freshet_error* error) { return error == nullptr ? 0 : error->line; }
size_t freshet_error_column(const freshet_error* error) { return error == nullptr ? 0 : error->column; }
size_t freshet_error_offset(const freshet_error* error) { return error == nullptr ? 0 : error->offset; }
size_t freshet_error_length(const freshet_error* error) { return error == nullptr ? 0 : error->length; }
void freshet_error_free(freshet_error* error) { delete error; }
